// Package fileio reads, copies and removes the files of a table as bytes.
//
// What it reads has passed the checksums in the file's entry, and its errors name the
// file and carry a SQLSTATE.
package fileio

import (
	"context"
	"fmt"
	"io"

	"acidgate/acid/table/manifest"
	"acidgate/storage"
	"acidgate/storage/datafile"
)

// Source is a file's bytes, for one goroutine and one piece of work. It opens
// the file at the first read, so work that the cache serves opens nothing.
type Source struct {
	Ctx   context.Context
	store storage.Store
	File  *manifest.File
	// Known says that the caller has the file's footer, and so has seen its size.
	Known bool
	// Opening, unless it is nil, is called before anything is asked of the store.
	Opening  func()
	open     storage.Reader
	verified io.ReaderAt
	held     layers
	// Lost gathers the losses of what has been decoded.
	Lost datafile.Loss
}

// WithSource runs work on a file, and names the file in any error.
func WithSource(ctx context.Context, store storage.Store, f *manifest.File, work func(*Source) error) error {
	src := &Source{Ctx: ctx, store: store, File: f}
	defer func() {
		if src.open != nil {
			src.open.Close()
		}
		if r, ok := src.verified.(*verifyingReader); ok {
			r.release()
		}
	}()
	if err := work(src); err != nil {
		return ReadError(store.URI(f.Path), err)
	}
	return nil
}

// ReadAt reads bytes that have passed their checksums, if the entry has any.
func (s *Source) ReadAt(p []byte, offset int64) (int, error) {
	if s.verified == nil {
		s.verified = s.verifying(unverified{s})
	}
	return s.verified.ReadAt(p, offset)
}

func (s *Source) ensureOpen() error {
	if s.open == nil {
		if s.Opening != nil {
			s.Opening()
		}
		ctx := s.Ctx
		if s.Known && len(s.File.Checksums) > 0 && !s.File.Streaming {
			ctx = storage.Reopening(ctx, s.File.Size)
		}
		open, err := s.store.Open(ctx, s.File.Path)
		if err != nil {
			return err
		}
		s.open = open
	}
	if size := s.open.Size(); size < s.File.Size || size > s.File.Size && !s.File.Streaming {
		return fmt.Errorf("it has %d bytes, and should have %d", size, s.File.Size)
	}
	return nil
}

// verifying checks what is read against the file's checksums, if it has any.
func (s *Source) verifying(from io.ReaderAt) io.ReaderAt {
	if len(s.File.Checksums) == 0 {
		return from
	}
	return &verifyingReader{from: from, size: s.File.Size, sums: s.File.Checksums}
}

// ReadThrough reads a file from start to end, checking it on the way.
func ReadThrough(ctx context.Context, store storage.Store, f *manifest.File, use func(piece []byte) error) error {
	return WithSource(ctx, store, f, func(src *Source) error {
		buffer := make([]byte, min(copyBytes, f.Size))
		for offset := int64(0); offset < f.Size; offset += copyBytes {
			piece := buffer[:min(copyBytes, f.Size-offset)]
			if err := ctx.Err(); err != nil {
				return err
			}
			if n, err := src.ReadAt(piece, offset); n < len(piece) {
				return err
			}
			if err := use(piece); err != nil {
				return err
			}
		}
		return nil
	})
}

// ReadTo writes a file's bytes to w, and fails unless they have its size and its checksums.
func ReadTo(ctx context.Context, store storage.Store, f *manifest.File, w io.Writer) error {
	var refused error
	err := ReadThrough(ctx, store, f, func(piece []byte) error {
		_, refused = w.Write(piece)
		return refused
	})
	if refused != nil {
		return refused
	}
	return err
}
