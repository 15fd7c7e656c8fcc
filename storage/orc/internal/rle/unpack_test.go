package rle

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUnpackAgreesWithReadingBitByBit(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, width := range widths {
		for range 40 {
			got, signed, spare := make([]int64, r.IntN(70)), r.IntN(2) == 0, r.IntN(12)
			src := make([]byte, packedSize(len(got), width)+spare)
			for i := range src {
				src[i] = byte(r.Uint32())
			}
			want := make([]int64, len(got))
			for bit := range len(want) * width {
				want[bit/width] = want[bit/width]<<1 | int64(src[bit/8]>>(7-bit%8)&1)
			}
			for i := 0; signed && i < len(want); i++ {
				want[i] = unzigzag(uint64(want[i]))
			}
			in := &Input{Buf: src}
			if err := in.unpack(got, width, signed); err != nil || !slices.Equal(got, want) || len(in.Buf) != spare {
				t.Fatalf("width %d of %x: got %v, %v; want %v", width, src, got, err, want)
			}
		}
	}
}

func TestVarintsAgreeWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		var src []byte
		var want []int64
		var ends []int
		most, fit := 1+r.IntN(64), -1
		for i := range r.IntN(400) {
			v := int64(r.Uint64()) >> (63 - r.IntN(most))
			if size := len(binary.AppendVarint(nil, v)); size > 9 && fit < 0 {
				fit = i
			}
			src, want = binary.AppendVarint(src, v), append(want, v)
			ends = append(ends, len(src))
		}
		got := make([]int64, r.IntN(500))
		if fit < 0 {
			fit = len(want)
		}
		in := &Input{Buf: src}
		n := in.Varints(got)
		if n != min(fit, len(got)) || !slices.Equal(got[:n], want[:n]) || n > 0 && len(in.Buf) != len(src)-ends[n-1] {
			t.Fatalf("got %v, want %v", got[:n], want)
		}
	}
}

func TestRepeats(t *testing.T) {
	r, format := rand.New(rand.NewPCG(7, 8)), IntFormat{V2: true, Signed: true}
	for range 500 {
		values := slices.Repeat([]int64{2}, r.IntN(3)*MaxRun+minRepeat+r.IntN(20))
		if encoded := AppendInts(nil, values, true); !format.Repeats(trickle(encoded), len(values), 2) ||
			format.Repeats(trickle(encoded), len(values), 3) || format.Repeats(trickle(encoded), len(values)+1, 2) {
			t.Fatalf("wrong about %d repeats", len(values))
		}
		from, step := r.IntN(len(values)), r.Int64N(2)
		for i := range values[from:] {
			values[from+i] += step * int64(i)
		}
		values[len(values)-1] += 1 - step
		if slices.Max(values) > 2 && format.Repeats(trickle(AppendInts(nil, values, true)), len(values), 2) {
			t.Fatalf("took %v for repeats", values)
		}
	}
}

func BenchmarkVarints(b *testing.B) {
	for _, limit := range []int64{10, 5000, 1e7} {
		r, dst := rand.New(rand.NewPCG(1, 2)), make([]int64, 100_000)
		var src []byte
		for range dst {
			src = binary.AppendVarint(src, r.Int64N(limit))
		}
		b.Run(fmt.Sprint(limit), func(b *testing.B) {
			for b.Loop() {
				(&Input{Buf: src}).Varints(dst)
			}
		})
	}
}
