package manifest

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRowSetsAgainstMaps(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func() (*RowSet, map[RowID]bool) {
		set, rows := new(RowSet), map[RowID]bool{}
		for range r.IntN(2+3*maxListedRows) >> r.IntN(3) {
			id := RowID{[]string{"a", "b"}[r.IntN(2)], WriteID(r.IntN(3)), r.Int32N(2), r.Int64N(8)}
			if set.Add(id) == rows[id] {
				t.Fatalf("Add is wrong about %v", id)
			}
			rows[id] = true
		}
		return set, rows
	}
	holds := func(set *RowSet, rows map[RowID]bool) {
		t.Helper()
		got, want := slices.Collect(set.All()), slices.SortedFunc(maps.Keys(rows), compareRows)
		if !slices.Equal(got, want) || set.Len() != int64(len(want)) || set.Empty() != (len(want) == 0) {
			t.Fatalf("the set has %v, want %v", got, want)
		}
	}
	for range 1000 {
		a, inA := random()
		b, inB := random()
		union, difference, inUnion, inDifference := a.Clone(), a.Clone(), maps.Clone(inA), maps.Clone(inA)
		union.Union(b)
		difference.Subtract(b)
		maps.Copy(inUnion, inB)
		maps.DeleteFunc(inDifference, func(id RowID, _ bool) bool { return inB[id] })
		holds(union, inUnion)
		holds(difference, inDifference)
		holds(a, inA)
		if a.Intersects(b) != (len(inDifference) < len(inA)) {
			t.Fatalf("Intersects is wrong about %v and %v", inA, inB)
		}
	}
}

func TestDeletionsDropTheirRows(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		var rows, deleted Identities
		var want []uint32
		writes, share := r.Perm(1+r.IntN(30)), 1+r.IntN(20)
		if r.IntN(3) > 0 {
			slices.Sort(writes)
		}
		add := func(to *Identities, id Identity) {
			*to = Identities{append(to.WriteIDs, id.WriteID), append(to.Buckets, id.Bucket), append(to.RowIDs, id.Row)}
		}
		for _, w := range writes {
			for bucket := range int32(2) {
				for row := range r.Int64N(80) >> r.IntN(7) {
					id, gone := Identity{int64(w), bucket, row}, r.IntN(share) == 0
					if gone {
						add(&deleted, id)
					}
					// The other rows lie in another file.
					if r.IntN(10) > 0 {
						if add(&rows, id); !gone {
							want = append(want, uint32(len(rows.RowIDs)-1))
						}
					}
				}
			}
		}
		x, d := NewRunIndex("", rows), NewDeletions("")
		d.Add(NewRunIndex("", deleted), RowMask{})
		d.Finish()
		mask, offset := RowMask{Rows: len(rows.RowIDs)}, r.IntN(130)
		if d.Drop(&mask, x); mask.Left() != len(want) || mask.Words != nil && !slices.Equal(mask.Keep(), want) {
			t.Fatalf("the rows %v are kept, want %v", mask.Keep(), want)
		}
		joined := RowMask{Rows: offset + mask.Rows}
		joined.DropAll(mask, offset)
		for place := range rows.RowIDs {
			if x.At(place) != rows.At(place) || joined.Dropped(offset+place) != mask.Dropped(place) {
				t.Fatalf("row %d is %v, want %v; or is lost in a joined mask", place, x.At(place), rows.At(place))
			}
		}
	}
}
