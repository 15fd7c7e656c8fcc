package native

import (
	"fmt"
	"math"
	"strings"

	"acidgate/sql/sqlerr"
)

var (
	divisionByZero = Raise(sqlerr.DivisionByZero, "division by zero")
	floatOverflow  = Raise(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
	floatUnderflow = Raise(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
)

// roundToEven is for floats, whose halves DuckDB rounds away from zero.
const roundToEven = "(CASE WHEN abs($1 - trunc($1)) = 0.5 THEN round($1 * 0.5) * 2 ELSE round($1) END)"

// arithmeticNames are DuckDB's other names for its operators. Its optimizer moves
// constants across the operators, which hides an overflow, but leaves these alone.
var arithmeticNames = map[string]string{"+": "add", "-": "subtract", "*": "multiply"}

func init() {
	integers := []string{"int2", "int4", "int8"}
	for _, t := range integers {
		for _, u := range integers {
			for symbol, name := range arithmeticNames {
				spell(atResultType(template(name+"($1, $2)")), symbol+"("+t+","+u+")")
			}
			spell(atResultType(divideIntegers), "/("+t+","+u+")")
		}
		pair := "(" + t + "," + t + ")"
		spell(integerRemainder, "%"+pair, "mod"+pair)
		spell(template("($1 & $2)"), "&"+pair)
		spell(template("($1 | $2)"), "|"+pair)
		spell(template("xor($1, $2)"), "#"+pair)
		spell(template("(~ $1)"), "~("+t+")")
	}
	floats := []string{"float4", "float8"}
	for _, t := range append(integers, floats...) {
		spell(template("($1)"), "+("+t+")")
		spell(template("subtract($1)"), "-("+t+")")
		spell(template("abs($1)"), "@("+t+")", "abs("+t+")")
	}
	for _, t := range floats {
		for _, u := range floats {
			for _, symbol := range []string{"+", "-", "*", "/"} {
				spell(atResultType(floatArithmetic), symbol+"("+t+","+u+")")
			}
		}
	}
	spell(template("ceil($1)"), "ceil(float8)", "ceiling(float8)")
	spell(template("floor($1)"), "floor(float8)")
	spell(template("trunc($1)"), "trunc(float8)")
	spell(template(roundToEven), "round(float8)")
	negativeRoot := Raise(sqlerr.InvalidArgumentForPower, "cannot take square root of a negative number")
	spell(template("sqrt(CASE WHEN $1 < 0 THEN "+negativeRoot+" ELSE $1 END)"), "sqrt(float8)", "|/(float8)")
	spell(template("random()"), "random()")
}

// atResultType casts the operands to the type of the result before it spells.
func atResultType(how speller) speller {
	return func(s site) string {
		operands := make([]Operand, len(s.operands))
		for i, o := range s.operands {
			if o.Type.Kind != s.Result.Kind {
				o.SQL, o.Type = castTo(o.SQL, s.Result), s.Result
			}
			operands[i] = o
		}
		s.operands = operands
		return how(s)
	}
}

func divideIntegers(s site) string {
	if divisor, ok := s.operands[1].constant(); ok && divisor.Int() != 0 {
		return fill("($1 // $2)", s.operands...)
	}
	return fill("(CASE WHEN $2 = 0 AND $1 IS NOT NULL THEN "+divisionByZero+" ELSE $1 // $2 END)", s.operands...)
}

// integerRemainder keeps DuckDB from the least integer % -1, which it refuses.
func integerRemainder(s site) string {
	if divisor, ok := s.operands[1].constant(); ok && divisor.Int() != 0 && divisor.Int() != -1 {
		return fill("($1 % $2)", s.operands...)
	}
	return castTo(fill("(CASE WHEN $2 = 0 AND $1 IS NOT NULL THEN "+divisionByZero+
		" ELSE $1 % (CASE WHEN $2 = -1 THEN 1 ELSE $2 END) END)", s.operands...), s.Result)
}

// floatArithmetic adds the checks that DuckDB lacks. They run only for a result
// that is zero or not finite, and not at all where a constant rules them out.
func floatArithmetic(s site) string {
	symbol := s.Func.Name
	result := "($1 " + symbol + " $2)"
	if symbol == "/" {
		result = "(CASE WHEN $2 = 0 THEN (CASE WHEN $1 IS NULL OR isnan($1) THEN $1 ELSE " + divisionByZero + " END) ELSE $1 / $2 END)"
		if divisor, ok := s.operands[1].constant(); ok && divisor.Float() != 0 {
			result = "($1 / $2)"
		}
	}
	var checks []string
	if !s.hasSmallAddend() {
		checks = append(checks, "WHEN isinf("+result+") AND isfinite($1) AND isfinite($2) THEN "+floatOverflow)
	}
	if symbol == "*" || symbol == "/" {
		checks = append(checks, "WHEN "+result+" = 0 AND $1 <> 0 AND $2 <> 0 AND isfinite($2) THEN "+floatUnderflow)
	}
	if len(checks) == 0 {
		return fill(result, s.operands...)
	}
	return fill(fmt.Sprintf("(CASE %s ELSE %s END)", strings.Join(checks, " "), result), s.operands...)
}

// hasSmallAddend reports whether a sum or difference has a constant that is
// too small to carry even the largest real over the edge.
func (s site) hasSmallAddend() bool {
	for _, o := range s.operands {
		if v, ok := o.constant(); ok && math.Abs(v.Float()) < 1e30 && strings.Contains("+-", s.Func.Name) {
			return true
		}
	}
	return false
}
