package compaction

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"acidgate/integration/harness"
)

// modelled is a partitioned, bucketed table beside a map of what it should hold.
type modelled struct {
	client
	server *harness.Server
	random *rand.Rand
	model  map[int]int
	next   int
}

func newModelled(t *testing.T, rows int, args ...string) *modelled {
	server := harness.Start(t, args...)
	m := &modelled{client: connect(t, server), server: server, random: rand.New(rand.NewPCG(7, 7)), model: map[int]int{}}
	m.run(`CREATE TABLE t (id int, n int, note string) PARTITIONED BY (p int) CLUSTERED BY (id) INTO 4 BUCKETS
		TBLPROPERTIES ('no_auto_compaction'='true')`)
	m.insert(rows)
	return m
}

func (m *modelled) insert(rows int) {
	m.run(fmt.Sprintf("INSERT INTO t SELECT i, 0, md5(i::text), i %% 3 FROM generate_series(%d, %d) i", m.next, m.next+rows-1))
	for ; rows > 0; rows-- {
		m.model[m.next] = 0
		m.next++
	}
}

// change commits an insert, an update and a delete, and rolls back another delete.
func (m *modelled) change() {
	m.insert(20)
	updated, deleted := m.random.IntN(11), m.random.IntN(101)
	m.run(fmt.Sprint("UPDATE t SET n = n + 1 WHERE id % 11 = ", updated), fmt.Sprint("DELETE FROM t WHERE id % 101 = ", deleted),
		"BEGIN; DELETE FROM t WHERE id % 2 = 0; ROLLBACK")
	for id := range m.model {
		if id%101 == deleted {
			delete(m.model, id)
		} else if id%11 == updated {
			m.model[id]++
		}
	}
}

func (m *modelled) want() []string {
	var rows []string
	for _, id := range slices.Sorted(maps.Keys(m.model)) {
		rows = append(rows, fmt.Sprint(id, m.model[id], id%3, " t"))
	}
	return rows
}

const modelQuery = "SELECT id, n, p, note = md5(id::text) FROM t ORDER BY id"

func (m *modelled) compare(got, want []string) {
	m.tb.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			m.tb.Fatalf("row %d is %q, want %q", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		m.tb.Fatalf("%d rows, want %d", len(got), len(want))
	}
}

func (m *modelled) check() {
	m.tb.Helper()
	m.compare(m.rows(modelQuery), m.want())
}

// killWhen watches without a pause, since the moment may be brief.
func (m *modelled) killWhen(moment func() bool) {
	m.tb.Helper()
	for deadline := time.Now().Add(harness.Patience); !moment(); {
		if time.Now().After(deadline) {
			m.tb.Fatal("the moment to kill the server never came")
		}
	}
	m.server.Kill()
}

// recoverAll restarts the server, and checks that it finishes by itself all that was asked of it.
func (m *modelled) recoverAll(kind string) {
	m.tb.Helper()
	m.server.Restart()
	m.conn = m.server.Connect()
	m.check()
	m.await("SELECT DISTINCT state FROM sys.compactions", "succeeded")
	awaitNoStrays(m.client, m.server, "t")
	m.check()
	m.expect("SELECT count(*) FROM (SELECT ROW__ID, p FROM t GROUP BY 1, 2 HAVING count(*) > 1) repeated", "0")
	for _, dir := range directories(m.tb, m.server, "t") {
		if !strings.Contains(dir, "base_") && (kind == "major" || strings.HasSuffix(dir, "_0000")) {
			m.tb.Fatalf("%s is left after a %s compaction", dir, kind)
		}
	}
}

// staging reports whether the unpublished output of a compaction or a flush is on disk.
func (m *modelled) staging() (found bool) {
	walk(m.tb, tableDir(m.server, "t"), func(relative string, entry fs.DirEntry) {
		found = found || entry.IsDir() && hidden(relative)
	})
	return found
}

// attempts bounds the tries at killing the server inside a window.
const attempts = 20

func TestKillDuringCompaction(t *testing.T) {
	for _, kind := range []string{"minor", "major"} {
		t.Run(kind, func(t *testing.T) {
			m := newModelled(t, 30_000)
			for hits, tries := 0, 0; hits < 3; tries++ {
				if tries == attempts {
					t.Fatalf("only %d kills came during a compaction", hits)
				}
				m.change()
				before := directories(t, m.server, "t")
				m.run("ALTER TABLE t COMPACT '" + kind + "'")
				// The second kill waits until some output has been published.
				m.killWhen(func() bool { return hits != 1 && m.staging() || !slices.Equal(directories(t, m.server, "t"), before) })
				if hits == 1 || m.staging() {
					hits++
				}
				m.recoverAll(kind)
			}
		})
	}
}

func TestKillDuringAFlush(t *testing.T) {
	m := newModelled(t, 300)
	m.run("ALTER TABLE t SET TBLPROPERTIES ('write.buffer'='true')")
	for hits, tries := 0, 0; hits < 2; tries++ {
		if tries == attempts {
			t.Fatalf("only %d kills came during a flush", hits)
		}
		m.change()
		before := directories(t, m.server, "t")
		m.insert(12)
		// The second kill waits until some output has been published.
		m.killWhen(func() bool { return hits == 0 && m.staging() || !slices.Equal(directories(t, m.server, "t"), before) })
		if m.staging() {
			hits++
		}
		m.server.Restart()
		m.conn = m.server.Connect()
		m.check()
		m.change()
		m.run("CHECKPOINT")
		m.check()
		awaitNoStrays(m.client, m.server, "t")
	}
}

func TestKillDuringCleaning(t *testing.T) {
	m := newModelled(t, 3_000, "--set", "hive.compactor.cleaner.run.interval=10ms")
	for hits, tries := 0, 0; hits < 2; tries++ {
		if tries == attempts {
			t.Fatalf("only %d kills came during cleaning", hits)
		}
		for range 5 {
			m.change()
		}
		reader := connect(t, m.server)
		reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t")
		m.run("ALTER TABLE t COMPACT 'major' AND WAIT")
		obsolete := m.rows("SELECT path FROM sys.files WHERE state = 'obsolete'")
		left := func() (n int) {
			for _, file := range obsolete {
				if _, err := os.Stat(filepath.Join(tableDir(m.server, "t"), file)); err == nil {
					n++
				}
			}
			return n
		}
		if len(obsolete) == 0 || left() != len(obsolete) {
			t.Fatalf("%d of %d obsolete files are left while a reader needs them", left(), len(obsolete))
		}
		reader.run("COMMIT")
		if m.killWhen(func() bool { return left() < len(obsolete) }); left() > 0 {
			hits++
		}
		m.recoverAll("major")
	}
}

func TestReaderAndWriterCarryOn(t *testing.T) {
	m := newModelled(t, 30_000, "--set", "cache.size=0", "--set", "hive.compactor.cleaner.run.interval=10ms")
	m.change()
	reader, then := connect(t, m.server), m.want()
	reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t")
	for _, kind := range []string{"minor", "major", "minor", "major"} {
		m.run("ALTER TABLE t COMPACT '" + kind + "'")
		m.change()
		m.await("SELECT count(*) FROM sys.compactions WHERE state NOT IN ('ready for cleaning', 'succeeded')", "0")
		m.check()
	}
	m.compare(reader.rows(modelQuery), then)
	reader.run("COMMIT")
	awaitNoStrays(m.client, m.server, "t")
	m.check()
}
