package stream

import (
	"testing"

	"acidgate/sql/types"
)

func TestDigestTellsRowsApartAndNotBatches(t *testing.T) {
	null, str, num := types.Null, types.NewString, types.NewInt
	list := func(values ...types.Value) types.Value { return types.NewList(values) }
	text, bigint := types.Of(types.Text), types.Of(types.Int8)
	for _, c := range []struct {
		t      types.Type
		values []types.Value
	}{
		{bigint, []types.Value{num(0), num(1), null}},
		{types.Of(types.Bool), []types.Value{types.NewBool(false), types.NewBool(true), null}},
		{text, []types.Value{str(""), str("a"), str("aa"), null}},
		{types.ArrayOf(text), []types.Value{list(), list(null), list(str("a")), list(str("a"), str("a")), null}},
		{types.StructOf(types.Field{Name: "a", Type: bigint}, types.Field{Name: "b", Type: text}), []types.Value{list(null, null), list(num(1), null), list(null, str("")), null}},
	} {
		// Every sequence of three of the values.
		n, seen := len(c.values), map[uint64]int{}
		for i := range n * n * n {
			builder := types.NewBuilder(c.t)
			for _, place := range []int{i % n, i / n % n, i / n / n} {
				if err := builder.Append(c.values[place]); err != nil {
					t.Fatal(err)
				}
			}
			batch := types.Batch{Rows: 3}
			batch.Columns = append(batch.Columns, builder.Finish())
			var whole, pieces Digest
			whole.Add(batch)
			pieces.Add(batch.Slice(0, 1))
			pieces.Add(batch.Slice(1, 3))
			if whole.Sum() != pieces.Sum() {
				t.Errorf("%v: sequence %d has another digest in pieces", c.t, i)
			}
			if other, ok := seen[whole.Sum()]; ok {
				t.Errorf("%v: sequences %d and %d have one digest", c.t, other, i)
			}
			seen[whole.Sum()] = i
		}
	}
}
