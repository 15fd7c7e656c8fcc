package types

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/sql/sqlerr"
)

// Builder makes arrays of one type. An append that fails adds nothing.
type Builder struct {
	// Now is the start of the transaction, if a text may say "now" or "today".
	Now time.Time

	t      Type
	layout arrow.DataType
	// width is the bytes in a value, or 0 if that varies. Until Finish, a boolean takes one.
	width int
	rows  int
	// nulls lists the rows that are NULL, in order.
	nulls []int32
	data  []byte
	// offsets index data, or the first of parts. They start with 0.
	offsets []int32
	parts   []*Builder
	// lastSize is how long data grew in the last array.
	lastSize int
	// grows lets an elastic type take the scale that the values need.
	grows bool
}

// NewBuilder returns an empty builder.
func NewBuilder(t Type) *Builder {
	b := &Builder{t: t, layout: t.Arrow()}
	if fixed, ok := b.layout.(arrow.FixedWidthDataType); ok {
		b.width = (fixed.BitWidth() + 7) / 8
	} else if t.Kind != Struct {
		b.offsets = []int32{0}
	}
	t.mapParts(func(_ int, part Type) Type {
		b.parts = append(b.parts, NewBuilder(part))
		return part
	})
	return b
}

// Len returns the number of values since the last Finish.
func (b *Builder) Len() int { return b.rows }

// AppendNull adds a NULL.
func (b *Builder) AppendNull() {
	b.nulls = append(b.nulls, int32(b.rows))
	switch {
	case b.width > 0:
		b.appendFixed(0, 0)
		return
	case b.t.Kind == Struct:
		for _, part := range b.parts {
			part.AppendNull()
		}
	default:
		b.offsets = append(b.offsets, b.offsets[b.rows])
	}
	b.rows++
}

// Append copies a value of the builder's type. It brings a numeric to the
// type's scale as an assignment does.
func (b *Builder) Append(v Value) error {
	if b.grows {
		if err := b.makeRoom(v); err != nil {
			return err
		}
	}
	switch kind := b.t.Kind; {
	case v.IsNull():
		b.AppendNull()
	case kind == Numeric:
		n, err := b.t.fitNumber(numberOf(v), false)
		if err != nil {
			return err
		}
		b.appendNumber(n)
	case kind == Float4:
		b.appendFixed(int64(math.Float32bits(float32(v.Float()))), 0)
	case kind == Interval:
		s := v.Interval()
		b.appendFixed(int64(s.Days)<<32|int64(uint32(s.Months)), s.Micros)
	case b.width > 0:
		b.appendFixed(v.lo, 0)
	case kind >= Array:
		return b.appendParts(v.List())
	case kind == Char && !b.t.KeepsSpaces():
		return b.appendString(strings.TrimRight(v.Str(), " "))
	default:
		return b.appendString(v.Str())
	}
	return nil
}

// AppendText adds what ParseText would read. It keeps no reference to text.
func (b *Builder) AppendText(text []byte, zone *time.Location) error {
	s := alias(text)
	// What reads as a number needs no check of its encoding.
	switch b.t.Kind {
	case Int1, Int2, Int4, Int8:
		if i, err := parseInt(b.t.Kind, s); err == nil {
			b.appendFixed(i, 0)
			return nil
		}
	case Numeric:
		digits := b.t.digitLimit()
		if b.grows {
			digits = int(b.t.Whole + b.t.Scale)
		}
		if written, err := parseNumeral(s); err == nil {
			if n, exact, ok := written.round(int(b.t.Scale)); ok && exact && n.fits(digits) {
				b.appendNumber(n)
				return nil
			}
		}
	case Text:
		if err := CheckEncoding(s); err != nil {
			return err
		}
		return b.appendString(s)
	}
	v, err := ParseTextAt(b.t, s, zone, b.Now)
	if err != nil {
		return err
	}
	return b.Append(v)
}

func (b *Builder) appendNumber(n number) {
	unscaled := n.signed(n.negative)
	b.appendFixed(int64(unscaled.LowBits()), unscaled.HighBits())
}

// reserve guesses that an array will be as long as the last.
func (b *Builder) reserve() {
	if b.data == nil {
		b.data = make([]byte, 0, max(b.lastSize, 16))
	}
}

func (b *Builder) appendFixed(lo, hi int64) {
	b.reserve()
	switch order := binary.LittleEndian; b.width {
	case 1:
		b.data = append(b.data, byte(lo))
	case 2:
		b.data = order.AppendUint16(b.data, uint16(lo))
	case 4:
		b.data = order.AppendUint32(b.data, uint32(lo))
	case 8:
		b.data = order.AppendUint64(b.data, uint64(lo))
	default:
		b.data = order.AppendUint64(order.AppendUint64(b.data, uint64(lo)), uint64(hi))
	}
	b.rows++
}

func columnTooLarge() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "a column of one batch of rows exceeds 2 GB")
}

func (b *Builder) appendString(s string) error {
	if len(b.data)+len(s) > math.MaxInt32 {
		return columnTooLarge()
	}
	b.reserve()
	b.data = append(b.data, s...)
	b.offsets = append(b.offsets, int32(len(b.data)))
	b.rows++
	return nil
}

func (b *Builder) appendParts(values []Value) error {
	if b.t.Kind == Struct && len(values) != len(b.parts) || b.t.Kind == Map && len(values)%2 != 0 {
		return sqlerr.New(sqlerr.InternalError, "%d values do not make a %s", len(values), b.t.String())
	}
	for i, v := range values {
		err := b.parts[i%len(b.parts)].Append(v)
		if b.t.Kind == Map && i%2 == 0 && v.IsNull() {
			err = nullKey()
		}
		if err != nil {
			b.truncate(b.rows)
			return err
		}
	}
	if b.t.Kind != Struct {
		b.offsets = append(b.offsets, int32(b.parts[0].rows))
	}
	b.rows++
	return nil
}

// truncate forgets all but the first rows, and any row that is half built.
func (b *Builder) truncate(rows int) {
	b.rows = rows
	for len(b.nulls) > 0 && int(b.nulls[len(b.nulls)-1]) >= rows {
		b.nulls = b.nulls[:len(b.nulls)-1]
	}
	end := rows * max(b.width, 1)
	if b.offsets != nil {
		b.offsets, end = b.offsets[:rows+1], int(b.offsets[rows])
	}
	if !b.t.IsNested() {
		b.data = b.data[:end]
	}
	for _, part := range b.parts {
		part.truncate(end)
	}
}

// Finish returns the values as an array, and empties the builder.
func (b *Builder) Finish() arrow.Array { return array.MakeFromData(b.finish(false)) }

// FinishCopy is Finish for a builder that makes many arrays: it keeps its own
// memory for the next, and gives each array no more than it needs.
func (b *Builder) FinishCopy() arrow.Array { return array.MakeFromData(b.finish(true)) }

func (b *Builder) finish(keep bool) arrow.ArrayData {
	values, offsets := b.data, b.offsets
	if b.data, b.lastSize = nil, len(values); keep {
		b.data, values, offsets = values[:0], slices.Clone(values), slices.Clone(offsets)
	}
	buffers := []*memory.Buffer{nil}
	if len(b.nulls) > 0 {
		valid := newBitmap(b.rows)
		bitutil.SetBitsTo(valid, 0, int64(b.rows), true)
		for _, row := range b.nulls {
			bitutil.ClearBit(valid, int(row))
		}
		buffers[0] = memory.NewBufferBytes(valid)
	}
	if b.offsets != nil {
		buffers = append(buffers, offsetBuffer(offsets))
		if b.offsets = b.offsets[:1]; !keep {
			b.offsets = make([]int32, 1, len(offsets))
		}
	}
	if b.t.Kind == Bool {
		bits := newBitmap(b.rows)
		for row, set := range values {
			bitutil.SetBitTo(bits, row, set != 0)
		}
		buffers = append(buffers, memory.NewBufferBytes(bits))
	} else if !b.t.IsNested() {
		buffers = append(buffers, memory.NewBufferBytes(values))
	}
	var children []arrow.ArrayData
	for _, part := range b.parts {
		children = append(children, part.finish(keep))
	}
	if m, ok := b.layout.(*arrow.MapType); ok {
		children = []arrow.ArrayData{array.NewData(m.Elem(), children[0].Len(), []*memory.Buffer{nil}, children, 0, 0)}
	}
	data := array.NewData(b.layout, b.rows, buffers, children, len(b.nulls), 0)
	b.rows, b.nulls = 0, b.nulls[:0]
	return data
}

func newBitmap(bits int) []byte { return make([]byte, (bits+7)/8) }

func offsetBuffer(offsets []int32) *memory.Buffer {
	return memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets))
}

// Repeat returns an array of n copies of a value.
func Repeat(t Type, v Value, n int) (arrow.Array, error) {
	b := NewBuilder(t)
	if err := b.Append(v); err != nil {
		return nil, err
	}
	one := b.Finish()
	if n*int(arrayBytes(one.Data(), 0, 1)) > math.MaxInt32 {
		return nil, columnTooLarge()
	}
	return Take(one, make([]int32, n)), nil
}
