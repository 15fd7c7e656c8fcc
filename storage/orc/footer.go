package orc

import (
	"bytes"
	"errors"
	"io"
	"math"
	"unsafe"

	"acidgate/storage/datafile"
)

// Footer is the parsed tail of a file. It never changes, and holds no reference
// to the file, so it may be cached and shared.
type Footer struct {
	Schema      *Type
	Rows        int64
	Compression Compression
	// Stride is the number of rows in a row group, or 0 if there is no index.
	Stride   int
	Stripes  []StripeInfo
	Metadata map[string][]byte
	// Statistics describe the whole file, by column id.
	Statistics []datafile.Statistics

	columns []*Type
	parents []*Type // by column id
	framing framing
	origin  origin
	memory  int64
}

// StripeInfo describes one stripe.
type StripeInfo struct {
	// FirstRow counts the rows of all earlier stripes.
	FirstRow, Rows int64
	// Groups is the number of row groups. A stripe without an index is one group.
	Groups int
	// Statistics are by column id, or nil if the file has none for its stripes.
	Statistics []datafile.Statistics

	offset, indexLength, dataLength, footerLength int64
}

const (
	// tailGuess is how much of the file is read in the hope that it holds the tail.
	tailGuess = 16 << 10
	// assumedBlockSize stands in for a block size that the file leaves out.
	assumedBlockSize = 256 << 10
)

// ReadFooter parses the tail of the ORC file in the first size bytes of r.
func ReadFooter(r io.ReaderAt, size int64) (*Footer, error) {
	if size <= int64(len(magic)) {
		return nil, corrupt("the file has only %d bytes", size)
	}
	tail := make([]byte, min(size, tailGuess))
	if err := readAt(r, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	scriptStart := len(tail) - 1 - int(tail[len(tail)-1])
	if scriptStart < 0 {
		return nil, errNotORC
	}
	script, err := parsePostscript(r, tail[scriptStart:len(tail)-1])
	if err != nil {
		return nil, err
	}
	length := script.footerLength + script.metadataLength
	contentEnd := size - int64(len(tail)-scriptStart) - length
	if contentEnd < 0 {
		return nil, corrupt("the footer is longer than the file")
	}
	if length <= int64(scriptStart) {
		tail = tail[int64(scriptStart)-length : scriptStart]
	} else {
		tail = make([]byte, length)
		if err := readAt(r, tail, contentEnd); err != nil {
			return nil, err
		}
	}

	f := &Footer{Compression: script.compression, framing: script.framing, origin: origin{version: script.writerVersion}}
	footer, err := f.framing.expand(tail[script.metadataLength:])
	if err != nil {
		return nil, err
	}
	if err := f.parse(footer, contentEnd); err != nil {
		return nil, err
	}
	metadata, err := f.framing.expand(tail[:script.metadataLength])
	if err != nil {
		return nil, err
	}
	if err := f.parseStripeStatistics(metadata); err != nil {
		return nil, err
	}
	f.memory += int64(unsafe.Sizeof(*f)) + int64(len(footer)+len(metadata)) +
		int64(len(f.columns))*int64(unsafe.Sizeof(Type{})+64) + int64(len(f.Stripes))*int64(unsafe.Sizeof(StripeInfo{}))
	return f, nil
}

// MemorySize estimates how many bytes the Footer keeps alive.
func (f *Footer) MemorySize() int64 { return f.memory }

// GroupRows returns where the row groups [first, end) of a stripe start,
// counting from the file's first row, and how many rows they hold.
func (f *Footer) GroupRows(stripe, first, end int) (firstRow, rows int64) {
	info := &f.Stripes[stripe]
	start := func(group int) int64 {
		if group >= info.Groups {
			return info.Rows
		}
		return int64(group) * int64(f.Stride)
	}
	return info.FirstRow + start(first), start(end) - start(first)
}

func readAt(r io.ReaderAt, dst []byte, offset int64) error {
	if len(dst) == 0 {
		return nil
	}
	n, err := r.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return corrupt("the file ends before byte %d", offset+int64(len(dst)))
	}
	return err
}

var errNotORC = corrupt("the file does not end in a postscript; it is truncated or not ORC")

type postscript struct {
	framing
	footerLength, metadataLength int64
	writerVersion                uint64
}

func parsePostscript(r io.ReaderAt, b []byte) (postscript, error) {
	var (
		script      postscript
		version     []uint64
		compression uint64
		mark        []byte
	)
	p := parser{rest: b}
	for p.next() {
		switch p.field {
		case 1:
			script.footerLength = p.size()
		case 2:
			compression = p.value
		case 3:
			script.blockSize = int(p.size())
		case 4:
			version = p.appendRepeated(version)
		case 5:
			script.metadataLength = p.size()
		case 6:
			script.writerVersion = p.value
		case 8000:
			mark = p.bytes
		}
	}
	if p.err == nil && mark == nil { // Hive 0.11 marks only the start of the file
		mark = make([]byte, len(magic))
		if err := readAt(r, mark, 0); err != nil {
			return script, err
		}
	}
	switch {
	case p.err != nil || string(mark) != magic || script.footerLength == 0:
		return script, errNotORC
	case len(version) == 1:
		return script, corrupt("the format version is incomplete")
	case len(version) > 1 && (version[0] != 0 || version[1] != 11 && version[1] != 12):
		return script, causedBy(errUnsupported, "format version %d.%d; only 0.11 and 0.12 can be read", version[0], version[1])
	case compression >= uint64(len(compressions)):
		return script, causedBy(errUnsupported, "compression kind %d", compression)
	case compression != uint64(None) && script.blockSize > maxBlockSize+1:
		return script, corrupt("compression block size %d", script.blockSize)
	case script.blockSize == 0:
		script.blockSize = assumedBlockSize
	}
	script.compression = Compression(compression)
	return script, nil
}

func (f *Footer) parse(b []byte, contentEnd int64) (err error) {
	var types, statistics [][]byte
	var statedRows int64
	encrypted, writerNamed := false, false
	p := parser{rest: b}
	for p.next() {
		switch p.field {
		case 3:
			f.Stripes = append(f.Stripes, parseStripeInfo(&p))
			if int64(len(f.Stripes)) > contentEnd {
				return corrupt("more stripes than the file has room for")
			}
		case 4:
			types = append(types, p.bytes)
		case 5:
			if f.Metadata == nil {
				f.Metadata = map[string][]byte{}
			}
			key, value := p.pair()
			f.Metadata[key] = bytes.Clone(value)
		case 6:
			statedRows = p.size()
		case 7:
			statistics = append(statistics, p.bytes)
		case 8:
			f.Stride = int(min(p.value, math.MaxInt32))
		case 9:
			f.origin.writer, writerNamed = writerID(p.value), true
		case 10:
			p.each(func() { encrypted = encrypted || p.field == 3 })
		case 11:
			f.origin.calendar = datafile.Calendar(p.value)
		case 12:
			f.origin.software = string(p.bytes)
		}
	}
	if p.err != nil {
		return p.err
	}
	if encrypted {
		return causedBy(errUnsupported, "the file has encrypted columns")
	}
	f.origin.inferCalendar(writerNamed, f.Metadata)
	if f.Schema, err = parseSchema(types); err != nil {
		return err
	}
	if f.columns = f.Schema.Number(); len(f.columns) != len(types) {
		return corrupt("the schema has columns outside its root")
	}
	f.parents = make([]*Type, len(f.columns))
	for _, t := range f.columns {
		for _, child := range t.Children {
			f.parents[child.ID] = t
		}
	}
	if err := f.layOutStripes(contentEnd); err != nil {
		return err
	}
	if statedRows != 0 && statedRows != f.Rows { // some writers leave the count out
		return corrupt("the footer counts %d rows, and its stripes %d", statedRows, f.Rows)
	}
	f.Statistics, err = f.parseColumnStatistics(statistics)
	return err
}

func parseStripeInfo(p *parser) (s StripeInfo) {
	fields := [...]*int64{&s.offset, &s.indexLength, &s.dataLength, &s.footerLength, &s.Rows}
	p.each(func() {
		if int(p.field) <= len(fields) {
			*fields[p.field-1] = p.size()
		}
	})
	return s
}

// layOutStripes checks that the stripes lie in order within the file, and
// counts their rows and row groups.
func (f *Footer) layOutStripes(contentEnd int64) error {
	end := int64(0)
	for i := range f.Stripes {
		s := &f.Stripes[i]
		if s.offset < end {
			return corrupt("stripe %d overlaps the one before it", i)
		}
		if end = s.offset + s.indexLength + s.dataLength + s.footerLength; end > contentEnd {
			return corrupt("stripe %d reaches beyond the file's data", i)
		}
		s.FirstRow, s.Groups = f.Rows, int(min(s.Rows, 1))
		if f.Stride > 0 && s.indexLength > 0 {
			s.Groups = int((s.Rows + int64(f.Stride) - 1) / int64(f.Stride))
		}
		if s.Rows > math.MaxInt32 || int64(s.Groups) > 1+1024*s.indexLength {
			return corrupt("stripe %d claims %d rows", i, s.Rows)
		}
		f.Rows += s.Rows
	}
	return nil
}

func (f *Footer) parseStripeStatistics(b []byte) (err error) {
	var stripes [][][]byte
	p := parser{rest: b}
	for len(stripes) <= len(f.Stripes) && p.next() {
		if p.field != 1 {
			continue
		}
		var columns [][]byte
		p.each(func() {
			if p.field == 1 && len(columns) <= len(f.columns) {
				columns = append(columns, p.bytes)
			}
		})
		stripes = append(stripes, columns)
	}
	if p.err != nil || len(stripes) != len(f.Stripes) {
		return p.err
	}
	for i, columns := range stripes {
		if len(columns) == len(f.columns) {
			if f.Stripes[i].Statistics, err = f.parseColumnStatistics(columns); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Footer) parseColumnStatistics(encoded [][]byte) (all []datafile.Statistics, err error) {
	all = make([]datafile.Statistics, len(f.columns))
	f.memory += int64(len(all)) * int64(unsafe.Sizeof(datafile.Statistics{}))
	for id, t := range f.columns {
		var b []byte
		if len(encoded) == len(all) {
			b = encoded[id]
		}
		if all[id], err = parseStatistics(b, t, f.origin); err != nil {
			return nil, err
		}
	}
	return all, nil
}
