package wire

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgproto3/v2"
	"go.uber.org/zap"

	"acidgate/exec"
	"acidgate/sql/sqlerr"
)

// farewellTimeout is how long a connection that must end waits for its client to take the reason.
const farewellTimeout = time.Second

// conn is one client. One goroutine handles its messages and owns its fields;
// others only call Terminate and interrupt.
type conn struct {
	server *Server
	socket net.Conn
	log    *zap.Logger
	// ctx is the connection's life. If its cause is a *sqlerr.Error, the client is told.
	ctx    context.Context
	cancel context.CancelCauseFunc

	in        frameReader
	ahead     *readAhead
	out       output
	encrypted bool

	id, key uint32
	// running is request while a statement is at work, and else nil.
	request *request
	running atomic.Pointer[request]

	session *exec.Session
	// reported holds the settings as the client knows them, and changed the news since.
	reported, changed map[string]string
	// text is the SQL to which the positions of errors refer.
	text string
	// skipping says that an extended query failed, and messages are dropped until Sync.
	skipping bool
	// bound is the portal of the last Bind, until it is pinned or executed.
	bound *exec.Portal
}

func newConn(life context.Context, s *Server, socket net.Conn) *conn {
	c := &conn{
		server: s, socket: socket, log: s.log.With(zap.Stringer("client", socket.RemoteAddr())),
		reported: map[string]string{}, changed: map[string]string{},
	}
	c.ctx, c.cancel = context.WithCancelCause(life)
	c.in.src, c.out = socket, output{dst: socket, broken: c.end}
	return c
}

// end ends the connection. The socket's own errors are not kept as the cause,
// since a running statement could take io.EOF for the end of its input.
func (c *conn) end(err error) {
	var reason *sqlerr.Error
	if errors.As(err, &reason) {
		c.cancel(reason)
	} else {
		c.cancel(context.Canceled)
	}
}

// serve runs the connection from its first byte to its last.
func (c *conn) serve(gateway *exec.Gateway) {
	defer context.AfterFunc(c.ctx, func() {
		_ = c.socket.SetReadDeadline(time.Now())
		_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTimeout))
	})()
	c.guard(func() {
		if err := c.start(gateway); err != nil {
			c.end(err)
		}
		for c.ctx.Err() == nil {
			c.handleMessage()
		}
	})
	c.server.unregister(c)
	// The session ends first: a client that has heard the reason may rely on its locks being free.
	if c.session != nil {
		c.guard(c.session.Close)
	}
	var reason *sqlerr.Error
	if errors.As(context.Cause(c.ctx), &reason) {
		c.log.Info("closed a connection", zap.String("code", string(reason.Code)), zap.String("reason", reason.Message))
		_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTimeout))
		c.out.send(response("FATAL", reason, ""))
	}
	c.out.flush()
	_ = c.socket.Close()
	if c.ahead != nil {
		c.ahead.close()
	}
}

// guard runs work, and turns its panic into the end of this connection.
func (c *conn) guard(work func()) {
	defer func() {
		if p := recover(); p != nil {
			c.log.Error("panic in a connection", zap.Any("value", p), zap.Stack("stack"))
			c.end(sqlerr.New(sqlerr.InternalError, "internal error; the server's log has the details"))
		}
	}()
	work()
}

// start takes the client as far as its first ReadyForQuery.
func (c *conn) start(gateway *exec.Gateway) error {
	deadline := time.AfterFunc(c.server.loginTimeout, func() {
		c.end(sqlerr.New(sqlerr.QueryCanceled, "canceling authentication due to timeout"))
	})
	defer deadline.Stop()
	defer c.server.arrive(c)()
	parameters, err := c.negotiate()
	if err != nil {
		return err
	}
	login := exec.Login{User: parameters["user"], Database: parameters["database"], Parameters: parameters}
	login.Host, _, _ = net.SplitHostPort(c.socket.RemoteAddr().String())
	delete(parameters, "user")
	delete(parameters, "database")
	if login.User == "" {
		return sqlerr.New(sqlerr.InvalidAuthorizationSpecification, "no PostgreSQL user name specified in startup packet")
	}
	if login.Database == "" {
		login.Database = login.User
	}
	if login.Role, err = c.authenticate(login.User, gateway.Roles); err != nil {
		return err
	}
	c.out.send(&pgproto3.AuthenticationOk{})

	c.ahead = newReadAhead(c.ctx, c.in.src, c.end, c.server.readAhead)
	c.in.src = c.ahead

	c.server.register(c)
	login.ProcessID = int32(c.id)
	if c.session, err = gateway.Connect(c.ctx, login, c); err != nil {
		return sqlerr.From(err)
	}
	c.out.send(&pgproto3.BackendKeyData{ProcessID: c.id, SecretKey: c.key})
	c.ready()
	return nil
}

// handlers gives, for each message, the method that reads and answers it.
// COPY messages have none: they may still be on their way after a COPY has failed.
var handlers = [256]func(*conn) error{
	msgQuery:        (*conn).handleQuery,
	msgParse:        (*conn).handleParse,
	msgBind:         (*conn).handleBind,
	msgDescribe:     (*conn).handleDescribe,
	msgExecute:      (*conn).handleExecute,
	msgClose:        (*conn).handleClose,
	msgSync:         (*conn).sync,
	msgFlush:        func(c *conn) error { c.out.flush(); return nil },
	msgFunctionCall: func(*conn) error { return sqlerr.Unsupported("the fast-path function call") },
}

func (c *conn) handleMessage() {
	kind, err := c.nextMessage()
	handle := handlers[kind]
	if err != nil || handle == nil || c.skipping && kind != msgSync {
		return
	}
	if kind != msgDescribe && kind != msgExecute {
		err = c.pinBound()
	}
	if err == nil {
		c.text = ""
		err = handle(c)
	}
	if c.ctx.Err() != nil {
		return
	}
	endsCycle := kind == msgQuery || kind == msgSync || kind == msgFunctionCall
	if err != nil {
		c.report(err)
		c.session.Fail()
		if endsCycle {
			if err := c.sync(); err != nil {
				c.report(err)
			}
		}
	}
	if c.skipping = err != nil && !endsCycle; endsCycle {
		c.ready()
	} else if err != nil {
		c.out.flush()
	}
}

// nextMessage returns the type of the client's next message. An error has ended the connection.
func (c *conn) nextMessage() (byte, error) {
	kind, err := c.in.next(sessionMessages)
	if err == nil && kind == msgTerminate {
		err = io.EOF
	}
	if err != nil {
		c.end(err)
		return 0, err
	}
	c.session.Heartbeat()
	return kind, nil
}

// decode reads the current message. An error has ended the connection, unless there was no memory for the message.
func (c *conn) decode(msg pgproto3.FrontendMessage) error {
	if c.in.unread <= minLargeMessage {
		return c.endIf(c.in.decode(msg))
	}
	body, err := c.largeBody()
	if err != nil {
		return err
	}
	return c.endIf(c.in.decodeBody(msg, body))
}

func (c *conn) endIf(err error) error {
	if err != nil {
		c.end(err)
	}
	return err
}

func (c *conn) report(err error) {
	e := sqlerr.From(err)
	if class := string(e.Code[:2]); class == "XX" || class == "58" || class == "53" {
		c.log.Error("a statement failed", zap.String("code", string(e.Code)), zap.String("reason", e.Message))
	}
	c.session.Reported(e.Code)
	c.out.send(response("ERROR", e, c.text))
}

// sync ends the implicit transaction, if there is one, and its portals with it.
func (c *conn) sync() error {
	// A commit can take long, if it compacts a table.
	ctx := c.beginRequest()
	defer c.endRequest()
	return c.session.Sync(ctx)
}

func (c *conn) ready() {
	if len(c.changed) > 0 {
		c.reportChanges()
	}
	c.out.send(&pgproto3.ReadyForQuery{TxStatus: c.session.Status()})
	c.out.flush()
	c.text = ""
}

func (c *conn) reportChanges() {
	for _, name := range slices.Sorted(maps.Keys(c.changed)) {
		if told, ok := c.reported[name]; !ok || told != c.changed[name] {
			c.reported[name] = c.changed[name]
			c.out.send(&pgproto3.ParameterStatus{Name: name, Value: cString(c.changed[name])})
		}
	}
	clear(c.changed)
}

// request is the context of the client's messages, until one of them is cancelled.
type request struct {
	ctx    context.Context
	cancel context.CancelFunc
}

// beginRequest returns a context that a cancel request ends, until endRequest is called.
func (c *conn) beginRequest() context.Context {
	if c.request == nil || c.request.ctx.Err() != nil {
		c.request = new(request)
		c.request.ctx, c.request.cancel = context.WithCancel(c.ctx)
	}
	c.running.Store(c.request)
	return c.request.ctx
}

func (c *conn) endRequest() { c.running.Store(nil) }

func (c *conn) interrupt() {
	if r := c.running.Load(); r != nil {
		r.cancel()
	}
}

// Terminate ends the connection and tells the client why. Any goroutine may call it.
func (c *conn) Terminate(reason *sqlerr.Error) { c.end(reason) }

// Notice sends a notice at once, since its statement may go on for long.
func (c *conn) Notice(severity string, notice *sqlerr.Error) {
	c.out.send((*pgproto3.NoticeResponse)(response(severity, notice, c.text)))
	c.out.flush()
}

// ParameterChanged notes the value of a setting that clients track. They hear
// of it before the next ReadyForQuery, unless it has changed back by then.
func (c *conn) ParameterChanged(name, value string) { c.changed[name] = value }
