package exec

import (
	"context"
	"io"

	"acidgate/exec/stream"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func describeDeclare(_ *Session, env *planner.Env, p *Prepared, s *sql.Declare) error {
	described, err := planner.Describe(env, s.Query, p.Params)
	if err == nil {
		p.Params = described.Params
	}
	return err
}

func checkCursorOptions(stmt *sql.Declare) error {
	locks := stmt.Query.LocksRows()
	switch {
	case stmt.Scroll && stmt.NoScroll:
		return sqlerr.New(sqlerr.InvalidCursorDefinition, "cannot specify both SCROLL and NO SCROLL")
	case stmt.Insensitive && stmt.Asensitive:
		return sqlerr.New(sqlerr.InvalidCursorDefinition, "cannot specify both ASENSITIVE and INSENSITIVE")
	case locks && stmt.Hold:
		return sqlerr.Unsupported("DECLARE CURSOR WITH HOLD ... FOR UPDATE")
	case locks && stmt.Scroll:
		return sqlerr.Unsupported("DECLARE SCROLL CURSOR ... FOR UPDATE")
	case locks && stmt.Insensitive:
		return sqlerr.New(sqlerr.InvalidCursorDefinition, "DECLARE INSENSITIVE CURSOR ... FOR UPDATE is not valid")
	}
	return nil
}

// declare runs DECLARE. The query takes its locks and its snapshot now, and computes nothing before the first FETCH.
func declare(x *execution, stmt *sql.Declare) (*Result, error) {
	if err := checkCursorOptions(stmt); err != nil {
		return nil, err
	}
	s, query := x.session, CommandOf(stmt.Query)
	if !stmt.Hold && !s.block.isOpen() {
		return nil, needsBlock("DECLARE CURSOR")
	}
	result, err := s.start(&execution{command: query, outer: x.sent(), ctx: x.ctx, params: x.params, args: x.args, lazy: true})
	if err != nil {
		return nil, err
	}
	p := &Portal{
		Statement: &Prepared{Text: stmt.Text(), Command: query, Columns: result.Columns, ReturnsRows: true, weight: sql.Weigh(stmt.Text())},
		session:   s, name: stmt.Name, after: s.block.statements, binary: stmt.Binary, hold: stmt.Hold,
	}
	if p.result, p.scroll = result, stmt.Scroll; p.scroll {
		p.kept = new(stream.NewSpool(s.portals.tempDir, cursorMemory))
	}
	if err := s.portals.add(p); err != nil {
		p.release()
		return nil, err
	}
	return done("DECLARE CURSOR"), nil
}

func closeCursor(x *execution, s *sql.CloseCursor) (*Result, error) {
	portals := &x.session.portals
	if s.Name == "" {
		portals.closeIf(anyPortal)
		return done("CLOSE CURSOR ALL"), nil
	}
	_, err := portals.find("cursor", s.Name)
	portals.close(s.Name)
	return done("CLOSE CURSOR"), err
}

func describeFetch(s *Session, _ *planner.Env, p *Prepared, stmt *sql.Fetch) error {
	p.Columns, p.ReturnsRows = nil, false
	if portal := s.portals.byName[stmt.Cursor]; portal != nil && !stmt.Move {
		p.Columns, p.ReturnsRows = portal.columns(), true
	}
	return nil
}

// fetch runs FETCH and MOVE.
func fetch(x *execution, stmt *sql.Fetch) (*Result, error) {
	p, err := x.session.portals.find("cursor", stmt.Cursor)
	if err != nil {
		return nil, err
	}
	if !p.Statement.ReturnsRows {
		return nil, p.cannotRun()
	}
	source, err := p.Start(x.ctx)
	if err != nil {
		return nil, err
	}
	if source.tag == fetchTag {
		return nil, sqlerr.Unsupported("FETCH from a portal that is itself a FETCH")
	}
	source.execution.outer, source.execution.started = x.sent(), x.started
	if stmt.Move && stmt.Count == 0 && stmt.Direction != sql.Absolute {
		// This asks only whether the cursor is on a row, which needs no scrolling.
		if p.onRow() {
			return done("MOVE 1"), nil
		}
		return done("MOVE 0"), nil
	}
	count, err := p.approach(x.ctx, stmt.Direction, stmt.Count)
	if err != nil {
		p.Abandon()
		return nil, err
	}
	if stmt.Move {
		moved, err := p.skip(x.ctx, count)
		return done(withCount("MOVE", moved)), err
	}
	return &Result{Columns: p.columns(), ReturnsRows: true, Binary: p.binary, tag: fetchTag, counted: true, next: p.rows(x.ctx, count)}, nil
}

const fetchTag = "FETCH"

// approach moves next to the rows that a FETCH names. It returns how many they
// are, as a negative number if they lie backward.
func (p *Portal) approach(ctx context.Context, direction sql.Direction, n int64) (count int64, err error) {
	absolute := direction == sql.Absolute
	switch {
	case absolute && n < 0:
		if _, err = p.skip(ctx, sql.AllRows); err == nil {
			_, err = p.skip(ctx, n+1)
		}
		return -1, err
	case absolute && n <= p.position:
		if p.position > 0 && !p.scroll {
			return 0, errForwardOnly
		}
		p.position = max(n-1, 0)
		return min(n, 1), nil
	case absolute:
		_, err = p.skip(ctx, n-1-p.position)
		return 1, err
	case n == 0 && p.onRow():
		_, err = p.skip(ctx, -1)
		return 1, err
	case direction == sql.Relative:
		count = max(-1, min(n, 1))
		_, err = p.skip(ctx, n-count)
		return count, err
	case direction == sql.Backward:
		return -n, nil
	}
	return n, nil
}

// rows yields at most count rows, backward if that is negative.
func (p *Portal) rows(ctx context.Context, count int64) stream.Batches {
	left := max(count, -count)
	return func() (types.Batch, error) {
		if left == 0 {
			return types.Batch{}, io.EOF
		}
		batch, err := p.step(ctx, count > 0, left)
		left -= int64(batch.Rows)
		return batch, err
	}
}

// skip moves over the rows that rows would yield, and counts them.
func (p *Portal) skip(ctx context.Context, count int64) (moved int64, err error) {
	if count < 0 && p.scroll {
		moved = max(min(-count, p.position-1), 0)
		p.position = max(p.position+count, 0)
		return moved, nil
	}
	if count == -sql.AllRows && p.position == 0 {
		return 0, nil // There is nothing to rewind.
	}
	err = p.rows(ctx, count).Each(func(batch types.Batch) error {
		moved += int64(batch.Rows)
		return nil
	})
	return moved, err
}
