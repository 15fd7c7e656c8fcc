package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"acidgate/storage"
	"acidgate/storage/internal/retry"
)

const (
	// heldBytes is the size up to which a file is kept back until Close, so that
	// it can be written afresh if a data node fails.
	heldBytes = 4 << 20
	// undoTimeout bounds the tidying after a failure, when the store may be down.
	undoTimeout = 2 * time.Second
)

type writer struct {
	ctx   context.Context
	store *store
	name  string
	held  []byte

	// session and file are set while the file is open. Its lease is that session's.
	session            *session
	file               *hdfs.FileWriter
	blockSize, written int64
	// created says that the file at our path is ours; inDoubt, that it may be.
	created, inDoubt bool

	// err is the first failure. It keeps Close from blessing a file with a hole
	// in it.
	err  error
	done bool
}

func (s *store) Create(ctx context.Context, name string) (storage.Writer, error) {
	if err := cmp.Or(storage.CheckPath(name), ctx.Err()); err != nil {
		return nil, err
	}
	return &writer{ctx: ctx, store: s, name: name}, nil
}

func (w *writer) Write(p []byte) (int, error) {
	if w.done {
		return 0, storage.Failure("write", w.store.URI(w.name), fs.ErrClosed)
	}
	if w.err == nil && w.file == nil && len(w.held)+len(p) <= heldBytes {
		w.held = append(w.held, p...)
	} else if w.err == nil {
		w.advance(func() error { return w.send(p) })
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}

// advance takes a step with the open file. The step that has to open it first
// can be repeated from the start; later ones cannot.
func (w *writer) advance(step func() error) {
	var err error
	if w.file != nil {
		err = step()
	} else {
		err = w.store.repeat(w.ctx, func() error {
			err := w.begin()
			if err == nil {
				err = step()
			}
			if err != nil {
				w.leave(err)
			}
			return err
		})
	}
	w.held, w.err = nil, w.store.failure(w.ctx, "write", w.name, err)
}

// begin creates the file, in place of an earlier try's, and sends what is held.
func (w *writer) begin() (err error) {
	s, full := w.store, w.store.full(w.name)
	if w.session, err = s.acquire(w.ctx); err != nil {
		return err
	}
	if w.created {
		if err := w.session.Remove(full); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		w.created = false
	}
	usual, err := w.session.ServerDefaults()
	if err != nil {
		return err
	}
	w.blockSize, w.written = cmp.Or(s.blockSize, usual.BlockSize), 0
	err = w.session.place(full, func() (err error) {
		w.file, err = w.session.CreateFile(full, cmp.Or(s.replication, usual.Replication), w.blockSize, 0o644)
		if class, _ := exception(err); err != nil && class == "" && !refusal(err) {
			w.inDoubt = true
		}
		return err
	})
	if w.inDoubt && errors.Is(err, fs.ErrExist) {
		return errInDoubt
	} else if err != nil {
		return err
	}
	w.created, w.session.pipeline = true, nil
	// Only the file tells: its policy may come from any directory above it.
	info, err := w.session.Stat(full)
	if err == nil {
		err = checkReplicated(info)
	}
	if err != nil {
		return err
	}
	return w.send(w.held)
}

// send has each block flushed to disk as it fills. HDFS does not do that
// unasked, and cannot be asked once the next block has begun.
func (w *writer) send(p []byte) error {
	for len(p) > 0 {
		n := min(int64(len(p)), w.blockSize-w.written%w.blockSize)
		if _, err := w.file.Write(p[:n]); err != nil {
			return err
		}
		if p, w.written = p[n:], w.written+n; w.written%w.blockSize == 0 {
			if err := w.file.Sync(); err != nil {
				return err
			}
		}
	}
	return nil
}

// complete waits until the name node has heard of the last block's replicas.
func (w *writer) complete() error {
	if err := w.file.Sync(); err != nil {
		return err
	}
	replicating := retry.Policy{Pause: 2 * time.Millisecond, Patience: func(err error) (int, time.Duration) {
		if hdfs.IsErrReplicating(err) {
			return math.MaxInt, w.store.timeout
		}
		return 0, 0
	}}
	return replicating.Do(w.ctx, w.file.Close)
}

// leave gives the session back. One whose file is unfinished is cut, which ends
// its pipeline and lets its lease lapse.
func (w *writer) leave(err error) {
	if w.file != nil && err != nil {
		w.session.cut()
		_ = w.file.Abandon()
		w.session.discard()
		w.blame(err)
	} else if w.session != nil {
		w.session.release(err)
	}
	w.session, w.file = nil, nil
}

// blame keeps later tries away from the data nodes that may have failed a write.
func (w *writer) blame(err error) {
	switch class, _ := exception(err); {
	case class == "IOException":
		w.store.readmit()
	case errors.Is(err, fs.ErrClosed):
	case w.ctx.Err() != nil:
		// Statements that time out sooner than a write does must not all meet the same node.
		go w.store.excludeSilent(w.session.pipeline)
	default:
		w.store.excludeSilent(w.session.pipeline)
	}
}

func (w *writer) Close() error {
	if w.done {
		return w.err
	}
	if w.done = true; w.err == nil {
		w.advance(w.complete)
	}
	w.leave(w.err)
	if w.err != nil && w.created {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), undoTimeout)
		defer cancel()
		_ = w.store.Remove(ctx, w.name)
	}
	return w.err
}

func (w *writer) Abort() {
	if !w.done {
		w.err = storage.Failure("write", w.store.URI(w.name), fs.ErrClosed)
		w.Close()
	}
}
