package scan

import (
	"testing"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/internal/arrays"
	"acidgate/sql/types"
)

func TestShrinkKeepsValuesAtTheEdges(t *testing.T) {
	for bits, size := range map[int]int{7: 8, 15: 16, 31: 32} {
		for v, want := range map[int64]int{1<<bits - 1: size, -1 << bits: size, 1 << bits: 2 * size, -1<<bits - 1: 2 * size} {
			got := shrink(arrays.Int64([]int64{0, v}))
			if got.DataType().(arrow.FixedWidthDataType).BitWidth() != want || types.ValueAt(types.Of(types.Int8), got, 1).Int() != v {
				t.Errorf("%d became %s of %s", v, got, got.DataType())
			}
		}
	}
}
