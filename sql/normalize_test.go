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

func TestNoNumberIsKept(t *testing.T) {
	for _, text := range []string{
		"create view v as select * from t where b > 4111", "copy (select 4111) to stdout", "create table t (a numeric(9, 2) default 4111)",
	} {
		if kept := BeforeSecrets(text); strings.Contains(kept, "4111") || !strings.HasPrefix(text, strings.TrimSuffix(kept, "...")) {
			t.Errorf("%s is kept as %s", text, kept)
		}
	}
	for _, text := range []string{
		"select second(timestamp '2020-01-01' + 4111 * interval '1s')", "select rank() over (order by a, 4111)", "select array_agg(a order by a, 4111)",
	} {
		if kept := Normalize(text, 1000); strings.Contains(kept, "4111") {
			t.Errorf("%s is kept as %s", text, kept)
		}
	}
}
