package bench

import (
	"fmt"
	"testing"
	"time"
)

// indexes are the primary keys, and the usual ones on foreign keys and dates.
const indexes = `
	ALTER TABLE region ADD PRIMARY KEY (r_regionkey);   ALTER TABLE nation ADD PRIMARY KEY (n_nationkey);
	ALTER TABLE supplier ADD PRIMARY KEY (s_suppkey);   ALTER TABLE customer ADD PRIMARY KEY (c_custkey);
	ALTER TABLE part ADD PRIMARY KEY (p_partkey);       ALTER TABLE partsupp ADD PRIMARY KEY (ps_partkey, ps_suppkey);
	ALTER TABLE orders ADD PRIMARY KEY (o_orderkey);    ALTER TABLE lineitem ADD PRIMARY KEY (l_orderkey, l_linenumber);
	CREATE INDEX ON nation (n_regionkey);               CREATE INDEX ON supplier (s_nationkey);
	CREATE INDEX ON customer (c_nationkey);             CREATE INDEX ON partsupp (ps_suppkey);
	CREATE INDEX ON orders (o_custkey);                 CREATE INDEX ON orders (o_orderdate);
	CREATE INDEX ON lineitem (l_partkey, l_suppkey);    CREATE INDEX ON lineitem (l_suppkey);
	CREATE INDEX ON lineitem (l_shipdate)`

// timeEach checks each system's answers, which also warms it. It then times
// the systems in turns, and returns each one's median for each query.
func (d dataset) timeEach(tb testing.TB, runs int, systems ...system) [][]time.Duration {
	d.check(tb, systems...)
	times := make([][]time.Duration, len(systems))
	fmt.Printf("milliseconds of %q\n", systems)
	for _, q := range d.queries {
		var each []func(int) time.Duration
		for _, s := range systems {
			each = append(each, func(int) time.Duration { return timed(func() { s.ask(tb, q.text) }) })
		}
		fmt.Printf("query %2d", q.number)
		for i, median := range inTurns(runs, each...) {
			times[i] = append(times[i], median)
			fmt.Printf(" %9.1f", median.Seconds()*1000)
		}
		fmt.Println()
	}
	return times
}

// timeQueries returns the geometric mean of each system's medians.
func (d dataset) timeQueries(tb testing.TB, runs int, systems ...system) (means []figure) {
	for _, times := range d.timeEach(tb, runs, systems...) {
		means = append(means, duration(geometricMean(times)))
	}
	return means
}

// BenchmarkTPCDS gives the gateway's tables no keys, buckets or partitions.
func BenchmarkTPCDS(b *testing.B) {
	d, g := tpcds.generate(b, *scale), startGateway(b)
	g.load(b, d, d.tables...)
	native := openNative(b, d)
	times := d.timeEach(b, 5, g, native)
	ours, theirs, worst := times[0], times[1], 0
	for i := range ours {
		if ours[i].Seconds()/theirs[i].Seconds() > ours[worst].Seconds()/theirs[worst].Seconds() {
			worst = i
		}
	}
	report(b, "TPC-DS, 99 queries, warm", duration(geometricMean(ours)), native.name, duration(geometricMean(theirs)), target{atMost: 1})
	report(b, fmt.Sprint("TPC-DS, the query with the worst ratio: ", worst+1), duration(ours[worst]), native.name, duration(theirs[worst]), target{atMost: 3})
}

// BenchmarkRemote has MinIO on the same cores.
func BenchmarkRemote(b *testing.B) {
	d := tpch.generate(b, *scale)
	remote, local := onMinIO(b, func(c *client) { c.load(b, d, d.tables...) }, "cache.size=0")
	means := d.timeQueries(b, 5, remote, local)
	report(b, "22 queries, `cache.size=0`, on MinIO", means[0], local.name, means[1], target{atMost: 1.5})
}

func BenchmarkQueries(b *testing.B) {
	const work = "22 queries, warm"
	d, g := tpch.generate(b, *scale), startGateway(b)
	g.load(b, d, d.tables...)

	b.Run("DuckDB", func(sub *testing.B) {
		// Cloning restarts g, whose new connection must outlive this part.
		uncached, parquet, native := g.clone(b, "the gateway without a cache", "cache.size=0"), openParquet(sub, d), openNative(sub, d)
		defer uncached.server.Stop()
		means := d.timeQueries(sub, 5, g, uncached, parquet, native)
		report(sub, work, means[0], parquet.name, means[2], target{atMost: 1})
		report(sub, work, means[0], native.name, means[3], target{atMost: 1})
		report(sub, "22 queries, `cache.size=0`", means[1], parquet.name, means[2], target{atMost: 0.8})
	})
	b.Run("PostgreSQL", func(b *testing.B) {
		postgres := startPostgres(b)
		postgres.load(b, d, d.tables...)
		postgres.ask(b, indexes)
		settle(b, postgres)
		means := d.timeQueries(b, 3, g, postgres)
		report(b, work, means[0], postgres.name, means[1], target{atMost: 1.0 / 5})
	})
	b.Run("Trino", func(b *testing.B) {
		// These two take no turns, since Java goes on compiling and collecting after a query.
		ours := d.timeQueries(b, 3, g)[0]
		trino := startTrino(b, g)
		report(b, work, ours, trino.String(), d.timeQueries(b, 3, trino)[0], target{atMost: 1.0 / 3})
	})
}

// BenchmarkSend times a million rows of lineitem on their way to a client, as text.
func BenchmarkSend(b *testing.B) {
	d, g, postgres := tpch.generate(b, *scale), startGateway(b), startPostgres(b)
	count, path := int(1e6**scale), b.TempDir()+"/rows.csv"
	openParquet(b, d).ask(b, fmt.Sprintf("COPY (FROM lineitem LIMIT %d) TO %s (HEADER false)", count, quoted(path)))
	for _, c := range []*client{g.client, postgres} {
		c.create(b, d, lineitem.name, lineitem)
		c.copyIn(b, lineitem.name, path)
	}
	settle(b, postgres)
	agree(b, g, postgres, "SELECT * FROM lineitem ORDER BY l_orderkey, l_linenumber")

	drain := func(c *client) func(int) time.Duration {
		return func(int) time.Duration {
			return timed(func() {
				result, got := c.conn.ExecParams(b.Context(), "SELECT * FROM lineitem", nil, nil, nil, nil), 0
				for result.NextRow() {
					got++
				}
				if _, err := result.Close(); err != nil || got != count {
					b.Fatalf("%s sent %d rows: %v", c, got, err)
				}
			})
		}
	}
	times := inTurns(5, drain(g.client), drain(postgres))
	report(b, fmt.Sprintf("Sending %s rows", grouped(count)), duration(times[0]), postgres.name, duration(times[1]), target{atMost: 1})
}
