package types

import (
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/types/datetime"
)

// Appender appends a form of the value in a row of an array, which is not NULL.
type Appender func(dst []byte, row int) []byte

// TextAppender does AppendText for the rows of an array. It decides once how,
// and reads the commonest types without making a Value of each.
func TextAppender(t Type, arr arrow.Array, zone *time.Location) Appender {
	switch {
	case t.Kind == Text || t.Kind == Varchar:
		texts := arr.(*array.String)
		return func(dst []byte, row int) []byte { return append(dst, texts.Value(row)...) }
	case t.Kind == Int4:
		values := arr.(*array.Int32).Int32Values()
		return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(values[row]), 10) }
	case t.Kind == Int8:
		values := arr.(*array.Int64).Int64Values()
		return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, values[row], 10) }
	case t.Kind == Date:
		values := arr.(*array.Date32).Date32Values()
		return func(dst []byte, row int) []byte { return datetime.AppendDate(dst, int64(values[row])) }
	case t.Kind == Numeric && t.MinScale == t.Scale && t.Scale >= 0 && arr.DataType().ID() == arrow.INT64:
		values, scale := arr.(*array.Int64).Int64Values(), int(t.Scale)
		return func(dst []byte, row int) []byte { return appendNarrowNumeric(dst, values[row], scale) }
	}
	return func(dst []byte, row int) []byte { return AppendText(dst, t, ValueAt(t, arr, row), zone) }
}

// BinaryAppender does AppendBinary for the rows of an array.
func BinaryAppender(t Type, arr arrow.Array) Appender {
	return func(dst []byte, row int) []byte { return AppendBinary(dst, t, ValueAt(t, arr, row)) }
}

func appendNarrowNumeric(dst []byte, unscaled int64, scale int) []byte {
	var text [MaxNarrowDigits + 4]byte
	at, rest := len(text), uint64(max(unscaled, -unscaled))
	for digits := 0; rest != 0 || digits <= scale; digits++ {
		if digits == scale && scale > 0 {
			at--
			text[at] = '.'
		}
		at--
		text[at], rest = byte('0'+rest%10), rest/10
	}
	if unscaled < 0 {
		dst = append(dst, '-')
	}
	return append(dst, text[at:]...)
}
