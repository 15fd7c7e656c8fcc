package write

import (
	"cmp"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/acid/table/formats"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/schema"
	"acidgate/sql/sqlerr"
)

// CheckLayout refuses a table whose partitions, buckets, format or properties
// cannot be written.
func CheckLayout(t *catalog.Table) error {
	if len(t.DataColumns()) == 0 {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "table %q needs a column that is not a partition column", t.Name)
	}
	for _, c := range t.PartitionKey() {
		if err := hive.CheckPartitionType(c.Type); err != nil {
			return err
		}
		if hive.Hidden(c.Name) {
			return sqlerr.New(sqlerr.InvalidName, "name of partition column %q cannot start with %q", c.Name, c.Name[:1]).
				WithDetail("Hive and Trino pass over such directories.")
		}
	}
	if b := t.Bucketing; b != nil {
		if b.Count < 1 || b.Count > hive.MaxBuckets {
			return sqlerr.New(sqlerr.InvalidParameterValue, "number of buckets must be from 1 to %d, not %d", hive.MaxBuckets, b.Count)
		}
		for _, by := range b.SortedBy {
			if c := schema.ColumnByID(t, by.Column); c >= len(t.DataColumns()) {
				return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot sort buckets by partition column %q", t.Columns[c].Name)
			}
		}
		for _, id := range b.Columns {
			if err := hive.CheckBucketType(t.Columns[schema.ColumnByID(t, id)].Type); err != nil {
				return err
			}
		}
	}
	fileFormat, err := formats.Of(t)
	if err != nil {
		return err
	}
	if t.Transactional && !fileFormat.HoldsEvents() {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "table %q is stored as %s, and so cannot be transactional", t.Name, t.FileFormat).
			WithHint("Store it as ORC, or give it 'transactional'='false'.")
	}
	return cmp.Or(fileFormat.CheckProperties(t), format.CheckLossProperties(t))
}
