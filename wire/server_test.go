package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"

	"acidgate/sql/sqlerr"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// answer sends bytes to a server that has no gateway behind it, and returns all that comes back.
func answer(t *testing.T, timeout time.Duration, requests ...string) []string {
	server, err := Listen("127.0.0.1:0", Options{Log: zap.NewNop(), LoginTimeout: timeout})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		server.Serve(ctx, nil)
		close(stopped)
	}()
	defer func() {
		stop()
		<-stopped
	}()
	var answers []string
	for _, request := range requests {
		socket, err := net.DialTCP("tcp", nil, server.Addr())
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(socket, request)
		got, _ := io.ReadAll(socket)
		_ = socket.Close()
		answers = append(answers, string(got))
	}
	return answers
}

func TestSilentClientIsDropped(t *testing.T) {
	if got := answer(t, time.Millisecond, "")[0]; !strings.Contains(got, "canceling authentication due to timeout") {
		t.Errorf("got %q", got)
	}
}

// Logging in to a nil gateway panics.
func TestPanicEndsOneConnection(t *testing.T) {
	const login = "\x00\x00\x00\x14\x00\x03\x00\x00user\x00admin\x00\x00"
	for _, got := range answer(t, defaultLoginTimeout, login, login) {
		if !strings.Contains(got, "FATAL\x00CXX000") {
			t.Errorf("got %q", got)
		}
	}
}

// remote is a socket that claims to come from another machine.
type remote struct{ net.Conn }

func (remote) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func TestOnlyLoopbackNeedsNoPassword(t *testing.T) {
	_, err := newConn(t.Context(), &Server{log: zap.NewNop()}, remote{}).authenticate(AdminRole, nil)
	if !sqlerr.Is(err, sqlerr.InvalidAuthorizationSpecification) {
		t.Errorf("got %v", err)
	}
}

func TestOldestArrivalMakesRoom(t *testing.T) {
	s := &Server{log: zap.NewNop(), maxArriving: 2}
	var conns []*conn
	for i := range 4 {
		conns = append(conns, newConn(t.Context(), s, remote{}))
		if done := s.arrive(conns[i]); i == 0 {
			done()
		}
	}
	for i, c := range conns {
		if ended := sqlerr.Is(context.Cause(c.ctx), sqlerr.TooManyConnections); ended != (i == 1) {
			t.Errorf("connection %d: %v", i, context.Cause(c.ctx))
		}
	}
}

func TestReadAheadIsBoundedAndLosesNothing(t *testing.T) {
	sent := bytes.Repeat([]byte("0123456"), maxReadAhead/3)
	socket, client := io.Pipe()
	ctx, end := context.WithCancelCause(t.Context())
	go func() { _, _ = client.Write(sent) }()
	ahead := newReadAhead(ctx, socket, end, readAheadPool(0))
	defer ahead.close()
	size := func() int {
		ahead.mu.Lock()
		defer ahead.mu.Unlock()
		return ahead.unread
	}
	// Nothing reads, so the pump starts by itself.
	for size() < maxReadAhead {
		<-ahead.filled
	}
	got := make([]byte, len(sent))
	for at := 0; at < len(got); {
		if size := size(); size > maxReadAhead+socketChunk {
			t.Fatalf("%d bytes are held", size)
		}
		n, _ := ahead.Read(got[at:min(at+5000, len(got))])
		at += n
	}
	// The end of the socket is noticed while nothing reads.
	_ = client.Close()
	if <-ctx.Done(); !errors.Is(context.Cause(ctx), io.EOF) || !bytes.Equal(got, sent) {
		t.Errorf("the bytes differ, or the connection ended with %v", context.Cause(ctx))
	}
}
