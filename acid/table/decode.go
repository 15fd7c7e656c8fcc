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

func (s *Scan) columnKey(u unit, groups span, c int) cacheKey {
	key := cacheKey{file: u.key, part: columnPart, column: c, stripe: u.number, from: groups.first, to: groups.end}
	if c >= 0 {
		key.column, key.variant = int(s.Table.Columns[c].ID), s.typeNames()[c]
	}
	return key
}

// columns returns columns of a unit, by their place in the table.
func (s *Scan) columns(src *source, u unit, columns []int) ([]arrow.Array, error) {
	out := make([]arrow.Array, len(columns))
	selection := orc.Selection{First: u.groups.first, End: u.groups.end}
	var missing []int
	for i, c := range columns {
		if out[i] = s.cachedColumn(u, c); out[i] != nil {
			continue
		}
		if id, ok := s.storedColumn(u, c); ok {
			missing, selection.Columns = append(missing, i), append(selection.Columns, id)
			continue
		}
		var err error
		if out[i], err = s.computeColumn(u, c); err != nil {
			return nil, err
		}
		if c >= 0 {
			s.keepColumn(u, c, out[i])
		}
	}
	if len(missing) == 0 {
		return out, nil
	}
	opened, err := u.open(src)
	if err != nil {
		return nil, err
	}
	decoded, err := opened.Read(src, selection)
	if err != nil {
		return nil, err
	}
	for j, i := range missing {
		if out[i], err = s.adapt(u, columns[i], decoded[j]); err != nil {
			return nil, err
		}
		s.keepColumn(u, columns[i], out[i])
	}
	return out, nil
}

func (s *Scan) keepColumn(u unit, c int, values arrow.Array) {
	if s.Cache != nil {
		share(values)
		s.Cache.put(s.columnKey(u, u.groups, c), values, retainedBytes(values.Data()))
	}
}

func (s *Scan) cachedColumn(u unit, c int) arrow.Array {
	values, ok := lookUp[arrow.Array](s.Cache, s.columnKey(u, u.groups, c))
	if ok || u.groups == u.block {
		return values
	}
	if values, ok = lookUp[arrow.Array](s.Cache, s.columnKey(u, u.block, c)); !ok {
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
