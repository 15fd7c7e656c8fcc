package orc

import (
	"bytes"
	"unicode/utf8"

	"acidgate/storage/datafile"
)

// texts is a sequence of strings in Arrow's layout.
type texts struct {
	offsets []int32 // one more than there are strings
	data    []byte
	lost    datafile.Loss // in normalizing them
}

func (t texts) len() int        { return len(t.offsets) - 1 }
func (t texts) at(i int) []byte { return t.data[t.offsets[i]:t.offsets[i+1]] }
func (t texts) all() []byte     { return t.data[t.offsets[0]:t.offsets[t.len()]] }

// validUTF8 reports whether each string is valid on its own.
func (t texts) validUTF8() bool {
	if !utf8.Valid(t.all()) {
		return false
	}
	end := t.offsets[t.len()]
	for _, offset := range t.offsets {
		if offset < end && !utf8.RuneStart(t.data[offset]) {
			return false
		}
	}
	return true
}

// normalize gives stored strings the form that callers see. It reuses t's memory.
func (t texts) normalize(k Kind) (texts, error) {
	if k.isText() && !t.validUTF8() {
		valid := texts{offsets: make([]int32, len(t.offsets)), lost: datafile.InvalidUTF8}
		for i := range t.len() {
			if valid.data = appendValidUTF8(valid.data, t.at(i)); len(valid.data) > maxBytes {
				return t, errTooManyBytes
			}
			valid.offsets[i+1] = int32(len(valid.data))
		}
		t = valid
	}
	if k == Char {
		var from, to int32
		for i, end := range t.offsets[1:] {
			to += int32(copy(t.data[to:], bytes.TrimRight(t.data[from:end], " ")))
			from, t.offsets[i+1] = end, to
		}
		t.data = t.data[:to]
	}
	return t, nil
}

var errTooManyBytes = causedBy(errTooLarge, "more than %d bytes or elements in one read", maxBytes)

// appendValidUTF8 appends b as Java decodes it: U+FFFD replaces each stray
// byte, each unfinished sequence and each encoded surrogate.
func appendValidUTF8(dst, b []byte) []byte {
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		if r == utf8.RuneError && size == 1 {
			if b[0] == 0xed {
				for size < min(len(b), 3) && !utf8.RuneStart(b[size]) {
					size++
				}
			} else {
				for size < len(b) && !utf8.FullRune(b[:size+1]) {
					size++
				}
			}
		}
		dst, b = utf8.AppendRune(dst, r), b[size:]
	}
	return dst
}

// appendPadded appends value and the spaces that bring it to length characters.
func appendPadded(dst, value []byte, length int) []byte {
	return appendSpaces(append(dst, value...), length-utf8.RuneCount(value))
}

func appendSpaces(dst []byte, n int) []byte {
	const spaces = "                                "
	for ; n > 0; n -= len(spaces) {
		dst = append(dst, spaces[:min(n, len(spaces))]...)
	}
	return dst
}
