package types

import (
	"encoding/json"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/sql/types/datetime"
)

func randomType(r *rand.Rand, depth int) Type {
	switch k := Kind(1 + r.IntN(int(Struct))); {
	case k > OID && k < Array:
		return Of(OID) // The others cannot be read back without a catalog.
	case k >= Array && depth == 0, k == Numeric:
		precision := 1 + r.IntN(MaxDigits)
		return Decimal(precision, r.IntN(precision+1))
	case k == Array:
		return ArrayOf(randomType(r, depth-1))
	case k == Map:
		return MapOf(Of(Int4), randomType(r, 0))
	case k == Struct:
		return StructOf(Field{Name: "a", Type: randomType(r, depth-1)}, Field{Name: "b", Type: randomType(r, depth-1)})
	default:
		return ForColumn(Of(k))
	}
}

func randomValue(r *rand.Rand, t Type) Value {
	if r.IntN(5) == 0 {
		return Null
	}
	switch t.Kind {
	case Bool:
		return NewBool(r.IntN(2) == 0)
	case Int1, Int2, Int4, Int8:
		return NewInt(int64(r.Uint64()) >> (64 - 8<<(t.Kind-Int1)))
	case OID:
		return NewInt(int64(r.Uint32()))
	case Float4, Float8:
		return NewFloat(float64(float32(r.NormFloat64() * 1e6)))
	case Numeric:
		n := new(big.Int)
		for range r.IntN(int(t.Precision) + 1) {
			n.Add(n.Mul(n, big.NewInt(10)), big.NewInt(r.Int64N(10)))
		}
		return NewDecimal(decimal128.FromBigInt(n.Mul(n, big.NewInt(r.Int64N(2)*2-1))), int(t.Scale))
	case Date:
		return NewInt(r.Int64N(6e6) - 2e6)
	case Time:
		return NewInt(r.Int64N(datetime.Day))
	case Timestamp, TimestampTZ:
		return NewInt(r.Int64N(6e17) - 2e17)
	case Interval:
		return NewInterval(Span{Months: int32(r.Uint32()), Days: int32(r.Uint32()), Micros: int64(r.Uint64())})
	case UUID:
		return NewUUID([16]byte{3: byte(r.Uint32()), 15: byte(r.Uint32())})
	case JSON, JSONB:
		return NewString(`{"a": [` + strconv.Itoa(r.IntN(9)) + `]}`)
	case Array, Map, Struct:
		parts := make([]Value, map[Kind]int{Array: r.IntN(4), Map: 2 * r.IntN(3), Struct: 2}[t.Kind])
		for i := range parts {
			if parts[i] = randomValue(r, t.part(i)); t.Kind == Map && i%2 == 0 {
				parts[i] = NewInt(int64(i))
			}
		}
		return NewList(parts)
	}
	pieces := []string{"", "null", `"`, `\`, " é", "{,}", "(x)"}
	return NewString(pieces[r.IntN(len(pieces))] + pieces[r.IntN(len(pieces))])
}

func TestValuesSurviveEveryForm(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		typ := randomType(r, 2)
		var stored Type
		if data, err := json.Marshal(typ); err != nil || json.Unmarshal(data, &stored) != nil || !stored.Equal(typ) {
			t.Fatalf("%s was stored as %s", typ, data)
		}
		check := func(form string, got, want Value, err error) {
			if err != nil || got.IsNull() != want.IsNull() || !got.IsNull() && Compare(typ, got, want) != 0 {
				t.Fatalf("%s through %s: got %s, want %s", typ, form, outcome(typ, got, err), outcome(typ, want, nil))
			}
		}
		b, values := NewBuilder(typ), make([]Value, 20)
		for i := range values {
			v := randomValue(r, typ)
			if values[i] = v; v.IsNull() || i%2 == 0 {
				check("Append", v, v, b.Append(v))
				continue
			}
			check("AppendText", v, v, b.AppendText(AppendText(nil, typ, v, nil), nil))
			// The binary form pads arrays of arrays.
			if !strings.Contains(typ.String(), "[][]") {
				back, err := ParseBinary(typ, AppendBinary(nil, typ, v))
				check("binary", back, v, err)
			}
		}
		whole := Batch{Columns: []arrow.Array{b.Finish()}, Rows: len(values)}
		slice := whole.Slice(3, 14)
		joined, err := Concat([]arrow.Array{slice.Take([]int32{9, 0, 0}).Columns[0], whole.Slice(5, 5).Columns[0], slice.Columns[0]})
		if err != nil || joined.Len() != 14 || !arrow.TypeEqual(joined.DataType(), typ.Arrow()) || slice.Bytes() >= whole.Bytes() {
			t.Fatalf("%s: %v, %v", typ, joined, err)
		}
		for i, want := range append([]Value{values[12], values[3], values[3]}, values[3:14]...) {
			check("Slice, Take and Concat", ValueAt(typ, joined, i), want, nil)
		}
		repeated, err := Repeat(typ, values[0], 9)
		check("Repeat", ValueAt(typ, repeated, 8), values[0], err)
	}
}

func TestCalendarMatchesGo(t *testing.T) {
	for days := int64(-2e6); days < 4e6; days += 13 {
		c, want := datetime.CivilOf(days), time.Unix(days*86400, 0).UTC()
		year, week := datetime.ISOWeek(days)
		wantYear, wantWeek := want.ISOWeek()
		if c != (datetime.Civil{Year: want.Year(), Month: int(want.Month()), Day: want.Day()}) || c.Days() != days || year != wantYear || week != wantWeek {
			t.Fatalf("day %d: got %v, want %v", days, c, want)
		}
	}
}

func TestOwnRules(t *testing.T) {
	bare, lookup := Rigid(ForColumn(Of(Numeric))), MapOf(Of(Int4), Of(Text))
	point := StructOf(Field{Name: "x", Type: Of(Int4)}, Field{Name: "y", Type: ArrayOf(Of(Date))})
	for _, c := range []struct {
		t          Type
		text, want string
	}{
		{bare, "1.50", "1.5"},
		{bare, "0.12345678901", "error 22003"},
		{bare, "1e28", "error 22003"},
		{Of(Numeric), "1e38", "error 22003"},
		{Of(Numeric), "NaN", "error 0A000"},
		{Of(Int1), "128", "error 22003"},
		{Of(Text), "a\x00", "error 22021"},
		{Of(Int4), "\xe2\x28", "error 22021"},
		{Of(JSON), strings.Repeat("[", 1001), "error 54001"},
		{Of(JSONB), "[" + strings.Repeat("1e100000,", 200) + "0]", "error 22003"},
		{Of(Timestamp), "294246-12-31 23:59:59", "294246-12-31 23:59:59"},
		{Of(Timestamp), "294247-01-01", "error 22008"},
		{ArrayOf(Of(Int4)), "{{1}}", "error 0A000"},
		{ArrayOf(Of(Int4)), "[0:0]={1}", "error 0A000"},
		{lookup, `{"2": "a", "1": null}`, `{"2":"a","1":null}`},
		{lookup, `{"1": "a", "01": "b"}`, "error 22023"},
		{point, `{"y": ["2020-01-02"]}`, "(,{2020-01-02})"},
		{point, `{"z": 1}`, "error 22P02"},
	} {
		if v, err := ParseText(c.t, c.text, nil); outcome(c.t, v, err) != c.want {
			t.Errorf("%s %.40q: got %s, want %s", c.t, c.text, outcome(c.t, v, err), c.want)
		}
	}
	third, _ := ParseText(Of(Numeric), "0.33333333333333333333", nil)
	from := Fit(Of(Numeric), third)
	for _, want := range []string{"error 22003", "0.3333333333"} {
		if v, err := Cast(third, from, bare, false, nil); outcome(bare, v, err) != want {
			t.Errorf("quotient %v: got %s, want %s", from.Inexact, outcome(bare, v, err), want)
		}
		from.Inexact = true
	}
	for computed, want := range map[[2]int]string{{5, 2}: "decimal(38,10)", {38, 2}: "decimal(38,2)", {21, 20}: "decimal(38,20)"} {
		if got := ForColumn(Decimal(computed[0], computed[1])).HiveName(); got != want {
			t.Errorf("column for %v: got %s, want %s", computed, got, want)
		}
	}
}

func TestFailedAppendAddsNothing(t *testing.T) {
	typ := ArrayOf(Decimal(2, 0))
	b := NewBuilder(typ)
	if b.Append(NewList([]Value{Null, DecimalFromInt(1), DecimalFromInt(100)})) == nil || b.Append(NewList([]Value{DecimalFromInt(7)})) != nil {
		t.Fatal("only the first value is too large")
	}
	if got := b.Finish().(*array.List); got.String() != "[[7]]" || got.ListValues().Len() != 1 {
		t.Errorf("got %v", got)
	}
}

var hotValues = map[string]string{
	"int8": "1234567", "numeric(12,2)": "12345.67", "float8": "1.25", "date": "1996-03-13", "bool": "t",
	"timestamptz": "1996-03-13 01:02:03.5+00", "text": "carefully final deposits", "char(10)": "TRUCK",
}

// copyThrough returns a function that takes 1000 rows from text to an array and back.
func copyThrough(tb testing.TB, name string) func() {
	typ, text, out := typeNamed(tb, name), []byte(hotValues[name]), make([]byte, 0, 64)
	b := NewBuilder(typ)
	return func() {
		for range 1000 {
			if err := b.AppendText(text, time.UTC); err != nil {
				tb.Fatal(err)
			}
		}
		for arr, i := b.Finish(), 0; i < arr.Len(); i++ {
			out = AppendText(out[:0], typ, ValueAt(typ, arr, i), time.UTC)
		}
	}
}

func TestHotPathsDoNotAllocatePerValue(t *testing.T) {
	for name := range hotValues {
		if allocations := testing.AllocsPerRun(3, copyThrough(t, name)); allocations > 20 {
			t.Errorf("%s: %v allocations for 1000 rows", name, allocations)
		}
	}
}

func BenchmarkThousandRowsInAndOut(b *testing.B) {
	for name := range hotValues {
		b.Run(name, func(b *testing.B) {
			for run := copyThrough(b, name); b.Loop(); {
				run()
			}
		})
	}
}

// FuzzParse checks that no input panics, and that what is accepted prints as something that reads back.
func FuzzParse(f *testing.F) {
	for i, name := range castNames {
		for _, text := range inputs(f)[name] {
			f.Add(uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		typ := typeNamed(t, castNames[int(index)%len(castNames)])
		_, _ = ParseBinary(typ, []byte(text))
		if v, err := ParseText(typ, text, nil); err == nil {
			printed := string(AppendText(nil, typ, v, nil))
			if back, err := ParseText(typ, printed, nil); err != nil || Compare(typ, v, back) != 0 {
				t.Errorf("%s %q prints as %q: %v", typ, text, printed, err)
			}
		}
	})
}
