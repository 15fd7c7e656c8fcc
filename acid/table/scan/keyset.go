package scan

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"io"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

// maxListedValues is the most values of a column that a look-up tests one by one
// against buckets, ranges and bloom filters. Of more, it tests only the range.
const maxListedValues = 1024

// NoSlot is the slot of a row whose key has a NULL that makes it equal to no other.
const NoSlot = -1

var keySeed = maphash.MakeSeed()

// KeySet is some values of one key of a table. Each distinct value has a slot,
// numbered in order of arrival. Values are equal as SQL's = says.
type KeySet struct {
	Key *catalog.Key
	// Places are those of the key's columns in the table.
	Places []int
	types  []types.Type
	slots  map[string]int32
	hashes []uint64
	bounds []valueBounds
	// encoded starts with the columns' ids, so that two keys have different hashes.
	encoded []byte
	prefix  int
}

// valueBounds is what is known of the values of one column.
type valueBounds struct {
	low, high types.Value
	// listed is nil once there are too many.
	listed map[string]types.Value
	nulls  bool
}

// NewKeySet returns an empty set.
func NewKeySet(t *catalog.Table, key *catalog.Key) *KeySet {
	s := &KeySet{Key: key, Places: t.Places(key.Columns), slots: map[string]int32{}}
	for i, place := range s.Places {
		s.types, s.bounds = append(s.types, t.Columns[place].Type), append(s.bounds, valueBounds{listed: map[string]types.Value{}})
		s.encoded = binary.AppendUvarint(s.encoded, uint64(key.Columns[i]))
	}
	s.encoded = append(s.encoded, 0)
	s.prefix = len(s.encoded)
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

func appendKeyPart(dst []byte, t *types.Type, v types.Value) []byte {
	if v.IsNull() {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	start := len(dst)
	switch {
	case t.Kind == types.Bytea:
		dst = append(dst, v.Str()...)
	case t.Whole > 0:
		// Rivals may have the column at different scales.
		dst = types.AppendText(dst, *t, types.Trimmed(v), nil)
	default:
		dst = manifest.AppendSortKey(dst, t, v)
	}
	return binary.BigEndian.AppendUint32(dst, uint32(len(dst)-start))
}

// encode leaves a row's key in s.encoded, unless it has no slot.
func (s *KeySet) encode(columns []arrow.Array, row int) bool {
	s.encoded = s.encoded[:s.prefix]
	for i := range s.types {
		v := types.ValueAt(s.types[i], columns[i], row)
		if v.IsNull() && !s.Key.NullsNotDistinct {
			return false
		}
		s.encoded = appendKeyPart(s.encoded, &s.types[i], v)
	}
	return true
}

// Add adds one row of the key's columns. It returns its slot, and whether that is new.
func (s *KeySet) Add(keys types.Batch, row int) (slot int32, added bool) {
	if !s.encode(keys.Columns, row) {
		return NoSlot, false
	}
	if slot, ok := s.slots[string(s.encoded)]; ok {
		return slot, false
	}
	slot = int32(len(s.hashes))
	s.slots[string(s.encoded)], s.hashes = slot, append(s.hashes, maphash.Bytes(keySeed, s.encoded))
	for i := range s.bounds {
		s.bounds[i].widen(&s.types[i], types.ValueAt(s.types[i], keys.Columns[i], row))
	}
	return slot, true
}

func (b *valueBounds) widen(t *types.Type, v types.Value) {
	if v.IsNull() {
		b.nulls = true
		return
	}
	if b.low.IsNull() || types.Compare(*t, v, b.low) < 0 {
		b.low = v
	}
	if b.high.IsNull() || types.Compare(*t, v, b.high) > 0 {
		b.high = v
	}
	if b.listed != nil {
		if b.listed[string(appendKeyPart(nil, t, v))] = v; len(b.listed) > maxListedValues {
			b.listed = nil
		}
	}
}

// Hashes returns a hash for each slot. Hashes hold while the process lives.
func (s *KeySet) Hashes() []uint64 { return s.hashes }

// Forget drops the slots. Filters still covers their values.
func (s *KeySet) Forget() {
	clear(s.slots)
	s.hashes = s.hashes[:0]
}

// Filters returns conditions that every row with one of the values meets.
func (s *KeySet) Filters() (filters []catalog.Filter) {
	for i, b := range s.bounds {
		switch f := (catalog.Filter{Column: s.Places[i]}); {
		case b.nulls && b.low.IsNull():
			f.Op = catalog.IsNull
			filters = append(filters, f)
		case b.nulls || b.low.IsNull():
		case b.listed != nil:
			for _, v := range b.listed {
				f.Values = append(f.Values, v)
			}
			filters = append(filters, f)
		default:
			filters = append(filters,
				catalog.Filter{Column: f.Column, Op: catalog.GreaterEqual, Values: []types.Value{b.low}},
				catalog.Filter{Column: f.Column, Op: catalog.LessEqual, Values: []types.Value{b.high}})
		}
	}
	return filters
}

// Matches are the rows of a scan that have a value in a KeySet.
type Matches struct {
	// Slots has the slot of each row.
	Slots []int32
	// Identities has the four identity columns, and Rows all the table's, if they were asked for.
	Identities, Rows types.Batch
}

// Match reads a scan to its end. With whole, the matches have their rows.
func (s *KeySet) Match(ctx context.Context, scan *Scan, whole bool) (m Matches, err error) {
	columns := append(s.Places[:len(s.Places):len(s.Places)], catalog.ColPartition, catalog.ColWriteID, catalog.ColBucket, catalog.ColRowID)
	identityEnd := len(columns)
	for place := 0; whole && place < len(scan.Table.Columns); place++ {
		columns = append(columns, place)
	}
	var found []types.Batch
	for reader := scan.Open(columns); ; {
		chunk, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return m, err
		}
		var rows []int32
		plausible := s.prefilter(chunk.Columns[0])
		test := func(row int) {
			if !plausible(row) || !s.encode(chunk.Columns, row) {
				return
			}
			if slot, ok := s.slots[string(s.encoded)]; ok {
				rows, m.Slots = append(rows, int32(row)), append(m.Slots, slot)
			}
		}
		for row := 0; chunk.Keep == nil && row < chunk.Rows; row++ {
			test(row)
		}
		for _, row := range chunk.Keep {
			test(int(row))
		}
		if len(rows) > 0 {
			found = append(found, chunk.Take(rows))
		}
	}
	if len(found) == 0 {
		return m, nil
	}
	all, err := types.ConcatBatches(found)
	if err == nil {
		m.Identities = types.Batch{Columns: all.Columns[len(s.Places):identityEnd], Rows: all.Rows}
		m.Rows = types.Batch{Columns: all.Columns[identityEnd:], Rows: all.Rows}
	}
	return m, err
}

// prefilter returns a quick test, of the key's first column, that every match passes.
func (s *KeySet) prefilter(first arrow.Array) func(row int) bool {
	b := s.bounds[0]
	if !b.nulls {
		low, high := int64(math.MinInt64), int64(math.MaxInt64)
		if s.types[0].IsInteger() {
			low, high = b.low.Int(), b.high.Int()
		}
		switch values := first.(type) {
		case *array.Int32:
			return func(row int) bool { v := int64(values.Value(row)); return low <= v && v <= high }
		case *array.Int64:
			return func(row int) bool { v := values.Value(row); return low <= v && v <= high }
		case *array.String:
			if s.types[0].Kind != types.Char {
				return func(row int) bool { v := values.Value(row); return b.low.Str() <= v && v <= b.high.Str() }
			}
		}
	}
	return func(int) bool { return true }
}
