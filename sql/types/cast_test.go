package types

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// Casts between floats and numerics compute, where they can, what going through text would give.
func TestFloatCastsAgreeWithText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		f := []float64{
			r.NormFloat64() * math.Pow10(r.IntN(30)-12), math.Ldexp(float64(r.Int64N(1<<r.IntN(54))), -r.IntN(30)),
			math.Pow10(r.IntN(28) - 10), (float64(r.Int64N(1e15)) + 0.5) / math.Pow10(r.IntN(20)),
		}[r.IntN(4)]
		f = math.Float64frombits(math.Float64bits(f) + r.Uint64N(3))
		for kind, digits := range map[Kind]int{Float8: doubleDigits, Float4: realDigits} {
			v, _ := Cast(NewFloat(f), Of(Float8), Of(kind), true, nil)
			want, err := ParseText(Of(Numeric), strconv.FormatFloat(v.Float(), 'g', digits, 64), nil)
			if v.IsNull() || err != nil {
				continue
			}
			text := string(appendNumeric(nil, want))
			if got, err := Cast(v, Of(kind), Of(Numeric), true, nil); err != nil || string(appendNumeric(nil, got)) != text {
				t.Fatalf("%v: got %s, %v, want %s", v.Float(), appendNumeric(nil, got), err, text)
			}
			back, _ := strconv.ParseFloat(text, 8*int(kinds[kind].size))
			if got, err := NumericToFloat(want, kind); err != nil || got.Float() != back {
				t.Fatalf("%s: got %v, %v, want %v", text, got.Float(), err, back)
			}
		}
	}
}

func TestTrimDropsZerosUpToItsLimit(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		m, _ := magnitude{r.Uint64() >> r.IntN(70) >> 2, r.Uint64()>>r.IntN(64) | 1}.shiftDown(r.IntN(30))
		m, _ = m.mulAdd(1, 1)
		m, _ = m.shiftUp(r.IntN(MaxDigits))
		text, limit := string(m.append(nil)), r.IntN(MaxDigits)
		want := min(limit, len(text)-len(strings.TrimRight(text, "0")))
		if got, dropped := m.trim(limit); dropped != want || string(got.append(nil)) != text[:len(text)-want] {
			t.Fatalf("%s, at most %d: got %s and %d", text, limit, got.append(nil), dropped)
		}
	}
}
