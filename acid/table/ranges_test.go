package table

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/storage/storetest"
)

func TestWrittenRangesAreThoseOfTheValues(t *testing.T) {
	table := define("a smallint, b bigint, c decimal(9,3), d decimal(38,38), e date, f text, g varchar(9), h char(3), i timestamp", 0, 0)
	nines := "0." + strings.Repeat("9", 38)
	choices := [][]string{
		{"-32768", "0", "7"}, {"-9223372036854775808", "9223372036854775807", "1"}, {"-0.001", "100", "0", "999999.999"}, {nines, "-" + nines, "0.1"},
		{"infinity", "-infinity", "1500-01-01", "2026-01-01"}, {"", "a", strings.Repeat("é", 600), strings.Repeat("Z", 49)},
		{"", "a ", "a\t", "é"}, {"a", "a\t", ""}, {"1969-12-31 23:59:59.999999", "2026-01-01 00:00:00.000001"},
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		rows := make([]string, 1+r.IntN(4))
		for i := range rows {
			var cells []string
			for _, texts := range choices {
				cells = append(cells, append(texts, null)[r.IntN(len(texts)+1)])
			}
			rows[i] = strings.Join(cells, "|")
		}
		want := manifest.NewRanges(table)
		for c, values := range batchOf(table, rows...).Columns {
			want[c].Widen(&table.Columns[c].Type, values)
		}
		if got := insert(table, storetest.NewDisk().Store("/t"), 1, rows...)[0].Ranges; !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %+v, want %+v", rows, got, want)
		}
	}
}

func TestStringBeyondEveryBoundIsStillFound(t *testing.T) {
	table, store, row := define("s text", 0, 0), storetest.NewDisk().Store("/t"), strings.Repeat("\U0010FFFF", 300)
	spec := specOf(table, store, insert(table, store, 1, row), filter(table, 0, catalog.In, row))
	sameRows(t, "the highest string", rowsOf(spec), []string{row})
}
