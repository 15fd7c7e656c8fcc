package scan

// Narrowing.
//
// A statement may learn more about the rows that it needs once it runs. Each method here returns
// a scan that leaves out more, and leaves the old one as it is.

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
	"acidgate/storage/arena"
)

// Where returns the scan with more filters.
func (s *Scan) Where(filters ...catalog.Filter) (*Scan, error) {
	more := newPredicates(s.Table, filters)
	return s.narrowed(more, rowFilters(more.data))
}

// Among returns the scan of the rows that have one of some values in a column.
// With orNull, the rows that have NULL stay too.
func (s *Scan) Among(column int, values *Values, orNull bool) (*Scan, error) {
	c := &s.Table.Columns[column]
	if !types.AreAlike(c.Type, values.t) {
		return s, nil
	}
	set := newCodeSet(values.codes)
	named := column >= len(s.Table.DataColumns()) || s.Table.Bucketing != nil && slices.Contains(s.Table.Bucketing.Columns, c.ID) && values.Len() < 4*s.Table.Bucketing.Count
	filters := values.filters(column, c.Type, set, named)
	for i := range filters {
		filters[i] = withinType(filters[i], c.Type)
		filters[i].OrNull = orNull
	}
	return s.narrowed(newPredicates(s.Table, filters), []rowFilter{{column: column, low: math.MinInt64, high: math.MaxInt64, set: set, orNull: orNull}})
}

// withinType drops the values of a list that are too large for an integer column, and cuts such a bound.
func withinType(f catalog.Filter, t types.Type) catalog.Filter {
	width := map[types.Kind]int{types.Int1: 8, types.Int2: 16, types.Int4: 32}[t.Kind]
	if width == 0 {
		return f
	}
	cut := func(v types.Value) int64 { return min(max(v.Int(), -1<<(width-1)), 1<<(width-1)-1) }
	if f.Op == catalog.In {
		f.Values = slices.DeleteFunc(f.Values, func(v types.Value) bool { return cut(v) != v.Int() })
	} else {
		f.Values[0] = types.NewInt(cut(f.Values[0]))
	}
	return f
}

func (s *Scan) narrowed(more predicates, tests []rowFilter) (*Scan, error) {
	n := *s
	if n.rowFilters = slices.Concat(s.rowFilters, tests); s.sifted != nil {
		return &n, nil
	}
	n.predicates = predicates{slices.Concat(s.predicates.data, more.data), slices.Concat(s.predicates.partition, more.partition)}
	n.stats, n.files, n.partitions, n.segments, n.rows = Stats{}, nil, nil, nil, s.memoryRows
	err := n.chooseFiles(slices.Values(s.partitions), s.stats.Partitions.Skipped)
	n.segments = append(n.segments, s.segments[len(s.files):]...)
	return &n, err
}

// Filtered reports whether Sift has any filter to apply.
func (s *Scan) Filtered() bool { return len(s.rowFilters) > 0 }

// Cached reports whether the columns that Sift reads are likely to stay in the cache.
func (s *Scan) Cached() bool { return 8*s.rows*int64(len(s.rowFilters)+1) < s.Cache.Limit()/2 }

// sifted is the rows of a scan that have passed its row filters.
type sifted struct {
	tasks []task
	// dropped counts those that have not.
	dropped int64
}

// keptRows is a task that gives a chunk, of which only some rows count.
type keptRows struct {
	task
	keep []uint32
}

func (k keptRows) run(ctx context.Context, p *pass, memory *arena.Arena) (Chunk, []task, error) {
	only := *p
	only.keep = k.keep
	return k.task.run(ctx, &only, memory)
}

var errTooManyKept = errors.New("too many rows pass")

// SiftedRowBytes is the most memory that a scan takes to remember a row.
const SiftedRowBytes = 4

// Sift applies the row filters now, and returns a scan that remembers which rows have passed.
// Its Rows counts those, and passes from Feed read no others. If more than mostKept pass, it returns s.
func (s *Scan) Sift(ctx context.Context, mostKept int64) (*Scan, error) {
	// What a pass that is given up has fetched ahead goes with its context.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var scanned, kept atomic.Int64
	n, r := *s, s.Feed(nil, &scanned)
	r.ExpectAll()
	type outcome struct {
		task  task
		rows  int
		parts []task
		done  bool
	}
	all := make([]outcome, len(r.segments))
	for i, t := range r.segments {
		all[i].task = t
	}
	// Each round runs the tasks that are left, and puts the parts of any in its place.
	for slices.ContainsFunc(all, func(o outcome) bool { return !o.done }) {
		err := inParallel(ctx, len(all), s.rows, func(i int, memory *arena.Arena) error {
			o := &all[i]
			if o.done {
				return nil
			}
			chunk, parts, err := o.task.run(ctx, &r.pass, memory)
			if o.rows, o.parts, o.done = chunk.Count(), parts, true; chunk.Keep != nil {
				if earlier, again := o.task.(keptRows); again {
					o.task = earlier.task
				}
				o.task = keptRows{o.task, slices.Clone(chunk.Keep)}
			}
			if err == nil && kept.Add(int64(o.rows)) > mostKept {
				return errTooManyKept
			}
			return err
		})
		if errors.Is(err, errTooManyKept) {
			return s, nil
		} else if err != nil {
			return nil, outdated(s.Table, err)
		}
		var next []outcome
		for _, o := range all {
			if o.rows > 0 {
				next = append(next, outcome{task: o.task, rows: o.rows, done: true})
			}
			for _, part := range o.parts {
				next = append(next, outcome{task: part})
			}
		}
		all = next
	}
	n.sifted, n.rowFilters, n.rows = &sifted{tasks: make([]task, len(all))}, nil, 0
	for i, o := range all {
		n.sifted.tasks[i], n.rows = o.task, n.rows+int64(o.rows)
	}
	n.sifted.dropped = s.Sifted() + scanned.Load() - n.rows
	return &n, nil
}

// Sifted returns how many rows Sift has read and dropped.
func (s *Scan) Sifted() int64 {
	if s.sifted == nil {
		return 0
	}
	return s.sifted.dropped
}

// Collect adds the values that a column has in the scan's rows.
func (s *Scan) Collect(ctx context.Context, column int, into *Values) error {
	r := s.Feed([]int{column}, new(atomic.Int64))
	for r.ExpectAll(); ; {
		chunk, err := r.NextPooled(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		into.Add(chunk.Chunk, 0)
		chunk.Release()
	}
}
