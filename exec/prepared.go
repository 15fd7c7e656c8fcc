package exec

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/exec/quota"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/planner/eval"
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
	// readsPast says that it names a past version.
	readsPast bool
	// uses counts the executions, and reuses those that needed no new plan.
	uses, reuses int64

	weight sql.Weight
	// kept is its bytes of the session's lasting memory.
	kept int64
	// textOnly says that Syntax is blank. listed is set in the copy of such a statement that Ready has parsed.
	textOnly bool
	listed   *Prepared
}

// description is how a text was typed, for the parameter types that its client declared.
type description struct {
	key      planKey
	declared []uint32
	prepared *Prepared
}

// Prepare types a statement without running it or taking a lock, and keeps it
// under a name. It infers the parameter types whose OIDs are 0 or missing.
func (s *Session) Prepare(ctx context.Context, name, text string, oids []uint32) (err error) {
	defer s.settle(&err)
	weight, err := s.memory.weigh(ctx, text)
	if err != nil {
		return err
	}
	// EXPLAIN EXECUTE needs the tree of a statement that has a name.
	commands, err := s.plans.parse(text, name != "" || len(oids) > 0)
	switch {
	case err != nil:
		return err
	case len(commands) > 1:
		return sqlerr.New(sqlerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
	case len(commands) == 0:
		return s.keep(name, &Prepared{Text: text, Command: emptyCommand, weight: weight}, func(p *Prepared) error { return p.declare(oids) })
	}
	return s.keep(name, &Prepared{Text: text, Command: commands[0], weight: weight}, func(p *Prepared) error {
		if p.shaped != nil && p.entry.planned {
			return s.describeShaped(ctx, p, oids)
		}
		return s.describeWith(p, oids)
	})
}

func (p *Prepared) declare(oids []uint32) error {
	p.Params, p.OIDs = make([]types.Type, len(oids)), slices.Clone(oids)
	for i, oid := range oids {
		var ok bool
		if p.Params[i], ok = types.FromOID(oid); !ok {
			return sqlerr.Unsupported("the type of parameter $%d, with OID %d,", i+1, oid)
		}
		if p.Params[i].Kind == types.Unknown {
			p.OIDs[i] = 0
		}
	}
	return nil
}

func (s *Session) describeWith(p *Prepared, oids []uint32) error {
	if err := p.declare(oids); err != nil {
		return err
	}
	return s.describe(p)
}

// describeShaped spares the binding if the text has been described before, or has a plan and no parameter.
func (s *Session) describeShaped(ctx context.Context, p *Prepared, oids []uint32) (err error) {
	b := new(binding)
	s.bind(b, s.catalog(), time.Now())
	b.functions.Context = ctx
	if d := p.shaped.described; p.source == nil && d != nil && b.reusesPlans && d.key == b.key && slices.Equal(d.declared, oids) {
		p.Params, p.OIDs, p.Columns, p.ReturnsRows = d.prepared.Params, d.prepared.OIDs, d.prepared.Columns, d.prepared.ReturnsRows
		return nil
	}
	if p.source != nil {
		if ready := s.plans.find(p.Command, b.environment, nil, &planner.Inputs{Context: eval.Context{Session: &b.functions}, Literals: p.literals}); ready != nil {
			p.Columns, p.ReturnsRows = ready.Columns, ready.ReturnsRows
			s.plans.release(p.Command, ready)
			return nil
		}
		commands, err := s.plans.parse(p.Text, true)
		if err != nil {
			return err
		}
		p.Command = commands[0]
	}
	// The columns of a past version can change with no change of the catalog.
	if err = s.describeWith(p, oids); err == nil && !p.readsPast {
		p.shaped.described = &description{b.key, slices.Clone(oids), p}
	}
	return err
}

// keep gives a name to a statement, once describe has typed it.
func (s *Session) keep(name string, p *Prepared, describe func(*Prepared) error) (err error) {
	if p.Syntax != nil {
		if err := s.block.admit(p.Command); err != nil {
			return err
		}
	}
	if err := describe(p); err != nil {
		return err
	}
	if s.prepared[name] != nil {
		return sqlerr.New(sqlerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	for i, t := range p.Params {
		if i == len(p.OIDs) {
			p.OIDs = append(p.OIDs, 0)
		}
		p.OIDs[i] = cmp.Or(p.OIDs[i], t.OID())
	}
	if name != "" {
		if p, err = s.memory.retain(p); err != nil {
			return err
		}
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
	env, values := s.plannerEnv(s.catalog(), time.Now()), &quota.Hold{Account: &s.memory.running}
	defer values.Release()
	env.Session.Memory = values
	return p.entry.describe(s, env, p)
}

// catalog returns the latest definitions, with those of the session's transaction.
func (s *Session) catalog() catalog.Reader {
	if s.block.tx != nil {
		return s.block.tx.Catalog()
	}
	return s.gateway.warehouse.Catalog()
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
func (s *Session) CloseStatement(name string) {
	if p := s.prepared[name]; p != nil {
		s.memory.kept.Give(p.kept)
		delete(s.prepared, name)
	}
}

func (s *Session) closeStatements(which func(name string) bool) {
	for name := range s.prepared {
		if which(name) {
			s.CloseStatement(name)
		}
	}
}

// deallocateAll spares the unnamed statement.
func (s *Session) deallocateAll() { s.closeStatements(func(name string) bool { return name != "" }) }

// executePrepared starts x, whose statement is p's, or else an EXPLAIN of it.
func (s *Session) executePrepared(p *Prepared, x *execution) (*Result, error) {
	cmp.Or(p.listed, p).uses++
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

// Statements lists them for pg_prepared_statements.
func (ps preparedStatements) Statements() []syscat.PreparedStatement {
	var all []syscat.PreparedStatement
	for _, name := range slices.Sorted(maps.Keys(ps)) {
		if p := ps[name]; name != "" {
			all = append(all, syscat.PreparedStatement{Name: name, Text: p.listedText(), Made: p.made, Params: p.OIDs, FromSQL: p.fromSQL, Uses: p.uses, Reuses: p.reuses})
		}
	}
	return all
}
