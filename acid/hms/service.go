// Package hms runs the transactions of metastore clients, who list and
// write the directories of tables themselves.
//
// Such a transaction is one of the transaction manager's, with a record that is
// synced before each reply, so it survives a restart. It times out without
// heartbeats. It locks whole tables, and a table that it reads is neither
// cleaned nor given a compaction's output until it ends. What it has written
// enters the file list only after it has been checked.
//
// The record of an end goes to disk before the locks are released, and is kept
// for a while: a client repeats a call whose reply was lost, and the tasks of a
// failed query may write files after it has ended.
package hms

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

// stragglers is for how long files may still appear under an aborted write id.
const stragglers = 24 * time.Hour

// The failures that a client tells apart, with errors.Is.
var (
	ErrNoTxn   = errors.New("no such transaction")
	ErrNoLock  = errors.New("no such lock")
	ErrAborted = errors.New("the transaction was aborted")
)

// Config is what a Service works with.
type Config struct {
	Meta    *meta.Store
	Dirs    *tabledir.Registry
	Txns    *txn.Manager
	Listing *Gate
	Cache   *cache.Cache
	// Clean removes from a table's directory what can be removed now.
	Clean func(context.Context, catalog.ID) error
	// Timeout is hive.txn.timeout.
	Timeout time.Duration
	Log     *zap.Logger
	Now     func() time.Time
}

// Service owns all outside transactions. It is safe for concurrent use.
type Service struct {
	cfg        Config
	background sync.WaitGroup

	// mu guards what follows, with every transaction. Records are handed to the
	// metadata store under it, which keeps them in order. It is never held
	// while a txn.Txn or a table's store is called.
	mu sync.Mutex
	// txns has the open ones, and those that have lately ended.
	txns  map[txn.ID]*transaction
	locks map[LockID]*request
	// writers has the open transaction that has a write id of each table.
	writers map[catalog.ID]*transaction
	// disowned has each table's aborted write ids whose records are kept.
	disowned map[catalog.ID][]manifest.WriteID
	// shown has the last look-up of each table.
	shown  map[tableName]showing
	closed bool
}

// transaction is a record, and what goes with it in this process.
type transaction struct {
	meta.Outside
	// tx is nil if it ended before the start.
	tx *txn.Txn
	// waits ends its requests for locks.
	waits     context.Context
	stopWaits context.CancelFunc
	// inside has, for each table that it reads, how to leave the gate.
	inside map[catalog.ID]func()
	// committing is set once Commit has begun, and closed when that returns.
	committing chan struct{}
}

// Load resumes the transactions that were open, and gives each a full timeout.
// It comes before the cleaner starts, and Resume after.
func Load(cfg Config) (*Service, error) {
	records, err := cfg.Meta.LoadOutside()
	if err != nil {
		return nil, err
	}
	s := &Service{
		cfg: cfg, txns: map[txn.ID]*transaction{}, locks: map[LockID]*request{}, writers: map[catalog.ID]*transaction{},
		disowned: map[catalog.ID][]manifest.WriteID{}, shown: map[tableName]showing{},
	}
	for _, record := range records {
		if err := s.restore(record); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Service) restore(record *meta.Outside) error {
	s.attribute(record.Writes, true)
	if !record.Ended.IsZero() {
		s.txns[txn.ID(record.ID)] = &transaction{Outside: *record}
		for id, w := range record.Writes {
			s.disowned[id] = append(s.disowned[id], w.ID)
		}
		return nil
	}
	t, err := s.begin(*record)
	if err != nil {
		return err
	}
	for id, w := range t.Writes {
		if dir := s.cfg.Dirs.Dir(id); dir != nil {
			dir.WriteIDs.Reopen(w.ID)
		}
		s.writers[id] = t
	}
	if err := s.regain(t); err != nil {
		t.tx.AbortOutside(err)
	}
	return nil
}

func (s *Service) begin(record meta.Outside) (_ *transaction, err error) {
	t := &transaction{Outside: record, inside: map[catalog.ID]func(){}}
	if t.Writes == nil {
		t.Writes = map[catalog.ID]meta.OutsideWrite{}
	}
	t.waits, t.stopWaits = context.WithCancel(context.Background())
	options := txn.Options{User: t.User, Host: t.Host, Agent: t.Agent}
	if t.tx, err = s.cfg.Txns.BeginOutside(txn.ID(t.ID), t.Started, options, func(why error) { s.aborted(t, why) }); err != nil {
		t.stopWaits()
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.txns[t.tx.ID()] = t
	return t, nil
}

// Close ends all waits for locks, after the transaction manager has closed. The
// transactions stay on record as they are.
func (s *Service) Close() {
	s.mu.Lock()
	s.closed = true
	for _, t := range s.txns {
		if t.tx != nil {
			t.stopWaits()
		}
	}
	s.mu.Unlock()
	s.background.Wait()
}

// Timeout returns how long a transaction lasts without a heartbeat.
func (s *Service) Timeout() time.Duration { return s.cfg.Timeout }

// Open starts a transaction.
func (s *Service) Open(user, host, agent string) (txn.ID, error) {
	t, err := s.begin(meta.Outside{ID: s.cfg.Meta.NewTxnID(), User: user, Host: host, Agent: agent, Started: s.cfg.Now()})
	if err != nil {
		return 0, err
	}
	if err := s.update(t, func() {}); err != nil {
		t.tx.AbortOutside(err)
		return 0, err
	}
	return t.tx.ID(), nil
}

// Watermark returns an id above that of every transaction so far.
func (s *Service) Watermark() txn.ID { return txn.ID(s.cfg.Meta.NewTxnID()) }

// Explain spells an error with its detail and hint, for a client that takes only one text.
func Explain(err error) string {
	e := sqlerr.From(err)
	if more := strings.TrimSpace(e.Detail + " " + e.Hint); more != "" {
		return e.Error() + ". " + more
	}
	return e.Error()
}

// failure returns why a transaction can do no more, or nil. It is called under s.mu.
func (t *transaction) failure() error {
	switch {
	case t.Aborted != "":
		return sqlerr.New(sqlerr.TransactionRollback, "%w: %s", ErrAborted, t.Aborted)
	case !t.Ended.IsZero() || t.committing != nil:
		return sqlerr.New(sqlerr.NoActiveSQLTransaction, "%w: transaction %d has committed", ErrNoTxn, t.ID)
	}
	return nil
}

func noTxn(id txn.ID) error { return sqlerr.New(sqlerr.UndefinedObject, "%w: %d", ErrNoTxn, id) }

// open returns an open transaction, for which the call counts as a heartbeat.
func (s *Service) open(id txn.ID) (*transaction, error) {
	s.mu.Lock()
	t, err := s.txns[id], noTxn(id)
	if t != nil {
		err = t.failure()
	}
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	t.tx.Heartbeat()
	return t, nil
}

// Heartbeat notes that a transaction's client is alive.
func (s *Service) Heartbeat(id txn.ID) error {
	_, err := s.open(id)
	return err
}

// update changes an open transaction under s.mu, and makes its record durable.
func (s *Service) update(t *transaction, change func()) error {
	s.mu.Lock()
	err := t.failure()
	if err == nil {
		change()
		err = s.cfg.Meta.Defer(meta.PutOutside{Txn: &t.Outside})
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.cfg.Meta.Sync()
}

// Abort rolls a transaction back. If it has been already, that is no error.
func (s *Service) Abort(id txn.ID) error {
	t, err := s.open(id)
	if err == nil {
		t.tx.AbortOutside(sqlerr.New(sqlerr.TransactionRollback, "transaction %d was rolled back by its client", id))
	} else if errors.Is(err, ErrAborted) {
		return nil
	}
	return err
}

// Refuse aborts a transaction for a call that it cannot do without, and returns
// the error for that call. Trino would otherwise keep it alive for ever.
func (s *Service) Refuse(id txn.ID, why error) error {
	t, err := s.open(id)
	if err != nil {
		return err
	}
	t.tx.AbortOutside(why)
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(t.failure(), why)
}

// aborted records an abort, while the transaction still has its locks.
func (s *Service) aborted(t *transaction, why error) {
	s.mu.Lock()
	record := s.ending(t, maps.Clone(t.Writes))
	record.Aborted = Explain(why)
	// A store that refuses these takes no later commit either.
	_ = s.cfg.Meta.Defer(meta.PutOutside{Txn: &record})
	s.end(t, record)
	s.mu.Unlock()
	_ = s.cfg.Meta.Sync()
	s.sweep(record.Writes)
}

// ending returns the record of an end that leaves those writes uncommitted.
func (s *Service) ending(t *transaction, dropped map[catalog.ID]meta.OutsideWrite) meta.Outside {
	record := t.Outside
	record.Ended, record.Writes = s.cfg.Now(), dropped
	return record
}

// end takes note, under s.mu, of an end whose record has been handed over.
func (s *Service) end(t *transaction, record meta.Outside) {
	for id := range t.Writes {
		if s.writers[id] == t {
			delete(s.writers, id)
		}
	}
	for id, w := range record.Writes {
		s.disowned[id] = append(s.disowned[id], w.ID)
	}
	for _, leave := range t.inside {
		leave()
	}
	t.Outside, t.inside = record, nil
	t.stopWaits()
}

// attribute tells the directories of some writes that those are a client's, and whether it may still write.
func (s *Service) attribute(writes map[catalog.ID]meta.OutsideWrite, writing bool) {
	for id, w := range writes {
		if dir := s.cfg.Dirs.Dir(id); dir != nil {
			dir.WriteIDs.ByClient(w.ID, writing)
		}
	}
}

// sweep leaves what some writes have made to the cleaner.
func (s *Service) sweep(writes map[catalog.ID]meta.OutsideWrite) {
	for id, w := range writes {
		if dir := s.cfg.Dirs.Dir(id); dir != nil {
			dir.WriteIDs.Aborted([]manifest.WriteID{w.ID})
		}
	}
	s.cfg.Dirs.Nudge()
}

// Forget drops the records of transactions that ended long enough ago. The
// directories that they failed to write are swept once more.
func (s *Service) Forget() {
	var expired []*transaction
	s.mu.Lock()
	for _, t := range s.txns {
		keep := max(s.cfg.Timeout, time.Minute)
		if len(t.Writes) > 0 {
			keep = stragglers
		}
		if !t.Ended.IsZero() && s.cfg.Now().Sub(t.Ended) > keep {
			expired = append(expired, t)
		}
	}
	s.mu.Unlock()
	for _, t := range expired {
		s.attribute(t.Writes, false)
		s.sweep(t.Writes)
		s.forget(t)
	}
}

func (s *Service) forget(t *transaction) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, w := range t.Writes {
		s.disowned[id] = slices.DeleteFunc(s.disowned[id], func(other manifest.WriteID) bool { return other == w.ID })
		if len(s.disowned[id]) == 0 {
			delete(s.disowned, id)
		}
	}
	for _, l := range t.Locks {
		delete(s.locks, LockID(l.ID))
	}
	delete(s.txns, txn.ID(t.ID))
	// If the store has stopped, the next start forgets it.
	_ = s.cfg.Meta.Defer(meta.ForgetOutside{ID: t.ID})
}
