package acid

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// olderMetadata copies the metadata of a running warehouse. putBack restarts the
// warehouse on that copy, and leaves nothing else that could show it to be stale.
func (s *site) olderMetadata() (putBack func()) {
	saved := filepath.Join(s.t.TempDir(), "meta")
	s.ok(os.CopyFS(saved, os.DirFS(filepath.Join(s.dir, "meta"))))
	return func() {
		s.ok(s.Close())
		entries, err := os.ReadDir(s.dir)
		s.ok(err)
		for _, e := range entries {
			if e.Name() == "meta" || !e.IsDir() && e.Name() != "instance" {
				s.ok(os.RemoveAll(filepath.Join(s.dir, e.Name())))
			}
		}
		s.ok(os.Rename(saved, filepath.Join(s.dir, "meta")))
		s.open()
	}
}

// keeps checks that each data file of before is still in a directory, where it was or set aside.
func (s *site) keeps(dir string, before map[string]string) {
	s.t.Helper()
	now := s.contents(dir)
	for name, content := range before {
		found := strings.HasPrefix(path.Base(name), "_")
		for other := range now {
			found = found || strings.HasSuffix(other, name) && now[other] == content
		}
		if !found {
			s.t.Errorf("%s is gone from %s", name, dir)
		}
	}
}

func (s *site) home(name string) string { return s.Resolve(find(s.Catalog(), name).Location) }

func TestOlderMetadataCostsNoLaterFile(t *testing.T) {
	s := stillSite(t)
	names := []string{"inside", "shared", "classic", "parted"}
	s.each(create("inside"), create("shared", at(t.TempDir())), create("classic", classic), create("parted", partitioned))
	for _, name := range names {
		s.each(insert(name, rows{1: 1}))
	}
	putBack, before := s.olderMetadata(), map[string]map[string]string{}
	for _, name := range names {
		s.each(insert(name, rows{2: 2}), insert(name, rows{3: 3}))
		before[name] = s.contents(s.home(name))
	}
	putBack()
	s.ok(s.Clean(ctx))
	for _, name := range names {
		s.each(insert(name, rows{2: 20}))
		s.ok(s.Clean(ctx))
		s.holds(name, rows{1: 1, 2: 20})
		s.keeps(s.home(name), before[name])
	}
}

// After a clean stop no write id is unsettled, and the next ones are those of the lost commits.
func TestOlderMetadataReusesNoWriteID(t *testing.T) {
	s := newSite(t, Options{ManualCleaning: true})
	s.each(create("t", partitioned), insert("t", rows{1: 1}))
	s.restart()
	putBack := s.olderMetadata()
	s.each(insert("t", rows{2: 2}), insert("t", rows{4: 4}))
	before := s.contents(s.home("t"))
	putBack()
	s.fails(s.commit(insert("t", rows{7: 7})), sqlerr.ObjectInUse)
	s.ok(s.Clean(ctx))
	s.keeps(s.home("t"), before)
	s.ok(os.Rename(filepath.Join(s.home("t"), "_set_aside_foreign"), filepath.Join(t.TempDir(), "later")))
	s.each(insert("t", rows{7: 7}))
	s.hasDirs("t", "p=1/delta_1_1_0000", "p=1/delta_4_4_0000")
	s.holds("t", rows{1: 1, 7: 7})
}

func TestOlderMetadataSparesTheNextTableAtAPlace(t *testing.T) {
	s := stillSite(t)
	s.each(create("t"), insert("t", rows{1: 1}), drop("t", false))
	putBack := s.olderMetadata()
	s.ok(s.Clean(ctx))
	s.each(create("t"), insert("t", rows{1: 7}), insert("t", rows{2: 2}))
	home := s.home("t")
	before := s.contents(home)
	putBack()
	if s.ok(s.Clean(ctx)); !maps.Equal(s.contents(home), before) {
		t.Errorf("the directory holds %q", slices.Sorted(maps.Keys(s.contents(home))))
	}
}

// duringWork runs work, and copies the metadata when it first syncs a path with some text.
func duringWork(b *bench, text string, work func()) (putBack func()) {
	var once sync.Once
	b.onChange(func(action, path string, do func() error) error {
		if action == "sync" && strings.Contains(path, text) {
			once.Do(func() { putBack = b.olderMetadata() })
		}
		return do()
	})
	work()
	b.hook.Store(nil)
	return putBack
}

func (s *site) count(text string) (n int) {
	for _, name := range s.disk.Paths() {
		if strings.Contains(name, text) && strings.Contains(name, "bucket_") {
			n++
		}
	}
	return n
}

func TestOlderMetadataSparesWorkThatWentOnToCommit(t *testing.T) {
	for name, test := range map[string]struct {
		during, file string
		work         func(*bench)
	}{
		"write":      {"delta_0000003", "delta_0000003", func(b *bench) { b.each(insert("t", rows{3: 3})) }},
		"compaction": {"base_", "base_", func(b *bench) { b.compact("t", compact.Major) }},
		"move":       {"delta_0000001", "elsewhere/", func(b *bench) { b.ok(b.move("t", "elsewhere")) }},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, Options{})
			b.each(create("t"), insert("t", rows{1: 1}), insert("t", rows{2: 2}))
			putBack := duringWork(b, test.during, func() { test.work(b) })
			b.ok(b.Clean(ctx))
			want := b.count(test.file)
			putBack()
			if b.ok(b.Clean(ctx)); want == 0 || b.count(test.file) != want {
				t.Errorf("%d files were committed, and the disk holds %q", want, b.disk.Paths())
			}
		})
	}
}

func TestLeftoversOfACrashLeaveTheTable(t *testing.T) {
	for _, rebooted := range []bool{false, true} {
		s := newSimulatedSite(t, Options{})
		s.each(create("t"), insert("t", rows{1: 1}))
		s.onMetaWrite(func(func() error) error { return storetest.ErrInjected })
		s.fails(s.commit(insert("t", rows{2: 2})), sqlerr.TransactionResolutionUnknown)
		if rebooted {
			s.ok(os.RemoveAll(filepath.Join(s.dir, "unsettled")))
		}
		s.crash()
		for range 2 {
			l := s.lister("t")
			l.finds(rows{1: 1})
			l.end()
			s.ok(s.Clean(ctx))
		}
		s.each(insert("t", rows{3: 3}))
		if notes, _ := os.ReadDir(filepath.Join(s.dir, "unsettled")); len(notes) > 0 || s.count("t/delta_0000002") > 0 || (s.count("_set_aside_") > 0) != rebooted {
			t.Errorf("rebooted %v: the disk holds %q, and the notes are %v", rebooted, s.disk.Paths(), notes)
		}
	}
}

// Each write looks, and so meets the others' files at every stage.
func TestLookTakesNothingOfOursForForeign(t *testing.T) {
	b := newBench(t, Options{FlushDelay: time.Millisecond, WriteSetBytes: 1 << 10})
	b.each(create("t", partitioned), create("small", buffered))
	var wg sync.WaitGroup
	const rounds = 40
	for _, name := range []string{"t", "small"} {
		for _, work := range []func(k int64) error{
			func(k int64) error { return b.commit(insert(name, rows{k: k})) },
			func(k int64) error { return b.commit(insert(name, rows{rounds + k: k})) },
			func(int64) error { return b.dirs.Dir(find(b.Catalog(), name).ID).Writable(ctx) },
			func(int64) error { _, err := b.request(name, compact.Major, true); return err },
			func(int64) error { return b.Clean(ctx) },
			func(k int64) error {
				tx := b.begin(txn.ReadCommitted)
				defer tx.Rollback()
				return run(tx, insert(name, rows{-k: 0}))
			},
		} {
			wg.Go(func() {
				for k := range int64(rounds) {
					b.clock.Add(int64(time.Hour))
					if err := work(k); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
	}
	wg.Wait()
	b.tidy()
}

func TestForeignWriteIsFoundAmongManyPartitions(t *testing.T) {
	b := newBench(t, Options{})
	b.each(create("t", partitioned, at("/outside/t")), on("t", func(st *txn.Statement, def *catalog.Table) error {
		for p := range 100 {
			if err := st.AddPartition(ctx, def, "p="+strconv.Itoa(p)); err != nil {
				return err
			}
		}
		return nil
	}))
	store, err := b.dirs.Dir(find(b.Catalog(), "t").ID).Store(ctx)
	b.ok(err)
	b.ok(storage.WriteFile(ctx, store, "p=77/delta_0000009_0000009_0000/bucket_00000_0", []byte("Hive's")))
	b.clock.Add(int64(time.Hour))
	b.each(insert("t", rows{1: 1}))
	b.ok(b.Clean(ctx))
	b.fails(b.commit(insert("t", rows{2: 2})), sqlerr.ObjectInUse)
	if b.count("_set_aside_foreign/p=77/") != 1 {
		t.Errorf("the disk holds %q", b.disk.Paths())
	}
}
