package planner

import (
	"slices"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// wholeRow is an item's row as a struct. Where an outer join found no row it is NULL, which a row
// whose columns are all NULL is not.
func (b *binder) wholeRow(it *item) plan.Expr {
	if it.noteRead(); it.scalar {
		return it.columns[0].expr
	}
	if it.renamesTable {
		check(nowhere, sqlerr.Unsupported(`the whole row of "%s", a table with column aliases`, it.name).
			WithHint("Select the columns in a subquery, and use the row of that."))
	}
	columns := it.columns
	if it.present != nil {
		columns = it.present
	}
	row := b.makeStruct(columns)
	b.noteNamed(row)
	if !b.nullable[it.relation] {
		return row
	}
	return b.makeCase([]plan.When{{Condition: isNull(b.witness(it.relation)), Result: null(row.Type())}}, row)
}

// witness returns a column that is NULL in none of a relation's own rows. If the relation has no such
// column, it becomes a query over its former self that adds one.
func (b *binder) witness(rel *plan.Relation) plan.Expr {
	last := len(rel.Columns) - 1
	hasRowID := rel.Scan != nil && rel.Scan.Table != nil && rel.Scan.Table.Transactional &&
		slices.EqualFunc(rel.Columns[min(len(rel.Scan.Table.Columns), last):], plan.IdentityColumns, func(a, b types.Field) bool { return a.Name == b.Name })
	if !hasRowID && !slices.Contains(b.witnessed, rel) {
		former := *rel
		*rel = *relationOver(selectFrom(&former, append(columnsOf(&former), column{expr: boolean(true)})))
		rel.Name, b.witnessed, last = former.Name, append(b.witnessed, rel), last+1
	}
	return &plan.Ref{Relation: rel, Column: last}
}
