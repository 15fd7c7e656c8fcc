package monitoring

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"acidgate/integration/harness"
)

// expectAccess checks the page's status, and whether /metrics is served and names the table.
func (w *watched) expectAccess(login *url.Userinfo, page, metrics int, named bool, headers ...string) {
	w.t.Helper()
	p, m := w.get(w.addressAs(login, "/"), headers...), w.get(w.addressAs(login, "/metrics"), headers...)
	if p.status != page || strings.Contains(p.body, "payroll") != (page == http.StatusOK) ||
		(p.header.Get("WWW-Authenticate") != "") != (page == http.StatusUnauthorized) {
		w.t.Errorf("the page for %v %v: %d, want %d\n%.300s", login, headers, p.status, page, p.body)
	}
	if m.status != metrics || strings.Contains(m.body, "payroll") != named || strings.Contains(m.body, "acidgate_tables 1") != (metrics == http.StatusOK) {
		w.t.Errorf("/metrics for %v %v: %d, want %d and named %t\n%.300s", login, headers, m.status, metrics, named, m.body)
	}
	for _, path := range []string{"/healthz", "/readyz"} {
		if got := w.get(w.addressAs(login, path), headers...); got.status != http.StatusOK || got.body != "ok\n" {
			w.t.Errorf("%s: %v", path, got)
		}
	}
}

func TestLoginWithPassword(t *testing.T) {
	certificate, path := harness.SelfSigned(t)
	w := start(t, password, "--tls-cert", path, "--tls-key", path)
	w.run("a", `CREATE TABLE payroll (id int); CREATE USER plain PASSWORD 'p'; CREATE USER prometheus PASSWORD 'p' IN ROLE pg_read_all_stats;
		CREATE USER boss SUPERUSER PASSWORD 'p'; CREATE ROLE barred SUPERUSER PASSWORD 'p'; CREATE USER bare SUPERUSER;
		CREATE USER expired SUPERUSER PASSWORD 'p' VALID UNTIL '2001-01-01'`)
	w.expectAccess(nil, 401, 200, false)
	w.expectAccess(url.UserPassword("admin", password), 200, 200, true, "Host", "gateway.example:8080")
	w.expectAccess(url.UserPassword("boss", "p"), 200, 200, true)
	w.expectAccess(url.UserPassword("prometheus", "p"), 401, 200, true)
	for _, login := range [][2]string{{"admin", "hunter2"}, {"admin", ""}, {"hunter2", password}, {"plain", "p"}, {"barred", "p"}, {"bare", ""}, {"expired", "p"}} {
		w.expectAccess(url.UserPassword(login[0], login[1]), 401, 401, false)
	}
	if log := w.Log(); !strings.Contains(log, "refused a login") || strings.Contains(log, "hunter2") || strings.Contains(log, password) {
		t.Errorf("the log:\n%s", log)
	}

	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	w.http.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}
	expectAll(t, "the page over TLS", w.get(strings.Replace(w.address("/"), "http:", "https:", 1)).body, "payroll")
}

func TestLoginWithoutPassword(t *testing.T) {
	w := start(t, "")
	w.run("a", "CREATE TABLE payroll (id int)")
	for _, host := range []string{"", "localhost:8080", "[::1]:8080", "LOCALHOST"} {
		w.expectAccess(nil, 200, 200, true, "Host", host)
	}
	for _, host := range []string{"rebound.example:8080", "127.0.0.1.example", "localhost.example"} {
		w.expectAccess(nil, 403, 200, false, "Host", host)
	}
	w.expectAccess(nil, 403, 200, false, "X-Forwarded-For", "192.0.2.1")

	w.run("a", "ALTER ROLE admin PASSWORD 'first'")
	w.expectAccess(nil, 401, 200, false)
	w.expectAccess(url.UserPassword("admin", "first"), 200, 200, true)
	w.run("a", "ALTER ROLE admin PASSWORD 'second'")
	w.expectAccess(url.UserPassword("admin", "first"), 401, 401, false)
	w.expectAccess(url.UserPassword("admin", "second"), 200, 200, true)
}
