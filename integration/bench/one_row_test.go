package bench

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// BenchmarkOneRow gives the gateway and then Trino a table like orders, and the same statements.
func BenchmarkOneRow(b *testing.B) {
	const warmUps, runs = 6, 15
	d, g := tpch.generate(b, *scale), startGateway(b, noInitiator)
	picked := openParquet(b, d).ask(b, fmt.Sprint("SELECT o_orderkey, o_comment FROM orders ORDER BY hash(o_orderkey) LIMIT ", warmUps+runs))

	measure := func(s system, name string) (medians []time.Duration) {
		for _, statement := range []func(i int){
			func(i int) {
				expect(b, s, fmt.Sprintf("SELECT o_comment FROM %s WHERE o_orderkey = %s", name, picked[i][0]), picked[i][1])
			},
			func(i int) {
				s.ask(b, fmt.Sprintf("INSERT INTO %s VALUES (%d, 1, 'O', 9.50, DATE '1998-01-01', '1-URGENT', 'Clerk#000000001', 0, 'new')", name, -1-i))
			},
			func(i int) {
				s.ask(b, fmt.Sprintf("UPDATE %s SET o_comment = 'changed' WHERE o_orderkey = %s", name, picked[i][0]))
			},
		} {
			for i := range warmUps {
				statement(runs + i)
			}
			medians = append(medians, inTurns(runs, func(i int) time.Duration { return timed(func() { statement(i) }) })...)
		}
		expect(b, s, fmt.Sprintf("SELECT count(*) FROM %s WHERE o_comment IN ('new', 'changed')", name), 2*len(picked))
		return medians
	}
	for _, name := range []string{"ours", "theirs"} {
		g.create(b, d, name, orders)
		g.copyIn(b, name, d.csv(orders))
	}
	ours := measure(g, "ours")
	theirs := measure(startTrino(b, g), "theirs")
	for i, work := range []string{"One-row lookup", "One-row INSERT", "One-row UPDATE"} {
		report(b, work, duration(ours[i]), "Trino", duration(theirs[i]), target{atMost: 1.0 / 20})
	}
}

// writers are connections that have prepared one statement, whose parameter is a number.
type writers struct {
	conns []*pgconn.PgConn
	// sent is the last number given out.
	sent atomic.Int64
}

func (c *client) writers(tb testing.TB, statement string) *writers {
	w := new(writers)
	for range 16 {
		conn := c.connect(tb)
		_, err := conn.Prepare(tb.Context(), "write", statement, nil)
		must(tb, err)
		w.conns = append(w.conns, conn)
	}
	return w
}

// run has each connection commit one statement after another, while more holds.
func (w *writers) run(tb testing.TB, more func() bool) {
	var all sync.WaitGroup
	for _, conn := range w.conns {
		all.Go(func() {
			for more() {
				number := strconv.AppendInt(nil, w.sent.Add(1), 10)
				if _, err := conn.ExecPrepared(tb.Context(), "write", [][]byte{number}, nil, nil).Close(); err != nil {
					tb.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
}
