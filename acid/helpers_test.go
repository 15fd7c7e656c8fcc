package acid

import (
	"context"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var ctx = context.Background()

// rows maps the column k to the column v. A partitioned table also has the
// column p, which is k modulo 3.
type rows map[int64]int64

func partitionOf(k int64) string { return "p=" + string(rune('0'+k%3)) }

// site is a warehouse that can be restarted, and can lose power if its tables
// are on a simulated disk.
type site struct {
	*Warehouse
	t    testing.TB
	dir  string
	opts Options
	disk *storetest.Disk
	// metaWrite, if set, stands in for each write of metadata.
	metaWrite atomic.Pointer[func(write func() error) error]
}

func newSite(t testing.TB, opts Options) *site {
	s := &site{t: t, dir: t.TempDir(), opts: opts}
	if opts.Compaction == nil {
		s.opts.Compaction = new(compact.DefaultSettings())
		s.opts.Compaction.Initiator = false
	}
	s.opts.MetaFaults.Write = func(write func() error) error {
		if hook := s.metaWrite.Load(); hook != nil {
			return (*hook)(write)
		}
		return write()
	}
	s.open()
	t.Cleanup(func() { s.Close() })
	return s
}

func newSimulatedSite(t testing.TB, opts Options) *site {
	disk := storetest.NewDisk()
	opts.Stores, opts.ManualCleaning = map[string]storage.Opener{storage.LocalScheme: disk.Open}, true
	s := newSite(t, opts)
	s.disk = disk
	return s
}

func (s *site) open() {
	s.t.Helper()
	var err error
	s.Warehouse, err = Open(s.dir, s.opts)
	s.ok(err)
}

func (s *site) restart() {
	s.t.Helper()
	s.ok(s.Close())
	s.open()
}

func (s *site) onMetaWrite(hook func(write func() error) error) { s.metaWrite.Store(&hook) }

// crash stops the warehouse without another write, and starts it again.
func (s *site) crash() {
	s.t.Helper()
	s.onMetaWrite(func(func() error) error { return storetest.ErrInjected })
	s.Close()
	s.metaWrite.Store(nil)
	if s.disk != nil {
		s.disk.Crash()
	}
	s.open()
}

func (s *site) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) fails(err error, code sqlerr.Code) {
	s.t.Helper()
	if !sqlerr.Is(err, code) {
		s.t.Fatalf("got error %v, want SQLSTATE %s", err, code)
	}
}

func (s *site) begin(level txn.Isolation) *txn.Txn {
	tx, err := s.Begin(txn.Options{Isolation: level, User: "ann"})
	s.ok(err)
	return tx
}

// step is one attempt of a statement.
type step func(st *txn.Statement) error

func run(tx *txn.Txn, steps ...step) error {
	for _, attempt := range steps {
		st, err := tx.Statement("TEST")
		if err != nil {
			return err
		}
		err = st.Run(func() error { return attempt(st) })
		st.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// commit runs the steps as one transaction.
func (s *site) commit(steps ...step) error {
	tx, err := s.Begin(txn.Options{User: "ann"})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := run(tx, steps...); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// blocked starts the steps, and returns once the transaction waits.
func (s *site) blocked(tx *txn.Txn, steps ...step) <-chan error {
	s.t.Helper()
	done := make(chan error, 1)
	go func() { done <- run(tx, steps...) }()
	s.eventually(func() bool {
		if len(done) > 0 {
			s.t.Fatalf("did not wait, and ended with %v", <-done)
		}
		return slices.ContainsFunc(s.Locks(), func(l txn.LockInfo) bool { return l.Waiting && l.Txn == int64(tx.ID()) })
	})
	return done
}

func (s *site) eventually(holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("the condition never held")
		}
	}
}

func database(c catalog.Reader, name string) *catalog.Database {
	return c.Database(c.Catalog(catalog.DefaultCatalog).ID, name)
}

// find looks up "table" or "database.table".
func find(c catalog.Reader, name string) *catalog.Table {
	db, name := split(c, name)
	if db == nil {
		return nil
	}
	return c.Table(db.ID, name)
}

func split(c catalog.Reader, name string) (*catalog.Database, string) {
	if db, rest, ok := strings.Cut(name, "."); ok && db != "" {
		return database(c, db), rest
	}
	return database(c, catalog.DefaultDatabase), name
}

func partitioned(t *catalog.Table) {
	t.Columns, t.PartitionColumns = append(t.Columns, catalog.Column{ID: 3, Name: "p", Type: types.Of(types.Int8)}), 1
	t.Bucketing = &catalog.Bucketing{Columns: []catalog.ColumnID{1}, Count: 2, Version: 2}
}

func buffered(t *catalog.Table) { t.Properties = catalog.Properties{catalog.BufferKey: "true"} }

func classic(t *catalog.Table) { t.Transactional = false }

func at(location string) func(*catalog.Table) {
	return func(t *catalog.Table) { t.Location = location }
}

func create(name string, options ...func(*catalog.Table)) step {
	return func(st *txn.Statement) error {
		db, name := split(st.Catalog(), name)
		if db == nil {
			return sqlerr.New(sqlerr.InvalidSchemaName, "no such schema")
		}
		t := catalog.Table{Database: db.ID, Name: name, Transactional: true, LastColumnID: 3, Columns: []catalog.Column{
			{ID: 1, Name: "k", Type: types.Of(types.Int8)}, {ID: 2, Name: "v", Type: types.Of(types.Int8)},
		}}
		for _, option := range options {
			option(&t)
		}
		_, err := st.CreateTable(ctx, t)
		return err
	}
}

func on(name string, op func(st *txn.Statement, t *catalog.Table) error) step {
	return func(st *txn.Statement) error {
		t := find(st.Catalog(), name)
		if t == nil {
			return sqlerr.New(sqlerr.UndefinedTable, "no such table")
		}
		return op(st, t)
	}
}

func locked(name string, intent txn.Intent, op func(st *txn.Statement, t *catalog.Table) error) step {
	return on(name, func(st *txn.Statement, t *catalog.Table) error {
		if err := st.Lock(ctx, txn.Access{Table: t, Intent: intent}); err != nil {
			return err
		}
		st.Snapshot()
		return op(st, t)
	})
}

func drop(name string, cascade bool) step {
	return on(name, func(st *txn.Statement, t *catalog.Table) error {
		_, err := st.DropTables(ctx, []*catalog.Table{t}, cascade)
		return err
	})
}

func truncate(name string) step {
	return on(name, func(st *txn.Statement, t *catalog.Table) error { return st.Truncate(ctx, t, nil) })
}

func dropPartition(name, partition string) step {
	return on(name, func(st *txn.Statement, t *catalog.Table) error { return st.DropPartition(ctx, t, partition) })
}

func batchOf(kinds []types.Kind, values [][]types.Value) types.Batch {
	batch := types.Batch{Rows: len(values)}
	for i, kind := range kinds {
		b := types.NewBuilder(types.Of(kind))
		for _, row := range values {
			if err := b.Append(row[i]); err != nil {
				panic(err)
			}
		}
		batch.Columns = append(batch.Columns, b.Finish())
	}
	return batch
}

func put(st *txn.Statement, t *catalog.Table, r rows) error {
	var values [][]types.Value
	for _, k := range slices.Sorted(maps.Keys(r)) {
		values = append(values, []types.Value{types.NewInt(k), types.NewInt(r[k]), types.NewInt(k % 3)})
	}
	return st.Insert(ctx, t, batchOf(slices.Repeat([]types.Kind{types.Int8}, len(t.Columns)), values))
}

func insert(name string, r rows) step {
	return locked(name, txn.Write, func(st *txn.Statement, t *catalog.Table) error { return put(st, t, r) })
}

func overwrite(name string, r rows) step {
	return locked(name, txn.Exclusive, func(st *txn.Statement, t *catalog.Table) error {
		if err := st.Overwrite(ctx, t, nil); err != nil {
			return err
		}
		return put(st, t, r)
	})
}

var identityKinds = []types.Kind{types.Text, types.Int8, types.Int4, types.Int8}

// drain reads the rows with those keys, or with none all rows, and their identities.
func drain(scan *scan.Scan, keys ...int64) (rows, types.Batch, error) {
	columns, kinds := []int{0, 1}, []types.Kind{types.Int8, types.Int8}
	if scan.Table.Transactional {
		columns, kinds = append(columns, catalog.ColPartition, catalog.ColWriteID, catalog.ColBucket, catalog.ColRowID), append(kinds, identityKinds...)
	}
	found, reader := rows{}, scan.Open(columns)
	var identities [][]types.Value
	for {
		chunk, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return found, batchOf(identityKinds, identities), nil
		}
		if err != nil {
			return nil, types.Batch{}, err
		}
		for i := range chunk.Rows {
			k := types.ValueAt(types.Of(types.Int8), chunk.Columns[0], i).Int()
			if _, kept := slices.BinarySearch(chunk.Keep, uint32(i)); chunk.Keep != nil && !kept || len(keys) > 0 && !slices.Contains(keys, k) {
				continue
			}
			var row []types.Value
			for c, kind := range kinds {
				row = append(row, types.ValueAt(types.Of(kind), chunk.Columns[c], i))
			}
			if _, twice := found[k]; twice {
				return nil, types.Batch{}, sqlerr.New(sqlerr.UniqueViolation, "key %d appears twice", k)
			}
			if found[k] = row[1].Int(); scan.Table.Transactional {
				identities = append(identities, row[2:])
			}
		}
	}
}

func scanRows(st *txn.Statement, t *catalog.Table, keys ...int64) (rows, types.Batch, error) {
	scan, err := st.Scan(t, nil)
	if err != nil {
		return nil, types.Batch{}, err
	}
	return drain(scan, keys...)
}

func read(name string, into *rows) step {
	return locked(name, txn.Read, func(st *txn.Statement, t *catalog.Table) (err error) {
		*into, _, err = scanRows(st, t)
		return err
	})
}

// change deletes rows, and unless delta is 0 inserts them again with it added.
func change(name string, delta int64, keys ...int64) step {
	return locked(name, txn.Write, func(st *txn.Statement, t *catalog.Table) error {
		found, identities, err := scanRows(st, t, keys...)
		if err == nil {
			_, err = st.Delete(ctx, t, identities)
		}
		if err != nil || delta == 0 {
			return err
		}
		for k := range found {
			found[k] += delta
		}
		return put(st, t, found)
	})
}

func remove(name string, keys ...int64) step { return change(name, 0, keys...) }

func forUpdate(name string, noWait bool, keys ...int64) step {
	return locked(name, txn.Write, func(st *txn.Statement, t *catalog.Table) error {
		_, identities, err := scanRows(st, t, keys...)
		if err != nil {
			return err
		}
		return st.Claim(ctx, t, identities, noWait)
	})
}

func (s *site) rows(name string) (r rows) {
	s.t.Helper()
	s.ok(s.commit(read(name, &r)))
	return r
}

func (s *site) sees(tx *txn.Txn, name string, want rows) {
	s.t.Helper()
	var got rows
	if s.ok(run(tx, read(name, &got))); !maps.Equal(got, want) {
		s.t.Fatalf("the transaction sees %v in %s, want %v", got, name, want)
	}
}

// holds checks a table's rows, and that a reader who only lists its directories,
// given the valid write ids, finds the same.
func (s *site) holds(name string, want rows) {
	s.t.Helper()
	if got := s.rows(name); !maps.Equal(got, want) {
		s.t.Fatalf("%s holds %v, want %v", name, got, want)
	}
	t := find(s.Catalog(), name)
	if !t.Transactional {
		return
	}
	s.ok(s.Flush(ctx, t))
	store, err := s.dirs.Dir(t.ID).Store(ctx)
	s.ok(err)
	var valid manifest.ValidWriteIDs
	for _, f := range s.Files(t) {
		valid.HighWatermark = max(valid.HighWatermark, f.MaxWriteID)
	}
	gaps, err := s.meta.Uncommitted(t.ID, valid.HighWatermark)
	s.ok(err)
	for _, gap := range gaps {
		for w := gap.First; w <= gap.Last; w++ {
			valid.Aborted = append(valid.Aborted, w)
		}
	}
	files, err := inspect.ListFiles(ctx, store, t, valid)
	if err != nil && strings.Contains(err.Error(), "not enough history") && slices.Contains(s.dirs.Dirty(), s.dirs.Dir(t.ID)) {
		// Hive 3 refuses a directory whose only base is aborted, until that is swept.
		return
	}
	s.ok(err)
	scan, err := scan.New(scan.Spec{Table: t, Store: store, Partitions: manifest.ByPartition(files), Valid: &valid})
	s.ok(err)
	got, _, err := drain(scan)
	if s.ok(err); !maps.Equal(got, want) {
		s.t.Fatalf("the directories of %s hold %v, want %v", name, got, want)
	}
}

// tidy cleans, and checks that the simulated disk then holds the tables' current
// files, with their markers, and nothing else.
func (s *site) tidy() {
	s.t.Helper()
	s.ok(s.Checkpoint(ctx))
	s.ok(s.Clean(ctx))
	want := map[string]bool{}
	for _, t := range s.Catalog().Tables(database(s.Catalog(), catalog.DefaultDatabase).ID) {
		root := s.Resolve(t.Location)
		if root == t.Location {
			want[root+"/_owner"] = true
		}
		for _, f := range s.Files(t) {
			if f.Obsolete {
				s.t.Fatalf("%s is still obsolete", f.Path)
			}
			if want[path.Join(root, f.Path)] = true; t.Transactional {
				want[path.Join(root, path.Dir(f.Path), "_orc_acid_version")] = true
			}
			if f.Compacted && f.Kind == manifest.Base {
				want[path.Join(root, f.Dir(), "_metadata_acid")] = true
			}
		}
	}
	if got, want := s.disk.Paths(), slices.Sorted(maps.Keys(want)); !slices.Equal(got, want) {
		s.t.Fatalf("the disk holds\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
