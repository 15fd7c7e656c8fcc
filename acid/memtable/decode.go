package memtable

// Reading the memtable.
//
// A commit only appends its record. Scans decode the records in segments of 1,
// 8, 64, ... writes, cut as the digits of their number are, and leave each
// segment with its last write for the next scan. So a scan meets a few dozen
// batches however many commits wait, and a row is decoded a few times in all.

import (
	"maps"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/ensure"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const segmentRadix = 8

// Segment is some consecutive writes, decoded.
type Segment struct {
	first  manifest.WriteID
	Pieces []*Piece
	// Deleted has the rows from before the segment that it deletes.
	Deleted manifest.RowSet
}

// Piece is a segment's rows in one partition.
type Piece struct {
	// File has only the partition, the shape and the ranges.
	manifest.File
	Columns []catalog.Column
	// Rows has the IdentityColumns, and then the columns.
	Rows  types.Batch
	Index manifest.RunIndex
	// Dead marks the rows that the segment itself deletes.
	Dead manifest.RowMask
}

// Segments returns all the writes, decoded, oldest first.
func (b Memtable) Segments() (segments []*Segment, err error) {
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
			if s, err = DecodeSegment(rest[:size]); err != nil {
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

// Damaged returns the error for a record that cannot be read.
func (w *Write) Damaged(cause error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "the record of buffered write %d is damaged: %s", w.ID, cause.Error())
}

// DecodeSegment decodes consecutive writes.
func DecodeSegment(writes []*Write) (*Segment, error) {
	s, partitions := &Segment{first: writes[0].ID}, map[string]*Rows{}
	columns := writes[len(writes)-1].columns
	var own manifest.RowSet
	for _, w := range writes {
		err := w.Visit(func(at manifest.Slot, rows int, values []byte) error {
			return ensure.Entry(partitions, at.Partition).Add(w, columns, at, rows, values)
		}, func(id manifest.RowID) {
			// Between two of its write ids there may be that of a file.
			if (Memtable{writes: writes}).Find(id.WriteID) != nil {
				own.Add(id)
			} else {
				s.Deleted.Add(id)
			}
		})
		if err != nil {
			return nil, w.Damaged(err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(partitions)) {
		p := newPiece(name, columns, partitions[name].Finish())
		p.Index.Drop(&p.Dead, &own)
		s.Pieces = append(s.Pieces, p)
	}
	return s, nil
}

func newPiece(partition string, columns []catalog.Column, rows types.Batch) *Piece {
	p := &Piece{Columns: columns, Rows: rows, Index: *manifest.NewRunIndex(partition, manifest.IdentitiesOf(rows)), Dead: manifest.RowMask{Rows: rows.Rows}}
	p.Partition, p.Ranges = partition, manifest.NewRanges(&catalog.Table{Columns: columns})
	for _, c := range columns {
		p.Shape = max(p.Shape, c.Since)
	}
	for i := range p.Ranges {
		c := p.Place(p.Ranges[i].Column)
		p.Ranges[i].Widen(&columns[c].Type, rows.Columns[len(manifest.IdentityColumns)+c])
	}
	return p
}

// Place returns where a column is in Columns, or -1.
func (p *Piece) Place(id catalog.ColumnID) int {
	return slices.IndexFunc(p.Columns, func(c catalog.Column) bool { return c.ID == id })
}
