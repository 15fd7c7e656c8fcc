package table

import (
	"strings"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/write"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func TestPartitionNames(t *testing.T) {
	for _, c := range [][3]string{
		{"text", "a b/c=d%}é\n", "p=a b%2Fc%3Dd%25}é%0A"}, {"text", "..", "p=.."}, {"text", null, "p=__HIVE_DEFAULT_PARTITION__"},
		{"boolean", "t", "p=true"}, {"decimal(9,2)", "10.50", "p=10.5"}, {"decimal(9,2)", "100", "p=100"}, {"char(3)", "a", "p=a  "},
		{"double", "1e7", "p=1.0E7"}, {"double", "-0", "p=-0.0"}, {"float", "0.1", "p=0.1"}, {"date", "0001-01-01", "p=0001-01-01"},
		{"timestamp", "1969-12-31 23:59:59.25", "p=1969-12-31 23%3A59%3A59.25"},
	} {
		table := define("v int, P "+c[0], 1, 0)
		kind := table.Columns[1].Type
		v := value(kind, c[1])
		if name := must(hive.PartitionName(table, []types.Value{v})); name != c[2] {
			t.Errorf("%q: got %q", c, name)
		}
		if back := must(hive.ParsePartition(table, c[2]))[0]; textOf(kind, back) != textOf(kind, v) {
			t.Errorf("%q reads back as %s", c, textOf(kind, back))
		}
	}
	for row, code := range map[string]sqlerr.Code{
		"1||2000-01-01": sqlerr.InvalidParameterValue, "1|__HIVE_DEFAULT_PARTITION__|2000-01-01": sqlerr.InvalidParameterValue,
		"1|" + strings.Repeat("/", 85) + "|2000-01-01": sqlerr.NameTooLong, "1|a|infinity": sqlerr.DatetimeFieldOverflow,
	} {
		table := define("v int, p text, d date", 2, 0)
		p := write.NewSet(table, nil)
		if _, err := p.Insert(batchOf(table, "0|a|2000-01-01", row)); !sqlerr.Is(err, code) || !p.Empty() {
			t.Errorf("%s: got %v", row, err)
		}
	}
}

func TestCheckLayout(t *testing.T) {
	tables := []*catalog.Table{
		define("v int, p bytea", 1, 0), define("v int, _p int", 1, 0), define("v timestamp", 0, 2), define("v int", 0, 4097),
		define("p int", 1, 0),
	}
	for key, text := range map[string]string{
		"orc.compress": "LZO", "orc.stripe.size": "big", "orc.row.index.stride": "10", "orc.bloom.filter.fpp": "NaN", "orc.bloom.filter.columns": "v,w",
	} {
		table := define("v int", 0, 0)
		table.Properties = catalog.Properties{key: text}
		tables = append(tables, table)
	}
	for _, table := range tables {
		if write.CheckLayout(table) == nil {
			t.Errorf("accepted %+v", table)
		}
	}
	check(write.CheckLayout(define("v int, p date", 1, 4096)))
}
