package types

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"
)

func TestTextAppenderAgreesWithAppendText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	trimmed := Decimal(12, 6)
	trimmed.MinScale = 1
	all := []Type{Of(Text), Of(Varchar), {Kind: Char, Length: 5}, Of(Int4), Of(Int8), Of(Date), trimmed, Decimal(30, 3)}
	for scale := range MaxNarrowDigits + 1 {
		all = append(all, Decimal(MaxNarrowDigits, scale))
	}
	for _, typ := range all {
		b := NewBuilder(typ)
		for range 300 {
			n := int64(r.Uint64()) >> r.IntN(64)
			v := NewInt(n)
			switch {
			case typ.IsString():
				v = NewString("abcde"[:r.IntN(6)])
			case typ.Kind == Numeric:
				v = NewDecimal(decimal128.FromI64(n%int64(math.Pow10(min(int(typ.Precision), MaxNarrowDigits)))), int(typ.Scale))
			case typ.Kind != Int8:
				v = NewInt(n % 2_000_000)
			}
			if err := b.Append(v); err != nil {
				t.Fatal(err)
			}
		}
		values := array.NewSlice(b.Finish(), 3, 300)
		appender := TextAppender(typ, values, time.UTC)
		for row := range values.Len() {
			if got, want := appender([]byte("x"), row), AppendText([]byte("x"), typ, ValueAt(typ, values, row), time.UTC); string(got) != string(want) {
				t.Fatalf("%s: got %q, want %q", typ, got, want)
			}
		}
	}
}
