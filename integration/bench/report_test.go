package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A figure is a time in seconds, a rate or a size, with its spelling.
type figure struct {
	value float64
	text  string
}

func duration(d time.Duration) figure {
	if d < time.Second {
		return figure{d.Seconds(), fmt.Sprintf("%.3g ms", d.Seconds()*1000)}
	}
	return figure{d.Seconds(), fmt.Sprintf("%.3g s", d.Seconds())}
}

// A target bounds the gateway's figure over the other's. The zero one is none.
type target struct{ atMost, atLeast float64 }

// lines are the rows of the summary.
var lines []string

// report adds a row to the summary.
func report(b *testing.B, work string, ours figure, other string, theirs figure, goal target) {
	ratio, bound, met := ours.value/theirs.value, "", true
	switch {
	case goal.atMost > 0:
		bound, met = fmt.Sprintf("≤ %.2g", goal.atMost), ratio <= goal.atMost
		if goal.atMost > 1 {
			bound = fmt.Sprint("≤ ", goal.atMost)
		}
	case goal.atLeast > 0:
		bound, met = fmt.Sprint("≥ ", goal.atLeast), ratio >= goal.atLeast
	}
	if !met {
		bound += ", **missed**"
	}
	line := fmt.Sprintf("| %s | %s | %s | %s | %.3g | %s |", work, ours.text, other, theirs.text, ratio, bound)
	lines = append(lines, line)
	fmt.Println(line)
	// The time of a whole benchmark, set-up and all, means nothing.
	b.ReportMetric(0, "ns/op")
}

// summary is the table of docs/performance.md.
func summary() string {
	if len(lines) == 0 {
		return ""
	}
	return "\n| Work | Gateway | Against | Its figure | Ratio | Target |\n|---|---|---|---|---|---|\n" + strings.Join(lines, "\n") + "\n"
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

// timedWrite first syncs what earlier work left unwritten, which would be charged to f.
func timedWrite(f func()) time.Duration {
	syscall.Sync()
	return timed(f)
}

// inTurns runs each function in turn, that many times, so that all meet the
// same noise. It returns the median of what each returned.
func inTurns[T time.Duration | float64](runs int, each ...func(run int) T) []T {
	results := make([][]T, len(each))
	for run := range runs {
		for i, f := range each {
			results[i] = append(results[i], f(run))
		}
	}
	medians := make([]T, len(each))
	for i := range results {
		slices.Sort(results[i])
		medians[i] = results[i][runs/2]
	}
	return medians
}

func geometricMean(times []time.Duration) time.Duration {
	var logs float64
	for _, t := range times {
		logs += math.Log(float64(t))
	}
	return time.Duration(math.Exp(logs / float64(len(times))))
}

// grouped spells a count with commas.
func grouped(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
