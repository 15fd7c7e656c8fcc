package hdfs

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"acidgate/integration/peer"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// openAt opens a store, with settings as pairs.
func openAt(t *testing.T, host, root string, settings ...string) storage.Store {
	t.Helper()
	properties := map[string]string{"hadoop.user.name": "tester"}
	for pair := range slices.Chunk(settings, 2) {
		properties[pair[0]] = pair[1]
	}
	s, err := Open(t.Context(), storage.Location{Scheme: Scheme, Host: host, Path: root}, properties)
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err, cause error, words string) {
	t.Helper()
	if !errors.Is(err, cause) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want %q with %q", err, cause, words)
	}
}

func read(ctx context.Context, s storage.Store, name string) ([]byte, error) {
	r, err := s.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, r.Size())
	_, err = r.ReadAt(data, 0)
	return data, err
}

func holds(t *testing.T, s storage.Store, name string, want []byte) {
	t.Helper()
	if got, err := read(t.Context(), s, name); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s holds %d bytes that are not the %d written (%v)", name, len(got), len(want), err)
	}
}

func isEmpty(t *testing.T, s storage.Store) {
	t.Helper()
	if entries, err := s.List(t.Context(), ""); err != nil || len(entries) > 0 {
		t.Fatalf("lists %v (%v)", entries, err)
	}
}

// listen hands each connection to a loopback port to serve.
func listen(t *testing.T, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			go func() {
				defer c.Close()
				serve(c)
			}()
		}
	}()
	return listener.Addr().String()
}

// loseFirstAnswer relays to a name node, but drops the connection in place of
// the answer to the first call of that method.
func loseFirstAnswer(t *testing.T, nameNode, method string) (address string, lost *atomic.Bool) {
	lost = new(atomic.Bool)
	return listen(t, func(client net.Conn) {
		server, err := net.Dial("tcp", nameNode)
		if err != nil {
			return
		}
		var doomed atomic.Bool
		go func() {
			defer server.Close()
			p := make([]byte, 4096)
			for n, err := client.Read(p); err == nil; n, err = client.Read(p) {
				doomed.Store(bytes.Contains(p[:n], fmt.Appendf(nil, "%c%s", len(method), method)) && !lost.Swap(true))
				_, _ = server.Write(p[:n])
			}
		}()
		p := make([]byte, 4096)
		for n, err := server.Read(p); err == nil && !doomed.Load(); n, err = server.Read(p) {
			_, _ = client.Write(p[:n])
		}
	}), lost
}

func TestCluster(t *testing.T) {
	cluster := peer.HDFS(t)
	open := func(t *testing.T, root string, settings ...string) storage.Store {
		return openAt(t, cluster.Address, root, settings...)
	}
	data := storetest.Noise(5 << 20)
	// This comes first, while the count of flushes is still 0.
	t.Run("every block is flushed to disk", func(t *testing.T) {
		flushes := func() int {
			var activity struct{ Beans []struct{ FsyncCount int } }
			if text := cluster.DataNodeActivity(); json.Unmarshal(text, &activity) != nil || len(activity.Beans) != 1 {
				t.Fatalf("the data node says %s", text)
			}
			return activity.Beans[0].FsyncCount
		}
		s := open(t, "/kept", "dfs.blocksize", "1m")
		must(t, storage.WriteFile(t.Context(), s, "five", data))
		must(t, storage.WriteFile(t.Context(), s, "two", data[:1<<20+1]))
		// The counters are published once a second.
		for deadline := time.Now().Add(30 * time.Second); flushes() < 7; time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("7 blocks got %d flushes", flushes())
			}
		}
	})
	t.Run("conformance", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) storage.Store { return open(t, "/db 1/"+rand.Text(), "dfs.blocksize", "2m") })
	})
	t.Run("users", func(t *testing.T) {
		err := storage.WriteFile(t.Context(), open(t, "/kept", "hadoop.user.name", "other"), "a", nil)
		fails(t, err, storage.ErrDenied, `user "other"`)
	})
	t.Run("a name that HDFS refuses", func(t *testing.T) {
		fails(t, storage.WriteFile(t.Context(), open(t, "/kept"), "a:b", nil), storage.ErrInvalidPath, "a:b")
	})
	t.Run("a name service with one node down", func(t *testing.T) {
		holds(t, openAt(t, "Prod", "/kept", "dfs.ha.namenodes.Prod", "a, b",
			"dfs.namenode.rpc-address.Prod.a", fmt.Sprint("127.0.0.1:", peer.FreePort(t)), "dfs.namenode.rpc-address.Prod.b", cluster.Address), "five", data)
	})
	t.Run("a name service with one node hung", func(t *testing.T) { testHungNameNode(t, cluster) })
	t.Run("erasure coding", func(t *testing.T) { testErasureCoding(t, cluster) })
	t.Run("abort after blocks were sent", func(t *testing.T) {
		s := open(t, "/aborted")
		w, err := s.Create(t.Context(), "a")
		must(t, err)
		_, err = w.Write(data)
		must(t, err)
		w.Abort()
		isEmpty(t, s)
	})
	t.Run("a replaced file", func(t *testing.T) {
		s := open(t, "/replaced")
		must(t, storage.WriteFile(t.Context(), s, "a", []byte("old")))
		r, err := s.Open(t.Context(), "a")
		must(t, err)
		must(t, errors.Join(s.Remove(t.Context(), "a"), storage.WriteFile(t.Context(), s, "a", []byte("new"))))
		_, err = r.ReadAt(make([]byte, 3), 0)
		fails(t, err, errChanged, s.URI("a"))
	})
	t.Run("lost answers", func(t *testing.T) {
		for _, method := range []string{"mkdirs", "addBlock", "complete", "rename2", "getBlockLocations", "delete"} {
			address, lost := loseFirstAnswer(t, cluster.Address, method)
			s := openAt(t, address, "/lost/"+method)
			must(t, storage.WriteFile(t.Context(), s, "a", []byte(method)))
			must(t, s.Rename(t.Context(), "a", "b"))
			holds(t, s, "b", []byte(method))
			must(t, s.Remove(t.Context(), "b"))
			if isEmpty(t, s); !lost.Load() {
				t.Errorf("%s was never called", method)
			}
		}
		address, _ := loseFirstAnswer(t, cluster.Address, "create")
		fails(t, storage.WriteFile(t.Context(), openAt(t, address, "/lost"), "a", nil), storage.ErrUnavailable, "answer was lost")
	})
	t.Run("a data node that hangs", func(t *testing.T) {
		defer cluster.FreezeDataNode()()
		impatient := []string{"dfs.client.socket-timeout", "500ms", "dfs.client.retry.max.attempts", "0"}
		_, err := read(t.Context(), open(t, "/kept", impatient...), "five")
		fails(t, err, storage.ErrUnavailable, "timeout")
		fails(t, storage.WriteFile(t.Context(), open(t, "/hung", impatient...), "a", []byte("x")), storage.ErrUnavailable, "timeout")

		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		s := open(t, "/hung", "dfs.client.socket-timeout", "1h")
		fails(t, storage.WriteFile(ctx, s, "b", data), context.DeadlineExceeded, s.URI("b"))
		isEmpty(t, s)
	})
	t.Run("kill and restart", func(t *testing.T) {
		s := open(t, "/kept", "dfs.client.retry.max.attempts", "1")
		must(t, storage.WriteFile(t.Context(), s, "last", data[:100]))
		cluster.Stop()
		_, err := read(t.Context(), s, "last")
		fails(t, err, storage.ErrUnavailable, "cannot connect to "+cluster.Address)
		cluster.Start()
		holds(t, s, "last", data[:100])
		holds(t, s, "five", data)
	})
	t.Run("one of two data nodes is lost", func(t *testing.T) { testLostDataNode(t, cluster) })
}

func TestWrongAddresses(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	silent := listen(t, func(c net.Conn) { _, _ = io.Copy(io.Discard, c) })
	for _, c := range []struct{ address, timeout, words string }{
		{fmt.Sprint("127.0.0.1:", peer.FreePort(t)), "10s", "connection refused"},
		{web.Listener.Addr().String(), "10s", "does not answer as a name node"},
		{silent, "200ms", "timeout"},
	} {
		// A line break makes the web server answer at once.
		s := openAt(t, c.address, "/t\n", "dfs.client.socket-timeout", c.timeout, "dfs.client.retry.max.attempts", "1")
		_, err := s.List(t.Context(), "")
		fails(t, err, storage.ErrUnavailable, c.words)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancelling := listen(t, func(c net.Conn) {
		cancel()
		_, _ = io.Copy(io.Discard, c)
	})
	_, err := openAt(t, cancelling, "/t", "dfs.client.socket-timeout", "1h").List(ctx, "")
	fails(t, err, context.Canceled, cancelling)
}

func TestSettings(t *testing.T) {
	notices, err := Check(map[string]string{"DFS.Replication": "2", "dfs.namenode.name.dir": "/x", "fs.hdfs.impl": "x", "dfs.ha.namenodes.p": "a", "orc.compress": "ZLIB"})
	if want := []string{`storage setting "dfs.namenode.name.dir" has no effect`}; err != nil || !slices.Equal(notices, want) {
		t.Errorf("got %q, %v", notices, err)
	}
	for key, value := range map[string]string{
		"dfs.replication": "0", "dfs.blocksize": "1048577", "dfs.client.socket-timeout": "soon", "hadoop.security.authentication": "kerberos",
	} {
		_, err := Check(map[string]string{key: value})
		fails(t, err, storage.ErrInvalidSetting, key)
	}
	for host, want := range map[string]string{"nn": "nn:8020", "nn:9000": "nn:9000", "[::1]": "[::1]:8020", "": "", "nn:x": "", ":1": "", "a,b": ""} {
		if got, err := nameNodesOf(host, nil); got != want || (want == "") != errors.Is(err, storage.ErrInvalidPath) {
			t.Errorf("%q: got %q, %v", host, got, err)
		}
	}
	_, err = nameNodesOf("p", map[string]string{"dfs.ha.namenodes.p": "a"})
	fails(t, err, storage.ErrInvalidSetting, "dfs.namenode.rpc-address.p.a")
}
