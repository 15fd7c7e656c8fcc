package sql

import (
	"fmt"
	"strings"
	"testing"
)

func TestShape(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT a1, $1, 12, 1.50, .5 FROM t2":   "SELECT a1, $1, #n, #n, #n FROM t2 [12 1.50 .5]",
		"SELECT a -1, a - 1, 'it''s', ''":       "SELECT a -#n, a - #n, #s, #s [1/-1 1 it's ]",
		`SELECT "1", /* 2 */ 3 -- '4'`:          `SELECT "1", /* 2 */ #n -- '4' [3]`,
		`SELECT E'\'', $$a$$, x'0f', 1e3, 0x1f`: `SELECT E'\'', $$a$$, x'0f', 1e3, 0x1f []`,
		"SELECT 'a'\n'b', ''\n'', 1_000":        "SELECT 'a'\n'b', ''\n'', 1_000 []",
		"; SELECT 1, 2;; END ; SELECT 3 ;":      "; SELECT #n, #n;; END ; SELECT #n ; [1 2] [] [3]",
		"SELECT '1' 2":                          "SELECT #s #n [1 2]",
	} {
		var s Shape
		if err := s.Read(text); err != nil {
			t.Fatal(err)
		}
		got := strings.ReplaceAll(string(s.Key), "\x00", "#")
		parsed, _ := Parse(text)
		for i, statement := range s.Statements {
			var literals []string
			for _, l := range statement.Literals {
				literals = append(literals, strings.TrimSuffix(l.Text+"/"+l.Negated, "/"))
			}
			if got += fmt.Sprint(" ", literals); parsed != nil && parsed[i].Text() != text[statement.Start:statement.End] {
				t.Errorf("statement %d of %q is from %d to %d", i, text, statement.Start, statement.End)
			}
		}
		if got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
	for _, text := range []string{"SELECT 'a", "SELECT '\xff'", "SELECT \x00n"} {
		if err := new(Shape).Read(text); err == nil {
			t.Errorf("%q has a shape", text)
		}
	}
}
