package exec

import (
	"slices"

	"acidgate/acid/state"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// resultChanged returns the error for a plan that has other columns than the client was told.
func resultChanged(p *plan.Statement) error {
	if !slices.ContainsFunc(p.Scans, func(s *plan.Scan) bool { return s.Past != nil && s.Table != s.Past.Current }) {
		return errResultChanged
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, "the version that is read has other columns than the statement was described with").
		WithHint("Write the version or time into the statement, in place of a parameter.")
}

// restore runs RESTORE TABLE.
func (a *attempt) restore(stmt *sql.Restore) (*Result, error) {
	p, err := a.plan(stmt)
	if err == nil && !p.Write.Table.Temporary {
		err = a.tx.checkWritable("RESTORE")
	}
	if err == nil {
		err = a.locker().acquireFor(a.ctx, newReadyPlan(p), nil)
	}
	if err == nil {
		err = a.checkOwnRows(p)
	}
	if err == nil {
		err = a.statement.BeginRestore(a.ctx, p.Write.Table, state.Version(p.Scans[0].Past.Version))
	}
	if err != nil {
		return nil, err
	}
	rows, err := a.write(p)
	return done(withCount("RESTORE", rows)), err
}
