package orc

import (
	"math"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/storage/arena"
	"acidgate/storage/datafile"
	"acidgate/storage/orc/internal/rle"
)

// asBytes and fromBytes reinterpret memory. Like Arrow's buffers as DuckDB
// takes them, and like ORC's floats, it is little-endian.
func asBytes[T any](values []T) []byte {
	var v T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(v)))
}

func fromBytes[T any](b []byte) []T {
	var v T
	if len(b) < int(unsafe.Sizeof(v)) {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(v)))
}

// column decodes t, with a slot for each of its parent's.
func (d *decoder) column(t *Type, parent validity) (arrow.ArrayData, error) {
	v, err := d.validity(t, parent)
	if err != nil {
		return nil, err
	}
	var values []byte
	switch t.Kind {
	case Struct:
		return d.structs(t, v)
	case List, Map:
		return d.collections(t, v)
	case Union:
		return d.unions(t, v)
	case String, Varchar, Char, Binary, Geometry, Geography:
		return d.strings(t, v, 0)
	case Boolean:
		if values, err = d.bits(t, streamData, v.values); err == nil {
			values = v.spreadBits(values)
		}
	case Byte:
		values, err = d.tinyInts(t, v)
	case Short:
		values, err = narrowInts[int16](d, t, v)
	case Int, Date:
		values, err = narrowInts[int32](d, t, v)
	case Long:
		values, err = d.longs(t, v)
	case Float:
		values, err = floats[float32](d, t, v)
	case Double:
		values, err = floats[float64](d, t, v)
	case Decimal:
		values, err = d.decimals(t, v)
	case Timestamp, TimestampInstant:
		values, err = d.timestamps(t, v)
	}
	if err != nil {
		return nil, err
	}
	return v.data(t.Arrow(d.exact), nil, values), nil
}

func (d *decoder) tinyInts(t *Type, v validity) ([]byte, error) {
	if v.values == 0 {
		return make([]byte, v.slots), nil
	}
	in, start, err := d.open(t, streamData)
	if err != nil {
		return nil, err
	}
	values, err := rle.DecodeBytes(in, start.values, v.values)
	if err != nil {
		return nil, err
	}
	values = append(values, make([]byte, v.slots-v.values)...)
	spread(values, v)
	return values, nil
}

func narrowInts[T int16 | int32](d *decoder, t *Type, v validity) ([]byte, error) {
	wide, err := d.scratchInts(0, t, streamData, true, v.values)
	if err != nil {
		return nil, err
	}
	if t.Kind == Date && d.calendar != datafile.Proleptic {
		for i, day := range wide {
			if day < datafile.GregorianStart && day > -math.MaxInt32 {
				wide[i] = max(d.gregorian(day), 1-math.MaxInt32)
			}
		}
	}
	values := arena.Borrow[T](d.memory, v.slots)
	if !narrow(values, wide) {
		return nil, corrupt("a value is out of range for %s", t)
	}
	spread(values, v)
	return asBytes(values), nil
}

func (d *decoder) gregorian(day int64) int64 {
	day, lost := d.calendar.Gregorian(day)
	d.lost |= lost
	return day
}

// narrow converts integers, and reports whether all of them fit.
func narrow[T int16 | int32](dst []T, src []int64) bool {
	var lost int64
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = T(v)
		lost |= v ^ int64(T(v))
	}
	return lost == 0
}

func (d *decoder) longs(t *Type, v validity) ([]byte, error) {
	values, err := d.ints(t, streamData, true, v.values, func() []int64 { return arena.Borrow[int64](d.memory, v.slots) })
	if err != nil {
		return nil, err
	}
	spread(values, v)
	return asBytes(values), nil
}

func floats[T float32 | float64](d *decoder, t *Type, v validity) ([]byte, error) {
	stored, err := d.bytes(t, streamData, 0, v.values*int(unsafe.Sizeof(T(0))))
	if err != nil {
		return nil, err
	}
	values := arena.Borrow[T](d.memory, v.slots)
	copy(asBytes(values), stored)
	spread(values, v)
	return asBytes(values), nil
}

// scales returns the scale of each of count decimals, or nil if all have the
// column's, as nearly every writer sees to.
func (d *decoder) scales(t *Type, count int) ([]int64, error) {
	if count == 0 {
		return nil, nil
	}
	in, skip, err := d.openInts(t, streamSecondary, count)
	if err != nil || d.intFormat(t, true).Repeats(in, skip+count, int64(t.Scale)) {
		return nil, err
	}
	return d.scratchInts(0, t, streamSecondary, true, count)
}

func scaleAt(scales []int64, i int, t *Type) int64 {
	if scales == nil {
		return int64(t.Scale)
	}
	return scales[i]
}

func (d *decoder) decimals(t *Type, v validity) ([]byte, error) {
	scales, err := d.scales(t, v.values)
	if err != nil {
		return nil, err
	}
	var in *rle.Input
	if v.values > 0 {
		if in, _, err = d.open(t, streamData); err != nil {
			return nil, err
		}
	}
	if t.Precision <= maxNarrowDigits {
		values := arena.Borrow[int64](d.memory, v.slots)
		err := d.narrowDecimals(in, t, scales, values[:v.values])
		spread(values, v)
		return asBytes(values), err
	}
	values := arena.Borrow[decimal128.Num](d.memory, v.slots)
	for i := range v.values {
		hi, lo, err := in.Varint128()
		if err != nil {
			return nil, err
		}
		if values[i], err = d.fitDecimal(unzigzag128(hi, lo), scaleAt(scales, i, t), t); err != nil {
			return nil, err
		}
	}
	spread(values, v)
	return asBytes(values), nil
}

func (d *decoder) narrowDecimals(in *rle.Input, t *Type, scales, values []int64) error {
	limit, scale := int64(powersOfTen[t.Precision].LowBits()), int64(t.Scale)
	for at := 0; at < len(values); at++ {
		end := at + in.Varints(values[at:])
		if scales == nil && surelyBelow(values[at:end], limit) {
			at = end
		}
		for ; at < end; at++ {
			if value, stored := values[at], scaleAt(scales, at, t); stored != scale || value >= limit || value <= -limit {
				fitted, err := d.fitDecimal(decimal128.FromI64(value), stored, t)
				if err != nil {
					return err
				}
				values[at] = int64(fitted.LowBits())
			}
		}
		if at == len(values) {
			break
		}
		hi, lo, err := in.Varint128()
		if err != nil {
			return err
		}
		fitted, err := d.fitDecimal(unzigzag128(hi, lo), scaleAt(scales, at, t), t)
		if err != nil {
			return err
		}
		values[at] = int64(fitted.LowBits())
	}
	return nil
}

// surelyBelow is true only if every magnitude is below limit.
func surelyBelow(values []int64, limit int64) bool {
	var all int64
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d := values[0], values[1], values[2], values[3]
		all |= (a ^ a>>63) | (b ^ b>>63) | (c ^ c>>63) | (d ^ d>>63)
	}
	for _, v := range values {
		all |= v ^ v>>63
	}
	return all < limit-1
}

// fitDecimal brings a value from the scale that it was stored at to its column's.
func (d *decoder) fitDecimal(v decimal128.Num, scale int64, t *Type) (decimal128.Num, error) {
	ok := scale >= -maxStoredScale && scale <= maxStoredScale
	if ok && scale != int64(t.Scale) {
		stored := v
		if v, ok = rescale(v, t.Scale-int(scale)); scale > int64(t.Scale) {
			if back, _ := rescale(v, int(scale)-t.Scale); back != stored {
				d.lost |= datafile.DecimalDigits
			}
		}
	}
	if !ok || !fitsDigits(v, t.Precision) {
		return v, corrupt("a value is out of range for %s", t)
	}
	return v, nil
}

// exactTime is a value in the layout of ExactTimestamp.
type exactTime struct{ seconds, nanos int64 }

func (d *decoder) timestamps(t *Type, v validity) ([]byte, error) {
	seconds, err := d.scratchInts(0, t, streamData, true, v.values)
	if err != nil {
		return nil, err
	}
	nanos, err := d.scratchInts(1, t, streamSecondary, false, v.values)
	if err != nil {
		return nil, err
	}
	var zone *writerZone
	if t.Kind == Timestamp {
		if zone, err = newWriterZone(d.stripe.zone, d.stripe.footer.origin); err != nil {
			return nil, err
		}
	}
	if err := d.decodeTimestamps(seconds, nanos, zone); err != nil {
		return nil, err
	}
	if d.exact {
		values := make([]exactTime, v.slots)
		for i, s := range seconds {
			values[i] = exactTime{s, nanos[i]}
		}
		spread(values, v)
		return asBytes(values), nil
	}
	const safeSeconds = math.MaxInt64/1_000_000 - 1
	values := arena.Borrow[int64](d.memory, v.slots)
	var cut int64
	for i, s := range seconds {
		values[i], cut = s*1_000_000+nanos[i]/1000, cut|nanos[i]%1000
		if (s > safeSeconds || s < -safeSeconds) && floorDiv(values[i], 1_000_000) != s {
			return nil, causedBy(errTooLarge, "a timestamp is out of range for microseconds")
		}
	}
	if cut != 0 {
		d.lost |= datafile.Nanoseconds
	}
	spread(values, v)
	return asBytes(values), nil
}
