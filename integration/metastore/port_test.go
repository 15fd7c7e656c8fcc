// Package metastore tests the metastore port with a Thrift client, and no peer.
package metastore

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
	"go.uber.org/goleak"

	"acidgate/integration/harness"
	"acidgate/wire/metastore/metastoretest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fails checks that an error is that exception, with some words.
func fails[E error](t *testing.T, err error, words string) {
	t.Helper()
	if _, ok := errors.AsType[E](err); !ok || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %T with %q", err, *new(E), words)
	}
}

func TestBadInputEndsOneConnection(t *testing.T) {
	server := metastoretest.Start(t)
	c := metastoretest.Connect(t, server)
	number := func(n uint32) []byte { return binary.BigEndian.AppendUint32(nil, n) }
	call := func(name string, rest ...[]byte) []byte {
		return slices.Concat([]byte{0x80, 1, 0, 1}, number(uint32(len(name))), []byte(name), number(1), slices.Concat(rest...))
	}
	const text, list, structure = thrift.STRING, thrift.LIST, thrift.STRUCT
	for name, input := range map[string][]byte{
		"HTTP":            []byte("GET / HTTP/1.1\r\n\r\n"),
		"a framed call":   append(number(30), call("get_all_databases", []byte{0})...),
		"a huge name":     append([]byte{0x80, 1, 0, 1}, number(1<<31-1)...),
		"a huge string":   call("get_database", []byte{text, 0, 1}, number(1<<30)),
		"a huge list":     call("add_partitions", []byte{list, 0, 1, structure}, number(1<<20)),
		"a negative size": call("add_partitions", []byte{list, 0, 1, structure}, number(1<<32-1)),
		"deep nesting":    call("get_database", bytes.Repeat([]byte{structure, 0, 9}, 1000)),
		"an unknown type": call("unheard_of", []byte{99, 0, 1}),
		"a lacking field": call("open_txns", []byte{structure, 0, 1, 0, 0}),
		"a huge call":     call("get_database", bytes.Repeat(slices.Concat([]byte{text, 0, 1}, number(1<<20), make([]byte, 1<<20)), 17)),
	} {
		socket, err := net.Dial("tcp", metastoretest.Address(server))
		c.OK(err)
		_ = socket.SetDeadline(time.Now().Add(harness.Patience / 2))
		// The server may close before it has read all.
		_, _ = socket.Write(input)
		if reply, err := io.ReadAll(socket); len(reply) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s: got %q, %v; want the connection closed", name, reply, err)
		}
		_ = socket.Close()
	}

	_, err := c.GetRoleNames(t.Context())
	if e, ok := errors.AsType[thrift.TApplicationException](err); !ok || e.TypeId() != thrift.UNKNOWN_METHOD {
		t.Errorf("a method that is lacking gets %v", err)
	}
	fails[*hms.MetaException](t, c.CreateTable(t.Context(), &hms.Table{DbName: "default", TableName: "t", Sd: &hms.StorageDescriptor{}}), "other than ORC")
	if names, err := c.GetAllDatabases(t.Context()); err != nil || !slices.Equal(names, []string{"default", "public"}) {
		t.Errorf("afterwards the databases are %q, %v", names, err)
	}
}

func TestClientCertificates(t *testing.T) {
	own, ownFile := harness.SelfSigned(t)
	known, knownFile := harness.SelfSigned(t)
	stranger, _ := harness.SelfSigned(t)
	server := metastoretest.Start(t, "--tls-cert", ownFile, "--tls-key", ownFile, "--metastore-client-ca", knownFile)
	roots := x509.NewCertPool()
	roots.AddCert(own.Leaf)
	for name, certificates := range map[string][]tls.Certificate{"known": {known}, "stranger": {stranger}, "anonymous": {}, "plain": nil} {
		socket, err := net.Dial("tcp", metastoretest.Address(server))
		if err != nil {
			t.Fatal(err)
		}
		if certificates != nil {
			socket = tls.Client(socket, &tls.Config{ServerName: "127.0.0.1", RootCAs: roots, Certificates: certificates})
		}
		if _, err := metastoretest.Over(t, socket).GetAllDatabases(t.Context()); (err == nil) != (name == "known") {
			t.Errorf("the %s client gets %v", name, err)
		}
	}
}

func TestOpenPortNeedsASetting(t *testing.T) {
	// A data directory that cannot be made ends the server before it serves anyone.
	for setting, want := range map[string]string{"false": "refusing to serve the metastore", "true": "could not create"} {
		out, err := harness.Command(t, "--data", os.DevNull+"/data", "--listen", "127.0.0.1:0", "--metastore-listen", ":0",
			"--set", "metastore.network.trusted="+setting).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("with %s: got %v, %s; want %q", setting, err, out, want)
		}
	}
}
