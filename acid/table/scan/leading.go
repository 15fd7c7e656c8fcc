package scan

import (
	"bytes"
	"context"
	"slices"

	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

// Leading guesses the value that a column has in about the nth row of its order, from samples of the
// files whose ranges come first. It is likelier to lie too late than too early. It is NULL if the files have too few rows.
func (s *Scan) Leading(ctx context.Context, column int, descending bool, n int64) (types.Value, error) {
	const samples = 64
	files, err := s.byRange(column, descending)
	if err != nil {
		return types.Null, err
	}
	t, step := s.Table.Columns[column].Type, max(1, n/samples)
	best := leaders{want: int((n + step - 1) / step), compare: func(a, b types.Value) int { return types.Compare(t, a, b) }}
	if descending {
		best.compare = func(a, b types.Value) int { return types.Compare(t, b, a) }
	}
	p := &pass{Scan: s, columns: []int{column}}
	for i := 0; i < len(files) && !best.full(); i++ {
		_, units, err := files[i].run(ctx, p, nil)
		// Rows often lie in order, one way or the other, so units are taken from both ends.
		for taken := 0; err == nil && taken < len(units) && (taken%2 == 1 || !best.full()); taken++ {
			var chunk Chunk
			chunk, _, err = units[[2]int{taken / 2, len(units) - 1 - taken/2}[taken%2]].run(ctx, p, nil)
			for at, rows := 0, chunk.Count(); err == nil && at < rows; at += int(step) {
				row := at
				if descending {
					row = rows - 1 - at
				}
				best.add(types.ValueAt(t, chunk.Columns[0], int(chunk.row(row))))
			}
		}
		if err != nil {
			return types.Null, outdated(s.Table, err)
		}
	}
	if !best.full() {
		return types.Null, nil
	}
	return best.values[best.want-1], nil
}

// leaders are the first few of some values, in order.
type leaders struct {
	want    int
	compare func(a, b types.Value) int
	values  []types.Value
}

func (l *leaders) full() bool { return len(l.values) == l.want }

func (l *leaders) add(v types.Value) {
	if v.IsNull() || l.full() && l.compare(v, l.values[l.want-1]) >= 0 {
		return
	}
	at, _ := slices.BinarySearchFunc(l.values, v, l.compare)
	l.values = slices.Insert(l.values[:min(len(l.values), l.want-1)], at, v)
}

// byRange returns the files that are known to have values in a column, the one with the first value first.
func (s *Scan) byRange(column int, descending bool) ([]*scanFile, error) {
	c, level := &s.Table.Columns[column], column-len(s.Table.DataColumns())
	files, first := make([]*scanFile, 0, len(s.files)), make(map[*scanFile][]byte, len(s.files))
	for i := range s.files {
		f := &s.files[i]
		if level >= 0 {
			values, err := hive.ParsePartition(s.Table, f.Partition)
			if err != nil {
				return nil, err
			} else if values[level].IsNull() {
				continue
			}
			first[f] = manifest.AppendSortKey(nil, &c.Type, values[level])
		} else if r := f.RangeOf(c.ID); r == nil || r.OnlyNulls {
			continue
		} else if first[f] = r.Min; descending {
			first[f] = r.Max
		}
		files = append(files, f)
	}
	slices.SortFunc(files, func(a, b *scanFile) int { return bytes.Compare(first[a], first[b]) })
	if descending {
		slices.Reverse(files)
	}
	return files, nil
}
