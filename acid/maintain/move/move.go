// Package move takes a table to another location while it is in use.
//
//  1. The target is reserved and recorded.
//  2. The current files, and those that a retention keeps, are copied and
//     checked, in rounds, with no lock. Each round also removes the copies of
//     files that are no longer needed.
//  3. Under EXCL_WRITE, the last rounds copy the rest.
//  4. One commit changes the table's definition, if the target then holds
//     exactly its files. A compaction takes no lock: one that commits just
//     before sends the move back to step 2, and a later one starts again.
//
// Whatever ends a move, the table is wholly at one place, and the cleaner
// empties the other once no snapshot reads there.
package move

import (
	"context"
	"errors"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/write"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

// maxRounds bounds the rounds before the lock, since writers may never pause.
const maxRounds = 5

// Mover moves tables. It is safe for concurrent use.
type Mover struct {
	Dirs *tabledir.Registry
	Txns *txn.Manager
	// Clean removes from one directory what can be removed now.
	Clean func(context.Context, catalog.ID) error
}

// Request is one move.
type Request struct {
	Table *catalog.Table
	// Define returns the table with its new Location, as the user typed it, and
	// its new properties. It is given the definition as it is at the start, and
	// again as it is at the switch.
	Define func(*catalog.Table) (catalog.Table, error)
	// Options and LockTimeout are those of the transaction that switches.
	Options     txn.Options
	LockTimeout time.Duration
	// Report is called on the caller's goroutine.
	Report func(Progress)
}

// run is a move under way.
type run struct {
	Mover
	Request
	move *tabledir.Move
	dir  *tabledir.Dir
	*copier
}

// Move returns once the table lies at the new place. With 08007 that is unknown
// until the server has been restarted. With any other error it has not moved.
func (m Mover) Move(ctx context.Context, req Request) error {
	r := &run{Mover: m, Request: req}
	if err := r.begin(ctx); err != nil {
		return err
	}
	defer r.move.End()
	r.copier = &copier{from: r.move.From, to: r.move.To, latest: r.data, report: req.Report, begun: map[*manifest.File]bool{}}
	if r.dir = r.Dirs.Dir(req.Table.ID); r.dir != nil && r.Txns.Retention(r.Txns.State().Catalog.TableByID(req.Table.ID)) > 0 {
		oldest, release := r.dir.History.Pin(0)
		defer release()
		r.history = func() ([]state.File, error) { return r.dir.History.PastFiles(oldest) }
	}
	for {
		err := r.catchUp(ctx)
		if err == nil {
			err = r.switchOver(ctx)
		}
		if !errors.Is(err, txn.ErrCopyOutdated) {
			return err
		}
	}
}

// definition returns the table in a state.
func (r *run) definition(s *state.State) (*catalog.Table, error) {
	t := s.Catalog.TableByID(r.Table.ID)
	if t == nil {
		return nil, sqlerr.New(sqlerr.UndefinedTable, "table %q was dropped while it was being moved", r.Table.Name)
	}
	return t, nil
}

func (r *run) data() (state.Table, error) {
	s := r.Txns.State()
	_, err := r.definition(s)
	return s.Tables.At(r.Table.ID), err
}

// changed returns the definition that the request makes of the table in a state.
func (r *run) changed(s *state.State) (catalog.Table, error) {
	old, err := r.definition(s)
	if err != nil {
		return catalog.Table{}, err
	}
	t, err := r.Define(old)
	if err != nil {
		return t, err
	}
	return t, write.CheckLayout(&t)
}

func (r *run) begin(ctx context.Context) error {
	s := r.Txns.State()
	t, err := r.changed(s)
	if err != nil {
		return err
	}
	if r.move, err = r.Dirs.BeginMove(ctx, t, s.Catalog); !sqlerr.Is(err, sqlerr.InvalidObjectDefinition) {
		return err
	}
	// What is in the way may be left from the table's last move.
	for _, spare := range r.Dirs.Spares(t.ID) {
		// A place that cannot be cleaned matters only if it is then still in the way.
		_ = r.Clean(ctx, spare)
	}
	r.move, err = r.Dirs.BeginMove(ctx, t, s.Catalog)
	return err
}

// catchUp copies for as long as each round leaves less for the next.
func (r *run) catchUp(ctx context.Context) error {
	var before int
	for i := range maxRounds {
		copied, err := r.round(ctx)
		if err != nil || copied == 0 || i > 1 && copied >= before {
			return err
		}
		before = copied
	}
	return nil
}

func (r *run) switchOver(ctx context.Context) error {
	progress := r.progress()
	progress.Switching = true
	r.Report(progress)

	tx, err := r.Txns.Begin(r.Options)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	defer tx.Busy()()
	tx.SetLockTimeout(r.LockTimeout)
	st, err := tx.Statement("ALTER TABLE")
	if err != nil {
		return err
	}
	err = st.Run(func() error {
		t, err := r.definition(r.Txns.State())
		if err != nil {
			return err
		}
		return st.LockForMove(ctx, t)
	})
	if err != nil {
		return err
	}

	// With the writers out the buffer stays empty, so no flush crosses the switch.
	if err := r.Txns.Flush(ctx, r.Table.ID); err != nil {
		return err
	}

	// A client that stops reading its notices must not keep the writers out.
	r.report = func(Progress) {}
	defer func() { r.report = r.Report }()
	s := r.Txns.State()
	t, err := r.changed(s)
	if err == nil {
		err = r.move.Prepare(ctx, &t, s.Catalog)
	}
	if err == nil {
		err = r.complete(ctx)
	}
	if err == nil && r.history == nil {
		err = r.dir.History.ForgetPast()
	}
	if err != nil {
		return err
	}
	return tx.CommitMove(ctx, r.move, &t, r.matches)
}

// complete copies until the target has the table's files. With the writers
// out, compactions soon have nothing left to change.
func (r *run) complete(ctx context.Context) error {
	for {
		data, err := r.data()
		if err == nil {
			err = r.recall(data)
		}
		if err != nil || r.matches(data) {
			return err
		}
		if _, err := r.round(ctx); err != nil {
			return err
		}
	}
}
