package acid

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func twoRows(t *testing.T, opts Options, options ...func(*catalog.Table)) *site {
	s := newSimulatedSite(t, opts)
	s.ok(s.commit(create("t", options...), insert("t", rows{1: 10, 2: 20})))
	return s
}

func TestAnomalies(t *testing.T) {
	t.Run("files", func(t *testing.T) { anomalies(t, func(t *testing.T) *site { return twoRows(t, Options{}) }) })
	t.Run("buffered", func(t *testing.T) {
		anomalies(t, func(t *testing.T) *site {
			s := restingSite(t, Options{})
			s.each(insert("t", rows{1: 10, 2: 20}))
			return s
		})
	})
	// With a burst of one, the first commit has directories and the second is buffered.
	underAuto := func(t *testing.T) *bench {
		b := newBench(t, Options{FlushDelay: time.Hour, BurstCommits: 1})
		b.each(create("t"), insert("t", rows{1: 10}), insert("t", rows{2: 20}))
		b.waiting(1)
		return b
	}
	t.Run("auto", func(t *testing.T) { anomalies(t, func(t *testing.T) *site { return underAuto(t).site }) })
	t.Run("auto, with one commit in directories again", func(t *testing.T) {
		anomalies(t, func(t *testing.T) *site {
			b := underAuto(t)
			b.clock.Add(int64(time.Minute))
			return b.site
		})
	})
}

// The outcomes are those in the "Transaction Isolation" chapter of PostgreSQL's manual.
func anomalies(t *testing.T, start func(*testing.T) *site) {
	for _, level := range []txn.Isolation{txn.ReadCommitted, txn.RepeatableRead, txn.Serializable} {
		t.Run("dirty read, read skew and phantoms/"+level.String(), func(t *testing.T) {
			s := start(t)
			a, b := s.begin(level), s.begin(level)
			s.ok(run(a, change("t", 1, 1), insert("t", rows{3: 30})))
			s.sees(b, "t", rows{1: 10, 2: 20})
			s.ok(a.Commit(ctx))
			if level == txn.ReadCommitted {
				s.sees(b, "t", rows{1: 11, 2: 20, 3: 30})
			} else {
				s.sees(b, "t", rows{1: 10, 2: 20})
			}
			s.ok(b.Commit(ctx))
		})
		t.Run("lost update/"+level.String(), func(t *testing.T) {
			s := start(t)
			a, b := s.begin(level), s.begin(level)
			s.ok(run(a, change("t", 1, 1)))
			waiting := s.blocked(b, change("t", 100, 1))
			s.ok(a.Commit(ctx))
			if level != txn.ReadCommitted {
				s.fails(<-waiting, sqlerr.SerializationFailure)
				return
			}
			s.ok(<-waiting)
			s.ok(b.Commit(ctx))
			s.holds("t", rows{1: 111, 2: 20})
		})
		t.Run("claimant rolls back/"+level.String(), func(t *testing.T) {
			s := start(t)
			a, b := s.begin(level), s.begin(level)
			s.ok(run(a, change("t", 1, 1)))
			waiting := s.blocked(b, change("t", 100, 1))
			a.Rollback()
			s.ok(<-waiting)
			s.ok(b.Commit(ctx))
			s.holds("t", rows{1: 110, 2: 20})
		})
		t.Run("write skew/"+level.String(), func(t *testing.T) {
			s := start(t)
			a, b := s.begin(level), s.begin(level)
			s.ok(run(a, change("t", 1, 1)))
			s.ok(run(b, change("t", 1, 2)))
			s.ok(a.Commit(ctx))
			if level == txn.Serializable {
				s.fails(b.Commit(ctx), sqlerr.SerializationFailure)
				s.holds("t", rows{1: 11, 2: 20})
			} else {
				s.ok(b.Commit(ctx))
				s.holds("t", rows{1: 11, 2: 21})
			}
			s.tidy()
		})
	}
}

func TestOldSnapshotMeetsOverwrite(t *testing.T) {
	s := twoRows(t, Options{})
	old := s.begin(txn.RepeatableRead)
	s.ok(run(old, func(st *txn.Statement) error { st.Snapshot(); return nil }))
	s.ok(s.commit(overwrite("t", rows{5: 50})))
	s.ok(s.Clean(ctx))
	if !slices.ContainsFunc(s.Files(find(s.Catalog(), "t")), func(f FileInfo) bool { return f.Obsolete }) {
		t.Fatal("no obsolete file is listed")
	}
	s.sees(old, "t", rows{1: 10, 2: 20})
	s.fails(run(old, remove("t", 1)), sqlerr.SerializationFailure)
	s.fails(run(old, overwrite("t", rows{6: 60})), sqlerr.SerializationFailure)
	old.Rollback()
	s.tidy()
	s.holds("t", rows{5: 50})
}

func TestOpenStatementKeepsItsView(t *testing.T) {
	s := twoRows(t, Options{WriteSetBytes: 1})
	tx := s.begin(txn.ReadCommitted)
	s.ok(run(tx, insert("t", rows{3: 30})))
	portal, err := tx.Statement("SELECT")
	s.ok(err)
	s.ok(locked("t", txn.Read, func(*txn.Statement, *catalog.Table) error { return nil })(portal))
	s.ok(run(tx, change("t", 1), insert("t", rows{4: 40})))
	s.ok(s.commit(insert("t", rows{5: 50})))
	got, _, err := scanRows(portal, find(tx.Catalog(), "t"))
	if s.ok(err); !maps.Equal(got, rows{1: 10, 2: 20, 3: 30}) {
		t.Fatalf("the open statement sees %v", got)
	}
	portal.Close()
	s.ok(tx.Commit(ctx))
	s.holds("t", rows{1: 11, 2: 21, 3: 31, 4: 40, 5: 50})
}

func TestDeleteReportsRepeats(t *testing.T) {
	s := twoRows(t, Options{})
	s.ok(s.commit(locked("t", txn.Write, func(st *txn.Statement, def *catalog.Table) error {
		_, identities, err := scanRows(st, def)
		s.ok(err)
		repeats, err := st.Delete(ctx, def, identities.Take([]int32{0, 1, 0}))
		if !slices.Equal(repeats, []int32{2}) {
			t.Errorf("repeats are %v", repeats)
		}
		return err
	})))
}

func TestSavepointReleasesClaims(t *testing.T) {
	s := twoRows(t, Options{})
	a, b := s.begin(txn.ReadCommitted), s.begin(txn.ReadCommitted)
	s.ok(run(a, forUpdate("t", false, 1)))
	s.ok(a.Savepoint("s"))
	s.ok(run(a, change("t", 1, 1, 2)))
	waiting := s.blocked(b, change("t", 5, 2))
	locks := s.Locks()
	if wait := locks[len(locks)-1]; wait.Type != lock.RowType || wait.BlockedByTxn != int64(a.ID()) || wait.BlockedBy != locks[0].ID {
		t.Fatalf("locks are %+v", locks)
	}
	s.ok(a.RollbackTo("s"))
	s.ok(<-waiting)
	s.fails(run(b, forUpdate("t", true, 1)), sqlerr.LockNotAvailable)
	s.fails(a.RollbackTo("other"), sqlerr.InvalidSavepointSpecification)
	s.ok(a.Commit(ctx))
	s.ok(b.Commit(ctx))
	s.holds("t", rows{1: 10, 2: 25})
}

func TestDeadlockOfRowAndLock(t *testing.T) {
	s := twoRows(t, Options{})
	s.ok(s.commit(create("u")))
	a, b := s.begin(txn.ReadCommitted), s.begin(txn.ReadCommitted)
	s.ok(run(a, change("t", 1, 1)))
	s.ok(run(b, truncate("u")))
	waiting := s.blocked(b, change("t", 1, 1))
	s.fails(run(a, read("u", new(rows))), sqlerr.DeadlockDetected)
	a.Rollback()
	s.ok(<-waiting)
}

func TestClassicWriterBlocksReaders(t *testing.T) {
	s := twoRows(t, Options{}, classic)
	a, b := s.begin(txn.ReadCommitted), s.begin(txn.ReadCommitted)
	s.ok(run(a, insert("t", rows{3: 30})))
	s.fails(run(a, remove("t", 1)), sqlerr.FeatureNotSupported)
	var got rows
	waiting := s.blocked(b, read("t", &got))
	s.ok(a.Commit(ctx))
	if s.ok(<-waiting); len(got) != 3 {
		t.Fatalf("the reader's snapshot came before its lock: %v", got)
	}
}

func TestSpillsStayAboveAnotherPartitionsBase(t *testing.T) {
	s := twoRows(t, Options{WriteSetBytes: 1}, partitioned)
	into := func(k int64, intent txn.Intent) step {
		return on("t", func(st *txn.Statement, def *catalog.Table) error {
			key := []types.Value{types.NewInt(k % 3)}
			s.ok(st.Lock(ctx, txn.Access{Table: def, Intent: intent, Partition: key, NoWait: true}))
			if intent == txn.Exclusive {
				s.ok(st.Overwrite(ctx, def, key))
			}
			return put(st, def, rows{k: k})
		})
	}
	tx := s.begin(txn.ReadCommitted)
	s.ok(run(tx, into(4, txn.Write)))
	s.ok(s.commit(into(5, txn.Exclusive)))
	s.ok(run(tx, into(8, txn.Write)))
	s.ok(tx.Commit(ctx))
	s.holds("t", rows{1: 10, 4: 4, 5: 5, 8: 8})
}

func TestReadOnly(t *testing.T) {
	s := twoRows(t, Options{})
	tx := s.begin(txn.ReadCommitted)
	s.ok(tx.SetReadOnly(true))
	s.sees(tx, "t", rows{1: 10, 2: 20})
	for _, write := range []step{insert("t", rows{3: 3}), forUpdate("t", false), overwrite("t", nil), truncate("t"), create("u"), drop("t", false)} {
		s.fails(run(tx, write), sqlerr.ReadOnlySQLTransaction)
	}
	s.fails(tx.SetReadOnly(false), sqlerr.ActiveSQLTransaction)
	s.fails(tx.SetIsolation(txn.Serializable), sqlerr.ActiveSQLTransaction)
}

func TestAbortEndsAWait(t *testing.T) {
	s := twoRows(t, Options{})
	a, b := s.begin(txn.ReadCommitted), s.begin(txn.ReadCommitted)
	s.ok(run(a, change("t", 1, 1)))
	waiting := s.blocked(b, change("t", 1, 2), change("t", 1, 1))
	if !s.Abort(b.ID()) || s.Abort(b.ID()) || s.Transactions()[1].State != "ABORTED" {
		t.Fatalf("transactions are %+v", s.Transactions())
	}
	s.fails(<-waiting, sqlerr.TransactionRollback)
	s.ok(run(a, forUpdate("t", true, 2)))
	s.fails(b.Commit(ctx), sqlerr.TransactionRollback)
	s.ok(a.Commit(ctx))
	if len(s.Transactions())+len(s.Locks()) > 0 {
		t.Fatalf("%v and %v are left", s.Transactions(), s.Locks())
	}
}

func TestHousekeeper(t *testing.T) {
	var elapsed atomic.Int64
	const timeout = 20 * time.Millisecond
	s := twoRows(t, Options{TxnTimeout: timeout, Now: func() time.Time { return time.Unix(0, elapsed.Load()) }})
	beating, running, silent := s.begin(txn.ReadCommitted), s.begin(txn.ReadCommitted), s.begin(txn.ReadCommitted)
	s.ok(run(silent, change("t", 1, 1)))
	done := running.Busy()
	elapsed.Add(int64(timeout) - 1)
	beating.Heartbeat()
	elapsed.Add(1)
	<-silent.Context().Done()
	s.fails(context.Cause(silent.Context()), sqlerr.IdleInTransactionSessionTimeout)
	done()
	s.ok(run(beating, change("t", 5, 1)))
	s.ok(beating.Commit(ctx))
	s.ok(running.Commit(ctx))
	s.holds("t", rows{1: 15, 2: 20})
}

// Eight writers share one row, beside a statement that changes every row.
func TestHotRow(t *testing.T) {
	s := twoRows(t, Options{CacheBytes: 32 << 20})
	const writers, rounds, mostAttempts = 8, 15, 40
	var wg sync.WaitGroup
	for i := range writers + 1 {
		update := change("t", 1, 1)
		if i == writers {
			update = change("t", 1)
		}
		wg.Go(func() {
			for range rounds {
				attempts := 0
				err := s.commit(func(st *txn.Statement) error { attempts++; return update(st) })
				if err != nil || attempts > mostAttempts {
					t.Errorf("error %v after %d attempts", err, attempts)
				}
			}
		})
	}
	wg.Wait()
	s.holds("t", rows{1: 10 + (writers+1)*rounds, 2: 20 + rounds})
}
