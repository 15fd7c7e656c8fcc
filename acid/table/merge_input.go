package table

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/types"
)

// identities are those of some events of one partition, column by column.
type identities struct {
	writeIDs []int64
	buckets  []int32
	rowIDs   []int64
}

// identitiesOf takes them from a batch that starts with the identityColumns.
func identitiesOf(batch types.Batch) identities {
	return identities{
		batch.Columns[0].(*array.Int64).Int64Values(), batch.Columns[1].(*array.Int32).Int32Values(), batch.Columns[2].(*array.Int64).Int64Values(),
	}
}

// identity is that of one event, within its partition.
type identity struct {
	writeID int64
	bucket  int32
	row     int64
}

func (ids *identities) at(i int) identity {
	return identity{ids.writeIDs[i], ids.buckets[i], ids.rowIDs[i]}
}

func (a identity) compare(b identity) int {
	switch {
	case a.writeID != b.writeID:
		return cmp.Compare(a.writeID, b.writeID)
	case a.bucket != b.bucket:
		return cmp.Compare(a.bucket, b.bucket)
	}
	return cmp.Compare(a.row, b.row)
}

// before is compare(b) < 0, in a form that is cheap enough to be inlined.
func (a identity) before(b identity) bool {
	return a.writeID < b.writeID || a.writeID == b.writeID && (a.bucket < b.bucket || a.bucket == b.bucket && a.row < b.row)
}

// orderCheck refuses events that are out of order, since a merge would miss
// their deletes.
type orderCheck struct {
	last identity
}

func (c *orderCheck) admit(ids identities) error {
	for i := range ids.rowIDs {
		id := ids.at(i)
		if id.before(c.last) {
			return errors.New("its events are not in the order of their row ids")
		}
		c.last = id
	}
	return nil
}

// input reads one file of a merge from start to end. It holds no open file.
type input struct {
	merge   *bucketMerge
	file    *File
	columns []int
	planned bool
	units   []unit
}

func (b *bucketMerge) openInput(f *File, columns []int) *input {
	return &input{merge: b, file: f, columns: columns}
}

// next returns the next events that committed, or none at the end.
func (in *input) next(ctx context.Context, order *orderCheck) (batch types.Batch, err error) {
	for err == nil && batch.Rows == 0 && (!in.planned || len(in.units) > 0) {
		batch, err = in.read(ctx, order)
	}
	return batch, err
}

func (in *input) read(ctx context.Context, order *orderCheck) (batch types.Batch, err error) {
	b := in.merge
	if !in.planned {
		if in.units, err = b.scan.plan(ctx, &scanFile{File: in.file}, &Tally{}); err != nil {
			return batch, err
		}
		in.planned = true
	}
	if len(in.units) == 0 {
		return batch, nil
	}
	u := in.units[0]
	u.groups.end = min(u.groups.end, u.groups.first+max(1, mergeRows/max(1, u.footer.Stride)))
	if in.units[0].groups.first = u.groups.end; u.groups.end == in.units[0].groups.end {
		pop(&in.units)
	}
	_, batch.Rows = u.rows(u.groups)
	var aborted rowMask
	err = withSource(ctx, b.Store, in.file, func(src *source) (err error) {
		if batch.Columns, err = b.scan.columns(src, u, in.columns); err != nil {
			return err
		}
		if err := checkLoss(b.Table, b.Store.URI(in.file.Path), src.lost); err != nil {
			return err
		}
		if aborted, err = b.scan.invalidEvents(src, u); err != nil {
			return err
		}
		return order.admit(identitiesOf(batch))
	})
	if err != nil {
		return batch, err
	}
	// The events of a scratch file were counted on their way into it.
	if path.Dir(in.file.Path) == b.Staging {
		return batch, b.pace(ctx, 0)
	}
	return Chunk{batch, aborted.keep()}.Kept(), b.pace(ctx, int64(batch.Rows))
}

// deleteCursor is a place in one file of delete events.
type deleteCursor struct {
	*input
	order   orderCheck
	ids     identities
	writers []int64
	place   int
}

var deleteColumns = append(slices.Clip(identityColumns), colWriter)

// load moves to the start of the next batch, and reports whether there is one.
func (c *deleteCursor) load(ctx context.Context) (bool, error) {
	batch, err := c.next(ctx, &c.order)
	if err != nil || batch.Rows == 0 {
		return false, err
	}
	c.ids, c.writers, c.place = identitiesOf(batch), batch.Columns[len(identityColumns)].(*array.Int64).Int64Values(), 0
	return true, nil
}

// deleteStream is the events of several files in Hive's order: by identity,
// and then the latest writer first. It is a heap of cursors that are not at
// their end.
type deleteStream []*deleteCursor

func (s deleteStream) Len() int      { return len(s) }
func (s deleteStream) Swap(i, j int) { s[i], s[j] = s[j], s[i] }
func (s *deleteStream) Push(c any)   { *s = append(*s, c.(*deleteCursor)) }

func (s deleteStream) Less(i, j int) bool {
	a, b := s[i], s[j]
	if order := a.ids.at(a.place).compare(b.ids.at(b.place)); order != 0 {
		return order < 0
	}
	return a.writers[a.place] > b.writers[b.place]
}

func (s *deleteStream) Pop() any {
	last := (*s)[len(*s)-1]
	*s = slices.Delete(*s, len(*s)-1, len(*s))
	return last
}

func (b *bucketMerge) mergeDeletes(ctx context.Context, files []*File) (*deleteStream, error) {
	s := new(deleteStream)
	for _, f := range files {
		c := &deleteCursor{input: b.openInput(f, deleteColumns)}
		if more, err := c.load(ctx); err != nil {
			return nil, err
		} else if more {
			heap.Push(s, c)
		}
	}
	return s, nil
}

func (s deleteStream) more() bool { return len(s) > 0 }

// head returns the first event that is left.
func (s deleteStream) head() identity { return s[0].ids.at(s[0].place) }

func (s *deleteStream) advance(ctx context.Context) error {
	c := (*s)[0]
	if c.place++; c.place == len(c.writers) {
		if more, err := c.load(ctx); !more {
			heap.Pop(s)
			return err
		}
	}
	heap.Fix(s, 0)
	return nil
}

// survivors appends the places of those of the next rows that no event deletes.
func (s *deleteStream) survivors(ctx context.Context, places []int32, ids identities) ([]int32, error) {
	i, rows := 0, len(ids.rowIDs)
	for i < rows && s.more() {
		head := s.head()
		for ; i < rows && ids.at(i).before(head); i++ {
			places = append(places, int32(i))
		}
		for i < rows && ids.at(i) == head {
			i++
		}
		if i < rows {
			if err := s.advance(ctx); err != nil {
				return nil, err
			}
		}
	}
	for ; i < rows; i++ {
		places = append(places, int32(i))
	}
	return places, nil
}

// writeTo writes all the events that are left.
func (s *deleteStream) writeTo(ctx context.Context, w *fileWriter) error {
	var ids identities
	var writers []int64
	for s.more() {
		ids, writers = identities{ids.writeIDs[:0], ids.buckets[:0], ids.rowIDs[:0]}, writers[:0]
		for s.more() && len(writers) < writeRows {
			id, c := s.head(), (*s)[0]
			ids = identities{append(ids.writeIDs, id.writeID), append(ids.buckets, id.bucket), append(ids.rowIDs, id.row)}
			writers = append(writers, c.writers[c.place])
			if err := s.advance(ctx); err != nil {
				return err
			}
		}
		if err := w.writeDeletes(ids, writers); err != nil {
			return err
		}
	}
	return nil
}
