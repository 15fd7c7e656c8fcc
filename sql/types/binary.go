package types

import (
	"encoding/binary"
	"math"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types/datetime"
)

const jsonbVersion = 1

func badBinary(t Type) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format for type %s", t.Name())
}

// AppendBinary appends the binary form of a value that is not NULL.
func AppendBinary(dst []byte, t Type, v Value) []byte {
	order := binary.BigEndian
	switch t.Kind {
	case Bool:
		return append(dst, byte(v.lo))
	case Int1, Int2:
		return order.AppendUint16(dst, uint16(v.lo))
	case Int4, OID, XID:
		return order.AppendUint32(dst, uint32(v.lo))
	case RegClass, RegType, RegProc, RegNamespace, RegRole:
		oid, _ := v.Reference()
		return order.AppendUint32(dst, oid)
	case Byte:
		return append(dst, v.byte())
	case Int8, Float8, Time:
		return order.AppendUint64(dst, uint64(v.lo))
	case Float4:
		return order.AppendUint32(dst, math.Float32bits(float32(v.Float())))
	case Numeric:
		return appendBinaryNumeric(dst, v)
	case Bytea:
		return append(dst, v.Str()...)
	case Date:
		return order.AppendUint32(dst, uint32(toPostgresEpoch(v.lo, datetime.InfiniteDate, 1)))
	case Timestamp, TimestampTZ:
		return order.AppendUint64(dst, uint64(toPostgresEpoch(v.lo, datetime.InfiniteTimestamp, datetime.Day)))
	case Interval:
		s := v.Interval()
		return order.AppendUint32(order.AppendUint32(order.AppendUint64(dst, uint64(s.Micros)), uint32(s.Days)), uint32(s.Months))
	case UUID:
		return appendBinaryUUID(dst, v.Str())
	case JSONB:
		return append(append(dst, jsonbVersion), v.Str()...)
	case Array:
		return appendBinaryArray(dst, t, v)
	case Struct:
		dst = order.AppendUint32(dst, uint32(len(t.Fields)))
		for i, f := range t.Fields {
			dst = appendSized(order.AppendUint32(dst, f.Type.OID()), f.Type, v.List()[i])
		}
		return dst
	}
	return AppendText(dst, t, v, nil)
}

// toPostgresEpoch also moves -infinity, which there is the least integer.
func toPostgresEpoch(n, infinity, day int64) int64 {
	switch {
	case n >= infinity:
		return infinity
	case n <= -infinity:
		return -infinity - 1
	}
	return n - postgresEpoch*day
}

func fromPostgresEpoch(n, infinity, day int64, valid func(int64) bool, what string) (int64, error) {
	switch {
	case n == infinity:
		return infinity, nil
	case n == -infinity-1:
		return -infinity, nil
	case !valid(n + postgresEpoch*day):
		return 0, datetime.OutOfRange(what)
	}
	return n + postgresEpoch*day, nil
}

func appendBinaryUUID(dst []byte, text string) []byte {
	var id [16]byte
	for i, n := 0, 0; i < len(text) && n < 2*len(id); i++ {
		if digit, ok := hexDigit(text[i]); ok {
			id[n/2], n = id[n/2]<<4|digit, n+1
		}
	}
	return append(dst, id[:]...)
}

// appendSized appends a value after its length, which is -1 for NULL.
func appendSized(dst []byte, t Type, v Value) []byte {
	start := len(dst)
	if dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF); !v.IsNull() {
		dst = AppendBinary(dst, t, v)
		binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	}
	return dst
}

// appendBinaryArray needs an array that CheckBinary accepts.
func appendBinaryArray(dst []byte, t Type, v Value) []byte {
	base, _ := t.base()
	lengths, _ := Shape(t, v)
	if lengths == nil && t.Vector {
		lengths = []int{0}
	}
	order := binary.BigEndian
	dst = order.AppendUint32(dst, uint32(len(lengths)))
	flags := len(dst)
	dst = order.AppendUint32(order.AppendUint32(dst, 0), base.OID())
	for _, length := range lengths {
		dst = order.AppendUint32(order.AppendUint32(dst, uint32(length)), uint32(t.LowerBound()))
	}
	if lengths == nil {
		return dst
	}
	return appendCells(dst, base, v, lengths, flags+3)
}

// appendCells sets dst[hasNulls] if it writes a NULL.
func appendCells(dst []byte, base Type, v Value, lengths []int, hasNulls int) []byte {
	if len(lengths) == 0 {
		if v.IsNull() {
			dst[hasNulls] = 1
		}
		return appendSized(dst, base, v)
	}
	for _, elem := range v.List() {
		dst = appendCells(dst, base, elem, lengths[1:], hasNulls)
	}
	return dst
}

// ParseBinary reads a value's binary form, and applies t's modifiers as an
// assignment does. It keeps no reference to data.
func ParseBinary(t Type, data []byte) (Value, error) {
	if size := int(t.Size()); size > 0 && t.Kind != Name && len(data) != size {
		return Null, badBinary(t).WithDetail("Expected %d bytes, but got %d.", size, len(data))
	}
	order := binary.BigEndian
	switch t.Kind {
	case Bool:
		return NewBool(data[0] != 0), nil
	case Int1, Int2:
		return fitInt(t.Kind, int64(int16(order.Uint16(data))))
	case Int4:
		return NewInt(int64(int32(order.Uint32(data)))), nil
	case OID, XID:
		return NewInt(int64(order.Uint32(data))), nil
	case RegClass, RegType, RegProc, RegNamespace, RegRole:
		return referenceTo(order.Uint32(data)), nil
	case Byte:
		return NewByte(data[0]), nil
	case Int8, Float8:
		return NewInt(int64(order.Uint64(data))), nil
	case Float4:
		return NewFloat(float64(math.Float32frombits(order.Uint32(data)))), nil
	case Numeric:
		return parseBinaryNumeric(t, data)
	case Bytea:
		return NewString(string(data)), nil
	case Date:
		return intValue(fromPostgresEpoch(int64(int32(order.Uint32(data))), datetime.InfiniteDate, 1, datetime.ValidDate, "date"))
	case Time:
		if order.Uint64(data) > uint64(datetime.Day) {
			return Null, datetime.OutOfRange("time")
		}
		return t.timeValue(int64(order.Uint64(data)), nil)
	case Timestamp, TimestampTZ:
		return t.timeValue(fromPostgresEpoch(int64(order.Uint64(data)), datetime.InfiniteTimestamp, datetime.Day, datetime.ValidTimestamp, "timestamp"))
	case Interval:
		return t.intervalValue(Span{
			Micros: int64(order.Uint64(data)), Days: int32(order.Uint32(data[8:])), Months: int32(order.Uint32(data[12:])),
		}), nil
	case UUID:
		return NewUUID([16]byte(data)), nil
	case JSONB:
		if len(data) == 0 || data[0] != jsonbVersion {
			return Null, badBinary(t).WithDetail("The jsonb version number must be %d.", jsonbVersion)
		}
		data = data[1:]
	case Array, Struct:
		return parseBinaryList(t, data)
	}
	return ParseText(t, string(data), nil)
}

// wordReader takes words and values from a message. Past the end it gives zeros.
type wordReader struct {
	data      []byte
	truncated bool
}

func (r *wordReader) word() int {
	if len(r.data) < 4 {
		r.truncated = true
		return 0
	}
	w := int32(binary.BigEndian.Uint32(r.data))
	r.data = r.data[4:]
	return int(w)
}

func (r *wordReader) value(t Type) (Value, error) {
	size := r.word()
	switch {
	case size == -1:
		return Null, nil
	case r.truncated || size < 0 || size > len(r.data):
		return Null, badBinary(t).WithDetail("The message ends too soon.")
	}
	data := r.data[:size]
	r.data = r.data[size:]
	return ParseBinary(t, data)
}

// partOID checks the OID that comes with an element or a field.
func (r *wordReader) partOID(t Type) error {
	oid := uint32(r.word())
	if sent, _ := FromOID(oid); r.truncated || oid == t.OID() || sent.IsString() && t.IsString() {
		return nil
	}
	return sqlerr.New(sqlerr.DatatypeMismatch, "binary data has type %d instead of expected %d (%s)", oid, t.OID(), t.Name())
}

func parseBinaryList(t Type, data []byte) (v Value, err error) {
	r := wordReader{data: data}
	if t.Kind == Array {
		v, err = r.array(t)
	} else {
		v, err = r.record(t)
	}
	if err == nil && (r.truncated || len(r.data) > 0) {
		return Null, badBinary(t)
	}
	return v, err
}

func (r *wordReader) record(t Type) (Value, error) {
	if count := r.word(); count != len(t.Fields) {
		return Null, sqlerr.New(sqlerr.DatatypeMismatch, "wrong number of columns: %d, expected %d", count, len(t.Fields))
	}
	values := make([]Value, len(t.Fields))
	for i, f := range t.Fields {
		err := r.partOID(f.Type)
		if err == nil {
			values[i], err = r.value(f.Type)
		}
		if err != nil {
			return Null, err
		}
	}
	return NewList(values), nil
}

func (r *wordReader) array(t Type) (Value, error) {
	base, dimensions := t.base()
	sent, flags := r.word(), r.word()
	if sent < 0 || flags&^1 != 0 {
		return Null, badBinary(t)
	}
	if err := r.partOID(base); err != nil || sent == 0 {
		return NewList(nil), err
	}
	if sent != dimensions {
		return Null, wrongDimensions(t)
	}
	lengths, cells := make([]int, dimensions), 1
	for i := range lengths {
		lengths[i] = r.word()
		lower := r.word()
		if cells *= lengths[i]; r.truncated || lengths[i] < 0 || cells > len(r.data)/4 {
			return Null, badBinary(t)
		}
		if lower != t.LowerBound() && cells > 0 {
			return Null, unsupportedLowerBound()
		}
	}
	if cells == 0 {
		return NewList(nil), nil
	}
	return r.cells(base, lengths)
}

func (r *wordReader) cells(base Type, lengths []int) (Value, error) {
	if len(lengths) == 0 {
		return r.value(base)
	}
	elems := make([]Value, lengths[0])
	for i := range elems {
		var err error
		if elems[i], err = r.cells(base, lengths[1:]); err != nil {
			return Null, err
		}
	}
	return NewList(elems), nil
}
