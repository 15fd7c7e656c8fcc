package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// BenchmarkCatalog looks one table up among many, each time right after another has been altered.
func BenchmarkCatalog(b *testing.B) {
	many := int(10_000 * *scale)
	few, crowded := startGateway(b), startGateway(b)
	for g, tables := range map[*gateway]int{&few: 10, &crowded: many} {
		for first := 0; first < tables; first += 100 {
			var text strings.Builder
			for i := first; i < min(first+100, tables); i++ {
				fmt.Fprintf(&text, "CREATE TABLE t_%d (id int PRIMARY KEY, name text DEFAULT '', n int CHECK (n > 0));", i)
			}
			g.ask(b, text.String()+"SELECT 1")
		}
	}
	for _, c := range []struct {
		work, query string
		answer      int
	}{
		{"A look-up in `pg_class` by name", "SELECT relnatts FROM pg_class WHERE relname = 't_7'", 3},
		{"A table's columns and defaults, as JDBC asks for them", `SELECT count(a.attname) + count(d.adbin) FROM pg_class c
			JOIN pg_attribute a ON a.attrelid = c.oid LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
			LEFT JOIN pg_description s ON s.objoid = c.oid WHERE c.relname LIKE 't_7' AND pg_table_is_visible(c.oid)`, 4},
		{"A table's publications, as psql asks for them", `SELECT count(*) FROM pg_publication_namespace p
			JOIN pg_class c ON c.relnamespace = p.pnnspid WHERE c.oid = 't_7'::regclass AND pg_relation_is_publishable('t_7')`, 0},
	} {
		ask := func(g gateway) func(int) time.Duration {
			return func(turn int) time.Duration {
				g.ask(b, fmt.Sprintf("COMMENT ON TABLE t_0 IS '%d'", turn))
				return timed(func() { expect(b, g, c.query, c.answer) })
			}
		}
		times := inTurns(101, ask(crowded), ask(few))
		report(b, fmt.Sprintf("%s, among %s tables", c.work, grouped(many)), duration(times[0]), "among 10", duration(times[1]), target{atMost: 1.5})
	}
}
