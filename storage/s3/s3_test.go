package s3

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"acidgate/integration/peer"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

const (
	bucket    = "lake"
	accessKey = "ACCESSKEYOFTEST"
	secretKey = "secret/key+of=test"
)

func fake(t *testing.T) *peer.S3 {
	server := peer.FakeS3(t, accessKey, secretKey)
	server.MakeBucket(bucket)
	return server
}

// openAt opens a store on a server, with more settings as pairs without their prefix.
func openAt(t *testing.T, server *peer.S3, root string, settings ...string) storage.Store {
	t.Helper()
	properties := server.Properties()
	for pair := range slices.Chunk(settings, 2) {
		properties["fs.s3a."+pair[0]] = pair[1]
	}
	s, err := Open(t.Context(), storage.Location{Scheme: "s3a", Host: bucket, Path: root}, properties)
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fails checks an error's cause and words, and that it holds no key.
func fails(t *testing.T, err, cause error, words string) {
	t.Helper()
	if !errors.Is(err, cause) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want %q with %q", err, cause, words)
	}
	if text := err.Error(); strings.Contains(text, secretKey) || strings.Contains(text, accessKey) {
		t.Fatalf("%q holds a key", text)
	}
}

func read(t *testing.T, s storage.Store, name string) ([]byte, error) {
	r, err := s.Open(t.Context(), name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, r.Size())
	_, err = r.ReadAt(data, 0)
	return data, err
}

// roundTrip writes, reads and removes a file.
func roundTrip(t *testing.T, s storage.Store) error {
	if err := storage.WriteFile(t.Context(), s, "trip", []byte("x")); err != nil {
		return err
	}
	_, err := read(t, s, "trip")
	return errors.Join(err, s.Remove(t.Context(), "trip"))
}

// holds checks an object through the server's own client.
func holds(t *testing.T, server *peer.S3, key string, want []byte) {
	t.Helper()
	body, _, _, err := server.Client().GetObject(t.Context(), bucket, key, minio.GetObjectOptions{})
	must(t, err)
	defer body.Close()
	if got, err := io.ReadAll(body); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s holds %d bytes that are not the %d written (%v)", key, len(got), len(want), err)
	}
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestFake(t *testing.T) { testServer(t, fake(t)) }

func TestMinIO(t *testing.T) {
	server := peer.MinIO(t, accessKey, secretKey)
	server.MakeBucket(bucket)
	testServer(t, server)

	t.Run("wrong secret", func(t *testing.T) {
		s := openAt(t, server, "/t", "secret.key", secretKey+"x")
		fails(t, roundTrip(t, s), storage.ErrDenied, "the secret key is wrong")
	})
	t.Run("session token", func(t *testing.T) {
		access, secret, token := server.TemporaryKeys()
		must(t, roundTrip(t, openAt(t, server, "/t", "access.key", access, "secret.key", secret, "session.token", token)))
		s := openAt(t, server, "/t", "access.key", access, "secret.key", secret, "session.token", "x"+token)
		fails(t, roundTrip(t, s), storage.ErrDenied, "session token")
	})
	t.Run("OBS and OSS", func(t *testing.T) {
		for scheme, properties := range map[string]map[string]string{
			"obs": {"fs.obs.endpoint": server.Endpoint, "fs.obs.access.key": accessKey, "fs.obs.secret.key": secretKey},
			"oss": {"fs.oss.endpoint": server.Endpoint, "fs.oss.accessKeyId": accessKey, "fs.oss.accessKeySecret": secretKey},
		} {
			s, err := Open(t.Context(), storage.Location{Scheme: scheme, Host: bucket, Path: "/"}, properties)
			must(t, err)
			must(t, storage.WriteFile(t.Context(), s, scheme, []byte(s.URI("x"))))
			holds(t, server, scheme, []byte(scheme+"://lake/x"))
		}
	})
	data := storetest.Noise(11 << 20)
	t.Run("rename in parts", func(t *testing.T) {
		proxy := peer.NewProxy(t, server.Endpoint)
		s := openAt(t, server, "/parts", "endpoint", proxy.Endpoint, "multipart.threshold", "5M")
		must(t, storage.WriteFile(t.Context(), s, "a", data))
		proxy.FailIf(firstWrites(peer.LoseReply))
		must(t, s.Rename(t.Context(), "a", "b"))
		holds(t, server, "parts/b", data)
		ranges := map[string]bool{}
		for _, r := range proxy.Requests() {
			ranges[r.Header.Get("X-Amz-Copy-Source-Range")] = true
		}
		same(t, slices.Sorted(maps.Keys(ranges)), "", "bytes=0-5242879", "bytes=10485760-11534335", "bytes=5242880-10485759")
	})
	t.Run("restart", func(t *testing.T) {
		s := openAt(t, server, "/parts", "retry.limit", "1")
		server.Stop()
		_, err := read(t, s, "b")
		fails(t, err, storage.ErrUnavailable, "cannot connect to "+server.Endpoint)
		server.Start()
		if got, err := read(t, s, "b"); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("read %d bytes that differ (%v)", len(got), err)
		}
	})
}

func testServer(t *testing.T, server *peer.S3) {
	t.Run("conformance", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) storage.Store {
			return openAt(t, server, "/db 1/"+rand.Text(), "paging.maximum", "3")
		})
		same(t, server.Uploads(bucket))
	})
	t.Run("wrong access key", func(t *testing.T) {
		s := openAt(t, server, "/t", "access.key", accessKey+"X")
		fails(t, roundTrip(t, s), storage.ErrDenied, "does not know the access key")
	})
	t.Run("missing bucket", func(t *testing.T) {
		s, err := Open(t.Context(), storage.Location{Scheme: "s3", Host: "pond", Path: "/t"}, server.Properties())
		must(t, err)
		_, openErr := s.Open(t.Context(), "a")
		_, listErr := s.List(t.Context(), "")
		for _, err := range []error{roundTrip(t, s), openErr, listErr, s.Remove(t.Context(), "a")} {
			if fails(t, err, storage.ErrNoBucket, `no bucket "pond"`); errors.Is(err, storage.ErrNotFound) {
				t.Errorf("%v passes for a missing file", err)
			}
		}
	})
	t.Run("uploads that a crash left", func(t *testing.T) {
		for _, key := range []string{"crash/d/a", "crash/b", "crash2/c"} {
			_, err := server.Client().NewMultipartUpload(t.Context(), bucket, key, minio.PutObjectOptions{})
			must(t, err)
		}
		s := openAt(t, server, "/crash", "paging.maximum", "2")
		must(t, s.AbortUploads(t.Context(), time.Now().Add(-time.Minute)))
		same(t, server.Uploads(bucket), "crash/b", "crash/d/a", "crash2/c")
		must(t, s.AbortUploads(t.Context(), time.Now().Add(time.Minute)))
		same(t, server.Uploads(bucket), "crash2/c")
		must(t, openAt(t, server, "/").AbortUploads(t.Context(), time.Now().Add(time.Minute)))
		same(t, server.Uploads(bucket))
	})
	t.Run("Hadoop's directory marks", func(t *testing.T) {
		for _, key := range []string{"marks/", "marks/empty/", "marks/d/", "marks/d/a"} {
			_, err := server.Client().PutObject(t.Context(), bucket, key, strings.NewReader(""), 0, "", "", minio.PutObjectOptions{DisableContentSha256: true})
			must(t, err)
		}
		s := openAt(t, server, "/marks")
		must(t, s.Remove(t.Context(), "d"))
		if got, err := s.List(t.Context(), "d"); err != nil || !slices.Equal(got, []storage.Entry{{Name: "a"}}) {
			t.Fatalf("lists %v (%v)", got, err)
		}
		must(t, storage.RemoveAll(t.Context(), s, ""))
		same(t, slices.DeleteFunc(server.Objects(bucket), func(key string) bool { return !strings.HasPrefix(key, "marks") }))
	})
	t.Run("a file that is opened again", func(t *testing.T) {
		s, data := openAt(t, server, "/again"), storetest.Noise(tailBytes+10)
		r, err := s.Open(storage.Reopening(t.Context(), int64(len(data))), "a")
		must(t, err)
		_, err = r.ReadAt(make([]byte, 5), 0)
		fails(t, err, storage.ErrNotFound, "s3a://lake/again/a")
		must(t, storage.WriteFile(t.Context(), s, "a", data))
		got := make([]byte, 20)
		if _, err = r.ReadAt(got, tailBytes-10); err != nil || !slices.Equal(got, data[tailBytes-10:]) {
			t.Errorf("read %v (%v)", got, err)
		}
	})
	t.Run("a replaced file", func(t *testing.T) {
		s := openAt(t, server, "/replaced")
		must(t, storage.WriteFile(t.Context(), s, "a", storetest.Noise(tailBytes+10)))
		r, err := s.Open(t.Context(), "a")
		must(t, err)
		must(t, s.Remove(t.Context(), "a"))
		_, err = r.ReadAt(make([]byte, 5), 0)
		fails(t, err, storage.ErrNotFound, "s3a://lake/replaced/a")
		must(t, storage.WriteFile(t.Context(), s, "a", make([]byte, tailBytes+10)))
		_, err = r.ReadAt(make([]byte, 5), 0)
		fails(t, err, errChanged, "s3a://lake/replaced/a")
	})
}

func TestRemoveTakesFewRequests(t *testing.T) {
	server := fake(t)
	proxy := peer.NewProxy(t, server.Endpoint)
	var names []string
	for i := range 1200 {
		names = append(names, fmt.Sprint("d/", i))
	}
	direct := openAt(t, server, "/t")
	for _, i := range []int{0, 499, 500, 1199} {
		must(t, storage.WriteFile(t.Context(), direct, names[i], nil))
	}
	must(t, openAt(t, server, "/t", "endpoint", proxy.Endpoint).Remove(t.Context(), names...))
	if same(t, server.Objects(bucket)); len(proxy.Requests()) != 3 {
		t.Errorf("sent %d requests", len(proxy.Requests()))
	}
}
