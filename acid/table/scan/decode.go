package scan

import (
	"fmt"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/acid/table/formats"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/schema"
	"acidgate/sql/types"
	"acidgate/storage/arena"
	"acidgate/storage/datafile"
)

func (s *Scan) columnKeyOf(file cache.FileKey, c int) cache.Key {
	key := cache.Key{File: file, Part: cache.ColumnPart, Column: c}
	if c >= 0 {
		key.Column, key.Variant = int(s.Table.Columns[c].ID), s.typeNames()[c]
	}
	return key
}

func (s *Scan) unitColumnKey(u unit, c int) cache.Key {
	key := s.columnKeyOf(u.key, c)
	key.Stripe, key.From, key.To = u.number, u.groups.first, u.groups.end
	return key
}

// columns returns columns of a unit, by their place in the table.
func (s *Scan) columns(src *fileio.Source, u unit, columns []int) ([]arrow.Array, error) {
	return s.pooledColumns(src, u, columns, nil, nil)
}

// wantedColumn is a column that has to be decoded.
type wantedColumn struct {
	into *arrow.Array
	// place is the column's in the table, and id is the format's number of it.
	place, id int
	key       cache.Key
}

// pooledColumns is columns. With memory, it gives them as Feed describes.
func (s *Scan) pooledColumns(src *fileio.Source, u unit, columns []int, only []uint32, memory *arena.Arena) (_ []arrow.Array, err error) {
	out := make([]arrow.Array, len(columns))
	_, rows := u.rows(u.groups)
	var kept, pooled []wantedColumn
	for i, c := range columns {
		key := s.unitColumnKey(u, c)
		if memory != nil && s.packable(u, c) {
			key.Part = cache.PackedPart
		}
		if out[i] = s.cachedColumn(u, key); out[i] != nil {
			continue
		}
		id, stored := s.storedColumn(u, c)
		keep := memory == nil || s.Cache.Admits(key, 8*int64(rows))
		switch {
		case stored && keep:
			kept = append(kept, wantedColumn{&out[i], c, id, key})
		case stored:
			pooled = append(pooled, wantedColumn{&out[i], c, id, key})
		case c < 0 && memory != nil:
			out[i] = pooledIdentity(u, c, memory)
		default:
			if out[i], err = s.computeColumn(u, c); err != nil {
				return nil, err
			}
			if c >= 0 && keep {
				s.keepColumn(key, out[i])
			}
		}
	}
	if err := u.prefetch(src, kept, pooled); err != nil {
		return nil, err
	}
	if err := s.decode(src, u, kept, format.Selection{}); err != nil {
		return nil, err
	}
	for _, w := range kept {
		if w.key.Part == cache.PackedPart {
			*w.into = shrink(*w.into)
		}
		s.keepColumn(w.key, *w.into)
	}
	return out, s.decode(src, u, pooled, format.Selection{Only: only, Memory: memory})
}

func (s *Scan) decode(src *fileio.Source, u unit, wanted []wantedColumn, selection format.Selection) error {
	if len(wanted) == 0 {
		return nil
	}
	return u.use(src, func(opened format.Stripe) error { return s.decodeFrom(opened, src, u, wanted, selection) })
}

// decodeFrom completes the selection with the unit and the columns, and reads that.
func (s *Scan) decodeFrom(opened format.Stripe, src *fileio.Source, u unit, wanted []wantedColumn, selection format.Selection) error {
	selection.First, selection.End, selection.Calendar, selection.Lost = u.groups.first, u.groups.end, format.CalendarOf(s.Table), &src.Lost
	for _, w := range wanted {
		if selection.Columns = append(selection.Columns, w.id); w.key.Part == cache.PackedPart {
			selection.Indexed = append(selection.Indexed, w.id)
		}
	}
	decoded, err := opened.Read(src, selection)
	for i := 0; i < len(wanted) && err == nil; i++ {
		*wanted[i].into, err = s.adapt(u, wanted[i].place, decoded[i])
	}
	return err
}

func (s *Scan) keepColumn(key cache.Key, values arrow.Array) {
	if s.Cache != nil {
		arrays.Share(values)
		s.Cache.Put(key, values, arrays.RetainedBytes(values.Data()))
	}
}

func (s *Scan) cachedColumn(u unit, key cache.Key) arrow.Array {
	values, ok := cache.Get[arrow.Array](s.Cache, key)
	if ok || u.groups == u.block {
		return values
	}
	key.From, key.To = u.block.first, u.block.end
	if values, ok = cache.Get[arrow.Array](s.Cache, key); !ok {
		return nil
	}
	blockStart, _ := u.rows(u.block)
	first, n := u.rows(u.groups)
	return array.NewSlice(values, first-blockStart, first-blockStart+int64(n))
}

// isCached reports whether cachedColumn would find a column.
func (s *Scan) isCached(u unit, key cache.Key) bool {
	block := key
	block.From, block.To = u.block.first, u.block.end
	return s.Cache.Has(key) || s.Cache.Has(block)
}

// storedColumn returns the format's number of a column that has to be decoded.
func (s *Scan) storedColumn(u unit, c int) (int, bool) {
	if c < 0 && c != catalog.ColPartition && u.Sequence == nil {
		number, _ := u.footer.eventColumn(c)
		return number, true
	}
	if c >= 0 && c < len(s.Table.DataColumns()) {
		if stored := u.footer.columns[s.Table.Columns[c].ID]; stored != nil {
			return stored.Column, true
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
	case catalog.ColWriteID, manifest.ColWriter:
		return arrays.Int64(arrays.Repeat(int64(u.MaxWriteID), n)), nil
	case catalog.ColBucket:
		return arrays.Int32(arrays.Repeat(u.Sequence.Bucket, n)), nil
	case catalog.ColRowID:
		return arrays.Int64(arrays.CountFrom(u.Sequence.FirstRow+first, n)), nil
	}
	level := c - len(s.Table.DataColumns())
	if level < 0 {
		return schema.InitialValues(&s.Table.Columns[c], n)
	}
	values, err := hive.ParsePartition(s.Table, u.Partition)
	if err != nil {
		return nil, err
	}
	return types.Repeat(s.Table.Columns[c].Type, values[level], n)
}

// adapt brings a decoded column to the type that the table has for it.
func (s *Scan) adapt(u unit, c int, values arrow.Array) (arrow.Array, error) {
	if c >= 0 {
		column := &s.Table.Columns[c]
		return u.footer.columns[column.ID].Convert(values, column)
	}
	if values.NullN() > 0 {
		_, name := u.footer.eventColumn(c)
		return nil, fmt.Errorf("an event has no %s", name)
	}
	return values, nil
}

// typeNamesOf returns a Scan's typeNames.
func typeNamesOf(t *catalog.Table) func() []string {
	return sync.OnceValue(func() (names []string) {
		reading := readingOf(t)
		for _, c := range t.Columns {
			names = append(names, cacheVariant(&c)+reading)
		}
		return names
	})
}

// readingOf spells those of a table's properties that the values in its files depend on.
// For most tables it is empty, and so costs no memory.
func readingOf(t *catalog.Table) string {
	calendar, variant := format.CalendarOf(t), ""
	// Nothing is read of a table whose format is unknown.
	if fileFormat, err := formats.Of(t); err == nil {
		variant = fileFormat.Variant(t)
	}
	if calendar == datafile.Unstated && variant == "" {
		return ""
	}
	return fmt.Sprintf("\x00%d%s", calendar, variant)
}

// cacheVariant spells all that a column's values depend on, beside the file and
// the column's id. After a rollback, another column can have the same id.
func cacheVariant(c *catalog.Column) string {
	name := c.Type.ShortName() + c.Type.HiveName()
	if c.Initial != nil {
		name += "=" + *c.Initial
	}
	return name
}

// packable reports whether a unit's column may be shrunk, or left in its dictionary.
func (s *Scan) packable(u unit, c int) bool {
	if c < 0 {
		return false
	}
	column := &s.Table.Columns[c]
	if !column.Type.IsString() {
		return column.Type.Kind == types.Int8 || column.Type.Kind == types.Numeric
	}
	stored := u.footer.columns[column.ID]
	return stored != nil && stored.Holds(column.Type)
}
