package adopt

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRecoveryAfterColumnChanges(t *testing.T) {
	g := start(t)
	for name, changes := range map[string][]string{
		"readded":   {"DROP COLUMN a", "ADD COLUMN a int"},
		"compacted": {"DROP COLUMN a", "ADD COLUMN a int DEFAULT 7"},
		"swapped":   {"RENAME a TO c", "RENAME b TO a", "RENAME c TO b"},
		"renamed":   {"RENAME a TO c", "ALTER b TYPE bigint"},
		"defaulted": {"ADD COLUMN c int DEFAULT 7"},
	} {
		g.run("CREATE TABLE "+name+" (k int, a int, b int)", "INSERT INTO "+name+" VALUES (1, 10, 100)")
		for _, change := range changes {
			g.run("ALTER TABLE " + name + " " + change)
		}
		g.run("INSERT INTO " + name + " VALUES (2, 20, 200)")
	}
	g.run("ALTER TABLE compacted COMPACT 'major' AND WAIT",
		// The hold keeps the first delta, and not the delete that explains the loss of its row.
		"CREATE TABLE held AS SELECT 1 AS k", "BACKUP TO STDOUT", "UPDATE held SET k = 2", "ALTER TABLE held COMPACT 'major' AND WAIT")
	g.Kill()
	if err := os.RemoveAll(filepath.Join(g.Dir, "meta")); err != nil {
		t.Fatal(err)
	}
	g.Restart()
	g.clients = g.Clients()

	g.run("CREATE TABLE compacted (k int, b int, a int DEFAULT 7) WITH (adopt)")
	g.want("SELECT * FROM compacted", "1|100|7", "2|20|200")
	for name, c := range map[string]struct{ columns, code, first string }{
		"readded": {"k int, b int, a int", "55000", "1|100|" + null},
		"swapped": {"k int, b int, a int", "55000", "1|10|100"},
		"renamed": {"k int, c int, b bigint", "42804", "1|10|100"},
	} {
		create := "CREATE TABLE " + name + " (" + c.columns + ") WITH (adopt"
		g.fails(create+")", c.code, "'adopt.columns.by'='id'")
		g.fails("CREATE TABLE "+name+" (k int) WITH (adopt, 'adopt.columns.by'='id')", "55000", "just the declared columns")
		g.run(create + ", 'adopt.columns.by'='id')")
		g.want("SELECT * FROM "+name, c.first, "2|20|200")
		g.run("ALTER TABLE " + name + " COMPACT 'major' AND WAIT")
		g.want("SELECT * FROM "+name, c.first, "2|20|200")
	}
	g.fails("CREATE TABLE defaulted (k int, a int, b int, c int DEFAULT 7) WITH (adopt)", "55000", "without DEFAULT")
	g.run("CREATE TABLE defaulted (k int, a int, b int, c int) WITH (adopt)")
	g.want("SELECT * FROM defaulted", "1|10|100|"+null, "2|20|200|7")

	g.fails("CREATE TABLE held (k int) WITH (adopt)", "55000", "move out what it hides")
	if err := os.RemoveAll(filepath.Join(g.Dir, "warehouse/public.db/held/delta_0000001_0000001_0000")); err != nil {
		t.Fatal(err)
	}
	g.run("CREATE TABLE held (k int) WITH (adopt)")
	g.want("SELECT * FROM held", "2")
	g.want("CHECK ALL TABLES")
}
