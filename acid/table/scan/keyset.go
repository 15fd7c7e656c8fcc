package scan

import (
	"hash/maphash"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/table/index"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

// NoSlot is the slot of a row whose key has a NULL that makes it equal to no other.
const NoSlot = -1

// maxUnhashedKeys is the most values that a KeySet goes through one by one.
const maxUnhashedKeys = 8

// KeySet is some values of one key of a table. Each distinct value has a slot,
// numbered in order of arrival. Values are equal as SQL's = says.
type KeySet struct {
	Key *catalog.Key
	// Places are those of the key's columns in the table.
	Places []int
	table  *catalog.Table
	// probes and hashes have an entry for each slot. salt makes the hashes of two keys differ.
	probes []probe
	hashes []uint64
	salt   uint64
	// slots is a hash table, at most half full, of each slot plus one. It is nil while there are few.
	slots []int32
	// keys and values are empty, with room for the next probes.
	keys   []byte
	values []types.Value
	// bounds cover the values that have been forgotten, and the first bounded probes.
	bounds  []valueBounds
	bounded int
	extreme keyExtremes
}

// NewKeySet returns an empty set.
func NewKeySet(t *catalog.Table, key *catalog.Key) *KeySet {
	s := &KeySet{Key: key, Places: t.Places(key.Columns), table: t}
	for _, id := range key.Columns {
		s.salt = maphash.Comparable(listSeed, [2]uint64{s.salt, uint64(id)})
	}
	return s
}

// Of returns the key's columns, of rows that have all the table's.
func (s *KeySet) Of(rows types.Batch) types.Batch {
	keys := types.Batch{Rows: rows.Rows, Columns: make([]arrow.Array, len(s.Places))}
	for i, place := range s.Places {
		keys.Columns[i] = rows.Columns[place]
	}
	return keys
}

// Grow makes room for that many more values.
func (s *KeySet) Grow(values int) {
	s.probes, s.hashes = slices.Grow(s.probes, values), slices.Grow(s.hashes, values)
}

// Add adds one row of the key's columns. It returns its slot, and whether that is new.
func (s *KeySet) Add(keys types.Batch, row int) (slot int32, added bool) {
	const likelyBytes = 24
	if cap(s.values) < len(s.Places) {
		rest := min(keys.Rows-row, max(2*maxUnhashedKeys, len(s.probes)))
		s.keys, s.values = make([]byte, 0, likelyBytes*rest*len(s.Places)), make([]types.Value, 0, rest*len(s.Places))
	}
	if len(s.probes) == cap(s.probes) {
		s.Grow(max(len(s.probes), min(keys.Rows-row, 2*maxUnhashedKeys)))
	}
	key, values := s.keys, s.values
	for i, place := range s.Places {
		t := &s.table.Columns[place].Type
		v := types.ValueAt(*t, keys.Columns[i], row)
		if v.IsNull() && !s.Key.NullsNotDistinct {
			return NoSlot, false
		}
		key, values = index.AppendValue(key, t, v), append(values, v)
	}
	p := probe{Interval: index.Interval{Low: key}, prefix: values}
	p.hash = index.Hash(p.Low)
	if slot, found := s.slotOf(p.Low, p.hash); found {
		return slot, false
	}
	s.keys, s.values = key[len(key):], values[len(values):]
	s.probes, s.hashes = append(s.probes, p), append(s.hashes, p.hash^s.salt)
	s.enterLast()
	return int32(len(s.probes) - 1), true
}

func (s *KeySet) slotOf(key []byte, hash uint64) (int32, bool) {
	salted := hash ^ s.salt
	has := func(slot int32) bool { return s.hashes[slot] == salted && string(s.probes[slot].Low) == string(key) }
	for slot := int32(0); s.slots == nil; slot++ {
		if int(slot) == len(s.probes) || has(slot) {
			return slot, int(slot) < len(s.probes)
		}
	}
	for mask := uint64(len(s.slots) - 1); ; hash++ {
		if slot := s.slots[hash&mask] - 1; slot < 0 || has(slot) {
			return slot, slot >= 0
		}
	}
}

// slotsIn yields, once each, the slots whose keys an index has.
func (s *KeySet) slotsIn(x *index.Sorted) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		last := int32(NoSlot)
		for key := range x.Candidates() {
			if slot, found := s.slotOf(key, index.Hash(key)); found && slot != last {
				if last = slot; !yield(slot) {
					return
				}
			}
		}
	}
}

// enterLast enters the last slot into the hash table.
func (s *KeySet) enterLast() {
	from := len(s.hashes) - 1
	if len(s.hashes) > max(len(s.slots)/2, maxUnhashedKeys) {
		from, s.slots = 0, make([]int32, max(4*len(s.slots), 8*maxUnhashedKeys, 2<<bits.Len(uint(cap(s.hashes)-1))))
	}
	for slot := from; slot < len(s.hashes) && s.slots != nil; slot++ {
		place, mask := s.hashes[slot]^s.salt, uint64(len(s.slots)-1)
		for s.slots[place&mask] != 0 {
			place++
		}
		s.slots[place&mask] = int32(slot + 1)
	}
}

// Hashes returns a hash for each slot. Hashes hold while the process lives.
func (s *KeySet) Hashes() []uint64 { return s.hashes }

func (s *KeySet) bound() {
	if s.bounds == nil {
		s.bounds = make([]valueBounds, len(s.Places))
	}
	for column, place := range s.Places {
		s.bounds[column].widen(&s.table.Columns[place].Type, column, s.probes[s.bounded:])
	}
	s.bounded = len(s.probes)
}

// Forget drops the slots and their memory. Filters still covers their values.
func (s *KeySet) Forget() {
	s.bound()
	s.probes, s.hashes, s.slots, s.keys, s.values, s.bounded, s.extreme = nil, nil, nil, nil, nil, 0, keyExtremes{}
}

// Filters returns conditions that every row with one of the values meets.
func (s *KeySet) Filters() (filters []catalog.Filter) {
	s.bound()
	for column, place := range s.Places {
		filters = s.bounds[column].appendFilters(filters, &s.table.Columns[place].Type, place)
	}
	return filters
}

// extremes returns the lowest and the highest key.
func (s *KeySet) extremes() *keyExtremes {
	for s.extreme.keys < len(s.probes) {
		s.extreme.widen(s.probes[s.extreme.keys].Low)
	}
	return &s.extreme
}

// Matches are the rows of a snapshot that have a value in a KeySet.
type Matches struct {
	// Slots has the slot of each row.
	Slots []int32
	// RowIDs has the identities of the rows.
	RowIDs *manifest.RowSet
	// Identities has the four identity columns, and Rows all the table's, if they were asked for.
	Identities, Rows types.Batch
}

var identityColumns = []int{catalog.ColPartition, catalog.ColWriteID, catalog.ColBucket, catalog.ColRowID}

// Match returns the rows that have a value in the set. With whole, the matches have their
// columns. If those are too large to hold, and the set has several values, it is ErrTooManyRows.
func (q *Search) Match(set *KeySet, whole bool) (m Matches, err error) {
	defer q.end()
	q.setKey(set.Key)
	q.set, q.probes, q.most, q.columns = set, set.probes, math.MaxInt, identityColumns
	if err := q.find(nil); err != nil || len(q.hits) == 0 {
		return m, err
	}
	var builders []*types.Builder
	if whole {
		q.columns = slices.Clone(identityColumns)
		for place := range q.Table.Columns {
			q.columns = append(q.columns, place)
		}
		for _, column := range q.columns {
			builders = append(builders, types.NewBuilder(q.Table.ColumnType(column)))
		}
	}
	q.sortByRow()
	m.Slots, m.RowIDs = make([]int32, len(q.hits)), new(manifest.RowSet)
	row, size := make([]types.Value, len(q.columns)), 0
	for i := range q.hits {
		h := &q.hits[i]
		if err := h.segment.read(q, h, row); err != nil {
			return Matches{}, err
		}
		m.Slots[i] = h.probe
		m.RowIDs.Add(manifest.RowID{Partition: row[0].Str(), WriteID: manifest.WriteID(row[1].Int()), Bucket: int32(row[2].Int()), Row: row[3].Int()})
		for c, b := range builders {
			if size += row[c].Bytes(); size > maxLookupBytes && len(set.probes) > 1 {
				return Matches{}, ErrTooManyRows
			}
			if err := b.Append(row[c]); err != nil {
				return Matches{}, err
			}
		}
	}
	if whole {
		columns := make([]arrow.Array, len(builders))
		for c, b := range builders {
			columns[c] = b.Finish()
		}
		m.Identities = types.Batch{Columns: columns[:len(identityColumns)], Rows: len(q.hits)}
		m.Rows = types.Batch{Columns: columns[len(identityColumns):], Rows: len(q.hits)}
	}
	return m, nil
}
