package exec

import (
	"errors"

	"acidgate/acid/txn"
	"acidgate/exec/copyio"
	"acidgate/exec/dml"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func copyData(x *execution, s *sql.Copy) (*Result, error) {
	if s.OnServer {
		return nil, sqlerr.Unsupported("COPY with a file or program on the server").
			WithHint(`Use STDIN or STDOUT, or psql's \copy, which reads and writes the client's files.`)
	}
	options, err := copyio.ParseOptions(s.Options, s.From)
	if err != nil {
		return nil, err
	}
	c := copier{s, options, x.session.client, x.session.notices}
	return x.attempts("COPY", func(a *attempt) (*Result, error) {
		p, err := a.plan(s)
		if err == nil {
			err = a.locker().lock(a.ctx, p)
		}
		if err != nil {
			return nil, err
		}
		move := c.copyTo
		if s.From {
			move = c.copyFrom
		}
		rows, err := move(a, p)
		return done(withCount("COPY", rows)), err
	})
}

// copier moves the rows of a COPY between a plan and the client.
type copier struct {
	stmt    *sql.Copy
	options copyio.Options
	client  Client
	notices notifier
}

func (c copier) copyTo(a *attempt, p *plan.Statement) (rows int64, err error) {
	fields := make([]types.Field, len(p.Columns))
	for i, column := range p.Columns {
		fields[i] = column.Field
	}
	if err := c.options.Check(fields); err != nil {
		return 0, err
	}
	result, err := a.perform(p)
	if err != nil {
		return 0, err
	}
	out, err := c.client.CopyOut(len(fields), c.options.Binary())
	if err != nil {
		return 0, err
	}
	writer := copyio.NewWriter(out, fields, c.options, a.env.Session.Zone)
	err = result.next.Each(func(batch types.Batch) error {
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
func (c copier) copyFrom(a *attempt, p *plan.Statement) (int64, error) {
	w := p.Write
	fields := dml.InputFields(w)
	if err := c.options.Check(fields); err != nil {
		return 0, err
	}
	bulk, err := a.writer.Bulk(a.ctx, p, func(env *planner.Env) (*plan.Statement, error) {
		return planner.Plan(env, c.stmt, a.params, a.args)
	})
	if err != nil {
		return 0, err
	}
	in, err := c.client.CopyIn(a.ctx, len(fields), c.options.Binary())
	if err != nil {
		return 0, err
	}
	reader := copyio.NewReader(in, w.Table.Name, fields, c.options, a.env.Session.Zone, a.tx.started)
	reader.Reserve = a.env.Session.Reserve
	where := reader.Where
	if c.stmt.Filtered {
		where = nil
	}
	rows, err := bulk.Insert(reader.Next, where)
	if err == nil {
		err = a.writer.VerifyKeys(a.ctx)
	}
	if errors.Is(err, txn.ErrRerun) {
		return 0, sqlerr.New(sqlerr.SerializationFailure, `table "%s" changed during COPY`, w.Name)
	}
	if warning := reader.Misplaced(); err == nil && warning != nil {
		c.notices.warn(warning)
	}
	return rows, err
}
