package builtin_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"acidgate/planner/builtin/builtintest"
)

// pick returns one of the alternatives between bars.
func pick(r *rand.Rand, alternatives string) string {
	list := strings.Split(alternatives, "|")
	return list[r.IntN(len(list))]
}

// several joins up to most picks, and at least one.
func several(r *rand.Rand, most int, alternatives string) (text string) {
	for range 1 + r.IntN(most) {
		text += pick(r, alternatives)
	}
	return text
}

func randomPattern(r *rand.Rand, depth int) (pattern string) {
	for range 1 + r.IntN(3) {
		switch n := r.IntN(12); {
		case n == 0:
			pattern += pick(r, `^|$|\y|\Y|\m|\M`)
			continue
		case n < 6 && depth > 0:
			pattern += pick(r, "(|(|(?:") + randomPattern(r, depth-1) + ")"
		default:
			pattern += pick(r, `a|a|b|é|.|\w|\W|[ab]|[^a]`)
		}
		pattern += pick(r, "|||*|*|+|?|*?|+?|??|{2}|{0,2}|{1,2}?|{0,3}?|{1,1}|{1,1}?|{2,}|{0}")
	}
	if r.IntN(5) == 0 {
		pattern += "|" + randomPattern(r, depth-1)
	}
	return pattern
}

func TestRandomPatternsAgainstPostgres(t *testing.T) {
	compareRandom(t, func(r *rand.Rand) string {
		return fmt.Sprintf("regexp_matches('%s', '%s', '%s')", several(r, 8, "a|a|b|é| |\n"), randomPattern(r, 2), pick(r, "g|g|gn|gi"))
	})
}

// The characters are of Unicode 5 or older, so that every C library knows them.
func TestCharacterClassesAgainstPostgres(t *testing.T) {
	var text strings.Builder
	for _, span := range [][2]rune{{1, 0x2ff}, {0x384, 0x3ff}, {0x5b0, 0x5c7}, {0x660, 0x670}, {0x901, 0x939}, {0x2000, 0x2063}, {0x2160, 0x2183}, {0x3000, 0x3020}} {
		for r := span[0]; r <= span[1]; r++ {
			text.WriteRune(r)
		}
	}
	var cases []builtintest.Case
	for _, pattern := range builtintest.Expand(`{[[:{alpha|digit|alnum|word|space|print|graph|cntrl|upper|lower|blank|punct|xdigit|ascii}:]]|(?i){[a-z]|[À-ſ]|k|İ|ς|ǅ}}`) {
		cases = append(cases, builtintest.Case{SQL: fmt.Sprintf("regexp_replace($q$%s$q$, '%s', '', 'g')", &text, pattern)})
	}
	compareWithPostgres(t, connect(t), cases)
}

// The answers are those of Java's java.util.regex.
func TestHivePatternsAreJavas(t *testing.T) {
	for expr, want := range map[string]string{
		`regexp_extract(' a,b,c', '^\s*(.*?),')`: "a",
		`regexp_extract('ab', 'a|ab', 0)`:        "a",
		`regexp_extract('año', '(\w+)')`:         "a",
		`regexp_extract(E'a\rb', '(.+)')`:        "a",
		`regexp_extract(E'a\nb', '(?s)a(.)b')`:   "\n",
		`regexp_extract('ab b', '\bb(.?)', 0)`:   "b",
		`split(E'a\013b.c', '[\s.]')`:            "{a,b,c}",
		`regexp_extract(E'a\n', '(a)$')`:         "error 0A000",
		`regexp_extract('éb', '\b(b)')`:          "error 0A000",
		`split('a', '[a-z&&[^b]]')`:              "error 0A000",
	} {
		if got, _ := fold(expr); got[0] != want {
			t.Errorf("%s: got %q, want %q", expr, got[0], want)
		}
	}
}
