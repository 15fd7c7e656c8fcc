package table

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/acid/catalog"
)

// Digits returns how many digits are enough for every value that the scan can
// give of a numeric column: fewer than its type has, if the files' ranges prove it.
func (s *Scan) Digits(column int) int {
	c := s.Table.Columns[column]
	declared := int(c.Type.Precision)
	if len(s.Pending.buffer) > 0 {
		return declared
	}
	digits := max(int(c.Type.Scale), 1)
	files := slices.Clip(s.files)
	for _, p := range s.buffered.pieces {
		files = append(files, scanFile{File: &p.File})
	}
	for _, f := range files {
		needed, known := f.digits(&c)
		if !known {
			return declared
		}
		digits = max(digits, needed)
	}
	return digits
}

// digits returns how many digits a numeric column's values in the file have at
// most, at the column's scale, if the file has a range that tells.
func (f *File) digits(c *catalog.Column) (digits int, known bool) {
	order := orderName(c.Type)
	i := slices.IndexFunc(f.Ranges, func(r Range) bool { return r.Column == c.ID && r.Order == order })
	if i < 0 || f.Ranges[i].OnlyNulls {
		return 0, i >= 0
	}
	digits = max(int(c.Type.Scale), 1)
	for _, key := range [][]byte{f.Ranges[i].Min, f.Ranges[i].Max} {
		n := decimal128.New(int64(binary.BigEndian.Uint64(key)^1<<63), binary.BigEndian.Uint64(key[8:]))
		for digits < int(c.Type.Precision) && !n.FitsInPrecision(int32(digits)) {
			digits++
		}
	}
	return digits, true
}
