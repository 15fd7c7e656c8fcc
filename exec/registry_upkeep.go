package exec

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/exec/authorize"
	"acidgate/exec/compaction"
	"acidgate/exec/syscat"
	"acidgate/exec/utility"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/types"
)

// Backups, checks and moves. A backup has every row, and every role's password verifier.
func init() {
	env := (*execution).utilityEnv
	register(acting("BACKUP", env, (*utility.Env).Backup, authorize.Administrator[*sql.Backup]("take a backup")))
	register(acting("RELEASE BACKUP", env, (*utility.Env).ReleaseBackup, authorize.Administrator[*sql.ReleaseBackup]("release a backup")))
	register(acting("ALTER TABLE", env, (*utility.Env).Move, authorize.Administrator[*sql.MoveTable]("move a table")))
	register(acting("ALTER SYSTEM", env, (*utility.Env).TakeOver, authorize.Administrator[*sql.TakeOver]("take over locations")))
	register(acting("CHECKPOINT", env, (*utility.Env).Checkpoint, authorize.Administrator[*sql.Checkpoint]("do CHECKPOINT")))
	register(acting("ABORT TRANSACTIONS", env, (*utility.Env).AbortTransactions, nil).opened())
	register(answering("CHECK", syscat.Findings(nil).Columns(), env, (*utility.Env).Check, (*authorize.Check).CheckTables))
}

// Compaction. What CALL and ABORT act on is known only as they run, so they judge it themselves.
func init() {
	env := (*execution).compactionEnv
	register(acting("ALTER TABLE", env, (*compaction.Env).Compact, func(c *authorize.Check, s *sql.Compact) error { return c.Owns(s.Table) }))
	register(acting("VACUUM", env, (*compaction.Env).Vacuum, func(c *authorize.Check, s *sql.Vacuum) error { return c.Owns(s.Tables...) }))
	register(acting("ANALYZE", env, (*compaction.Env).Analyze, func(c *authorize.Check, s *sql.Analyze) error { return c.Sees(s.Tables...) }))
	register(answering("ABORT COMPACTIONS", syscat.Aborts(nil).Columns(), env, (*compaction.Env).Abort, nil).opened())
	register(answering("SHOW", syscat.CompactionsOf(nil).Columns(), env, (*compaction.Env).ShowCompactions,
		func(c *authorize.Check, s *sql.ShowCompactions) error { return c.Holds(s.Table, catalog.Select) }))
	register(answering("SHOW", syscat.TimelineOf(nil).Columns(), env, (*compaction.Env).ShowTimeline,
		func(c *authorize.Check, s *sql.ShowTimeline) error { return c.Holds(s.Table, catalog.Select) }))
	call := answering("CALL", syscat.Plans(nil).Columns(), env, (*compaction.Env).Call, nil).opened()
	call.describe = func(_ *Session, env *planner.Env, p *Prepared, s *sql.Call) (err error) {
		p.Params, err = compaction.CallParams(env, s, p.Params)
		return err
	}
	register(call)
}

// opened lets anyone run the statement.
func (s spec[S]) opened() spec[S] {
	s.open = true
	return s
}

// acting returns the spec of a statement that has no rows, and that another package runs in an environment E.
func acting[E any, S sql.Statement](tag string, env func(*execution) E, act func(E, context.Context, S) error, rule func(*authorize.Check, S) error) spec[S] {
	return spec[S]{traits: traits{operation: tag}, rule: rule, run: func(x *execution, s S) (*Result, error) {
		return done(tag), act(env(x), x.ctx, s)
	}}
}

// answering is acting for a statement that has rows.
func answering[E any, S sql.Statement](tag string, columns []types.Field, env func(*execution) E,
	answer func(E, context.Context, S) (types.Batch, error), rule func(*authorize.Check, S) error,
) spec[S] {
	return spec[S]{traits: traits{operation: tag, columns: columns}, rule: rule, run: func(x *execution, s S) (*Result, error) {
		rows, err := answer(env(x), x.ctx, s)
		return listing(tag, columns, rows), err
	}}
}

func (x *execution) utilityEnv() *utility.Env {
	s := x.session
	return &utility.Env{
		Planner: x.judgedEnv(), System: s.systemEnv(), Txn: x.tx.Txn, InBlock: s.block.isOpen(),
		Owner: s.block.owner(), LockTimeout: s.vars.current.LockTimeout, Client: s.client, Notify: s.notices.send,
	}
}

func (x *execution) compactionEnv() *compaction.Env {
	s := x.session
	return &compaction.Env{
		Planner: x.judgedEnv(), System: s.systemEnv(), Txn: x.tx.Txn, InBlock: s.block.isOpen(),
		Params: x.params, Args: x.args, Notify: s.notices.send,
	}
}
