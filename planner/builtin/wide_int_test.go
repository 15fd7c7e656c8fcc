package builtin

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

// edgyInt is near a power of two, or else has random bits.
func edgyInt(r *rand.Rand) *big.Int {
	size := []int{0, 1, 31, 53, 62, 63, 64, 65, 123, 124, 125, 126, 127, 128, r.IntN(140), r.IntN(140), r.IntN(140)}[r.IntN(17)]
	n := new(big.Int).Lsh(big.NewInt(1), uint(size))
	if r.IntN(2) == 0 {
		n.Add(n, big.NewInt(r.Int64N(5)-2))
	} else {
		for bit := range size {
			n.SetBit(n, bit, r.UintN(2))
		}
	}
	if r.IntN(2) == 0 {
		n.Neg(n)
	}
	return n
}

func TestWideIntAgreesWithBigInt(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		x, y := edgyInt(r), edgyInt(r)
		if r.IntN(4) == 0 {
			// Products and squares lie where a quotient or a root changes.
			x.Add(x.Mul([]*big.Int{x, y}[r.IntN(2)], y), big.NewInt(r.Int64N(3)-1))
		}
		a, b := wideOfBig(x), wideOfBig(y)
		check := func(op string, got wideInt, want *big.Int) {
			if got.big().Cmp(want) != 0 || (got.large != nil) != (want.BitLen() > 127) || got.sign() != want.Sign() || got.bitLen() != want.BitLen() {
				t.Fatalf("%s of %v and %v: got %v, want %v", op, x, y, got.big(), want)
			}
		}
		check("add", a.add(b), new(big.Int).Add(x, y))
		check("sub", a.sub(b), new(big.Int).Sub(x, y))
		check("mul", a.mul(b), new(big.Int).Mul(x, y))
		check("gcd", a.gcd(b), new(big.Int).GCD(nil, nil, x, y))
		check("sqrt", a.abs().sqrt(), new(big.Int).Sqrt(new(big.Int).Abs(x)))
		if y.Sign() != 0 {
			check("quo", a.quo(b), new(big.Int).Quo(x, y))
			check("rem", a.rem(b), new(big.Int).Rem(x, y))
			rounded, _ := new(big.Int).SetString(new(big.Rat).SetFrac(x, y).FloatString(0), 10)
			check("quoRounded", a.quoRounded(b), rounded)
		}
		if a.less(b) != (x.Cmp(y) < 0) || a.isOdd() != (x.Bit(0) == 1) {
			t.Fatalf("less or isOdd is wrong for %v and %v", x, y)
		}
	}
}

// An estimate's bound must hold, and be tight enough for 16 digits.
func TestEstimatesLieWithinTheirSlack(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	check := func(name string, x decimal, got estimate, want decimal) {
		exact := new(big.Rat).SetFrac(want.n.big(), tenTo(want.scale).big())
		off := new(big.Rat).Sub(exact, new(big.Rat).SetFloat64(got.hi))
		distance, _ := off.Abs(off.Sub(off, new(big.Rat).SetFloat64(got.lo))).Float64()
		if distance > got.slack || got.slack > 1e-26*max(got.hi, -got.hi, 1) {
			t.Fatalf("%s(%ve-%d) is off by %g, and claims %g", name, x.n.big(), x.scale, distance, got.slack)
		}
		for scale := range 39 {
			if d, sure := got.round(scale); sure && d.cmp(want.round(scale)) != 0 {
				t.Fatalf("%s(%ve-%d) at scale %d: got %v, want %v", name, x.n.big(), x.scale, scale, d.n.big(), want.round(scale).n.big())
			}
		}
	}
	for range 400 {
		x := decimal{wideOfBig(edgyInt(r)).abs().rem(tenTo(38)).add(wideOf(1)), r.IntN(39)}
		if r.IntN(4) == 0 {
			x = one.add(decimal{wideOf(r.Int64N(199) - 99), 2 + r.IntN(30)})
		}
		check("ln", x, x.estimate().ln(), x.ln())
		x = decimal{wideOf(r.Int64N(16e17) - 8e17), 16 + r.IntN(4)}
		check("exp", x, x.estimate().exp(), x.exp())
	}
}
