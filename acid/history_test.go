package acid

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage/storetest"
)

func retaining(retention string) func(*catalog.Table) {
	return func(t *catalog.Table) { t.Properties = catalog.Properties{catalog.RetentionKey: retention} }
}

func retain(name, retention string) step {
	return on(name, func(st *txn.Statement, old *catalog.Table) error {
		t := *old
		retaining(retention)(&t)
		_, err := st.AlterTable(ctx, old, t)
		return err
	})
}

func (s *site) version() state.Version { return s.txns.State().Version }

func (s *site) rowsAt(name string, v state.Version) (r rows, err error) {
	err = s.commit(locked(name, txn.Read, func(st *txn.Statement, t *catalog.Table) error {
		scan, err := st.ScanAt(t, t, v, nil)
		if err == nil {
			r, _, err = drain(scan)
		}
		return err
	}))
	return r, err
}

func (s *site) held(name string, v state.Version, want rows) {
	s.t.Helper()
	if got, err := s.rowsAt(name, v); err != nil || !maps.Equal(got, want) {
		s.t.Fatalf("version %d of %s has %v, %v; want %v", v, name, got, err, want)
	}
}

func (s *site) cleaned(name string, v, oldest state.Version) {
	s.t.Helper()
	_, err := s.rowsAt(name, v)
	if s.fails(err, sqlerr.ObjectNotInPrerequisiteState); !strings.HasSuffix(err.Error(), fmt.Sprint("left is ", oldest)) {
		s.t.Fatalf("got %v, want it to name version %d", err, oldest)
	}
}

// changes returns those after a version as "version type k=v", sorted.
func (s *site) changes(name string, from state.Version) (lines []string) {
	s.t.Helper()
	s.ok(s.commit(locked(name, txn.Read, func(st *txn.Statement, t *catalog.Table) error {
		changes, err := st.Changes(t, t, from, nil, nil)
		if err != nil {
			return err
		}
		for reader := changes.Open([]int{len(t.Columns) + 1, len(t.Columns), 0, 1}); ; {
			chunk, err := reader.Next(ctx)
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			batch := chunk.Kept()
			for i := range batch.Rows {
				n := func(c int) int64 { return types.ValueAt(types.Of(types.Int8), batch.Columns[c], i).Int() }
				kind := types.ValueAt(types.Of(types.Text), batch.Columns[1], i).Str()
				lines = append(lines, fmt.Sprintf("%d %s %d=%d", n(0), kind, n(2), n(3)))
			}
		}
	})))
	slices.Sort(lines)
	return lines
}

// Each holds also reads the directories as Trino would, with the retained files in them.
func TestRetentionExpiresInOrder(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t", partitioned, retaining("10 hours")), insert("t", rows{1: 1, 2: 2}))
	first := s.version()
	var versions []state.Version
	for _, change := range []step{overwrite("t", rows{1: 5}), dropPartition("t", "p=1"), truncate("t")} {
		s.clock.Add(int64(time.Hour))
		s.each(change)
		versions = append(versions, s.version())
		s.ok(s.Clean(ctx))
	}
	s.each(insert("t", rows{4: 4}))
	s.crash()
	if obsolete := s.dirs.Dir(find(s.Catalog(), "t").ID).History.Obsolete(); len(obsolete) > 0 {
		t.Errorf("the start read %d retained files", len(obsolete))
	}
	s.clock.Store(int64(11*time.Hour - time.Microsecond))
	s.ok(s.Clean(ctx))
	s.holds("t", rows{4: 4})
	s.held("t", first, rows{1: 1, 2: 2})
	for i, want := range []rows{{1: 5, 2: 2}, {2: 2}, {}} {
		s.clock.Store(int64(time.Duration(11+i) * time.Hour))
		s.ok(s.Clean(ctx))
		s.crash()
		s.holds("t", rows{4: 4})
		s.held("t", versions[i], want)
		s.cleaned("t", versions[i]-1, versions[i])
	}
	s.tidy()
}

func TestADroppedTableLosesItsHistory(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t", retaining("1 day")), insert("t", rows{1: 1}), truncate("t"))
	s.ok(s.Clean(ctx))
	s.each(drop("t", false))
	s.crash()
	s.tidy()
	if left, err := s.meta.LoadHistories(); err != nil || len(left) > 0 {
		t.Errorf("records are left: %v, %v", left, err)
	}
}

func TestAReaderOfHistoryKeepsItsFiles(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t", retaining("1 day")), insert("t", rows{1: 1}), change("t", 1, 1))
	s.compact("t", compact.Major)
	s.ok(s.Clean(ctx))
	last := s.version()
	s.ok(s.commit(locked("t", txn.Read, func(st *txn.Statement, def *catalog.Table) error {
		scan, err := st.ScanAt(def, def, last-2, nil)
		s.ok(err)
		s.clock.Add(int64(48 * time.Hour))
		s.ok(s.Clean(ctx))
		got, _, err := drain(scan)
		if err == nil && !maps.Equal(got, rows{1: 1}) {
			t.Errorf("got %v", got)
		}
		return err
	})))
	s.tidy()
	s.cleaned("t", last-2, last)
}

// Without a delete delta the rest of a version would give wrong rows.
func TestAVersionIsRefusedBeforeItsFirstFileGoes(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t"), insert("t", rows{1: 1, 2: 2}), remove("t", 1))
	v := s.version()
	s.each(truncate("t"))
	s.held("t", v, rows{2: 2})
	s.onChange(func(_, path string, do func() error) error {
		if strings.Contains(path, "delete_delta") {
			return do()
		}
		return storetest.ErrInjected
	})
	if s.Clean(ctx) == nil {
		t.Fatal("the cleaner did not fail")
	}
	s.hook.Store(nil)
	s.crash()
	s.cleaned("t", v, v+1)
	// A retention that comes too late brings nothing back.
	s.each(retain("t", "1 day"))
	s.tidy()
	s.cleaned("t", v, v+1)
}

func TestChangesOfASpilledTransaction(t *testing.T) {
	s := newBench(t, Options{WriteSetBytes: 1})
	s.each(create("t", retaining("1 day")), insert("t", rows{1: 1}))
	v := s.version()
	// It takes its first write id before another, and commits after it.
	tx := s.begin(txn.ReadCommitted)
	s.ok(run(tx, insert("t", rows{2: 2, 3: 3})))
	s.each(insert("t", rows{4: 4}))
	s.ok(run(tx, change("t", 10, 1, 2, 4)))
	s.ok(tx.Commit(ctx))
	s.compact("t", compact.Minor)
	s.each(remove("t", 3))
	s.ok(s.Clean(ctx))
	s.held("t", v+1, rows{1: 1, 4: 4})
	want := []string{"4 insert 4=4", "5 delete 1=1", "5 delete 4=4", "5 insert 1=11", "5 insert 2=12", "5 insert 3=3", "5 insert 4=14", "7 delete 3=3"}
	if got := s.changes("t", v); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// fabricate records commits to a table of a stopped warehouse, a second apart,
// each of which replaces the file of the last. The files do not exist.
func fabricate(tb testing.TB, dir string, id catalog.ID, commits int, start time.Time) {
	m, err := meta.Open(dir+"/meta", meta.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	for i := 0; i < commits && err == nil; i++ {
		w := manifest.WriteID(i + 1)
		f := &manifest.File{Path: fmt.Sprintf("base_%07d/bucket_00000", w), Kind: manifest.Base, MaxWriteID: w, Checksums: make([]byte, 200)}
		_, err = m.Commit(&state.Commit{
			Instant: start.Add(time.Duration(i) * time.Second),
			Tables:  []state.TableChange{&state.Write{Table: id, Replaced: []string{""}, Added: []*manifest.File{f}}},
		})
	}
	if err = errors.Join(err, m.Close()); err != nil {
		tb.Fatal(err)
	}
}

// longHistory returns a table with a retention of ten days and that many commits after version 2.
func longHistory(tb testing.TB, commits int) (*bench, *catalog.Table) {
	s := newBench(tb, Options{})
	s.each(create("t", retaining("10 days")))
	def := find(s.Catalog(), "t")
	s.ok(s.Close())
	fabricate(tb, s.dir, def.ID, commits, s.opts.Now())
	s.clock.Add(int64(commits) * int64(time.Second))
	s.open()
	s.ok(s.Clean(ctx))
	return s, def
}

func TestTheTimelineIsKeptWithinTheRetention(t *testing.T) {
	s, def := longHistory(t, 1500)
	second := func(n int) time.Time { return def.Created.Add(time.Duration(n) * time.Second) }
	// The first commit after a start has the timeline pruned.
	prune := func() {
		s.restart()
		s.each(insert("t", rows{1: 1}))
		s.ok(s.Clean(ctx))
		s.ok(s.meta.Sync())
	}
	prune()
	if v, err := s.VersionAt(def, second(7), ""); v != 10 {
		t.Fatalf("got version %d, %v", v, err)
	}
	if events, err := s.Timeline(def, 1200); len(events) != 1200 || events[0].Version != s.version()-1199 {
		t.Fatalf("the last 1200 commits are %d, %v", len(events), err)
	}
	s.clock.Store(int64(240*time.Hour + 20*time.Second))
	prune()
	if first, err := s.meta.FirstEvent(def.ID); first.Version != 23 {
		t.Fatalf("the timeline starts at %d, %v", first.Version, err)
	}
	if v, err := s.VersionAt(def, second(20), ""); v != 23 {
		t.Fatalf("got version %d, %v", v, err)
	}
	_, err := s.VersionAt(def, second(19), "")
	s.fails(err, sqlerr.ObjectNotInPrerequisiteState)
}

func BenchmarkLongHistory(b *testing.B) {
	const commits = 100_000
	s, def := longHistory(b, commits)
	b.Run("restart", func(b *testing.B) {
		for b.Loop() {
			s.restart()
		}
	})
	for name, v := range map[string]state.Version{"oldest": 3, "recent": commits - 100} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.held("t", v, rows{})
			}
		})
	}
	b.Run("time", func(b *testing.B) {
		for b.Loop() {
			_, err := s.VersionAt(def, def.Created.Add(time.Hour), "")
			s.ok(err)
		}
	})
	b.Run("changes", func(b *testing.B) {
		for b.Loop() {
			s.changes("t", 0)
		}
	})
}

func TestTakingOverKeepsWhatIsLeftOfTheHistory(t *testing.T) {
	s, shared := stillSite(t), t.TempDir()
	names := []string{"kept", "cleaned"}
	for _, name := range names {
		s.ok(s.commit(create(name, at(shared+"/"+name), retaining("1 day")), insert(name, rows{1: 1})))
	}
	first := s.version()
	s.ok(s.commit(overwrite("kept", rows{1: 2}), overwrite("cleaned", rows{1: 2})))
	second := s.version()
	s.ok(s.Clean(ctx))
	s.ok(s.commit(create("other")))
	c := s.copied()
	s.ok(s.commit(retain("cleaned", "none")))
	s.ok(s.Clean(ctx))
	s.cleaned("cleaned", first, second)

	c.open()
	taken, err := c.TakeOver(ctx)
	c.ok(err)
	if len(taken) != len(names) || slices.ContainsFunc(taken, func(o tabledir.Takeover) bool { return o.Err != nil || o.SetAside != "" }) {
		t.Fatalf("the outcomes are %+v", taken)
	}
	c.crash()
	c.ok(c.Clean(ctx))
	c.held("kept", first, rows{1: 1})
	c.cleaned("cleaned", first, second)
	c.held("cleaned", second, rows{1: 2})

	c.ok(c.commit(retain("kept", "none"), retain("cleaned", "none")))
	c.ok(c.Clean(ctx))
	c.cleaned("kept", first, second)
	for path := range c.contents(shared) {
		if strings.Contains(path, "delta_") {
			t.Errorf("%s is left", path)
		}
	}
}

// A commit that is on its way has its instant already, and may still become visible.
func TestNoVersionIsChosenBesideACommitInDoubt(t *testing.T) {
	s := newSimulatedSite(t, Options{})
	s.each(create("t"), insert("t", rows{1: 1}))
	s.onMetaWrite(func(write func() error) error { return errors.Join(write(), storetest.ErrInjected) })
	s.fails(s.commit(insert("t", rows{2: 2})), sqlerr.TransactionResolutionUnknown)
	_, err := s.VersionAt(find(s.Catalog(), "t"), time.Now(), "")
	s.fails(err, sqlerr.IOError)
}
