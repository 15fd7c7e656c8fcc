package planner_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"acidgate/planner"
	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/planner/plantest"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// TestPlans shows the steps, filters and column types of each statement in testdata/plans.
func TestPlans(t *testing.T) {
	datadriven.RunTest(t, "testdata/plans", func(t *testing.T, d *datadriven.TestData) string {
		s, err := plantest.Plan(t, d.Input)
		if err != nil {
			t.Fatal(err)
		}
		var columns []string
		for _, c := range s.Query.Columns {
			columns = append(columns, c.Type.String())
		}
		x := &plan.Explainer{Zone: time.UTC, Note: func(scan *plan.Scan, step *plan.Step) {
			step.Details = append(step.Details, plan.Detail{Text: plantest.Filters(scan)})
		}}
		lines := (&plan.Report{Root: x.Statement(s, x.Written(s.Query))}).Lines()
		return strings.Join(lines, "\n") + "\nColumns: " + strings.Join(columns, ", ")
	})
}

func TestFilters(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT * FROM t WHERE id = 1 + 1 AND 3 < price":                                 "t.id in 2; t.price > 3.00",
		"SELECT * FROM t WHERE id IN (1, NULL, 5::bigint) AND day IS NULL":               "t.id in 1 5; t.day null",
		"SELECT * FROM t WHERE id = 1 OR id = 2":                                         "t.id in 1 2",
		"SELECT * FROM t WHERE day < date '2024-01-31' + interval '1 month'":             "t.day < 2024-02-29",
		"SELECT * FROM (SELECT id AS k FROM t GROUP BY id) s WHERE k = 1":                "t.id in 1",
		"SELECT * FROM v0 WHERE id = 1":                                                  "u.id in 1; u.id in 1",
		"SELECT * FROM t LEFT JOIN u ON t.id = 1 AND u.id = 2":                           "u.id in 2",
		"SELECT * FROM t LEFT JOIN u ON t.id = u.id WHERE u.price = 2":                   "u.price in 2.00",
		"DELETE FROM t WHERE id = ANY ('{1,2}')":                                         "t.id in 1 2",
		"MERGE INTO t USING u ON t.id = 1 WHEN NOT MATCHED THEN INSERT VALUES (1)":       "t.id in 1",
		"SELECT * FROM t WHERE id < 1.5 AND price >= 0.001 AND id <> 3":                  "t.id < 2; t.price > 0.00",
		"SELECT * FROM t WHERE day < timestamp '2024-01-01 12:00'":                       "t.day <= 2024-01-01",
		"SELECT * FROM t WHERE day >= timestamptz '2024-01-01 12:00Z'":                   "t.day > 2024-01-01",
		"SELECT * FROM t WHERE id = 1 AND price > 2 OR id = 3 AND price > 1":             "t.id in 1 3; t.price > 1.00",
		"SELECT * FROM t LEFT JOIN u ON t.id = u.id WHERE t.id = 1":                      "t.id in 1; u.id in 1",
		"WITH w AS (SELECT * FROM t) SELECT * FROM w WHERE id = 1":                       "t.id in 1",
		"WITH w AS (SELECT * FROM t) SELECT * FROM w a, w b WHERE a.id = 1 AND b.id = 2": "t.id in 1 2",
		"SELECT * FROM (SELECT id, rank() OVER (PARTITION BY id) FROM t) s WHERE id = 1": "t.id in 1",

		// More filters than these would lose rows, or make some up.
		"SELECT * FROM t WHERE id = 1 OR price = 2":                                                      "",
		"SELECT * FROM t WHERE price::int = 1 AND id < 3000000000":                                       "",
		"WITH w AS (SELECT *, random() FROM t) SELECT * FROM w WHERE id = 1":                             "",
		"SELECT * FROM t LEFT JOIN u ON t.id = u.id AND u.id = 1":                                        "u.id in 1",
		"SELECT * FROM t FULL JOIN u ON t.id = u.id WHERE t.id = 1":                                      "t.id in 1",
		"WITH RECURSIVE w AS (SELECT id FROM t UNION SELECT id - 1 FROM w) SELECT * FROM w WHERE id = 1": "",
		"SELECT * FROM t WHERE NOT (id = 1) AND t.user::varchar(1) = 'a'":                                "",
		"SELECT * FROM t LEFT JOIN u ON t.id = u.id WHERE u.price IS NULL":                               "",
		"SELECT * FROM t FULL JOIN u ON t.id = 1 AND u.id = 2":                                           "",
		"SELECT * FROM (SELECT id FROM t LIMIT 5) s WHERE id = 1":                                        "",
		"SELECT * FROM (SELECT id, count(*) OVER () FROM t) s WHERE id = 1":                              "",
		"SELECT * FROM (SELECT id FROM t GROUP BY ROLLUP (id)) s WHERE id IS NULL":                       "",
		"SELECT * FROM (SELECT DISTINCT ON (day) id FROM t) s WHERE id = 1":                              "",
		"SELECT (SELECT 1 FROM u WHERE t.id = 1) FROM t":                                                 "",
		"WITH w AS (SELECT * FROM t) SELECT * FROM w a, w b WHERE a.id = 1":                              "",
		"MERGE INTO t USING u ON t.id = 1 WHEN NOT MATCHED BY SOURCE THEN DELETE":                        "",
	} {
		s, err := plantest.Plan(t, text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := plantest.Filters(s.Scans...); got != want {
			t.Errorf("%s\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	doubling := strings.Repeat("(", 40) + "id > 0" + strings.Repeat(") BETWEEN false AND true", 40)
	for text, want := range map[string]sqlerr.Code{
		"UPDATE t SET id = 1":     sqlerr.FeatureNotSupported,
		"UPDATE t SET day = NULL": sqlerr.FeatureNotSupported,
		"DELETE FROM v0":          sqlerr.FeatureNotSupported,
		"INSERT OVERWRITE t VALUES (1) ON CONFLICT DO NOTHING":                 sqlerr.FeatureNotSupported,
		"WITH d AS (DELETE FROM t RETURNING *) SELECT 1":                       sqlerr.FeatureNotSupported,
		"SELECT * FROM t TABLESAMPLE SYSTEM (1) REPEATABLE (1)":                sqlerr.FeatureNotSupported,
		"SELECT * FROM t FOR UPDATE SKIP LOCKED":                               sqlerr.FeatureNotSupported,
		"SELECT * INTO x FROM t":                                               sqlerr.FeatureNotSupported,
		"SELECT xmlconcat('<a/>')":                                             sqlerr.FeatureNotSupported,
		"SELECT * FROM read_csv('/etc/passwd')":                                sqlerr.UndefinedFunction,
		"SELECT user FROM t":                                                   sqlerr.AmbiguousColumn,
		"INSERT INTO t PARTITION (id = 1) VALUES (1)":                          sqlerr.UndefinedColumn,
		"INSERT INTO t PARTITION (day) VALUES (1, 2, '2024-01-01')":            sqlerr.SyntaxError,
		"SELECT " + strings.Repeat("ROW(", 13) + "1" + strings.Repeat(")", 13): sqlerr.StatementTooComplex,
		"SELECT * FROM v39":                                                    sqlerr.StatementTooComplex,
		"SELECT " + doubling + " FROM t":                                       sqlerr.StatementTooComplex,
	} {
		if _, err := plantest.Plan(t, text); !sqlerr.Is(err, want) {
			t.Errorf("%.80s: got %v, want %s", text, err, want)
		}
	}
}

// A plan is too large to keep once it has taken a large value, even for an execution that it then refuses.
func TestLargeValuesEndAPlan(t *testing.T) {
	inputsOf := func(text string) *planner.Inputs {
		var shape sql.Shape
		if err := shape.Read(text); err != nil {
			t.Fatal(err)
		}
		return &planner.Inputs{Context: eval.Context{Session: plantest.Env().Session}, Literals: shape.Statements[0].Literals}
	}
	const small = "SELECT length(repeat('x', 1)), 1"
	r, err := planner.PlanReusable(plantest.Env(), plantest.Parse(t, small), nil, inputsOf(small))
	if err != nil || !r.Lasts() {
		t.Fatalf("the plan does not last: %v", err)
	}
	if r.Specialize(inputsOf("SELECT length(repeat('x', 400000)), 1.5")) || r.Lasts() {
		t.Error("the plan serves a literal of another type, or lasts with a large value")
	}
}
