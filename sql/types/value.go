package types

import (
	"math"
	"strings"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/sql/types/datetime"
)

// Value is one SQL value. It does not know its Type, which travels beside it.
// The zero Value is NULL.
//
// It has four words, which is the most that the compiler keeps in registers.
type Value struct {
	tag
	// hi is also the length of a string or a list, which starts at data.
	lo, hi int64
	data   unsafe.Pointer
}

type tag struct {
	// Equal values may lie at different addresses, so == must not compile.
	_     [0]func()
	form  form
	scale int8
}

// form says which words of a Value are in use.
type form uint8

const (
	nullForm form = iota
	numberForm
	stringForm
	listForm
)

// Null is the NULL of every type.
var Null = Value{}

// Span is the value of an interval.
type Span = datetime.Span

// Batch is some rows, column by column. Each array holds Rows values.
type Batch struct {
	Columns []arrow.Array
	Rows    int
}

// NewBool returns a boolean.
func NewBool(b bool) Value {
	if b {
		return NewInt(1)
	}
	return NewInt(0)
}

// NewInt returns an integer, or a date, time or timestamp in its Arrow unit.
func NewInt(i int64) Value { return Value{tag: tag{form: numberForm}, lo: i} }

// NewFloat returns a real or a double precision.
func NewFloat(f float64) Value { return NewInt(int64(math.Float64bits(f))) }

// NewDecimal returns the numeric unscaled ÷ 10^scale. As in PostgreSQL, the
// value keeps its own scale, and shows that many fraction digits.
func NewDecimal(unscaled decimal128.Num, scale int) Value {
	return Value{tag: tag{form: numberForm, scale: int8(scale)}, lo: int64(unscaled.LowBits()), hi: unscaled.HighBits()}
}

// NewString returns a value of any kind that Arrow holds as String or Binary.
func NewString(s string) Value {
	return Value{tag: tag{form: stringForm}, hi: int64(len(s)), data: unsafe.Pointer(unsafe.StringData(s))}
}

// NewInterval returns an interval.
func NewInterval(s Span) Value {
	return Value{tag: tag{form: numberForm}, lo: s.Micros, hi: int64(s.Months)<<32 | int64(uint32(s.Days))}
}

// NewList returns an array of elements, a struct of fields, or a map of
// alternating keys and values.
func NewList(elems []Value) Value {
	return Value{tag: tag{form: listForm}, hi: int64(len(elems)), data: unsafe.Pointer(unsafe.SliceData(elems))}
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.form == nullForm }

// Bool undoes NewBool.
func (v Value) Bool() bool { return v.lo != 0 }

// Int undoes NewInt.
func (v Value) Int() int64 { return v.lo }

// Float undoes NewFloat.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.lo)) }

// Decimal undoes NewDecimal.
func (v Value) Decimal() (unscaled decimal128.Num, scale int) {
	return decimal128.New(v.hi, uint64(v.lo)), int(v.scale)
}

// Str undoes NewString. It is empty for any other value.
func (v Value) Str() string {
	if v.form != stringForm {
		return ""
	}
	return unsafe.String((*byte)(v.data), v.hi)
}

// Interval undoes NewInterval.
func (v Value) Interval() Span {
	return Span{Months: int32(v.hi >> 32), Days: int32(v.hi), Micros: v.lo}
}

// List undoes NewList. It is nil for any other value.
func (v Value) List() []Value {
	if v.form != listForm {
		return nil
	}
	return unsafe.Slice((*Value)(v.data), v.hi)
}

// Bytes is the memory that a value takes beside itself.
func (v Value) Bytes() int {
	bytes := len(v.Str()) + len(v.List())*int(unsafe.Sizeof(v))
	for _, part := range v.List() {
		bytes += part.Bytes()
	}
	return bytes
}

// Clone returns a value that shares no memory with v.
func (v Value) Clone() Value {
	switch v.form {
	case stringForm:
		return NewString(strings.Clone(v.Str()))
	case listForm:
		parts := make([]Value, v.hi)
		for i, part := range v.List() {
			parts[i] = part.Clone()
		}
		return NewList(parts)
	}
	return v
}
