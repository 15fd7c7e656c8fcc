package scan

import (
	"math/bits"
	"slices"
	"unsafe"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

// Values collects those that a column is to be among. None is NULL.
type Values struct {
	t types.Type
	// codes has an integer for each value: itself, or a string's fingerprint.
	codes []int64
	// listed has the distinct strings, or is nil once they are too many.
	listed map[string]struct{}
	// low and high bound the strings.
	low, high string
}

// maxListed is the most values that make a filter which names each.
const maxListed = 1024

// NewValues returns an empty collection, or nil for a type whose values a scan cannot test quickly.
func NewValues(t types.Type) *Values {
	if isText(t) {
		return &Values{t: t, listed: map[string]struct{}{}}
	} else if isHeldAsInteger(t) && t.Kind != types.Numeric {
		return &Values{t: t}
	}
	return nil
}

func isText(t types.Type) bool {
	return t.IsString() && t.Kind != types.Char || t.Kind == types.UUID
}

func isHeldAsInteger(t types.Type) bool {
	switch manifest.OrderOf(t.Kind) {
	case manifest.IntOrder, manifest.DateOrder, manifest.TimeOrder, manifest.TimestampOrder:
		return t.Kind != types.Bool
	}
	return t.Kind == types.Numeric && t.Precision <= types.MaxNarrowDigits
}

// Len counts the values, and may count one that was added twice again.
func (v *Values) Len() int { return len(v.codes) }

// ValuesBytes returns the most memory that so many values take as they are collected.
func ValuesBytes(n int64) int64 { return 16 * n }

// FilterBytes returns the most memory that a scan keeps, to test for the values.
func (v *Values) FilterBytes() int64 { return int64(mostExactBits(len(v.codes)) / 8) }

// Add takes the values of one column of a chunk, in any layout that Feed gives.
func (v *Values) Add(chunk Chunk, column int) {
	values, rows := chunk.Columns[column], chunk.Keep
	if values.NullN() > 0 {
		rows = make([]uint32, 0, chunk.Count())
		for i := range chunk.Count() {
			if row := chunk.row(i); values.IsValid(int(row)) {
				rows = append(rows, row)
			}
		}
	}
	if !isText(v.t) {
		if n := chunk.Count(); cap(v.codes)-len(v.codes) < n {
			// Growing by a quarter, as append does, would copy each key four times.
			v.codes = slices.Grow(v.codes, max(n, len(v.codes)))
		}
		v.codes = integersOf(values).appendTo(v.codes, rows)
		return
	}
	chunk.Keep = rows
	at := stringsOf(values)
	for i := range chunk.Count() {
		v.addString(at(int(chunk.row(i))))
	}
}

func (v *Values) addString(s string) {
	if _, known := v.listed[s]; known {
		return
	}
	if len(v.codes) == 0 || s < v.low {
		v.low = string([]byte(s))
	}
	if len(v.codes) == 0 || s > v.high {
		v.high = string([]byte(s))
	}
	const longestListed = 256
	if v.codes = append(v.codes, fingerprint(s)); len(v.listed) == maxListed || len(s) > longestListed {
		v.listed = nil
	} else if v.listed != nil {
		v.listed[string([]byte(s))] = struct{}{}
	}
}

// fingerprint reads at most 24 bytes of a string, so that a long one costs no more.
func fingerprint(s string) int64 {
	h := uint64(len(s))
	if len(s) < 8 {
		for i := range len(s) {
			h = h<<8 | uint64(s[i])
		}
		return int64(h)
	}
	for _, at := range [...]int{0, len(s)/2 - 4, len(s) - 8} {
		high, low := bits.Mul64(h^*(*uint64)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), at)), goldenRatio)
		h = high ^ low
	}
	return int64(h)
}

// filters returns conditions on a column of type t that each of the values meets. Unless
// named is true, they only bound the values if there are more than a few.
func (v *Values) filters(column int, t types.Type, set *codeSet, named bool) []catalog.Filter {
	const few = 8
	var all []types.Value
	low, high := types.NewString(v.low), types.NewString(v.high)
	if isText(t) {
		for s := range v.listed {
			all = append(all, types.NewString(s))
		}
	} else {
		low, high = types.NewInt(set.low), types.NewInt(set.low+int64(set.span))
		if set.distinct <= few || named && set.distinct <= maxListed {
			for _, code := range distinct(v.codes) {
				all = append(all, types.NewInt(code))
			}
		}
	}
	if len(v.codes) == 0 || len(all) > 0 && (named || len(all) <= few) {
		return []catalog.Filter{{Column: column, Op: catalog.In, Values: all}}
	}
	return []catalog.Filter{
		{Column: column, Op: catalog.GreaterEqual, Values: []types.Value{low}},
		{Column: column, Op: catalog.LessEqual, Values: []types.Value{high}},
	}
}

func distinct(codes []int64) (once []int64) {
	seen := map[int64]bool{}
	for _, code := range codes {
		if !seen[code] {
			seen[code], once = true, append(once, code)
		}
	}
	return once
}

const goldenRatio = 0x9e3779b97f4a7c15

// codeSet tests for some integers. It has a bit for each in their range, or if
// that would take too many, for each hash, and then lets a few others pass too.
type codeSet struct {
	words []uint64
	low   int64
	span  uint64
	// shift is what makes a hash fit, or 0 if there is a bit for each integer.
	shift uint8
	// distinct counts the bits that are set.
	distinct int
}

const bitsPerCode = 16

// mostExactBits returns the widest range for which so many codes get a bit for each integer.
func mostExactBits(codes int) int {
	// So many bits stay in a core's cache.
	const freeBits = 1 << 23
	return min(freeBits, 1<<14*codes) + 4*bitsPerCode*codes
}

func newCodeSet(codes []int64) *codeSet {
	s := &codeSet{words: make([]uint64, 1)}
	if len(codes) == 0 {
		return s
	}
	s.low = slices.Min(codes)
	s.span = uint64(slices.Max(codes) - s.low)
	// One more bit stands for all that is out of range.
	size := s.span + 2
	if s.span >= uint64(mostExactBits(len(codes))) {
		width := max(bits.Len(uint(bitsPerCode*len(codes))), 12)
		size, s.shift = 1<<width, uint8(64-width)
	}
	s.words = make([]uint64, (size+63)/64)
	for _, code := range codes {
		at := s.place(code)
		s.distinct += int(^s.words[at/64] >> (at % 64) & 1)
		s.words[at/64] |= 1 << (at % 64)
	}
	return s
}

func (s *codeSet) place(code int64) uint64 {
	if s.shift > 0 {
		return uint64(code) * goldenRatio >> s.shift
	}
	return min(uint64(code-s.low), s.span+1)
}

// has is 1 or 0.
func (s *codeSet) has(code int64) int {
	at := s.place(code)
	return int(s.words[at/64] >> (at % 64) & 1)
}
