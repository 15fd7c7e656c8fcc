package query

import (
	"slices"

	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// maxValueSteps bounds the expressions that a valueFinder looks at, which CTEs that read one another twice could multiply.
const maxValueSteps = 1 << 16

// valueFinder lists the values that an expression can have anywhere in a query, and perhaps some more.
// Its methods return false unless all come from constants and from relations that have been searched.
type valueFinder struct {
	*systemScans
	steps int
}

func (f *valueFinder) ofAll(exprs []plan.Expr) (all []types.Value, ok bool) {
	for _, e := range exprs {
		values, ok := f.of(e)
		if !ok {
			return nil, false
		}
		all = append(all, values...)
	}
	return all, true
}

func (f *valueFinder) of(e plan.Expr) (values []types.Value, ok bool) {
	if f.steps++; f.steps > maxValueSteps {
		return nil, false
	}
	switch e := e.(type) {
	case *plan.Ref:
		values, ok = f.ofColumn(e.Relation, e.Column)
	case *plan.Subquery:
		if e.Kind == plan.ScalarSubquery {
			values, ok = f.ofOutput(e.Query, 0)
		}
	default:
		return f.computed(e)
	}
	// An outer join, a grouping set or a subquery without rows gives NULL.
	return append(values, types.Null), ok
}

func (f *valueFinder) ofColumn(rel *plan.Relation, column int) (values []types.Value, ok bool) {
	switch {
	case rel.Query != nil:
		return f.ofOutput(rel.Query, column)
	case rel.CTE != nil && !rel.CTE.Recursive:
		return f.ofOutput(rel.CTE.Query, column)
	case rel.Values != nil:
		cells := make([]plan.Expr, len(rel.Values))
		for i, row := range rel.Values {
			cells[i] = row[column]
		}
		return f.ofAll(cells)
	case rel.Functions != nil && column < len(rel.Functions.Calls):
		return f.of(rel.Functions.Calls[column])
	}
	rows, ok := f.searched[rel.Scan]
	for row := range rows.Rows {
		// Rows of one table stand together.
		v, t := types.ValueAt(rel.Columns[column].Type, rows.Columns[column], row), rel.Columns[column].Type
		if last := len(values) - 1; !v.IsNull() && (last < 0 || t.Kind != types.OID || v.Int() != values[last].Int()) {
			values = append(values, v)
		}
	}
	return values, ok
}

func (f *valueFinder) ofOutput(q *plan.Query, column int) ([]types.Value, bool) {
	if q.Select != nil {
		return f.of(q.Select.Outputs[column])
	}
	left, ok := f.ofOutput(q.SetOp.Left, column)
	if !ok {
		return nil, false
	}
	right, ok := f.ofOutput(q.SetOp.Right, column)
	return append(left, right...), ok
}

// computed evaluates an expression for each value of the one column or subquery that it reads, if any.
func (f *valueFinder) computed(e plan.Expr) (values []types.Value, ok bool) {
	parts, set := []plan.Expr{e}, (*plan.Call)(nil)
	if plan.IsSetReturning(e) {
		set = e.(*plan.Call)
		parts = set.Operands
	}
	// A series can be of any length.
	if plan.Contains(e, plan.IsVolatile) || set != nil && (set.Func.Eval == nil || set.Func.Name == "generate_series") {
		return nil, false
	}
	inputs, input, reads := []types.Value{types.Null}, new(eval.Variable), 0
	compiled := make([]eval.Expr, len(parts))
	for i, part := range parts {
		if plan.Contains(part, plan.IsSetReturning) {
			return nil, false
		}
		compiled[i] = eval.Compile(part, func(leaf plan.Expr) eval.Expr {
			switch leaf.(type) {
			case *plan.Ref, *plan.Subquery:
				if reads++; reads == 1 {
					if inputs, ok = f.of(leaf); ok {
						return input
					}
				}
			}
			return nil
		})
		if compiled[i] == nil {
			return nil, false
		}
	}
	var c eval.Context
	c.Begin(f.session)
	for _, input.Value = range inputs {
		results, err := eval.Append(&c, nil, compiled)
		if err == nil && set != nil {
			results, err = f.expand(set, results)
		}
		// The query itself fails, if it computes the same.
		if values = append(values, results...); err != nil {
			return nil, false
		}
	}
	return values, true
}

func (f *valueFinder) expand(set *plan.Call, args []types.Value) ([]types.Value, error) {
	// Functions that stand side by side are padded with NULL.
	padding := []types.Value{types.Null}
	if slices.ContainsFunc(args, types.Value.IsNull) && !set.Func.CalledOnNull {
		return padding, nil
	}
	rows, err := set.Func.Eval(f.session, set.Call, args)
	if err != nil || rows.IsNull() {
		return padding, err
	}
	return append(padding, rows.List()...), nil
}
