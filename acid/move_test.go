package acid

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/maintain/move"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// moveRequest moves a table, and calls each of the hooks that is not nil once:
// before the first file is copied, and before the lock is taken.
func (s *site) moveRequest(name, location string, copying, switching func()) move.Request {
	return move.Request{
		Table: find(s.Catalog(), name),
		Define: func(t *catalog.Table) (catalog.Table, error) {
			moved := *t
			moved.Location = location
			return moved, nil
		},
		Report: func(p move.Progress) {
			hook := &copying
			if p.Switching {
				hook = &switching
			}
			if call := *hook; call != nil {
				*hook = nil
				call()
			}
		},
	}
}

func (s *site) move(name, location string) error {
	return s.Move(ctx, s.moveRequest(name, location, nil, nil))
}

func (s *site) liesAt(name, location string) {
	s.t.Helper()
	if got := find(s.Catalog(), name).Location; got != location {
		s.t.Fatalf("%s lies at %s, want %s", name, got, location)
	}
}

func (s *site) filesUnder(root string) []string {
	return slices.DeleteFunc(s.disk.Paths(), func(p string) bool { return !strings.HasPrefix(p, root+"/") })
}

// everyMoveFault moves a table that is being written, and cleans, once for each
// n, until arm reports that its nth fault never came.
func everyMoveFault(t *testing.T, from, to string, arm func(s *site, n int) (came func() bool), repair func(s *site)) {
	s := newSimulatedSite(t, Options{})
	for n := 1; ; n++ {
		want := rows{1: 11, 2: 2}
		s.ok(s.commit(create("t", partitioned, at(from)), insert("t", want)))
		came := arm(s, n)
		var unknown rows
		err := s.Move(ctx, s.moveRequest("t", to, nil, func() {
			switch err := s.commit(dropPartition("t", "p=2"), insert("t", rows{3: 3})); {
			case err == nil:
				want = rows{1: 11, 3: 3}
			case sqlerr.Is(err, sqlerr.TransactionResolutionUnknown):
				unknown = rows{1: 11, 3: 3}
			}
		}))
		cleanErr := s.Clean(ctx)
		last := !came()
		if last && (err != nil || cleanErr != nil) {
			t.Fatalf("without a fault: %v, %v", err, cleanErr)
		}
		repair(s)

		if !sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
			s.liesAt("t", map[bool]string{true: to, false: from}[err == nil])
		}
		if unknown != nil && maps.Equal(s.rows("t"), unknown) {
			want = unknown
		}
		s.holds("t", want)
		s.tidy()
		// The commit of a write proves that the place is still the table's own.
		s.ok(s.commit(insert("t", rows{4: 4})))
		s.ok(s.commit(drop("t", false)))
		if s.tidy(); len(s.dirs.Dirty()) > 0 {
			t.Fatalf("fault %d: the cleaner is left with work", n)
		}
		if last {
			t.Logf("%d faults", n-1)
			return
		}
	}
}

func TestEveryFaultOfAMove(t *testing.T) {
	for name, places := range map[string][2]string{"out": {"inside/t", "/new/t"}, "in": {"/old/t", "inside/t"}} {
		t.Run(name+"/one call fails", func(t *testing.T) {
			t.Parallel()
			everyMoveFault(t, places[0], places[1], func(s *site, n int) func() bool {
				s.disk.FailAt(n, storage.ErrDiskFull)
				return s.disk.Failed
			}, func(s *site) { s.disk.Heal() })
		})
	}
	t.Run("power is lost", func(t *testing.T) {
		t.Parallel()
		everyMoveFault(t, "/old/t", "/new/t", func(s *site, n int) func() bool {
			s.disk.FailFrom(n, storetest.ErrInjected)
			return s.disk.Failed
		}, func(s *site) { s.crash() })
	})
	// Each write of metadata fails twice: before it reaches the disk, and after.
	t.Run("metadata", func(t *testing.T) {
		t.Parallel()
		everyMoveFault(t, "/old/t", "/new/t", func(s *site, n int) func() bool {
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
		}, func(s *site) { s.crash() })
	})
}

func movableSite(t *testing.T, options ...func(*catalog.Table)) *site {
	s := newSimulatedSite(t, Options{WriteSetBytes: 1})
	s.ok(s.commit(create("t", append(options, at("/old/t"))...), insert("t", rows{1: 1, 2: 2})))
	return s
}

func TestOldSnapshotsReadTheOldPlace(t *testing.T) {
	s := movableSite(t)
	old := s.begin(txn.RepeatableRead)
	s.ok(run(old, func(st *txn.Statement) error { st.Snapshot(); return nil }))
	// The snapshot's files are obsolete at the move, and so are not copied.
	s.ok(s.commit(overwrite("t", rows{5: 5})))
	s.ok(s.move("t", "/new/t"))
	s.ok(s.Clean(ctx))
	s.sees(old, "t", rows{1: 1, 2: 2})
	s.fails(s.move("t", "/old/t"), sqlerr.InvalidObjectDefinition)

	// Its spills go to the new place.
	s.ok(run(old, insert("t", rows{7: 7})))
	s.sees(old, "t", rows{1: 1, 2: 2, 7: 7})
	s.ok(old.Commit(ctx))
	s.ok(s.move("t", "/old/t"))
	s.tidy()
	s.holds("t", rows{5: 5, 7: 7})
}

func TestMoveWaitsForWritersAndNotForReaders(t *testing.T) {
	for _, kind := range []func(*catalog.Table){partitioned, classic} {
		s := movableSite(t, kind)
		want := rows{1: 1, 2: 2, 3: 3}
		writer, aborted, reader := s.begin(txn.ReadCommitted), s.begin(txn.ReadCommitted), s.begin(txn.RepeatableRead)
		s.ok(run(aborted, insert("t", rows{9: 9})))
		aborted.Rollback()
		s.ok(run(writer, insert("t", rows{3: 3})))

		impatient := s.moveRequest("t", "/new/t", nil, nil)
		impatient.LockTimeout = time.Millisecond
		s.fails(s.Move(ctx, impatient), sqlerr.LockNotAvailable)

		done := make(chan error, 1)
		go func() { done <- s.move("t", "/new/t") }()
		s.eventually(func() bool {
			return slices.ContainsFunc(s.Locks(), func(l txn.LockInfo) bool { return l.Waiting && l.Type == "EXCL_WRITE" })
		})
		s.ok(writer.Commit(ctx))
		s.sees(reader, "t", want)
		s.ok(<-done)
		s.ok(s.move("t", "/third/t"))
		s.ok(s.Clean(ctx))
		s.sees(reader, "t", want)
		reader.Rollback()
		s.tidy()
		s.holds("t", want)
	}
}

func TestChangesDuringAMove(t *testing.T) {
	rename := on("t", func(st *txn.Statement, t *catalog.Table) error {
		renamed := *t
		renamed.Name = "u"
		_, err := st.AlterTable(ctx, t, renamed)
		return err
	})
	for name, c := range map[string]struct {
		step  step
		table string
		want  rows
	}{
		"update":    {change("t", 1), "t", rows{1: 2, 2: 3}},
		"truncate":  {truncate("t"), "t", rows{}},
		"overwrite": {overwrite("t", rows{4: 4}), "t", rows{2: 2, 4: 4}},
		"rename":    {rename, "u", rows{1: 1, 2: 2}},
		"drop":      {step: drop("t", false)},
	} {
		t.Run(name, func(t *testing.T) {
			for _, early := range []bool{true, false} {
				s := movableSite(t, partitioned)
				hook := func() {
					s.ok(s.commit(c.step))
					s.ok(s.Clean(ctx))
				}
				request := s.moveRequest("t", "/new/t", nil, hook)
				if early {
					request = s.moveRequest("t", "/new/t", hook, nil)
				}
				if err := s.Move(ctx, request); c.want == nil {
					s.fails(err, sqlerr.UndefinedTable)
				} else {
					s.ok(err)
					s.liesAt(c.table, "/new/t")
					s.holds(c.table, c.want)
				}
				s.tidy()
			}
		})
	}
}

func TestRefusedMoves(t *testing.T) {
	s := movableSite(t)
	s.ok(s.commit(create("u", at("/old/u"))))
	s.ok(storage.WriteFile(ctx, s.disk.Store("/full"), "a/b", nil))
	for _, location := range []string{"/old/t", "/old/t/sub", "/old", "/old/u", "/full", "meta/t"} {
		s.fails(s.move("t", location), sqlerr.InvalidObjectDefinition)
	}
	s.ok(s.disk.Store("/full").Remove(ctx, "a/b"))

	cancelled, cancel := context.WithCancel(ctx)
	err := s.Move(cancelled, s.moveRequest("t", "/new/t", func() {
		s.fails(s.move("t", "/third/t"), sqlerr.ObjectInUse)
		s.fails(s.move("u", "/new/t"), sqlerr.InvalidObjectDefinition)
		s.fails(s.commit(create("v", at("/new"))), sqlerr.InvalidObjectDefinition)
	}, cancel))
	if err == nil {
		t.Fatal("a cancelled move went through")
	}
	s.liesAt("t", "/old/t")
	s.tidy()
	s.holds("t", rows{1: 1, 2: 2})
}

func TestMoveChecksWhatItCopies(t *testing.T) {
	const file = "/t/delta_0000001_0000001_0000/bucket_00000"
	flip := func(data []byte) []byte { data[len(data)/2] ^= 1; return data }
	s := movableSite(t)
	s.disk.Damage("/old"+file, flip)
	s.fails(s.move("t", "/new/t"), sqlerr.DataCorrupted)
	s.disk.Damage("/old"+file, flip)
	s.tidy()

	s.opts.Stores = map[string]storage.Opener{
		storage.LocalScheme: func(_ context.Context, l storage.Location, _ map[string]string) (storage.Store, error) {
			return watched{s.disk.Store(l.Path), func(full string) {
				if full == "mem:///new"+file {
					s.disk.Damage("/new"+file, flip)
				}
			}}, nil
		},
	}
	s.restart()
	s.fails(s.move("t", "/new/t"), sqlerr.DataCorrupted)
	s.tidy()
	s.holds("t", rows{1: 1, 2: 2})
}

// watched is a store that says which file is about to be opened.
type watched struct {
	storage.Store
	opening func(uri string)
}

func (w watched) Open(ctx context.Context, name string) (storage.Reader, error) {
	w.opening(w.URI(name))
	return w.Store.Open(ctx, name)
}

func TestMoveLeavesOtherFilesBehind(t *testing.T) {
	s := movableSite(t)
	s.ok(storage.WriteFile(ctx, s.disk.Store("/old/t"), "notes/README", nil))
	s.ok(s.move("t", "/new/t"))
	s.ok(s.Clean(ctx))
	if got := s.filesUnder("/old/t"); !slices.Equal(got, []string{"/old/t/notes/README"}) {
		t.Fatalf("the old place holds %q", got)
	}
}

func TestCompactionDuringAMove(t *testing.T) {
	setUp := func() *bench {
		b := newBench(t, Options{})
		b.each(create("t", at("/old/t")), insert("t", rows{1: 1}), insert("t", rows{2: 2}), change("t", 10, 1))
		return b
	}
	check := func(b *bench) {
		t.Helper()
		b.quiet()
		b.liesAt("t", "/new/t")
		b.laidOut("t", "base_3")
		b.tidy()
		b.inStates("t", compact.Succeeded)
		b.holds("t", rows{1: 11, 2: 2})
	}

	// It is merging, or publishing, at the old place when the table switches.
	for _, at := range []string{"create", "rename"} {
		b := setUp()
		reached, resume := b.pause(at)
		b.queue("t", compact.Major)
		<-reached
		b.ok(b.move("t", "/new/t"))
		b.ok(b.Clean(ctx))
		if len(b.filesUnder("/old/t")) == 0 {
			t.Fatal("the old place was cleaned under a compaction")
		}
		resume()
		check(b)
	}

	// It commits, and its inputs are cleaned, before each change that the move
	// makes at the target: the last of them come after the last round.
	for n, came := int64(1), true; came; n++ {
		b := setUp()
		var changes atomic.Int64
		var armed atomic.Bool
		b.onChange(func(_, _ string, do func() error) error {
			if armed.Load() && changes.Add(1) == n {
				armed.Store(false)
				if _, err := b.request("t", compact.Major, true); err != nil {
					t.Error(err)
				}
			}
			return do()
		})
		b.ok(b.Move(ctx, b.moveRequest("t", "/new/t", func() { armed.Store(true) }, nil)))
		if came = !armed.Swap(false); came {
			check(b)
		}
	}
}
