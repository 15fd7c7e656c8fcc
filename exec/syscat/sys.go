package syscat

import (
	"slices"
	"time"

	"acidgate/acid"
	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/table/hive"
	"acidgate/acid/txn"
	"acidgate/planner/define"
)

// Transactions is sys.transactions and SHOW TRANSACTIONS.
var Transactions = relationOf(func(env Env) []txn.Info {
	return slices.DeleteFunc(env.Warehouse.Transactions(), func(t txn.Info) bool { return !env.mayWatch(t.Role) })
}, []column[txn.Info]{
	id("transaction_id", func(t txn.Info) int64 { return int64(t.ID) }),
	text("state", func(t txn.Info) string { return t.State }),
	instant("started_time", func(t txn.Info) time.Time { return t.Started }),
	instant("last_heartbeat_time", func(t txn.Info) time.Time { return t.LastHeartbeat }),
	text("user_name", func(t txn.Info) string { return t.User }),
	text("hostname", func(t txn.Info) string { return t.Host }),
})

// Locks is sys.locks.
var Locks = LocksOn(LockSubject{})

var lockColumns = []column[txn.LockInfo]{
	id("lock_id", func(l txn.LockInfo) int64 { return int64(l.ID) }),
	text("database_name", func(l txn.LockInfo) string { return l.Database }),
	text("table_name", func(l txn.LockInfo) string { return l.Table }),
	text("partition_name", func(l txn.LockInfo) string { return l.Partition }),
	text("state", func(l txn.LockInfo) string { return l.State() }),
	id("blocked_by", func(l txn.LockInfo) int64 { return int64(l.BlockedBy) }),
	text("type", func(l txn.LockInfo) string { return l.Type }),
	id("transaction_id", func(l txn.LockInfo) int64 { return l.Txn }),
	instant("last_heartbeat", func(l txn.LockInfo) time.Time { return l.LastHeartbeat }),
	instant("acquired_at", func(l txn.LockInfo) time.Time { return l.Acquired }),
	text("user_name", func(l txn.LockInfo) string { return l.User }),
	text("hostname", func(l txn.LockInfo) string { return l.Host }),
	text("agent_info", func(l txn.LockInfo) string { return l.Agent }),
}

// LockSubject is what SHOW LOCKS asks about. Each part that is set narrows the one before.
type LockSubject struct {
	Database  *catalog.Database
	Table     *catalog.Table
	Partition define.PartitionSpec
}

// LocksOn returns the locks, and the waits, that bear on a subject.
func LocksOn(subject LockSubject) *Relation {
	return relationOf(func(env Env) []txn.LockInfo {
		return slices.DeleteFunc(env.visibleLocks(), func(l txn.LockInfo) bool { return !subject.includes(l) })
	}, lockColumns)
}

// visibleLocks returns the locks of the roles that the subject may watch, and those
// on what it may read. A partition's name is made of values, so the locks on the
// partitions of a table that it may not read show as one on the table.
func (env Env) visibleLocks() (locks []txn.LockInfo) {
	seesAll, seen := env.Subject.ActsAs(catalog.ReadAllStats), map[lock.Info]bool{}
	for _, l := range env.Warehouse.Locks() {
		if !seesAll && !env.reads(l) {
			l.Partition = ""
			key := onTable(l)
			if !env.mayWatch(l.Role) || seen[key] {
				continue
			}
			seen[key] = true
		}
		locks = append(locks, l)
	}
	return locks
}

// onTable returns what a lock has in common with its like on other partitions.
func onTable(l txn.LockInfo) lock.Info {
	l.Partition = ""
	return lock.Info{Resource: l.Resource, Type: l.Type, Txn: l.Txn, Waiting: l.Waiting}
}

func (env Env) mayWatch(role catalog.RoleID) bool {
	return env.Subject.MayWatch(env.Catalog.RoleByID(role))
}

// reads reports whether the subject may read the table that a lock is on.
func (env Env) reads(l txn.LockInfo) bool {
	db := env.Catalog.Database(l.Catalog, l.Database)
	if db == nil {
		return false
	}
	t := env.Catalog.Table(db.ID, l.Table)
	return t != nil && env.Subject.Reads(t.ID)
}

// readable lists the tables of a database that the subject may read.
func (env Env) readable(db *catalog.Database) []*catalog.Table {
	return slices.DeleteFunc(env.Catalog.Tables(db.ID), func(t *catalog.Table) bool { return !env.Subject.Reads(t.ID) })
}

func (s LockSubject) includes(l txn.LockInfo) bool {
	switch {
	case s.Database == nil:
		return true
	case l.Catalog != s.Database.Catalog || l.Database != s.Database.Name:
		return false
	case s.Table == nil:
		return true
	case l.Table != s.Table.Name:
		return false
	case l.Partition == "" || len(s.Partition.Columns) == 0:
		return true
	}
	key, err := hive.ParsePartition(s.Table, l.Partition)
	return err == nil && s.Partition.Matches(s.Table, key)
}

type file struct {
	database, table string
	acid.FileInfo
}

var files = fallibleRelationOf(listFiles, []column[file]{
	text("database_name", func(f file) string { return f.database }),
	text("table_name", func(f file) string { return f.table }),
	text("partition_name", func(f file) string { return f.Partition }),
	number("bucket", func(f file) int64 { return int64(f.Bucket) }),
	text("kind", func(f file) string { return string(f.Kind) }),
	text("path", func(f file) string { return f.Path }),
	number("row_count", func(f file) int64 { return f.Rows }),
	number("bytes", func(f file) int64 { return f.Size }),
	text("state", func(f file) string {
		if f.Obsolete {
			return "obsolete"
		}
		return "current"
	}),
})

func listFiles(env Env) ([]file, error) {
	var all []file
	for _, db := range env.Catalog.Databases(env.Home) {
		for _, t := range env.readable(db) {
			files, err := env.Warehouse.AllFiles(t)
			if err != nil {
				return nil, err
			}
			for _, f := range files {
				all = append(all, file{db.Name, t.Name, f})
			}
		}
	}
	return all, nil
}
