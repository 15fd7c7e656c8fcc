package orc

import (
	"slices"
	"testing"
)

// The positions are those that Apache ORC's Java and C++ tests both require of a
// filter for 128 entries.
func TestBloomFiltersSetTheBitsThatJavaDoes(t *testing.T) {
	for _, c := range []struct {
		kind  Kind
		value any
		want  []int
	}{
		{Long, int64(1), []int{567, 288, 246, 306, 228}},
		{Short, int64(1111), []int{826, 526, 40, 480, 86}},
		{Byte, int64(-1), []int{120, 308, 335, 108, 535}},
		{Double, floatOf(1.1), []int{522, 692, 12, 370, 753}},
		{Double, floatOf(-111.111), []int{167, 152, 472, 295, 24}},
		{String, "", []int{656, 807, 480, 151, 304}},
		{String, "english", []int{576, 221, 68, 729, 392}},
		{Binary, "中国字", []int{602, 636, 44, 362, 318}},
	} {
		f := open(t, writeRows(t, &Type{Kind: c.kind}, WriterOptions{Stride: 128, BloomColumns: []int{0}}, slices.Repeat([]any{c.value}, 128)))
		stripe := f.stripe(t, 0)
		filters, _, err := stripe.bloomFilters(f.r, 0)
		check(t, err)
		var got []int
		for i := range 8 * len(filters[0].bits) {
			if filters[0].bits[i/8]>>(i%8)&1 != 0 {
				got = append(got, i)
			}
		}
		if slices.Sort(c.want); !slices.Equal(got, c.want) {
			t.Errorf("%s %v sets bits %v, want %v", c.kind, c.value, got, c.want)
		}
	}
}

func TestBloomHashesMatchJava(t *testing.T) {
	for v, want := range map[int64]int64{
		-2: -5218250166726157773, 18000000000: -1097054448615658549,
		-9223372036854775807: -9102499068535824902, 9223372036064673415: 294188322706112357,
	} {
		if got := int64(hashInt(v)); got != want {
			t.Errorf("%d hashes to %d, want %d", v, got, want)
		}
	}
	const dickens = "It was the best of times, it was the worst of times, it was the age of wisdom, " +
		"it was the age of foolishness, it was the epoch of belief, it was the epoch of incredulity, " +
		"it was the season of Light, it was the season of Darkness, it was the spring of hope, " +
		"it was the winter of despair, we had everything before us, we had nothing before us, " +
		"we were all going direct to Heaven, we were all going direct the other way."
	if got := hashBytes([]byte(dickens)); got != 305830725663368540 {
		t.Errorf("a long string hashes to %d", got)
	}
}

func TestFaultyFiltersOfOldWritersAreIgnored(t *testing.T) {
	for software, want := range map[string]bool{"": false, "1.6.11": false, "1.7.0-SNAPSHOT": false, "1.7.1": true, "2.1.0": true} {
		if got := (origin{writer: writerCPP, software: software}).trustsBloom(Long); got != want {
			t.Errorf("C++ %q is trusted: %v", software, got)
		}
	}
}
