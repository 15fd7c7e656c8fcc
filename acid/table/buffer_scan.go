package table

// Reading the buffer.
//
// A commit only appends its record. Scans decode the records in segments of 1,
// 8, 64, ... writes, cut as the digits of their number are, and leave each
// segment with its last write for the next scan. So a scan meets a few dozen
// batches however many commits wait, and a row is decoded a few times in all.

import (
	"maps"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const segmentRadix = 8

// segment is some consecutive writes, decoded.
type segment struct {
	first  WriteID
	pieces []*piece
	// deleted has the rows from before the segment that it deletes.
	deleted RowSet
}

// piece is a segment's rows in one partition.
type piece struct {
	// File has only the partition, the shape and the ranges.
	File
	columns []catalog.Column
	// rows has the identityColumns, and then the columns.
	rows  types.Batch
	index runIndex
	// dead marks the rows that the segment itself deletes.
	dead rowMask
}

func (b Buffer) segments() (segments []*segment, err error) {
	size := 1
	for size*segmentRadix <= len(b.writes) {
		size *= segmentRadix
	}
	for rest := b.writes; len(rest) > 0; rest = rest[size:] {
		for size > len(rest) {
			size /= segmentRadix
		}
		s := rest[size-1].decoded.Load()
		if s == nil || s.first != rest[0].ID {
			if s, err = decodeSegment(rest[:size]); err != nil {
				return nil, err
			}
			for _, w := range rest[:size-1] {
				w.decoded.Store(nil)
			}
			rest[size-1].decoded.Store(s)
		}
		segments = append(segments, s)
	}
	return segments, nil
}

func (w *BufferedWrite) damaged(cause error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "the record of buffered write %d is damaged: %s", w.ID, cause.Error())
}

func decodeSegment(writes []*BufferedWrite) (*segment, error) {
	s, partitions := &segment{first: writes[0].ID}, map[string]*unpacked{}
	columns := writes[len(writes)-1].columns
	var own RowSet
	for _, w := range writes {
		err := w.visit(func(at slot, rows int, values []byte) error {
			return entry(partitions, at.partition).add(w, columns, at, rows, values)
		}, func(id RowID) {
			// Between two buffered write ids there may be that of a file.
			if (Buffer{writes: writes}).find(id.WriteID) != nil {
				own.Add(id)
			} else {
				s.deleted.Add(id)
			}
		})
		if err != nil {
			return nil, w.damaged(err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(partitions)) {
		p := newPiece(name, columns, partitions[name].finish())
		p.index.drop(&p.dead, &own)
		s.pieces = append(s.pieces, p)
	}
	return s, nil
}

func newPiece(partition string, columns []catalog.Column, rows types.Batch) *piece {
	p := &piece{columns: columns, rows: rows, index: runIndex{partition: partition}, dead: rowMask{rows: rows.Rows}}
	p.Partition, p.Ranges = partition, newRanges(&catalog.Table{Columns: columns})
	for _, c := range columns {
		p.Shape = max(p.Shape, c.Since)
	}
	for i := range p.Ranges {
		c := p.place(p.Ranges[i].Column)
		p.Ranges[i].widen(&columns[c].Type, rows.Columns[len(identityColumns)+c])
	}
	ids := identitiesOf(rows)
	for at, end := 0, 1; at < rows.Rows; at, end = end, end+1 {
		for end < rows.Rows && ids.rowIDs[end] != 0 {
			end++
		}
		p.index.add(series{partition, WriteID(ids.writeIDs[at]), ids.buckets[at]}, run{0, int32(at), int32(end - at)})
	}
	return p
}

func (p *piece) place(id catalog.ColumnID) int {
	return slices.IndexFunc(p.columns, func(c catalog.Column) bool { return c.ID == id })
}

// bufferScan is what a scan takes from the buffer.
type bufferScan struct {
	pieces []scanPiece
	// deletes are the rows that the buffer deletes, of files and of its own.
	deletes []*RowSet
}

// scanPiece is a piece, and the number of deletes that are too old to reach it.
type scanPiece struct {
	*piece
	older int
}

// addBuffer chooses the pieces that can hold a wanted row.
func (s *Scan) addBuffer() error {
	segments, err := s.Buffer.segments()
	if err != nil {
		return err
	}
	for _, seg := range segments {
		if !seg.deleted.Empty() {
			s.buffered.deletes = append(s.buffered.deletes, &seg.deleted)
		}
		for _, p := range seg.pieces {
			if s.Pending.replaced[p.Partition] || !s.predicates.admitFile(&p.File) {
				continue
			}
			if wanted, err := s.predicates.admitPartition(s.Table, p.Partition); err != nil {
				return err
			} else if wanted {
				s.buffered.pieces = append(s.buffered.pieces, scanPiece{p, len(s.buffered.deletes)})
				s.rows += int64(p.rows.Rows)
			}
		}
	}
	return nil
}

// deletesInMemory reports whether rows are deleted that no file says are.
func (s *Scan) deletesInMemory() bool {
	return len(s.buffered.deletes) > 0 || !s.Pending.deleted.Empty()
}

// dropInMemory marks those rows, but for the first sets of the buffer's.
func (s *Scan) dropInMemory(mask *rowMask, index *runIndex, skip int) {
	index.drop(mask, s.Pending.deleted)
	for _, rows := range s.buffered.deletes[skip:] {
		index.drop(mask, rows)
	}
}

func (s *Scan) readPiece(p scanPiece, columns []int) (chunk Chunk, err error) {
	mask := rowMask{rows: p.rows.Rows}
	mask.dropAll(p.dead)
	s.dropInMemory(&mask, &p.index, p.older)
	chunk = Chunk{Batch: types.Batch{Columns: make([]arrow.Array, len(columns)), Rows: p.rows.Rows}, Keep: mask.keep()}
	for i, c := range columns {
		if chunk.Columns[i], err = s.pieceColumn(p.piece, c); err != nil {
			return Chunk{}, err
		}
	}
	return chunk, nil
}

// pieceColumn goes by ids, since an old snapshot is read with the latest definition.
func (s *Scan) pieceColumn(p *piece, c int) (arrow.Array, error) {
	if c == colWriter {
		c = catalog.ColWriteID
	}
	if i := slices.Index(identityColumns, c); i >= 0 {
		return p.rows.Columns[i], nil
	}
	if c == catalog.ColPartition {
		return types.Repeat(types.Of(types.Text), types.NewString(p.Partition), p.rows.Rows)
	}
	column := &s.Table.Columns[c]
	if level := c - len(s.Table.DataColumns()); level >= 0 {
		values, err := ParsePartition(s.Table, p.Partition)
		if err != nil {
			return nil, err
		}
		return types.Repeat(column.Type, values[level], p.rows.Rows)
	}
	if i := p.place(column.ID); i >= 0 {
		values, from := p.rows.Columns[len(identityColumns)+i], p.columns[i].Type
		if from.Equal(column.Type) {
			return values, nil
		}
		return convert(values, from, column.Type)
	}
	return initialValues(column, p.rows.Rows)
}
