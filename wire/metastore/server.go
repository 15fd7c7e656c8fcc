// Package metastore serves the Hive Metastore's Thrift API, so that Trino can
// read and write the gateway's tables.
//
// It only translates: DDL goes to exec/ddl, and transactions to acid/hms.
// Every client acts as an administrator. No reply holds the settings of a store.
// A malformed or oversized message, or a panic, ends that connection alone.
package metastore

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"go.uber.org/zap"

	"acidgate/acid"
	"acidgate/acid/hms"
	"acidgate/wire/internal/account"
)

// TrustedSetting is the setting that sets Options.Trusted.
const TrustedSetting = "metastore.network.trusted"

const (
	maxConnections = 1024
	// acceptPause is the wait after a failed accept, such as for want of file descriptors.
	acceptPause = 100 * time.Millisecond
)

// Options configure a Server.
type Options struct {
	// ClientCAs, if set, makes the port speak TLS with Certificate, and admit
	// only clients whose certificates they have signed.
	ClientCAs   *x509.CertPool
	Certificate *tls.Certificate
	// Trusted says that all who can reach the port may use it.
	Trusted bool
	Log     *zap.Logger
}

// Server accepts clients on one address.
type Server struct {
	listener *net.TCPListener
	tls      *tls.Config
	accounts account.Guard
	log      *zap.Logger
}

// Listen binds an address. Unless clients need a certificate or the network is
// trusted, it refuses any but loopback, and serves only its own account and root.
func Listen(address string, o Options) (*Server, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w", address, err)
	}
	s := &Server{log: o.Log}
	switch {
	case o.ClientCAs != nil && o.Certificate == nil:
		return nil, errors.New("--metastore-client-ca needs --tls-cert and --tls-key")
	case o.ClientCAs != nil:
		s.tls = &tls.Config{
			Certificates: []tls.Certificate{*o.Certificate}, MinVersion: tls.VersionTLS12,
			ClientCAs: o.ClientCAs, ClientAuth: tls.RequireAndVerifyClientCert,
		}
	case !resolved.IP.IsLoopback() && !o.Trusted:
		return nil, fmt.Errorf("refusing to serve the metastore on %q, where anyone could change any table: "+
			"give --metastore-client-ca, or --set %s=true, or listen on 127.0.0.1", address, TrustedSetting)
	}
	if s.listener, err = net.ListenTCP("tcp", resolved); err != nil {
		return nil, err
	}
	if s.tls == nil && !o.Trusted {
		s.accounts = account.NewGuard(s.listener, o.Log)
	}
	return s, nil
}

// Addr returns the address that was bound.
func (s *Server) Addr() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// Close gives up the address. Clients that are connected stay.
func (s *Server) Close() { _ = s.listener.Close() }

// Serve serves clients until ctx ends, and returns when their calls have.
// Their transactions stay open.
func (s *Server) Serve(ctx context.Context, warehouse *acid.Warehouse) {
	defer context.AfterFunc(ctx, s.Close)()
	var clients sync.WaitGroup
	defer clients.Wait()
	room := make(chan struct{}, maxConnections)
	for {
		socket, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.log.Warn("cannot accept a metastore connection", zap.Error(err))
			time.Sleep(acceptPause)
			continue
		}
		select {
		case room <- struct{}{}:
			clients.Go(func() {
				defer func() { <-room }()
				s.serve(ctx, socket, &handler{warehouse: warehouse, txns: warehouse.Metastore()})
			})
		default:
			s.log.Warn("refused a metastore connection: there are too many", zap.Int("limit", maxConnections))
			_ = socket.Close()
		}
	}
}

// handler answers the calls of one connection.
type handler struct {
	warehouse *acid.Warehouse
	txns      *hms.Service
	client    client
}

func (s *Server) serve(ctx context.Context, socket net.Conn, h *handler) {
	log := s.log.With(zap.Stringer("client", socket.RemoteAddr()))
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("a panic ended a metastore connection", zap.Any("cause", cause), zap.Stack("stack"))
		}
	}()
	err := s.converse(ctx, socket, h)
	if ctx.Err() == nil && err != io.EOF { //nolint:errorlint // One that is wrapped came within a message.
		log.Warn("closed a metastore connection", zap.Error(err))
	}
}

func (s *Server) converse(ctx context.Context, socket net.Conn, h *handler) error {
	if err := s.accounts.Check(socket); err != nil {
		return fmt.Errorf("%w; to let it in, give --metastore-client-ca, or --set %s=true", err, TrustedSetting)
	}
	if s.tls != nil {
		secured := tls.Server(socket, s.tls)
		bounded, cancel := context.WithTimeout(ctx, messageTimeout)
		defer cancel()
		if err := secured.HandshakeContext(bounded); err != nil {
			return err
		}
		socket = secured
	}
	for c := newConn(socket); ; {
		if err := c.answer(ctx, h); err != nil {
			return err
		}
	}
}
