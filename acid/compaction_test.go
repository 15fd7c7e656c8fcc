package acid

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

var bothTypes = []compact.Type{compact.Minor, compact.Major}

func TestCompactionKeepsRowsAndRowIDs(t *testing.T) {
	s := newBench(t, Options{CacheBytes: 8 << 20})
	s.each(create("t", partitioned), insert("t", rows{0: 0, 1: 1, 3: 3, 4: 4, 6: 6}), insert("t", rows{2: 2}),
		change("t", 10, 0), change("t", 10, 0), remove("t", 1))
	want, ids := rows{0: 20, 2: 2, 3: 3, 4: 4, 6: 6}, s.identities("t")
	check := func(dirs ...string) {
		t.Helper()
		s.laidOut("t", dirs...)
		s.tidy()
		if s.holds("t", want); !slices.Equal(s.identities("t"), ids) {
			t.Fatalf("the row ids were %v, and are %v", ids, s.identities("t"))
		}
	}
	if result := s.compact("t", compact.Minor); len(result.IDs) != 2 {
		t.Fatalf("two of three partitions have deltas to merge: %+v", result)
	}
	check("p=0/delete_delta_1_4", "p=0/delta_1_4", "p=1/delete_delta_1_5", "p=1/delta_1_5", "p=2/delta_2_2_0")
	s.compact("t", compact.Major)
	check("p=0/base_4", "p=1/base_5", "p=2/base_2")
	if result := s.compact("t", compact.Major); len(result.IDs) != 0 || !slices.Equal(result.Notices, []string{`table "t" has nothing to compact`}) {
		t.Fatalf("got %+v", result)
	}

	s.each(change("t", 1, 0, 3), remove("t", 6), remove("t", 4))
	want, ids = rows{0: 21, 2: 2, 3: 4}, s.identities("t")
	s.compact("t", compact.Minor)
	s.restart()
	check("p=0/base_4", "p=0/delete_delta_6_7", "p=0/delta_6_7", "p=1/base_5", "p=1/delete_delta_8_8_0", "p=2/base_2")
	s.compact("t", compact.Major)
	check("p=0/base_7", "p=1/base_8", "p=2/base_2")
	emptied := slices.DeleteFunc(s.Files(find(s.Catalog(), "t")), func(f FileInfo) bool { return f.Partition != "p=1" })
	if len(emptied) != 1 || emptied[0].Rows != 0 {
		t.Fatalf("an empty base has the files %+v", emptied)
	}
}

func TestCompactionRefusals(t *testing.T) {
	s := newBench(t, Options{}, "worker.threads=0")
	s.each(create("t", partitioned), create("plain"), create("c", classic), createView("v", "t"), insert("t", rows{1: 1}))
	tx := s.begin(txn.ReadCommitted)
	s.ok(run(tx, create("uncommitted")))
	for _, c := range []struct {
		table, partition string
		wait             bool
		code             sqlerr.Code
	}{
		{"c", "", false, sqlerr.FeatureNotSupported}, {"v", "", false, sqlerr.WrongObjectType},
		{"plain", "p=1", false, sqlerr.WrongObjectType}, {"t", "p=2", false, sqlerr.UndefinedObject},
		{"uncommitted", "", false, sqlerr.ObjectNotInPrerequisiteState}, {"t", "p=1", true, sqlerr.ObjectNotInPrerequisiteState},
	} {
		_, err := s.Compactor().Compact(ctx, compact.Request{Table: find(tx.Catalog(), c.table), Partition: c.partition, Type: compact.Major, Wait: c.wait})
		s.fails(err, c.code)
	}
	if list := s.Compactor().Registry().List(); len(list) > 0 {
		t.Fatalf("refusals left %+v", list)
	}
}

func TestPlansAreFixedAndDurable(t *testing.T) {
	s := newBench(t, Options{}, "worker.threads=0")
	s.each(create("t"), create("u"), insert("t", rows{1: 1}), change("t", 1), insert("u", rows{1: 1}))
	first, doomed := s.queue("t", compact.Major), s.queue("u", compact.Major).IDs[0]
	s.each(change("t", 1))
	if again := s.queue("t", compact.Minor); !slices.Equal(again.IDs, first.IDs) || len(again.Notices) != 1 {
		t.Fatalf("a second request gave %+v", again)
	}
	s.ok(s.Compactor().Registry().Abort(ctx, doomed))
	s.fails(s.Compactor().Registry().Abort(ctx, doomed), sqlerr.ObjectNotInPrerequisiteState)
	s.fails(s.Compactor().Registry().Abort(ctx, 99), sqlerr.UndefinedObject)

	configure(t, s.opts.Compaction, "worker.threads=1")
	s.crash()
	s.quiet()
	s.inStates("t", compact.ReadyForCleaning)
	s.inStates("u", compact.Aborted)
	s.laidOut("t", "base_2", "delete_delta_3_3_0", "delta_3_3_0")
	s.holds("t", rows{1: 3})
	s.tidy()
	s.inStates("t", compact.Succeeded)
	if next := s.compact("u", compact.Major).IDs[0]; next != doomed+1 {
		t.Fatalf("after compaction %d came %d", doomed, next)
	}
}

func TestOpenWriteIDBoundsThePlan(t *testing.T) {
	s := newBench(t, Options{WriteSetBytes: 1})
	s.each(create("t"), insert("t", rows{1: 1}))
	long, doomed := s.begin(txn.ReadCommitted), s.begin(txn.ReadCommitted)
	s.ok(run(long, insert("t", rows{3: 3})))
	s.ok(run(doomed, insert("t", rows{4: 4})))
	s.each(insert("t", rows{5: 5}))
	s.compact("t", compact.Major)
	s.laidOut("t", "base_1", "delta_5_5_0")
	if got := s.compact("t", compact.Major).Notices; len(got) != 1 || !strings.Contains(got[0], "below write id 3") {
		t.Fatalf("got the notices %q", got)
	}
	s.ok(run(long, remove("t", 1)))
	s.ok(long.Commit(ctx))
	doomed.Rollback()
	for _, kind := range bothTypes {
		s.compact("t", kind)
		s.crash()
		s.tidy()
		s.holds("t", rows{3: 3, 5: 5})
	}
	s.laidOut("t", "base_7")
}

func TestTransactionsCarryOnAcrossCompaction(t *testing.T) {
	for _, kind := range bothTypes {
		s := newBench(t, Options{CacheBytes: 8 << 20})
		s.each(create("t"), insert("t", rows{1: 1, 2: 2}), insert("t", rows{3: 3, 4: 4}))
		before := rows{1: 1, 2: 2, 3: 3, 4: 4}
		serial, old, loser, holder := s.begin(txn.Serializable), s.begin(txn.RepeatableRead), s.begin(txn.RepeatableRead), s.begin(txn.ReadCommitted)
		for _, tx := range []*txn.Txn{serial, old, loser} {
			s.sees(tx, "t", before)
		}
		s.ok(run(holder, forUpdate("t", false, 4)))
		s.compact("t", kind)
		s.inStates("t", compact.ReadyForCleaning)

		s.ok(run(serial, change("t", 10, 1)))
		s.ok(serial.Commit(ctx))
		s.fails(s.commit(forUpdate("t", true, 4)), sqlerr.LockNotAvailable)
		holder.Rollback()
		s.compact("t", kind)
		s.fails(run(loser, remove("t", 1)), sqlerr.SerializationFailure)
		loser.Rollback()
		s.sees(old, "t", before)
		s.ok(run(old, remove("t", 2)))
		s.ok(old.Commit(ctx))
		s.holds("t", rows{1: 11, 3: 3, 4: 4})
		s.tidy()
		s.inStates("t", compact.Succeeded, compact.Succeeded)
	}
}

func TestCommitsRacingACompaction(t *testing.T) {
	races := []struct {
		name  string
		steps []step
		want  rows
		state compact.State
	}{
		{"update and delete", []step{change("t", 5, 0), remove("t", 3)}, rows{0: 6, 6: 6}, compact.Succeeded},
		{"truncate", []step{truncate("t")}, rows{}, compact.Refused},
		{"overwrite", []step{overwrite("t", rows{9: 9})}, rows{9: 9}, compact.Refused},
		{"drop partition", []step{dropPartition("t", "p=0")}, rows{}, compact.Refused},
		{"drop partition and refill", []step{dropPartition("t", "p=0"), insert("t", rows{9: 9})}, rows{9: 9}, compact.Refused},
		{"drop and create", []step{drop("t", false), create("t", partitioned), insert("t", rows{9: 9})}, rows{9: 9}, ""},
	}
	s := newBench(t, Options{})
	for _, race := range races {
		for _, kind := range bothTypes {
			for _, moment := range []string{"create", "rename"} {
				t.Log(race.name, kind, moment)
				s.each(create("t", partitioned), insert("t", rows{0: 0, 3: 3, 6: 6}), change("t", 1, 0))
				reached, resume := s.pause(moment)
				s.queue("t", kind)
				<-reached
				s.each(race.steps...)
				s.ok(s.Clean(ctx))
				resume()
				s.quiet()
				s.holds("t", race.want)
				s.tidy()
				if s.holds("t", race.want); race.state != "" {
					s.inStates("t", race.state)
				}
				s.each(drop("t", false))
				if s.tidy(); len(s.Compactor().Registry().List()) > 0 {
					t.Fatalf("a dropped table has %+v", s.Compactor().Registry().List())
				}
			}
		}
	}
}

func TestAbortedOverwriteAndCompaction(t *testing.T) {
	s := newBench(t, Options{WriteSetBytes: 1})
	s.each(create("t"), insert("t", rows{1: 1}), insert("t", rows{2: 2}))
	tx := s.begin(txn.ReadCommitted)
	s.ok(run(tx, overwrite("t", rows{9: 9})))
	s.compact("t", compact.Major)
	tx.Rollback()
	s.tidy()
	s.holds("t", rows{1: 1, 2: 2})
}

func TestWaitingRequestGoesAfterAPendingOne(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t"), insert("t", rows{1: 1}), change("t", 1))
	reached, resume := s.pause("create")
	s.queue("t", compact.Minor)
	<-reached
	s.each(change("t", 1))
	impatient, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := s.Compactor().Compact(impatient, compact.Request{Table: find(s.Catalog(), "t"), Type: compact.Major, Wait: true}); err == nil {
		t.Fatal("a cancelled wait succeeded")
	}
	go resume()
	s.compact("t", compact.Major)
	s.laidOut("t", "base_3")
	s.inStates("t", compact.Succeeded, compact.Succeeded)
}

func TestInterruptedCompactions(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t"), insert("t", rows{1: 1}), change("t", 1))
	reached := s.holdUntilCancelled()
	id := s.queue("t", compact.Major).IDs[0]
	<-reached
	s.inStates("t", compact.Working)
	s.ok(s.Compactor().Registry().Abort(ctx, id))
	s.inStates("t", compact.Aborted)

	reached = s.holdUntilCancelled()
	s.queue("t", compact.Major)
	<-reached
	s.ok(s.Close())
	configure(t, s.opts.Compaction, "worker.timeout=1ms")
	s.open()
	s.quiet()
	if c := s.compactions("t")[1]; c.State != compact.Failed || !strings.Contains(c.Error, "hive.compactor.worker.timeout") {
		t.Fatalf("got %+v", c)
	}
	s.beforeOpen.Store(nil)
	s.tidy()
	s.holds("t", rows{1: 2})
}

func TestCompactionLeavesStrangersAlone(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t"), insert("t", rows{1: 1}), change("t", 1))
	root := s.Resolve(find(s.Catalog(), "t").Location)
	s.ok(storage.WriteFile(ctx, s.disk.Store(root), "base_0000002/bucket_00000", []byte("not ours")))
	_, err := s.request("t", compact.Major, true)
	s.fails(err, sqlerr.ObjectInUse)
	if s.ok(s.Clean(ctx)); !slices.Contains(s.disk.Paths(), root+"/base_0000002/bucket_00000") {
		t.Fatal("the stranger's file is gone")
	}
}

func TestPoolsHaveTheirOwnWorkers(t *testing.T) {
	s := newBench(t, Options{}, "worker.threads=0", "worker.fast.threads=2")
	for name, option := range map[string]func(*catalog.Table){"a": properties(), "b": properties("hive.compactor.job.queue=fast"), "c": properties()} {
		s.each(create(name, option), insert(name, rows{1: 1}))
	}
	_, resume := s.pause("create")
	s.queue("a", compact.Major)
	s.queue("b", compact.Major)
	_, err := s.Compactor().Compact(ctx, compact.Request{Table: find(s.Catalog(), "c"), Type: compact.Major, Pool: "fast"})
	s.ok(err)
	s.eventually(func() bool { return s.states("b")[0] == compact.Working && s.states("c")[0] == compact.Working })
	resume()
	a, b, c := s.compactions("a")[0], s.compactions("b")[0], s.compactions("c")[0]
	if workers := slices.Sorted(slices.Values([]string{b.Worker, c.Worker})); a.State != compact.Initiated || a.Pool != "default" ||
		b.Pool != "fast" || !slices.Equal(workers, []string{"fast-1", "fast-2"}) {
		t.Fatalf("got %+v", s.Compactor().Registry().List())
	}
}

// Outside the moment of publishing, every change to the store leaves a reader
// of the directories with the same rows.
func TestListingReaderAtEveryStep(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t", twoBuckets), overwrite("t", rows{1: 1, 2: 2, 3: 3}), change("t", 1, 1, 2), remove("t", 3))
	def, want := find(s.Catalog(), "t"), rows{1: 2, 2: 3}
	store, valid := s.disk.Store(s.Resolve(def.Location)), manifest.ValidWriteIDs{HighWatermark: 3}
	listed := func() (rows, error) {
		files, err := inspect.ListFiles(ctx, store, def, valid)
		if err != nil {
			return nil, err
		}
		scan, err := scan.New(scan.Spec{Table: def, Store: store, Partitions: manifest.ByPartition(files), Valid: &valid})
		if err != nil {
			return nil, err
		}
		found, _, err := drain(scan)
		return found, err
	}
	var mu sync.Mutex
	var steps int
	s.onChange(func(action, path string, do func() error) error {
		mu.Lock()
		defer mu.Unlock()
		if err := do(); err != nil || action == "rename" {
			return err
		}
		if got, err := listed(); err != nil || !maps.Equal(got, want) {
			t.Errorf("after %s %s the directories hold %v, %v", action, path, got, err)
		}
		steps++
		return nil
	})
	for _, kind := range bothTypes {
		s.compact("t", kind)
	}
	if s.laidOut("t", "base_3"); steps < 40 {
		t.Fatalf("looked at only %d steps", steps)
	}
}

// The model knows nothing of compaction. Compactions run beside the statements,
// and a long transaction spills into a table while others change it.
func TestRandomCompactionsMatchModel(t *testing.T) {
	for seed, limit := range []int64{1, 100, 0} {
		t.Run(fmt.Sprint("write set of ", limit), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(uint64(seed), 4))
			s := newBench(t, Options{WriteSetBytes: limit, CacheBytes: 8 << 20}, "worker.threads=2", "max.num.delta=2")
			s.each(create("a", partitioned), create("b"), create("log"))
			committed, log, logged := model{"a": {}, "b": {}}, rows{}, rows{}
			var lastKey int64
			fresh := func() int64 { lastKey++; return lastKey }
			long := s.begin(txn.ReadCommitted)
			meddle := func() {
				if r.IntN(3) == 0 {
					s.queue([]string{"a", "b", "log"}[r.IntN(3)], bothTypes[r.IntN(3)/2])
				}
			}
			for round := range 60 {
				tx, current := s.begin(txn.Isolation(r.IntN(3))), committed.clone()
				for range 1 + r.IntN(3) {
					meddle()
					s.ok(run(tx, randomStep(r, current, fresh)))
				}
				if meddle(); r.IntN(8) > 0 {
					s.ok(tx.Commit(ctx))
					committed = current
				}
				tx.Rollback()

				late, early := rows{fresh(): 1}, rows{fresh(): 2}
				s.ok(run(long, insert("log", late)))
				s.each(insert("log", early))
				maps.Copy(logged, late)
				maps.Copy(log, early)
				switch n := r.IntN(20); {
				case n < 4:
					s.ok(long.Commit(ctx))
					maps.Copy(log, logged)
				case n == 4:
					s.crash()
				case n == 5:
					s.restart()
				case n == 6:
					s.each(drop("b", false), create("b"))
					committed["b"] = rows{}
				default:
					s.ok(s.Clean(ctx))
					continue
				}
				long.Rollback()
				long, logged = s.begin(txn.ReadCommitted), rows{}
				if s.quiet(); round%2 == 0 {
					s.tidy()
				}
				s.holds("a", committed["a"])
				s.holds("b", committed["b"])
				s.holds("log", log)
			}
			for _, c := range s.Compactor().Registry().List() {
				if c.State == compact.Failed {
					t.Errorf("%+v", c)
				}
			}
			if !slices.Contains(s.states("a"), compact.Succeeded) || !slices.Contains(s.states("log"), compact.Succeeded) {
				t.Fatalf("too little was compacted: %+v", s.Compactor().Registry().List())
			}
		})
	}
}
