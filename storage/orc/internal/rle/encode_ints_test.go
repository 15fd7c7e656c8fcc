package rle

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestVarintsAreTheStandardLibrarys(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	values, want := make([]int64, 5000), []byte("before")
	for i := range values {
		values[i] = int64(r.Uint64()) >> r.IntN(64)
		want = binary.AppendVarint(want, values[i])
	}
	if !bytes.Equal(AppendVarints([]byte("before"), values), want) {
		t.Error("the encodings differ")
	}
}

func TestRepeatIsFoundWhereverItLies(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	const length = minRepeat + splitBits/8
	for at := range 60 {
		values := make([]int64, 59+length)
		for i := range values {
			values[i] = 128 + r.Int64N(128)
		}
		fill(values[at:at+length], 5)
		want := slices.Concat(AppendInts(nil, values[:at], false), []byte{length - minRepeat, 5}, AppendInts(nil, values[at+length:], false))
		if got := AppendInts(nil, values, false); !bytes.Equal(got, want) {
			t.Errorf("at %d: got %x, want %x", at, got, want)
		}
	}
}
