package trino

import (
	"fmt"
	"path/filepath"
	"slices"

	"acidgate/integration/harness"
	"acidgate/wire/metastore/metastoretest"
)

// besideAnOpenWrite has Trino read the ranges that the initiator makes above the write
// id of a transaction that has spilled, while that is open and after it has committed.
func (p pair) besideAnOpenWrite() {
	const spilled, updates = 100_000, 20
	p.SQL(`CREATE TABLE beside (id int, n int, pad text)
		TBLPROPERTIES ('write.buffer'='true', 'compactorthreshold.hive.compactor.delta.num.threshold'='2')`)
	p.SQL("INSERT INTO beside VALUES (-1, 0, ''), (-2, 0, ''); CHECKPOINT")
	long := metastoretest.Connect(p.t, p.server)
	long.SQL("BEGIN; INSERT INTO beside SELECT i, 1, repeat('x', 1500) || i FROM generate_series(1, %d) i", spilled)
	if staged, _ := filepath.Glob(filepath.Join(p.server.Dir, "warehouse/public.db/beside/_staging_*")); len(staged) == 0 {
		p.t.Fatal("the transaction has not spilled")
	}
	const totals, above = "SELECT count(*), sum(n) FROM beside", "FROM sys.files WHERE table_name = 'beside' AND path !~ '^delta_0000001'"

	// Rows that come and go leave a range of no rows.
	harness.Eventually(p.t, "an empty range", func() bool {
		p.SQL("INSERT INTO beside VALUES (0, 1000, '')")
		p.SQL("DELETE FROM beside WHERE id = 0")
		p.SQL("CHECKPOINT")
		p.Await("SELECT count(*) <= 2 "+above, "t")
		return slices.Equal(p.SQL("SELECT count(*), sum(row_count) %s", above), []string{"1|0"})
	})
	p.both(totals, "2|0")

	for range updates {
		p.SQL("UPDATE beside SET n = n + 1 WHERE id = -1")
		p.SQL("CHECKPOINT")
	}
	p.Await("SELECT count(*) <= 2 "+above, "t")
	p.both(totals, fmt.Sprint("2|", updates))
	long.SQL("COMMIT")
	p.both(totals, fmt.Sprint(2+spilled, "|", updates+spilled))
}
