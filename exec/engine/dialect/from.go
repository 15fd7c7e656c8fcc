package dialect

import (
	"slices"

	"acidgate/planner/plan"
)

// sources returns the items of a block's FROM. A block with only a WHERE is given one: once DuckDB finds that
// the condition always holds, it drops its own stand-in for the row, but goes on counting that one's column.
func (p *printer) sources(sel *plan.Select) []string {
	if len(sel.From) == 0 && sel.Where != nil {
		return []string{"(SELECT true) AS " + p.newName("t")}
	}
	return each(sel.From, p.from)
}

func (p *printer) from(from plan.From) string {
	if join, ok := from.(*plan.Join); ok {
		return p.join(join)
	}
	rel := from.(*plan.Relation)
	alias := p.alias(rel, p.newName("t"))
	switch {
	case rel.Scan != nil:
		return p.noteScan(rel, p.scan(rel.Scan)) + alias
	case rel.CTE != nil:
		return nameOf(p, p.ctes, rel.CTE, "w") + alias
	}
	text := "(" + p.derived(rel) + ")"
	if tellsEqualValuesApart(&plan.Query{Select: &plan.Select{From: []plan.From{rel}}}) {
		text = "(SELECT * FROM " + text + " WHERE " + p.expr(volatileTruth{}) + ")"
	}
	return text + alias
}

// derived returns the query of a relation that is computed.
func (p *printer) derived(rel *plan.Relation) string {
	switch {
	case p.keyed != nil && p.keyed.original == rel.Query:
		return p.whole(p.keyed.query)
	case rel.Query != nil:
		if k := withOuterKeys(rel.Query); k != nil {
			row, name := p.keyRow(k, nil, p.needed), p.newName("t")
			return "SELECT " + name + ".* FROM " + row + ", (" + p.whole(k.query) + ") AS " + name
		}
		return p.whole(rel.Query)
	case rel.Functions != nil:
		return p.functions(rel.Functions)
	case len(rel.Values) == 1:
		return p.whole(&plan.Query{Columns: rel.Columns, Select: &plan.Select{Outputs: rel.Values[0]}})
	}
	if long := p.longValues(rel); long != "" {
		return long
	}
	return "VALUES " + list(each(rel.Values, func(row []plan.Expr) string { return "(" + list(p.exprs(row)) + ")" }))
}

func (p *printer) scan(scan *plan.Scan) string {
	if p.scans[scan] == "" {
		text, err := p.host.Scan(scan)
		if err != nil {
			return p.fail(err)
		}
		p.scans[scan] = text
	}
	return p.scans[scan]
}

// functions returns the query of set-returning functions. Each gives a list,
// and DuckDB unnests lists side by side.
func (p *printer) functions(f *plan.Functions) string {
	if series := p.series(f); series != "" {
		return series
	}
	if long := p.longUnnest(f); long != "" {
		return long
	}
	name := p.newName("t")
	var lists, outputs, lengths []string
	for i, call := range f.Calls {
		column := name + "." + columnName(i)
		lists = append(lists, p.call(call))
		if p.needed != nil && !areConstants(call.Operands) {
			// DuckDB would call the function before it tests the subquery's WHERE.
			lists[i] = "CASE WHEN " + p.expr(p.needed) + " THEN " + lists[i] + " END"
		}
		outputs = append(outputs, "unnest("+column+")")
		lengths = append(lengths, "len("+column+")")
	}
	if f.Ordinality {
		outputs = append(outputs, "unnest(generate_series(1, greatest("+list(lengths)+")))")
	}
	return "SELECT " + list(outputs) + " FROM (SELECT " + list(lists) + ") AS " + name + columnList(len(lists))
}

// series returns the query of a lone series of integers, which is
// streamed however long it is. For anything else it returns "".
func (p *printer) series(f *plan.Functions) string {
	call := f.Calls[0]
	if len(f.Calls) > 1 || call.Func.Name != "generate_series" || !call.Result.IsInteger() {
		return ""
	}
	if !areConstants(call.Operands) {
		return ""
	}
	bounds := []int64{0, 0, 1}
	for i, operand := range call.Operands {
		if operand.(*plan.Const).IsNull() {
			return ""
		}
		bounds[i] = operand.(*plan.Const).Value().Int()
	}
	if bounds[2] == 0 {
		return ""
	}
	name, operands := p.newName("t"), p.exprs(call.Operands)
	outputs := typed(name+".c0", call.Result)
	if f.Ordinality {
		step := append(operands, "1")[2]
		outputs += ", CAST((CAST(" + name + ".c0 AS HUGEINT) - " + operands[0] + ") // " + step + " + 1 AS BIGINT)"
	}
	return "SELECT " + outputs + " FROM " + p.host.Series(call.Result.Kind, bounds[0], bounds[1], bounds[2]) + " AS " + name + "(c0)"
}

func areConstants(exprs []plan.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e plan.Expr) bool { _, ok := e.(*plan.Const); return !ok })
}
