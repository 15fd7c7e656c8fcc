package planner

// Long lists of constants.
//
// An expression takes a hundred times the memory of its value, so the items of a long list are bound a
// piece at a time, and only their values are kept. The ordinary rules give each piece its type. They see
// a sample of every type in the list beside it, and so come to what they would for the whole.
//
// If an item turns out to be no constant, the list is bound as a short one is.

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/types"
)

const (
	// longList is the most values that a list may have to be bound as expressions.
	longList   = 10_000
	pieceItems = 1024
)

// briefly runs a function whose expressions do not stay in the plan.
func (b *binder) briefly(bind func() bool) bool {
	b.onlyOnce()
	defer func(reusable *Reusable, brief bool) { b.reusable, b.brief = reusable, brief }(b.reusable, b.brief)
	b.reusable, b.brief = nil, true
	return bind()
}

// items binds the items of a short list.
func items[T any](list []*pg.Node, bind func(*pg.Node) T) []T {
	bound := make([]T, 0, len(list))
	for node := range sql.Items(list) {
		bound = append(bound, bind(node))
	}
	return bound
}

func itemAt(list []*pg.Node, place int) *pg.Node {
	for node := range sql.Items(list) {
		if place--; place < 0 {
			return node
		}
	}
	return nil
}

// eachItem binds the items of a long list, anew each time.
func eachItem(list []*pg.Node, bind func(*pg.Node) plan.Expr) iter.Seq[plan.Expr] {
	return func(yield func(plan.Expr) bool) {
		for node := range sql.Items(list) {
			if !yield(bind(node)) {
				return
			}
		}
	}
}

// isLong reports whether a constant array is a long list.
func (b *binder) isLong(array *plan.Const) bool {
	return b.measure(array, func(v types.Value) int { return len(v.List()) / (longList + 1) }) > 0
}

// eachElementAs yields the elements of a long array, converted to a type.
func (b *binder) eachElementAs(array *plan.Const, t types.Type) iter.Seq[plan.Expr] {
	return func(yield func(plan.Expr) bool) {
		for _, v := range array.Value().List() {
			if !yield(b.convert(plan.NewConst(v, *array.T.Elem), t)) {
				return
			}
		}
	}
}

// samples are constants of different types.
type samples []plan.Expr

// add reports whether e is a constant.
func (s *samples) add(e plan.Expr) bool {
	c, ok := e.(*plan.Const)
	if ok && !slices.ContainsFunc(*s, func(sample plan.Expr) bool { return sample.Type().Equal(c.T) }) {
		*s = append(*s, c)
	}
	return ok
}

// sampleOf returns others and then a sample of a list, with the types that its strings are going to be read as.
// It is nil unless all the items are constants without a collation, and have a common type with the others.
func (b *binder) sampleOf(list iter.Seq[plan.Expr], others ...plan.Expr) []plan.Expr {
	var found samples
	for e := range list {
		if !found.add(e) || b.collationOf(e).name != "" {
			return nil
		}
	}
	t, ok := types.Common(typesOf(slices.Concat(others, found)))
	if !ok {
		return nil
	}
	// The digits of a numeric are those of its value.
	if sized := t.Kind == types.Numeric || t.IsNested(); sized && slices.ContainsFunc(found, isUnknown) {
		for e := range list {
			if isUnknown(e) {
				found.add(b.adopt(e, t))
			}
		}
	}
	return slices.Concat(others, found)
}

func isUnknown(e plan.Expr) bool { return e.Type().Kind == types.Unknown }

// inPieces gives keep each value of a list, after convert has changed it in place, behind the sample.
// It reports whether both did so for all.
func inPieces(sample []plan.Expr, list iter.Seq[plan.Expr], convert func([]plan.Expr) bool, keep func(types.Value) bool) bool {
	piece := slices.Clone(sample)
	flush := func() bool {
		ok := convert(piece) && allConst(piece[len(sample):])
		for i := len(sample); ok && i < len(piece); i++ {
			ok = keep(piece[i].(*plan.Const).Value())
		}
		piece = append(piece[:0], sample...)
		return ok
	}
	for e := range list {
		if piece = append(piece, e); len(piece) == len(sample)+pieceItems && !flush() {
			return false
		}
	}
	return flush()
}

// unifyLong is unify for a long list. It calls start with the common type, and gives the values to what that returns.
func (b *binder) unifyLong(list iter.Seq[plan.Expr], start func(types.Type) (keep func(types.Value) bool)) bool {
	sample := b.sampleOf(list)
	if sample == nil {
		return false
	}
	t, ok := b.commonType(slices.Clone(sample))
	return ok && inPieces(sample, list, func(piece []plan.Expr) bool {
		b.convertAll(piece[len(sample):], t)
		return true
	}, start(t))
}

// constants is a column of a long list.
type constants struct {
	*types.Builder
	binder *binder
	// width is the bytes of a value, beside those of its strings and elements.
	width int
}

func (b *binder) newConstants(t types.Type) *constants {
	c := &constants{types.NewBuilder(t), b, arrow.Int32SizeBytes}
	if fixed, ok := t.Arrow().(arrow.FixedWidthDataType); ok {
		c.width = (fixed.BitWidth() + 7) / 8
	}
	return c
}

// add reports whether the column's type holds the value.
func (c *constants) add(v types.Value) bool {
	c.binder.hold(c.width + v.Bytes())
	return c.Append(v) == nil
}

// longIn is inList for a long list, or nil. The values' range is a condition of its own, by which a scan can skip.
func (b *binder) longIn(left plan.Expr, list iter.Seq[plan.Expr], location int32) plan.Expr {
	var values *constants
	var t types.Type
	ok := b.briefly(func() bool {
		sample := b.sampleOf(list, left)
		converted := slices.Clone(sample)
		if sample == nil || !b.makeComparable(converted) {
			return false
		}
		if t = converted[0].Type(); t.IsString() {
			t = t.Bare()
		}
		left, values = converted[0], b.newConstants(t)
		return t.FitsValueSet() && inPieces(sample, list, b.makeComparable, values.add)
	})
	if !ok {
		return nil
	}
	needComparable("=", t, atOffset(location))
	b.hold(types.ValueSetBytes * values.Len())
	set := types.NewValueSet(t, values.Finish())
	in := b.applyOwn(&builtin.Func{
		Name: fmt.Sprintf("in_list_%x", set.Digest[:16]),
		Eval: func(_ *builtin.Env, _ *builtin.Call, args []types.Value) (types.Value, error) {
			return set.In(args[0]), nil
		},
	}, boolType, left)
	if ref := plan.ComparedColumn(left); ref == nil || set.HasNull || t.Kind == types.OID || t.Kind == types.XID || t.HoldsReference() {
		return in
	}
	return and(b.operator(">=", location, left, plan.NewConst(set.Least, t)), b.operator("<=", location, left, plan.NewConst(set.Greatest, t)), in)
}

// longArray returns the constant of a long ARRAY of scalars, or nil.
func (b *binder) longArray(list iter.Seq[plan.Expr], length int) plan.Expr {
	var elem types.Type
	var values []types.Value
	ok := b.briefly(func() bool {
		return b.unifyLong(list, func(t types.Type) func(types.Value) bool {
			b.hold(length * int(unsafe.Sizeof(types.Null)))
			elem, values = t, make([]types.Value, 0, length)
			return func(v types.Value) bool {
				values = append(values, v)
				return t.Kind != types.Array
			}
		})
	})
	if !ok {
		return nil
	}
	return plan.NewConst(types.NewList(values), types.ArrayOf(elem))
}

func isLongValues(lists []*pg.Node) bool {
	rows := sql.CountItems(lists)
	return rows > 1 && rows*len(lists[0].GetList().Items) > longList
}

// valuesScan returns a relation that has no columns yet.
func valuesScan(rows int) *plan.Relation {
	const name = "*VALUES*"
	return &plan.Relation{Scan: &plan.Scan{Name: name, Rows: &types.Batch{Rows: rows}}}
}

// addValues gives such a relation a column, and returns a reference to it.
func addValues(rel *plan.Relation, field types.Field, values arrow.Array) plan.Expr {
	rel.Columns, rel.Scan.Rows.Columns = append(slices.Clip(rel.Columns), field), append(rel.Scan.Rows.Columns, values)
	rel.Scan.Columns = rel.Columns
	return &plan.Ref{Relation: rel, Column: len(rel.Columns) - 1}
}

// longValues returns the relation of a long VALUES, or nil.
func (b *binder) longValues(s scope, lists []*pg.Node) *plan.Relation {
	rel, width := valuesScan(sql.CountItems(lists)), len(lists[0].GetList().Items)
	needFew(width, "VALUES lists")
	ok := b.briefly(func() bool {
		for c := range width {
			var values *constants
			field := types.Field{Name: "column" + strconv.Itoa(c+1)}
			cells := eachItem(lists, func(row *pg.Node) plan.Expr {
				needSameLength(lists, row)
				return b.expr(s, row.GetList().Items[c])
			})
			if !b.unifyLong(cells, func(t types.Type) func(types.Value) bool {
				field.Type, values = t, b.newConstants(t)
				return values.add
			}) {
				return false
			}
			addValues(rel, field, values.Finish())
		}
		return true
	})
	if !ok {
		return nil
	}
	return rel
}

// longInsert returns the query of the rows of a long INSERT, or nil. A column must
// have constants, or else its default in every row.
func (b *binder) longInsert(t *target, lists []*pg.Node, bind func(row *pg.Node) []plan.Expr) *plan.Query {
	rel, top, fields := valuesScan(sql.CountItems(lists)), bind(lists[0]), fieldsOf(t.table.Columns)
	// eachCell passes over what is the very same as in the top row, as a default is.
	eachCell := func(visit func(row, place int, c *plan.Const) bool) bool {
		row := 0
		for node := range sql.Items(lists) {
			for i, e := range bind(node) {
				c, constant := e.(*plan.Const)
				switch b.raiseIfFailed(e); {
				case e == top[i]:
				case b.failed[e] != nil:
					// The statement is only being described.
					delete(b.failed, e)
				case !constant || !isConst(top[i]) || !visit(row, i, c):
					return false
				}
			}
			row++
		}
		return true
	}
	columns := make([]*constants, len(fields))
	fill := func(place, rows int) (ok bool) {
		for ok = true; ok && columns[place].Len() < rows; {
			ok = columns[place].add(top[place].(*plan.Const).Value())
		}
		return ok
	}
	ok := b.briefly(func() bool {
		elastic := false
		for i, c := range t.table.Columns {
			if c.Type.IsElastic() {
				fields[i].Type, elastic = top[i].Type(), true
			}
		}
		return (!elastic || eachCell(func(_, i int, c *plan.Const) bool {
			if t.table.Columns[i].Type.IsElastic() {
				fields[i].Type = types.Finest(fields[i].Type, c.T)
			}
			return true
		})) && eachCell(func(row, i int, c *plan.Const) bool {
			if columns[i] == nil {
				columns[i] = b.newConstants(fields[i].Type)
			}
			return fill(i, row) && columns[i].add(c.Value())
		})
	})
	for i := 0; ok && i < len(columns); i++ {
		if columns[i] != nil {
			ok = fill(i, rel.Scan.Rows.Rows)
			top[i] = addValues(rel, fields[i], columns[i].Finish())
		}
	}
	if !ok {
		return nil
	}
	return &plan.Query{Columns: fields, Select: &plan.Select{From: []plan.From{rel}, Outputs: top}}
}

// numberRows gives the relation of a long VALUES a last column that counts its rows.
func numberRows(rel *plan.Relation) {
	numbers := types.NewBuilder(ordinalityColumn.Type)
	for row := range rel.Scan.Rows.Rows {
		check(nowhere, numbers.Append(types.NewInt(int64(row))))
	}
	addValues(rel, ordinalityColumn, numbers.Finish())
}
