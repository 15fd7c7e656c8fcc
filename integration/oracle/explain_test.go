package oracle

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
)

type explainedStep struct {
	Type     string   `json:"Node Type"`
	Relation string   `json:"Relation Name"`
	Rows     *float64 `json:"Actual Rows"`
	Loops    float64  `json:"Actual Loops"`
	Time     *float64 `json:"Actual Total Time"`
	Plans    []explainedStep
}

func (s explainedStep) each(visit func(explainedStep)) {
	visit(s)
	for _, child := range s.Plans {
		child.each(visit)
	}
}

// generatedName matches what only the printer or DuckDB would write.
var generatedName = regexp.MustCompile(`\b([trs]\d+[cga]\d+|o\d+|go_\d+|SUBQUERY|__duckdb\w*|count_star)\b|#\d|#\[`)

// Each query of the corpus is explained in its own words, and its top step has as many rows as PostgreSQL returns.
func TestExplainAnalyze(t *testing.T) {
	onEachExecutor(t, func(t *testing.T, p pair) {
		for _, name := range []string{"select.sql", "grouping.sql", "optimizer.sql"} {
			for _, e := range entries(t, name) {
				if !strings.HasPrefix(e.text, "SELECT") && !strings.HasPrefix(e.text, "WITH") {
					p.agree(t, e.text, e.lenient)
				} else if want, _ := run(t, p.postgres, e.text, e.lenient); !want.failed() {
					checkExplained(t, p, e.text, len(want.rows))
				}
			}
		}
	})
}

func checkExplained(t *testing.T, p pair, query string, rows int) {
	result := p.gateway.ExecParams(t.Context(), "EXPLAIN (ANALYZE, FORMAT JSON) "+query, nil, nil, nil, nil).Read()
	if result.Err != nil || result.FieldDescriptions[0].DataTypeOID != pgtype.JSONOID {
		t.Errorf("%s: %v, %v", query, result.Err, result.FieldDescriptions)
		return
	}
	var reports []struct {
		Plan      explainedStep
		Planning  *float64 `json:"Planning Time"`
		Execution *float64 `json:"Execution Time"`
	}
	text := result.Rows[0][0]
	if err := json.Unmarshal(text, &reports); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	top, measured := reports[0].Plan, reports[0].Planning != nil && reports[0].Execution != nil
	top.each(func(s explainedStep) { measured = measured && s.Type != "" && s.Rows != nil && s.Time != nil })
	if word := generatedName.Find(text); !measured || *top.Rows != float64(rows) || word != nil && !strings.Contains(query, string(word)) {
		t.Errorf("%s has %d rows, and is explained as %s", query, rows, text)
	}
}
