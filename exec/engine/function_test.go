package engine

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func TestFunctionNulls(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	f := Function{Args: []types.Type{integer, text}, Result: boolean, Eval: func(args []types.Value) (types.Value, error) {
		return types.NewBool(args[1].IsNull()), nil
	}}
	strict := r.Function(f, []string{"1", "x"})
	f.CalledOnNull = true
	expect(t, r, "SELECT "+strict+", "+r.Function(f, []string{"1", "x"})+", "+r.Function(f, []string{"1", "NULL"})+" FROM (VALUES ('a'), (NULL)) t(x)",
		[]types.Type{boolean, boolean, boolean}, "f|f|t", "NULL|t|t")
}

func TestVolatileFunctionIsCalledForEachRow(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	var calls atomic.Int64
	f := Function{Result: bigint, Eval: func([]types.Value) (types.Value, error) { return types.NewInt(calls.Add(1)), nil }}
	expect(t, r, "SELECT count(DISTINCT "+r.Function(f, nil)+") FROM range(5000)", []types.Type{bigint}, "1")
	f.Volatile = true
	expect(t, r, "SELECT count(DISTINCT "+r.Function(f, nil)+") FROM range(5000)", []types.Type{bigint}, "5000")
}

func TestFunctionOfComputedLists(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	list := types.ArrayOf(text)
	same := Function{Args: []types.Type{list}, Result: list, Eval: func(args []types.Value) (types.Value, error) { return args[0], nil }}
	call := r.Function(same, []string{"CASE WHEN range <> 1 THEN (['a', 'b', NULL])[range + 1:] END"})
	expect(t, r, "SELECT "+call+" FROM range(3)", []types.Type{list}, "{a,b,NULL}", "NULL", "{NULL}")
}

func TestFunctionErrors(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	failing := func(err error, operand string) string {
		return r.Function(Function{Args: []types.Type{bigint}, Result: bigint, Eval: func([]types.Value) (types.Value, error) {
			if err == nil {
				panic("oops")
			}
			return types.Null, err
		}}, []string{operand})
	}
	folded, reached := sqlerr.New(sqlerr.DivisionByZero, "folded"), sqlerr.New(sqlerr.DataException, "reached").WithHint("a hint")
	unreached := "CASE WHEN range < 0 THEN " + failing(folded, "1") + " ELSE "
	expect(t, r, "SELECT "+unreached+"range END FROM range(1)", []types.Type{bigint}, "0")
	if _, err := collect(t.Context(), r, "SELECT "+unreached+failing(reached, "range")+" END FROM range(1)", bigint); !errors.Is(err, reached) {
		t.Errorf("got %v", err)
	}
	if _, err := collect(t.Context(), r, "SELECT "+failing(folded, "1"), bigint); !errors.Is(err, folded) {
		t.Errorf("got %v", err)
	}
	if _, err := collect(t.Context(), r, "SELECT "+failing(nil, "1"), bigint); !sqlerr.Is(err, sqlerr.InternalError) {
		t.Errorf("a panic came back as %v", err)
	}
}

func TestFunctionTakesConstantsOutsideItsVectors(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	price := types.Decimal(9, 2)
	f := Function{
		Args: []types.Type{text, bigint, price}, Result: text,
		Constants: []*types.Value{new(types.NewString("a")), nil, new(types.DecimalFromInt(3))},
		Eval: func(args []types.Value) (types.Value, error) {
			return types.NewString(fmt.Sprintf("%s %d %s", args[0].Str(), args[1].Int(), types.AppendText(nil, price, args[2], nil))), nil
		},
	}
	expect(t, r, "SELECT "+r.Function(f, []string{"unknown", "range", "unknown"})+" FROM range(2)", []types.Type{text}, "a 0 3.00", "a 1 3.00")
	f.Constants[0] = new(types.Null)
	expect(t, r, "SELECT "+r.Function(f, []string{"NULL", "range", "unknown"})+" FROM range(1)", []types.Type{text}, "NULL")
}

// Each result overwrites the one before, and their lengths lie on both sides of a view's and of a block's.
func TestFunctionResultsOfEveryLength(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	f := Function{Args: []types.Type{bigint, bigint}, Result: types.ArrayOf(text), NewEval: func() Eval {
		var scratch types.Scratch
		return func(args []types.Value) (types.Value, error) {
			scratch.Reset()
			letters := scratch.String(append(scratch.Text(), strings.Repeat(string(rune('a'+args[0].Int()%26)), int(args[1].Int()))...))
			return scratch.List(append(scratch.Values(), letters, types.Null, scratch.String(append(scratch.Text(), '!')))), nil
		}
	}}
	const length = "CASE WHEN range % 500 < 3 THEN 65535 + range % 500 ELSE range % 90 END"
	expect(t, r, "SELECT count(*) FROM range(5000) WHERE "+r.Function(f, []string{"range", length})+
		" IS NOT DISTINCT FROM [repeat(chr(CAST(97 + range % 26 AS INTEGER)), "+length+"), NULL, '!']", []types.Type{bigint}, "5000")
}

// DuckDB makes these with parts that are constants, or views of other vectors.
func TestFunctionOfSlicedParts(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	rows := types.ArrayOf(types.StructOf(types.Field{Type: bigint}, types.Field{Type: types.ArrayOf(text)}))
	same := Function{Args: []types.Type{rows}, Result: rows, Eval: func(args []types.Value) (types.Value, error) { return args[0], nil }}
	const row = "struct_pack(f0 := range, f1 := ['a constant that is long', CAST(range AS VARCHAR)])"
	const three = "[" + row + ", NULL, struct_pack(f0 := CAST(7 AS BIGINT), f1 := ['b'])]"
	for _, list := range []string{
		three, three + "[range % 4:]", "list_reverse(" + three + ")", "list_filter(" + three + ", lambda v: v.f0 % 2 = 1)",
		"list_transform(range(range % 3), lambda v: " + row + ")", "[" + three + "[range % 3 + 1]]", "([" + three + ", NULL])[range % 2 + 1]",
		"CASE WHEN range % 3 = 0 THEN " + three + " END", "list_sort(" + three + ")", "flatten([" + three + ", " + three + "])",
	} {
		expect(t, r, "SELECT count(*) FROM (SELECT range AS n, "+list+" AS l FROM range(4100)) JOIN range(0, 8200, 2) ON n = range // 4 * 2 WHERE "+
			r.Function(same, []string{"l"})+" IS NOT DISTINCT FROM l", []types.Type{bigint}, "4100")
	}
}
