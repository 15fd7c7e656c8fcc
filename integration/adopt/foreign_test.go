package adopt

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// only returns the files whose paths have some text.
func only(files map[string][]byte, text string) map[string][]byte {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return !strings.Contains(name, text) })
	return files
}

// takeOut moves the foreign files out of a table's directory, as the manual says.
func takeOut(t *testing.T, dir string, want map[string][]byte) (found string) {
	t.Helper()
	found = filepath.Join(t.TempDir(), "found")
	if err := os.Rename(filepath.Join(dir, "_set_aside_foreign"), found); err != nil {
		t.Fatal(err)
	}
	untouched(t, found, want)
	return found
}

func TestHivesLaterWriteStopsOursAndCanBeTakenIn(t *testing.T) {
	r, g := archived(t, "hive_aborted", "", "", "", 0), start(t)
	late := only(r.files, "delta_0000006")
	for name, notice := range map[string]func(){
		// The gateway's next write has the id, the bucket and so the path of Hive's.
		"collision": func() {
			g.fails("INSERT INTO t VALUES (200, 'ours'), (2, 'ours'), (1, 'ours')", "55006", "another system has written")
		},
		"restart": func() { g.Stop(); g.Restart(); g.clients = g.Clients() },
		// The id is among those that the crash has left unsettled.
		"crash": g.crash,
		"move":  func() { g.fails("ALTER TABLE t MOVE TO 'elsewhere'", "55006", "another system has written") },
	} {
		t.Log(name)
		dir := t.TempDir()
		peer.WriteFiles(t, dir, edited(r.files, nil, "delta_0000005", "delta_0000006"))
		g.run("CREATE TABLE t "+events+" LOCATION '"+dir+"' WITH (adopt)", "INSERT INTO t VALUES (1000, 'ours')")
		peer.WriteFiles(t, dir, late)
		notice()
		harness.Eventually(t, "Hive's files to be set aside", func() bool {
			return name == "restart" || len(contents(filepath.Join(dir, "_set_aside_foreign"))) == len(late)
		})
		for range 2 {
			g.fails("INSERT INTO t VALUES (1001, 'ours')", "55006", "_set_aside_foreign")
			g.crash()
		}
		g.want("SELECT v FROM t WHERE id >= 200 AND id < 2000", "ours")

		if findings := g.rows("CHECK TABLE t"); len(findings) != 1 || !strings.Contains(findings[0], "_set_aside_foreign") {
			t.Errorf("the findings are %q", findings)
		}

		found := takeOut(t, dir, late)
		g.run("CREATE TABLE found "+events+" LOCATION '"+found+"' WITH (adopt)", "INSERT INTO t SELECT * FROM found", "DROP TABLE found")
		g.want("SELECT * FROM t", append(slices.Clone(r.rows), "1000|ours")...)
		g.want("CHECK TABLE t")
		g.run("DROP TABLE t")
	}
}

func TestHivesLaterDeleteCanBeTakenIn(t *testing.T) {
	files, dir, g := archived(t, "hive_aborted", "", "", "", 0).files, t.TempDir(), start(t)
	peer.WriteFiles(t, dir, edited(files, nil, "delta_0000003", "delta_0000004", "delta_0000005", "delta_0000006"))
	g.run("CREATE TABLE t "+events+" LOCATION '"+dir+"' WITH (adopt)", "INSERT INTO t VALUES (1000, 'ours')")
	late := only(files, "delta_0000004")
	peer.WriteFiles(t, dir, late)
	g.fails("DELETE FROM t WHERE id = 2", "55006", "another system has written")

	found := takeOut(t, dir, late)
	peer.WriteFiles(t, found, contents(dir))
	g.run("CREATE TABLE found "+events+" LOCATION '"+found+"' WITH (adopt)", "INSERT OVERWRITE TABLE t SELECT * FROM found")
	want := []string{"-1", "100", "101", "1000", "4294967296"}
	for id := 1; id <= 60; id++ {
		if id%10 != 1 {
			want = append(want, fmt.Sprint(id))
		}
	}
	g.want("SELECT id FROM t", want...)
}
