package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// These tell whether two systems hold the same rows.
const (
	lineitemTotals = `SELECT l_returnflag, l_linestatus, l_shipmode, l_shipinstruct, count(*), sum(l_orderkey), sum(l_partkey), sum(l_suppkey),
		sum(l_linenumber), sum(l_quantity), sum(l_extendedprice), sum(l_discount), sum(l_tax), min(l_shipdate), max(l_commitdate),
		max(l_receiptdate), sum(length(l_comment)) FROM lineitem GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4`
	ordersTotals = `SELECT o_orderstatus, o_orderpriority, count(*), sum(o_orderkey), sum(o_custkey), sum(o_totalprice), min(o_orderdate),
		sum(length(o_comment)) FROM orders GROUP BY 1, 2 ORDER BY 1, 2`
)

func BenchmarkCopy(b *testing.B) {
	d, g, postgres := tpch.generate(b, *scale), startGateway(b), startPostgres(b)
	parquet := openParquet(b, d)
	load := func(c *client) func(int) time.Duration {
		return func(int) time.Duration {
			// PostgreSQL logs no rows of a table that is new in the transaction.
			took := timedWrite(func() {
				c.ask(b, "BEGIN")
				c.load(b, d, lineitem)
				c.ask(b, "COMMIT")
			})
			agree(b, c, parquet, lineitemTotals)
			c.ask(b, "DROP TABLE lineitem")
			c.ask(b, "CHECKPOINT")
			return took
		}
	}
	times := inTurns(3, load(g.client), load(postgres))
	report(b, "COPY of lineitem", duration(times[0]), "PostgreSQL, no indexes", duration(times[1]), target{atMost: 1 / 1.5})
}

// BenchmarkChanges gives PostgreSQL no indexes, which it would only have to keep
// up, and no checkpoint, after which it would log each changed page whole.
func BenchmarkChanges(b *testing.B) {
	d, g, postgres := tpch.generate(b, *scale), startGateway(b, noInitiator), startPostgres(b)
	g.load(b, d, orders, lineitem)
	postgres.load(b, d, orders, lineitem)
	measure := func(work, totals string, statement func(c *client, run int) string) {
		change := func(c *client) func(int) time.Duration {
			return func(run int) time.Duration {
				text := statement(c, run)
				if c == postgres {
					postgres.ask(b, "VACUUM ANALYZE")
				}
				return timedWrite(func() { c.ask(b, text) })
			}
		}
		times := inTurns(3, change(g.client), change(postgres))
		agree(b, g, postgres, totals)
		report(b, work, duration(times[0]), "PostgreSQL, no indexes", duration(times[1]), target{atMost: 0.5})
	}

	measure("UPDATE of 10% of lineitem", lineitemTotals, func(_ *client, run int) string {
		return fmt.Sprint("UPDATE lineitem SET l_tax = l_tax + 0.01 WHERE l_partkey % 10 = ", run)
	})

	count, parquet := int(500_000**scale), openParquet(b, d)
	measure(fmt.Sprintf("MERGE of %s rows into orders", grouped(count)), ordersTotals, func(c *client, run int) string {
		// Half of the rows match, all over the table, and half are new.
		path := filepath.Join(b.TempDir(), "changes.csv")
		parquet.ask(b, fmt.Sprintf(`COPY (
			SELECT * EXCLUDE (n) REPLACE (o_orderkey + (n // 3 %% 2) * %d AS o_orderkey, o_totalprice + 1 AS o_totalprice)
			FROM (SELECT *, row_number() OVER (ORDER BY o_orderkey) AS n FROM orders) WHERE n %% 3 = %d) TO %s (HEADER false)`,
			(run+1)*100_000_000, run, quoted(path)))
		c.ask(b, "DROP TABLE IF EXISTS changes")
		c.create(b, d, "changes", orders)
		c.copyIn(b, "changes", path)
		expect(b, c, "SELECT count(*) FROM changes", count)
		return `MERGE INTO orders o USING changes c ON o.o_orderkey = c.o_orderkey
			WHEN MATCHED THEN UPDATE SET o_totalprice = c.o_totalprice, o_orderstatus = 'M'
			WHEN NOT MATCHED THEN INSERT VALUES (c.o_orderkey, c.o_custkey, c.o_orderstatus, c.o_totalprice, c.o_orderdate,
				c.o_orderpriority, c.o_clerk, c.o_shippriority, c.o_comment)`
	})
}

const compactLineitem = "ALTER TABLE lineitem COMPACT 'major' AND WAIT"

// BenchmarkDeltas has 100 commits update a tenth of lineitem, in columns that most queries
// read. It times the compaction of that, and the queries without it. DuckDB gives the new answers.
func BenchmarkDeltas(b *testing.B) {
	d, g := tpch.generate(b, *scale), startGateway(b, noInitiator)
	g.load(b, d, d.tables...)
	const update = "UPDATE lineitem SET l_quantity = l_quantity + 1, l_extendedprice = l_extendedprice + 1, l_shipdate = l_shipdate + 1 WHERE l_partkey % 1000"
	for commit := range 100 {
		g.ask(b, fmt.Sprint(update, " = ", commit))
	}
	native := openNative(b, d)
	native.ask(b, update+" < 100")
	for i, q := range d.queries {
		d.queries[i].answer = native.ask(b, q.text)
	}
	const deleteDeltas = "SELECT count(DISTINCT split_part(path, '/', 1)) FROM sys.files WHERE kind = 'delete_delta' AND state = 'current'"
	expect(b, g, deleteDeltas, 100)

	var compacted gateway
	parquet := openParquet(b, d)
	times := inTurns(3, func(run int) time.Duration {
		if run > 0 {
			compacted.server.Stop()
		}
		compacted = g.clone(b, "the gateway, compacted", noInitiator)
		return timedWrite(func() { compacted.ask(b, compactLineitem) })
	}, func(int) time.Duration {
		path := filepath.Join(b.TempDir(), "lineitem.parquet")
		return timedWrite(func() {
			parquet.ask(b, "COPY (FROM lineitem) TO "+quoted(path))
			file, err := os.Open(path)
			must(b, err)
			must(b, errors.Join(file.Sync(), file.Close()))
		})
	})
	expect(b, compacted, deleteDeltas, 0)
	agree(b, compacted, native, lineitemTotals)
	native.close()
	report(b, "Major compaction of lineitem", duration(times[0]), "DuckDB, Parquet to Parquet", duration(times[1]), target{atMost: 1.5})

	means := d.timeQueries(b, 5, g, compacted)
	report(b, "22 queries after 100 updates", means[0], "the same, compacted", means[1], target{atMost: 1.1})
}
