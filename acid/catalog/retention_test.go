package catalog

import (
	"testing"
	"time"
)

func TestParseRetention(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"7 days": 7 * day, "7d": 7 * day, "2s": 2 * time.Second, "500ms": 500 * time.Millisecond, "1.5 hours": 90 * time.Minute,
		"1 month": 30 * day, "100 years": 36500 * day, "P1W": 7 * day, "0": 0, "None": 0,
	} {
		if got, ok := ParseRetention(text); !ok || got != want {
			t.Errorf("%q gives %s, %v; want %s", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "7", "-1 day", "1 day ago", "101 years", "9999999 hours", "soon", "infinity"} {
		if got, ok := ParseRetention(text); ok {
			t.Errorf("%q gives %s", text, got)
		}
	}
}
