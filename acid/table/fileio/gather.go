package fileio

import (
	"io"
	"sort"
	"strings"

	"golang.org/x/sync/errgroup"

	"acidgate/storage"
	"acidgate/storage/datafile"
)

// parallelRanges is how many parts of one file are asked for at once.
const parallelRanges = 8

// Gather fetches ranges of a remote file all at once. Each is widened to whole
// checksum blocks, which would otherwise cost two more requests at its ends.
func (s *Source) Gather(ranges []datafile.Range) (io.ReaderAt, error) {
	if len(ranges) == 0 || strings.HasPrefix(s.store.URI(""), storage.LocalScheme+":") {
		return s, nil
	}
	if err := s.ensureOpen(); err != nil {
		return nil, err
	}
	held, block := &gathered{}, int64(1)
	if len(s.File.Checksums) > 0 {
		block = checksumBlock
	}
	for _, r := range ranges {
		if r.Start < 0 || r.End > s.File.Size {
			return nil, io.ErrUnexpectedEOF
		}
		r = datafile.Range{Start: r.Start / block * block, End: min((r.End+block-1)/block*block, s.File.Size)}
		if last := len(held.ranges) - 1; last >= 0 && r.Start <= held.ranges[last].End {
			held.ranges[last].End = r.End
		} else {
			held.ranges = append(held.ranges, r)
		}
	}
	var g errgroup.Group
	g.SetLimit(parallelRanges)
	for _, r := range held.ranges {
		data := make([]byte, r.End-r.Start)
		held.data = append(held.data, data)
		g.Go(func() error {
			if n, err := s.open.ReadAt(data, r.Start); n < len(data) {
				return err
			}
			return nil
		})
	}
	return s.verifying(held), g.Wait()
}

// gathered holds ranges of a file, sorted and apart, and reads within any one.
type gathered struct {
	ranges []datafile.Range
	data   [][]byte
}

func (g *gathered) ReadAt(p []byte, offset int64) (int, error) {
	i := sort.Search(len(g.ranges), func(i int) bool { return g.ranges[i].End >= offset+int64(len(p)) })
	if i == len(g.ranges) || g.ranges[i].Start > offset {
		return 0, io.ErrUnexpectedEOF
	}
	return copy(p, g.data[i][offset-g.ranges[i].Start:]), nil
}
