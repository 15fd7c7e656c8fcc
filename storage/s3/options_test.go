package s3

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"acidgate/integration/peer"
	"acidgate/storage"
)

func TestMain(m *testing.M) {
	// No test may ask the machine that it runs on for a role.
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for _, name := range []string{"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"} {
		os.Unsetenv(name)
	}
	goleak.VerifyTestMain(m)
}

// parse reads "s3a.key=value obs.key=value" as properties under "fs.".
func parse(text string) map[string]string {
	properties := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		properties["fs."+key] = value
	}
	return properties
}

// TestAddresses only reads settings, and sends nothing.
func TestAddresses(t *testing.T) {
	for _, c := range []struct{ location, settings, want string }{
		{"s3a://lake", "", "https://s3.amazonaws.com  host"},
		{"s3://lake", "s3a.endpoint.region=eu-west-1", "https://s3.amazonaws.com eu-west-1 host"},
		{"s3://my.lake", "s3a.endpoint=s3.eu-west-2.amazonaws.com", "https://s3.eu-west-2.amazonaws.com eu-west-2 path"},
		{"s3://lake", "s3a.endpoint=s3.us-west-004.example.com", "https://s3.us-west-004.example.com us-west-004 host"},
		{"obs://lake", "obs.endpoint=obs.cn-north-4.myhuaweicloud.com", "https://obs.cn-north-4.myhuaweicloud.com cn-north-4 host"},
		{"oss://lake", "oss.endpoint=oss-cn-hangzhou-internal.aliyuncs.com", "https://oss-cn-hangzhou-internal.aliyuncs.com cn-hangzhou host"},
		{"s3a://lake", "s3a.endpoint=HTTP://Store.Example:9000/", "http://store.example:9000 us-east-1 path"},
		{"s3a://lake", "s3a.endpoint=store.example:443 s3a.path.style.access=false", "https://store.example us-east-1 host"},
		{"s3a://lake", "s3a.endpoint=store.example s3a.path.style.access=TRUE s3a.connection.ssl.enabled=false", "http://store.example us-east-1 path"},
		{"s3a://lake", "s3a.endpoint=127.0.0.1", "https://127.0.0.1 us-east-1 path"},
		{"s3a://lake", "s3a.endpoint=http://[::1]:9000", "http://[::1]:9000 us-east-1 path"},
	} {
		scheme, host, _ := strings.Cut(c.location, "://")
		location := storage.Location{Scheme: scheme, Host: host}
		o, err := resolve(location, parse(c.settings))
		must(t, err)
		endpoint, err := Endpoint(location, parse(c.settings))
		must(t, err)
		if got := fmt.Sprint(endpoint, " ", o.region, " ", map[bool]string{true: "path", false: "host"}[*o.pathStyle]); got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.location, c.settings, got, c.want)
		}
	}
}

func TestFallbacks(t *testing.T) {
	const both = "s3a.endpoint=a s3a.access.key=A s3a.session.token=T obs.endpoint=b obs.access.key=B"
	for _, c := range []struct{ scheme, settings, want string }{
		{"s3", both, "a A T"},
		{"obs", both, "b B "},
		{"oss", both, "a A T"},
		{"s3a", "oss.endpoint=c oss.accessKeyId=C oss.securityToken=U", "c C U"},
		{"obs", "obs.endpoint=b s3a.access.key=A", "b A "},
		{"obs", "obs.access.key=B s3a.endpoint=a", "a B "},
		{"obs", "obs.endpoint=a s3a.endpoint=a s3a.access.key=A", "a A "},
		// Keys that come with one endpoint do not go to another.
		{"obs", "obs.endpoint=b s3a.endpoint=a s3a.access.key=A", "b  "},
		{"s3a", "s3a.access.key=A obs.endpoint=b obs.access.key=B", "s3.amazonaws.com A "},
	} {
		o, err := resolve(storage.Location{Scheme: c.scheme, Host: bucket}, parse(c.settings))
		must(t, err)
		if got := o.endpoint.Host + " " + o.accessKey + " " + o.sessionToken; got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.scheme, c.settings, got, c.want)
		}
	}
	o, err := resolve(storage.Location{Scheme: "obs"}, parse(both+" s3a.connection.timeout=1500 s3a.multipart.size=16M obs.multipart.size=6291456"))
	if must(t, err); o.stallTimeout != 1500*time.Millisecond || o.partSize != 6<<20 {
		t.Errorf("got %v and %d", o.stallTimeout, o.partSize)
	}
}

func TestCheck(t *testing.T) {
	notices, err := Check(parse("s3a.impl=x AbstractFileSystem.obs.impl=y s3a.impl.disable.cache=true s3a.fast.upload=true oss.accessKeyId=k defaultFS=z " +
		"s3a.aws.credentials.provider=com.amazonaws.auth.DefaultAWSCredentialsProviderChain,org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"))
	must(t, err)
	same(t, notices, `storage setting "fs.s3a.fast.upload" has no effect`)

	for pair, words := range map[string]string{
		"s3a.secert.key=" + secretKey:                   "no such setting",
		"s3a.secret.key=":                               "must not be empty",
		"s3a.endpoint=http://" + accessKey + ":x@host":  "no bucket, path or login",
		"s3a.endpoint=host/bucket":                      "no bucket, path or login",
		"s3a.endpoint=ftp://host":                       "http[s]",
		"s3a.endpoint=host:99999":                       "host[:port]",
		"obs.path.style.access=" + secretKey:            "true or false",
		"s3a.connection.timeout=-1":                     "duration",
		"s3a.acl.default=Everyone":                      "canned ACL",
		"s3a.assumed.role.arn=x":                        "not supported",
		"s3a.endpoint.fips=true":                        "not supported",
		"s3a.multipart.size=4M":                         "from 5M",
		"s3a.multipart.size=9999999999999G":             "from 5M",
		"s3a.retry.limit=-1":                            "whole number",
		"s3a.aws.credentials.provider=com.example.Mine": "must list",
		"s3a.encryption.algorithm=SSE-KMS":              "not supported",
	} {
		key, _, _ := strings.Cut(pair, "=")
		_, err := Check(parse(pair))
		fails(t, err, storage.ErrInvalidSetting, words)
		fails(t, err, storage.ErrInvalidSetting, key)
	}
}

func TestKindsOfKeys(t *testing.T) {
	for key, want := range map[string]struct {
		group  Group
		secret bool
	}{
		"fs.s3a.Secret.Key": {Credentials, true}, "fs.oss.accessKeyId": {Credentials, true}, "fs.obs.session.token": {Credentials, true},
		"fs.s3a.aws.credentials.provider": {Credentials, false}, "fs.oss.endpoint": {Address, false}, "fs.s3a.retry.limit": {Tuning, false},
		"fs.s3a.secert.key": {Tuning, true}, "fs.s3a.bucket.b.secret.key": {Tuning, true}, "primary.key": {Tuning, false},
	} {
		if GroupOf(key) != want.group || IsSecret(key) != want.secret {
			t.Errorf("%s: got %v and %v", key, GroupOf(key), IsSecret(key))
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", accessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secretKey)
	for _, c := range []struct {
		scheme, host, settings string
		cause                  error
		words                  string
	}{
		{"s3a", bucket, "s3a.endpoint=127.0.0.1", storage.ErrInvalidSetting, "no credentials"},
		{"s3a", bucket, "s3a.endpoint=127.0.0.1 s3a.access.key=" + accessKey, storage.ErrInvalidSetting, "fs.s3a.secret.key"},
		{"obs", bucket, "obs.access.key=a obs.secret.key=b", storage.ErrInvalidSetting, "fs.obs.endpoint"},
		{"s3a", bucket, "s3a.endpoint=127.0.0.1 s3a.access.key=a s3a.secret.key=b s3a.ssl.ca.file=/dev/null", storage.ErrInvalidSetting, "no PEM"},
		{"s3a", "", "", storage.ErrInvalidPath, "s3a://bucket/path"},
		{"s3a", "localhost:9000", "", storage.ErrInvalidPath, "fs.s3a.endpoint"},
	} {
		_, err := Open(t.Context(), storage.Location{Scheme: c.scheme, Host: c.host, Path: "/"}, parse(c.settings))
		fails(t, err, c.cause, c.words)
	}
}

func TestProviders(t *testing.T) {
	server := fake(t)
	profiles := filepath.Join(t.TempDir(), "credentials")
	for name, value := range map[string]string{
		"AWS_SHARED_CREDENTIALS_FILE": profiles, "AWS_CONFIG_FILE": profiles + ".none", "AWS_PROFILE": "lake",
		"AWS_ACCESS_KEY_ID": "", "AWS_ACCESS_KEY": "", "AWS_SECRET_ACCESS_KEY": secretKey, "AWS_SESSION_TOKEN": "",
	} {
		t.Setenv(name, value)
	}
	open := func(provider string) (storage.Store, *peer.Proxy) {
		proxy := peer.NewProxy(t, server.Endpoint)
		return openAt(t, server, "/t", "endpoint", proxy.Endpoint, "access.key", "", "secret.key", "", "aws.credentials.provider", provider), proxy
	}
	setProfile := func(lines string) { must(t, os.WriteFile(profiles, []byte("[lake]\n"+lines+"\n"), 0o600)) }

	setProfile("aws_secret_access_key " + strings.ReplaceAll(secretKey, "=", ""))
	s, proxy := open("default")
	fails(t, roundTrip(t, s), storage.ErrDenied, "found no credentials in the environment or the profile or the machine's role")
	same(t, proxy.AccessKeys())

	setProfile("aws_access_key_id = " + accessKey + "\naws_secret_access_key = x")
	must(t, roundTrip(t, s))
	server.SetKeys("ROTATED", secretKey)
	setProfile("aws_access_key_id = ROTATED\naws_secret_access_key = x")
	must(t, roundTrip(t, s))
	same(t, proxy.AccessKeys(), accessKey, "ROTATED")

	inEnvironment, _, _ := server.TemporaryKeys()
	t.Setenv("AWS_ACCESS_KEY_ID", inEnvironment)
	for provider, want := range map[string]string{
		"default": inEnvironment, "com.amazonaws.auth.EnvironmentVariableCredentialsProvider": inEnvironment,
		"software.amazon.awssdk.auth.credentials.ProfileCredentialsProvider": "ROTATED",
	} {
		s, proxy := open(provider)
		must(t, roundTrip(t, s))
		same(t, proxy.AccessKeys(), want)
	}

	// Credentials that state their end are renewed without waiting to be refused.
	issued := filepath.Join(t.TempDir(), "issued.json")
	issue := func(key string, end time.Time) {
		must(t, os.WriteFile(issued, fmt.Appendf(nil, `{"Version":1,"AccessKeyId":%q,"SecretAccessKey":"x","Expiration":%q}`, key, end.Format(time.RFC3339)), 0o600))
	}
	setProfile("credential_process = cat " + issued)
	s, proxy = open("profile")
	for _, step := range []struct {
		issued string
		life   time.Duration
		used   string
	}{{"ROTATED", 0, "ROTATED"}, {inEnvironment, time.Hour, inEnvironment}, {"ROTATED", time.Hour, inEnvironment}} {
		issue(step.issued, time.Now().Add(step.life))
		must(t, roundTrip(t, s))
		requests := proxy.Requests()
		same(t, []string{requests[len(requests)-1].AccessKey}, step.used)
	}
}

func TestNewKeysReachOpenFiles(t *testing.T) {
	server := fake(t)
	s, data := openAt(t, server, "/t", "multipart.size", "5M"), make([]byte, 6<<20)
	must(t, storage.WriteFile(t.Context(), s, "old", data))
	r, err := s.Open(t.Context(), "old")
	must(t, err)
	w, err := s.Create(t.Context(), "new")
	must(t, err)
	_, err = w.Write(data[:1<<20])
	must(t, err)

	// They outlast any number of changes, and are given no keys of another endpoint.
	for _, key := range []string{"ROTATED", "AGAIN"} {
		server.SetKeys(key, secretKey)
		s, err = s.(*store).Reopen(server.Properties())
		must(t, err)
	}
	entries, err := s.List(t.Context(), "")
	must(t, err)
	same(t, []string{entries[0].Name}, "old")
	_, err = s.(*store).Reopen(parse("s3a.endpoint=127.0.0.1:1 s3a.access.key=a s3a.secret.key=b"))
	must(t, err)
	_, err = r.ReadAt(make([]byte, 10), 0)
	must(t, err)
	_, err = w.Write(data[1<<20:])
	must(t, err)
	must(t, w.Close())
	holds(t, server, "t/new", data)
}
