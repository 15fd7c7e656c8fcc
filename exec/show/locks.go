package show

import (
	"context"

	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/types"
)

// Locks runs SHOW LOCKS.
func (e *Env) Locks(_ context.Context, stmt *sql.ShowLocks) (types.Batch, error) {
	var of syscat.LockSubject
	var err error
	if stmt.Database != nil {
		of.Database, err = planner.FindDatabase(e.Planner, stmt.Database.Catalog, stmt.Database.Name)
	} else if stmt.Table != nil {
		if of.Table, err = planner.FindTable(e.Planner, stmt.Table); err != nil {
			return types.Batch{}, err
		}
		of.Database = e.Planner.Catalog.DatabaseByID(of.Table.Database)
		of.Partition, err = define.PartitionFilter(e.Planner, of.Table, stmt.Partition)
	}
	if err != nil {
		return types.Batch{}, err
	}
	return syscat.LocksOn(of).Read(e.System)
}
