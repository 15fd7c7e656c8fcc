package builtin_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"acidgate/planner/builtin"
	"acidgate/planner/builtin/builtintest"
	"acidgate/sql/types"
)

func oneOf(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func TestRandomNumerics(t *testing.T) {
	compareRandom(t, func(r *rand.Rand) string {
		number := func(whole int) string {
			return fmt.Sprintf("%d.%0*d", r.Int64N(1<<r.IntN(whole)), 1+r.IntN(7), r.Int64N(1<<r.IntN(24)))
		}
		signed := oneOf(r, "", "-") + number(40)
		return oneOf(r, "sqrt("+number(60)+")", "ln("+number(60)+")", "exp("+oneOf(r, "", "-")+number(6)+")", "log("+number(8)+", "+number(40)+")",
			"power("+number(12)+", "+oneOf(r, "", "-")+number(3)+")", "power("+number(8)+", "+fmt.Sprint(r.IntN(9)-2)+")",
			"power("+oneOf(r, "100.0", "1000.0", "0.01", "10.0")+", "+oneOf(r, "0.5", "1.5", "2.5")+")",
			signed+" / "+number(50), signed+" * "+number(30), signed+" % "+number(10), "floor("+signed+")",
			"width_bucket("+signed+", "+oneOf(r, "", "-")+number(40)+", "+number(40)+", "+fmt.Sprint(r.IntN(1000))+")",
			"("+signed+")::"+oneOf(r, "float4::float8", "float8"))
	})
}

// C's pow is not always the nearest float either, so a few powers may differ in their last bit.
func TestPowersOfFloats(t *testing.T) {
	conn, r := connect(t), rand.New(rand.NewPCG(1, 1))
	differing := 0
	for range *randomCalls {
		x, y := math.Exp(r.NormFloat64()*10), r.NormFloat64()*3
		switch r.IntN(4) {
		case 0:
			x, y = 1+r.NormFloat64()/math.Pow10(r.IntN(12)+1), r.NormFloat64()*math.Pow10(r.IntN(12))
		case 2:
			x, y = 10, math.Copysign(float64(290+r.IntN(18)), y)
		case 1:
			x, y = float64(r.IntN(41)-20)/2, float64(r.IntN(41)-20)
		}
		expr := fmt.Sprintf("power('%v'::float8, '%v'::float8)", x, y)
		wantRows, _ := ask(t, conn, expr)
		gotRows, _ := fold(expr)
		if slices.Equal(wantRows, gotRows) {
			continue
		}
		want, _ := strconv.ParseFloat(wantRows[0], 64)
		got, _ := strconv.ParseFloat(gotRows[0], 64)
		if atEnd := math.Abs(math.Log(math.Abs(want))) > 708; want == 0 || math.Nextafter(got, want) != want && !atEnd {
			t.Errorf("%s: got %q, PostgreSQL has %q", expr, gotRows, wantRows)
		}
		differing++
	}
	if t.Logf("%d differ", differing); differing > *randomCalls/100 {
		t.Errorf("%d of %d powers are not PostgreSQL's", differing, *randomCalls)
	}
}

// randomJSON has few distinct keys and scalars, so that documents often have parts in common.
func randomJSON(r *rand.Rand, depth int) string {
	space := func() string { return oneOf(r, "", "", " ", "\n") }
	text := func() string { return oneOf(r, `"a"`, `"b"`, `"\u0061"`, `""`, `"a\"]}"`, `"\\"`, `"é, "`, `"1"`) }
	kind, parts := r.IntN(4), make([]string, r.IntN(4))
	if depth == 0 || kind == 0 {
		return oneOf(r, text(), "null", "true", "false", "0", "1", "1.0", "10", "10.00", "-1.5", "1e1")
	}
	for i := range parts {
		if parts[i] = space() + randomJSON(r, depth-1) + space(); kind > 1 {
			parts[i] = space() + text() + space() + ":" + parts[i]
		}
	}
	if kind > 1 {
		return "{" + strings.Join(parts, ",") + space() + "}"
	}
	return "[" + strings.Join(parts, ",") + space() + "]"
}

func TestRandomJSON(t *testing.T) {
	compareRandom(t, func(r *rand.Rand) string {
		j := oneOf(r, "json", "jsonb")
		doc, other := "' "+randomJSON(r, 1+r.IntN(3))+" '", "'"+randomJSON(r, r.IntN(3))+"'::jsonb"
		key, index := oneOf(r, `'a'`, `'b'`, `''`, `'a"]}'`, `'\'`, `'é, '`, `'1'`)+"::text", fmt.Sprint(r.IntN(7)-3)
		path := "'{" + oneOf(r, "a", "b", "0", "1", "-1") + oneOf(r, "", ",a", ",b", ",0", ",-2") + "}'::text[]"
		return oneOf(r, doc+"::"+j+oneOf(r, " -> ", " ->> ")+oneOf(r, key, index), doc+"::"+j+oneOf(r, " #> ", " #>> ")+path,
			doc+"::jsonb"+oneOf(r, " @> ", " <@ ", " < ", " = ", " || ")+other, doc+"::jsonb"+oneOf(r, " ? ", " - ")+key,
			j+oneOf(r, "_each", "_each_text", "_object_keys", "_array_elements", "_array_elements_text", "_array_length", "_typeof")+"("+doc+"::"+j+")",
			oneOf(r, "jsonb_set", "jsonb_insert")+"("+doc+"::jsonb, "+path+", "+other+oneOf(r, "", ", true", ", false")+")",
			doc+"::jsonb"+oneOf(r, " || "+other, " #- "+path, " - "+path, " - ("+index+")"), j+"_strip_nulls("+doc+"::"+j+")",
			"jsonb_build_object("+key+", "+other+", 'a', "+doc+"::"+j+", 1, "+oneOf(r, "1.50", "1e20::float8", "NULL", key)+")")
	})
}

// Over many rows a call keeps memory and what it has prepared. Nothing of that may show in a later row.
func TestRowsAgreeWithSingleCalls(t *testing.T) {
	builtintest.Run(t, func(t *testing.T, cases []builtintest.Case) {
		type site struct {
			call *builtin.Call
			eval func([]types.Value) (types.Value, error)
		}
		sites := map[string]site{}
		for _, c := range cases {
			step, err := builtintest.Bind(c.SQL)
			if err != nil || step.Call == nil || step.Call.Func.Eval == nil || step.Call.Func.Volatile {
				continue
			}
			key, null := step.Call.Func.Signature(), false
			var args []types.Value
			for i, o := range step.Operands {
				key, args, null = key+step.Call.Args[i].String(), append(args, o.Value), null || o.Value.IsNull()
			}
			if null && !step.Call.Func.CalledOnNull {
				continue
			}
			s, seen := sites[key]
			if !seen {
				s = site{step.Call, step.Call.ForRows(builtintest.Env, step.Call.Func.Eval)}
				sites[key] = s
			}
			outcome := func(v types.Value, err error) string { return fmt.Sprintf("%q %v", types.AppendPacked(nil, v), err) }
			want := outcome(s.call.Func.Eval(builtintest.Env, s.call, args))
			for range 2 {
				if got := outcome(s.eval(args)); got != want {
					t.Errorf("%s: got %s, and alone %s", c.SQL, got, want)
				}
			}
		}
	})
}
