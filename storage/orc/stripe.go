package orc

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"acidgate/storage/datafile"
)

// Stripe is an open stripe. It is safe for concurrent use. It keeps the row
// indexes and dictionaries that its reads have loaded, but not the file.
type Stripe struct {
	footer  *Footer
	number  int
	info    *StripeInfo
	zone    string
	columns []stripeColumn

	indexMu sync.Mutex // guards the columns' index, and indexes
	// indexes has all of them as they are stored, if they are small.
	indexes *prefetch
	// loaded is the memory of the indexes, dictionaries and chunk sizes.
	loaded atomic.Int64
}

type stripeColumn struct {
	encoding       encoding
	dictionarySize int
	bloomEncoding  uint64
	streams        [streamKinds]extent
	// hasPresent may hold for an empty stream, which still has positions in the index.
	hasPresent bool

	index []indexEntry // nil until loaded; empty if the column has none

	dictionaryMu sync.Mutex
	dictionary   *dictionary

	chunks chunkSizes // of streamData
}

type indexEntry struct {
	positions  []uint64
	statistics []byte
}

// OpenStripe reads the footer of a stripe of r, the file that f describes.
func (f *Footer) OpenStripe(r io.ReaderAt, stripe int) (*Stripe, error) {
	if stripe < 0 || stripe >= len(f.Stripes) {
		return nil, fmt.Errorf("orc: no stripe %d among %d", stripe, len(f.Stripes))
	}
	info := &f.Stripes[stripe]
	dataEnd := info.offset + info.indexLength + info.dataLength
	b, err := f.readMetadata(r, extent{dataEnd, dataEnd + info.footerLength})
	if err != nil {
		return nil, err
	}
	s := &Stripe{footer: f, number: stripe, info: info, columns: make([]stripeColumn, len(f.columns))}
	offset, encodings := info.offset, 0
	p := parser{rest: b}
	for p.next() {
		switch p.field {
		case 1:
			kind, id, length := parseStream(&p)
			if offset+length > dataEnd || id >= len(s.columns) {
				return nil, corrupt("stripe %d has a stream outside its data or its columns", stripe)
			}
			if kind < streamKinds {
				column := &s.columns[id]
				column.streams[kind] = extent{offset, offset + length}
				column.hasPresent = column.hasPresent || kind == streamPresent
			}
			offset += length
		case 2:
			if encodings < len(s.columns) {
				s.columns[encodings].parseEncoding(&p)
			}
			encodings++
		case 3:
			s.zone = string(p.bytes)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	if encodings < len(s.columns) {
		return nil, corrupt("stripe %d describes %d of %d columns", stripe, encodings, len(s.columns))
	}
	for id, t := range f.columns {
		s.columns[id].chunks.memory = &s.loaded
		if e := s.columns[id].encoding; e > encodingV2|encodingDictionary || e&encodingDictionary != 0 && !t.Kind.isText() {
			return nil, corrupt("stripe %d gives %s column %d the encoding %d", stripe, t.Kind, id, e)
		}
	}
	return s, nil
}

// IndexedEntries returns the size of a column's dictionary, if it has one that Selection.Indexed can use, or else 0.
func (s *Stripe) IndexedEntries(column int) int {
	if c := &s.columns[column]; c.encoding&encodingDictionary != 0 && c.dictionarySize <= smallDictionary {
		return c.dictionarySize
	}
	return 0
}

// MemorySize estimates the memory that the stripe holds now.
func (s *Stripe) MemorySize() int64 {
	return s.loaded.Load() + int64(len(s.columns))*int64(unsafe.Sizeof(stripeColumn{}))
}

func parseStream(p *parser) (kind streamKind, column int, length int64) {
	p.each(func() {
		switch p.field {
		case 1:
			kind = streamKind(p.value)
		case 2:
			column = int(p.size())
		case 3:
			length = p.size()
		}
	})
	return kind, column, length
}

func (c *stripeColumn) parseEncoding(p *parser) {
	p.each(func() {
		switch p.field {
		case 1:
			c.encoding = encoding(p.value)
		case 2:
			c.dictionarySize = int(p.size())
		case 3:
			c.bloomEncoding = p.value
		}
	})
}

func (f *Footer) readMetadata(r io.ReaderAt, e extent) ([]byte, error) {
	raw := make([]byte, e.end-e.start)
	if err := readAt(r, raw, e.start); err != nil {
		return nil, err
	}
	return f.framing.expand(raw)
}

// GroupStatistics returns a column's statistics for each row group, or nothing
// if the column has no row index.
func (s *Stripe) GroupStatistics(r io.ReaderAt, column int) ([]datafile.Statistics, error) {
	if column < 0 || column >= len(s.columns) {
		return nil, fmt.Errorf("orc: no column %d among %d", column, len(s.columns))
	}
	err := s.loadIndexes(r, []int{column})
	if err != nil {
		return nil, err
	}
	index := s.columns[column].index
	statistics := make([]datafile.Statistics, len(index))
	for group, entry := range index {
		if statistics[group], err = parseStatistics(entry.statistics, s.footer.columns[column], s.footer.origin); err != nil {
			return nil, err
		}
	}
	return statistics, nil
}

// loadIndexes loads the row indexes of some columns, which never change afterwards.
func (s *Stripe) loadIndexes(r io.ReaderAt, columns []int) error {
	s.indexMu.Lock()
	defer s.indexMu.Unlock()
	var wanted []extent
	for _, id := range columns {
		if c := &s.columns[id]; c.index == nil {
			wanted = append(wanted, c.streams[streamRowIndex])
		}
	}
	fetched, err := s.fetchIndexes(r, wanted)
	if err != nil {
		return err
	}
	for _, id := range columns {
		c := &s.columns[id]
		if c.index != nil {
			continue
		}
		b, err := s.footer.framing.expand(fetched.from(c.streams[streamRowIndex]))
		if err != nil {
			return err
		}
		if c.index, err = parseIndex(b, s.info.Groups); err != nil {
			return err
		}
		const perEntry = 256
		s.loaded.Add(int64(len(b) + perEntry*len(c.index)))
	}
	return nil
}

// smallIndexes is the size up to which a stripe's indexes are read all at once, so that later columns need no read.
const smallIndexes = 64 << 10

func (s *Stripe) fetchIndexes(r io.ReaderAt, wanted []extent) (*prefetch, error) {
	all, fetched := extent{s.info.offset, s.info.offset + s.info.indexLength}, new(prefetch)
	if len(wanted) == 0 || s.info.indexLength > smallIndexes || slices.ContainsFunc(wanted, func(e extent) bool { return e.end > all.end }) {
		return fetched, fetched.load(r, wanted)
	}
	if s.indexes == nil {
		if err := fetched.load(r, []extent{all}); err != nil {
			return nil, err
		}
		s.indexes = fetched
		s.loaded.Add(s.info.indexLength)
	}
	return s.indexes, nil
}

// parseIndex returns no entries unless there is one for each row group.
func parseIndex(b []byte, groups int) ([]indexEntry, error) {
	var entries []indexEntry
	var positions []uint64
	p := parser{rest: b}
	for len(entries) <= groups && p.next() {
		if p.field != 1 {
			continue
		}
		var entry indexEntry
		start := len(positions)
		p.each(func() {
			switch p.field {
			case 1:
				positions = p.appendRepeated(positions)
			case 2:
				entry.statistics = p.bytes
			}
		})
		entry.positions = positions[start:]
		entries = append(entries, entry)
	}
	if p.err != nil {
		return nil, p.err
	}
	if len(entries) != groups || groups == 0 {
		return []indexEntry{}, nil
	}
	return entries, nil
}
