package ddl

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/planner/define"
)

// draft is a table's definition while a statement changes it.
type draft struct {
	catalog.Table
	// orphans are the sequences to drop once the table no longer needs them.
	orphans []*catalog.Table
	// cascade lets the defaults that need an orphan go with it.
	cascade bool
	old     *catalog.Table
	// proven has the expressions of the checks that the rows are known to meet.
	proven []string
}

func draftOf(t *catalog.Table) *draft {
	d := &draft{Table: *t, old: t}
	d.Columns, d.Checks, d.Keys = slices.Clone(t.Columns), slices.Clone(t.Checks), slices.Clone(t.Keys)
	if t.Bucketing != nil {
		d.Bucketing = new(*t.Bucketing)
		d.Bucketing.SortedBy = slices.Clone(t.Bucketing.SortedBy)
	}
	for _, c := range t.Checks {
		if !c.Unenforced {
			d.proven = append(d.proven, c.Expr)
		}
	}
	return d
}

func (d *draft) isPartitionColumn(c *catalog.Column) bool {
	return d.ColumnIndex(c.Name) >= len(d.DataColumns())
}

// doubt has the checks that name a column tested again.
func (d *draft) doubt(column string) {
	d.proven = slices.DeleteFunc(d.proven, func(expr string) bool {
		_, named, err := define.RenamedIn(&d.Table, expr, column, column)
		return named || err != nil
	})
}

func (d *draft) isReferenced(column catalog.ColumnID, by catalog.Key) bool {
	return by.References != nil && by.References.Table == d.ID && slices.Contains(by.References.Columns, column)
}
