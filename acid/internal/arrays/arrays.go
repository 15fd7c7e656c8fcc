// Package arrays makes and measures Arrow arrays.
package arrays

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Repeat returns n copies of v.
func Repeat[T int32 | int64](v T, n int) []T { return slices.Repeat([]T{v}, n) }

// CountFrom returns n numbers that count up from first.
func CountFrom[T int32 | int64](first T, n int) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = first + T(i)
	}
	return out
}

// Int32 returns an array that shares the values.
func Int32(values []int32) arrow.Array {
	return Fixed(arrow.PrimitiveTypes.Int32, arrow.Int32Traits.CastToBytes(values), len(values))
}

// Int64 returns an array that shares the values.
func Int64(values []int64) arrow.Array {
	return Fixed(arrow.PrimitiveTypes.Int64, arrow.Int64Traits.CastToBytes(values), len(values))
}

// String returns an array of some strings.
func String(all ...string) arrow.Array {
	offsets, data := make([]int32, 1, len(all)+1), []byte{}
	for _, s := range all {
		data = append(data, s...)
		offsets = append(offsets, int32(len(data)))
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets)), memory.NewBufferBytes(data)}
	return array.MakeFromData(array.NewData(arrow.BinaryTypes.String, len(all), buffers, nil, 0, 0))
}

// Fixed returns an array of n values of a fixed width, which shares the data.
func Fixed(t arrow.DataType, data []byte, n int) arrow.Array {
	return array.MakeFromData(array.NewData(t, n, []*memory.Buffer{nil, memory.NewBufferBytes(data)}, nil, 0, 0))
}

// Share readies arrays for several goroutines: Arrow counts the NULLs of a
// slice at first use, and stores the count without a lock.
func Share(arrays ...arrow.Array) {
	for _, a := range arrays {
		a.NullN()
	}
}

// RetainedBytes returns the memory that an array keeps alive.
func RetainedBytes(data arrow.ArrayData) (n int64) {
	for _, buffer := range data.Buffers() {
		if buffer != nil {
			n += int64(cap(buffer.Buf()))
		}
	}
	for _, child := range data.Children() {
		n += RetainedBytes(child)
	}
	if data.DataType().ID() == arrow.DICTIONARY {
		n += RetainedBytes(data.Dictionary())
	}
	return n
}

// RepeatIn returns n copies of v. They lie in kept, which always repeats one value.
func RepeatIn[T int32 | int64](kept *[]T, v T, n int) []T {
	if len(*kept) < max(n, 1) || (*kept)[0] != v {
		*kept = Repeat(v, n)
	}
	return (*kept)[:n]
}
