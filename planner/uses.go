package planner

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
)

var actionPrivileges = map[plan.Action]catalog.Privileges{
	plan.Insert: catalog.Insert, plan.Update: catalog.Update, plan.Delete: catalog.Delete,
}

// use notes a privilege that the statement, or the view being expanded, needs.
func (b *binder) use(table *catalog.Table, privileges catalog.Privileges) {
	b.note(plan.Use{Table: table.ID, Privileges: privileges})
}

func (b *binder) note(use plan.Use) {
	if b.view != nil {
		use.Through = b.view.ID
	}
	if !slices.Contains(b.uses, use) {
		b.uses = append(b.uses, use)
	}
}

// noteRead records that the text names a column of the item. For the table that
// a statement changes, that is what takes SELECT.
func (it *item) noteRead() {
	if it.of != nil {
		it.of.privileges |= catalog.Select
	}
}

func (b *binder) allUses() []plan.Use {
	t := b.changed
	if t == nil {
		return b.uses
	}
	privileges := t.privileges | actionPrivileges[t.write.Action]
	if t.write.Overwrite {
		privileges |= catalog.Delete
	}
	if privileges == 0 {
		// A MERGE that does nothing still locks and scans its target.
		privileges = catalog.Select
	}
	return append([]plan.Use{{Table: t.table.ID, Privileges: privileges}}, b.uses...)
}
