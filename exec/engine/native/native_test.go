package native_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"unicode"

	"acidgate/exec/engine"
	"acidgate/exec/engine/native"
	"acidgate/planner/builtin"
	"acidgate/planner/builtin/builtintest"
	"acidgate/sql/types"
)

var zone = builtintest.Env.Zone

// table is a source of rows, so that operands come from columns.
type table struct {
	columns []types.Type
	rows    [][]types.Value
}

func (t table) Columns() []types.Type { return t.columns }
func (t table) Rows() int64           { return int64(len(t.rows)) }

func (t table) Open(columns []int) (engine.Reader, error) {
	r := &reader{batch: types.Batch{Rows: len(t.rows)}}
	for _, c := range columns {
		b := types.NewBuilder(t.columns[c])
		for _, row := range t.rows {
			if err := b.Append(row[c]); err != nil {
				return nil, err
			}
		}
		r.batch.Columns = append(r.batch.Columns, b.Finish())
	}
	return r, nil
}

type reader struct {
	batch types.Batch
	done  atomic.Bool
}

func (r *reader) Next(context.Context) (engine.Chunk, error) {
	if r.done.Swap(true) {
		return engine.Chunk{}, io.EOF
	}
	return engine.Chunk{Batch: r.batch}, nil
}

func openEngine(t *testing.T) *engine.Engine {
	e, err := engine.Open(engine.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)
	return e
}

// query returns the values of an expression over a table, and checks that
// DuckDB gives it exactly the type it should have.
func query(t *testing.T, run *engine.Run, expr string, result types.Type, from table, tail string) (values []types.Value, err error) {
	sql := fmt.Sprintf("SELECT v, typeof(v) = typeof(%s) FROM (SELECT %s AS v FROM %s %s)", native.Literal(result, types.Null), expr, run.Source(from), tail)
	rows, err := run.Start(t.Context(), sql, []types.Type{result, types.Of(types.Bool)})
	for err == nil {
		var batch types.Batch
		batch, err = rows.Next()
		for i := range batch.Rows {
			if !types.ValueAt(types.Of(types.Bool), batch.Columns[1], i).Bool() {
				t.Errorf("%s is not of type %s", expr, native.Type(result))
			}
			values = append(values, types.ValueAt(result, batch.Columns[0], i))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return values, err
}

// compareStep runs a step with that many operands from columns and the rest
// constant. It reports whether the step has a spelling.
func compareStep(t *testing.T, e *engine.Engine, c builtintest.Case, step builtintest.Step, columns int, repeatable bool) bool {
	want, wantErr := step.Eval(columns)
	from := table{rows: [][]types.Value{nil}}
	var operands []native.Operand
	for i, o := range step.Operands {
		operand := native.Operand{SQL: fmt.Sprint("c", i), Type: o.Type, Repeatable: repeatable}
		if i >= columns {
			operand = native.Operand{SQL: native.Literal(o.Type, o.Value), Type: o.Type, Const: &o.Value, Repeatable: true}
		}
		operands = append(operands, operand)
		from.columns, from.rows[0] = append(from.columns, o.Type), append(from.rows[0], o.Value)
	}
	var expr string
	var ok bool
	if step.Call == nil {
		want.Type = types.CastTarget(operands[0].Type, step.Target)
		expr, ok = native.Cast(operands[0], want.Type, zone)
	} else {
		call := native.Narrow(step.Call, operands)
		if want.Type = call.Result; call.Func.Class == builtin.SetReturning {
			want.Type = types.ArrayOf(call.Result)
		}
		expr, ok = native.Call(call, operands, zone)
	}
	if !ok {
		return false
	}
	run := e.NewRun()
	defer run.Close()
	values, err := query(t, run, expr, want.Type, from, "")
	got := builtintest.Typed{Type: want.Type}
	if err == nil {
		got.Value = values[0]
	}
	if step.Call != nil && step.Call.Func.Class == builtin.SetReturning {
		// A NULL list has no rows either.
		got.Value = types.NewList(got.Value.List())
	}
	if want.Type.Kind == types.Numeric && !got.Value.IsNull() && !want.Value.IsNull() && types.Compare(want.Type, got.Value, want.Value) == 0 {
		return true
	}
	if a, b := builtintest.Outcome(want, wantErr), builtintest.Outcome(got, err); !c.Agree(a, b) {
		t.Errorf("%s: DuckDB gives %q, Go %q; %s", c.SQL, b, a, expr)
	}
	return true
}

func TestSpellingsAgreeWithGo(t *testing.T) {
	e := openEngine(t)
	spelled := 0
	builtintest.Run(t, func(t *testing.T, cases []builtintest.Case) {
		for i, c := range cases {
			step, err := builtintest.Bind(c.SQL)
			if err != nil || len(step.Operands) == 0 || step.Operands[0].Type.Kind == types.Unknown {
				continue
			}
			for _, columns := range slices.Compact([]int{1, len(step.Operands)}) {
				if compareStep(t, e, c, step, columns, i%2 == 0) {
					spelled++
				}
			}
		}
	})
	if t.Logf("%d calls were spelled", spelled); spelled == 0 {
		t.Error("nothing was compared")
	}
}

// PostgreSQL has no limit of 38 digits, so these are compared with Go alone.
func TestNumericsAtTheirLimits(t *testing.T) {
	e := openEngine(t)
	const operand = `{{999999999999999999|-1}::numeric(18,0)|'-0.999999999999999999'::numeric(18,18)|{9e37|-1}::numeric(38,0)|` +
		`{9999999999999999999999999999.9999999999|0.5}::numeric(38,10)|0.999999999::numeric(9,9)|'-9.999'::numeric(4,3)}`
	for _, text := range builtintest.Expand(`{` + operand + ` {+|-|*|%|=|<>|<} ` + operand + `|{round|ceil|floor|trunc|abs}(` + operand + `)|` +
		`round(` + operand + `, {0|2|30})|` + operand + `::{int8|float8|numeric(18,0)|numeric(3,2)|numeric(38,0)|numeric(38,9)|numeric(38,37)}}`) {
		step, err := builtintest.Bind(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for columns := range step.Operands {
			compareStep(t, e, builtintest.Case{SQL: text}, step, columns+1, true)
		}
	}
}

func TestLiteralsKeepTheirValue(t *testing.T) {
	e := openEngine(t)
	for _, text := range builtintest.Expand(`{{'a''b\'|E'\u00a0$1\n'|''}::text|'\x00ff'::bytea|{'-0'|'5e-324'|'NaN'|'-Infinity'}::float8|'0.1'::float4|` +
		`'-9223372036854775808'::int8|{'-0.05'|'1e37'|'0.99999999999999999999999999999999999999'}::numeric|{'24:00'|'01:02:03.000004'}::time|` +
		`{'4713-01-01 BC'|'-infinity'|'200000-01-01'}::{date|timestamp}|'-1 mon 2 days -3 us'::interval|{'{}'|'{a,NULL}'}::text[]|` +
		`map('a', 1.5, 'b', NULL)|map()|named_struct('x', 1, 'y', map(1, 2))}`) {
		step, err := builtintest.Bind(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		want, err := step.Fold()
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		run := e.NewRun()
		got, err := query(t, run, native.Literal(want.Type, want.Value), want.Type, table{[]types.Type{types.Of(types.Bool)}, [][]types.Value{{types.Null}}}, "")
		if err != nil || (builtintest.Typed{Type: want.Type, Value: got[0]}).Text() != want.Text() {
			t.Errorf("%s came back as %v, %v", text, got, err)
		}
		run.Close()
	}
}

func TestCaseOfEveryCharacter(t *testing.T) {
	e, text := openEngine(t), types.Of(types.Text)
	var all []rune
	for r := rune(1); r < 0x20000; r++ {
		if unicode.IsGraphic(r) {
			all = append(all, r)
		}
	}
	for _, name := range []string{"upper", "lower"} {
		call, err := builtin.Resolve(name, []types.Type{text})
		if err != nil {
			t.Fatal(err)
		}
		for chunk := range slices.Chunk(all, 1000) {
			step := builtintest.Step{Call: call, Operands: []builtintest.Typed{{Type: text, Value: types.NewString(string(chunk))}}}
			if !compareStep(t, e, builtintest.Case{SQL: fmt.Sprintf("%s from %U", name, chunk[0])}, step, 1, true) {
				t.Fatalf("%s has no spelling", name)
			}
		}
	}
}

func TestEverySpellingNamesAnOverload(t *testing.T) {
	for _, signature := range native.Spelled() {
		if !slices.ContainsFunc(builtin.All(), func(f *builtin.Func) bool { return f.Signature() == signature }) {
			t.Errorf("there is no %s", signature)
		}
	}
}
