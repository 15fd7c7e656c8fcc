package planner

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// rectangular holds PostgreSQL's ways to build an array of arrays to its rule that they all have one
// shape. Hive's array() and collect_list(), and text that goes into a column, may be ragged.
func (b *binder) rectangular(node *pg.Node, e plan.Expr) plan.Expr {
	switch {
	case !e.Type().IsArrayOfArrays():
		return e
	case node.GetSubLink().GetSubLinkType() == pg.SubLinkType_ARRAY_SUBLINK, lastName(node.GetFuncCall().GetFuncname()) == "array_agg":
		return b.call("$accumulated", locationOf(node), e)
	case node.GetTypeCast().GetArg().GetAConst() != nil:
		return b.call("$literal", locationOf(node), e)
	}
	return e
}

// needAllSubscripts refuses a[i] on an array of arrays, which is NULL in PostgreSQL and an array in Hive.
func needAllSubscripts(result types.Type, location int32) {
	if result.Kind == types.Array {
		check(location, sqlerr.Unsupported("an array with fewer subscripts than dimensions").
			WithHint("Give a subscript for each dimension, or use element_at(array, i) for an inner array."))
	}
}
