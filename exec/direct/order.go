package direct

import (
	"slices"

	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// ordering compares rows by some of their values.
type ordering []sortKey

type sortKey struct {
	types.Direction
	t     types.Type
	place int
}

func ascending(exprs []plan.Expr) []plan.SortKey {
	keys := make([]plan.SortKey, len(exprs))
	for i, e := range exprs {
		keys[i].Expr = e
	}
	return keys
}

// ordering appends the keys to the expressions that make up a row.
func (c *compiler) ordering(row *[]eval.Expr, keys []plan.SortKey) (o ordering) {
	for _, key := range keys {
		o = append(o, sortKey{key.Direction(), key.Expr.Type(), len(*row)})
		*row = append(*row, c.expr(key.Expr))
	}
	return o
}

// compare is given the parts of two rows from which the places count.
func (o ordering) compare(a, b []types.Value) int {
	for i := range o {
		key := &o[i]
		if order := key.Compare(&key.t, &a[key.place], &b[key.place]); order != 0 {
			return order
		}
	}
	return 0
}

// sort and compact skip that many values of each row.
func (o ordering) sort(rows [][]types.Value, skip int) {
	if len(o) > 0 && len(rows) > 1 {
		slices.SortStableFunc(rows, func(a, b []types.Value) int { return o.compare(a[skip:], b[skip:]) })
	}
}

func (o ordering) compact(rows [][]types.Value, skip int) [][]types.Value {
	return slices.CompactFunc(rows, func(a, b []types.Value) bool { return o.compare(a[skip:], b[skip:]) == 0 })
}
