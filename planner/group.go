package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

// PostgreSQL's limits.
const (
	maxGroupingSets = 4096
	maxCubeElements = 12
)

// grouper expands GROUP BY into sets of places in the list of keys.
type grouper struct {
	*binder
	scope scope
	query *plan.Query
}

func (b *binder) groupBy(s scope, node *pg.SelectStmt, q *plan.Query) {
	g := grouper{b, s.in(inGroupBy), q}
	sets := [][]int{nil}
	for _, element := range node.GroupClause {
		var product [][]int
		for _, right := range g.sets(element) {
			for _, left := range sets {
				product = append(product, union(left, right))
			}
			needFewSets(product)
		}
		sets = product
	}
	if node.GroupDistinct {
		slices.SortFunc(sets, slices.Compare)
		sets = slices.CompactFunc(sets, slices.Equal)
	}
	if len(sets) > 1 {
		q.Select.GroupingSets = sets
	}
}

func needFewSets(sets [][]int) {
	if len(sets) > maxGroupingSets {
		fail(nowhere, sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)
	}
}

func union(a, b []int) []int {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

func (g grouper) sets(node *pg.Node) [][]int {
	set := node.GetGroupingSet()
	if set == nil {
		return [][]int{g.keys(node)}
	}
	sets := [][]int{nil}
	switch set.Kind {
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		for _, element := range set.Content {
			sets = slices.Insert(sets, 0, union(sets[0], g.keys(element)))
			needFewSets(sets)
		}
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		if len(set.Content) > maxCubeElements {
			fail(set.Location, sqlerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements)
		}
		for _, element := range set.Content {
			keys := g.keys(element)
			for _, without := range sets {
				sets = append(sets, union(without, keys))
			}
		}
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		sets = nil
		for _, element := range set.Content {
			sets = append(sets, g.sets(element)...)
			needFewSets(sets)
		}
	}
	return sets
}

// keys binds a key, or a list of them in brackets.
func (g grouper) keys(node *pg.Node) []int {
	if row := node.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		var places []int
		for _, arg := range row.Args {
			places = union(places, g.keys(arg))
		}
		return places
	}
	var e plan.Expr
	// Here, unlike in ORDER BY, a column of FROM hides an output column.
	if name := bareName(node); name != "" && g.scope.ownColumn(name, locationOf(node)) != nil {
		e = g.expr(g.scope, node)
	} else {
		e = g.outputOrExpr(g.scope, g.query, node, "GROUP BY")
	}
	// Each output is a key of its own, even if it equals another: a grouping set may have only one of them.
	sel := g.query.Select
	known := slices.Concat(sel.Outputs, sel.GroupBy)
	if i := plan.Index(known, e); i >= 0 {
		e = known[i]
	}
	switch {
	case plan.Contains(e, func(part plan.Expr) bool { return slices.Contains(g.scope.block.aggregates, part) }):
		fail(locationOf(node), sqlerr.GroupingError, "aggregate functions are not allowed in GROUP BY")
	case plan.Contains(e, plan.IsWindow):
		fail(locationOf(node), sqlerr.WindowingError, "window functions are not allowed in GROUP BY")
	}
	needComparable("=", e.Type(), at(node))
	if i := slices.Index(sel.GroupBy, e); i >= 0 {
		return []int{i}
	}
	sel.GroupBy = append(sel.GroupBy, e)
	needFew(len(sel.GroupBy), "GROUP BY")
	return []int{len(sel.GroupBy) - 1}
}

// checkGrouping refuses a column that is read above the grouping, but is
// neither part of a key nor inside an aggregate. One that the keys determine
// becomes a key itself.
func (b *binder) checkGrouping(s scope, q *plan.Query) {
	sel := q.Select
	for _, e := range sel.Aggregates {
		if grouping, ok := e.(*plan.Grouping); ok {
			for _, key := range grouping.Keys {
				if plan.Index(sel.GroupBy, key) < 0 {
					fail(positionIn(key), sqlerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level")
				}
			}
		}
	}
	visitor := plan.Visitor{Expr: func(e plan.Expr) bool {
		if slices.Contains(sel.Aggregates, e) || plan.Index(sel.GroupBy, e) >= 0 {
			return false
		}
		if ref, ok := e.(*plan.Ref); ok && b.blocks[ref.Relation] == s.block && !addDependent(sel, ref) {
			fail(int32(ref.Position-1), sqlerr.GroupingError,
				`column "%s" must appear in the GROUP BY clause or be used in an aggregate function`, s.block.nameOf(ref))
		}
		return true
	}}
	for _, e := range slices.Concat(sel.Outputs, sel.DistinctOn) {
		visitor.Walk(e)
	}
	for _, key := range q.OrderBy {
		visitor.Walk(key.Expr)
	}
	visitor.Walk(sel.Having)
}

// addDependent adds a column to every grouping set, if they all have the primary key of its table.
func addDependent(sel *plan.Select, ref *plan.Ref) bool {
	scan := ref.Relation.Scan
	if scan == nil || scan.Table == nil || scan.Past != nil {
		return false
	}
	key := scan.Table.PrimaryKey()
	if key == nil || !key.Enforced() {
		return false
	}
	for _, column := range scan.Table.Places(key.Columns) {
		place := plan.Index(sel.GroupBy, &plan.Ref{Relation: ref.Relation, Column: column})
		if place < 0 || slices.ContainsFunc(sel.GroupingSets, func(set []int) bool { return !slices.Contains(set, place) }) {
			return false
		}
	}
	for i, set := range sel.GroupingSets {
		sel.GroupingSets[i] = union(set, []int{len(sel.GroupBy)})
	}
	sel.GroupBy = append(sel.GroupBy, ref)
	return true
}

func positionIn(e plan.Expr) int32 {
	if ref, ok := e.(*plan.Ref); ok {
		return int32(ref.Position - 1)
	}
	return nowhere
}

// nameOf returns table.column as the user knows them.
func (bl *block) nameOf(ref *plan.Ref) string {
	for _, it := range bl.items {
		for _, c := range it.columns {
			if plan.Equal(c.expr, ref) {
				return it.name + "." + c.name
			}
		}
	}
	return ref.Relation.Name + "." + ref.Relation.Columns[ref.Column].Name
}
