package rle

// MaxRun is the most integers in one run.
const MaxRun = 512

// MinIntBytes is the fewest bytes that n integers can be encoded in.
func MinIntBytes(n int) int { return n / MaxRun * 4 }

// The sub-encodings of version 2, as the top bits of a run's first byte.
const (
	shortRepeat = iota << 6
	direct
	patchedBase
	delta
)

// IntFormat says how a stream of integers is encoded.
type IntFormat struct{ V2, Signed bool }

// Decode skips some integers and fills dst with the next.
func (f IntFormat) Decode(in *Input, skip int, dst []int64) error {
	for skip == 0 && len(dst) >= MaxRun {
		n, err := f.run(in, dst)
		if err != nil {
			return err
		}
		dst = dst[n:]
	}
	var spare [MaxRun]int64
	for len(dst) > 0 {
		into := dst
		staged := skip > 0 || len(dst) < MaxRun
		if staged {
			into = spare[:]
		}
		n, err := f.run(in, into)
		if err != nil {
			return err
		}
		if staged {
			skipped := min(skip, n)
			skip -= skipped
			n = copy(dst, spare[skipped:n])
		}
		dst = dst[n:]
	}
	return nil
}

// Repeats reports whether the next n integers are stored as repeats of v. It
// reads only the heads of runs, so it is false for any other way to store them.
func (f IntFormat) Repeats(in *Input, n int, v int64) bool {
	for n > 0 {
		if !f.V2 || in.Need(2) != nil {
			return false
		}
		head := in.Buf[0]
		if head&0xc0 == shortRepeat {
			value, count, err := f.shortRepeat(in)
			if n -= count; err != nil || value != v {
				return false
			}
			continue
		}
		if head&^1 != delta {
			return false
		}
		n -= int(head&1)<<8 + int(in.Buf[1]) + 1
		in.Buf = in.Buf[2:]
		if first, err := in.varint(f.Signed); err != nil || first != v {
			return false
		}
		if step, err := in.varint(true); err != nil || step != 0 {
			return false
		}
	}
	return true
}

// run decodes one run into dst, which has room for MaxRun values.
func (f IntFormat) run(in *Input, dst []int64) (int, error) {
	if err := in.Need(2); err != nil {
		return 0, err
	}
	if !f.V2 {
		return f.runV1(in, dst)
	}
	head := in.Buf[0]
	if head&0xc0 == shortRepeat {
		v, n, err := f.shortRepeat(in)
		fill(dst[:n], v)
		return n, err
	}
	code := head >> 1 & 31
	dst = dst[:int(head&1)<<8+int(in.Buf[1])+1]
	in.Buf = in.Buf[2:]
	switch head & 0xc0 {
	case patchedBase:
		return len(dst), decodePatched(in, dst, widths[code])
	case delta:
		return len(dst), f.decodeDelta(in, dst, code)
	}
	return len(dst), in.unpack(dst, widths[code], f.Signed)
}

func (f IntFormat) shortRepeat(in *Input) (v int64, n int, err error) {
	head := in.Buf[0]
	b, err := in.Take(int(head>>3) + 2)
	if err != nil {
		return 0, 0, err
	}
	if v = int64(bigEndian(b[1:])); f.Signed {
		v = unzigzag(uint64(v))
	}
	return v, int(head&7) + minRepeat, nil
}

func (f IntFormat) runV1(in *Input, dst []int64) (n int, err error) {
	control := int(int8(in.Buf[0]))
	if control < 0 {
		in.Buf = in.Buf[1:]
		for i := range -control {
			if dst[i], err = in.varint(f.Signed); err != nil {
				return 0, err
			}
		}
		return -control, nil
	}
	step := int64(int8(in.Buf[1]))
	in.Buf = in.Buf[2:]
	base, err := in.varint(f.Signed)
	sequence(dst[:control+minRepeat], base, step)
	return control + minRepeat, err
}

func (f IntFormat) decodeDelta(in *Input, dst []int64, code byte) error {
	v, err := in.varint(f.Signed)
	if err != nil {
		return err
	}
	step, err := in.varint(true)
	if err != nil {
		return err
	}
	if code == 0 {
		sequence(dst, v, step)
		return nil
	}
	if len(dst) < 2 {
		return ErrMalformed
	}
	dst[0], dst[1] = v, v+step
	v, dst = v+step, dst[2:]
	if err := in.unpack(dst, widths[code], false); err != nil {
		return err
	}
	sign := step>>63 | 1
	for i, d := range dst {
		v += sign * d
		dst[i] = v
	}
	return nil
}

func decodePatched(in *Input, dst []int64, width int) error {
	head, err := in.Take(2)
	if err != nil {
		return err
	}
	baseBytes, patchWidth := int(head[0]>>5)+1, widths[head[0]&31]
	gapWidth, count := int(head[1]>>5)+1, int(head[1]&31)
	if patchWidth+gapWidth > 64 {
		return ErrMalformed
	}
	b, err := in.Take(baseBytes)
	if err != nil {
		return err
	}
	base := int64(bigEndian(b) &^ (1 << (8*baseBytes - 1)))
	if b[0] >= 0x80 {
		base = -base
	}
	if err := in.unpack(dst, width, false); err != nil {
		return err
	}
	entryWidth := roundWidth(patchWidth + gapWidth)
	patches, err := in.Take(packedSize(count, entryWidth))
	if err != nil {
		return err
	}
	at := uint64(0)
	for i := range count {
		p := unpackOne(patches, uint(i), uint(entryWidth), false)
		if at += uint64(p) >> patchWidth; at >= uint64(len(dst)) {
			return ErrMalformed
		}
		dst[at] |= p & (1<<patchWidth - 1) << width
	}
	for i := range dst {
		dst[i] += base
	}
	return nil
}

func sequence(dst []int64, v, step int64) {
	for i := range dst {
		dst[i] = v
		v += step
	}
}

func bigEndian(b []byte) (u uint64) {
	for _, c := range b {
		u = u<<8 | uint64(c)
	}
	return u
}
