package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

func (b *binder) update(node *pg.UpdateStmt) *plan.Statement {
	s := b.with(b.rootScope(), node.WithClause)
	t := b.target("UPDATE", node.Relation)
	t.write.Action = plan.Update
	s, c := b.findRows(s, t, node.Relation.Alias, node.FromClause, node.WhereClause)
	c.row, c.returning = b.setClause(s, t, c.row, node.TargetList), node.ReturningList
	return b.sink(s, t, c)
}

func (b *binder) delete(node *pg.DeleteStmt) *plan.Statement {
	s := b.with(b.rootScope(), node.WithClause)
	t := b.target("DELETE", node.Relation)
	t.write.Action = plan.Delete
	s, c := b.findRows(s, t, node.Relation.Alias, node.UsingClause, node.WhereClause)
	c.returning = node.ReturningList
	return b.sink(s, t, c)
}

func (b *binder) targetItem(s scope, t *target, alias *pg.Alias) *item {
	it := b.tableItem(s, t.table).rename(alias)
	t.write.Target, it.of = it.relation.Scan, t
	return it
}

// findRows binds the FROM and WHERE of an UPDATE or DELETE.
func (b *binder) findRows(s scope, t *target, alias *pg.Alias, from []*pg.Node, where *pg.Node) (scope, change) {
	if current := where.GetCurrentOfExpr(); current != nil {
		unsupported(nowhere, "WHERE CURRENT OF")
	}
	it := b.targetItem(s, t, alias)
	s, others := b.fromClause(s.seeing(it), from)
	sel := &plan.Select{From: append([]plan.From{it.relation}, others...), Where: b.filter(s.in(inWhere), where)}
	return s, change{
		rows: &plan.Query{Select: sel}, identity: exprsOf(identityOf(it.relation)), row: exprsOf(it.columns), after: s.items[1:],
	}
}

// setClause returns the old row with the assignments of SET made.
func (b *binder) setClause(s scope, t *target, old []plan.Expr, assignments []*pg.Node) []plan.Expr {
	s = s.in(inUpdate)
	row := slices.Clone(old)
	assigned := make([]bool, len(row))
	kept := make([]bool, len(row))
	var subqueryColumns []plan.Expr
	for _, node := range assignments {
		res := node.GetResTarget()
		i := t.columnOf(res)
		if kept[i] = t.keepsKey(i, res.Val); !kept[i] {
			t.needAssignable(i, res.Location)
		}
		if assigned[i] {
			fail(nowhere, sqlerr.SyntaxError, `multiple assignments to same column "%s"`, t.table.Columns[i].Name)
		}
		assigned[i] = true
		multi := res.Val.GetMultiAssignRef()
		if multi == nil {
			row[i] = b.assignTo(s, t, i, res.Val)
			continue
		}
		needCount := func(n int) {
			if n != int(multi.Ncolumns) {
				fail(locationOf(multi.Source), sqlerr.SyntaxError, "number of columns does not match number of values")
			}
		}
		switch list, sub := multi.Source.GetRowExpr(), multi.Source.GetSubLink(); {
		case list != nil:
			needCount(len(list.Args))
			row[i] = b.assignTo(s, t, i, list.Args[multi.Colno-1])
		case sub.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK:
			if t.needUpdatable(i); multi.Colno == 1 {
				q := b.subquery(s, sub)
				needCount(len(q.Columns))
				subqueryColumns = b.columnsOfOneRow(q)
			}
			row[i] = b.assign(subqueryColumns[multi.Colno-1], t.table.Columns[i], "expression", at(multi.Source))
		default:
			fail(locationOf(multi.Source), sqlerr.FeatureNotSupported,
				"source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression")
		}
	}
	for i, e := range row {
		if assigned[i] && !plan.Equal(e, old[i]) && !kept[i] {
			t.assigned[i] = true
		}
	}
	return row
}

// columnOf resolves the left side of an assignment. As in Hive, it may be
// qualified by the table.
func (t *target) columnOf(res *pg.ResTarget) int {
	name, rest := res.Name, res.Indirection
	if len(rest) > 0 && name == t.name && t.table.ColumnIndex(name) < 0 && rest[0].GetString_() != nil {
		name, rest = rest[0].GetString_().Sval, rest[1:]
	}
	i := t.columnNamed(name, res.Location)
	if len(rest) > 0 {
		unsupported(res.Location, "assigning to a part of a column")
	}
	return i
}

// needAssignable refuses a column that decides where a row lies.
func (t *target) needAssignable(i int, location int32) {
	how, name := "", t.table.Columns[i].Name
	if i >= len(t.table.DataColumns()) {
		how = "partitioned"
	} else if bucketing := t.table.Bucketing; bucketing != nil && slices.Contains(bucketing.Columns, t.table.Columns[i].ID) {
		how = "bucketed"
	}
	if how != "" {
		check(location, sqlerr.New(sqlerr.FeatureNotSupported, `cannot update column "%s": table "%s" is %s by it`, name, t.write.Name, how).
			WithHint("Delete the row and insert it again with the new value."))
	}
}
