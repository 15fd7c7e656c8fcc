package index

import (
	"hash/maphash"
	"math/bits"
)

var seed = maphash.MakeSeed()

// Hash returns a hash of a key, which holds while the process lives.
func Hash(key []byte) uint64 { return maphash.Bytes(seed, key) }

// Filter is a bloom filter that sets all the bits of a key in one word, so that a probe
// touches memory once. It passes about one in a hundred of the keys that it lacks.
type Filter []uint64

const keysPerWord = 5

// NewFilter returns an empty filter with room for that many keys.
func NewFilter(keys int) Filter { return make(Filter, keys/keysPerWord+1) }

func (f Filter) place(hash uint64) (word *uint64, mask uint64) {
	i, _ := bits.Mul64(hash, uint64(len(f)))
	return &f[i], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
}

// Add adds the key with that Hash.
func (f Filter) Add(hash uint64) {
	word, mask := f.place(hash)
	*word |= mask
}

// MayHold reports whether the key with that Hash may have been added.
func (f Filter) MayHold(hash uint64) bool {
	word, mask := f.place(hash)
	return *word&mask == mask
}
