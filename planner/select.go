package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

// selectBlock binds one SELECT, clause by clause in PostgreSQL's order, so
// that of several mistakes the same one is reported.
func (b *binder) selectBlock(s scope, node *pg.SelectStmt) *plan.Query {
	sel := &plan.Select{}
	q := &plan.Query{Select: sel}
	s, sel.From = b.fromClause(s, node.FromClause)
	b.windowClause(s, node.WindowClause)
	addOutputs(q, b.targetList(s.in(inSelect), node.TargetList)...)
	b.collateOutputs(q)
	sel.Where = b.filter(s.in(inWhere), node.WhereClause)
	sel.Having = b.filter(s.in(inHaving), node.HavingClause)
	q.OrderBy = b.sortKeys(node.SortClause, func(key *pg.Node) plan.Expr {
		return b.outputOrExpr(s.in(inSelect), q, key, "ORDER BY")
	})
	b.groupBy(s, node, q)
	b.distinct(s, node, q)
	b.limit(s, node, q)

	sel.Aggregates = s.block.aggregates
	sel.Grouped = len(sel.Aggregates) > 0 || len(node.GroupClause) > 0 || sel.Having != nil
	if sel.Grouped {
		b.checkGrouping(s, q)
		collectInOrder(q)
	}
	if q.Limit != nil || q.Offset != nil {
		keepInputOrder(q, false)
	}
	numberInOrder(q)
	b.lockRows(s, node, q)
	return q
}

// filter binds WHERE or the like. It returns nil if there is no such clause.
func (b *binder) filter(s scope, node *pg.Node) plan.Expr {
	if node == nil {
		return nil
	}
	return asFilter(b.condition(s, node, s.clause.name))
}

func (b *binder) targetList(s scope, targets []*pg.Node) []column {
	var columns []column
	for _, node := range targets {
		target := node.GetResTarget()
		if expanded, ok := b.star(s, target.Val); ok {
			columns = append(columns, expanded...)
		} else {
			e := b.expr(s, target.Val)
			columns = append(columns, column{targetName(target, e), e})
		}
		needFew(len(columns), "target lists")
	}
	return columns
}

// outputOrExpr binds a key that may be an output column's name or number.
func (b *binder) outputOrExpr(s scope, q *plan.Query, node *pg.Node, construct string) plan.Expr {
	i := outputNamedBy(q, node, construct)
	if i < 0 {
		return b.typed(b.expr(s, node))
	}
	b.settle(q, i, textType)
	return q.Select.Outputs[i]
}

func outputNamedBy(q *plan.Query, node *pg.Node, construct string) int {
	if c := node.GetAConst(); c != nil {
		if c.GetIval() == nil {
			fail(c.Location, sqlerr.SyntaxError, "non-integer constant in %s", construct)
		}
		n := int(c.GetIval().Ival)
		if n < 1 || n > len(q.Columns) {
			fail(c.Location, sqlerr.InvalidColumnReference, "%s position %d is not in select list", construct, n)
		}
		return n - 1
	}
	name, found := bareName(node), -1
	for i, c := range q.Columns {
		switch {
		case name == "" || c.Name != name:
		case found < 0:
			found = i
		case !plan.Equal(q.Select.Outputs[found], q.Select.Outputs[i]):
			fail(locationOf(node), sqlerr.AmbiguousColumn, `%s "%s" is ambiguous`, construct, name)
		}
	}
	return found
}

// bareName returns the name that node is, or "" if it is anything more.
func bareName(node *pg.Node) string {
	if fields := node.GetColumnRef().GetFields(); len(fields) == 1 {
		return fields[0].GetString_().GetSval()
	}
	return ""
}

func (b *binder) sortKeys(nodes []*pg.Node, bind func(*pg.Node) plan.Expr) []plan.SortKey {
	needFew(len(nodes), "ORDER BY")
	var keys []plan.SortKey
	for _, node := range nodes {
		by := node.GetSortBy()
		key := plan.SortKey{Expr: bind(by.Node), Descending: by.SortbyDir == pg.SortByDir_SORTBY_DESC}
		needComparable("<", key.Expr.Type(), at(by.Node))
		b.needCollation(key.Expr)
		if by.SortbyDir == pg.SortByDir_SORTBY_USING {
			symbol := builtinName(by.UseOp, by.Location)
			if symbol != "<" && symbol != ">" {
				fail(by.Location, sqlerr.WrongObjectType, "operator %s is not a valid ordering operator", symbol)
			}
			key.Descending = symbol == ">"
		}
		key.NullsFirst = key.Descending
		if by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
			key.NullsFirst = by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST
		}
		keys = append(keys, key)
	}
	return keys
}

func (b *binder) distinct(s scope, node *pg.SelectStmt, q *plan.Query) {
	sel := q.Select
	needFew(len(node.DistinctClause), "DISTINCT ON")
	switch {
	case len(node.DistinctClause) == 0:
	case node.DistinctClause[0].GetNode() == nil:
		sel.Distinct = true
		for i := range q.Columns {
			b.settle(q, i, textType)
			needComparable("=", q.Columns[i].Type, func() int32 { return targetLocation(node, i) })
		}
		for i, key := range q.OrderBy {
			if plan.Index(sel.Outputs, key.Expr) < 0 {
				fail(locationOf(node.SortClause[i]), sqlerr.InvalidColumnReference,
					"for SELECT DISTINCT, ORDER BY expressions must appear in select list")
			}
		}
	default:
		for _, key := range node.DistinctClause {
			e := b.outputOrExpr(s.in(inSelect), q, key, "DISTINCT ON")
			needComparable("=", e.Type(), at(key))
			sel.DistinctOn = append(sel.DistinctOn, e)
		}
		other := slices.IndexFunc(q.OrderBy, func(key plan.SortKey) bool { return plan.Index(sel.DistinctOn, key.Expr) < 0 })
		for i, e := range sel.DistinctOn {
			if other >= 0 && !slices.ContainsFunc(q.OrderBy[:other], func(key plan.SortKey) bool { return plan.Equal(key.Expr, e) }) {
				fail(locationOf(node.DistinctClause[i]), sqlerr.InvalidColumnReference,
					"SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
			}
		}
	}
}

func (b *binder) limit(s scope, node *pg.SelectStmt, q *plan.Query) {
	count := func(in clause, node *pg.Node, negative sqlerr.Code) plan.Expr {
		if node == nil {
			return nil
		}
		e := b.argumentOf(in.name, b.rowless(s.in(in), node, in.name), int8Type, at(node))
		if isNullConst(e) {
			return nil
		}
		if c, ok := e.(*plan.Const); ok && b.isNegative(c) {
			fail(nowhere, negative, "%s must not be negative", in.name)
		}
		return e
	}
	q.Offset = count(inOffset, node.LimitOffset, sqlerr.InvalidRowCountInOffset)
	q.Limit = count(inLimit, node.LimitCount, sqlerr.InvalidRowCountInLimit)
	if node.LimitOption != pg.LimitOption_LIMIT_OPTION_WITH_TIES {
		return
	}
	if q.Limit == nil {
		fail(nowhere, sqlerr.InvalidRowCountInLimit, "row count cannot be null in FETCH FIRST ... WITH TIES clause")
	}
	q.WithTies = true
}

// rowless binds an expression that may not read the rows of its own block.
func (b *binder) rowless(s scope, node *pg.Node, construct string) plan.Expr {
	e := b.expr(s, node)
	plan.Visitor{Expr: func(part plan.Expr) bool {
		if ref, ok := part.(*plan.Ref); ok && b.blocks[ref.Relation] == s.block {
			fail(int32(ref.Position-1), sqlerr.InvalidColumnReference, "argument of %s must not contain variables", construct)
		}
		return true
	}}.Walk(e)
	return e
}
