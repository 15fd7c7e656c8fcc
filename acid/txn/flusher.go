package txn

// The flusher.
//
// Each table with buffered commits has a goroutine, so a store that is down
// delays no other. A flush takes the oldest commits, and is a publication (see
// tabledir) whose commit drops them from the memtable.

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/write"
	"acidgate/acid/tabledir"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

const (
	// One table may fill 1/tableShare of all buffers' memory, and is flushed
	// early at 1/flushShare.
	tableShare = 2
	flushShare = 8
	// lastFlushTime bounds the flush before the server stops.
	lastFlushTime = 10 * time.Second
	// reportFlushTime bounds the wait of FlushToReport.
	reportFlushTime = 5 * time.Second
)

type flusher struct {
	ctx               context.Context
	stop              context.CancelFunc
	running           sync.WaitGroup
	flushes, failures atomic.Int64

	// mu guards the lanes. What a flush covers is chosen under it.
	mu    sync.Mutex
	lanes map[catalog.ID]*lane
}

// lane is the flushing of one table.
type lane struct {
	wake    chan struct{}
	waiters []*flushWaiter
	// failure is the error of the last flush.
	failure error
}

// flushWaiter waits for the writes up to an id. If it is exact, no range may
// hold both one of those and a later one.
type flushWaiter struct {
	through manifest.WriteID
	exact   bool
	done    chan error
}

func (l *lane) hurry() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// StartFlushing takes up what an earlier process has left.
func (m *Manager) StartFlushing() {
	m.flusher.mu.Lock()
	defer m.flusher.mu.Unlock()
	for id, data := range m.State().Tables.All() {
		if data.Buffer.Len() > 0 {
			m.lane(id)
		}
	}
}

// StopFlushing flushes what it can, and ends the flusher. It comes after Close.
func (m *Manager) StopFlushing() {
	ctx, cancel := context.WithTimeout(context.Background(), lastFlushTime)
	defer cancel()
	if err := m.Checkpoint(ctx); err != nil {
		m.cfg.Log.Warn("some commits stay in the write buffer until the next start", zap.Error(err))
	}
	m.flusher.mu.Lock()
	m.flusher.stop()
	m.flusher.mu.Unlock()
	m.flusher.running.Wait()
}

// lane returns a table's lane, which it starts if need be. It is called under
// the flusher's mu.
func (m *Manager) lane(id catalog.ID) *lane {
	f := &m.flusher
	l := f.lanes[id]
	if l == nil {
		l = &lane{wake: make(chan struct{}, 1)}
		if f.lanes[id] = l; f.ctx.Err() == nil {
			f.running.Go(func() { m.keepFlushing(id, l) })
		}
	}
	return l
}

// noteBuffered follows a commit that has added to a table's buffer.
func (m *Manager) noteBuffered(id catalog.ID) {
	large := m.State().Tables.At(id).Buffer.Bytes() >= m.cfg.BufferBytes/flushShare
	m.flusher.mu.Lock()
	defer m.flusher.mu.Unlock()
	if l := m.lane(id); large && l.failure == nil && len(l.wake) == 0 {
		l.hurry()
	}
}

// request asks for a flush of a buffer, under the flusher's mu. It returns the
// wait for that.
func (m *Manager) request(id catalog.ID, buffer memtable.Memtable, exact bool) (wait func(context.Context) error) {
	if buffer.Len() == 0 {
		return func(context.Context) error { return nil }
	}
	l, w := m.lane(id), &flushWaiter{buffer.Last(), exact, make(chan error, 1)}
	l.waiters = append(l.waiters, w)
	l.hurry()
	return func(ctx context.Context) (err error) {
		select {
		case err = <-w.done:
			return err
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-m.flusher.ctx.Done():
			err = errShutdown
		}
		m.flusher.mu.Lock()
		defer m.flusher.mu.Unlock()
		l.waiters = slices.DeleteFunc(l.waiters, func(other *flushWaiter) bool { return other == w })
		return err
	}
}

// Flush returns once all that has been committed to a table lies in files. The
// context ends only the wait.
func (m *Manager) Flush(ctx context.Context, id catalog.ID) error {
	m.flusher.mu.Lock()
	wait := m.request(id, m.State().Tables.At(id).Buffer, false)
	m.flusher.mu.Unlock()
	return wait(ctx)
}

// flushFails reports whether a table's last flush failed.
func (m *Manager) flushFails(id catalog.ID) bool {
	m.flusher.mu.Lock()
	defer m.flusher.mu.Unlock()
	l := m.flusher.lanes[id]
	return l != nil && l.failure != nil
}

// FlushToReport comes before a table's files or their sizes are reported. Under
// write.buffer=auto the report must not depend on how quickly the commits came. If
// the store fails or is slow, the report has the files that there are.
func (m *Manager) FlushToReport(t *catalog.Table) {
	now := m.State()
	if now.Tables.At(t.ID).Buffer.Len() == 0 || m.cfg.Defaults.BufferMode(now.Catalog, t) != catalog.BufferAuto || m.flushFails(t.ID) {
		return
	}
	ctx, cancel := context.WithTimeout(m.flusher.ctx, reportFlushTime)
	defer cancel()
	_ = m.Flush(ctx, t.ID)
}

// Checkpoint is Flush for all tables. One that fails holds up no other.
func (m *Manager) Checkpoint(ctx context.Context) (first error) {
	var waits []func(context.Context) error
	m.flusher.mu.Lock()
	for id, data := range m.State().Tables.All() {
		if data.Buffer.Len() > 0 {
			waits = append(waits, m.request(id, data.Buffer, false))
		}
	}
	m.flusher.mu.Unlock()
	for _, wait := range waits {
		if err := wait(ctx); first == nil {
			first = err
		}
	}
	return first
}

// Snapshot returns the write ids by which a listing of a table gives its latest
// committed rows. It fixes the version first, and flushes exactly through it.
func (m *Manager) Snapshot(ctx context.Context, id catalog.ID) (manifest.ValidWriteIDs, error) {
	dir := m.cfg.Dirs.Dir(id)
	if dir == nil {
		return manifest.ValidWriteIDs{}, tabledir.ErrDropped
	}
	var fixed *state.State
	m.flusher.mu.Lock()
	valid := dir.WriteIDs.Valid(func() *state.State { fixed = m.State(); return fixed })
	wait := m.request(id, fixed.Tables.At(id).Buffer, true)
	m.flusher.mu.Unlock()
	return valid, wait(ctx)
}

func (m *Manager) keepFlushing(id catalog.ID, l *lane) {
	f := &m.flusher
	due := time.NewTimer(m.cfg.FlushDelay)
	defer due.Stop()
	for {
		select {
		case <-f.ctx.Done():
			return
		case <-due.C:
		case <-l.wake:
			if !m.pressing(id, l) {
				continue
			}
		}
		f.mu.Lock()
		now, through := m.State(), manifest.WriteID(math.MaxInt64)
		for _, w := range l.waiters {
			if w.exact {
				through = min(through, w.through)
			}
		}
		f.mu.Unlock()
		due.Reset(m.cfg.FlushDelay)
		err := m.flush(f.ctx, id, now.Catalog.TableByID(id), now.Tables.At(id).Buffer.UpTo(through).NextFlush())
		if f.ctx.Err() != nil || m.settleLane(id, l, err) {
			return
		}
	}
}

// pressing reports whether a call to hurry still holds. It may be about commits
// that were already being flushed.
func (m *Manager) pressing(id catalog.ID, l *lane) bool {
	m.flusher.mu.Lock()
	defer m.flusher.mu.Unlock()
	return len(l.waiters) > 0 || m.State().Tables.At(id).Buffer.Bytes() >= m.cfg.BufferBytes/flushShare
}

// settleLane answers the waiters after a flush, and reports whether the lane has ended.
func (m *Manager) settleLane(id catalog.ID, l *lane, err error) (idle bool) {
	f := &m.flusher
	f.mu.Lock()
	defer f.mu.Unlock()
	now := m.State()
	if t := now.Catalog.TableByID(id); err != nil && t != nil {
		cause := sqlerr.From(err)
		named := sqlerr.New(cause.Code, "could not flush the write buffer of table %q: %w", t.Name, err)
		named.Detail, named.Hint, err = cause.Detail, cause.Hint, named
		if f.failures.Add(1); l.failure == nil {
			m.cfg.Log.Warn("a flush failed; will try again", zap.Error(err))
		}
	}
	buffer := now.Tables.At(id).Buffer
	l.failure, l.waiters = err, slices.DeleteFunc(l.waiters, func(w *flushWaiter) bool {
		switch {
		case w.through < buffer.First():
			w.done <- nil
		case err != nil:
			w.done <- err
		default:
			l.hurry()
			return false
		}
		return true
	})
	if buffer.Len() > 0 {
		return false
	}
	delete(f.lanes, id)
	return true
}

// flush writes the oldest of a table's buffered commits to files.
func (m *Manager) flush(ctx context.Context, id catalog.ID, t *catalog.Table, buffer memtable.Memtable) error {
	dir := m.cfg.Dirs.Dir(id)
	if dir == nil || buffer.Len() == 0 {
		return nil
	}
	writes := buffer.Writes()
	err := dir.Publisher.Publish(ctx, tabledir.Publication{
		Staging: hive.FlushDir,
		Stage: func(ctx context.Context, store storage.Store) (*write.Merged, error) {
			out, err := write.PlanFlush(buffer, t, store)
			if err != nil {
				return nil, err
			}
			return &out.Merged, out.Stage(ctx)
		},
		Commit: func(files []*manifest.File, with meta.Edit) error {
			change := &state.Flush{Table: id, Through: writes[len(writes)-1].ID, Files: files}
			_, err := m.commit(&state.Commit{Tables: []state.TableChange{change}}, func(head *state.State) error {
				if head.Catalog.TableByID(id) == nil {
					return tabledir.ErrDropped
				}
				return nil
			}, with)
			return m.cfg.Meta.Certain(err)
		},
	})
	if err == nil {
		m.flusher.flushes.Add(1)
	}
	return err
}
