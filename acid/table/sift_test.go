package table

import (
	"strconv"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/table/scan"
	"acidgate/storage/storetest"
)

func TestSiftRemembersNoMoreRowsThanItMay(t *testing.T) {
	table, store := define("n int", 0, 0), storetest.NewDisk().Store("/t")
	var rows []string
	for i := range 1000 {
		rows = append(rows, strconv.Itoa(i%10))
	}
	whole := must(scan.New(specOf(table, store, insert(table, store, 1, rows...), filter(table, 0, catalog.Less, "3"))))
	if sifted := must(whole.Sift(background, 300)); sifted.Rows() != 300 || sifted.Sifted() != 700 {
		t.Errorf("%d rows passed, and %d did not", sifted.Rows(), sifted.Sifted())
	}
	if sifted := must(whole.Sift(background, 299)); sifted != whole {
		t.Errorf("it remembers %d rows", sifted.Rows())
	}
}
