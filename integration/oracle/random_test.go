package oracle

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

var seeds = flag.Int("seeds", 1, "how many seeds each random test tries")

// expressions reads table v. No form can fail, since which of two errors comes
// first is not defined.
var expressions = grammar{
	"key": upTo(60),
	"any": {"«int»", "«num»", "«text»", "«bool»", "«date»"},
	"int": {
		"s", "i", "k", "«key»", "(-«key»)", "NULL::int", "",
		"(«int» + «int»)", "(«int» - «int»)", "(«int» * «int» % 1000)", "(«int» / nullif(«int», 0))", "abs(«int»)",
		"length(«text»)", "strpos(«text», «text»)", "((«date» - «date») % 100)", "round(«num» % 100)::int", "«bool»::int", "ia[«int»]",
		"CASE WHEN «bool» THEN «int» ELSE «int» END", "CASE «int» WHEN «int» THEN «int» END", "coalesce(«int», «int»)",
		"greatest(«int», «int»)", "extract(day FROM «date»)::int", "(SELECT count(*)::int FROM emp WHERE id < «int»)",
	},
	"num": {
		"n", "1.5", "0.001", "(-«key».25)", "",
		"(«num» + «num»)", "(«num» - «int»)", "round(«num» * «num» % 1000, 3)", "round(«num» / 7, 2)", "trunc(«num», 1)", "«int»::numeric",
		"CASE WHEN «bool» THEN «num» ELSE «int» END", "least(«num», «num»)", "abs(«num»)", "ceil(«num»)", "«num»::numeric(12,1)",
	},
	"text": {
		"t", "vc", "c", "'l'", "''", "'a%'", "'é_'", "",
		"(«text» || «text»)", "(«text» || «int»)", "upper(«text»)", "substr(«text», «int»)", "substr(«text», «int», «key»)", "left(«text», «int»)",
		"trim(«text»)", "replace(«text», «text», «text»)", "«int»::text", "«date»::text", "«bool»::text", "«text»::varchar(3)",
		"coalesce(«text», «text»)::text", "concat(«text», «int»)", "lpad(«text», «key», «text»)", "ta[«int»]",
	},
	"date": {
		"dt", "ts::date", "date '2024-01-31'", "",
		"(«date» + «int»)", "(«date» + «key» * interval '1 month')::date", "date_trunc('month', «date»)::date", "least(«date», «date»)",
	},
	"cmp": {"=", "<>", "<", "<=", ">", ">="},
	"bool": {
		"b", "true", "NULL::boolean", "",
		"(«int» «cmp» «int»)", "(«num» «cmp» «int»)", "(«num» «cmp» «num»)", "(«text» «cmp» «text»)", "(«date» «cmp» «date»)", "(«date» «cmp» ts)",
		"(«bool» AND «bool»)", "(«bool» OR «bool»)", "(NOT «bool»)", "(«any» IS NULL)", "(«bool» IS NOT TRUE)",
		"(«int» IS DISTINCT FROM «int»)", "(«int» BETWEEN «int» AND «num»)", "(«int» NOT IN («int», «int», «key»))", "(«text» LIKE «text»)",
		"(«int» «cmp» ANY (ia))", "((«int», «int») «cmp» («int», «int»))", "(«int» «cmp» ALL (SELECT boss FROM emp WHERE id > «key» % 7))",
		"EXISTS (SELECT FROM emp WHERE boss = «int»)",
	},
}

func TestRandomExpressions(t *testing.T) { onEachExecutor(t, testRandomExpressions) }

func testRandomExpressions(t *testing.T, p pair) {
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		for range 400 {
			e, filter := expressions.generate(r, "any", 4), expressions.generate(r, "bool", 3)
			if o := p.agree(t, "SELECT k, "+e+allOfV+" AND (k = 1 OR "+filter+")", leniency{scale: true}); o.failed() {
				t.Errorf("the grammar made a statement that fails: %s WHERE %s", e, filter)
			}
		}
	}
}

// changes writes table t (id, qty, note, price, part).
var changes = grammar{
	"statement": {
		"INSERT INTO t VALUES «row»", "INSERT INTO t VALUES «row», «row», «row» RETURNING *",
		"INSERT INTO t SELECT g, g % 7, 'n' || g, g / 8.0, «part» FROM generate_series(«key», «key») g",
		"INSERT INTO t SELECT id + 1, qty, note, price, part FROM t WHERE id = «key» AND qty < 3",
		"UPDATE t SET «set» WHERE «test»", "UPDATE t SET «set» WHERE «test» RETURNING *",
		"UPDATE t SET qty = s.n FROM (SELECT id AS k, count(*) AS n FROM t GROUP BY id) s WHERE s.k = id AND «test»",
		"DELETE FROM t WHERE «test» AND «test»", "DELETE FROM t WHERE id = «key» RETURNING id, note",
		"DELETE FROM t USING generate_series(«key», «key», 5) g WHERE g = id",
		"MERGE INTO t USING generate_series(«key», «key», «step») g ON id = g «matched» «unmatched»",
		"MERGE INTO t USING (SELECT g / 2 AS g FROM generate_series(«key», «key») g) s ON id = g AND «test» «matched» «unmatched»",
		"SELECT * FROM t WHERE «test»", "SELECT part, count(*), sum(price), max(note) FROM t WHERE «test» GROUP BY part",
		"SELECT a.id, t.qty FROM (SELECT id FROM t WHERE «test») a LEFT JOIN t ON t.qty = a.id AND t.part = «part»",
	},
	"key":  upTo(60),
	"step": {"1", "3"},
	"part": {"'a'", "'b'", "'c/=%d'", "NULL"},
	"row":  {"(«key», «key» - 2, 'v«key»', «key».125, «part»)", "(«key», NULL, NULL, NULL, «part»)", "(NULL, 1, '', 0, «part»)"},
	"set":  {"qty = qty + 1", "qty = qty - 1", "note = left(note || id, 8), price = price * 0.5", "note = NULL", "price = «key» / 3.0, qty = DEFAULT"},
	"test": {
		"id = «key»", "id IN («key», «key», «key»)", "id > «key»", "«key» >= id", "id IS NULL", "id < «key».5", "part = «part»", "part IS NULL", "part > 'a'",
		"qty IS NULL", "qty < 3", "note LIKE 'n%'", "note >= 'v'", "price BETWEEN 1 AND «key»", "price = «key».13", "",
		"(«test» AND «test»)", "(«test» OR «test»)", "NOT «test»",
	},
	"matched": {
		"WHEN MATCHED THEN UPDATE SET «set»", "WHEN MATCHED AND «test» THEN DELETE",
		"WHEN MATCHED AND «test» THEN DO NOTHING WHEN MATCHED AND «test» THEN DELETE WHEN MATCHED THEN UPDATE SET «set»",
	},
	"unmatched": {" ", "WHEN NOT MATCHED THEN INSERT VALUES (g, g, 'm', 1, «part»)", "WHEN NOT MATCHED AND g % 2 = 0 THEN INSERT (id) VALUES (g)"},
	"control":   {"SAVEPOINT s", "ROLLBACK TO s", "ROLLBACK TO s", "COMMIT", "COMMIT", "ROLLBACK"},
}

// TestRandomChanges gives the same DML to tables of each layout, in and out of
// transactions and across restarts.
func TestRandomChanges(t *testing.T) {
	const columns = "CREATE TABLE t (id int, qty int DEFAULT 5, note text, price numeric(8,2), part text)"
	layouts := map[string]string{
		"plain":       "",
		"bucketed":    "CLUSTERED BY (id) SORTED BY (note DESC) INTO 4 BUCKETS TBLPROPERTIES ('orc.bloom.filter.columns'='id,price')",
		"partitioned": "PARTITIONED BY (part) CLUSTERED BY (id) INTO 2 BUCKETS TBLPROPERTIES ('bucketing_version'='1', 'orc.compress'='ZLIB')",
	}
	url := peer.Postgres(t)
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			server := harness.Start(t)
			for seed := range *seeds {
				p := connect(t, server, url)
				p.agree(t, "DROP TABLE IF EXISTS t", leniency{})
				run(t, p.postgres, columns, leniency{})
				if o, message := run(t, p.gateway, columns+" "+layout, leniency{}); o.failed() {
					t.Fatal(message)
				}
				r := rand.New(rand.NewPCG(uint64(seed), uint64(len(name))))
				for range 2 {
					randomChanges(t, r, p)
					server.Kill()
					server.Restart()
					p.gateway = server.Connect().PgConn()
					p.agree(t, "SELECT * FROM t", leniency{})
				}
			}
		})
	}
}

func randomChanges(t *testing.T, r *rand.Rand, p pair) {
	for range 100 {
		sql := changes.generate(r, "statement", 3)
		switch idle := p.postgres.TxStatus() == 'I'; {
		case idle && r.IntN(8) == 0:
			p.agree(t, "BEGIN", leniency{})
			sql = "SAVEPOINT s"
		case !idle && (r.IntN(4) == 0 || p.postgres.TxStatus() == 'E'):
			sql = changes.generate(r, "control", 0)
		}
		if o := p.agree(t, sql, leniency{}); strings.HasPrefix(o.head, "error 42") {
			t.Errorf("the grammar made a wrong statement: %s", sql)
		}
		if p.agree(t, "SELECT * FROM t", leniency{}); t.Failed() {
			t.FailNow()
		}
	}
	p.agree(t, "COMMIT", leniency{})
}
