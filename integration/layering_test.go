package integration

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"acidgate/integration/peer"
)

// layers are the top-level folders. Imports point down this list, never up.
var layers = []string{"integration", "cmd", "wire", "exec", "planner", "acid", "sql", "storage"}

// keepers gives the only package that may know each of these libraries.
var keepers = map[string]string{
	"github.com/duckdb":           "exec/engine",
	"github.com/dgraph-io/badger": "acid/meta",
}

// grammarians may import pg_query. The regression tests use it to read PostgreSQL's own scripts.
var grammarians = []string{"sql", "planner", "integration/regress"}

// tableLayers are the packages of a table's directory. Imports point down this list too.
var tableLayers = []string{
	"acid/table/inspect", "acid/table/write", "acid/table/scan", "acid/table/formats", orcAdapter,
	"acid/table/format", "acid/table/fileio", "acid/table/cache", "acid/table/index", "acid/table/hive", "acid/table/schema", "acid/table/manifest",
}

const orcAdapter = "acid/table/format/orcfile"

// holders keep the state of tables, and touch none of their files.
var (
	holders     = []string{"acid/lock", "acid/meta", "acid/state", "acid/memtable"}
	fileWorkers = []string{"acid/table/inspect", "acid/table/write", "acid/table/scan", "acid/table/formats", "acid/table/format", "acid/table/fileio"}
)

func within(pkg, dir string) bool { return pkg == dir || strings.HasPrefix(pkg, dir+"/") }

func placeIn(dirs []string, pkg string) int {
	return slices.IndexFunc(dirs, func(dir string) bool { return within(pkg, dir) })
}

func layerOf(pkg string) int { return placeIn(layers, pkg) }

// forbidden returns the rule that a file in the directory pkg breaks by an import, if any.
func forbidden(pkg, imported string, test bool) string {
	for library, keeper := range keepers {
		if within(imported, library) && !within(pkg, keeper) && !within(pkg, "integration") {
			return "only " + keeper + " knows that library"
		}
	}
	if within(imported, "github.com/pganalyze/pg_query_go") && placeIn(grammarians, pkg) < 0 {
		return "only " + strings.Join(grammarians, ", ") + " know PostgreSQL's parse trees"
	}
	ours, ok := strings.CutPrefix(imported, "acidgate/")
	switch {
	// Tests, and packages of test helpers such as storetest, may use the harness and the peers.
	case !ok, (test || strings.HasSuffix(pkg, "test")) && within(ours, "integration"):
		return ""
	case layerOf(ours) < layerOf(pkg):
		return "imports point down the layers " + strings.Join(layers, ", ")
	case within(pkg, "planner") && within(ours, "acid") && !within(ours, "acid/catalog"):
		return "of acid, the planner reads only the catalog"
	case within(pkg, "storage/orc") && !within(ours, "storage/orc") && ours != "storage/arena" && ours != "storage/datafile":
		return "a file format knows nothing of stores"
	// The tests of acid/table itself check and forge Hive's ACID files, whose format is the point.
	case within(pkg, "acid") && within(ours, "storage/orc") && pkg != orcAdapter && (!test || pkg != "acid/table"):
		return "of acid, only " + orcAdapter + " knows ORC"
	case !test && ours == orcAdapter && pkg != "acid/table/formats":
		return "a table's format comes from acid/table/formats"
	case !test && placeIn(tableLayers, ours) >= 0 && placeIn(tableLayers, ours) < placeIn(tableLayers, pkg):
		return "imports point down " + strings.Join(tableLayers, ", ")
	case !test && placeIn(holders, pkg) >= 0 && placeIn(fileWorkers, ours) >= 0:
		return "what holds the state of tables touches no file"
	}
	return ""
}

func TestLayeringRules(t *testing.T) {
	for _, c := range [][2]string{
		{"exec/ddl", "github.com/pganalyze/pg_query_go/v5"},
		{"acid/txn", "acidgate/planner/plan"}, {"planner", "acidgate/acid/txn"}, {"storage/orc", "acidgate/storage"},
		{"exec", "github.com/duckdb/duckdb-go-bindings"}, {"acid", "github.com/dgraph-io/badger/v4"}, {"wire", "acidgate/integration/peer"},
		{"acid/table/scan", "acidgate/acid/table/write"}, {"acid/state", "acidgate/acid/table/scan"},
		{"acid/table/scan", "acidgate/storage/orc"}, {"acid/table", "acidgate/storage/orc"}, {"acid/table/write", "acidgate/" + orcAdapter},
	} {
		if forbidden(c[0], c[1], false) == "" {
			t.Errorf("%s may import %s", c[0], c[1])
		}
	}
}

func TestLayering(t *testing.T) {
	root, files := filepath.Clean(peer.Root()), 0
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".go" || entry.IsDir() {
			return err
		}
		relative := filepath.ToSlash(name[len(root)+1:])
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		if files++; layerOf(relative) < 0 {
			t.Errorf("%s is in none of the layers", relative)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if rule := forbidden(path.Dir(relative), imported, strings.HasSuffix(name, "_test.go")); rule != "" {
				t.Errorf("%s imports %s: %s", relative, imported, rule)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}
