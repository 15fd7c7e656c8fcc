package scan

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/schema"
	"acidgate/sql/types"
)

// memtableScan is what a scan takes from the memtable.
type memtableScan struct {
	pieces []scanPiece
	// deletes are the rows that the memtable deletes, of files and of its own.
	deletes []*manifest.RowSet
}

// scanPiece is a piece, and the number of deletes that are too old to reach it.
type scanPiece struct {
	*memtable.Piece
	older int
}

// addMemtable chooses the pieces that can hold a wanted row.
func (s *Scan) addMemtable() error {
	segments, err := s.Memtable.Segments()
	if err != nil {
		return err
	}
	for _, seg := range segments {
		if !seg.Deleted.Empty() {
			s.inMemtable.deletes = append(s.inMemtable.deletes, &seg.Deleted)
		}
		for _, p := range seg.Pieces {
			if s.WriteSet.Replaced[p.Partition] || !s.predicates.admitFile(&p.File) {
				continue
			}
			if wanted, err := s.predicates.admitPartition(s.Table, p.Partition); err != nil {
				return err
			} else if wanted {
				s.inMemtable.pieces = append(s.inMemtable.pieces, scanPiece{p, len(s.inMemtable.deletes)})
				s.rows += int64(p.Rows.Rows)
			}
		}
	}
	return nil
}

// deletesInMemory reports whether rows are deleted that no file says are.
func (s *Scan) deletesInMemory() bool {
	return len(s.inMemtable.deletes) > 0 || !s.WriteSet.Deleted.Empty()
}

// dropInMemory marks those rows, but for the first sets of the memtable's.
func (s *Scan) dropInMemory(mask *manifest.RowMask, index *manifest.RunIndex, skip int) {
	index.Drop(mask, s.WriteSet.Deleted)
	for _, rows := range s.inMemtable.deletes[skip:] {
		index.Drop(mask, rows)
	}
}

func (s *Scan) readPiece(p scanPiece, columns []int) (chunk Chunk, err error) {
	mask := manifest.RowMask{Rows: p.Rows.Rows}
	mask.DropAll(p.Dead)
	s.dropInMemory(&mask, &p.Index, p.older)
	chunk = Chunk{Batch: types.Batch{Columns: make([]arrow.Array, len(columns)), Rows: p.Rows.Rows}, Keep: mask.Keep()}
	for i, c := range columns {
		if chunk.Columns[i], err = s.pieceColumn(p.Piece, c); err != nil {
			return Chunk{}, err
		}
	}
	return chunk, nil
}

// pieceColumn goes by ids, since an old snapshot is read with the latest definition.
func (s *Scan) pieceColumn(p *memtable.Piece, c int) (arrow.Array, error) {
	if c == manifest.ColWriter {
		c = catalog.ColWriteID
	}
	if i := slices.Index(manifest.IdentityColumns, c); i >= 0 {
		return p.Rows.Columns[i], nil
	}
	if c == catalog.ColPartition {
		return types.Repeat(types.Of(types.Text), types.NewString(p.Partition), p.Rows.Rows)
	}
	column := &s.Table.Columns[c]
	if level := c - len(s.Table.DataColumns()); level >= 0 {
		values, err := hive.ParsePartition(s.Table, p.Partition)
		if err != nil {
			return nil, err
		}
		return types.Repeat(column.Type, values[level], p.Rows.Rows)
	}
	if i := p.Place(column.ID); i >= 0 {
		values, from := p.Rows.Columns[len(manifest.IdentityColumns)+i], p.Columns[i].Type
		if from.Equal(column.Type) {
			return values, nil
		}
		return schema.Convert(values, from, column.Type)
	}
	return schema.InitialValues(column, p.Rows.Rows)
}
