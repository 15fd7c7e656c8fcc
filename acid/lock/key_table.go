package lock

import "slices"

// packedKeyBytes is the memory of one claim in a keyTable: its entry, the room that
// its bucket has to grow, and its place in the owner's list.
const packedKeyBytes = 12

// bucket is the low 16 bits of a hash.
type bucket = uint16

// keyTable holds the claims of owners that have many, in a tenth of the memory of a map.
//
// An entry is a hash whose low bits, which the bucket implies, have been replaced by the number of
// its owner. A bucket's entries are in the order made. So an owner need only list the buckets of its
// claims to take them back, the last first.
type keyTable struct {
	// buckets is nil while there is no claim.
	buckets *[1 << 16][]uint64
	count   int
	// owners has each by its number, or nil.
	owners []*Owner
}

func entryOf(hash KeyHash, number uint16) uint64 { return uint64(hash)>>16<<16 | uint64(number) }

// holder returns who has a key, or nil.
func (t *keyTable) holder(hash KeyHash) *Owner {
	if t.count == 0 {
		return nil
	}
	for _, entry := range t.buckets[bucket(hash)] {
		if (entry^uint64(hash))>>16 == 0 {
			return t.owners[uint16(entry)]
		}
	}
	return nil
}

// add gives a free key to an owner. It reports false if no number is left for the owner.
func (t *keyTable) add(hash KeyHash, o *Owner) bool {
	if len(o.packed) == 0 && !t.enroll(o) {
		return false
	}
	if t.count++; t.buckets == nil {
		t.buckets = new([1 << 16][]uint64)
	}
	entries := t.buckets[bucket(hash)]
	if len(entries) == cap(entries) {
		// append would double it.
		entries = append(slices.Grow([]uint64(nil), len(entries)+len(entries)/8+2), entries...)
	}
	t.buckets[bucket(hash)], o.packed = append(entries, entryOf(hash, o.number)), append(o.packed, bucket(hash))
	return true
}

func (t *keyTable) enroll(o *Owner) bool {
	number := slices.Index(t.owners, nil)
	if number < 0 {
		if number = len(t.owners); number == 1<<16 {
			return false
		}
		t.owners = append(t.owners, nil)
	}
	t.owners[number], o.number = o, uint16(number)
	return true
}

// pop takes back an owner's last claim, and returns its hash.
func (t *keyTable) pop(o *Owner) KeyHash {
	b := o.packed[len(o.packed)-1]
	entries := t.buckets[b]
	i := len(entries) - 1
	for uint16(entries[i]) != o.number {
		i--
	}
	hash := KeyHash(entryOf(KeyHash(entries[i]), b))
	if entries = slices.Delete(entries, i, i+1); len(entries) < cap(entries)/4 {
		entries = append([]uint64(nil), entries...)
	}
	if t.buckets[b], o.packed = entries, o.packed[:len(o.packed)-1]; len(o.packed) == 0 {
		t.owners[o.number], o.packed = nil, nil
	}
	if t.count--; t.count == 0 {
		*t = keyTable{}
	}
	return hash
}
