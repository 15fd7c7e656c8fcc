package engine

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/types"
)

// Slabs is an aggregation whose groups would not fit in memory all at once. DuckDB can spill a
// sort, so one query sorts the input by a hash of its group. A second runs again and again, each time
// over the next slab of those rows. A slab ends where the hash changes, so it has whole groups.
//
// Both queries may name the sources and functions of the run that reads them.
type Slabs struct {
	// Input gives InputColumns, and then the hash as an integer, in the order of that.
	Input        string
	InputColumns []types.Type
	// Aggregate returns the query that gives Columns, for an item of FROM that has a slab's InputColumns.
	Aggregate func(slab string) string
	Columns   []types.Type
	// Rows estimates the groups.
	Rows int64
}

// A slab takes this part of the memory limit, within bounds. Its aggregates take several times as much.
const slabsInLimit, minSlabBytes, maxSlabBytes = 32, 1 << 20, 16 << 20

// InSlabs returns the SQL of an item of FROM that reads the aggregation's rows.
func (r *Run) InSlabs(s Slabs) string { return r.Source(&slabsSource{s, r}) }

type slabsSource struct {
	slabs Slabs
	outer *Run
}

func (s *slabsSource) Columns() []types.Type { return s.slabs.Columns }

func (s *slabsSource) Rows() int64 { return s.slabs.Rows }

func (s *slabsSource) Open(columns []int) (Reader, error) {
	pass := &slabsPass{slabsSource: s, columns: columns}
	s.outer.passes.Store(pass, nil)
	return pass, nil
}

type slabsPass struct {
	*slabsSource
	columns []int

	mu sync.Mutex
	// input and aggregate are nil before the first row is wanted, and once the pass has ended.
	input, aggregate *Run
	slab             *slab
	sql              string
	// groups are those of the current slab, or nil between two.
	groups *Rows
	ended  bool
}

// part returns a run for a query that was printed for r.
func (r *Run) part() *Run {
	part := r.engine.NewRun()
	part.place, part.skipOptimizer, part.whole, part.pace.careful = r.place, r.skipOptimizer, r, r.pace.careful
	return part
}

func (p *slabsPass) Next(ctx context.Context) (Chunk, error) {
	batch, err := p.fetch(ctx)
	if err != nil {
		p.end()
		return Chunk{}, err
	}
	wanted := make([]arrow.Array, len(p.columns))
	for i, c := range p.columns {
		wanted[i] = batch.Columns[c]
	}
	return Chunk{Batch: types.Batch{Columns: wanted, Rows: batch.Rows}}, nil
}

func (p *slabsPass) fetch(ctx context.Context) (batch types.Batch, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		return batch, io.EOF
	}
	if p.input == nil {
		if err := p.begin(ctx); err != nil {
			return batch, err
		}
	}
	for {
		if p.groups == nil {
			if err := p.slab.advance(); err != nil {
				return batch, err
			}
			if p.groups, err = p.aggregate.Start(ctx, p.sql, p.slabs.Columns); err != nil {
				return batch, err
			}
		}
		if batch, err = p.groups.Next(); !errors.Is(err, io.EOF) {
			return batch, err
		}
		p.groups = nil
	}
}

func (p *slabsPass) begin(ctx context.Context) (err error) {
	columns := p.slabs.InputColumns
	p.input, p.aggregate = p.outer.part(), p.outer.part()
	p.slab = &slab{columns: columns, size: min(max(p.outer.engine.options.MemoryLimit/slabsInLimit, minSlabBytes), maxSlabBytes)}
	p.sql = p.slabs.Aggregate(p.aggregate.Source(p.slab))
	p.slab.sorted, err = p.input.Start(ctx, p.slabs.Input, append(columns[:len(columns):len(columns)], types.Of(types.Int4)))
	return err
}

func (p *slabsPass) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.input != nil {
		p.aggregate.Close()
		p.input.Close()
	}
	p.input, p.aggregate, p.ended = nil, nil, true
	p.outer.passes.Delete(p)
}

// slab is a source of the next rows of a sorted input. It can be read once.
type slab struct {
	columns []types.Type
	size    int64
	sorted  *Rows

	wanted []int
	// rest has been fetched and not yet given. given counts this slab's bytes, and last is the hash of its last row.
	rest  types.Batch
	given int64
	last  int32
}

// advance begins the next slab, or returns io.EOF.
func (s *slab) advance() error {
	s.given = 0
	return s.fill()
}

func (s *slab) fill() (err error) {
	if s.rest.Rows == 0 {
		s.rest, err = s.sorted.Next()
	}
	return err
}

func (s *slab) Columns() []types.Type { return s.columns }

func (s *slab) Rows() int64 { return RowsPerThread }

func (s *slab) Open(columns []int) (Reader, error) {
	s.wanted = columns
	return s, nil
}

func (s *slab) Next(context.Context) (Chunk, error) {
	if err := s.fill(); err != nil {
		return Chunk{}, err
	}
	hashes, rows := s.rest.Columns[len(s.columns)].(*array.Int32).Int32Values(), s.rest.Rows
	if s.given >= s.size {
		for rows = 0; rows < len(hashes) && hashes[rows] == s.last; {
			rows++
		}
	}
	if rows == 0 {
		return Chunk{}, io.EOF
	}
	taken := s.rest.Slice(0, rows)
	s.rest, s.last, s.given = s.rest.Slice(rows, s.rest.Rows), hashes[rows-1], s.given+taken.Bytes()+int64(rows)*slabRowBytes
	chunk := Chunk{Batch: types.Batch{Rows: rows}}
	for _, c := range s.wanted {
		chunk.Columns = append(chunk.Columns, taken.Columns[c])
	}
	return chunk, nil
}

// slabRowBytes is added for each row, since a group has a cost however small its values are.
const slabRowBytes = 32
