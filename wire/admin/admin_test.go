package admin

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/zap"

	"acidgate/acid"
	"acidgate/acid/meta"
	"acidgate/exec"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startServer(t *testing.T) *Server {
	logins := must(wire.Listen("127.0.0.1:0", wire.Options{Log: zap.NewNop()}))
	t.Cleanup(logins.Close)
	s := must(Start("127.0.0.1:0", Options{Logins: logins, Log: zap.NewNop()}))
	t.Cleanup(s.Close)
	return s
}

// attach returns a function that runs a statement that needs no engine.
func attach(t *testing.T, s *Server, options acid.Options) func(string) error {
	warehouse := must(acid.Open(t.TempDir(), options))
	t.Cleanup(func() { _ = warehouse.Close() })
	gateway := must(exec.NewGateway(warehouse, exec.Options{}))
	s.Attach(warehouse, gateway)
	session := must(gateway.Connect(t.Context(), exec.Login{User: wire.AdminRole, Role: gateway.Roles().Role(wire.AdminRole).ID}, deafClient{}))
	t.Cleanup(session.Close)
	return func(text string) error {
		_, err := session.Run(t.Context(), exec.CommandOf(must(sql.Parse(text))[0]))
		return errors.Join(err, session.Sync(t.Context()))
	}
}

type deafClient struct{ exec.Client }

func (deafClient) ParameterChanged(_, _ string) {}
func (deafClient) Terminate(*sqlerr.Error)      {}

func TestLifeCycle(t *testing.T) {
	s, client := startServer(t), &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	expect := func(path string, status int, part string) {
		t.Helper()
		response, err := client.Get("http://" + s.Addr().String() + path)
		if err != nil {
			t.Error(err)
			return
		}
		defer response.Body.Close()
		if body := string(must(io.ReadAll(response.Body))); response.StatusCode != status || !strings.Contains(body, part) {
			t.Errorf("%s: %s, want %d with %q:\n%s", path, response.Status, status, part, body)
		}
	}
	healthy := make(chan struct{})
	go func() {
		defer close(healthy)
		expect("/healthz", 200, "ok")
	}()
	expect("/readyz", 503, "starting")
	expect("/", 503, "starting")
	expect("/metrics", 200, "acidgate_ready 0")

	var broken atomic.Bool
	run := attach(t, s, acid.Options{MetaFaults: meta.Faults{Write: func(write func() error) error {
		if broken.Load() {
			return errors.New("the disk failed")
		}
		return write()
	}}})
	<-healthy
	expect("/readyz", 200, "ok")
	expect("/metrics", 200, "acidgate_ready 1")
	expect("/other", 404, "")

	if broken.Store(true); run("CREATE SCHEMA s") == nil {
		t.Fatal("a commit outlived the disk")
	}
	expect("/readyz", 503, "the disk failed")
	expect("/healthz", 503, "the disk failed")
	expect("/metrics", 200, "acidgate_ready 0")
	expect("/", 200, "takes no more writes")

	s.Detach()
	for _, path := range []string{"/readyz", "/healthz", "/"} {
		expect(path, 503, "shutting down")
	}
}

// remoteConn stands for a client on another machine.
type remoteConn struct{ net.Conn }

func (remoteConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func TestRemoteClients(t *testing.T) {
	s := startServer(t)
	attach(t, s, acid.Options{})
	plain := &eitherConn{remoteConn{}, func() net.Conn { return remoteConn{} }}
	encrypted := &eitherConn{remoteConn{}, func() net.Conn { return new(tls.Conn) }}
	for _, c := range []struct {
		conn       net.Conn
		path, want string
		status     int
	}{
		{remoteConn{}, "/", "loopback only", 403},
		{remoteConn{}, "/readyz", "ok", 200},
		{plain, "/?q=t", "https://localhost:8080/?q=t", 307},
		{plain, "/healthz", "ok", 200},
		{encrypted, "/", "loopback only", 403},
	} {
		w := httptest.NewRecorder()
		ctx := context.WithValue(t.Context(), connKey{}, c.conn)
		s.http.Handler.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "http://localhost:8080"+c.path, nil))
		if w.Code != c.status || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%s: %d %s, want %d %s", c.path, w.Code, w.Body, c.status, c.want)
		}
	}
}

func BenchmarkObserveStatement(b *testing.B) {
	m := newMetrics(&Server{options: Options{Log: zap.NewNop()}})
	for b.Loop() {
		m.Statement(exec.KindSelect, 700_000)
	}
}
