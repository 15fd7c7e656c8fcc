package local

import (
	"errors"
	"io"
	"os"
)

type reader struct {
	file *os.File
	size int64
}

func (r *reader) Size() int64 { return r.size }

func (r *reader) Close() error { return r.file.Close() }

func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.file.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		err = failure("read", r.file.Name(), err)
	}
	return n, err
}

// writebackBytes is the size from which a file goes to disk while the next is
// being made, so that the sync of both has less to wait for.
const writebackBytes = 256 << 10

type writer struct {
	file *os.File
	size int64
	// err is the first failed write. It keeps Close from blessing a file with
	// a hole in it.
	err  error
	done bool
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.err == nil {
		if n, err = w.file.Write(p); err != nil {
			w.err = failure("write", w.file.Name(), err)
		}
	}
	w.size += int64(n)
	return n, w.err
}

func (w *writer) Close() error {
	if w.done {
		return w.err
	}
	if w.done = true; w.err == nil && w.size >= writebackBytes {
		startWriteback(w.file)
	}
	if err := w.file.Close(); err != nil && w.err == nil {
		w.err = failure("write", w.file.Name(), err)
	}
	if w.err != nil {
		os.Remove(w.file.Name())
	}
	return w.err
}

func (w *writer) Abort() {
	if !w.done {
		w.err = failure("write", w.file.Name(), os.ErrClosed)
		w.Close()
	}
}
