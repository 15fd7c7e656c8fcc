// Package monitoring tests the HTTP port and the slow-statement log of the built binary.
package monitoring

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"acidgate/integration/harness"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const password = "open: sésame"

// watched is a server with an HTTP port.
type watched struct {
	*harness.Server
	t       testing.TB
	clients *harness.Clients
	http    *http.Client
}

func start(t testing.TB, adminPassword string, args ...string) *watched {
	server := harness.StartWith(t, harness.Config{Password: adminPassword, Args: append(args, "--http-listen", "127.0.0.1:0")})
	return &watched{server, t, server.Clients(), &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

var announcedPage = regexp.MustCompile(`status page is at http://(\S+)/`)

// address returns a URL with admin's login, if that is needed.
func (w *watched) address(path string) string {
	if w.Password == "" {
		return w.addressAs(nil, path)
	}
	return w.addressAs(url.UserPassword("admin", w.Password), path)
}

func (w *watched) addressAs(login *url.Userinfo, path string) string {
	return (&url.URL{Scheme: "http", User: login, Host: announcedPage.FindStringSubmatch(w.Log())[1]}).String() + path
}

type answer struct {
	status int
	header http.Header
	body   string
}

// get takes headers as pairs of a name and a value.
func (w *watched) get(address string, headers ...string) answer {
	w.t.Helper()
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := w.http.Do(request)
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		w.t.Fatal(err)
	}
	return answer{response.StatusCode, response.Header, string(body)}
}

// run sends each text as a Query of its own.
func (w *watched) run(conn string, texts ...string) (last harness.Outcome) {
	w.t.Helper()
	for _, text := range texts {
		if last = w.clients.Run(conn, harness.Request{SQL: text}); last.Err != nil {
			w.t.Fatalf("%s: %v", text, last.Err)
		}
	}
	return last
}

func (w *watched) value(conn, query string) string {
	w.t.Helper()
	return *w.run(conn, query).Rows[0][0]
}

func (w *watched) block(conn, text string) {
	w.t.Helper()
	if !w.clients.Block(conn, harness.Request{SQL: text}) {
		w.t.Fatalf("%s did not wait: %v", text, w.clients.Await(conn).Err)
	}
}

func (w *watched) fails(conn, text, code string) {
	w.t.Helper()
	if err := w.clients.Run(conn, harness.Request{SQL: text}).Err; err == nil || err.Code != code {
		w.t.Fatalf("%s: %v, want %s", text, err, code)
	}
}

func expectAll(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}
