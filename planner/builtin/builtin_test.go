package builtin_test

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"

	"acidgate/planner/builtin"
	"acidgate/planner/builtin/builtintest"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func TestDocsNameEveryFunction(t *testing.T) {
	page, err := os.ReadFile("../../docs/functions.md")
	if err != nil {
		t.Fatal(err)
	}
	text, missing := strings.ReplaceAll(string(page), `\|`, "|"), map[string]bool{}
	for _, f := range builtin.All() {
		if !strings.HasPrefix(f.Name, "$") && !missing[f.Name] && !strings.Contains(text, "`"+f.Name+"`") {
			missing[f.Name] = true
			t.Errorf("docs/functions.md lacks `%s`", f.Name)
		}
	}
}

func TestOverloadsAreDistinctAndComputable(t *testing.T) {
	seen := map[string]bool{}
	for _, f := range builtin.All() {
		if seen[f.Signature()] {
			t.Errorf("%s is defined twice", f.Signature())
		}
		seen[f.Signature()] = true
		if f.Eval == nil && f.Class != builtin.Aggregate && f.Class != builtin.Window {
			t.Errorf("%s has no Eval", f.Signature())
		}
	}
}

// These are the calls for which PostgreSQL is no guide.
func TestOwnAnswers(t *testing.T) {
	for expr, want := range map[string]string{
		`'100'::tinyint + '100'::tinyint`:                  "200",
		`"$element"('{4,5}'::int[], 2)`:                    "5",
		`"$element"('{4,5}'::int[], 0)`:                    "NULL",
		`"$slice"('{4,5,6}'::int[], -1, 2)`:                "{4,5}",
		`"$slice"('{4,5,6}'::int[], 3, 2)`:                 "{}",
		`"$lookup"(map('a', 1, 'b', 2, 'a', 3), 'a')`:      "3",
		`"$lookup"(map(1, 'x'), 5000000000)`:               "NULL",
		`map_keys(map(1, 'x', 2::int8, NULL))`:             "{1,2}",
		`map_values(map(1, 'x', 2, NULL))`:                 "{x,NULL}",
		`size(map(1, 'x'))`:                                "1",
		`"array"(1, NULL, '3')`:                            "{1,NULL,3}",
		`named_struct('a', 1, 'b', 'x y')`:                 `(1,"x y")`,
		`map(NULL, 1)`:                                     "error 22004",
		`map(1)`:                                           "error 22023",
		`map(1, 1, true, 1)`:                               "error 42804",
		`named_struct(1, 2)`:                               "error 22023",
		`named_struct('a', 1, 'a', 2)`:                     "error 42701",
		`1e37 * 10.0`:                                      "error 22003",
		`factorial(34)`:                                    "error 22003",
		`repeat('ab', 200000000)`:                          "error 54000",
		`generate_series(1, 5000000)`:                      "error 54000",
		`format('%999999999s', 1)`:                         "error 54000",
		`'aa' ~ '(a)\1'`:                                   "error 0A000",
		`'ab' ~ 'a(?=b)'`:                                  "error 0A000",
		`repeat('a', 5000) LIKE repeat('%a_', 500) || 'b'`: "f",
	} {
		step, err := builtintest.Bind(expr)
		var result builtintest.Typed
		if err == nil {
			result, err = step.Fold()
		}
		if got := builtintest.Outcome(result, err); got != want {
			t.Errorf("%s = %s, want %s (%v)", expr, got, want, err)
		}
	}
}

func TestNumericResultTypes(t *testing.T) {
	for _, c := range []struct {
		symbol           string
		a, b             types.Type
		precision, scale int8
	}{
		{"+", types.Decimal(15, 2), types.Decimal(5, 4), 18, 4},
		{"*", types.Decimal(15, 2), types.Decimal(16, 2), 31, 4},
		{"*", types.Decimal(38, 10), types.Decimal(38, 10), 38, 20},
		{"*", types.Decimal(38, 20), types.Decimal(38, 10), 38, 20},
		{"/", types.Decimal(5, 2), types.Of(types.Int4), 38, 24},
		{"/", types.Of(types.Int8), types.Decimal(5, 2), 38, 17},
		{"/", types.Decimal(38, 2), types.Decimal(38, 2), 38, 20},
		{"/", types.Decimal(38, 30), types.Decimal(3, 0), 38, 30},
	} {
		call, err := builtin.ResolveOperator(c.symbol, []types.Type{c.a, c.b})
		if err != nil {
			t.Fatal(err)
		}
		if got := call.Result; got.Precision != c.precision || got.Scale != c.scale || got.Quotient != (c.symbol == "/") {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestResolutionErrorsNameTheCall(t *testing.T) {
	integer, text := types.Of(types.Int4), types.Of(types.Text)
	_, function := builtin.Resolve("lpad", []types.Type{integer, {}})
	_, operator := builtin.ResolveOperator("=", []types.Type{integer, text})
	_, ambiguous := builtin.Resolve("to_hex", []types.Type{types.Of(types.Int2)})
	for want, err := range map[string]error{
		"function lpad(integer, unknown) does not exist": function,
		"operator does not exist: integer = text":        operator,
		"function to_hex(smallint) is not unique":        ambiguous,
	} {
		if err == nil || err.Error() != want || sqlerr.From(err).Hint == "" {
			t.Errorf("got %v, want %q with a hint", err, want)
		}
	}
}

func TestSessionFunctions(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	env := &builtin.Env{Context: cancelled, User: "ann", SessionUser: "ann", Catalog: "hive", SearchPath: []string{"shop", "public"}, ProcessID: 7,
		Setting: func(name string) (string, error) { return "", sqlerr.New(sqlerr.UndefinedObject, "no %s", name) }}
	for expr, want := range map[string]string{
		`"session_user"()`: `ann`, `current_database()`: `hive`, `current_schemas(true)`: `\{pg_catalog,shop,public\}`,
		`pg_backend_pid()`: `7`, `version()`: `PostgreSQL 15\.0 \(acidgate\).*`, `pg_sleep(1e6)`: `error 57014`,
		`current_setting('x')`: `error 42704`, `current_setting('x', true)`: `NULL`,
		`gen_random_uuid()`: `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`,
	} {
		step, err := builtintest.Bind(expr)
		if err != nil {
			t.Fatal(err)
		}
		var args []types.Value
		for _, o := range step.Operands {
			args = append(args, o.Value)
		}
		v, err := step.Call.Func.Eval(env, step.Call, args)
		if got := builtintest.Outcome(builtintest.Typed{Type: step.Call.Result, Value: v}, err); !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("%s = %s, want %s", expr, got, want)
		}
	}
}
