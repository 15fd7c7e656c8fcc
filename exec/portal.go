package exec

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Portal is a statement with its arguments, and a position in its rows. DECLARE
// and the protocol's Bind keep theirs under one set of names, so FETCH and
// Execute work on either.
//
// A portal ends with its transaction, or with the savepoint that it was made
// after. Only a cursor WITH HOLD outlasts a commit.
type Portal struct {
	Statement *Prepared
	// Formats are the result's format codes, as Bind gave them.
	Formats []int16

	session *Session
	name    string
	args    []types.Value
	made    time.Time
	// after is how many statements the session had started when the portal was made.
	after int64
	// keptBytes is what it has of the session's lasting memory.
	keptBytes int64

	binary, hold bool
	// held says that the transaction of a cursor WITH HOLD has committed.
	held bool
	// failed says that an error has left the position in doubt, and closed that the name is free.
	failed, closed bool
	// cursor has no result until the portal has started.
	cursor
}

// Bind makes a portal, which replaces the unnamed one if name is empty.
func (s *Session) Bind(name string, statement *Prepared, args []types.Value, formats []int16) error {
	if name == "" {
		s.ClosePortal("")
	}
	return s.portals.add(&Portal{Statement: statement, Formats: formats, session: s, name: name, args: args, after: s.block.statements})
}

// Portal returns the portal of that name.
func (s *Session) Portal(name string) (*Portal, error) { return s.portals.find("portal", name) }

// ClosePortal ends a portal, if there is one of that name.
func (s *Session) ClosePortal(name string) { s.portals.close(name) }

// Pin gives a query that has not started its locks, its settings and its snapshot,
// as DECLARE does. Any other statement, and FOR UPDATE, waits for its Execute.
func (p *Portal) Pin(ctx context.Context) error {
	query, ok := p.Statement.Syntax.(*sql.Select)
	if !ok || query.LocksRows() || p.closed || p.failed {
		return nil
	}
	_, err := p.start(ctx, true)
	return err
}

// Start runs the portal's statement, unless it has begun to give rows. The
// result names the columns and the tag; Next has the rows.
func (p *Portal) Start(ctx context.Context) (*Result, error) { return p.start(ctx, false) }

func (p *Portal) start(ctx context.Context, lazy bool) (*Result, error) {
	if p.failed || p.result != nil && !p.result.ReturnsRows {
		return nil, p.cannotRun()
	}
	if p.result != nil {
		return p.result, nil
	}
	// Until it has started, the portal cannot be run by its own statement.
	p.failed = true
	result, err := p.session.executePrepared(p.Statement, &execution{ctx: ctx, args: p.args, lazy: lazy})
	if err != nil {
		return nil, err
	}
	// The client decodes rows by what it was told when the statement was prepared.
	if !slices.EqualFunc(result.Columns, p.Statement.Columns, sameToClient) {
		result.Close()
		return nil, errResultChanged
	}
	p.result, p.failed = result, false
	return result, nil
}

// errResultChanged has the routine by which JDBC, Rails and asyncpg know to prepare the statement again.
var errResultChanged = &sqlerr.Error{Code: sqlerr.FeatureNotSupported, Message: "cached plan must not change result type", Routine: "RevalidateCachedQuery"}

func (p *Portal) cannotRun() error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, p.name)
}

// Next returns the next rows of a portal that has started, at least one and at most limit, or io.EOF.
func (p *Portal) Next(ctx context.Context, limit int64) (types.Batch, error) {
	return p.step(ctx, true, limit)
}

func (p *Portal) step(ctx context.Context, forward bool, limit int64) (batch types.Batch, err error) {
	switch {
	case p.closed:
		return batch, sqlerr.New(sqlerr.InvalidCursorName, `cursor "%s" does not exist`, p.name)
	case p.failed:
		return batch, p.cannotRun()
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case forward:
		batch, err = p.forward(ctx, limit)
	default:
		batch, err = p.backward(ctx, limit)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		p.Abandon()
	}
	return batch, err
}

// Abandon is for a portal some of whose rows were lost. It can then only be closed.
func (p *Portal) Abandon() {
	p.failed = true
	p.release()
}

func (p *Portal) columns() []plan.Column { return p.Statement.Columns }
