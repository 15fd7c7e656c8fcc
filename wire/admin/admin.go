// Package admin is the gateway's HTTP port: /healthz, /readyz, Prometheus's
// /metrics, and the status page.
//
// It changes nothing. Without a login it names no table, role or statement, and
// with one it shows no secret. It answers from before the warehouse is opened
// until after it is closed.
package admin

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"acidgate/acid"
	"acidgate/exec"
	"acidgate/wire"
)

const (
	requestTimeout = 10 * time.Second
	idleTimeout    = 2 * time.Minute
)

var (
	errStarting = errors.New("starting")
	errStopping = errors.New("shutting down")
)

// Options configure a Server.
type Options struct {
	// Logins is the SQL port, whose rules of login hold here too.
	Logins *wire.Server
	// Certificate, if set, lets clients speak HTTPS on the same port.
	Certificate *tls.Certificate
	Version     string
	Log         *zap.Logger
}

// Server answers HTTP on one address.
type Server struct {
	options  Options
	listener net.Listener
	http     *http.Server
	served   chan struct{}
	metrics  *metrics
	started  time.Time

	// subject is nil while starting and while shutting down. attached is closed in between.
	subject  atomic.Pointer[subject]
	attached chan struct{}
	// using is held for reading while the subject is used.
	using sync.RWMutex
	// hashing lets one password be checked at a time, so that guesses take no more than a core.
	hashing chan struct{}
}

// subject is what is watched.
type subject struct {
	warehouse *acid.Warehouse
	gateway   *exec.Gateway
}

// Start serves an address until Close. It reports that it is starting until Attach.
func Start(address string, o Options) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Server{
		options: o, listener: withOptionalTLS(listener, o.Certificate), started: time.Now(),
		served: make(chan struct{}), attached: make(chan struct{}), hashing: make(chan struct{}, 1),
	}
	s.metrics = newMetrics(s)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.serveHealth)
	mux.HandleFunc("GET /readyz", s.serveReadiness)
	mux.HandleFunc("GET /metrics", s.serveMetrics)
	mux.HandleFunc("GET /{$}", s.servePage)
	s.http = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			mux.ServeHTTP(w, r)
		}),
		ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: 64 << 10,
		ErrorLog:    zap.NewStdLog(o.Log),
		ConnContext: func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
	}
	go func() {
		defer close(s.served)
		if err := s.http.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			o.Log.Error("the HTTP port has stopped", zap.Error(err))
		}
	}()
	return s, nil
}

// Addr returns the address that was bound.
func (s *Server) Addr() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// Observer returns what counts the sessions' statements.
func (s *Server) Observer() exec.Observer { return s.metrics }

// Attach makes the server ready. It is called once.
func (s *Server) Attach(warehouse *acid.Warehouse, gateway *exec.Gateway) {
	s.subject.Store(&subject{warehouse, gateway})
	close(s.attached)
}

// Detach reports from now on that the server is shutting down. Once it has
// returned, the warehouse may be closed.
func (s *Server) Detach() {
	s.subject.Store(nil)
	s.using.Lock()
	defer s.using.Unlock()
}

// Close gives up the address, and ends all connections.
func (s *Server) Close() {
	_ = s.http.Close()
	<-s.served
}

// with calls use, unless the server is starting or shutting down. use must not wait for a client.
func (s *Server) with(use func(*subject) error) error {
	s.using.RLock()
	defer s.using.RUnlock()
	absent := errStarting
	select {
	case <-s.attached:
		absent = errStopping
	default:
	}
	if current := s.subject.Load(); current != nil {
		return use(current)
	}
	return absent
}

// ready returns why the gateway should be sent no clients, or nil.
func (s *Server) ready() error {
	return s.with(func(current *subject) error { return current.warehouse.Ready() })
}

func (s *Server) serveReadiness(w http.ResponseWriter, _ *http.Request) { answerProbe(w, s.ready()) }

func answerProbe(w http.ResponseWriter, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// serveHealth holds its answer back during the start, which is no ill health.
func (s *Server) serveHealth(w http.ResponseWriter, r *http.Request) {
	select {
	case <-s.attached:
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(requestTimeout))
	case <-r.Context().Done():
	}
	// A shortage passes without a restart.
	answerProbe(w, s.with(func(current *subject) error { return current.warehouse.Err() }))
}
