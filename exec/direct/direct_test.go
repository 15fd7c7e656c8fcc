package direct_test

import (
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"acidgate/exec/direct"
	"acidgate/planner/plantest"
)

// TestChoices shows, for each line of testdata/choices, its executor and the key by which each table is read.
func TestChoices(t *testing.T) {
	datadriven.RunTest(t, "testdata/choices", func(t *testing.T, d *datadriven.TestData) string {
		var out strings.Builder
		for text := range strings.Lines(d.Input) {
			s, err := plantest.Plan(t, text)
			if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			q := direct.Compile(s.Query, true)
			if q == nil {
				out.WriteString("engine\n")
				continue
			}
			out.WriteString("direct")
			for _, scan := range s.Scans {
				key, _ := q.LookupOf(scan)
				out.WriteString(" " + key.Name)
			}
			out.WriteString("\n")
		}
		return out.String()
	})
}
