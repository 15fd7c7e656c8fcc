// Package clients runs real tools against the built gateway and against a real
// PostgreSQL that holds the same tables, and compares what they show.
package clients

import (
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// Each of these gets a database of its own, on one PostgreSQL.
func TestAsOnPostgres(t *testing.T) {
	t.Setenv("ACIDGATE_TEST_POSTGRES", peer.Postgres(t))
	t.Run("relations", systemRelations)
	t.Run("queries", catalogQueries)
	t.Run("look-ups", catalogLookups)
	t.Run("binary", catalogTypesInBinary)
	t.Run("activity", activityAndSignals)
	t.Run("psql", psqlDescribes)
	t.Run("pg_dump of PostgreSQL", dumpRestores)
	t.Run("pg_dump of the gateway", gatewayDumps)
	t.Run("pgx", pgxRoundTrip)
	t.Run("jdbc", jdbc)
	t.Run("python", python)
	t.Run("replay", replays)
}

// side is one of the two servers.
type side struct {
	url     *url.URL
	clients *harness.Clients
}

var hiveOrPostgresOnly = regexp.MustCompile(`/\* Hive: (.*?) \*/|COMMENT ON .*;`)

// start returns a gateway that holds testdata/schema.sql.
func start(t *testing.T) (*harness.Server, side) {
	t.Helper()
	server := harness.Start(t)
	gateway := side{parse(t, server.URL()), server.Clients()}
	gateway.must(t, hiveOrPostgresOnly.ReplaceAllString(read(t, "schema.sql"), "$1"))
	return server, gateway
}

// reference returns a PostgreSQL that holds testdata/schema.sql.
func reference(t *testing.T) side {
	t.Helper()
	address := peer.Postgres(t)
	postgres := side{parse(t, address), harness.PostgresClients(t, address)}
	postgres.must(t, read(t, "schema.sql"))
	return postgres
}

// pair returns one of each.
func pair(t *testing.T) (gateway, postgres side) {
	t.Helper()
	postgres = reference(t)
	_, gateway = start(t)
	return gateway, postgres
}

func parse(t *testing.T, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// ask returns a query's rows, a line each, or its SQLSTATE.
func (s side) ask(query string) string {
	outcome := s.clients.Run("main", harness.Request{SQL: query})
	if outcome.Err != nil {
		return "error " + outcome.Err.Code
	}
	return rowsOf(outcome)
}

func (s side) must(t *testing.T, query string) string {
	t.Helper()
	outcome := s.clients.Run("main", harness.Request{SQL: query})
	if outcome.Err != nil {
		t.Fatalf("%.200s\n%v", query, outcome.Err)
	}
	return rowsOf(outcome)
}

func rowsOf(outcome harness.Outcome) string {
	lines := make([]string, len(outcome.Rows))
	for i, row := range outcome.Rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			if cells[j] = "NULL"; cell != nil {
				cells[j] = *cell
			}
		}
		lines[i] = strings.Join(cells, "|")
	}
	return strings.Join(lines, "\n")
}

// catalog returns the name of the database.
func (s side) catalog() string { return strings.TrimPrefix(s.url.Path, "/") }

// translate puts the gateway's names for PostgreSQL's database, role and access method.
func (s side) translate(text string) string {
	return strings.NewReplacer(s.catalog(), "hive", "postgresql", "postgresql", "postgres", "admin", "pg_database_owner", "admin", "heap", "orc").Replace(text)
}

// compareSections runs a program that uses the gateway and then PostgreSQL. For
// each it prints sections that start with "== TITLE", and then "END".
func compareSections(t *testing.T, postgres side, cmd *exec.Cmd) {
	t.Helper()
	var log strings.Builder
	cmd.Stderr = &log
	out, err := cmd.Output()
	ours, theirs, finished := strings.Cut(strings.TrimSuffix(string(out), "END\n"), "END\n")
	got, want := strings.Split(ours, "== "), strings.Split(postgres.translate(theirs), "== ")
	if err != nil || !finished || len(got) != len(want) || len(got) < 2 {
		t.Fatalf("%v\n%s\n%s", err, out, &log)
	}
	for i, section := range got {
		title, _, _ := strings.Cut(section, "\n")
		if _, failure, failed := strings.Cut(want[i], "FAILED"); failed {
			t.Errorf("%s fails on PostgreSQL:%s", title, failure)
		}
		expect(t, title, section, want[i])
	}
}

// expect reports the first line at which two texts differ.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got+"\n<end>", "\n"), strings.Split(want+"\n<end>", "\n")
	for i, line := range gotLines {
		if line != wantLines[i] {
			t.Errorf("%s\nline %d:\n got %s\nwant %s", what, i+1, line, wantLines[i])
			return
		}
	}
}
