package engine

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"acidgate/sql/sqlerr"
)

var errBatchTooLarge = sqlerr.New(sqlerr.ProgramLimitExceeded, "the values of one column exceed 2 GB within %d rows", vectorSize)

// fromVector copies the selected ones of a vector's size values. What a NULL
// holds is undefined, also in the fields of a NULL struct, so where outer is 0
// no string or list is followed.
func fromVector(v duckdb.Vector, l *layout, size int, s selection, outer []byte) (arrow.ArrayData, error) {
	valid := readValidity(v, size, s, outer)
	var (
		buffers  = [][]byte{valid}
		children []arrow.ArrayData
	)
	switch {
	case l.id == duckdb.TypeStruct:
		for i, part := range l.parts {
			child, err := fromVector(duckdb.StructVectorGetChild(v, duckdb.IdxT(i)), part, size, s, valid)
			if err != nil {
				return nil, err
			}
			children = append(children, child)
		}
	case l.isList():
		offsets, elements, err := readLists(vectorData[listView](v, size), s, valid)
		if err != nil {
			return nil, err
		}
		child, err := fromVector(duckdb.ListVectorGetChild(v), l.parts[0], int(duckdb.ListVectorGetSize(v)), elements, nil)
		if err != nil {
			return nil, err
		}
		buffers, children = append(buffers, bytesOf(offsets)), append(children, child)
	case l.isString():
		offsets, text, err := readStrings(vectorData[stringView](v, size), s, valid)
		if err != nil {
			return nil, err
		}
		buffers = append(buffers, bytesOf(offsets), text)
	default:
		buffers = append(buffers, readFixed(v, l, size, s))
	}

	wrapped := make([]*memory.Buffer, len(buffers))
	for i, b := range buffers {
		if i > 0 || b != nil {
			wrapped[i] = memory.NewBufferBytes(b)
		}
	}
	nulls := 0
	if valid != nil {
		nulls = s.n - bitutil.CountSetBits(valid, 0, s.n)
	}
	return array.NewData(l.arrow, s.n, wrapped, children, nulls, 0), nil
}

func readValidity(v duckdb.Vector, size int, s selection, outer []byte) []byte {
	bits := duckdb.VectorGetValidity(v)
	if bits == nil || s.n == 0 {
		return outer
	}
	valid := make([]byte, (s.n+7)/8)
	gatherBits(valid, unsafe.Slice((*byte)(bits), (size+7)/8), s)
	for i, b := range outer {
		valid[i] &= b
	}
	return valid
}

func readFixed(v duckdb.Vector, l *layout, size int, s selection) []byte {
	if l.id == duckdb.TypeBoolean {
		in, bits := vectorData[byte](v, size), make([]byte, (s.n+7)/8)
		for i := range s.n {
			bits[i>>3] |= in[s.at(i)] & 1 << (i & 7)
		}
		return bits
	}
	if l.id == duckdb.TypeDecimal && l.width < 8 {
		out := make([]int64, s.n)
		if l.width == 2 {
			gatherResized(out, vectorData[int16](v, size), s)
		} else {
			gatherResized(out, vectorData[int32](v, size), s)
		}
		return bytesOf(out)
	}
	out := bytesOf(make([]uint64, (s.n*l.width+7)/8))[:s.n*l.width]
	gatherBytes(out, vectorData[byte](v, size*l.width), l.width, s)
	return out
}

func readStrings(in []stringView, s selection, valid []byte) (offsets []int32, text []byte, err error) {
	offsets = make([]int32, s.n+1)
	total := 0
	for i := range s.n {
		if valid == nil || bit(valid, i) != 0 {
			total += int(uint32(in[s.at(i)].head))
		}
		offsets[i+1] = int32(total)
	}
	if total > math.MaxInt32 {
		return nil, nil, errBatchTooLarge
	}
	if total == 0 {
		return offsets, []byte{}, nil
	}
	// A short string is copied with its padding, which the next overwrites.
	text = make([]byte, total+maxInlineString)
	for i := range s.n {
		start, end, view := offsets[i], offsets[i+1], &in[s.at(i)]
		if end-start > maxInlineString {
			copy(text[start:], unsafe.Slice(*(**byte)(unsafe.Pointer(&view.tail)), end-start))
			continue
		}
		out := (*[maxInlineString]byte)(text[start:])
		binary.LittleEndian.PutUint32(out[:], uint32(view.head>>32))
		binary.LittleEndian.PutUint64(out[4:], view.tail)
	}
	return offsets, text[:total], nil
}

// readLists returns Arrow's offsets, and where the elements lie. DuckDB's
// lists may overlap, and come in any order.
func readLists(in []listView, s selection, valid []byte) (offsets []int32, elements selection, err error) {
	offsets = make([]int32, s.n+1)
	for i := range s.n {
		if valid == nil || bit(valid, i) != 0 {
			list := in[s.at(i)]
			if uint64(len(elements.picks))+list.length > math.MaxInt32 || list.offset > math.MaxInt32 {
				return nil, elements, errBatchTooLarge
			}
			for j := range list.length {
				elements.picks = append(elements.picks, uint32(list.offset+j))
			}
		}
		offsets[i+1] = int32(len(elements.picks))
	}
	elements.n = len(elements.picks)
	return offsets, elements, nil
}
