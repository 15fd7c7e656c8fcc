package table

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"acidgate/acid/table/manifest"
)

func TestRowSetOfHoldsEachRow(t *testing.T) {
	identities, r := define("partition text, write bigint, bucket int, row bigint", 0, 0), rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var rows []string
		var want manifest.RowSet
		for range 1 + r.IntN(8) {
			id := manifest.RowID{Partition: []string{"", "p=1"}[r.IntN(2)], WriteID: manifest.WriteID(r.IntN(2)), Bucket: r.Int32N(2), Row: []int64{0, 1<<16 - 50, 1<<32 - 50, -50}[r.IntN(4)]}
			for gaps := r.IntN(2); r.IntN(100) > 0; id.Row += 1 + int64(gaps*(r.IntN(5)-2)) {
				rows = append(rows, fmt.Sprintf("%s|%d|%d|%d", id.Partition, id.WriteID, id.Bucket, id.Row))
				want.Add(id)
			}
		}
		if got := manifest.RowSetOf(batchOf(identities, rows...)); !slices.Equal(slices.Collect(got.All()), slices.Collect(want.All())) {
			t.Fatalf("wrong set of %q", rows)
		}
	}
}
