package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"acidgate/acid/catalog"
	"acidgate/storage"
	"acidgate/storage/orc"
)

// source is a file's bytes, for one goroutine and one piece of work. It opens
// the file at the first read, so work that the cache serves opens nothing.
type source struct {
	ctx      context.Context
	store    storage.Store
	file     *File
	open     storage.Reader
	verified io.ReaderAt
	// lost gathers the losses of what has been decoded.
	lost orc.Loss
}

// withSource runs work on a file, and names the file in any error.
func withSource(ctx context.Context, store storage.Store, f *File, work func(*source) error) error {
	src := &source{ctx: ctx, store: store, file: f}
	defer func() {
		if src.open != nil {
			src.open.Close()
		}
	}()
	if err := work(src); err != nil {
		return readError(store.URI(f.Path), err)
	}
	return nil
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.ensureOpen(); err != nil {
		return 0, err
	}
	return s.verified.ReadAt(p, offset)
}

func (s *source) ensureOpen() (err error) {
	if s.open == nil {
		if s.open, err = s.store.Open(s.ctx, s.file.Path); err != nil {
			return err
		}
		s.verified = s.verifying(s.open)
	}
	if size := s.open.Size(); size < s.file.Size || size > s.file.Size && !s.file.Streaming {
		return fmt.Errorf("it has %d bytes, and should have %d", size, s.file.Size)
	}
	return nil
}

// verifying checks what is read against the file's checksums, if it has any.
func (s *source) verifying(from io.ReaderAt) io.ReaderAt {
	if len(s.file.Checksums) == 0 {
		return from
	}
	return &verifyingReader{from: from, size: s.file.Size, sums: s.file.Checksums}
}

// footer is a file's footer, and where the table's columns are in it.
type footer struct {
	*orc.Footer
	columns map[catalog.ColumnID]*orc.Type
}

// eventColumn returns ORC's number of a field of the events.
func (f *footer) eventColumn(field int) int { return f.Schema.Children[field].ID }

// rowOf returns the struct that holds a file's data columns.
func rowOf(schema *orc.Type, plain bool) (*orc.Type, error) {
	switch {
	case schema.Kind != orc.Struct:
		return nil, errors.New("its rows have no columns")
	case plain:
		return schema, nil
	case !isEventSchema(schema):
		return nil, errors.New("it lacks the columns of a transactional table")
	}
	return schema.Children[rowField], nil
}

func (s *Scan) footer(src *source, key fileKey) (*footer, error) {
	return cached(s.Cache, cacheKey{file: key, part: footerPart}, func() (*footer, int64, error) {
		f := src.file
		parsed, err := orc.ReadFooter(src, f.Size)
		if err != nil {
			return nil, 0, err
		}
		if parsed.Rows != f.Rows {
			return nil, 0, fmt.Errorf("it has %d rows, and should have %d", parsed.Rows, f.Rows)
		}
		row, err := rowOf(parsed.Schema, f.Plain)
		if err != nil {
			return nil, 0, err
		}
		columns := map[catalog.ColumnID]*orc.Type{}
		for id, place := range f.Fields {
			if place >= len(row.Children) {
				return nil, 0, fmt.Errorf("it has only %d columns", len(row.Children))
			}
			columns[id] = row.Children[place]
		}
		if len(f.Fields) == 0 {
			for _, field := range row.Children {
				if id, err := strconv.ParseUint(field.Attributes[columnIDAttribute], 10, 32); err == nil {
					columns[catalog.ColumnID(id)] = field
				}
			}
		}
		return &footer{parsed, columns}, parsed.MemorySize(), nil
	})
}
