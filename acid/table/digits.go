package table

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/decimal128"
)

// Digits returns how many digits are enough for every value that the scan can
// give of a numeric column: fewer than its type has, if the files' ranges prove it.
func (s *Scan) Digits(column int) int {
	c := s.Table.Columns[column]
	declared, order := int(c.Type.Precision), orderName(c.Type)
	if len(s.Pending.buffer) > 0 {
		return declared
	}
	digits := max(int(c.Type.Scale), 1)
	files := slices.Clip(s.files)
	for _, p := range s.buffered.pieces {
		files = append(files, scanFile{File: &p.File})
	}
	for _, f := range files {
		i := slices.IndexFunc(f.Ranges, func(r Range) bool { return r.Column == c.ID && r.Order == order })
		if i < 0 {
			return declared
		}
		if r := f.Ranges[i]; !r.OnlyNulls {
			for _, key := range [][]byte{r.Min, r.Max} {
				n := decimal128.New(int64(binary.BigEndian.Uint64(key)^1<<63), binary.BigEndian.Uint64(key[8:]))
				for digits < declared && !n.FitsInPrecision(int32(digits)) {
					digits++
				}
			}
		}
	}
	return digits
}
