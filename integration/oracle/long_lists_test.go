package oracle

import (
	"strings"
	"testing"
)

// TestLongListsOfLiterals covers the lists that the gateway binds without an expression for each item.
func TestLongListsOfLiterals(t *testing.T) {
	p := newPair(t)
	long := func(pattern string) string { return repeated(10_001, pattern, ",") }
	for _, sql := range []string{
		"CREATE TABLE k (a int, b bigint, s char(4), v varchar(9), n numeric(8,2), w numeric(38,2), r real, f float8, d date, i int)",
		`INSERT INTO k VALUES (1, 1, '1', '1 ', 1.5, 1e30, 0.1, '-0', '2020-01-02', 1440), (20000, 5000000000, 'x', '7', 2.55, 7.5, 3.5, 'NaN', '2021-01-01', -1),
			(-3, NULL, NULL, NULL, 100, 0, NULL, 7.5, NULL, NULL), (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`,
		"SELECT a, a IN (" + long("#") + "), a NOT IN (" + long("-#") + ", NULL), b IN (" + long("#") + ", 5000000000) FROM k",
		"SELECT a, s IN (" + long("'# '") + "), v IN (" + long("'#'") + "), v NOT IN (" + long("'# '::text") + ") FROM k",
		"SELECT a, n IN (" + long("#.500") + ", 100), a IN (" + long("#.0") + "), n IN (" + long("'#.55'") + ", '0.001'), w IN (" + long("#.5") + ", 1e30) FROM k",
		"SELECT a, r IN (" + long("#.1") + "), f IN (" + long("#") + ", 'NaN'), a IN (1.5::real, " + long("#") + ") FROM k",
		"SELECT a, d IN (" + long("'2020-01-02'") + "), i * interval '1 min' IN ('24 hours', " + long("'# min'::interval") + ") FROM k",
		"SELECT a FROM k WHERE a IN (" + long("#") + ", a) AND 5 IN (" + long("#") + ")",
		"SELECT a, a IN (b, " + repeated(1500, "#2", ",") + "), s NOT IN (" + repeated(1500, "'# '", ",") + "), n IN (NULL, " + repeated(1500, "#.5", ",") + ") FROM k",
		"SELECT a IN (" + long("#") + "), count(*) FROM k GROUP BY a IN (" + long("#") + ")",
		"SELECT a, a = ANY (ARRAY[" + long("#") + "]), b <> ALL ('{" + long("#") + ",NULL}'), v = ANY (ARRAY[" + long("#") + "]::text[]) FROM k",
		"SELECT cardinality(x), x[3], x[10002], pg_typeof(x)::text FROM (SELECT ARRAY[" + long("#") + ", 0.25] x) t",
		"SELECT count(*), sum(column1), max(column2), sum(column3), count(column4), md5(string_agg(column2, '')) FROM (VALUES " + long("(#, 'v#', #.25, NULL)") + ", (5000000000, E'\\n', '0.125', 1)) v",
		"SELECT count(*), sum(x * n), max(y), count(y) FROM unnest(ARRAY[" + long("#") + ", 7], ARRAY[" + long("'v#'") + "]) WITH ORDINALITY u(x, y, n)",

		"CREATE TABLE filled (id serial, a int UNIQUE CHECK (a >= 0), s varchar(6) DEFAULT 'none', n numeric, m numeric(9,1), absent date, z int DEFAULT 7)",
		"INSERT INTO filled (a, s, n, m) VALUES (20000, DEFAULT, 1, DEFAULT), (20001, DEFAULT, NULL, 1), " + long("(#, 'v#', #.5, #.25)") + ", (20002, DEFAULT, 0.125, '1'), (20003, DEFAULT, 2, DEFAULT)",
		"INSERT INTO filled (a, s) VALUES " + long("(#, 'w#')") + " ON CONFLICT (a) DO UPDATE SET s = excluded.s WHERE excluded.a < 5",
		"SELECT count(*), sum(id::bigint * a), md5(string_agg(s, '' ORDER BY a)), sum(n), sum(m), count(m), count(absent), sum(z) FROM filled",
		"CREATE VIEW listed AS SELECT a FROM k WHERE d IN (" + long("'2020-01-02'") + ")",
		"SELECT * FROM listed",

		"error: INSERT INTO filled (s) VALUES " + long("('v#')") + ", ('too long'), ('a'), ('b')",
		"error: INSERT INTO filled (z, s) VALUES " + long("(#, 'a')") + ", (1), (1), (1), (1)",
		"error: SELECT a IN (" + long("#") + ", 'x', 1, 2) FROM k",
		"error: SELECT a IN (" + long("#") + ", true, 1, 2) FROM k",
		"error: SELECT ARRAY[" + long("#") + ", true, 1, 2]",
		"error: VALUES " + long("(#)") + ", (true), (1)",
	} {
		sql, fails := strings.CutPrefix(sql, "error: ")
		if o := p.agree(t, sql, leniency{scale: true}); o.failed() != fails {
			t.Errorf("%.200s: %.200s", sql, o)
		}
	}
	p.agree(t, "SELECT a FROM k WHERE b = ANY ($1) OR a IN ("+long("#")+", $2, 1, 2, 3)", leniency{}, []byte("{"+long("500000000#")+"}"), []byte("-3"))
}
