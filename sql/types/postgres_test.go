package types

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/peer"
	"acidgate/sql/sqlerr"
)

const testZone = "America/New_York"

// typeNamed reads a name such as numeric(5,2)[].
func typeNamed(tb testing.TB, name string) Type {
	tb.Helper()
	if elem, ok := strings.CutSuffix(name, "[]"); ok {
		return ArrayOf(typeNamed(tb, elem))
	}
	name = strings.Trim(strings.TrimPrefix(name, "pg_catalog."), `"`)
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("(,)", r) })
	var modifiers []int
	for _, p := range parts[1:] {
		n, _ := strconv.Atoi(p)
		modifiers = append(modifiers, n)
	}
	t, err := Named(parts[0], modifiers)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

// inputs returns the texts in testdata by the name of their type.
func inputs(tb testing.TB) map[string][]string {
	data, err := os.ReadFile("testdata/inputs.txt")
	if err != nil {
		tb.Fatal(err)
	}
	byType := map[string][]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		names, texts, _ := strings.Cut(line, ": ")
		for _, name := range strings.Fields(names) {
			byType[name] = append(byType[name], strings.Split(texts, "|")...)
		}
	}
	return byType
}

type oracle struct {
	*testing.T
	conn *pgconn.PgConn
}

func connect(t *testing.T) oracle {
	conn, err := pgconn.Connect(t.Context(), peer.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Conn().Close() })
	o := oracle{t, conn}
	o.ask("SET TimeZone = '"+testZone+"'", 0)
	return o
}

// ask returns the first value of a query in a format, or its SQLSTATE.
func (o oracle) ask(query string, format int16, params ...string) string {
	var values [][]byte
	for _, p := range params {
		values = append(values, []byte(p))
	}
	result := o.conn.ExecParams(o.Context(), query, values, nil, nil, []int16{format}).Read()
	var refusal *pgconn.PgError
	switch {
	case errors.As(result.Err, &refusal):
		return "error " + refusal.Code
	case result.Err != nil:
		o.Fatal(result.Err)
	case len(result.Rows) > 0 && result.Rows[0][0] != nil:
		return string(result.Rows[0][0])
	}
	return "NULL"
}

func outcome(t Type, v Value, err error) string {
	switch zone, _ := LoadZone(testZone); {
	case err != nil:
		return "error " + string(sqlerr.From(err).Code)
	case v.IsNull():
		return "NULL"
	default:
		return string(AppendText(nil, t, v, zone))
	}
}

func TestLargeFloatsPrintAsInPostgres(t *testing.T) {
	o, r := connect(t), rand.New(rand.NewPCG(1, 1))
	for name, size := range map[string]int{"float4": 32, "float8": 64} {
		texts := []string{"53671088", "1e23", "-1e23"}
		for power := 20; power < 4*size-1; power++ {
			texts = append(texts, strconv.FormatFloat(math.Ldexp(1, power), 'e', -1, 64))
		}
		for range 20_000 {
			texts = append(texts, fmt.Sprintf("%de%d", r.Int64N(1<<(1+r.IntN(size-4))), r.IntN(size/2-2)))
		}
		typ, list := typeNamed(t, name), "{"+strings.Join(texts, ",")+"}"
		for i, want := range strings.Split(o.ask("SELECT array_to_string($1::"+name+"[], ' ')", 0, list), " ") {
			if v, err := ParseText(typ, texts[i], nil); outcome(typ, v, err) != want {
				t.Errorf("%s %s: got %s, want %s", name, texts[i], outcome(typ, v, err), want)
			}
		}
	}
}

func TestFormsAndOrderMatchPostgres(t *testing.T) {
	o := connect(t)
	zone, _ := LoadZone(testZone)
	for name, texts := range inputs(t) {
		typ := typeNamed(t, name)
		base, _ := typ.base()
		if base.Length > 0 {
			o.ask("DROP TABLE IF EXISTS assigned", 0)
			o.ask("CREATE TEMP TABLE assigned (x "+name+")", 0)
		}
		var previous []string
		for _, text := range texts {
			query := "SELECT $1::" + name
			if base.Length > 0 {
				query = "INSERT INTO assigned VALUES ($1) RETURNING x"
			}
			v, err := ParseText(typ, text, zone)
			want := o.ask(query, 0, text)
			if got := outcome(typ, v, err); got != want {
				t.Errorf("%s %q: got %s, want %s", name, text, got, want)
				continue
			}
			if err != nil {
				continue
			}
			wire := o.ask(query, 1, text)
			if got := AppendBinary(nil, typ, v); string(got) != wire {
				t.Errorf("%s %q in binary: got %x, want %x", name, text, got, wire)
			}
			if back, err := ParseBinary(typ, []byte(wire)); outcome(typ, back, err) != want {
				t.Errorf("%s %q from binary: got %s, want %s", name, text, outcome(typ, back, err), want)
			}
			for _, other := range previous[max(0, len(previous)-4):] {
				w, _ := ParseText(typ, other, zone)
				order := o.ask(fmt.Sprintf("SELECT ($1::%s > $2::%[1]s)::int - ($1::%[1]s < $2::%[1]s)::int", name), 0, text, other)
				if got := strconv.Itoa(Compare(typ, v, w)); got != order && typ.Kind != JSON {
					t.Errorf("%s %q against %q: got %s, want %s", name, text, other, got, order)
				}
			}
			previous = append(previous, text)
		}
	}
}

var castNames = strings.Fields(`bool int2 int4 int8 float4 float8 numeric numeric(5,2) text varchar(3) char(3) name
	bytea date time time(1) timestamp timestamp(0) timestamptz interval uuid json jsonb int4[] text[] oid "char"`)

func TestCastsMatchPostgres(t *testing.T) {
	o := connect(t)
	zone, _ := LoadZone(testZone)
	texts := inputs(t)
	for _, fromName := range castNames {
		for _, toName := range castNames {
			from, to := typeNamed(t, fromName), typeNamed(t, toName)
			exists := o.ask(fmt.Sprintf("SELECT NULL::%s::%s", fromName, toName), 0) == "NULL"
			if CanCast(from, to, Explicit) != exists {
				t.Errorf("%s to %s: PostgreSQL has the cast: %v", fromName, toName, exists)
			}
			context := o.ask("SELECT castcontext FROM pg_cast WHERE castsource = $1::oid AND casttarget = $2::oid", 0, fmt.Sprint(from.OID()), fmt.Sprint(to.OID()))
			if context != "NULL" && (CanCast(from, to, Implicit) != (context == "i") || CanCast(from, to, Assignment) != (context != "e")) {
				t.Errorf("%s to %s: want context %s", fromName, toName, context)
			}
			common, ok := Common([]Type{from, to})
			want := o.ask(fmt.Sprintf("SELECT pg_typeof(COALESCE(NULL::%s, NULL::%s))", fromName, toName), 0)
			if ok == strings.HasPrefix(want, "error") || ok && common.Name() != want {
				t.Errorf("common type of %s and %s: got %s %v, want %s", fromName, toName, common, ok, want)
			}
			for _, text := range texts[fromName] {
				v, err := ParseText(from, text, zone)
				if err != nil || !exists {
					continue
				}
				v, err = Cast(v, from, to, true, zone)
				// Numeric here has no NaN and at most 38 digits.
				if to.Kind == Numeric && (sqlerr.Is(err, sqlerr.FeatureNotSupported) || !to.Declared && sqlerr.Is(err, sqlerr.NumericValueOutOfRange)) {
					continue
				}
				if got, want := outcome(to, v, err), o.ask(fmt.Sprintf("SELECT $1::%s::%s", fromName, toName), 0, text); got != want {
					t.Errorf("%q::%s::%s: got %s, want %s", text, fromName, toName, got, want)
				}
			}
		}
	}
}

func TestDescriptionsMatchPostgres(t *testing.T) {
	o := connect(t)
	for _, name := range castNames {
		typ := typeNamed(t, name)
		described, err := o.conn.Prepare(t.Context(), "", "SELECT NULL::"+name, nil)
		if err != nil {
			t.Fatal(err)
		}
		f := described.Fields[0]
		want := o.ask("SELECT format_type($1, $2) || ' ' || typname FROM pg_type WHERE oid = $1", 0, fmt.Sprint(f.DataTypeOID), fmt.Sprint(f.TypeModifier))
		back, _ := FromOID(f.DataTypeOID)
		if typ.OID() != f.DataTypeOID || typ.Modifier() != f.TypeModifier || typ.Size() != f.DataTypeSize ||
			typ.String()+" "+typ.ShortName() != want || back.Name() != typ.Name() {
			t.Errorf("%s: got %s %d %d, want %s %+v", name, typ, typ.OID(), typ.Modifier(), want, f)
		}
	}
}

func TestRecordsAndQuotientsMatchPostgres(t *testing.T) {
	o := connect(t)
	o.ask("CREATE TYPE pair AS (n int4, s text, a text[])", 0)
	pair := StructOf(Field{Name: "n", Type: Of(Int4)}, Field{Name: "s", Type: Of(Text)}, Field{Name: "a", Type: ArrayOf(Of(Text))})
	for _, text := range []string{`(,,)`, ` (1,"",{}) `, `(1, a"b,""c"\\,"{x,""y z""}")`, `(1,a)`, `(1,a,{},)`, `(1,a,{})x`, `(x,,)`, `(1,"a`, `1`} {
		v, err := ParseText(pair, text, nil)
		if got, want := outcome(pair, v, err), o.ask("SELECT $1::pair", 0, text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		} else if err == nil {
			wire := o.ask("SELECT $1::pair", 1, text)
			back, err := ParseBinary(pair, []byte(wire))
			if string(AppendBinary(nil, pair, v)) != wire || outcome(pair, back, err) != want ||
				string(pair.AppendJSON(nil, v, nil)) != o.ask("SELECT to_json($1::pair)", 0, text) {
				t.Errorf("%s: the binary or JSON form differs", text)
			}
		}
	}
	quotient := Type{Kind: Numeric, Precision: 38, Scale: 24, Quotient: true}
	for _, division := range []string{"10/4.0", "1/3.0", "2/2.0", "0/3.0", "50000/3.0", "-1/30000.0"} {
		want := o.ask("SELECT "+division, 0)
		b := NewBuilder(quotient)
		err := b.AppendText([]byte(want), nil)
		if got := outcome(quotient, ValueAt(quotient, b.Finish(), 0), err); got != want {
			t.Errorf("%s: got %s, want %s", division, got, want)
		}
	}
}
