package manifest

import (
	"encoding/binary"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// Digits returns how many digits a numeric column's values in the file have at
// most, at the column's scale, if the file has a range that tells.
func (f *File) Digits(c *catalog.Column) (digits int, known bool) {
	r := f.RangeOf(c.ID)
	if r == nil || r.Order != OrderName(c.Type) {
		return 0, false
	} else if r.OnlyNulls {
		return 0, true
	}
	digits = max(int(c.Type.Scale), 1)
	for _, key := range [][]byte{r.Min, r.Max} {
		n := decimal128.New(int64(binary.BigEndian.Uint64(key)^1<<63), binary.BigEndian.Uint64(key[8:]))
		for digits < int(c.Type.Precision) && !n.FitsInPrecision(int32(digits)) {
			digits++
		}
	}
	return digits, true
}

// FilesNeed returns the elastic columns of t, grown to hold the values in files
// that another system wrote. Where a file has no range, it may use every digit.
func FilesNeed(t *catalog.Table, files []*File) (needed []catalog.Column) {
	for _, c := range t.DataColumns() {
		if !c.Type.IsElastic() {
			continue
		}
		for _, f := range files {
			if f.Kind == DeleteDelta || f.Rows == 0 {
				continue
			}
			if digits, known := f.Digits(&c); known {
				c.Type.Whole = max(c.Type.Whole, int8(digits)-c.Type.Scale)
			} else {
				c.Type = types.Filled(c.Type)
			}
		}
		needed = append(needed, c)
	}
	return needed
}
