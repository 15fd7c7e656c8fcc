package jsontree

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// Compare orders two jsonb documents.
func Compare(a, b Text) int {
	var left, right [256]byte
	return bytes.Compare(AppendSortKey(left[:0], a), AppendSortKey(right[:0], b))
}

// AppendSortKey appends bytes that order a canonical text among others as jsonb does.
func AppendSortKey(dst []byte, t Text) []byte {
	// PostgreSQL sorts an empty array before a scalar, but only at the top.
	if t == "[]" {
		return append(dst, 0)
	}
	// open has, for each array and object around the place, where its count lies in dst.
	open := make([]int, 0, 16)
	for s, i := string(t), 0; i < len(s); {
		switch c := s[i]; c {
		case ' ', ':':
			i++
		case ']', '}':
			open, i = open[:len(open)-1], i+1
		case ',':
			count := dst[open[len(open)-1]:]
			binary.BigEndian.PutUint32(count, binary.BigEndian.Uint32(count)+1)
			i++
		case '[', '{':
			dst = append(dst, byte(t[i:].Kind())+1, 0, 0, 0, 1)
			if open, i = append(open, len(dst)-4), i+1; s[i] == c+2 {
				dst[len(dst)-1] = 0
			}
		case '"':
			if end := skipPlain(s, i+1); s[end] == '"' {
				dst, i = append(append(append(dst, byte(String)+1), s[i+1:end]...), 0), end+1
				continue
			}
			fallthrough
		default:
			end := skipValue(s, i)
			dst, i = appendScalarKey(dst, t[i:end]), end
		}
	}
	return dst
}

// appendScalarKey ends each string with a zero byte, which jsonb cannot hold.
func appendScalarKey(dst []byte, t Text) []byte {
	kind := t.Kind()
	if dst = append(dst, byte(kind)+1); kind == Number {
		return appendNumberKey(dst, string(t))
	}
	return append(append(dst, t.Unquoted()...), 0)
}

// appendNumberKey inverts the bytes of a negative number, which reverses their order.
func appendNumberKey(dst []byte, text string) []byte {
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction := cutDigits(digits)
	if fraction != "" {
		fraction = strings.TrimRight(fraction[1:], "0")
	}
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(append(dst, 0x80), uint32(len(whole)))
	dst = append(append(append(dst, whole...), fraction...), 0)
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
