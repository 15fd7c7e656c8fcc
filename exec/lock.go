package exec

import (
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/exec/authorize"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// locker takes a statement's locks, if the session may do what they are for.
type locker struct {
	tx        *transaction
	statement *txn.Statement
	env       *planner.Env
	vars      *variables
}

// lock checks that the session may run the plan, takes its locks, and then its snapshot.
func (l locker) lock(ctx context.Context, p *plan.Statement) error {
	return l.lockReady(ctx, newReadyPlan(p), nil)
}

// lockReady is lock for a plan whose privileges need checking only once, while the catalog is the one that it was bound to.
func (l locker) lockReady(ctx context.Context, p *readyPlan, bound catalog.Reader) error {
	if err := l.permit(p.Statement); err != nil {
		return err
	}
	return l.acquireFor(ctx, p, bound)
}

// lockToRead is lock for a plan that is only looked at.
func (l locker) lockToRead(ctx context.Context, p *plan.Statement) error {
	ready := newReadyPlan(p)
	for i := range ready.accesses {
		ready.accesses[i].Intent = txn.Read
	}
	return l.acquireFor(ctx, ready, nil)
}

// acquireFor takes a plan's locks, if the session may run it. Privileges may be
// revoked during the wait, so they are checked after it as well.
func (l locker) acquireFor(ctx context.Context, p *readyPlan, bound catalog.Reader) error {
	if !p.authorized {
		if err := authorize.Plan(l.env.Catalog, l.env.Subject, p.Statement); err != nil {
			return err
		}
		p.authorized = true
	}
	if err := l.acquire(ctx, p.accesses); err != nil {
		return err
	}
	if now := l.statement.Catalog(); now != bound {
		return authorize.Plan(now, l.vars.subject(now), p.Statement)
	}
	return nil
}

func (l locker) acquire(ctx context.Context, all []txn.Access) error {
	for _, a := range all {
		if err := l.checkTxnManager(a.Table); err != nil {
			return err
		}
	}
	if err := l.statement.Lock(ctx, all...); err != nil {
		return err
	}
	l.statement.Snapshot()
	return nil
}

func (l locker) permit(p *plan.Statement) error {
	w := p.Write
	switch {
	case w == nil && slices.ContainsFunc(p.RowLocks, func(r plan.RowLock) bool { return !r.Table.Temporary }):
		return l.tx.checkWritable("SELECT FOR UPDATE")
	case w == nil:
		return nil
	case w.Verb == "COPY" && w.Table.Temporary:
		return nil
	case w.Verb == "COPY":
		return l.tx.checkWritable("COPY FROM")
	case w.Inserts && !l.vars.current.DynamicPartitions && len(w.StaticPartition) < w.Table.PartitionColumns:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `cannot take partition values of table "%s" from the rows: dynamic partitioning is disabled`, w.Name).
			WithHint("Give each value in a PARTITION clause, or SET hive.exec.dynamic.partition=true.")
	case w.Table.Temporary:
		return nil
	}
	return l.tx.checkWritable(w.Verb)
}

// checkTxnManager refuses a transactional table, as Hive does, to a session that has turned transactions off.
func (l locker) checkTxnManager(t *catalog.Table) error {
	if values := l.vars.current; !t.Transactional || values.TxnManager && values.Concurrency {
		return nil
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `cannot use transactional table "%s" without a transaction manager that supports it`, planner.QualifiedName(l.env.Catalog, t)).
		WithHint("SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager and hive.support.concurrency=true.")
}

// permitRemoval applies checkTxnManager to the DDL that removes rows, which has no plan.
func (l locker) permitRemoval(stmt sql.Statement) error {
	var names []*sql.RelationName
	switch stmt := stmt.(type) {
	case *sql.Truncate:
		names = stmt.Tables
	case *sql.DropPartitions:
		names = []*sql.RelationName{stmt.Table}
	case *sql.Drop:
		names = stmt.Names
	}
	for _, name := range names {
		// What becomes of a table that is not there is for the statement to say.
		if t, _ := planner.FindTable(l.env, name); t != nil {
			if err := l.checkTxnManager(t); err != nil {
				return err
			}
		}
	}
	return nil
}

// accesses lists what a plan does to each table.
func accesses(p *plan.Statement) []txn.Access {
	var all []txn.Access
	w := p.Write
	if w != nil {
		target := txn.Access{Table: w.Table, Intent: txn.Write}
		switch {
		case w.Overwrite:
			target.Intent, target.Partition = txn.Exclusive, w.StaticPartition
		case w.Verb == "MERGE" && w.Inserts:
			target.Intent = txn.Merge
		case w.Conflict != nil && w.Conflict.Update != nil:
			// The row that it updates may lie in any partition.
		case w.Inserts:
			target.Partition = w.StaticPartition
		case w.Target != nil:
			target.Filters = w.Target.Filters
		}
		all = append(all, target)
	}
	for _, scan := range p.Scans {
		if scan.Table == nil || w != nil && scan == w.Target {
			continue
		}
		if scan.Past != nil {
			all = append(all, txn.Access{Table: scan.Past.Current, Intent: txn.Read})
			continue
		}
		a := txn.Access{Table: scan.Table, Intent: txn.Read, Filters: scan.Filters}
		if slices.ContainsFunc(p.RowLocks, func(r plan.RowLock) bool { return r.Table.ID == scan.Table.ID }) {
			a.Intent = txn.Write
		}
		all = append(all, a)
	}
	for _, view := range p.Views {
		all = append(all, txn.Access{Table: view, Intent: txn.Read})
	}
	return all
}

var lockIntents = map[sql.LockMode]txn.Intent{
	sql.SharedRead: txn.Read, sql.SharedWrite: txn.Write, sql.ExclWrite: txn.Merge, sql.Exclusive: txn.Exclusive,
}

// lockTables runs LOCK TABLE. It takes no snapshot, so that a transaction that
// starts with it sees all that was committed before the lock was granted.
func lockTables(x *execution, s *sql.Lock) (*Result, error) {
	if !x.session.block.isOpen() {
		return nil, needsBlock("LOCK TABLE")
	}
	return x.attempts("LOCK TABLE", func(a *attempt) (*Result, error) {
		var all []txn.Access
		for _, name := range s.Tables {
			t, err := planner.FindTable(a.env, name)
			if err != nil {
				return nil, err
			}
			spec, err := define.PartitionFilter(a.env, t, s.Partition)
			if err != nil {
				return nil, err
			}
			all = a.locker().appendWithSources(all, txn.Access{Table: t, Intent: lockIntents[s.Mode], Filters: spec.Filters(t), NoWait: s.NoWait})
		}
		return done("LOCK TABLE"), a.statement.Lock(a.ctx, all...)
	})
}

// appendWithSources adds an access, and the same to all that it reads if it is to a view.
func (l locker) appendWithSources(all []txn.Access, a txn.Access) []txn.Access {
	if slices.ContainsFunc(all, func(other txn.Access) bool { return other.Table.ID == a.Table.ID }) {
		return all
	}
	all = append(all, a)
	if a.Table.IsView() {
		for _, id := range a.Table.Reads() {
			if a.Table = l.env.Catalog.TableByID(id); a.Table != nil {
				all = l.appendWithSources(all, a)
			}
		}
	}
	return all
}
