package scan

import (
	"strings"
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

func TestIndexedKeepsStringsAndNulls(t *testing.T) {
	text := types.Of(types.Text)
	for distinct, small := range map[int]bool{0: false, 1: true, 256: true, 257: false} {
		b := types.NewBuilder(text)
		want := make([]types.Value, 2000)
		for i := range want {
			if want[i] = types.Null; distinct > 0 && i%7 > 0 {
				want[i] = types.NewString(strings.Repeat("é", i/2%distinct))
			}
			if err := b.Append(want[i]); err != nil {
				t.Fatal(err)
			}
		}
		got := indexed(b.Finish())
		if (got.DataType().ID() == arrow.DICTIONARY) != small {
			t.Errorf("%d distinct strings became %s", distinct, got.DataType())
		}
		for i, v := range want {
			if got.IsNull(i) != v.IsNull() || !v.IsNull() && stringsOf(got)(i) != v.Str() {
				t.Fatalf("row %d of %d distinct strings differs", i, distinct)
			}
		}
	}
}
