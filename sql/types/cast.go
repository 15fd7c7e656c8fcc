package types

import (
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types/datetime"
	"acidgate/sql/types/jsontree"
)

// Cast converts a value between types that CanCast allows. Only an explicit
// cast cuts a string to length. A numeric target without Precision keeps the
// value's own digits.
func Cast(v Value, from, to Type, explicit bool, zone *time.Location) (Value, error) {
	return CastAt(v, from, to, explicit, zone, time.Time{})
}

// route is the way from one type to another.
type route uint8

const (
	toText route = iota
	toString
	toMoment
	fromPadded
	fromString
	fromStringToParts
	byParts
	fromFloat
	fromExactNumber
	noRoute
	betweenTimes
	asItIs
	betweenIdentifiers
	byteRoute
	boolRoute
	fromJSONScalar
	throughJSON
)

func routeOf(from, to *Type) route {
	switch {
	case to.Kind == Text:
		return toText
	case to.IsString():
		return toString
	case to.IsMoment() && from.IsString():
		return toMoment
	case from.Kind == Char:
		return fromPadded
	case (from.IsString() || from.Kind == Unknown) && to.IsNested():
		return fromStringToParts
	case from.IsString() || from.Kind == Unknown:
		return fromString
	case from.IsNested() && from.Kind == to.Kind && len(from.Fields) == len(to.Fields):
		return byParts
	case from.IsFloat() && to.IsNumber():
		return fromFloat
	case from.IsNumber() && to.IsNumber():
		return fromExactNumber
	case !CanCast(*from, *to, Explicit):
		return noRoute
	case from.Kind >= Date && from.Kind <= Interval:
		return betweenTimes
	case from.Kind == to.Kind, from.Kind == JSONB && to.Kind == JSON:
		return asItIs
	case from.isIdentifier() || to.isIdentifier():
		return betweenIdentifiers
	case from.Kind == Byte || to.Kind == Byte:
		return byteRoute
	case from.Kind == Bool || from.Kind == Int4:
		return boolRoute
	case from.Kind == JSONB && (to.Kind == Bool || to.IsNumber()):
		return fromJSONScalar
	}
	return throughJSON
}

// conversion is a cast, with all that does not depend on the value.
type conversion struct {
	from, to Type
	route    route
	explicit bool
	clock    datetime.Clock
	scratch  *Scratch
}

func (c *conversion) apply(v Value) (Value, error) {
	from, to, zone := &c.from, &c.to, c.clock.Zone
	switch c.route {
	case toText:
		return NewString(castToString(c.scratch, v, from, to, zone)), nil
	case toString:
		return to.stringValue(castToString(c.scratch, v, from, to, zone), c.explicit)
	case toMoment:
		return to.parseMoment(v.Str(), c.clock)
	case fromPadded:
		return c.castFromString(c.scratch.String(from.AppendText(c.scratch.Text(), v, zone)).Str())
	case fromString:
		return c.scratch.parseText(to, v.Str(), zone)
	case fromStringToParts:
		return c.castFromString(v.Str())
	case byParts:
		return c.castParts(v)
	case fromFloat:
		return castFloat(v.Float(), from.Kind, to)
	case fromExactNumber:
		return castExactNumber(v, from, to)
	case betweenTimes:
		return castTime(v, from.Kind, to, zone)
	case asItIs:
		return v, nil
	case betweenIdentifiers:
		return castIdentifier(v, *from, *to)
	case byteRoute:
		return castByte(v, *to)
	case boolRoute:
		return NewBool(v.Bool()), nil
	case fromJSONScalar:
		return castJSONScalar(jsontree.Text(v.Str()), to)
	case throughJSON:
		return c.scratch.parseText(to, c.scratch.String(from.AppendJSON(c.scratch.Text(), v, zone)).Str(), zone)
	}
	return Null, sqlerr.New(sqlerr.CannotCoerce, "cannot cast type %s to %s", from.Name(), to.Name())
}

var textType = Of(Text)

// CastToText is Cast to text, which cannot fail, for a string that may lie in the scratch memory.
func (s *Scratch) CastToText(v Value, from *Type, zone *time.Location) string {
	return castToString(s, v, from, &textType, zone)
}

func castToString(scratch *Scratch, v Value, from, to *Type, zone *time.Location) string {
	switch {
	case from.Spaces == SpacesKept && to.Kind != Char:
		return trimSpaces(v.Str())
	case from.Kind == Char && to.Spaces != SpacesDropped:
		// A char(n) is padded.
	case from.Kind >= Text && from.Kind <= Name, from.Kind == Unknown:
		return v.Str()
	case from.Kind == Bool && to.Kind != Name:
		return strconv.FormatBool(v.Bool())
	}
	return scratch.String(from.AppendText(scratch.Text(), v, zone)).Str()
}

func (c *conversion) castFromString(text string) (Value, error) {
	to, explicit, zone := &c.to, c.explicit, c.clock.Zone
	if !explicit || !to.IsNested() || to.Kind == Array && !to.Elem.IsNested() && to.Elem.Length == 0 {
		return c.scratch.parseText(to, text, zone)
	}
	loose := withoutLengths(*to)
	v, err := parseText(loose, text, zone)
	if err != nil || loose.Equal(*to) {
		return v, err
	}
	return Cast(v, loose, *to, explicit, zone)
}

func withoutLengths(t Type) Type {
	if t.IsString() {
		return t.Bare()
	}
	return t.mapParts(func(_ int, part Type) Type { return withoutLengths(part) })
}

func (c *conversion) castParts(v Value) (_ Value, err error) {
	if c.from.Kind == Array && c.from.Elem.Kind == Array && c.to.Elem.Kind != Array {
		return Null, wrongDimensions(c.to)
	}
	list := c.scratch.NewList(len(v.List()))
	inner := conversion{explicit: c.explicit, clock: datetime.Clock{Zone: c.clock.Zone}, scratch: c.scratch}
	for i, part := range v.List() {
		if i == 0 || c.from.Kind != Array {
			inner.from, inner.to = c.from.part(i), c.to.part(i)
			inner.route = routeOf(&inner.from, &inner.to)
		}
		if !part.IsNull() {
			if part, err = inner.apply(part); err != nil {
				return Null, err
			}
		}
		list.List()[i] = part
	}
	if c.to.Kind == Map {
		return NewMap(c.to, list.List())
	}
	return list, nil
}

func castJSONScalar(text jsontree.Text, to *Type) (Value, error) {
	kind := text.Kind()
	switch {
	case kind == jsontree.Bool && to.Kind == Bool, kind == jsontree.Number && (to.IsFloat() || to.Kind == Numeric):
		return parseText(*to, string(text), nil)
	case kind == jsontree.Number && to.IsInteger():
		v, err := parseNumeric(Decimal(MaxDigits, 0), string(text), true)
		if err != nil {
			return Null, intOutOfRange(to.Kind)
		}
		return castNumeric(v, false, to)
	}
	name := kind.String()
	if kind == jsontree.Number {
		name = "numeric"
	}
	return Null, sqlerr.New(sqlerr.InvalidParameterValue, "cannot cast jsonb %s to type %s", name, to.Name())
}

func castTime(v Value, from Kind, to *Type, zone *time.Location) (Value, error) {
	n := v.Int()
	switch {
	case from == Interval && to.Kind == Interval:
		return to.intervalValue(v.Interval()), nil
	case to.Kind == Interval:
		return to.intervalValue(Span{Micros: n}), nil
	case from == to.Kind:
		return to.timeValue(n, nil)
	case from == TimestampTZ:
		n = datetime.ToLocal(n, zone)
	case from == Date:
		var err error
		if n, err = datetime.Midnight(n); err != nil {
			return Null, err
		}
	}
	switch to.Kind {
	case Date:
		return NewInt(datetime.DateOf(n)), nil
	case TimestampTZ:
		return to.timeValue(datetime.FromLocal(n, zone))
	case Time:
		if from != Interval && !datetime.Finite(n) {
			return Null, nil
		}
		_, n = datetime.FloorDiv(n, datetime.Day)
	}
	return to.timeValue(n, nil)
}

func intOutOfRange(k Kind) error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", kinds[k].name)
}

func fitInt(k Kind, i int64) (Value, error) {
	if limit := maxInt(k); i > limit || i < -limit-1 {
		return Null, intOutOfRange(k)
	}
	return NewInt(i), nil
}

func castExactNumber(v Value, from, to *Type) (Value, error) {
	switch {
	case from.Kind == Numeric:
		return castNumeric(v, from.Inexact, to)
	case to.Kind == Numeric:
		return castNumeric(DecimalFromInt(v.Int()), false, to)
	case to.Kind == Float4:
		return NewFloat(float64(float32(v.Int()))), nil
	case to.Kind == Float8:
		return NewFloat(float64(v.Int())), nil
	}
	return fitInt(to.Kind, v.Int())
}

func castNumeric(v Value, mayRound bool, to *Type) (Value, error) {
	switch {
	case to.Kind == Numeric && to.Precision == 0:
		return v, nil
	case to.Kind == Numeric:
		n, err := to.fitNumber(numberOf(v), mayRound)
		if err != nil {
			return Null, err
		}
		return to.shown(n), nil
	case to.Kind == Float4, to.Kind == Float8:
		return NumericToFloat(v, to.Kind)
	}
	n, _, _ := numberOf(v).rescale(0)
	whole := n.value()
	if whole.hi != whole.lo>>63 {
		return Null, intOutOfRange(to.Kind)
	}
	return fitInt(to.Kind, whole.lo)
}

// NumericToFloat returns the real or the double precision that is nearest to a numeric.
func NumericToFloat(v Value, k Kind) (Value, error) {
	// Where a float holds both the digits and the power of ten, its division rounds just once.
	if small := v.hi == v.lo>>63 && v.scale >= 0; small && k == Float8 && max(v.lo, ^v.lo) < 1<<53 && v.scale <= 22 {
		return NewFloat(float64(v.lo) / exactTens[v.scale]), nil
	} else if small && k == Float4 && max(v.lo, ^v.lo) < 1<<24 && v.scale <= 10 {
		return NewFloat(float64(float32(v.lo) / float32(math.Pow10(int(v.scale))))), nil
	}
	return parseFloat(k, alias(appendNumeric(make([]byte, 0, MaxDigits+3), v)))
}

// exactTens are the powers of ten that a double holds exactly.
var exactTens = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// The significant digits that a numeric takes from a float.
const doubleDigits, realDigits = 15, 6

func castFloat(f float64, from Kind, to *Type) (Value, error) {
	switch to.Kind {
	case Float8:
		return NewFloat(f), nil
	case Float4:
		narrow := float64(float32(f))
		if math.IsInf(narrow, 0) && !math.IsInf(f, 0) {
			return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
		}
		if narrow == 0 && f != 0 {
			return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
		}
		return NewFloat(narrow), nil
	case Numeric:
		digits := doubleDigits
		if from == Float4 {
			digits = realDigits
		}
		// A type that no user declared rounds a float only while it keeps a real's worth of digits.
		mayRound := to.Declared || math.Abs(f) >= math.Pow10(realDigits-int(to.Scale))
		if v, ok := roundedFloat(f, digits); ok && to.Precision > 0 {
			return castNumeric(v, mayRound, to)
		} else if ok {
			return Trimmed(v), nil
		}
		rigid := *to
		rigid.Whole = 0
		return parseNumeric(rigid, strconv.FormatFloat(f, 'g', digits, 64), mayRound)
	}
	if f = math.RoundToEven(f); f >= math.MinInt64 && f < -math.MinInt64 {
		return fitInt(to.Kind, int64(f))
	}
	return Null, intOutOfRange(to.Kind)
}

// roundedFloat returns a float of a usual size, rounded to that many significant digits, which are at most 15.
func roundedFloat(f float64, digits int) (_ Value, ok bool) {
	size := math.Abs(f)
	// The binary exponent gives the place of the first digit, or the one after it.
	scale := digits - 1 - (int(math.Float64bits(size)>>52)-1023)*1233>>12
	if scale < 1 || scale > 22 {
		return Null, false
	}
	if size*exactTens[scale] >= exactTens[digits] {
		scale--
	}
	// The power of ten is exact, so the product is exactly scaled + lost.
	scaled := float64(size * exactTens[scale])
	lost, whole := math.FMA(size, exactTens[scale], -scaled), math.RoundToEven(scaled)
	if half := scaled - whole; math.Abs(half) == 0.5 && half*lost > 0 {
		whole += 2 * half
	}
	return NewDecimal(decimal128.FromI64(int64(math.Copysign(whole, f))), scale), true
}
