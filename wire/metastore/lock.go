package metastore

import (
	"context"
	"strings"
	"time"

	api "github.com/beltran/gohive/hive_metastore"

	"acidgate/acid/catalog"
	"acidgate/acid/hms"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

// pollTime is how long a call waits before it says WAITING. Trino asks again at once.
const pollTime = 500 * time.Millisecond

func init() {
	serve("lock", (*handler).lock)
	serve("check_lock", func(h *handler, ctx context.Context, a *api.ThriftHiveMetastoreCheckLockArgs, r *api.ThriftHiveMetastoreCheckLockResult) (err error) {
		r.Success, err = h.await(ctx, hms.LockID(a.Rqst.Lockid))
		return err
	})
	// A transaction cannot go on without a lock that it asked for, so it ends.
	serve("unlock", func(h *handler, _ context.Context, a *api.ThriftHiveMetastoreUnlockArgs, _ *api.ThriftHiveMetastoreUnlockResult) error {
		id, err := h.txns.Owner(hms.LockID(a.Rqst.Lockid))
		if err != nil {
			return err
		}
		return h.txns.Abort(id)
	})
	serve("show_locks", (*handler).showLocks)
}

// useOf goes by the operation first, since Trino asks for every lock as SHARED_READ.
func useOf(c *api.LockComponent) hms.Use {
	switch {
	case c.Type == api.LockType_EXCLUSIVE:
		return hms.Exclusive
	case c.OperationType == api.DataOperationType_INSERT:
		return hms.Insert
	case c.OperationType == api.DataOperationType_DELETE:
		return hms.Delete
	case c.OperationType == api.DataOperationType_UPDATE || c.Type != api.LockType_SHARED_READ:
		return hms.Update
	}
	return hms.Read
}

func (h *handler) uses(components []*api.LockComponent) (map[*catalog.Table]hms.Use, error) {
	uses, first := map[*catalog.Table]hms.Use{}, map[catalog.ID]*catalog.Table{}
	for _, c := range components {
		if c.GetTablename() == "" {
			// SHARED_READ on a table keeps its database too.
			if useOf(c) == hms.Read {
				continue
			}
			return nil, sqlerr.Unsupported("locking a database through the metastore")
		}
		t, err := h.findTable(nil, c.Dbname, *c.Tablename)
		if err != nil {
			return nil, err
		}
		if first[t.ID] == nil {
			first[t.ID] = t.Table
		}
		uses[first[t.ID]] = uses[first[t.ID]].With(useOf(c))
	}
	return uses, nil
}

// lock gives a request that names no transaction one of its own, which unlock ends.
func (h *handler) lock(ctx context.Context, a *api.ThriftHiveMetastoreLockArgs, r *api.ThriftHiveMetastoreLockResult) (err error) {
	id := txn.ID(a.Rqst.GetTxnid())
	if id <= 0 {
		if id, err = h.txns.Open(label(a.Rqst.User), label(a.Rqst.Hostname), label(a.Rqst.AgentInfo)); err != nil {
			return err
		}
	}
	uses, err := h.uses(a.Rqst.Component)
	for t := range uses {
		if since, known := h.client.lookUpTime(t, a.Rqst.AgentInfo); known && err == nil {
			err = h.txns.CheckLookUp(t, since)
		}
	}
	if err != nil {
		return h.txns.Refuse(id, err)
	}
	request, err := h.txns.Lock(id, uses)
	if err == nil {
		r.Success, err = h.await(ctx, request)
	}
	return err
}

func (h *handler) await(ctx context.Context, id hms.LockID) (*api.LockResponse, error) {
	reply := &api.LockResponse{Lockid: int64(id), State: api.LockState_WAITING}
	granted, err := h.txns.Await(ctx, id, pollTime)
	if granted {
		reply.State = api.LockState_ACQUIRED
	}
	return reply, err
}

// optional is nil for the zero value.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func millis(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.UnixMilli())
}

// showLocks leaves out waits for rows, for which Hive has no type.
func (h *handler) showLocks(_ context.Context, a *api.ThriftHiveMetastoreShowLocksArgs, r *api.ThriftHiveMetastoreShowLocksResult) error {
	wanted := func(filter, name string) bool { return filter == "" || strings.EqualFold(filter, name) }
	databaseName := a.Rqst.GetDbname()
	if databaseName == catalog.DefaultDatabaseAlias {
		databaseName = catalog.DefaultDatabase
	}
	r.Success = &api.ShowLocksResponse{}
	for _, l := range h.warehouse.Locks() {
		kind, err := api.LockTypeFromString(l.Type)
		if err != nil || !wanted(databaseName, l.Database) || !wanted(a.Rqst.GetTablename(), l.Table) || !wanted(a.Rqst.GetPartname(), l.Partition) ||
			a.Rqst.GetTxnid() > 0 && a.Rqst.GetTxnid() != l.Txn {
			continue
		}
		state, _ := api.LockStateFromString(l.State())
		r.Success.Locks = append(r.Success.Locks, &api.ShowLocksResponseElement{
			Lockid: int64(l.ID), Dbname: l.Database, Tablename: optional(l.Table), Partname: optional(l.Partition), State: state, Type: kind,
			Txnid: &l.Txn, Lastheartbeat: l.LastHeartbeat.UnixMilli(), Acquiredat: millis(l.Acquired),
			User: l.User, Hostname: l.Host, AgentInfo: optional(l.Agent), BlockedByExtId: optional(int64(l.BlockedBy)),
		})
	}
	return nil
}
