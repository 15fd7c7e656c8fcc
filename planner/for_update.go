package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

// lockRows applies FOR UPDATE: the query also yields the identity of each row to claim.
func (b *binder) lockRows(s scope, node *pg.SelectStmt, q *plan.Query) {
	if len(node.LockingClause) == 0 {
		return
	}
	sel := q.Select
	for _, obstacle := range []struct {
		present bool
		name    string
	}{
		{sel.Distinct || len(sel.DistinctOn) > 0, "with DISTINCT clause"},
		{sel.Grouped, "with GROUP BY or aggregate functions"},
		{slices.ContainsFunc(sel.Outputs, func(e plan.Expr) bool { return plan.Contains(e, plan.IsWindow) }), "with window functions"},
		{slices.ContainsFunc(sel.Outputs, func(e plan.Expr) bool { return plan.Contains(e, plan.IsSetReturning) }), "with set-returning functions"},
		{node != b.outermost, "in a subquery, a view or a statement that writes"},
	} {
		if obstacle.present {
			fail(nowhere, sqlerr.FeatureNotSupported, "FOR UPDATE is not allowed %s", obstacle.name)
		}
	}
	for _, locking := range node.LockingClause {
		clause := locking.GetLockingClause()
		if clause.WaitPolicy == pg.LockWaitPolicy_LockWaitSkip {
			unsupported(nowhere, "SKIP LOCKED")
		}
		for _, it := range lockedItems(s, clause) {
			b.lockItem(it, q, clause.WaitPolicy == pg.LockWaitPolicy_LockWaitError)
		}
	}
}

func lockedItems(s scope, clause *pg.LockingClause) []*item {
	if len(clause.LockedRels) == 0 {
		return s.block.items
	}
	var items []*item
	for _, node := range clause.LockedRels {
		name := node.GetRangeVar()
		i := slices.IndexFunc(s.block.items, func(it *item) bool { return it.name == name.Relname })
		if i < 0 {
			fail(name.Location, sqlerr.UndefinedTable, `relation "%s" in FOR UPDATE clause not found in FROM clause`, name.Relname)
		}
		items = append(items, s.block.items[i])
	}
	return items
}

func (b *binder) lockItem(it *item, q *plan.Query, noWait bool) {
	rel := it.relation
	switch {
	case rel.CTE != nil, rel.Functions != nil:
		return
	case rel.Scan == nil || rel.Scan.Table == nil || !rel.Scan.Table.Transactional:
		check(nowhere, sqlerr.Unsupported(`FOR UPDATE of "%s", which is not a transactional table,`, it.name).
			WithHint("Name the tables to lock with FOR UPDATE OF."))
	case rel.Scan.Past != nil:
		check(nowhere, sqlerr.Unsupported(`FOR UPDATE of "%s", which is read from history,`, it.name).
			WithHint("Name the tables to lock with FOR UPDATE OF."))
	case b.nullable[rel]:
		fail(nowhere, sqlerr.FeatureNotSupported, "FOR UPDATE cannot be applied to the nullable side of an outer join")
	}
	b.use(rel.Scan.Table, catalog.Update)
	b.rowLocks = append(b.rowLocks, plan.RowLock{Table: rel.Scan.Table, Identity: len(q.Columns), NoWait: noWait})
	addOutputs(q, identityOf(rel)...)
}
