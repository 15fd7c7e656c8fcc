package scan

// A row group that another writer has filled with wide rows can be larger than memory.
// Its strings are then decoded a slice of rows at a time, and are not cached.

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/storage/arena"
)

// rowSlice is the rows of a unit from one place up to another.
type rowSlice struct{ from, to int }

// slicesOf cuts a unit whose columns may be too large to decode at once. For any other it returns nil.
// A unit of several row groups is never so large.
func (s *Scan) slicesOf(u unit, columns []int) (all []rowSlice) {
	_, rows := u.rows(u.groups)
	width := rowBytes(u.footer.Footer)
	if float64(rows)*width <= 2*unitBytes || !slices.ContainsFunc(columns, func(c int) bool { return s.isSliced(u, c) }) {
		return nil
	}
	// A damaged file's statistics can be anything.
	const mostSlices = 1024
	perSlice := max(int(unitBytes/4/width), rows/mostSlices, 1)
	for from := 0; from < rows; from += perSlice {
		all = append(all, rowSlice{from, min(from+perSlice, rows)})
	}
	return all
}

// isSliced reports whether a column is of stored strings. A nested one would be decoded from the row group's start each time.
func (s *Scan) isSliced(u unit, c int) bool {
	_, stored := s.storedColumn(u, c)
	return c >= 0 && stored && arrow.IsBaseBinary(s.Table.Columns[c].Type.Arrow().ID())
}

// slicedColumns is pooledColumns for a slice.
func (s *Scan) slicedColumns(src *fileio.Source, u unit, part rowSlice, columns []int, memory *arena.Arena) ([]arrow.Array, error) {
	out := make([]arrow.Array, len(columns))
	var wanted []wantedColumn
	for i, c := range columns {
		if id, _ := s.storedColumn(u, c); s.isSliced(u, c) {
			wanted = append(wanted, wantedColumn{into: &out[i], place: c, id: id})
			continue
		}
		whole, err := s.pooledColumns(src, u, columns[i:i+1], nil, memory)
		if err != nil {
			return nil, err
		}
		out[i] = array.NewSlice(whole[0], int64(part.from), int64(part.to))
	}
	return out, s.decode(src, u, wanted, format.Selection{Skip: part.from, Rows: part.to - part.from, Memory: memory})
}

// keep narrows the kept rows of a unit to those of the slice.
func (part rowSlice) keep(ofUnit []uint32) []uint32 {
	return Chunk{Keep: ofUnit}.slice(part.from, part.to).Keep
}

type sliceTask struct {
	u    unit
	part rowSlice
	keep []uint32
}

func (t sliceTask) run(ctx context.Context, p *pass, memory *arena.Arena) (chunk Chunk, _ []task, err error) {
	err = fileio.WithSource(ctx, p.storeOf(t.u.File), t.u.File, func(src *fileio.Source) error {
		chunk, _, err = p.chunk(t.part.to-t.part.from, t.keep, memory, func(columns []int, _ []uint32) ([]arrow.Array, error) {
			return p.slicedColumns(src, t.u, t.part, columns, memory)
		})
		return err
	})
	return chunk, nil, err
}
