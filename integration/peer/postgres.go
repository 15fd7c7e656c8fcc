package peer

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// nobody is who PostgreSQL runs as when the tests run as root, which it refuses.
const nobody = 65534

// Postgres returns the URL of an empty database on a real PostgreSQL, in UTC,
// that sorts text by code point as the gateway does. It starts a server for
// the test, unless ACIDGATE_TEST_POSTGRES is the URL of one to use.
func Postgres(tb testing.TB) string {
	tb.Helper()
	server := os.Getenv("ACIDGATE_TEST_POSTGRES")
	if server == "" {
		return StartPostgres(tb)
	}
	address, err := url.Parse(server)
	if err != nil {
		tb.Fatalf("ACIDGATE_TEST_POSTGRES: %v", err)
	}
	name := "test_" + strings.ToLower(rand.Text())
	execOn(tb, server, "CREATE DATABASE "+name)
	tb.Cleanup(func() { execOn(tb, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = name
	return address.String()
}

func execOn(tb testing.TB, server, statement string) {
	tb.Helper()
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, server)
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, statement).ReadAll(); err != nil {
		tb.Fatal(err)
	}
}

// StartPostgres always starts a server, and returns its URL. Unless the
// settings, each NAME=VALUE, say otherwise, it syncs nothing.
func StartPostgres(tb testing.TB, settings ...string) string {
	tb.Helper()
	initdb, pgCtl := Program(tb, "initdb"), Program(tb, "pg_ctl")
	// Not tb.TempDir: another user must be able to reach it.
	dir, err := os.MkdirTemp("", "acidgate-postgres-")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	var attr syscall.SysProcAttr
	if os.Geteuid() == 0 {
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			tb.Fatal(err)
		}
	}
	run := func(program string, args ...string) {
		cmd := exec.Command(program, append([]string{"-D", "data"}, args...)...)
		cmd.Dir, cmd.SysProcAttr = dir, &attr
		if out, err := cmd.CombinedOutput(); err != nil {
			tb.Fatalf("%s: %v\n%s", program, err, out)
		}
	}
	port := FreePort(tb)
	run(initdb, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
	settings = append([]string{"fsync=off", "timezone=UTC", "jit=off"}, settings...)
	run(pgCtl, "start", "-w", "-l", "log", "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k '' -c %s", port, strings.Join(settings, " -c ")))
	tb.Cleanup(func() { run(pgCtl, "stop", "-w", "-m", "immediate") })
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres?sslmode=disable", port)
}

// FreePort returns a loopback port on which nothing listens.
func FreePort(tb testing.TB) int {
	tb.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().(*net.TCPAddr).Port
}
