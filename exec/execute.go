package exec

import (
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// prepare runs PREPARE, which a rollback does not undo.
func prepare(x *execution, s *sql.Prepare) (*Result, error) {
	p := &Prepared{Text: s.Text(), Command: keepPlansOf(CommandOf(s.Statement)), fromSQL: true, weight: sql.Weigh(s.Text())}
	// As in PostgreSQL, each EXECUTE counts for the PREPARE.
	p.text, x.session.memory.ctx = s.Text(), x.ctx
	for _, t := range s.Types {
		p.Params = append(p.Params, planner.Unmodified(t))
	}
	return done("PREPARE"), x.session.keep(s.Name, p, x.session.describe)
}

func describeExecute(session *Session, _ *planner.Env, p *Prepared, s *sql.Execute) error {
	p.Columns, p.ReturnsRows = nil, false
	if named := session.prepared[s.Name]; named != nil {
		p.Columns, p.ReturnsRows = named.Columns, named.ReturnsRows
	}
	return nil
}

// execute runs EXECUTE, or the EXPLAIN of it if there is one.
func execute(x *execution, s *sql.Execute, explain *sql.Explain) (*Result, error) {
	p, err := x.session.Statement(s.Name)
	if err != nil {
		return nil, err
	}
	if p.Syntax == nil || p.entry.controlsTransaction {
		return nil, sqlerr.Unsupported("EXECUTE of an empty statement, or of one that controls the transaction")
	}
	// The trees of the client's message are still there.
	parsed := x.session.memory.parsed
	if p, err = x.session.Ready(x.ctx, p, parsed); err != nil {
		return nil, err
	}
	defer func() { x.session.memory.parsed = parsed }()
	inner := &execution{ctx: x.ctx, outer: x.sent()}
	if inner.args, err = arguments(x, s, p.Params); err != nil {
		return nil, err
	}
	if explain != nil {
		inner.command = CommandOf(&sql.Explain{Statement: p.Syntax, ExplainOptions: explain.ExplainOptions})
	}
	return x.session.executePrepared(p, inner)
}

// arguments evaluates those of an EXECUTE.
func arguments(x *execution, s *sql.Execute, params []types.Type) ([]types.Value, error) {
	if len(params) == 0 {
		return nil, nil // As in PostgreSQL, any that are given are ignored.
	}
	if len(s.Arguments) != len(params) {
		return nil, sqlerr.New(sqlerr.SyntaxError, `wrong number of parameters for prepared statement "%s"`, s.Name).
			WithDetail("Expected %d parameters but got %d.", len(params), len(s.Arguments))
	}
	a := x.beginAttempt(x.tx.Catalog())
	defer a.end()
	p, err := planner.PlanArguments(a.env, s.Arguments, params)
	if err != nil {
		return nil, err
	}
	result, err := a.perform(p)
	if err != nil {
		return nil, err
	}
	args := make([]types.Value, len(params))
	return args, result.next.Each(func(row types.Batch) error {
		for i, column := range p.Columns {
			args[i] = types.ValueAt(column.Type, row.Columns[i], 0)
		}
		return nil
	})
}

func deallocate(x *execution, s *sql.Deallocate) (*Result, error) {
	if s.Name == "" {
		x.session.deallocateAll()
		return done("DEALLOCATE ALL"), nil
	}
	_, err := x.session.Statement(s.Name)
	x.session.CloseStatement(s.Name)
	return done("DEALLOCATE"), err
}
