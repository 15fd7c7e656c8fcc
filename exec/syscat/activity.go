package syscat

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Activity is the sessions that pg_stat_activity lists. The zero Activity has
// none. It is safe for concurrent use.
type Activity struct {
	mu       sync.Mutex
	backends map[int32]*ShownBackend
}

// Backend is what other sessions may know of a session, and do to it.
type Backend struct {
	Catalog, User, Host, Application string
	Role                             catalog.RoleID
	// State is as PostgreSQL spells it.
	State, Query string
	// AwaitsAdmission says that its query waits for the engine's memory.
	AwaitsAdmission bool
	// Transaction and its start are zero between transactions.
	Transaction                                       txn.ID
	Started, TransactionStart, QueryStart, StateStart time.Time
	// Life ends with the transaction, also if something else than the session aborts it.
	Life context.Context
	// Running, which is nil between statements, and Terminate may be used from any goroutine.
	Running   Canceler
	Terminate func(reason *sqlerr.Error)
}

// Some of the States of a session.
const (
	Active            = "active"
	IdleInTransaction = "idle in transaction"
	IdleInAborted     = "idle in transaction (aborted)"
)

// Canceler is a statement that runs.
type Canceler interface{ Cancel(reason error) }

// ShownBackend is what a session has last said of itself.
type ShownBackend struct {
	mu      sync.Mutex
	backend Backend
}

// Set replaces it.
func (s *ShownBackend) Set(b *Backend) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backend = *b
}

// Add makes room for a session, which is listed once it has a State.
func (a *Activity) Add(pid int32) *ShownBackend {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.backends == nil {
		a.backends = map[int32]*ShownBackend{}
	}
	a.backends[pid] = new(ShownBackend)
	return a.backends[pid]
}

// Remove forgets a session.
func (a *Activity) Remove(pid int32) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.backends, pid)
}

// All returns the sessions by their process ids.
func (a *Activity) All() map[int32]Backend {
	a.mu.Lock()
	defer a.mu.Unlock()
	all := make(map[int32]Backend, len(a.backends))
	for pid, shown := range a.backends {
		shown.mu.Lock()
		b := shown.backend
		shown.mu.Unlock()
		// An idle session learns of an abort only with its client's next message.
		if b.State == IdleInTransaction && b.Life.Err() != nil {
			b.State, b.TransactionStart = IdleInAborted, time.Time{}
		}
		if b.State != "" {
			all[pid] = b
		}
	}
	return all
}

func init() {
	systemView(pgCatalog, "pg_stat_activity", `datid oid, datname name, pid int4, leader_pid int4, usesysid oid, usename name,
		application_name text, client_addr text, client_hostname text, client_port int4, backend_start timestamptz,
		xact_start timestamptz, query_start timestamptz, state_change timestamptz, wait_event_type text, wait_event text,
		state text, backend_xid xid, backend_xmin xid, query_id int8, query text, backend_type text`, listActivity)
	// The gateway keeps none of the counters, which are NULL.
	systemView(pgCatalog, "pg_stat_database", `datid oid, datname name, numbackends int4, xact_commit int8, xact_rollback int8,
		blks_read int8, blks_hit int8, tup_returned int8, tup_fetched int8, tup_inserted int8, tup_updated int8, tup_deleted int8,
		conflicts int8, temp_files int8, temp_bytes int8, deadlocks int8, checksum_failures int8, checksum_last_failure timestamptz,
		blk_read_time float8, blk_write_time float8, session_time float8, active_time float8, idle_in_transaction_time float8,
		sessions int8, sessions_abandoned int8, sessions_fatal int8, sessions_killed int8, stats_reset timestamptz`,
		func(o *Objects, add func(row)) {
			sessions := map[string]int{}
			for _, b := range o.of.Activity.All() {
				sessions[b.Catalog]++
			}
			for _, c := range o.env.Catalog.Catalogs() {
				add(row{"datid": num(c.ID.OID()), "datname": str(c.Name), "numbackends": num(sessions[c.Name])})
			}
		})
	signal("pg_cancel_backend", func(b Backend) {
		if b.Running != nil {
			b.Running.Cancel(sqlerr.New(sqlerr.QueryCanceled, "canceling statement due to user request"))
		}
	})
	signal("pg_terminate_backend", func(b Backend) {
		b.Terminate(sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command"))
	})
}

// signal defines a function that acts on a session, and says whether there is one with that id.
func signal(name string, act func(Backend)) {
	scalar(name+"(int4) bool", func(o *Objects, args []types.Value) (types.Value, error) {
		b, found := o.of.Activity.All()[int32(args[0].Int())]
		if found && !o.env.Subject.MaySignal(o.env.Catalog.RoleByID(b.Role)) {
			return types.Null, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to signal process %d", args[0].Int()).
				WithDetail("That takes the privileges of its role or of pg_signal_backend, and for an administrator's process an administrator.")
		}
		if found {
			act(b)
		}
		return flag(found), nil
	}).MarkEffect()
}

func listActivity(o *Objects, add func(row)) {
	at := func(t time.Time) types.Value { return ifFound(!t.IsZero(), num(t.UnixMicro())) }
	waiting := map[txn.ID]bool{}
	for _, l := range o.env.Warehouse.Locks() {
		if l.Acquired.IsZero() {
			waiting[txn.ID(l.Txn)] = true
		}
	}
	backends := o.of.Activity.All()
	for _, pid := range slices.Sorted(maps.Keys(backends)) {
		b := backends[pid]
		oid, _ := o.findCatalog(b.Catalog)
		r := row{
			"datid": num(oid), "datname": str(b.Catalog), "pid": num(pid), "usesysid": num(b.Role), "usename": str(b.User),
			"application_name": str(b.Application), "query": str("<insufficient privilege>"),
		}
		if !o.env.mayWatch(b.Role) {
			add(r)
			continue
		}
		maps.Copy(r, row{
			"client_addr": nonEmpty(b.Host), "backend_start": at(b.Started), "xact_start": at(b.TransactionStart),
			"query_start": at(b.QueryStart), "state_change": at(b.StateStart), "state": str(b.State), "query": str(b.Query),
			"backend_type": str("client backend"),
		})
		switch {
		case b.AwaitsAdmission:
			r["wait_event_type"], r["wait_event"] = str("IPC"), str("Admission")
		case b.State != Active:
			r["wait_event_type"], r["wait_event"] = str("Client"), str("ClientRead")
		case waiting[b.Transaction]:
			r["wait_event_type"], r["wait_event"] = str("Lock"), str("relation")
		}
		add(r)
	}
}
