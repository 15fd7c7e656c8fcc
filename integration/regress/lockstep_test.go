package regress

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

var (
	// controlsTransaction matches what cannot run inside a transaction or savepoint of the runner's.
	controlsTransaction = regexp.MustCompile(`(?i)^(begin|start|commit|end|abort|rollback|savepoint|release|(set|prepare)\s+transaction|vacuum|discard)\b`)
	// concurrent matches what only the gateway can run inside one.
	concurrent = regexp.MustCompile(`(?i)\bconcurrently\b`)
	// outlastsRollback matches what a rollback does not undo.
	outlastsRollback = regexp.MustCompile(`(?i)^(prepare|deallocate|fetch|move|close)\b|\brefcursor\b`)
	copies           = regexp.MustCompile(`(?i)^copy\b`)
	reconnects       = regexp.MustCompile(`^\\c(\s|$)`)
	drawsNumbers     = regexp.MustCompile(`(?i)\b(insert|update|copy|nextval|setval)\b`)
	writesTo         = regexp.MustCompile(`(?i)(?:\binto(?:\s+temp\w*)?(?:\s+table)?|^update|\bdelete\s+from|^copy|^(?:create|alter)\b[\w\s]*?\b(?:table|view))\s+(?:only\s+|if\s+(?:not\s+)?exists\s+)?([\w.]+)`)
	indexesValue     = regexp.MustCompile(`(?i)^create\s+index\b.*?\bon\s+(\w+)\s*\(\(`)
	drops            = regexp.MustCompile(`(?i)^drop\s+(table|view)\b`)
	createsTable     = regexp.MustCompile(`(?i)^create\s+(\w+\s+)?table\s+\w+\s*\(`)
	unstoredColumn   = regexp.MustCompile(`(?i)([(,]\s*\w+\s+)(?:name|point|path)(\s*[,)])`)
	namesPrepared    = regexp.MustCompile(`(?i)^(prepare|execute)\s+(\w+)`)
	word             = regexp.MustCompile(`\w+`)
)

// lockstep keeps PostgreSQL and the gateway in one state. A statement takes effect only if both accept
// it. After a write, the table is compared too. If it differs, it has diverged until it is dropped, and
// so has whatever is made from it.
type lockstep struct {
	postgres, gateway side
	// privileged says that PostgreSQL's role is a superuser.
	privileged bool
	diverged   map[string]bool
	// computing has the tables with an index on an expression, which only PostgreSQL computes for each new row.
	computing map[string]bool
	// prepared has the text of each PREPARE, by name.
	prepared map[string]string
}

func newLockstep(t *testing.T, postgresURL, gatewayURL string, privileged bool) *lockstep {
	l := &lockstep{
		postgres: side{t: t, url: postgresURL, bare: []*regexp.Regexp{controlsTransaction, concurrent}},
		gateway:  side{t: t, url: gatewayURL, bare: []*regexp.Regexp{controlsTransaction}},
		diverged: map[string]bool{}, computing: map[string]bool{}, prepared: map[string]string{}, privileged: privileged,
	}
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
	v, subject, kept := judge(st.text, want, got), "", want.failure == nil && got.failure == nil && !got.unchecked
	names := word.FindAllString(strings.ToLower(st.text), -1)
	tainted := slices.ContainsFunc(names, func(name string) bool { return l.diverged[name] })
	if on := indexesValue.FindStringSubmatch(st.text); kept && on != nil {
		l.computing[on[1]] = true
	}
	target := writesTo.FindStringSubmatch(st.text)
	if v == different && target != nil && l.computing[target[1]] && want.failure != nil && want.failure.Code == "22012" {
		v = extension
	}
	if kept && target != nil {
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
			delete(l.computing, name)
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
	if v == different && !l.privileged && want.failure != nil && want.failure.Code == "42501" {
		v = notPermitted
	} else if v == different && tainted {
		v = afterDiverge
	} else if why := excuse(meaning); v == different && (want.failure == nil || why == catalog || why == explains) {
		v = why
	}
	return v, fmt.Sprintf("  PostgreSQL%s: %s\n  gateway%[1]s: %[3]s", subject, want.describe(got), got.describe(want))
}

// apply runs a statement on both servers, and keeps its effects if both accept it.
func (l *lockstep) apply(st step) (want, got answer) {
	got, endGateway := l.gateway.try(st)
	if got.unchecked || got.failure != nil && (l.privileged || outlastsRollback.MatchString(st.text) || l.postgres.cannotUndo(st)) {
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
