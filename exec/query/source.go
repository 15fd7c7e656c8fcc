package query

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/state"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/exec/engine"
	"acidgate/exec/stream"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// ScanOf starts the scan of a table, in the snapshot or at a past version.
func ScanOf(st *txn.Statement, p *plan.Scan) (*scan.Scan, error) {
	if p.Past == nil {
		return st.Scan(p.Table, p.Filters)
	}
	return st.ScanAt(p.Past.Current, p.Table, state.Version(p.Past.Version), p.Filters)
}

// tableSource is a table, as the statement's snapshot has it.
type tableSource struct {
	plan *plan.Scan
	scan *scan.Scan
	// delivered counts the rows that the scan has read.
	delivered atomic.Int64
	// codes are on offer after the plan's columns.
	codes []code
	// knownDigits has what digits has returned, by digitsKey.
	knownDigits sync.Map
}

type digitsKey struct {
	scan   *scan.Scan
	column int
}

// digits is the scan's Digits, which looks at each file.
func (s *tableSource) digits(column int) int {
	digits, known := s.knownDigits.Load(digitsKey{s.scan, column})
	if !known {
		digits = s.scan.Digits(column)
		s.knownDigits.Store(digitsKey{s.scan, column}, digits)
	}
	return digits.(int)
}

func (r *Runner) tableSource(p *plan.Scan) (*tableSource, error) {
	if r.scans[p] == nil {
		rows, err := ScanOf(r.Statement, p)
		if err != nil {
			return nil, err
		}
		r.add(p, rows)
	}
	return r.scans[p], nil
}

// Supply has later queries read rows in place of p.
func (r *Runner) Supply(p *plan.Scan, rows *scan.Scan) {
	r.supplied = true
	r.add(p, rows)
}

func (r *Runner) add(p *plan.Scan, rows *scan.Scan) {
	if r.scans == nil {
		r.scans = map[*plan.Scan]*tableSource{}
	}
	r.scans[p] = &tableSource{plan: p, scan: rows}
}

// Reads returns what a table's scan reads and skips, and how many rows it has read so far.
func (r *Runner) Reads(ctx context.Context, p *plan.Scan) (stats scan.Stats, rows int64, err error) {
	source, err := r.tableSource(p)
	if err != nil {
		return stats, 0, err
	}
	stats, err = source.scan.Stats(ctx)
	return stats, source.delivered.Load() + source.scan.Sifted(), err
}

func (s *tableSource) Columns() []types.Type {
	return append(types.OfFields(s.plan.Columns), slices.Repeat([]types.Type{types.Of(types.Int4)}, len(s.codes))...)
}

// Omits implements engine.Omitter.
func (s *tableSource) Omits(column int) bool {
	return column < len(s.plan.Columns) && s.plan.Omits(column)
}

func (s *tableSource) Rows() int64 { return s.scan.Rows() }

func (s *tableSource) isPartitionedBy(column int) bool {
	return column >= len(s.plan.Table.DataColumns())
}

func (s *tableSource) Open(columns []int) (engine.Reader, error) {
	// What is read of the table for each of the columns starts at its entry in starts.
	var places []int
	starts := make([]int, len(columns))
	for i, c := range columns {
		if starts[i] = len(places); c < len(s.plan.Columns) {
			places = append(places, plan.PlaceInScan(s.plan.Table, c))
		} else {
			places = append(places, s.codes[c-len(s.plan.Columns)].Columns...)
		}
	}
	reader := s.scan.Feed(places, &s.delivered)
	if !s.plan.MayStop {
		reader.ExpectAll()
	}
	return readerFunc(func(ctx context.Context) (engine.Chunk, error) {
		read, err := reader.NextPooled(ctx)
		chunk := engine.Chunk{Batch: types.Batch{Rows: read.Rows, Columns: make([]arrow.Array, len(columns))}, Keep: read.Keep, Done: read.Release}
		for i := 0; err == nil && i < len(columns); i++ {
			if chunk.Columns[i] = read.Columns[starts[i]]; columns[i] >= len(s.plan.Columns) {
				code := s.codes[columns[i]-len(s.plan.Columns)]
				chunk.Columns[i] = code.Of(read, read.Columns[starts[i]:][:len(code.Columns)])
			}
		}
		return chunk, err
	}), nil
}

// changeSource is table_changes.
type changeSource struct {
	plan    *plan.Scan
	changes *txn.Changes
}

func (r *Runner) changeSource(p *plan.Scan) (engine.Source, error) {
	var to *state.Version
	if !p.Past.Open {
		to = new(state.Version(p.Past.Version))
	}
	changes, err := r.Statement.Changes(p.Past.Current, p.Table, state.Version(p.Past.From), to, p.Filters)
	return &changeSource{p, changes}, err
}

func (s *changeSource) Columns() []types.Type { return types.OfFields(s.plan.Columns) }

// Rows keeps the scan to one thread, and so in the order of versions.
func (s *changeSource) Rows() int64 { return engine.RowsPerThread }

func (s *changeSource) Open(columns []int) (engine.Reader, error) {
	reader := s.changes.Open(columns)
	return readerFunc(func(ctx context.Context) (engine.Chunk, error) {
		chunk, err := reader.Next(ctx)
		return engine.Chunk{Batch: chunk.Batch, Keep: chunk.Keep}, err
	}), nil
}

type readerFunc func(context.Context) (engine.Chunk, error)

func (f readerFunc) Next(ctx context.Context) (engine.Chunk, error) { return f(ctx) }

// batchSource is rows in memory. One thread reads them, so they keep their order.
type batchSource struct {
	columns []types.Type
	batch   types.Batch
}

func (s *batchSource) Columns() []types.Type { return s.columns }

func (s *batchSource) Rows() int64 { return int64(min(s.batch.Rows, engine.RowsPerThread)) }

func (s *batchSource) Open(columns []int) (engine.Reader, error) {
	wanted := types.Batch{Columns: make([]arrow.Array, len(columns)), Rows: s.batch.Rows}
	for i, c := range columns {
		wanted.Columns[i] = s.batch.Columns[c]
	}
	next := stream.Once(wanted)
	return readerFunc(func(context.Context) (engine.Chunk, error) {
		batch, err := next()
		return engine.Chunk{Batch: batch}, err
	}), nil
}
