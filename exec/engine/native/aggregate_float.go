package native

import (
	"acidgate/planner/builtin"
	"acidgate/sql/sqlerr"
)

// In PostgreSQL an aggregate of finite floats is finite or an error, and a sum
// of squares is NaN as soon as one value is not finite. DuckDB has neither rule,
// so a second aggregate tells which applies.

const notANumber = "CAST('NaN' AS DOUBLE)"

var volatileNotFinite = Raise(sqlerr.NumericValueOutOfRange, "value out of range: an aggregate of volatile floats is not finite")

func init() {
	const y, x = 0, 1
	for name, sides := range map[string][]int{"regr_sxx": {x}, "regr_syy": {y}, "regr_sxy": {x, y}, "covar_pop": {x, y}, "covar_samp": {x, y}} {
		aggregators[name] = func(g group) string { return g.ofSquares(name, sides...) }
	}
	for name, side := range map[string]int{"regr_avgx": x, "regr_avgy": y} {
		aggregators[name] = func(g group) string { return g.ofSum(side) }
	}
	// A quotient, $3, is NULL where it would divide by zero. $1 and $2 are the sums of squares of x and of y.
	const line = "(CASE WHEN $1 <> 0 AND $2 IS NOT NULL THEN $3 END)"
	for name, text := range map[string]string{
		"corr": "(CASE WHEN $1 <> 0 AND $2 <> 0 THEN $3 END)", "regr_slope": line, "regr_intercept": line,
		"regr_r2": "(CASE WHEN $1 <> 0 THEN (CASE WHEN $2 = 0 THEN 1 ELSE $3 END) END)",
	} {
		aggregators[name] = func(g group) string {
			if g.isVolatile() {
				return g.ofVolatile(name)
			}
			quotient := "(CASE WHEN " + g.allFinite(x, y) + " THEN " + sameName(g) + " ELSE " + notANumber + " END)"
			return substitute(text, []string{g.ofSquares("regr_sxx", x), g.ofSquares("regr_syy", y), quotient})
		}
	}
}

func (g group) floatSpread(how builtin.Spread) string {
	return g.ofSquares(map[bool]string{false: "var", true: "stddev"}[how.Root]+map[bool]string{false: "_pop", true: "_samp"}[how.Sample], 0)
}

// ofSum spells the sum or the average of an operand.
func (g group) ofSum(place int) string {
	if g.isVolatile() {
		return g.ofVolatile(g.Func.Name)
	}
	return substitute("(CASE WHEN NOT isfinite($1) AND $2 THEN "+floatOverflow+" ELSE $1 END)", []string{sameName(g), g.allFinite(place)})
}

// ofSquares spells one of DuckDB's aggregates that multiply some of their operands.
func (g group) ofSquares(name string, places ...int) string {
	if g.isVolatile() {
		return g.ofVolatile(name)
	}
	return substitute("(CASE WHEN $1 IS NULL THEN NULL WHEN NOT $2 THEN "+notANumber+" WHEN isfinite($1) THEN $1 ELSE "+floatOverflow+" END)",
		[]string{g.aggregate(name, g.sqls()...), g.allFinite(places...)})
}

// ofVolatile spells an aggregate whose input cannot be read twice. All that is not finite is an error there.
func (g group) ofVolatile(name string) string {
	finite := func(sql string) string {
		return fill("(CASE WHEN NOT isfinite($1) THEN "+volatileNotFinite+" ELSE $1 END)", Operand{SQL: sql})
	}
	args := g.sqls()
	for i := range args {
		args[i] = finite(args[i])
	}
	return finite(g.aggregate(name, args...))
}

// allFinite tells whether some operands are finite in each row that has no NULL.
func (g group) allFinite(places ...int) string {
	test := "isfinite(" + g.operands[places[0]].SQL + ")"
	for _, place := range places[1:] {
		test += " AND isfinite(" + g.operands[place].SQL + ")"
	}
	if len(g.operands) == 2 {
		test = substitute("CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN $3 END", append(g.sqls(), test))
	}
	g.Distinct, g.OrderBy = false, ""
	return g.aggregate("bool_and", test)
}
