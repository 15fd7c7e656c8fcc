package hive

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/table/schema"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// columnHash writes Hive's hash of each value to out, under bucketing version
// 2 if murmur is set and otherwise under 1. It need not mind NULLs.
type columnHash func(out []int32, values arrow.Array, t types.Type, murmur bool)

// columnHashes has the kinds that can bucket a table. Hive's hashes of binary
// and timestamp depend on the state of its JVM, so nothing can match them.
var columnHashes = map[types.Kind]columnHash{
	types.Bool: func(out []int32, values arrow.Array, _ types.Type, _ bool) {
		for i, bools := 0, values.(*array.Boolean); i < len(out); i++ {
			if out[i] = 0; bools.Value(i) {
				out[i] = 1
			}
		}
	},
	types.Int1: func(out []int32, values arrow.Array, _ types.Type, _ bool) {
		hashInts(out, values.(*array.Int8).Int8Values(), false)
	},
	types.Int2: func(out []int32, values arrow.Array, _ types.Type, murmur bool) {
		for i, v := range values.(*array.Int16).Int16Values() {
			if out[i] = int32(v); murmur {
				out[i] = murmur3(string([]byte{byte(v >> 8), byte(v)}))
			}
		}
	},
	types.Int4: func(out []int32, values arrow.Array, _ types.Type, murmur bool) {
		hashInts(out, values.(*array.Int32).Int32Values(), murmur)
	},
	types.Date: func(out []int32, values arrow.Array, _ types.Type, murmur bool) {
		hashInts(out, values.(*array.Date32).Date32Values(), murmur)
	},
	types.Int8: func(out []int32, values arrow.Array, _ types.Type, murmur bool) {
		for i, v := range values.(*array.Int64).Int64Values() {
			out[i] = hash64(uint64(v), murmur)
		}
	},
	types.Float4:  hashReals,
	types.Float8:  hashDoubles,
	types.Numeric: hashDecimals,
	types.Text:    hashStrings,
	types.Varchar: hashStrings,
	types.Char:    hashStrings,
	types.UUID:    hashStrings,
}

func hashInts[T ~int8 | ~int32](out []int32, values []T, murmur bool) {
	for i, v := range values {
		out[i] = hash32(uint32(v), murmur)
	}
}

// Version 2 hashes the float that is nearest to a float's bits, taken as an
// integer. That is a slip in Hive that files now depend on.
func hashReals(out []int32, values arrow.Array, _ types.Type, murmur bool) {
	for i, v := range values.(*array.Float32).Float32Values() {
		word := math.Float32bits(v)
		if math.IsNaN(float64(v)) {
			word = 0x7FC00000
		}
		if murmur {
			word = math.Float32bits(float32(int32(word)))
		}
		out[i] = hash32(word, murmur)
	}
}

func hashDoubles(out []int32, values arrow.Array, _ types.Type, murmur bool) {
	for i, v := range values.(*array.Float64).Float64Values() {
		word := math.Float64bits(v)
		if math.IsNaN(v) {
			word = 0x7FF8 << 48
		}
		if murmur {
			word = math.Float64bits(float64(int64(word)))
		}
		out[i] = hash64(word, murmur)
	}
}

func hashStrings(out []int32, values arrow.Array, t types.Type, murmur bool) {
	var start int32
	if t.HiveName() != "string" {
		start = 1
	}
	texts := values.(*array.String)
	for i := range out {
		s := texts.Value(i)
		if murmur {
			out[i] = murmur3(s)
			continue
		}
		h := start
		for j := range len(s) {
			h = 31*h + int32(int8(s[j]))
		}
		out[i] = h
	}
}

// hashDecimals hashes each number as Hive holds it: without trailing zeros in
// its fraction.
func hashDecimals(out []int32, values arrow.Array, t types.Type, murmur bool) {
	ten := big.NewInt(10)
	var quotient, remainder big.Int
	for i := range out {
		if values.IsNull(i) {
			continue
		}
		digits, scale := types.ValueAt(t, values, i).Decimal()
		unscaled := digits.BigInt()
		for ; scale > 0; scale-- {
			if quotient.QuoRem(unscaled, ten, &remainder); remainder.Sign() != 0 {
				break
			}
			unscaled.Set(&quotient)
		}
		if murmur {
			out[i] = murmur3(string(twosComplement(unscaled)))
			continue
		}
		var magnitude [16]byte
		var h int32
		for word := range slices.Chunk(unscaled.FillBytes(magnitude[:]), 4) {
			h = 31*h + int32(word[0])<<24 + int32(word[1])<<16 + int32(word[2])<<8 + int32(word[3])
		}
		out[i] = 31*h*int32(unscaled.Sign()) + int32(scale)
	}
}

// twosComplement returns the fewest big-endian bytes that hold n and its sign.
func twosComplement(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	out := twosComplement(new(big.Int).Not(n))
	for i := range out {
		out[i] = ^out[i]
	}
	return out
}

func hash32(v uint32, murmur bool) int32 {
	if !murmur {
		return int32(v)
	}
	return murmurFinish(murmurMix(murmurSeed, bits.ReverseBytes32(v)), 4)
}

func hash64(v uint64, murmur bool) int32 {
	high, low := uint32(v>>32), uint32(v)
	if !murmur {
		return int32(high ^ low)
	}
	return murmurFinish(murmurMix(murmurMix(murmurSeed, bits.ReverseBytes32(high)), bits.ReverseBytes32(low)), 8)
}

const murmurSeed = 104729

// murmur3 is Hive's 32-bit Murmur3. Unlike any library's, it extends the sign
// of the last one to three bytes.
func murmur3(s string) int32 {
	h, length := uint32(murmurSeed), len(s)
	for ; len(s) >= 4; s = s[4:] {
		h = murmurMix(h, uint32(s[0])|uint32(s[1])<<8|uint32(s[2])<<16|uint32(s[3])<<24)
	}
	var tail uint32
	for i := range len(s) {
		tail ^= uint32(int8(s[i])) << (8 * i)
	}
	return murmurFinish(h^murmurScramble(tail), length)
}

func murmurScramble(k uint32) uint32 { return bits.RotateLeft32(k*0xcc9e2d51, 15) * 0x1b873593 }

func murmurMix(h, k uint32) uint32 { return bits.RotateLeft32(h^murmurScramble(k), 13)*5 + 0xe6546b64 }

func murmurFinish(h uint32, length int) int32 {
	h ^= uint32(length)
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int32(h ^ h>>16)
}

// HashColumn returns the hash of each value, which is 0 for NULL.
func HashColumn(values arrow.Array, t types.Type, version int) []int32 {
	out := make([]int32, values.Len())
	columnHashes[t.Kind](out, values, t, version == 2)
	if values.NullN() > 0 {
		for i := range out {
			if values.IsNull(i) {
				out[i] = 0
			}
		}
	}
	return out
}

// BucketOfHash returns which of count buckets a hash belongs in.
func BucketOfHash(hash int32, count int) int { return int(uint32(hash&math.MaxInt32) % uint32(count)) }

// HashRows returns the hash of each row's bucketing columns. The batch has all
// the columns of t.
func HashRows(t *catalog.Table, batch types.Batch) []int32 {
	hashes := make([]int32, batch.Rows)
	for _, id := range t.Bucketing.Columns {
		c := schema.ColumnByID(t, id)
		for i, h := range HashColumn(batch.Columns[c], t.Columns[c].Type, t.Bucketing.Version) {
			hashes[i] = 31*hashes[i] + h
		}
	}
	return hashes
}

// CheckBucketType refuses a type whose hash we cannot compute as Hive does.
func CheckBucketType(t types.Type) error {
	if columnHashes[t.Kind] == nil {
		return sqlerr.Unsupported("bucketing by a column of type %s", t.Name()).
			WithHint("Bucket by a number, string, date, boolean or uuid column.")
	}
	return nil
}
