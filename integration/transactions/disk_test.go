package transactions

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"acidgate/acid"
	"acidgate/acid/maintain/compact"
	"acidgate/integration/harness"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

const (
	setUp   = "CREATE TABLE a (k int); CREATE TABLE b (k int); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)"
	changeA = "UPDATE a SET k = k + 1"
	changeB = "UPDATE b SET k = k + 1"
	both    = "SELECT a.k, b.k FROM a, b"
)

func extended(statements ...string) (messages []pgproto3.FrontendMessage) {
	for _, sql := range statements {
		messages = append(messages, &pgproto3.Parse{Query: sql}, &pgproto3.Bind{}, &pgproto3.Execute{})
	}
	return append(messages, &pgproto3.Sync{})
}

// commits are the ways to commit both changes, each with the tags that come before the commit.
var commits = []struct {
	name     string
	messages []pgproto3.FrontendMessage
	tags     []string
}{
	{"COMMIT", []pgproto3.FrontendMessage{&pgproto3.Query{String: "BEGIN;" + changeA + ";" + changeB + ";COMMIT"}}, []string{"BEGIN", "UPDATE 1", "UPDATE 1"}},
	{"the end of a Query", []pgproto3.FrontendMessage{&pgproto3.Query{String: changeA + ";" + changeB}}, []string{"UPDATE 1"}},
	{"a prepared COMMIT", extended("BEGIN", changeA, changeB, "COMMIT AND CHAIN"), []string{"BEGIN", "UPDATE 1", "UPDATE 1"}},
	{"Sync", extended(changeA, changeB), []string{"UPDATE 1", "UPDATE 1"}},
}

// exchange sends messages, and checks the tags and errors that come back, up to ReadyForQuery or the connection's end.
func (c client) exchange(messages []pgproto3.FrontendMessage, tags []string, end ...string) {
	c.t.Helper()
	frontend := c.PgConn().Frontend()
	for _, msg := range messages {
		frontend.Send(msg)
	}
	_ = c.PgConn().Conn().SetDeadline(time.Now().Add(harness.Patience))
	if err := frontend.Flush(); err != nil {
		c.t.Fatal(err)
	}
	var got []string
	for ended := false; !ended; {
		msg, err := frontend.Receive()
		switch msg := msg.(type) {
		case *pgproto3.CommandComplete:
			got = append(got, string(msg.CommandTag))
		case *pgproto3.ErrorResponse:
			got = append(got, msg.Severity+" "+msg.Code)
		case *pgproto3.ReadyForQuery:
			got, ended = append(got, "ready "+string(msg.TxStatus)), true
		case nil:
			got, ended = append(got, err.Error()), true
		}
	}
	if want := slices.Concat(tags, end); !slices.Equal(got, want) {
		c.t.Fatalf("got %s; want %s", strings.Join(got, ", "), strings.Join(want, ", "))
	}
}

// undisturbed has no cleaner or initiator at work and no time passing, so that
// the write that fails is the commit's own.
func undisturbed() acid.Options {
	settings := compact.DefaultSettings()
	settings.Initiator = false
	return acid.Options{ManualCleaning: true, Compaction: &settings, Now: func() time.Time { return time.Unix(1, 0) }}
}

func TestUnknownOutcomeIsNeitherSuccessNorRollback(t *testing.T) {
	var failing, reachesDisk atomic.Bool
	options := undisturbed()
	options.MetaFaults.Write = func(write func() error) error {
		if !failing.Load() {
			return write()
		}
		if reachesDisk.Load() {
			_ = write()
		}
		return storetest.ErrInjected
	}
	server := embed(t, options)
	server.connect().run(setUp)
	k := 1
	for _, commit := range commits {
		for _, reaches := range []bool{false, true} {
			t.Logf("by %s; the record reaches the disk: %v", commit.name, reaches)
			// The first write to a table after a start has a sync of its own.
			c := server.connect()
			c.run(changeA + ";" + changeB)
			k++

			reachesDisk.Store(reaches)
			failing.Store(true)
			c.exchange(commit.messages, commit.tags, "FATAL 08007", "unexpected EOF")
			failing.Store(false)
			other := server.connect()
			other.fails(changeA, "58030")
			other.expect(both, fmt.Sprint(k, "|", k))

			server.restart()
			if reaches {
				k++
			}
			c = server.connect()
			c.expect(both, fmt.Sprint(k, "|", k))
			if err := server.clean(t.Context()); err != nil {
				t.Fatal(err)
			}
			c.awaitCleaning(server.dir, "a")
			c.awaitCleaning(server.dir, "b")
		}
	}
}

func TestFullDiskFailsTheCommitCleanly(t *testing.T) {
	disk := storetest.NewDisk()
	var used atomic.Int64
	options := undisturbed()
	options.CacheBytes, options.Stores = 1<<20, map[string]storage.Opener{storage.LocalScheme: disk.Open}
	options.MetaFaults.FreeBytes = func() int64 { return 1<<30 - used.Load() }
	server := embed(t, options)
	c, other := server.connect(), server.connect()
	c.run(setUp)
	k := 1
	for name, fill := range map[string]func(){
		"tables":   func() { disk.FailFrom(1, storage.ErrDiskFull) },
		"metadata": func() { used.Store(1 << 30) },
	} {
		for _, commit := range commits {
			t.Logf("by %s, with the disk of the %s full", commit.name, name)
			// This puts all that the changes read into the cache.
			c.run("BEGIN;" + changeA + ";" + changeB + ";ROLLBACK")
			fill()
			c.exchange(commit.messages, commit.tags, "ERROR 53100", "ready I")
			other.expect("SELECT count(*) FROM sys.locks", "0")

			disk.Heal()
			used.Store(0)
			other.expect(both, fmt.Sprint(k, "|", k))
			c.run(changeA + ";" + changeB)
			k++
		}
	}
	server.stop()
	disk.Crash()
	server.restart()
	server.connect().expect(both, fmt.Sprint(k, "|", k))
}
