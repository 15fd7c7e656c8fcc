package adopt

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"acidgate/integration/peer"
)

func TestHistoryStartsWithTheAdoptedRows(t *testing.T) {
	root, g := t.TempDir(), start(t)
	for _, r := range references(t) {
		dir := filepath.Join(root, r.name)
		peer.WriteFiles(t, dir, r.files)
		r.definition += ", 'history.retention'='1 day'"
		g.run(r.create(dir))
		g.want(r.query, r.rows...)
		adopted := g.rows("SELECT max(version) FROM sys.timeline")[0]
		var columns []string
		for _, column := range g.rows("SHOW COLUMNS IN " + r.name) {
			columns = append(columns, `"`+column+`"`)
		}
		from := "SELECT " + strings.Join(columns, ", ") + " FROM "
		all, doomed := g.rows(from+r.name), g.rows(from+r.name+" WHERE "+r.key)

		g.run("DELETE FROM "+r.name+" WHERE "+r.key, "ALTER TABLE "+r.name+" COMPACT 'major' AND WAIT",
			"ALTER TABLE "+r.name+" MOVE TO '"+filepath.Join(t.TempDir(), r.name)+"'")
		awaitOnly(t, dir)
		g.want(from+r.name+" FOR SYSTEM_VERSION AS OF "+adopted, all...)
		g.want(from+fmt.Sprintf("table_changes('%s', 0, %s)", r.name, adopted), all...)
		g.want(from+fmt.Sprintf("table_changes('%s', %s)", r.name, adopted), doomed...)
		g.run("RESTORE TABLE " + r.name + " TO VERSION " + adopted)
		g.want(from+r.name, all...)
	}
}
