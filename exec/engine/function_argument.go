package engine

import (
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow/decimal128"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// cell is how one value lies in a vector.
type cell uint8

const (
	int64Cell cell = iota // also a double, whose Value has the same bits
	stringCell
	int32Cell
	int16Cell
	int8Cell
	float32Cell
	decimalCell
	intervalCell
	listCell
	mapCell
	structCell
)

func cellOf(l *layout) cell {
	switch l.id {
	case duckdb.TypeVarchar, duckdb.TypeBlob:
		return stringCell
	case duckdb.TypeInteger, duckdb.TypeDate:
		return int32Cell
	case duckdb.TypeSmallInt:
		return int16Cell
	case duckdb.TypeTinyInt, duckdb.TypeBoolean:
		return int8Cell
	case duckdb.TypeFloat:
		return float32Cell
	case duckdb.TypeDecimal:
		return decimalCell
	case duckdb.TypeInterval:
		return intervalCell
	case duckdb.TypeList:
		return listCell
	case duckdb.TypeMap:
		return mapCell
	case duckdb.TypeStruct:
		return structCell
	}
	return int64Cell
}

// partType returns the type of the ith part of t's layout.
func partType(t *types.Type, i int) *types.Type {
	switch t.Kind {
	case types.Struct:
		return &t.Fields[i].Type
	case types.Map:
		return new(types.StructOf(types.Field{Type: *t.Key}, types.Field{Type: *t.Elem}))
	}
	return t.Elem
}

// argument reads values where they lie in a vector.
type argument struct {
	cell  cell
	width int
	t     *types.Type
	parts []argument
	// lists holds the arrays, maps and structs of the present run of rows.
	lists *types.Scratch

	data  unsafe.Pointer
	size  int
	valid []byte
}

func newArgument(t *types.Type, l *layout, lists *types.Scratch) argument {
	a := argument{cell: cellOf(l), width: l.width, t: t, lists: lists}
	for i, part := range l.parts {
		a.parts = append(a.parts, newArgument(partType(t, i), part, lists))
	}
	return a
}

// open turns to a vector of that many values, which is flat in all its parts.
func (a *argument) open(v duckdb.Vector, size int) {
	a.size, a.valid = size, nil
	if bits := duckdb.VectorGetValidity(v); bits != nil {
		a.valid = unsafe.Slice((*byte)(bits), (size+7)/8)
	}
	if a.cell == structCell {
		for i := range a.parts {
			a.parts[i].open(duckdb.StructVectorGetChild(v, duckdb.IdxT(i)), size)
		}
		return
	}
	if a.data = duckdb.VectorGetData(v); len(a.parts) > 0 {
		a.parts[0].open(duckdb.ListVectorGetChild(v), int(duckdb.ListVectorGetSize(v)))
	}
}

var errArgumentTooLarge = sqlerr.New(sqlerr.ProgramLimitExceeded, "an array has too many elements to be the argument of a function").
	WithHint("Use smaller arrays, or start the server with a higher memory.limit.")

// mostItems returns about how many values the largest row has in all its lists.
func (a *argument) mostItems() (most int64) {
	for i := range a.parts {
		most += a.parts[i].mostItems()
	}
	if a.cell != listCell && a.cell != mapCell {
		return most
	}
	var longest int64
	for i := range a.size {
		if !a.isNull(i) {
			longest = max(longest, int64(cellAt[listView](a.data, i).length))
		}
	}
	return min(longest*(1+most), longest+a.parts[0].allItems())
}

func (a *argument) allItems() (items int64) {
	for i := range a.parts {
		items += int64(a.parts[i].size) + a.parts[i].allItems()
	}
	return items
}

func cellAt[T any](data unsafe.Pointer, i int) *T {
	var zero T
	return (*T)(unsafe.Add(data, i*int(unsafe.Sizeof(zero))))
}

func (a *argument) isNull(i int) bool { return a.valid != nil && bit(a.valid, i) == 0 }

// read puts count values, from the first on, in each stride-th place of dst. It reports whether any is NULL.
func (a *argument) read(dst []types.Value, stride, first, count int) (nulls bool) {
	if count > 0 && (first < 0 || first+count > a.size) {
		panic("a list reaches beyond its vector")
	}
	cell, data := a.cell, a.data
	for i, at := first, 0; i < first+count; i, at = i+1, at+stride {
		switch {
		case a.isNull(i):
			dst[at], nulls = types.Null, true
		case cell == stringCell:
			dst[at] = a.stringAt(i)
		case cell == int64Cell:
			dst[at] = types.NewInt(*cellAt[int64](data, i))
		case cell == int32Cell:
			dst[at] = types.NewInt(int64(*cellAt[int32](data, i)))
		case cell == decimalCell:
			dst[at] = types.FromUnscaled(a.t, a.unscaledAt(i))
		case cell == intervalCell:
			dst[at] = types.NewInterval(*cellAt[types.Span](data, i))
		case cell == int16Cell:
			dst[at] = types.NewInt(int64(*cellAt[int16](data, i)))
		case cell == int8Cell:
			dst[at] = types.NewInt(int64(*cellAt[int8](data, i)))
		case cell == float32Cell:
			dst[at] = types.NewFloat(float64(*cellAt[float32](data, i)))
		default:
			dst[at] = a.partsAt(i)
		}
	}
	return nulls
}

func (a *argument) stringAt(i int) types.Value {
	view := cellAt[stringView](a.data, i)
	n, start := uint32(view.head), (*byte)(unsafe.Add(unsafe.Pointer(view), 4))
	if n > maxInlineString {
		start = *(**byte)(unsafe.Pointer(&view.tail))
	}
	return types.NewString(unsafe.String(start, n))
}

func (a *argument) unscaledAt(i int) decimal128.Num {
	switch a.width {
	case 2:
		return decimal128.FromI64(int64(*cellAt[int16](a.data, i)))
	case 4:
		return decimal128.FromI64(int64(*cellAt[int32](a.data, i)))
	case 8:
		return decimal128.FromI64(*cellAt[int64](a.data, i))
	}
	return *cellAt[decimal128.Num](a.data, i)
}

func (a *argument) partsAt(i int) types.Value {
	// The value has one of each part, from each of count places.
	parts, first, count := a.parts, i, 1
	if a.cell != structCell {
		list := cellAt[listView](a.data, i)
		first, count = int(list.offset), int(list.length)
	}
	if a.cell == mapCell {
		parts = parts[0].parts
	}
	v := a.lists.NewList(count * len(parts))
	for p := 0; count > 0 && p < len(parts); p++ {
		parts[p].read(v.List()[p:], len(parts), first, count)
	}
	return v
}
