package oracle

import (
	"strings"
	"testing"
)

// TestSemantics runs files on what the engine would compute otherwise than PostgreSQL.
// A statement after a ! is one that PostgreSQL answers, and the gateway refuses.
func TestSemantics(t *testing.T) { onEachExecutor(t, testSemantics) }

func testSemantics(t *testing.T, p pair) {
	for _, name := range []string{"equality.sql", "aggregates.sql", "evaluation.sql", "draws.sql", "values.sql", "collations.sql"} {
		t.Run(name, func(t *testing.T) {
			for _, e := range entries(t, name) {
				if sql, refused := strings.CutPrefix(e.text, "!"); refused {
					p.refuses(t, sql)
				} else {
					p.agree(t, sql, e.lenient)
				}
			}
		})
	}
}

// refuses is for a statement that the engine cannot answer as PostgreSQL does. The direct executor may.
func (p pair) refuses(t *testing.T, sql string) {
	t.Helper()
	want, message := run(t, p.postgres, sql, leniency{})
	if want.failed() {
		t.Errorf("%s\nPostgreSQL: %s %s", sql, want, message)
	}
	if got, message := run(t, p.gateway, sql, leniency{}); !strings.HasPrefix(got.head, "error 0A000") && (p.engineAlone || got.String() != want.String()) {
		t.Errorf("%s\nwas not refused: %s %s", sql, got, message)
	}
}
