package orc

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/storage/orc/internal/rle"
)

const (
	// maxDistinctShare is the share of distinct strings beyond which a
	// dictionary is not worth keeping.
	maxDistinctShare = 0.8
	// maxDictionaryBytes bounds what every reader of a stripe must load.
	maxDictionaryBytes = 16 << 20
	// minRecentRows is the fewest rows of a write that repay clearing a recentStrings.
	minRecentRows = 64
)

// stringColumn writes the string and binary kinds. Text starts each stripe in
// a dictionary. If that has not paid off by the end of any row group, the
// values so far are written out directly, and so is the rest of the stripe.
type stringColumn struct {
	column  *columnWriter
	direct  bool
	data    streamWriter
	lengths intWriter

	dictionary dictionaryBuilder
	// ids are the dictionary entries of the values, by row group.
	ids     []packedIDs
	current []int32
	count   int
}

func (c *stringColumn) write(data arrow.ArrayData, spans []span, w *workspace) error {
	offsets, content := buffer[int32](data, 1), buffer[byte](data, 2)
	var recent *recentStrings
	if !c.direct && spans[len(spans)-1].end-spans[0].start >= minRecentRows {
		recent = w.noRecentStrings()
	}
	for _, s := range spans {
		values := texts{offsets: offsets[s.start : s.end+1], data: content}
		if c.column.Kind.isText() && !values.validUTF8() {
			return fmt.Errorf("orc: a value of column %d is not valid UTF-8", c.column.ID)
		}
		if c.column.Kind == Char {
			if int64(values.len())*int64(c.column.MaxLength)+int64(len(values.all())) > maxBytes {
				return causedBy(errTooLarge, "padding column %d to %s", c.column.ID, c.column.Type)
			}
			values = w.pad(values, c.column.MaxLength)
		}
		size := len(values.all())
		c.column.group.sum.Int += int64(size)
		if !c.direct && len(c.dictionary.entries.data)+size > maxBytes {
			c.abandonDictionary()
		}
		if c.direct {
			c.writeDirect(values, w)
		} else {
			c.writeToDictionary(values, recent)
		}
	}
	return nil
}

func (w *workspace) pad(values texts, length int) texts {
	padded := texts{offsets: append(w.text.offsets[:0], 0), data: w.text.data[:0]}
	ascii := utf8.RuneCount(values.all()) == len(values.all())
	for i := range values.len() {
		if value := values.at(i); ascii {
			padded.data = appendSpaces(append(padded.data, value...), length-len(value))
		} else {
			padded.data = appendPadded(padded.data, value, length)
		}
		padded.offsets = append(padded.offsets, int32(len(padded.data)))
	}
	w.text = padded
	return padded
}

// observe adds a value to the statistics and the bloom filter.
func (c *stringColumn) observe(value []byte) {
	if c.column.bloom {
		c.column.hashes = append(c.column.hashes, hashBytes(value))
	}
	if !c.column.Kind.isText() {
		return
	}
	t := &c.column.group
	value = value[:min(len(value), maxBoundLength+1)]
	if !t.bounded || string(value) < t.low.Bytes {
		t.low.Bytes = string(value)
	}
	if !t.bounded || string(value) > t.high.Bytes {
		t.high.Bytes = string(value)
	}
	t.bounded = true
}

func (c *stringColumn) writeDirect(values texts, w *workspace) {
	c.data.write(values.all())
	w.ints = appendLengths(w.ints[:0], values.offsets)
	c.lengths.write(w.ints)
	if c.column.bloom {
		for i := range values.len() {
			c.column.hashes = append(c.column.hashes, hashBytes(values.at(i)))
		}
	}
	if c.column.Kind.isText() {
		low, high := values.extremes()
		c.observe(low)
		c.observe(high)
	}
}

// writeToDictionary may be given the strings that this row group has lately had.
func (c *stringColumn) writeToDictionary(values texts, recent *recentStrings) {
	at := len(c.current)
	c.current, c.count = slices.Grow(c.current, values.len())[:at+values.len()], c.count+values.len()
	ids := c.current[at:]
	if recent != nil {
		recent.fill(ids, values, c.enter)
		return
	}
	for i := range ids {
		ids[i] = c.enter(values.at(i))
	}
}

// enter returns a value's place in the dictionary, and observes it once in each row group.
func (c *stringColumn) enter(value []byte) int32 {
	id, group := c.dictionary.add(value), int32(len(c.ids))+1
	if seen := &c.dictionary.lastGroup[id]; *seen != group {
		*seen = group
		c.observe(value)
	}
	return id
}

func (c *stringColumn) size() int64 {
	return c.data.size() + c.lengths.size() + c.dictionary.size() + 4*int64(c.count)
}

func (c *stringColumn) endGroup() {
	d := &c.dictionary
	if !c.direct && (float64(len(d.lastGroup)) > maxDistinctShare*float64(c.count) || len(d.entries.data) > maxDictionaryBytes) {
		c.abandonDictionary()
	}
	if c.direct {
		c.data.endGroup()
		c.lengths.endGroup()
	} else {
		c.ids, c.current = append(c.ids, packIDs(c.current, len(d.lastGroup))), c.current[:0]
	}
}

func (c *stringColumn) abandonDictionary() {
	replay := func(ids []int32) {
		for _, id := range ids {
			value := c.dictionary.entries.at(int(id))
			c.data.write(value)
			c.lengths.write([]int64{int64(len(value))})
		}
	}
	var unpacked []int32
	for _, ids := range c.ids {
		unpacked = ids.unpack(unpacked)
		replay(unpacked)
		c.data.endGroup()
		c.lengths.endGroup()
	}
	replay(c.current)
	c.direct = true
	c.dropDictionary()
}

func (c *stringColumn) dropDictionary() {
	c.dictionary, c.ids, c.current, c.count = dictionaryBuilder{}, nil, nil, 0
}

func (c *stringColumn) endStripe() stripeStreams {
	if !c.direct && c.count == 0 {
		c.abandonDictionary()
	}
	if c.direct {
		c.direct = c.column.Kind.isBlob()
		return stripeStreams{encoding: encodingV2, streams: []finishedStream{
			{streamShape{streamData, 0}, &c.data},
			{streamShape{streamLength, 1}, &c.lengths.streamWriter},
		}}
	}
	entries := c.dictionary.entries
	order := make([]int, entries.len())
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return bytes.Compare(entries.at(a), entries.at(b)) })
	ranks := make([]int64, len(order))
	for rank, id := range order {
		ranks[id] = int64(rank)
		c.data.write(entries.at(id))
		c.lengths.write([]int64{int64(len(entries.at(id)))})
	}
	c.lengths.endGroup()

	references := &intWriter{streamWriter: streamWriter{framing: c.data.framing}}
	var run [rle.MaxRun]int64
	for _, ids := range c.ids {
		c.current = ids.unpack(c.current)
		for part := range slices.Chunk(c.current, len(run)) {
			for i, id := range part {
				run[i] = ranks[id]
			}
			references.write(run[:len(part)])
		}
		references.endGroup()
	}
	c.dropDictionary()
	return stripeStreams{encoding: encodingV2 | encodingDictionary, dictionarySize: len(order), streams: []finishedStream{
		{streamShape{streamData, 1}, &references.streamWriter},
		{streamShape{streamLength, unpositioned}, &c.lengths.streamWriter},
		{streamShape{streamDictionary, unpositioned}, &c.data},
	}}
}

// packedIDs are a row group's ids, in a byte each while the dictionary is that small.
type packedIDs struct {
	narrow []uint8
	wide   []int32
}

func packIDs(ids []int32, entries int) packedIDs {
	if entries > 1<<8 {
		return packedIDs{wide: slices.Clone(ids)}
	}
	narrow := make([]uint8, len(ids))
	for i, id := range ids {
		narrow[i] = uint8(id)
	}
	return packedIDs{narrow: narrow}
}

// unpack returns the ids, in the memory of scratch.
func (p packedIDs) unpack(scratch []int32) []int32 {
	if p.narrow == nil {
		return append(scratch[:0], p.wide...)
	}
	ids := resize(scratch, len(p.narrow))
	for i, id := range p.narrow {
		ids[i] = int32(id)
	}
	return ids
}

// dictionaryBuilder numbers distinct strings in the order of their arrival.
type dictionaryBuilder struct {
	entries texts
	// lastGroup is the last row group, from 1, in which each entry was seen.
	lastGroup []int32
	// table is an open-addressed hash table of ids plus one, at most half full.
	table []int32
}

var dictionarySeed = maphash.MakeSeed()

func (d *dictionaryBuilder) size() int64 {
	return int64(len(d.entries.data) + 8*len(d.lastGroup) + 4*len(d.table))
}

func (d *dictionaryBuilder) add(value []byte) int32 {
	if 2*len(d.lastGroup) >= len(d.table) {
		d.grow()
	}
	slot := d.find(value)
	if *slot == 0 {
		d.entries.data = append(reserve(d.entries.data, len(value)), value...)
		d.entries.offsets = append(reserve(d.entries.offsets, 1), int32(len(d.entries.data)))
		d.lastGroup = append(reserve(d.lastGroup, 1), 0)
		*slot = int32(len(d.lastGroup))
	}
	return *slot - 1
}

func (d *dictionaryBuilder) find(value []byte) *int32 {
	for at := maphash.Bytes(dictionarySeed, value); ; at++ {
		slot := &d.table[at&uint64(len(d.table)-1)]
		if *slot == 0 || bytes.Equal(d.entries.at(int(*slot-1)), value) {
			return slot
		}
	}
}

func (d *dictionaryBuilder) grow() {
	if d.table == nil {
		d.entries.offsets = make([]int32, 1, 4)
	}
	d.table = make([]int32, max(4*len(d.table), 16))
	for id := range d.lastGroup {
		*d.find(d.entries.at(id)) = int32(id + 1)
	}
}
