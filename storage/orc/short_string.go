package orc

import (
	"bytes"
	"encoding/binary"
)

// Most strings are short, and calls to hash and compare them cost more than the
// work. So they are read as words, without a branch on their length.

// shortStringBytes is the length of the longest string that a shortString holds.
const shortStringBytes = 24

// shortString is a string's bytes, padded with zeros, and its length plus one.
type shortString struct {
	a, b, c uint64
	size    int32
}

// wordMasks keeps the first n bytes of three big-endian words.
var wordMasks = func() (masks [shortStringBytes + 1][3]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (56 - 8*(i%8))
		}
	}
	return masks
}()

// recentStrings remembers the dictionary ids of short strings. One that shares
// its place with another drives it out.
type recentStrings [1 << recentBits]struct {
	shortString
	id int32
}

const recentBits = 9

// fill sets the id of each value. It calls find for those that it does not remember.
func (r *recentStrings) fill(ids []int32, values texts, find func(value []byte) int32) {
	for i := range ids {
		start, end := values.offsets[i], values.offsets[i+1]
		if end-start > shortStringBytes || len(values.data)-int(start) < shortStringBytes {
			ids[i] = find(values.data[start:end])
			continue
		}
		words, mask, order := (*[shortStringBytes]byte)(values.data[start:]), &wordMasks[end-start], binary.BigEndian
		a, b, c, size := order.Uint64(words[:])&mask[0], order.Uint64(words[8:])&mask[1], order.Uint64(words[16:])&mask[2], end-start+1
		hash := a + b*0xff51afd7ed558ccd + c*0xc4ceb9fe1a85ec53
		entry := &r[(hash^hash>>32)*0x9e3779b97f4a7c15>>(64-recentBits)]
		if (entry.a^a)|(entry.b^b)|(entry.c^c) != 0 || entry.size != size {
			entry.shortString, entry.id = shortString{a, b, c, size}, find(values.data[start:end])
		}
		ids[i] = entry.id
	}
}

// extremes returns the lowest and the highest of one or more strings.
func (t texts) extremes() (low, high []byte) {
	low, high = t.at(0), t.at(0)
	lowWord, highWord := firstWord(low), firstWord(high)
	for i := range t.len() {
		start, end := t.offsets[i], t.offsets[i+1]
		if len(t.data)-int(start) >= 8 {
			word := binary.BigEndian.Uint64(t.data[start:]) & wordMasks[min(end-start, 8)][0]
			if word > lowWord && word < highWord {
				continue
			}
		}
		if value := t.data[start:end]; bytes.Compare(value, low) < 0 {
			low, lowWord = value, firstWord(value)
		} else if bytes.Compare(value, high) > 0 {
			high, highWord = value, firstWord(value)
		}
	}
	return low, high
}

// firstWord orders strings as their first eight bytes do.
func firstWord(s []byte) uint64 {
	var word [8]byte
	copy(word[:], s)
	return binary.BigEndian.Uint64(word[:])
}
