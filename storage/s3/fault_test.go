package s3

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"acidgate/integration/peer"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// firstWrites spoils the first of each distinct request that changes something,
// but not the start of an upload, whose id would be lost with it.
func firstWrites(fault peer.Fault) func(peer.Request) peer.Fault {
	seen := map[string]bool{}
	return func(r peer.Request) peer.Fault {
		id := r.Method + r.Path + r.Query.Encode()
		if seen[id] || r.Method == http.MethodGet || r.Query.Has("uploads") {
			return peer.Healthy
		}
		seen[id] = true
		return fault
	}
}

func proxied(t *testing.T, settings ...string) (*peer.S3, *peer.Proxy, storage.Store) {
	server := fake(t)
	proxy := peer.NewProxy(t, server.Endpoint)
	return server, proxy, openAt(t, server, "/t", append(settings, "endpoint", proxy.Endpoint, "retry.interval", "1ms", "multipart.size", "5M")...)
}

// front returns a server that stands before another, and answers some requests itself.
func front(t *testing.T, server *peer.S3, start func(http.Handler) *httptest.Server, answered func(http.ResponseWriter, *http.Request) bool) *httptest.Server {
	target, err := url.Parse(server.Endpoint)
	must(t, err)
	relay := httputil.NewSingleHostReverseProxy(target)
	f := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answered(w, r) {
			relay.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(f.Close)
	return f
}

func refuse(w http.ResponseWriter, status int, code, message string) bool {
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
	return true
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, fault := range map[string]peer.Fault{
		"slow": peer.Slow, "503": peer.Unavailable, "cut": peer.CutBody, "lost": peer.LoseReply, "hung": peer.Hang, "stalled": peer.StallBody,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// One in five requests fails; of the silences, which take longer, fewer.
			period, timeout := 5, "10s"
			if fault == peer.Hang || fault == peer.StallBody {
				period, timeout = 11, "1500ms"
			}
			server, proxy, s := proxied(t, "connection.timeout", timeout, "paging.maximum", "1")
			n := 0
			proxy.FailIf(func(peer.Request) peer.Fault {
				if n++; n%period == 0 {
					return fault
				}
				return peer.Healthy
			})
			data := storetest.Noise(6 << 20)
			must(t, storage.WriteFile(t.Context(), s, "big", data))
			must(t, s.Rename(t.Context(), "big", "d/big"))
			holds(t, server, "t/d/big", data)
			if got, err := read(t, s, "d/big"); err != nil || !bytes.Equal(got, data) {
				t.Fatalf("read %d bytes that differ (%v)", len(got), err)
			}
			for i := range 3 {
				must(t, storage.WriteFile(t.Context(), s, fmt.Sprint(i), nil))
			}
			if entries, err := s.List(t.Context(), ""); err != nil || len(entries) != 4 {
				t.Fatalf("lists %v (%v)", entries, err)
			}
			must(t, storage.RemoveAll(t.Context(), s, ""))
			same(t, server.Objects(bucket))
		})
	}
}

func TestOnlyMinIOsDenialOfAWriteIsDoubted(t *testing.T) {
	for _, c := range []struct {
		server  string
		denials int32
		want    error
	}{{"MinIO", 2, nil}, {"MinIO", 100, storage.ErrDenied}, {"AmazonS3", 1, storage.ErrDenied}} {
		server := fake(t)
		var writes atomic.Int32
		denying := front(t, server, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("Server", c.server)
			return r.Method == http.MethodPut && writes.Add(1) <= c.denials && refuse(w, http.StatusForbidden, "AccessDenied", "Access Denied.")
		})
		err := storage.WriteFile(t.Context(), openAt(t, server, "/t", "endpoint", denying.URL), "d/a", []byte("x"))
		if !errors.Is(err, c.want) {
			t.Errorf("after %d denials by %s got %v, want %v", c.denials, c.server, err, c.want)
		} else if err == nil {
			holds(t, server, "t/d/a", []byte("x"))
		}
	}
}

func TestLastingFaultsEnd(t *testing.T) {
	for name, c := range map[string]struct {
		fault          peer.Fault
		timeout, words string
	}{
		"503": {peer.Unavailable, "10s", "SlowDown"}, "cut": {peer.CutBody, "10s", "127.0.0.1"}, "lost": {peer.LoseReply, "10s", "127.0.0.1"},
		"hung": {peer.Hang, "200ms", "silent for 200ms"}, "stalled": {peer.StallBody, "200ms", "silent for 200ms"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, proxy, s := proxied(t, "connection.timeout", c.timeout, "retry.limit", "1")
			must(t, storage.WriteFile(t.Context(), openAt(t, server, "/t"), "a", []byte("content")))
			proxy.Fail(c.fault)
			_, readErr := read(t, s, "a")
			_, listErr := s.List(t.Context(), "")
			for _, err := range []error{readErr, listErr, storage.WriteFile(t.Context(), s, "b", nil), s.Remove(t.Context(), "c")} {
				fails(t, err, storage.ErrUnavailable, c.words)
			}
			same(t, server.Objects(bucket), "t/a")
		})
	}
}

func TestWriteThatLandedIsNotAConflict(t *testing.T) {
	server, proxy, s := proxied(t)
	proxy.FailIf(firstWrites(peer.LoseReply))
	for name, data := range map[string][]byte{"small": []byte("x"), "big": storetest.Noise(6 << 20)} {
		must(t, storage.WriteFile(t.Context(), s, name, data))
		must(t, s.Rename(t.Context(), name, "moved"+name))
		holds(t, server, "t/moved"+name, data)
		fails(t, storage.WriteFile(t.Context(), s, "moved"+name, data), storage.ErrExists, name)
	}
	same(t, server.Objects(bucket), "t/movedbig", "t/movedsmall")
	same(t, server.Uploads(bucket))
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	server, proxy, s := proxied(t, "retry.limit", "0")
	for _, spoilt := range []func(peer.Request) bool{
		func(r peer.Request) bool { return r.Query.Get("partNumber") == "1" },
		func(r peer.Request) bool { return r.Query.Get("partNumber") == "2" },
		func(r peer.Request) bool { return r.Method == http.MethodPost && r.Query.Has("uploadId") },
	} {
		proxy.FailIf(func(r peer.Request) peer.Fault { return map[bool]peer.Fault{true: peer.LoseReply}[spoilt(r)] })
		fails(t, storage.WriteFile(t.Context(), s, "a", make([]byte, 6<<20)), storage.ErrUnavailable, "t/a")
		same(t, append(server.Objects(bucket), server.Uploads(bucket)...))
	}

	ctx, cancel := context.WithCancel(t.Context())
	w, err := s.Create(ctx, "a")
	must(t, err)
	_, err = w.Write(make([]byte, 6<<20))
	must(t, err)
	same(t, server.Uploads(bucket), "t/a")
	cancel()
	fails(t, w.Close(), context.Canceled, "t/a")
	same(t, append(server.Objects(bucket), server.Uploads(bucket)...))
}

func TestCutReadResumes(t *testing.T) {
	_, proxy, s := proxied(t)
	data := storetest.Noise(tailBytes + 1000)
	must(t, storage.WriteFile(t.Context(), s, "a", data))
	proxy.FailIf(func(r peer.Request) peer.Fault {
		return map[string]peer.Fault{"bytes=0-999": peer.CutBody}[r.Header.Get("Range")]
	})
	if got, err := read(t, s, "a"); err != nil || !bytes.Equal(got, data) {
		t.Fatalf("read %d bytes that differ (%v)", len(got), err)
	}
	requests := proxy.Requests()
	same(t, requests[len(requests)-1].Header["Range"], "bytes=500-999")
}

func TestDeadlineKeepsTheCause(t *testing.T) {
	_, proxy, s := proxied(t)
	proxy.Fail(peer.Hang)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := s.List(ctx, "")
	fails(t, err, context.DeadlineExceeded, proxy.Endpoint+" did not answer in time")
}

func TestTrickleEnds(t *testing.T) {
	server := fake(t)
	f := front(t, server, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("Content-Type", "application/xml")
		for ; r.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			fmt.Fprint(w, " ")
			_ = http.NewResponseController(w).Flush()
		}
		return true
	})
	_, err := openAt(t, server, "/t", "endpoint", f.URL, "connection.request.timeout", "200ms", "retry.limit", "0").List(t.Context(), "")
	fails(t, err, storage.ErrUnavailable, "not done within 200ms")
}

func TestServerWithoutConditionalWrites(t *testing.T) {
	server := fake(t)
	f := front(t, server, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) bool {
		return r.Header.Get("If-None-Match") != "" && refuse(w, http.StatusNotImplemented, "NotImplemented", "")
	})
	s := openAt(t, server, "/t", "endpoint", f.URL)
	must(t, storage.WriteFile(t.Context(), s, "a", []byte("first")))
	fails(t, storage.WriteFile(t.Context(), s, "a", []byte("second")), storage.ErrExists, "t/a")
	holds(t, server, "t/a", []byte("first"))
}

func TestCopyThatFailsInsideA200KeepsTheSource(t *testing.T) {
	server := fake(t)
	f := front(t, server, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) bool {
		return r.Header.Get("X-Amz-Copy-Source") != "" && refuse(w, http.StatusOK, "InternalError", "")
	})
	s := openAt(t, server, "/t", "endpoint", f.URL, "retry.limit", "1")
	must(t, storage.WriteFile(t.Context(), s, "a", nil))
	fails(t, s.Rename(t.Context(), "a", "b"), storage.ErrUnavailable, "t/b")
	same(t, server.Objects(bucket), "t/a")
}

func TestWrongAddresses(t *testing.T) {
	server := fake(t)
	var answer atomic.Pointer[func(http.ResponseWriter)]
	other := front(t, server, httptest.NewServer, func(w http.ResponseWriter, _ *http.Request) bool {
		(*answer.Load())(w)
		return true
	})
	for _, c := range []struct {
		endpoint string
		answer   func(http.ResponseWriter)
		cause    error
		words    string
	}{
		{fmt.Sprint("http://127.0.0.1:", peer.FreePort(t)), nil, storage.ErrUnavailable, "connection refused"},
		{strings.TrimPrefix(server.Endpoint, "http://"), nil, storage.ErrUnavailable, "begin the endpoint with http://"},
		{other.URL, func(w http.ResponseWriter) { http.NotFound(w, nil) }, storage.ErrUnavailable, "does not answer as an S3 server (HTTP 404)"},
		{other.URL, func(w http.ResponseWriter) { fmt.Fprint(w, "welcome") }, storage.ErrUnavailable, "does not answer as an S3 server (HTTP 200)"},
		{other.URL, func(w http.ResponseWriter) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprint(conn, "another protocol\r\n")
				conn.Close()
			}
		}, storage.ErrUnavailable, "does not answer as an S3 server; check"},
		{other.URL, func(w http.ResponseWriter) { refuse(w, 400, "AuthorizationHeaderMalformed", "expecting eu-west-1") }, storage.ErrInvalidSetting, "endpoint.region"},
		{other.URL, func(w http.ResponseWriter) { refuse(w, 500, "Odd", accessKey+" "+secretKey) }, storage.ErrUnavailable, "Odd: *** ***"},
	} {
		answer.Store(&c.answer)
		fails(t, roundTrip(t, openAt(t, server, "/t", "endpoint", c.endpoint, "retry.limit", "1")), c.cause, c.words)
	}
}

func TestTLS(t *testing.T) {
	server := fake(t)
	f := front(t, server, httptest.NewTLSServer, func(http.ResponseWriter, *http.Request) bool { return false })
	host := strings.TrimPrefix(f.URL, "https://")
	fails(t, roundTrip(t, openAt(t, server, "/t", "endpoint", host)), storage.ErrUnavailable, "certificate")

	authority := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.Certificate().Raw}), 0o600))
	must(t, roundTrip(t, openAt(t, server, "/t", "endpoint", host, "ssl.ca.file", authority)))
}
