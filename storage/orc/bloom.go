package orc

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"acidgate/storage/datafile"
)

const (
	// bloomEncodingUTC marks bloom filters whose timestamps are in UTC.
	bloomEncodingUTC = 1
	maxBloomHashes   = 64
	// minBloomEntries keeps filters above the size at which the hashes of a
	// value fall into short cycles.
	minBloomEntries = 100
	// maxProbedLength is the longest Char that is padded to probe a filter.
	maxProbedLength = 1 << 16
)

// bloomFilter is the filter of one row group. The zero value admits everything.
type bloomFilter struct {
	hashes int
	bits   []byte
}

// newBloomFilter sizes a filter as Hive does.
func newBloomFilter(entries int, falsePositives float64) bloomFilter {
	size := int(-float64(entries)*math.Log(falsePositives)/(math.Ln2*math.Ln2))/64*64 + 64
	hashes := int(math.Round(float64(size) / float64(entries) * math.Ln2))
	return bloomFilter{hashes: min(max(hashes, 1), maxBloomHashes), bits: make([]byte, size/8)}
}

func (f bloomFilter) position(hash uint64, i int) uint32 {
	combined := int32(hash) + int32(i+1)*int32(hash>>32)
	return uint32(combined^combined>>31) % uint32(8*len(f.bits))
}

func (f bloomFilter) add(hash uint64) {
	for i := range f.hashes {
		at := f.position(hash, i)
		f.bits[at/8] |= 1 << (at % 8)
	}
}

func (f bloomFilter) admits(hash uint64) bool {
	for i := range f.hashes {
		if at := f.position(hash, i); f.bits[at/8]&(1<<(at%8)) == 0 {
			return false
		}
	}
	return true
}

func (f bloomFilter) marshal(m message) message { return m.uint(1, uint64(f.hashes)).bytes(3, f.bits) }

func parseBloomFilters(b []byte, groups int) ([]bloomFilter, error) {
	var filters []bloomFilter
	p := parser{rest: b}
	for len(filters) <= groups && p.next() {
		if p.field != 1 {
			continue
		}
		var f bloomFilter
		p.each(func() {
			switch {
			case p.field == 1:
				f.hashes = int(p.size())
			case p.field == 2 && p.wire == protowire.Fixed64Type:
				f.bits = binary.LittleEndian.AppendUint64(f.bits, p.value)
			case p.field == 2 || p.field == 3:
				f.bits = slices.Clip(p.bytes)
			}
		})
		if len(f.bits) == 0 || len(f.bits)%8 != 0 || len(f.bits) > math.MaxInt32/8 || f.hashes > maxBloomHashes {
			f = bloomFilter{}
		}
		filters = append(filters, f)
	}
	if len(filters) != groups {
		return nil, p.err
	}
	return filters, p.err
}

// trustsBloom reports whether the writer's filters on that kind hash as ours do.
func (o origin) trustsBloom(k Kind) bool {
	switch {
	case k == Boolean || k.isNested() || k == Geometry || k == Geography:
		return false
	case o.own():
		return true
	case k.isTimestamp():
		return false
	case o.writer == writerJava:
		return k != Decimal && k != Binary || o.version >= versionUTCStatistics
	case k == Decimal || k == Byte || k == Char || k == Float:
		return false
	case o.writer == writerCPP: // it hashed integers wrongly until 1.7.1
		return o.software != "" && !strings.HasPrefix(o.software, "1.6.") && !strings.HasPrefix(o.software, "1.7.0")
	}
	return o.writer == writerTrino
}

// bloomProbes returns the hashes of every stored form of values, or false if a
// filter cannot speak for one of them. Filters older than the UTF-8 flavour
// hashed strings in the writer's own character set.
func bloomProbes(t *Type, values []datafile.Value, o origin, utf8Flavour bool) (hashes []uint64, ok bool) {
	for _, v := range values {
		switch k := t.Kind; {
		case k.isFloat() && math.IsNaN(v.Float):
			return nil, false
		case k.isFloat() && v.Float == 0:
			hashes = append(hashes, hashFloat(v.Float), hashFloat(-v.Float))
		case k.isFloat():
			hashes = append(hashes, hashFloat(v.Float))
		case k == Decimal:
			hashes = append(hashes, hashBytes(appendDecimal(nil, v.Decimal, t.Scale)))
		case k.isTimestamp():
			hashes = append(hashes, hashInt(floorDiv(v.Int, 1000)))
		case k == Date && o.mayBeHybrid() && v.Int < datafile.GregorianStart:
			return nil, false
		case k == Binary:
			hashes = append(hashes, hashBytes([]byte(v.Bytes)))
		case k.isText():
			doubtful := !utf8Flavour || k == Char || strings.ContainsRune(v.Bytes, utf8.RuneError)
			if doubtful && !o.own() && asciiPrefix(v.Bytes) < len(v.Bytes) || k == Char && t.MaxLength > maxProbedLength {
				return nil, false
			}
			hashes = append(hashes, hashBytes([]byte(v.Bytes)))
			if k == Char {
				hashes = append(hashes, hashBytes(appendPadded(nil, []byte(v.Bytes), t.MaxLength)))
			}
		default:
			hashes = append(hashes, hashInt(v.Int))
		}
	}
	return hashes, true
}

// hashInt is Thomas Wang's 64-bit mix, with the signed shifts that Hive uses.
func hashInt(v int64) uint64 {
	v = v<<21 - v - 1
	v = (v ^ v>>24) * 265
	v = (v ^ v>>14) * 21
	v ^= v >> 28
	return uint64(v + v<<31)
}

func hashFloat(v float64) uint64 {
	if math.IsNaN(v) {
		return hashInt(0x7ff8 << 48)
	}
	return hashInt(int64(math.Float64bits(v)))
}

// hashBytes is Hive's 64-bit Murmur3, which runs one lane of the 128-bit hash.
func hashBytes(b []byte) uint64 {
	scramble := func(word uint64) uint64 {
		return bits.RotateLeft64(word*0x87c37b91114253d5, 31) * 0x4cf5ad432745937f
	}
	h, length := uint64(104729), uint64(len(b))
	for ; len(b) >= 8; b = b[8:] {
		h = bits.RotateLeft64(h^scramble(binary.LittleEndian.Uint64(b)), 27)*5 + 0x52dce729
	}
	var tail [8]byte
	copy(tail[:], b)
	h ^= scramble(binary.LittleEndian.Uint64(tail[:])) ^ length
	h = (h ^ h>>33) * 0xff51afd7ed558ccd
	h = (h ^ h>>33) * 0xc4ceb9fe1a85ec53
	return h ^ h>>33
}
