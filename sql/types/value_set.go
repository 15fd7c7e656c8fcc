package types

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/decimal128"
)

// ValueSet finds a value among many, as Compare would. It is safe for concurrent use.
type ValueSet struct {
	// Least and Greatest are NULL if the set has no other value.
	Least, Greatest Value
	HasNull         bool
	// Digest is the same for two sets only if they were made of the same values.
	Digest [sha256.Size]byte

	t      Type
	values arrow.Array
	// slots is a hash table, at most half full, of each place in values plus one.
	slots []int32
}

// ValueSetBytes is the most that a ValueSet takes for each value, beside its array.
const ValueSetBytes = 16

// FitsValueSet reports whether a ValueSet can hold values of the type.
func (t Type) FitsValueSet() bool { return !t.IsNested() && !t.HasSortKey() }

// NewValueSet returns the set of an array's values.
func NewValueSet(t Type, values arrow.Array) *ValueSet {
	s := &ValueSet{t: t, values: values, slots: make([]int32, 2<<bits.Len(uint(values.Len())))}
	digest := sha256.New()
	var spelled []byte
	for row := range values.Len() {
		v := ValueAt(t, values, row)
		if v.IsNull() {
			s.HasNull = true
			continue
		}
		slot := s.slotOf(v)
		if *slot != 0 {
			continue
		}
		*slot, spelled = int32(row+1), spelled[:0]
		for _, part := range [...]int64{v.lo, v.hi, int64(v.scale), int64(len(v.Str()))} {
			spelled = binary.AppendVarint(spelled, part)
		}
		spelled = append(spelled, v.Str()...)
		digest.Write(spelled)
		if s.Least.IsNull() || Compare(t, v, s.Least) < 0 {
			s.Least = v
		}
		if s.Greatest.IsNull() || Compare(t, v, s.Greatest) > 0 {
			s.Greatest = v
		}
	}
	if s.HasNull {
		digest.Write([]byte{0})
	}
	digest.Sum(s.Digest[:0])
	return s
}

// In is SQL's IN, for a value that is not NULL.
func (s *ValueSet) In(v Value) Value {
	if found := *s.slotOf(v) != 0; found || !s.HasNull {
		return NewBool(found)
	}
	return Null
}

// slotOf returns the slot that has a value, or else the empty one that would.
func (s *ValueSet) slotOf(v Value) *int32 {
	for hash, mask := s.hash(v), uint64(len(s.slots)-1); ; hash++ {
		if slot := &s.slots[hash&mask]; *slot == 0 || Compare(s.t, v, ValueAt(s.t, s.values, int(*slot-1))) == 0 {
			return slot
		}
	}
}

var valueSeed = maphash.MakeSeed()

// hash is the same for values that compare equal.
func (s *ValueSet) hash(v Value) uint64 {
	word := v.Int()
	switch s.t.Kind {
	case Bool, Int1, Int2, Int4, Int8, Date, Time, Timestamp, TimestampTZ, OID, XID:
	case Float4, Float8:
		if f := v.Float(); f == 0 || math.IsNaN(f) {
			word = 0
		}
	case Numeric:
		word = significand(v)
	case Interval:
		const day = 86400e6
		span := v.Interval()
		word = (int64(span.Months)*30+int64(span.Days))*day + span.Micros
	case Char:
		return maphash.String(valueSeed, trimSpaces(v.Str()))
	default:
		return maphash.String(valueSeed, v.Str())
	}
	return maphash.Comparable(valueSeed, word)
}

// significand returns the low bits of a numeric's digits, without the zeros at the end of its fraction.
func significand(v Value) int64 {
	unscaled, scale := v.Decimal()
	for ; scale > 0 && unscaled.HighBits() != int64(unscaled.LowBits())>>63; scale-- {
		tenth, rest := unscaled.Div(decimal128.FromI64(10))
		if rest.Sign() != 0 {
			return int64(unscaled.LowBits())
		}
		unscaled = tenth
	}
	digits := int64(unscaled.LowBits())
	for ; scale > 0 && digits%10 == 0; scale-- {
		digits /= 10
	}
	return digits
}
