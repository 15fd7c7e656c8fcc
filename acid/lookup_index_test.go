package acid

import (
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/sql/types"
)

// watched returns a statement that may read the table, and what its last look-up read.
func (k *keyed) watched() (*txn.Statement, *scan.Stats) {
	st, stats := k.reading(), new(scan.Stats)
	st.WatchLookups(func(_ *catalog.Key, read scan.Stats) { *stats = read })
	return st, stats
}

func TestAnIndexIsBuiltOnceLookupsNeedIt(t *testing.T) {
	// A cache of this size has an index for each block, and the file has two.
	k := newKeyed(t, types.Int8, 160_000, 48<<20)
	st, stats := k.watched()
	point := k.lookups(0, 1)
	if point(st, 150_000); stats.Indexes != 1 || stats.RowGroups.Read != 0 {
		t.Errorf("a first look-up in the short block reads %+v", *stats)
	}
	if point(st, 5); stats.Indexes != 1 || stats.RowGroups.Read != 1 {
		t.Errorf("a first look-up in the long block reads %+v", *stats)
	}
	for range 10 {
		point(st, k.IntN(k.rows))
	}
	k.churn(3, 2)
	st, stats = k.watched()
	for n := 0; n < k.rows; n += 97 {
		point(st, n)
	}
	before := k.Stats().Cache
	for n := 0; n < k.rows; n += 97 {
		if point(st, n); stats.RowGroups.Read > 0 {
			t.Fatalf("a warm look-up reads %+v", *stats)
		}
	}
	if after := k.Stats().Cache; after != before {
		t.Errorf("warm look-ups take the cache from %+v to %+v", before, after)
	}
}

func TestFirstRowsOfASortedFileNeedNoIndex(t *testing.T) {
	k := newKeyed(t, types.Int4, 60_000, 0)
	st, stats := k.watched()
	for want, descending := range map[int64]bool{0: false, 59_999: true} {
		l := &catalog.Lookup{Key: k.table.PrimaryKey(), Spans: []catalog.Span{{}}, Columns: []int{1}, First: 3, Descending: descending, Most: 3}
		values, rows, err := st.Lookup(ctx, k.table, l, nil)
		if err != nil || rows != 3 || values[0].Int() != want || stats.RowGroups.Read != 1 {
			t.Errorf("from %d on are %v, with error %v, for which it reads %+v", want, values, err, *stats)
		}
	}
	_, _, err := st.Lookup(ctx, k.table, &catalog.Lookup{Key: k.table.PrimaryKey(), Spans: []catalog.Span{{}}, Most: 100}, nil)
	if !errors.Is(err, txn.ErrTooManyRows) {
		t.Errorf("a look-up of all rows ends with %v", err)
	}
}

// Each row is there exactly once, whatever commits, flushes, compactions and evictions go on.
func TestLookupsBesideWriters(t *testing.T) {
	k := newKeyed(t, types.Int4, 300, 96<<10)
	var writers, readers sync.WaitGroup
	done := make(chan struct{})
	for seed := range uint64(3) {
		writers.Go(func() {
			for r, i := rand.New(rand.NewPCG(seed, 1)), 1; i <= 100; i++ {
				err := k.commit(k.upsert(k.batch(r.IntN(2) * r.IntN(k.rows))))
				if err == nil && i%10 == 0 {
					err = k.Flush(ctx, k.table)
				}
				if err == nil && seed == 0 && i%25 == 0 {
					_, err = k.request("t", []compact.Type{compact.Minor, compact.Major}[i%2], true)
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
		readers.Go(func() {
			for r := rand.New(rand.NewPCG(seed, 2)); ; {
				low, n := r.IntN(2)*r.IntN(k.rows-20), 1+r.IntN(20)
				span := catalog.Span{Low: catalog.Bound{Value: intKey(low), Inclusive: true}, High: catalog.Bound{Value: intKey(low + n)}}
				err := k.commit(locked("t", txn.Read, func(st *txn.Statement, table *catalog.Table) error {
					_, rows, err := st.Lookup(ctx, table, &catalog.Lookup{Key: table.PrimaryKey(), Spans: []catalog.Span{span}, Columns: []int{2}, Most: 100}, nil)
					if err == nil && rows != n {
						t.Errorf("%d ids from %d on have %d rows", n, low, rows)
					}
					return err
				}))
				if err != nil {
					t.Error(err)
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	writers.Wait()
	close(done)
	readers.Wait()
}
