package storage

import (
	"context"
	"errors"
	"io"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

// Operation is a kind of call to a store.
type Operation int

// The operations. Opening a file for writing, each piece of it, and closing it are one write.
const (
	OpOpen Operation = iota
	OpRead
	OpWrite
	OpSync
	OpList
	OpRemove
	OpRename
	// Operations is how many there are.
	Operations
)

func (o Operation) String() string {
	return [Operations]string{"open", "read", "write", "sync", "list", "remove", "rename"}[o]
}

// Tally counts the calls of one operation. A call that a back end repeats counts once.
type Tally struct {
	// Failures leaves out a cancelled call, and a file that is missing or already there.
	Calls, Failures, Bytes, Nanoseconds atomic.Int64
}

// Usage is the tallies of all the stores of one scheme.
type Usage [Operations]Tally

// Meter counts the calls to stores. The zero Meter is ready, and is safe for concurrent use.
type Meter struct {
	mu      sync.Mutex
	schemes map[string]*Usage
}

// Wrap returns the back ends, with each store that they open counted.
func (m *Meter) Wrap(openers map[string]Opener) map[string]Opener {
	wrapped := map[string]Opener{}
	for scheme, open := range openers {
		wrapped[scheme] = func(ctx context.Context, location Location, properties map[string]string) (Store, error) {
			store, err := open(ctx, location, properties)
			if err != nil {
				return nil, err
			}
			return metered(store, m.usageOf(scheme)), nil
		}
	}
	return wrapped
}

func (m *Meter) usageOf(scheme string) *Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.schemes == nil {
		m.schemes = map[string]*Usage{}
	}
	if m.schemes[scheme] == nil {
		m.schemes[scheme] = new(Usage)
	}
	return m.schemes[scheme]
}

// Usage returns the running tallies of each scheme of which a store has been opened.
func (m *Meter) Usage() map[string]*Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.schemes)
}

// spend adds a part of a call, and reports whether it failed.
func (t *Tally) spend(start time.Time, bytes int, err error) (failed bool) {
	t.Nanoseconds.Add(int64(time.Since(start)))
	t.Bytes.Add(int64(bytes))
	return err != nil && err != io.EOF && //nolint:errorlint // A store's failure may wrap io.EOF.
		!errors.Is(err, ErrNotFound) && !errors.Is(err, ErrExists) && !errors.Is(err, context.Canceled)
}

// count adds a whole call, and returns its error.
func (t *Tally) count(start time.Time, bytes int, err error) error {
	if t.Calls.Add(1); t.spend(start, bytes, err) {
		t.Failures.Add(1)
	}
	return err
}

// metered counts the calls to a store. The result is a Reopener if the store is.
func metered(store Store, usage *Usage) Store {
	if reopener, ok := store.(Reopener); ok {
		return meteredReopener{meteredStore{store, usage}, reopener}
	}
	return meteredStore{store, usage}
}

type meteredReopener struct {
	meteredStore
	reopener Reopener
}

func (s meteredReopener) Reopen(properties map[string]string) (Store, error) {
	store, err := s.reopener.Reopen(properties)
	if err != nil {
		return nil, err
	}
	return metered(store, s.usage), nil
}

type meteredStore struct {
	Store
	usage *Usage
}

func (s meteredStore) Open(ctx context.Context, path string) (Reader, error) {
	start := time.Now()
	r, err := s.Store.Open(ctx, path)
	if s.usage[OpOpen].count(start, 0, err) != nil {
		return nil, err
	}
	return meteredReader{r, &s.usage[OpRead]}, nil
}

func (s meteredStore) Create(ctx context.Context, path string) (Writer, error) {
	start := time.Now()
	w, err := s.Store.Create(ctx, path)
	if s.usage[OpWrite].count(start, 0, err) != nil {
		return nil, err
	}
	return &meteredWriter{Writer: w, tally: &s.usage[OpWrite]}, nil
}

func (s meteredStore) Sync(ctx context.Context, paths []string) error {
	return s.usage[OpSync].count(time.Now(), 0, s.Store.Sync(ctx, paths))
}

func (s meteredStore) List(ctx context.Context, dir string) ([]Entry, error) {
	start := time.Now()
	entries, err := s.Store.List(ctx, dir)
	return entries, s.usage[OpList].count(start, 0, err)
}

func (s meteredStore) Remove(ctx context.Context, paths ...string) error {
	return s.usage[OpRemove].count(time.Now(), 0, s.Store.Remove(ctx, paths...))
}

func (s meteredStore) SyncRemoved(ctx context.Context, paths []string) error {
	return s.usage[OpSync].count(time.Now(), 0, s.Store.SyncRemoved(ctx, paths))
}

func (s meteredStore) Rename(ctx context.Context, from, to string) error {
	return s.usage[OpRename].count(time.Now(), 0, s.Store.Rename(ctx, from, to))
}

func (s meteredStore) AbortUploads(ctx context.Context, before time.Time) error {
	return s.usage[OpRemove].count(time.Now(), 0, s.Store.AbortUploads(ctx, before))
}

type meteredReader struct {
	Reader
	tally *Tally
}

func (r meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	start := time.Now()
	n, err := r.Reader.ReadAt(p, offset)
	return n, r.tally.count(start, n, err)
}

type meteredWriter struct {
	Writer
	tally  *Tally
	failed bool
}

func (w *meteredWriter) Write(p []byte) (int, error) {
	start := time.Now()
	n, err := w.Writer.Write(p)
	return n, w.spend(start, n, err)
}

func (w *meteredWriter) Close() error { return w.spend(time.Now(), 0, w.Writer.Close()) }

func (w *meteredWriter) spend(start time.Time, bytes int, err error) error {
	if w.tally.spend(start, bytes, err) && !w.failed {
		w.failed = true
		w.tally.Failures.Add(1)
	}
	return err
}
