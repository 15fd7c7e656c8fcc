package rle

import (
	"encoding/binary"
	"unsafe"
)

// unpack consumes len(dst) big-endian numbers of one of the widths. Signed ones
// are in zigzag form.
func (in *Input) unpack(dst []int64, width int, signed bool) error {
	size := packedSize(len(dst), width)
	if err := in.Need(size); err != nil {
		return err
	}
	src := in.Buf // loads may run past size, into bytes that are then shifted away
	in.Buf = in.Buf[size:]
	// Eight values take exactly width bytes, so each batch starts on a byte.
	batches := min(len(dst)/8, max(len(src)-8, 0)/width)
	if batches > 0 {
		unpackers[widthCodes[width]](dst[:8*batches], src, signed)
	}
	unpackEach(dst[8*batches:], src[batches*width:], uint(width), signed)
	return nil
}

// unpackEach takes any width and count, and loads nothing beyond src.
func unpackEach(dst []int64, src []byte, width uint, signed bool) {
	for i := range dst {
		dst[i] = unpackOne(src, uint(i), width, signed)
	}
}

func unpackOne(src []byte, i, width uint, signed bool) int64 {
	bit := i * width
	var word uint64
	if rest := src[bit/8:]; len(rest) >= 8 {
		word = binary.BigEndian.Uint64(rest)
	} else {
		word = bigEndian(rest) << (64 - 8*len(rest))
	}
	u := word << (bit & 7) >> (64 - width)
	if signed {
		return unzigzag(u)
	}
	return int64(u)
}

// unpackers has unpackBatches for each of the widths.
var unpackers = [len(widths)]func(dst []int64, src []byte, signed bool){
	unpackBatches[[1]byte], unpackBatches[[2]byte], unpackBatches[[3]byte], unpackBatches[[4]byte],
	unpackBatches[[5]byte], unpackBatches[[6]byte], unpackBatches[[7]byte], unpackBatches[[8]byte],
	unpackBatches[[9]byte], unpackBatches[[10]byte], unpackBatches[[11]byte], unpackBatches[[12]byte],
	unpackBatches[[13]byte], unpackBatches[[14]byte], unpackBatches[[15]byte], unpackBatches[[16]byte],
	unpackBatches[[17]byte], unpackBatches[[18]byte], unpackBatches[[19]byte], unpackBatches[[20]byte],
	unpackBatches[[21]byte], unpackBatches[[22]byte], unpackBatches[[23]byte], unpackBatches[[24]byte],
	unpackBatches[[26]byte], unpackBatches[[28]byte], unpackBatches[[30]byte], unpackBatches[[32]byte],
	unpackBatches[[40]byte], unpackBatches[[48]byte], unpackBatches[[56]byte], unpackBatches[[64]byte],
}

// unpackBatches unpacks eight values at a time. Batch is the bytes that eight
// take: the compiler makes a copy of the function for each size, in which every
// offset and shift is a constant. src has 8 bytes beyond the last batch.
func unpackBatches[Batch any](dst []int64, src []byte, signed bool) {
	var batch Batch
	w := unsafe.Sizeof(batch)
	src = src[:uintptr(len(dst)/8)*w+8]
	base := unsafe.Pointer(unsafe.SliceData(src))
	for i := 0; i+8 <= len(dst); i += 8 {
		out, p := (*[8]int64)(dst[i:]), unsafe.Add(base, uintptr(i/8)*w)
		if signed {
			out[0], out[1] = unzigzag(field(p, 0, w)), unzigzag(field(p, 1, w))
			out[2], out[3] = unzigzag(field(p, 2, w)), unzigzag(field(p, 3, w))
			out[4], out[5] = unzigzag(field(p, 4, w)), unzigzag(field(p, 5, w))
			out[6], out[7] = unzigzag(field(p, 6, w)), unzigzag(field(p, 7, w))
		} else {
			out[0], out[1], out[2], out[3] = int64(field(p, 0, w)), int64(field(p, 1, w)), int64(field(p, 2, w)), int64(field(p, 3, w))
			out[4], out[5], out[6], out[7] = int64(field(p, 4, w)), int64(field(p, 5, w)), int64(field(p, 6, w)), int64(field(p, 7, w))
		}
	}
}

// field returns number i of a batch.
func field(batch unsafe.Pointer, i, width uintptr) uint64 {
	return binary.BigEndian.Uint64((*[8]byte)(unsafe.Add(batch, i*width/8))[:]) << (i * width & 7) >> (64 - width)
}
