package regress

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
)

// verdict is what became of a statement.
type verdict string

const (
	same             verdict = "same"
	sameButPrecision verdict = "same but for precision"
	bothFail         verdict = "an error on both"
	refused          verdict = "refused"
	different        verdict = "SILENTLY DIFFERENT"
	internalError    verdict = "INTERNAL ERROR"

	notSQL       verdict = "left out: psql command or server file"
	notPermitted verdict = "left out: needs a superuser, or too slow"
	afterDiverge verdict = "left out: uses a table that has diverged"
	explains     verdict = "left out: EXPLAIN or SHOW"
	catalog      verdict = "left out: catalog or system column"
	volatile     verdict = "left out: volatile"
	unordered    verdict = "left out: may depend on row order"
)

// excuses are why two right answers can differ. They are consulted only when the answers do.
var excuses = []struct {
	verdict verdict
	pattern *regexp.Regexp
}{
	{explains, regexp.MustCompile(`(?i)^(explain|show)\b`)},
	{catalog, regexp.MustCompile(`(?i)\b((from|join|update|table|,)\s+(pg_catalog\.)?pg_\w+|pg_get_\w+|pg_\w+_size|information_schema|ctid|xmin|xmax|tableoid|version\(|reg(class|proc)\b)`)},
	{volatile, regexp.MustCompile(`(?i)\b(random|gen_random_uuid|now|\w+_timestamp|pg_backend_pid)\(\)|\b(current_time(stamp)?|localtime(stamp)?|tablesample)\b|'now'`)},
	{unordered, regexp.MustCompile(`(?i)\b(limit|offset|fetch|distinct\s+on|(array|string|jsonb?|jsonb?_object)_agg|row_number|ntile|lag|lead|(first|last|nth)_value|rows\s+(between|unbounded|current|\d+))\b`)},
}

var (
	// controlsTransaction matches what cannot run inside a transaction or savepoint of the runner's.
	controlsTransaction = regexp.MustCompile(`(?i)^(begin|start|commit|end|abort|rollback|savepoint|release|(set|prepare)\s+transaction|vacuum|discard)\b|\bconcurrently\b`)
	// outlastsRollback matches what a rollback does not undo.
	outlastsRollback = regexp.MustCompile(`(?i)^(prepare|deallocate|fetch|move|close)\b`)
	copies           = regexp.MustCompile(`(?i)^copy\b`)
	reconnects       = regexp.MustCompile(`^\\c(\s|$)`)
	drawsNumbers     = regexp.MustCompile(`(?i)\b(insert|update|copy|nextval|setval)\b`)
	writesTo         = regexp.MustCompile(`(?i)(?:\binto(?:\s+temp\w*)?(?:\s+table)?|^update|\bdelete\s+from|^copy|^(?:create|alter)\b[\w\s]*?\b(?:table|view))\s+(?:only\s+|if\s+(?:not\s+)?exists\s+)?([\w.]+)`)
	drops            = regexp.MustCompile(`(?i)^drop\s+(table|view)\b`)
	createsTable     = regexp.MustCompile(`(?i)^create\s+(\w+\s+)?table\s+\w+\s*\(`)
	unstoredColumn   = regexp.MustCompile(`(?i)([(,]\s*\w+\s+)(?:name|point|path)(\s*[,)])`)
	namesPrepared    = regexp.MustCompile(`(?i)^(prepare|execute)\s+(\w+)`)
	word             = regexp.MustCompile(`\w+`)
)

// side is a connection to one of the servers.
type side struct {
	t    *testing.T
	url  string
	conn *pgconn.PgConn
}

func (s *side) connect() {
	if s.conn != nil {
		_ = s.conn.Close(s.t.Context())
	}
	s.conn = harness.Connect(s.t, s.url).PgConn()
	s.do("SET TimeZone = 'America/Los_Angeles'; SET statement_timeout = '20s'")
}

func (s *side) do(sql string) answer { return s.run(step{text: sql}) }

func (s *side) run(st step) (a answer) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*harness.Patience)
	defer cancel()
	var tag pgconn.CommandTag
	var err error
	switch {
	case copiesIn.MatchString(st.text):
		tag, err = s.conn.CopyFrom(ctx, strings.NewReader(st.input), st.text)
	case copiesOut.MatchString(st.text):
		var out strings.Builder
		tag, err = s.conn.CopyTo(ctx, &out, st.text)
		a.columns = make([]pgconn.FieldDescription, 1)
		for line := range strings.Lines(out.String()) {
			a.rows = append(a.rows, []string{strings.TrimSuffix(line, "\n")})
		}
	default:
		results := s.conn.Exec(ctx, st.text)
		for results.NextResult() {
			result := results.ResultReader()
			a = answer{columns: slices.Clone(result.FieldDescriptions())}
			for result.NextRow() {
				row := slices.Repeat([]string{null}, len(a.columns))
				for i, value := range result.Values() {
					if value != nil {
						row[i] = string(value)
					}
				}
				a.rows = append(a.rows, row)
			}
			tag, _ = result.Close()
		}
		err = results.Close()
	}
	if err != nil && !errors.As(err, &a.failure) || s.conn.IsClosed() {
		s.t.Fatalf("line %d: lost %s: %v\n%s", st.line, s.url, err, st.text)
	}
	a.count = tag.RowsAffected()
	return a
}

// try runs a statement so that it can be undone. The caller must keep or undo it through end.
func (s *side) try(st step) (a answer, end func(keep bool) *pgconn.PgError) {
	begin, commit, rollback := "BEGIN", "COMMIT", "ROLLBACK"
	if controlsTransaction.MatchString(st.text) {
		return s.run(st), func(bool) *pgconn.PgError { return nil }
	} else if s.conn.TxStatus() != 'I' {
		begin, commit, rollback = "SAVEPOINT lockstep", "RELEASE lockstep", "ROLLBACK TO lockstep; RELEASE lockstep"
	}
	s.do(begin)
	return s.run(st), func(keep bool) *pgconn.PgError {
		if keep {
			return s.do(commit).failure
		}
		return s.do(rollback).failure
	}
}

// lockstep keeps PostgreSQL and the gateway in one state. A statement takes effect only if both accept
// it. After a write, the table is compared too. If it differs, it has diverged until it is dropped, and
// so has whatever is made from it.
type lockstep struct {
	postgres, gateway side
	diverged          map[string]bool
	// prepared has the text of each PREPARE, by name.
	prepared map[string]string
}

func newLockstep(t *testing.T, postgresURL, gatewayURL string) *lockstep {
	l := &lockstep{postgres: side{t: t, url: postgresURL}, gateway: side{t: t, url: gatewayURL}, diverged: map[string]bool{}, prepared: map[string]string{}}
	l.connect()
	return l
}

func (l *lockstep) connect() {
	l.postgres.connect()
	l.gateway.connect()
}

// run returns the verdict on a step, and both answers in words.
func (l *lockstep) run(st step) (verdict, string) {
	if reconnects.MatchString(st.text) {
		l.connect()
	}
	if st.text[0] == '\\' || copies.MatchString(st.text) && !copiesIn.MatchString(st.text) && !copiesOut.MatchString(st.text) {
		return notSQL, ""
	}
	// Many queries need tables with a column that the gateway cannot store. Both servers get text instead.
	for createsTable.MatchString(st.text) && unstoredColumn.MatchString(st.text) {
		st.text = unstoredColumn.ReplaceAllString(st.text, "${1}text$2")
	}
	want, got := l.apply(st)
	v, subject, kept := judge(st.text, want, got), "", want.failure == nil && got.failure == nil
	names := word.FindAllString(strings.ToLower(st.text), -1)
	tainted := slices.ContainsFunc(names, func(name string) bool { return l.diverged[name] })
	if target := writesTo.FindStringSubmatch(st.text); kept && target != nil {
		contents := step{text: "SELECT * FROM " + target[1]}
		wantRows, gotRows := l.apply(contents)
		differs := judge(contents.text, wantRows, gotRows) == different
		if differs && v != different {
			v, subject, want, got = different, " then has", wantRows, gotRows
		}
		if differs || tainted || excuse(st.text) == volatile && createsTable.MatchString(st.text) {
			l.diverged[strings.ToLower(target[1][strings.LastIndex(target[1], ".")+1:])] = true
		}
	} else if kept && drops.MatchString(st.text) {
		for _, name := range names {
			delete(l.diverged, name)
		}
	} else if !kept && drawsNumbers.MatchString(st.text) {
		l.alignSequences()
	}
	meaning := st.text
	if named := namesPrepared.FindStringSubmatch(strings.ToLower(st.text)); named != nil && named[1] == "execute" {
		meaning += " " + l.prepared[named[2]]
	} else if named != nil && kept {
		l.prepared[named[2]] = st.text
	}
	if v == different && tainted {
		v = afterDiverge
	} else if why := excuse(meaning); v == different && (want.failure == nil || why == catalog || why == explains) {
		v = why
	}
	return v, fmt.Sprintf("  PostgreSQL%s: %s\n  gateway%[1]s: %[3]s", subject, want.describe(got), got.describe(want))
}

// apply runs a statement on both servers, and keeps its effects if both accept it.
func (l *lockstep) apply(st step) (want, got answer) {
	got, endGateway := l.gateway.try(st)
	if got.failure != nil && (outlastsRollback.MatchString(st.text) || controlsTransaction.MatchString(st.text)) {
		_ = endGateway(false)
	} else {
		var endPostgres func(bool) *pgconn.PgError
		want, endPostgres = l.postgres.try(st)
		keep := want.failure == nil && got.failure == nil
		// A deferred constraint fails at the commit.
		if failure := endGateway(keep); keep && failure != nil {
			got.failure, keep = failure, false
		}
		if failure := endPostgres(keep); keep && failure != nil {
			want.failure = failure
		}
	}
	if status := l.gateway.conn.TxStatus(); status == 'E' || status != l.postgres.conn.TxStatus() {
		l.postgres.do("ROLLBACK")
		l.gateway.do("ROLLBACK")
	}
	return want, got
}

// alignSequences sets the gateway's sequences to PostgreSQL's, since a rollback does not put them back.
func (l *lockstep) alignSequences() {
	calls, end := l.postgres.try(step{text: `
		SELECT format('SELECT setval(%L, %s, %L)', quote_ident(sequencename), coalesce(last_value, start_value), last_value IS NOT NULL)
		FROM pg_sequences`})
	_ = end(false)
	for _, call := range calls.rows {
		l.apply(step{text: call[0]})
	}
}

func judge(sql string, want, got answer) verdict {
	switch {
	case got.failure != nil && got.failure.Code == "XX000" && (want.failure == nil || want.failure.Code != "XX000"):
		return internalError
	case want.failure != nil && got.failure != nil:
		return bothFail
	case got.failure != nil:
		return refused
	case want.failure == nil:
		return compare(sql, want, got)
	case slices.Contains([]string{"42501", "57014", "53400"}, want.failure.Code):
		return notPermitted
	}
	return different
}

// excuse returns why the statement's answers may differ, or different if they may not.
func excuse(sql string) verdict {
	for _, e := range excuses {
		if e.pattern.MatchString(sql) {
			return e.verdict
		}
	}
	return different
}
