package overload

import (
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// At this limit the table looks too large for its groups to be computed at once, and the rows that count make several slabs.
func TestGroupsInSlabsAreThoseOfPostgres(t *testing.T) {
	s := Start(t, "--set", "memory.limit=128MB")
	postgres := harness.Connect(t, peer.Postgres(t)).PgConn()
	const setUp = `CREATE TEMP TABLE t AS SELECT n AS id, nullif(n % 101, 0) AS grp, nullif('label ' || n % 977, 'label 5') AS label, (n % 50)::numeric(8, 2) AS price
		FROM generate_series(1, 300000) n`
	ask(t, s.Conn, setUp)
	ask(t, postgres, setUp)
	for _, query := range []string{
		"SELECT grp, md5(string_agg(label, ',' ORDER BY id DESC)), count(*), sum(price), max(label) FROM t WHERE id % 5 = 0 GROUP BY grp ORDER BY 1",
		"SELECT grp % 7, label, (array_agg(label || id ORDER BY id) FILTER (WHERE id % 3 = 0))[2] FROM t WHERE id % 5 = 0 GROUP BY 1, 2 HAVING count(*) > 9 ORDER BY 1, 2",
		"SELECT to_jsonb(grp), md5(string_agg(DISTINCT label, ',' ORDER BY label)) FROM t WHERE id % 5 = 0 GROUP BY 1 ORDER BY 1",
		"SELECT grp, md5(string_agg(label, ',')) FROM (SELECT * FROM t WHERE id % 5 = 0 ORDER BY id DESC) sorted GROUP BY grp ORDER BY 1",
		`WITH a AS (SELECT * FROM t WHERE id % 5 = 0), b AS (SELECT grp, label, id FROM a)
			SELECT grp, md5(json_agg(label ORDER BY id)::text), (SELECT count(*) FROM a) FROM b GROUP BY grp ORDER BY 1 LIMIT 5`,
		"SELECT count(*) FROM (SELECT string_agg(label, ',') FROM t WHERE id % 5 = 0 GROUP BY grp LIMIT 1) one",
		"SELECT grp, string_agg(label, ',') FROM t WHERE id % 5 = 7 GROUP BY grp",
	} {
		expect(t, s.Conn, query, ask(t, postgres, query))
	}
	for _, query := range []string{
		"SELECT string_agg(to_date(label, 'YYYY')::text, ',') FROM t GROUP BY grp",
		"SELECT string_agg(label, ',') FROM t WHERE to_date(label, 'YYYY') IS NOT NULL GROUP BY grp",
	} {
		if _, err := try(t, s.Conn, query); err == nil || !strings.Contains(err.Error(), "22007") {
			t.Errorf("%s: %v", query, err)
		}
	}
}

// Nothing in the plan tells that these values take more than twice the engine's memory.
func TestGroupsThatRunOutOfMemoryAreComputedInSlabs(t *testing.T) {
	s := Start(t, "--set", "memory.limit=128MB")
	fill(t, s, "t", 40_000)
	expect(t, s.Conn, "SELECT sum(n) FROM (SELECT length(string_agg(lpad(label, 2500), '')) AS n FROM t GROUP BY grp) g", "100000000")
}
