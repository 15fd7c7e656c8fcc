package exec

import (
	"context"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/exec/quota"
	"acidgate/exec/syscat"
	"acidgate/sql/sqlerr"
)

// Session is one client's state. It is for one goroutine at a time. Any error
// from a Session or its Results has already failed the transaction.
type Session struct {
	gateway *Gateway
	client  Client
	login   Login

	notices   notifier
	vars      variables
	block     block
	prepared  preparedStatements
	portals   portals
	activity  activity
	stopwatch stopwatch
	drawn     drawnValues
	plans     planCache
	memory    memory
	// environment is the last that a statement had.
	environment *environment
	// temporary is the database of the session's temporary tables, if that exists.
	temporary catalog.ID

	// nesting counts the statements that are starting, one inside another.
	nesting int
	// spare is the memory of an attempt that has ended, or nil.
	spare *attempt
	// messages counts the client's messages.
	messages int64
}

// newSession returns a session that has yet to get its settings.
func newSession(g *Gateway, login Login, client Client) *Session {
	s := &Session{gateway: g, client: client, login: login, prepared: preparedStatements{}}
	scope := &s.vars.scope
	s.notices = notifier{client, scope}
	s.vars.login, s.vars.notices = &s.login, s.notices
	s.plans = planCache{byShape: map[string]*shapedText{}, budget: &g.planBudget}
	s.portals = portals{byName: map[string]*Portal{}, tempDir: g.tempDir, memory: &s.memory}
	s.block = block{warehouse: g.warehouse, login: &s.login, client: client, notices: s.notices, vars: &s.vars, portals: &s.portals}
	s.activity = activity{
		session: quota.Session(login.ProcessID),
		scope:   scope,
		backend: syscat.Backend{User: login.User, Role: login.Role, Host: login.Host, Started: time.Now(), Terminate: client.Terminate},
	}
	s.memory.init(g.pools, &s.activity, g.queue.Starve)
	s.stopwatch = stopwatch{observer: g.observer, log: g.log, login: &s.login, scope: scope, backend: &s.activity.backend}
	s.stopwatch.tracker.stats = g.executions
	return s
}

// Parse returns the statements of a text, for Run. A long one may have to wait for memory.
func (s *Session) Parse(ctx context.Context, text string) ([]*Command, error) {
	if _, err := s.memory.weigh(ctx, text); err != nil {
		return nil, err
	}
	return s.plans.parse(text, false)
}

// Run runs a statement that has no parameters. Unless it returns rows, it is
// complete when Run returns, but it is not committed before Sync or COMMIT.
func (s *Session) Run(ctx context.Context, c *Command) (*Result, error) {
	return s.start(&execution{command: c, ctx: ctx})
}

// settle is deferred by all that the client calls. It turns a panic into an
// error, lets an error fail the transaction, and reports changed settings.
func (s *Session) settle(err *error) {
	if p := recover(); p != nil {
		*err = s.panicked(p)
	}
	if *err != nil {
		*err = sqlerr.From(*err)
		s.block.fail()
	}
	s.vars.report(s.client)
}

func (s *Session) panicked(p any) error {
	s.gateway.log.Error("panic in a statement", zap.Any("value", p), zap.Stack("stack"))
	return sqlerr.New(sqlerr.InternalError, "internal error").WithHint("The server's log has the cause.")
}

// ImplicitBlock says that the statements up to Sync came in one Query. They
// may then use what needs a transaction block, such as SET LOCAL.
func (s *Session) ImplicitBlock() { s.block.batched = true }

// Sync commits the transaction, unless BEGIN started it.
func (s *Session) Sync(ctx context.Context) (err error) {
	defer s.stopwatch.stop(time.Now(), &err)
	defer s.activity.rest(&s.block)
	defer s.rest()
	defer s.settle(&err)
	s.block.batched = false
	if s.block.tx == nil {
		s.portals.closeIf(notHeld)
		return nil
	}
	if s.block.tx.explicit {
		return nil
	}
	return s.block.commit(ctx)
}

// Status returns 'I' outside a transaction block, 'T' inside, and 'E' inside one that has failed.
func (s *Session) Status() byte { return s.block.status() }

// Fail fails the transaction, for an error that the session did not raise itself.
func (s *Session) Fail() {
	s.block.fail()
	s.vars.report(s.client)
}

// Busy keeps the transaction from timing out until done is called. A statement
// is still running while it waits for its client to take its rows.
func (s *Session) Busy() (done func()) {
	if s.block.tx == nil {
		return func() {}
	}
	return s.block.tx.Busy()
}

// Zone returns the session's time zone.
func (s *Session) Zone() *time.Location { return s.vars.current.Zone }

// Now returns the start of the transaction, or the present if none has started.
func (s *Session) Now() time.Time {
	if s.block.tx == nil {
		return time.Now()
	}
	return s.block.tx.started
}

// Heartbeat says that a message has come from the client.
func (s *Session) Heartbeat() {
	s.messages++
	s.activity.wake()
	if s.block.tx != nil {
		s.block.tx.Heartbeat()
	}
}

// Close closes the session's results and rolls back its transaction.
func (s *Session) Close() {
	defer s.gateway.activity.Remove(s.login.ProcessID)
	defer s.gateway.seats.release(s.login.Role)
	defer s.memory.cycle.Release()
	defer s.closeStatements(func(string) bool { return true })
	s.stopwatch.report()
	s.activity.wake()
	s.portals.closeIf(anyPortal)
	s.stopwatch.tracker.countClosed()
	if s.block.tx != nil {
		s.block.rollback()
	}
	s.plans.clear()
	s.dropTemporary()
}
