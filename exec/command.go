package exec

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"acidgate/exec/authorize"
	"acidgate/exec/ddl"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/types"
)

// spec is all that differs between the kinds of statement. The files named
// registry_*.go hold one for each statement of package sql.
type spec[S sql.Statement] struct {
	traits
	// name stands in for operation, where that depends on the statement.
	name func(S) string
	// rule returns 42501 unless a role that is no administrator may run the statement.
	// A kind needs a rule, or must be open.
	rule func(*authorize.Check, S) error
	// describe fills in parameters and columns that depend on the statement.
	describe func(*Session, *planner.Env, *Prepared, S) error
	run      func(*execution, S) (*Result, error)
	// mask returns what others see of a statement that is not public, unless that is
	// the text before its first value.
	mask func(S) string
}

// traits are what holds for every statement of a kind.
type traits struct {
	// operation names the statement in errors, in a table's history and in its command tag.
	operation string
	kind      Kind
	// columns are those of its rows, if they are always the same.
	columns []types.Field
	// open says that anyone may run it: it touches only its own session, is judged as
	// it runs, or does all its work through a plan, which lists the privileges.
	open bool
	// writes says that a read-only transaction refuses it, whatever it names.
	writes bool
	// public says that its text holds no secret, as properties and settings may.
	public bool
	// untracked says that pg_stat_statements leaves it out.
	untracked bool
	// controlsTransaction says that it acts on the transaction and not inside it, and
	// leavesFailure that a failed transaction allows it.
	controlsTransaction, leavesFailure bool
	// planned says that it is one plan, which the session may keep.
	planned bool
	// borrowsColumns says that it has those of whatever now bears the name in it.
	borrowsColumns bool
	// define is the part of run that needs no session, for a statement that changes the catalog.
	define func(context.Context, *ddl.Env, sql.Statement) error
}

// entry is a spec for statements of any type. Its functions are nil where the spec's are.
type entry struct {
	traits
	name, mask func(sql.Statement) string
	rule       func(*authorize.Check, sql.Statement) error
	describe   func(*Session, *planner.Env, *Prepared) error
	run        func(*execution) (*Result, error)
}

var registry = map[reflect.Type]*entry{}

func register[S sql.Statement](s spec[S]) {
	e := &entry{traits: s.traits, run: func(x *execution) (*Result, error) { return s.run(x, x.command.Syntax.(S)) }}
	if s.name != nil {
		e.name = func(stmt sql.Statement) string { return s.name(stmt.(S)) }
	}
	if s.mask != nil {
		e.mask = func(stmt sql.Statement) string { return s.mask(stmt.(S)) }
	}
	if s.rule != nil {
		e.rule = func(c *authorize.Check, stmt sql.Statement) error { return s.rule(c, stmt.(S)) }
	}
	if s.describe != nil {
		e.describe = func(session *Session, env *planner.Env, p *Prepared) error {
			return s.describe(session, env, p, p.Syntax.(S))
		}
	}
	if registry[reflect.TypeFor[S]()] != nil {
		panic("two entries for " + reflect.TypeFor[S]().String())
	}
	registry[reflect.TypeFor[S]()] = e
}

// StatementTypes lists the statements that have an entry.
func StatementTypes() []reflect.Type { return slices.Collect(maps.Keys(registry)) }

// Command is a statement with its entry in the registry. It never changes.
type Command struct {
	// Syntax is nil if the text holds no statement. If source is set, it has the literals of another text.
	Syntax    sql.Statement
	entry     *entry
	operation string
	// shown is what other sessions and the log see of the text.
	shown string
	// text is all of it. tracked is nil unless pg_stat_statements counts it.
	text    string
	tracked *tracked

	// shaped is nil unless the session keeps its plans. place is among the statements of its text.
	shaped   *shapedText
	place    int
	literals []sql.Literal
	source   *unparsed
}

var emptyCommand = &Command{entry: &entry{traits: traits{public: true}}}

// CommandOf looks a statement up.
func CommandOf(stmt sql.Statement) *Command {
	if stmt == nil {
		return emptyCommand
	}
	e := registry[reflect.TypeOf(stmt)]
	c := &Command{Syntax: stmt, entry: e, operation: e.operation, shown: e.shownText(stmt), text: stmt.Text()}
	if !e.untracked {
		c.tracked = new(tracked)
	}
	if e.name != nil {
		c.operation = e.name(stmt)
	}
	return c
}

// LeavesFailure reports whether a failed transaction allows the statement.
func (c *Command) LeavesFailure() bool { return c.entry.leavesFailure }

// authorize returns 42501 unless env's subject may run the statement, which must
// then resolve its names in the same env. A kind without a rule is for administrators.
func (c *Command) authorize(env *planner.Env) error {
	switch {
	case c.entry.open || env.Subject.IsAdministrator():
		return nil
	case c.entry.rule == nil:
		return env.Subject.NeedAdministrator("run this statement")
	}
	return c.entry.rule(&authorize.Check{Env: env}, c.Syntax)
}

// maxShownQuery is PostgreSQL's default for track_activity_query_size.
const maxShownQuery = 1023

func (e *entry) shownText(stmt sql.Statement) string {
	// A copy, so that showing the start of a long text does not keep all of it.
	text := strings.Clone(sql.ClipName(stmt.Text(), maxShownQuery))
	if e.public {
		return text
	}
	if end := strings.IndexAny(text, `'"$=`); end >= 0 {
		text = text[:end] + "..."
	}
	if e.mask != nil {
		return cmp.Or(e.mask(stmt), text)
	}
	return text
}
