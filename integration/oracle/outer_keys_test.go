package oracle

import (
	"regexp"
	"strconv"
	"testing"
)

// A query that is correlated on an expression runs once for each value of that, not of the columns in it.
func TestSubqueriesRunOncePerKey(t *testing.T) {
	const outerRows = 1500
	p, actualRows := newPair(t), regexp.MustCompile(`actual [^)]*rows=(\d+)`)
	for _, sql := range []string{
		"CREATE TABLE ev AS SELECT i AS id, nullif(i, 5) AS uid, i % 3 AS parts, timestamp '2026-01-01' + i * interval '5 minutes' AS ts FROM generate_series(1, 1500) i",
		"CREATE TABLE d AS SELECT nullif(i % 7, 6) AS n, i AS v, date '2026-01-01' + i % 4 AS day FROM generate_series(1, 300) i",
		"CREATE TABLE s AS SELECT * FROM (VALUES ('x', date '2026-01-01'), ('12', date '2026-01-01')) v(txt, day)",
	} {
		p.agree(t, sql, leniency{})
	}
	for _, sql := range []string{
		"SELECT id, (SELECT count(*) FROM d WHERE d.n = ev.uid % 7) FROM ev",
		"SELECT id, (SELECT sum(v) FROM d WHERE ev.uid % 7 < d.n AND d.day = ev.ts::date) FROM ev",
		"SELECT id, (SELECT v FROM d WHERE d.n = ev.uid % 7 ORDER BY v DESC LIMIT 1) FROM ev",
		"SELECT id, ARRAY(SELECT v FROM d WHERE d.n = ev.uid % 7 ORDER BY v DESC LIMIT 3) FROM ev",
		"SELECT id, (SELECT count(*) FROM d WHERE ev.parts > 0 AND d.n = ev.uid % ev.parts) FROM ev",
		"SELECT id, CASE WHEN parts > 0 THEN (SELECT max(v / parts) FROM d WHERE d.n = ev.uid % ev.parts) END FROM ev",
		"SELECT id FROM ev WHERE EXISTS (SELECT FROM d WHERE d.n = ev.uid % 7)",
		"SELECT id FROM ev WHERE NOT EXISTS (SELECT FROM d WHERE d.day = date_trunc('day', ev.ts))",
		"SELECT id, parts NOT IN (SELECT nullif(v % 2, 1) FROM d WHERE d.n = ev.uid % 7) FROM ev",
		"SELECT id FROM ev WHERE id IN (SELECT v FROM d WHERE d.n = ev.uid % 7)",
		"SELECT id, (SELECT count(*) FROM d WHERE d.v % 1000 = 999 AND d.n = ev.uid % ev.parts) FROM ev",
		"SELECT id, id::int8 IN (SELECT v FROM d WHERE d.n = ev.uid % 7) FROM ev",
		"SELECT id, (SELECT c FROM (SELECT count(*) AS c FROM d WHERE d.n = ev.uid % ev.parts) s WHERE ev.parts > 0) FROM ev",
		"SELECT id, c FROM ev, LATERAL (SELECT count(*) AS c FROM d WHERE d.n = ev.uid % ev.parts) s WHERE ev.parts > 0",
		"SELECT id, c FROM ev LEFT JOIN LATERAL (SELECT count(*) AS c FROM d WHERE d.n = ev.uid % ev.parts) s ON ev.parts > 0 WHERE ev.parts <> 0",
		"SELECT id, s.* FROM ev, LATERAL (SELECT count(*), max(v) FROM d WHERE d.n = ev.uid % 7) s",
		"SELECT id, s.v FROM ev LEFT JOIN LATERAL (SELECT v FROM d WHERE d.n = ev.uid % 7 ORDER BY v LIMIT 2) s ON s.v > 3",
		"SELECT uid, (SELECT count(*) FROM d WHERE d.n = ev.uid % 7) FROM ev GROUP BY uid",
		"SELECT id, (SELECT count(*) FROM s WHERE s.txt ~ '^[0-9]+$' AND s.txt::int > 0 AND s.day = ev.ts::date) FROM ev",
		"SELECT id, (SELECT total FROM (SELECT sum(v) AS total FROM d WHERE d.n = ev.uid % 7) s) FROM ev",
	} {
		if o := p.agree(t, sql, leniency{}); o.failed() {
			t.Errorf("%s: %s", sql, o)
		}
		plan, _ := run(t, p.gateway, "EXPLAIN ANALYZE "+sql, leniency{})
		steps := actualRows.FindAllStringSubmatch(plan.String(), -1)
		if len(steps) < 3 {
			t.Errorf("%s has too few steps: %s", sql, plan)
		}
		for _, step := range steps {
			if rows, _ := strconv.Atoi(step[1]); rows > 3*outerRows {
				t.Errorf("%s has a step of %d rows: %s", sql, rows, plan)
			}
		}
	}
	const guarded = "SELECT id, (SELECT count(*) FROM d WHERE ev.parts >= (SELECT min(v) FROM d) AND d.n = ev.uid % ev.parts) FROM ev"
	if o := p.agree(t, guarded, leniency{}); o.failed() {
		t.Errorf("%s: %s", guarded, o)
	}
}
