package regress

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// step is a statement of a psql script, or one of psql's own commands.
type step struct {
	line int
	text string
	// input is the data of a COPY FROM STDIN.
	input string
}

var (
	// lexeme matches a comment, a quoted thing, the start of a dollar quote, a word, or any one character.
	lexeme    = regexp.MustCompile(`^(?s:--[^\n]*|/\*.*?\*/|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|\$(?:[A-Za-z_]\w*)?\$|\w[\w$]*|.)`)
	copiesIn  = regexp.MustCompile(`(?is)^\\?copy\b.*\bfrom\s+stdin\b`)
	copiesOut = regexp.MustCompile(`(?is)^copy\b.*\bto\s+stdout\b`)
	endOfData = regexp.MustCompile(`(?m)^\\\.$`)
	namesData = regexp.MustCompile(`^\\set filename .*'/data/(\w+\.data)'`)
	readsData = regexp.MustCompile(`(?i)\bfrom\s+:'filename'`)
)

// split cuts a script into steps, as psql does.
func split(script string) (steps []step) {
	start, depth := -1, 0
	emit := func(end int) {
		if start >= 0 {
			steps = append(steps, step{line: 1 + strings.Count(script[:start], "\n"), text: strings.TrimSpace(script[start:end])})
		}
		start, depth = -1, 0
	}
	through := func(at int, end string) int {
		if i := strings.Index(script[at:], end); i >= 0 {
			return at + i + len(end)
		}
		return len(script)
	}
	for at := 0; at < len(script); {
		word, before := lexeme.FindString(script[at:]), len(steps)
		next := at + len(word)
		switch {
		case strings.TrimSpace(word) == "" || strings.HasPrefix(word, "--") || strings.HasPrefix(word, "/*"):
		case word == ";" && depth <= 0:
			emit(at)
		case word == `\` && strings.HasPrefix(script[next:], ";"):
			emit(at)
		case word == `\`:
			emit(at)
			start, next = at, through(at, "\n")
			emit(next)
		default:
			if start < 0 {
				start = at
			}
			switch {
			case word == "(":
				depth++
			case word == ")":
				depth--
			case len(word) > 1 && word[0] == '$':
				next = through(next, word)
			}
		}
		if len(steps) > before && copiesIn.MatchString(steps[len(steps)-1].text) {
			data := through(next-1, "\n")
			// A COPY that is meant to fail has no data.
			if end := endOfData.FindStringIndex(script[data:]); end != nil && !strings.Contains(script[data:data+end[0]], ";\n") {
				steps[len(steps)-1].input, next = script[data:data+end[0]], data+end[1]
			}
		}
		at = next
	}
	emit(len(script))
	return steps
}

// read returns the steps of a regression file. A COPY from one of the data files becomes a COPY FROM STDIN.
func read(t *testing.T, dir, name string) []step {
	content := func(parts ...string) string {
		text, err := os.ReadFile(filepath.Join(dir, filepath.Join(parts...)))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	steps, dataFile := split(content("sql", name+".sql")), ""
	for i, s := range steps {
		if found := namesData.FindStringSubmatch(s.text); found != nil {
			dataFile = found[1]
		} else if strings.HasPrefix(s.text, `\set filename`) {
			dataFile = ""
		} else if dataFile != "" && readsData.MatchString(s.text) {
			steps[i].text, steps[i].input = readsData.ReplaceAllString(s.text, "FROM STDIN"), content("data", dataFile)
		}
	}
	return steps
}

func TestSplit(t *testing.T) {
	got := split("-- a; b\nSELECT ';', E'\\';', $x$;$$$x$ /* ; */;\n\\d t\nCOPY t FROM stdin;\n1\t'\n\\.\nCREATE RULE r (a; b); SELECT 1 \\gset\n")
	want := []step{
		{line: 2, text: "SELECT ';', E'\\';', $x$;$$$x$ /* ; */"},
		{line: 3, text: `\d t`},
		{line: 4, text: "COPY t FROM stdin", input: "1\t'\n"},
		{line: 7, text: "CREATE RULE r (a; b)"},
		{line: 7, text: "SELECT 1"},
		{line: 7, text: `\gset`},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
