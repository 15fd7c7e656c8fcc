package table

import (
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
	"acidgate/storage/orc"
)

// These extend the hidden columns: the write that made an event, and its operation.
const (
	colWriter = catalog.ColRowID - 1 - iota
	colOperation
)

var eventFields = map[int]int{
	catalog.ColWriteID: writeIDField, catalog.ColBucket: bucketIDField, catalog.ColRowID: rowIDField, colWriter: writerField,
	colOperation: operationField,
}

var identityColumns = []int{catalog.ColWriteID, catalog.ColBucket, catalog.ColRowID}

func (s *Scan) columnKeyOf(file fileKey, c int) cacheKey {
	key := cacheKey{file: file, part: columnPart, column: c}
	if c >= 0 {
		key.column, key.variant = int(s.Table.Columns[c].ID), s.typeNames()[c]
	}
	return key
}

// columns returns columns of a unit, by their place in the table.
func (s *Scan) columns(src *source, u unit, columns []int) ([]arrow.Array, error) {
	return s.lentColumns(src, u, columns, nil)
}

// wantedColumn is a column that has to be decoded.
type wantedColumn struct {
	into *arrow.Array
	// place is the column's in the table, and id is ORC's number of it.
	place, id int
	key       cacheKey
}

// lentColumns is columns. With memory, it gives them as Feed describes.
func (s *Scan) lentColumns(src *source, u unit, columns []int, memory *orc.Arena) (_ []arrow.Array, err error) {
	out := make([]arrow.Array, len(columns))
	_, rows := u.rows(u.groups)
	var kept, lent []wantedColumn
	for i, c := range columns {
		key := s.columnKeyOf(u.key, c)
		key.stripe, key.from, key.to = u.number, u.groups.first, u.groups.end
		if memory != nil && s.packable(u, c) {
			key.part = packedPart
		}
		if out[i] = s.cachedColumn(u, key); out[i] != nil {
			continue
		}
		id, stored := s.storedColumn(u, c)
		keep := memory == nil || s.Cache.admits(key, 8*int64(rows))
		switch {
		case stored && keep:
			kept = append(kept, wantedColumn{&out[i], c, id, key})
		case stored:
			lent = append(lent, wantedColumn{&out[i], c, id, key})
		case c < 0 && memory != nil:
			out[i] = lentIdentity(u, c, memory)
		default:
			if out[i], err = s.computeColumn(u, c); err != nil {
				return nil, err
			}
			if c >= 0 && keep {
				s.keepColumn(key, out[i])
			}
		}
	}
	if err := s.decode(src, u, kept, nil); err != nil {
		return nil, err
	}
	for _, w := range kept {
		if w.key.part == packedPart {
			*w.into = shrink(*w.into)
		}
		s.keepColumn(w.key, *w.into)
	}
	return out, s.decode(src, u, lent, memory)
}

func (s *Scan) decode(src *source, u unit, wanted []wantedColumn, memory *orc.Arena) error {
	if len(wanted) == 0 {
		return nil
	}
	selection := orc.Selection{First: u.groups.first, End: u.groups.end, Memory: memory, Calendar: calendarOf(s.Table), Lost: &src.lost}
	for _, w := range wanted {
		if selection.Columns = append(selection.Columns, w.id); w.key.part == packedPart {
			selection.Indexed = append(selection.Indexed, w.id)
		}
	}
	opened, err := u.open(src)
	if err != nil {
		return err
	}
	decoded, err := opened.Read(src, selection)
	for i := 0; i < len(wanted) && err == nil; i++ {
		*wanted[i].into, err = s.adapt(u, wanted[i].place, decoded[i])
	}
	return err
}

func (s *Scan) keepColumn(key cacheKey, values arrow.Array) {
	if s.Cache != nil {
		share(values)
		s.Cache.put(key, values, retainedBytes(values.Data()))
	}
}

func (s *Scan) cachedColumn(u unit, key cacheKey) arrow.Array {
	values, ok := lookUp[arrow.Array](s.Cache, key)
	if ok || u.groups == u.block {
		return values
	}
	key.from, key.to = u.block.first, u.block.end
	if values, ok = lookUp[arrow.Array](s.Cache, key); !ok {
		return nil
	}
	blockStart, _ := u.rows(u.block)
	first, n := u.rows(u.groups)
	return array.NewSlice(values, first-blockStart, first-blockStart+int64(n))
}

// storedColumn returns ORC's number of a column that has to be decoded.
func (s *Scan) storedColumn(u unit, c int) (int, bool) {
	if field, ok := eventFields[c]; ok && u.Sequence == nil {
		return u.footer.eventColumn(field), true
	}
	if c >= 0 && c < len(s.Table.DataColumns()) {
		if stored := u.footer.columns[s.Table.Columns[c].ID]; stored != nil {
			return stored.ID, true
		}
	}
	return 0, false
}

// computeColumn makes a column that the file's entry gives, or that the file lacks.
func (s *Scan) computeColumn(u unit, c int) (arrow.Array, error) {
	first, n := u.rows(u.groups)
	switch c {
	case catalog.ColPartition:
		return types.Repeat(types.Of(types.Text), types.NewString(u.Partition), n)
	case catalog.ColWriteID, colWriter:
		return int64Array(repeat(int64(u.MaxWriteID), n)), nil
	case catalog.ColBucket:
		return int32Array(repeat(u.Sequence.Bucket, n)), nil
	case catalog.ColRowID:
		return int64Array(countFrom(u.Sequence.FirstRow+first, n)), nil
	}
	level := c - len(s.Table.DataColumns())
	if level < 0 {
		return initialValues(&s.Table.Columns[c], n)
	}
	values, err := ParsePartition(s.Table, u.Partition)
	if err != nil {
		return nil, err
	}
	return types.Repeat(s.Table.Columns[c].Type, values[level], n)
}

// adapt brings a decoded column to the type that the table has for it.
func (s *Scan) adapt(u unit, c int, values arrow.Array) (arrow.Array, error) {
	if c < 0 {
		if values.NullN() > 0 {
			return nil, fmt.Errorf("an event has no %s", eventNames[eventFields[c]])
		}
		return values, nil
	}
	column := &s.Table.Columns[c]
	stored, from := u.footer.columns[column.ID], storedType(column.Type)
	if !sameLayout(stored, orcType(column.Type)) {
		var ok bool
		if from, ok = widenedParts(stored, column.Type); !ok {
			return nil, fmt.Errorf("it holds column %q as %s, which cannot be read as %s", column.Name, stored, column.Type)
		}
	} else if !hasTime(column.Type) {
		return values, nil
	}
	values, err := convert(values, from, column.Type)
	if err != nil {
		return nil, fmt.Errorf("column %q: %s", column.Name, err.Error())
	}
	return values, nil
}
