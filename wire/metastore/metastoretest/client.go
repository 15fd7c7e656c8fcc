// Package metastoretest drives a gateway as a metastore client does, beside a
// PostgreSQL client.
package metastoretest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
)

// Start starts a server with the metastore port on.
func Start(tb testing.TB, args ...string) *harness.Server {
	tb.Helper()
	return harness.Start(tb, append([]string{"--metastore-listen", "127.0.0.1:0"}, args...)...)
}

var announced = regexp.MustCompile(`thrift://(\S+)`)

// Address returns the host and port of a server's metastore.
func Address(server *harness.Server) string { return announced.FindStringSubmatch(server.Log())[1] }

// Client is a connection to each of a server's ports. Its helpers fail the test on an error.
type Client struct {
	*hms.ThriftHiveMetastoreClient
	Postgres *pgx.Conn
	tb       testing.TB
}

// Connect returns a client that is closed when the test ends.
func Connect(tb testing.TB, server *harness.Server) *Client {
	tb.Helper()
	socket, err := net.Dial("tcp", Address(server))
	if err != nil {
		tb.Fatal(err)
	}
	return &Client{Over(tb, socket), server.Connect(), tb}
}

// Over speaks Thrift on a socket, which it closes when the test ends.
func Over(tb testing.TB, socket net.Conn) *hms.ThriftHiveMetastoreClient {
	tb.Cleanup(func() { _ = socket.Close() })
	return hms.NewThriftHiveMetastoreClientFactory(thrift.NewStreamTransportRW(socket), thrift.NewTBinaryProtocolFactoryConf(nil))
}

// OK fails the test on an error.
func (c *Client) OK(err error) {
	c.tb.Helper()
	if err != nil {
		c.tb.Fatal(err)
	}
}

// SQL runs statements over the PostgreSQL protocol, and returns the rows of the
// last, each as its values joined by |.
func (c *Client) SQL(format string, args ...any) (rows []string) {
	c.tb.Helper()
	text := fmt.Sprintf(format, args...)
	results, err := c.Postgres.PgConn().Exec(context.Background(), text).ReadAll()
	if err != nil {
		c.tb.Fatalf("%.300s: %v", text, err)
	}
	for _, row := range results[len(results)-1].Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = string(cell)
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows
}

// Expect checks the rows of a query.
func (c *Client) Expect(query string, want ...string) {
	c.tb.Helper()
	if got := c.SQL("%s", query); !slices.Equal(got, want) {
		c.tb.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

// Refuses checks that a statement fails with some words in its message or its hint.
func (c *Client) Refuses(statement, words string) {
	c.tb.Helper()
	_, err := c.Postgres.Exec(c.tb.Context(), statement)
	if e, ok := errors.AsType[*pgconn.PgError](err); !ok || !strings.Contains(e.Message+e.Hint, words) {
		c.tb.Errorf("%s\n got %v\nwant an error with %q", statement, err, words)
	}
}

// Await waits until a query has those rows.
func (c *Client) Await(query string, want ...string) {
	c.tb.Helper()
	harness.Eventually(c.tb, fmt.Sprintf("%s to give %q", query, want), func() bool { return slices.Equal(c.SQL("%s", query), want) })
}

// Table looks up "database.table" as Trino does.
func (c *Client) Table(name string) *hms.Table {
	c.tb.Helper()
	database, name, _ := strings.Cut(name, ".")
	reply, err := c.GetTableReq(c.tb.Context(), &hms.GetTableRequest{
		DbName: database, TblName: name, Capabilities: &hms.ClientCapabilities{Values: []hms.ClientCapability{hms.ClientCapability_INSERT_ONLY_TABLES}},
	})
	c.OK(err)
	return reply.Table
}

// Open starts a transaction.
func (c *Client) Open() int64 {
	c.tb.Helper()
	opened, err := c.OpenTxns(c.tb.Context(), &hms.OpenTxnRequest{NumTxns: 1, User: "ann", Hostname: "node1", AgentInfo: "test"})
	c.OK(err)
	return opened.TxnIds[0]
}

// Ask asks for a lock on "database.table" as Trino does.
func (c *Client) Ask(txn int64, table string, operation hms.DataOperationType) (*hms.LockResponse, error) {
	database, table, _ := strings.Cut(table, ".")
	return c.Lock(c.tb.Context(), &hms.LockRequest{Txnid: &txn, Component: []*hms.LockComponent{{
		Type: hms.LockType_SHARED_READ, Level: hms.LockLevel_TABLE, Dbname: database, Tablename: &table, OperationType: operation,
	}}})
}

// Granted waits for a lock that has been asked for.
func (c *Client) Granted(reply *hms.LockResponse, err error) {
	c.tb.Helper()
	harness.Eventually(c.tb, "a lock", func() bool {
		if c.OK(err); reply.State == hms.LockState_ACQUIRED {
			return true
		}
		reply, err = c.CheckLock(c.tb.Context(), &hms.CheckLockRequest{Lockid: reply.Lockid})
		return false
	})
}

// Snapshot locks a table for reading, and returns its valid write ids.
func (c *Client) Snapshot(txn int64, table string) (highest int64, open, aborted []int64) {
	c.tb.Helper()
	c.Granted(c.Ask(txn, table, hms.DataOperationType_SELECT))
	reply, err := c.GetValidWriteIds(c.tb.Context(), &hms.GetValidWriteIdsRequest{FullTableNames: []string{table}})
	c.OK(err)
	list := reply.TblValidWriteIds[0]
	for i, w := range list.InvalidWriteIds {
		if list.AbortedBits[i/8]>>(i%8)&1 == 1 {
			aborted = append(aborted, w)
		} else {
			open = append(open, w)
		}
	}
	if len(open) > 0 && list.GetMinOpenWriteId() != open[0] || len(open) == 0 && list.IsSetMinOpenWriteId() {
		c.tb.Errorf("the lowest open write id is given as %d, of %v", list.GetMinOpenWriteId(), open)
	}
	return list.WriteIdHighWaterMark, open, aborted
}

// Commit calls commit_txn.
func (c *Client) Commit(txn int64) error {
	return c.CommitTxn(c.tb.Context(), &hms.CommitTxnRequest{Txnid: txn})
}
