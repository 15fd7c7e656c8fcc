package scan

import "github.com/apache/arrow/go/v15/arrow/array"

// The loops of the pickers. They write every row and count those that pass, so no branch
// depends on a value. dst and rows may be the same memory.

func pickBetween[T integer](dst, rows []uint32, values []T, low int64, span uint64) (n int) {
	if rows == nil {
		for i, v := range values[:len(dst)] {
			dst[n] = uint32(i)
			n += int(oneIf(uint64(int64(v)-low) <= span))
		}
		return n
	}
	for _, row := range rows[:len(dst)] {
		dst[n] = row
		n += int(oneIf(uint64(int64(values[row])-low) <= span))
	}
	return n
}

// pickMarked takes a bit for each value from low on. The one at outside is not set.
func pickMarked[T integer](dst, rows []uint32, values []T, words []uint64, low int64, outside uint64) (n int) {
	if rows == nil {
		for i, v := range values[:len(dst)] {
			at := min(uint64(int64(v)-low), outside)
			dst[n] = uint32(i)
			n += int(words[at/64] >> (at % 64) & 1)
		}
		return n
	}
	for _, row := range rows[:len(dst)] {
		at := min(uint64(int64(values[row])-low), outside)
		dst[n] = row
		n += int(words[at/64] >> (at % 64) & 1)
	}
	return n
}

func pickHashed[T integer](dst, rows []uint32, values []T, words []uint64, shift uint8) (n int) {
	for i := range dst {
		row := uint32(i)
		if rows != nil {
			row = rows[i]
		}
		at := uint64(values[row]) * goldenRatio >> (shift % 64)
		dst[n] = row
		n += int(words[at/64] >> (at % 64) & 1)
	}
	return n
}

func pickStrings(dst, rows []uint32, values *array.String, set *codeSet) (n int) {
	for i := range dst {
		row := uint32(i)
		if rows != nil {
			row = rows[i]
		}
		dst[n] = row
		n += set.has(fingerprint(values.Value(int(row))))
	}
	return n
}

func pickListed(dst, rows []uint32, indices []uint8, passes *[256]uint8) (n int) {
	if rows == nil {
		for i, index := range indices[:len(dst)] {
			dst[n] = uint32(i)
			n += int(passes[index])
		}
		return n
	}
	for _, row := range rows[:len(dst)] {
		dst[n] = row
		n += int(passes[indices[row]])
	}
	return n
}
