package planner

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func (b *binder) copy(node *pg.CopyStmt) *plan.Statement {
	switch {
	case node.IsFrom:
		return b.copyFrom(node)
	case node.Query == nil:
		return b.copyTable(node)
	case node.Query.GetSelectStmt() == nil:
		unsupported(nowhere, "COPY of anything but a table or a SELECT")
	}
	return queryStatement(b.typedQuery(b.rootScope(), node.Query.GetSelectStmt()))
}

func queryStatement(q *plan.Query) *plan.Statement {
	return &plan.Statement{Query: q, Columns: resultColumns(q, 0, len(q.Columns)), ReturnsRows: true}
}

func (b *binder) copyTable(node *pg.CopyStmt) *plan.Statement {
	it := b.namedRelation(b.rootScope(), node.Relation)
	if it.table == nil || !it.table.IsTable() {
		check(nowhere, sqlerr.New(sqlerr.WrongObjectType, `cannot copy from view "%s"`, it.name).
			WithHint("Try the COPY (SELECT ...) TO variant."))
	}
	columns := it.columns
	if len(node.Attlist) > 0 {
		columns = nil
		for _, i := range b.targetOf(it.table, it.name).columnList(node.Attlist) {
			columns = append(columns, it.columns[i])
		}
	}
	return queryStatement(selectFrom(it.relation, columns))
}

func (b *binder) copyFrom(node *pg.CopyStmt) *plan.Statement {
	t := b.target("COPY", node.Relation)
	places := t.allColumns()
	if len(node.Attlist) > 0 {
		places = t.columnList(node.Attlist)
	}
	return b.insertInput(t, places, node.WhereClause)
}

// insertInput inserts rows that the executor supplies, with the columns at
// those places, if they meet any condition.
func (b *binder) insertInput(t *target, places []int, condition *pg.Node) *plan.Statement {
	w := t.write
	w.Action, w.Inserts, w.Input = plan.Insert, true, places
	scan := &plan.Scan{Name: "COPY input", Input: true}
	for i, place := range w.Input {
		scan.Columns = append(scan.Columns, types.Field{Name: t.table.Columns[place].Name, Type: t.table.Columns[place].Type})
		if b.env.InputTypes != nil {
			scan.Columns[i].Type = b.env.InputTypes[i]
		}
	}
	input := &plan.Relation{Columns: scan.Columns, Scan: scan}
	row := b.newRow(t, w.Input, refsTo(input))
	s := b.rootScope()
	c := change{rows: selectFrom(input, nil), row: row}
	if condition != nil {
		filled := relationOver(c.rows)
		c.row = lift(filled, row...)
		c.rows = selectFrom(filled, nil)
		c.rows.Select.Where = b.condition(s.seeing(rowItem(t.table, t.name, c.row)).in(inCopyWhere), condition, "WHERE")
	}
	return b.sink(s, t, c)
}
