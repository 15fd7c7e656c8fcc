package admin

import (
	"bufio"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// handshakeRecord is the first byte of TLS. No HTTP request starts with it.
const handshakeRecord = 0x16

// withOptionalTLS lets each client choose between HTTP and HTTPS, as the SQL
// port lets it choose, so that a certificate does not break plain probes.
func withOptionalTLS(listener net.Listener, certificate *tls.Certificate) net.Listener {
	if certificate == nil {
		return listener
	}
	return eitherListener{listener, &tls.Config{Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12}}
}

type eitherListener struct {
	net.Listener
	config *tls.Config
}

func (l eitherListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	// The first byte is awaited in the connection's own goroutine, under its deadline.
	return &eitherConn{socket, sync.OnceValue(func() net.Conn {
		peeked := peekedConn{socket, bufio.NewReaderSize(socket, 16)}
		if first, err := peeked.in.Peek(1); err == nil && first[0] == handshakeRecord {
			return tls.Server(peeked, l.config)
		}
		return peeked
	})}, nil
}

type eitherConn struct {
	net.Conn
	stream func() net.Conn
}

func (c *eitherConn) Read(p []byte) (int, error)  { return c.stream().Read(p) }
func (c *eitherConn) Write(p []byte) (int, error) { return c.stream().Write(p) }

type peekedConn struct {
	net.Conn
	in *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.in.Read(p) }

// connKey finds a request's connection in its context.
type connKey struct{}

func connOf(r *http.Request) net.Conn { return r.Context().Value(connKey{}).(net.Conn) }

// shouldUpgrade reports whether a password would cross a network in the clear, when it need not.
func shouldUpgrade(r *http.Request) bool {
	c, hasCertificate := connOf(r).(*eitherConn)
	if !hasCertificate || c.RemoteAddr().(*net.TCPAddr).IP.IsLoopback() || r.Header.Get("X-Forwarded-Proto") == "https" {
		return false
	}
	_, encrypted := c.stream().(*tls.Conn)
	return !encrypted
}
