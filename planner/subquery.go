package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func (b *binder) subLink(s scope, node *pg.SubLink) plan.Expr {
	switch node.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return exists(b.subquery(s, node))
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		return b.quantifiedSubquery(s, node)
	}
	q := b.subquery(s, node)
	if len(q.Columns) != 1 {
		fail(node.Location, sqlerr.SyntaxError, "subquery must return only one column")
	}
	if node.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
		if q.SetOp != nil {
			rel := relationOver(q)
			q = selectFrom(rel, columnsOf(rel))
		}
		keepInputOrder(q, true)
		return &plan.Subquery{Kind: plan.ArraySubquery, Query: q}
	}
	return &plan.Subquery{Kind: plan.ScalarSubquery, Query: q}
}

func (b *binder) subquery(s scope, node *pg.SubLink) *plan.Query {
	if s.clause.standalone {
		fail(node.Location, sqlerr.FeatureNotSupported, "cannot use subquery in %s", s.clause.name)
	}
	return b.typedQuery(s.nested(), node.Subselect.GetSelectStmt())
}

func exists(q *plan.Query) plan.Expr { return &plan.Subquery{Kind: plan.ExistsSubquery, Query: q} }

func needWidth(q *plan.Query, width int, location int32) {
	switch {
	case len(q.Columns) > width:
		fail(location, sqlerr.SyntaxError, "subquery has too many columns")
	case len(q.Columns) < width:
		fail(location, sqlerr.SyntaxError, "subquery has too few columns")
	}
}

// rowSubquery returns the columns of a subquery of at most one row.
func (b *binder) rowSubquery(s scope, node *pg.SubLink, width int) []plan.Expr {
	q := b.subquery(s, node)
	needWidth(q, width, node.Location)
	return b.columnsOfOneRow(q)
}

func (b *binder) columnsOfOneRow(q *plan.Query) []plan.Expr {
	rel := relationOver(q)
	row := selectFrom(rel, []column{{expr: b.makeRow(refsTo(rel))}})
	return b.fields(&plan.Subquery{Kind: plan.ScalarSubquery, Query: row})
}

// quantifiedSubquery binds x op ANY (query), x IN (query) and x op ALL (query).
// ALL is the negation of ANY over the negated test.
func (b *binder) quantifiedSubquery(s scope, node *pg.SubLink) plan.Expr {
	symbol, all := "=", node.SubLinkType == pg.SubLinkType_ALL_SUBLINK
	if len(node.OperName) > 0 {
		symbol = builtinName(node.OperName, node.Location)
	}
	q := b.subquery(s, node)
	left := b.operand(s, node.Testexpr)
	if left.row == nil {
		left.row = []plan.Expr{left.value}
	}
	needWidth(q, len(left.row), node.Location)
	if slices.ContainsFunc(left.row, func(e plan.Expr) bool { return plan.Contains(e, plan.IsSetReturning) }) {
		fail(node.Location, sqlerr.DatatypeMismatch, "row comparison operator must not return a set")
	}
	if slices.ContainsFunc(left.row, func(e plan.Expr) bool { return plan.Contains(e, plan.HasEffect) }) {
		unsupported(node.Location, "a function with an effect on the left of ANY, ALL or IN with a subquery")
	}

	comparison, compares := comparisons[symbol]
	if all && compares {
		symbol = comparison.negated
	}
	if compares && len(left.row) == 1 {
		rel := relationOver(q)
		_, sides := b.resolve(builtin.ResolveOperator, symbol, node.Location, []plan.Expr{left.row[0], refsTo(rel)[0]})
		if b.alike(sides) {
			if !sides[1].Type().Equal(q.Columns[0].Type) {
				q = selectFrom(rel, []column{{expr: sides[1]}})
			}
			return notIf(all, &plan.Subquery{Kind: plan.AnySubquery, Query: q, Left: sides[0], Comparison: symbol})
		}
	}
	needStable("ANY, ALL or IN over rows or jsonb, or with this operator,", node.Location, append([]plan.Expr{exists(q)}, left.row...)...)
	return notIf(all, b.anyByExists(q, left.row, func(right []plan.Expr) plan.Expr {
		if compares {
			return b.compareRows(symbol, node.Location, left.row, right)
		}
		test := b.binary(symbol, node.Location, operandOf(left.row), operandOf(right))
		if test.Type().Kind != types.Bool {
			fail(node.Location, sqlerr.DatatypeMismatch, "row comparison operator must yield type boolean, not type %s", test.Type().Name())
		}
		return notIf(all, test)
	}))
}

func operandOf(row []plan.Expr) operand {
	if len(row) == 1 {
		return operand{value: row[0]}
	}
	return operand{row: row}
}

// anyByExists is ANY for a test that the engine cannot quantify: true if it
// holds for some row, else NULL if it is NULL for some row. Only a NULL on one
// side can make it NULL, and asking for each side apart keeps those searches small.
func (b *binder) anyByExists(q *plan.Query, left []plan.Expr, test func(right []plan.Expr) plan.Expr) plan.Expr {
	search := func(where func(right []plan.Expr) plan.Expr) plan.Expr {
		rel := relationOver(q)
		found := selectFrom(rel, nil)
		found.Select.Where = where(refsTo(rel))
		return b.again(exists(found))
	}
	hasNull := func(row []plan.Expr) plan.Expr { return not(b.rowIsNull(row, true)) }
	undecided := or(
		search(func(right []plan.Expr) plan.Expr { return and(hasNull(right), isNull(test(right))) }),
		search(func(right []plan.Expr) plan.Expr { return and(hasNull(left), isNull(test(right))) }),
	)
	return or(search(test), and(undecided, null(boolType)))
}

// asFilter simplifies a condition whose NULL counts as false.
func asFilter(e plan.Expr) plan.Expr {
	if isNullConst(e) {
		return boolean(false)
	}
	l, ok := e.(*plan.Logic)
	if !ok {
		return e
	}
	operands := make([]plan.Expr, len(l.Operands))
	for i, operand := range l.Operands {
		operands[i] = asFilter(operand)
	}
	return logic(l.Or, operands)
}
