// Package index finds rows by the values of some of their columns.
//
// A key is those values as bytes that compare as the values do. Sorted indexes rows that never
// change, such as a file's, and Versioned indexes rows that come and go, as in a memtable. Both
// know a row only by its number, and neither costs more for a key that has many dead rows.
package index

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// Each value of a key, and of a list, starts with a byte that says whether it is NULL. No
// value's bytes are a prefix of another's, so the next of these follows each.
const (
	endOfList = iota
	notNull
	null
	afterAll = 0xFF
)

const signBit = 1 << 63

// AppendValue appends one value of a key. Values that = calls equal have the same bytes, even
// numerics of different scales. NULL is the highest.
func AppendValue(dst []byte, t *types.Type, v types.Value) []byte {
	if v.IsNull() {
		return append(dst, null)
	}
	dst = append(dst, notNull)
	switch t.Kind {
	case types.Bool, types.Int1, types.Int2, types.Int4, types.Int8, types.Date, types.Time, types.Timestamp, types.TimestampTZ:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Int())^signBit)
	case types.Float4, types.Float8:
		return binary.BigEndian.AppendUint64(dst, FloatOrder(v.Float()))
	case types.Numeric:
		return appendNumeric(dst, v)
	case types.Text, types.Varchar, types.Bytea:
		return appendString(dst, v.Str())
	case types.UUID:
		return appendUUID(dst, v.Str())
	case types.Char:
		return appendString(dst, strings.TrimRight(v.Str(), " "))
	}
	// Like types.Compare, this goes by the text of a document that cannot be parsed.
	if t.HasSortKey() {
		if key, err := types.SortKey(*t, v); err == nil {
			t, v = new(types.SortKeyType(*t)), key
		}
	}
	if t.IsNested() {
		return appendList(dst, t, v.List())
	}
	return appendString(dst, v.Str())
}

// FloatOrder returns a number that is in PostgreSQL's order of floats: the zeros are equal, and NaN is highest.
func FloatOrder(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return math.MaxUint64
	case f < 0:
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | signBit
}

// appendString ends a string with 0 0, and writes a 0 within it as 0 1.
func appendString(dst []byte, s string) []byte {
	for {
		before, after, found := strings.Cut(s, "\x00")
		if dst = append(dst, before...); !found {
			return append(dst, 0, 0)
		}
		dst, s = append(dst, 0, 1), after
	}
}

func appendList(dst []byte, t *types.Type, parts []types.Value) []byte {
	for i, v := range parts {
		part := t.Elem
		if t.Kind == types.Struct {
			part = &t.Fields[i].Type
		} else if t.Kind == types.Map && i%2 == 0 {
			part = t.Key
		}
		dst = AppendValue(dst, part, v)
	}
	return append(dst, endOfList)
}

// appendNumeric writes the place of the first digit, and then the digits without their trailing
// zeros. A negative number has the complement of those bytes.
func appendNumeric(dst []byte, v types.Value) []byte {
	const zero, exponentOfOne = 0x80, 0xC0
	n, scale := v.Decimal()
	if n.Sign() == 0 {
		return append(dst, zero)
	}
	start, magnitude := len(dst), n.Abs()
	if dst = append(dst, 0); magnitude.HighBits() == 0 {
		dst = strconv.AppendUint(dst, magnitude.LowBits(), 10)
	} else {
		dst = magnitude.BigInt().Append(dst, 10)
	}
	dst[start] = byte(exponentOfOne + len(dst) - start - 1 - scale)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	dst = append(dst, 0)
	for i := start; n.Sign() < 0 && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

// digitsBelow counts, for each byte, the hexadecimal digits that are lower.
var digitsBelow = func() (counts [257]byte) {
	for c := range 256 {
		if counts[c+1] = counts[c]; '0' <= c && c <= '9' || 'a' <= c && c <= 'f' {
			counts[c+1]++
		}
	}
	return counts
}()

// appendUUID packs the canonical form into 16 bytes. Another writer's file may hold any text in
// its place. That is written as the uuid next to it, the side that it lies on, and then the text.
func appendUUID(dst []byte, s string) []byte {
	const form, below, equal, above = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", 0, 1, 2
	var id [16]byte
	digits, side := 0, byte(equal)
	put := func(digit byte) {
		id[digits/2] |= digit << (4 - 4*(digits%2))
		digits++
	}
	for i := 0; i < len(form) && side == equal; i++ {
		switch {
		case i == len(s), form[i] == '-' && s[i] < '-':
			side = below
		case form[i] == '-' && s[i] == '-':
		case form[i] == '-', s[i] > 'f':
			side = above
		default:
			if put(digitsBelow[s[i]]); digitsBelow[s[i]] == digitsBelow[s[i]+1] {
				side = below
			}
		}
	}
	if side == equal && len(s) == len(form) {
		return append(append(dst, id[:]...), equal)
	}
	if side == equal {
		side = above
	}
	for side == above && digits < 2*len(id) {
		put(0xF)
	}
	return appendString(append(append(dst, id[:]...), side), s)
}

// Interval is the keys from Low up to, but without, High. If High is nil, it is the one key Low.
type Interval struct{ Low, High []byte }

// Holds reports whether a key is in the interval.
func (iv Interval) Holds(key []byte) bool {
	if iv.High == nil {
		return string(key) == string(iv.Low)
	}
	return string(key) >= string(iv.Low) && string(key) < string(iv.High)
}

// IntervalOf returns the keys of a span, in a key whose columns have those types. It appends
// their bytes to memory, which it returns too.
func IntervalOf(memory []byte, columns []*types.Type, span *catalog.Span) (Interval, []byte) {
	start, next := len(memory), len(span.Prefix)
	for i, v := range span.Prefix {
		memory = AppendValue(memory, columns[i], v)
	}
	prefix := memory[start:]
	if next == len(columns) {
		return Interval{Low: prefix}, memory
	}
	if low := &span.Low; !low.Value.IsNull() {
		if memory = AppendValue(memory, columns[next], low.Value); !low.Inclusive {
			memory = append(memory, afterAll)
		}
	}
	middle := len(memory)
	switch memory = append(memory, prefix...); {
	case !span.High.Value.IsNull():
		if memory = AppendValue(memory, columns[next], span.High.Value); span.High.Inclusive {
			memory = append(memory, afterAll)
		}
	case !span.Low.Value.IsNull():
		memory = append(memory, null)
	default:
		memory = append(memory, afterAll)
	}
	return Interval{memory[start:middle], memory[middle:]}, memory
}
