package exec

import (
	"errors"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/txn"
	"acidgate/exec/copyio"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func (x *execution) copy() (*Result, error) {
	stmt := x.node().GetCopyStmt()
	if stmt.Filename != "" || stmt.IsProgram {
		return nil, sqlerr.Unsupported("COPY with a file or program on the server").
			WithHint(`Use STDIN or STDOUT, or psql's \copy, which reads and writes the client's files.`)
	}
	options, err := copyio.ParseOptions(stmt.Options, stmt.IsFrom)
	if err != nil {
		return nil, err
	}
	return x.attempt("COPY", func() (*Result, error) {
		p, err := planner.Plan(x.env, x.syntax, x.params, x.args)
		if err == nil {
			err = x.lock(p)
		}
		if err != nil {
			return nil, err
		}
		var rows int64
		if stmt.IsFrom {
			rows, err = x.copyFrom(p, options, stmt.WhereClause != nil)
		} else {
			rows, err = x.copyTo(p, options)
		}
		return done(withCount("COPY", rows)), err
	})
}

func (x *execution) copyTo(p *plan.Statement, options copyio.Options) (rows int64, err error) {
	fields := make([]types.Field, len(p.Columns))
	for i, column := range p.Columns {
		fields[i] = column.Field
	}
	if err := options.Check(fields); err != nil {
		return 0, err
	}
	result, err := x.perform(p)
	if err != nil {
		return 0, err
	}
	out, err := x.client.CopyOut(len(fields), options.Binary())
	if err != nil {
		return 0, err
	}
	writer := copyio.NewWriter(out, fields, options, x.Zone())
	err = result.next.each(func(batch types.Batch) error {
		rows += int64(batch.Rows)
		return writer.Write(batch)
	})
	if err == nil {
		err = writer.Close()
	}
	if err == nil {
		err = out.Close()
	}
	return rows, err
}

// copyFrom routes and writes on this goroutine, while the reader converts the
// next blocks on others.
func (x *execution) copyFrom(p *plan.Statement, options copyio.Options, filtered bool) (int64, error) {
	w := p.Write
	fields := inputFields(w)
	if err := options.Check(fields); err != nil {
		return 0, err
	}
	complete, err := x.completer(p, func(env *planner.Env) (*plan.Statement, error) {
		return planner.Plan(env, x.syntax, x.params, x.args)
	})
	if err != nil {
		return 0, err
	}
	in, err := x.client.CopyIn(x.ctx, len(fields), options.Binary())
	if err != nil {
		return 0, err
	}
	reader := copyio.NewReader(in, w.Table.Name, fields, options, x.Zone(), x.Now())
	where := reader.Where
	if filtered {
		where = nil
	}
	rows, err := x.insertAll(p, reader.Next, complete, where)
	if err == nil {
		err = x.verifyKeys()
	}
	if errors.Is(err, txn.ErrRerun) {
		return 0, sqlerr.New(sqlerr.SerializationFailure, `table "%s" changed during COPY`, w.Name)
	}
	if warning := reader.Misplaced(); err == nil && warning != nil {
		x.warn(warning)
	}
	return rows, err
}

func inputFields(w *plan.Write) []types.Field {
	fields := make([]types.Field, len(w.Input))
	for i, place := range w.Input {
		fields[i] = types.Field{Name: w.Table.Columns[place].Name, Type: w.Table.Columns[place].Type}
	}
	return fields
}

// insertAll completes and inserts parsed rows. where, if set, gives the context
// of an error about a row of the last batch.
func (x *execution) insertAll(p *plan.Statement, input batches, complete func(types.Batch) (batches, error), where func(row int) string) (int64, error) {
	s := x.newSink(p)
	err := input.each(func(parsed types.Batch) error {
		if before := s.rows; where != nil {
			s.where = func(row int) string { return where(int(s.rows-before) + row) }
		}
		rows, err := complete(parsed)
		if err != nil {
			return err
		}
		return rows.each(s.apply)
	})
	return s.rows, err
}

// completer returns what turns parsed rows into those that the sink takes. A
// query runs once for each batch, so that none of the engine's threads ever
// waits for a client, and the rows can still be traced to their lines.
// bind plans the statement again, for a batch that needs a greater scale.
func (x *execution) completer(p *plan.Statement, bind func(*planner.Env) (*plan.Statement, error)) (func(types.Batch) (batches, error), error) {
	w := p.Write
	if p.Query != nil {
		input := &batchSource{columns: typesOf(inputFields(w))}
		start, err := x.compile(p.Query, input)
		return func(parsed types.Batch) (batches, error) {
			columns, rescaled, err := stretched(input.columns, parsed)
			if rescaled {
				x.closeRun()
				env := *x.env
				env.InputTypes, input = columns, &batchSource{columns: columns}
				if p, err = bind(&env); err == nil {
					start, err = x.compile(p.Query, input)
				}
			}
			if err == nil {
				err = input.put(parsed)
			}
			if err != nil {
				return nil, err
			}
			return start()
		}, err
	}
	return func(parsed types.Batch) (_ batches, err error) {
		full := types.Batch{Columns: make([]arrow.Array, len(w.Table.Columns)), Rows: parsed.Rows}
		for place := range w.Table.Columns {
			if i := slices.Index(w.Input, place); i >= 0 {
				full.Columns[place] = parsed.Columns[i]
			} else if full.Columns[place], err = types.Repeat(w.Fill[place].T, w.Fill[place].Value, parsed.Rows); err != nil {
				return nil, err
			}
		}
		return once(full), nil
	}, nil
}
