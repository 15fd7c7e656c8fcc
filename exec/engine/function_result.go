package engine

import (
	"encoding/binary"
	"strings"
	"sync"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// results collects what a function returns for the rows of one vector. The values
// are laid out as DuckDB holds them, so that it takes a few calls to hand over all.
type results struct {
	resultColumn
	// bytes is what the strings and lists have taken so far.
	bytes int
	// limit is the most that they may take, and excess the error beyond it.
	limit  int64
	excess error
}

// resultColumn holds the values of a vector, or of one of its parts.
type resultColumn struct {
	cell  cell
	width int
	t     *types.Type
	// trims says that strings lose their trailing spaces.
	trims bool
	parts []resultColumn

	rows  int
	data  []byte
	nulls []int32
	// blocks hold the strings that are too long for their views. Until write, the tail
	// of such a view has the block's number in its high half, and an offset in its low.
	blocks [][]byte
}

// blockBytes is the size of a block of strings. A longer string has a block to itself.
const blockBytes = 64 << 10

var (
	idleResults = sync.Pool{New: func() any { return new(results) }}
	idleBlocks  = sync.Pool{New: func() any { return new([blockBytes]byte) }}
)

func takeResults(t *types.Type, l *layout) *results {
	r := idleResults.Get().(*results)
	r.bytes = 0
	r.begin(t, l)
	return r
}

func (c *resultColumn) begin(t *types.Type, l *layout) {
	c.cell, c.width, c.t, c.trims = cellOf(l), l.width, t, t.Kind == types.Char && !t.KeepsSpaces()
	c.rows, c.data, c.nulls = 0, c.data[:0], c.nulls[:0]
	c.parts = append(c.parts[:cap(c.parts)], make([]resultColumn, max(0, len(l.parts)-cap(c.parts)))...)[:len(l.parts)]
	for i, part := range l.parts {
		c.parts[i].begin(partType(t, i), part)
	}
}

func (r *results) release() {
	r.dropBlocks()
	if r.bytes <= 16*blockBytes {
		idleResults.Put(r)
	}
}

func (c *resultColumn) dropBlocks() {
	for _, block := range c.blocks {
		if cap(block) == blockBytes {
			idleBlocks.Put((*[blockBytes]byte)(block[:blockBytes]))
		}
	}
	clear(c.blocks)
	c.blocks = c.blocks[:0]
	for i := range c.parts {
		c.parts[i].dropBlocks()
	}
}

// add copies a row's result.
func (r *results) add(v types.Value) error { return r.resultColumn.add(v, r) }

// count is told of all the memory that results take beyond their cells, before they take it.
func (r *results) count(bytes int) error {
	if r.bytes += bytes; int64(r.bytes) > r.limit {
		return r.excess
	}
	return nil
}

func (c *resultColumn) add(v types.Value, all *results) error {
	if v.IsNull() {
		c.addNull()
		return nil
	}
	c.rows++
	switch c.cell {
	case int64Cell:
		addCell(c, v.Int())
	case stringCell:
		return c.addString(v.Str(), all)
	case int32Cell:
		addCell(c, int32(v.Int()))
	case int16Cell:
		addCell(c, int16(v.Int()))
	case int8Cell:
		addCell(c, int8(v.Int()))
	case float32Cell:
		addCell(c, float32(v.Float()))
	case decimalCell:
		n, err := types.ToUnscaled(c.t, v)
		c.addWords(n.LowBits(), uint64(n.HighBits()))
		c.data = c.data[:len(c.data)-16+c.width]
		return err
	case intervalCell:
		s := v.Interval()
		c.addWords(uint64(s.Days)<<32|uint64(uint32(s.Months)), uint64(s.Micros))
	default:
		return c.addParts(v.List(), all)
	}
	return nil
}

func addCell[T int8 | int16 | int32 | int64 | float32](c *resultColumn, cell T) {
	*(*T)(c.extend(int(unsafe.Sizeof(cell)))) = cell
}

func (c *resultColumn) addWords(first, second uint64) {
	words := (*[2]uint64)(c.extend(16))
	words[0], words[1] = first, second
}

// extend returns that many more bytes of data, for the caller to set.
func (c *resultColumn) extend(bytes int) unsafe.Pointer {
	at := len(c.data)
	if at+bytes > cap(c.data) {
		c.data = append(c.data, make([]byte, bytes)...)
	}
	c.data = c.data[:at+bytes]
	return unsafe.Pointer(&c.data[at])
}

// shortWord returns the bytes of a string of at most eight, without the call that a copy would take.
func shortWord(s string) uint64 {
	switch b, n := unsafe.Slice(unsafe.StringData(s), len(s)), uint(len(s)); {
	case n >= 4:
		return uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<(8*(n-4)&63)
	case n > 0:
		return uint64(b[0]) | uint64(b[n/2])<<(8*(n/2)) | uint64(b[n-1])<<(8*(n-1))
	}
	return 0
}

func (c *resultColumn) addNull() {
	c.nulls = append(c.nulls, int32(c.rows))
	switch c.rows++; c.cell {
	case structCell:
		// DuckDB reads a field without looking at its struct.
		for i := range c.parts {
			c.parts[i].addNull()
		}
	case stringCell, listCell, mapCell:
		c.addWords(0, 0)
	default:
		c.data = append(c.data, make([]byte, c.width)...)
	}
}

func (c *resultColumn) addString(s string, all *results) error {
	if c.trims {
		s = strings.TrimRight(s, " ")
	}
	if len(s) < 4 {
		c.addWords(shortWord(s)<<32|uint64(len(s)), 0)
		return nil
	}
	head := uint64(binary.LittleEndian.Uint32(unsafe.Slice(unsafe.StringData(s), 4)))<<32 | uint64(len(s))
	if len(s) <= maxInlineString {
		c.addWords(head, shortWord(s[4:]))
		return nil
	}
	if err := all.count(len(s)); err != nil {
		return err
	}
	last := len(c.blocks) - 1
	if len(s) > blockBytes {
		c.blocks, last = append(c.blocks, make([]byte, 0, len(s))), last+1
	} else if last < 0 || len(s) > cap(c.blocks[last])-len(c.blocks[last]) {
		c.blocks, last = append(c.blocks, idleBlocks.Get().(*[blockBytes]byte)[:0]), last+1
	}
	offset := len(c.blocks[last])
	c.blocks[last] = append(c.blocks[last], s...)
	c.addWords(head, uint64(last)<<32|uint64(offset))
	return nil
}

func (c *resultColumn) addParts(values []types.Value, all *results) error {
	if err := all.count(len(values) * int(unsafe.Sizeof(listView{}))); err != nil {
		return err
	}
	parts := c.parts
	switch c.cell {
	case listCell:
		c.addWords(uint64(parts[0].rows), uint64(len(values)))
		return parts[0].addAll(values, all)
	case mapCell:
		entries := &parts[0]
		c.addWords(uint64(entries.rows), uint64(len(values)/2))
		entries.rows, parts = entries.rows+len(values)/2, entries.parts
	}
	if len(values)%len(parts) != 0 || c.cell == structCell && len(values) != len(parts) {
		return sqlerr.New(sqlerr.InternalError, "%d values do not make a %s", len(values), c.t.String())
	}
	for p := range parts {
		for i := p; i < len(values); i += len(parts) {
			if c.cell == mapCell && p == 0 && values[i].IsNull() {
				return sqlerr.New(sqlerr.NullValueNotAllowed, "map key must not be null")
			}
			if err := parts[p].add(values[i], all); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *resultColumn) addAll(values []types.Value, all *results) (err error) {
	for i := 0; i < len(values) && err == nil; i++ {
		if v := values[i]; c.cell != stringCell || v.IsNull() {
			err = c.add(v, all)
		} else {
			c.rows++
			err = c.addString(v.Str(), all)
		}
	}
	return err
}

// write fills a vector that has room for the rows, and no NULL yet.
func (c *resultColumn) write(v duckdb.Vector) {
	if c.rows == 0 {
		return
	}
	if len(c.nulls) > 0 {
		duckdb.VectorEnsureValidityWritable(v)
		valid := unsafe.Slice((*byte)(duckdb.VectorGetValidity(v)), (c.rows+7)/8)
		for _, row := range c.nulls {
			valid[row>>3] &^= 1 << (row & 7)
		}
	}
	switch c.cell {
	case structCell:
		for i := range c.parts {
			c.parts[i].write(duckdb.StructVectorGetChild(v, duckdb.IdxT(i)))
		}
		return
	case listCell, mapCell:
		resizeList(v, c.parts[0].rows)
		c.parts[0].write(duckdb.ListVectorGetChild(v))
	case stringCell:
		c.writeBlocks(v)
	}
	copy(vectorData[byte](v, len(c.data)), c.data)
}

// writeBlocks has the vector copy each block as one string, and points the views into those copies.
func (c *resultColumn) writeBlocks(v duckdb.Vector) {
	if len(c.blocks) == 0 {
		return
	}
	first, starts := &vectorData[stringView](v, 1)[0], make([]uint64, len(c.blocks))
	for i, block := range c.blocks {
		assignString(v, 0, block)
		starts[i] = first.tail
	}
	views := valuesOf[stringView](c.data)
	for i, view := range views {
		if uint32(view.head) > maxInlineString {
			views[i].tail = starts[view.tail>>32] + uint64(uint32(view.tail))
		}
	}
}
