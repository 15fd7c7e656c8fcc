// Package regress runs PostgreSQL's own regression files on the gateway and on a real PostgreSQL, and
// reports each statement that silently differs: both succeed with other rows, or only PostgreSQL fails.
//
// PostgreSQL is a server of the test's own, where the files can start no program and reach no file. They run as a
// role with no special rights. One that creates roles needs a superuser, who runs only what the gateway has accepted.
package regress

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

var (
	dir   = flag.String("regress", "", "the directory src/test/regress of PostgreSQL 15's source")
	files = flag.String("files", "", "the files to run, without .sql; by default all")
	show  = flag.String("show", "^$", "also print the statements whose verdict matches this regular expression")
)

// needs lists the files whose tables another file reads, besides those of test_setup.
var needs = map[string][]string{
	"horology":     {"date", "time", "timestamp", "timestamptz"},
	"select_views": {"create_view"},
}

var createsRole = regexp.MustCompile(`(?i)^create\s+(role|user|group)\s+regress`)

// tally counts statements by verdict.
type tally map[verdict]int

func (t tally) String() string {
	total, parts := 0, ""
	for _, v := range slices.Sorted(maps.Keys(t)) {
		total += t[v]
		parts += fmt.Sprintf("; %d %s", t[v], v)
	}
	return fmt.Sprintf("%d statements%s", total, parts)
}

// servers starts a PostgreSQL, and returns a function that gives an empty database there and a new gateway.
func servers(t *testing.T) func(t *testing.T, privileged bool) *lockstep {
	url := peer.StartPostgres(t, "temp_file_limit=1GB", "max_parallel_workers=0", "autovacuum=off")
	superuser := harness.Connect(t, url)
	return func(t *testing.T, privileged bool) *lockstep {
		const dropRoles = `DO $$ DECLARE r name; BEGIN
			FOR r IN SELECT rolname FROM pg_roles WHERE oid >= 16384 LOOP EXECUTE format('DROP OWNED BY %I; DROP ROLE %1$I', r); END LOOP; END $$`
		create := "CREATE ROLE admin LOGIN"
		if privileged {
			create += " SUPERUSER"
		}
		for _, sql := range []string{"DROP DATABASE IF EXISTS hive WITH (FORCE)", dropRoles, create, "CREATE DATABASE hive OWNER admin"} {
			if _, err := superuser.Exec(t.Context(), sql); err != nil {
				t.Fatal(err)
			}
		}
		return newLockstep(t, url+"&user=admin&dbname=hive", harness.Start(t).URL(), privileged)
	}
}

func TestRegressionFiles(t *testing.T) {
	if *dir == "" {
		t.Skip("needs PostgreSQL's source: see make regress")
	}
	names := strings.Fields(*files)
	if len(names) == 0 {
		paths, _ := filepath.Glob(filepath.Join(*dir, "sql", "*.sql"))
		for _, path := range paths {
			if name := strings.TrimSuffix(filepath.Base(path), ".sql"); name != "test_setup" {
				names = append(names, name)
			}
		}
	}
	setup, shown, fresh, total := read(t, *dir, "test_setup"), regexp.MustCompile(*show), servers(t), tally{}
	for _, name := range names {
		counts := tally{}
		t.Run(name, func(t *testing.T) {
			steps := read(t, *dir, name)
			l := fresh(t, slices.ContainsFunc(steps, func(st step) bool { return createsRole.MatchString(st.text) }))
			before := slices.Clone(setup)
			for _, needed := range needs[name] {
				before = append(before, read(t, *dir, needed)...)
			}
			for _, st := range before {
				l.run(st)
			}
			l.connect()
			for _, st := range steps {
				v, answers := l.run(st)
				counts[v]++
				total[v]++
				if v == different || v == internalError || shown.MatchString(string(v)) {
					fmt.Printf("%s.sql:%d: %s\n  %s\n%s\n\n", name, st.line, v, st.text, answers)
				}
			}
		})
		fmt.Printf("== %s: %s\n", name, counts)
	}
	fmt.Printf("== in all: %s\n", total)
	if total[different]+total[internalError] > 0 {
		t.Fail()
	}
}

func TestLockstep(t *testing.T) {
	l := servers(t)(t, false)
	check := func(sql string, want verdict) {
		t.Helper()
		if got, answers := l.run(step{text: sql}); got != want {
			t.Errorf("%s: %q, want %q\n%s", sql, got, want, answers)
		}
	}
	check("CREATE TABLE t (a int)", same)
	check("BEGIN", same)
	check("INSERT INTO t VALUES (1)", same)
	check("INSERT INTO t SELECT masklen('10.0.0.0/8'::inet)", refused)
	check("INSERT INTO t VALUES (nvl(2, 3))", different)
	check("INSERT INTO t VALUES (1 / 0)", bothFail)
	check("COMMIT", same)
	check("SELECT 1_000", extension)
	check("CREATE INDEX i ON t (absent(a))", unchecked)
	check("DROP INDEX i", bothFail)
	check("SELECT * FROM t", same)
	check("COPY t TO PROGRAM 'true'", notSQL)
	check("SELECT random()", volatile)
	check("PREPARE draw AS SELECT random()", same)
	check("EXECUTE draw", volatile)
	l.gateway.do("INSERT INTO t VALUES (4)")
	check("INSERT INTO t VALUES (5)", different)
	check("SELECT * FROM t", afterDiverge)
	if a := l.postgres.do("SELECT pg_read_file('PG_VERSION')"); a.failure == nil || a.failure.Code != "42501" {
		t.Errorf("PostgreSQL let the files' role read a file: %+v", a)
	}
}

func TestSuperuserRunsOnlyWhatTheGatewayAccepts(t *testing.T) {
	l := servers(t)(t, true)
	if v, answers := l.run(step{text: "CREATE ROLE r"}); v != same {
		t.Errorf("CREATE ROLE: %q\n%s", v, answers)
	}
	if want, got := l.apply(step{text: "SELECT pg_read_file('PG_VERSION')"}); got.failure == nil || want.rows != nil {
		t.Errorf("PostgreSQL gave %+v, and the gateway %+v", want, got)
	}
}
