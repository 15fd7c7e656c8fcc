package scan

import (
	"cmp"
	"context"
	"slices"

	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
)

// ChunkBytes is about the most that one chunk decodes to.
const ChunkBytes = unitBytes

// RowBytes estimates what all the columns of a row decode to, from the footer of the file with the most rows. Without files it is 0.
func (s *Scan) RowBytes(ctx context.Context) (bytes float64, err error) {
	if len(s.files) == 0 {
		return 0, nil
	}
	f := slices.MaxFunc(s.files, func(a, b scanFile) int { return cmp.Compare(a.Rows, b.Rows) }).File
	err = fileio.WithSource(ctx, s.storeOf(f), f, func(src *fileio.Source) error {
		footer, err := s.footer(src, cache.FileKeyOf(s.Table.ID, f))
		if err == nil {
			bytes = rowBytes(footer.Footer)
		}
		return err
	})
	return bytes, err
}
