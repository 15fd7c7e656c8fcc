package planner

// A value for an elastic column keeps its own scale as far as the sink, where the
// column grows to hold it. So its type in the plan is a types.Carrier.

import (
	"slices"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// carry is the assignment cast of a value for a column.
func (b *binder) carry(e plan.Expr, column types.Type) plan.Expr {
	if !column.IsElastic() {
		return b.convert(e, column)
	}
	if e.Type().Kind == types.Unknown {
		e = b.adopt(e, column)
	}
	c, constant := e.(*plan.Const)
	if !constant {
		return b.convert(e, types.Carrier(e.Type(), column))
	}
	carried, err := b.derive(c.Watched(), func(in *Inputs) (types.Value, types.Type, error) {
		return types.Carry(c.Current(), c.T, column, in.Session.Zone)
	})
	if err != nil {
		cast := &plan.Cast{Arg: e, T: column}
		b.failed[cast] = err
		return cast
	}
	return carried
}

// carryAlike gives the values for one column the same type, in place, and returns it.
func (b *binder) carryAlike(values []plan.Expr, column types.Type) types.Type {
	if !column.IsElastic() {
		return column
	}
	t := values[0].Type()
	for _, e := range values {
		t = types.Finest(t, e.Type())
	}
	for i, e := range values {
		if c, constant := e.(*plan.Const); constant {
			values[i] = b.mapped(c, t, func(v types.Value) types.Value { return v })
		} else {
			values[i] = b.convert(e, t)
		}
	}
	return t
}

// carryRows is carryAlike for each column of new rows.
func (b *binder) carryRows(t *target, rows [][]plan.Expr) []types.Field {
	fields := fieldsOf(t.table.Columns)
	for i, f := range fields {
		if !f.Type.IsElastic() {
			continue
		}
		values := make([]plan.Expr, len(rows))
		for r, row := range rows {
			values[r] = row[i]
		}
		fields[i].Type = b.carryAlike(values, f.Type)
		for r, row := range rows {
			row[i] = values[r]
		}
	}
	return fields
}

// carryCase is makeCase over values for a column.
func (b *binder) carryCase(whens []plan.When, otherwise plan.Expr, column types.Type) plan.Expr {
	values := []plan.Expr{otherwise}
	for _, w := range whens {
		values = append(values, w.Result)
	}
	b.carryAlike(values, column)
	for i := range whens {
		whens[i].Result = values[i+1]
	}
	return b.makeCase(whens, values[0])
}

// liftRow is lift for a new row. It returns what the sink takes, and the same as
// the columns will have it. They differ in a float for an elastic column, which
// the sink converts, since no one scale holds both its large and its small values.
func (b *binder) liftRow(rel *plan.Relation, t *target, row []plan.Expr) (sent, stored []plan.Expr) {
	sent = slices.Clone(row)
	for i, e := range row {
		if cast, ok := e.(*plan.Cast); ok && cast.T.Whole > 0 && cast.Arg.Type().IsFloat() && !t.proposes && b.failed[e] == nil {
			sent[i] = cast.Arg
		}
	}
	sent = lift(rel, sent...)
	stored = slices.Clone(sent)
	for i, e := range row {
		stored[i] = b.convert(sent[i], e.Type())
	}
	return sent, stored
}
