package native

import (
	"fmt"
	"slices"
	"strings"

	"acidgate/planner/builtin"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Clauses are what may follow the arguments of an aggregate. Each string is
// printed SQL without its keywords.
type Clauses struct {
	Distinct              bool
	OrderBy, Filter, Over string
	// Windowed says that there is an OVER clause, which may be empty.
	Windowed bool
	// Sort is an order that Go gives the input, in the place of OrderBy. With Distinct it has every operand.
	Sort []OperandKey
}

// OperandKey sorts the input of an aggregate by one of its operands.
type OperandKey struct {
	Place int
	types.Direction
}

// Host finishes a result in Go.
type Host interface {
	// Apply returns SQL that calls eval for each row. The types of the
	// operands and of the result are those of call.
	Apply(eval builtin.Eval, call *builtin.Call, operands []string) string
}

// group is one aggregate or window function that is to be spelled.
type group struct {
	site
	Clauses
	host Host
}

// aggregators are found by name. One that returns "" leaves the aggregate to
// its Eval.
var aggregators = map[string]func(g group) string{
	"count": sameName, "min": extreme, "max": extreme, "bool_and": sameName, "bool_or": sameName,
	"bit_and": sameName, "bit_or": sameName, "bit_xor": sameName,
	"every":     func(g group) string { return g.aggregate("bool_and", g.sqls()...) },
	"array_agg": arrayAgg,
	"sum":       sum, "avg": average, "string_agg": stringAgg,
	"percentile_cont": percentile, "percentile_disc": percentile,

	"regr_count": func(g group) string { return "coalesce(" + sameName(g) + ", 0)" },

	"row_number": sameName, "rank": sameName, "dense_rank": sameName, "percent_rank": sameName, "cume_dist": sameName,
	"first_value": sameName, "last_value": sameName, "lag": shifted, "lead": shifted,
	"ntile":     ntile,
	"nth_value": positiveLast(sqlerr.InvalidArgumentForNthValue),
}

func init() {
	for name := range builtin.Spreads {
		aggregators[name] = spread
	}
}

// Aggregate spells an aggregate, an ordered-set aggregate or a window function.
// The sort key of an ordered-set aggregate is its last operand, and is also in
// the clauses' OrderBy.
func Aggregate(call *builtin.Call, operands []Operand, clauses Clauses, host Host) (string, error) {
	g := group{site{Call: call, operands: operands}, clauses, host}
	if how := aggregators[call.Func.Name]; how != nil {
		if sql := how(g); sql != "" {
			return castTo(sql, call.Result), nil
		}
	}
	if call.Func.Eval == nil {
		return "", sqlerr.Unsupported("aggregate %s", call.Func.Signature())
	}
	return g.inGo(), nil
}

func (s site) sqls() []string {
	sqls := make([]string, len(s.operands))
	for i, o := range s.operands {
		sqls[i] = o.SQL
	}
	return sqls
}

// aggregate applies one of DuckDB's aggregates with the group's clauses.
func (g group) aggregate(name string, args ...string) string {
	sql := strings.Join(args, ", ")
	if g.Distinct {
		sql = "DISTINCT " + sql
	}
	if g.OrderBy != "" {
		sql += " ORDER BY " + g.OrderBy
	}
	sql = name + "(" + sql + ")"
	if g.Filter != "" {
		sql += " FILTER (WHERE " + g.Filter + ")"
	}
	if g.Windowed {
		sql += " OVER (" + g.Over + ")"
	}
	return sql
}

// finish calls eval on what the engine aggregated. A NULL part makes it NULL.
func (g group) finish(eval builtin.Eval, args []types.Type, parts ...string) string {
	return g.host.Apply(eval, &builtin.Call{Func: &builtin.Func{Name: g.Func.Name, Eval: eval}, Args: args, Result: g.Result}, parts)
}

// inGo gives the aggregate's Eval its whole input.
func (g group) inGo() string {
	direct := 0
	if g.Func.Class == builtin.OrderedSet {
		direct = len(g.operands) - 1
	}
	return g.overLists(direct, g.Func.Eval)
}

// overLists calls eval with the first direct operands as they are, and a list
// of the values of each of the others.
func (g group) overLists(direct int, eval builtin.Eval) string {
	var fields []types.Field
	var packed []string
	for i, o := range g.operands[direct:] {
		fields = append(fields, types.Field{Name: fmt.Sprint("f", i), Type: g.Args[direct+i]})
		packed = append(packed, fmt.Sprintf("f%d := %s", i, o.SQL))
	}
	if len(fields) == 1 {
		args := append(slices.Clone(g.Args[:direct]), types.ArrayOf(g.Args[direct]))
		whole := func(env *builtin.Env, _ *builtin.Call, args []types.Value) (types.Value, error) {
			values := g.sorted(args[direct].List(), func(v types.Value, _ int) types.Value { return v })
			return eval(env, g.Call, append(args[:direct:direct], types.NewList(values)))
		}
		list := castTo(g.aggregate("list", g.operands[direct].SQL), args[direct])
		return g.finish(whole, args, append(g.sqls()[:direct], list)...)
	}
	// Several arguments travel as one list of rows, which keeps them in step.
	rowsType := types.ArrayOf(types.StructOf(fields...))
	transposed := func(env *builtin.Env, _ *builtin.Call, args []types.Value) (types.Value, error) {
		rows := g.sorted(args[0].List(), func(row types.Value, place int) types.Value { return row.List()[place] })
		lists := make([]types.Value, len(fields))
		for i := range lists {
			column := make([]types.Value, len(rows))
			for j, row := range rows {
				column[j] = row.List()[i]
			}
			lists[i] = types.NewList(column)
		}
		return eval(env, g.Call, lists)
	}
	row := "struct_pack(" + strings.Join(packed, ", ") + ")"
	return g.finish(transposed, []types.Type{rowsType}, castTo(g.aggregate("list", row), rowsType))
}

// sorted applies Sort, and with it Distinct, to rows of which operand returns each part.
func (g group) sorted(rows []types.Value, operand func(row types.Value, place int) types.Value) []types.Value {
	if g.Sort == nil {
		return rows
	}
	compare := func(a, b types.Value) int {
		for _, key := range g.Sort {
			if order := key.Compare(&g.Args[key.Place], new(operand(a, key.Place)), new(operand(b, key.Place))); order != 0 {
				return order
			}
		}
		return 0
	}
	rows = slices.SortedStableFunc(slices.Values(rows), compare)
	if g.Distinct {
		rows = slices.CompactFunc(rows, func(a, b types.Value) bool { return compare(a, b) == 0 })
	}
	return rows
}

func arrayAgg(g group) string {
	if g.Sort != nil {
		return ""
	}
	return g.aggregate("list", g.sqls()...)
}

// extreme is min or max. Go picks among arrays that DuckDB would order otherwise.
func extreme(g group) string {
	if t := g.Result; (t.IsNested() || t.KeepsSpaces()) && !comparesAlike(t) {
		return ""
	}
	return sameName(g)
}

func sameName(g group) string { return g.aggregate(g.Func.Name, g.sqls()...) }

// repeatable is the Operand for an aggregate, which DuckDB computes once
// however often it is written, unless its input is volatile.
func (g group) repeatable(sql string) Operand {
	return Operand{SQL: sql, Repeatable: !g.isVolatile()}
}

func (g group) isVolatile() bool {
	return slices.ContainsFunc(g.operands, func(o Operand) bool { return o.Volatile })
}

// safeSumDigits is the precision up to which no table is long enough for a sum
// to pass 38 digits.
const safeSumDigits = 25

func sum(g group) string {
	switch t := g.operands[0].Type; {
	case t.Kind == types.Interval:
		return ""
	case t.IsFloat():
		return g.ofSum(0)
	case t.Kind == types.Numeric && t.Precision > safeSumDigits:
		// DuckDB's sum may pass 38 digits without complaint.
		return fill("(CASE WHEN abs($1) > "+largest(int(t.Scale))+" THEN "+numericOverflow+" ELSE $1 END)", g.repeatable(sameName(g)))
	}
	return sameName(g)
}

// average of exact numbers is their sum ÷ their count.
func average(g group) string {
	x := g.operands[0]
	switch {
	case x.Type.IsFloat():
		return g.ofSum(0)
	case x.Type.Kind == types.Interval:
		return ""
	}
	division, err := builtin.AverageDivision(x.Type)
	if err != nil {
		return ""
	}
	total, count := division.Args[0], division.Args[1]
	if x.Volatile {
		divide := func(env *builtin.Env, call *builtin.Call, args []types.Value) (types.Value, error) {
			if args[0].List()[0].IsNull() {
				return types.Null, nil
			}
			return division.Func.Eval(env, call, args[0].List())
		}
		pair := types.StructOf(types.Field{Name: "f0", Type: total}, types.Field{Name: "f1", Type: count})
		parts := fill("struct_pack(f0 := list_sum($1), f1 := list_count($1))", Operand{SQL: g.aggregate("list", x.SQL)})
		return g.finish(divide, []types.Type{pair}, castTo(parts, pair))
	}
	return g.finish(division.Func.Eval, division.Args, castTo(g.aggregate("sum", x.SQL), total), castTo(g.aggregate("count", x.SQL), count))
}

// maxSquaredDigits is the precision up to which a sum of squares stays within
// 38 digits for any number of rows that one machine can scan.
const maxSquaredDigits = 15

func spread(g group) string {
	x, how := g.operands[0], builtin.Spreads[g.Func.Name]
	if x.Type.IsFloat() {
		return g.floatSpread(how)
	}
	t := x.Type
	if t.IsInteger() {
		t = types.CastTarget(t, types.Of(types.Numeric))
	}
	if t.Precision > maxSquaredDigits || x.Volatile || g.Distinct {
		return ""
	}
	total, squares := types.Decimal(types.MaxDigits, int(t.Scale)), types.Decimal(types.MaxDigits, 2*int(t.Scale))
	total.MinScale, squares.MinScale = t.MinScale, 2*t.MinScale
	wide := castTo(x.SQL, types.Decimal(types.MaxNarrowDigits+1, int(t.Scale)))
	if 2*t.Precision <= types.MaxNarrowDigits {
		wide = castTo(x.SQL, types.Decimal(types.MaxNarrowDigits, int(t.Scale)))
	}
	return g.finish(how.OfSums, []types.Type{types.Of(types.Int8), total, squares}, g.aggregate("count", x.SQL),
		castTo(g.aggregate("sum", x.SQL), total), castTo(g.aggregate("sum", wide+" * "+wide), squares))
}

// stringAgg leaves a delimiter that is not constant to Go.
func stringAgg(g group) string {
	delimiter := g.operands[1].Const
	switch {
	case delimiter == nil || g.Sort != nil:
		return ""
	case g.Result.Kind == types.Bytea:
		// DuckDB joins only text. It need not collect the delimiter with each value.
		g.operands = g.operands[:1]
		return g.overLists(0, func(env *builtin.Env, call *builtin.Call, args []types.Value) (types.Value, error) {
			delimiters := slices.Repeat([]types.Value{*delimiter}, len(args[0].List()))
			return call.Func.Eval(env, call, []types.Value{args[0], types.NewList(delimiters)})
		})
	}
	return g.aggregate("string_agg", g.operands[0].SQL, quote(delimiter.Str()))
}

// percentile picks from the sorted values inside DuckDB, which holds them more
// compactly than Go would. It needs one constant fraction.
func percentile(g group) string {
	fraction, ok := g.operands[0].constant()
	if !ok || g.Sort != nil || g.Args[0].Kind != types.Float8 {
		return ""
	}
	if f := fraction.Float(); !(f >= 0 && f <= 1) {
		// The count keeps it an aggregate, which has a row even for no input.
		return "CASE WHEN " + g.aggregate("count", g.operands[1].SQL) + " >= 0 THEN " +
			Raise(sqlerr.NumericValueOutOfRange, fmt.Sprintf("percentile value %g is not between 0 and 1", f)) + " END"
	}
	sorted := Operand{SQL: "list_filter(" + g.aggregate("list", g.operands[1].SQL) + ", lambda v: v IS NOT NULL)"}
	if g.Func.Name == "percentile_disc" {
		return fill("$2[greatest(CAST(ceil($1 * len($2)) AS BIGINT), 1)]", g.operands[0], sorted)
	}
	if g.Result.Kind != types.Float8 {
		return ""
	}
	const at = "($1 * (len($2) - 1))"
	const low, high = "$2[CAST(floor(" + at + ") AS BIGINT) + 1]", "$2[CAST(ceil(" + at + ") AS BIGINT) + 1]"
	return fill("CASE WHEN "+at+" = floor("+at+") THEN "+low+" ELSE "+low+" + ("+at+" - floor("+at+")) * ("+high+" - "+low+") END", g.operands[0], sorted)
}

// shifted is lag or lead, which are NULL where their offset is.
func shifted(g group) string {
	args := g.sqls()
	args[0] = castTo(args[0], g.Result)
	sql := g.aggregate(g.Func.Name, args...)
	if len(args) > 1 {
		if _, ok := g.operands[1].constant(); !ok {
			return "CASE WHEN " + args[1] + " IS NOT NULL THEN " + sql + " END"
		}
	}
	return sql
}

// ntile refuses an argument that varies, where PostgreSQL takes that of the partition's first row.
func ntile(g group) string {
	sql, buckets := positiveLast(sqlerr.InvalidArgumentForNtile)(g), g.operands[0]
	if buckets.Const != nil {
		return sql
	}
	return "CASE WHEN " + g.aggregate("lag", buckets.SQL, "1", buckets.SQL) + " IS DISTINCT FROM " + buckets.SQL + " THEN " +
		Raise(sqlerr.FeatureNotSupported, "an argument of ntile that differs within a partition is not supported") + " ELSE " + sql + " END"
}

// positiveLast is a window function whose last argument must be above zero.
func positiveLast(code sqlerr.Code) func(g group) string {
	return func(g group) string {
		args, last := g.sqls(), g.operands[len(g.operands)-1]
		if n, ok := last.constant(); !ok || n.Int() <= 0 {
			failure := Raise(code, "argument of "+g.Func.Name+" must be greater than zero")
			args[len(args)-1] = fill("(CASE WHEN $1 <= 0 THEN "+failure+" ELSE $1 END)", last)
		}
		return g.aggregate(g.Func.Name, args...)
	}
}
