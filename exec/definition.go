package exec

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/exec/ddl"
	"acidgate/exec/dml"
	"acidgate/planner/plan"
	"acidgate/sql"
)

// Operation names the statement, as its command tag and a table's history do.
func (c *Command) Operation() string { return c.operation }

// Define makes one attempt at a statement that changes the catalog. It needs no
// session, and judges nothing by the statement's rule.
func (c *Command) Define(ctx context.Context, env *ddl.Env) error {
	return c.entry.define(ctx, env, c.Syntax)
}

// runDefinition runs DDL in a session.
func runDefinition(x *execution) (*Result, error) {
	s, c := x.session, x.command
	return x.attempts(c.operation, func(a *attempt) (*Result, error) {
		if err := a.locker().permitRemoval(c.Syntax); err != nil {
			return nil, err
		}
		if err := makeTemporaryHome(x, c.Syntax); err != nil {
			return nil, err
		}
		tag := c.operation
		env := &ddl.Env{
			Statement: a.statement, Warehouse: s.gateway.warehouse, Planner: a.env, AdminPasswordFixed: s.gateway.adminPasswordFixed,
			Auditor:  dml.Auditor{Statement: a.statement, Planner: a.env, Executor: &a.queries},
			Setting:  func(set *sql.SetVariable) (catalog.Setting, error) { return s.vars.roleSetting(a.tx, set) },
			MayReset: func(name string) error { return s.vars.maySet(a.tx, name) },
			Write: func(ctx context.Context, p *plan.Statement) error {
				if err := a.locker().lock(ctx, p); err != nil {
					return err
				}
				rows, err := a.write(p)
				tag = withCount("SELECT", rows)
				return err
			},
		}
		if err := c.Define(a.ctx, env); err != nil {
			return nil, err
		}
		for _, notice := range env.Notices {
			s.notices.noticeOrWarn(notice)
		}
		// As in PostgreSQL, DDL counts as the transaction's first query.
		a.statement.Snapshot()
		return done(tag), nil
	})
}
