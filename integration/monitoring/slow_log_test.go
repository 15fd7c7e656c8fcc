package monitoring

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"acidgate/integration/harness"
)

type slowEntry struct {
	Milliseconds          float64 `json:"duration_ms"`
	User, Statement, Code string
}

// slowEntries returns the log's entries, once it has one for the last statement.
func (w *watched) slowEntries(last string) (entries []slowEntry) {
	harness.Eventually(w.t, last+" in the log", func() bool { return strings.Contains(w.Log(), last) })
	for line := range strings.Lines(w.Log()) {
		if _, fields, ok := strings.Cut(line, "\tslow statement\t"); ok {
			var e slowEntry
			if err := json.Unmarshal([]byte(fields), &e); err != nil {
				w.t.Fatal(err)
			}
			entries = append(entries, e)
		}
	}
	return entries
}

func TestSlowLogThreshold(t *testing.T) {
	w := start(t, "", "--set", "log_min_duration_statement=1h")
	if got := w.value("a", "SHOW log_min_duration_statement"); got != "1h" {
		t.Error(got)
	}
	w.run("a", "CREATE USER u", "SELECT pg_sleep(0.01)", "SET log_min_duration_statement = -1", "SELECT pg_sleep(0.02)",
		"SET log_min_duration_statement = 30", "SELECT pg_sleep(0.04)")
	entries := slices.DeleteFunc(w.slowEntries("pg_sleep(0.04)"), func(e slowEntry) bool { return e.Statement == "SET ..." })
	if len(entries) != 1 || entries[0].Milliseconds < 40 || entries[0].User != "admin" {
		t.Errorf("%+v", entries)
	}
	w.fails("a", "SET log_min_duration_statement = -2", "22023")

	// As in PostgreSQL, a user can neither escape the log nor flood it.
	w.run("a", "ALTER ROLE u SET log_min_duration_statement = '2h'", "ALTER ROLE u SET lock_timeout = 5", "SET SESSION AUTHORIZATION u")
	for _, text := range []string{
		"SET log_min_duration_statement = -1", "SELECT set_config('LOG_min_duration_statement', '0', false)",
		"RESET log_min_duration_statement", "ALTER ROLE u SET log_min_duration_statement = 0",
		"ALTER ROLE u RESET log_min_duration_statement", "ALTER ROLE u SET log_min_duration_statement TO DEFAULT",
	} {
		w.fails("a", text, "42501")
	}
	const config = "SELECT coalesce(rolconfig::text, 'none') FROM pg_roles WHERE rolname = 'u'"
	for _, c := range []struct{ conn, want string }{{"a", "{log_min_duration_statement=2h}"}, {"admin", "none"}} {
		w.run(c.conn, "ALTER ROLE u RESET ALL")
		if got := w.value(c.conn, config); got != c.want {
			t.Errorf("RESET ALL by %s left %s, want %s", c.conn, got, c.want)
		}
	}
	if _, err := pgx.Connect(t.Context(), strings.Replace(w.URL(), "admin", "u", 1)+"&log_min_duration_statement=0"); err == nil || !strings.Contains(err.Error(), "42501") {
		t.Errorf("a start-up option: %v", err)
	}
}

func TestSlowLogHasNoSecret(t *testing.T) {
	w := start(t, "", "--set", "log_min_duration_statement=0")
	cases := []slowEntry{
		{Statement: "CREATE TABLE t (id int, s text)"},
		{Statement: "CREATE USER u PASSWORD ..."},
		{Statement: "ALTER ROLE u PASSWORD ..."},
		{Statement: "ALTER ROLE ... SET ..."},
		{Statement: "SET ..."},
		{Statement: "ALTER CATALOG nowhere SET (...", Code: "3D000"},
		{Statement: "SELECT set_config('...', '...', false)", Code: "0A000"},
		{Statement: "INSERT INTO t VALUES (1, '...')"},
		{Statement: "INSERT INTO t VALUES (2, $1)"},
		{Statement: "SELECT '...'::int AS last", Code: "22P02"},
	}
	for _, text := range []string{
		"CREATE TABLE t /* hunter2 */ (id int, s text)", "CREATE USER u PASSWORD 'hunter2'; ALTER ROLE u PASSWORD $$hunter2$$",
		"ALTER ROLE u SET app.token TO hunter2", "SET app.token TO hunter2",
		"ALTER CATALOG nowhere SET ('fs.s3a.access.key'='hunter2', 'fs.s3a.secret.key'='hunter2')",
		"SELECT set_config('fs.s3a.secret.key', 'hunter2', false)", "INSERT INTO t -- hunter2\nVALUES (1, 'hunter2')", "CREATE USER v PASSWORD hunter2",
	} {
		w.clients.Run("a", harness.Request{SQL: text})
	}
	if _, err := w.Connect().Exec(t.Context(), "INSERT INTO t VALUES (2, $1)", "hunter2"); err != nil {
		t.Fatal(err)
	}
	w.fails("a", "SELECT 'hunter2'::int AS last", "22P02")
	entries := w.slowEntries("AS last")
	if !slices.EqualFunc(entries, cases, func(a, b slowEntry) bool { return a.Statement == b.Statement && a.Code == b.Code }) || strings.Contains(w.Log(), "hunter2") {
		t.Errorf("want %+v", cases)
	}
}
