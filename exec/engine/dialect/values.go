package dialect

import (
	"slices"

	"acidgate/exec/engine"
	"acidgate/exec/engine/native"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// largeConstant is the size from which a constant is not spelled out. DuckDB's parser would take many times that.
const largeConstant = 64 << 10

func (p *printer) constant(t types.Type, v types.Value) string {
	if v.Bytes() < largeConstant {
		return native.Literal(t, v)
	}
	return p.host.Function(engine.Function{Result: t, Eval: func([]types.Value) (types.Value, error) { return v, nil }}, nil)
}

// manyConstants is the length from which DuckDB takes longer to plan an IN list than Go to search it for a few hundred thousand rows.
const manyConstants = 1000

func (p *printer) inList(e *plan.InList) string {
	arg, t := p.expr(e.Arg), e.Arg.Type()
	spelled := func(items []plan.Expr) string { return "(" + arg + " IN (" + list(p.exprs(items)) + "))" }
	if len(e.List) < manyConstants || !t.FitsValueSet() {
		return spelled(e.List)
	}
	if t.IsString() {
		t = t.Bare()
	}
	values := types.NewBuilder(t)
	others := slices.DeleteFunc(slices.Clone(e.List), func(item plan.Expr) bool {
		c, ok := item.(*plan.Const)
		return ok && values.Append(c.Value()) == nil
	})
	if values.Len() < manyConstants || len(others) > 0 && plan.Contains(e.Arg, isComputedOnce) {
		return spelled(e.List)
	}
	set := types.NewValueSet(t, values.Finish())
	found := p.host.Function(engine.Function{Args: []types.Type{e.Arg.Type()}, Result: e.Type(), Eval: func(args []types.Value) (types.Value, error) {
		return set.In(args[0]), nil
	}}, []string{arg})
	if len(others) == 0 {
		return found
	}
	return "(" + found + " OR " + spelled(others) + ")"
}

// longValues returns the query of a long VALUES list that reads its constants
// from a batch, which saves DuckDB from parsing them. Any other column must be
// the same in every row, as a default is. Otherwise it returns "".
func (p *printer) longValues(rel *plan.Relation) string {
	if len(rel.Values) < longList {
		return ""
	}
	scan := &plan.Scan{Rows: &types.Batch{Rows: len(rel.Values)}}
	source, outputs := &plan.Relation{Scan: scan}, make([]plan.Expr, len(rel.Columns))
	for i, column := range rel.Columns {
		builder, top := types.NewBuilder(column.Type), rel.Values[0][i]
		for _, row := range rel.Values {
			if c, ok := row[i].(*plan.Const); !ok || builder.Append(c.Value()) != nil {
				break
			}
		}
		differs := func(row []plan.Expr) bool { return !plan.Equal(top, row[i]) }
		switch {
		case builder.Len() == len(rel.Values):
			outputs[i] = &plan.Ref{Relation: source, Column: len(scan.Columns)}
			scan.Columns, scan.Rows.Columns = append(scan.Columns, column), append(scan.Rows.Columns, builder.Finish())
		case plan.Contains(top, hasQuery) || slices.ContainsFunc(rel.Values, differs):
			return ""
		default:
			outputs[i] = top
		}
	}
	source.Columns = scan.Columns
	return p.whole(&plan.Query{Columns: rel.Columns, Select: &plan.Select{From: []plan.From{source}, Outputs: outputs}})
}

// longUnnest returns the query of some unnests of constants, of which one is long, that reads
// their elements from a batch. For other functions it returns "".
func (p *printer) longUnnest(f *plan.Functions) string {
	lists, rows := make([][]types.Value, len(f.Calls)), 0
	for i, call := range f.Calls {
		if call.Func.Name != "unnest" || !areConstants(call.Operands) || call.Operands[0].Type().IsArrayOfArrays() {
			return ""
		}
		lists[i] = call.Operands[0].(*plan.Const).Value().List()
		rows = max(rows, len(lists[i]))
	}
	if rows < longList {
		return ""
	}
	scan := &plan.Scan{Rows: &types.Batch{Rows: rows}}
	source := &plan.Relation{Scan: scan}
	var outputs []plan.Expr
	add := func(t types.Type, length int, value func(row int) types.Value) bool {
		builder := types.NewBuilder(t)
		for row := range rows {
			if row >= length {
				builder.AppendNull()
			} else if builder.Append(value(row)) != nil {
				return false
			}
		}
		outputs = append(outputs, &plan.Ref{Relation: source, Column: len(scan.Columns)})
		scan.Columns, scan.Rows.Columns = append(scan.Columns, types.Field{Type: t}), append(scan.Rows.Columns, builder.Finish())
		return true
	}
	for i, list := range lists {
		if !add(f.Calls[i].Result, len(list), func(row int) types.Value { return list[row] }) {
			return ""
		}
	}
	if f.Ordinality {
		add(types.Of(types.Int8), rows, func(row int) types.Value { return types.NewInt(int64(row + 1)) })
	}
	source.Columns = scan.Columns
	return p.whole(&plan.Query{Columns: scan.Columns, Select: &plan.Select{From: []plan.From{source}, Outputs: outputs}})
}

func hasQuery(e plan.Expr) bool {
	_, ok := e.(*plan.Subquery)
	return ok
}
