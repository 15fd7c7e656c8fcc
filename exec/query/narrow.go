package query

// Narrowing.
//
// Before a query goes to the engine, the links of its scans are followed, in three steps:
//
//  1. A subquery that a column is compared with is run, and its value becomes a filter.
//  2. For ORDER BY with LIMIT, the last value that is wanted is found among the rows that are likely to come first.
//  3. Each scan, the smallest first, is sifted, and gives its join keys to the larger ones (joins.go).
//
// Each step leaves the statement's result as it was, and so any may be left out.

import (
	"context"
	"math"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

const (
	// previewRows is how many rows a statement must read for a preview to be worth its fixed cost.
	previewRows = 32 << 10
	// previewBytes is the same in bytes.
	previewBytes = 16 << 20
	// explainRows is the most that one step of narrowing reads for an EXPLAIN, which is to be quick.
	explainRows = 1 << 20
)

// narrower narrows the scans of one query.
type narrower struct {
	*Runner
	ctx context.Context
	// most is the most rows that a step may read, and largest those of the largest scan.
	most, largest int64
	// begun has the scans that have been taken up.
	begun map[*tableSource]bool
	// bounds has what each Leaders has given.
	bounds map[plan.Source]types.Value
}

// Foresee narrows the scans of a query that is only explained, as far as that is quick.
func (r *Runner) Foresee(ctx context.Context, q *plan.Query) error {
	return r.narrow(ctx, q, explainRows)
}

func (r *Runner) narrow(ctx context.Context, q *plan.Query, most int64) error {
	if r.supplied || !r.Optimize || r.Statement == nil {
		return nil
	}
	n := &narrower{Runner: r, ctx: ctx, most: most, begun: map[*tableSource]bool{}, bounds: map[plan.Source]types.Value{}}
	tables, err := n.tablesUnder(q)
	for _, t := range tables {
		n.largest = max(n.largest, t.Rows())
	}
	if slices.ContainsFunc(tables, func(t *tableSource) bool { return len(t.plan.Links) > 0 }) && !q.HasEffect() {
		err = n.query(q)
	}
	if err != nil || n.largest < codedRows || most == explainRows {
		return err
	}
	return n.offerCodes(q)
}

// tablesUnder returns each of a query's scans of a table once.
func (n *narrower) tablesUnder(q *plan.Query) (tables []*tableSource, _ error) {
	seen := map[*plan.Scan]bool{}
	for _, p := range scansUnder(q) {
		if p.Table == nil || p.ListsChanges() || seen[p] {
			continue
		}
		t, err := n.tableSource(p)
		if err != nil {
			return nil, err
		}
		seen[p], tables = true, append(tables, t)
	}
	return tables, nil
}

// query narrows those scans of q that have not been taken up.
func (n *narrower) query(q *plan.Query) error {
	all, err := n.tablesUnder(q)
	if err != nil {
		return err
	}
	for _, follow := range []func(*tableSource, plan.Link) error{n.byScalar, n.byRelation, n.byLeaders} {
		for _, t := range all {
			for i := 0; i < len(t.plan.Links) && !n.begun[t]; i++ {
				if err := n.follow(t, t.plan.Links[i], follow); err != nil {
					return err
				}
			}
		}
	}
	all = slices.DeleteFunc(all, func(t *tableSource) bool { return n.begun[t] })
	for _, t := range all {
		n.begun[t] = true
	}
	return n.joins(all)
}

// follow takes a step that needs a preview, if that can pay.
func (n *narrower) follow(t *tableSource, link plan.Link, step func(*tableSource, plan.Link) error) error {
	if t.Rows() == 0 || n.largest < previewRows && !t.isPartitionedBy(link.Column) && !n.sortsWideRows(t, link) {
		return nil
	}
	// The preview may read this scan too, through WITH.
	n.begun[t] = true
	defer delete(n.begun, t)
	if err := step(t, link); err != nil {
		return err
	}
	return context.Cause(n.ctx)
}

// sortsWideRows reports whether a link can keep rows out of a sort that are few, but large.
func (n *narrower) sortsWideRows(t *tableSource, link plan.Link) bool {
	if _, sorts := link.Source.(plan.Leaders); !sorts {
		return false
	}
	// A file that cannot be read fails the statement later.
	bytes, _ := t.scan.RowBytes(n.ctx)
	return bytes*float64(t.Rows()) >= previewBytes
}

// ready narrows a preview, and returns how many rows it is then to read.
func (n *narrower) ready(q *plan.Query) (rows int64, err error) {
	if err := n.query(q); err != nil {
		return 0, err
	}
	tables, err := n.tablesUnder(q)
	for _, t := range tables {
		rows += t.Rows()
	}
	return rows, err
}

// byScalar compares a column with the value of a subquery, which the statement then takes as a constant.
func (n *narrower) byScalar(t *tableSource, link plan.Link) error {
	scalar, ok := link.Source.(plan.Scalar)
	if !ok {
		return nil
	}
	v, known := n.known[scalar.Expr]
	if !known {
		// The statement runs the WITH queries again.
		q := standalone(selecting(scalar.Expr, nil, nil))
		if q == nil || len(q.With) > 0 && !repeatable(q) {
			return nil
		}
		if rows, err := n.ready(q); err != nil || rows > n.most || len(q.With) > 0 && rows > n.largest/cheaply {
			return err
		}
		if v, known = n.previewValue(n.ctx, q, n.Analysis.scalar(q)); !known {
			return nil
		}
		if n.known == nil {
			n.known = map[plan.Expr]types.Value{}
		}
		n.known[scalar.Expr] = v
	}
	return n.compare(t, link, v, scalar.Expr.Type())
}

// compare gives a link its one value.
func (n *narrower) compare(t *tableSource, link plan.Link, v types.Value, of types.Type) (err error) {
	f := catalog.Filter{Column: link.Column, Op: catalog.In, OrNull: link.OrNull}
	if !v.IsNull() {
		if v, f.Op = link.Op.InTypeOf(&t.plan.Columns[link.Column].Type, v, &of, n.Session.Zone); v.IsNull() {
			return nil
		}
		f.Values = []types.Value{v}
	}
	t.scan, err = t.scan.Where(f)
	return err
}

// cheaply is how many times fewer rows than it may save a preview may read, if the statement does its work again.
const cheaply = 4

// byRelation gives a scan the keys of a join's other side, where that is computed.
func (n *narrower) byRelation(t *tableSource, link plan.Link) error {
	column, ok := link.Source.(plan.RelationColumn)
	if !ok {
		return nil
	}
	q := standalone(selecting(&plan.Ref{Relation: column.Relation, Column: column.Column}, []plan.From{column.Relation}, nil))
	if q == nil || !repeatable(q) {
		return nil
	}
	if rows, err := n.ready(q); err != nil || rows > min(n.most, t.Rows()/cheaply) {
		return err
	}
	return n.among(t, link.Column, q, false)
}

// byLeaders guesses which rows of a scan come first, and runs the query on those. If it has enough rows,
// no later one is needed. If not, the guess is widened, until it would save little.
func (n *narrower) byLeaders(t *tableSource, link plan.Link) error {
	const mostWanted, leastGuess, widening = 100_000, 2048, 16
	leaders, ok := link.Source.(plan.Leaders)
	if !ok {
		return nil
	}
	keyType := leaders.Key.Expr.Type()
	if bound, tried := n.bounds[leaders]; tried && !bound.IsNull() {
		return n.compare(t, link, bound, keyType)
	}
	q, wanted := lastWanted(leaders)
	if q = standalone(q); q == nil || wanted < 1 || wanted > mostWanted || !repeatable(q) {
		return nil
	}
	tables, err := n.tablesUnder(q)
	others, whole, column := -t.Rows(), t.scan, t.plan.Columns[link.Column].Type
	for _, other := range tables {
		others += other.Rows()
	}
	if err != nil || others > min(n.most, t.Rows()/(2*cheaply)) {
		return err
	}
	for rows := max(2*wanted, min(leastGuess, whole.Rows()/64)); rows <= min(n.most, whole.Rows()/cheaply); rows *= widening {
		guess, err := whole.Leading(n.ctx, link.Column, leaders.Key.Descending, rows)
		if err != nil || guess.IsNull() {
			return err
		}
		if err := n.compare(t, link, guess, column); err != nil {
			return err
		}
		bound, found := types.Null, false
		if t.Rows() <= n.most {
			bound, found = n.previewValue(n.ctx, q, nil)
		}
		// The rows that come later than the guess are not all there, so they prove nothing.
		if t.scan = whole; found && bound.IsNull() && leaders.Key.NullsFirst {
			return n.compare(t, link, guess, column)
		}
		if last := types.Exactly(bound, &keyType, &column, n.Session.Zone); !last.IsNull() && (types.Compare(column, last, guess) == 0 || types.Compare(column, last, guess) > 0 == leaders.Key.Descending) {
			n.bounds[leaders] = bound
			return n.compare(t, link, bound, keyType)
		}
	}
	return nil
}

// lastWanted returns the query of the key in the last row that a Leaders wants, and that row's number.
func lastWanted(leaders plan.Leaders) (_ *plan.Query, wanted int64) {
	of := leaders.Query
	q := selecting(leaders.Key.Expr, of.Select.From, of.Select.Where)
	if wanted = 1; len(of.OrderBy) > 0 && of.OrderBy[0] == leaders.Key {
		limit := of.Limit.(*plan.Const).Current()
		wanted = min(limit.Int(), math.MaxInt32)
		if offset, ok := of.Offset.(*plan.Const); ok && wanted > 0 {
			wanted += min(offset.Current().Int(), math.MaxInt32)
		}
		sel := *of.Select
		sel.Outputs, q.Select = q.Select.Outputs, &sel
	}
	count := types.Of(types.Int8)
	q.With, q.OrderBy = of.With, []plan.SortKey{leaders.Key}
	q.Limit, q.Offset = plan.NewConst(types.NewInt(1), count), plan.NewConst(types.NewInt(wanted-1), count)
	return q, wanted
}
