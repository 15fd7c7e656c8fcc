package copyio

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"time"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const (
	// maxLineBytes is the limit on one line, or one binary tuple.
	maxLineBytes = 128 << 20
	// blockBytes is how much input makes a batch.
	blockBytes = 1 << 20
	// maxWorkers is the most blocks that are converted at once.
	maxWorkers = 8
)

// record is where one row lies in a block, and its line number.
type record struct {
	start, end int32
	line       int64
}

// block is a run of whole records, and what became of them.
type block struct {
	data    []byte
	records []record
	// header says that the first record is no row.
	header    bool
	converter *converter

	// done is closed when batch and err are set.
	done  chan struct{}
	batch types.Batch
	err   error
}

// Reader turns the data of a COPY FROM into batches.
//
// Next reads the source and finds the ends of lines, which only a pass from
// the start can do. Each block of lines is then converted on a goroutine of its
// own, a few blocks ahead of the caller, and handed over in order. Those
// goroutines never touch the source and end by themselves, so a Reader can
// simply be dropped.
type Reader struct {
	// Reserve, unless it is nil, is asked for the memory of a long line before that is read.
	Reserve func(bytes int64) error

	src      io.Reader
	layout   *layout
	splitter splitter

	blockBytes, maxLineBytes int

	// rest is the start of a record that the last block did not hold whole.
	rest []byte
	// line is the number of lines before rest.
	line int64
	// end is what follows the queue: nil while there is more to read, then io.EOF or an error.
	end error

	queue       []*block
	queuedBytes int
	current     *block
	spare       *block
}

// NewReader returns a reader of rows for those columns. Errors name table. now is the start of the transaction.
func NewReader(src io.Reader, table string, columns []types.Field, o Options, zone *time.Location, now time.Time) *Reader {
	r := &Reader{
		src: src, blockBytes: blockBytes, maxLineBytes: maxLineBytes,
		splitter: &lineSplitter{csv: o.format == formatCSV, quote: o.quote, escape: o.escape},
		layout: &layout{
			Options: o, table: table, columns: columns, zone: zone, now: now,
			neverNull: marked(columns, o.forceNotNull), nullIfQuoted: marked(columns, o.forceNull),
		},
	}
	if o.Binary() {
		r.splitter = &tupleSplitter{columns: len(columns)}
	}
	return r
}

// Next returns the next rows, at least one. It returns io.EOF only after it
// has read the source to its end, past any end marker.
func (r *Reader) Next() (types.Batch, error) {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	for {
		r.spare, r.current = r.current, nil
		for r.end == nil && r.queuedBytes <= workers*r.blockBytes {
			r.enqueue()
		}
		if len(r.queue) == 0 {
			return types.Batch{}, r.end
		}
		b := r.queue[0]
		r.queue, r.queuedBytes = slices.Delete(r.queue, 0, 1), r.queuedBytes-len(b.data)
		<-b.done
		if b.err != nil {
			r.queue, r.end = nil, b.err
			return types.Batch{}, b.err
		}
		if r.current = b; b.batch.Rows > 0 {
			return b.batch, nil
		}
	}
}

// Where returns the context of an error about a row of the last batch.
func (r *Reader) Where(row int) string {
	b := r.current
	if b.header {
		row++
	}
	at := b.records[row]
	line := b.data[at.start:at.end]
	if c := r.layout.charset; c != nil {
		line, _ = c.decode(nil, line)
	}
	return r.layout.whereLine(at.line, line)
}

// enqueue reads one block and starts its conversion.
func (r *Reader) enqueue() {
	b := &block{header: r.layout.header && r.line == 0, done: make(chan struct{})}
	if r.spare != nil {
		b.data, b.records, b.converter = r.spare.data[:0], r.spare.records[:0], r.spare.converter
		r.spare = nil
	}
	b.data = append(b.data, r.rest...)
	for r.end == nil && len(b.records) == 0 {
		// Doubling keeps the repeated search for a long line's end linear.
		eof, err := r.fill(b, min(max(r.blockBytes, 2*len(b.data)), r.maxLineBytes))
		if err != nil {
			r.end = located(err, r.layout.where(r.line+1))
			return
		}
		r.end = r.cutRecords(b, eof)
	}
	if len(b.records) > 0 {
		if first := b.records[0]; b.header && !r.layout.matchHeader {
			r.layout.headings = r.layout.labels(b.data[first.start:first.end])
		}
		r.queue, r.queuedBytes = append(r.queue, b), r.queuedBytes+len(b.data)
		go r.layout.convert(b)
	}
}

// fill reads until the block holds size bytes, growing it only as they arrive.
func (r *Reader) fill(b *block, size int) (eof bool, err error) {
	if size > 2*r.blockBytes && r.Reserve != nil {
		// The line becomes a value, and that a part of a file.
		if err := r.Reserve(3 * int64(size)); err != nil {
			return false, err
		}
	}
	for len(b.data) < size {
		if len(b.data) == cap(b.data) {
			b.data = slices.Grow(b.data, min(max(3*len(b.data), 16<<10), size-len(b.data)))
		}
		n, err := r.src.Read(b.data[len(b.data):min(cap(b.data), size)])
		b.data = b.data[:len(b.data)+n]
		if errors.Is(err, io.EOF) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// cutRecords finds the block's whole records. It returns nil if more may follow.
func (r *Reader) cutRecords(b *block, eof bool) error {
	for at := 0; ; {
		c, err := r.splitter.split(b.data[at:], eof)
		if errors.Is(err, errShort) {
			if len(b.data)-at >= r.maxLineBytes {
				return located(r.tooLong(), r.layout.where(r.line+1))
			}
			// A block without a record goes on growing, and needs no copy of itself.
			if r.rest = r.rest[:0]; len(b.records) > 0 {
				r.rest = append(r.rest, b.data[at:]...)
			}
			return nil
		}
		r.line += int64(1 + c.breaks)
		if err != nil {
			return located(err, r.layout.where(r.line))
		}
		// HEADER MATCH must see even a header that is missing.
		if !c.last || c.end > c.start || r.line == 1 && r.layout.matchHeader {
			b.records = append(b.records, record{int32(at + c.start), int32(at + c.end), r.line})
		}
		if c.last {
			return r.drain(eof)
		}
		at += c.next
	}
}

// drain discards what follows the end marker; the client may yet fail the COPY.
func (r *Reader) drain(eof bool) error {
	if !eof {
		if _, err := io.Copy(io.Discard, r.src); err != nil {
			return located(err, r.layout.where(r.line))
		}
	}
	return io.EOF
}

func (r *Reader) tooLong() error {
	err := sqlerr.New(sqlerr.ProgramLimitExceeded, "COPY line is longer than the limit of %d bytes", r.maxLineBytes)
	if r.layout.format == formatCSV {
		return err.WithHint("A quoted field may lack its closing quote.")
	}
	return err
}
