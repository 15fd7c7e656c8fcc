package bench

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// table is one of TPC-H's, with the way that the gateway buckets it.
type table struct {
	name, key string
	buckets   int
}

var (
	orders   = table{"orders", "o_orderkey", 8}
	lineitem = table{"lineitem", "l_orderkey", 16}
	tables   = []table{
		{"region", "r_regionkey", 1}, {"nation", "n_nationkey", 1}, {"supplier", "s_suppkey", 2}, {"customer", "c_custkey", 4},
		{"part", "p_partkey", 4}, {"partsupp", "ps_partkey", 4}, orders, lineitem,
	}
)

// dataset is TPC-H at one scale, as CSV and Parquet files.
type dataset struct {
	dir string
	// columns has each table's column definitions.
	columns map[string]string
	queries []query
}

type query struct {
	number int
	text   string
	answer rows
}

func (d dataset) csv(t table) string     { return filepath.Join(d.dir, t.name+".csv") }
func (d dataset) parquet(t table) string { return filepath.Join(d.dir, t.name+".parquet") }

// groupByAlias is in DuckDB's text of query 15, and Trino refuses it. The standard text names the column.
var groupByAlias = regexp.MustCompile(`GROUP BY\s+supplier_no`)

// generate writes the files, unless an earlier benchmark or run has.
func generate(tb testing.TB, scale float64) dataset {
	d := dataset{dir: filepath.Join(*files, fmt.Sprint("sf", scale)), columns: map[string]string{}}
	if _, err := os.Stat(d.dir); errors.Is(err, fs.ErrNotExist) {
		writeFiles(tb, scale, d.dir)
	}
	duck := openParquet(tb, d)
	defer duck.close()
	for _, t := range tables {
		d.columns[t.name] = duck.ask(tb, fmt.Sprintf(`SELECT string_agg(column_name || ' ' || data_type, ', ' ORDER BY column_index)
			FROM duckdb_columns() WHERE table_name = '%s'`, t.name))[0][0]
	}
	for i, row := range duck.ask(tb, "SELECT query FROM tpch_queries() ORDER BY query_nr") {
		q := query{number: i + 1, text: groupByAlias.ReplaceAllString(strings.TrimRight(row[0], ";\n"), "GROUP BY l_suppkey")}
		// The published answers stop at scale 1. Beyond it, DuckDB gives them.
		if published := duck.ask(tb, fmt.Sprintf("SELECT answer FROM tpch_answers() WHERE scale_factor = %v AND query_nr = %d", scale, q.number)); len(published) > 0 {
			q.answer = splitRows(strings.Split(strings.TrimRight(published[0][0], "\n"), "\n")[1:])
		} else {
			q.answer = duck.ask(tb, q.text)
		}
		d.queries = append(d.queries, q)
	}
	if len(d.queries) != 22 {
		tb.Fatalf("found %d queries", len(d.queries))
	}
	return d
}

// writeFiles makes dir appear only once it is whole.
func writeFiles(tb testing.TB, scale float64, dir string) {
	partial := dataset{dir: dir + ".partial"}
	must(tb, os.MkdirAll(partial.dir, 0o755))
	generator := openDuckDB(tb, "the generator", filepath.Join(tb.TempDir(), "generator.duckdb"))
	defer generator.close()
	generator.ask(tb, fmt.Sprintf("CALL dbgen(sf = %v)", scale))
	for _, t := range tables {
		generator.ask(tb, fmt.Sprintf("COPY %s TO %s (HEADER false)", t.name, quoted(partial.csv(t))))
		generator.ask(tb, fmt.Sprintf("COPY %s TO %s", t.name, quoted(partial.parquet(t))))
	}
	must(tb, os.Rename(partial.dir, dir))
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
