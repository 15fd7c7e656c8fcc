package dml

import (
	"context"

	"acidgate/exec/stream"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// Bulk inserts the rows that COPY or LOAD DATA has parsed.
//
// Its query runs once for each batch, so that none of the engine's
// threads ever waits for a client, and the rows can still be traced to their lines.
type Bulk struct {
	sink sink
	bind func(*planner.Env) (*plan.Statement, error)
	// input are the types that start was compiled for.
	start stream.Start
	input []types.Type
}

// Bulk readies a plan that reads an Input scan. bind plans the statement again,
// for a batch that needs a greater scale. Call VerifyKeys after the last Insert.
func (w *Writer) Bulk(ctx context.Context, p *plan.Statement, bind func(*planner.Env) (*plan.Statement, error)) (b *Bulk, err error) {
	b = &Bulk{sink: w.newSink(ctx, p), bind: bind, input: types.OfFields(InputFields(p.Write))}
	b.start, err = w.Executor.Compile(ctx, p.Query, b.input, false)
	return b, err
}

// InputFields returns the columns that a write's input has.
func InputFields(w *plan.Write) []types.Field {
	fields := make([]types.Field, len(w.Input))
	for i, place := range w.Input {
		fields[i] = types.Field{Name: w.Table.Columns[place].Name, Type: w.Table.Columns[place].Type}
	}
	return fields
}

// Insert completes and inserts all the parsed rows, and counts them. where, if set,
// gives the context of an error about a row of the last batch.
func (b *Bulk) Insert(input stream.Batches, where func(row int) string) (int64, error) {
	s := &b.sink
	defer s.writer.Executor.End()
	err := input.Each(func(parsed types.Batch) error {
		if before := s.rows; where != nil {
			s.where = func(row int) string { return where(int(s.rows-before) + row) }
		}
		rows, err := b.compute(parsed)
		if err != nil {
			return err
		}
		return rows.Each(s.apply)
	})
	return s.rows, err
}

func (b *Bulk) compute(parsed types.Batch) (stream.Batches, error) {
	columns, rescaled, err := stretched(b.input, parsed)
	if rescaled {
		err = b.recompile(columns)
	}
	if err == nil {
		parsed, err = conform(b.input, parsed)
	}
	if err != nil {
		return nil, err
	}
	return b.start(parsed)
}

func (b *Bulk) recompile(input []types.Type) error {
	w := b.sink.writer
	env := *w.Planner
	env.InputTypes, b.input = input, input
	p, err := b.bind(&env)
	if err == nil {
		b.start, err = w.Executor.Compile(b.sink.ctx, p.Query, input, false)
	}
	return err
}
