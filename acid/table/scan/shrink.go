package scan

import (
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/acid/internal/arrays"
)

// shrink returns an Int64 array as the narrowest integers that hold its values,
// and any other as it is. A scan of cached columns is bound by the speed of
// memory, and most bigints and decimals need half their bytes or fewer.
func shrink(values arrow.Array) arrow.Array {
	wide, ok := values.(*array.Int64)
	if !ok || wide.Data().Offset() != 0 {
		return values
	}
	var magnitudes int64
	for _, v := range wide.Int64Values() {
		magnitudes |= v ^ v>>63
	}
	var t arrow.DataType
	var data []byte
	switch {
	case magnitudes < 1<<7:
		t, data = arrow.PrimitiveTypes.Int8, arrow.Int8Traits.CastToBytes(shrunk[int8](wide.Int64Values()))
	case magnitudes < 1<<15:
		t, data = arrow.PrimitiveTypes.Int16, arrow.Int16Traits.CastToBytes(shrunk[int16](wide.Int64Values()))
	case magnitudes < 1<<31:
		t, data = arrow.PrimitiveTypes.Int32, arrow.Int32Traits.CastToBytes(shrunk[int32](wide.Int64Values()))
	default:
		return values
	}
	buffers := []*memory.Buffer{wide.Data().Buffers()[0], memory.NewBufferBytes(data)}
	return array.MakeFromData(array.NewData(t, wide.Len(), buffers, nil, wide.NullN(), 0))
}

func shrunk[T integer](values []int64) []T {
	out := make([]T, len(values))
	for i, v := range values {
		out[i] = T(v)
	}
	return out
}

// indexed returns an array of few distinct strings as a Dictionary with Uint8 indices, and any other as it is.
func indexed(values arrow.Array) arrow.Array {
	texts, ok := values.(*array.String)
	if !ok || texts.Data().Offset() != 0 || texts.NullN() == texts.Len() {
		return values
	}
	var entries []string
	places, indices := map[string]byte{}, make([]byte, texts.Len())
	for row := range indices {
		if texts.IsNull(row) {
			continue
		}
		place, known := places[texts.Value(row)]
		if !known {
			if len(entries) > math.MaxUint8 {
				return values
			}
			place, entries = byte(len(entries)), append(entries, texts.Value(row))
			places[texts.Value(row)] = place
		}
		indices[row] = place
	}
	layout := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: texts.DataType()}
	buffers := []*memory.Buffer{texts.Data().Buffers()[0], memory.NewBufferBytes(indices)}
	data := array.NewData(layout, texts.Len(), buffers, nil, texts.NullN(), 0)
	data.SetDictionary(arrays.String(entries...).Data())
	return array.MakeFromData(data)
}
