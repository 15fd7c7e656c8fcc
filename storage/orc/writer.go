package orc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/storage/datafile"
)

// WriterOptions are a file's settings. A zero size or rate takes its default.
type WriterOptions struct {
	Compression Compression
	// StripeSize is the buffered bytes at which a stripe ends: 64 MiB.
	StripeSize int64
	// Stride is the number of rows in a row group: 10,000.
	Stride int
	// GroupBytes is the size of its strings and lists at which a row group ends early: 16 MiB.
	// That ends its stripe too, since only the last may be short.
	GroupBytes int64
	// BlockSize is the most bytes that are compressed as one chunk: 64 KiB.
	BlockSize int
	// BloomColumns are the ids of the columns that get bloom filters. Booleans
	// and nested types have no use for them, and get none.
	BloomColumns []int
	// BloomFPP is the filters' rate of false positives: 0.05.
	BloomFPP float64
}

const (
	maxStride = 1 << 24
	// maxStripeExtent ends a stripe that compresses so well that, once decoded,
	// a column's bytes or values might outgrow Arrow's offsets.
	maxStripeExtent = 1 << 28
	// maxWriteRows is the most rows encoded between looks at the stripe's size.
	maxWriteRows = 8192
)

func (o WriterOptions) withDefaults() (WriterOptions, error) {
	o.StripeSize = cmp.Or(o.StripeSize, 64<<20)
	o.Stride = cmp.Or(o.Stride, 10_000)
	o.GroupBytes = cmp.Or(o.GroupBytes, 16<<20)
	o.BlockSize = cmp.Or(o.BlockSize, 64<<10)
	o.BloomFPP = cmp.Or(o.BloomFPP, 0.05)
	switch {
	case !o.Compression.writable():
		return o, causedBy(errUnsupported, "writing with compression kind %d", uint8(o.Compression))
	case o.StripeSize < 0:
		return o, fmt.Errorf("orc: stripe size %d is negative", o.StripeSize)
	case o.Stride < 0 || o.Stride > maxStride:
		return o, fmt.Errorf("orc: row index stride %d is not from 1 to %d", o.Stride, maxStride)
	case o.BlockSize < 0 || o.BlockSize > maxBlockSize:
		return o, fmt.Errorf("orc: block size %d is not from 1 to %d", o.BlockSize, maxBlockSize)
	case math.IsNaN(o.BloomFPP) || o.BloomFPP < 1e-9 || o.BloomFPP >= 1:
		return o, fmt.Errorf("orc: bloom filter false-positive rate %v is not from 1e-9 to below 1", o.BloomFPP)
	}
	return o, nil
}

// Writer writes one file, holding a stripe in memory at a time. It is not safe
// for concurrent use. After a failure to encode or write, every call fails.
type Writer struct {
	out     io.Writer
	options WriterOptions
	framing framing
	columns []columnWriter // by id
	err     error

	unwritten []byte // small pieces, gathered into one write
	size      int64  // of the file, with what is unwritten

	rows, stripeRows int64
	groupRows        int
	groupBytes       int64 // of strings and lists, once decoded
	stripeEnds       []int64
	stripes          message // as fields of the footer
	stripeStatistics message
	metadata         map[string][]byte

	zone        zoneSet // of the stripe
	zoneChanges int
}

var errClosed = errors.New("orc: the writer is closed")

// NewWriter starts a file. It writes nothing until a stripe ends.
func NewWriter(out io.Writer, schema *Type, options WriterOptions) (*Writer, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	if err := schema.check(0); err != nil {
		return nil, fmt.Errorf("orc: %w", err)
	}
	types := schema.clone().Number()
	w := &Writer{
		out: out, options: options, framing: framing{options.Compression, options.BlockSize},
		columns: make([]columnWriter, len(types)), zone: utc,
		unwritten: append(make([]byte, 0, 2048), magic...), size: int64(len(magic)),
	}
	for id, t := range types {
		if t.Kind == Geometry || t.Kind == Geography {
			return nil, causedBy(errUnsupported, "writing the type %s", t)
		}
		w.columns[id].init(t, w.framing, w.columns)
	}
	for _, id := range options.BloomColumns {
		if id < 0 || id >= len(types) {
			return nil, fmt.Errorf("orc: no column %d for a bloom filter", id)
		}
		w.columns[id].bloom = ownOrigin.trustsBloom(types[id].Kind)
	}
	return w, nil
}

// Schema returns the file's schema, with its ids. It must not be changed.
func (w *Writer) Schema() *Type { return w.columns[0].Type }

// Write adds rows: an array for each field of the root, or a single array if
// the root is not a struct. Any timestamp may be an ExactTimestamp. The arrays
// are not kept.
func (w *Writer) Write(columns []arrow.Array) error {
	if w.err != nil {
		return w.err
	}
	root := &w.columns[0]
	targets := root.children
	if root.Kind != Struct {
		targets = []*columnWriter{root}
	}
	if len(columns) != len(targets) || len(columns) == 0 {
		return fmt.Errorf("orc: %d arrays for %d columns", len(columns), len(targets))
	}
	rows := columns[0].Len()
	for i, column := range columns {
		if column.Len() != rows {
			return fmt.Errorf("orc: array %d has %d rows, and the first has %d", i, column.Len(), rows)
		}
		if !accepts(targets[i].Type, column.DataType()) {
			return fmt.Errorf("orc: array %d is %s, which is not the layout of %s", i, column.DataType(), targets[i].Type)
		}
	}
	space := workspaces.Get().(*workspace)
	defer workspaces.Put(space)
	for start := 0; start < rows && w.err == nil; {
		n := min(rows-start, w.options.Stride-w.groupRows, maxWriteRows)
		for n > 1 && w.groupBytes+variableBytes(columns, start, start+n) > w.options.GroupBytes {
			n /= 2
		}
		n = w.chooseZone(targets, columns, start, n)
		w.groupBytes += variableBytes(columns, start, start+n)
		space.zone = w.zone
		if root.Kind == Struct {
			root.group.count += int64(n)
		}
		for i, column := range columns {
			if w.err = targets[i].write(column.Data(), []span{{start, start + n}}, 0, space); w.err != nil {
				return w.err
			}
		}
		start, w.stripeRows, w.groupRows = start+n, w.stripeRows+int64(n), w.groupRows+n
		wide := w.groupBytes >= w.options.GroupBytes
		if w.groupRows == w.options.Stride {
			w.endGroup()
		}
		if extent := w.extent(); extent > maxBytes {
			w.err = causedBy(errTooLarge, "a column takes %d bytes or elements within a few rows", extent)
		} else if wide || extent >= maxStripeExtent || w.Buffered() >= w.options.StripeSize {
			w.endStripe()
			w.drain()
		}
	}
	return w.err
}

// variableBytes returns about how much the strings and lists in some rows take in memory.
func variableBytes(columns []arrow.Array, start, end int) (bytes int64) {
	for _, column := range columns {
		bytes += variableBytesOf(column.Data(), start, end)
	}
	return bytes
}

func variableBytesOf(data arrow.ArrayData, start, end int) (bytes int64) {
	if start == end {
		return 0
	}
	start, end = start+data.Offset(), end+data.Offset()
	switch data.DataType().ID() {
	case arrow.STRING, arrow.BINARY:
		offsets := buffer[int32](data, 1)
		return int64(offsets[end] - offsets[start])
	case arrow.LIST, arrow.MAP:
		const perElement = 8
		offsets := buffer[int32](data, 1)
		start, end = int(offsets[start]), int(offsets[end])
		bytes = perElement * int64(end-start)
	}
	for _, child := range data.Children() {
		bytes += variableBytesOf(child, start, end)
	}
	return bytes
}

// extent returns the most values, or bytes of strings, in a column of the stripe.
func (w *Writer) extent() int64 {
	most := w.stripeRows
	for i := range w.columns {
		c := &w.columns[i]
		most = max(most, c.slots)
		if c.Kind.isString() {
			most = max(most, c.stripe.sum.Int+c.group.sum.Int)
		}
	}
	return most
}

// accepts reports whether layout is one of t's. Field names do not matter.
func accepts(t *Type, layout arrow.DataType) bool {
	var parts []arrow.Field
	switch layout := layout.(type) {
	case *arrow.TimestampType:
		return t.Kind.isTimestamp() && layout.Unit == arrow.Microsecond
	case *arrow.FixedSizeBinaryType:
		return t.Kind.isTimestamp() && arrow.TypeEqual(layout, ExactTimestamp)
	case *arrow.Decimal128Type:
		return t.Kind == Decimal && t.Precision > maxNarrowDigits && int(layout.Scale) == t.Scale
	case *arrow.MapType:
		return t.Kind == Map && accepts(t.Children[0], layout.KeyType()) && accepts(t.Children[1], layout.ItemType())
	case *arrow.ListType:
		return t.Kind == List && accepts(t.Children[0], layout.Elem())
	case *arrow.StructType:
		parts = layout.Fields()
	default:
		return !t.Kind.isNested() && layout.ID() == t.Arrow(false).ID()
	}
	if t.Kind == Union && len(parts) > 0 && parts[0].Type.ID() == arrow.INT8 {
		parts = parts[1:]
	} else if t.Kind != Struct {
		return false
	}
	for i, part := range parts {
		if i >= len(t.Children) || !accepts(t.Children[i], part.Type) {
			return false
		}
	}
	return len(parts) == len(t.Children)
}

// Buffered estimates the memory that the unfinished stripe holds.
func (w *Writer) Buffered() (size int64) {
	for i := range w.columns {
		size += w.columns[i].size()
	}
	return size
}

// Flush ends the current stripe, if it has rows, and frees its memory. A small
// stripe may reach the underlying writer only with the next, or at Close.
func (w *Writer) Flush() error {
	if w.err == nil {
		w.endStripe()
	}
	return w.err
}

// StripeEnds returns how many rows the file held at the end of each finished
// stripe. A stripe that ends during a Write ends with a row of that call, or
// with the one before them.
func (w *Writer) StripeEnds() []int64 { return w.stripeEnds }

// SetMetadata sets an item of user metadata, at any time before Close.
func (w *Writer) SetMetadata(key string, value []byte) {
	if w.metadata == nil {
		w.metadata = map[string][]byte{}
	}
	w.metadata[key] = append([]byte{}, value...)
}

// Close ends the last stripe and writes the footer. It leaves the underlying
// writer open.
func (w *Writer) Close() error {
	if err := w.Flush(); err != nil {
		return err
	}
	w.writeTail()
	if w.drain(); w.err != nil {
		return w.err
	}
	w.err = errClosed
	return nil
}

// Size returns the bytes of the finished stripes or, after Close, of the file.
func (w *Writer) Size() int64 { return w.size }

// Statistics returns the statistics of the finished stripes by column id, just
// as a reader of the file will see them.
func (w *Writer) Statistics() []datafile.Statistics {
	all := make([]datafile.Statistics, len(w.columns))
	var m message
	for id := range w.columns {
		c := &w.columns[id]
		m = c.file.marshal(m[:0], c.Type)
		all[id], _ = parseStatistics(m, c.Type, ownOrigin) // what was just marshalled is well-formed
	}
	return all
}
