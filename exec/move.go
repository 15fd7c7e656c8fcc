package exec

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/move"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// checkStandalone admits a statement that commits by itself.
func (x *execution) checkStandalone(what string) error {
	// Earlier statements of a pipeline share the transaction, and their locks
	// would be in the way for ever.
	holds := func(l txn.LockInfo) bool { return l.Txn == int64(x.tx.ID()) }
	if x.inBlock() || slices.ContainsFunc(x.gateway.warehouse.Locks(), holds) {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "%s cannot run inside a transaction block", what)
	}
	return x.checkWritable(what)
}

func (x *execution) inform(format string, args ...any) {
	x.notice(sqlerr.New(sqlerr.SuccessfulCompletion, format, args...))
}

// moveTable runs ALTER TABLE ... MOVE TO.
func (x *execution) moveTable() (*Result, error) {
	s := x.syntax.(*sql.MoveTable)
	if err := x.checkStandalone("ALTER TABLE ... MOVE TO"); err != nil {
		return nil, err
	}
	env := x.plannerEnv(x.tx.Catalog(), x.started)
	t, err := planner.FindTable(env, s.Table)
	if s.MissingOK && sqlerr.Is(err, sqlerr.UndefinedTable) {
		x.inform("%v, skipping", err)
		return done("ALTER TABLE"), nil
	}
	if err != nil {
		return nil, err
	}
	if t.Temporary {
		return nil, sqlerr.Unsupported("moving a temporary table")
	}
	var notices []*sqlerr.Error
	agent, _ := x.scope.current.Get("application_name")
	err = x.gateway.warehouse.Move(x.ctx, move.Request{
		Table: t,
		Define: func(old *catalog.Table) (catalog.Table, error) {
			d, err := define.MoveTable(env, old, s)
			if err != nil {
				return catalog.Table{}, err
			}
			notices = d.Notices
			return d.Table, nil
		},
		Options:     txn.Options{User: x.login.User, Role: x.role, Host: x.login.Host, Agent: agent.Value},
		LockTimeout: x.scope.current.LockTimeout,
		Report: func(p move.Progress) {
			const megabyte = 1 << 20
			next := ""
			if p.Switching {
				next = "; pausing writes to copy the rest and switch"
			}
			x.inform("moving table %q: copied %d of %d files, %.1f of %.1f MB%s", t.Name,
				p.Files, p.TotalFiles, float64(p.Bytes)/megabyte, float64(p.TotalBytes)/megabyte, next)
		},
	})
	if sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		// To a client, an ordinary error would say that the table has not moved.
		x.client.Terminate(sqlerr.From(err))
	}
	if err != nil {
		return nil, err
	}
	for _, notice := range notices {
		x.notice(notice)
	}
	return done("ALTER TABLE"), nil
}

// takeOver runs ALTER SYSTEM TAKE OVER LOCATIONS.
func (x *execution) takeOver() (*Result, error) {
	if err := x.checkStandalone("ALTER SYSTEM"); err != nil {
		return nil, err
	}
	outcomes, err := x.gateway.warehouse.TakeOver(x.ctx)
	var failed int
	for _, o := range outcomes {
		switch {
		case o.Err != nil:
			failed++
			x.warn(sqlerr.New(sqlerr.Warning, "could not take over location %q: %v", o.Location, o.Err))
		case o.Forgotten:
			x.inform("location %q has no table here; any files in it are left as they are", o.Location)
		case o.SetAside != "":
			x.warn(sqlerr.New(sqlerr.Warning, "took over location %q, and moved files that have no record here to %q", o.Location, o.SetAside).
				WithDetail("They are from writes that were interrupted, or that the original committed after the copy was made."))
		default:
			x.inform("took over location %q", o.Location)
		}
	}
	if err == nil && failed > 0 {
		err = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%d of %d locations could not be taken over", failed, len(outcomes)).
			WithDetail("They stay read-only. The others have been taken over.")
	}
	return done("ALTER SYSTEM"), err
}
