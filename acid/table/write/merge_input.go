package write

import (
	"container/heap"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/table/format"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/sql/types"
)

// orderCheck refuses events that are out of order, since a merge would miss
// their deletes.
type orderCheck struct {
	last manifest.Identity
}

func (c *orderCheck) admit(ids manifest.Identities) error {
	for i := range ids.RowIDs {
		id := ids.At(i)
		if id.Before(c.last) {
			return errors.New("its events are not in the order of their row ids")
		}
		c.last = id
	}
	return nil
}

// input reads one file of a merge from start to end. It holds no open file.
type input struct {
	merge  *bucketMerge
	file   *manifest.File
	reader *scan.FileReader
}

func (b *bucketMerge) openInput(f *manifest.File, columns []int) *input {
	reader := scan.NewFileReader(b.Table, b.Store, f, columns)
	reader.MaxRows = mergeRows
	return &input{b, f, reader}
}

// next returns the next events that committed, or none at the end.
func (in *input) next(ctx context.Context, order *orderCheck) (batch types.Batch, err error) {
	b := in.merge
	for err == nil && batch.Rows == 0 {
		var consumed int64
		more, failure := in.reader.Next(ctx, func(events scan.Events) (err error) {
			if err := format.CheckLoss(b.Table, b.Store.URI(in.file.Path), in.reader.Lost()); err != nil {
				return err
			}
			if batch, err = events.Committed(); err != nil {
				return err
			}
			consumed = int64(events.Rows)
			return order.admit(manifest.IdentitiesOf(events.Batch))
		})
		if !more {
			return types.Batch{}, failure
		}
		// The events of a scratch file were counted on their way into it.
		if path.Dir(in.file.Path) == b.Staging {
			consumed = 0
		}
		err = b.pace(ctx, consumed)
	}
	return batch, err
}

// deleteCursor is a place in one file of delete events.
type deleteCursor struct {
	*input
	order   orderCheck
	ids     manifest.Identities
	writers []int64
	place   int
}

// load moves to the start of the next batch, and reports whether there is one.
func (c *deleteCursor) load(ctx context.Context) (bool, error) {
	batch, err := c.next(ctx, &c.order)
	if err != nil || batch.Rows == 0 {
		return false, err
	}
	c.ids, c.writers, c.place = manifest.IdentitiesOf(batch), batch.Columns[len(manifest.IdentityColumns)].(*array.Int64).Int64Values(), 0
	return true, nil
}

// deleteStream is the events of several files in Hive's order: by identity,
// and then the latest writer first. It is a heap of cursors that are not at
// their end.
type deleteStream []*deleteCursor

func (s deleteStream) Len() int { return len(s) }

func (s deleteStream) Swap(i, j int) { s[i], s[j] = s[j], s[i] }

func (s *deleteStream) Push(c any) { *s = append(*s, c.(*deleteCursor)) }

func (s deleteStream) Less(i, j int) bool {
	a, b := s[i], s[j]
	if order := a.ids.At(a.place).Compare(b.ids.At(b.place)); order != 0 {
		return order < 0
	}
	return a.writers[a.place] > b.writers[b.place]
}

func (s *deleteStream) Pop() any {
	last := (*s)[len(*s)-1]
	*s = slices.Delete(*s, len(*s)-1, len(*s))
	return last
}

func (b *bucketMerge) mergeDeletes(ctx context.Context, files []*manifest.File) (*deleteStream, error) {
	s := new(deleteStream)
	for _, f := range files {
		c := &deleteCursor{input: b.openInput(f, manifest.DeleteColumns)}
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
func (s deleteStream) head() manifest.Identity { return s[0].ids.At(s[0].place) }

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
func (s *deleteStream) survivors(ctx context.Context, places []int32, ids manifest.Identities) ([]int32, error) {
	i, rows := 0, len(ids.RowIDs)
	for i < rows && s.more() {
		head := s.head()
		for ; i < rows && ids.At(i).Before(head); i++ {
			places = append(places, int32(i))
		}
		for i < rows && ids.At(i) == head {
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

// moreBelow reports whether the next event deletes a row whose write id is below end.
func (s deleteStream) moreBelow(end int64) bool { return s.more() && s.head().WriteID < end }

// writeBelow writes all such events.
func (s *deleteStream) writeBelow(ctx context.Context, w *fileWriter, end int64) error {
	var ids manifest.Identities
	var writers []int64
	for s.moreBelow(end) {
		ids, writers = manifest.Identities{WriteIDs: ids.WriteIDs[:0], Buckets: ids.Buckets[:0], RowIDs: ids.RowIDs[:0]}, writers[:0]
		for s.moreBelow(end) && len(writers) < writeRows {
			id, c := s.head(), (*s)[0]
			ids = manifest.Identities{WriteIDs: append(ids.WriteIDs, id.WriteID), Buckets: append(ids.Buckets, id.Bucket), RowIDs: append(ids.RowIDs, id.Row)}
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
