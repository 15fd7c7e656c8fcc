package regress

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
)

// side is a connection to one of the servers.
type side struct {
	t    *testing.T
	url  string
	conn *pgconn.PgConn
	// bare matches the statements that cannot be undone.
	bare []*regexp.Regexp
	// unchecked is set by the notice that an index's definition was not checked.
	unchecked bool
}

func (s *side) connect() {
	if s.conn != nil {
		_ = s.conn.Close(s.t.Context())
	}
	config, err := pgconn.ParseConfig(s.url)
	if err != nil {
		s.t.Fatal(err)
	}
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
		s.unchecked = s.unchecked || strings.HasPrefix(n.Detail, "Its definition could not be checked")
	}
	conn, err := pgconn.ConnectConfig(s.t.Context(), config)
	if err != nil {
		s.t.Fatal(err)
	}
	s.conn = conn
	s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	s.do("SET TimeZone = 'America/Los_Angeles'; SET statement_timeout = '20s'")
}

func (s *side) do(sql string) answer { return s.run(step{text: sql}) }

func (s *side) run(st step) (a answer) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*harness.Patience)
	defer cancel()
	var tag pgconn.CommandTag
	var err error
	s.unchecked = false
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
	a.count, a.unchecked = tag.RowsAffected(), s.unchecked
	return a
}

func (s *side) cannotUndo(st step) bool {
	return slices.ContainsFunc(s.bare, func(r *regexp.Regexp) bool { return r.MatchString(st.text) })
}

// try runs a statement so that it can be undone. The caller must keep or undo it through end.
func (s *side) try(st step) (a answer, end func(keep bool) *pgconn.PgError) {
	begin, commit, rollback := "BEGIN", "COMMIT", "ROLLBACK"
	if s.cannotUndo(st) {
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
