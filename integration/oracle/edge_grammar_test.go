package oracle

import "maps"

// extremesTable holds the values at which an optimizer's algebra stops being true.
const extremesTable = `CREATE TABLE edge (k int, f float8, r real, n numeric(6,2), b bigint, ts timestamp, d date, s text, l int[], j jsonb);
INSERT INTO edge VALUES
  (1, 'NaN', 'NaN', 1.5, 9007199254740993, 'infinity', 'infinity', 'a', '{1,NULL}', '1'),
  (2, 'Infinity', 0.1, -1.5, -3, '-infinity', '-infinity', 'a%', '{1}', '1.0'),
  (3, '-Infinity', 1.5, 2.5, 3, '2026-01-01', '2026-01-01', '', '{}', '[1]'),
  (4, '-0', 0, 0, 0, '2025-12-31 23:59:59.999999', '2025-12-31', 'ab', '{NULL}', 'null'),
  (5, 0.1, -2.5, 0.01, 1, '2026-01-31 12:00', '2026-01-31', 'é', '{1,2}', '{"a": 1}'),
  (6, 2.5, 16777216, 999.99, 2, '0001-01-01 12:00 BC', '0001-12-31 BC', 'B', '{1,NULL}', '{"a": 1.00}'),
  (7, -1.5, 1, 1, -1, '1969-12-31 23:59:59.5', '2024-02-29', 'a_', '{2}', '"a"'),
  (8, 1, 2.5, -0.5, 9007199254740992, '2026-02-28 00:00:01', '2026-02-28', 'a ', '{NULL,1}', '2'),
  (9, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`

// The symbol "edge" of queries compares values of each type, as a result, a filter, a join and a key.
func init() {
	maps.Copy(queries, grammar{
		"edge": {
			"SELECT $a.k, «e-test $a», «e-test $a» FROM edge $a", "SELECT $a.k FROM edge $a WHERE «e-test $a»",
			"SELECT $a.k FROM edge $a WHERE «e-test $a» AND «e-test $a»",
			"SELECT $a.k, $b.k FROM edge $a «join» edge $b ON «e-pair $a $b»",
			"SELECT $a.k, $b.k FROM edge $a «join» edge $b ON «e-pair $a $b» AND «e-pair $a $b» WHERE «e-test $a $b»",
			"SELECT $a.k, «e-subtest $a» FROM edge $a", "SELECT $a.k FROM edge $a WHERE «e-subtest $a»",
			"SELECT array_agg($a.k ORDER BY $a.k) FROM edge $a GROUP BY «e-value $a»",
			"SELECT $a.k, rank() OVER (ORDER BY «e-value $a» «dir»), count(*) OVER (PARTITION BY «e-value $a») FROM edge $a",
			"SELECT $a.k FROM edge $a ORDER BY «e-value $a» «dir», $a.k «limit»", "SELECT count(DISTINCT «e-value $a») FROM edge $a",
		},
		"e-value": {"«e-float»", "«e-exact»", "«e-time»", "«e-text»", "«e-list»", "@.j", "ROW(@.l, @.k % 2)"},
		"e-test": {
			"«e-float» «same» «e-number»", "«e-exact» «same» «e-number»", "«e-number» «cmp» «e-exact»", "«e-float» «cmp» 'NaN'", "«e-time» «same» «e-moment»",
			"«e-time» «not» BETWEEN «e-moment» AND «e-moment»", "«e-text» «same» «e-word»", "«e-text» «not» LIKE «e-word»", "«e-list» «same» «e-array»",
			"«e-exact» «not» IN («e-number», «e-number», «e-number», 7, 8, 9, 10)", "«e-float» «not» IN («e-number», 'NaN')", "«e-list» «not» IN («e-array», «e-array»)",
			"strpos(«e-text», «e-word») «cmp» 1", "«e-value» IS «not» NULL", "«e-pair»", "",
			"(«e-test» AND «e-test»)", "(«e-test» OR «e-test»)", "NOT («e-test»)", "((«e-test») IS «not» FALSE)",
		},
		"e-pair": {
			"<.f «same» >.f", "<.r «same» >.f", "<.n «same» >.b", "<.b «same» >.f", "<.ts «same» >.d", "<.s «same» >.s", "<.l «same» >.l", "<.j «same» >.j",
			"(<.l, <.b) «same» (>.l, >.b)", "<.k «cmp» >.k", "<.n «not» BETWEEN >.b AND >.k",
		},
		"e-subtest": {
			"«not» EXISTS (SELECT FROM edge $a WHERE $a.k <> @.k AND «e-tie $a»)", "(SELECT count(*) FROM edge $a WHERE «e-tie $a») «cmp» «small»",
			"@.f «cmp» «any» (SELECT «e-float $a» FROM edge $a WHERE «e-test $a»)", "@.l «cmp» «any» (SELECT «e-list $a» FROM edge $a WHERE «e-test $a»)",
			"@.l «not» IN (SELECT $a.l FROM edge $a WHERE «e-tie $a»)", "@.j «cmp» «any» (SELECT $a.j FROM edge $a WHERE «e-test $a»)",
			"@.n «cmp» «any» (SELECT «e-exact $a» FROM edge $a WHERE «e-tie $a»)", "(SELECT min($a.k) FROM edge $a WHERE $a.f::text = @.f::text AND «e-tie $a») = @.k",
		},
		"e-tie": {"@.f «same» ^.f", "@.l «same» ^.l", "@.j «same» ^.j", "@.ts «same» ^.d", "@.k «cmp» ^.k", "@.n «same» ^.n"},

		"e-number": {"0", "1", "-1", "2", "3", "0.1", "1.5", "-1.5", "2.5", "0.1::real", "1e0::float8", "9007199254740993", "16777217", "2026"},
		"e-float": {
			"@.f", "@.r", "@.b::float8", "@.n::float8", "date_part('year', @.ts)", "date_part('month', @.d)", "",
			"(-«e-float»)", "(«e-float» + 1)", "(1 - «e-float»)", "(«e-float» * 0)", "(«e-float» * -2)", "(«e-float» / 3)", "abs(«e-float»)", "floor(«e-float»)",
			"ceil(«e-float»)", "round(«e-float»)", "«e-float»::real", "greatest(«e-float», 1)", "coalesce(«e-float», 0)", "sqrt(abs(«e-float»))",
		},
		"e-exact": {
			"@.n", "@.b", "@.k", "@.n::int", "length(@.s)", "",
			"(-«e-exact»)", "(«e-exact» + 1)", "(2 - «e-exact»)", "(«e-exact» * 0)", "(«e-exact» * -2)", "(«e-exact» * 1.5)", "(@.b / 2)", "(«e-exact» % 2)", "abs(«e-exact»)",
			"floor(«e-exact»)", "round(«e-exact», 1)", "«e-exact»::numeric(24,0)", "«e-exact»::bigint", "least(«e-exact», 2)", "nullif(«e-exact», 0)",
		},
		"e-moment": {
			"timestamp '2026-01-01'", "timestamp '2026-01-31 12:00'", "timestamp '2025-12-31 23:59:59.999999'", "date '2026-01-01'", "date '2026-02-28'",
			"timestamp 'infinity'", "date '-infinity'", "timestamptz '2026-02-01'", "timestamp '1969-12-31 23:59:59'",
		},
		"e-time": {
			"@.ts", "@.d", "",
			"«e-time»::date", "«e-time»::timestamp", "date_trunc('«e-unit»', «e-time»)", "date_trunc('«e-unit»', «e-time»::timestamp)", "(@.d + 1)",
			"(«e-time» + interval '1 month')", "(«e-time» - interval '12 hours')", "least(«e-time», «e-moment»)",
		},
		"e-unit":  {"year", "quarter", "month", "week", "day", "hour", "second"},
		"e-word":  {"'a'", "''", "'a%'", "'%'", "'a_'", "'%b'", "'_'", "'é'", "'ab'"},
		"e-text":  {"@.s", "", "left(«e-text», «small»)", "substr(«e-text», 1, 2)", "lower(«e-text»)", "(«e-text» || '')", "replace(«e-text», '', 'x')", "«e-text»::varchar(1)"},
		"e-array": {"ARRAY[1]", "ARRAY[1, NULL]", "ARRAY[1, 2]", "'{}'::int[]", "ARRAY[NULL::int]"},
		"e-list":  {"@.l", "@.l", "ARRAY[1, @.l[2]]", "(@.l || 1)"},
	})
}
