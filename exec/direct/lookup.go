package direct

import (
	"errors"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// lookup is the rows of a table that a path finds. The loop's conditions are still tested on them.
type lookup struct {
	catalog.Lookup
	table *catalog.Table
	path  path
	// equals has the compiled expression of each part of the prefix that has one.
	equals []eval.Expr
	// block is set if it wants only the first rows, and ordered is then the column by which they are.
	block   *block
	ordered *eval.Variable

	choices, prefixes, values []types.Value
	tally                     tally
}

// tally counts the rows that a look-up has found in a whole run.
type tally struct {
	scan *plan.Scan
	key  *catalog.Key
	rows int
}

func (c *compiler) lookup(scan *plan.Scan, p path) *lookup {
	l := &lookup{Lookup: catalog.Lookup{Key: p.key, Filters: scan.Filters, Descending: p.descending}, table: scan.Table, path: p}
	l.tally = tally{scan: scan, key: p.key}
	l.equals = make([]eval.Expr, len(p.prefix))
	for i, e := range p.prefix {
		if e.expr != nil {
			l.equals[i] = c.expr(e.expr)
		}
	}
	c.lookups, c.scratch = append(c.lookups, &l.tally), append(c.scratch, &l.choices, &l.prefixes, &l.values)
	return l
}

// useOrder tells a block's look-up if only its first rows are wanted.
func (c *compiler) useOrder(b *block) {
	if len(b.loops) != 1 {
		return
	}
	if l, ok := b.loops[0].source.(*lookup); ok && l.path.ordered {
		l.block, l.ordered = b, c.column(b.loops[0], l.path.places[len(l.path.prefix)])
		l.TrustsNotNull = b.grouping == nil && b.query.OrderBy[0].NullsFirst != l.Descending
	}
}

func (l *lookup) add(_ *compiler, column int) {
	l.Columns = append(l.Columns, plan.PlaceInScan(l.table, column))
}

func (l *lookup) load(_ *run, row int, into []*eval.Variable) error {
	for i, v := range l.values[row*len(into):][:len(into)] {
		into[i].Value = v
	}
	return nil
}

func (l *lookup) open(r *run, loop *loop) (rows int, err error) {
	if err := l.setSpans(r); err != nil || len(l.Spans) == 0 {
		return 0, err
	}
	if l.First = 0; l.block == nil || len(l.Spans) > 1 {
		return l.fetch(r)
	}
	_, wanted := l.block.bounds()
	if l.block.grouping != nil {
		wanted = 1
	}
	if l.First = min(wanted, maxRows+1); l.needsTies() {
		l.First++
	}
	// The conditions may drop some of the first rows, and then more are needed.
	for ; ; l.First *= 4 {
		if rows, err = l.fetch(r); err != nil || rows < l.First {
			return rows, err
		}
		if kept, err := l.countKept(r, loop, rows); err != nil || kept >= wanted {
			return rows, err
		}
	}
}

// needsTies reports whether later sort keys decide among rows that are equal in the first. Even a
// unique key has such rows, to a snapshot that sees a deleted row beside its own new one.
func (l *lookup) needsTies() bool { return l.block.grouping == nil && len(l.block.query.OrderBy) > 1 }

// countKept counts the fetched rows that pass the conditions, and that no row yet to be fetched can displace.
func (l *lookup) countKept(r *run, loop *loop, rows int) (kept int, err error) {
	column, keptBeforeTies, last := l.table.Columns[l.path.places[len(l.path.prefix)]].Type, 0, types.Null
	for row := 0; row < rows && err == nil; row++ {
		var holds bool
		if err = loop.load(r, row); err == nil {
			holds, err = allTrue(r, loop.conditions)
		}
		v := l.ordered.Value
		if v.IsNull() != last.IsNull() || !v.IsNull() && types.Compare(column, v, last) != 0 {
			keptBeforeTies, last = kept, v
		}
		// min and max ignore NULLs.
		if holds && (l.block.grouping == nil || !v.IsNull()) {
			kept++
		}
	}
	if l.needsTies() {
		return keptBeforeTies, err
	}
	return kept, err
}

func (l *lookup) fetch(r *run) (rows int, err error) {
	l.Most = max(maxRows-r.rows, 1)
	l.values, rows, err = r.tables.Lookup(r.ctx, l.table, &l.Lookup, l.values[:0])
	if errors.Is(err, txn.ErrTooManyRows) {
		return 0, ErrTooLarge
	} else if err != nil {
		return 0, err
	}
	l.tally.rows += rows
	return rows, r.spend(max(rows, len(l.Spans)), bytesOf(l.values))
}

// setSpans makes a span of each way to choose a value for each column of the prefix.
func (l *lookup) setSpans(r *run) error {
	width := len(l.path.prefix)
	l.prefixes = slices.Grow(l.prefixes[:0], width)[:width]
	spans := 1
	for i := range width {
		choices, err := l.choose(r, i)
		if err != nil {
			return err
		}
		if spans*len(choices) > maxRows {
			return ErrTooLarge
		}
		// The prefixes so far are repeated for each choice.
		for range len(choices) - 1 {
			l.prefixes = append(l.prefixes, l.prefixes[:spans*width]...)
		}
		for n := range spans * len(choices) {
			l.prefixes[n*width+i] = choices[n/spans]
		}
		if spans *= len(choices); spans == 0 {
			break
		}
	}
	span := catalog.Span{Low: boundOf(l.path.low), High: boundOf(l.path.high)}
	l.Spans = l.Spans[:0]
	for n := range spans {
		span.Prefix = l.prefixes[n*width:][:width]
		l.Spans = append(l.Spans, span)
	}
	return nil
}

// choose returns the different values that a column of the prefix can have.
func (l *lookup) choose(r *run, i int) ([]types.Value, error) {
	part, column := l.path.prefix[i], &l.table.Columns[l.path.places[i]].Type
	if part.filter != nil {
		if len(part.filter.Values) == 1 {
			return part.filter.Values, nil
		}
		compare := func(a, b types.Value) int { return types.Compare(*column, a, b) }
		l.choices = append(l.choices[:0], part.filter.Values...)
		slices.SortFunc(l.choices, compare)
		return slices.CompactFunc(l.choices, func(a, b types.Value) bool { return compare(a, b) == 0 }), nil
	}
	v, err := l.equals[i].Eval(&r.Context)
	if err != nil || v.IsNull() {
		return nil, err
	}
	t := part.expr.Type()
	if v = types.Exactly(v, &t, column, r.Session.Zone); v.IsNull() {
		// Whether a value of the column still equals it is for the engine to find.
		return nil, ErrTooLarge
	}
	l.choices = append(l.choices[:0], v)
	return l.choices, nil
}

func boundOf(f *catalog.Filter) catalog.Bound {
	if f == nil {
		return catalog.Bound{}
	}
	return catalog.Bound{Value: f.Values[0], Inclusive: f.Op == catalog.GreaterEqual || f.Op == catalog.LessEqual}
}
