package monitoring

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// samples are values by their series, without "acidgate_" and without quotes.
type samples map[string]float64

// scrape also has Prometheus's parser and linter read the answer.
func (w *watched) scrape() samples {
	w.t.Helper()
	body := w.get(w.address("/metrics")).body
	if problems, err := promlint.New(strings.NewReader(body)).Lint(); err != nil || len(problems) > 0 {
		w.t.Fatalf("%v %v", err, problems)
	}
	all := samples{}
	for line := range strings.Lines(body) {
		if line, ours := strings.CutPrefix(strings.TrimSpace(line), "acidgate_"); ours {
			cut := strings.LastIndexByte(line, ' ')
			all[strings.ReplaceAll(line[:cut], `"`, "")], _ = strconv.ParseFloat(line[cut+1:], 64)
		}
	}
	return all
}

// expect compares the growth of series since before, which may be nil, and returns their values.
func (w *watched) expect(before, want samples) samples {
	w.t.Helper()
	now := w.scrape()
	for series, growth := range want {
		if value, ok := now[series]; !ok || value-before[series] != growth {
			w.t.Errorf("%s went from %v to %v (present: %t), want %+v", series, before[series], value, ok, growth)
		}
	}
	return now
}

func count(kind string) string { return "statement_duration_seconds_count{kind=" + kind + "}" }

func TestStatementMetrics(t *testing.T) {
	w := start(t, "")
	before := w.scrape()
	w.run("a", "CREATE TABLE t (id int, n int)", "INSERT INTO t VALUES (1, 0), (2, 0); INSERT INTO t VALUES (3, 0)",
		"BEGIN; DELETE FROM t WHERE id = 3; COMMIT", "PREPARE p AS UPDATE t SET n = 1", "EXECUTE p", "SELECT pg_sleep(0.06)",
		"BEGIN; DECLARE c CURSOR FOR SELECT * FROM t; FETCH 1 FROM c; ROLLBACK")
	w.clients.Run("a", harness.Request{SQL: "MERGE INTO t USING (VALUES (9)) s(id) ON t.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (9, 0)", Extended: true})
	w.clients.Run("a", harness.Request{SQL: "COPY t FROM STDIN", CopyData: "10\t0\n"})
	w.fails("a", "SELECT 1 / (n - n) FROM t", "22012")
	w.fails("a", "SELEC", "42601")
	now := w.expect(before, samples{
		count("ddl"): 1, count("insert"): 2, count("delete"): 1, count("update"): 1, count("merge"): 1, count("copy"): 1, count("select"): 2,
		count("transaction"): 3, count("commit"): 1, count("fetch"): 1, count("other"): 2,
		"errors_total{sqlstate=22012}": 1, "errors_total{sqlstate=42601}": 1, "commits_total": 6, "sessions{state=idle}": 1, "ready": 0,
	})
	if now["statement_duration_seconds_sum{kind=select}"] < 0.06 || now["statement_duration_seconds_bucket{kind=select,le=0.05}"] > 1 {
		t.Errorf("the sleep was not timed: %v", now)
	}

	page, err := os.ReadFile(filepath.Join(peer.Root(), "docs", "monitoring.md"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(w.get(w.address("/metrics")).body) {
		if name, ok := strings.CutPrefix(line, "# TYPE acidgate_"); ok && !strings.Contains(string(page), "`"+strings.Fields(name)[0]+"`") {
			t.Errorf("docs/monitoring.md lacks %s", name)
		}
	}
}

func TestConflictMetrics(t *testing.T) {
	w := start(t, "")
	w.run("a", "CREATE TABLE t (id int, n int)", "INSERT INTO t VALUES (1, 0), (2, 0)")
	w.run("c", "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM t")
	w.run("a", "BEGIN; UPDATE t SET n = 1 WHERE id = 1")
	w.block("b", "UPDATE t SET n = n + 1 WHERE id = 1")
	w.expect(nil, samples{
		"lock_waiters": 1, "lock_waits_total": 1, "lock_wait_seconds_total": 0, "transactions": 3,
		"sessions{state=active}": 1, "sessions{state=idle_in_transaction}": 2,
	})
	w.run("a", "COMMIT")
	w.clients.Await("b")
	w.fails("c", "UPDATE t SET n = 5 WHERE id = 1", "40001")
	w.run("c", "ROLLBACK")
	now := w.expect(nil, samples{
		"lock_waiters": 0, "lock_waits_total": 1, "transactions": 0, "oldest_transaction_age_seconds": 0,
		"conflicts_total{outcome=rerun}": 1, "conflicts_total{outcome=serialization_failure}": 1, "conflicts_total{outcome=deadlock}": 0,
	})
	if now["lock_wait_seconds_total"] <= 0 {
		t.Error("the wait took no time")
	}

	w.run("a", "BEGIN; UPDATE t SET n = 1 WHERE id = 1")
	w.run("b", "BEGIN; UPDATE t SET n = 1 WHERE id = 2")
	w.fails("c", "BEGIN; LOCK TABLE t NOWAIT", "55P03")
	w.block("a", "UPDATE t SET n = 1 WHERE id = 2")
	w.fails("b", "UPDATE t SET n = 1 WHERE id = 1", "40P01")
	w.clients.Await("a")
	w.expect(now, samples{"lock_waits_total": 1, "conflicts_total{outcome=deadlock}": 1, "conflicts_total{outcome=lock_not_available}": 1})
}

// onDisk sums the bucket files in the directories whose names have a prefix, and counts those directories.
func onDisk(t *testing.T, root, prefix string) (bytes, directories float64) {
	err := filepath.WalkDir(filepath.Join(root, "shop"), func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if e.IsDir() && strings.HasPrefix(e.Name(), prefix) {
			directories++
		} else if strings.HasPrefix(e.Name(), "bucket_") && strings.HasPrefix(filepath.Base(filepath.Dir(path)), prefix) {
			info, err := e.Info()
			if err != nil {
				return err
			}
			bytes += float64(info.Size())
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return bytes, directories
}

func TestStorageMetrics(t *testing.T) {
	w, root := start(t, "", "--set", "hive.compactor.initiator.on=false", "--set", "hive.compactor.worker.threads=0"), t.TempDir()
	w.run("a", "CREATE TABLE t (id int) PARTITIONED BY (p int) CLUSTERED BY (id) INTO 2 BUCKETS LOCATION '"+root+"/shop'",
		"INSERT INTO t SELECT i, i % 2 FROM generate_series(1, 40) i", "CREATE VIEW v AS SELECT 1", "CREATE TEMP TABLE scratch (id int)")
	const table, file = "catalog=hive,database=public,", "{operation=%s,scheme=file}"
	before := w.scrape()
	first, _ := onDisk(t, root, "delta_")
	w.run("a", "INSERT INTO t VALUES (41, 1)")
	second, _ := onDisk(t, root, "delta_")
	// The directory has a marker of one byte, too.
	before = w.expect(before, samples{"store_requests_total" + fmt.Sprintf(file, "write"): 2, "store_bytes_total" + fmt.Sprintf(file, "write"): second - first + 1})

	w.run("a", "SELECT sum(id) FROM t")
	cold := w.scrape()
	if reads := "store_bytes_total" + fmt.Sprintf(file, "read"); cold["cache_misses_total"] <= before["cache_misses_total"] || cold[reads] <= before[reads] || cold["cache_bytes"] == 0 {
		t.Errorf("a first scan read nothing: %v", cold)
	}
	w.run("a", "SELECT sum(id) FROM t")
	if warm := w.expect(cold, samples{"cache_misses_total": 0, "store_requests_total" + fmt.Sprintf(file, "read"): 0}); warm["cache_hits_total"] <= cold["cache_hits_total"] {
		t.Error("a second scan had no hit")
	}

	w.run("a", "DELETE FROM t WHERE id = 1", "ALTER TABLE t COMPACT 'major'")
	deleted, deleteDeltas := onDisk(t, root, "delete_delta_")
	_, deltas := onDisk(t, root, "delta_")
	if w.expect(nil, samples{
		"tables": 1, "deltas": deltas + deleteDeltas, "table_deltas{" + table + "table=t}": 4, "table_partitions{" + table + "table=t}": 2,
		"partition_deltas_max": 3, "table_partition_deltas_max{" + table + "table=t}": 3, "compactions{state=initiated}": 2,
		"table_stored_bytes{" + table + "kind=delta,table=t}": second, "stored_bytes{kind=delete_delta}": deleted, "stored_bytes{kind=base}": 0,
	})["oldest_compaction_age_seconds"] <= 0 {
		t.Error("the queue has no age")
	}
	w.run("a", "ABORT COMPACTIONS 2")
	w.expect(nil, samples{"compactions{state=initiated}": 1, "compactions_ended_total{outcome=aborted}": 1})

	w.Args = append(w.Args, "--set", "hive.compactor.worker.threads=1")
	w.Restart()
	w.clients = w.Clients()
	w.run("a", "ALTER TABLE t COMPACT 'major' AND WAIT")
	harness.Eventually(t, "the cleaner", func() bool { return w.scrape()["compactions{state=ready_for_cleaning}"] == 0 })
	base, _ := onDisk(t, root, "base_")
	w.expect(nil, samples{
		"table_deltas{" + table + "table=t}": 0, "stored_bytes{kind=base}": base, "stored_bytes{kind=delta}": 0,
		"compactions{state=initiated}": 0, "compactions_ended_total{outcome=succeeded}": 2, "oldest_compaction_age_seconds": 0,
	})
}

func TestBufferMetrics(t *testing.T) {
	w := start(t, "")
	w.run("a", "CREATE TABLE t (id int) TBLPROPERTIES ('write.buffer'='true')", "INSERT INTO t VALUES (1), (2)")
	rows := 2
	// A flush may come at any moment.
	harness.Eventually(t, "a buffered commit", func() bool {
		w.run("a", "INSERT INTO t VALUES (0)")
		rows++
		now, page := w.scrape(), w.get(w.address("/")).body
		expectAll(t, "the page", page, fmt.Sprintf("%d rows", rows))
		return now["write_buffer_commits"] > 0 && now["write_buffer_bytes"] > 0 && strings.Contains(page, "in the write buffer")
	})
	w.run("a", "CHECKPOINT")
	harness.Eventually(t, "the flush to count", func() bool { return w.scrape()["write_buffer_flushes_total{outcome=succeeded}"] > 0 })
	w.expect(nil, samples{"write_buffer_commits": 0, "write_buffer_bytes": 0, "write_buffer_flushes_total{outcome=failed}": 0})
	expectAll(t, "the page", w.get(w.address("/")).body, fmt.Sprintf("%d rows", rows))
}

func TestManyTables(t *testing.T) {
	w := start(t, "")
	var script strings.Builder
	for i := range 230 {
		fmt.Fprintf(&script, "CREATE TABLE t%03d (id int);", i)
	}
	w.run("a", script.String(), "INSERT INTO t229 VALUES (1)")
	named := 0
	for series := range w.expect(nil, samples{"tables": 230, "table_deltas{catalog=hive,database=public,table=t229}": 1}) {
		if strings.HasPrefix(series, "table_deltas{") {
			named++
		}
	}
	if named != 200 {
		t.Errorf("%d tables have series", named)
	}
	for query, want := range map[string][]string{
		"":                        {"1–12 of 230 tables", "t229", "t010", `rel="next"`},
		"?sort=name&page=2":       {"13–24 of 230 tables", "t012", "t023", `rel="prev"`},
		"?sort=name&page=9999999": {"229–230 of 230 tables", "t228"},
		"?sort=junk&page=-1":      {"1–12 of 230 tables"},
		"?q=PUBLIC.T11":           {"10 tables", "t119"},
		"?q=%3Cb%3E":              {"No table has “&lt;b&gt;”"},
	} {
		expectAll(t, query, w.get(w.address("/"+query)).body, want...)
	}
}

// BenchmarkManyPartitions times requests right after a commit to a table of 10,000 partitions.
func BenchmarkManyPartitions(b *testing.B) {
	w := start(b, "", "--set", "hive.compactor.initiator.on=false")
	w.run("a", "CREATE TABLE t (id int) PARTITIONED BY (p int)")
	for first := 0; first < 10000; first += 1000 {
		w.run("a", fmt.Sprintf("INSERT INTO t SELECT i, i FROM generate_series(%d, %d) i", first, first+999))
	}
	for name, path := range map[string]string{"metrics": "/metrics", "page": "/"} {
		address := w.address(path)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				w.run("a", "INSERT INTO t VALUES (0, 0)")
				b.StartTimer()
				if got := w.get(address); got.status != http.StatusOK {
					b.Fatal(got)
				}
			}
		})
	}
}

func TestBackupMetrics(t *testing.T) {
	w := start(t, "")
	none := samples{"backups{state=held}": 0, "backups{state=running}": 0, "oldest_backup_age_seconds": 0}
	w.expect(nil, none)
	w.run("a", "BACKUP TO STDOUT")
	if now := w.expect(nil, samples{"backups{state=held}": 1, "backups{state=running}": 0}); now["oldest_backup_age_seconds"] <= 0 {
		t.Errorf("the hold has no age: %v", now)
	}
	w.run("a", "RELEASE BACKUP "+w.value("a", "SELECT backup_id FROM sys.backups"))
	w.expect(nil, none)
}
