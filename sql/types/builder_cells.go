package types

import (
	"math"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/sql/types/datetime"
)

// Cell is where the text of one value lies in a larger text.
type Cell struct{ Start, End int32 }

// NullCell stands for NULL.
var NullCell = Cell{-1, -1}

// AppendCells adds a value for each cell, as AppendText would, and stops at the
// first that fails. Each cell must already have passed CheckEncoding.
//
// The forms that programs write are read by a loop for the type, which leaves
// every other cell, and so every error, to AppendText.
func (b *Builder) AppendCells(text []byte, cells []Cell, zone *time.Location) error {
	for {
		if cells = cells[b.appendUsual(text, cells, zone):]; len(cells) == 0 {
			return nil
		}
		if cell := cells[0]; cell == NullCell {
			b.AppendNull()
		} else if err := b.AppendText(text[cell.Start:cell.End], zone); err != nil {
			return err
		}
		cells = cells[1:]
	}
}

// appendUsual adds the leading cells that need no special care, and returns how many they are.
func (b *Builder) appendUsual(text []byte, cells []Cell, zone *time.Location) int {
	switch t, s := &b.t, alias(text); {
	case t.Kind == Int2:
		return fillFixed(b, len(cells), func(out []int16) int { return readPlainNumbers(out, s, cells, 0, math.MaxInt16) })
	case t.Kind == Int4:
		return fillFixed(b, len(cells), func(out []int32) int { return readPlainNumbers(out, s, cells, 0, math.MaxInt32) })
	case t.Kind == Int8:
		return fillFixed(b, len(cells), func(out []int64) int { return readPlainNumbers(out, s, cells, 0, math.MaxInt64) })
	case t.Kind == Numeric && t.Precision > 0 && t.Precision <= MaxNarrowDigits && t.Scale >= 0:
		limit := powersOfTen[t.Precision].lo - 1
		return fillFixed(b, len(cells), func(out []int64) int { return readPlainNumbers(out, s, cells, int(t.Scale), limit) })
	case t.Kind == Date:
		return fillFixed(b, len(cells), func(out []int32) int { return readEach(out, s, cells, datetime.QuickDate) })
	case t.Kind == Timestamp && !t.Declared:
		return fillFixed(b, len(cells), func(out []int64) int {
			return readEach(out, s, cells, func(s string) (int64, bool) {
				stamp, err := datetime.ParseTimestamp(s, datetime.Clock{Zone: zone})
				return stamp, err == nil
			})
		})
	case t.Kind == Text || t.Kind == Varchar || t.Kind == Char && t.Spaces == SpacesDropped:
		return b.appendFittingStrings(text, cells)
	}
	return 0
}

// fillFixed offers room for n values, and keeps as many as fill says that it wrote.
func fillFixed[T int16 | int32 | int64](b *Builder, n int, fill func(out []T) int) int {
	b.reserve()
	b.data = slices.Grow(b.data, n*b.width)
	n = fill(arrow.GetData[T](b.data[len(b.data) : len(b.data)+n*b.width]))
	b.data, b.rows = b.data[:len(b.data)+n*b.width], b.rows+n
	return n
}

func readEach[T any](out []T, text string, cells []Cell, read func(string) (T, bool)) int {
	for i, cell := range cells {
		if cell.Start < 0 {
			return i
		}
		var ok bool
		if out[i], ok = read(text[cell.Start:cell.End]); !ok {
			return i
		}
	}
	return len(cells)
}

// readPlainNumbers reads numbers such as -12.5, unscaled, until it meets another
// form, one that needs rounding, or a magnitude above limit.
func readPlainNumbers[T int16 | int32 | int64](out []T, text string, cells []Cell, scale int, limit uint64) int {
	for i, cell := range cells {
		if cell.Start >= cell.End {
			return i
		}
		s, sign := text[cell.Start:cell.End], T(1)
		if s[0] == '-' {
			s, sign = s[1:], -1
		}
		n, at := uint64(0), 0
		for ; at < len(s) && s[at]-'0' < 10; at++ {
			n = n*10 + uint64(s[at]-'0')
		}
		if at == 0 || at+scale > MaxNarrowDigits {
			return i
		}
		missing := scale
		if at < len(s) {
			if missing -= len(s) - at - 1; s[at] != '.' || missing < 0 || missing == scale {
				return i
			}
			for at++; at < len(s); at++ {
				if s[at]-'0' > 9 {
					return i
				}
				n = n*10 + uint64(s[at]-'0')
			}
		}
		if n *= powersOfTen[missing].lo; n > limit {
			return i
		}
		out[i] = sign * T(n)
	}
	return len(cells)
}

// appendFittingStrings adds strings until one has more bytes than the type allows characters.
func (b *Builder) appendFittingStrings(text []byte, cells []Cell) (n int) {
	b.reserve()
	data, offsets, longest, trim := b.data, b.offsets, math.MaxInt32, b.t.Kind == Char
	if b.t.Length > 0 {
		longest = int(b.t.Length)
	}
	for _, cell := range cells {
		start, end := int(cell.Start), int(cell.End)
		for trim && end > start && text[end-1] == ' ' {
			end--
		}
		if start < 0 || end-start > min(longest, math.MaxInt32-len(data)) {
			break
		}
		data = appendPart(data, text, start, end)
		offsets, n = append(offsets, int32(len(data))), n+1
	}
	b.data, b.offsets, b.rows = data, offsets, b.rows+n
	return n
}
