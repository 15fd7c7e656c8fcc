package index

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/sql/types"
)

const (
	// maxFilteredRows is the most rows that get a filter if they are in order. The range of their keys does better.
	maxFilteredRows = 1 << 18
	// entriesPerSlot is about how many entries a slot of the directory has, if the keys are spread evenly.
	entriesPerSlot = 4
)

// Builder collects the keys of a Sorted, row after row. They may take up to 4 GB.
type Builder struct {
	keys []byte
	ends []uint32
}

// NewBuilder returns a builder with room for that many rows.
func NewBuilder(rows int) *Builder { return &Builder{ends: make([]uint32, 0, rows)} }

// EachKey visits the key of each row, given the key's columns and their types.
func EachKey(columnTypes []*types.Type, columns []arrow.Array, visit func(row int, key []byte)) {
	appenders := make([]func([]byte, int) []byte, len(columns))
	for i, t := range columnTypes {
		appenders[i] = appender(t, columns[i])
	}
	key := make([]byte, 0, 32)
	for row := range columns[0].Len() {
		key = key[:0]
		for _, appendColumn := range appenders {
			key = appendColumn(key, row)
		}
		visit(row, key)
	}
}

// Add adds the next rows, given the key's columns and their types.
func (b *Builder) Add(columnTypes []*types.Type, columns []arrow.Array) {
	EachKey(columnTypes, columns, func(_ int, key []byte) {
		const likelyWidth = 32
		if b.keys == nil {
			b.keys = make([]byte, 0, min(len(key), likelyWidth)*cap(b.ends))
		}
		b.add(key)
	})
}

func (b *Builder) add(key []byte) {
	b.keys = append(b.keys, key...)
	b.ends = append(b.ends, uint32(len(b.keys)))
}

// OfWanted returns an index of only those rows whose keys pass a test, or nil if none does.
func OfWanted(columnTypes []*types.Type, columns []arrow.Array, wanted func(key []byte) bool) *Sorted {
	var b Builder
	var rows []uint32
	EachKey(columnTypes, columns, func(row int, key []byte) {
		if wanted(key) {
			b.add(key)
			rows = append(rows, uint32(row))
		}
	})
	if len(rows) == 0 {
		return nil
	}
	x := b.Finish()
	for entry, added := range x.rows {
		x.rows[entry] = rows[added]
	}
	if x.rows == nil {
		x.rows = rows
	}
	return x
}

// Of returns the index of some rows, at least one, given the key's columns and their types.
func Of(columnTypes []*types.Type, columns []arrow.Array) *Sorted {
	b := NewBuilder(columns[0].Len())
	b.Add(columnTypes, columns)
	return b.Finish()
}

// Bytes estimates the memory of an index of the rows so far.
func (b *Builder) Bytes() int64 { return int64(len(b.keys) + 4*len(b.ends)) }

func (b *Builder) key(row uint32) []byte {
	if row == 0 {
		return b.keys[:b.ends[0]]
	}
	return b.keys[b.ends[row-1]:b.ends[row]]
}

// Finish returns the index. There must be a row.
func (b *Builder) Finish() *Sorted {
	n := uint32(len(b.ends))
	prefix, inOrder := b.key(0), true
	for row := uint32(1); row < n; row++ {
		key := b.key(row)
		for !bytes.HasPrefix(key, prefix) {
			prefix = prefix[:len(prefix)-1]
		}
		inOrder = inOrder && bytes.Compare(b.key(row-1), key) <= 0
	}
	x := &Sorted{prefix: slices.Clone(prefix), heads: make([]uint64, n), lowest: math.MaxUint64}
	if n <= maxFilteredRows || !inOrder {
		x.filter = NewFilter(int(n))
	}
	var highest uint64
	var tailBytes int
	for row := range n {
		head, tail := split(b.key(row)[len(prefix):])
		x.heads[row], x.lowest, highest = head, min(x.lowest, head), max(highest, head)
		x.width, tailBytes = max(x.width, len(tail)), tailBytes+len(tail)
		if x.filter != nil {
			x.filter.Add(Hash(b.key(row)))
		}
	}
	x.shift = uint8(max(0, bits.Len64(highest-x.lowest)-bits.Len32(n/entriesPerSlot)))
	x.directory = make([]uint32, x.slot(highest)+2)
	for _, head := range x.heads {
		x.directory[x.slot(head)+1]++
	}
	for slot := 1; slot < len(x.directory); slot++ {
		x.directory[slot] += x.directory[slot-1]
	}
	if !inOrder {
		b.sort(x)
	}
	if tailBytes > 0 {
		b.copyTails(x, tailBytes)
	}
	return x
}

func (b *Builder) tail(x *Sorted, row uint32) []byte {
	key := b.key(row)
	return key[min(len(key), len(x.prefix)+headBytes):]
}

// sort deals the rows out to their slots, and then sorts each slot.
func (b *Builder) sort(x *Sorted) {
	type entry struct {
		head uint64
		row  uint32
	}
	entries, next := make([]entry, len(x.heads)), slices.Clone(x.directory)
	for row, head := range x.heads {
		place := &next[x.slot(head)]
		entries[*place] = entry{head, uint32(row)}
		*place++
	}
	order := func(p, q entry) int {
		if p.head != q.head {
			return cmp.Compare(p.head, q.head)
		}
		return cmp.Or(bytes.Compare(b.tail(x, p.row), b.tail(x, q.row)), cmp.Compare(p.row, q.row))
	}
	for slot := range len(x.directory) - 1 {
		slices.SortFunc(entries[x.directory[slot]:x.directory[slot+1]], order)
	}
	x.rows = make([]uint32, len(entries))
	for i, e := range entries {
		x.heads[i], x.rows[i] = e.head, e.row
	}
}

func (b *Builder) copyTails(x *Sorted, total int) {
	if x.tails = make([]byte, 0, total); total != x.width*x.Len() {
		x.starts = make([]uint32, x.Len()+1)
	}
	for entry := range x.Len() {
		if x.tails = append(x.tails, b.tail(x, uint32(x.Row(entry)))...); x.starts != nil {
			x.starts[entry+1] = uint32(len(x.tails))
		}
	}
}
