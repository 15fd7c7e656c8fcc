package plan

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Step is one node of the tree that EXPLAIN shows.
type Step struct {
	// Type is what PostgreSQL calls such a node. Title is its line in the text.
	Type, Title string
	// Subplan is the name of a CTE or a subquery that starts with this step.
	Subplan  string
	Details  []Detail
	Children []*Step
	// Estimate is the rows that the engine expected, if it had a figure.
	Estimate *int64
	// Actual is nil unless the step was measured.
	Actual *Actual
}

// Actual is what a step did, in all the times that it ran.
type Actual struct {
	Rows, Loops int64
	// Removed are the rows that its filter dropped, if those were counted.
	Removed int64
	// Time is without that of the step's children.
	Time time.Duration
}

// Detail is a fact about a step or a statement. The zero Detail says nothing.
type Detail struct {
	// Label and Text are its line. It has none if Text is empty.
	Label, Text string
	members     []member
}

// Property is a detail that only JSON shows, since the text has it in the title.
func Property(name, value string) Detail { return Detail{members: Text(name, value).members} }

// Text is a detail, unless the text is empty.
func Text(label, text string) Detail {
	if text == "" {
		return Detail{}
	}
	return Detail{label, text, []member{{label, text}}}
}

// List is a detail of several items, unless there are none.
func List(label string, items []string) Detail {
	if len(items) == 0 {
		return Detail{}
	}
	return Detail{label, strings.Join(items, ", "), []member{{label, items}}}
}

// Count is a detail that is a number.
func Count(label string, n int64) Detail {
	return Detail{label, strconv.FormatInt(n, 10), []member{{label, n}}}
}

// Tally says how many of some things a scan reads and skips.
func Tally(label string, read, skipped int64) Detail {
	return Detail{label, fmt.Sprintf("%d read, %d skipped", read, skipped), []member{{label + " Read", read}, {label + " Skipped", skipped}}}
}

// Duration is a detail in milliseconds.
func Duration(label string, d time.Duration) Detail {
	return Detail{label, fmt.Sprintf("%.3f ms", milliseconds(d)), []member{{label, milliseconds(d)}}}
}

// Group is several details on one line.
func Group(label string, parts []Detail) Detail {
	var lines []string
	for _, d := range parts {
		lines = d.appendLine(lines, "")
	}
	return Detail{label, strings.Join(lines, "; "), []member{{label, membersOf(parts)}}}
}

// Named returns a detail of one value under another name in JSON.
func (d Detail) Named(name string) Detail {
	if len(d.members) == 1 {
		d.members = []member{{name, d.members[0].value}}
	}
	return d
}

func (d Detail) appendLine(lines []string, indent string) []string {
	switch {
	case d.Text == "":
		return lines
	case d.Label == "":
		return append(lines, indent+d.Text)
	}
	return append(lines, indent+d.Label+": "+d.Text)
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// Report is all that an EXPLAIN says.
type Report struct {
	Root *Step
	// Totals are about the whole statement.
	Totals []Detail
	// Timing and Estimates say whether steps show those.
	Timing, Estimates bool
}

// TotalTime returns the time of a step with that of all the steps beneath it.
func (s *Step) TotalTime() (total time.Duration) {
	if s.Actual != nil {
		total = s.Actual.Time
	}
	for _, child := range s.Children {
		total += child.TotalTime()
	}
	return total
}

func (s *Step) details() []Detail {
	if s.Actual == nil || s.Actual.Removed == 0 {
		return s.Details
	}
	return append(slices.Clip(s.Details), Count("Rows Removed by Filter", s.Actual.Removed))
}

// perLoop returns the averages that are shown for a step that was measured.
func (s *Step) perLoop() (rows, millis float64) {
	loops := max(s.Actual.Loops, 1)
	return math.Round(100*float64(s.Actual.Rows)/float64(loops)) / 100, milliseconds(s.TotalTime() / time.Duration(loops))
}

// Lines returns the report as text, with the steps as an indented tree.
func (r *Report) Lines() []string {
	lines := r.appendStep(nil, r.Root, "", "")
	for _, d := range r.Totals {
		lines = d.appendLine(lines, "")
	}
	return lines
}

func (r *Report) appendStep(lines []string, s *Step, indent, arrow string) []string {
	if s.Subplan != "" {
		lines = append(lines, indent+arrow+s.Subplan)
		indent += strings.Repeat(" ", len(arrow)+2)
	}
	lines = append(lines, indent+arrow+s.Title+r.figures(s))
	indent += strings.Repeat(" ", len(arrow)+2)
	for _, d := range s.details() {
		lines = d.appendLine(lines, indent)
	}
	for _, child := range s.Children {
		lines = r.appendStep(lines, child, indent, "->  ")
	}
	return lines
}

func (r *Report) figures(s *Step) (text string) {
	if s.Estimate != nil && r.Estimates {
		text = fmt.Sprintf(" (estimated rows=%d)", *s.Estimate)
	}
	if s.Actual == nil {
		return text
	}
	if s.Actual.Loops == 0 {
		return text + " (never executed)"
	}
	rows, millis := s.perLoop()
	if text += " (actual"; r.Timing {
		text += fmt.Sprintf(" time=%.3f", millis)
	}
	return text + fmt.Sprintf(" rows=%s loops=%d)", strconv.FormatFloat(rows, 'f', -1, 64), s.Actual.Loops)
}
