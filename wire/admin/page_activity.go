package admin

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/txn"
	"acidgate/exec/syscat"
	"acidgate/sql"
)

const (
	maxStatements = 50
	// maxWaiters bounds the rows under each blocker, and maxBlockers the blockers.
	maxWaiters, maxBlockers = 10, 10
	maxIndent               = 4
)

// activity is what the sessions are doing.
type activity struct {
	Sessions, Running, Waiting int
	// Statements are the sessions that run one or hold a transaction open, longest first.
	Statements excerpt[*actor]
	// Blockers hold others up and wait for nobody, those with the most waiters first.
	Blockers excerpt[blocker]
}

// actor is a session, or a transaction that has none.
type actor struct {
	// PID is 0 for the transaction of a metastore client, or of the server itself.
	PID                     int32
	Transaction             txn.ID
	User, Application, Host string
	// State is running, waiting, or as pg_stat_activity has it. For is how long the statement or the idleness has lasted.
	State string
	For   time.Duration
	query string

	// Wants and On are what it waits for, and Behind whom.
	Wants, On string
	Behind    *actor
	// Indent is its depth under a blocker.
	Indent int
}

// Text is the statement, or the last one, without what may be secret.
func (a *actor) Text() string { return sql.Redact(a.query) }

// Tone is the colour of the state.
func (a *actor) Tone() string {
	return cmp.Or(map[string]string{"running": "good", "waiting": "warn"}[a.State], "plain")
}

type blocker struct {
	*actor
	// Holds counts all that wait for it, directly or not. Waiters are in depth-first order.
	Holds   int
	Waiters excerpt[*actor]
}

func describeActivity(backends map[int32]syscat.Backend, txns []txn.Info, locks []txn.LockInfo, names catalog.Reader, now time.Time) activity {
	a, actors := activity{Sessions: len(backends)}, map[txn.ID]*actor{}
	for _, t := range txns {
		actors[t.ID] = &actor{Transaction: t.ID, User: t.User, Application: t.Agent, Host: t.Host, State: "open", For: now.Sub(t.Started)}
	}
	var busy []*actor
	for pid, b := range backends {
		s := &actor{PID: pid, Transaction: b.Transaction, User: b.User, Application: b.Application, Host: b.Host, State: b.State, For: now.Sub(b.StateStart), query: b.Query}
		if b.State == syscat.Active {
			s.State, s.For = "running", now.Sub(b.QueryStart)
			a.Running++
		} else if b.Transaction == 0 {
			continue
		}
		busy, actors[b.Transaction] = append(busy, s), s
	}
	slices.SortFunc(busy, longestFirst)

	behind := map[*actor][]*actor{}
	for _, l := range locks {
		waiter, holder := actors[txn.ID(l.Txn)], actors[txn.ID(l.BlockedByTxn)]
		if !l.Waiting || waiter == nil || holder == nil || l.BlockedByTxn == 0 {
			continue
		}
		if waiter.Behind == nil {
			waiter.State, waiter.Behind, behind[holder] = "waiting", holder, append(behind[holder], waiter)
			a.Waiting++
		}
		// A request lists its database before its table, and that before its partitions.
		if on := resourceName(names, l.Resource); len(on) > len(waiter.On) {
			waiter.Wants, waiter.On = lockName(l.Type), on
		}
	}
	a.Statements, a.Blockers = firstOf(busy, maxStatements), firstOf(findBlockers(behind), maxBlockers)
	return a
}

func longestFirst(a, b *actor) int {
	return cmp.Or(cmp.Compare(b.For, a.For), cmp.Compare(a.Transaction, b.Transaction))
}

// findBlockers needs no guard against cycles: each waiter is behind one actor, and a root behind none.
func findBlockers(behind map[*actor][]*actor) (blockers []blocker) {
	for _, root := range slices.SortedFunc(maps.Keys(behind), longestFirst) {
		if root.Behind != nil {
			continue
		}
		var waiters []*actor
		var visit func(holder *actor)
		visit = func(holder *actor) {
			for _, w := range slices.SortedFunc(slices.Values(behind[holder]), longestFirst) {
				w.Indent, waiters = min(holder.Indent+1, maxIndent), append(waiters, w)
				visit(w)
			}
		}
		visit(root)
		blockers = append(blockers, blocker{root, len(waiters), firstOf(waiters, maxWaiters)})
	}
	slices.SortStableFunc(blockers, func(a, b blocker) int { return cmp.Compare(b.Holds, a.Holds) })
	return blockers
}

func lockName(kind string) string {
	if kind == lock.RowType {
		return "a row of"
	}
	return strings.ToLower(strings.ReplaceAll(kind, "_", " ")) + " lock on"
}

func resourceName(names catalog.Reader, r lock.Resource) string {
	name := r.Database
	if c := names.CatalogByID(r.Catalog); c != nil {
		name = databaseName(c.Name, r.Database)
	}
	if r.Table != "" {
		name += "." + r.Table
	}
	if r.Partition != "" {
		name += " (" + r.Partition + ")"
	}
	return name
}

// databaseName leaves the default catalog out.
func databaseName(catalogName, database string) string {
	if catalogName == catalog.DefaultCatalog {
		return database
	}
	return catalogName + "." + database
}
