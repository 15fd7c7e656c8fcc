package orc

import (
	"math"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"acidgate/storage/datafile"
)

// maxBoundLength is the longest string that statistics hold in full.
const maxBoundLength = 1024

// statisticsField returns the field of ColumnStatistics that describes a kind,
// or 0 if none does.
func statisticsField(k Kind) protowire.Number {
	return [len(kinds)]protowire.Number{
		Byte: 2, Short: 2, Int: 2, Long: 2, Float: 3, Double: 3, String: 4, Varchar: 4, Char: 4,
		Boolean: 5, Decimal: 6, Date: 7, Binary: 8, Timestamp: 9, TimestampInstant: 9,
	}[k]
}

// tally gathers the statistics of a column being written.
type tally struct {
	count   int64
	hasNull bool
	bounded bool
	// low and high leave out NaN. A timestamp's are in milliseconds, and a
	// string's are cut just beyond maxBoundLength.
	low, high datafile.Value
	// sum adds up numbers, true booleans or the lengths of strings.
	sum      datafile.Value
	overflow bool
}

func (t *tally) include(k Kind, low, high datafile.Value) {
	if !t.bounded || compare(k, low, t.low) < 0 {
		t.low = low
	}
	if !t.bounded || compare(k, high, t.high) > 0 {
		t.high = high
	}
	t.bounded = true
}

func (t *tally) add(v datafile.Value) {
	sum := t.sum.Int + v.Int
	decimal := t.sum.Decimal.Add(v.Decimal) // a sum that wraps round is out of range too
	t.overflow = t.overflow || (sum^t.sum.Int)&(sum^v.Int) < 0 || !fitsDigits(decimal, maxDigits)
	t.sum = datafile.Value{Int: sum, Float: t.sum.Float + v.Float, Decimal: decimal}
}

// summarize returns the bounds and sum of some values, and whether the sum is
// sure to be exact.
func summarize(values []int64) (low, high, sum int64, exact bool) {
	low, high = values[0], values[0]
	for _, v := range values {
		low, high, sum = min(low, v), max(high, v), sum+v
	}
	limit := math.MaxInt64 / int64(len(values))
	return low, high, sum, low >= -limit && high <= limit
}

func (t *tally) merge(k Kind, other *tally) {
	t.count += other.count
	t.hasNull = t.hasNull || other.hasNull
	t.overflow = t.overflow || other.overflow
	t.add(other.sum)
	if other.bounded {
		t.include(k, other.low, other.high)
	}
}

func (t *tally) marshal(m message, column *Type) message {
	m = m.uint(1, uint64(t.count))
	if field := statisticsField(column.Kind); field != 0 {
		m = m.nested(field, func(m message) message { return t.marshalTyped(m, column) })
	}
	return m.uint(10, protowire.EncodeBool(t.hasNull))
}

func (t *tally) marshalTyped(m message, column *Type) message {
	k := column.Kind
	switch {
	case k == Boolean:
		return m.packed(1, []uint64{uint64(t.sum.Int)})
	case k == Binary:
		return m.signed(1, t.sum.Int)
	case t.count == 0:
		return m
	case k.isFloat() && !t.bounded:
		return m.float(1, math.NaN()).float(2, math.NaN()).float(3, math.NaN())
	case k.isFloat():
		// Some readers order -0 below 0, so a zero bound covers both.
		low, high := t.low.Float, t.high.Float
		if low == 0 {
			low = math.Copysign(0, -1)
		}
		if high == 0 {
			high = 0
		}
		return m.float(1, low).float(2, high).float(3, t.sum.Float)
	case k.isText():
		return t.marshalText(m)
	case k.isTimestamp():
		return m.signed(3, t.low.Int).signed(4, t.high.Int)
	case k == Decimal:
		m = m.bytes(1, appendDecimal(nil, t.low.Decimal, column.Scale)).bytes(2, appendDecimal(nil, t.high.Decimal, column.Scale))
		if !t.overflow {
			m = m.bytes(3, appendDecimal(nil, t.sum.Decimal, column.Scale))
		}
		return m
	}
	m = m.signed(1, t.low.Int).signed(2, t.high.Int)
	if k != Date && !t.overflow {
		m = m.signed(3, t.sum.Int)
	}
	return m
}

// marshalText writes a shortened bound twice: in the field that marks it as
// such, and as the minimum or maximum, without which readers older than that
// field would take the column for all NULL.
func (t *tally) marshalText(m message) message {
	low, high := t.low.Bytes, t.high.Bytes
	if len(low) > maxBoundLength {
		low = cutAtRune(low)
		m = m.text(4, low)
	}
	if len(high) > maxBoundLength {
		if high = successor(cutAtRune(high)); high == "" {
			return m.text(1, low).signed(3, t.sum.Int)
		}
		m = m.text(5, high)
	}
	return m.text(1, low).text(2, high).signed(3, t.sum.Int)
}

func cutAtRune(s string) string {
	n := maxBoundLength
	for !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// successor returns a string above all that start with prefix, or "" if there
// is none.
func successor(prefix string) string {
	for prefix != "" {
		r, size := utf8.DecodeLastRuneInString(prefix)
		prefix = prefix[:len(prefix)-size]
		for r++; r <= utf8.MaxRune; r++ {
			if utf8.ValidRune(r) {
				return prefix + string(r)
			}
		}
	}
	return ""
}
