package syscat

import (
	"maps"
	"slices"

	"acidgate/acid/lock"
	"acidgate/sql/types"
)

// lockModes gives PostgreSQL's mode that excludes what each of Hive's does.
var lockModes = map[string]string{
	lock.SharedRead.String(): "AccessShareLock", lock.SharedWrite.String(): "RowExclusiveLock",
	lock.ExclWrite.String(): "ShareRowExclusiveLock", lock.Exclusive.String(): "AccessExclusiveLock",
}

func init() {
	systemView(pgCatalog, "pg_locks", `locktype text, database oid, relation oid, page int4, tuple int2, virtualxid text,
		transactionid xid, classid oid, objid oid, objsubid int2, virtualtransaction text, pid int4, mode text, granted bool,
		fastpath bool f, waitstart timestamptz`, listLocks)
	scalar("pg_blocking_pids(int4) int4[]", blockingProcesses).Volatile = true
}

// processes returns the process id of each transaction that a session runs.
func (o *Objects) processes() map[int64]int32 {
	pids := map[int64]int32{}
	for pid, b := range o.of.Activity.All() {
		pids[int64(b.Transaction)] = pid
	}
	return pids
}

// listLocks shows the locks on a table's partitions as one on the table.
func listLocks(o *Objects, add func(row)) {
	pids, seen := o.processes(), map[lock.Info]bool{}
	for _, l := range o.env.Warehouse.Locks() {
		key := onTable(l)
		if seen[key] {
			continue
		}
		seen[key] = true
		pid, found := pids[l.Txn]
		r := row{
			"locktype": str("relation"), "database": num(l.Catalog.OID()), "pid": ifFound(found, num(pid)),
			"mode": str(lockModes[l.Type]), "granted": flag(!l.Waiting),
		}
		if l.Type == lock.RowType {
			r["locktype"], r["mode"] = str("tuple"), str("ExclusiveLock")
		}
		db := o.env.Catalog.Database(l.Catalog, l.Database)
		if l.Table == "" {
			r["locktype"], r["classid"], r["objsubid"] = str("object"), num(pgNamespaceOID), num(0)
		}
		// What another transaction has yet to commit has no OID here.
		if db != nil && l.Table == "" {
			r["objid"] = num(db.ID.OID())
		} else if db != nil {
			if t := o.env.Catalog.Table(db.ID, l.Table); t != nil {
				r["relation"] = num(t.ID.OID())
			}
		}
		add(r)
	}
}

func blockingProcesses(o *Objects, args []types.Value) (types.Value, error) {
	pids, blocking := o.processes(), map[int32]bool{}
	for _, l := range o.env.Warehouse.Locks() {
		if pid, found := pids[l.Txn]; found && l.Waiting && int64(pid) == args[0].Int() && l.BlockedByTxn != 0 {
			// As in PostgreSQL, 0 stands for a transaction that has no session.
			blocking[pids[l.BlockedByTxn]] = true
		}
	}
	return types.NewList(listOf(slices.Sorted(maps.Keys(blocking)), num).List()), nil
}
