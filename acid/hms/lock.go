package hms

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

// LockID names a request for locks.
type LockID int64

// Use is what a client means to do to a table.
type Use string

// The uses. Reading takes SHARED_READ, and writing EXCL_WRITE.
const (
	Read   Use = "read"
	Insert Use = "insert"
	Delete Use = "delete"
	// Update may both insert and delete.
	Update Use = "update"
	// Exclusive takes EXCLUSIVE.
	Exclusive Use = "exclusive"
)

func (u Use) intent() txn.Intent {
	switch u {
	case Read:
		return txn.Read
	case Exclusive:
		return txn.Exclusive
	}
	return txn.Merge
}

// With returns the use that covers two. The zero Use is none.
func (u Use) With(other Use) Use {
	switch {
	case u == "" || u == other:
		return other
	case u == Exclusive || other == Exclusive:
		return Exclusive
	}
	return Update
}

// request is a request for locks, which a goroutine of its own pursues.
type request struct {
	owner *transaction
	// done is closed once it has been granted, or its transaction has ended.
	done chan struct{}
}

// Lock asks for locks on whole tables, and returns without waiting for them.
func (s *Service) Lock(id txn.ID, uses map[*catalog.Table]Use) (LockID, error) {
	t, err := s.open(id)
	if err != nil {
		return 0, err
	}
	l := meta.OutsideLock{ID: s.cfg.Meta.NewTxnID(), Uses: map[catalog.ID]string{}, Shapes: map[catalog.ID]catalog.Shape{}}
	for def, use := range uses {
		if err := s.permit(def, use); err != nil {
			return 0, s.Refuse(id, err)
		}
		l.Uses[def.ID], l.Shapes[def.ID] = string(use), def.Shape
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := t.failure(); err != nil {
		return 0, err
	}
	t.Locks = append(t.Locks, l)
	s.pursue(t, l, slices.Collect(maps.Keys(uses)))
	return LockID(l.ID), s.cfg.Meta.Defer(meta.PutOutside{Txn: &t.Outside})
}

// pursue starts the goroutine of a request, under s.mu. Its client goes by those definitions.
func (s *Service) pursue(t *transaction, l meta.OutsideLock, asked []*catalog.Table) {
	r := &request{owner: t, done: make(chan struct{})}
	if s.locks[LockID(l.ID)] = r; s.closed {
		return
	}
	s.background.Go(func() {
		err := s.acquire(t, l, false)
		// What held the lock meanwhile may have changed a table.
		for _, def := range asked {
			if now := s.cfg.Txns.State().Catalog.TableByID(def.ID); err == nil && now != nil && placeOf(now) != placeOf(def) {
				err = changedSinceLookUp(def)
			}
		}
		if err == nil {
			err = s.update(t, func() {
				t.Locks[slices.IndexFunc(t.Locks, func(other meta.OutsideLock) bool { return other.ID == l.ID })].Granted = true
			})
		}
		if err != nil && t.waits.Err() == nil {
			t.tx.AbortOutside(err)
		}
		close(r.done)
	})
}

// acquire takes the locks of a request, and enters the gates of what it reads.
func (s *Service) acquire(t *transaction, l meta.OutsideLock, resuming bool) error {
	tables := slices.Sorted(maps.Keys(l.Uses))
	err := lockTables(t.waits, t.tx, tables, func(def *catalog.Table) txn.Access {
		return txn.Access{Table: def, Intent: Use(l.Uses[def.ID]).intent(), NoWait: resuming}
	})
	if err != nil {
		return err
	}
	for _, id := range tables {
		// Only an Insert lists nothing.
		if Use(l.Uses[id]) == Insert {
			continue
		}
		if dir := s.cfg.Dirs.Dir(id); !resuming && dir != nil {
			// An overwrite that aborted may have left a directory's only base, at which a reader gives up.
			// If this fails, the reader gets that error or the right rows: its snapshot names the aborted ids.
			if dir.WriteIDs.Unswept() {
				_ = s.cfg.Clean(t.waits, id)
			}
			if err := dir.ForeignWrites.Look(t.waits); err != nil {
				return err
			}
		}
		if err := s.enter(t, id); err != nil {
			return err
		}
	}
	return nil
}

// lockTables locks tables under whatever names they have by then.
func lockTables(ctx context.Context, tx *txn.Txn, tables []catalog.ID, access func(*catalog.Table) txn.Access) error {
	st, err := tx.Statement("LOCK TABLE")
	if err != nil {
		return err
	}
	defer st.Close()
	for {
		var accesses []txn.Access
		for _, id := range tables {
			def := st.Catalog().TableByID(id)
			if def == nil {
				return errDropped
			}
			accesses = append(accesses, access(def))
		}
		if err := st.Lock(ctx, accesses...); !errors.Is(err, txn.ErrRerun) {
			return err
		}
	}
}

var errDropped = sqlerr.New(sqlerr.UndefinedTable, "the table has been dropped")

// enter takes a transaction inside a table's gate, unless it is there.
func (s *Service) enter(t *transaction, id catalog.ID) error {
	s.mu.Lock()
	inside := t.inside[id] != nil
	s.mu.Unlock()
	if inside {
		return nil
	}
	leave, err := s.cfg.Listing.Enter(t.waits, id, true)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err = t.failure(); err != nil || t.inside[id] != nil {
		leave()
	} else {
		t.inside[id] = leave
	}
	return err
}

// regain gives a transaction the locks and gates that it had before the start.
func (s *Service) regain(t *transaction) error {
	for _, l := range t.Locks {
		if !l.Granted {
			continue
		}
		if err := s.acquire(t, l, true); err != nil {
			return err
		}
		r := &request{owner: t, done: make(chan struct{})}
		close(r.done)
		s.locks[LockID(l.ID)] = r
	}
	return nil
}

// Resume lets the requests that were waiting before the start wait again.
func (s *Service) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(s.txns)) {
		t := s.txns[id]
		for _, l := range t.Locks {
			if !l.Granted && t.Ended.IsZero() {
				s.pursue(t, l, nil)
			}
		}
	}
}

func (s *Service) request(id LockID) (*request, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.locks[id]; r != nil {
		return r, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "%w: %d", ErrNoLock, id)
}

// Owner returns the transaction that asked for a lock.
func (s *Service) Owner(id LockID) (txn.ID, error) {
	r, err := s.request(id)
	if err != nil {
		return 0, err
	}
	return r.owner.tx.ID(), nil
}

// Await reports whether a request has been granted, after waiting for at most
// that long. Either way it is on record.
func (s *Service) Await(ctx context.Context, id LockID, patience time.Duration) (granted bool, err error) {
	r, err := s.request(id)
	if err != nil {
		return false, err
	}
	t, err := s.open(r.owner.tx.ID())
	if err != nil {
		return false, err
	}
	select {
	case <-r.done:
	case <-time.After(patience):
		return false, s.update(t, func() {})
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := t.failure(); err != nil {
		return false, err
	}
	// A request that is neither granted nor aborted has met the shutdown.
	return slices.ContainsFunc(t.Locks, func(l meta.OutsideLock) bool { return l.ID == int64(id) && l.Granted }), nil
}

// mayWrite reports whether a transaction has been granted a lock to write a table.
func (s *Service) mayWrite(t *transaction, id catalog.ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(t.Locks, func(l meta.OutsideLock) bool { return l.Granted && l.Uses[id] != "" && Use(l.Uses[id]) != Read })
}

// lockPatience is how long a call waits for a lock that its client has not asked for.
const lockPatience = 5 * time.Second

// lockToWrite takes the lock for a client that has not, or fails.
func (s *Service) lockToWrite(ctx context.Context, t *transaction, def *catalog.Table) error {
	if s.mayWrite(t, def.ID) {
		return nil
	}
	id, err := s.Lock(t.tx.ID(), map[*catalog.Table]Use{def: Insert})
	if err != nil {
		return err
	}
	granted, err := s.Await(ctx, id, lockPatience)
	if err == nil && !granted {
		err = sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on relation %q", def.Name).WithHint("Ask for the lock first, and wait for it.")
	}
	return err
}
