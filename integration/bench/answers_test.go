package bench

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
)

// rows is a result, with each value as text.
type rows [][]string

// A system answers SQL. Its String names it in reports.
type system interface {
	fmt.Stringer
	ask(tb testing.TB, text string) rows
}

func splitRows(lines []string) rows {
	var all rows
	for _, line := range lines {
		all = append(all, strings.Split(line, "|"))
	}
	return all
}

// check compares each system's answers to the 22 queries with the reference.
func (d dataset) check(tb testing.TB, systems ...system) {
	tb.Helper()
	for _, s := range systems {
		for _, q := range d.queries {
			q.check(tb, s, s.ask(tb, q.text))
		}
	}
}

func (q query) check(tb testing.TB, s system, got rows) {
	tb.Helper()
	_, rounds := s.(trino)
	if err := compare(got, q.answer, rounds); err != nil {
		tb.Fatalf("%s, query %d: %v", s, q.number, err)
	}
}

// agree checks that a system gives the rows that a reference gives.
func agree(tb testing.TB, s, reference system, text string) {
	tb.Helper()
	if err := compare(s.ask(tb, text), reference.ask(tb, text), false); err != nil {
		tb.Fatalf("%s differs from %s on %s: %v", s, reference, text, err)
	}
}

// expect checks a result of one value.
func expect(tb testing.TB, s system, text string, want any) {
	tb.Helper()
	if err := compare(s.ask(tb, text), rows{{fmt.Sprint(want)}}, false); err != nil {
		tb.Fatalf("%s: %s: %v", s, text, err)
	}
}

func compare(got, want rows, rounds bool) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d rows, want %d", len(got), len(want))
	}
	for r := range want {
		if len(got[r]) != len(want[r]) {
			return fmt.Errorf("got %d columns, want %d", len(got[r]), len(want[r]))
		}
		for c := range want[r] {
			if !sameCell(got[r][c], want[r][c], rounds) {
				return fmt.Errorf("row %d, column %d: got %q, want %q", r+1, c+1, got[r][c], want[r][c])
			}
		}
	}
	return nil
}

// sameCell allows for the answers' quotients having been computed as doubles.
// A system that rounds its quotients need only have the decimals that it shows.
func sameCell(got, want string, rounds bool) bool {
	a, errA := strconv.ParseFloat(got, 64)
	b, errB := strconv.ParseFloat(want, 64)
	if errA != nil || errB != nil {
		return got == want
	}
	slack := 1e-14 * math.Abs(b)
	if _, decimals, ok := strings.Cut(got, "."); ok && rounds {
		slack += math.Pow10(-len(decimals)) / 2
	}
	return math.Abs(a-b) <= slack
}
