package table

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/format/formattest"
	"acidgate/acid/table/formats"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/write"
	"acidgate/sql/sqlerr"
	"acidgate/storage/storetest"
)

func init() { formats.Register("memory", formattest.Memory{}) }

// inMemoryFormat is define for a classic table in a format other than ORC.
func inMemoryFormat(columns string, partitionColumns, buckets int) *catalog.Table {
	t := define(columns, partitionColumns, buckets)
	t.Transactional, t.FileFormat = false, "memory"
	return t
}

func TestAnotherFormatIsWrittenPrunedAndCached(t *testing.T) {
	table, disk := inMemoryFormat("id int, v text, at time, p int", 1, 0), storetest.NewDisk()
	store := disk.Store("/t")
	check(write.CheckLayout(table))
	var rows []string
	for i := range 400 {
		rows = append(rows, fmt.Sprintf("%d|%s|12:30:00|%d", i, []string{"a", "b", null}[i%3], i/200%2))
	}
	files := slices.Concat(insert(table, store, 1, rows[:128]...), insert(table, store, 2, rows[128:]...))
	spec := specOf(table, store, files)
	spec.Cache = cache.New(1 << 30)
	sameRows(t, "cold", rowsOf(spec), rows)
	calls := disk.Calls()
	if sameRows(t, "warm", rowsOf(spec), rows); disk.Calls() != calls {
		t.Error("a warm scan called the store")
	}

	spec.Filters = []catalog.Filter{filter(table, 0, catalog.In, "70"), filter(table, 3, catalog.In, "0")}
	sameRows(t, "one row group", rowsOf(spec), rows[64:80])
	sameRows(t, "for the engine", must(feedOf(spec)).rows, rows[70:71])
	stats := must(must(scan.New(spec)).Stats(background))
	if stats.Partitions.Skipped != 1 || stats.Files != (scan.Tally{Read: 1, Skipped: 1}) || stats.RowGroups != (scan.Tally{Read: 1, Skipped: 7}) {
		t.Errorf("got %+v", stats)
	}

	// A property that changes what the files say must not be hidden by the cache.
	spec.Table = new(*table)
	spec.Table.Properties, spec.Filters = catalog.Properties{formattest.NullKey: "b"}, nil
	sameRows(t, "another variant", rowsOf(spec), strings.Split(strings.ReplaceAll(strings.Join(rows, "\n"), "|b|", `|\N|`), "\n"))

	disk.Damage("/t/"+files[0].Path, func(b []byte) []byte { b[len(b)/2] ^= 1; return b })
	_, _, err := read(specOf(table, store, files))
	wantError(t, err, sqlerr.DataCorrupted, files[0].Path)
}

func TestAnotherFormatFollowsChangesOfColumns(t *testing.T) {
	table, store := inMemoryFormat("a int, b text, c numeric(5,1)", 0, 0), storetest.NewDisk().Store("/t")
	files := insert(table, store, 1, "1|x|2.5")
	later := inMemoryFormat("renamed bigint, b text, c numeric(30,3)", 0, 0)
	later.Columns[1].ID = 4
	sameRows(t, "rows", rowsOf(specOf(later, store, files, filter(later, 0, catalog.In, "1"))), []string{`1|\N|2.500`})
}

func TestAnotherFormatIsExamined(t *testing.T) {
	table, store := inMemoryFormat("id int, v text", 0, 2), storetest.NewDisk().Store("/t")
	rows := []string{"1|a", "2|b", `3|\N`, "4|d"}
	written := insert(table, store, 1, rows...)
	if faults := must(inspect.Verify(background, store, table, written)); len(faults) > 0 {
		t.Errorf("got %v", faults)
	}
	// A whole file that was taken for an unfinished ORC one could be removed.
	if author := must(inspect.AuthorOf(background, store, written[0])); author != inspect.Gateway {
		t.Errorf("the author is %d", author)
	}
	found := must(inspect.ExamineOriginals(background, store, table, "", nil))
	sameRows(t, "examined", rowsOf(specOf(table, store, found)), rows)
	_, err := inspect.ExamineOriginals(background, store, inMemoryFormat("id int, v date", 0, 2), "", nil)
	wantError(t, err, sqlerr.DatatypeMismatch, "cannot be read as date")
}

func TestAFormatMustBeKnownAndFitItsTable(t *testing.T) {
	table, store := inMemoryFormat("id int", 0, 0), storetest.NewDisk().Store("/t")
	files := insert(table, store, 1, "1")
	table.Transactional = true
	wantError(t, write.CheckLayout(table), sqlerr.InvalidTableDefinition, "cannot be transactional")
	table.Transactional, table.FileFormat = false, "later"
	wantError(t, write.CheckLayout(table), sqlerr.FeatureNotSupported, "stored as later")
	_, _, err := read(specOf(table, store, files))
	wantError(t, err, sqlerr.FeatureNotSupported, "stored as later")
}
