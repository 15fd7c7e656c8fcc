package oracle

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

var codecs = []string{"NONE", "ZLIB", "SNAPPY", "LZ4", "ZSTD"}

// edgeTable holds the edge values of a type in its column v.
type edgeTable struct {
	edge
	table, clauses string
	stored         []string
}

// edgeTables gives each type a table for each part that its column can play.
func edgeTables() (tables []edgeTable) {
	for i, e := range edges {
		add := func(role, clauses string, stored []string) {
			clauses += fmt.Sprintf(" TBLPROPERTIES ('orc.compress'='%s', 'orc.bloom.filter.columns'='*')", codecs[len(tables)%len(codecs)])
			tables = append(tables, edgeTable{e, fmt.Sprint(role, i), clauses, stored})
		}
		all := slices.Concat(e.values, e.dataOnly)
		add("data", "", all)
		if e.partitions {
			add("partitioned", "PARTITIONED BY (v)", e.values)
		}
		if e.buckets {
			add("bucketed", "CLUSTERED BY (v) INTO 5 BUCKETS", all)
		}
	}
	return tables
}

// TestStoredEdgeValues puts edge values into tables by every route, and reads
// them back after a restart, through every filter that can skip data.
func TestStoredEdgeValues(t *testing.T) {
	url, server := peer.Postgres(t), harness.Start(t)
	p := connect(t, server, url)
	p.agree(t, "SET TIME ZONE 'America/New_York'", leniency{})
	tables := edgeTables()
	for _, table := range tables {
		t.Run("write/"+table.table+"/"+table.name, func(t *testing.T) { table.write(t, p) })
	}
	server.Restart()
	p = connect(t, server, url)
	p.agree(t, "SET TIME ZONE 'America/New_York'", leniency{})
	for _, table := range tables {
		t.Run("read/"+table.table+"/"+table.name, func(t *testing.T) { table.read(t, p) })
	}
	t.Run("orc-contents", func(t *testing.T) { readAllFiles(t, filepath.Join(server.Dir, "warehouse")) })
}

func (e edgeTable) write(t *testing.T, p pair) {
	succeed := func(sql string, args ...[]byte) {
		t.Helper()
		if o := p.agree(t, strings.ReplaceAll(sql, "@", e.table), leniency{}, args...); o.failed() {
			t.Fatalf("%s: %s", sql, o)
		}
	}
	const create = "CREATE TABLE %s (id int, v %s) %s"
	if o, message := run(t, p.postgres, fmt.Sprintf(create, e.table, cmp.Or(e.postgres, e.name), ""), leniency{}); o.failed() {
		t.Fatal(message)
	}
	if o, message := run(t, p.gateway, fmt.Sprintf(create, e.table, e.name, e.clauses), leniency{}); o.failed() {
		t.Fatal(message)
	}
	if !e.unordered {
		succeed("CREATE INDEX ON @ (v)")
	}
	// A file for each value makes each of them a bound of some range.
	for i, v := range e.stored {
		succeed(fmt.Sprintf("INSERT INTO @ VALUES (%d, $1) RETURNING *", i), []byte(v))
	}
	succeed("INSERT INTO @ VALUES (99, NULL)")
	succeed("BEGIN")
	for _, format := range []string{"text", "csv", "binary"} {
		e.copyAcross(t, p, format)
	}
	succeed("UPDATE @ SET id = id + 100 WHERE id % 2 = 0 RETURNING *")
	succeed("COMMIT")
	succeed(`MERGE INTO @ t USING (SELECT DISTINCT ON (id) * FROM @) s ON t.id = s.id AND s.id < 99
		WHEN MATCHED THEN UPDATE SET id = t.id + 200 WHEN NOT MATCHED THEN INSERT VALUES (s.id + 200, s.v)`)
}

// copyAcross loads PostgreSQL's COPY output into the gateway, and the reverse.
func (e edgeTable) copyAcross(t *testing.T, p pair, format string) {
	var ours, theirs bytes.Buffer
	out := fmt.Sprintf("COPY (SELECT DISTINCT ON (id) * FROM %s ORDER BY id) TO STDOUT (FORMAT %s)", e.table, format)
	in := fmt.Sprintf("COPY %s FROM STDIN (FORMAT %s)", e.table, format)
	check := func(_ fmt.Stringer, err error) {
		if err != nil {
			t.Fatalf("COPY as %s: %v", format, err)
		}
	}
	check(p.gateway.CopyTo(t.Context(), &ours, out))
	check(p.postgres.CopyTo(t.Context(), &theirs, out))
	if !bytes.Equal(ours.Bytes(), theirs.Bytes()) {
		t.Errorf("%s\nPostgreSQL: %q\ngateway:    %q", out, &theirs, &ours)
	}
	check(p.gateway.CopyFrom(t.Context(), &theirs, in))
	check(p.postgres.CopyFrom(t.Context(), &ours, in))
}

func (e edgeTable) read(t *testing.T, p pair) {
	p.agree(t, "SELECT * FROM "+e.table, leniency{})
	agree := func(conditions ...string) {
		t.Helper()
		for i, condition := range conditions {
			conditions[i] = fmt.Sprintf("SELECT %d, count(*), sum(id) FROM %s WHERE v %s", i, e.table, condition)
		}
		if p.agree(t, strings.Join(conditions, "\nUNION ALL "), leniency{position: true}).failed() {
			return
		}
		// One by one, they go through the index.
		for _, query := range conditions {
			p.agree(t, query, leniency{position: true})
		}
	}
	agree("IS NULL", "IS NOT NULL")
	if e.unordered {
		return
	}
	constants := slices.Clone(e.others)
	for _, v := range e.stored {
		constants = append(constants, "'"+strings.ReplaceAll(v, "'", "''")+"'")
	}
	for _, c := range constants {
		agree("= "+c, "< "+c, "<= "+c, "> "+c, ">= "+c, "IN (NULL, "+c+")")
	}
}

// readAllFiles has the ORC project's tool read each file under dir.
func readAllFiles(t *testing.T, dir string) {
	var files []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), "bucket_") {
			files = append(files, path)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	for some := range slices.Chunk(files, 200) {
		var complaints bytes.Buffer
		cmd := exec.Command(peer.Program(t, "orc-contents"), some...)
		cmd.Stderr = &complaints
		if err := cmd.Run(); err != nil || complaints.Len() > 0 {
			t.Errorf("orc-contents: %v\n%s", err, &complaints)
		}
	}
}
