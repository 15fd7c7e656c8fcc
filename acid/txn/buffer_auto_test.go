package txn

import (
	"testing"
	"time"
)

func TestAutoRule(t *testing.T) {
	// A phase is a pause, and then commits at an interval. The last buffered of them go to the memtable.
	type phase struct {
		pause, interval   time.Duration
		commits, buffered int
	}
	const ms = time.Millisecond
	burst := phase{0, 0, 100, 36}
	for name, phases := range map[string][]phase{
		"a short script":           {{0, ms, 64, 0}},
		"one a second, for ever":   {{0, time.Second, 10_000, 0}},
		"scripts a minute apart":   {{0, 0, 60, 0}, {time.Minute, 0, 60, 0}, {time.Minute, 0, 60, 0}},
		"two a second":             {{0, 500 * ms, 200, 73}},
		"a short pause":            {burst, {9 * time.Second, 0, 5, 5}},
		"a slower but steady rate": {burst, {0, 900 * ms, 100, 100}},
		"back after a pause":       {burst, {11 * time.Second, 0, 20, 9}},
		"a whole burst after rest": {burst, {time.Hour, 0, 65, 1}},
		"a trickle ends it":        {burst, {0, 2 * time.Second, 5, 5}, {0, 2 * time.Second, 100, 0}},
	} {
		var rate commitRate
		now := time.Unix(1_800_000_000, 0)
		for p, phase := range phases {
			now = now.Add(phase.pause)
			for i := range phase.commits {
				now = now.Add(phase.interval)
				if got, want := rate.buffers(now, defaultBurst), i >= phase.commits-phase.buffered; got != want {
					t.Fatalf("%s: commit %d of phase %d: buffered is %t", name, i+1, p+1, got)
				}
			}
		}
	}
}
