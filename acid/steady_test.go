package acid

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"acidgate/acid/maintain/compact"
	"acidgate/acid/table/manifest"
	"acidgate/acid/txn"
)

// onDisk counts the bases and deltas in a table's directory, obsolete ones too.
func (s *site) onDisk(name string) int {
	root, dirs := s.Resolve(find(s.Catalog(), name).Location), map[string]bool{}
	for _, file := range s.disk.Paths() {
		if dir, inside := strings.CutPrefix(path.Dir(file), root+"/"); inside && !strings.HasPrefix(dir, "_") {
			dirs[dir] = true
		}
	}
	return len(dirs)
}

// settle waits until the initiator and the cleaner have left a table at most that many directories.
func (b *bench) settle(name string, current, obsolete int) {
	b.t.Helper()
	b.eventually(func() bool {
		b.clock.Add(int64(10 * time.Millisecond))
		return b.Clean(ctx) == nil && len(b.directories(name)) <= current && b.onDisk(name) <= current+obsolete
	})
}

func TestLongTransactionLetsNoDirectoriesPileUp(t *testing.T) {
	for name, option := range map[string][]string{
		"directories": {"write.buffer=false"}, "flushes": {"write.buffer=true"},
		"Hudi's rules": {"write.buffer=true", "hoodie.compact.inline=true"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, Options{FlushDelay: time.Hour, WriteSetBytes: 200}, "initiator.on=true", "delta.num.threshold=4")
			b.each(create("t", properties(option...)), insert("t", rows{-1: 0, -2: 0}))
			b.compact("t", compact.Major)
			long, spilled := b.begin(txn.RepeatableRead), keysBelow(20)
			b.ok(run(long, insert("t", spilled)))
			const open, commits = 2, 30
			for range commits {
				b.clock.Add(int64(time.Minute))
				b.each(change("t", 1, -1))
				b.ok(b.Checkpoint(ctx))
				// The inputs of four compactions may wait for the snapshot.
				b.settle("t", 1+4, 4*6)
			}
			b.settle("t", 1+4, 0)
			for _, f := range b.Files(find(b.Catalog(), "t")) {
				if f.MinWriteID <= open && open <= f.MaxWriteID {
					t.Fatalf("%s spans the open write id", f.Path)
				}
			}
			valid, err := b.Metastore().Snapshot(ctx, find(b.Catalog(), "t"))
			b.ok(err)
			b.quiet()
			b.ok(b.Clean(ctx))
			if got, err := b.byName("t", valid); err != nil || !slices.Equal(valid.Open, []manifest.WriteID{open}) || !maps.Equal(got, rows{-1: commits, -2: 0}) {
				t.Fatalf("by %+v a listing has %v: %v", valid, got, err)
			}
			b.ok(run(long, remove("t", -2)))
			spilled[-1] = 0
			b.sees(long, "t", spilled)
			b.ok(long.Commit(ctx))
			spilled[-1] = commits
			b.quiet()
			b.holds("t", spilled)
			b.compact("t", compact.Major)
			b.holds("t", spilled)
			b.tidy()
		})
	}
}

func TestOldSnapshotKeepsOnlyItsOwnFiles(t *testing.T) {
	b := newBench(t, Options{})
	b.each(create("t", partitioned), create("other"), insert("t", rows{1: 1}), insert("t", rows{2: 2}))
	old := b.begin(txn.RepeatableRead)
	b.sees(old, "other", rows{})
	for range 5 {
		b.each(change("t", 1, 1))
		b.compact("t", compact.Major)
	}
	// The base of the dropped partition stays, since it hides the delta that the snapshot reads.
	b.each(dropPartition("t", "p=2"))
	b.ok(b.Clean(ctx))
	var left []string
	for _, f := range b.Files(find(b.Catalog(), "t")) {
		left = append(left, f.Dir())
	}
	want := []string{"p=1/base_0000007", "p=1/delta_0000001_0000001_0000", "p=2/base_0000008", "p=2/delta_0000002_0000002_0000"}
	if !slices.Equal(left, want) || b.onDisk("t") != len(want) {
		t.Fatalf("the table has %q, and %d directories on disk", left, b.onDisk("t"))
	}
	b.holds("t", rows{1: 6})
	b.sees(old, "t", rows{1: 1, 2: 2})
	if waiting := slices.DeleteFunc(b.states("t"), func(s compact.State) bool { return s != compact.ReadyForCleaning }); len(waiting) != 2 {
		t.Fatalf("the compactions are %+v", b.compactions("t"))
	}
	old.Rollback()
	b.tidy()
}

func TestHotRowLeavesALargeBaseAlone(t *testing.T) {
	b := newBench(t, Options{FlushDelay: time.Hour, CacheBytes: 32 << 20}, "initiator.on=true", "delta.num.threshold=4", "delta.pct.threshold=0.001")
	want := keysBelow(1 << 16)
	b.each(create("t", buffered), overwrite("t", want))
	for range 12 {
		b.each(change("t", 1, 7), change("t", 1, 7))
		b.ok(b.Checkpoint(ctx))
		b.eventually(func() bool { return b.Clean(ctx) == nil && b.onDisk("t") <= 1+4 })
	}
	var versions int64
	for _, f := range b.Files(find(b.Catalog(), "t")) {
		if f.Kind == manifest.Delta && !f.Obsolete {
			versions += f.Rows
		}
	}
	if dirs := b.directories("t"); dirs[0] != "base_1" || versions > 3 {
		t.Fatalf("the table has %q, with %d versions of the row", dirs, versions)
	}
	want[7] += 24
	b.holds("t", want)
}

func TestPruningLeavesTheCleanerInOrder(t *testing.T) {
	b := newBench(t, Options{FlushDelay: time.Hour})
	b.each(create("t", buffered), insert("t", rows{0: 0}))
	b.ok(b.Checkpoint(ctx))
	old, snapshot := b.begin(txn.RepeatableRead), b.version()
	b.sees(old, "t", rows{0: 0})
	b.each(inserts("t", 1, 1010)...)
	b.ok(b.Checkpoint(ctx))
	b.ok(b.Clean(ctx))
	if oldest := b.dirs.Dir(find(b.Catalog(), "t").ID).History.Reach().Oldest; oldest <= snapshot {
		t.Fatalf("the timeline was pruned only up to version %d", oldest)
	}
	b.compact("t", compact.Major)
	b.ok(b.Clean(ctx))
	if got := b.onDisk("t"); got != 3 {
		t.Fatalf("the table has %d directories, want the base and both its inputs", got)
	}
	old.Rollback()
	b.tidy()
}
