// Package index finds rows by the values of some of their columns.
//
// A key is those values as bytes that compare as the values do. Sorted indexes rows that never
// change, such as a file's, and Versioned indexes rows that come and go, as in a memtable. Both
// know a row only by its number, and neither costs more for a key that has many dead rows.
package index

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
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
		return appendInt(dst, v.Int())
	case types.Float4, types.Float8:
		return binary.BigEndian.AppendUint64(dst, manifest.FloatKey(v.Float()))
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

// appender is AppendValue for the rows of an array, but quicker for the commonest keys.
func appender(t *types.Type, values arrow.Array) func(dst []byte, row int) []byte {
	if values.NullN() == 0 && t.Kind != types.Numeric {
		switch typed := values.(type) {
		case *array.Int32:
			return func(dst []byte, row int) []byte { return appendInt(append(dst, notNull), int64(typed.Value(row))) }
		case *array.Int64:
			return func(dst []byte, row int) []byte { return appendInt(append(dst, notNull), typed.Value(row)) }
		case *array.String:
			return func(dst []byte, row int) []byte { return AppendValue(dst, t, types.NewString(typed.Value(row))) }
		}
	}
	return func(dst []byte, row int) []byte { return AppendValue(dst, t, types.ValueAt(*t, values, row)) }
}

func appendInt(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)^signBit)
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

const (
	uuidForm  = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	hexDigits = "0123456789abcdef"
	noDigit   = 0x10
)

// A uuid's 16 bytes are followed by where the text lies beside that uuid.
const (
	belowUUID = iota
	atUUID
	aboveUUID
)

// digitOf has the value of each hexadecimal digit, and for other bytes noDigit.
var digitOf = func() (values [256]byte) {
	for c := range values {
		values[c] = noDigit
	}
	for i := range len(hexDigits) {
		values[hexDigits[i]] = byte(i)
	}
	return values
}()

// appendUUID packs the canonical form into 16 bytes.
func appendUUID(dst []byte, s string) []byte {
	if len(s) == len(uuidForm) && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' {
		var id [17]byte
		var all byte
		for i, at := range [16]uint8{0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34} {
			high, low := digitOf[s[at]], digitOf[s[at+1]]
			id[i], all = high<<4|low, all|high|low
		}
		if id[16] = atUUID; all&noDigit == 0 {
			return append(dst, id[:]...)
		}
	}
	return appendString(appendNearestUUID(dst, s), s)
}

// appendNearestUUID places other text, which another writer's file may hold, among the uuids.
func appendNearestUUID(dst []byte, s string) []byte {
	digits, side := make([]byte, 0, 32), byte(atUUID)
	for i := 0; side == atUUID; i++ {
		switch {
		case i == len(uuidForm):
			side = aboveUUID
		case i == len(s), uuidForm[i] == '-' && s[i] < '-':
			side = belowUUID
		case uuidForm[i] == '-' && s[i] == '-':
		case uuidForm[i] == '-', s[i] > 'f':
			side = aboveUUID
		default:
			digit, exact := slices.BinarySearch([]byte(hexDigits), s[i])
			if digits = append(digits, byte(digit)); !exact {
				side = belowUUID
			}
		}
	}
	for side == aboveUUID && len(digits) < cap(digits) {
		digits = append(digits, 0xF)
	}
	for pair := range slices.Chunk(digits[:cap(digits)], 2) {
		dst = append(dst, pair[0]<<4|pair[1])
	}
	return append(dst, side)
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
