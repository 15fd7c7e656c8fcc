package orc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/storage/arena"
	"acidgate/storage/datafile"
	"acidgate/storage/orc/internal/rle"
)

// Selection is the part of a stripe that one Read decodes.
type Selection struct {
	// First and End select the row groups [First, End).
	First, End int
	// Rows, unless it is 0, narrows that to so many rows, which follow the first Skip. The
	// arrays may then be slices of longer ones.
	Skip, Rows int
	// Only, unless it is nil, lists the rows whose values are needed, in order. The others may then
	// have any value, and Lost may miss theirs. It does not go with Rows.
	Only []uint32
	// Columns are ids. Each is the root or has only structs above it, and is
	// read as NULL wherever one of those is.
	Columns []int
	// ExactTimestamps asks for ExactTimestamp in place of microseconds.
	ExactTimestamps bool
	// Indexed are those of Columns that come as a Dictionary with Uint8
	// indices, if the stripe has a dictionary of them that is so small.
	Indexed []int
	// Memory, unless it is nil, lends the arrays their memory.
	Memory *arena.Arena
	// Calendar, if stated, is that of a file of Java's writer that names none.
	Calendar datafile.Calendar
	// Lost, unless it is nil, gains the losses of the read. It may gain
	// InvalidUTF8 for a string in another row group of the stripe.
	Lost *datafile.Loss
}

// Read returns an array for each selected column. The file r is the one that
// the stripe was opened from.
func (s *Stripe) Read(r io.ReaderAt, selection Selection) ([]arrow.Array, error) {
	f := s.footer
	if err := s.check(selection); err != nil {
		return nil, err
	}
	d := decoders.Get().(*decoder)
	defer d.release()
	d.stripe, d.exact, d.memory = s, selection.ExactTimestamps, selection.Memory
	d.calendar, d.lost = cmp.Or(f.origin.calendar, selection.Calendar, f.origin.usual), 0
	d.stream.file, d.stream.framing = r, f.framing
	first, wanted, err := d.prepare(selection)
	if err == nil {
		err = d.fetched.load(r, wanted)
	}
	if err != nil {
		return nil, err
	}
	_, skipped := f.GroupRows(s.number, first, selection.First)
	_, rows := f.GroupRows(s.number, first, selection.End)
	if selection.Rows > 0 {
		skipped += int64(selection.Skip)
		rows = skipped + int64(selection.Rows)
	}

	arrays := make([]arrow.Array, len(selection.Columns))
	for i, id := range selection.Columns {
		data, err := d.selected(f.columns[id], int(skipped), int(rows), selection.Only, slices.Contains(selection.Indexed, id))
		if errors.Is(err, rle.ErrMalformed) {
			err = corrupt("%v", err)
		}
		if err != nil {
			return nil, fmt.Errorf("%w (stripe %d, column %d)", err, s.number, id)
		}
		if extra := int64(data.Len()) - (rows - skipped); extra > 0 {
			data = array.NewSliceData(data, extra, int64(data.Len()))
		}
		arrays[i] = array.MakeFromData(data)
	}
	if selection.Lost != nil {
		*selection.Lost |= d.lost
	}
	return arrays, nil
}

// Ranges returns the bytes that Read is likely to need for some columns of the row groups [first, end).
func (s *Stripe) Ranges(r io.ReaderAt, columns []int, first, end int) ([]datafile.Range, error) {
	selection := Selection{First: first, End: end, Columns: columns}
	if err := s.check(selection); err != nil {
		return nil, err
	}
	d := decoders.Get().(*decoder)
	defer d.release()
	d.stripe, d.stream.file = s, r
	_, wanted, err := d.prepare(selection)
	return rangesOf(wanted), err
}

func (s *Stripe) check(selection Selection) error {
	f := s.footer
	if selection.First < 0 || selection.First > selection.End || selection.End > s.info.Groups {
		return fmt.Errorf("orc: no row groups [%d, %d) among %d", selection.First, selection.End, s.info.Groups)
	}
	if _, all := f.GroupRows(s.number, selection.First, selection.End); selection.Skip < 0 || selection.Rows < 0 || int64(selection.Skip+selection.Rows) > all {
		return fmt.Errorf("orc: no %d rows after %d among %d", selection.Rows, selection.Skip, all)
	}
	for _, id := range selection.Columns {
		if !f.selectable(id) {
			return fmt.Errorf("orc: column %d does not exist, or is within a list, map or union", id)
		}
	}
	return nil
}

// decoder is the state of one Read. It decodes one stream at a time, each from
// start to end, so all of them share its buffers.
type decoder struct {
	stripe   *Stripe
	exact    bool
	calendar datafile.Calendar
	lost     datafile.Loss
	memory   *arena.Arena
	columns  []columnState // by id
	fetched  prefetch
	sparse   prefetch
	stream   streamReader
	scratch  [2][]int64
}

type columnState struct {
	needed bool
	starts [streamSecondary + 1]position
	// sparse says that only a few of its strings are wanted. Their stream is then not
	// prefetched, and data is what would have been.
	sparse bool
	data   extent
	// validity is kept, once decoded, for the sake of a struct's other fields.
	validity *validity
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func (d *decoder) release() {
	clear(d.columns)
	d.stripe, d.memory, d.stream.file, d.stream.chunks = nil, nil, nil, nil
	decoders.Put(d)
}

// prepare returns the selection's bytes, and the row group at which
// decoding starts: the first of the stripe, if there is no index to seek by.
func (d *decoder) prepare(selection Selection) (first int, _ []extent, err error) {
	s := d.stripe
	d.columns = resize(d.columns, len(s.columns))
	var ids []int
	var need func(t *Type, beneath bool)
	need = func(t *Type, beneath bool) {
		if !d.columns[t.ID].needed {
			d.columns[t.ID].needed, ids = true, append(ids, t.ID)
		}
		for i := 0; beneath && i < len(t.Children); i++ {
			need(t.Children[i], true)
		}
	}
	for _, id := range selection.Columns {
		need(s.footer.columns[id], true)
		d.columns[id].sparse = selection.Rows > 0 && s.footer.columns[id].Kind.isString() && s.columns[id].encoding&encodingDictionary == 0
		for t := s.footer.parents[id]; t != nil; t = s.footer.parents[t.ID] {
			need(t, false)
		}
	}
	if selection.First == selection.End {
		return selection.First, nil, nil
	}
	if selection.End-selection.First < s.info.Groups {
		if err := s.loadIndexes(d.stream.file, ids); err != nil {
			return 0, nil, err
		}
	}
	first = selection.First
	wanted, ok, err := d.seek(ids, first, selection.End)
	if err == nil && !ok {
		first = 0
		wanted, _, err = d.seek(ids, 0, s.info.Groups)
	}
	return first, wanted, err
}

func (d *decoder) seek(ids []int, first, end int) (wanted []extent, ok bool, err error) {
	for _, id := range ids {
		starts := &d.columns[id].starts
		clear(starts[:])
		if wanted, ok, err = d.stripe.seek(id, first, end, starts, wanted); !ok {
			return nil, false, err
		}
		if state, n := &d.columns[id], len(wanted); state.sparse {
			// The stream of lengths comes last, after that of the bytes.
			state.data, wanted[n-2] = wanted[n-2], extent{}
		}
		if c := &d.stripe.columns[id]; c.lacksDictionary() {
			wanted = append(wanted, c.streams[streamLength], c.streams[streamDictionary])
		}
	}
	return wanted, true, nil
}

// selected decodes a column's first rows. It may leave out all those that are skipped.
func (d *decoder) selected(t *Type, skipped, rows int, only []uint32, indexed bool) (arrow.ArrayData, error) {
	parent, err := d.inherited(t, rows)
	if err != nil {
		return nil, err
	}
	indexed = indexed && d.stripe.IndexedEntries(t.ID) > 0
	if only != nil && skipped == 0 && len(only) <= rows/pickedShare {
		if data, err := d.picked(t, parent, only, indexed); data != nil || err != nil {
			return data, err
		}
	}
	if indexed {
		return d.indexed(t, parent)
	}
	if !t.Kind.isString() {
		return d.column(t, parent)
	}
	v, err := d.validity(t, parent)
	if err != nil {
		return nil, err
	}
	rest := v.after(skipped)
	return d.strings(t, rest, v.values-rest.values)
}

// inherited returns the rows in which no struct above t is NULL.
func (d *decoder) inherited(t *Type, rows int) (validity, error) {
	parent := d.stripe.footer.parents[t.ID]
	if parent == nil {
		return allValid(rows), nil
	}
	above, err := d.inherited(parent, rows)
	if err != nil {
		return above, err
	}
	return d.validity(parent, above)
}

// open returns a column's stream, at the byte where the selection starts.
func (d *decoder) open(t *Type, kind streamKind) (*rle.Input, position, error) {
	start, e := d.columns[t.ID].starts[kind], d.stripe.columns[t.ID].streams[kind]
	e.start += start.offset
	in := d.stream.open(e, d.fetched.from(e))
	_, err := in.Take(start.within)
	return in, start, err
}

// openInts returns a stream of integers, and how many to skip. It has seen
// enough bytes for count of them, so a damaged file cannot ask for any memory.
func (d *decoder) openInts(t *Type, kind streamKind, count int) (in *rle.Input, skip int, err error) {
	in, start, err := d.open(t, kind)
	if err != nil {
		return nil, 0, err
	}
	return in, start.values, in.Need(rle.MinIntBytes(count))
}

func (d *decoder) intFormat(t *Type, signed bool) rle.IntFormat {
	return rle.IntFormat{V2: d.stripe.columns[t.ID].encoding&encodingV2 != 0, Signed: signed}
}

// ints decodes count integers into the start of the slice that room returns.
func (d *decoder) ints(t *Type, kind streamKind, signed bool, count int, room func() []int64) ([]int64, error) {
	if count == 0 {
		return room(), nil
	}
	in, skip, err := d.openInts(t, kind, count)
	if err != nil {
		return nil, err
	}
	dst := room()
	return dst, d.intFormat(t, signed).Decode(in, skip, dst[:count])
}

// scratchInts decodes count integers into one of the decoder's buffers.
func (d *decoder) scratchInts(buffer int, t *Type, kind streamKind, signed bool, count int) (values []int64, err error) {
	d.scratch[buffer], err = d.ints(t, kind, signed, count, func() []int64 { return resize(d.scratch[buffer], count) })
	return d.scratch[buffer], err
}

func (d *decoder) bits(t *Type, kind streamKind, count int) ([]byte, error) {
	if count == 0 {
		return nil, nil
	}
	in, start, err := d.open(t, kind)
	if err != nil {
		return nil, err
	}
	return rle.DecodeBits(in, start.values, start.bits, count)
}

// bytes returns n bytes of a plain stream, after some that it skips. They are valid until the next is opened.
func (d *decoder) bytes(t *Type, kind streamKind, skip, n int) (b []byte, err error) {
	var in *rle.Input
	switch {
	case n == 0:
		return nil, nil
	case d.columns[t.ID].sparse:
		in, skip, err = d.openSparse(t, skip, n)
	default:
		in, _, err = d.open(t, kind)
	}
	// What is skipped may be most of a row group, so it is not held all at once.
	const step = 1 << 20
	for ; err == nil && skip > step; skip -= step {
		_, err = in.Take(step)
	}
	if err == nil {
		b, err = in.Take(skip + n)
	}
	if err != nil {
		return nil, err
	}
	return b[skip:], nil
}
