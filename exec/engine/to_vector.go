package engine

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// toVector writes the selected values of an Arrow array to the start of a
// vector. Where outer, the validity of an enclosing struct, is 0, the value is
// NULL too: DuckDB reads a field without looking at its struct.
//
// With pins, long strings are not copied. They point into the array, which is
// pinned. Like any mismatch with l, an array that is too short panics.
func toVector(v duckdb.Vector, l *layout, data arrow.ArrayData, s selection, outer []byte, pins *runtime.Pinner) {
	if s.n == 0 {
		return
	}
	indexed := data.DataType().ID() == arrow.DICTIONARY && l.isString() && pins != nil
	integers := l.arrow.ID() == arrow.INT64 && arrow.IsSignedInteger(data.DataType().ID())
	if data.DataType().ID() != l.arrow.ID() && !indexed && !integers {
		panic(fmt.Sprintf("got an array of %s for %s", data.DataType(), l.name))
	}
	s.from += data.Offset()
	valid := writeValidity(v, data, s, outer)
	switch {
	case l.id == duckdb.TypeStruct:
		for i, part := range l.parts {
			toVector(duckdb.StructVectorGetChild(v, duckdb.IdxT(i)), part, data.Children()[i], s, valid, pins)
		}
	case l.isList():
		writeLists(v, l, data, s, pins)
	case indexed:
		writeIndexed(v, data, s, pins)
	case l.isString():
		writeStrings(v, data, s, pins)
	case l.id == duckdb.TypeBoolean:
		out, bits := vectorData[byte](v, s.n), buffer(data, 1)
		for i := range out {
			out[i] = bit(bits, s.at(i))
		}
	case integers && l.width == 2:
		gatherIntegers(vectorData[int16](v, s.n), data, s)
	case integers && l.width == 4:
		gatherIntegers(vectorData[int32](v, s.n), data, s)
	case integers && data.DataType().ID() != arrow.INT64:
		gatherIntegers(vectorData[int64](v, s.n), data, s)
	default:
		gatherBytes(vectorData[byte](v, s.n*l.width), buffer(data, 1), l.width, s)
	}
}

// gatherIntegers takes an array of integers of any size.
func gatherIntegers[T int16 | int32 | int64](dst []T, data arrow.ArrayData, s selection) {
	switch src := buffer(data, 1); data.DataType().ID() {
	case arrow.INT8:
		gatherResized(dst, valuesOf[int8](src), s)
	case arrow.INT16:
		gatherResized(dst, valuesOf[int16](src), s)
	case arrow.INT32:
		gatherResized(dst, valuesOf[int32](src), s)
	default:
		gatherResized(dst, valuesOf[int64](src), s)
	}
}

func buffer(data arrow.ArrayData, i int) []byte {
	if b := data.Buffers()[i]; b != nil {
		return b.Bytes()
	}
	return nil
}

// writeValidity returns the vector's validity bits, or nil if all are set. The
// vector comes with all of them set.
func writeValidity(v duckdb.Vector, data arrow.ArrayData, s selection, outer []byte) []byte {
	var own []byte
	if data.NullN() != 0 {
		own = buffer(data, 0)
	}
	if len(own) == 0 && outer == nil {
		return nil
	}
	duckdb.VectorEnsureValidityWritable(v)
	valid := unsafe.Slice((*byte)(duckdb.VectorGetValidity(v)), (s.n+7)/8)
	if len(own) == 0 {
		copy(valid, outer)
		return valid
	}
	gatherBits(valid, own, s)
	for i, b := range outer {
		valid[i] &= b
	}
	if rest := s.n % 8; rest != 0 {
		valid[len(valid)-1] |= 0xff << rest
	}
	return valid
}

// inlineMasks keep, of 12 bytes, as many as a short string has.
var inlineMasks = func() (masks [maxInlineString + 1]stringView) {
	for n := range masks {
		b := bytesOf(masks[n : n+1])
		for i := range 4 + n {
			b[i] = 0xff
		}
	}
	return masks
}()

func writeStrings(v duckdb.Vector, data arrow.ArrayData, s selection, pins *runtime.Pinner) {
	offsets, text := valuesOf[int32](buffer(data, 1))[s.from:], buffer(data, 2)
	out := vectorData[stringView](v, s.n)
	if len(text) == 0 {
		clear(out)
		return
	}
	if pins != nil {
		pins.Pin(&text[0])
	}
	for i := 0; i < len(out); i++ {
		if pins != nil {
			if i = viewStrings(out, i, offsets, text, s.picks); i == len(out) {
				break
			}
		}
		p := s.at(i) - s.from
		if b := text[offsets[p]:offsets[p+1]]; len(b) > maxInlineString {
			assignString(v, i, b)
		} else {
			out[i] = stringView{head: uint64(len(b))}
			copy(bytesOf(out[i : i+1])[4:], b)
		}
	}
}

// writeIndexed writes strings that lie in a dictionary, by making a view of each entry once.
func writeIndexed(v duckdb.Vector, data arrow.ArrayData, s selection, pins *runtime.Pinner) {
	entries := data.Dictionary()
	offsets, text := valuesOf[int32](buffer(entries, 1))[entries.Offset():], buffer(entries, 2)
	if len(text) > 0 {
		pins.Pin(&text[0])
	}
	var views [256]stringView
	for i := range entries.Len() {
		entry := text[offsets[i]:offsets[i+1]]
		views[i].head = uint64(len(entry))
		copy(bytesOf(views[i : i+1])[4:], entry)
		if len(entry) > maxInlineString {
			views[i].tail = uint64(uintptr(unsafe.Pointer(&entry[0])))
		}
	}
	out, indices := vectorData[stringView](v, s.n), buffer(data, 1)[s.from:]
	if s.picks == nil {
		for i, index := range indices[:len(out)] {
			out[i] = views[index]
		}
		return
	}
	for i, p := range s.picks[:len(out)] {
		out[i] = views[indices[p]]
	}
}

// viewStrings fills out from i on, and returns where it stopped: at a string
// so near the end of text that 12 bytes cannot be loaded from its start. This
// is the hottest loop of a scan, so it makes no calls.
func viewStrings(out []stringView, i int, offsets []int32, text []byte, picks []uint32) int {
	base := unsafe.Pointer(unsafe.SliceData(text))
	for ; i < len(out); i++ {
		p := i
		if picks != nil {
			p = int(picks[i])
		}
		start := uint64(uint32(offsets[p]))
		n := uint64(uint32(offsets[p+1] - offsets[p]))
		if start+max(n, maxInlineString) > uint64(len(text)) {
			break
		}
		b := (*[maxInlineString]byte)(unsafe.Add(base, start))
		head, tail := n|uint64(binary.LittleEndian.Uint32(b[:]))<<32, uint64(uintptr(unsafe.Pointer(b)))
		if n <= maxInlineString {
			head, tail = head&inlineMasks[n].head, binary.LittleEndian.Uint64(b[4:])&inlineMasks[n].tail
		}
		out[i].head, out[i].tail = head, tail
	}
	return i
}

func writeLists(v duckdb.Vector, l *layout, data arrow.ArrayData, s selection, pins *runtime.Pinner) {
	offsets := valuesOf[int32](buffer(data, 1))
	out := vectorData[listView](v, s.n)
	var elements selection
	if s.picks == nil {
		elements.from = int(offsets[s.from])
	}
	for i := range out {
		p := s.at(i)
		start, end := offsets[p], offsets[p+1]
		out[i] = listView{offset: uint64(elements.n), length: uint64(end - start)}
		elements.n += int(end - start)
		for j := start; s.picks != nil && j < end; j++ {
			elements.picks = append(elements.picks, uint32(j))
		}
	}
	resizeList(v, elements.n)
	toVector(duckdb.ListVectorGetChild(v), l.parts[0], data.Children()[0], elements, nil, pins)
}
