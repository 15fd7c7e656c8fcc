package meta

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"go.uber.org/zap"

	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/sql/sqlerr"
)

// The log.
//
// An entry is some edits that become durable together. It goes through these steps:
//
//  1. It is encoded and admitted. If either fails, nothing has happened.
//  2. It gets the next position, is applied to the head, and joins the next group.
//  3. Someone waits for it or for a later one. If no group is being written, that
//     goroutine writes the next itself, with one sync. So a lone commit passes
//     through no other goroutine, and what arrives during a sync shares the next.
//  4. The same goroutine updates the mark and the overlay, and calls the subscribers.
//  5. The group's waiters return, and one waiter of the next group writes that.
//
// Badger is not on this path. It takes the changes later, in a checkpoint.

// Position numbers the entries of the log, without gaps.
type Position int64

// Latest stands, in Subscribe, for the position of the last durable entry.
const Latest Position = -1

// Entry is an entry of the log. It never changes.
type Entry struct {
	Position Position
	// Encoded is the stored form of its edits, which Replay takes.
	Encoded []byte
	// State is the one after it, and Effect that of its commit, if it has one.
	// Both are nil in an entry that Subscribe has read back from a file.
	State  *state.State
	Effect *state.Effect

	ops  []op
	cuts []cut
}

// queue is the entries on their way to the disk. It is under Store.mu.
type queue struct {
	// last is the position of the last entry. Those up to taken are being written or
	// have been, and those up to durable have been through all steps.
	last, taken, durable Position
	next                 []*Entry
	nextBytes            int64
	writing              bool
	// crowded says that the last group had several entries, or that more came while it was written.
	crowded bool
	// groups counts those that have been taken. The waiters for group n wait on turns[n%2].
	groups int
	turns  [2]sync.Cond
	// doubt is the error of the entries after durable and up to taken, once their write has failed.
	doubt error
}

// Head returns the state after the last entry, which may not be durable yet.
func (s *Store) Head() *state.State { return s.head.Load() }

// Position returns that of the last durable entry, or the one at which a Snapshot was taken.
func (s *Store) Position() Position {
	if s.frozen != nil {
		return s.frozen.recent.position
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.durable
}

// Commit appends a commit, which makes the next version, in one entry with other edits.
// If it fails, the entry will never be written. Otherwise Await must follow.
func (s *Store) Commit(c *state.Commit, with ...Edit) (*Entry, error) {
	return s.append(append(slices.Clip(with), commitEdit{c}), true)
}

// Append appends an entry. If it fails, the entry will never be written. If a later
// entry becomes durable, so has this one.
func (s *Store) Append(edits ...Edit) (Position, error) {
	e, err := s.append(edits, true)
	if err != nil {
		return 0, err
	}
	return e.Position, nil
}

// Write appends an entry and waits for it.
func (s *Store) Write(edits ...Edit) error {
	p, err := s.Append(edits...)
	if err != nil {
		return err
	}
	return s.Await(p)
}

// Sync makes all entries durable.
func (s *Store) Sync() error { return s.Write() }

// Defer appends an entry that causes no sync of its own, and that a full disk does not refuse.
func (s *Store) Defer(edits ...Edit) error {
	_, err := s.append(edits, false)
	return err
}

// append with no edits adds none of the caller's, and returns only the last position.
func (s *Store) append(edits []Edit, admitted bool) (*Entry, error) {
	encoded, err := encodeEdits(edits)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err = s.stopped; admitted {
		err = s.admit(int64(len(encoded)), hasCommit(edits, commitEdit.addsRows))
	}
	if err == nil {
		err = s.reserveIDs()
	}
	if err != nil {
		return nil, err
	}
	// A flush follows each buffered commit, and records the locks that are held for so long.
	if admitted && !hasCommit(edits, commitEdit.onlyBuffered) {
		s.recordLocks()
	}
	if len(edits) == 0 {
		return &Entry{Position: s.last}, nil
	}
	return s.enqueue(edits, encoded)
}

func encodeEdits(edits []Edit) ([]byte, error) {
	e := encoders.Get().(*encoder)
	for _, edit := range edits {
		encodeEdit(e, edit)
	}
	encoded, err := slices.Clone(e.data), e.err
	if cap(e.data) <= keptBufferBytes {
		*e = encoder{data: e.data[:0]}
		encoders.Put(e)
	}
	if err != nil && !errors.Is(err, errTooLarge) {
		err = sqlerr.New(sqlerr.InternalError, "could not encode metadata: %w", err)
	}
	return encoded, err
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// keptBufferBytes bounds a buffer that is kept for the next use.
const keptBufferBytes = 1 << 20

// hasCommit reports whether the edits have a commit of some kind.
func hasCommit(edits []Edit, kind func(commitEdit) bool) bool {
	return slices.ContainsFunc(edits, func(edit Edit) bool {
		c, commits := edit.(commitEdit)
		return commits && kind(c)
	})
}

// apply makes edits the next entry. Every change goes through it: a new one, one that
// is read from the log at a start, and one from another store. It runs under mu.
func (s *Store) apply(edits []Edit, encoded []byte) (*Entry, error) {
	b := &s.applying
	*b = batch{state: s.Head()}
	for _, edit := range edits {
		if edit.apply(b); b.err != nil {
			return nil, b.err
		}
	}
	s.last++
	s.head.Store(b.state)
	return &Entry{Position: s.last, Encoded: encoded, State: b.state, Effect: b.effect, ops: b.ops, cuts: b.cuts}, nil
}

func (s *Store) enqueue(edits []Edit, encoded []byte) (*Entry, error) {
	e, err := s.apply(edits, encoded)
	if err == nil {
		s.next, s.nextBytes = append(s.next, e), s.nextBytes+int64(len(encoded))
	}
	return e, err
}

// enqueueOwn is for an edit that the store makes itself, under mu.
func (s *Store) enqueueOwn(edits ...Edit) error {
	encoded, err := encodeEdits(edits)
	if err == nil {
		_, err = s.enqueue(edits, encoded)
	}
	return err
}

// Replay appends the entry that another store has at the next position. The store
// must be a Follower. Errors are as for Append.
func (s *Store) Replay(p Position, encoded []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.opts.Follower || p != s.last+1 {
		return fmt.Errorf("cannot replay entry %d in a store whose log ends at %d, or that follows no other", p, s.last)
	}
	edits, err := decodeEdits(encoded, s.Head())
	if err != nil {
		return sqlerr.New(sqlerr.DataCorrupted, "could not read entry %d of the log: %w", p, err)
	}
	if err = s.admit(int64(len(encoded)), hasCommit(edits, commitEdit.addsRows)); err == nil {
		_, err = s.enqueue(edits, slices.Clone(encoded))
	}
	return err
}

// recordLocks appends the changes to locks, which recovery can do without. It runs under mu,
// once an entry has been admitted: no sync would take them from the queue after a refusal.
func (s *Store) recordLocks() {
	if s.opts.LockChanges == nil {
		return
	}
	granted, released := s.opts.LockChanges()
	if len(granted)+len(released) == 0 {
		return
	}
	edit := changeLocks{Released: released, Granted: make(map[lock.ID]lockRecord, len(granted))}
	for _, l := range granted {
		edit.Granted[l.ID] = lockRecord{
			Txn: l.Txn, Catalog: l.Catalog, Database: l.Database, Table: l.Table, Partition: l.Partition, Type: l.Type, Acquired: l.Acquired.UTC(),
		}
	}
	_ = s.enqueueOwn(edit)
}

// Await returns nil once the entries up to a position are durable, and the subscribers
// have had them. With 08007 they may or may not be durable; with any other error the last is not.
func (s *Store) Await(p Position) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for yielded := false; p > s.durable; {
		switch {
		case p <= s.taken && s.writing:
			s.turns[s.groups%2].Wait()
		case p <= s.taken:
			return s.doubt
		case s.stopped != nil:
			return s.stopped
		case s.writing:
			s.turns[(s.groups+1)%2].Wait()
		case s.crowded && !yielded:
			// Sessions that are ready to run may be about to commit, and can then share the sync.
			yielded = true
			s.mu.Unlock()
			runtime.Gosched()
			s.mu.Lock()
		default:
			s.lead()
		}
	}
	return nil
}

// lead writes the next group. It is called under mu, which it lets go meanwhile.
func (s *Store) lead() {
	group := s.next
	s.next, s.nextBytes, s.spare = s.spare, 0, nil
	s.taken, s.writing, s.groups = s.last, true, s.groups+1
	s.mu.Unlock()
	done, err := s.writeGroup(group)
	if err != nil {
		err = s.Fail(err)
	}
	clear(group)
	s.mu.Lock()
	s.durable, s.doubt, s.writing, s.spare = s.durable+Position(done), err, false, group[:0]
	s.crowded = len(group)+len(s.next) > 1
	s.turns[s.groups%2].Broadcast()
	s.turns[(s.groups+1)%2].Signal()
}

// writeGroup returns how many of the entries may be acknowledged.
func (s *Store) writeGroup(group []*Entry) (done int, err error) {
	s.awaitCheckpoint()
	s.writer.Lock()
	defer s.writer.Unlock()
	defer func() {
		// The other waiters must not be left waiting.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	if s.opts.Faults.Write == nil {
		err = s.files.append(group)
	} else {
		err = s.opts.Faults.Write(func() error { return s.files.append(group) })
	}
	if err != nil {
		return 0, err
	}
	last := group[len(group)-1]
	s.mark.set(mark{s.files.lineage, last.Position, last.State.Version})
	s.recent.add(group...)
	s.noteLogged(group)
	for _, e := range group {
		for _, consume := range s.subscribers {
			if err := (*consume)(e); err != nil {
				return done, err
			}
		}
		done++
	}
	return done, nil
}

// Subscribe passes each entry after a position to consume, in order, once it is durable
// and before it is acknowledged. Subscribers are called in the order in which they came.
//
// consume must be quick. It may Defer, but must not wait for the log, nor for a lock
// that someone holds who does. An error from it ends all writes.
//
// Entries that are already durable are read back from the log's files. If a checkpoint has
// removed some, it fails with ErrPruned: start from a Snapshot, and from its Position.
func (s *Store) Subscribe(after Position, consume func(*Entry) error) (cancel func(), _ error) {
	s.writer.Lock()
	defer s.writer.Unlock()
	if after == Latest {
		after = s.files.last
	}
	if err := s.files.readBack(after, consume); err != nil {
		return nil, err
	}
	s.subscribers = append(s.subscribers, &consume)
	return func() {
		s.writer.Lock()
		defer s.writer.Unlock()
		s.subscribers = slices.DeleteFunc(s.subscribers, func(other *func(*Entry) error) bool { return other == &consume })
	}, nil
}

// Err returns why the store accepts no more writes, or nil.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stopped
}

// stop refuses the entries that are not being written, and all later ones.
func (s *Store) stop(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == nil {
		s.stopped = why
	}
	s.turns[0].Broadcast()
	s.turns[1].Broadcast()
}

// Fail ends all writes, because the disk has refused one that belongs to a commit.
// It returns the error for that commit.
func (s *Store) Fail(cause error) error {
	s.db.log.Error("a metadata write failed; writes are refused until the server is restarted", zap.Error(cause))
	const hint = "Repair the disk and restart the server."
	s.stop(sqlerr.New(sqlerr.IOError, "the server accepts no writes since a metadata write failed: %w", cause).WithHint(hint))
	return sqlerr.New(sqlerr.TransactionResolutionUnknown, "the outcome of the commit is unknown: could not write metadata: %w", cause).
		WithHint(hint + " Then check whether the changes are there.")
}

// Certain is for the error of an entry that is no client's commit. Whatever became of
// that entry, no outcome is in doubt, so it replaces 08007 with why the store has stopped.
func (s *Store) Certain(err error) error {
	if sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		if stopped := s.Err(); stopped != nil {
			return stopped
		}
	}
	return err
}
