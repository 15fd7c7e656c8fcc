package builtin

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// wideInt is an integer of any size. While it has at most 127 bits, as nearly all have, it lies
// in hi and lo in two's complement, and arithmetic allocates nothing. Only a larger one has large.
type wideInt struct {
	hi    int64
	lo    uint64
	large *big.Int
}

func wideOf(i int64) wideInt { return wideInt{hi: i >> 63, lo: uint64(i)} }

// wideOfBig keeps b, which must not change afterwards.
func wideOfBig(b *big.Int) wideInt {
	if b.BitLen() > 127 {
		return wideInt{large: b}
	}
	var bytes [16]byte
	b.FillBytes(bytes[:])
	return signed(binary.BigEndian.Uint64(bytes[:]), binary.BigEndian.Uint64(bytes[8:]), b.Sign() < 0)
}

// wideOfFloat takes a whole number below 2^127.
func wideOfFloat(f float64) wideInt {
	hi := math.Floor(math.Abs(f) / (1 << 64))
	return signed(uint64(hi), uint64(math.Abs(f)-hi*(1<<64)), f < 0)
}

// signed takes a magnitude of at most 127 bits.
func signed(hi, lo uint64, negative bool) wideInt {
	if negative {
		var borrow uint64
		lo, borrow = bits.Sub64(0, lo, 0)
		hi = -hi - borrow
	}
	return wideInt{hi: int64(hi), lo: lo}
}

// magnitude is for a number that is not large.
func (a wideInt) magnitude() (hi, lo uint64) {
	a = signed(uint64(a.hi), a.lo, a.hi < 0)
	return uint64(a.hi), a.lo
}

// big returns a number that must not be changed.
func (a wideInt) big() *big.Int {
	switch {
	case a.large != nil:
		return a.large
	case a.isInt64():
		return big.NewInt(a.int64())
	}
	var bytes [16]byte
	hi, lo := a.magnitude()
	binary.BigEndian.PutUint64(bytes[:], hi)
	binary.BigEndian.PutUint64(bytes[8:], lo)
	b := new(big.Int).SetBytes(bytes[:])
	if a.hi < 0 {
		b.Neg(b)
	}
	return b
}

func (a wideInt) viaBig(op func(z, x, y *big.Int) *big.Int, b wideInt) wideInt {
	return wideOfBig(op(new(big.Int), a.big(), b.big()))
}

func (a wideInt) isInt64() bool { return a.large == nil && a.hi == int64(a.lo)>>63 }

func (a wideInt) int64() int64 { return int64(a.lo) }

// float is within a unit of the last place.
func (a wideInt) float() float64 {
	switch {
	case a.large != nil:
		f, _ := a.large.Float64()
		return f
	case a.isInt64():
		return float64(a.int64())
	}
	hi, lo := a.magnitude()
	return math.Copysign(float64(hi)*(1<<64)+float64(lo), float64(a.hi))
}

func (a wideInt) sign() int {
	switch {
	case a.large != nil:
		return a.large.Sign()
	case a.hi == 0 && a.lo == 0:
		return 0
	}
	return int(a.hi>>63 | 1)
}

func (a wideInt) isOdd() bool { return a.lo&1 == 1 || a.large != nil && a.large.Bit(0) == 1 }

func (a wideInt) bitLen() int {
	if a.large != nil {
		return a.large.BitLen()
	}
	hi, lo := a.magnitude()
	if hi != 0 {
		return 64 + bits.Len64(hi)
	}
	return bits.Len64(lo)
}

func (a wideInt) neg() wideInt {
	if a.large != nil {
		return wideInt{large: new(big.Int).Neg(a.large)}
	}
	return signed(uint64(a.hi), a.lo, true)
}

func (a wideInt) abs() wideInt {
	if a.sign() < 0 {
		return a.neg()
	}
	return a
}

func (a wideInt) less(b wideInt) bool {
	if a.large != nil || b.large != nil {
		return a.big().Cmp(b.big()) < 0
	}
	return a.hi < b.hi || a.hi == b.hi && a.lo < b.lo
}

func (a wideInt) add(b wideInt) wideInt {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	hi := a.hi + b.hi + int64(carry)
	if a.large != nil || b.large != nil || (a.hi^hi)&(b.hi^hi) < 0 || hi == math.MinInt64 {
		return a.viaBig((*big.Int).Add, b)
	}
	return wideInt{hi: hi, lo: lo}
}

func (a wideInt) sub(b wideInt) wideInt {
	lo, borrow := bits.Sub64(a.lo, b.lo, 0)
	hi := a.hi - b.hi - int64(borrow)
	if a.large != nil || b.large != nil || (a.hi^b.hi)&(a.hi^hi) < 0 || hi == math.MinInt64 {
		return a.viaBig((*big.Int).Sub, b)
	}
	return wideInt{hi: hi, lo: lo}
}

func (a wideInt) mul(b wideInt) wideInt {
	if a.isInt64() && b.isInt64() {
		hi, lo := bits.Mul64(a.lo, b.lo)
		return wideInt{hi: int64(hi) - a.hi&int64(b.lo) - b.hi&int64(a.lo), lo: lo}
	}
	aHi, aLo := a.magnitude()
	bHi, bLo := b.magnitude()
	if bHi != 0 {
		aHi, aLo, bHi, bLo = bHi, bLo, aHi, aLo
	}
	hi, lo := bits.Mul64(aLo, bLo)
	over, middle := bits.Mul64(aHi, bLo)
	hi, carry := bits.Add64(hi, middle, 0)
	if a.large != nil || b.large != nil || bHi|over|carry|hi>>63 != 0 {
		return a.viaBig((*big.Int).Mul, b)
	}
	return signed(hi, lo, a.hi^b.hi < 0)
}

// quoRem cuts the quotient towards zero. b is not zero.
func (a wideInt) quoRem(b wideInt) (quotient, remainder wideInt) {
	if a.large != nil || b.large != nil {
		q, r := new(big.Int).QuoRem(a.big(), b.big(), new(big.Int))
		return wideOfBig(q), wideOfBig(r)
	}
	aHi, aLo := a.magnitude()
	bHi, bLo := b.magnitude()
	var qHi, qLo, rHi, rLo uint64
	if bHi == 0 {
		if aHi >= bLo {
			qHi, aHi = aHi/bLo, aHi%bLo
		}
		qLo, rLo = bits.Div64(aHi, aLo, bLo)
		return signed(qHi, qLo, a.hi^b.hi < 0), signed(0, rLo, a.hi < 0)
	}
	// Dividing by the first 64 bits of b gives the quotient, or one more.
	shift := uint(bits.LeadingZeros64(bHi))
	qLo, _ = bits.Div64(aHi, aLo, bHi<<shift|bLo>>(64-shift))
	qLo = max(qLo>>(64-shift), 1) - 1
	pHi, pLo := bits.Mul64(bLo, qLo)
	rLo, borrow := bits.Sub64(aLo, pLo, 0)
	rHi = aHi - (pHi + bHi*qLo) - borrow
	if rHi > bHi || rHi == bHi && rLo >= bLo {
		rLo, borrow = bits.Sub64(rLo, bLo, 0)
		qLo, rHi = qLo+1, rHi-bHi-borrow
	}
	return signed(0, qLo, a.hi^b.hi < 0), signed(rHi, rLo, a.hi < 0)
}

func (a wideInt) quo(b wideInt) wideInt {
	q, _ := a.quoRem(b)
	return q
}

func (a wideInt) rem(b wideInt) wideInt {
	_, r := a.quoRem(b)
	return r
}

// quoRounded rounds halves away from zero.
func (a wideInt) quoRounded(b wideInt) wideInt {
	if a.large == nil && a.hi >= 0 && b.large == nil && b.hi == 0 && uint64(a.hi) < b.lo {
		// Most often both are positive, and the processor divides them at once.
		lo, rest := bits.Div64(uint64(a.hi), a.lo, b.lo)
		if rest < b.lo-rest {
			return wideInt{lo: lo}
		}
		lo, carry := bits.Add64(lo, 1, 0)
		return wideInt{hi: int64(carry), lo: lo}
	}
	q, r := a.quoRem(b)
	if r = r.abs(); r.add(r).less(b.abs()) {
		return q
	}
	return q.add(wideOf(int64(a.sign() * b.sign())))
}

// sqrt rounds down the root of a number that is not negative.
func (a wideInt) sqrt() wideInt {
	if a.bitLen() > 124 {
		return wideOfBig(new(big.Int).Sqrt(a.big()))
	} else if a.sign() == 0 {
		return a
	}
	// One of Newton's steps from a float's 53 bits gives the root, or one more.
	guess := int64(math.Sqrt(a.float()))
	root := wideOf(int64((uint64(guess) + a.quo(wideOf(guess)).lo) / 2))
	for a.less(root.mul(root)) {
		root = wideOf(root.int64() - 1)
	}
	return root
}

func (a wideInt) gcd(b wideInt) wideInt {
	a, b = a.abs(), b.abs()
	for !a.isInt64() || !b.isInt64() {
		if b.sign() == 0 {
			return a
		}
		a, b = b, a.rem(b)
	}
	return wideInt{lo: gcdOfWords(a.lo, b.lo)}
}

// gcdOfWords divides once, and then only shifts and subtracts.
func gcdOfWords(x, y uint64) uint64 {
	if x, y = max(x, y), min(x, y); y == 0 {
		return x
	}
	if x %= y; x == 0 {
		return y
	}
	twos := bits.TrailingZeros64(x | y)
	for x >>= bits.TrailingZeros64(x); y != 0; x, y = min(x, y), max(x, y)-min(x, y) {
		y >>= bits.TrailingZeros64(y) & 63
	}
	return x << twos
}

func (a wideInt) lcm(b wideInt) wideInt {
	if a.sign() == 0 {
		return a
	}
	return a.quo(a.gcd(b)).mul(b).abs()
}
