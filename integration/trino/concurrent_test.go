package trino

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"acidgate/integration/peer"
)

var reads = flag.Int("reads", 30, "the least number of totals that Trino reads beside transfers")

// total has two Trino queries at a time read the accounts, so that they never
// pause, while the gateway transfers, rolls back, compacts and cleans. Under auto
// the table turns to the memtable on the way.
func (p pair) total(writeBuffer string) {
	const accounts, compactions = 40, 4
	p.SQL(`DROP TABLE IF EXISTS accounts; CHECKPOINT`)
	p.SQL(`CREATE TABLE accounts (id int, balance int) CLUSTERED BY (id) INTO 2 BUCKETS WITH (write.buffer='%s');
		INSERT INTO accounts SELECT n, 100 FROM generate_series(1, %d) n`, writeBuffer, accounts)
	_, flushesBefore := p.server.Buffered()
	var totals, compacted atomic.Int64
	group, ctx := errgroup.WithContext(p.t.Context())
	repeat := func(once func() error) {
		group.Go(func() error {
			for ctx.Err() == nil && (totals.Load() < int64(*reads) || compacted.Load() < compactions) {
				if err := once(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for range 2 {
		repeat(func() error {
			got, err := p.trino.Query(ctx, "SELECT count(*), sum(balance) FROM accounts")
			if totals.Add(1); err == nil && !slices.Equal(got, []string{fmt.Sprint(accounts, "|", 100*accounts)}) {
				err = fmt.Errorf("the count and the total are %q", got)
			}
			return err
		})
	}
	writer, compactor, random := p.server.Connect(), p.server.Connect(), rand.New(rand.NewPCG(1, 2))
	var transfers int64
	repeat(func() error {
		// Each delta costs Trino a file, so the writer keeps in step with the readers.
		if transfers > 8*(totals.Load()+1) {
			time.Sleep(10 * time.Millisecond)
			return nil
		}
		transfers++
		_, err := writer.Exec(ctx, fmt.Sprintf(`BEGIN; UPDATE accounts SET balance = balance - 7 WHERE id = %d; UPDATE accounts SET balance = balance + 7 WHERE id = %d; %s`,
			1+random.IntN(accounts), 1+random.IntN(accounts), []string{"COMMIT", "COMMIT", "ROLLBACK"}[transfers%3]))
		return err
	})
	var compactedAt int64
	repeat(func() error {
		if totals.Load() < compactedAt+3 {
			time.Sleep(10 * time.Millisecond)
			return nil
		}
		_, err := compactor.Exec(ctx, fmt.Sprintf("ALTER TABLE accounts COMPACT '%s' AND WAIT", []string{"minor", "major"}[compacted.Load()%2]))
		compacted.Add(1)
		compactedAt = totals.Load()
		return err
	})
	p.OK(group.Wait())
	if _, flushes := p.server.Buffered(); flushes < flushesBefore+2 {
		p.t.Errorf("only %d flushes came among %d transfers", flushes-flushesBefore, transfers)
	}
	published, _ := strconv.Atoi(p.SQL("SELECT count(*) FROM sys.timeline WHERE table_name = 'accounts' AND action = 'compaction' AND state = 'COMPLETED'")[0])
	if p.t.Logf("%d totals, %d transfers, %d compactions", totals.Load(), transfers, published); published < compactions/2 {
		p.t.Errorf("only %d compactions were published", published)
	}
	p.Await("SELECT count(*) FROM sys.files WHERE table_name = 'accounts' AND state = 'obsolete'", "0")
}

func (p pair) noLostUpdate() {
	const increment, turns = "UPDATE counters SET n = n + 1", 4
	p.SQL("CREATE TABLE counters (id int, n int) WITH (write.buffer=true); INSERT INTO counters VALUES (1, 0), (2, 0)")
	program := peer.Program(p.t, "psql")
	psql := func(ctx context.Context) error {
		if out, err := exec.CommandContext(ctx, program, "-X", "-c", increment, p.server.URL()).CombinedOutput(); err != nil {
			return fmt.Errorf("psql: %w: %s", err, out)
		}
		return nil
	}
	trino := func(ctx context.Context) error {
		_, err := p.trino.Query(ctx, increment)
		return err
	}
	for range 2 {
		p.OK(errors.Join(trino(p.t.Context()), psql(p.t.Context())))
	}
	p.both("SELECT n FROM counters", "4", "4")

	// Trino waits for an open transaction, and then sees its rows.
	p.SQL("BEGIN; " + increment)
	waiting := make(chan error, 1)
	go func() { waiting <- trino(p.t.Context()) }()
	p.Await("SELECT type FROM sys.locks WHERE state = 'WAITING' AND user_name = 'tester'", "EXCL_WRITE")
	p.SQL("COMMIT")
	p.OK(<-waiting)
	p.both("SELECT n FROM counters", "6", "6")

	var trinos, done atomic.Int64
	group, ctx := errgroup.WithContext(p.t.Context())
	for range 2 {
		group.Go(func() error {
			for range turns {
				if err := trino(ctx); err != nil {
					return err
				}
				trinos.Add(1)
			}
			return nil
		})
	}
	group.Go(func() error {
		for ; trinos.Load() < 2*turns; done.Add(1) {
			if err := psql(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	p.OK(group.Wait())
	want := fmt.Sprint(6 + 2*turns + done.Load())
	p.both("SELECT n FROM counters", want, want)
}

// failedStatement fails Trino's statements at a late row, once they have begun to write.
func (p pair) failedStatement() {
	p.SQL("CREATE TABLE source (id int); INSERT INTO source SELECT generate_series(1, 300000)")
	p.SQL("CREATE TABLE target (id int, v int) PARTITIONED BY (p int); INSERT INTO target VALUES (0, 0, 0)")
	p.refused("INSERT INTO target SELECT id, 1 / (id - 299999), id % 3 FROM source", "Division by zero")
	p.refused("UPDATE source SET id = id + 1 / (id - 299999)", "Division by zero")
	p.both("SELECT count(*), sum(id) FROM target", "1|0")
	p.both("SELECT count(*), sum(id) FROM source", "300000|45000150000")
	p.Expect("SHOW PARTITIONS target", "p=0")

	// Many rows, on however many workers there are.
	p.query("INSERT INTO target SELECT id, 1, id %% 3 FROM source")
	p.query("UPDATE source SET id = -id WHERE id %% 2 = 0")
	p.both("SELECT count(*), sum(v) FROM target", "300001|300000")
	p.both("SELECT count(*), sum(id) FROM source", "300000|-150000")
}
