package catalog

import (
	"slices"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Grown returns t with each elastic column grown to hold the values of the column
// with its id among others. That is t itself if none has to, or on an error.
func (t *Table) Grown(others []Column) (*Table, error) {
	grown := t
	for i := range t.Columns {
		c := &t.Columns[i]
		if !c.Type.IsElastic() {
			continue
		}
		other := slices.IndexFunc(others, func(o Column) bool { return o.ID == c.ID })
		if other < 0 || !others[other].Type.IsElastic() {
			continue
		}
		joined, err := types.Join(c.Type, others[other].Type)
		if err != nil {
			return t, t.Overflow(c, err)
		}
		if joined.Equal(c.Type) {
			continue
		}
		if grown == t {
			grown = new(*t)
			grown.Columns = slices.Clone(t.Columns)
		}
		if grown.Columns[i].Type = joined; joined.HiveName() != c.Type.HiveName() {
			grown.Shape = t.Shape + 1
		}
	}
	return grown, nil
}

// Overflow names the column in an error about its digits.
func (t *Table) Overflow(c *Column, cause error) error {
	err := *sqlerr.From(cause)
	err.Message += ` in column "` + c.Name + `" of table "` + t.Name + `"`
	err.Table, err.Column = t.Name, c.Name
	return &err
}
