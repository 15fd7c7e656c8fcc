package meta

// Group commit.
//
// Submit queues a batch and returns. One writer takes all that is queued, puts
// the changes to locks and counters before it, and
// writes the lot as one synced Badger transaction, or as several if it does not
// fit in one. What is submitted meanwhile forms the next group.

import (
	"errors"

	"go.uber.org/zap"

	"acidgate/sql/sqlerr"
)

const (
	// txnBytes bounds the cost of one Badger transaction. Badger's own limit
	// is 15% of a memtable.
	txnBytes = 512 << 10
	// opOverhead is what an entry costs beyond its key and value.
	opOverhead = 128
)

// op sets a key, or removes it if value is nil.
type op struct {
	key, value []byte
	// inParts says that the value is a partsID.
	inParts bool
}

func (o op) cost() int64 { return int64(len(o.key) + len(o.value) + opOverhead) }

// Batch is a set of changes that become durable together. The zero Batch is empty.
type Batch struct {
	ops  []op
	cost int64
	// addsRows says that it is the first to be refused as the disk fills.
	addsRows bool
	// err is why a change could not be added.
	err error
}

func (b *Batch) add(o op) {
	b.ops, b.cost = append(b.ops, o), b.cost+o.cost()
}

func (b *Batch) put(key, value []byte) {
	if len(key) > maxKeyBytes || len(value) > maxValueBytes {
		b.err = sqlerr.New(sqlerr.ProgramLimitExceeded, "a definition or name is too large to store").
			WithDetail("A definition may take %d bytes, and a path %d.", maxValueBytes, maxKeyBytes)
	}
	b.add(op{key: key, value: value})
}

func (b *Batch) remove(key []byte) { b.add(op{key: key}) }

// Receipt is the promise of a submitted batch's fate.
type Receipt struct {
	batch *Batch
	done  chan struct{}
	err   error
}

// Wait returns nil once the batch is durable. With 08007 it may or may not
// be; with any other error it is not.
func (r *Receipt) Wait() error {
	<-r.done
	return r.err
}

// Submit queues a batch. If it fails, the batch will never be written. If a
// later batch becomes durable, so has this one.
func (s *Store) Submit(b *Batch) (*Receipt, error) {
	if b.err != nil {
		return nil, b.err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.admit(b); err != nil {
		return nil, err
	}
	r := &Receipt{batch: b, done: make(chan struct{})}
	s.queue, s.queued = append(s.queue, r), s.queued+b.cost
	select {
	case s.work <- struct{}{}:
	default:
	}
	return r, nil
}

// Write submits a batch and waits for it.
func (s *Store) Write(b *Batch) error {
	r, err := s.Submit(b)
	if err != nil {
		return err
	}
	return r.Wait()
}

// Defer queues a batch that causes no sync of its own. It is written in its
// turn, once another batch is submitted.
func (s *Store) Defer(b *Batch) error {
	if b.err != nil {
		return b.err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == nil {
		s.queue = append(s.queue, &Receipt{batch: b, done: make(chan struct{})})
	}
	return s.stopped
}

// Err returns why the store accepts no more writes, or nil.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stopped
}

// stop refuses what is queued, and all later writes.
func (s *Store) stop(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == nil {
		s.stopped = why
	}
	settle(s.queue, s.stopped)
	s.queue = nil
}

func settle(group []*Receipt, err error) {
	for _, r := range group {
		r.err = err
		close(r.done)
	}
}

func (s *Store) writeLoop() {
	for {
		select {
		case <-s.life.Done():
			return
		case <-s.work:
		}
		s.mu.Lock()
		group := s.queue
		s.queue, s.queued = nil, 0
		s.mu.Unlock()
		if len(group) > 0 {
			s.writeGroup(group)
		}
	}
}

func (s *Store) writeGroup(group []*Receipt) {
	batches := append([]*Batch{s.counters()}, s.lockRecords()...)
	for _, r := range group {
		batches = append(batches, r.batch)
	}
	err := s.noteDamage(s.writeAll(batches))
	if errors.Is(err, ErrDamaged) {
		err = sqlerr.New(sqlerr.TransactionResolutionUnknown, "the outcome of the commit is unknown: %w", err)
	} else if err != nil {
		err = s.Fail(err)
	}
	settle(group, err)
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

// writeAll writes the batches in order, each atomically, in few transactions.
func (s *Store) writeAll(batches []*Batch) error {
	count := 0
	for _, b := range batches {
		count += len(b.ops)
	}
	ops := make([]op, 0, min(count, txnBytes/opOverhead))
	var cost int64
	for _, b := range batches {
		if cost+b.cost > txnBytes {
			if err := s.write(ops); err != nil {
				return err
			}
			ops, cost = ops[:0], 0
		}
		if b.cost <= txnBytes {
			ops, cost = append(ops, b.ops...), cost+b.cost
		} else if err := s.writeStaged(b.ops); err != nil {
			return err
		}
	}
	return s.write(ops)
}

// write makes ops durable in one Badger transaction.
func (s *Store) write(ops []op) (err error) {
	if len(ops) == 0 {
		return nil
	}
	for i, o := range ops {
		if len(o.value) > txnBytes {
			if ops[i], err = s.writeParts(o); err != nil {
				return err
			}
		}
	}
	var unused []partsID
	write := func() (err error) {
		for {
			if unused, err = s.db.commit(ops); !s.running || !lostMemTable(err) || !isShortage(err) {
				return err
			}
			if err := s.outlast(s.life, err); err != nil {
				return err
			}
		}
	}
	if s.opts.Faults.Write != nil {
		err = s.opts.Faults.Write(write)
	} else {
		err = write()
	}
	for _, id := range unused {
		if err == nil {
			err = s.removeParts(spacePart.of(id), nil)
		}
	}
	return err
}
