package exec

import (
	"context"
	"maps"
	"slices"
	"time"

	"acidgate/exec/syscat"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Prepared is a statement whose parameters and results have their types.
// PREPARE and the protocol's Parse keep theirs under one set of names.
type Prepared struct {
	// Text is what the positions in Syntax refer to, unless PREPARE made the statement.
	Text string
	*Command
	Params []types.Type
	// OIDs are the parameters' types as clients are told them.
	OIDs    []uint32
	Columns []plan.Column
	// ReturnsRows tells a result of no columns from no result.
	ReturnsRows bool

	made    time.Time
	fromSQL bool
	// uses counts the executions.
	uses int64
}

// Prepare types a statement without running it or taking a lock, and keeps it
// under a name. It infers the parameter types whose OIDs are 0 or missing.
func (s *Session) Prepare(_ context.Context, name, text string, stmt sql.Statement, oids []uint32) (err error) {
	defer s.settle(&err)
	declared := make([]types.Type, len(oids))
	for i, oid := range oids {
		var ok bool
		if declared[i], ok = types.FromOID(oid); !ok {
			return sqlerr.Unsupported("the type of parameter $%d, with OID %d,", i+1, oid)
		}
	}
	p := &Prepared{Text: text, Command: CommandOf(stmt), Params: declared}
	if err := s.keep(name, p); err != nil {
		return err
	}
	for i, t := range declared {
		if t.Kind != types.Unknown {
			p.OIDs[i] = oids[i]
		}
	}
	return nil
}

func (s *Session) keep(name string, p *Prepared) error {
	if p.Syntax != nil {
		if err := s.block.admit(p.Command); err != nil {
			return err
		}
		if err := s.describe(p); err != nil {
			return err
		}
	}
	if s.prepared[name] != nil {
		return sqlerr.New(sqlerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	for _, t := range p.Params {
		p.OIDs = append(p.OIDs, t.OID())
	}
	p.made, s.prepared[name] = time.Now(), p
	return nil
}

func (s *Session) describe(p *Prepared) error {
	if p.entry.columns != nil {
		p.returns(p.entry.columns)
	}
	if p.entry.describe == nil {
		return nil
	}
	reader := s.gateway.warehouse.Catalog()
	if s.block.tx != nil {
		reader = s.block.tx.Catalog()
	}
	return p.entry.describe(s, s.plannerEnv(reader, time.Now()), p)
}

// Statement returns the prepared statement of that name.
func (s *Session) Statement(name string) (*Prepared, error) {
	p := s.prepared[name]
	switch {
	case p == nil && name == "":
		return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	case p == nil:
		return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
	case p.entry.borrowsColumns:
		// Portals keep the columns that they had.
		p = new(*p)
		s.prepared[name] = p
		return p, s.describe(p)
	}
	return p, nil
}

// CloseStatement forgets a prepared statement, if there is one of that name.
func (s *Session) CloseStatement(name string) { delete(s.prepared, name) }

// executePrepared starts x, whose statement is p's, or else an EXPLAIN of it.
func (s *Session) executePrepared(p *Prepared, x *execution) (*Result, error) {
	p.uses++
	x.params = p.Params
	if x.command == nil {
		x.command, x.prepared = p.Command, p
	}
	result, err := s.start(x)
	if err != nil && (p.fromSQL || x.outer != nil) {
		// The position is in another text than the one that the client just sent.
		elsewhere := *sqlerr.From(err)
		elsewhere.Position = 0
		return nil, &elsewhere
	}
	return result, err
}

func (p *Prepared) returns(fields []types.Field) { p.Columns, p.ReturnsRows = columnsOf(fields), true }

// listedText is the whole text, unless that may hold a secret.
func (p *Prepared) listedText() string {
	if p.entry.public {
		return p.Text
	}
	return p.shown
}

// preparedStatements are a session's, by name.
type preparedStatements map[string]*Prepared

// deallocateAll spares the unnamed statement.
func (ps preparedStatements) deallocateAll() {
	maps.DeleteFunc(ps, func(name string, _ *Prepared) bool { return name != "" })
}

// kindOf counts an EXECUTE as the statement that it runs.
func (ps preparedStatements) kindOf(c *Command) Kind {
	if execute, ok := c.Syntax.(*sql.Execute); ok && ps[execute.Name] != nil {
		c = ps[execute.Name].Command
	}
	return c.entry.kind
}

// Statements lists them for pg_prepared_statements.
func (ps preparedStatements) Statements() []syscat.PreparedStatement {
	var all []syscat.PreparedStatement
	for _, name := range slices.Sorted(maps.Keys(ps)) {
		if p := ps[name]; name != "" {
			all = append(all, syscat.PreparedStatement{Name: name, Text: p.listedText(), Made: p.made, Params: p.OIDs, FromSQL: p.fromSQL, Uses: p.uses})
		}
	}
	return all
}
