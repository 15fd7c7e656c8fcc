package monitoring

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"acidgate/integration/harness"
)

// limitOpenFiles holds until the returned function is called.
func (w *watched) limitOpenFiles(n uint64) (lift func()) {
	var old unix.Rlimit
	set := func(to, from *unix.Rlimit) {
		if err := unix.Prlimit(w.Pid(), unix.RLIMIT_NOFILE, to, from); err != nil {
			w.t.Fatal(err)
		}
	}
	set(nil, &old)
	set(&unix.Rlimit{Cur: n, Max: old.Max}, nil)
	return func() { set(&old, nil) }
}

// insertWide adds so much to the metadata that Badger starts a new log after some 20.
func insertWide(n int) string {
	return fmt.Sprintf("INSERT INTO t SELECT %d, string_agg(md5(i::text), '') FROM generate_series(1, 7000) i", n)
}

const createWide = "CREATE TABLE t (n int, s text) TBLPROPERTIES ('write.buffer'='true')"

func TestShortageOfDescriptorsPasses(t *testing.T) {
	w := start(t, "")
	// The probes come over a connection that is already open.
	w.http = &http.Client{Transport: &http.Transport{}}
	defer w.http.CloseIdleConnections()
	status := func(path string) int { return w.get(w.address(path)).status }
	w.run("a", createWide, insertWide(0))
	if status("/readyz") != http.StatusOK {
		t.Fatal("not ready")
	}

	lift := w.limitOpenFiles(3)
	harness.Eventually(t, "/readyz to tell", func() bool { return status("/readyz") == http.StatusServiceUnavailable })
	if got := status("/healthz"); got != http.StatusOK {
		t.Errorf("/healthz asks for a restart with %d", got)
	}
	for n := range 30 {
		w.fails("a", insertWide(n), "53000")
	}
	lift()
	w.run("a", insertWide(1))
	if got := w.value("a", "SELECT count(*) FROM t"); got != "2" || status("/readyz") != http.StatusOK {
		t.Errorf("there are %s rows, and /readyz gives %d", got, status("/readyz"))
	}
}

func TestIdleSocketsLeaveDescriptorsForCommits(t *testing.T) {
	w := start(t, "", "--set", "authentication_timeout=1h")
	w.run("a", createWide)
	w.limitOpenFiles(128)
	for range 200 {
		socket, err := net.Dial("tcp", w.Addr())
		if err != nil {
			t.Fatal(err)
		}
		defer socket.Close()
	}
	harness.Eventually(t, "the server to drop all but half its limit", func() bool {
		return strings.Count(w.Log(), "too many clients are logging in") >= 200-65
	})
	for n := range 30 {
		w.run("a", insertWide(n))
	}
	if got := w.value("b", "SELECT count(*) FROM t"); got != "30" {
		t.Errorf("there are %s rows", got)
	}
}
