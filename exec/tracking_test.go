package exec

import (
	"testing"
	"time"

	"acidgate/exec/syscat"
)

// counter returns a function that counts a statement as a session of its own would, in one of two spellings.
func counter(tb testing.TB, stats *syscat.StatementStats, texts [2]string) func() {
	plans := planCache{byShape: map[string]*shapedText{}, budget: &planBudget{own: ownPlanBytes, shared: sharedPlanBytes}}
	var commands []*Command
	for _, text := range texts {
		parsed, err := plans.parse(text, false)
		if err != nil {
			tb.Fatal(err)
		}
		commands = append(commands, parsed...)
	}
	t, turn := &tracker{stats: stats}, 0
	return func() {
		turn++
		t.add(&measurement{took: time.Duration(turn & 1023), succeeded: true, call: call{command: commands[turn&1], rows: 1}})
		t.countClosed()
	}
}

var countedTexts = map[string][2]string{
	"look-up": {"SELECT balance FROM accounts WHERE id = 7", "SELECT balance FROM accounts WHERE id = 8"},
	// The shape of these does not say which statement they are.
	"with a place": {"SELECT balance FROM accounts WHERE id = 7 ORDER BY 1", "SELECT balance FROM accounts WHERE id = 8 ORDER BY 1"},
}

func TestCountingAStatementAllocatesNothing(t *testing.T) {
	for name, texts := range countedTexts {
		stats := syscat.NewStatementStats()
		allocations := testing.AllocsPerRun(99, counter(t, stats, texts))
		if all := stats.All(); allocations > 0 || len(all) != 1 || all[0].Calls != 100 {
			t.Errorf("%s: %v allocations, for %+v", name, allocations, all)
		}
	}
}

// BenchmarkCounting is what pg_stat_statements adds to a statement that all sessions run at once.
func BenchmarkCounting(b *testing.B) {
	for name, texts := range countedTexts {
		b.Run(name, func(b *testing.B) {
			stats := syscat.NewStatementStats()
			b.RunParallel(func(turns *testing.PB) {
				for count := counter(b, stats, texts); turns.Next(); {
					count()
				}
			})
		})
	}
}
