package bench

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"
)

// duckDB runs in the benchmark's process, so its times include no protocol.
type duckDB struct {
	name string
	db   *sql.DB
}

func (d duckDB) String() string { return d.name }

func (d duckDB) close() { _ = d.db.Close() }

// openDuckDB opens a database file, or with no path one in memory.
func openDuckDB(tb testing.TB, name, path string) duckDB {
	db, err := sql.Open("duckdb", path+"?autoinstall_known_extensions=false")
	must(tb, err)
	d := duckDB{name, db}
	tb.Cleanup(d.close)
	return d
}

// openParquet has a view of each of the dataset's Parquet files.
func openParquet(tb testing.TB, data dataset) duckDB {
	d := openDuckDB(tb, "DuckDB on Parquet", "")
	d.ask(tb, "SET GLOBAL parquet_metadata_cache = true")
	for _, t := range data.tables {
		d.ask(tb, fmt.Sprintf("CREATE VIEW %s AS FROM read_parquet(%s)", t.name, quoted(data.parquet(t))))
	}
	return d
}

// openNative has the dataset in a database file of DuckDB's own.
func openNative(tb testing.TB, data dataset) duckDB {
	d := openDuckDB(tb, "DuckDB on its tables", filepath.Join(tb.TempDir(), "tables.duckdb"))
	for _, t := range data.tables {
		d.ask(tb, fmt.Sprintf("CREATE TABLE %s AS FROM read_parquet(%s)", t.name, quoted(data.parquet(t))))
	}
	d.ask(tb, "CHECKPOINT")
	return d
}

func (d duckDB) ask(tb testing.TB, text string) rows {
	tb.Helper()
	result, err := d.db.Query(text)
	if err != nil {
		tb.Fatalf("%s: %s: %v", d, text, err)
	}
	defer result.Close()
	columns, err := result.Columns()
	must(tb, err)
	values, places := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		places[i] = &values[i]
	}
	var all rows
	for result.Next() {
		must(tb, result.Scan(places...))
		row := make([]string, len(values))
		for i, value := range values {
			switch v := value.(type) {
			case nil:
				row[i] = null
			case time.Time:
				row[i] = v.Format(time.DateOnly)
			default:
				row[i] = fmt.Sprint(v)
			}
		}
		all = append(all, row)
	}
	must(tb, result.Err())
	return all
}
