package table

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

func repeat[T int32 | int64](v T, n int) []T { return slices.Repeat([]T{v}, n) }

func countFrom(first int64, n int) []int64 {
	out := make([]int64, n)
	for i := range out {
		out[i] = first + int64(i)
	}
	return out
}

func int32Array(values []int32) arrow.Array {
	return fixedArray(arrow.PrimitiveTypes.Int32, arrow.Int32Traits.CastToBytes(values), len(values))
}

func int64Array(values []int64) arrow.Array {
	return fixedArray(arrow.PrimitiveTypes.Int64, arrow.Int64Traits.CastToBytes(values), len(values))
}

// stringArray returns an array of one string.
func stringArray(s string) arrow.Array {
	offsets := arrow.Int32Traits.CastToBytes([]int32{0, int32(len(s))})
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(offsets), memory.NewBufferBytes([]byte(s))}
	return array.MakeFromData(array.NewData(arrow.BinaryTypes.String, 1, buffers, nil, 0, 0))
}

func fixedArray(t arrow.DataType, data []byte, n int) arrow.Array {
	return array.MakeFromData(array.NewData(t, n, []*memory.Buffer{nil, memory.NewBufferBytes(data)}, nil, 0, 0))
}

// share readies arrays for several goroutines: Arrow counts the NULLs of a
// slice at first use, and stores the count without a lock.
func share(arrays ...arrow.Array) {
	for _, a := range arrays {
		a.NullN()
	}
}

// retainedBytes returns the memory that an array keeps alive.
func retainedBytes(data arrow.ArrayData) (n int64) {
	for _, buffer := range data.Buffers() {
		if buffer != nil {
			n += int64(cap(buffer.Buf()))
		}
	}
	for _, child := range data.Children() {
		n += retainedBytes(child)
	}
	if data.DataType().ID() == arrow.DICTIONARY {
		n += retainedBytes(data.Dictionary())
	}
	return n
}
