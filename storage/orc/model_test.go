package orc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"reflect"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/storage/datafile"
)

// The tests model a value as nil, bool, int64 (also days and microseconds),
// float, string (also binary), decimal128.Num, exactTime, or a []any of elements,
// fields, map entries or a union's tag and value. Arrow's own builders and
// accessors convert them.

// float holds a float64's bits, so that NaN and -0 compare exactly.
type float uint64

func floatOf(v float64) float  { return float(math.Float64bits(v)) }
func (f float) value() float64 { return math.Float64frombits(uint64(f)) }

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func structOf(children ...*Type) *Type {
	t := &Type{Kind: Struct, Children: children}
	for i := range children {
		t.Names = append(t.Names, fmt.Sprint("c", i))
	}
	return t
}

func valueAt(t *Type, a arrow.Array, i int) any {
	if a.IsNull(i) {
		return nil
	}
	parts := []any{}
	switch a := a.(type) {
	case *array.Boolean:
		return a.Value(i)
	case *array.Int8:
		return int64(a.Value(i))
	case *array.Int16:
		return int64(a.Value(i))
	case *array.Int32:
		return int64(a.Value(i))
	case *array.Int64:
		if t.Kind == Decimal {
			return decimal128.FromI64(a.Value(i))
		}
		return a.Value(i)
	case *array.Date32:
		return int64(a.Value(i))
	case *array.Timestamp:
		return int64(a.Value(i))
	case *array.FixedSizeBinary:
		return exactTime{int64(binary.LittleEndian.Uint64(a.Value(i))), int64(binary.LittleEndian.Uint64(a.Value(i)[8:]))}
	case *array.Float32:
		return floatOf(float64(a.Value(i)))
	case *array.Float64:
		return floatOf(a.Value(i))
	case *array.Decimal128:
		return a.Value(i)
	case *array.String:
		return a.Value(i)
	case *array.Binary:
		return string(a.Value(i))
	case *array.Map:
		for j, end := a.ValueOffsets(i); j < end; j++ {
			parts = append(parts, []any{valueAt(t.Children[0], a.Keys(), int(j)), valueAt(t.Children[1], a.Items(), int(j))})
		}
	case *array.List:
		for j, end := a.ValueOffsets(i); j < end; j++ {
			parts = append(parts, valueAt(t.Children[0], a.ListValues(), int(j)))
		}
	case *array.Struct:
		if t.Kind == Union {
			tag := int(a.Field(0).(*array.Int8).Value(i))
			return []any{int64(tag), valueAt(t.Children[tag], a.Field(tag+1), i)}
		}
		for j, child := range t.Children {
			parts = append(parts, valueAt(child, a.Field(j), i))
		}
	}
	return parts
}

func valuesOf(t *Type, a arrow.Array) []any {
	values := make([]any, a.Len())
	for i := range values {
		values[i] = valueAt(t, a, i)
	}
	return values
}

func appendValue(t *Type, b array.Builder, v any) {
	if v == nil {
		b.AppendNull()
		return
	}
	n, _ := v.(int64)
	parts, _ := v.([]any)
	switch b := b.(type) {
	case *array.BooleanBuilder:
		b.Append(v.(bool))
	case *array.Int8Builder:
		b.Append(int8(n))
	case *array.Int16Builder:
		b.Append(int16(n))
	case *array.Int32Builder:
		b.Append(int32(n))
	case *array.Int64Builder:
		if d, ok := v.(decimal128.Num); ok {
			n = int64(d.LowBits())
		}
		b.Append(n)
	case *array.Date32Builder:
		b.Append(arrow.Date32(n))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(n))
	case *array.FixedSizeBinaryBuilder:
		b.Append(asBytes([]exactTime{v.(exactTime)}))
	case *array.Float32Builder:
		b.Append(float32(v.(float).value()))
	case *array.Float64Builder:
		b.Append(v.(float).value())
	case *array.Decimal128Builder:
		b.Append(v.(decimal128.Num))
	case *array.StringBuilder:
		b.Append(v.(string))
	case *array.BinaryBuilder:
		b.AppendString(v.(string))
	case *array.MapBuilder:
		b.Append(true)
		for _, entry := range parts {
			appendValue(t.Children[0], b.KeyBuilder(), entry.([]any)[0])
			appendValue(t.Children[1], b.ItemBuilder(), entry.([]any)[1])
		}
	case *array.ListBuilder:
		b.Append(true)
		for _, element := range parts {
			appendValue(t.Children[0], b.ValueBuilder(), element)
		}
	case *array.StructBuilder:
		b.Append(true)
		if t.Kind == Union {
			appendValue(nil, b.FieldBuilder(0), parts[0])
		}
		for i, child := range t.Children {
			switch {
			case t.Kind == Struct:
				appendValue(child, b.FieldBuilder(i), parts[i])
			case parts[0] == int64(i):
				appendValue(child, b.FieldBuilder(i+1), parts[1])
			default:
				b.FieldBuilder(i + 1).AppendNull()
			}
		}
	}
}

func arrayOf(t *Type, exact bool, values []any) arrow.Array {
	b := array.NewBuilder(memory.DefaultAllocator, t.Arrow(exact))
	for _, v := range values {
		appendValue(t, b, v)
	}
	return b.NewArray()
}

// columnsOf returns the rows [start, end) of a root's array as Write takes them.
func columnsOf(schema *Type, root arrow.Array, start, end int) (columns []arrow.Array) {
	if schema.Kind != Struct {
		return []arrow.Array{array.NewSlice(root, int64(start), int64(end))}
	}
	for _, field := range root.Data().Children() {
		columns = append(columns, array.MakeFromData(array.NewSliceData(field, int64(start), int64(end))))
	}
	return columns
}

func writeRows(t fataler, schema *Type, options WriterOptions, rows []any) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, schema, options)
	check(t, err)
	check(t, w.Write(columnsOf(schema, arrayOf(schema, false, rows), 0, len(rows))))
	check(t, w.Close())
	return out.Bytes()
}

// file is an ORC file in memory.
type file struct {
	*Footer
	r *bytes.Reader
}

func open(t fataler, content []byte) file {
	t.Helper()
	r := bytes.NewReader(content)
	footer, err := ReadFooter(r, r.Size())
	check(t, err)
	return file{footer, r}
}

func (f file) stripe(t fataler, i int) *Stripe {
	t.Helper()
	s, err := f.OpenStripe(f.r, i)
	check(t, err)
	return s
}

func (f file) values(t fataler, column int, exact bool) (values []any) {
	t.Helper()
	for i, info := range f.Stripes {
		arrays, err := f.stripe(t, i).Read(f.r, Selection{End: info.Groups, Columns: []int{column}, ExactTimestamps: exact})
		check(t, err)
		values = append(values, valuesOf(f.columns[column], arrays[0])...)
	}
	return values
}

// admitted returns, for each row, whether every level of pruning lets it through.
func (f file) admitted(t fataler, predicates ...datafile.Predicate) (rows []bool) {
	t.Helper()
	for i := range f.Stripes {
		groups, err := f.stripe(t, i).MatchGroups(f.r, predicates)
		check(t, err)
		above := f.MayMatch(predicates) && f.StripeMayMatch(i, predicates)
		for group, match := range groups {
			for _, n := f.GroupRows(i, group, group+1); n > 0; n-- {
				rows = append(rows, match && above)
			}
		}
	}
	return rows
}

func sameValues(t fataler, what string, got, want []any) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("%s: value %d is %#v, want %#v", what, i, got[i], want[i])
		}
	}
}

// project returns each selectable column's values, by id.
func project(t *Type, values []any, into map[int][]any) map[int][]any {
	into[t.ID] = values
	for i := 0; t.Kind == Struct && i < len(t.Children); i++ {
		field := make([]any, len(values))
		for row, v := range values {
			if v != nil {
				field[row] = v.([]any)[i]
			}
		}
		project(t.Children[i], field, into)
	}
	return into
}

func operand(v any) (o datafile.Value) {
	switch v := v.(type) {
	case bool:
		if v {
			o.Int = 1
		}
	case int64:
		o.Int = v
	case float:
		o.Float = v.value()
	case string:
		o.Bytes = v
	case decimal128.Num:
		o.Decimal = v
	}
	return o
}

// order compares two scalars as PostgreSQL does.
func order(a, b any) int {
	x, y := operand(a), operand(b)
	switch {
	case math.IsNaN(x.Float) && math.IsNaN(y.Float), x == y:
		return 0
	case x.Int > y.Int, x.Bytes > y.Bytes, x.Float > y.Float, math.IsNaN(x.Float),
		x.Decimal != y.Decimal && new(big.Int).Sub(x.Decimal.BigInt(), y.Decimal.BigInt()).Sign() > 0:
		return 1
	}
	return -1
}

// checkPruning fails if a test of a column against a constant loses a row.
func (f file) checkPruning(t fataler, column int, values []any, constant any) {
	t.Helper()
	holds := map[datafile.Op]func(v any) bool{datafile.IsNull: func(v any) bool { return v == nil }, datafile.NotNull: func(v any) bool { return v != nil }}
	if constant != nil && !f.columns[column].Kind.isNested() {
		for op, orders := range map[datafile.Op][2]int{datafile.In: {0, 0}, datafile.Less: {-1, -1}, datafile.LessEqual: {-1, 0}, datafile.Greater: {1, 1}, datafile.GreaterEqual: {0, 1}} {
			holds[op] = func(v any) bool {
				return v != nil && (order(v, constant) == orders[0] || order(v, constant) == orders[1])
			}
		}
	}
	for op, test := range holds {
		for row, admitted := range f.admitted(t, datafile.Predicate{Column: column, Op: op, Values: []datafile.Value{operand(constant)}}) {
			if !admitted && test(values[row]) {
				t.Fatalf("column %d (%s): test %d against %#v loses row %d, %#v", column, f.columns[column], op, constant, row, values[row])
			}
		}
	}
}
