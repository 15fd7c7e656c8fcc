package orc

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/storage/arena"
)

// shortEntry is the size up to which a dictionary entry is copied as one block.
const shortEntry = 32

// smallDictionary is the most entries that a byte can tell apart.
const smallDictionary = 256

var errOutsideDictionary = corrupt("a value lies outside its dictionary")

// dictionary holds a stripe's distinct strings, normalized. Its data is followed
// by shortEntry spare bytes.
type dictionary struct {
	texts
	longest int
}

func (c *stripeColumn) lacksDictionary() bool {
	if c.encoding&encodingDictionary == 0 {
		return false
	}
	c.dictionaryMu.Lock()
	defer c.dictionaryMu.Unlock()
	return c.dictionary == nil
}

// strings decodes the values that follow the first skip.
func (d *decoder) strings(t *Type, v validity, skip int) (arrow.ArrayData, error) {
	var values texts
	var err error
	if d.stripe.columns[t.ID].encoding&encodingDictionary != 0 && v.values > 0 {
		values, err = d.lookUp(t, skip, v.values)
	} else {
		values, err = d.texts(t, streamData, skip, v.values, d.memory)
	}
	if err != nil {
		return nil, err
	}
	d.lost |= values.lost
	return v.data(t.Arrow(false), nil, asBytes(spreadOffsets(values.offsets, v)), values.data), nil
}

// offsets decodes count lengths and adds them up. It also returns the sum of those that it skips first.
func (d *decoder) offsets(t *Type, skip, count int, memory *arena.Arena) (offsets []int32, skipped int, _ error) {
	lengths, err := d.scratchInts(0, t, streamLength, false, skip+count)
	if err != nil {
		return nil, 0, err
	}
	offsets = arena.Borrow[int32](memory, count+1)
	offsets[0] = 0
	var before, total, all int64
	for _, length := range lengths[:skip] {
		before, all = before+length, all|length
	}
	for i, length := range lengths[skip:] {
		total, all = total+length, all|length
		offsets[i+1] = int32(total)
	}
	if uint64(all) > maxBytes {
		return nil, 0, corrupt("a length is out of range")
	}
	if before+total > maxBytes {
		return nil, 0, errTooManyBytes
	}
	return offsets, int(before), nil
}

func (d *decoder) texts(t *Type, kind streamKind, skip, count int, memory *arena.Arena) (texts, error) {
	if count == 0 {
		skip = 0
	}
	offsets, skipped, err := d.offsets(t, skip, count, memory)
	if err != nil {
		return texts{}, err
	}
	data, err := d.bytes(t, kind, skipped, int(offsets[count]))
	if err != nil {
		return texts{}, err
	}
	return texts{offsets: offsets, data: append(arena.Borrow[byte](memory, len(data))[:0], data...)}.normalize(t.Kind)
}

func (d *decoder) dictionary(t *Type) (*dictionary, error) {
	c := &d.stripe.columns[t.ID]
	c.dictionaryMu.Lock()
	defer c.dictionaryMu.Unlock()
	if c.dictionary != nil {
		return c.dictionary, nil
	}
	if c.dictionarySize > maxBytes {
		return nil, corrupt("a dictionary claims %d entries", c.dictionarySize)
	}
	entries, err := d.texts(t, streamDictionary, 0, c.dictionarySize, nil)
	if err != nil {
		return nil, err
	}
	entries.data = append(entries.data, make([]byte, shortEntry)...)
	c.dictionary = &dictionary{texts: entries}
	d.stripe.loaded.Add(int64(cap(entries.data) + 4*cap(entries.offsets)))
	for i := range entries.len() {
		c.dictionary.longest = max(c.dictionary.longest, len(entries.at(i)))
	}
	return c.dictionary, nil
}

// indexed decodes a column that has a small dictionary, and leaves its strings there.
func (d *decoder) indexed(t *Type, parent validity) (arrow.ArrayData, error) {
	v, err := d.validity(t, parent)
	if err != nil {
		return nil, err
	}
	if v.values == 0 {
		return d.strings(t, v, 0)
	}
	dict, err := d.dictionary(t)
	if err != nil {
		return nil, err
	}
	ids, err := d.scratchInts(0, t, streamData, false, v.values)
	if err != nil {
		return nil, err
	}
	indices, size := arena.Borrow[byte](d.memory, v.slots), uint64(dict.len())
	dense := indices[:len(ids)]
	for i, id := range ids {
		if uint64(id) >= size {
			return nil, errOutsideDictionary
		}
		dense[i] = byte(id)
	}
	spread(indices, v)
	return d.indexedData(t, v, dict, indices), nil
}

func (d *decoder) indexedData(t *Type, v validity, dict *dictionary, indices []byte) arrow.ArrayData {
	d.lost |= dict.lost
	entries := allValid(dict.len()).data(t.Arrow(false), nil, asBytes(dict.offsets), dict.data)
	data := v.data(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: entries.DataType()}, nil, indices)
	data.(*array.Data).SetDictionary(entries)
	return data
}

// lookUp decodes count references to the dictionary, and copies out their strings.
func (d *decoder) lookUp(t *Type, skip, count int) (texts, error) {
	dict, err := d.dictionary(t)
	if err != nil {
		return texts{}, err
	}
	ids, err := d.scratchInts(0, t, streamData, false, skip+count)
	if err != nil {
		return texts{}, err
	}
	ids = ids[skip:]
	offsets := arena.Borrow[int32](d.memory, count+1)
	offsets[0] = 0
	starts, ends, total := dict.offsets[:dict.len()], dict.offsets[1:], 0
	for i, id := range ids {
		if uint64(id) >= uint64(len(starts)) {
			return texts{}, errOutsideDictionary
		}
		total += int(ends[id] - starts[id])
		offsets[i+1] = int32(total)
	}
	if total > maxBytes {
		return texts{}, errTooManyBytes
	}
	data := arena.Borrow[byte](d.memory, total+shortEntry)
	if dict.longest <= shortEntry {
		for i, id := range ids { // what is copied in excess, the next entry overwrites
			entry := *(*[shortEntry]byte)(dict.data[starts[id]:])
			*(*[shortEntry]byte)(data[offsets[i]:]) = entry
		}
	} else {
		for i, id := range ids {
			copy(data[offsets[i]:], dict.data[starts[id]:ends[id]])
		}
	}
	return texts{offsets, data[:total], dict.lost}, nil
}
