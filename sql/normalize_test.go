package sql

import (
	"strings"
	"testing"
)

// Whatever a text is, no string or comment of it is kept, and it does not grow past the limit.
func FuzzNormalize(f *testing.F) {
	for _, seed := range []string{"SELECT ", "SELECT -", "ORDER BY 1,", "x::numeric(", "extract(", ")))", "$99999999999999999999", "/*", "'", strings.Repeat("1,", 99)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		const limit = 200
		if strings.Contains(before, "hush") || strings.ContainsAny(before, "\"`") || Redact(before+"\n x") != strings.TrimSpace(Redact(before)+" x") {
			t.Skip("what follows would be no string")
		}
		if got := Normalize(before+"\n x 'hush' /* hush */ x", limit); strings.Contains(got, "hush") || len(got) > limit {
			t.Errorf("%q gives %q", before, got)
		}
	})
}
