package rle

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestPackingAgreesWithOneBitAtATime(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, width := range widths {
		for count := range 35 {
			values, want := make([]uint64, count), make([]byte, 1+packedSize(count, width))
			for i := range values {
				values[i] = rng.Uint64() >> (64 - width)
				for b := range width {
					at := 8 + i*width + b
					want[at/8] |= byte(values[i]>>(width-1-b)&1) << (7 - at%8)
				}
			}
			if got := appendPacked([]byte{0}, values, width); !bytes.Equal(got, want) {
				t.Fatalf("%d values of %d bits: got %x, want %x", count, width, got, want)
			}
		}
	}
}
