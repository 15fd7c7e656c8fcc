package acid

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// restingSite flushes only on demand.
func restingSite(t *testing.T, opts Options, options ...func(*catalog.Table)) *site {
	opts.FlushDelay = time.Hour
	s := newSimulatedSite(t, opts)
	s.ok(s.commit(create("t", append([]func(*catalog.Table){buffered}, options...)...)))
	return s
}

func (s *site) waiting(want int) {
	s.t.Helper()
	if got := s.Buffers(); got.Commits != int64(want) || (got.Bytes == 0) != (want == 0) {
		s.t.Fatalf("the buffers hold %+v, want %d commits", got, want)
	}
}

func (s *site) hasDirs(name string, want ...string) {
	s.t.Helper()
	var got []string
	for _, f := range s.Files(find(s.Catalog(), name)) {
		if !f.Obsolete {
			got = append(got, strings.ReplaceAll(f.Dir(), "_000000", "_"))
		}
	}
	if got = slices.Compact(got); !slices.Equal(got, want) {
		s.t.Fatalf("%s has the directories %v, want %v", name, got, want)
	}
}

func (s *site) reads(name string, want rows) {
	s.t.Helper()
	if got := s.rows(name); !maps.Equal(got, want) {
		s.t.Fatalf("%s holds %v, want %v", name, got, want)
	}
}

// byName reads a table as Trino does: it takes a delta whole unless the
// watermark is below it or each of its ids is listed as invalid.
func (s *site) byName(name string, valid manifest.ValidWriteIDs) (rows, error) {
	t := find(s.Catalog(), name)
	var files []*manifest.File
	for _, f := range s.Files(t) {
		for w := f.MinWriteID; w <= f.MaxWriteID && f.MinWriteID <= valid.HighWatermark; w++ {
			if !slices.Contains(valid.Open, w) && !slices.Contains(valid.Aborted, w) {
				files = append(files, f.File)
				break
			}
		}
	}
	store, err := s.dirs.Dir(t.ID).Store(ctx)
	if err != nil {
		return nil, err
	}
	scan, err := scan.New(scan.Spec{Table: t, Store: store, Partitions: manifest.ByPartition(files)})
	if err != nil {
		return nil, err
	}
	found, _, err := drain(scan)
	return found, err
}

func TestBufferedCommitsBecomeOneRange(t *testing.T) {
	s := restingSite(t, Options{})
	s.each(insert("t", rows{1: 1, 2: 2}), insert("t", rows{3: 3}), change("t", 10, 1), remove("t", 2))
	var before, after []int64
	rowIDs := func(into *[]int64) step {
		return locked("t", txn.Read, func(st *txn.Statement, t *catalog.Table) error {
			_, identities, err := scanRows(st, t)
			for id := range manifest.RowSetOf(identities).All() {
				*into = append(*into, int64(id.WriteID), id.Row)
			}
			return err
		})
	}
	old := s.begin(txn.RepeatableRead)
	s.ok(run(old, rowIDs(&before)))
	if paths := s.disk.Paths(); len(paths) > 0 {
		t.Fatalf("buffered commits wrote %v", paths)
	}
	s.each(insert("t", rows{4: 4}), remove("t", 4))
	s.waiting(6)
	s.ok(s.Checkpoint(ctx))
	s.waiting(0)
	s.hasDirs("t", "delete_delta_1_6", "delta_1_6")
	s.holds("t", rows{1: 11, 3: 3})
	s.ok(s.commit(rowIDs(&after)))
	if want := []int64{2, 0, 3, 0}; !slices.Equal(before, want) || !slices.Equal(after, want) {
		t.Fatalf("the row ids are %v before the flush and %v after, want %v", before, after, want)
	}
	// A flush is no change for a transaction from before it.
	s.ok(run(old, change("t", 1, 3)))
	s.ok(old.Commit(ctx))
	events, err := s.Timeline(find(s.Catalog(), "t"), 1<<30)
	if s.ok(err); len(events) != 7 || events[2].RowsInserted != 1 || events[2].RowsDeleted != 1 {
		t.Fatalf("the timeline is %+v", events)
	}
	s.crash()
	s.waiting(1)
	s.reads("t", rows{1: 11, 3: 4})
	s.restart()
	s.waiting(0)
	s.holds("t", rows{1: 11, 3: 4})
	s.tidy()
}

func TestFlushComesByItself(t *testing.T) {
	for name, opts := range map[string]Options{"with time": {FlushDelay: time.Millisecond}, "with size": {FlushDelay: time.Hour, BufferBytes: 16 << 10}} {
		t.Run(name, func(t *testing.T) {
			s := newSimulatedSite(t, opts)
			s.ok(s.commit(create("t", buffered)))
			s.each(inserts("t", 0, 10)...)
			s.eventually(func() bool { return len(s.Files(find(s.Catalog(), "t"))) > 0 })
		})
	}
}

func TestRangesSpanNoOtherWrite(t *testing.T) {
	s := restingSite(t, Options{WriteSetBytes: 200})
	many := func(from int64) rows {
		r := rows{}
		for k := range int64(20) {
			r[from+k] = 0
		}
		return r
	}
	want := rows{1: 1, 2: 2, 4: 4, 5: 5, 7: 7, 9: 9}
	spilled, aborted := s.begin(txn.ReadCommitted), s.begin(txn.ReadCommitted)
	s.each(insert("t", rows{1: 1}), insert("t", rows{2: 2}))
	s.ok(run(spilled, insert("t", many(100))))
	s.each(insert("t", rows{4: 4}), insert("t", rows{5: 5}))
	s.ok(run(aborted, insert("t", many(200))))
	s.each(insert("t", rows{7: 7}))
	aborted.Rollback()
	s.ok(s.Checkpoint(ctx))
	s.hasDirs("t", "delta_1_2", "delta_4_5", "delta_7_7")
	s.ok(spilled.Commit(ctx))
	s.each(insert("t", rows{9: 9}))
	maps.Copy(want, many(100))
	s.holds("t", want)
	s.tidy()
}

func TestWhatReachesIntoTheBufferFlushesIt(t *testing.T) {
	large := rows{}
	for k := range int64(2000) {
		large[10+k] = 0
	}
	withLarge := maps.Clone(large)
	withLarge[2] = 2
	turnOff := on("t", func(st *txn.Statement, t *catalog.Table) error {
		plain := *t
		plain.Properties = catalog.Properties{catalog.BufferKey: "false"}
		_, err := st.AlterTable(ctx, t, plain)
		return err
	})
	for name, c := range map[string]struct {
		steps []step
		want  rows
	}{
		"truncate":       {[]step{truncate("t")}, rows{}},
		"overwrite":      {[]step{overwrite("t", rows{4: 4})}, rows{2: 2, 4: 4}},
		"drop partition": {[]step{dropPartition("t", "p=2")}, rows{1: 1}},
		"large delete":   {[]step{remove("t", 1), insert("t", large)}, withLarge},
		"turning it off": {[]step{turnOff}, rows{1: 1, 2: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			s := restingSite(t, Options{}, partitioned)
			s.each(insert("t", rows{1: 1}), insert("t", rows{2: 2}))
			tx := s.begin(txn.ReadCommitted)
			s.ok(run(tx, c.steps...))
			s.sees(tx, "t", c.want)
			s.ok(tx.Commit(ctx))
			s.waiting(0)
			s.crash()
			s.holds("t", c.want)
			s.tidy()
		})
	}
}

func TestDropDiscardsTheBuffer(t *testing.T) {
	s := restingSite(t, Options{})
	s.each(insert("t", rows{1: 1}), drop("t", false))
	s.waiting(0)
	s.crash()
	s.waiting(0)
	s.tidy()
}

// The segments in which scans read the buffer change with each commit and flush.
func TestManyBufferedCommitsMatchModel(t *testing.T) {
	s, r, want := restingSite(t, Options{CacheBytes: 8 << 20}, partitioned), rand.New(rand.NewPCG(1, 1)), rows{}
	var old *txn.Txn
	var then rows
	for i := range 250 {
		k := r.Int64N(30)
		switch _, held := want[k]; {
		case !held:
			want[k] = 0
			s.each(insert("t", rows{k: 0}))
		case r.IntN(3) == 0:
			delete(want, k)
			s.each(remove("t", k))
		default:
			want[k]++
			s.each(change("t", 1, k))
		}
		if i%37 == 0 {
			old, then = s.begin(txn.RepeatableRead), maps.Clone(want)
		}
		s.sees(old, "t", then)
		if s.reads("t", want); i == 50 || i == 220 {
			s.holds("t", want)
		}
	}
	s.crash()
	s.reads("t", want)
	s.holds("t", want)
}

// faultKind is a way to make the nth call fail, and to recover from that.
type faultKind struct {
	arm    func(s *site, n int) (came func() bool)
	repair func(*site)
}

var faultKinds = map[string]faultKind{
	"one call fails": {func(s *site, n int) func() bool { s.disk.FailAt(n, storage.ErrDiskFull); return s.disk.Failed }, func(s *site) { s.disk.Heal() }},
	"power is lost":  {func(s *site, n int) func() bool { s.disk.FailFrom(n, storetest.ErrInjected); return s.disk.Failed }, (*site).crash},
	"metadata fails": {failMetadata, (*site).crash},
}

// failMetadata fails each write twice: before it reaches the disk, and after.
func failMetadata(s *site, n int) func() bool {
	var writes atomic.Int64
	failing := int64(n+1) / 2
	s.onMetaWrite(func(write func() error) error {
		if writes.Add(1) != failing {
			return write()
		}
		if n%2 == 0 {
			s.ok(write())
		}
		return storetest.ErrInjected
	})
	return func() bool { return writes.Load() >= failing }
}

func TestEveryFaultOfAFlush(t *testing.T) {
	for name, c := range faultKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSimulatedSite(t, Options{FlushDelay: time.Hour})
			for n := 1; ; n++ {
				s.each(create("t", buffered, at("/outside/t")), insert("t", rows{1: 1, 2: 2}), change("t", 10, 1))
				came := c.arm(s, n)
				err := s.Checkpoint(ctx)
				last := !came()
				if last && err != nil || sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
					t.Fatalf("fault %d: %v", n, err)
				}
				c.repair(s)
				s.reads("t", rows{1: 11, 2: 2})
				// The next flush has other names than the one that failed.
				s.each(insert("t", rows{3: 3}))
				s.holds("t", rows{1: 11, 2: 2, 3: 3})
				s.tidy()
				s.each(drop("t", false))
				if s.tidy(); last {
					t.Logf("%d faults", n-1)
					return
				}
			}
		})
	}
}

func TestDropAfterAFailedFlushLeavesNothing(t *testing.T) {
	s := newSimulatedSite(t, Options{FlushDelay: time.Hour})
	for n := 1; len(s.disk.Paths()) == 0; n++ {
		s.disk.Heal()
		if n == 1 {
			s.each(create("t", buffered), insert("t", rows{1: 1}))
		}
		s.disk.FailFrom(n, storetest.ErrInjected)
		s.fails(s.Checkpoint(ctx), sqlerr.IOError)
	}
	s.each(drop("t", false))
	s.ok(s.Close())
	s.disk.Heal()
	s.opts.FlushDelay = time.Millisecond
	s.open()
	s.eventually(func() bool { return s.Clean(ctx) == nil && len(s.disk.Paths())+len(s.dirs.Dirty()) == 0 })
}

func TestFullBufferPushesBack(t *testing.T) {
	const limit = 32 << 10
	s := restingSite(t, Options{BufferBytes: limit})
	want := rows{0: 0}
	s.each(insert("t", want))
	s.disk.FailFrom(1, storage.ErrUnavailable)
	var err error
	for k := int64(1); err == nil; k++ {
		if err = s.commit(insert("t", rows{k: k})); err == nil {
			want[k] = k
		}
		if s.Buffers().Bytes > limit {
			t.Fatalf("the buffers hold %+v", s.Buffers())
		}
	}
	if s.fails(err, sqlerr.IOError); len(want) < 10 || !strings.Contains(err.Error(), `the write buffer of table "t" is full`) {
		t.Fatalf("after %d commits: %v", len(want), err)
	}
	s.reads("t", want)
	_, err = s.Metastore().Snapshot(ctx, find(s.Catalog(), "t"))
	s.fails(err, sqlerr.IOError)
	s.disk.Heal()
	want[-1] = 0
	s.each(insert("t", rows{-1: 0}))
	s.holds("t", want)
}

func TestWaitForAFlushCanBeCancelled(t *testing.T) {
	s := restingSite(t, Options{})
	s.each(insert("t", rows{1: 1}))
	s.opts.BufferBytes = 2
	s.crash()
	stuck, release := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(stuck) })
	s.onMetaWrite(func(write func() error) error { arrive(); <-release; return write() })
	tx := s.begin(txn.ReadCommitted)
	s.ok(run(tx, insert("t", rows{2: 2})))
	cancelled, cancel := context.WithCancelCause(ctx)
	go func() { <-stuck; cancel(sqlerr.New(sqlerr.QueryCanceled, "cancelled")) }()
	err := tx.Commit(cancelled)
	close(release)
	s.fails(err, sqlerr.QueryCanceled)
	s.holds("t", rows{1: 1})
}

// Each commit moves a row on by one, so a mix of two versions has none or two.
// Some commits write files. What a snapshot shows must not change afterwards.
func TestSnapshotsOutlastLaterFlushes(t *testing.T) {
	s := newSimulatedSite(t, Options{FlushDelay: time.Millisecond, WriteSetBytes: 200, CacheBytes: 32 << 20})
	s.each(create("t", buffered), insert("t", rows{0: 0, 1: 0, 2: 0}))
	var writers sync.WaitGroup
	var done [3]atomic.Int64
	for k := range int64(3) {
		writers.Go(func() {
			for i := range int64(40) {
				steps := []step{change("t", 1, k)}
				if i%10 == 9 {
					filler := rows{}
					for j := range int64(20) {
						filler[100+20*(3*i+k)+j] = 0
					}
					steps = append(steps, insert("t", filler))
				}
				if err := s.commit(steps...); err != nil {
					t.Error(err)
				}
				done[k].Add(1)
			}
		})
	}
	var snapshots []manifest.ValidWriteIDs
	var shown []rows
	for done[0].Load() < 40 && len(shown) < 30 {
		acknowledged := done[1].Load()
		valid, err := s.Metastore().Snapshot(ctx, find(s.Catalog(), "t"))
		s.ok(err)
		got, err := s.byName("t", valid)
		if s.ok(err); len(got)%20 != 3 || got[1] < acknowledged {
			t.Fatalf("after %d commits, snapshot %v shows %v", acknowledged, valid, got)
		}
		snapshots, shown = append(snapshots, valid), append(shown, got)
	}
	writers.Wait()
	s.ok(s.Checkpoint(ctx))
	for i, valid := range snapshots {
		if got, err := s.byName("t", valid); err != nil || !maps.Equal(got, shown[i]) {
			t.Fatalf("snapshot %v showed %v, and now shows %v (%v)", valid, shown[i], got, err)
		}
	}
}

func TestCompactionFlushesFirst(t *testing.T) {
	s := restingSite(t, Options{})
	s.each(insert("t", rows{1: 1}), insert("t", rows{2: 2}), remove("t", 1))
	_, err := s.Compactor().Compact(ctx, compact.Request{Table: find(s.Catalog(), "t"), Type: compact.Major, Wait: true})
	s.ok(err)
	s.hasDirs("t", "base_3")
	s.holds("t", rows{2: 2})
}

func TestHudiCountsBufferedCommits(t *testing.T) {
	s := restingSite(t, Options{}, func(t *catalog.Table) {
		t.Properties["hoodie.compact.inline"], t.Properties["hoodie.compact.inline.max.delta.commits"] = "true", "4"
	})
	s.each(inserts("t", 0, 2)...)
	s.ok(s.Checkpoint(ctx))
	s.each(insert("t", rows{8: 8}))
	s.hasDirs("t", "delta_1_2")
	s.each(insert("t", rows{9: 9}))
	s.hasDirs("t", "base_4")
}

func TestMoveTakesTheBufferAlong(t *testing.T) {
	s := newSite(t, Options{FlushDelay: time.Hour})
	s.each(create("t", buffered), insert("t", rows{1: 1}), change("t", 1))
	s.ok(s.move("t", t.TempDir()))
	s.waiting(0)
	s.each(insert("t", rows{2: 2}))
	s.holds("t", rows{1: 2, 2: 2})
}

func TestCopyOfDataDirectoryBuffersNothing(t *testing.T) {
	s, shared := newSite(t, Options{FlushDelay: time.Hour, ManualCleaning: true, Now: func() time.Time { return time.Unix(1, 0) }}), t.TempDir()
	s.each(create("t", buffered, at(shared)), insert("t", rows{1: 1}), insert("t", rows{2: 2}))
	c := s.copied()
	s.ok(s.Checkpoint(ctx))
	before := s.contents(shared)
	c.open()
	c.reads("t", rows{1: 1, 2: 2})
	c.fails(c.commit(insert("t", rows{3: 3})), sqlerr.ObjectNotInPrerequisiteState)
	c.fails(c.Checkpoint(ctx), sqlerr.ObjectNotInPrerequisiteState)
	if !maps.Equal(s.contents(shared), before) {
		t.Fatal("the copy changed the shared store")
	}

	// The original's flush has no record in the copy, which makes it again.
	_, err := c.TakeOver(ctx)
	c.ok(err)
	c.each(insert("t", rows{3: 3}))
	c.holds("t", rows{1: 1, 2: 2, 3: 3})
	s.opts.Now = nil
	s.restart()
	s.fails(s.commit(insert("t", rows{4: 4})), sqlerr.ObjectNotInPrerequisiteState)
}

func TestAPastOutageDoesNotExcuseTheCheckOfOwnership(t *testing.T) {
	s := newBench(t, Options{FlushDelay: time.Hour})
	s.each(create("t", buffered, at("/outside/t")))
	dir := s.dirs.Dir(find(s.Catalog(), "t").ID)
	s.disk.FailFrom(1, storage.ErrUnavailable)
	s.fails(dir.Owner.Check(ctx), sqlerr.IOError)
	s.disk.Heal()
	store, err := dir.Store(ctx)
	s.ok(err)
	s.ok(store.Remove(ctx, "_owner"))
	s.ok(storage.WriteFile(ctx, store, "_owner", []byte("another server")))
	s.clock.Add(int64(time.Minute))
	s.fails(s.commit(insert("t", rows{1: 1})), sqlerr.ObjectNotInPrerequisiteState)
}

// A scan joins the small files, and caches which of their rows it keeps.
func TestBufferedDeletesReachJoinedFiles(t *testing.T) {
	s, want := restingSite(t, Options{CacheBytes: 32 << 20}), rows{}
	for k := int64(0); k < 24; k += 2 {
		want[k], want[k+1] = 0, 0
		s.each(insert("t", rows{k: 0, k + 1: 0}))
		s.ok(s.Checkpoint(ctx))
	}
	for k := int64(0); k < 20; k += 5 {
		old, then := s.begin(txn.RepeatableRead), maps.Clone(want)
		s.sees(old, "t", then)
		s.each(remove("t", k), change("t", 7, k+3))
		delete(want, k)
		want[k+3] = 7
		s.reads("t", want)
		s.sees(old, "t", then)
		if k%2 == 1 {
			s.holds("t", want)
			s.reads("t", want)
			s.sees(old, "t", then)
		}
	}
}

func TestBufferedRowsOfEachPartition(t *testing.T) {
	s := restingSite(t, Options{}, partitioned)
	s.each(insert("t", rows{0: 0, 3: 0}))
	s.ok(s.Checkpoint(ctx))
	s.each(insert("t", rows{1: 0, 2: 0, 4: 0, 5: 0}), insert("t", rows{7: 0}), remove("t", 0, 2))
	if got, want := s.Buffer(find(s.Catalog(), "t")).PartitionRows(), map[string]int64{"p=0": -1, "p=1": 3, "p=2": 1}; !maps.Equal(got, want) {
		t.Errorf("the buffer adds %v, want %v", got, want)
	}
}

func TestFlushedMemtablesCountWhileSnapshotsHoldThem(t *testing.T) {
	const limit = 64 << 10
	s := restingSite(t, Options{BufferBytes: limit})
	want := rows{}
	// round flushes one commit, and returns the memory that it took in the buffer.
	round := func(beforeFlush func()) int64 {
		k := int64(len(want))
		want[k] = k
		s.each(insert("t", rows{k: k}))
		bytes := s.Buffers().Bytes
		beforeFlush()
		s.ok(s.Checkpoint(ctx))
		return bytes
	}
	var long []*txn.Txn
	pin := func() {
		long = append(long, s.begin(txn.RepeatableRead))
		s.sees(long[len(long)-1], "t", want)
	}
	held := round(pin)
	for flushed := int64(0); flushed < 2*limit; {
		bytes := round(func() {})
		if flushed += bytes; bytes == 0 {
			t.Fatal("one snapshot has ended the buffering")
		}
	}
	for held < limit {
		bytes := round(pin)
		if held += bytes; bytes == 0 {
			t.Fatalf("the buffering has ended while snapshots hold %d bytes", held)
		}
	}
	if round(func() {}) != 0 {
		t.Fatalf("a commit was buffered while snapshots hold %d bytes", held)
	}
	long[len(long)/2].Rollback()
	long[len(long)/2+1].Rollback()
	if round(func() {}) == 0 {
		t.Fatal("the end of two snapshots made no room")
	}
	s.holds("t", want)
}
