package sql

import (
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "",
		"SELECT  a,\n\tb FROM t WHERE n = $1": "SELECT a, b FROM t WHERE n = $1",
		`INSERT INTO "it's" VALUES (1, 'hunter''2')`:       `INSERT INTO "it's" VALUES (1, '...')`,
		`SELECT E'hunter\'2', U&'hunter2', x'ff'`:          `SELECT '...', '...', '...'`,
		"SELECT $$hunter2$$, $a$ $$ hunter2 $a$":           "SELECT '...', '...'",
		"SELECT 'a'\n'hunter2' -- hunter2\n+ 1":            "SELECT '...' + 1",
		"/* hunter2 */ SELECT /* a /* b */ hunter2 */ `'`": "SELECT `'`",
		"SELECT 1, 'hunter2":                               "SELECT 1, ...",
	} {
		if got := Redact(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
		for end := range len(text) {
			if got := Redact(text[:end]); strings.Contains(got, "hun") {
				t.Errorf("%q: got %q", text[:end], got)
			}
		}
	}
}
