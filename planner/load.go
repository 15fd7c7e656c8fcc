package planner

import (
	"acidgate/planner/plan"
	"acidgate/sql"
)

// PlanLoad plans the insert of rows that LOAD DATA has read from a file. They
// hold the table's columns at those places.
func PlanLoad(env *Env, stmt *sql.LoadData, places []int) (*plan.Statement, error) {
	b := newBinder(env)
	return guarded(func() *plan.Statement {
		t := b.target("INSERT", stmt.Table.Node())
		t.write.Overwrite = stmt.Overwrite
		b.partitionClause(b.rootScope(), t, stmt.Partition)
		return b.finish(b.insertInput(t, places, nil))
	})
}
