package schema

import (
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/sql/types"
)

// widenNumbers is convert for the commonest pairs of types. It returns nil for any other.
func widenNumbers(values arrow.Array, to types.Type) arrow.Array {
	switch typed := values.(type) {
	case *array.Int16:
		if to.Kind == types.Int4 {
			return widenEach[int16, int32](values, typed.Int16Values(), to)
		}
	case *array.Int32:
		if to.Kind == types.Int8 {
			return widenEach[int32, int64](values, typed.Int32Values(), to)
		}
	case *array.Float32:
		if to.Kind == types.Float8 {
			return widenEach[float32, float64](values, typed.Float32Values(), to)
		}
	}
	return nil
}

func widenEach[From int16 | int32 | float32, To int32 | int64 | float64](values arrow.Array, narrow []From, to types.Type) arrow.Array {
	// The validity bitmap is shared, so the offset stays.
	data := values.Data()
	wide := make([]To, data.Offset()+len(narrow))
	for i, v := range narrow {
		wide[data.Offset()+i] = To(v)
	}
	buffers := []*memory.Buffer{data.Buffers()[0], memory.NewBufferBytes(arrow.GetBytes(wide))}
	return array.MakeFromData(array.NewData(to.Arrow(), len(narrow), buffers, nil, values.NullN(), data.Offset()))
}

// Convert casts an array to a type of the same nesting, value by value.
func Convert(values arrow.Array, from, to types.Type) (arrow.Array, error) {
	if wide := widenNumbers(values, to); wide != nil {
		return wide, nil
	}
	builder := types.NewBuilder(to)
	for i := range values.Len() {
		v, err := convertValue(types.ValueAt(from, values, i), from, to)
		if err == nil {
			err = builder.Append(v)
		}
		if err != nil {
			return nil, err
		}
	}
	return builder.Finish(), nil
}

func convertValue(v types.Value, from, to types.Type) (_ types.Value, err error) {
	switch {
	case v.IsNull() || from.Equal(to):
		return v, nil
	case !from.IsNested():
		return types.Cast(v, from, to, false, time.UTC)
	}
	fromParts, toParts, elems := PartsOf(from), PartsOf(to), slices.Clone(v.List())
	for i := range elems {
		if elems[i], err = convertValue(elems[i], fromParts[i%len(fromParts)], toParts[i%len(toParts)]); err != nil {
			return types.Null, err
		}
	}
	for len(elems) < len(to.Fields) {
		elems = append(elems, types.Null)
	}
	return types.NewList(elems), nil
}

// Widened is Convert for one value.
func Widened(v types.Value, from, to types.Type) (types.Value, error) {
	v, err := convertValue(v, from, to)
	if err != nil {
		return types.Null, err
	}
	// An array gives a numeric the digits that its type shows.
	values, err := types.Repeat(to, v, 1)
	if err != nil {
		return types.Null, err
	}
	return types.ValueAt(to, values, 0), nil
}
