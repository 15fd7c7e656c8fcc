package orc

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// validity says which slots of an array hold a value. ORC stores only those,
// so a column is decoded densely and then spread over its slots.
type validity struct {
	bitmap        []byte // nil if all do
	slots, values int
}

func allValid(n int) validity { return validity{slots: n, values: n} }

func (v validity) has(slot int) bool { return v.bitmap == nil || bitutil.BitIsSet(v.bitmap, slot) }

// validity decodes a column's PRESENT stream, which has a bit for each value of
// its parent.
func (d *decoder) validity(t *Type, parent validity) (validity, error) {
	state := &d.columns[t.ID]
	if state.validity != nil {
		return *state.validity, nil
	}
	if d.stripe.columns[t.ID].streams[streamPresent].empty() {
		return parent, nil
	}
	present, err := d.bits(t, streamPresent, parent.values)
	if err != nil {
		return parent, err
	}
	v := parent.narrow(present)
	state.validity = &v
	return v, nil
}

// after leaves out the first slots.
func (v validity) after(skipped int) validity {
	rest := allValid(v.slots - skipped)
	switch {
	case skipped == 0:
		return v
	case v.bitmap != nil:
		rest.bitmap = make([]byte, (rest.slots+7)/8)
		bitutil.CopyBitmap(v.bitmap, skipped, rest.slots, rest.bitmap, 0)
		rest.values = bitutil.CountSetBits(rest.bitmap, 0, rest.slots)
	}
	return rest
}

// narrow keeps the values whose bit is set in dense.
func (v validity) narrow(dense []byte) validity {
	kept := bitutil.CountSetBits(dense, 0, v.values)
	if kept == v.values {
		return v
	}
	return validity{bitmap: v.spreadBits(dense), slots: v.slots, values: kept}
}

func (v validity) spreadBits(dense []byte) []byte {
	if v.bitmap == nil {
		return dense
	}
	spread := make([]byte, len(v.bitmap))
	for slot, next := 0, 0; next < v.values; slot++ {
		if bitutil.BitIsSet(v.bitmap, slot) {
			spread[slot/8] |= dense[next/8] >> (next % 8) & 1 << (slot % 8)
			next++
		}
	}
	return spread
}

// spread moves the values at the start of slots to their places, and zeroes the rest.
func spread[T any](slots []T, v validity) {
	var zero T
	for slot, next := v.slots-1, v.values-1; slot > next; slot-- {
		if bitutil.BitIsSet(v.bitmap, slot) {
			slots[slot] = slots[next]
			next--
		} else {
			slots[slot] = zero
		}
	}
}

// spreadOffsets does the same for offsets, making each NULL empty.
func spreadOffsets(offsets []int32, v validity) []int32 {
	if v.bitmap == nil {
		return offsets
	}
	spread := make([]int32, v.slots+1)
	next := 0
	for slot := range v.slots {
		next += int(v.bitmap[slot/8] >> (slot % 8) & 1)
		spread[slot+1] = offsets[next]
	}
	return spread
}

// data assembles an array with this validity.
func (v validity) data(layout arrow.DataType, children []arrow.ArrayData, buffers ...[]byte) arrow.ArrayData {
	all := make([]*memory.Buffer, 1+len(buffers))
	if v.bitmap != nil {
		all[0] = memory.NewBufferBytes(v.bitmap)
	}
	for i, b := range buffers {
		all[i+1] = memory.NewBufferBytes(b)
	}
	return array.NewData(layout, v.slots, all, children, v.slots-v.values, 0)
}
