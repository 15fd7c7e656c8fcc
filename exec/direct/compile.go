package direct

import (
	"slices"

	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// maxSubstitutions bounds what the merging of subqueries, each of which names a column twice, can make of a query.
const maxSubstitutions = 1 << 14

// compiler stops with a panic of declined at the first thing that only the engine can do.
type compiler struct {
	*program
	useLookups bool
	// volatile says that the query has a volatile function, so that each expression must run exactly once.
	volatile bool
	// merged are the subqueries in FROM that have become part of the block around them.
	merged        map[*plan.Relation]bool
	loops         map[*plan.Relation]*loop
	aggregates    map[plan.Expr]*eval.Variable
	substitutions int
}

type declined struct{}

func declineIf(condition bool) {
	if condition {
		panic(declined{})
	}
}

func compile(q *plan.Query, useLookups bool) (p *program) {
	defer func() {
		if r := recover(); r != nil && r != (declined{}) {
			panic(r)
		}
	}()
	c := &compiler{
		program: &program{}, useLookups: useLookups, volatile: q.IsVolatile(),
		merged: map[*plan.Relation]bool{}, loops: map[*plan.Relation]*loop{}, aggregates: map[plan.Expr]*eval.Variable{},
	}
	c.root = c.block(q)
	for i, column := range q.Columns {
		c.output(c.root, i)
		c.builders = append(c.builders, types.NewBuilder(column.Type))
	}
	// The engine would cause an effect a second time. A sequence may skip a value.
	declineIf(c.bounded && c.volatile && hasLastingEffect(q))
	c.picked = c.picks(c.root)
	return c.program
}

func hasLastingEffect(q *plan.Query) (found bool) {
	plan.Visitor{Expr: func(e plan.Expr) bool {
		found = found || plan.HasEffect(e) && !e.(*plan.Call).Func.Draws
		return !found
	}}.WalkQuery(q)
	return found
}

// picks returns the outputs of a block that only picks columns of the input and adds constants, or nil.
func (c *compiler) picks(b *block) []plan.Expr {
	if len(b.loops) != 1 || len(b.conditions)+len(b.loops[0].conditions) > 0 || !isPlain(b.query) {
		return nil
	}
	if _, isInput := b.loops[0].source.(*inputRows); !isInput {
		return nil
	}
	var picked []plan.Expr
	for _, e := range b.query.Select.Outputs {
		switch e = c.substituted(e); e.(type) {
		case *plan.Ref, *plan.Const:
			picked = append(picked, e)
		default:
			return nil
		}
	}
	return picked
}

// isPlain reports whether q gives one row for each that its FROM and WHERE find, in their order.
func isPlain(q *plan.Query) bool {
	s := q.Select
	return s != nil && len(q.With)+len(q.OrderBy)+len(s.DistinctOn) == 0 && !s.Grouped && !s.Distinct && q.Limit == nil && q.Offset == nil
}

// substituted returns what a column of a merged subquery stands for, and any other expression as it is.
func (c *compiler) substituted(e plan.Expr) plan.Expr {
	for {
		ref, ok := e.(*plan.Ref)
		if !ok || !c.merged[ref.Relation] {
			return e
		}
		c.substitutions++
		declineIf(c.substitutions > maxSubstitutions)
		e = ref.Relation.Query.Select.Outputs[ref.Column]
	}
}

func (c *compiler) expr(e plan.Expr) eval.Expr {
	compiled := eval.Compile(e, c.resolve)
	declineIf(compiled == nil)
	return compiled
}

func (c *compiler) exprs(list []plan.Expr) []eval.Expr {
	compiled := make([]eval.Expr, len(list))
	for i, e := range list {
		compiled[i] = c.expr(e)
	}
	return compiled
}

func (c *compiler) resolve(e plan.Expr) eval.Expr {
	switch e := e.(type) {
	case *plan.Ref:
		if c.merged[e.Relation] {
			return c.expr(c.substituted(e))
		}
		if l := c.loops[e.Relation]; l != nil {
			return c.column(l, e.Column)
		}
	case *plan.Aggregate:
		if v := c.aggregates[e]; v != nil {
			return v
		}
	case *plan.Subquery:
		return c.subquery(e)
	}
	return nil
}

func (c *compiler) variable() *eval.Variable {
	c.variables = append(c.variables, new(eval.Variable))
	return c.variables[len(c.variables)-1]
}

// column returns the variable that has a column of a loop's present row. A source gives only those that are asked for.
func (c *compiler) column(l *loop, column int) *eval.Variable {
	i := slices.Index(l.columns, column)
	if i < 0 {
		i, l.columns, l.variables = len(l.columns), append(l.columns, column), append(l.variables, c.variable())
		l.source.add(c, column)
	}
	return l.variables[i]
}
