package acid

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/state"
	"acidgate/acid/txn"
	"acidgate/sql/types"
)

// versionedChange is a row of table_changes.
type versionedChange struct {
	version, k, v int64
	kind          string
}

func TestEachBufferedCommitIsAVersion(t *testing.T) {
	s := restingSite(t, Options{WriteSetBytes: 300, CacheBytes: 8 << 20}, partitioned, func(t *catalog.Table) { t.Properties[catalog.RetentionKey] = "1 day" })
	r, now := rand.New(rand.NewPCG(2, 2)), rows{}
	first := s.txns.State().Version
	versions := map[state.Version]rows{first: {}}
	var want []versionedChange
	note := func() {
		v := s.txns.State().Version
		before := versions[slices.Max(slices.Collect(maps.Keys(versions)))]
		for _, side := range []struct {
			kind     string
			has, not rows
		}{{"delete", before, now}, {"insert", now, before}} {
			for k, value := range side.has {
				if other, ok := side.not[k]; !ok || other != value {
					want = append(want, versionedChange{int64(v), k, value, side.kind})
				}
			}
		}
		versions[v] = maps.Clone(now)
	}
	check := func() {
		t.Helper()
		for v, then := range versions {
			s.ok(s.commit(locked("t", txn.Read, func(st *txn.Statement, def *catalog.Table) error {
				scan, err := st.ScanAt(def, def, v, nil)
				s.ok(err)
				got, _, err := drain(scan)
				if !maps.Equal(got, then) {
					t.Fatalf("version %d has %v, want %v (%v)", v, got, then, err)
				}
				if r.IntN(6) == 0 || v == first {
					s.checkChanges(st, def, v, v+state.Version(r.Int64N(int64(s.txns.State().Version-v)+1)), want)
					s.checkChanges(st, def, v, s.txns.State().Version, want)
				}
				return err
			})))
		}
	}
	// One transaction takes its write id early, and its rows are then changed in a range that is older.
	late, lateRows := s.begin(txn.ReadCommitted), rows{}
	for k := range int64(20) {
		lateRows[100+k] = 0
	}
	s.ok(run(late, insert("t", lateRows)))
	for i := range 48 {
		k := r.Int64N(8) + int64(i/12%2)*100
		if _, held := now[k]; held {
			s.each(change("t", 1, k, k+1))
			for _, k := range []int64{k, k + 1} {
				if _, held := now[k]; held {
					now[k]++
				}
			}
		} else {
			now[k] = 0
			s.each(insert("t", rows{k: 0}))
		}
		switch note(); i {
		case 10:
			s.ok(late.Commit(ctx))
			maps.Copy(now, lateRows)
			note()
		case 20:
			check()
			s.ok(s.Checkpoint(ctx))
		case 30:
			s.compact("t", compact.Major)
		case 40:
			s.ok(s.Checkpoint(ctx))
		}
	}
	s.crash()
	check()
}

func (s *site) checkChanges(st *txn.Statement, t *catalog.Table, from, to state.Version, all []versionedChange) {
	s.t.Helper()
	changes, err := st.Changes(t, t, from, &to, nil)
	s.ok(err)
	var got []versionedChange
	for reader := changes.Open([]int{0, 1, 3, 4}); ; {
		chunk, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		s.ok(err)
		batch := chunk.Kept()
		for i := range batch.Rows {
			at := func(c int) int64 { return types.ValueAt(types.Of(types.Int8), batch.Columns[c], i).Int() }
			got = append(got, versionedChange{at(3), at(0), at(1), types.ValueAt(types.Of(types.Text), batch.Columns[2], i).Str()})
		}
	}
	inOrder := slices.IsSortedFunc(got, func(a, b versionedChange) int { return cmp.Compare(a.version, b.version) })
	want := slices.DeleteFunc(slices.Clone(all), func(c versionedChange) bool { return c.version <= int64(from) || c.version > int64(to) })
	for _, list := range [][]versionedChange{got, want} {
		slices.SortFunc(list, func(a, b versionedChange) int {
			return cmp.Or(cmp.Compare(a.version, b.version), cmp.Compare(a.kind, b.kind), cmp.Compare(a.k, b.k))
		})
	}
	if !inOrder || !slices.Equal(got, want) {
		s.t.Fatalf("the changes from %d to %d (in order: %v) are\n%v, want\n%v", from, to, inOrder, got, want)
	}
}
