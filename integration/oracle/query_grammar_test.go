package oracle

// queries nests relations that all have the columns x int, y int, s text and d date.
//
// Each statement has one right answer and no error. So whatever picks rows by their
// order sorts by every column, a block has one such window at most, a scalar subquery
// has one row at most, and an aggregate reads a column of its own block.
var queries = grammar{
	"statement": {"«select»", "«select»", "«select»", "«select»", "«select»", "«select»", "«change»", "«change»", "«edge»"},
	"select": {
		"«query»", "«query»", "«query»", "«query»",
		"SELECT * FROM «rel» $a WHERE «subtest $a»", "SELECT $a.x, $a.s, «subtest $a» FROM «rel» $a", "SELECT $a.y, «scalar $a» FROM «rel» $a",
		"SELECT count(*) FROM («query») $a", "SELECT DISTINCT $a.x FROM («query») $a", "SELECT $a.y FROM («query») $a WHERE «test $a»",
		"SELECT $a.s, «agg $a» FROM («query») $a GROUP BY 1",
		"SELECT «agg $a», «agg $a», «listagg $a» FROM «rel» $a", "SELECT $a.x, «listagg $a» FROM «rel» $a GROUP BY 1",
	},
	"change": {
		"DELETE FROM «table» $a WHERE «subtest $a»", "DELETE FROM «table» $a WHERE «test $a» RETURNING «row $a»",
		"DELETE FROM «table» $a USING «rel» $b WHERE «on $a $b» AND «test $a $b»",
		"UPDATE «table» $a SET y = «scalar $a» WHERE «test $a»", "UPDATE «table» $a SET y = «int $a», s = «text $a» WHERE «subtest $a» RETURNING *",
		"UPDATE «table» $a SET (y, s) = (SELECT «agg $b» + 1, max($b.s) FROM «rel» $b WHERE $b.x «cmp» $a.y) WHERE «test $a»",
		"UPDATE «table» $a SET y = «int $a $b» FROM «keyed» $b WHERE $a.x = $b.x AND «test $a $b»",
		"MERGE INTO «table» $a USING «keyed» $b ON $a.x = $b.x AND «test $a $b» «matched $a $b» «unmatched $b»",
		"MERGE INTO «table» $a USING «keyed» $b ON $a.y = $b.x «matched $a $b» «unmatched $b»",
		"INSERT INTO «table» SELECT * FROM («query») $a",
	},
	"matched": {
		"WHEN MATCHED THEN UPDATE SET y = «int»", "WHEN MATCHED AND «subtest» THEN DELETE",
		"WHEN MATCHED AND «test» THEN DO NOTHING WHEN MATCHED AND «test» THEN DELETE WHEN MATCHED THEN UPDATE SET y = «scalar», s = «text»",
	},
	"unmatched": {" ", "WHEN NOT MATCHED THEN INSERT VALUES («int», «int», «text», @.d)", "WHEN NOT MATCHED AND «subtest» THEN INSERT (x) VALUES (@.y)"},

	"table": {"t0", "t1", "t2", "t3"},
	"rel":   {"«table»", "", "(«query»)", "(«query»)", "«table»"},
	// keyed has no two rows with one x.
	"keyed": {
		"(SELECT DISTINCT ON (x) * FROM «rel» $a ORDER BY x, y «dir», s, d)",
		"(SELECT x, «agg $a» AS y, min(s) AS s, max(d) AS d FROM «rel» $a GROUP BY x)",
	},
	"row": {
		"@.x, @.y, @.s, @.d", "@.y AS x, @.x AS y, @.s, @.d", "",
		"«int» AS x, @.y, @.s, @.d", "@.x, «int» AS y, @.s, @.d", "@.x, @.y, «text» AS s, «date» AS d", "@.x, «scalar» AS y, @.s, @.d", "@.x, @.y, @.s, @.d",
	},
	"query": {
		"SELECT «row $a» FROM «rel» $a", "SELECT «row $a» FROM «rel» $a WHERE «test $a»", "SELECT * FROM «rel» $a WHERE «subtest $a»",
		"SELECT DISTINCT «row $a» FROM «rel» $a", "SELECT DISTINCT $a.x, 1 AS y, «text $a» AS s, NULL::date AS d FROM «rel» $a",
		"SELECT DISTINCT ON (x) * FROM «rel» $a WHERE «test $a» ORDER BY x «dir», y «dir», s, d",
		"SELECT DISTINCT ON (s, y) * FROM «rel» $a ORDER BY s, y, d «dir», x «limit»",
		"SELECT * FROM «rel» $a ORDER BY «order $a» «limit»", "SELECT * FROM «rel» $a ORDER BY x «dir» FETCH FIRST 2 ROWS WITH TIES",
		"«joined»", "«joined»", "«joined»", "«joined»", "«lateral»", "«lateral»", "«grouped»", "«grouped»", "«grouped»",
		"«windowed»", "«windowed»", "«expanded»", "«combined»", "«combined»",
	},
	"joined": {
		"SELECT «row $a $b» FROM «rel» $a «join» «rel» $b ON «on $a $b»",
		"SELECT «row $a $b» FROM «rel» $a «join» «rel» $b ON $a.x = $b.x AND «test $a $b»",
		"SELECT «row $a $b» FROM «rel» $a «join» «rel» $b ON «on $a $b» WHERE «test $a $b»",
		"SELECT $a.* FROM «rel» $a LEFT JOIN «rel» $b ON $a.x = $b.y WHERE $b.«column» IS NULL",
		"SELECT $a.* FROM «rel» $a LEFT JOIN «keyed» $b ON $a.y = $b.x",
		"SELECT $a.* FROM «rel» $a «join» «rel» $b ON $a.x = $b.x ORDER BY «order $a» «limit»",
		"SELECT «row $a $b» FROM «rel» $a, «rel» $b WHERE «on $a $b» AND «test $a $b»",
		"SELECT «row $a $b» FROM «rel» $a FULL JOIN «rel» $b ON $a.x = $b.y WHERE «test $a $b»",
		"SELECT «row $a $b» FROM «rel» $a FULL JOIN «rel» $b ON $a.x = $b.x AND $a.«column» IS NOT NULL AND $a.y «cmp» $b.y",
		"SELECT x, $b.y, s, $a.d FROM «rel» $a «outer» «rel» $b USING (x, s)",
		"SELECT «row $a $b $c» FROM «rel» $a «join» «rel» $b ON $a.x = $b.x «join» «rel» $c ON $c.y = $b.y WHERE «test $a $b $c»",
		"SELECT «row $a $b $c» FROM «rel» $a «join» («rel» $b «outer» «rel» $c ON $b.x = $c.x) ON «on $a $b $c»",
	},
	"lateral": {
		"SELECT «row $a $b» FROM «rel» $a, LATERAL («correlated $a») $b",
		"SELECT «row $a $b» FROM «rel» $a LEFT JOIN LATERAL («correlated $a») $b ON true",
		"SELECT «row $a $b» FROM «rel» $a LEFT JOIN LATERAL («correlated $a») $b ON «on $a $b»",
	},
	"correlated": {
		"SELECT «row $a» FROM «rel» $a WHERE «link $a»", "",
		"SELECT * FROM «rel» $a WHERE «link $a» ORDER BY «order $a» «limit»",
		"SELECT «agg $a» AS x, «agg $a» AS y, min($a.s) AS s, @.d FROM «rel» $a WHERE «link $a»",
		"SELECT $a.x, «agg $a» + @.y AS y, max($a.s) AS s, @.d FROM «rel» $a WHERE «link $a» GROUP BY «keys $a»",
		"SELECT $a.x, («window $a»)::int AS y, $a.s, $a.d FROM «rel» $a WHERE «link $a»",
		"SELECT DISTINCT ON (x) * FROM «rel» $a WHERE «link $a» ORDER BY x, y «dir», s, d",
		"SELECT «row $a $b» FROM «rel» $a «join» «rel» $b ON $a.x = $b.x AND «link $a $b»",
		"SELECT «row $a $b» FROM «rel» $a «join» «rel» $b ON $a.x = $b.y WHERE «link $a $b»",
		"SELECT «row» «setop» SELECT * FROM «rel» $a", "(«correlated») «setop» («correlated»)",
		"SELECT * FROM («query») $a WHERE «link $a»", "«query»",
	},
	"grouped": {
		"SELECT $a.x, «agg $a» AS y, min($a.s) AS s, max($a.d) AS d FROM «rel» $a GROUP BY «keys $a»",
		"SELECT «agg $a» AS x, «agg $a» AS y, max($a.s) AS s, min($a.d) AS d FROM «rel» $a WHERE «test $a»",
		"SELECT $a.x, «agg $a» AS y, $a.s, min($a.d) AS d FROM «rel» $a GROUP BY «cube $a» HAVING «agg $a» «cmp» «small»",
		"SELECT $a.x, grouping($a.x, $a.s) AS y, $a.s, max($a.d) AS d FROM «rel» $a GROUP BY «cube $a»",
		"SELECT $a.x, «agg $a $b» AS y, min($b.s) AS s, max($a.d) AS d FROM «rel» $a «join» «rel» $b ON $a.y = $b.x GROUP BY $a.x",
		"SELECT $a.x, (SELECT «agg $b» FROM «rel» $b WHERE $b.y «cmp» $a.x) AS y, min($a.s) AS s, max($a.d) AS d FROM «rel» $a GROUP BY «keys $a»",
		"SELECT $a.x, (sum(count(*)) OVER (ORDER BY $a.x «dir»))::int AS y, min($a.s) AS s, max($a.d) AS d FROM «rel» $a GROUP BY $a.x",
		"SELECT $a.* FROM «table» $a JOIN (SELECT x, «agg $b» AS y FROM «table» $b GROUP BY x) $c ON $a.x = $c.x AND $a.y «cmp» $c.y",
		// big has more rows than one of the engine's vectors.
		"SELECT $a.x, «plainagg $a» % 7 AS y, min($a.s) AS s, max($a.d) AS d FROM big $a WHERE «plain $a» GROUP BY $a.x",
	},
	"windowed": {
		"SELECT $a.x, («window $a»)::int AS y, $a.s, $a.d FROM «rel» $a",
		"SELECT («peers $a»)::int AS x, («window $a»)::int AS y, $a.s, $a.d FROM «rel» $a WHERE «test $a»",
		"SELECT * FROM (SELECT $a.x, («window $a»)::int AS y, $a.s, $a.d FROM «rel» $a) $b WHERE «test $b»",
		"SELECT x, y, s, d FROM (SELECT *, row_number() OVER («partition $a» ORDER BY «order $a») AS n FROM «rel» $a) $b WHERE n «cmp» «small»",
	},
	"expanded": {
		"SELECT $a.x, «set $a» AS y, $a.s, $a.d FROM «rel» $a", "SELECT «set $a» AS x, «set $a» AS y, $a.s, $a.d FROM «rel» $a WHERE «test $a»",
		"SELECT DISTINCT $a.x, «set $a» AS y, $a.s, $a.d FROM «rel» $a",
		"SELECT $a.x, unnest(array_agg($a.y)) AS y, min($a.s) AS s, max($a.d) AS d FROM «rel» $a GROUP BY $a.x",
		"SELECT $a.x, $b.y, $a.s, $a.d FROM «rel» $a, «set $a» $b(y)",
		"SELECT $b.n::int AS x, $b.y, $a.s, $a.d FROM «rel» $a LEFT JOIN «set $a» WITH ORDINALITY $b(y, n) ON $b.y «cmp» $a.x",
		"SELECT $a.x, «set $a» AS y, $a.s, $a.d FROM «rel» $a ORDER BY 1, 2 «dir», 3, 4 «limit»",
	},
	"combined": {
		"(«query») «setop» («query»)", "SELECT * FROM «rel» $a «setop» SELECT «row $b» FROM «rel» $b",
		"WITH $c AS («query») SELECT «row $a $b» FROM $c $a «join» $c $b ON «on $a $b»",
		"WITH $c AS («query») SELECT * FROM $c $a WHERE «test $a» «setop» SELECT * FROM $c $b WHERE «test $b»",
		"WITH $c AS («query») SELECT * FROM $c $a WHERE $a.y «cmp» (SELECT «plainagg $b» FROM $c $b WHERE $b.x «cmp» $a.x)",
		"WITH RECURSIVE $c AS (SELECT * FROM «rel» $a UNION SELECT $b.y, $c.x, $b.s, $c.d FROM $c JOIN «table» $b ON $b.x = $c.y) SELECT * FROM $c",
		"SELECT * FROM (VALUES (1, 1, 'a', NULL::date), (NULL, «small», 'b', '2026-01-02'), (2, NULL, NULL, NULL)) $a(x, y, s, d) WHERE «test $a»",
	},

	"column": {"x", "y", "s", "d"},
	"small":  {"0", "1", "2", "3"},
	"cmp":    {"=", "=", "<>", "<>", "<", "<=", ">", ">="},
	"same":   {"«cmp»", "«cmp»", "«cmp»", "«cmp»", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"},
	"not":    {" ", "NOT"},
	"any":    {"ANY", "ALL"},
	"dir":    {"ASC", "DESC", "NULLS FIRST", "DESC NULLS LAST"},
	"join":   {"JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN"},
	"outer":  {"LEFT JOIN", "RIGHT JOIN", "FULL JOIN"},
	"setop":  {"UNION", "UNION ALL", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"},
	"limit":  {"LIMIT 1", "LIMIT «small»", "LIMIT 4", "LIMIT 3 OFFSET «small»", "OFFSET «small»"},
	"order":  {"@.x «dir», @.y «dir», @.s, @.d", "@.s «dir», @.d «dir», @.y, @.x", "@.y «dir», @.d, @.x «dir», @.s"},
	"keys":   {"@.x", "@.x", "@.x, @.s", "ROLLUP (@.x)", "CUBE (@.x, @.y)", "@.x, @.x + 1"},
	"cube":   {"@.x, @.s", "ROLLUP (@.x, @.s)", "CUBE (@.x, @.s)", "GROUPING SETS ((@.x), (@.s), (@.x))", "@.s, ROLLUP (@.x)"},
	"set":    {"unnest(ARRAY[@.x, @.y])", "generate_series(1, @.y % 4)", "generate_series(@.x % 4, 2)", "unnest(ARRAY[1, NULL, 1])"},

	"int": {
		"@.x", "@.y", "?.x", "?.y", "«small»", "",
		"(«int» + «int»)", "(«int» - «small»)", "(-«int» * 2)", "(«int» % 2)", "(6 / nullif(«int», 0))", "coalesce(«int», «int»)", "nullif(«int», «int»)",
		"CASE WHEN «test» THEN «int» END", "CASE WHEN «test» THEN «int» ELSE «int» END", "CASE «int» WHEN 1 THEN «int» ELSE «small» END",
		"greatest(«int», «int»)", "least(«int», «small»)", "length(«text»)", "(«test»)::int", "((«date» - «date») % 5)", "NULL::int", "«scalar»", "«scalar»",
	},
	"text": {
		"@.s", "?.s", "'a'::text", "",
		"(«text» || «text»)", "coalesce(«text», 'b')", "«int»::text", "left(«text», 1)", "concat(«text», «int»)", "reverse(«text»)",
		"(SELECT max($a.s) FROM «rel» $a WHERE «link $a»)",
	},
	"date": {"@.d", "?.d", "date '2026-01-02'", "", "(«date» + «int» % 9)", "date_trunc('month', «date»)::date", "coalesce(«date», «date»)"},

	// plain compares columns of the innermost block with constants, as a scan can.
	"plain": {
		"@.x «same» «small»", "«small» «cmp» @.y", "@.«column» IS «not» NULL", "@.x «not» IN (1, 3)", "@.y «not» IN (0, 2, NULL)", "@.s «cmp» 'ab'",
		"@.d «cmp» '2026-01-02'", "@.x «not» BETWEEN 1 AND 2", "@.s «not» LIKE 'a%'", "@.y «cmp» 1.5",
	},
	"on": {
		"«pair»", "<.x = >.y", "<.x = >.x AND «pair»", "«pair» AND «pair»", "(«pair» OR «pair»)", "«pair» AND «plain»", "«pair» AND «pair» AND «pair»", "",
		"«pair» AND «test»", "<.y = >.x AND «test»", "«test»",
	},
	"pair": {"<.x «same» >.x", "<.x «same» >.y", ">.y «same» <.y", "<.s «same» >.s", "<.d «same» >.d"},
	// link ties a subquery to a block around it.
	"link": {
		"@.x «cmp» ^.y % 2", "^.x > 1 AND @.y = abs(^.y)", "@.x = coalesce(^.x, ^.y) AND @.s <> lower(^.s)",
		"«tie»", "@.x = ^.x", "«tie» AND «tie»", "«ties»", "«ties»", "«ties»", "",
		"«link» AND «test»", "(«link» OR «test»)", "«tie» AND «tie» AND «tie»", "«ties»", "«ties»", "«tie» AND «subtest»",
	},
	// ties compare different columns, so that they seldom contradict each other.
	"ties": {
		"@.x = ^.x AND @.y «cmp» ^.y", "@.x = ^.x AND @.s «same» ^.s", "@.y «cmp» ^.y AND @.s «cmp» ^.s", "@.d «cmp» ^.d AND ^.x «same» @.x",
		"@.x = ^.x AND @.d «cmp» ^.d AND @.s «cmp» ^.s", "@.x «same» ^.x AND @.y «cmp» ^.y AND @.d «same» ^.d",
	},
	"tie": {"@.x «same» ^.x", "@.y «same» ^.y", "^.x «same» @.y", "@.s «same» ^.s", "@.d «same» ^.d", "@.x + 1 «cmp» ^.y", "^.y «same» «small»"},
	"test": {
		"«plain»", "«plain»", "«pair»", "",
		"(«test» AND «test»)", "(«test» OR «test»)", "NOT («test»)", "((«test») IS «not» TRUE)", "((«test») IS «not» NULL)", "«int» «same» «int»", "«text» «cmp» «text»",
		"«date» «cmp» «date»", "date_trunc('month', «date»::timestamp) «cmp» '2026-01-02'", "«int» «not» IN («int», «int», «small»)", "(@.x, ?.y) «cmp» («int», «int»)",
		"«int» * 0.5 «cmp» «int»", "«int» «cmp» «any» (ARRAY[«int», 2])", "«subtest»", "«subtest»", "«subtest»",
	},
	"subtest": {
		"«not» EXISTS (SELECT FROM «rel» $a WHERE «link $a»)", "«not» EXISTS (SELECT FROM «rel» $a WHERE «link $a»)", "«not» EXISTS («correlated»)",
		"«not» EXISTS (SELECT FROM «table» $a WHERE «ties $a»)", "«not» EXISTS (SELECT FROM «table» $a WHERE «ties $a»)",
		"«int» «not» IN (SELECT «int $a» FROM «rel» $a)", "@.y «not» IN (SELECT $a.y FROM «rel» $a WHERE «link $a»)",
		"@.s «not» IN (SELECT $a.s FROM («correlated») $a)", "«int» «cmp» «any» (SELECT $a.x FROM «rel» $a WHERE «test $a»)",
		"@.x «cmp» «any» (SELECT «int $a» FROM «rel» $a WHERE «link $a»)", "@.y «cmp» «any» (SELECT «agg $a» FROM «rel» $a WHERE «link $a»)",
		"(@.x, @.y) «not» IN (SELECT $a.y, $a.x FROM «rel» $a WHERE «test $a»)", "«scalar» «same» «int»",
	},
	"scalar": {
		"(SELECT «agg $a» FROM «rel» $a WHERE «link $a»)", "(SELECT «agg $a» FROM «rel» $a WHERE «link $a»)", "(SELECT «agg $a» FROM «rel» $a)",
		"(SELECT coalesce(«agg $a», 0) + @.x FROM «rel» $a WHERE «link $a»)", "(SELECT $a.y FROM «rel» $a WHERE «link $a» ORDER BY 1 «dir» LIMIT 1)",
		"(SELECT «agg $a» FROM «rel» $a WHERE «link $a» HAVING count(*) «cmp» «small»)", "(SELECT «agg $a» FROM «rel» $a WHERE $a.x = @.y GROUP BY $a.x)",
		"(SELECT $a.y FROM «keyed» $a WHERE $a.x = @.x)", "(SELECT «agg $a» FROM («correlated») $a)", "(SELECT «int» WHERE «test»)",
		"(ARRAY(SELECT $a.y FROM «rel» $a WHERE «link $a» ORDER BY 1 «dir»))[2]",
	},

	"plainagg": {"count(*)::int", "count(@.y)::int", "count(DISTINCT @.y)::int", "sum(@.y)::int", "min(@.y)", "max(@.x)", "avg(@.y)::int", "sum(DISTINCT @.x)::int"},
	"agg": {
		"«plainagg»", "",
		"«plainagg»", "sum(@.x + «int»)::int", "(count(@.x) FILTER (WHERE «test»))::int", "max(@.y) FILTER (WHERE «plain»)",
		"(count(DISTINCT @.s) FILTER (WHERE «plain»))::int", "(sum(6 / >.y) FILTER (WHERE >.y <> 0))::int",
		"bool_or(@.x «cmp» «int»)::int", "(array_agg(>.y ORDER BY <.x «dir», >.y))[1]", "percentile_disc(0.5) WITHIN GROUP (ORDER BY @.y)",
	},
	"listagg": {
		"array_agg(@.y ORDER BY «order»)", "string_agg(@.s, ',' ORDER BY «order») FILTER (WHERE «test»)", "array_agg(DISTINCT @.s)",
		"string_agg(DISTINCT @.s, ',')", "jsonb_agg(@.d ORDER BY «order»)",
	},
	"partition": {" ", "PARTITION BY @.x", "PARTITION BY @.s, @.x", "PARTITION BY @.x, @.x", "PARTITION BY «int»"},
	"folding":   {"sum(@.y)", "count(*)", "count(@.s)", "min(@.x)", "max(«int»)", "sum(@.x) FILTER (WHERE «plain»)"},
	"exclude":   {" ", " ", "EXCLUDE CURRENT ROW", "EXCLUDE GROUP", "EXCLUDE TIES"},
	"frame": {
		"BETWEEN «small» PRECEDING AND CURRENT ROW", "BETWEEN 1 PRECEDING AND «small» FOLLOWING", "BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING",
		"BETWEEN UNBOUNDED PRECEDING AND «small» PRECEDING", "BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
	},
	// peers is the same for rows that sort equal.
	"peers": {
		"«folding» OVER («partition»)", "«folding» OVER («partition»)", "«folding» OVER («partition» ORDER BY @.y «dir»)",
		"rank() OVER («partition» ORDER BY @.y «dir»)", "dense_rank() OVER («partition» ORDER BY @.s, «int» + @.x)",
		"«folding» OVER («partition» ORDER BY @.y «dir» RANGE «frame» «exclude»)", "«folding» OVER («partition» ORDER BY @.s «dir» GROUPS «frame» «exclude»)",
	},
	"window": {
		"«peers»", "«peers»", "«peers»", "row_number() OVER («partition» ORDER BY «order»)", "ntile(2) OVER («partition» ORDER BY «order»)",
		"lag(@.y) OVER («partition» ORDER BY «order»)", "lead(@.x, «small», «int») OVER («partition» ORDER BY «order»)",
		"«folding» OVER («partition» ORDER BY «order» ROWS «frame» «exclude»)", "first_value(@.y) OVER («partition» ORDER BY «order» ROWS «frame»)",
		"nth_value(@.y, 2) OVER («partition» ORDER BY «order» ROWS «frame»)",
	},

	"value": {"(«cell», «cell», «word», «day»)"},
	"cell":  {"0", "1", "1", "2", "2", "3", "NULL", "NULL"},
	"word":  {"'a'", "'ab'", "'b'", "''", "'a longer word than twelve bytes'", "NULL", "NULL"},
	"day":   {"'2026-01-01'", "'2026-01-02'", "'2026-01-03'", "'2026-02-01'", "NULL", "NULL"},
}
