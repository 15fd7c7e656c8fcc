package clients

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// eachVersion runs a test with one of PostgreSQL's programs in version 15, and in version 18.
func eachVersion(t *testing.T, name string, test func(t *testing.T, program string)) {
	t.Helper()
	t.Run("15", func(t *testing.T) { test(t, peer.Program(t, name)) })
	t.Run("18", func(t *testing.T) { test(t, peer.ProgramIn(t, "postgresql/18", name)) })
}

// psql runs commands, and returns what each prints, unaligned.
func psql(t *testing.T, program, address string, commands ...string) []string {
	t.Helper()
	args := []string{"-X", "-A", "-d", address}
	for _, command := range commands {
		args = append(args, "-c", command, "-c", `\echo @@`)
	}
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	outputs := strings.Split(string(out), "@@\n")
	if err != nil || len(outputs) != len(commands)+1 {
		t.Fatalf("psql: %v\n%s", err, out)
	}
	for i, command := range commands {
		if strings.Contains(outputs[i], "ERROR") {
			t.Errorf("%s: %s", command, outputs[i])
		}
	}
	return outputs
}

var size = regexp.MustCompile(`\d+ (bytes|kB)`)

func psqlDescribes(t *testing.T) {
	gateway, postgres := pair(t)
	commands := []string{
		`\d`, `\d+`, `\dt`, `\dt+ shop.*`, `\dv`, `\dn+ shop`, `\d orders`, `\d+ orders`, `\d+ shop.kinds`, `\d shop."Odd Name"`,
		`\d recent`, `\d+ recent`, `\sv recent`, `\df`, `\df lpad`, `\dp`, `\di`, `\ds`, `\dm`, `\dE`, `\dT`, `\dD`,
		`\dP`, `\ddp`, `\dy`, `\des`, `\dRp`, `\dO`, `\dconfig search_path`, `\dd`, `\do`, `\dc`, `\da`, `\dX`, `\dRs`, `\drds`, `\dl`, `\det`, `\dew`, `\deu`,
	}
	eachVersion(t, "psql", func(t *testing.T, program string) {
		file := filepath.Join(t.TempDir(), "orders.csv")
		commands := append(slices.Clone(commands), `\copy (SELECT id, note || ', "é"' FROM orders) TO '`+file+`' CSV HEADER`,
			`\copy shop."Odd Name" FROM '`+file+`' CSV HEADER`, `\copy shop."Odd Name" TO stdout`)
		got, want := psql(t, program, gateway.url.String(), commands...), psql(t, program, postgres.url.String(), commands...)
		for i, command := range commands {
			expect(t, command, size.ReplaceAllString(got[i], "SIZE"), size.ReplaceAllString(postgres.translate(want[i]), "SIZE"))
		}
		for _, s := range []side{gateway, postgres} {
			s.must(t, `TRUNCATE shop."Odd Name"`)
		}
	})
}

// These show what PostgreSQL does not have, or has more of.
func TestPsqlDescribesTheGateway(t *testing.T) { eachVersion(t, "psql", psqlDescribesTheGateway) }

func psqlDescribesTheGateway(t *testing.T, program string) {
	address := harness.Start(t).URL()
	psql(t, program, address, `CREATE DATABASE shop; CREATE TABLE shop.events (id bigint, tags map<string,int>, small tinyint)
		PARTITIONED BY (day date COMMENT 'In UTC') CLUSTERED BY (id) INTO 4 BUCKETS`)
	// A * is any text. It passes over the columns in which the versions differ.
	for command, lines := range map[string][]string{
		`\l`:            {"hive|admin|UTF8|*C|C.UTF-8|*", "(1 row)"},
		`\l+`:           {"hive|admin|UTF8|*|0 bytes|pg_default|"},
		`\dn`:           {"public|admin", "shop|admin", "sys|admin", "(3 rows)"},
		`\du`:           {"admin|Superuser, Create role, Create DB*"},
		`\dx`:           {"acidgate|1.0|*pg_catalog|ORC tables and the sys views", "pg_stat_statements|1.10|*", "(2 rows)"},
		`\dx+ acidgate`: {"access method orc", "schema sys", "view sys.locks"},
		`\dL`:           {"(0 rows)"},
		`\d+ shop.events`: {
			"id|bigint||||plain|||", "tags|json||||extended|||", "small|smallint||||plain|||", "day|date||||plain|||In UTC",
			"Access method: orc", "Options: partitioned_by=(day), clustered_by=(id), buckets=4",
		},
		`\d sys.locks`: {`View "sys.locks"`, "lock_id|bigint|||"},
		`\df+ version`: {"pg_catalog|version|text||func|stable|safe|admin|invoker|*|internal|version|"},
		`\do "^@"`:     {"pg_catalog|^@|text|text|boolean|"},
	} {
		out := psql(t, program, address, command)[0]
		for _, line := range lines {
			if !regexp.MustCompile("(?m)^" + strings.ReplaceAll(regexp.QuoteMeta(line), `\*`, ".*") + "$").MatchString(out) {
				t.Errorf("%s lacks the line %s:\n%s", command, line, out)
			}
		}
	}
}
