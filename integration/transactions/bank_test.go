package transactions

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
)

const (
	tellers = 16
	// accounts is how many each of the two tables has.
	accounts = 24
	opening  = 1000
	total    = 2 * accounts * opening
)

// transfer moves an amount from a checking account to a savings account.
type transfer struct{ id, checking, savings, amount int }

// fate is what a teller was told of a transfer.
type fate int

const (
	// undone transfers failed, were rolled back, or never got as far as COMMIT.
	undone fate = iota
	// inDoubt ones had no answer to their COMMIT.
	inDoubt
	acknowledged
)

// bank is what the clients know. Each transfer also writes itself to a ledger
// table, which tells which of those in doubt were committed.
type bank struct {
	t   *testing.T
	url func() string
	// disturbed, if set, has the connections, which may be cancelled, aborted and dropped at any time.
	disturbed *victims
	// linger, if set, prolongs a round that has had its commits.
	linger func()
	// stopping is set at the end of a round, from when on connections may break.
	stopping        atomic.Bool
	lastID          atomic.Int64
	commits, audits atomic.Int64

	mu    sync.Mutex
	fates map[transfer]fate
	// folded is the change in each balance from transfers that have left the ledger.
	folded map[string]int
	// doubts counts the transfers in doubt by whether they had committed.
	doubts map[bool]int
}

// modes are the values of write.buffer for the tables checking, savings and ledger.
type modes [3]string

var (
	// Under mixed, each transfer commits both ways at once.
	mixed     = modes{"false", "true", "true"}
	automatic = modes{"auto", "auto", "auto"}
)

func openBank(t *testing.T, url func() string, m modes) *bank {
	connect(t, url()).run(fmt.Sprintf(`
		CREATE TABLE checking (id int, balance int) CLUSTERED BY (id) INTO 2 BUCKETS WITH (write.buffer='%[3]s');
		CREATE TABLE savings (id int, balance int) PARTITIONED BY (branch int) WITH (write.buffer='%[4]s');
		CREATE TABLE ledger (id int, checking int, savings int, amount int) WITH (write.buffer='%[5]s');
		INSERT INTO checking SELECT i, %[1]d FROM generate_series(1, %[2]d) i;
		INSERT INTO savings SELECT i, %[1]d, i %% 2 FROM generate_series(1, %[2]d) i`, opening, accounts, m[0], m[1], m[2]))
	return &bank{t: t, url: url, fates: map[transfer]fate{}, folded: map[string]int{}, doubts: map[bool]int{}}
}

// close checks that the cleaner leaves no file but the tables' own.
func (b *bank) close(dataDir string) {
	c := connect(b.t, b.url())
	c.run("CHECKPOINT")
	for _, table := range []string{"checking", "savings", "ledger"} {
		c.awaitCleaning(dataDir, table)
	}
	b.t.Logf("%d commits were acknowledged and %d totals checked; of the commits in doubt %d were there and %d were not",
		b.commits.Load(), b.audits.Load(), b.doubts[true], b.doubts[false])
}

// work starts the tellers and the readers, calls stop once so many more
// transfers have committed and a total has been read, and waits for them all.
func (b *bank) work(random *rand.Rand, commits int64, stop func()) {
	b.stopping.Store(false)
	goal, audits := b.commits.Load()+commits, b.audits.Load()
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	defer b.stopping.Store(true)
	for range tellers {
		own := rand.New(rand.NewPCG(random.Uint64(), 0))
		clients.Go(func() { b.repeat(func(conn *pgx.Conn) error { return b.transfer(conn, own) }) })
	}
	for _, reading := range readings {
		clients.Go(func() { b.repeat(func(conn *pgx.Conn) error { return b.audit(conn, reading) }) })
	}
	harness.Eventually(b.t, "commits", func() bool { return b.commits.Load() >= goal && b.audits.Load() > audits || b.t.Failed() })
	if b.linger != nil {
		b.linger()
	}
	time.Sleep(time.Duration(random.Int64N(int64(10 * time.Millisecond))))
}

// repeat does some work until the server stops, or until it is no longer disturbed.
func (b *bank) repeat(work func(*pgx.Conn) error) {
	for {
		conn, err := pgx.Connect(b.t.Context(), b.url())
		if err == nil {
			err = b.repeatOn(conn, work)
		}
		switch code := sqlState(err); {
		case err == nil, b.stopping.Load() && (code == "" || code == "57P01"):
			return
		case b.disturbed == nil || code != "" && code != "57014" && code != "40000":
			b.t.Errorf("a client failed: %v", err)
			return
		}
	}
}

func (b *bank) repeatOn(conn *pgx.Conn, work func(*pgx.Conn) error) (err error) {
	defer func() {
		_ = conn.Close(context.Background())
		<-conn.PgConn().CleanupDone()
	}()
	if b.disturbed != nil {
		defer b.disturbed.add(conn.PgConn())()
	}
	for err == nil && (b.disturbed == nil || !b.stopping.Load()) {
		err = work(conn)
	}
	return err
}

// levels has READ COMMITTED more than once, since most transfers at the others fail.
var levels = []string{"READ COMMITTED", "READ COMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"}

func (b *bank) transfer(conn *pgx.Conn, random *rand.Rand) error {
	tr := transfer{int(b.lastID.Add(1)), 1 + random.IntN(accounts), 1 + random.IntN(accounts), random.IntN(199) - 99}
	level := levels[random.IntN(len(levels))]
	steps := []string{
		fmt.Sprintf("UPDATE checking SET balance = balance - (%d) WHERE id = %d", tr.amount, tr.checking),
		fmt.Sprintf("UPDATE savings SET balance = balance + (%d) WHERE id = %d", tr.amount, tr.savings),
		fmt.Sprintf("INSERT INTO ledger VALUES (%d, %d, %d, %d)", tr.id, tr.checking, tr.savings, tr.amount),
	}
	if random.IntN(5) == 0 {
		steps = append(steps, "SAVEPOINT s; "+steps[0]+"; ROLLBACK TO s")
	}
	// Some go in another order, and so may deadlock.
	inOrder := random.IntN(5) > 0
	if !inOrder {
		steps[0], steps[1] = steps[1], steps[0]
	}

	ctx := b.t.Context()
	b.note(tr, undone)
	_, err := conn.Exec(ctx, "BEGIN ISOLATION LEVEL "+level)
	for i := 0; i < len(steps) && err == nil; i++ {
		_, err = conn.Exec(ctx, steps[i])
	}
	if err == nil && random.IntN(10) > 0 {
		var tag pgconn.CommandTag
		switch tag, err = conn.Exec(ctx, "COMMIT"); {
		case err == nil && tag.String() == "COMMIT":
			b.note(tr, acknowledged)
			b.commits.Add(1)
			return nil
		case err == nil:
			b.t.Errorf("COMMIT answered %s", tag)
		case sqlState(err) == "", sqlState(err) == "57P01":
			b.note(tr, inDoubt)
		}
	}
	if code := sqlState(err); err == nil || code == "40P01" || code == "40001" && level != "READ COMMITTED" {
		_, err = conn.Exec(ctx, "ROLLBACK")
	}
	return err
}

func (b *bank) note(tr transfer, f fate) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.fates[tr] = f
}

// readings are the ways to read all accounts from one snapshot.
var readings = [][]string{
	{"SELECT count(*), sum(balance) FROM (SELECT balance FROM checking UNION ALL SELECT balance FROM savings) a"},
	{"BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*), sum(balance) FROM checking", "SELECT count(*), sum(balance) FROM savings", "COMMIT"},
}

func (b *bank) audit(conn *pgx.Conn, reading []string) error {
	var count, sum int
	for _, sql := range reading {
		row, err := try(b.t.Context(), conn, sql)
		if err != nil {
			return err
		}
		var n, s int
		if _, err := fmt.Sscanf(row, "%d|%d", &n, &s); err == nil {
			count, sum = count+n, sum+s
		}
	}
	if b.audits.Add(1); count != 2*accounts || sum != total {
		b.t.Errorf("a reader found %d in %d accounts, want %d in %d", sum, count, total, 2*accounts)
	}
	return nil
}

// reconcile checks the ledger against what the tellers were told, and every balance against the ledger.
func (b *bank) reconcile(c client, round int) {
	entered := map[transfer]bool{}
	for line := range strings.Lines(c.run("SELECT * FROM ledger")) {
		var tr transfer
		_, err := fmt.Sscanf(line, "%d|%d|%d|%d", &tr.id, &tr.checking, &tr.savings, &tr.amount)
		if err != nil || entered[tr] || b.fates[tr] == undone {
			b.t.Fatalf("round %d: the ledger has %q, which was not committed, or has it twice", round, line)
		}
		entered[tr] = true
	}
	for tr, f := range b.fates {
		if f == inDoubt {
			b.doubts[entered[tr]]++
		}
		switch {
		case entered[tr]:
			b.fates[tr] = acknowledged
		case f == acknowledged:
			b.t.Fatalf("round %d: the commit of %+v is lost", round, tr)
		default:
			delete(b.fates, tr)
		}
	}
	changes := b.changes()
	for _, table := range []string{"checking", "savings"} {
		var want []string
		for id := 1; id <= accounts; id++ {
			want = append(want, fmt.Sprint(id, "|", opening+changes[fmt.Sprint(table, id)]))
		}
		c.expect("SELECT id, balance FROM "+table+" ORDER BY id", strings.Join(want, "\n"))
	}
}

// changes returns what all committed transfers add to each account. It follows reconcile.
func (b *bank) changes() map[string]int {
	changes := maps.Clone(b.folded)
	for tr := range b.fates {
		changes[fmt.Sprint("checking", tr.checking)] -= tr.amount
		changes[fmt.Sprint("savings", tr.savings)] += tr.amount
	}
	return changes
}

// fold also gives the cleaner work for the next kill to interrupt.
func (b *bank) fold(c client) {
	c.run(`INSERT OVERWRITE TABLE checking SELECT * FROM checking;
		INSERT OVERWRITE TABLE savings SELECT * FROM savings;
		TRUNCATE ledger`)
	b.folded = b.changes()
	clear(b.fates)
}
