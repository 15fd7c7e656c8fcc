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
	older := slices.DeleteFunc(slices.Clone(s.segments), func(seg segment) bool { return seg.shape(s) >= shape })
	_, err := s.open(tasksOf(older), nil).Next(ctx)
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
