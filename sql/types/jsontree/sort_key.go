package jsontree

import (
	"encoding/binary"
	"strings"
)

// SortKey returns bytes that order a jsonb document among others as Compare does.
func SortKey(n Node) []byte {
	if n.Kind == Array && len(n.Elems) == 0 {
		return []byte{0}
	}
	return appendKey(make([]byte, 0, len(n.Source)+8), n)
}

// appendKey ends each string with a zero byte, which jsonb cannot hold.
func appendKey(dst []byte, n Node) []byte {
	dst = append(dst, byte(n.Kind)+1)
	switch {
	case n.Kind == Number:
		return appendNumberKey(dst, n.Text)
	case n.IsScalar():
		return append(append(dst, n.Text...), 0)
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(n.Elems)))
	for _, elem := range n.Elems {
		if n.Kind == Object {
			dst = append(append(dst, elem.Key...), 0)
		}
		dst = appendKey(dst, elem)
	}
	return dst
}

// appendNumberKey inverts the bytes of a negative number, which reverses their order.
func appendNumberKey(dst []byte, text string) []byte {
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(append(dst, 0x80), uint32(len(whole)))
	dst = append(append(append(dst, whole...), strings.TrimRight(fraction, "0")...), 0)
	for i := start; negative && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

// HasTrailingZeros reports whether a number in n, such as 1.0, has a shorter spelling.
func HasTrailingZeros(n Node) bool {
	for _, elem := range n.Elems {
		if HasTrailingZeros(elem) {
			return true
		}
	}
	return n.Kind == Number && strings.HasSuffix(n.Text, "0") && strings.Contains(n.Text, ".")
}
