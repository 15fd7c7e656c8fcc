package s3

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"acidgate/integration/peer"
	"acidgate/storage"
)

// withRole opens a store whose credentials come from a role.
func withRole(t *testing.T, server *peer.S3, settings ...string) *store {
	return openAt(t, server, "/t", append(settings, "access.key", "", "secret.key", "", "retry.interval", "1ms",
		"aws.credentials.provider", "ContainerCredentialsProvider")...).(*store)
}

// issuer stands for a container's credentials endpoint. It answers the calls that admit lets through.
func issuer(t *testing.T, admit func(call int32, r *http.Request) bool) {
	var calls atomic.Int32
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !admit(calls.Add(1), r) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(w, `{"AccessKeyId":%q,"SecretAccessKey":%q,"Expiration":%q}`, accessKey, secretKey, time.Now().Add(time.Hour).Format(time.RFC3339))
	}))
	t.Cleanup(endpoint.Close)
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", endpoint.URL)
}

func TestFirstCredentialsAreAskedForAgain(t *testing.T) {
	issuer(t, func(call int32, _ *http.Request) bool { return call > 2 })
	must(t, roundTrip(t, withRole(t, fake(t))))
}

func TestValidCredentialsOutlastTheirSource(t *testing.T) {
	var down atomic.Bool
	issuer(t, func(int32, *http.Request) bool { return !down.Load() })
	s := withRole(t, fake(t), "retry.limit", "0")
	must(t, roundTrip(t, s))
	down.Store(true)
	age := func(change func()) {
		s.keys.mu.Lock()
		defer s.keys.mu.Unlock()
		change()
	}
	age(func() { s.keys.renewAt = time.Now() })
	must(t, roundTrip(t, s))
	// So they do when a request has to wait for the source.
	s.keys.doubt(false)
	must(t, roundTrip(t, s))

	age(func() { s.keys.current.Expiration = time.Now() })
	fails(t, roundTrip(t, s), storage.ErrUnavailable, "the machine's role")
	down.Store(false)
	must(t, roundTrip(t, s))
}

func TestWaitsForCredentialsCanBeCancelled(t *testing.T) {
	asked, release := make(chan struct{}), make(chan struct{})
	issuer(t, func(int32, *http.Request) bool {
		close(asked)
		<-release
		return true
	})
	defer close(release)
	s := withRole(t, fake(t), "connection.establish.timeout", "1h")
	first, cancel := context.WithCancel(t.Context())
	go func() {
		<-asked
		cancel()
	}()
	_, err := s.List(first, "")
	fails(t, err, context.Canceled, "")
	second, stop := context.WithTimeout(t.Context(), time.Millisecond)
	defer stop()
	_, err = s.List(second, "")
	fails(t, err, context.DeadlineExceeded, "")
}

func TestOnlySTSIsAskedThroughTheProxy(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult><Credentials>`+
			`<AccessKeyId>%s</AccessKeyId><SecretAccessKey>x</SecretAccessKey></Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, accessKey)
	}))
	defer proxy.Close()
	// The environment's own never applies to loopback.
	defer func(usual func(*http.Request) (*url.URL, error)) { stsProxy = usual }(stsProxy)
	stsProxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	server := fake(t)
	issuer(t, func(int32, *http.Request) bool { return true })
	must(t, roundTrip(t, withRole(t, server, "retry.limit", "0")))

	token := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(token, []byte("identity"), 0o600))
	t.Setenv("AWS_ENDPOINT_URL_STS", fmt.Sprint("http://127.0.0.1:", peer.FreePort(t)))
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
	must(t, roundTrip(t, withRole(t, server, "retry.limit", "0")))
}

func TestThrottlingHasTriesOfItsOwn(t *testing.T) {
	_, proxy, s := proxied(t)
	throttle := func(requests int) {
		proxy.FailIf(func(peer.Request) peer.Fault {
			requests--
			return map[bool]peer.Fault{true: peer.Unavailable}[requests >= 0]
		})
	}
	throttle(defaults.retries + 3)
	must(t, roundTrip(t, s))

	_, proxy, s = proxied(t, "retry.throttle.limit", "2")
	throttle(3)
	fails(t, roundTrip(t, s), storage.ErrUnavailable, "SlowDown")
}

// MinIO checks the signatures.
func TestACLAndRequesterPays(t *testing.T) {
	server := peer.MinIO(t, accessKey, secretKey)
	server.MakeBucket(bucket)
	proxy := peer.NewProxy(t, server.Endpoint)
	s := openAt(t, server, "/t", "endpoint", proxy.Endpoint, "acl.default", "BucketOwnerFullControl", "requester.pays.enabled", "true", "multipart.size", "5M",
		"connection.request.timeout", "0", "connection.timeout", "0", "connection.establish.timeout", "0")
	must(t, storage.WriteFile(t.Context(), s, "p=a b+é/small", []byte("x")))
	must(t, storage.WriteFile(t.Context(), s, "big", make([]byte, 6<<20)))
	must(t, s.Rename(t.Context(), "p=a b+é/small", "moved"))
	holds(t, server, "t/moved", []byte("x"))
	must(t, storage.RemoveAll(t.Context(), s, ""))
	var withACL []string
	for _, r := range proxy.Requests() {
		same(t, r.Header["X-Amz-Request-Payer"], "requester")
		if r.Header.Get("X-Amz-Acl") == "bucket-owner-full-control" {
			withACL = append(withACL, r.Method+" "+r.Path)
		}
	}
	same(t, withACL, "PUT /lake/t/p=a b+é/small", "POST /lake/t/big", "PUT /lake/t/moved")
}

// These are among the values in core-default.xml of Hadoop 3.3.5, and others that change nothing here.
func TestHadoopsDefaultsAreAccepted(t *testing.T) {
	properties := parse("s3a.connection.request.timeout=0 s3a.assumed.role.session.duration=30m s3a.accesspoint.required=false s3a.acl.default= " +
		"s3a.assumed.role.credentials.provider=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider s3a.select.enabled=true s3a.signing-algorithm= " +
		"s3a.encryption.algorithm= s3a.proxy.host= s3a.proxy.port=8080 s3a.retry.throttle.limit=20 s3a.retry.throttle.interval=100ms s3a.bucket.probe=0 " +
		"s3a.security.credential.provider.path= s3a.delegation.token.binding= s3a.requester.pays.enabled=false s3a.connection.timeout=200000 s3a.endpoint.fips=false")
	_, err := Check(properties)
	must(t, err)
	_, err = resolve(storage.Location{Scheme: "s3a", Host: bucket}, properties)
	must(t, err)
}
