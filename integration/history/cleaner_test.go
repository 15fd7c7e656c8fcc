package history

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"acidgate/integration/harness"
)

// Each version has the same total, and a file of it that is overlooked would change that.
func TestReadersRaceTheCleaner(t *testing.T) {
	server := harness.Start(t)
	writer := client{server.Connect(), t}
	writer.run(`CREATE TABLE t WITH ('history.retention'='20 ms', 'hoodie.compact.inline'='true', 'hoodie.compact.inline.max.delta.commits'='2')
		AS SELECT n AS id, 0 AS v FROM generate_series(1, 10) n`)
	first, reader := writer.latest("t"), client{server.Connect(), t}
	var enough atomic.Bool
	var writing sync.WaitGroup
	defer writing.Wait()
	defer enough.Store(true)
	writing.Go(func() {
		for !enough.Load() {
			if _, _, err := writer.try("UPDATE t SET v = v + CASE id WHEN 1 THEN 1 ELSE -1 END WHERE id <= 2"); err != nil {
				t.Error(err)
				enough.Store(true)
			}
		}
	})
	// The reader stays at the oldest version left.
	for v, refusals, answers := first, 0, 0; (refusals < 20 || answers < 20) && !enough.Load(); {
		_, got, err := reader.try(fmt.Sprintf(`SELECT count(*), sum(v), (SELECT count(*) %% 4 + coalesce(sum(v), 0) FROM table_changes('t', %d))
			FROM t FOR SYSTEM_VERSION AS OF %[1]d`, v))
		if err != nil {
			v, refusals = reader.named(err, "55000"), refusals+1
		} else if answers++; got[0] != "10|0|0" {
			t.Fatalf("version %d gives %q", v, got)
		}
	}
}
