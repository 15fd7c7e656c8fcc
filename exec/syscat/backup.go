package syscat

import (
	"strings"
	"time"

	"acidgate/acid/maintain/check"
	"acidgate/acid/tabledir"
	"acidgate/sql/types"
)

// Backups is sys.backups and SHOW BACKUPS.
var Backups = relationOf(func(env Env) []tabledir.Hold {
	if !env.Subject.IsAdministrator() {
		return nil
	}
	return env.Warehouse.Holds()
}, []column[tabledir.Hold]{
	id("backup_id", func(h tabledir.Hold) int64 { return int64(h.ID) }),
	id("version", func(h tabledir.Hold) int64 { return int64(h.Version) }),
	text("state", func(h tabledir.Hold) string {
		if h.Running {
			return "running"
		}
		return "held"
	}),
	{"with_data", types.Bool, func(h tabledir.Hold) types.Value { return types.NewBool(h.WithData) }},
	instant("started_time", func(h tabledir.Hold) time.Time { return h.Started }),
	instant("keep_until", func(h tabledir.Hold) time.Time { return h.Expires }),
	text("user_name", func(h tabledir.Hold) string { return h.User }),
})

// Findings returns the result of CHECK TABLE.
func Findings(findings []check.Finding) *Relation {
	return relationOf(func(Env) []check.Finding { return findings }, []column[check.Finding]{
		text("table_name", func(f check.Finding) string { return f.Table }),
		text("path", func(f check.Finding) string { return strings.ToValidUTF8(f.Path, "\uFFFD") }),
		text("problem", func(f check.Finding) string { return string(f.Problem) }),
		text("message", func(f check.Finding) string { return strings.ToValidUTF8(f.Message, "\uFFFD") }),
	})
}
