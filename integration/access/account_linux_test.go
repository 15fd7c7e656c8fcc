package access

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sys/unix"

	"acidgate/integration/harness"
	"acidgate/wire/metastore/metastoretest"
)

// dialAsNobody makes a socket that belongs to another account. A socket gets the
// file system uid of the thread that makes it.
func dialAsNobody(ctx context.Context, network, address string) (net.Conn, error) {
	const nobody = 65534
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Setfsuid(nobody); err != nil {
		return nil, err
	}
	defer func() { _ = unix.Setfsuid(0) }()
	return new(net.Dialer).DialContext(ctx, network, address)
}

func TestOtherAccountsNeedAPassword(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can connect as a second account")
	}
	server := metastoretest.Start(t, "--http-listen", "127.0.0.1:0")
	connect(t, server, "admin").run("CREATE USER bare; CREATE USER ann PASSWORD 'pw' IN ROLE pg_read_all_stats; CREATE TABLE salaries (a int)")

	logIn := func(role, want string) {
		t.Helper()
		config, _ := pgconn.ParseConfig(as(server.URL(), role, password))
		config.DialFunc = dialAsNobody
		conn, err := pgconn.ConnectConfig(t.Context(), config)
		if err == nil {
			_ = conn.Close(t.Context())
		}
		if codeOf(err) != want {
			t.Errorf("%s: got %v, want %s", role, err, want)
		}
	}
	for role, want := range map[string]string{"admin": "28000", "bare": "28000", "stranger": "28000", "ann": "<nil>"} {
		logIn(role, want)
	}

	web := &http.Client{Transport: &http.Transport{DialContext: dialAsNobody, DisableKeepAlives: true}}
	host := regexp.MustCompile(`status page is at http://(\S+)/`).FindStringSubmatch(server.Log())[1]
	for _, c := range []struct {
		login, path string
		status      int
		namesTables bool
	}{
		{"", "/", 403, false}, {"admin:guess@", "/", 401, false}, {"", "/healthz", 200, false},
		{"", "/metrics", 200, false}, {"ann:pw@", "/metrics", 200, true},
	} {
		response, err := web.Get("http://" + c.login + host + c.path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		if _ = response.Body.Close(); response.StatusCode != c.status || strings.Contains(string(body), "salaries") != c.namesTables {
			t.Errorf("%+v: got %d, %.200s", c, response.StatusCode, body)
		}
	}

	askMetastore := func() error {
		socket, err := dialAsNobody(t.Context(), "tcp", metastoretest.Address(server))
		if err != nil {
			t.Fatal(err)
		}
		_, err = metastoretest.Over(t, socket).GetAllDatabases(t.Context())
		return err
	}
	if askMetastore() == nil {
		t.Fatal("the metastore port served another account")
	}
	harness.Eventually(t, "the way out in the log", func() bool { return strings.Contains(server.Log(), "metastore.network.trusted=true") })

	server.Password, server.Args = password, append(server.Args, "--set", "metastore.network.trusted=true")
	server.Restart()
	logIn("admin", "<nil>")
	if err := askMetastore(); err != nil {
		t.Errorf("on a trusted network: %v", err)
	}
}
