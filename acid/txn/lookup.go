package txn

import (
	"context"
	"errors"
	"io"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// ErrTooManyRows says that a look-up matches more than its caller will take.
var ErrTooManyRows = errors.New("the look-up matches too many rows")

// Lookup appends to dst, row after row, the wanted columns of the rows that match a span and that
// Scan would show. The values stay valid after the statement ends.
func (st *Statement) Lookup(ctx context.Context, t *catalog.Table, l *catalog.Lookup, dst []types.Value) (values []types.Value, rows int, err error) {
	places := t.Places(l.Key.Columns)
	filters := slices.Clone(l.Filters)
	for i := 0; len(l.Spans) == 1 && i < len(l.Spans[0].Prefix); i++ {
		filters = append(filters, catalog.Filter{Column: places[i], Values: l.Spans[0].Prefix[i : i+1]})
	}
	scan, err := st.Scan(t, filters)
	if err != nil {
		return dst, 0, err
	}
	columns := slices.Concat(places, l.Columns)
	var found [][]types.Value
	for reader := scan.Open(columns); ; {
		chunk, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return dst, 0, err
		}
		batch := chunk.Kept()
		for i := range batch.Rows {
			row := make([]types.Value, len(columns))
			for j, c := range columns {
				row[j] = types.ValueAt(columnType(t, c), batch.Columns[j], i)
			}
			if slices.ContainsFunc(l.Spans, func(s catalog.Span) bool { return inSpan(t, places, &s, row) }) {
				found = append(found, row)
			}
		}
		if l.First == 0 && len(found) > l.Most {
			return dst, 0, ErrTooManyRows
		}
	}
	if l.First > 0 {
		if next := len(l.Spans[0].Prefix); next < len(places) {
			slices.SortFunc(found, func(a, b []types.Value) int {
				return types.Compare(types.ArrayOf(t.Columns[places[next]].Type), types.NewList(a[next:next+1]), types.NewList(b[next:next+1]))
			})
		}
		if l.Descending {
			slices.Reverse(found)
		}
		found = found[:min(len(found), l.First)]
	}
	if len(found) > l.Most {
		return dst, 0, ErrTooManyRows
	}
	for _, row := range found {
		dst = append(dst, row[len(places):]...)
	}
	return dst, len(found), nil
}

func columnType(t *catalog.Table, column int) types.Type {
	switch column {
	case catalog.ColPartition:
		return types.Of(types.Text)
	case catalog.ColBucket:
		return types.Of(types.Int4)
	case catalog.ColWriteID, catalog.ColRowID:
		return types.Of(types.Int8)
	}
	return t.Columns[column].Type
}

func inSpan(t *catalog.Table, places []int, s *catalog.Span, key []types.Value) bool {
	for i, v := range s.Prefix {
		if key[i].IsNull() || types.Compare(t.Columns[places[i]].Type, key[i], v) != 0 {
			return false
		}
	}
	within := func(b catalog.Bound, sign int) bool {
		next := len(s.Prefix)
		if b.Value.IsNull() || key[next].IsNull() {
			return b.Value.IsNull()
		}
		order := sign * types.Compare(t.Columns[places[next]].Type, key[next], b.Value)
		return order > 0 || order == 0 && b.Inclusive
	}
	return within(s.Low, 1) && within(s.High, -1)
}
