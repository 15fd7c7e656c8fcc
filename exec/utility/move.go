package utility

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/move"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Move runs ALTER TABLE ... MOVE TO.
func (e *Env) Move(ctx context.Context, s *sql.MoveTable) error {
	if err := e.checkStandalone("ALTER TABLE ... MOVE TO"); err != nil {
		return err
	}
	t, err := planner.FindTable(e.Planner, s.Table)
	if s.MissingOK && sqlerr.Is(err, sqlerr.UndefinedTable) {
		e.inform("%v, skipping", err)
		return nil
	}
	if err != nil {
		return err
	}
	if t.Temporary {
		return sqlerr.Unsupported("moving a temporary table")
	}
	var notices []*sqlerr.Error
	err = e.System.Warehouse.Move(ctx, move.Request{
		Table: t,
		Define: func(old *catalog.Table) (catalog.Table, error) {
			d, err := define.MoveTable(e.Planner, old, s)
			if err != nil {
				return catalog.Table{}, err
			}
			notices = d.Notices
			return d.Table, nil
		},
		Options:     e.Owner,
		LockTimeout: e.LockTimeout,
		Report: func(p move.Progress) {
			const megabyte = 1 << 20
			next := ""
			if p.Switching {
				next = "; pausing writes to copy the rest and switch"
			}
			e.inform("moving table %q: copied %d of %d files, %.1f of %.1f MB%s", t.Name,
				p.Files, p.TotalFiles, float64(p.Bytes)/megabyte, float64(p.TotalBytes)/megabyte, next)
		},
	})
	if sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		// To a client, an ordinary error would say that the table has not moved.
		e.Client.Terminate(sqlerr.From(err))
	}
	if err != nil {
		return err
	}
	for _, notice := range notices {
		e.Notify("NOTICE", notice)
	}
	return nil
}

// TakeOver runs ALTER SYSTEM TAKE OVER LOCATIONS.
func (e *Env) TakeOver(ctx context.Context, _ *sql.TakeOver) error {
	if err := e.checkStandalone("ALTER SYSTEM"); err != nil {
		return err
	}
	outcomes, err := e.System.Warehouse.TakeOver(ctx)
	var failed int
	for _, o := range outcomes {
		switch {
		case o.Err != nil:
			failed++
			e.Notify("WARNING", sqlerr.New(sqlerr.Warning, "could not take over location %q: %v", o.Location, o.Err))
		case o.Forgotten:
			e.inform("location %q has no table here; any files in it are left as they are", o.Location)
		case o.SetAside != "":
			e.Notify("WARNING", sqlerr.New(sqlerr.Warning, "took over location %q, and moved files that have no record here to %q", o.Location, o.SetAside).
				WithDetail("They are from writes that were interrupted, or that the original committed after the copy was made."))
		default:
			e.inform("took over location %q", o.Location)
		}
	}
	if err == nil && failed > 0 {
		err = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%d of %d locations could not be taken over", failed, len(outcomes)).
			WithDetail("They stay read-only. The others have been taken over.")
	}
	return err
}
