package engine

import (
	"context"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/sql/types"
)

// Series returns the SQL of an item of FROM that counts from start to stop, in a bigint named c0.
// Unlike DuckDB's own, it keeps the run's pace. The step must not be 0.
func (r *Run) Series(start, stop, step int64) string {
	s := series{next: start, step: step, ended: step > 0 && stop < start || step < 0 && stop > start}
	if step > 0 {
		s.steps = uint64(stop-start) / uint64(step)
	} else {
		s.steps = uint64(start-stop) / uint64(-step)
	}
	large := r.large
	defer func() { r.large = large }()
	return r.Source(s)
}

// series is a Source, and a copy of it is a pass. One thread reads that.
type series struct {
	next, step int64
	// steps is how many values follow next, unless the series has ended.
	steps  uint64
	ended  bool
	wanted bool
	values []int64
}

func (series) Columns() []types.Type { return []types.Type{types.Of(types.Int8)} }

func (s series) Rows() int64 {
	if s.ended {
		return 0
	}
	return int64(min(s.steps, 1<<60)) + 1
}

func (s series) Open(columns []int) (Reader, error) {
	s.wanted = len(columns) > 0
	return &s, nil
}

func (s *series) Next(ctx context.Context) (Chunk, error) {
	if s.ended {
		return Chunk{}, io.EOF
	}
	batch := types.Batch{Rows: int(min(s.Rows(), 4*int64(vectorSize)))}
	s.ended, s.steps = s.steps < uint64(batch.Rows), s.steps-uint64(batch.Rows)
	if s.wanted {
		if s.values == nil {
			s.values = make([]int64, batch.Rows)
		}
		values, next, step := s.values[:batch.Rows], s.next, s.step
		for i := range values {
			values[i], next = next, next+step
		}
		data := array.NewData(arrow.PrimitiveTypes.Int64, batch.Rows, []*memory.Buffer{nil, memory.NewBufferBytes(bytesOf(values))}, nil, 0, 0)
		s.next, batch.Columns = next, []arrow.Array{array.MakeFromData(data)}
	}
	return Chunk{Batch: batch}, ctx.Err()
}
