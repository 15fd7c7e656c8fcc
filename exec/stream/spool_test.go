package stream

import (
	"testing"

	"acidgate/sql/types"
)

func TestSpoolTakesASliceWhoseListsAreEmpty(t *testing.T) {
	lists := types.ArrayOf(types.Of(types.Bytea))
	builder := types.NewBuilder(lists)
	for _, v := range []types.Value{types.NewList([]types.Value{types.NewString("a")}), types.Null, types.NewList(nil)} {
		if err := builder.Append(v); err != nil {
			t.Fatal(err)
		}
	}
	batch, spool := types.Batch{Rows: 3}, NewSpool(t.TempDir(), 0)
	defer spool.Close()
	batch.Columns = append(batch.Columns, builder.Finish())
	if err := spool.Add(batch.Slice(1, 3)); err != nil {
		t.Fatal(err)
	}
	got, err := spool.Next()
	if err != nil || got.Rows != 2 || !types.ValueAt(lists, got.Columns[0], 0).IsNull() || types.ValueAt(lists, got.Columns[0], 1).IsNull() {
		t.Errorf("got %v, %v", got, err)
	}
}
