package planner

// Who may read a table's past.
//
// SELECT is a right to the present rows and columns. The past also has what was
// deleted, perhaps so that the table could be shared. It is the owner's, who opens
// it to readers by a retention, and only for that long. Dropped columns stay closed.

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/sql/sqlerr"
)

// pastReader returns the role by whose rights the text that is being bound reads a table.
func (b *binder) pastReader() auth.Subject {
	if b.view != nil {
		return b.ownerOf(b.view)
	}
	return b.env.Subject
}

// needRetained fails for a version that has been replaced and that no retention
// keeps, unless the reader is the owner.
func (b *binder) needRetained(table *catalog.Table, version int64, location int32) {
	reader := b.pastReader()
	if reader.Owns(table.ID) || b.onlyNamesColumns() {
		return
	}
	oldest, err := b.env.History.OldestRetained(table)
	switch check(location, err); {
	case version >= oldest:
	case b.env.History.Retention(table) == 0:
		check(location, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for the history of table %s", table.Name).
			WithDetail(`The table has no %s, so only its owner reads its past, and role "%s" is not the owner.`, catalog.RetentionKey, reader.Role().Name).
			WithHint("The owner can open it to all who may read the table with ALTER TABLE ... SET TBLPROPERTIES ('%s'='7 days').", catalog.RetentionKey))
	default:
		check(location, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			`version %d of table "%s" is past its retention: the oldest version left is %d`, version, table.Name, oldest).
			WithHint("The table property '%s' keeps versions for longer.", catalog.RetentionKey))
	}
}

// withoutDropped returns the columns of an item that reads a table in a former
// definition, less those that have been dropped, unless the reader is the owner.
func (b *binder) withoutDropped(table, former *catalog.Table, columns []column) []column {
	if former == table || b.pastReader().Owns(table.ID) {
		return columns
	}
	var kept []column
	for i, c := range former.Columns {
		if slices.ContainsFunc(table.Columns, func(now catalog.Column) bool { return now.ID == c.ID }) {
			kept = append(kept, columns[i])
		}
	}
	return kept
}
