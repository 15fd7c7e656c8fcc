package oracle

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

var (
	soak           = flag.Duration("soak", 0, "try fresh seeds in TestRandomQueries for this long")
	soakStatements = flag.Int("statements", 0, "end the soak after this many statements, if that comes first")
	startSymbol    = flag.String("symbol", "statement", "what TestRandomQueries generates, such as change or edge")
	firstSeed      = flag.Uint64("seed", 0, "the first seed of TestRandomQueries")
)

const statementsPerSeed = 250

// TestRandomQueries gives generated statements to PostgreSQL, to the gateway, and to the
// gateway's engine alone, with and without its optimizer. It prints each difference as a reduced case.
func TestRandomQueries(t *testing.T) {
	s := newTrial(t)
	seed, more := *firstSeed, func() bool { return s.statements < 5**seeds*statementsPerSeed }
	if *soak > 0 {
		end := time.Now().Add(*soak)
		more = func() bool { return time.Now().Before(end) && (*soakStatements == 0 || s.statements < *soakStatements) }
		if seed == 0 {
			seed = uint64(rand.Uint32())
		}
	}
	for first := seed; more(); seed++ {
		s.try(seed)
		if (seed-first)%20 == 19 || !more() {
			t.Logf("seeds %d to %d: %d statements, %d differed, the gateway refused %d, PostgreSQL %d", first, seed, s.statements, s.differed, s.refused, s.invalid)
		}
	}
	if 20*(s.refused+s.invalid) > s.statements {
		t.Error("more than one statement in 20 was refused, and so not compared")
	}
}

// trial holds the same tables on both servers.
type trial struct {
	t                                      *testing.T
	postgres, gateway, engine, unoptimized *pgconn.PgConn
	// rows are those of the tables t0, t1 and so on.
	rows [][]string

	statements, differed, refused, invalid int
}

const (
	columnsOfTrial = "(x int, y int, s text, d date)"
	bigTable       = "CREATE TABLE big AS SELECT nullif(n % 5, 4) AS x, nullif(n / 7 % 6, 5) AS y, nullif(repeat('ab', n % 9), 'abab') AS s, " +
		"date '2026-01-01' + nullif(n % 3, 2) AS d FROM generate_series(1, 2500) n"
)

// layoutsOfTrial are the gateway's layouts of the tables, so that scans have something to skip.
var layoutsOfTrial = []string{"", "", " CLUSTERED BY (x) INTO 2 BUCKETS TBLPROPERTIES ('orc.bloom.filter.columns'='y,s')", " PARTITIONED BY (d)"}

func newTrial(t *testing.T) *trial {
	url, server := peer.Postgres(t), harness.Start(t)
	s := &trial{t: t, postgres: harness.Connect(t, url).PgConn(), gateway: server.Connect().PgConn(), engine: server.Connect().PgConn(), unoptimized: server.Connect().PgConn()}
	s.must(s.postgres, "SET statement_timeout = '5s';"+bigTable+";"+extremesTable)
	s.must(s.gateway, "SET statement_timeout = '1min';"+bigTable+";"+extremesTable)
	s.must(s.engine, "SET statement_timeout = '1min'; SET enable_direct_executor = off")
	s.must(s.unoptimized, "SET statement_timeout = '1min'; SET enable_direct_executor = off; SET enable_optimizer = off")
	return s
}

func (s *trial) must(conn *pgconn.PgConn, sql string) {
	if _, err := conn.Exec(s.t.Context(), sql).ReadAll(); err != nil {
		s.t.Fatalf("%s: %v", sql, err)
	}
}

func (s *trial) definition(table int, layout string) string {
	sql := fmt.Sprintf("CREATE TABLE t%d %s%s;", table, columnsOfTrial, layout)
	// With these, many of the statements run in the direct executor.
	for _, column := range []string{"x", "y", "s", "d"} {
		sql += fmt.Sprintf(" CREATE INDEX ON t%d (%s);", table, column)
	}
	if rows := s.rows[table]; len(rows) > 0 {
		sql += fmt.Sprintf("\nINSERT INTO t%d VALUES %s;", table, strings.Join(rows, ", "))
	}
	return sql
}

func (s *trial) load(table int, rows []string) {
	s.rows[table] = rows
	drop := fmt.Sprintf("DROP TABLE IF EXISTS t%d;", table)
	s.must(s.postgres, drop+s.definition(table, ""))
	s.must(s.gateway, drop+s.definition(table, layoutsOfTrial[table]))
}

func (s *trial) try(seed uint64) {
	r := rand.New(rand.NewPCG(seed, 2))
	s.rows = make([][]string, len(layoutsOfTrial))
	for table := range s.rows {
		rows := make([]string, pick(r, []int{0, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 16, 20}))
		for i := range rows {
			rows[i] = queries.generate(r, "value", 0)
		}
		s.load(table, rows)
	}
	for range statementsPerSeed {
		a := &author{grammar: queries, random: r, budget: pick(r, []int{0, 1, 1, 2, 2, 3, 4, 6, 10, 16})}
		statement := a.derive(*startSymbol, 20, nil)
		s.statements++
		switch s.compare(statement.String()).verdict() {
		case invalid:
			s.invalid++
		case refused:
			s.refused++
		case wrong, failed:
			s.differed++
			// Its own source of numbers, so that a seed's later statements do not depend on this one's outcome.
			a.random = rand.New(rand.NewPCG(seed, 3))
			s.t.Errorf("seed %d:\n%s", seed, s.reduced(a, statement))
		}
	}
}

// reduced returns a short script that shows the same kind of difference as a statement does.
func (s *trial) reduced(a *author, statement *phrase) string {
	last := s.compare(statement.String())
	kind := last.verdict()
	if kind != wrong && kind != failed {
		return "this differed once, but not again: " + statement.String()
	}
	differs := func() bool {
		c := s.compare(statement.String())
		if c.verdict() == kind {
			last = c
		}
		return c.verdict() == kind
	}
	a.reduce(statement, differs)
	var script []string
	for table, all := range s.rows {
		if !strings.Contains(statement.String(), fmt.Sprint(" t", table)) {
			continue
		}
		defer s.load(table, all)
		for i := len(all) - 1; i >= 0; i-- {
			before := s.rows[table]
			if s.load(table, slices.Delete(slices.Clone(before), i, i+1)); !differs() {
				s.load(table, before)
			}
		}
		script = append(script, s.definition(table, layoutsOfTrial[table]))
	}
	for name, definition := range map[string]string{" big ": bigTable, " edge ": extremesTable} {
		if strings.Contains(statement.String(), name) {
			script = append(script, definition+";")
		}
	}
	return fmt.Sprintf("%s\n%s;\nPostgreSQL:  %s\ngateway:     %s\nengine:      %s\nunoptimized: %s",
		strings.Join(script, "\n"), statement, last.want, last.got, last.engine, last.unoptimized)
}

// comparison holds the answers to a statement.
type comparison struct{ want, got, engine, unoptimized string }

type verdict int

const (
	same    verdict = iota
	invalid         // PostgreSQL has no answer.
	refused         // The gateway says that it does not support the statement.
	failed          // The gateway gives another error.
	wrong
)

func (c comparison) verdict() (worst verdict) {
	if strings.HasPrefix(c.want, "error") {
		return invalid
	}
	for _, answer := range []string{c.got, c.engine, c.unoptimized} {
		switch {
		case answer == c.want:
		case strings.HasPrefix(answer, "error 0A000"):
			worst = max(worst, refused)
		case strings.HasPrefix(answer, "error"):
			worst = max(worst, failed)
		default:
			worst = wrong
		}
	}
	return worst
}

var target = regexp.MustCompile(`^(?:DELETE FROM|UPDATE|MERGE INTO|INSERT INTO) (t\d)`)

// compare runs a statement. Of a change it also reads the table, and then undoes it.
func (s *trial) compare(sql string) (c comparison) {
	if found := target.FindStringSubmatch(sql); found != nil {
		sql = "BEGIN; " + sql + "; SELECT * FROM " + found[1] + "; ROLLBACK"
	}
	if c.want = s.answer(s.postgres, sql); c.verdict() != invalid {
		c.got, c.engine, c.unoptimized = s.answer(s.gateway, sql), s.answer(s.engine, sql), s.answer(s.unoptimized, sql)
	}
	return c
}

// answer returns each statement's tag and sorted rows, or the error.
func (s *trial) answer(conn *pgconn.PgConn, sql string) string {
	results, err := conn.Exec(s.t.Context(), sql).ReadAll()
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		if conn.TxStatus() != 'I' {
			s.must(conn, "ROLLBACK")
		}
		return "error " + failure.Code + " " + failure.Message
	} else if err != nil {
		s.t.Fatalf("%s: %v", sql, err)
	}
	var lines []string
	for _, result := range results {
		var rows []string
		for _, row := range result.Rows {
			for i := range row {
				if row[i] == nil {
					row[i] = []byte("NULL")
				}
			}
			rows = append(rows, "("+string(bytes.Join(row, []byte(",")))+")")
		}
		slices.Sort(rows)
		lines = append(append(lines, result.CommandTag.String()), rows...)
	}
	return strings.Join(lines, " ")
}

func TestReductionKeepsOnlyTheCause(t *testing.T) {
	g := grammar{"sum": {"1", "", "(«sum» + «sum»)", "(«sum» * «sum»)", "fault(«sum»)"}}
	reductions := 0
	for seed := range uint64(20) {
		a := &author{grammar: g, random: rand.New(rand.NewPCG(seed, 0)), budget: 30}
		p := a.derive("sum", 8, nil)
		if faulty := func() bool { return strings.Contains(p.String(), "fault") }; faulty() {
			reductions++
			if a.reduce(p, faulty); p.String() != "fault(1)" {
				t.Errorf("seed %d: got %s", seed, p)
			}
		}
	}
	if reductions == 0 {
		t.Error("no phrase had the fault")
	}
}
