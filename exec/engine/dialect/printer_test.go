package dialect_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"acidgate/exec/engine"
	"acidgate/exec/engine/dialect"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/planner/plantest"
	"acidgate/sql"
	"acidgate/sql/types"
)

// host names a scan by its table and its filters, and a Go function by its result.
type host struct{}

func (host) Scan(s *plan.Scan) (string, error) {
	return fmt.Sprintf("scan(%s: %s)", s.Name, plantest.Filters(s)), nil
}

func (host) Known() map[plan.Expr]types.Value { return nil }

func (host) Series(_ types.Kind, start, stop, step int64) string {
	return fmt.Sprintf("series(%d, %d, %d)", start, stop, step)
}

func (host) Digits(*plan.Scan, int) int { return 0 }

func (host) Function(f engine.Function, operands []string) string {
	return fmt.Sprintf("go[%s](%s)", f.Result.String(), strings.Join(operands, ", "))
}

func printed(t *testing.T, s *plan.Statement) string {
	t.Helper()
	text, err := dialect.Print(s.Query, plantest.Env().Session, host{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if w := s.Write; w != nil && w.Conflict != nil && w.Conflict.Update != nil {
		text += "\n" + printed(t, w.Conflict.Update)
	}
	return text
}

var clauses = regexp.MustCompile(` (FROM|WHERE|GROUP BY|HAVING|LIMIT|UNION|EXCEPT|(?:INNER|LEFT|RIGHT|FULL) JOIN) `)

func TestPrintedSQL(t *testing.T) {
	datadriven.RunTest(t, "testdata/printed", func(t *testing.T, d *datadriven.TestData) string {
		s, err := plantest.Plan(t, d.Input)
		if err != nil {
			t.Fatal(err)
		}
		return clauses.ReplaceAllString(printed(t, s), "\n  $1 ")
	})
}

// spellings has what may stand for each mark in a statement of TestReusedPlanIsTheFreshOne.
var spellings = map[string][]string{
	"#i": {"0", "1", "2", "7", "100", "2147483647", "2147483648"},
	"#n": {"0", "1", "0.5", "1.50", "12.345", "999.999", "10000.1", "99999999999999999999"},
	"#s": {"''", "'a'", "'ab '", "'it''s'", "'abcde'", "'a%'", "'1'"},
	"#d": {"'2024-01-31'", "'2024-02-29 12:00'", "'now'", "'today'", "'nonsense'"},
	"#a": {"'{}'", "'{1}'", "'{2,3}'", "'{4,NULL}'", "'{{1},{2}}'"},
	"#f": {"'year'", "'second'", "'epoch'"},
	"#o": {"1", "2"},
}

// A specialized plan must print as the one that binding gives, and must say no where binding fails.
func TestReusedPlanIsTheFreshOne(t *testing.T) {
	marks, random := regexp.MustCompile(`#\w`), rand.New(rand.NewPCG(1, 2))
	// The number is the most plans that 200 texts may take.
	for pattern, most := range map[string]int{
		"SELECT owner FROM keyed WHERE id = #i":                                            2,
		"SELECT owner FROM keyed WHERE id = -#i OR id = 1 -#i":                             4,
		"SELECT * FROM keyed WHERE owner BETWEEN #i AND #i + 5 AND at < #d LIMIT #i":       8,
		"SELECT * FROM keyed WHERE code = #s AND id = ANY (#a)":                            4,
		"SELECT * FROM keyed WHERE id = ANY (ARRAY[#i, #i]) OR id IN (#i, 3)":              8,
		"SELECT #o IN (#o, 7), #s = ANY (string_to_array(#s, ','))":                        4,
		"SELECT now(), current_date, #d::date, timestamp #d, #a::int[]":                    2,
		"INSERT INTO t VALUES (#i, #n, #s, #d)":                                            3,
		"INSERT INTO keyed VALUES (#i, NULL, now(), #s, #n)":                               4,
		"INSERT INTO keyed (id) VALUES (#i) ON CONFLICT (id) DO UPDATE SET owner = #i + 1": 2,
		"UPDATE t SET price = price * #n + #i WHERE day = #d":                              30,
		"INSERT INTO t PARTITION (day = #d) VALUES (#i, 1, #s)":                            200,
		"SELECT #n / #n, round(price, #i), #n::numeric(5, #o), #s::varchar(#o) FROM t":     200,
		"SELECT id + #i, count(*) FROM t GROUP BY id + #i ORDER BY #o":                     200,
		"SELECT sum(id + #i), sum(id + #i), extract(#f FROM max(day)) FROM t":              200,
		"SELECT CASE WHEN #i > 1 THEN 1 / #i ELSE #n END, greatest(#n, #n), #i IN (#n, 1)": 200,
		"SELECT coalesce(nullif(#i, #i), id), (ROW(#i, #s)).f2 FROM t WHERE #i = #i":       200,
		"SELECT 'a'\n'b', #s, E'x', $$y$$ /* 1 */, \"user\" LIKE #s FROM t -- 'z":          1,
	} {
		var plans []*planner.Reusable
		for round := range 200 {
			text := marks.ReplaceAllStringFunc(pattern, func(mark string) string { return spellings[mark][random.IntN(len(spellings[mark]))] })
			env := plantest.Env()
			env.Session.TransactionStart = time.Unix(int64(round)*1e5, 0)
			var shape sql.Shape
			if err := shape.Read(text); err != nil {
				t.Fatal(err)
			}
			inputs := &planner.Inputs{Literals: shape.Statements[0].Literals}
			inputs.Session = env.Session
			fresh, err := planner.Plan(env, plantest.Parse(t, text), nil, nil)
			reused := false
			for _, r := range plans {
				if !r.Specialize(inputs) {
					continue
				}
				if reused = true; err != nil {
					t.Fatalf("%s has a plan, but binding gives %v", text, err)
				}
				if got, want := described(t, r.Statement), described(t, fresh); got != want {
					t.Fatalf("%s\ngot  %s\nwant %s", text, got, want)
				}
			}
			if !reused && err == nil {
				r, err := planner.PlanReusable(env, plantest.Parse(t, text), nil, inputs)
				if err != nil {
					t.Fatalf("%s: %v", text, err)
				}
				if r.Lasts() {
					plans = append(plans, r)
				}
			}
		}
		if len(plans) > most || len(plans) == 0 {
			t.Errorf("%s took %d plans, want 1 to %d", pattern, len(plans), most)
		}
	}
}

func described(t *testing.T, s *plan.Statement) string {
	t.Helper()
	text := printed(t, s)
	for _, c := range s.Query.Columns {
		text += fmt.Sprintf("\n%s %s %d %d %d", c.Name, c.Type.String(), c.Type.Precision, c.Type.Scale, c.Type.MinScale)
	}
	for i := 0; s.Write != nil && i < len(s.Write.StaticPartition); i++ {
		text += string(types.AppendText(nil, s.Write.Table.PartitionKey()[i].Type, s.Write.StaticPartition[i], time.UTC))
	}
	return text
}
