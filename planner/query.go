package planner

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// typedQuery binds a query whose leftover literals are text.
func (b *binder) typedQuery(s scope, node *pg.SelectStmt) *plan.Query {
	q := b.query(s, node)
	for i := range q.Columns {
		b.settle(q, i, textType)
	}
	return q
}

// query binds a query in the scope of a fresh block. A column that is a bare
// literal or parameter stays Unknown, for a set operation or INSERT to settle.
func (b *binder) query(s scope, node *pg.SelectStmt) *plan.Query {
	b.descend()
	defer b.ascend()
	if node.IntoClause != nil {
		fail(node.IntoClause.Rel.Location, sqlerr.SyntaxError, "SELECT ... INTO is not allowed here")
	}
	s = b.with(s, node.WithClause)
	var q *plan.Query
	switch {
	case node.Op != pg.SetOperation_SETOP_NONE:
		q = b.ordered(s, node, b.setOperation(s, node))
	case len(node.ValuesLists) > 0:
		q = b.ordered(s, node, b.values(s, node.ValuesLists))
	default:
		q = b.selectBlock(s, node)
	}
	q.With = s.usedCTEs()
	return q
}

// settle gives column i of q the kind of t, if it is still Unknown.
func (b *binder) settle(q *plan.Query, i int, t types.Type) {
	if q.Columns[i].Type.Kind == types.Unknown {
		q.Select.Outputs[i] = b.adopt(q.Select.Outputs[i], t)
		q.Columns[i].Type = q.Select.Outputs[i].Type()
	}
}

func relationOver(q *plan.Query) *plan.Relation { return &plan.Relation{Columns: q.Columns, Query: q} }

// selectFrom returns the query of some columns over one item of FROM, or over nil.
func selectFrom(from plan.From, columns []column) *plan.Query {
	q := &plan.Query{Select: &plan.Select{}}
	if from != nil {
		q.Select.From = []plan.From{from}
	}
	addOutputs(q, columns...)
	return q
}

func addOutputs(q *plan.Query, columns ...column) {
	for _, c := range columns {
		q.Select.Outputs = append(q.Select.Outputs, c.expr)
		field := types.Field{Name: c.name, Type: c.expr.Type()}
		if ref, ok := c.expr.(*plan.Ref); ok {
			field.Collation = ref.Relation.Columns[ref.Column].Collation
		}
		q.Columns = append(q.Columns, field)
	}
}

func columnsOf(rel *plan.Relation) []column {
	columns := make([]column, len(rel.Columns))
	for i, ref := range refsTo(rel) {
		columns[i] = column{rel.Columns[i].Name, ref}
	}
	return columns
}

// conform returns q with its columns converted to the given types.
func (b *binder) conform(q *plan.Query, to []types.Type) *plan.Query {
	same := true
	for i, t := range to {
		b.settle(q, i, t)
		same = same && q.Columns[i].Type.Equal(t)
	}
	if same {
		return q
	}
	rel := relationOver(q)
	columns := columnsOf(rel)
	for i, t := range to {
		columns[i].expr = b.convert(columns[i].expr, t)
	}
	return selectFrom(rel, columns)
}

// values binds VALUES (...), ...
func (b *binder) values(s scope, lists []*pg.Node) *plan.Query {
	if isLongValues(lists) {
		if rel := b.longValues(s.in(inValues), lists); rel != nil {
			return selectFrom(rel, columnsOf(rel))
		}
	}
	rel := &plan.Relation{Name: "*VALUES*"}
	for list := range sql.Items(lists) {
		row := b.exprs(s.in(inValues), list.GetList().Items)
		needSameLength(lists, list)
		needFew(len(row), "VALUES lists")
		rel.Values = append(rel.Values, row)
	}
	cells := make([]plan.Expr, len(rel.Values))
	for c := range rel.Values[0] {
		for r, row := range rel.Values {
			cells[r] = row[c]
		}
		collation := b.commonCollation(cells, nowhere)
		t := b.unify("VALUES", cells, func(r int) int32 { return locationOf(itemAt(lists, r).GetList().Items[c]) })
		for r, row := range rel.Values {
			row[c] = cells[r]
		}
		rel.Columns = append(rel.Columns, types.Field{Name: "column" + strconv.Itoa(c+1), Type: t, Collation: collation.name})
	}
	return selectFrom(rel, columnsOf(rel))
}

func needSameLength(lists []*pg.Node, list *pg.Node) {
	if items := list.GetList().Items; len(items) != len(lists[0].GetList().Items) {
		fail(locationOf(items[0]), sqlerr.SyntaxError, "VALUES lists must all be the same length")
	}
}

func setOperationName(node *pg.SelectStmt) string {
	return strings.TrimPrefix(node.Op.String(), "SETOP_")
}

func (b *binder) setOperation(s scope, node *pg.SelectStmt) *plan.Query {
	left := b.query(s.nested(), node.Larg)
	right := b.query(s.nested(), node.Rarg)
	return b.combine(node, left, right, b.setOperationTypes(node, left, right))
}

// setOperationTypes returns the common type of each pair of columns.
func (b *binder) setOperationTypes(node *pg.SelectStmt, left, right *plan.Query) []types.Type {
	name := setOperationName(node)
	if len(left.Columns) != len(right.Columns) {
		fail(targetLocation(node.Rarg, 0), sqlerr.SyntaxError, "each %s query must have the same number of columns", name)
	}
	common := make([]types.Type, len(left.Columns))
	for i := range common {
		pair := []plan.Expr{standIn(left, i), standIn(right, i)}
		common[i] = b.needCommonType(name, pair, func(int) int32 { return targetLocation(node.Rarg, i) })
	}
	return common
}

// standIn returns an expression of the type of a column: the literal itself,
// if the column is still Unknown.
func standIn(q *plan.Query, i int) plan.Expr {
	if t := q.Columns[i].Type; t.Kind != types.Unknown {
		return &plan.Bound{T: t}
	}
	return q.Select.Outputs[i]
}

func targetLocation(node *pg.SelectStmt, i int) int32 {
	for node.Larg != nil {
		node = node.Larg
	}
	if i < len(node.TargetList) {
		return locationOf(node.TargetList[i])
	}
	return nowhere
}

func (b *binder) combine(node *pg.SelectStmt, left, right *plan.Query, common []types.Type) *plan.Query {
	collations := b.setOperationCollations(node, left, right)
	op := &plan.SetOp{Op: setOperationName(node), All: node.All, Left: b.conform(left, common), Right: b.conform(right, common)}
	if op.Op != "UNION" || !op.All {
		for i, t := range common {
			needComparable("=", t, func() int32 { return targetLocation(node, i) })
		}
	}
	q := &plan.Query{Columns: slices.Clone(op.Left.Columns), SetOp: op}
	for i, c := range collations {
		q.Columns[i].Collation = c
	}
	return q
}

// ordered applies ORDER BY and LIMIT to a set operation or VALUES.
func (b *binder) ordered(s scope, node *pg.SelectStmt, q *plan.Query) *plan.Query {
	if len(node.LockingClause) > 0 {
		unsupported(nowhere, "FOR UPDATE with UNION, INTERSECT, EXCEPT or VALUES")
	}
	if len(node.SortClause) == 0 && node.LimitCount == nil && node.LimitOffset == nil {
		return q
	}
	it := b.newItem(s, relationOver(q))
	s = s.seeing(it)
	outer := selectFrom(it.relation, it.columns)
	outer.OrderBy = b.sortKeys(node.SortClause, func(key *pg.Node) plan.Expr {
		e := b.outputOrExpr(s.in(clause{name: "ORDER BY"}), outer, key, "ORDER BY")
		if q.SetOp != nil && plan.Index(outer.Select.Outputs, e) < 0 {
			check(locationOf(key), sqlerr.New(sqlerr.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
				WithDetail("Only result column names can be used, not expressions or functions."))
		}
		return e
	})
	if b.limit(s, node, outer); outer.Limit != nil || outer.Offset != nil {
		keepInputOrder(outer, false)
	}
	return outer
}
