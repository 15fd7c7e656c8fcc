package backup

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"acidgate/integration/harness"
)

var rounds = flag.Int("rounds", 2, "how many backups and checks are made under load")

const (
	accounts = 20
	tellers  = 3
)

// bank moves money, and compacts its tables, until it is stopped.
type bank struct {
	// done counts each teller's transfers that were acknowledged.
	done        [tellers]atomic.Int64
	compactions atomic.Int64
	// running ends with the first failure.
	running context.Context
	stop    func() error
}

// transferOf is the model: what a teller's nth transfer does.
func transferOf(teller int, n int64) (from, to, amount int) {
	r := rand.New(rand.NewPCG(uint64(teller), uint64(n)))
	from = r.IntN(accounts)
	return from, (from + 1 + r.IntN(accounts-1)) % accounts, 1 + r.IntN(50)
}

func openBank(g *gateway) *bank {
	g.run("CREATE TABLE accounts (id int, balance int) CLUSTERED BY (id) INTO 2 BUCKETS",
		"CREATE TABLE ledger (n bigint) PARTITIONED BY (teller int) WITH ('write.buffer'='true')",
		fmt.Sprintf("INSERT INTO accounts SELECT i, 1000 FROM generate_series(0, %d) i", accounts-1))
	var stopped atomic.Bool
	group, ctx := errgroup.WithContext(g.t.Context())
	b := &bank{running: ctx, stop: func() error {
		stopped.Store(true)
		return group.Wait()
	}}
	g.t.Cleanup(func() { _ = b.stop() })
	repeat := func(count *atomic.Int64, next func(n int64) string) {
		conn := g.Connect()
		group.Go(func() error {
			for !stopped.Load() {
				switch _, err := try(ctx, conn, next(count.Load()+1)); {
				case err == nil:
					count.Add(1)
				case !strings.Contains(err.Error(), "SQLSTATE 40"):
					return err
				}
			}
			return nil
		})
	}
	for teller := range tellers {
		repeat(&b.done[teller], func(n int64) string {
			from, to, amount := transferOf(teller, n)
			return fmt.Sprintf(`UPDATE accounts SET balance = balance - %[3]d WHERE id = %[1]d;
				UPDATE accounts SET balance = balance + %[3]d WHERE id = %[2]d; INSERT INTO ledger VALUES (%[4]d, %[5]d)`, from, to, amount, n, teller)
		})
	}
	repeat(&b.compactions, func(n int64) string {
		return fmt.Sprintf("ALTER TABLE %s COMPACT '%s' AND WAIT", []string{"accounts", "ledger"}[n%2], []string{"minor", "major"}[n/2%2])
	})
	return b
}

// awaitWork returns how many transfers are acknowledged, after some more of them and of compactions.
func (b *bank) awaitWork(t *testing.T) (done [tellers]int64) {
	transfers, compactions := b.done[0].Load(), b.compactions.Load()
	harness.Eventually(t, "more work", func() bool {
		return b.running.Err() != nil || b.done[0].Load() > transfers+3 && b.compactions.Load() > compactions+3
	})
	for i := range done {
		done[i] = b.done[i].Load()
	}
	return done
}

// audit proves that the tables are of one version, which has at least some transfers.
func audit(g *gateway, acknowledged [tellers]int64) {
	g.t.Helper()
	var gains [accounts]int
	for teller, least := range acknowledged {
		ledger := g.run(fmt.Sprintf("SELECT n FROM ledger WHERE teller = %d ORDER BY n", teller))
		if int64(len(ledger)) < least {
			g.t.Fatalf("teller %d has %d transfers, and %d were acknowledged before the backup", teller, len(ledger), least)
		}
		for i, n := range ledger {
			if n != strconv.Itoa(i+1) {
				g.t.Fatalf("teller %d has the transfers %v", teller, ledger)
			}
			from, to, amount := transferOf(teller, int64(i+1))
			gains[from], gains[to] = gains[from]-amount, gains[to]+amount
		}
	}
	var balances []string
	for _, gain := range gains {
		balances = append(balances, strconv.Itoa(1000+gain))
	}
	g.want("SELECT balance FROM accounts ORDER BY id", balances...)
}

func TestBackupsUnderLoad(t *testing.T) {
	g := start(t, "")
	b := openBank(g)
	archives := map[string][tellers]int64{}
	early := b.awaitWork(t)
	metadata := g.backup()
	for range *rounds {
		acknowledged := b.awaitWork(t)
		archives[g.backup("--with-data")] = acknowledged
		for range 5 {
			g.want("CHECK ALL TABLES")
		}
	}
	last := b.awaitWork(t)
	must(t, b.stop())
	audit(g, last)
	g.Kill()

	verify := func(dir string, acknowledged [tellers]int64) {
		restored := start(t, dir)
		audit(restored, acknowledged)
		restored.run("UPDATE accounts SET balance = balance", "ALTER TABLE accounts COMPACT 'major' AND WAIT", "ALTER TABLE ledger COMPACT 'major' AND WAIT")
		audit(restored, acknowledged)
		restored.want("CHECK ALL TABLES")
		restored.Stop()
	}
	for archive, acknowledged := range archives {
		dir := newDir(t)
		restore(t, dir, archive)
		verify(dir, acknowledged)
	}
	restore(t, g.Dir, metadata)
	verify(g.Dir, early)
}
