// Package wire speaks version 3.0 of the PostgreSQL protocol to clients, and
// hands their statements to exec.
//
// It owns start-up, TLS and login, prepared statements and portals, COPY's
// messages and cancel requests. A malformed message or a panic ends that
// connection alone. A client that leaves has its statement cancelled at once.
// Results stream, and no message takes more memory than the bytes that came.
package wire

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/xdg-go/scram"
	"go.uber.org/zap"

	"acidgate/acid/catalog/auth"
	"acidgate/exec"
	"acidgate/exec/quota"
	"acidgate/sql/sqlerr"
	"acidgate/wire/internal/account"
)

const (
	defaultLoginTimeout = time.Minute
	// minArriving keeps a low max_connections from turning away a pool that connects all at once.
	minArriving = 100
	// acceptPause is the wait after a failed accept, such as for want of file descriptors.
	acceptPause = 100 * time.Millisecond
)

// Options configure a Server.
type Options struct {
	// Password is the admin role's. Without one, only loopback is served.
	Password string
	// Certificate, if set, lets clients ask for TLS.
	Certificate *tls.Certificate
	// LoginTimeout is how long a client has from connecting to being logged in. The default is a minute.
	LoginTimeout time.Duration
	// MaxArriving bounds the clients that have connected and not yet logged in.
	MaxArriving int
	// ReadAheadBytes, unless it is 0, bounds what all clients together may write ahead of the server.
	ReadAheadBytes int64
	Log            *zap.Logger
}

// Server accepts clients on one address.
type Server struct {
	listener     net.Listener
	log          *zap.Logger
	tls          *tls.Config
	binding      scram.ChannelBinding
	loginTimeout time.Duration
	maxArriving  int
	readAhead    *quota.Pool
	// adminCredentials is nil unless Options gave a password.
	adminCredentials *scram.StoredCredentials
	accounts         account.Guard

	mu sync.Mutex
	// conns holds the connections that have logged in, by the process id that each was told.
	conns  map[uint32]*conn
	lastID uint32
	// arriving holds the connections that are logging in, oldest first.
	arriving []*conn
}

// Listen binds an address. Without a password it refuses any but loopback.
func Listen(address string, o Options) (*Server, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w", address, err)
	}
	s := &Server{log: o.Log, loginTimeout: cmp.Or(o.LoginTimeout, defaultLoginTimeout), maxArriving: max(o.MaxArriving, minArriving), conns: map[uint32]*conn{}}
	s.readAhead = readAheadPool(o.ReadAheadBytes)
	if o.Password != "" {
		credentials, err := auth.Derive(o.Password)
		if err != nil {
			return nil, fmt.Errorf("GATEWAY_ADMIN_PASSWORD: %w", err)
		}
		s.adminCredentials = &credentials
	} else if !isLoopback(resolved) {
		return nil, fmt.Errorf("refusing to listen on %q without a password: set GATEWAY_ADMIN_PASSWORD, or listen on 127.0.0.1", address)
	}
	if o.Certificate != nil {
		s.tls = &tls.Config{Certificates: []tls.Certificate{*o.Certificate}, MinVersion: tls.VersionTLS12}
		s.binding = endpointBinding(o.Certificate.Leaf)
	}
	if s.listener, err = net.ListenTCP("tcp", resolved); err != nil {
		return nil, err
	}
	if s.adminCredentials == nil {
		s.accounts = account.NewGuard(s.listener, o.Log)
	}
	return s, nil
}

// Addr returns the address that was bound.
func (s *Server) Addr() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// Close gives up the address. Clients that are connected stay.
func (s *Server) Close() { _ = s.listener.Close() }

// Serve serves clients until ctx ends. It then tells each of them so with
// 57P01, and returns when all their sessions are closed.
func (s *Server) Serve(ctx context.Context, gateway *exec.Gateway) {
	life, shutDown := context.WithCancelCause(context.Background())
	defer shutDown(nil)
	defer context.AfterFunc(ctx, func() {
		// A connection unregisters before it frees its locks. So every
		// statement is cancelled before any can get a lock by the shutdown.
		s.mu.Lock()
		defer s.mu.Unlock()
		shutDown(sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command"))
		s.Close()
	})()
	var clients sync.WaitGroup
	defer clients.Wait()
	for {
		socket, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.log.Warn("cannot accept a connection", zap.Error(err))
			time.Sleep(acceptPause)
			continue
		}
		clients.Go(func() { newConn(life, s, socket).serve(gateway) })
	}
}

// arrive counts a connection as logging in until done is called. If there are too
// many, the oldest makes room, so that silent sockets cannot keep a client out.
func (s *Server) arrive(c *conn) (done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.arriving = append(s.arriving, c); len(s.arriving) > s.arrivingLimit() {
		s.arriving[0].end(sqlerr.New(sqlerr.TooManyConnections, "too many clients are logging in"))
		s.arriving = slices.Delete(s.arriving, 0, 1)
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.arriving = slices.DeleteFunc(s.arriving, func(other *conn) bool { return other == c })
	}
}

// register gives a connection the id and key by which it can be cancelled.
func (s *Server) register(c *conn) {
	var key [4]byte
	_, _ = rand.Read(key[:])
	s.mu.Lock()
	defer s.mu.Unlock()
	for c.id == 0 || s.conns[c.id] != nil {
		s.lastID = (s.lastID + 1) % (1 << 31)
		c.id = s.lastID
	}
	c.key, s.conns[c.id] = binary.BigEndian.Uint32(key[:]), c
}

func (s *Server) unregister(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c.id)
}

func (s *Server) cancel(id, key uint32) {
	s.mu.Lock()
	c := s.conns[id]
	s.mu.Unlock()
	if c != nil && subtle.ConstantTimeEq(int32(c.key), int32(key)) == 1 {
		c.interrupt()
	}
}
