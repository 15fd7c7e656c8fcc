package hdfs

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

const (
	connectTimeout = 3 * time.Second
	// longWait is more than a sound name node takes to answer.
	longWait = 500 * time.Millisecond
	// idleLife is short because an open client calls the name node every second.
	idleLife = 10 * time.Second
	maxIdle  = 16
)

var errNotHDFS = errors.New("it does not answer as a name node; check the port")

// session is a client that one goroutine uses at a time. The library takes no
// context, so a call is cancelled by closing every connection under it.
type session struct {
	*hdfs.Client
	cluster cluster
	// alive ends when the session is cut.
	alive context.Context
	cut   context.CancelFunc
	// unbind parts the session from its user's context, and is false if that
	// has already cut it.
	unbind func() bool
	expiry *time.Timer
	// pipeline has the data nodes of the block that was added last.
	pipeline []dataNode
}

// idle holds the sessions of all stores, so that a store has nothing to close.
var idle = struct {
	sync.Mutex
	sessions map[cluster][]*session
}{sessions: map[cluster][]*session{}}

// acquire returns a session that the context can cut, until release or discard.
func (c cluster) acquire(ctx context.Context) (_ *session, err error) {
	s := c.takeIdle()
	if s == nil {
		s = &session{cluster: c}
		s.alive, s.cut = context.WithCancel(context.Background())
	}
	if s.unbind = context.AfterFunc(ctx, s.cut); s.Client != nil {
		return s, nil
	}
	s.Client, err = hdfs.NewClient(hdfs.ClientOptions{
		Addresses:           c.addresses(),
		User:                c.user,
		UseDatanodeHostname: c.byHostName,
		NamenodeDialFunc:    s.dialer(true),
		DatanodeDialFunc:    s.dialer(false),
	})
	if err != nil {
		s.unbind()
		s.cut()
		return nil, unreachable{err}
	}
	return s, nil
}

func (c cluster) takeIdle() *session {
	idle.Lock()
	defer idle.Unlock()
	sessions := idle.sessions[c]
	if len(sessions) == 0 {
		return nil
	}
	s := sessions[len(sessions)-1]
	idle.sessions[c] = sessions[:len(sessions)-1]
	s.expiry.Stop()
	return s
}

// release keeps the session for another call, unless the error casts doubt on
// its connections. Then the idle ones are no better, and go too.
func (s *session) release(err error) {
	if !s.unbind() {
		s.discard()
		return
	}
	if err != nil && !refusal(err) {
		for doubtful := s; doubtful != nil; doubtful = s.cluster.takeIdle() {
			doubtful.discard()
		}
		return
	}
	idle.Lock()
	defer idle.Unlock()
	if len(idle.sessions[s.cluster]) == maxIdle {
		s.discard()
		return
	}
	idle.sessions[s.cluster] = append(idle.sessions[s.cluster], s)
	s.expiry = time.AfterFunc(idleLife, s.expire)
}

func (s *session) expire() {
	idle.Lock()
	defer idle.Unlock()
	if i := slices.Index(idle.sessions[s.cluster], s); i >= 0 {
		idle.sessions[s.cluster] = slices.Delete(idle.sessions[s.cluster], i, i+1)
		s.discard()
	}
}

func (s *session) discard() {
	s.unbind()
	s.cut()
	_ = s.Close()
}

func (s *session) dialer(nameNode bool) func(context.Context, string, string) (net.Conn, error) {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		dialer := net.Dialer{Timeout: min(connectTimeout, s.cluster.timeout)}
		c := &conn{session: s, unproven: nameNode}
		if nameNode {
			c.nameNode = address
		}
		start := time.Now()
		raw, err := dialer.DialContext(s.alive, network, address)
		if err != nil {
			c.noteFailure(start)
			return nil, err
		}
		if c.Conn, c.unbind = raw, context.AfterFunc(s.alive, func() { raw.Close() }); nameNode {
			return &nameNodeConn{Conn: c, session: s}, nil
		}
		return c, nil
	}
}

// conn fails a read or a write that takes longer than the timeout.
type conn struct {
	net.Conn
	session *session
	unbind  func() bool
	// nameNode is the address, if it is a name node's.
	nameNode string
	// unproven says that a name node's first answer is still to come.
	unproven bool
}

// noteFailure holds a wait against a name node, unless it was cancelled while still short.
func (c *conn) noteFailure(start time.Time) {
	if c.nameNode != "" && (c.session.alive.Err() == nil || time.Since(start) > longWait) {
		noteFailure(c.nameNode)
	}
}

func (c *conn) Read(p []byte) (int, error) {
	start := time.Now()
	if err := c.SetReadDeadline(start.Add(c.session.cluster.timeout)); err != nil {
		return 0, err
	}
	n, err := c.Conn.Read(p)
	if err != nil {
		c.noteFailure(start)
	}
	if c.unproven && n > 0 {
		// An answer begins with its length, which the library allocates unseen:
		// "HTTP" would be a gigabyte. No first answer comes near 16 MiB.
		if c.unproven = false; p[0] != 0 {
			return 0, errNotHDFS
		}
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.session.cluster.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c *conn) Close() error {
	c.unbind()
	return c.Conn.Close()
}
