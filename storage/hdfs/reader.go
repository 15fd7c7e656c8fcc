package hdfs

import (
	"context"
	"io"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"acidgate/storage"
)

const (
	parallelCalls = 8
	// rangeBytes is the most that one connection to a data node reads.
	rangeBytes = 8 << 20
)

// inParallel makes n calls, and stops them all at the first failure.
func inParallel(ctx context.Context, n int, call func(ctx context.Context, i int) error) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(parallelCalls)
	for i := range n {
		g.Go(func() error { return call(ctx, i) })
	}
	return g.Wait()
}

func (s *store) Open(ctx context.Context, name string) (storage.Reader, error) {
	info, err := s.find(ctx, "open", name)
	if err != nil {
		return nil, err
	}
	if err := checkReplicated(info); err != nil {
		return nil, s.failure(ctx, "open", name, err)
	}
	return &reader{ctx, s, name, info}, nil
}

// reader reads the file that it opened, or fails: never parts of two. It holds
// no connection between reads.
type reader struct {
	ctx   context.Context
	store *store
	name  string
	info  fs.FileInfo
}

func (r *reader) Size() int64 { return r.info.Size() }

func (r *reader) Close() error { return nil }

func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, storage.Failure("read", r.store.URI(r.name), fs.ErrInvalid)
	}
	n := int(max(0, min(int64(len(p)), r.Size()-offset)))
	err := inParallel(r.ctx, (n+rangeBytes-1)/rangeBytes, func(ctx context.Context, i int) error {
		at := i * rangeBytes
		return r.fill(ctx, p[at:min(at+rangeBytes, n)], offset+int64(at))
	})
	if err != nil {
		return 0, r.store.failure(r.ctx, "read", r.name, err)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (r *reader) fill(ctx context.Context, p []byte, offset int64) error {
	return r.store.do(ctx, func(c *session) error {
		f, err := c.Open(r.store.full(r.name))
		if err != nil {
			return err
		}
		defer f.Close()
		if fileID(f.Stat()) != fileID(r.info) {
			return errChanged
		}
		_, err = f.ReadAt(p, offset)
		return err
	})
}
