package overload

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
)

// greedy has an aggregate that looks as if it needed all of the engine's memory, and gives 1.
const greedy = "(SELECT cardinality(array_agg(n)) AS one FROM generate_series(1, 20000000) n WHERE n = 1) greedy"

// background is a statement that has been sent.
type background struct {
	conn *pgconn.PgConn
	done chan struct{}
	rows string
	err  error
}

func send(t *testing.T, conn *pgconn.PgConn, sql string) *background {
	b := &background{conn: conn, done: make(chan struct{})}
	go func() {
		defer close(b.done)
		b.rows, b.err = try(t, conn, sql)
	}()
	t.Cleanup(func() { <-b.done })
	return b
}

func (b *background) expect(t *testing.T, rows, code string) {
	t.Helper()
	harness.Eventually(t, "a statement to end", func() bool {
		select {
		case <-b.done:
			return true
		default:
			return false
		}
	})
	if b.rows != rows || (b.err == nil) != (code == "") || b.err != nil && !strings.Contains(b.err.Error(), code) {
		t.Errorf("got %q, %v; want %q %s", b.rows, b.err, rows, code)
	}
}

func (b *background) cancel(t *testing.T) {
	t.Helper()
	if err := b.conn.CancelRequest(t.Context()); err != nil {
		t.Fatal(err)
	}
	b.expect(t, "", "57014")
}

func (s *Server) awaitEvent(t *testing.T, conn *pgconn.PgConn, event string) {
	t.Helper()
	harness.Eventually(t, "the wait event "+event, func() bool {
		return ask(t, s.Conn, fmt.Sprint("SELECT wait_event FROM pg_stat_activity WHERE pid = ", conn.PID())) == event
	})
}

// queue sends a statement, and returns once it waits for admission.
func (s *Server) queue(t *testing.T, sql string) *background {
	t.Helper()
	b := send(t, s.Connect().PgConn(), sql)
	s.awaitEvent(t, b.conn, "Admission")
	return b
}

// occupy starts a query that has all the memory until it is cancelled.
func (s *Server) occupy(t *testing.T) *background {
	t.Helper()
	ask(t, s.Conn, "DROP SEQUENCE IF EXISTS begun; CREATE SEQUENCE begun")
	b := send(t, s.Connect().PgConn(), "SELECT pg_sleep(600 * nextval('begun')) FROM "+greedy)
	harness.Eventually(t, "the query to begin", func() bool {
		return ask(t, s.Conn, "SELECT last_value FROM pg_sequences WHERE sequencename = 'begun'") != ""
	})
	return b
}

var httpAddress = regexp.MustCompile(`(http://[^/]+)/healthz`)

func startWatched(t *testing.T) *Server { return Start(t, "--http-listen", "127.0.0.1:0") }

func (s *Server) metric(t *testing.T, name string) float64 {
	t.Helper()
	response, err := http.Get(httpAddress.FindStringSubmatch(s.Log())[1] + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	_, rest, _ := strings.Cut(string(text), "\nacidgate_admission_"+name+" ")
	var value float64
	if _, err := fmt.Sscan(rest, &value); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}

func TestWaitersAreSeenAndRunInOrder(t *testing.T) {
	s := startWatched(t)
	ask(t, s.Conn, "CREATE SEQUENCE turn")
	holder := s.occupy(t)
	// The holder may itself have waited, for a query that looked for it.
	before := s.metric(t, "waits_total")
	var waiters []*background
	for range 4 {
		waiters = append(waiters, s.queue(t, "SELECT nextval('turn') FROM "+greedy))
	}
	if waiting := s.metric(t, `queries{state="waiting"}`); waiting != 4 {
		t.Errorf("the metric has %v waiting", waiting)
	}
	holder.cancel(t)
	for i, w := range waiters {
		w.expect(t, strconv.Itoa(i+1), "")
	}
	if waits, running := s.metric(t, "waits_total")-before, s.metric(t, `queries{state="running"}`); waits != 4 || running != 0 {
		t.Errorf("the metrics have %v waits, and %v running", waits, running)
	}
}

func TestAWaitCanBeEnded(t *testing.T) {
	s := Start(t)
	const query = "SELECT one FROM " + greedy
	holder := s.occupy(t)
	s.queue(t, query).cancel(t)
	send(t, s.Connect().PgConn(), "SET statement_timeout = 20; "+query).expect(t, "", "statement timeout")
	for function, code := range map[string]string{"pg_cancel_backend": "57014", "pg_terminate_backend": "57P01"} {
		waiter := s.queue(t, query)
		ask(t, s.Conn, fmt.Sprintf("SELECT %s(%d)", function, waiter.conn.PID()))
		waiter.expect(t, "", code)
	}
	last := s.queue(t, query)
	s.Stop()
	holder.expect(t, "", "57P01")
	<-last.done
}

func TestSmallStatementsPassTheQueue(t *testing.T) {
	s := Start(t)
	ask(t, s.Conn, `CREATE TABLE keyed (id int PRIMARY KEY, grp int); CREATE INDEX ON keyed (grp);
		INSERT INTO keyed SELECT n, n % 10 FROM generate_series(1, 50000) n`)
	holder := s.occupy(t)
	waiter := s.queue(t, "SELECT one FROM "+greedy)
	ask(t, s.Conn, "SET statement_timeout = '30s'")
	for _, c := range [][2]string{
		{"SELECT grp FROM keyed WHERE id = 7", "7"},
		{"UPDATE keyed SET grp = 8 WHERE id = 7 RETURNING grp", "8"},
		{"SELECT id, rank() OVER (ORDER BY id DESC) FROM keyed WHERE id IN (1, 2) ORDER BY id", "1|2\n2|1"},
		{"SELECT count(*) FROM keyed WHERE grp = 3", "5000"},
		{`SELECT string_agg(a.attname || ' ' || t.typname, ',' ORDER BY a.attnum) FROM pg_class c
			JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
			LEFT JOIN pg_attrdef d ON d.adrelid = c.oid LEFT JOIN pg_description e ON e.objoid = c.oid
			WHERE c.relname = 'keyed' AND a.attnum > 0`, "id int4,grp int4"},
	} {
		expect(t, s.Conn, c[0], c[1])
	}
	holder.cancel(t)
	waiter.expect(t, "1", "")
}

func TestAQueryThatWaitsForALockLetsItsHolderIn(t *testing.T) {
	for name, value := range map[string]string{"plain": "one", "with an effect": "one + 0 * nextval('drawn')"} {
		t.Run(name, func(t *testing.T) {
			s := Start(t)
			fill(t, s, "t", 10_000)
			ask(t, s.Conn, "CREATE SEQUENCE drawn")
			holder := s.Connect().PgConn()
			ask(t, holder, "BEGIN; SELECT id FROM t WHERE id = 1 FOR UPDATE")
			update := send(t, s.Connect().PgConn(), "UPDATE t SET grp = -("+value+") FROM "+greedy)
			s.awaitEvent(t, update.conn, "relation")
			send(t, holder, "SELECT one FROM "+greedy).expect(t, "1", "")
			ask(t, holder, "ROLLBACK")
			update.expect(t, "", "")
			expect(t, s.Conn, "SELECT count(*), sum(grp) FROM t", "10000|-10000")
		})
	}
}

func TestACursorMakesRoomForItsOwnSession(t *testing.T) {
	s := startWatched(t)
	fill(t, s, "t", 100_000)
	ask(t, s.Conn, "CREATE SEQUENCE drawn; SET statement_timeout = '1min'")
	for _, query := range []string{
		"SELECT id, label FROM t",
		"SELECT id, label FROM t ORDER BY -id DESC",
		"SELECT id, label, random() FROM t",
		"SELECT nextval('drawn'), label FROM t",
		"SELECT n, 'the label of row ' || n FROM generate_series(1, 1000000000000) n",
		"SELECT n, 'the label of row ' || n * one FROM generate_series(1, 1000000000000) n, " + greedy,
	} {
		yields := s.metric(t, "yields_total")
		ask(t, s.Conn, "BEGIN; DECLARE c CURSOR FOR "+query)
		// The cursor does not see this, though it may start again afterwards.
		ask(t, s.Conn, "DELETE FROM t WHERE id IN (2, 99999)")
		for first := 1; first < 100_000; first += 50_000 {
			expectLabels(t, s.Conn.Exec(t.Context(), "FETCH 1 FROM c"), first, first)
			expect(t, s.Conn, "SELECT one FROM "+greedy, "1")
			expectLabels(t, s.Conn.Exec(t.Context(), "FETCH 49999 FROM c"), first+1, first+49_999)
		}
		ask(t, s.Conn, "ROLLBACK")
		if s.metric(t, "yields_total") == yields {
			t.Errorf("%s: the cursor did not yield", query)
		}
	}
}

func TestAnIdleCursorDrawsNoValues(t *testing.T) {
	s := startWatched(t)
	fill(t, s, "t", 400_000)
	ask(t, s.Conn, "CREATE SEQUENCE drawn; BEGIN; DECLARE c CURSOR FOR SELECT nextval('drawn'), id FROM (SELECT * FROM t ORDER BY label) sorted; FETCH 1 FROM c")
	drawn, err := try(t, s.Conn, "SELECT nextval('drawn')")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, s.Conn, "SELECT one FROM "+greedy, "1")
	expect(t, s.Conn, "SELECT currval('drawn')", drawn)
}

func TestAnIdleCursorGivesUpItsLargeValues(t *testing.T) {
	s := startWatched(t)
	fill(t, s, "t", 400_000)
	const large = "length(repeat(left(label, 1), 40000000))"
	ask(t, s.Conn, "BEGIN; DECLARE c CURSOR FOR SELECT id, CASE WHEN id = 1 THEN "+large+" END FROM t; FETCH 1 FROM c")
	send(t, s.Connect().PgConn(), "SELECT "+large+" FROM t WHERE id = 1").expect(t, "40000000", "")
}

func TestCopyHoldsNoMemoryWhileItWaitsForItsClient(t *testing.T) {
	s := Start(t)
	ask(t, s.Conn, "CREATE TABLE t (id int, twice int DEFAULT 2 * random()::int, CHECK (id > 0))")
	in, out := io.Pipe()
	copied := make(chan error)
	conn := s.Connect().PgConn()
	go func() {
		_, err := conn.CopyFrom(t.Context(), in, "COPY t (id) FROM STDIN")
		copied <- err
	}()
	for range 2 {
		_, _ = io.WriteString(out, strings.Repeat("1234567\n", 300_000))
		send(t, s.Conn, "SELECT one FROM "+greedy).expect(t, "1", "")
	}
	_ = out.Close()
	if err := <-copied; err != nil {
		t.Fatal(err)
	}
	expect(t, s.Conn, "SELECT count(*) FROM t", "600000")
}

// Nothing in the plan tells how long these strings are.
func TestQueriesThatAreUnderestimatedRunAgainAlone(t *testing.T) {
	s := startWatched(t)
	fill(t, s, "t", 30_000)
	ask(t, s.Conn, "CREATE TABLE lengths (bytes bigint)")
	const total = "SELECT length(string_agg(repeat('x', 1000 + 0 * id), '')) FROM t"
	harness.Eventually(t, "a query to run out of memory", func() bool {
		ask(t, s.Conn, "TRUNCATE lengths")
		s.together(8, func(client int, conn *pgconn.PgConn) {
			if client%2 == 0 {
				expect(t, conn, total, "30000000")
			} else {
				expect(t, conn, "INSERT INTO lengths "+total, "")
			}
		})
		expect(t, s.Conn, "SELECT count(*), min(bytes) FROM lengths", "4|30000000")
		return t.Failed() || s.metric(t, "retries_total") > 0
	})
}
