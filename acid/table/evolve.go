package table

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
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
	"acidgate/storage/orc"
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

// Misleads reports whether a reader that finds columns by their places or names,
// and knows no initial values, could misread a file of the table.
func (f *File) Misleads(t *catalog.Table) bool {
	if f.Kind == DeleteDelta {
		return false
	}
	if f.Shape < t.PlainShape || len(f.Fields) == 0 {
		return f.Shape < t.PlainShape
	}
	for i, c := range t.DataColumns() {
		if place, found := f.Fields[c.ID]; found && place != i || !found && (i < len(f.Fields) || c.Initial != nil) {
			return true
		}
	}
	return false
}

// Outdated reports whether the file would have other columns if it were written
// now, or statistics that scans could use.
func (f *File) Outdated(t *catalog.Table) bool {
	return f.Kind != DeleteDelta && f.Shape < t.Shape || f.Misleads(t) || f.unaudited()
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
	_, err = initialValues(c, 1)
	return err
}

func initialValue(c *catalog.Column) (types.Value, error) {
	if c.Initial == nil {
		return types.Null, nil
	}
	return types.ParseText(c.Type, *c.Initial, time.UTC)
}

// initialValues returns a column of n rows that are older than it.
func initialValues(c *catalog.Column, n int) (arrow.Array, error) {
	v, err := initialValue(c)
	if err != nil {
		return nil, err
	}
	return types.Repeat(c.Type, v, n)
}

// cacheVariant spells all that a column's values depend on, beside the file and
// the column's id. After a rollback, another column can have the same id.
func cacheVariant(c *catalog.Column) string {
	name := c.Type.ShortName() + c.Type.HiveName()
	if c.Initial != nil {
		name += "=" + *c.Initial
	}
	return name
}

// admitsInitial reports whether the rows that are older than the column may pass.
func (p *predicate) admitsInitial() bool {
	v, err := initialValue(p.column)
	if err != nil || v.IsNull() {
		return err != nil || p.admits(&onlyNulls)
	}
	key := appendSortKey(nil, &p.column.Type, v)
	return p.admits(&Range{Min: key, Max: key})
}

// Widen gives a column a type that its own widens to.
func Widen(c *catalog.Column, to types.Type) error {
	v, err := initialValue(c)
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
	if columnByID(t, c.ID) >= len(t.DataColumns()) {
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

// widenedParts is widenedFrom for any type. A struct may have gained fields at its end.
func widenedParts(file *orc.Type, to types.Type) (types.Type, bool) {
	switch {
	case sameLayout(file, orcType(to)):
		return storedType(to), true
	case !to.IsNested():
		return widenedFrom(file, to)
	}
	parts := partsOf(to)
	if file.Kind != orcKinds[to.Kind] || len(file.Children) == 0 || len(file.Children) > len(parts) {
		return to, false
	}
	for i, child := range file.Children {
		var ok bool
		if parts[i], ok = widenedParts(child, parts[i]); !ok {
			return to, false
		}
	}
	switch to.Kind {
	case types.Array:
		return types.ArrayOf(parts[0]), true
	case types.Map:
		return types.MapOf(parts[0], parts[1]), true
	}
	fields := slices.Clone(to.Fields[:len(file.Children)])
	for i := range fields {
		fields[i].Type = parts[i]
	}
	return types.StructOf(fields...), true
}

// sameStatistics reports whether a file's statistics and bloom filters of a column hold for a type.
func sameStatistics(file *orc.Type, t types.Type) bool {
	return t.Kind != types.Time && sameLayout(file, orcType(t)) || t.IsInteger() && (file.Kind == orc.Short || file.Kind == orc.Int)
}

// widenNumbers is convert for the commonest pairs of types. It returns nil for any other.
func widenNumbers(values arrow.Array, to types.Type) arrow.Array {
	switch typed := values.(type) {
	case *array.Int16:
		if to.Kind == types.Int4 {
			return widenEach[int16, int32](values, typed.Int16Values(), to)
		}
	case *array.Int32:
		if to.Kind == types.Int8 {
			return widenEach[int32, int64](values, typed.Int32Values(), to)
		}
	case *array.Float32:
		if to.Kind == types.Float8 {
			return widenEach[float32, float64](values, typed.Float32Values(), to)
		}
	}
	return nil
}

func widenEach[From int16 | int32 | float32, To int32 | int64 | float64](values arrow.Array, narrow []From, to types.Type) arrow.Array {
	// The validity bitmap is shared, so the offset stays.
	data := values.Data()
	wide := make([]To, data.Offset()+len(narrow))
	for i, v := range narrow {
		wide[data.Offset()+i] = To(v)
	}
	buffers := []*memory.Buffer{data.Buffers()[0], memory.NewBufferBytes(arrow.GetBytes(wide))}
	return array.MakeFromData(array.NewData(to.Arrow(), len(narrow), buffers, nil, values.NullN(), data.Offset()))
}

// SpillEmpty gives each of the partitions a delta with no rows, as a spill of
// that write. Nothing may have been inserted.
func (p *Pending) SpillEmpty(ctx context.Context, w WriteID, partitions []string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	// It takes up a row number, so that it counts as a change.
	s := &spill{from: p.next, to: p.next + 1, writeID: w}
	var jobs []job
	for _, name := range partitions {
		f := newFile(Delta, w, slot{name, 0}, 0)
		f.Path = fmt.Sprintf("%s/%06d", StagingDir(w), len(p.staged))
		p.staged, s.files = append(p.staged, f.Path), append(s.files, f)
		jobs = append(jobs, p.writeJob(f, func(context.Context, *fileWriter) error { return nil }))
	}
	if err := runJobs(ctx, jobs); err != nil {
		return err
	}
	p.spills, p.next, p.view = append(p.spills, s), s.to, nil
	return nil
}
