package meta

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/record"
	"golang.org/x/sync/errgroup"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
)

func TestSubscribersGetEachEntryInOrderBeforeItIsAcknowledged(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	defer s.Close()
	must(t, s.Write(ForgetHold{1}))
	var last atomic.Int64
	cancel, err := s.Subscribe(0, func(e *Entry) error {
		if !last.CompareAndSwap(int64(e.Position)-1, int64(e.Position)) {
			t.Errorf("entry %d came after %d", e.Position, last.Load())
		}
		return nil
	})
	if must(t, err); last.Load() != int64(s.Position()) {
		t.Fatalf("it caught up to %d of %d", last.Load(), s.Position())
	}
	var writers errgroup.Group
	for range 6 {
		writers.Go(func() error {
			for range 40 {
				p, err := s.Append(ForgetHold{1})
				if err = errors.Join(err, s.Await(p)); err != nil || last.Load() < int64(p) {
					return errors.Join(err, errors.New("acknowledged too early"))
				}
			}
			return nil
		})
	}
	writers.Go(func() error { return s.checkpoint(true) })
	must(t, writers.Wait())
	cancel()
	if must(t, s.Write(ForgetHold{1})); last.Load() != int64(s.Position())-1 {
		t.Errorf("the last entry passed on is %d of %d", last.Load(), s.Position())
	}
}

func TestCheckpointsPruneTheLogUnlessItIsKept(t *testing.T) {
	var kept atomic.Int64
	s := open(t, t.TempDir(), Options{KeepAfter: func() Position { return Position(kept.Load()) }})
	defer s.Close()
	readBack := func(after Position) (n Position, err error) {
		cancel, err := s.Subscribe(after, func(*Entry) error { n++; return nil })
		if err == nil {
			cancel()
		}
		return n, err
	}
	must(t, writeThrough(s, ForgetHold{1}))
	if n, err := readBack(0); n != s.Position() || err != nil {
		t.Fatalf("got %d of %d entries, %v", n, s.Position(), err)
	}
	kept.Store(int64(s.Position()))
	must(t, writeThrough(s, ForgetHold{1}))
	if _, err := readBack(0); !errors.Is(err, ErrPruned) {
		t.Errorf("from the start: %v", err)
	}
	if n, err := readBack(Position(kept.Load())); n != 1 || err != nil {
		t.Errorf("from what is kept: %d, %v", n, err)
	}
}

func TestAFailedWriteLeavesOnlyItsOwnGroupInDoubt(t *testing.T) {
	var armed atomic.Bool
	entered, release := make(chan struct{}), make(chan struct{})
	s := open(t, t.TempDir(), Options{Faults: Faults{Write: func(write func() error) error {
		if !armed.Load() {
			return write()
		}
		close(entered)
		<-release
		return errors.New("no disk")
	}}})
	defer s.Close()
	armed.Store(true)
	first, later := make(chan error), make(chan error)
	go func() { first <- s.Write(ForgetHold{1}) }()
	<-entered
	for range 3 {
		p, err := s.Append(ForgetHold{2})
		must(t, err)
		go func() { later <- s.Await(p) }()
	}
	close(release)
	if err := <-first; !sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		t.Errorf("the write that failed: %v", err)
	}
	for range 3 {
		if err := <-later; !sqlerr.Is(err, sqlerr.IOError) {
			t.Errorf("a write that waited behind it: %v", err)
		}
	}
}

func TestACommitThatIsTooLargeChangesNothing(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	defer s.Close()
	long := &state.Write{Table: 1, Added: []*manifest.File{{Path: strings.Repeat("x", maxKeyBytes)}}}
	if err := commit(s, &state.Commit{Tables: []state.TableChange{long}}); !sqlerr.Is(err, sqlerr.ProgramLimitExceeded) || s.Head().Version != 0 || s.Sync() != nil {
		t.Errorf("got %v at version %d", err, s.Head().Version)
	}
}

// Reads see the same records wherever the checkpoints fall, also while one is under way.
func TestReadsAgreeWithAModelAcrossCheckpoints(t *testing.T) {
	m := newModelled(t)
	var checkpoints errgroup.Group
	for round := range 120 {
		if m.log(1, 20); round%5 == 0 {
			id, below := catalog.ID(m.random.IntN(3)), int64(round*5)
			must(t, m.Write(pruneTimeline{id, state.Version(below)}))
			maps.DeleteFunc(m.records, func(key, _ string) bool {
				return key >= string(spaceTimeline.of(id)) && key < string(spaceTimeline.numbered(id, below))
			})
			m.lowest = below
		}
		if round%7 == 0 {
			checkpoints.Go(func() error { return m.checkpoint(true) })
		}
		if got, err := recordsOf(m.Store); err != nil || !maps.Equal(got, m.records) {
			t.Fatalf("round %d: %d of %d records, %v", round, len(got), len(m.records), err)
		}
	}
	must(t, checkpoints.Wait())
	if got, err := imageOf(t, m.root).records(t); err != nil || !maps.Equal(got, m.records) {
		t.Fatalf("after a kill: %d of %d records, %v", len(got), len(m.records), err)
	}
}

func TestACheckpointWaitsForRoom(t *testing.T) {
	var free atomic.Int64
	free.Store(1 << 30)
	dir := t.TempDir()
	s := open(t, dir, Options{Faults: Faults{FreeBytes: free.Load}})
	must(t, s.Write(PutHold{&Hold{ID: 1}}))
	free.Store(-ballastBytes)
	for range 3 {
		if err := s.checkpoint(true); !sqlerr.Is(err, sqlerr.DiskFull) || s.Err() != nil {
			t.Errorf("got %v, and the store has %v", err, s.Err())
		}
		e, err := s.append([]Edit{ForgetHold{2}}, false)
		must(t, errors.Join(err, s.Await(e.Position)))
	}
	if len(s.files.all) != 2 {
		t.Errorf("the log has %d files", len(s.files.all))
	}
	if err := s.Close(); !sqlerr.Is(err, sqlerr.DiskFull) {
		t.Errorf("the stop gave %v", err)
	}
	s = open(t, dir, Options{})
	defer s.Close()
	if count(t, s, spaceHold) != 1 {
		t.Error("the record is gone")
	}
}

// busyTables takes buffered commits, and flushes and prunes as the warehouse does.
type busyTables struct {
	*Store
	tb     testing.TB
	tables []*catalog.Table
	last   manifest.WriteID
}

func newBusyTables(tb testing.TB, dir string, tables int, opts Options) *busyTables {
	s, err := Open(dir, opts)
	if err != nil {
		tb.Fatal(err)
	}
	b, c := &busyTables{Store: s, tb: tb}, new(state.Commit)
	for id := range catalog.ID(tables) {
		b.tables = append(b.tables, &catalog.Table{ID: id + 1})
		c.Definitions = append(c.Definitions, catalog.Change{Table: b.tables[id]})
	}
	b.ok(commit(s, c))
	return b
}

func (b *busyTables) ok(err error) {
	if err != nil {
		b.tb.Fatal(err)
	}
}

// oneRow is the record of a row with no columns, and 80 bytes of values.
var oneRow = slices.Concat([]byte{0, 1, 0, 0, 1, 80}, make([]byte, 80), []byte{0})

func (b *busyTables) commit() Position {
	b.last++
	c := &state.Commit{Instant: time.Unix(int64(b.last), 0), User: "admin", Tables: make([]state.TableChange, len(b.tables))}
	for i, t := range b.tables {
		w, err := memtable.LoadWrite(t, b.last, 0, oneRow)
		b.ok(err)
		c.Tables[i] = &state.Buffered{Table: t.ID, Operation: "UPDATE", Write: w}
	}
	e, err := b.Commit(c)
	b.ok(err)
	return e.Position
}

func (b *busyTables) flush(keep int) {
	for _, t := range b.tables {
		b.ok(commit(b.Store, &state.Commit{Tables: []state.TableChange{&state.Flush{Table: t.ID, Through: b.last - 10}}}))
		b.ok(b.Defer(PruneWrites{t.ID, b.last}))
		b.ok(b.PruneTimeline(t.ID, 1<<60, keep, func(state.Version) error { return nil }))
	}
}

func TestRecordsOfSmallCommitsAreReclaimed(t *testing.T) {
	const keep = 300
	root := t.TempDir()
	b := newBusyTables(t, root+"/meta", 2, Options{})
	defer b.Close()
	for round := range 12 {
		for range 1000 {
			b.commit()
		}
		if b.flush(keep); round%3 == 0 {
			must(t, b.checkpoint(true))
		}
		must(t, b.Sync())
		events, err := b.LastEvents(1, 1<<30)
		must(t, err)
		last, err := b.LastEvents(1, keep-1)
		if must(t, err); len(events) != keep || events[0].Instant.Unix() != int64(b.last)-keep+1 || !slices.Equal(last, events[1:]) {
			t.Fatalf("round %d: %d events from %v, of which the last are %d", round, len(events), events[0], len(last))
		}
		if n := count(t, b.Store, spaceBuffer) + count(t, b.Store, spaceTimeline) + count(t, b.Store, spaceWrite); n > 12 {
			t.Fatalf("round %d: %d runs are left", round, n)
		}
	}
	killed, err := openIn(imageOf(t, root).write(t))
	must(t, err)
	defer killed.Close()
	if buffer := killed.Head().Tables.At(2).Buffer; buffer.Len() != 10 || buffer.Last() != b.last {
		t.Errorf("after a kill %d writes are buffered, up to %d", buffer.Len(), buffer.Last())
	}
}

// BenchmarkSmallCommits has commits of four tables, in groups of four, with their flushes and checkpoints.
func BenchmarkSmallCommits(tb *testing.B) {
	b := newBusyTables(tb, tb.TempDir(), 4, Options{Mark: tb.TempDir() + "/mark"})
	defer b.Close()
	tb.ReportAllocs()
	for tb.Loop() {
		if p := b.commit(); b.last%4 == 0 {
			b.ok(b.Await(p))
		}
		if b.last%8000 == 0 {
			b.flush(1000)
		}
	}
}

// A group's header is parted wherever it meets the end of a block.
func TestATornGroupAtTheEndOfABlockIsNoDamage(t *testing.T) {
	for gap := int64(8); gap < 24; gap++ {
		l := newLogFiles(&database{dir: t.TempDir()}, nil)
		l.lineage = newLineage()
		file, err := os.Create(l.db.path(l.nextFile().name()))
		must(t, err)
		w := &logWriter{logFile: l.nextFile(), file: file}
		w.records = record.NewWriter(w)
		must(t, l.switchTo(w))
		// A header, a lineage, a position and a length come to 26 bytes.
		must(t, l.append([]*Entry{{Position: 1, Encoded: make([]byte, blockBytes-26-gap)}}))
		if w.used != blockBytes-gap {
			t.Fatalf("the first group ends at %d", w.used)
		}
		must(t, l.append([]*Entry{{Position: 2, Encoded: noise(2000)}}))
		_, err = file.WriteAt(make([]byte, 512), blockBytes+512)
		must(t, errors.Join(err, l.switchTo(nil)))
		if err := l.recover(0, false, func(Position, []byte) error { return nil }); err != nil || l.last != 1 {
			t.Errorf("%d bytes before the end: the log ends at %d, %v", gap, l.last, err)
		}
	}
}

func TestACommitWithANameThatIsNotUTF8ChangesNothing(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	defer s.Close()
	const bad = "caf\xe9"
	for i, change := range []state.TableChange{
		&state.Write{Table: 1, Added: []*manifest.File{{Path: bad}}},
		&state.Write{Table: 1, Added: []*manifest.File{{Path: "a", Partition: bad}}},
		&state.Write{Table: 1, Listed: map[string][]*manifest.File{"": {{Path: "b", Leftovers: []string{bad}}}}},
		&state.Write{Table: 1, Partitions: map[string]bool{bad: true}},
	} {
		if err := commit(s, &state.Commit{Tables: []state.TableChange{change}}); err == nil || s.Head().Version != 0 {
			t.Errorf("change %d: got %v at version %d", i, err, s.Head().Version)
		}
	}
	must(t, commit(s, &state.Commit{Tables: []state.TableChange{&state.Write{Table: 1, Added: []*manifest.File{{Path: "caf\u00e9\ufffd"}}}}}))
}
