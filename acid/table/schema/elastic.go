package schema

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// Stretched returns t grown to hold rows that have all its columns.
func Stretched(t *catalog.Table, rows types.Batch) (*catalog.Table, error) {
	var needed []catalog.Column
	for i := range t.Columns {
		c := t.Columns[i]
		if !c.Type.IsElastic() {
			continue
		}
		grown, err := types.StretchAll(c.Type, rows.Columns[i])
		if err != nil {
			return nil, t.Overflow(&c, err)
		}
		if !grown.Equal(c.Type) {
			c.Type = grown
			needed = append(needed, c)
		}
	}
	return t.Grown(needed)
}

// Conformed returns rows that have all the columns of t, at its scales.
func Conformed(t *catalog.Table, rows types.Batch) (types.Batch, error) {
	given := rows.Columns
	for i := range t.Columns {
		values, err := types.Conform(t.Columns[i].Type, given[i])
		if err != nil {
			return rows, t.Overflow(&t.Columns[i], err)
		}
		if values != given[i] {
			rows.Columns = slices.Clone(rows.Columns)
			rows.Columns[i] = values
		}
	}
	return rows, nil
}
