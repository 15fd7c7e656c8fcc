package types

import (
	"math"
	"strconv"
	"time"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types/datetime"
	"acidgate/sql/types/jsontree"
)

// Cast converts a value between types that CanCast allows. Only an explicit
// cast cuts a string to length. A numeric target without Precision keeps the
// value's own digits.
func Cast(v Value, from, to Type, explicit bool, zone *time.Location) (Value, error) {
	switch {
	case v.IsNull():
		return Null, nil
	case to.IsString():
		return to.stringValue(castToString(nil, v, &from, &to, zone), explicit)
	case from.Kind == Char:
		return castFromString(alias(AppendText(nil, from, v, zone)), to, explicit, zone)
	case from.IsString() || from.Kind == Unknown:
		return castFromString(v.Str(), to, explicit, zone)
	case from.IsNested() && from.Kind == to.Kind && len(from.Fields) == len(to.Fields):
		return castParts(v, from, to, explicit, zone)
	case from.IsNumber() && to.IsNumber():
		return castNumber(v, from, to)
	case !CanCast(from, to, Explicit):
		return Null, sqlerr.New(sqlerr.CannotCoerce, "cannot cast type %s to %s", from.Name(), to.Name())
	case from.Kind >= Date && from.Kind <= Interval:
		return castTime(v, from.Kind, to, zone)
	case from.Kind == to.Kind:
		return v, nil
	case from.isIdentifier() || to.isIdentifier():
		return castIdentifier(v, from, to)
	case from.Kind == Byte || to.Kind == Byte:
		return castByte(v, to)
	case from.Kind == Bool || from.Kind == Int4:
		return NewBool(v.Bool()), nil
	case from.Kind == JSONB && (to.Kind == Bool || to.IsNumber()):
		return castJSONScalar(v.Str(), to)
	}
	return parseText(to, alias(AppendJSON(nil, from, v, zone)), zone)
}

func castToString(scratch *Scratch, v Value, from, to *Type, zone *time.Location) string {
	switch {
	case from.KeepsSpaces() && to.Kind != Char:
		return trimSpaces(v.Str())
	case from.Kind == Char && to.Spaces != SpacesDropped:
		// A char(n) is padded.
	case from.IsString() || from.Kind == Unknown:
		return v.Str()
	case from.Kind == Bool && to.Kind != Name:
		return strconv.FormatBool(v.Bool())
	}
	return scratch.String(AppendText(scratch.Text(), *from, v, zone)).Str()
}

func castFromString(text string, to Type, explicit bool, zone *time.Location) (Value, error) {
	if !explicit || !to.IsNested() {
		return parseText(to, text, zone)
	}
	loose := withoutLengths(to)
	v, err := parseText(loose, text, zone)
	if err != nil || loose.Equal(to) {
		return v, err
	}
	return Cast(v, loose, to, explicit, zone)
}

func withoutLengths(t Type) Type {
	if t.IsString() {
		return t.Bare()
	}
	return t.mapParts(func(_ int, part Type) Type { return withoutLengths(part) })
}

func castParts(v Value, from, to Type, explicit bool, zone *time.Location) (Value, error) {
	if from.Kind == Array && from.Elem.Kind == Array && to.Elem.Kind != Array {
		return Null, wrongDimensions(to)
	}
	parts := make([]Value, len(v.List()))
	for i, part := range v.List() {
		var err error
		if parts[i], err = Cast(part, from.part(i), to.part(i), explicit, zone); err != nil {
			return Null, err
		}
	}
	if to.Kind == Map {
		return NewMap(to, parts)
	}
	return NewList(parts), nil
}

func castJSONScalar(text string, to Type) (Value, error) {
	n, err := jsontree.ParseCanonical(text)
	switch {
	case err != nil:
		return Null, err
	case n.Kind == jsontree.Bool && to.Kind == Bool, n.Kind == jsontree.Number && (to.IsFloat() || to.Kind == Numeric):
		return parseText(to, n.Text, nil)
	case n.Kind == jsontree.Number && to.IsInteger():
		v, err := parseNumeric(Decimal(MaxDigits, 0), n.Text, true)
		if err != nil {
			return Null, intOutOfRange(to.Kind)
		}
		return castNumber(v, Of(Numeric), to)
	}
	kind := n.Kind.String()
	if n.Kind == jsontree.Number {
		kind = "numeric"
	}
	return Null, sqlerr.New(sqlerr.InvalidParameterValue, "cannot cast jsonb %s to type %s", kind, to.Name())
}

func castTime(v Value, from Kind, to Type, zone *time.Location) (Value, error) {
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

func castNumber(v Value, from, to Type) (Value, error) {
	switch {
	case from.IsFloat():
		return castFloat(v.Float(), from.Kind, to)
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

func castNumeric(v Value, mayRound bool, to Type) (Value, error) {
	switch {
	case to.isUnsized():
		return v, nil
	case to.Kind == Numeric:
		n, err := to.fitNumber(numberOf(v), mayRound)
		if err != nil {
			return Null, err
		}
		return to.shown(n), nil
	case to.IsFloat():
		return parseFloat(to.Kind, alias(appendNumeric(make([]byte, 0, MaxDigits+3), v)))
	}
	n, _, _ := numberOf(v).rescale(0)
	whole := n.value()
	if whole.hi != whole.lo>>63 {
		return Null, intOutOfRange(to.Kind)
	}
	return fitInt(to.Kind, whole.lo)
}

// The significant digits that a numeric takes from a float.
const doubleDigits, realDigits = 15, 6

func castFloat(f float64, from Kind, to Type) (Value, error) {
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
		return parseNumeric(Rigid(to), strconv.FormatFloat(f, 'g', digits, 64), mayRound)
	}
	if f = math.RoundToEven(f); f >= math.MinInt64 && f < -math.MinInt64 {
		return fitInt(to.Kind, int64(f))
	}
	return Null, intOutOfRange(to.Kind)
}
