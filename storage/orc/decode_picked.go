package orc

import (
	"math/bits"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/storage/arena"
	"acidgate/storage/datafile"
)

// pickedShare says that picking values is quicker than decoding all, if at most one row in so many is wanted.
const pickedShare = 4

// picked decodes the values of only some rows, and gives the others zeros. It returns nil for a type
// that gains nothing by that, and for values that need more than to be unpacked.
func (d *decoder) picked(t *Type, parent validity, only []uint32, indexed bool) (arrow.ArrayData, error) {
	narrowDecimal := t.Kind == Decimal && t.Precision <= maxNarrowDigits
	if !indexed && !narrowDecimal && t.Kind != Int && t.Kind != Date && t.Kind != Long {
		return nil, nil
	}
	v, err := d.validity(t, parent)
	if err != nil || v.values == 0 {
		return nil, err
	}
	slots, places := v.locate(only, d.memory)
	values := arena.Borrow[int64](d.memory, len(places))
	if narrowDecimal {
		if plain, err := d.pickDecimals(t, v, places, values); !plain {
			return nil, err
		}
	} else if in, skip, err := d.openInts(t, streamData, v.values); err != nil {
		return nil, err
	} else if err := d.intFormat(t, !indexed).Pick(in, skip, places, values); err != nil {
		return nil, err
	}
	var low, high int64
	for _, value := range values {
		low, high = min(low, value), max(high, value)
	}
	switch {
	case indexed:
		dict, err := d.dictionary(t)
		if err != nil || low < 0 || high >= int64(dict.len()) {
			return nil, err
		}
		return d.indexedData(t, v, dict, scattered[byte](values, slots, v.slots, d.memory)), nil
	case narrowDecimal || t.Kind == Long:
		return v.data(t.Arrow(d.exact), nil, scattered[int64](values, slots, v.slots, d.memory)), nil
	case low != int64(int32(low)) || high != int64(int32(high)) || t.Kind == Date && low < datafile.GregorianStart:
		return nil, nil
	}
	return v.data(t.Arrow(d.exact), nil, scattered[int32](values, slots, v.slots, d.memory)), nil
}

// pickDecimals reports whether the values have the column's scale and fit its precision.
func (d *decoder) pickDecimals(t *Type, v validity, places []uint32, values []int64) (plain bool, _ error) {
	if scales, err := d.scales(t, v.values); scales != nil || err != nil {
		return false, err
	}
	in, _, err := d.open(t, streamData)
	if err != nil {
		return false, err
	}
	fit, err := in.PickVarints(places, values)
	return fit && surelyBelow(values, int64(powersOfTen[t.Precision].LowBits())), err
}

// locate returns those of some slots that hold a value, and the place of each among the values.
func (v validity) locate(wanted []uint32, memory *arena.Arena) (slots, places []uint32) {
	if v.bitmap == nil {
		return wanted, wanted
	}
	slots, places = arena.Borrow[uint32](memory, len(wanted))[:0], arena.Borrow[uint32](memory, len(wanted))[:0]
	counted, before := 0, 0
	for _, slot := range wanted {
		for ; counted < int(slot/8); counted++ {
			before += bits.OnesCount8(v.bitmap[counted])
		}
		if b := v.bitmap[counted]; b>>(slot%8)&1 != 0 {
			slots, places = append(slots, slot), append(places, uint32(before+bits.OnesCount8(b&(1<<(slot%8)-1))))
		}
	}
	return slots, places
}

// scattered returns the bytes of n integers, with the values in those slots.
func scattered[T byte | int32 | int64](values []int64, slots []uint32, n int, memory *arena.Arena) []byte {
	all := arena.Borrow[T](memory, n)
	clear(all)
	for i, slot := range slots {
		all[slot] = T(values[i])
	}
	return asBytes(all)
}
