package types

import (
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/decimal128"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Slice returns the rows from start up to end, without copying them.
func (b Batch) Slice(start, end int) Batch {
	out := Batch{Columns: make([]arrow.Array, len(b.Columns)), Rows: end - start}
	for i, column := range b.Columns {
		out.Columns[i] = array.NewSlice(column, int64(start), int64(end))
	}
	return out
}

// Take returns a copy of the rows at the indices.
func (b Batch) Take(indices []int32) Batch {
	out := Batch{Columns: make([]arrow.Array, len(b.Columns)), Rows: len(indices)}
	for i, column := range b.Columns {
		out.Columns[i] = Take(column, indices)
	}
	return out
}

// Bytes returns the memory that the rows take. A slice counts only its own rows.
func (b Batch) Bytes() int64 {
	var total int64
	for _, column := range b.Columns {
		total += arrayBytes(column.Data(), 0, column.Len())
	}
	return total
}

// buffer returns the bytes of one of d's buffers, which may be absent.
func buffer(d arrow.ArrayData, i int) []byte {
	if b := d.Buffers()[i]; b != nil {
		return b.Bytes()
	}
	return nil
}

// offsetsOf returns the offsets of d's own rows, and the end of the last.
func offsetsOf(d arrow.ArrayData) []int32 {
	if d.Len() == 0 {
		return []int32{0}
	}
	return arrow.Int32Traits.CastFromBytes(buffer(d, 1))[d.Offset():][:d.Len()+1]
}

// validity returns d's bitmap, or nil if no row is NULL.
func validity(d arrow.ArrayData) []byte {
	if bits := buffer(d, 0); d.NullN() != 0 && len(bits) > 0 {
		return bits
	}
	return nil
}

func widthOf(d arrow.ArrayData) int { return d.DataType().(arrow.FixedWidthDataType).BitWidth() / 8 }

func arrayBytes(d arrow.ArrayData, start, end int) int64 {
	rows := int64(end - start)
	total := (rows + 7) / 8
	switch d.DataType().ID() {
	case arrow.BOOL:
		return 2 * total
	case arrow.STRING, arrow.BINARY:
		offsets := offsetsOf(d)
		return total + 4*rows + int64(offsets[end]-offsets[start])
	case arrow.LIST, arrow.MAP:
		offsets := offsetsOf(d)
		return total + 4*rows + arrayBytes(d.Children()[0], int(offsets[start]), int(offsets[end]))
	case arrow.STRUCT:
		for _, child := range d.Children() {
			total += arrayBytes(child, d.Offset()+start, d.Offset()+end)
		}
		return total
	}
	return total + rows*int64(widthOf(d))
}

// Take returns a copy of the rows at the indices, in their order.
func Take(arr arrow.Array, indices []int32) arrow.Array {
	return array.MakeFromData(take(arr.Data(), indices))
}

func take(d arrow.ArrayData, indices []int32) arrow.ArrayData {
	buffers, nulls := []*memory.Buffer{nil}, 0
	if valid := validity(d); valid != nil {
		bits := takeBits(valid, d.Offset(), indices)
		buffers[0], nulls = memory.NewBufferBytes(bits), len(indices)-bitutil.CountSetBits(bits, 0, len(indices))
	}
	var children []arrow.ArrayData
	switch d.DataType().ID() {
	case arrow.BOOL:
		buffers = append(buffers, memory.NewBufferBytes(takeBits(buffer(d, 1), d.Offset(), indices)))
	case arrow.STRING, arrow.BINARY:
		from, source := offsetsOf(d), buffer(d, 2)
		offsets := takeOffsets(from, indices)
		data := make([]byte, offsets[len(indices)])
		for i, row := range indices {
			copy(data[offsets[i]:], source[from[row]:from[row+1]])
		}
		buffers = append(buffers, offsetBuffer(offsets), memory.NewBufferBytes(data))
	case arrow.LIST, arrow.MAP:
		from := offsetsOf(d)
		offsets := takeOffsets(from, indices)
		inner := make([]int32, 0, offsets[len(indices)])
		for _, row := range indices {
			for j := from[row]; j < from[row+1]; j++ {
				inner = append(inner, j)
			}
		}
		buffers, children = append(buffers, offsetBuffer(offsets)), append(children, take(d.Children()[0], inner))
	case arrow.STRUCT:
		for _, child := range d.Children() {
			children = append(children, take(rowsOf(child, d.Offset(), d.Offset()+d.Len()), indices))
		}
	default:
		data := make([]byte, len(indices)*widthOf(d))
		takeFixed(data, d, indices)
		buffers = append(buffers, memory.NewBufferBytes(data))
	}
	return array.NewData(d.DataType(), len(indices), buffers, children, nulls, 0)
}

func rowsOf(d arrow.ArrayData, start, end int) arrow.ArrayData {
	return array.NewSliceData(d, int64(start), int64(end))
}

func takeBits(bits []byte, offset int, indices []int32) []byte {
	out := newBitmap(len(indices))
	for i, row := range indices {
		at := offset + int(row)
		out[i>>3] |= bits[at>>3] >> (at & 7) & 1 << (i & 7)
	}
	return out
}

func takeOffsets(from, indices []int32) []int32 {
	offsets := make([]int32, len(indices)+1)
	for i, row := range indices {
		offsets[i+1] = offsets[i] + from[row+1] - from[row]
	}
	return offsets
}

// takeFixed copies values of a fixed width to the start of out.
func takeFixed(out []byte, d arrow.ArrayData, indices []int32) {
	if len(indices) == 0 {
		return
	}
	width := widthOf(d)
	source := buffer(d, 1)[d.Offset()*width:]
	switch width {
	case 1:
		gather[uint8](out, source, indices)
	case 2:
		gather[int16](out, source, indices)
	case 4:
		gather[int32](out, source, indices)
	case 8:
		gather[int64](out, source, indices)
	default:
		gather[decimal128.Num](out, source, indices)
	}
}

func gather[T arrow.FixedWidthType](out, source []byte, indices []int32) {
	to, from := arrow.GetData[T](out)[:len(indices)], arrow.GetData[T](source)
	for i, row := range indices {
		to[i] = from[row]
	}
}

// Concat returns the rows of one or more arrays of the same layout. It fails
// only if they are too large for one array.
func Concat(arrays []arrow.Array) (arrow.Array, error) {
	if len(arrays) == 1 {
		return arrays[0], nil
	}
	pieces := make([]arrow.ArrayData, len(arrays))
	for i, arr := range arrays {
		pieces[i] = arr.Data()
	}
	d, err := concat(pieces)
	if err != nil {
		return nil, err
	}
	return array.MakeFromData(d), nil
}

func concat(pieces []arrow.ArrayData) (arrow.ArrayData, error) {
	first, rows, nulls := pieces[0], 0, 0
	buffers, anyBitmap := []*memory.Buffer{nil}, false
	for _, d := range pieces {
		rows, anyBitmap = rows+d.Len(), anyBitmap || validity(d) != nil
	}
	if anyBitmap {
		bits := concatBits(pieces, rows, validity)
		buffers[0], nulls = memory.NewBufferBytes(bits), rows-bitutil.CountSetBits(bits, 0, rows)
	}
	// span gives the part of a piece's bytes or children that its rows use.
	span := func(d arrow.ArrayData) (start, end int) { return d.Offset(), d.Offset() + d.Len() }
	switch first.DataType().ID() {
	case arrow.BOOL:
		bits := concatBits(pieces, rows, func(d arrow.ArrayData) []byte { return buffer(d, 1) })
		buffers = append(buffers, memory.NewBufferBytes(bits))
	case arrow.STRING, arrow.BINARY, arrow.LIST, arrow.MAP:
		span = func(d arrow.ArrayData) (start, end int) {
			offsets := offsetsOf(d)
			return int(offsets[0]), int(offsets[d.Len()])
		}
		offsets, err := concatOffsets(pieces, rows)
		if err != nil {
			return nil, err
		}
		if buffers = append(buffers, offsetBuffer(offsets)); len(first.Children()) == 0 {
			buffers = append(buffers, concatBytes(pieces, 2, 1, int(offsets[rows]), span))
		}
	case arrow.STRUCT:
	default:
		buffers = append(buffers, concatBytes(pieces, 1, widthOf(first), rows, span))
	}
	children := make([]arrow.ArrayData, len(first.Children()))
	for i := range children {
		inner := make([]arrow.ArrayData, len(pieces))
		for j, d := range pieces {
			start, end := span(d)
			inner[j] = rowsOf(d.Children()[i], start, end)
		}
		var err error
		if children[i], err = concat(inner); err != nil {
			return nil, err
		}
	}
	return array.NewData(first.DataType(), rows, buffers, children, nulls, 0), nil
}

// concatBits takes a piece without a bitmap to be all ones.
func concatBits(pieces []arrow.ArrayData, rows int, bitsOf func(arrow.ArrayData) []byte) []byte {
	out, at := newBitmap(rows), 0
	for _, d := range pieces {
		if bits := bitsOf(d); bits != nil {
			bitutil.CopyBitmap(bits, d.Offset(), d.Len(), out, at)
		} else {
			bitutil.SetBitsTo(out, int64(at), int64(d.Len()), true)
		}
		at += d.Len()
	}
	return out
}

func concatOffsets(pieces []arrow.ArrayData, rows int) ([]int32, error) {
	out := make([]int32, 1, rows+1)
	for _, d := range pieces {
		offsets, end := offsetsOf(d), out[len(out)-1]
		if offsets[d.Len()]-offsets[0] > math.MaxInt32-end {
			return nil, columnTooLarge()
		}
		for _, offset := range offsets[1:] {
			out = append(out, end+(offset-offsets[0]))
		}
	}
	return out, nil
}

func concatBytes(pieces []arrow.ArrayData, index, width, total int, span func(arrow.ArrayData) (start, end int)) *memory.Buffer {
	out := make([]byte, 0, total*width)
	for _, d := range pieces {
		if start, end := span(d); end > start {
			out = append(out, buffer(d, index)[start*width:end*width]...)
		}
	}
	return memory.NewBufferBytes(out)
}

// ConcatBatches returns the rows of one or more batches with the same columns.
func ConcatBatches(batches []Batch) (joined Batch, err error) {
	joined.Columns = make([]arrow.Array, len(batches[0].Columns))
	for _, b := range batches {
		joined.Rows += b.Rows
	}
	parts := make([]arrow.Array, len(batches))
	for c := range joined.Columns {
		for i, b := range batches {
			parts[i] = b.Columns[c]
		}
		if joined.Columns[c], err = Concat(parts); err != nil {
			return Batch{}, err
		}
	}
	return joined, nil
}
