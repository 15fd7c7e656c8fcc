package rle

import (
	"encoding/binary"
	"math/bits"
)

// Pick skips some integers, and fills dst with those at some places after them, which ascend.
// Of a run of packed integers it unpacks only those that are wanted.
func (f IntFormat) Pick(in *Input, skip int, places []uint32, dst []int64) error {
	var run [MaxRun]int64
	for at, done := -skip, 0; done < len(places); {
		if err := in.Need(2); err != nil {
			return err
		}
		head := in.Buf[0]
		if !f.V2 || head&0xc0 != direct {
			n, err := f.run(in, run[:])
			if err != nil {
				return err
			}
			for ; done < len(places) && int(places[done]) < at+n; done++ {
				dst[done] = run[int(places[done])-at]
			}
			at += n
			continue
		}
		n, width := int(head&1)<<8+int(in.Buf[1])+1, widths[head>>1&31]
		size := 2 + packedSize(n, width)
		if err := in.Need(size); err != nil {
			return err
		}
		for src := in.Buf[2:]; done < len(places) && int(places[done]) < at+n; done++ {
			dst[done] = unpackOne(src, uint(int(places[done])-at), uint(width), f.Signed)
		}
		in.Buf, at = in.Buf[size:], at+n
	}
	return nil
}

// PickVarints fills dst with the signed base-128 numbers at some places, which ascend. It passes
// over the others by counting their ends. It reports false if one that is wanted has more than 64 bits.
func (in *Input) PickVarints(places []uint32, dst []int64) (fit bool, _ error) {
	at := 0
	for i, place := range places {
		if err := in.skipVarints(int(place) - at); err != nil {
			return false, err
		}
		u, size := binary.Uvarint(in.Buf)
		if in.Buf = in.Buf[max(size, 0):]; size <= 0 {
			hi, lo, err := in.Varint128()
			if u = lo; err != nil || hi != 0 {
				return false, err
			}
		}
		dst[i], at = unzigzag(u), int(place)+1
	}
	return true, nil
}

func (in *Input) skipVarints(n int) error {
	for n > 0 {
		buf := in.Buf
		for ; n > 16 && len(buf) >= 32; buf = buf[32:] {
			const ones = continued >> 7
			words := binary.LittleEndian
			more := words.Uint64(buf)>>7&ones + words.Uint64(buf[8:])>>7&ones + words.Uint64(buf[16:])>>7&ones + words.Uint64(buf[24:])>>7&ones
			count := 32 - int(more*ones>>56)
			if count >= n {
				break
			}
			n -= count
		}
		for ; len(buf) >= 8; buf = buf[8:] {
			ends := ^binary.LittleEndian.Uint64(buf) & continued
			if count := int(ends >> 7 * 0x0101010101010101 >> 56); count < n {
				n -= count
				continue
			}
			for ; n > 1; n-- {
				ends &= ends - 1
			}
			in.Buf = buf[bits.TrailingZeros64(ends)/8+1:]
			return nil
		}
		in.Buf = buf
		b, err := in.Take(1)
		if err != nil {
			return err
		}
		n -= int(^b[0] >> 7)
	}
	return nil
}
