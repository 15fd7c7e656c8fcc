package acid

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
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

func TestLookupsInATableLargerThanTheCache(t *testing.T) {
	k := newKeyed(t, types.Int4, 25_000, 1<<20)
	st := k.reading()
	for i := range 600 {
		// Ranges cross pages and row groups, and the longest are not kept.
		from := []int{k.IntN(k.rows), 9_990, k.rows - 5}[min(k.IntN(20)/9, 2)]
		n := min([]int{1, 1, 100, 1000}[i%4], k.rows-from)
		span := catalog.Span{Low: catalog.Bound{Value: intKey(from), Inclusive: true}, High: catalog.Bound{Value: intKey(from + n)}}
		columns := [][]int{{1, 2}, {2, 2}, {1, 1}}[k.IntN(3)]
		values, rows, err := st.Lookup(ctx, k.table, &catalog.Lookup{Key: k.table.PrimaryKey(), Spans: []catalog.Span{span}, Columns: columns, Most: n}, nil)
		if k.ok(err); rows != n {
			t.Fatalf("%d keys from %d on have %d rows", n, from, rows)
		}
		for at, v := range values {
			key := from + at/2
			if columns[at%2] == 1 && v.Int() != int64(key) || columns[at%2] == 2 && v.Str() != strings.Repeat(fmt.Sprintf("%011d-", key), 10) {
				t.Fatalf("key %d has %v in column %d", key, v, columns[at%2])
			}
		}
	}
	point := k.lookups(0, 2)
	point(st, 12_345)
	before := k.Stats().Cache
	if point(st, 12_346); k.Stats().Cache.Misses != before.Misses || before.Evictions == 0 {
		t.Errorf("the next row takes the cache from %+v to %+v", before, k.Stats().Cache)
	}
}

// With far more keys than a file has rows, the search goes through the file's keys.
func TestManyKeysAreFoundInSmallFiles(t *testing.T) {
	for _, kind := range []types.Kind{types.Int4, types.UUID} {
		k := newKeyed(t, kind, 1000, 64<<20)
		for _, numbers := range [][]int{{0}, {255, 256, 512}, {1, 768}} {
			k.ok(k.commit(k.upsert(k.batch(numbers...))))
			k.ok(k.Flush(ctx, k.table))
		}
		tx := k.begin(txn.ReadCommitted)
		st, err := tx.Statement("INSERT")
		k.ok(err)
		k.ok(k.upsert(k.batch(k.Perm(k.rows)...))(st))
		tx.Rollback()
	}
}
