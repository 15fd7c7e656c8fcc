package clients

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

const lookedUp = `CREATE TABLE orders (id int PRIMARY KEY); CREATE VIEW recent AS SELECT id FROM orders;
	CREATE TABLE line_items (id serial PRIMARY KEY, of int REFERENCES orders NOT ENFORCED, n int NOT NULL DEFAULT 1 CHECK (n > 0));
	COMMENT ON COLUMN line_items.n IS 'how many'; CREATE TABLE "té1" (id int)`

func manyTables(first, end int) string {
	var text strings.Builder
	for i := first; i < end; i++ {
		fmt.Fprintf(&text, "CREATE TABLE t_%d (id int PRIMARY KEY, n int DEFAULT 1 CHECK (n > 0));", i)
	}
	return text.String()
}

// builtRows matches the rows that a system relation gave, and those that its filter dropped.
var builtRows = regexp.MustCompile(`Scan on (?:pg_catalog|information_schema)\.\w+ .*rows=(\d+) loops|Removed by Filter: (\d+)`)

// A look-up gives PostgreSQL's rows, and builds no more among many tables than among few.
func catalogLookups(t *testing.T) {
	address := peer.Postgres(t)
	postgres := side{parse(t, address), harness.PostgresClients(t, address)}
	server := harness.Start(t)
	gateway := side{parse(t, server.URL()), server.Clients()}
	gateway.must(t, lookedUp+";"+manyTables(0, 10))
	postgres.must(t, strings.ReplaceAll(lookedUp, " NOT ENFORCED", "")+";"+manyTables(0, 60))
	sorted := func(s side, query string) string {
		query = strings.ReplaceAll(query, "$oid", s.must(t, "SELECT 'line_items'::regclass::oid"))
		return strings.Join(slices.Sorted(strings.SplitSeq(s.must(t, query), "\n")), "\n")
	}
	built := func(query string) (rows int) {
		for _, found := range builtRows.FindAllStringSubmatch(sorted(gateway, "EXPLAIN ANALYZE "+query), -1) {
			n, _ := strconv.Atoi(found[1] + found[2])
			rows += n
		}
		return rows
	}
	queries := slices.DeleteFunc(strings.Split(read(t, "lookups.sql"), "\n"), func(line string) bool { return line == "" || line[0] == '-' })
	amongFew := make([]int, len(queries))
	for i, query := range queries {
		amongFew[i] = built(strings.TrimPrefix(query, "!"))
	}
	gateway.must(t, manyTables(10, 60))
	for i, query := range queries {
		query, readsAll := strings.CutPrefix(query, "!")
		expect(t, query, sorted(gateway, query), sorted(postgres, query))
		if rows := built(query); !readsAll && rows != amongFew[i] {
			t.Errorf("%s\nbuilds %d rows, and among fewer tables %d:\n%s", query, rows, amongFew[i], gateway.ask("EXPLAIN ANALYZE "+query))
		}
	}
	if built("SELECT FROM pg_class WHERE relname LIKE '%items'") < 60 {
		t.Error("the rows of a whole relation are not counted")
	}
}
