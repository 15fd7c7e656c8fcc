package acid

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

// model is what the tables hold.
type model map[string]rows

func (m model) clone() model { return model{"a": maps.Clone(m["a"]), "b": maps.Clone(m["b"])} }

// randomStep applies a statement to the model, and returns it. Table a is
// partitioned. fresh returns a key that was never used.
func randomStep(r *rand.Rand, m model, fresh func() int64) step {
	name := []string{"a", "b"}[r.IntN(2)]
	held, added := m[name], rows{fresh(): 1, fresh(): 2}
	keys := []int64{-1}
	for _, k := range slices.Sorted(maps.Keys(held)) {
		if r.IntN(3) == 0 {
			keys = append(keys, k)
		}
	}
	switch n := r.IntN(20); {
	case n < 8:
		maps.Copy(held, added)
		return insert(name, added)
	case n < 13:
		for _, k := range keys[1:] {
			held[k] += 7
		}
		return change(name, 7, keys...)
	case n < 16:
		maps.DeleteFunc(held, func(k, _ int64) bool { return slices.Contains(keys, k) })
		return remove(name, keys...)
	case n < 18:
		for k := range added {
			maps.DeleteFunc(held, func(old, _ int64) bool { return name == "b" || old%3 == k%3 })
		}
		maps.Copy(held, added)
		return overwrite(name, added)
	case n == 18 && name == "a" && len(keys) > 1:
		maps.DeleteFunc(held, func(k, _ int64) bool { return k%3 == keys[1]%3 })
		return dropPartition(name, partitionOf(keys[1]))
	}
	clear(held)
	return truncate(name)
}

func TestRandomHistoryMatchesModel(t *testing.T) {
	for seed, limit := range []int64{1, 100, 400, 0, 0} {
		a, b, name := []func(*catalog.Table){partitioned}, []func(*catalog.Table){}, fmt.Sprint("write set of ", limit)
		if seed%2 == 0 && seed > 0 {
			a, b, name = append(a, buffered), append(b, buffered), name+", buffered"
		}
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			s := newSimulatedSite(t, Options{WriteSetBytes: limit, CacheBytes: 8 << 20, FlushDelay: time.Hour})
			s.ok(s.commit(create("a", a...), create("b", b...)))
			committed := model{"a": {}, "b": {}}
			var lastKey int64
			fresh := func() int64 { lastKey++; return lastKey }
			for range 40 {
				tx, current := s.begin(txn.Isolation(r.IntN(3))), committed.clone()
				var saved model
				for range r.IntN(10) {
					switch n := r.IntN(10); {
					case n == 0:
						s.ok(tx.Savepoint("s"))
						saved = current.clone()
					case n == 1 && saved != nil:
						s.ok(tx.RollbackTo("s"))
						current = saved.clone()
					case n == 2:
						undone := randomStep(r, current.clone(), fresh)
						s.fails(run(tx, func(st *txn.Statement) error {
							s.ok(undone(st))
							return sqlerr.New(sqlerr.DivisionByZero, "late failure")
						}), sqlerr.DivisionByZero)
					default:
						s.ok(run(tx, randomStep(r, current, fresh)))
					}
					s.sees(tx, "a", current["a"])
					s.sees(tx, "b", current["b"])
				}
				switch r.IntN(10) {
				case 0:
					tx.Rollback()
				case 1:
					s.crash()
				case 2:
					s.restart()
				default:
					s.ok(tx.Commit(ctx))
					committed = current
				}
				if r.IntN(3+3*len(b)) == 0 {
					s.tidy()
				}
				// A listing flushes, so buffered commits are left to pile up at times.
				if len(b) == 0 || r.IntN(4) == 0 {
					s.holds("a", committed["a"])
					s.holds("b", committed["b"])
				}
			}
		})
	}
}

// Transfers run at every level, in any order of rows, while the warehouse
// crashes between rounds. The balances are the sum of the acknowledged ones.
func TestConcurrentTransfers(t *testing.T) {
	const clients, accounts = 6, 3
	s := newSimulatedSite(t, Options{WriteSetBytes: 100, CacheBytes: 32 << 20, FlushDelay: 5 * time.Millisecond})
	want := model{"a": {0: 0, 1: 0, 2: 0}, "b": {0: 0, 1: 0, 2: 0}}
	s.ok(s.commit(create("a", partitioned), create("b", buffered), insert("a", want["a"]), insert("b", want["b"])))
	var mu sync.Mutex
	transfer := func(r *rand.Rand) error {
		level, from, to, amount := txn.Isolation(r.IntN(3)), r.Int64N(accounts), r.Int64N(accounts), 1+r.Int64N(9)
		tx, err := s.Begin(txn.Options{Isolation: level})
		if err != nil {
			return err
		}
		defer tx.Rollback()
		var a, b rows
		steps := []step{change("a", -amount, from), change("b", amount, to)}
		r.Shuffle(2, func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		if err = run(tx, append(steps, read("a", &a), read("b", &b))...); err == nil {
			if total := a[0] + a[1] + a[2] + b[0] + b[1] + b[2]; level != txn.ReadCommitted && total != 0 {
				return fmt.Errorf("a snapshot holds %v and %v", a, b)
			}
			err = tx.Commit(ctx)
		}
		if sqlerr.Is(err, sqlerr.DeadlockDetected) || level != txn.ReadCommitted && sqlerr.Is(err, sqlerr.SerializationFailure) {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		want["a"][from] -= amount
		want["b"][to] += amount
		return err
	}
	for round := range uint64(3) {
		var wg sync.WaitGroup
		for client := range uint64(clients) {
			wg.Go(func() {
				r := rand.New(rand.NewPCG(round, client))
				for range 15 {
					if err := transfer(r); err != nil {
						t.Error(err)
					}
				}
			})
		}
		s.ok(s.Clean(ctx))
		wg.Wait()
		s.crash()
		s.holds("a", want["a"])
		s.holds("b", want["b"])
		s.tidy()
	}
}
