package memtable

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/index"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/schema"
	"acidgate/sql/types"
)

// Reading the memtable.
//
// A commit only appends its record. The first reader that needs a write takes it apart into the
// contents, which all memtables with the same first write share: a list of rows, a log of those
// that have been deleted, and a log of the deleted rows of files. All three only grow, so a View
// is their lengths after its last write. A flush starts new contents.
type contents struct {
	// mu guards all but the chunks. Slices that were taken under it may be read without it.
	mu sync.RWMutex
	// ids has the id of each write that has been taken in, and ends the lengths after it.
	ids  []manifest.WriteID
	ends []lengths
	rows []row
	// cells has, for each row, where each of its values is in its record.
	cells  []uint32
	deaths []int32
	dead   []bool
	// fileDeletes has the rows of files, and fileDeleted the place of each in it.
	fileDeletes []manifest.RowID
	fileDeleted map[manifest.RowID]int32
	indexes     []*keyIndex
	// failure is the damage to the next write.
	failure error

	chunks chunks
}

type lengths struct {
	index.Moment
	fileDeletes int32
}

type row struct {
	write     *Write
	partition string
	// cells is the place of its first cell.
	cells, bucket, id int32
}

// View is the rows of a memtable, and its deletes. It numbers the rows from 0, oldest first,
// whether they are live or not. The zero View is empty.
type View struct {
	c     *contents
	end   lengths
	rows  []row
	cells []uint32
}

// View returns the memtable's rows.
func (b Memtable) View() (View, error) {
	c, n := b.contents, len(b.writes)
	if n == 0 {
		return View{}, nil
	}
	c.mu.RLock()
	if n <= len(c.ends) {
		defer c.mu.RUnlock()
		return c.view(n), nil
	}
	c.mu.RUnlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.ends) < n {
		if c.failure != nil {
			return View{}, c.failure
		}
		c.failure = c.add(b.writes[len(c.ends)])
	}
	return c.view(n), nil
}

func (c *contents) view(writes int) View {
	end := c.ends[writes-1]
	return View{c, end, c.rows[:end.Rows], c.cells}
}

func (c *contents) add(w *Write) error {
	if err := w.Visit(func(s manifest.Slot, rows int, values []byte) error { return c.insert(w, s, rows, values) }, c.delete); err != nil {
		return w.Damaged(err)
	}
	end := lengths{index.Moment{Rows: int32(len(c.rows)), Deaths: int32(len(c.deaths))}, int32(len(c.fileDeletes))}
	c.ids, c.ends = append(c.ids, w.ID), append(c.ends, end)
	return nil
}

func (c *contents) insert(w *Write, s manifest.Slot, rows int, values []byte) (err error) {
	if rows > len(values) {
		return errors.New("it has fewer values than rows")
	}
	first, columns := len(c.cells), len(w.columns)
	c.cells = append(c.cells, make([]uint32, rows*columns)...)
	for column := range columns {
		for i := range rows {
			c.cells[first+i*columns+column] = uint32(cap(w.Record) - cap(values))
			if _, values, err = types.Unpack(values); err != nil {
				return err
			}
		}
	}
	for i := range rows {
		c.rows = append(c.rows, row{w, s.Partition, int32(first + i*columns), hive.BucketField(s.Bucket, 0), int32(i)})
		c.dead = append(c.dead, false)
	}
	return nil
}

func (c *contents) delete(id manifest.RowID) {
	if number, own := c.find(id); own {
		if !c.dead[number] {
			c.dead[number], c.deaths = true, append(c.deaths, number)
		}
	} else if _, repeated := c.fileDeleted[id]; !repeated {
		if c.fileDeleted == nil {
			c.fileDeleted = map[manifest.RowID]int32{}
		}
		c.fileDeleted[id], c.fileDeletes = int32(len(c.fileDeletes)), append(c.fileDeletes, id)
	}
}

// rowsOf returns the numbers of the rows that a write inserted.
func (c *contents) rowsOf(id manifest.WriteID) (from, to int32) {
	// Between two of the write ids there may be that of a file.
	i, found := slices.BinarySearch(c.ids, id)
	if !found {
		return 0, 0
	}
	if i > 0 {
		from = c.ends[i-1].Rows
	}
	return from, c.ends[i].Rows
}

// find returns the number of a row, if a write inserted it.
func (c *contents) find(id manifest.RowID) (number int32, found bool) {
	from, to := c.rowsOf(id.WriteID)
	i, found := slices.BinarySearchFunc(c.rows[from:to], id, func(r row, id manifest.RowID) int {
		return cmp.Or(cmp.Compare(r.partition, id.Partition), cmp.Compare(r.bucket, id.Bucket), cmp.Compare(int64(r.id), id.Row))
	})
	return from + int32(i), found
}

// Len returns the number of rows, with those that are deleted.
func (v *View) Len() int { return len(v.rows) }

// RowID returns the identity of a row.
func (v *View) RowID(number int) manifest.RowID {
	r := &v.rows[number]
	return manifest.RowID{Partition: r.partition, WriteID: r.write.ID, Bucket: r.bucket, Row: int64(r.id)}
}

// Shape returns the oldest shape of the table that has all the columns of a row.
func (v *View) Shape(number int) (shape catalog.Shape) {
	for _, c := range v.rows[number].write.columns {
		shape = max(shape, c.Since)
	}
	return shape
}

// Find returns the number of a row, if it is one of the memtable's.
func (v *View) Find(id manifest.RowID) (number int, found bool) {
	v.c.mu.RLock()
	defer v.c.mu.RUnlock()
	at, found := v.c.find(id)
	return int(at), found && at < v.end.Rows
}

// RowsOf returns the numbers of the rows that one of the writes inserted.
func (v *View) RowsOf(id manifest.WriteID) (from, to int) {
	v.c.mu.RLock()
	defer v.c.mu.RUnlock()
	first, end := v.c.rowsOf(id)
	return int(first), int(end)
}

// Dead marks the rows that are deleted.
func (v *View) Dead() manifest.RowMask {
	mask := manifest.RowMask{Rows: len(v.rows)}
	if v.end.Deaths > 0 {
		v.c.mu.RLock()
		defer v.c.mu.RUnlock()
		for _, number := range v.c.deaths[:v.end.Deaths] {
			mask.Drop(int(number))
		}
	}
	return mask
}

// DeletesFromFiles reports whether the memtable deletes any row of a file.
func (v *View) DeletesFromFiles() bool { return v.end.fileDeletes > 0 }

// Deletes reports whether the memtable deletes a row of a file.
func (v *View) Deletes(id manifest.RowID) bool {
	if !v.DeletesFromFiles() {
		return false
	}
	v.c.mu.RLock()
	defer v.c.mu.RUnlock()
	place, found := v.c.fileDeleted[id]
	return found && place < v.end.fileDeletes
}

// Value returns a column of a row: a place in the table's Columns, or a hidden one. It goes by the
// column's id, since an old snapshot is read with the latest definition.
func (v *View) Value(t *catalog.Table, number, column int) (types.Value, error) {
	r := &v.rows[number]
	if column < 0 {
		return v.RowID(number).Value(column), nil
	}
	if level := column - len(t.DataColumns()); level >= 0 {
		values, err := hive.ParsePartition(t, r.partition)
		if err != nil {
			return types.Null, err
		}
		return schema.Widened(values[level], t.Columns[column].Type, t.Columns[column].Type)
	}
	wanted, own := &t.Columns[column], r.write.columns
	if column >= len(own) || own[column].ID != wanted.ID {
		if column = slices.IndexFunc(own, func(c catalog.Column) bool { return c.ID == wanted.ID }); column < 0 {
			initial, err := schema.InitialValues(wanted, 1)
			if err != nil {
				return types.Null, err
			}
			return types.ValueAt(wanted.Type, initial, 0), nil
		}
	}
	value, _, err := types.Unpack(r.write.Record[v.cells[int(r.cells)+column]:])
	if err != nil || &own[column] == wanted || own[column].Type.Equal(wanted.Type) {
		return value, err
	}
	return schema.Widened(value, own[column].Type, wanted.Type)
}
