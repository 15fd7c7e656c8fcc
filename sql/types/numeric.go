package types

import (
	"math/bits"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/sql/sqlerr"
)

// quotientDigits is how many significant digits a division aims to show.
const quotientDigits = 16

// number is a numeric taken apart.
type number struct {
	magnitude
	negative bool
	scale    int
}

func numberOf(v Value) number {
	unscaled, scale := v.Decimal()
	m, negative := magnitudeOf(unscaled)
	return number{m, negative, scale}
}

func (n number) value() Value { return NewDecimal(n.signed(n.negative), n.scale) }

// rescale rounds halves away from zero. It is not ok beyond MaxDigits.
func (n number) rescale(scale int) (_ number, exact, ok bool) {
	exact, ok = true, true
	if scale > n.scale {
		n.magnitude, ok = n.shiftUp(scale - n.scale)
	} else if scale < n.scale {
		n.magnitude, exact = n.shiftDown(n.scale - scale)
	}
	n.scale = scale
	return n, exact, ok
}

func tooManyDigits() error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format").
		WithDetail("A numeric holds at most %d digits.", MaxDigits)
}

// digitLimit is the most digits that a sized numeric type holds.
func (t *Type) digitLimit() int {
	if t.Precision == 0 {
		return MaxNarrowDigits
	}
	return int(t.Precision)
}

// checkFit judges a number that was brought to t's scale. Only a declared type
// rounds by itself; any other needs the caller's leave.
func (t *Type) checkFit(n number, exact, ok, mayRound bool) error {
	if !ok || !n.fits(t.digitLimit()) {
		bound := "1"
		if whole := t.digitLimit() - int(t.Scale); whole > 0 {
			bound = "10^" + strconv.Itoa(whole)
		}
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow").WithDetail(
			"A field with precision %d, scale %d must round to an absolute value less than %s.", t.digitLimit(), t.Scale, bound)
	}
	if !exact && !mayRound && !t.Declared {
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric value has more than %d digits after the decimal point", t.Scale).
			WithHint("Round the value, or declare a numeric(precision, scale) that holds it.")
	}
	return nil
}

// fitNumber brings n to the scale of t.
func (t *Type) fitNumber(n number, mayRound bool) (number, error) {
	if zeros := int(t.Scale) - n.scale; n.hi == 0 && zeros >= 0 && zeros <= wordDigits {
		// Most often one multiplication does it.
		if hi, lo := bits.Mul64(n.lo, powersOfTen[zeros].lo); (magnitude{hi, lo}).fits(t.digitLimit()) {
			return number{magnitude{hi, lo}, n.negative, int(t.Scale)}, nil
		}
	}
	n, exact, ok := n.rescale(int(t.Scale))
	if exact && ok && n.fits(t.digitLimit()) {
		return n, nil
	}
	return n, t.checkFit(n, exact, ok, mayRound)
}

// shown returns a number at t's scale with the fraction digits that t shows.
func (t *Type) shown(n number) Value {
	least := int(t.MinScale)
	if t.Quotient {
		least = max(least, n.quotientScale())
	}
	if least < n.scale {
		var dropped int
		n.magnitude, dropped = n.trim(n.scale - least)
		n.scale -= dropped
	}
	return n.value()
}

func (n number) quotientScale() int {
	// PostgreSQL counts in groups of four digits, and takes a quotient that
	// is exactly 1 in some group to belong to the group below.
	exponent := -1
	if digits := n.digits(); digits > 0 {
		if exponent = digits - 1 - n.scale; digits <= MaxDigits && n.magnitude == powersOfTen[digits-1] && exponent%4 == 0 {
			exponent--
		}
	}
	return max(0, quotientDigits-exponent>>2*4)
}

// DecimalFromInt returns an integer as a numeric.
func DecimalFromInt(i int64) Value { return NewDecimal(decimal128.FromI64(i), 0) }

func compareNumerics(a, b Value) int {
	x, y := numberOf(a), numberOf(b)
	switch {
	case x.negative && y.negative:
		x, y = y, x
	case x.negative:
		return -1
	case y.negative:
		return 1
	}
	scale := max(x.scale, y.scale)
	x, _, xFits := x.rescale(scale)
	y, _, yFits := y.rescale(scale)
	switch {
	case !xFits:
		return 1
	case !yFits:
		return -1
	}
	return x.compare(y.magnitude)
}
