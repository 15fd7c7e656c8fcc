package copyio

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"acidgate/sql/types"
)

const (
	// sheetCells is about how many values are laid out at a time: few enough
	// for them and their text to stay in the processor's cache.
	sheetCells = 3000
	// maskBytes is how many bytes are searched for delimiters at a time.
	maskBytes = 64
)

// sheet is some lines of the text or CSV format, cut into cells, so that each
// column can be converted by a loop for its type.
type sheet struct {
	text []byte
	// cells has each column's in turn, with room for height of them.
	cells  []types.Cell
	height int
}

// takeByColumn appends records as take would, several times as fast. It does
// not find the first error: if it returns false, the builders are of no use.
func (c *converter) takeByColumn(data []byte, records []record) bool {
	s := &c.sheet
	s.height = min(len(records), sheetCells/len(c.columns)+1)
	s.cells = slices.Grow(s.cells[:0], s.height*len(c.columns))[:s.height*len(c.columns)]
	for lines := range slices.Chunk(records, max(s.height, 1)) {
		s.text = s.text[:0]
		for row, at := range lines {
			line, err := c.decode(data[at.start:at.end])
			if err != nil || !c.layOut(line, row) {
				return false
			}
		}
		for i, builder := range c.builders {
			if builder.AppendCells(s.text, s.cells[i*s.height:][:len(lines)], c.zone) != nil {
				return false
			}
		}
	}
	return true
}

// layOut makes a line a row of the sheet, if it has a field for each column.
func (c *converter) layOut(line []byte, row int) bool {
	if bytes.IndexByte(line, c.parser.special()) < 0 {
		return c.layOutPlain(line, row)
	}
	fields, err := c.parser.parse(line)
	if err != nil || len(fields) != len(c.columns) {
		return false
	}
	s := &c.sheet
	for i, f := range fields {
		cell := types.NullCell
		if !c.isNull(i, f) {
			cell = types.Cell{Start: int32(len(s.text)), End: int32(len(s.text) + len(f.data))}
			s.text = append(s.text, f.data...)
		}
		s.cells[i*s.height+row] = cell
	}
	return true
}

// layOutPlain is layOut for a line without quotes or escapes.
func (c *converter) layOutPlain(line []byte, row int) bool {
	s := &c.sheet
	start := len(s.text)
	s.text = append(append(slices.Grow(s.text, len(line)+1+maskBytes), line...), c.delimiter)
	text, cells, height, null, place := s.text, s.cells, s.height, c.null, row
	for at := start; at < len(text); at += maskBytes {
		mask := matches((*[maskBytes]byte)(text[at:at+maskBytes]), c.delimiter)
		for mask &= 1<<uint(len(text)-at) - 1; mask != 0; mask &= mask - 1 {
			if place >= len(cells) {
				return false
			}
			end := at + bits.TrailingZeros64(mask)
			cells[place] = types.Cell{Start: int32(start), End: int32(end)}
			if end-start == len(null) && string(text[start:end]) == null && !c.neverNull[place/height] {
				cells[place] = types.NullCell
			}
			start, place = end+1, place+height
		}
	}
	return place >= len(cells)
}

// matches sets a bit for each byte that is b, the lowest for the first.
func matches(text *[maskBytes]byte, b byte) uint64 {
	pattern, order := uint64(b)*0x0101010101010101, binary.LittleEndian
	return zeroBytes(order.Uint64(text[0:])^pattern) | zeroBytes(order.Uint64(text[8:])^pattern)<<8 |
		zeroBytes(order.Uint64(text[16:])^pattern)<<16 | zeroBytes(order.Uint64(text[24:])^pattern)<<24 |
		zeroBytes(order.Uint64(text[32:])^pattern)<<32 | zeroBytes(order.Uint64(text[40:])^pattern)<<40 |
		zeroBytes(order.Uint64(text[48:])^pattern)<<48 | zeroBytes(order.Uint64(text[56:])^pattern)<<56
}

// zeroBytes sets a bit for each byte of a word that is 0.
func zeroBytes(word uint64) uint64 {
	const low = 0x7f7f7f7f7f7f7f7f
	tops := ^(word&low + low | word | low)
	// The product brings the top bits of the eight bytes together.
	return tops * 0x0002040810204081 >> 56
}
