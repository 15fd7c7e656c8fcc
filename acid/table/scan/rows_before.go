package scan

import (
	"context"
	"errors"
	"io"
	"slices"

	"acidgate/acid/catalog"
)

// HasRowsBefore reports whether a row of the scan was written with an older shape.
func (s *Scan) HasRowsBefore(ctx context.Context, shape catalog.Shape) (bool, error) {
	r := s.Open(nil)
	r.files = slices.DeleteFunc(slices.Clone(r.files), func(f scanFile) bool { return f.Shape >= shape })
	r.pieces = slices.DeleteFunc(slices.Clone(r.pieces), func(p scanPiece) bool { return p.Shape >= shape })
	// A transaction's rows in memory have the present columns.
	r.batches = nil
	_, err := r.Next(ctx)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return err == nil, err
}

// HasRowsBefore reports whether a change is to a row that was inserted before a
// version. No such row may outlast that version. It uses up the reader.
func (r *ChangeReader) HasRowsBefore(ctx context.Context, version int64) (bool, error) {
	for {
		_, err := r.Next(ctx)
		switch {
		case errors.Is(err, io.EOF), err == nil && r.version > version:
			return false, nil
		case err != nil, r.version < version, r.parts[0].kind == "delete":
			return err == nil, err
		}
	}
}
