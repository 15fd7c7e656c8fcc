package engine

import (
	"context"
	"errors"
	"io"
	"sync"

	"acidgate/sql/types"
)

// Nested is a query that runs apart from the statement that reads it. DuckDB
// plans each by itself, so nothing of one is computed on the rows inside the other.
type Nested struct {
	Columns []types.Type
	// Rows is an estimate.
	Rows int64
	// Print returns the SQL that gives some of Columns, or one boolean for none.
	// It is called for each pass, from any thread.
	Print func(r *Run, columns []int) (string, error)
	// Failure turns an error of the query into the statement's.
	Failure func(error) error
}

// Nested returns the SQL of an item of FROM that reads n's rows, in their order.
func (r *Run) Nested(n Nested) string { return r.Source(&nestedSource{n, r}) }

type nestedSource struct {
	query Nested
	outer *Run
}

func (s *nestedSource) Columns() []types.Type { return s.query.Columns }

func (s *nestedSource) Rows() int64 { return s.query.Rows }

func (s *nestedSource) Open(columns []int) (Reader, error) {
	pass := &nestedPass{nestedSource: s, columns: columns}
	s.outer.passes.Store(pass, nil)
	return pass, nil
}

// innerPass is a Reader whose rows the engine computes. One thread reads it, which leaves the others free for that.
type innerPass interface {
	// end stops the work, which need not have finished.
	end()
}

// nestedPass is one run of a nested query.
type nestedPass struct {
	*nestedSource
	columns []int

	mu sync.Mutex
	// run is nil before the first row is wanted, and once the pass has ended.
	run   *Run
	rows  *Rows
	ended bool
}

func (p *nestedPass) Next(ctx context.Context) (Chunk, error) {
	batch, err := p.fetch(ctx)
	if err != nil {
		p.end()
		return Chunk{}, err
	}
	batch.Columns = batch.Columns[:len(p.columns)]
	return Chunk{Batch: batch}, nil
}

func (p *nestedPass) fetch(ctx context.Context) (batch types.Batch, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		return batch, io.EOF
	}
	if p.run == nil {
		p.run = p.outer.engine.NewRun()
		p.run.Place(p.outer.place)
		var sql string
		if sql, err = p.query.Print(p.run, p.columns); err != nil {
			return batch, err
		}
		p.rows, err = p.run.Start(ctx, sql, p.resultTypes())
	}
	if err == nil {
		batch, err = p.rows.Next()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = p.query.Failure(err)
	}
	return batch, err
}

func (p *nestedPass) resultTypes() []types.Type {
	if len(p.columns) == 0 {
		return []types.Type{types.Of(types.Bool)}
	}
	result := make([]types.Type, len(p.columns))
	for i, c := range p.columns {
		result[i] = p.query.Columns[c]
	}
	return result
}

func (p *nestedPass) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run != nil {
		p.run.Close()
	}
	p.run, p.ended = nil, true
	p.outer.passes.Delete(p)
}

// endPasses ends those that DuckDB has not yet let go of.
func (r *Run) endPasses() {
	for pass := range r.passes.Range {
		pass.(innerPass).end()
	}
}
