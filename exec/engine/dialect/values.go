package dialect

import (
	"slices"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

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

func hasQuery(e plan.Expr) bool {
	_, ok := e.(*plan.Subquery)
	return ok
}
