// Package rle holds ORC's run-length encodings of bytes, booleans and integers.
//
// A decoder fills a whole slice in one call, after skipping the values that a
// row index says lie before it. Malformed input is an error, never a panic.
package rle

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed is the cause of every error that the encoded bytes are to blame for.
var ErrMalformed = errors.New("stream is malformed or ends early")

// Input is a stream being decoded.
type Input struct {
	// Buf holds the bytes that are at hand and not yet consumed.
	Buf []byte
	// More returns have followed by further bytes: need or more in all,
	// unless the stream ends first. It may be nil.
	More func(have []byte, need int) ([]byte, error)
}

// Need makes Buf at least n bytes long.
func (in *Input) Need(n int) error {
	if len(in.Buf) >= n {
		return nil
	}
	return in.refill(n)
}

func (in *Input) refill(n int) (err error) {
	if in.More != nil {
		if in.Buf, err = in.More(in.Buf, n); err != nil {
			return err
		}
	}
	if len(in.Buf) < n {
		return ErrMalformed
	}
	return nil
}

// Take consumes n bytes. They are valid until the next call.
func (in *Input) Take(n int) ([]byte, error) {
	if err := in.Need(n); err != nil {
		return nil, err
	}
	b := in.Buf[:n]
	in.Buf = in.Buf[n:]
	return b, nil
}

// Varint128 consumes a base-128 number of up to 128 bits.
func (in *Input) Varint128() (hi, lo uint64, err error) {
	for shift := uint(0); shift < 128; shift += 7 {
		if err := in.Need(1); err != nil {
			return 0, 0, err
		}
		b := uint64(in.Buf[0])
		in.Buf = in.Buf[1:]
		if shift == 126 && b > 3 {
			break
		}
		if shift < 64 {
			lo |= (b & 0x7f) << shift
			hi |= (b & 0x7f) >> (64 - shift)
		} else {
			hi |= (b & 0x7f) << (shift - 64)
		}
		if b < 0x80 {
			return hi, lo, nil
		}
	}
	return 0, 0, ErrMalformed
}

func (in *Input) varint(signed bool) (int64, error) {
	u, n := binary.Uvarint(in.Buf)
	if n > 0 {
		in.Buf = in.Buf[n:]
	} else {
		hi, lo, err := in.Varint128()
		if err != nil {
			return 0, err
		}
		if hi != 0 {
			return 0, ErrMalformed
		}
		u = lo
	}
	if signed {
		return unzigzag(u), nil
	}
	return int64(u), nil
}

func zigzag(v int64) uint64   { return uint64(v<<1 ^ v>>63) }
func unzigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }
