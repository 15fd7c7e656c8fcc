package table

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// growth is the columns as they had to be for the rows from that number on.
type growth struct {
	row     int64
	columns []catalog.Column
}

// stretched returns t grown to hold rows that have all its columns.
func stretched(t *catalog.Table, rows types.Batch) (*catalog.Table, error) {
	var needed []catalog.Column
	for i := range t.Columns {
		c := t.Columns[i]
		if !c.Type.IsElastic() {
			continue
		}
		grown, err := types.StretchAll(c.Type, rows.Columns[i])
		if err != nil {
			return nil, t.Overflow(&c, err)
		}
		if !grown.Equal(c.Type) {
			c.Type = grown
			needed = append(needed, c)
		}
	}
	return t.Grown(needed)
}

// conformed returns rows that have all the columns of t, at its scales.
func conformed(t *catalog.Table, rows types.Batch) (types.Batch, error) {
	given := rows.Columns
	for i := range t.Columns {
		values, err := types.Conform(t.Columns[i].Type, given[i])
		if err != nil {
			return rows, t.Overflow(&t.Columns[i], err)
		}
		if values != given[i] {
			rows.Columns = slices.Clone(rows.Columns)
			rows.Columns[i] = values
		}
	}
	return rows, nil
}

// follow takes a definition that may have other scales, and brings the buffer to them.
func (p *Pending) follow(t *catalog.Table) error {
	if t != p.table && len(p.buffer) > 0 && !catalog.SameColumns(t, p.table) {
		buffer := slices.Clone(p.buffer)
		for i := range buffer {
			var err error
			if buffer[i].Batch, err = conformed(t, buffer[i].Batch); err != nil {
				return err
			}
			share(buffer[i].Columns...)
		}
		p.buffer, p.view = buffer, nil
	}
	p.table = t
	return nil
}

// Needs returns the table's columns as the inserted rows made them grow, or nil if they did not.
func (p *Pending) Needs() []catalog.Column {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.growths) == 0 {
		return nil
	}
	return p.growths[len(p.growths)-1].columns
}

// FilesNeed returns the elastic columns of t, grown to hold the values in files
// that another system wrote. Where a file has no range, it may use every digit.
func FilesNeed(t *catalog.Table, files []*File) (needed []catalog.Column) {
	for _, c := range t.DataColumns() {
		if !c.Type.IsElastic() {
			continue
		}
		for _, f := range files {
			if f.Kind == DeleteDelta || f.Rows == 0 {
				continue
			}
			if digits, known := f.digits(&c); known {
				c.Type.Whole = max(c.Type.Whole, int8(digits)-c.Type.Scale)
			} else {
				c.Type = types.Filled(c.Type)
			}
		}
		needed = append(needed, c)
	}
	return needed
}

// SetTable gives the write the columns of the definition that it is committed
// under. They differ from its own if a rival's commit has grown one.
func (w *BufferedWrite) SetTable(t *catalog.Table) { w.columns = t.DataColumns() }

// holdable returns the filter without the values that its elastic column cannot
// hold yet, and reports whether it still passes every row that it passed.
func holdable(f catalog.Filter, t types.Type) (catalog.Filter, bool) {
	if t.Whole == 0 {
		return f, true
	}
	given := len(f.Values)
	f.Values = slices.DeleteFunc(slices.Clone(f.Values), func(v types.Value) bool {
		grown, err := types.Stretch(t, v)
		return err != nil || grown.Scale != t.Scale
	})
	return f, f.Op == catalog.In || len(f.Values) == given
}
