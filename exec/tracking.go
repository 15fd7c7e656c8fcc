package exec

// pg_stat_statements counts each statement of a client's that has sent all its rows. One that gives
// them in parts, to several Execute messages, is counted once: when it ends or its portal is closed.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"acidgate/exec/syscat"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// tracked is how a session counts the statements at one place in the texts of one shape.
type tracked struct {
	// id is that of the texts that have those literals at the hashed places. It is 0 at first.
	id       int64
	hashed   []int
	literals []sql.Literal
	// entry is where the last was counted, or nil.
	entry *syscat.StatementEntry
}

// call is an execution, or as much of one as there has been.
type call struct {
	command *Command
	key     syscat.StatementKey
	took    time.Duration
	rows    int64
}

// tracker counts a session's statements.
type tracker struct {
	stats *syscat.StatementStats
	// suspended has the calls of portals that have more rows.
	suspended map[*Portal]call
}

// Sent says that a statement has sent that many rows, and whether its portal has more.
func (s *Session) Sent(result *Result, rows int64, more bool) {
	m := &s.stopwatch.current
	if m.succeeded, m.more, m.call.rows = true, more, rows; !result.counted {
		// A write has the count in its tag. Rows that a statement such as SHOW lists do not count.
		if m.call.rows = 0; result.tag != "" && result.tag[len(result.tag)-1] <= '9' {
			m.call.rows, _ = strconv.ParseInt(result.tag[strings.LastIndexByte(result.tag, ' ')+1:], 10, 64)
		}
	}
}

func (t *tracker) add(m *measurement) {
	c := m.call
	c.took = m.took
	if earlier, found := t.suspended[m.portal]; found {
		c.took, c.rows = c.took+earlier.took, c.rows+earlier.rows
		delete(t.suspended, m.portal)
	}
	switch {
	case !m.succeeded || c.command == nil || c.command.tracked == nil:
	case !m.more:
		t.count(&c)
	case t.suspended == nil:
		t.suspended = map[*Portal]call{m.portal: c}
	default:
		t.suspended[m.portal] = c
	}
}

// countClosed counts the portals that were closed before their last row.
func (t *tracker) countClosed() {
	if len(t.suspended) == 0 {
		return
	}
	for p, c := range t.suspended {
		if p.closed {
			t.count(&c)
			delete(t.suspended, p)
		}
	}
}

func (t *tracker) count(c *call) {
	command, k := c.command, c.command.tracked
	// A text whose plans are not kept has no literals, and shares its id with no other.
	differs := func(i int) bool { return i < len(k.literals) && k.literals[i].Text != command.literals[i].Text }
	if k.id == 0 || slices.ContainsFunc(k.hashed, differs) {
		hash, hashed := sql.Fingerprint(command.countedText())
		k.id, k.hashed, k.literals = cmp.Or(int64(hash), 1), hashed, command.literals
	}
	if c.key.ID = k.id; !k.entry.Counts(c.key) {
		k.entry = t.stats.Entry(c.key, command.normalized)
	}
	k.entry.Add(c.took, c.rows)
}

// countedText has nothing secret but its constants.
func (c *Command) countedText() string {
	if c.entry.public {
		return c.text
	}
	if _, counts := c.Syntax.(*sql.Fetch); counts {
		return sql.Redact(c.shown)
	}
	return sql.BeforeSecrets(c.shown)
}

func (c *Command) normalized() string {
	if c.entry.public {
		return sql.Normalize(c.text, syscat.MaxStatementText)
	}
	return c.countedText()
}

// Statements returns what pg_stat_statements shows.
func (g *Gateway) Statements() *syscat.StatementStats { return g.executions }

func builtInExtension(x *execution, s *sql.Extension) (*Result, error) {
	if strings.HasPrefix(s.Tag, "DROP") {
		x.session.notices.notice(sqlerr.New(sqlerr.SuccessfulCompletion, `extension "%s" is built in, and stays`, sql.StatementsExtension))
	}
	return done(s.Tag), nil
}

// executedBy returns the statement that an EXECUTE runs, and any other as it is.
func (ps preparedStatements) executedBy(c *Command) *Command {
	if execute, ok := c.Syntax.(*sql.Execute); ok && ps[execute.Name] != nil {
		return ps[execute.Name].Command
	}
	return c
}
