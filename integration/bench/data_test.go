package bench

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// table is one of a suite's, with the way that the gateway buckets it, if it does.
type table struct {
	name, key string
	buckets   int
}

var (
	orders   = table{"orders", "o_orderkey", 8}
	lineitem = table{"lineitem", "l_orderkey", 16}
	// bucketed are TPC-H's tables.
	bucketed = []table{
		{"region", "r_regionkey", 1}, {"nation", "n_nationkey", 1}, {"supplier", "s_suppkey", 2}, {"customer", "c_custkey", 4},
		{"part", "p_partkey", 4}, {"partsupp", "ps_partkey", 4}, orders, lineitem,
	}
)

// suite is a benchmark whose data, queries and answers DuckDB has built in.
type suite struct {
	name, generator string
	queries         int
	// standard turns DuckDB's text of a query into one that all the systems take.
	standard func(text string) string
}

var (
	// Trino refuses the alias in query 15. The standard text names the column.
	groupByAlias = regexp.MustCompile(`GROUP BY\s+supplier_no`)

	tpch = suite{"tpch", "dbgen", 22, func(text string) string { return groupByAlias.ReplaceAllString(text, "GROUP BY l_suppkey") }}
	// DuckDB rounds the quotients of query 78 as doubles, and so rounds some exact halves down.
	tpcds = suite{"tpcds", "dsdgen", 99, strings.NewReplacer("(ss_qty*1.00)", "(ss_qty*1.00000001)").Replace}
)

// dataset is a suite at one scale, as CSV and Parquet files.
type dataset struct {
	dir    string
	tables []table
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

// generate writes the files, unless an earlier benchmark or run has.
func (s suite) generate(tb testing.TB, scale float64) dataset {
	d := dataset{dir: filepath.Join(*files, fmt.Sprint(s.name, "-", scale)), columns: map[string]string{}}
	if _, err := os.Stat(d.dir); errors.Is(err, fs.ErrNotExist) {
		s.writeFiles(tb, scale, d.dir)
	}
	paths, err := filepath.Glob(d.csv(table{name: "*"}))
	must(tb, err)
	for _, path := range paths {
		t := table{name: strings.TrimSuffix(filepath.Base(path), ".csv")}
		if i := slices.IndexFunc(bucketed, func(b table) bool { return b.name == t.name }); i >= 0 && s.name == tpch.name {
			t = bucketed[i]
		}
		d.tables = append(d.tables, t)
	}
	duck := openParquet(tb, d)
	defer duck.close()
	for _, t := range d.tables {
		d.columns[t.name] = duck.ask(tb, fmt.Sprintf(`SELECT string_agg(column_name || ' ' || data_type, ', ' ORDER BY column_index)
			FROM duckdb_columns() WHERE table_name = '%s'`, t.name))[0][0]
	}
	for i, row := range duck.ask(tb, "SELECT query FROM "+s.name+"_queries() ORDER BY query_nr") {
		q := query{number: i + 1, text: s.standard(strings.TrimRight(row[0], ";\n "))}
		// DuckDB gives the answers that are not published. It cannot list those of TPC-DS.
		var published rows
		if s.name == tpch.name {
			published = duck.ask(tb, fmt.Sprintf("SELECT answer FROM tpch_answers() WHERE scale_factor = %v AND query_nr = %d", scale, q.number))
		}
		if len(published) > 0 {
			q.answer = splitRows(strings.Split(strings.TrimRight(published[0][0], "\n"), "\n")[1:])
		} else {
			q.answer = duck.ask(tb, q.text)
		}
		d.queries = append(d.queries, q)
	}
	if len(d.queries) != s.queries {
		tb.Fatalf("found %d queries", len(d.queries))
	}
	return d
}

// writeFiles makes dir appear only once it is whole.
func (s suite) writeFiles(tb testing.TB, scale float64, dir string) {
	partial := dataset{dir: dir + ".partial"}
	must(tb, os.MkdirAll(partial.dir, 0o755))
	generator := openDuckDB(tb, "the generator", filepath.Join(tb.TempDir(), "generator.duckdb"))
	defer generator.close()
	generator.ask(tb, fmt.Sprintf("CALL %s(sf = %v)", s.generator, scale))
	for _, row := range generator.ask(tb, "SHOW TABLES") {
		t := table{name: row[0]}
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
