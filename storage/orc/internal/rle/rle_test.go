package rle

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func unhex(t *testing.T, s string) []byte {
	t.Helper()
	b, err := hex.DecodeString(s)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// trickle serves b a byte at a time, so that every read crosses a refill.
func trickle(b []byte) *Input {
	return &Input{More: func(have []byte, need int) ([]byte, error) {
		n := min(need-len(have), len(b))
		have, b = append(slices.Clone(have), b[:n]...), b[n:]
		return have, nil
	}}
}

func TestExamplesOfTheSpecification(t *testing.T) {
	patched := []int64{2030, 2000, 2020, 1000000}
	for v := int64(2040); v <= 2190; v += 10 {
		patched = append(patched, v)
	}
	for _, c := range []struct {
		v2      bool
		encoded string
		want    []int64
	}{
		{false, "610007", slices.Repeat([]int64{7}, 100)},
		{false, "fb020306070b", []int64{2, 3, 6, 7, 11}},
		{true, "0a2710", slices.Repeat([]int64{10000}, 5)},
		{true, "5e035ca1ab1edeadbeef", []int64{23713, 43806, 57005, 48879}},
		{true, "8e132b2107d01e00147028323c46505a646e78828c96a0aab4befce8", patched},
		{true, "c609020222424246", []int64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29}},
	} {
		encoded, got := unhex(t, c.encoded), make([]int64, len(c.want))
		if err := (IntFormat{V2: c.v2}).Decode(trickle(encoded), 0, got); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, %v", c.encoded, got, err)
		}
		if err := (IntFormat{V2: c.v2}).Decode(trickle(encoded[:len(encoded)-1]), 0, got); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s cut short: %v", c.encoded, err)
		}
	}
	if got := AppendBytes(nil, append(make([]byte, 100), 0x44, 0x45)); !bytes.Equal(got, unhex(t, "6100fe4445")) {
		t.Errorf("bytes are encoded as %x", got)
	}
}

func TestIntsRoundTripInEverySubEncoding(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	used := map[byte]int{}
	for range 5000 {
		values := make([]int64, 1+r.IntN(1200))
		base, noise, outliers := int64(r.Uint64())>>r.IntN(64), r.IntN(65), 1+r.IntN(600)
		step, repeats := int64(r.IntN(3)-1), 1+r.IntN(2)*r.IntN(12)
		for i := range values {
			switch {
			case i%repeats != 0:
				values[i] = values[i-1]
			case step != 0:
				base += step * int64(r.Uint64()>>noise)
				values[i] = base
			case r.IntN(outliers) == 0:
				values[i] = base + int64(r.Uint64()>>(noise/2))
			default:
				values[i] = base + int64(r.Uint64()>>noise)
			}
		}
		format, skip := IntFormat{V2: true, Signed: r.IntN(2) == 0}, r.IntN(2)*r.IntN(len(values))
		encoded := AppendInts(nil, values, format.Signed)
		used[encoded[0]&0xc0]++
		for _, in := range []*Input{{Buf: encoded}, trickle(encoded)} {
			got := make([]int64, len(values)-skip)
			if err := format.Decode(in, skip, got); err != nil || !slices.Equal(got, values[skip:]) || len(in.Buf) > 0 {
				t.Fatalf("%+v, skipping %d of %v: %v, %v", format, skip, values, got, err)
			}
		}
	}
	if len(used) != 4 {
		t.Errorf("sub-encodings used: %v", used)
	}
}

func BenchmarkUnpack(b *testing.B) {
	src, dst := make([]byte, 8*MaxRun+8), make([]int64, MaxRun)
	for _, width := range []int{2, 8, 13, 24, 64} {
		b.Run(fmt.Sprint(width), func(b *testing.B) {
			for b.Loop() {
				if err := (&Input{Buf: src}).unpack(dst, width, true); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
