package native_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/exec/engine"
	"acidgate/exec/engine/native"
	"acidgate/integration/peer"
	"acidgate/planner/builtin"
	"acidgate/planner/builtin/builtintest"
	"acidgate/sql/types"
)

// sample is the table that is aggregated. Its columns are c0, c1 and so on.
var sample = []struct{ typeName, values string }{
	0: {"int4", "1 2 3 4 5 6"},
	1: {"int4", "7 NULL 7 -2 2147483647 0"},
	2: {"numeric(9,2)", "1.50 2.25 NULL 1.50 -100.01 3"},
	3: {"float8", "1.5 2 NULL 8 -3 2"},
	4: {"text", "b NULL a b ñ c"},
	5: {"bool", "t t NULL f t t"},
	6: {"interval", "1mon 3days NULL 01:00 -00:00:01 45days"},
	7: {"int8", "9000000 9000000 NULL 5 1 -3"},
	8: {"float8", "4 4 4 4 4 4"},
}

// aggregations are a name, its arguments, and clauses, each after a semicolon.
var aggregations = []string{
	"{json_agg|jsonb_agg};{c0|c1|c2};order", "{json_object_agg|jsonb_object_agg};c0,{c1|c2};order",
	"count;", "{count|sum|avg|min|max}; {c1|c2|c3|c6|c7}", "{count|sum|avg}; {c1|c2}; {distinct|volatile|over}",
	"{min|max}; c4", "{bool_and|bool_or|every}; c5", "{bit_and|bit_or|bit_xor}; c1",
	"{stddev|stddev_pop|variance|var_pop}; {c0|c2|c3|c7}", "var_samp; c2; {distinct|over}",
	"{corr|covar_pop|covar_samp|regr_count|regr_avgx|regr_avgy|regr_slope|regr_intercept|regr_r2|regr_sxx|regr_sxy|regr_syy}; {c3,c0|c3,c8|c8,c3}",
	"array_agg; {c2|c4}; {order|over}", "string_agg; c4,{'-'|c4|NULL}; {order|over}",
	"percentile_cont; {0|0.3|1|2|NULL::float8},{c3|c6}; within", "percentile_disc; {0|0.5|1},{c2|c4}; within", "mode; {c1|c4}; within",
	"percentile_{cont|disc}; '{0.25}'::float8[],c3; within",
	"{row_number|rank|dense_rank|percent_rank|cume_dist};; over", "ntile; {4|0|NULL}; over",
	"{first_value|last_value|lag|lead}; c2; over", "nth_value; c4,{2|0|NULL}; over", "{lag|lead}; c2,{2|-1|NULL|c0}{|,9.25}; over",
}

type host struct{ run *engine.Run }

func (h host) Apply(eval builtin.Eval, call *builtin.Call, operands []string) string {
	return h.run.Function(engine.Function{Args: call.Args, Result: call.Result, CalledOnNull: call.Func.CalledOnNull,
		Eval: func(args []types.Value) (types.Value, error) { return eval(builtintest.Env, call, args) }}, operands)
}

func constant(t *testing.T, expr string) builtintest.Typed {
	step, err := builtintest.Bind("concat(" + expr + ")")
	if err != nil {
		t.Fatal(err)
	}
	return step.Operands[0]
}

// loadSample returns the sample, and creates it in PostgreSQL.
func loadSample(t *testing.T, conn *pgconn.PgConn) table {
	from := table{rows: make([][]types.Value, 6)}
	var columns []string
	for c, column := range sample {
		var literals []string
		for r, text := range strings.Fields(column.values) {
			literals = append(literals, strings.Replace("'"+text+"'::"+column.typeName, "'NULL'", "NULL", 1))
			from.rows[r] = append(from.rows[r], constant(t, literals[r]).Value)
		}
		from.columns = append(from.columns, constant(t, literals[0]).Type)
		columns = append(columns, fmt.Sprintf("unnest(ARRAY[%s]) AS c%d", strings.Join(literals, ", "), c))
	}
	if _, err := conn.Exec(t.Context(), "CREATE TABLE sample AS SELECT "+strings.Join(columns, ", ")).ReadAll(); err != nil {
		t.Fatal(err)
	}
	return from
}

// spellAggregate resolves a call over the sample, and casts its operands.
func spellAggregate(t *testing.T, run *engine.Run, from table, name string, args []string, clauses native.Clauses, volatile bool) (string, types.Type) {
	operands, given := make([]native.Operand, len(args)), make([]types.Type, len(args))
	for i, arg := range args {
		if arg[0] == 'c' {
			operands[i] = native.Operand{SQL: arg, Type: from.columns[arg[1]-'0'], Volatile: volatile}
		} else if v := constant(t, arg); arg == "NULL" {
			operands[i] = native.Operand{SQL: "NULL", Const: &v.Value}
		} else {
			operands[i] = native.Operand{SQL: native.Literal(v.Type, v.Value), Type: v.Type, Const: &v.Value}
		}
		given[i] = operands[i].Type
	}
	call, err := builtin.Resolve(name, given)
	if err != nil {
		t.Fatal(err)
	}
	for i, o := range operands {
		if o.Const != nil && !o.Const.IsNull() {
			if *o.Const, err = types.Cast(*o.Const, o.Type, call.Args[i], false, zone); err != nil {
				t.Fatal(err)
			}
		}
		operands[i].SQL, operands[i].Type = "CAST("+o.SQL+" AS "+native.Type(call.Args[i])+")", call.Args[i]
	}
	sql, err := native.Aggregate(call, operands, clauses, host{run})
	if err != nil {
		t.Fatal(err)
	}
	return sql, call.Result
}

func TestAggregatesAgainstPostgres(t *testing.T) {
	conn, err := pgconn.Connect(t.Context(), peer.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	e, from := openEngine(t), loadSample(t, conn)
	for _, line := range builtintest.Expand("{" + strings.Join(aggregations, "|") + "}") {
		parts := strings.Split(strings.ReplaceAll(line, " ", "")+";", ";")
		name, args, clauses := parts[0], strings.FieldsFunc(parts[1], func(r rune) bool { return r == ',' }), native.Clauses{}
		expr := name + "(" + parts[1] + ")"
		switch parts[2] {
		case "distinct":
			clauses.Distinct, expr = true, name+"(DISTINCT "+parts[1]+")"
		case "order":
			clauses.OrderBy, expr = "c0 DESC", name+"("+parts[1]+" ORDER BY c0 DESC)"
		case "over":
			clauses.Windowed, clauses.Over, expr = true, "ORDER BY c0", expr+" OVER (ORDER BY c0)"
		case "within":
			clauses.OrderBy = args[len(args)-1]
			expr = name + "(" + strings.Join(args[:len(args)-1], ",") + ") WITHIN GROUP (ORDER BY " + clauses.OrderBy + ")"
		}
		expr = strings.Replace(expr, "count()", "count(*)", 1)
		for _, where := range []string{"", "WHERE c0 = 1", "WHERE c0 = 3", "WHERE c0 > 9"} {
			if clauses.Windowed {
				where += " ORDER BY c0"
			}
			run := e.NewRun()
			sql, result := spellAggregate(t, run, from, name, args, clauses, parts[2] == "volatile")
			values, err := query(t, run, sql, result, from, where)
			var got []string
			for _, v := range values {
				got = append(got, builtintest.Typed{Type: result, Value: v}.Text())
			}
			run.Close()
			if err != nil {
				got = []string{builtintest.Outcome(builtintest.Typed{}, err)}
			}
			want, oid := askRows(t, conn, "SELECT "+expr+" FROM sample "+where)
			// A quotient in a column may show other trailing digits.
			c := builtintest.Case{Approx: result.IsFloat() || result.Quotient}
			if !slices.EqualFunc(want, got, c.Agree) || oid != 0 && oid != result.OID() {
				t.Errorf("%s %s: got %q (%s), PostgreSQL has %q (type %d)", expr, where, got, result, want, oid)
			}
		}
	}
}

func askRows(t *testing.T, conn *pgconn.PgConn, sql string) (rows []string, oid uint32) {
	result := conn.ExecParams(t.Context(), sql, nil, nil, nil, nil).Read()
	var refused *pgconn.PgError
	if errors.As(result.Err, &refused) {
		return []string{"error " + refused.Code}, 0
	} else if result.Err != nil {
		t.Fatal(result.Err)
	}
	for _, row := range result.Rows {
		text := "NULL"
		if row[0] != nil {
			text = string(row[0])
		}
		rows, oid = append(rows, text), result.FieldDescriptions[0].DataTypeOID
	}
	return rows, oid
}
