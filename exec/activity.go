package exec

import (
	"time"

	"acidgate/exec/quota"
	"acidgate/exec/syscat"
	"acidgate/sql/sqlerr"
)

var idleStates = map[byte]string{'I': "idle", 'T': syscat.IdleInTransaction, 'E': syscat.IdleInAborted}

// activity shows a session in pg_stat_activity, and ends it if it stays idle too long.
type activity struct {
	session quota.Session
	shown   *syscat.ShownBackend
	scope   *scope
	// backend is what pg_stat_activity was last told.
	backend syscat.Backend
	idle    *time.Timer
}

func (a *activity) publish(state string, tx *transaction) {
	b := &a.backend
	if state != b.State {
		b.State, b.StateStart = state, time.Now()
	}
	if b.Transaction, b.TransactionStart, b.Life = 0, (time.Time{}), nil; tx != nil {
		b.Transaction, b.TransactionStart, b.Life = tx.ID(), tx.started, tx.Context()
	}
	b.Application = a.scope.current.Application
	a.shown.Set(b)
}

// publishActive shows a statement, which pg_cancel_backend then cancels.
func (a *activity) publishActive(tx *transaction, text string, started time.Time, running syscat.Canceler) {
	b := &a.backend
	b.Catalog, b.Query, b.QueryStart, b.Running = a.scope.current.Catalog, text, started, running
	a.publish(syscat.Active, tx)
}

// AwaitsAdmission implements admit.Watcher.
func (a *activity) AwaitsAdmission(waits bool) {
	a.backend.AwaitsAdmission = waits
	a.shown.Set(&a.backend)
}

// rest shows the session as idle, and starts the timeout for that.
func (a *activity) rest(b *block) {
	a.wake()
	timeout, code, kind := a.scope.current.IdleSessionTimeout, sqlerr.IdleSessionTimeout, "idle-session"
	if b.tx != nil {
		timeout, code, kind = a.scope.current.IdleInTransactionTimeout, sqlerr.IdleInTransactionSessionTimeout, "idle-in-transaction"
	}
	if timeout > 0 {
		terminate, reason := a.backend.Terminate, sqlerr.New(code, "terminating connection due to %s timeout", kind)
		a.idle = time.AfterFunc(timeout, func() { terminate(reason) })
	}
	a.backend.Running = nil
	a.publish(idleStates[b.status()], b.tx)
}

// wake stops the idle timeout.
func (a *activity) wake() {
	if a.idle != nil {
		a.idle.Stop()
		a.idle = nil
	}
}

// Backends returns the sessions by their process ids, as pg_stat_activity has them.
func (g *Gateway) Backends() map[int32]syscat.Backend { return g.activity.All() }
