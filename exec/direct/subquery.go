package direct

import (
	"acidgate/planner/builtin"
	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// subquery collects its block when its value is needed.
type subquery struct {
	*plan.Subquery
	run   *run
	block *block
	// test compares left with element, for ANY.
	left, test     eval.Expr
	value, element *eval.Variable
}

func (c *compiler) subquery(e *plan.Subquery) eval.Expr {
	// PostgreSQL runs one that reads no outer row only once, and effects must come after all look-ups.
	declineIf(c.volatile)
	s := &subquery{Subquery: e, run: &c.run, block: c.block(e.Query)}
	c.bounded, s.block.isValue = true, true
	switch e.Kind {
	case plan.ExistsSubquery:
		s.block.most = 1
		return s
	case plan.ScalarSubquery:
		s.block.most = 2
	case plan.AnySubquery:
		t := e.Left.Type()
		call, err := builtin.ResolveOperator(e.Comparison, []types.Type{t, t})
		declineIf(err != nil || call.Args[0].Kind != t.Kind && !t.IsString())
		left, right := &plan.Ref{}, &plan.Ref{}
		s.value, s.element = c.variable(), c.variable()
		s.left, s.test = c.expr(e.Left), eval.Compile(&plan.Call{Call: call, Operands: []plan.Expr{left, right}}, func(side plan.Expr) eval.Expr {
			if side == left {
				return s.value
			}
			return s.element
		})
	}
	c.output(s.block, 0)
	return s
}

func (s *subquery) Eval(c *eval.Context) (types.Value, error) {
	rows, err := s.block.collect(s.run)
	switch {
	case err != nil:
		return types.Null, err
	case s.Kind == plan.ExistsSubquery:
		return types.NewBool(len(rows) > 0), nil
	case s.Kind == plan.AnySubquery:
		return s.any(c, rows)
	case s.Kind == plan.ArraySubquery:
		elements := make([]types.Value, len(rows))
		for i, row := range rows {
			elements[i] = row[0]
		}
		return types.NewList(elements), nil
	case len(rows) > 1:
		return types.Null, sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
	case len(rows) == 1:
		return rows[0][0], nil
	}
	return types.Null, nil
}

func (s *subquery) any(c *eval.Context, rows [][]types.Value) (result types.Value, err error) {
	if result = types.NewBool(false); len(rows) > 0 {
		s.value.Value, err = s.left.Eval(c)
	}
	for i := 0; i < len(rows) && err == nil && (result.IsNull() || !result.Bool()); i++ {
		var v types.Value
		s.element.Value = rows[i][0]
		if v, err = s.test.Eval(c); v.IsNull() || v.Bool() {
			result = v
		}
	}
	return result, err
}
