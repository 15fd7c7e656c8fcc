package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

// aggregate finishes the call of an aggregate or a window function.
func (b *binder) aggregate(s scope, node *pg.FuncCall, e *plan.Aggregate) plan.Expr {
	checkDecorations(node, e)
	e.Distinct = node.AggDistinct
	if node.AggWithinGroup {
		for i := range e.OrderBy {
			e.OrderBy[i].Expr = e.Operands[len(e.Operands)-len(e.OrderBy)+i]
		}
	} else {
		e.OrderBy = b.sortKeys(node.AggOrder, func(n *pg.Node) plan.Expr { return b.aggregateKey(s, e, n) })
	}
	if e.Distinct {
		for i, operand := range e.Operands {
			needComparable("=", operand.Type(), at(node.Args[i]))
		}
	}
	if node.AggFilter != nil {
		filter := inFilter
		filter.aggregates = node.Over != nil && s.clause.aggregates
		e.Filter = b.condition(s.in(filter), node.AggFilter, "FILTER")
	}
	kind := "aggregate"
	if node.Over != nil {
		kind = "window"
	}
	for _, part := range plan.Operands(e) {
		if plan.Contains(part, plan.IsSetReturning) {
			fail(node.Location, sqlerr.FeatureNotSupported, "%s function calls cannot contain set-returning function calls", kind)
		}
		if plan.Contains(part, plan.IsWindow) && node.Over != nil {
			fail(innerCall(node), sqlerr.WindowingError, "window function calls cannot be nested")
		} else if plan.Contains(part, plan.IsWindow) {
			fail(innerCall(node), sqlerr.GroupingError, "aggregate function calls cannot contain window function calls")
		}
	}
	if node.Over == nil {
		return b.enter(s, e, "aggregate functions", node.Location, innerCall(node))
	}
	if !s.clause.windows {
		fail(node.Location, sqlerr.WindowingError, "window functions are not allowed in %s", s.clause.name)
	}
	e.Over = b.over(s, node.Over)
	return e
}

// innerCall is where to point at a call that may not stand inside node.
func innerCall(node *pg.FuncCall) int32 {
	if len(node.Args) == 0 {
		return node.Location
	}
	return locationOf(node.Args[0])
}

// aggregateKey binds a key of an aggregate's own ORDER BY. Under DISTINCT it
// must be an argument, and is taken as the aggregate takes that.
func (b *binder) aggregateKey(s scope, e *plan.Aggregate, node *pg.Node) plan.Expr {
	key := b.typed(b.expr(s, node))
	if !e.Distinct {
		return key
	}
	for _, operand := range e.Operands {
		written := operand
		if cast, ok := operand.(*plan.Cast); ok && !cast.Explicit {
			written = cast.Arg
		}
		if plan.Equal(written, key) {
			return operand
		}
	}
	panic(raise(locationOf(node), sqlerr.New(sqlerr.InvalidColumnReference,
		"in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")))
}

func checkDecorations(node *pg.FuncCall, e *plan.Aggregate) {
	name, class, windowed := e.Func.Name, e.Func.Class, node.Over != nil
	refuse := func(wrong bool, code sqlerr.Code, format string, args ...any) {
		if wrong {
			fail(node.Location, code, format, args...)
		}
	}
	const wrong, missing = sqlerr.WrongObjectType, sqlerr.FeatureNotSupported
	refuse(class == builtin.Window && !windowed, wrong, "window function %s requires an OVER clause", name)
	refuse(class == builtin.OrderedSet && !node.AggWithinGroup, wrong, "WITHIN GROUP is required for ordered-set aggregate %s", name)
	refuse(class != builtin.OrderedSet && node.AggWithinGroup, wrong, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name)
	refuse(class == builtin.OrderedSet && windowed, missing, "OVER is not supported for ordered-set aggregate %s", name)
	refuse(class == builtin.Aggregate && len(e.Operands) == 0 && !node.AggStar, wrong, "%s(*) must be used to call a parameterless aggregate function", name)
	refuse(windowed && node.AggDistinct, missing, "DISTINCT is not implemented for window functions")
	refuse(windowed && len(node.AggOrder) > 0, missing, "aggregate ORDER BY is not implemented for window functions")
	refuse(class == builtin.Window && node.AggFilter != nil, missing, "FILTER is not implemented for non-aggregate window functions")
}

func (b *binder) grouping(s scope, node *pg.GroupingFunc) plan.Expr {
	const maxKeys = 31
	if len(node.Args) > maxKeys {
		fail(node.Location, "54023", "GROUPING must have fewer than %d arguments", maxKeys+1)
	}
	e := &plan.Grouping{}
	for _, arg := range node.Args {
		e.Keys = append(e.Keys, b.typed(b.expr(s, arg)))
	}
	return b.enter(s, e, "grouping operations", node.Location, node.Location)
}

// enter hands an aggregate to the block that computes it: the innermost one
// whose columns it reads.
func (b *binder) enter(s scope, e plan.Expr, kind string, location, inner int32) plan.Expr {
	read := map[*block]bool{}
	var below []plan.Expr
	plan.Visitor{Expr: func(part plan.Expr) bool {
		switch part := part.(type) {
		case *plan.Ref:
			read[b.blocks[part.Relation]] = true
		case *plan.Aggregate, *plan.Grouping:
			below = append(below, part)
		}
		return true
	}}.Walk(e)
	owner := &s
	for owner != nil && !read[owner.block] {
		owner = owner.outer
	}
	if owner == nil {
		owner = &s
	}
	if call, ok := e.(*plan.Aggregate); ok && call.Func.Class == builtin.OrderedSet && owner.outer != nil {
		b.needOwnKey(owner.block, call, location)
	}
	if !owner.clause.aggregates {
		fail(location, sqlerr.GroupingError, "%s are not allowed in %s", kind, owner.clause.name)
	}
	if slices.ContainsFunc(below, func(part plan.Expr) bool { return slices.Contains(owner.block.aggregates, part) }) {
		fail(inner, sqlerr.GroupingError, "aggregate function calls cannot be nested")
	}
	if i := plan.Index(owner.block.aggregates, e); i >= 0 && !plan.Contains(e, plan.IsVolatile) {
		return owner.block.aggregates[i]
	}
	owner.block.aggregates = append(owner.block.aggregates, e)
	needFew(len(owner.block.aggregates), "the list of a query's aggregates")
	return e
}

// needOwnKey refuses an ordered-set aggregate that sorts by an outer query's
// columns alone, and so is that query's, but whose direct arguments read this block.
func (b *binder) needOwnKey(own *block, call *plan.Aggregate, location int32) {
	readsAny, readsOwn := false, false
	visitor := plan.Visitor{Expr: func(e plan.Expr) bool {
		if ref, ok := e.(*plan.Ref); ok {
			readsAny, readsOwn = true, readsOwn || b.blocks[ref.Relation] == own
		}
		_, subquery := e.(*plan.Subquery)
		return !subquery
	}}
	visitor.Walk(call.OrderBy[0].Expr)
	visitor.Walk(call.Filter)
	if readsAny && !readsOwn {
		fail(location, sqlerr.GroupingError, "outer-level aggregate cannot contain a lower-level variable in its direct arguments")
	}
}
