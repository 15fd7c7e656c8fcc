// Package schema says how a table's columns may change, and brings values that were
// written under an older definition to the present one.
package schema

// Changes to columns.
//
// A file is never rewritten for one. It names its columns by ids that are not
// reused, so it can be read under any later definition: a column that it lacks
// has its initial value, and a narrower type is cast. Only casts that lose
// nothing are allowed, so one cast from a file's type gives what a series of
// them would have.
//
// Each change gives the table a new Shape, and a file records the one that it
// was written with. That tells, without opening it, which columns it lacks, and
// whether a reader that knows no ids would misread it.

import (
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// Evolve gives t, which is to follow old, a new Shape if its columns differ. t must own its Columns.
func Evolve(old, t *catalog.Table) {
	if t.Shape, t.PlainShape = old.Shape, old.PlainShape; catalog.SameColumns(old, t) {
		return
	}
	t.Shape++
	for i := range t.Columns {
		if t.Columns[i].ID > old.LastColumnID {
			t.Columns[i].Since = t.Shape
		}
	}
	was, now := old.DataColumns(), t.DataColumns()
	alike := func(a, b catalog.Column) bool {
		return a.ID == b.ID && a.Name == b.Name && plainlyWidens(a.Type, b.Type)
	}
	if len(now) < len(was) || !slices.EqualFunc(was, now[:len(was)], alike) ||
		slices.ContainsFunc(now[len(was):], func(c catalog.Column) bool { return c.Initial != nil }) {
		t.PlainShape = t.Shape
	}
}

// plainlyWidens reports whether Trino reads a file's values of one type rightly as a wider one.
func plainlyWidens(from, to types.Type) bool {
	text := func(t types.Type) bool { return t.Kind == types.Varchar || t.Kind == types.Text }
	return from.HiveName() == to.HiveName() || text(from) && text(to) ||
		from.IsInteger() && from.Kind != types.Int1 && to.IsInteger() || from.Kind == types.Numeric && to.Kind == types.Numeric
}

// SetInitial fixes a column's value in the rows that are older than the column.
func SetInitial(c *catalog.Column, v types.Value) error {
	grown, err := types.Stretch(c.Type, v)
	if err != nil {
		return err
	}
	if c.Type, c.Initial = grown, nil; !v.IsNull() {
		c.Initial = new(string(types.AppendText(nil, c.Type, v, time.UTC)))
	}
	_, err = InitialValues(c, 1)
	return err
}

// InitialValue returns a column's value in the rows that are older than it.
func InitialValue(c *catalog.Column) (types.Value, error) {
	if c.Initial == nil {
		return types.Null, nil
	}
	return types.ParseText(c.Type, *c.Initial, time.UTC)
}

// InitialValues returns a column of n rows that are older than it.
func InitialValues(c *catalog.Column, n int) (arrow.Array, error) {
	v, err := InitialValue(c)
	if err != nil {
		return nil, err
	}
	return types.Repeat(c.Type, v, n)
}

// Widen gives a column a type that its own widens to.
func Widen(c *catalog.Column, to types.Type) error {
	v, err := InitialValue(c)
	if err == nil {
		v, err = convertValue(v, c.Type, to)
	}
	if err != nil {
		return err
	}
	c.Type = to
	return SetInitial(c, v)
}

// KeepsPlaces reports whether every row stays in its partition and bucket when a column is widened.
func KeepsPlaces(t *catalog.Table, c *catalog.Column, to types.Type) bool {
	from := c.Type
	if ColumnByID(t, c.ID) >= len(t.DataColumns()) {
		return from.IsInteger() && to.IsInteger() || from.IsString() && from.Kind != types.Char && to.IsString()
	}
	if t.Bucketing == nil || !slices.Contains(t.Bucketing.Columns, c.ID) {
		return true
	}
	old := t.Bucketing.Version == 1
	switch {
	case from.IsInteger():
		return old && to.IsInteger() && to.Kind != types.Int8
	case from.IsFloat():
		return false
	case to.IsString():
		return !old || (from.HiveName() == "string") == (to.HiveName() == "string")
	}
	return from.Kind == to.Kind
}

// LastWithoutOldValues returns the newest column that t has got since a former
// definition and that older rows have no value for, or nil. then is nil if the table did not exist.
func LastWithoutOldValues(then, t *catalog.Table) (last *catalog.Column) {
	if then == nil || then.Shape == t.Shape {
		return nil
	}
	for i := range t.Columns {
		if c := &t.Columns[i]; c.NoOldValues && c.Since > then.Shape && (last == nil || c.Since > last.Since) {
			last = c
		}
	}
	return last
}
