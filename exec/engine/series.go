package engine

import (
	"context"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/sql/types"
)

// Series returns the SQL of an item of FROM that counts from start to stop, in an integer or a bigint named c0.
// Unlike DuckDB's own, it keeps the run's pace. The step must not be 0.
func (r *Run) Series(kind types.Kind, start, stop, step int64) string {
	s := series{kind: kind, next: start, step: step, ended: step > 0 && stop < start || step < 0 && stop > start}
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
	kind       types.Kind
	next, step int64
	// steps is how many values follow next, unless the series has ended.
	steps  uint64
	ended  bool
	wanted bool
	values []byte
}

func (s series) Columns() []types.Type { return []types.Type{types.Of(s.kind)} }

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
			s.values = make([]byte, batch.Rows*arrow.Int64SizeBytes)
		}
		if s.kind == types.Int4 {
			countUp(valuesOf[int32](s.values)[:batch.Rows], int32(s.next), int32(s.step))
		} else {
			countUp(valuesOf[int64](s.values)[:batch.Rows], s.next, s.step)
		}
		data := array.NewData(types.Of(s.kind).Arrow(), batch.Rows, []*memory.Buffer{nil, memory.NewBufferBytes(s.values)}, nil, 0, 0)
		s.next, batch.Columns = s.next+int64(batch.Rows)*s.step, []arrow.Array{array.MakeFromData(data)}
	}
	return Chunk{Batch: batch}, ctx.Err()
}

func countUp[T int32 | int64](values []T, next, step T) {
	for ; len(values) >= 4; values, next = values[4:], next+4*step {
		values[0], values[1], values[2], values[3] = next, next+step, next+2*step, next+3*step
	}
	for i := range values {
		values[i] = next + T(i)*step
	}
}
