package oracle

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

var prunedStatements = flag.Int("pruned", 240, "how many statements TestPrunedQueries generates")

// newStar has 30 days of sales, enough for every kind of narrowing, and two small tables that they join.
// On the gateway the sales lie in several files and row groups, with deletes.
func newStar(t *testing.T) pair {
	// The cache takes only some of the columns.
	p := connect(t, harness.StartWith(t, harness.Config{Args: []string{"--set", "cache.size=1MB"}}), peer.Postgres(t))
	const sales = `CREATE TABLE sales (id int, shop bigint, sku text, at timestamp, qty numeric(6,2), day date)`
	both := func(sql string) {
		t.Helper()
		if p.agree(t, sql, leniency{}).failed() {
			t.Fatalf("%s failed", sql)
		}
	}
	run(t, p.postgres, sales, leniency{})
	run(t, p.gateway, sales+` PARTITIONED BY (day) TBLPROPERTIES ('orc.row.index.stride'='1000')`, leniency{})
	both(`INSERT INTO sales SELECT n, nullif(n * 7 % 53, 5), 'product-number-' || nullif(n % 1201, 3), CASE WHEN n % 9000 <> 17 THEN timestamp '2026-03-01' + n * interval '72 s' END,
		n * 13 % 997 / 10.0, date '2026-03-01' + n / 1200 FROM generate_series(0, 35999) n`)
	both(`DELETE FROM sales WHERE id % 11 = 0 AND id > 30000`)
	both(`UPDATE sales SET qty = NULL, shop = 3000000000 WHERE id % 5000 = 1`)
	both(`CREATE TABLE days AS SELECT date '2026-02-01' + n AS day, n % 7 AS weekday, n % 7 = 3 AS off, 'day ' || n AS label FROM generate_series(0, 99) n`)
	both(`CREATE TABLE shops AS SELECT nullif(n, 9)::smallint AS shop, n % 4 AS region, 'product-number-' || n * 3 AS sku, date '2026-03-01' + nullif(n % 40, 2) AS day
		FROM generate_series(0, 59) n`)
	both(`CREATE VIEW halves AS SELECT * FROM sales WHERE id % 2 = 0 UNION ALL SELECT * FROM sales WHERE id % 2 = 1`)
	for _, sql := range []string{"CREATE INDEX ON sales (shop)", "CREATE INDEX ON sales (day)", "CREATE INDEX ON sales (sku)", "ANALYZE"} {
		run(t, p.postgres, sql, leniency{})
	}
	return p
}

var partitionsRead = regexp.MustCompile(`Partitions: (\d+) read`)

// TestPruningIsExplained has PostgreSQL check each answer, and EXPLAIN tell how many partitions each scan of the sales reads.
func TestPruningIsExplained(t *testing.T) {
	p := newStar(t)
	for _, c := range [][2]string{
		{"WITH s AS (SELECT * FROM sales) SELECT count(*) FROM s WHERE day = '2026-03-05'", "1"},
		{"WITH s AS (SELECT * FROM sales), d AS (SELECT day, sum(qty) FROM s GROUP BY 1) SELECT * FROM d WHERE day > '2026-03-28'", "2"},
		{"WITH s AS (SELECT * FROM sales) SELECT count(*) FROM s a JOIN s b USING (id) WHERE a.day = '2026-03-05' AND b.day = '2026-03-06'", "2"},
		{"SELECT count(*) FROM (SELECT day, rank() OVER (PARTITION BY day, shop ORDER BY qty) FROM sales) s WHERE day = '2026-03-05' AND rank = 1", "1"},
		{"SELECT count(*) FROM halves WHERE day = '2026-03-05'", "1 1"},
		{"SELECT count(*) FROM sales WHERE day >= timestamptz '2026-03-30 12:00Z' - interval '1 day'", "1"},
		{"SELECT count(*) FROM sales WHERE day >= now() + interval '100 years'", "0"},
		{"SELECT count(*) FROM sales WHERE day = (SELECT max(day) FROM sales)", "1 1"},
		{"SELECT count(*) FROM sales WHERE day > (SELECT max(day) FROM sales) - 3", "1 3"},
		{"SELECT count(*) FROM sales WHERE day = (SELECT day FROM days WHERE label = 'day 2')", "0"},
		{"SELECT count(*) FROM sales JOIN (SELECT min(day) AS day FROM sales) m USING (day)", "1 1"},
		{"SELECT count(*) FROM sales JOIN days USING (day) WHERE weekday = 3", "4"},
		{"SELECT count(*) FROM sales JOIN days USING (day) WHERE label LIKE 'day 4%'", "10"},
		{"SELECT count(*) FROM sales JOIN days USING (day) WHERE off", "4"},
		{"SELECT count(*) FROM sales JOIN days USING (day) WHERE label > 'day 55'", "2"},
		{"SELECT count(*) FROM days LEFT JOIN sales USING (day) WHERE label = 'day 30'", "1"},
		{"SELECT count(*) FROM sales WHERE day IN (SELECT day FROM days WHERE weekday = 3)", "4"},
		{"SELECT count(*) FROM sales s WHERE EXISTS (SELECT FROM days d WHERE d.day = s.day AND weekday = 3)", "4"},
		{"SELECT count(*) FROM sales JOIN (VALUES (date '2026-03-02'), ('2026-03-09')) v (day) USING (day)", "2"},
		{"SELECT id FROM sales ORDER BY day DESC, id LIMIT 10", "1"},
		{"SELECT id FROM sales WHERE shop = 7 ORDER BY day, id LIMIT 30", "2"},
		{"UPDATE sales SET qty = qty FROM days WHERE sales.day = days.day AND label = 'day 30'", "1"},

		// These need every partition.
		{"SELECT count(*) FROM sales LEFT JOIN days ON sales.day = days.day AND weekday = 3", "30"},
		{"SELECT count(*) FROM sales WHERE day NOT IN (SELECT day FROM days WHERE weekday = 3)", "30"},
		{"SELECT count(*) FROM (SELECT day, rank() OVER (ORDER BY qty) FROM sales) s WHERE day = '2026-03-05' AND rank = 1", "30"},
	} {
		p.agree(t, c[0], leniency{})
		for _, explain := range []string{"EXPLAIN ", "EXPLAIN ANALYZE "} {
			plan, _ := run(t, p.gateway, explain+c[0], leniency{})
			var read []string
			for _, match := range partitionsRead.FindAllStringSubmatch(plan.String(), -1) {
				read = append(read, match[1])
			}
			if slices.Sort(read); strings.Join(read, " ") != c[1] {
				t.Errorf("%s%s reads %q partitions, want %s\n%s", explain, c[0], read, c[1], plan)
			}
		}
	}
	for _, sql := range []string{
		"CREATE TABLE totals (shop bigint PRIMARY KEY, n bigint)", "INSERT INTO totals VALUES (7, 0), (14, 0)",
		// The two queries of an upsert share the one in WITH.
		`WITH s AS (SELECT * FROM sales) INSERT INTO totals SELECT DISTINCT shop, 0 FROM s WHERE day = '2026-03-02' AND shop < 9
			ON CONFLICT (shop) DO UPDATE SET n = (SELECT count(*) FROM s)`,
		`WITH s AS (SELECT * FROM sales) INSERT INTO totals SELECT DISTINCT shop + 14, 0 FROM s WHERE shop IS NOT NULL
			ON CONFLICT (shop) DO UPDATE SET n = (SELECT count(*) FROM s WHERE day = '2026-03-02' AND shop = 1)`,
		"SELECT * FROM totals",
		"SELECT min(id::smallint) FROM sales",
		"SET TIME ZONE 'America/New_York'", "SELECT count(*) FROM sales WHERE day < timestamptz '2040-12-31 12:00'",
	} {
		p.agree(t, sql, leniency{})
	}
	for sql, want := range map[string]string{
		"SELECT id FROM sales ORDER BY at DESC NULLS LAST LIMIT 20": "Files: 1 read",
		"SELECT id FROM sales ORDER BY id LIMIT 20":                 "Row groups: 2 read, 1 skipped",
	} {
		p.agree(t, sql, leniency{})
		if plan, _ := run(t, p.gateway, "EXPLAIN ANALYZE "+sql, leniency{}); !strings.Contains(plan.String(), want) {
			t.Errorf("%s: want %s in %s", sql, want, plan)
		}
	}
}

// starGrammar makes queries in which a row that is wrongly skipped changes the answer.
var starGrammar = map[string][]string{
	"statement": {
		"SELECT count(*), sum(s.id), count(o.day) FROM <sales> s <join> <other> o ON <on> WHERE <where>",
		"SELECT count(*), sum(s.id), count(o.day) FROM <other> o <join> <sales> s ON <on> <join> days d ON d.day = <side>.day AND d.weekday < <3> WHERE <where>",
		"SELECT count(*), sum(s.id) FROM <sales> s WHERE <not> EXISTS (SELECT FROM <other> o WHERE <on> AND <ofOther>) AND <ofSales>",
		"SELECT count(*), sum(o.shop) FROM <other> o WHERE <not> EXISTS (SELECT FROM <sales> s WHERE <on> AND <ofSales>) AND <ofOther>",
		"SELECT count(*), sum(s.id) FROM <sales> s WHERE s.day <not> IN (SELECT o.day FROM <other> o WHERE <ofOther>) AND <ofSales>",
		"SELECT o.shop, o.shop IN (SELECT s.shop FROM <sales> s WHERE <ofSales>) FROM <other> o WHERE <ofOther>",
		"SELECT o.shop, (SELECT count(*) FROM sales s WHERE <on> AND <ofSales>) FROM <other> o WHERE <ofOther>",
		"WITH w AS (SELECT * FROM <sales> s) SELECT (SELECT count(*) FROM w s WHERE <ofSales>), count(*), sum(s.id) FROM w s WHERE <ofSales>",
		"WITH w AS (SELECT * FROM <other> o) SELECT (SELECT count(*) FROM w o WHERE <ofOther>), count(*) FROM w o JOIN sales s ON <on> WHERE <where>",
		"SELECT s.id FROM <sales> s WHERE <ofSales> ORDER BY s.<key> <direction>, s.id LIMIT <limit>",
		"SELECT s.id FROM sales s <join> <other> o ON <on> WHERE <where> ORDER BY s.<key> <direction>, s.id LIMIT <limit>",
		"SELECT s.day, count(*) FROM <sales> s WHERE <ofSales> GROUP BY 1 HAVING count(*) % <3> = 0 ORDER BY 1 <direction> LIMIT <3>",
		"SELECT DISTINCT s.<key> FROM <sales> s WHERE <ofSales> ORDER BY 1 <direction> LIMIT <3>",
		"SELECT generate_series(1, s.id % 900 - 897), s.id FROM sales s ORDER BY 2 <direction>, 1 LIMIT 9",
		"SELECT <extreme>(s.<key>) FROM <sales> s WHERE <ofSales>",
	},
	"sales": {
		"sales", "sales", "sales", "halves",
		"(SELECT * FROM sales s WHERE <ofSales>)",
		"(SELECT * FROM sales EXCEPT SELECT * FROM sales s WHERE <ofSales>)",
		"(SELECT row_number() OVER (PARTITION BY <key> ORDER BY id) AS id, shop, sku, at, qty, day FROM sales)",
		"(SELECT min(id) AS id, shop, max(sku) AS sku, min(at) AS at, sum(qty) AS qty, day FROM sales GROUP BY shop, ROLLUP (day))",
		"(SELECT id, o.shop, s.sku, at, qty, o.day FROM sales s <join> shops o ON s.shop = o.shop AND <ofOther>)",
		"(SELECT * FROM sales ORDER BY id <direction> LIMIT 3000)",
	},
	"other": {
		"shops", "shops", "(SELECT * FROM shops o WHERE <ofOther>)",
		"(SELECT shop + 1 AS shop, region, sku || '0' AS sku, day + 1 AS day FROM shops)",
		"(SELECT shop::numeric AS shop, region, sku::varchar(30) AS sku, day::timestamp AS day FROM shops)",
		"(SELECT max(shop) AS shop, region, min(sku) AS sku, max(day) - 12 AS day FROM shops GROUP BY 2)",
		"(SELECT shop, weekday AS region, sku, d.day FROM days d <join> shops o ON d.day = o.day AND <ofOther> WHERE d.weekday < 2)",
	},
	"on":    {"s.shop = o.shop", "s.day = o.day", "s.sku = o.sku", "s.shop = o.shop AND s.day = o.day"},
	"join":  {"JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"},
	"where": {"<ofSales>", "<ofOther>", "<ofSales> AND <ofOther>", "(<ofSales> AND <ofOther> OR <ofSales> AND <ofOther>)"},
	"ofSales": {
		"true", "s.<key> IS <not> NULL", "s.shop <op> <50>", "s.shop IN (<50>, <50>, NULL)", "s.qty <op> <50>.005", "s.id <op> <50>00.5", "s.id % 97 = <50>",
		"s.day <op> <time>", "s.at <op> <time>", "s.sku <op> 'product-number-<50>'", "s.day <op> (SELECT <extreme>(o.day) FROM shops o WHERE <ofOther>)",
		"s.at <op> (SELECT <extreme>(day) FROM sales WHERE shop = <50>)::timestamptz", "(<ofSales> OR <ofSales>)", "<ofSales> AND <ofSales>",
	},
	"ofOther": {"o.region = <3>", "o.shop <op> <50>", "o.sku LIKE '%<3>'", "o.day IS <not> NULL", "o.day <op> <time>", "(<ofOther> OR <ofOther>)", "o.shop IS NULL"},
	// New York's clocks skip from 2:00 to 3:00 on the 8th.
	"time": {
		"date '2026-03-<day>'", "timestamp '2026-03-<day> 0<3>:30'", "timestamptz '2026-03-<day> 00:00'", "timestamptz '2026-03-08 0<3>:10'",
		"timestamptz '2026-03-<day> 0<3>:00Z'", "timestamptz 'infinity'",
	},
	"day":       {"01", "07", "08", "09", "29", "30", "31"},
	"key":       {"id", "shop", "sku", "at", "qty", "day"},
	"side":      {"s", "o"},
	"op":        {"=", "=", "<", "<=", ">", ">="},
	"not":       {"", "NOT"},
	"extreme":   {"min", "max"},
	"direction": {"ASC", "DESC", "ASC NULLS FIRST", "DESC NULLS LAST"},
	"limit":     {"1", "3", "20", "5 OFFSET 1300"},
	"3":         {"1", "2", "3"},
	"50":        {"0", "3", "5", "9", "27", "52", "99"},
}

var starSymbol = regexp.MustCompile(`<\w+>`)

func expandStar(r *rand.Rand, text string) string {
	return starSymbol.ReplaceAllStringFunc(text, func(symbol string) string {
		choices := starGrammar[symbol[1:len(symbol)-1]]
		return expandStar(r, choices[r.IntN(len(choices))])
	})
}

// TestPrunedQueries gives generated joins, subqueries and limits to both servers. The last third also sees the transaction's own changes.
func TestPrunedQueries(t *testing.T) {
	p, r := newStar(t), rand.New(rand.NewPCG(*firstSeed, 1))
	p.agree(t, "SET TIME ZONE 'America/New_York'", leniency{})
	for i := range *prunedStatements {
		if i == *prunedStatements*2/3 {
			for _, sql := range []string{
				"BEGIN", "DELETE FROM sales WHERE id > 35500 OR id < 7", "UPDATE shops SET region = 2 WHERE shop < 5",
				fmt.Sprint("INSERT INTO sales VALUES (-1, 27, 'product-number-9', '2027-01-01', 500, '2026-04-01'), (", 1<<30, ", NULL, NULL, NULL, NULL, NULL)"),
			} {
				p.agree(t, sql, leniency{})
			}
		}
		if sql := expandStar(r, "<statement>"); p.agree(t, sql, leniency{scale: true}).failed() {
			t.Fatalf("PostgreSQL refuses %s", sql)
		}
	}
}
