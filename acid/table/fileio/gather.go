package fileio

import (
	"cmp"
	"io"
	"slices"
	"sort"
	"strings"

	"golang.org/x/sync/errgroup"

	"acidgate/storage"
	"acidgate/storage/datafile"
)

// parallelRanges is how many parts of one file are asked for at once.
const parallelRanges = 8

// IsRemote reports whether each read of a store is a request that has to be waited for.
func IsRemote(store storage.Store) bool {
	return !strings.HasPrefix(store.URI(""), storage.LocalScheme+":")
}

// Gather fetches ranges of a remote file all at once.
func (s *Source) Gather(ranges []datafile.Range) (io.ReaderAt, error) {
	if len(ranges) == 0 || !IsRemote(s.store) {
		return s, nil
	}
	s.held.gathered = nil
	missing, err := s.missing(ranges, 0)
	if err != nil {
		return nil, err
	}
	fetched := make(pieces, len(missing))
	for i, r := range missing {
		fetched[i] = piece{r.Start, make([]byte, r.End-r.Start)}
	}
	if err := s.fill(fetched); err != nil {
		return nil, err
	}
	s.held.gathered = fetched
	return s, nil
}

// missing returns the requests for what is not held of some ranges, with gaps of up to so many bytes bridged.
// Each range is widened to whole checksum blocks, which would otherwise cost two more requests at its ends.
func (s *Source) missing(ranges []datafile.Range, gap int64) (requests []datafile.Range, _ error) {
	block := int64(1)
	if len(s.File.Checksums) > 0 {
		block = checksumBlock
	}
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b datafile.Range) int { return cmp.Compare(a.Start, b.Start) }) {
		if r.Start < 0 || r.End > s.File.Size {
			return nil, io.ErrUnexpectedEOF
		}
		if r.Start >= r.End {
			continue
		}
		for at, end := r.Start/block*block, min((r.End+block-1)/block*block, s.File.Size); at < end; {
			data, until := s.held.at(at, end)
			switch last := len(requests) - 1; {
			case data != nil:
			case last >= 0 && at <= requests[last].End+gap:
				requests[last].End = max(requests[last].End, until)
			default:
				requests = append(requests, datafile.Range{Start: at, End: until})
			}
			at = until
		}
	}
	return requests, nil
}

// fill reads pieces side by side.
func (s *Source) fill(wanted pieces) error {
	if len(wanted) == 0 {
		return nil
	}
	if err := s.ensureOpen(); err != nil {
		return err
	}
	var g errgroup.Group
	g.SetLimit(parallelRanges)
	for _, p := range wanted {
		g.Go(func() error {
			if n, err := s.open.ReadAt(p.data, p.start); n < len(p.data) {
				return err
			}
			return nil
		})
	}
	return g.Wait()
}

// piece is some bytes of a file, not yet verified.
type piece struct {
	start int64
	data  []byte
}

func (p piece) end() int64 { return p.start + int64(len(p.data)) }

// pieces are sorted and apart.
type pieces []piece

// layers are what a Source has in memory. They may overlap.
type layers struct {
	// gathered is from the last Gather, and ahead from Use.
	gathered pieces
	ahead    []pieces
}

// at looks at the bytes from start up to end. It returns the first of them and where they end or,
// if those are not held, nil and where the gap ends.
func (l *layers) at(start, end int64) (data []byte, until int64) {
	until = end
	for layer := -1; layer < len(l.ahead); layer++ {
		all := l.gathered
		if layer >= 0 {
			all = l.ahead[layer]
		}
		switch i := sort.Search(len(all), func(i int) bool { return all[i].end() > start }); {
		case i == len(all):
		case all[i].start > start:
			until = min(until, all[i].start)
		default:
			until = min(end, all[i].end())
			return all[i].data[start-all[i].start : until-all[i].start], until
		}
	}
	return nil, until
}

// unverified reads a file from what its Source has in memory, and the rest from its store.
type unverified struct{ source *Source }

func (o unverified) ReadAt(p []byte, offset int64) (done int, _ error) {
	for done < len(p) {
		at := offset + int64(done)
		data, until := o.source.held.at(at, offset+int64(len(p)))
		if data != nil {
			done += copy(p[done:], data)
			continue
		}
		if err := o.source.ensureOpen(); err != nil {
			return done, err
		}
		n, err := o.source.open.ReadAt(p[done:until-offset], at)
		if done += n; int64(n) < until-at {
			return done, err
		}
	}
	return done, nil
}
