package dialect

import (
	"slices"

	"acidgate/exec/engine"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/jsontree"
)

// DuckDB sees a jsonb or a bpchar as text, and orders arrays of arrays part by part.
// Wherever it would sort such values or tell them apart, it is given their types.SortKey instead.

func hasSortKey(e plan.Expr) bool { return e.Type().HasSortKey() }

// comparable returns what stands for e in a key.
func (p *printer) comparable(e plan.Expr) string { return p.sortKey(p.expr(e), e.Type()) }

func (p *printer) sortKey(text string, t types.Type) string {
	if !t.HasSortKey() {
		return text
	}
	return p.host.Function(engine.Function{
		Args: []types.Type{t}, Result: types.SortKeyType(t),
		NewEval: func() engine.Eval {
			var scratch types.Scratch
			return func(args []types.Value) (types.Value, error) {
				scratch.Reset()
				return scratch.SortKey(t, args[0])
			}
		},
	}, []string{text})
}

func comparesByKeys(q *plan.Query) bool {
	op := q.SetOp
	return op != nil && (op.Op != "UNION" || !op.All) && slices.ContainsFunc(q.Columns, func(f types.Field) bool { return f.Type.HasSortKey() })
}

func (p *printer) setOperation(q *plan.Query) string {
	op := q.SetOp
	left, right := "("+p.query(op.Left)+")", "("+p.query(op.Right)+")"
	switch {
	case !comparesByKeys(q):
	case p.recursive[q]:
		left, right = p.speltOneWay(left, q.Columns), p.speltOneWay(right, q.Columns)
	default:
		return p.setOperationByKeys(q, left, right)
	}
	if op.All {
		return left + " " + op.Op + " ALL " + right
	}
	return left + " " + op.Op + " " + right
}

// setOperationByKeys numbers the equal rows of both sides, the left one's first, and keeps some by their numbers.
func (p *printer) setOperationByKeys(q *plan.Query, left, right string) string {
	name := p.newName("t")
	columns, keys := columnsOf(name, len(q.Columns)), make([]string, len(q.Columns))
	for i, column := range columns {
		keys[i] = p.sortKey(column, q.Columns[i].Type)
	}
	side := name + "." + columnName(len(columns))
	equal := "PARTITION BY " + list(keys)
	number, inRight := "row_number() OVER ("+equal+" ORDER BY "+side+")", "sum("+side+") OVER ("+equal+")"
	kept := number + " = 1"
	switch op := q.SetOp; {
	case op.Op == "INTERSECT" && op.All:
		kept = side + " = 0 AND " + number + " <= " + inRight
	case op.Op == "INTERSECT":
		kept += " AND " + side + " = 0 AND " + inRight + " > 0"
	case op.Op == "EXCEPT" && op.All:
		kept = side + " = 0 AND " + number + " > " + inRight
	case op.Op == "EXCEPT":
		kept += " AND " + inRight + " = 0"
	}
	return "SELECT " + list(columns) + " FROM (SELECT *, 0 FROM " + left + " UNION ALL SELECT *, 1 FROM " + right + ") AS " +
		name + columnList(len(columns)+1) + " QUALIFY " + kept
}

// speltOneWay returns the rows of a term of a recursive UNION, which can only
// compare whole rows. It fails on a document whose text an equal one may not have.
func (p *printer) speltOneWay(term string, fields []types.Field) string {
	name := p.newName("t")
	columns := columnsOf(name, len(fields))
	for i, f := range fields {
		if !f.Type.HasSortKey() {
			continue
		}
		columns[i] = p.host.Function(engine.Function{Args: []types.Type{f.Type}, Result: f.Type, Eval: func(args []types.Value) (types.Value, error) {
			found := false
			_, err := types.ReplaceJSONB(f.Type, args[0], func(document jsontree.Node) types.Value {
				found = found || jsontree.HasTrailingZeros(document)
				return types.Null
			})
			if found {
				err = sqlerr.Unsupported("a jsonb number with trailing zeros, such as 1.0, in a recursive UNION").
					WithHint("Use UNION ALL, or cast the column to text.")
			}
			if types.HasTrailingSpaces(f.Type, args[0]) {
				err = sqlerr.Unsupported("a bpchar with trailing spaces in a recursive UNION").WithHint("Use UNION ALL, or cast the column to text.")
			}
			return args[0], err
		}}, columns[i:i+1])
	}
	return "(SELECT " + list(columns) + " FROM " + term + " AS " + name + columnList(len(columns)) + ")"
}
