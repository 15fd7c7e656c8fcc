package meta

// Digests.
//
// Badger takes a block that fails its checksum for the end of its table, in a
// read and in a merge alike. It then gives fewer records, or older ones, and no
// error. So nothing that it gives is taken on trust:
//
//   - Neighbouring records form a group, whose digest is the sum of their hashes.
//     The digests are in memory, and each write keeps them up to date.
//   - Each write also stores the seal, which has the sum of all the digests.
//   - A start reads every record to compute the digests, and compares their sum
//     with the seal's.
//   - Any later read compares each group that it touches with its digest.

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"

	"acidgate/acid/internal/tree"
)

// groupBytes is how much of a key, after its space, names its group: an id, and
// all but the last byte of a number. So a group has up to 256 numbered records.
const groupBytes = 2*numberSize - 1

func groupOf(key []byte) []byte {
	if i := bytes.IndexByte(key, '/'); i >= 0 {
		return key[:min(len(key), i+1+groupBytes)]
	}
	return key
}

// hash is part of the stored format. A removal has the hash 0.
func (o op) hash() uint64 {
	if o.value == nil {
		return 0
	}
	var h xxhash.Digest
	h.ResetWithSeed(xxhash.Sum64(o.key))
	_, _ = h.Write(o.value)
	return h.Sum64()
}

// digest stands for the records of a group. The zero digest is of none.
type digest struct {
	sum uint64
	// highest is the greatest last byte that a key of the group has had. It spares
	// the writer a look-up for each record that is added at the end.
	highest byte
}

func (g *digest) add(o op) {
	if o.value != nil {
		g.sum, g.highest = g.sum+o.hash(), max(g.highest, o.key[len(o.key)-1])
	}
}

func (g *digest) remove(o op) { g.sum -= o.hash() }

func (g digest) mayHold(key []byte) bool { return g.sum != 0 && key[len(key)-1] <= g.highest }

// digests has the groups that hold records, by name.
type digests struct{ tree.Map[string, digest] }

func (d digests) with(changed map[string]digest) digests {
	for name, group := range changed {
		if group.sum == 0 {
			d.Map = d.Without(name)
		} else {
			d.Map = d.With(name, group)
		}
	}
	return d
}

// next returns the first group from a name on, or "".
func (d digests) next(from string) (string, digest) {
	for name, group := range d.From(from) {
		return name, group
	}
	return "", digest{}
}

// seal is the record that each write stores. It is in no group.
type seal struct {
	// lineage is drawn for a new store, and again whenever one goes on from an
	// earlier state. Only within a lineage do more writes mean a later state.
	lineage uint64
	writes  int64
	// version is that of the last commit.
	version int64
	sum     uint64
}

// newLineage never returns 0.
func newLineage() uint64 { return rand.Uint64() | 1 }

func (s seal) encode() []byte {
	value := make([]byte, 0, 4*numberSize)
	for _, n := range [...]uint64{s.lineage, uint64(s.writes), uint64(s.version), s.sum} {
		value = binary.BigEndian.AppendUint64(value, n)
	}
	return value
}

func parseSeal(value []byte) (s seal, ok bool) {
	if len(value) != 4*numberSize {
		return s, false
	}
	at := func(i int) uint64 { return binary.BigEndian.Uint64(value[i*numberSize:]) }
	return seal{at(0), int64(at(1)), int64(at(2)), at(3)}, true
}

// loadDigests reads every record. If the store's format has seals, it fails
// unless the records are those that were sealed. It returns the parts that are in use.
func (d *database) loadDigests(sealed bool) (used map[partsID]bool, err error) {
	var found seal
	groups, used := map[string]digest{}, map[partsID]bool{}
	err = d.read(nil, func(v *view) error {
		stored, err := d.lookUp(v.txn, keySeal.key())
		if err != nil {
			return err
		}
		d.seal, _ = parseSeal(stored.value)
		return v.each(nil, nil, func(o op) error {
			name := string(groupOf(o.key))
			group := groups[name]
			found.sum -= group.sum
			group.add(o)
			groups[name], found.sum = group, found.sum+group.sum
			if o.inParts {
				used[o.parts()] = true
			} else if name == string(keyVersion) {
				found.version, _ = parseNumber(o.value)
			}
			return nil
		})
	})
	if err == nil && sealed && found.sum != d.seal.sum {
		err = d.damage("its records do not match their digest")
	}
	if d.seal.lineage == 0 {
		d.seal.lineage = newLineage()
	}
	d.seal.sum, d.seal.version, d.digests = found.sum, found.version, digests{}.with(groups)
	return used, err
}
