package orc

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// similarStrings returns strings that differ only in length, in zero bytes or far from their start.
func similarStrings(r *rand.Rand) (all []string, packed texts) {
	packed.offsets = []int32{0}
	for range 1 + r.IntN(600) {
		s := strings.Repeat("a", r.IntN(4)*7)
		for range r.IntN(6) {
			s += "\x00a\xff"[r.IntN(3):][:1]
		}
		all, packed.data = append(all, s), append(packed.data, s...)
		packed.offsets = append(packed.offsets, int32(len(packed.data)))
	}
	return all, packed
}

func TestShortStringsAreToldApartAndOrdered(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		all, packed := similarStrings(r)
		if low, high := packed.extremes(); string(low) != slices.Min(all) || string(high) != slices.Max(all) {
			t.Fatalf("the extremes of %q are not %q and %q", all, low, high)
		}
		ids := make([]int32, len(all))
		new(recentStrings).fill(ids, packed, func(value []byte) int32 { return int32(slices.Index(all, string(value))) })
		for i, id := range ids {
			if all[id] != all[i] {
				t.Fatalf("%q was taken for %q", all[i], all[id])
			}
		}
	}
}

func TestPackedIDsKeepTheHighest(t *testing.T) {
	for _, entries := range []int32{1, 256, 257} {
		ids := []int32{entries - 1, 0}
		if got := packIDs(ids, int(entries)).unpack(nil); !slices.Equal(got, ids) {
			t.Errorf("%v became %v", ids, got)
		}
	}
}
