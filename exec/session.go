package exec

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/exec/settings"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/planner/builtin"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Session is one client's state. It is for one goroutine at a time. Any error
// from a Session or its Results has already failed the transaction.
type Session struct {
	gateway *Gateway
	client  Client
	login   Login
	// role is the one that logged in.
	role catalog.RoleID

	// defaults are what RESET goes back to, and reported what the client was last told.
	defaults, reported *settings.Values
	scope              scope
	assigned           assignments
	drawn              drawnValues
	// backend is what pg_stat_activity was last told.
	backend     syscat.Backend
	measurement measurement

	// named are the prepared statements.
	named   map[string]*Prepared
	portals map[string]*Portal
	// temporary is the database of the session's temporary tables, if that exists.
	temporary catalog.ID
	// nesting counts the statements that are starting, one inside another.
	nesting int
	// request is the client's context for the outermost of those.
	request context.Context

	// tx is nil between transactions.
	tx *transaction
	// batched is true while a Query of several statements runs.
	batched bool
	// messages counts the client's messages, and statements its statements.
	messages, statements int64
	idle                 *time.Timer
}

// Run runs a statement that has no parameters. Unless it returns rows, it is
// complete when Run returns, but it is not committed before Sync or COMMIT.
func (s *Session) Run(ctx context.Context, stmt sql.Statement) (*Result, error) {
	return s.start(&execution{Session: s, syntax: stmt, ctx: ctx})
}

// settle is deferred by all that the client calls. It turns a panic into an
// error, lets an error fail the transaction, and reports changed settings.
func (s *Session) settle(err *error) {
	if p := recover(); p != nil {
		*err = s.panicked(p)
	}
	if *err != nil {
		*err = sqlerr.From(*err)
		s.Fail()
	}
	s.report()
}

func (s *Session) panicked(p any) error {
	s.gateway.log.Error("panic in a statement", zap.Any("value", p), zap.Stack("stack"))
	return sqlerr.New(sqlerr.InternalError, "internal error").WithHint("The server's log has the cause.")
}

// ImplicitBlock says that the statements up to Sync came in one Query. They
// may then use what needs a transaction block, such as SET LOCAL.
func (s *Session) ImplicitBlock() { s.batched = true }

// Sync commits the transaction, unless BEGIN started it.
func (s *Session) Sync(ctx context.Context) (err error) {
	defer s.measureSync(time.Now(), &err)
	defer s.publishIdle()
	defer s.watchIdle()
	defer s.settle(&err)
	s.batched = false
	if s.tx == nil {
		s.closePortals(notHeld)
		return nil
	}
	if s.tx.explicit {
		return nil
	}
	return s.commit(ctx)
}

// Status returns 'I' outside a transaction block, 'T' inside, and 'E' inside one that has failed.
func (s *Session) Status() byte {
	switch {
	case s.tx == nil || !s.tx.explicit:
		return 'I'
	case s.tx.failed:
		return 'E'
	}
	return 'T'
}

// Zone returns the session's time zone.
func (s *Session) Zone() *time.Location { return s.scope.current.Zone }

// Now returns the start of the transaction, or the present if none has started.
func (s *Session) Now() time.Time {
	if s.tx == nil {
		return time.Now()
	}
	return s.tx.started
}

// Heartbeat says that a message has come from the client.
func (s *Session) Heartbeat() {
	s.messages++
	s.stopIdleWatch()
	if s.tx != nil {
		s.tx.Heartbeat()
	}
}

// Close closes the session's results and rolls back its transaction.
func (s *Session) Close() {
	defer s.gateway.activity.Remove(s.login.ProcessID)
	defer s.gateway.seats.release(s.role)
	s.reportMeasurement()
	s.stopIdleWatch()
	s.closePortals(anyPortal)
	if s.tx != nil {
		s.rollback()
	}
	s.dropTemporary()
}

func (s *Session) watchIdle() {
	s.stopIdleWatch()
	timeout, code, kind := s.scope.current.IdleSessionTimeout, sqlerr.IdleSessionTimeout, "idle-session"
	if s.tx != nil {
		timeout, code, kind = s.scope.current.IdleInTransactionTimeout, sqlerr.IdleInTransactionSessionTimeout, "idle-in-transaction"
	}
	if timeout > 0 {
		s.idle = time.AfterFunc(timeout, func() {
			s.client.Terminate(sqlerr.New(code, "terminating connection due to %s timeout", kind))
		})
	}
}

func (s *Session) stopIdleWatch() {
	if s.idle != nil {
		s.idle.Stop()
		s.idle = nil
	}
}

func (s *Session) report() {
	for _, change := range s.scope.current.Changes(s.reported) {
		s.client.ParameterChanged(change.Name, change.Value)
	}
	s.reported = s.scope.current
}

// notify sends a notice, unless client_min_messages holds it back.
func (s *Session) notify(severity string, notice *sqlerr.Error) {
	if s.scope.current.Sends(severity) {
		s.client.Notice(severity, notice)
	}
}

func (s *Session) notice(notice *sqlerr.Error) { s.notify("NOTICE", notice) }

func (s *Session) warn(warning *sqlerr.Error) { s.notify("WARNING", warning) }

// plannerEnv returns what a statement that started then is bound against. It
// holds nothing that later changes, since the engine's threads read it.
func (s *Session) plannerEnv(reader catalog.Reader, started time.Time) *planner.Env {
	reader = s.visible(reader)
	shown, subject := s.shown(), s.subject(reader)
	session := &builtin.Env{
		Zone: shown.Zone, TransactionStart: started, StatementStart: started,
		User: s.nameOf(reader, shown.Identity.Current), SessionUser: s.nameOf(reader, shown.Identity.Session),
		Catalog: shown.Catalog, ProcessID: s.login.ProcessID,
		Setting: func(name string) (string, error) {
			if value, found := s.assigned.latest(name); found {
				return value, nil
			}
			setting, err := shown.get(name)
			return setting.Value, err
		},
		Sequences:  s.sequences(reader, subject),
		SetSetting: s.assigned.setter(shown.Values, s.defaults),
	}
	if s.tx != nil {
		session.TransactionStart = s.tx.started
	}
	home := catalog.IDByName(reader, shown.Catalog)
	if own := reader.DatabaseByID(s.temporary); own != nil {
		session.Temporary = own.Name
	}
	for _, name := range shown.SearchPath {
		if len(session.SearchPath) == 0 && (name == catalog.TemporaryAlias || name != "" && name == session.Temporary) {
			session.CreatesTemporary = true
		}
		if name == "$user" {
			name = session.User
		}
		if db := reader.Database(home, name); db != nil && subject.Holds(db.ID, catalog.Usage) {
			name = db.Name
		} else if !syscat.HasDatabase(name) {
			continue
		}
		if !slices.Contains(session.SearchPath, name) {
			session.SearchPath = append(session.SearchPath, name)
		}
	}
	syscat.Attach(session, s.gateway.warehouse, &s.gateway.activity, reader, subject, shown.Values)
	syscat.AttachHoldings(session, s)
	return &planner.Env{
		Catalog: reader, Session: session, Subject: subject, System: syscat.Find, StrictPartitions: shown.StrictPartitions,
		History: s.gateway.warehouse,
	}
}
