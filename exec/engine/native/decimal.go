package native

import (
	"fmt"
	"strings"

	"acidgate/planner/builtin"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// DuckDB computes on decimals of up to 18 digits in 64 bits, and reports an
// overflow rather than widen. So an operand is widened here whenever the
// precisions do not prove that the result fits.

var numericOverflow = Raise(sqlerr.NumericValueOutOfRange, "value overflows numeric format")

func init() {
	spell(decimalArithmetic, "+(numeric,numeric)", "-(numeric,numeric)", "*(numeric,numeric)")
	spell(decimalRemainder, "%(numeric,numeric)", "mod(numeric,numeric)")
	spell(typed("$1"), "+(numeric)")
	spell(typed("(- $1)"), "-(numeric)")
	spell(typed("abs($1)"), "@(numeric)", "abs(numeric)")
	spell(typed("sign($1)"), "sign(numeric)")
	spell(toWhole("ceil"), "ceil(numeric)", "ceiling(numeric)")
	spell(toWhole("floor"), "floor(numeric)")
	spell(toWhole("round"), "round(numeric)")
	spell(toWhole("trunc"), "trunc(numeric)")
	spell(roundToPlaces, "round(numeric,int4)")
}

// Narrow returns call with the least precision in its result that the operands
// prove to be enough, if it is exact arithmetic on numerics. A chain of such
// calls then stays in 64 bits for as long as it can.
func Narrow(call *builtin.Call, operands []Operand) *builtin.Call {
	if call.Result.Kind != types.Numeric || call.Func.Class != builtin.Operator || !strings.Contains("+-*", call.Func.Name) {
		return call
	}
	proven := site{Call: call, operands: operands}.provenResult()
	if proven.Scale != call.Result.Scale || proven.Precision >= call.Result.Precision {
		return call
	}
	narrowed := *call
	narrowed.Result.Precision = proven.Precision
	return &narrowed
}

// Held returns the call to spell for one that Narrow made of another. A result
// that fits 64 bits is held in all 18 digits: DuckDB checks each value that is
// cast to fewer, and would widen it again for the next operation.
func Held(narrowed, original *builtin.Call) *builtin.Call {
	if narrowed == original || narrowed.Result.Precision >= types.MaxNarrowDigits {
		return narrowed
	}
	held := *narrowed
	held.Result.Precision = types.MaxNarrowDigits
	return &held
}

// bounds is the narrowest type known to hold a numeric operand.
func (o Operand) bounds() types.Type {
	if o.Const != nil {
		return builtin.Tighten(o.Type, *o.Const)
	}
	return o.Type
}

func (s site) provenResult() types.Type {
	bounds := make([]types.Type, len(s.operands))
	for i, o := range s.operands {
		bounds[i] = o.bounds()
	}
	return s.Func.ReturnsFor(bounds)
}

// heldAs returns the operand as a decimal of that precision and its own scale.
func (o Operand) heldAs(precision int8) string {
	return castTo(o.SQL, types.Decimal(int(precision), int(o.Type.Scale)))
}

func decimalArithmetic(s site) string {
	a, b := s.operands[0], s.operands[1]
	if s.Func.Name == "*" && a.Type.Scale+b.Type.Scale != s.Result.Scale {
		return ""
	}
	proven := s.provenResult()
	sqls := s.sqls()
	for i, o := range s.operands {
		switch {
		case proven.Precision > types.MaxNarrowDigits:
			sqls[i] = o.heldAs(max(o.bounds().Precision, types.MaxNarrowDigits+1))
		case o.Const != nil:
			sqls[i] = o.heldAs(max(o.bounds().Precision, 10))
		case s.Args[i].Precision > types.MaxNarrowDigits:
			sqls[i] = o.heldAs(types.MaxNarrowDigits)
		}
	}
	return castTo("("+sqls[0]+" "+s.Func.Name+" "+sqls[1]+")", s.Result)
}

func decimalRemainder(s site) string {
	divisor, ok := s.operands[1].constant()
	if n, _ := divisor.Decimal(); !ok || n.Sign() == 0 || s.Result.Precision == types.MaxDigits {
		return ""
	}
	return castTo("("+castTo(s.operands[0].SQL, s.Result)+" % "+castTo(s.operands[1].SQL, s.Result)+")", s.Result)
}

// roundsQuickly reports whether t, with a digit to spare, lies in 64 bits. Go divides wider numbers several times quicker than DuckDB.
func roundsQuickly(t types.Type) bool { return t.Precision < types.MaxNarrowDigits }

// toWhole rounds with a digit to spare, which DuckDB does not add by itself.
func toWhole(name string) speller {
	return func(s site) string {
		x := s.operands[0]
		if !roundsQuickly(x.Type) {
			return ""
		}
		return castTo(name+"("+x.heldAs(x.Type.Precision+1)+")", s.Result)
	}
}

func roundToPlaces(s site) string {
	x := s.operands[0]
	places, ok := s.operands[1].constant()
	if !ok || places.Int() < 0 || places.Int() > types.MaxDigits || !roundsQuickly(x.Type) {
		return ""
	}
	return castTo(fmt.Sprintf("round(%s, %d)", x.heldAs(x.Type.Precision+1), places.Int()), s.Result)
}

// largest returns the greatest numeric of that scale.
func largest(scale int) string {
	nines := strings.Repeat("9", types.MaxDigits)
	return castTo("'"+nines[scale:]+"."+nines[:scale]+"'", types.Decimal(types.MaxDigits, scale))
}

// compareDecimals brings both sides to the greater scale, and leaves a column
// as it is where the other side fits its type.
func compareDecimals(symbol string, operands []Operand) string {
	a, b := operands[0].bounds(), operands[1].bounds()
	scale := int(max(a.Scale, b.Scale))
	precision := int(max(a.Precision-a.Scale, b.Precision-b.Scale)) + scale
	if precision > types.MaxDigits {
		return compareWideDecimals(symbol, operands, scale)
	}
	for _, o := range operands {
		if o.Const == nil && int(o.Type.Scale) == scale {
			precision = max(precision, int(o.Type.Precision))
		}
	}
	sides := []string{"$1", "$2"}
	for i, o := range operands {
		if o.Const != nil || int(o.Type.Scale) != scale {
			sides[i] = castTo(sides[i], types.Decimal(precision, scale))
		}
	}
	return fill("("+sides[0]+" "+symbol+" "+sides[1]+")", operands...)
}

// compareWideDecimals is for sides that 38 digits cannot both hold. A value
// that overflows at the greater scale lies beyond every value of the other
// side, so its sign decides.
func compareWideDecimals(symbol string, operands []Operand, scale int) string {
	common := Type(types.Decimal(types.MaxDigits, scale))
	if symbol == "=" {
		// Each side stands alone, so that a hash join can use them. Inside a
		// struct, the NULL of an overflow is unequal to every number.
		side := "(CASE WHEN $1 IS NOT NULL THEN struct_pack(f0 := TRY_CAST($1 AS " + common + ")) END)"
		return "(" + fill(side, operands[0]) + " = " + fill(side, operands[1]) + ")"
	}
	bySign := "CASE WHEN $2 IS NOT NULL THEN sign($1) " + symbol + " 0 END"
	if int(operands[0].Type.Scale) == scale {
		bySign = "CASE WHEN $1 IS NOT NULL THEN 0 " + symbol + " sign($2) END"
	}
	return fill("coalesce(TRY_CAST($1 AS "+common+") "+symbol+" TRY_CAST($2 AS "+common+"), "+bySign+")", operands...)
}
