package scan

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
	"acidgate/storage/arena"
)

// A table, as one snapshot sees it, is a list of segments: its files, its memtable, and the batches
// of the reading transaction's write set. Each gives only the rows that no delete has removed,
// wherever that delete lies.
type segment interface {
	// task gives all the rows.
	task
	// mayMatch reports whether a row may pass the filters of a scan.
	mayMatch(s *Scan) bool
	// digits is manifest.File's Digits.
	digits(s *Scan, column int) (digits int, known bool)
	// shape returns that of the table when the rows were written.
	shape(s *Scan) catalog.Shape

	// find adds the rows that have one of its keys to the hits of a search.
	find(q *Search) error
	// read gives the search's columns of one of those rows.
	read(q *Search, h *hit, into []types.Value) error
}

// task is a part of a pass. It gives a chunk, or the smaller tasks that it is made of, or nothing.
type task interface {
	run(ctx context.Context, p *pass, memory *arena.Arena) (Chunk, []task, error)
}

// pass is what the tasks of one Reader share.
type pass struct {
	*Scan
	columns []int
	// feed is nil unless the pass is from Feed. Its tasks then get memory that is used again.
	feed *feed
	// keep, unless it is nil, has the rows that count of the one task that the pass is for.
	keep []uint32
	// ahead is nil unless the files are remote.
	ahead *readAhead
}

// columnReader reads columns of some rows. With only, the other rows may have any value.
type columnReader func(columns []int, only []uint32) ([]arrow.Array, error)

// chunk returns those of some rows that are kept, given a way to read their columns.
func (p *pass) chunk(rows int, keep []uint32, memory *arena.Arena, read columnReader) (_ Chunk, _ []task, err error) {
	chunk := Chunk{types.Batch{Rows: rows}, keep}
	if p.keep != nil {
		chunk.Keep = p.keep
	}
	switch {
	case chunk.Count() == 0:
	case p.feed != nil:
		err = p.feed.fill(&chunk, memory, read)
	default:
		chunk.Columns, err = read(p.columns, nil)
	}
	return chunk, nil, err
}

// oneByOne turns a way to read one column into a way to read several.
func oneByOne(read func(column int) (arrow.Array, error)) columnReader {
	return func(columns []int, _ []uint32) (_ []arrow.Array, err error) {
		values := make([]arrow.Array, len(columns))
		for i, c := range columns {
			if values[i], err = read(c); err != nil {
				return nil, err
			}
		}
		return values, nil
	}
}

// Digits returns how many digits are enough for every value that the scan can
// give of a numeric column: fewer than its type has, if the segments' ranges prove it.
func (s *Scan) Digits(column int) int {
	t := &s.Table.Columns[column].Type
	digits := max(int(t.Scale), 1)
	for _, seg := range s.segments {
		needed, known := seg.digits(s, column)
		if !known {
			return int(t.Precision)
		}
		digits = max(digits, needed)
	}
	return digits
}
