package meta

import (
	"bytes"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"acidgate/sql/sqlerr"
)

// Checkpoints.
//
// A checkpoint keeps the log, the overlay and the time of a restart short:
//
//  1. The log goes on in a new file.
//  2. The overlay goes to Badger in one atomic write, with the position that it has reached.
//  3. The overlay lets go of those changes, and the log of the files that hold no later entry.
//
// What was put and removed again in between, as most buffered rows are, never reaches Badger.
// A start reads Badger, and applies the entries after its position.

const (
	// A checkpoint is due once the entries since the last have cost checkpointBytes, or
	// after checkpointInterval. Writes wait for one that is under way at backlogBytes.
	checkpointBytes    = 8 << 20
	backlogBytes       = 8 * checkpointBytes
	checkpointInterval = time.Minute
	// checkpointRetry is the pause after one that a shortage has put off.
	checkpointRetry = time.Second
)

// noteLogged counts durable entries towards the next checkpoint.
func (s *Store) noteLogged(entries []*Entry) {
	var cost int
	for _, e := range entries {
		cost += len(e.Encoded) + len(e.ops)*opOverhead
	}
	if s.logged.Add(int64(cost)) >= checkpointBytes {
		signal(s.checkpointDue)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// awaitCheckpoint does not wait for one that a shortage has stalled: no new entry is admitted then.
func (s *Store) awaitCheckpoint() {
	for s.logged.Load() >= backlogBytes && s.advancing.Load() {
		time.Sleep(time.Millisecond)
	}
}

func (s *Store) checkpointLoop(ctx context.Context) {
	due := time.NewTimer(checkpointInterval)
	defer due.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-due.C:
		case <-s.checkpointDue:
			if s.logged.Load() < checkpointBytes {
				continue
			}
		}
		if s.logged.Load() > 0 && s.Err() == nil && s.checkpoint(true) != nil {
			select {
			case <-ctx.Done():
			case <-time.After(checkpointRetry):
			}
		}
		due.Reset(checkpointInterval)
	}
}

// checkpoint ends the log unless more is to come. If it fails for lack of room or of
// descriptors, the log still has everything. Any other failure ends all writes.
func (s *Store) checkpoint(more bool) error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	s.advancing.Store(true)
	defer s.advancing.Store(false)
	err := s.noteDamage(s.writeCheckpoint(more))
	putOff := errors.Is(err, errPutOff)
	if putOff && !s.warned {
		s.db.log.Warn("metadata checkpoints are put off, so the log grows until the shortage ends", zap.Error(err))
	}
	s.warned = putOff
	if err != nil && !errors.Is(err, ErrDamaged) && !putOff && s.life.Err() == nil {
		return s.Fail(err)
	}
	return err
}

var errPutOff = errors.New("the checkpoint was put off")

func (s *Store) writeCheckpoint(more bool) error {
	// A new file for each attempt would use up what room is left.
	if !s.putOff || !more {
		if err := s.rotate(more); err != nil {
			return err
		}
	}
	// A stop may have interrupted the last checkpoint, whose chunks must not be applied over this one.
	if err := s.finishStaged(); err != nil {
		return err
	}
	logged := s.logged.Load()
	recent, _ := s.recent.copy(true)
	ops, err := s.opsOf(recent)
	if err != nil {
		return err
	}
	err = s.checkSpaceLocked(floorBytes + 4*costOf(ops))
	if s.putOff = err != nil; s.putOff {
		return errors.Join(errPutOff, err)
	}
	if err := s.writeAtomically(ops); err != nil {
		return err
	}
	s.recent.trim(recent.position)
	s.logged.Add(-logged)
	through := recent.position
	if s.opts.KeepAfter != nil {
		through = min(through, s.opts.KeepAfter())
	}
	s.writer.Lock()
	detached := s.files.detach(through)
	s.writer.Unlock()
	return s.db.removeLogs(detached)
}

// rotate closes the log's file, unless more is to come and it is still empty. No commit waits for the new one.
func (s *Store) rotate(more bool) (err error) {
	s.writer.Lock()
	next, unused := s.files.nextFile(), s.files.current != nil && s.files.current.used == 0
	s.writer.Unlock()
	var w *logWriter
	if more && unused {
		return nil
	} else if more {
		if w, err = s.db.createLog(next); isShortage(err) {
			return errors.Join(errPutOff, sqlerr.New(sqlerr.InsufficientResources, "could not write to metadata directory %q: %w", s.db.dir, err))
		} else if err != nil {
			return err
		}
	}
	s.writer.Lock()
	defer s.writer.Unlock()
	return s.files.switchTo(w)
}

// opsOf returns what Badger must do to have some changes.
func (s *Store) opsOf(recent *changes) (ops []op, err error) {
	err = s.db.read(nil, func(v *view) (err error) {
		recent.cuts.Scan(func(prefix string, end stamped[string]) bool {
			err = v.checked([]byte(prefix), nil, func(o op) error {
				if string(o.key) >= end.value {
					return errStop
				}
				ops = append(ops, op{key: bytes.Clone(o.key)})
				return nil
			})
			return err == nil
		})
		recent.records.Scan(func(key string, record stamped[[]byte]) bool {
			if o := (op{key: []byte(key), value: record.value}); o.value != nil || v.digests.At(string(groupOf(o.key))).mayHold(o.key) {
				ops = append(ops, o)
			}
			return true
		})
		return err
	})
	return ops, err
}
