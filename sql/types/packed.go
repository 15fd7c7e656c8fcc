package types

import (
	"encoding/binary"
	"errors"
)

// A packed value is a byte that says which of its parts follow, and then those.
// The form is stored, so every later release must read it.
const (
	packedValid = 1 << iota
	packedLow
	packedHigh
	packedScale
	packedString
	packedList
)

var errPacked = errors.New("a packed value is cut short")

// AppendPacked appends a value of any type, in a form that loses nothing.
func AppendPacked(dst []byte, v Value) []byte {
	at := len(dst)
	if dst = append(dst, 0); v.IsNull() {
		return dst
	}
	dst[at] = packedValid
	for i, n := range [...]int64{v.lo, v.hi, int64(v.scale)} {
		if n != 0 && v.form == numberForm {
			dst[at] |= packedLow << i
			dst = binary.AppendVarint(dst, n)
		}
	}
	if v.Str() != "" {
		dst[at] |= packedString
		dst = append(binary.AppendUvarint(dst, uint64(len(v.Str()))), v.Str()...)
	}
	if len(v.List()) > 0 {
		dst[at] |= packedList
		dst = binary.AppendUvarint(dst, uint64(len(v.List())))
		for _, elem := range v.List() {
			dst = AppendPacked(dst, elem)
		}
	}
	return dst
}

// Unpack undoes AppendPacked, and returns what follows the value. Its strings
// alias data.
func Unpack(data []byte) (v Value, rest []byte, err error) {
	if len(data) == 0 {
		return Null, nil, errPacked
	}
	parts, data := data[0], data[1:]
	var numbers [3]int64
	for i := range numbers {
		if parts&(packedLow<<i) != 0 {
			n, size := binary.Varint(data)
			if size <= 0 {
				return Null, nil, errPacked
			}
			numbers[i], data = n, data[size:]
		}
	}
	if parts&packedValid == 0 {
		return Null, data, nil
	} else if parts&(packedString|packedList) == 0 {
		// An empty string or list is packed as a zero, which reads as either.
		return Value{tag: tag{form: numberForm, scale: int8(numbers[2])}, lo: numbers[0], hi: numbers[1]}, data, nil
	}
	n, size := binary.Uvarint(data)
	if size <= 0 || n > uint64(len(data)-size) {
		return Null, nil, errPacked
	}
	if data = data[size:]; parts&packedString != 0 {
		return NewString(alias(data[:n])), data[n:], nil
	}
	elems := make([]Value, n)
	for i := range elems {
		if elems[i], data, err = Unpack(data); err != nil {
			return Null, nil, err
		}
	}
	return NewList(elems), data, nil
}
