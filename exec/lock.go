package exec

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// lock checks that the session may run the plan, takes its locks, and then its snapshot.
func (x *execution) lock(p *plan.Statement) error {
	if err := x.permit(p); err != nil {
		return err
	}
	return x.acquireFor(p, accesses(p))
}

func (x *execution) acquire(all []txn.Access) error {
	for _, a := range all {
		if err := x.checkTxnManager(a.Table); err != nil {
			return err
		}
	}
	if err := x.statement.Lock(x.ctx, all...); err != nil {
		return err
	}
	x.statement.Snapshot()
	return nil
}

func (x *execution) permit(p *plan.Statement) error {
	w := p.Write
	switch {
	case w == nil && slices.ContainsFunc(p.RowLocks, func(l plan.RowLock) bool { return !l.Table.Temporary }):
		return x.checkWritable("SELECT FOR UPDATE")
	case w == nil:
		return nil
	case w.Verb == "COPY" && w.Table.Temporary:
		return nil
	case w.Verb == "COPY":
		return x.checkWritable("COPY FROM")
	case w.Inserts && !x.scope.current.DynamicPartitions && len(w.StaticPartition) < w.Table.PartitionColumns:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `cannot take partition values of table "%s" from the rows: dynamic partitioning is disabled`, w.Name).
			WithHint("Give each value in a PARTITION clause, or SET hive.exec.dynamic.partition=true.")
	case w.Table.Temporary:
		return nil
	}
	return x.checkWritable(w.Verb)
}

// checkTxnManager refuses a transactional table, as Hive does, to a session that has turned transactions off.
func (x *execution) checkTxnManager(t *catalog.Table) error {
	if values := x.scope.current; !t.Transactional || values.TxnManager && values.Concurrency {
		return nil
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `cannot use transactional table "%s" without a transaction manager that supports it`, planner.QualifiedName(x.env.Catalog, t)).
		WithHint("SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager and hive.support.concurrency=true.")
}

// permitRemoval applies checkTxnManager to the DDL that removes rows, which has no plan.
func (x *execution) permitRemoval() error {
	var names []*pg.RangeVar
	switch stmt := x.syntax.(type) {
	case *sql.Truncate:
		names = stmt.Tables
	case *sql.DropPartitions:
		names = []*pg.RangeVar{stmt.Table}
	case *sql.Drop:
		names = stmt.Names
	}
	for _, name := range names {
		// What becomes of a table that is not there is for the statement to say.
		if t, _ := planner.FindTable(x.env, name); t != nil {
			if err := x.checkTxnManager(t); err != nil {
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
		if slices.ContainsFunc(p.RowLocks, func(l plan.RowLock) bool { return l.Table.ID == scan.Table.ID }) {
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
func (x *execution) lockTables() (*Result, error) {
	stmt := x.syntax.(*sql.Lock)
	if !x.inBlock() {
		return nil, needsBlock("LOCK TABLE")
	}
	return x.attempt("LOCK TABLE", func() (*Result, error) {
		var all []txn.Access
		for _, name := range stmt.Tables {
			t, err := planner.FindTable(x.env, name)
			if err != nil {
				return nil, err
			}
			spec, err := define.PartitionFilter(x.env, t, stmt.Partition)
			if err != nil {
				return nil, err
			}
			all = x.appendWithSources(all, txn.Access{Table: t, Intent: lockIntents[stmt.Mode], Filters: spec.Filters(t), NoWait: stmt.NoWait})
		}
		return done("LOCK TABLE"), x.statement.Lock(x.ctx, all...)
	})
}

// appendWithSources adds an access, and the same to all that it reads if it is to a view.
func (x *execution) appendWithSources(all []txn.Access, a txn.Access) []txn.Access {
	if slices.ContainsFunc(all, func(other txn.Access) bool { return other.Table.ID == a.Table.ID }) {
		return all
	}
	all = append(all, a)
	if view := a.Table.View; view != nil {
		for _, id := range view.Relations {
			if a.Table = x.env.Catalog.TableByID(id); a.Table != nil {
				all = x.appendWithSources(all, a)
			}
		}
	}
	return all
}

func (x *execution) showLocks() (*Result, error) {
	stmt := x.syntax.(*sql.ShowLocks)
	x.env = x.judgedEnv()
	var of syscat.LockSubject
	var err error
	if stmt.Database != nil {
		of.Database, err = planner.FindDatabase(x.env, stmt.Database.Catalog, stmt.Database.Name)
	} else if stmt.Table != nil {
		if of.Table, err = planner.FindTable(x.env, stmt.Table); err != nil {
			return nil, err
		}
		of.Database = x.env.Catalog.DatabaseByID(of.Table.Database)
		of.Partition, err = define.PartitionFilter(x.env, of.Table, stmt.Partition)
	}
	if err != nil {
		return nil, err
	}
	rows, err := syscat.LocksOn(of).Read(x.systemEnv())
	return listing("SHOW", syscat.Locks.Columns(), rows), err
}

func (x *execution) showTransactions() (*Result, error) {
	rows, err := syscat.Transactions.Read(x.systemEnv())
	return listing("SHOW", syscat.Transactions.Columns(), rows), err
}

func (x *execution) abortTransactions() (*Result, error) {
	ids := x.syntax.(*sql.AbortTransactions).IDs
	if err := x.mayAbort(ids); err != nil {
		return nil, err
	}
	for _, id := range ids {
		if !x.gateway.warehouse.Abort(txn.ID(id)) {
			x.warn(sqlerr.New(sqlerr.Warning, "transaction %d was not aborted: it is not open, or is already committing", id))
		}
	}
	return done("ABORT TRANSACTIONS"), nil
}
