package arrays

import (
	"cmp"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/types"
)

// Order returns a comparison of two places in an array, at which it must not be NULL.
func Order(t types.Type, values arrow.Array) func(a, b int) int {
	switch typed := values.(type) {
	case *array.Int32:
		return sliceOrder(typed.Int32Values())
	case *array.Int64:
		return sliceOrder(typed.Int64Values())
	case *array.Date32:
		return sliceOrder(typed.Date32Values())
	case *array.Timestamp:
		return sliceOrder(typed.TimestampValues())
	case *array.String:
		if t.IsString() {
			return func(a, b int) int { return cmp.Compare(typed.Value(a), typed.Value(b)) }
		}
	}
	return func(a, b int) int { return types.Compare(t, types.ValueAt(t, values, a), types.ValueAt(t, values, b)) }
}

func sliceOrder[T cmp.Ordered](values []T) func(a, b int) int {
	return func(a, b int) int { return cmp.Compare(values[a], values[b]) }
}
