package transactions

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

func TestKeys(t *testing.T) {
	server := harness.Start(t)
	url := server.URL()
	t.Run("upserts", func(t *testing.T) { concurrentUpserts(t, url) })
	t.Run("reads", func(t *testing.T) { keyLookups(t, url) })
	t.Run("load", func(t *testing.T) { largeLoad(t, server) })
	t.Run("random", func(t *testing.T) { randomKeyedWrites(t, url) })
}

// Each connection counts the increments that were acknowledged. Some delete a key
// and keep its count, and some run at levels where they may have to try again.
func concurrentUpserts(t *testing.T, url string) {
	const connections, each, keys = 16, 15, 12
	c := connect(t, url)
	c.run("CREATE TABLE counters (id int PRIMARY KEY, n int) PARTITIONED BY (p int) CLUSTERED BY (id) INTO 4 BUCKETS WITH (write.buffer=true)")
	var mu sync.Mutex
	var want [keys]int
	var group sync.WaitGroup
	for i := range connections {
		conn, random := harness.Connect(t, url), rand.New(rand.NewPCG(1, uint64(i)))
		level := []string{"read committed", "read committed", "repeatable read", "serializable"}[i%4]
		group.Go(func() {
			if _, err := try(t.Context(), conn, "SET default_transaction_isolation = '"+level+"'"); err != nil {
				t.Error(err)
			}
			for done := 0; done < each; {
				var added [keys]int
				a, b := random.IntN(keys), random.IntN(keys)
				sql := fmt.Sprintf("DELETE FROM counters WHERE id = %d RETURNING n", a)
				if a != b {
					added[a], added[b] = 1, 1
					sql = fmt.Sprintf("INSERT INTO counters VALUES (%d, 1, %d), (%d, 1, %[2]d) ON CONFLICT (id) DO UPDATE SET n = counters.n + 1", a, i%3, b)
				}
				out, err := try(t.Context(), conn, sql)
				if sqlState(err) == "40001" && level != "read committed" {
					continue
				} else if err != nil {
					t.Errorf("%s: %v", sql, err)
					return
				}
				if _, err := fmt.Sscan(out, &added[a]); a == b && err == nil {
					added[a] = -added[a]
				}
				mu.Lock()
				for id, n := range added {
					want[id] += n
				}
				mu.Unlock()
				done++
			}
		})
	}
	group.Wait()
	for id, n := range want {
		c.expect(fmt.Sprintf("SELECT count(*) = %d AND coalesce(sum(n), 0) = %d FROM counters WHERE id = %d", min(n, 1), n, id), "t")
	}
}

func keyLookups(t *testing.T, url string) {
	c := connect(t, url)
	reads := func(sql string, wanted ...string) {
		t.Helper()
		plan := c.run("EXPLAIN ANALYZE " + sql)
		_, lookup, _ := strings.Cut(plan, "Key ")
		for _, want := range wanted {
			if !strings.Contains(lookup, want) {
				t.Errorf("%s: the look-up lacks %q:\n%s", sql, want, plan)
			}
		}
	}
	c.run("CREATE TABLE ranged (id int, PRIMARY KEY (id, p)) PARTITIONED BY (p int) CLUSTERED BY (id) INTO 4 BUCKETS")
	for i := range 3 {
		c.run(fmt.Sprintf("INSERT INTO ranged SELECT g, g %% 2 FROM generate_series(%d, %d) g", i*1000, i*1000+999))
	}
	reads("INSERT INTO ranged VALUES (1500, 0) ON CONFLICT DO NOTHING", "Partitions: 1 read, 1 skipped", "Buckets: 1 read, 3 skipped", "Files: 1 read, 2 skipped")
	reads("INSERT INTO ranged VALUES (5000, 1)", "Files: 0 read, 3 skipped")

	// Every row group spans nearly all values, so only its bloom filter can rule it out.
	c.run("CREATE TABLE scattered (id text PRIMARY KEY, n int) TBLPROPERTIES ('orc.row.index.stride'='1000', 'orc.bloom.filter.fpp'='0.001')")
	c.run("INSERT INTO scattered SELECT md5(g::text), g FROM generate_series(1, 20000) g")
	reads("INSERT INTO scattered VALUES (md5('7')) ON CONFLICT (id) DO UPDATE SET n = 0", "Row groups: 1 read, 19 skipped")
	reads("INSERT INTO scattered VALUES (md5('absent'))", "Row groups: 0 read")
}

// A load of more keys than are held in memory is checked all the same.
func largeLoad(t *testing.T, server *harness.Server) {
	const load = "INSERT INTO large SELECT * FROM generate_series(1, 140000)"
	c := connect(t, server.URL())
	c.run("CREATE TABLE large (id int PRIMARY KEY)")
	c.fails(load+" UNION ALL SELECT 1", "23505")
	c.run("INSERT INTO large VALUES (70000)")
	c.fails(load, "23505")

	clients := server.Clients()
	run := func(conn, sql, code string) {
		t.Helper()
		if got := stateOf(clients.Run(conn, harness.Request{SQL: sql})); got != code {
			t.Fatalf("%s: %q, want %q", sql, got, code)
		}
	}
	block := func(conn, sql string) {
		t.Helper()
		if !clients.Block(conn, harness.Request{SQL: sql}) {
			t.Fatalf("%s did not wait", sql)
		}
	}
	run("deleter", "BEGIN; DELETE FROM large", "")
	run("bystander", "BEGIN; INSERT INTO large VALUES (-1)", "")
	block("loader", load)
	block("late", "INSERT INTO large VALUES (5)")
	run("deleter", "COMMIT", "")
	if loader, late := stateOf(clients.Await("loader")), stateOf(clients.Await("late")); loader != "" || late != "23505" {
		t.Fatalf("the load ended with %q, and the late insert with %q", loader, late)
	}
	run("bystander", "COMMIT", "")
	c.expect("SELECT count(*) FROM large", "140001")
}

func stateOf(o harness.Outcome) string {
	if o.Err == nil {
		return ""
	}
	return o.Err.Code
}

// PostgreSQL checks a key after each row and the gateway after the statement, so
// the updates here change a key in one row only.
func randomKeyedWrites(t *testing.T, url string) {
	gateway, postgres := connect(t, url), connect(t, peer.Postgres(t))
	const create = "CREATE TABLE r (id int PRIMARY KEY, a int, b text, n int, UNIQUE (a, b), UNIQUE NULLS NOT DISTINCT (b, n))"
	gateway.run(create + " CLUSTERED BY (id) INTO 2 BUCKETS")
	postgres.run(create)
	random := rand.New(rand.NewPCG(8, 8))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	id := func() string { return fmt.Sprint(random.IntN(14)) }
	small := func() string { return pick("NULL", "1", "2", "3", "4", "5") }
	row := func() string {
		return fmt.Sprintf("(%s, %s, %s, %s)", id(), small(), pick("NULL", "'x'", "'y'", "'z'"), small())
	}
	both := func(sql string) (failed bool) {
		t.Helper()
		got, gotErr := try(t.Context(), gateway.Conn, sql)
		want, wantErr := try(t.Context(), postgres.Conn, sql)
		if sqlState(gotErr) != sqlState(wantErr) || wantErr == nil && got != want {
			t.Fatalf("%s:\ngateway: %s %v\nPostgreSQL: %s %v", sql, got, gotErr, want, wantErr)
		}
		return wantErr != nil
	}
	for range 30 {
		both("BEGIN")
		for range random.IntN(16) {
			both("SAVEPOINT s")
			one, several := "INSERT INTO r VALUES "+row(), "INSERT INTO r VALUES "+row()+", "+row()+", "+row()
			if both(pick(
				one, several, several+" ON CONFLICT DO NOTHING RETURNING *", several+" ON CONFLICT (a, b) DO NOTHING RETURNING *",
				one+" ON CONFLICT (id) DO UPDATE SET a = excluded.a, n = excluded.n RETURNING *",
				one+" ON CONFLICT (b, n) DO UPDATE SET a = r.a + 1 WHERE r.id < excluded.id RETURNING *",
				"UPDATE r SET a = "+small()+" WHERE id = "+id(), "UPDATE r SET a = NULL WHERE id > "+id(),
				"DELETE FROM r WHERE id IN ("+id()+", "+id()+")",
			)) || random.IntN(8) == 0 {
				both("ROLLBACK TO s")
			}
		}
		both(pick("COMMIT", "COMMIT", "COMMIT", "ROLLBACK"))
		both("SELECT * FROM r ORDER BY id")
	}
}
