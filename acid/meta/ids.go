package meta

import (
	"context"

	"acidgate/acid/catalog"
)

// txnIDBlock is how far the stored transaction id runs ahead of those in use.
const txnIDBlock = 1 << 16

// NewID returns an id for a catalog object. No id that is in a durable entry is
// ever returned again.
func (s *Store) NewID() catalog.ID { return catalog.ID(s.lastObject.Add(1)) }

// NewTxnID returns a transaction id. It never waits for the disk: the stored
// id is moved on long before it is reached.
func (s *Store) NewTxnID() int64 {
	id := s.lastTxn.Add(1)
	if id%(txnIDBlock/4) == 0 {
		signal(s.syncDue)
	}
	return id
}

func (s *Store) syncLoop(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.syncDue:
			// If the store refuses, ids need only be unique in memory.
			_ = s.Sync()
		}
	}
}

// reserveIDs keeps the stored ids ahead of those in use. It runs under mu, before each entry.
func (s *Store) reserveIDs() error {
	next := reserveIDs{s.lastObject.Load(), s.reserved.Txn}
	if last := s.lastTxn.Load(); last+txnIDBlock/2 > next.Txn {
		next.Txn = last + txnIDBlock
	}
	if next == s.reserved || s.opts.Follower {
		return nil
	}
	err := s.enqueueOwn(next)
	if err == nil {
		s.reserved = next
	}
	return err
}

// returnIDs lets transaction ids go on without a gap after a clean stop.
func (s *Store) returnIDs() error {
	if s.opts.Follower {
		return nil
	}
	return s.Defer(reserveIDs{s.lastObject.Load(), s.lastTxn.Load()})
}
