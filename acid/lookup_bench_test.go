package acid

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/sql/types"
)

// keyed is a table (k, v, c) whose primary key is k.
type keyed struct {
	*site
	*rand.Rand
	table *catalog.Table
	key   func(n int) types.Value
	rows  int
}

func intKey(n int) types.Value { return types.NewInt(int64(n)) }

func uuidKey(n int) types.Value {
	var id [16]byte
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8), byte(n >> 16), byte(n >> 24)}).Read(id[:])
	return types.NewUUID(id)
}

func newKeyed(t testing.TB, kind types.Kind, rows int, cacheBytes int64) *keyed {
	k := &keyed{site: newSite(t, Options{CacheBytes: cacheBytes, FlushDelay: time.Hour}), Rand: rand.New(rand.NewPCG(1, 2)), key: intKey, rows: rows}
	if kind == types.UUID {
		k.key = uuidKey
	}
	k.ok(k.commit(create("t", buffered, func(t *catalog.Table) {
		t.Columns = append(t.Columns, catalog.Column{ID: 3, Name: "c", Type: types.Of(types.Text)})
		t.Columns[0].Type, t.Columns[0].NotNull = types.Of(kind), true
		t.Keys = []catalog.Key{{Name: "pk", Kind: catalog.PrimaryKey, Columns: []catalog.ColumnID{1}}}
	})))
	k.table = find(k.Catalog(), "t")
	k.ok(k.commit(locked("t", txn.Write, func(st *txn.Statement, t *catalog.Table) (err error) {
		for from := 0; from < rows && err == nil; from += 10_000 {
			numbers := make([]int, min(10_000, rows-from))
			for i := range numbers {
				numbers[i] = from + i
			}
			err = st.Insert(ctx, t, k.batch(numbers...))
		}
		return err
	})))
	return k
}

func (k *keyed) batch(numbers ...int) types.Batch {
	values := make([][]types.Value, len(numbers))
	for i, n := range numbers {
		values[i] = []types.Value{k.key(n), types.NewInt(int64(n)), types.NewString("")}
		if k.table.Columns[0].Type.Kind != types.UUID {
			values[i][2] = types.NewString(strings.Repeat(fmt.Sprintf("%011d-", n), 10))
		}
	}
	return batchOf([]types.Kind{k.table.Columns[0].Type.Kind, types.Int8, types.Text}, values)
}

// upsert writes rows anew that all exist.
func (k *keyed) upsert(rows types.Batch) step {
	return func(st *txn.Statement) error {
		if err := st.Lock(ctx, txn.Access{Table: k.table, Intent: txn.Write}); err != nil {
			return err
		}
		set := scan.NewKeySet(k.table, k.table.PrimaryKey())
		for keys, row := set.Of(rows), 0; row < rows.Rows; row++ {
			set.Add(keys, row)
		}
		found, err := st.FindKeys(ctx, k.table, []*scan.KeySet{set}, nil, txn.UpdateTaken)
		if err != nil || len(found[0].Slots) != rows.Rows {
			return errors.Join(err, errors.New("some rows were not found"))
		}
		if _, err = st.Delete(ctx, k.table, found[0].Identities); err != nil {
			return err
		}
		return st.Insert(ctx, k.table, rows)
	}
}

// churn leaves what sustained updates do: flushed deltas and delete deltas, and a memtable of
// many commits. Each commit changes row 0 too.
func (k *keyed) churn(flushes, commits int) {
	for flush := range flushes + 1 {
		for range commits {
			numbers, share := make([]int, 20), (k.rows-1)/19
			for i := 1; i < len(numbers); i++ {
				numbers[i] = 1 + (i-1)*share + k.IntN(share)
			}
			k.ok(k.commit(k.upsert(k.batch(numbers...))))
		}
		if flush < flushes {
			k.ok(k.Flush(ctx, k.table))
		}
	}
}

// reading returns a statement that may read the table, until the test ends.
func (k *keyed) reading() *txn.Statement {
	tx := k.begin(txn.ReadCommitted)
	k.t.Cleanup(tx.Rollback)
	st, err := tx.Statement("SELECT")
	k.ok(err)
	k.ok(st.Lock(ctx, txn.Access{Table: k.table}))
	return st
}

// lookups returns what looks up n rows from a number on, or with 0 that number alone.
func (k *keyed) lookups(n int, columns ...int) func(st *txn.Statement, number int) {
	l := &catalog.Lookup{Key: k.table.PrimaryKey(), Spans: []catalog.Span{{}}, Columns: columns, Most: 1000}
	prefix, values := make([]types.Value, 1), []types.Value(nil)
	return func(st *txn.Statement, number int) {
		if prefix[0], l.Spans[0].Prefix = k.key(number), prefix; n > 0 {
			l.Spans[0] = catalog.Span{Low: catalog.Bound{Value: prefix[0], Inclusive: true}, High: catalog.Bound{Value: k.key(number + n)}}
		}
		var rows int
		var err error
		if values, rows, err = st.Lookup(ctx, k.table, l, values[:0]); err != nil || rows != max(n, 1) {
			k.t.Fatalf("the look-up of %d gives %d rows, and error %v", number, rows, err)
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure warms an operation up, and then reports its CPU time too.
func measure(b *testing.B, name string, warmUp int, op func()) {
	b.Run(name, func(b *testing.B) {
		for range warmUp {
			op()
		}
		b.ReportAllocs()
		start := cpuTime()
		for b.Loop() {
			op()
		}
		b.ReportMetric(float64(cpuTime()-start)/float64(b.N), "cpu-ns/op")
	})
}

func (k *keyed) feed(st *txn.Statement) {
	s, err := st.Scan(k.table, nil)
	k.ok(err)
	for reader := s.Feed([]int{1}, new(atomic.Int64)); ; {
		chunk, err := reader.NextPooled(ctx)
		if errors.Is(err, io.EOF) {
			return
		}
		k.ok(err)
		chunk.Release()
	}
}

func BenchmarkKeyed(b *testing.B) {
	k := newKeyed(b, types.Int4, 1_000_000, 1<<30)
	point, hundred := k.lookups(0, 1), k.lookups(100, 2)
	whole := k.lookups(0, 0, 1, 2, catalog.ColPartition, catalog.ColWriteID, catalog.ColBucket, catalog.ColRowID)
	for _, state := range []string{"at rest", "updated"} {
		st := k.reading()
		measure(b, state+"/point", 10_000, func() { point(st, k.IntN(k.rows)) })
		measure(b, state+"/whole row", 10_000, func() { whole(st, k.IntN(k.rows)) })
		measure(b, state+"/hot row", 100, func() { point(st, 0) })
		measure(b, state+"/100 rows", 10_000, func() { hundred(st, k.IntN(k.rows-100)) })
		measure(b, state+"/scan", 1, func() { k.feed(st) })
		if state == "at rest" {
			k.churn(24, 200)
		}
	}
	access := txn.Access{Table: k.table}
	measure(b, "empty transaction", 1, func() {
		tx, _ := k.Begin(txn.Options{})
		done := tx.Busy()
		st, _ := tx.Statement("SELECT")
		err := st.Run(func() error {
			defer st.Snapshot()
			return st.Lock(ctx, access)
		})
		st.Close()
		done()
		if err != nil || tx.Commit(ctx) != nil {
			b.Fatal("the transaction failed")
		}
	})
	updates := make([]step, 10_000)
	for i := range updates {
		updates[i] = k.upsert(k.batch(i % 2 * k.IntN(k.rows)))
	}
	for _, n := range []int{1, 1000, 10_000} {
		measure(b, fmt.Sprint(n, " upserts, rolled back"), 1, func() {
			tx := k.begin(txn.ReadCommitted)
			defer tx.Rollback()
			if from := k.IntN(len(updates) - n + 1); run(tx, updates[from:from+n]...) != nil {
				b.Fatal("the transaction failed")
			}
		})
	}
}

func BenchmarkLookupsBeyondTheCache(b *testing.B) {
	for name, cacheBytes := range map[string]int64{"a fifth": 52 << 20, "none": 0} {
		k := newKeyed(b, types.Int4, 2_000_000, cacheBytes)
		st, point := k.reading(), k.lookups(0, 2)
		measure(b, name, 300, func() { point(st, k.IntN(k.rows)) })
	}
}

func BenchmarkUpsertOfRandomKeys(b *testing.B) {
	for _, rows := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			k := newKeyed(b, types.UUID, rows, 2<<30)
			upsert := func(n int) func() {
				return func() {
					var rounds []step
					for from := 0; from < n; from += 1 << 16 {
						numbers := make([]int, min(n-from, 1<<16))
						for i := range numbers {
							numbers[i] = (from+i)*(rows/n) + k.IntN(rows/n)
						}
						rounds = append(rounds, k.upsert(k.batch(numbers...)))
					}
					k.ok(k.commit(rounds...))
				}
			}
			measure(b, "100", 10, upsert(100))
			measure(b, "a tenth", 0, upsert(rows/10))
		})
	}
}
