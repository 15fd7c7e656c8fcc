package scan

// The values of the rows that a search has found.
//
// While the cache has room, a block that is needed a second time has its columns decoded whole, and
// refs lead to them. Otherwise only the pages that have the rows are decoded, and the cache keeps
// those by their keys. So a table that is far larger than the cache costs a small read for each row.

import (
	"slices"
	"sort"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/sql/types"
	"acidgate/storage/arena"
)

const (
	pageRows = 128
	// Hits with at most maxGap rows between them are read together. More than maxKeptPages of such
	// pages belong to a bulk write, and would only push out what is used again.
	maxGap       = 4 * pageRows
	maxKeptPages = 4
)

// loadedColumns are those of the search for some rows of a block, whether or not the cache has them.
type loadedColumns struct {
	block    *block
	from, to int
	// values has them by their places in the table.
	values []arrow.Array
}

// columnAt returns an array that has a hit's value of a column, and its place there.
func (q *Search) columnAt(r *blockRows, h *hit, place, column int) (_ arrow.Array, at int, err error) {
	if values := r.block.columns[column].Get(); values != nil {
		return *values, place, nil
	}
	l := &q.files.loaded
	if l.block != r.block || place < l.from || place >= l.to || l.values[column] == nil {
		if *l, err = q.loadColumns(r, h, place); err != nil {
			*l = loadedColumns{}
			return nil, 0, err
		}
	}
	return l.values[column], place - l.from, nil
}

func (q *Search) loadColumns(r *blockRows, h *hit, place int) (loadedColumns, error) {
	b, c, layout := r.block, q.searcher.cache, r.file.shortcuts.layout.Load()
	columns := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(q.columns))), func(column int) bool {
		return column < 0 || q.knownValue(h, column) != nil
	})
	l := loadedColumns{b, 0, b.rows(), make([]arrow.Array, len(b.columns))}
	if b.misses.Add(1) > 1 && c.HasRoom(layout.rowBytes*int64(b.rows())) {
		return l, q.withUnit(r, func(s *Scan, src *fileio.Source, u unit) error {
			values, err := s.columns(src, u, columns)
			for i := 0; i < len(columns) && err == nil; i++ {
				l.values[columns[i]] = values[i]
				b.columns[columns[i]].Bind(c, s.unitColumnKey(u, columns[i]))
			}
			return err
		})
	}
	l.from = place - place%pageRows
	l.to = min(l.from+pageRows, b.rows())
	missing := slices.DeleteFunc(slices.Clone(columns), func(column int) bool {
		l.values[column], _ = cache.Get[arrow.Array](c, q.pageKey(layout, b.first+int64(l.from), column))
		return l.values[column] != nil
	})
	if len(missing) == 0 {
		return l, nil
	}
	if end := min((place+int(h.reach))/pageRows*pageRows+pageRows, b.rows()); end > l.to {
		l.to, missing = end, columns
	}
	return l, q.withUnit(r, func(s *Scan, src *fileio.Source, u unit) error { return q.loadPages(s, src, u, l, layout, missing) })
}

func (q *Search) pageKey(layout *fileLayout, firstRow int64, column int) cache.Key {
	return cache.Key{File: layout.key, Part: cache.PagePart, Column: int(q.Table.Columns[column].ID), From: int(firstRow), Variant: layout.typeNames[column]}
}

var pageMemory = sync.Pool{New: func() any { return new(arena.Arena) }}

// loadPages decodes some of the columns for l's rows of a whole unit.
func (q *Search) loadPages(s *Scan, src *fileio.Source, u unit, l loadedColumns, layout *fileLayout, columns []int) error {
	b, selection := l.block, format.Selection{Rows: l.to - l.from}
	first := b.groupOf(l.from)
	u.groups, selection.Skip = span{u.block.first + first, u.block.first + b.groupOf(l.to-1) + 1}, l.from-b.groups[first]
	keep := selection.Rows <= maxKeptPages*pageRows
	if keep {
		selection.Memory = pageMemory.Get().(*arena.Arena)
		defer pageMemory.Put(selection.Memory)
		selection.Memory.Reset()
	}
	var wanted []wantedColumn
	for _, column := range columns {
		if id, stored := s.storedColumn(u, column); stored {
			wanted = append(wanted, wantedColumn{into: &l.values[column], place: column, id: id})
		} else if values, err := s.computeColumn(u, column); err != nil {
			return err
		} else {
			l.values[column] = array.NewSlice(values, int64(selection.Skip), int64(selection.Skip+selection.Rows))
		}
	}
	err := s.withKeptStripe(src, u.stripe, func(opened format.Stripe) error { return s.decodeFrom(opened, src, u, wanted, selection) })
	if err != nil || !keep {
		return err
	}
	// The copies leave the arena behind, and the rows before the first.
	rows := arrays.CountFrom(int32(0), selection.Rows)
	for _, column := range columns {
		l.values[column] = types.Take(l.values[column], rows)
		for from := 0; from < len(rows); from += pageRows {
			page := l.values[column]
			if len(rows) > pageRows {
				page = types.Take(page, rows[from:min(from+pageRows, len(rows))])
			}
			s.keepColumn(q.pageKey(layout, b.first+int64(l.from+from), column), page)
		}
	}
	return nil
}

func (b *block) groupOf(place int) int { return sort.SearchInts(b.groups, place+1) - 1 }
