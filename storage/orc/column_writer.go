package orc

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
)

// span is a range of an array's slots.
type span struct{ start, end int }

// appendSpan appends s, joining it to the last span if they touch.
func appendSpan(spans []span, s span) []span {
	switch last := len(spans) - 1; {
	case s.start == s.end:
	case last >= 0 && spans[last].end == s.start:
		spans[last].end = s.end
	default:
		spans = append(spans, s)
	}
	return spans
}

// valueWriter encodes the values of one kind of column.
type valueWriter interface {
	// write encodes the slots of data in spans, none of which is NULL. They
	// count from the start of data's buffers, not from its offset.
	write(data arrow.ArrayData, spans []span, w *workspace) error
	endGroup()
	// endStripe returns the stripe's streams, in the order of their positions.
	endStripe() stripeStreams
	// size is the memory that the stripe holds so far.
	size() int64
}

type stripeStreams struct {
	encoding       encoding
	dictionarySize int
	streams        []finishedStream
}

type finishedStream struct {
	streamShape
	*streamWriter
}

// unpositioned is the skips of a stream that has no positions in the index.
const unpositioned = -1

// columnWriter writes one column: its NULLs, statistics, index and bloom filters.
type columnWriter struct {
	*Type
	children []*columnWriter
	values   valueWriter
	present  byteWriter
	spans    []span
	slots    int64 // of the stripe, NULL or not

	group, stripe, file tally
	groups              []tally // of the stripe

	bloom   bool
	hashes  []uint64 // of the row group
	filters message  // of the stripe
}

func (c *columnWriter) init(t *Type, f framing, columns []columnWriter) {
	c.Type, c.present.framing = t, f
	for _, child := range t.Children {
		c.children = append(c.children, &columns[child.ID])
	}
	plain := streamWriter{framing: f}
	signed, unsigned := intWriter{streamWriter: plain, signed: true}, intWriter{streamWriter: plain}
	switch k := t.Kind; {
	case k == Struct:
		c.values = structColumn{c}
	case k == List || k == Map:
		c.values = &collectionColumn{column: c, lengths: unsigned}
	case k == Union:
		c.values = &unionColumn{byteColumn: byteColumn{c, byteWriter{streamWriter: plain}}}
	case k == Boolean || k == Byte:
		c.values = &byteColumn{c, byteWriter{streamWriter: plain}}
	case k.isFloat():
		c.values = &floatColumn{c, plain}
	case k == Decimal:
		c.values = &decimalColumn{c, plain, signed}
	case k.isTimestamp():
		c.values = &timestampColumn{c, signed, unsigned}
	case k.isString():
		c.values = &stringColumn{column: c, data: plain, lengths: unsigned, direct: k.isBlob()}
	default:
		c.values = &intColumn{c, signed}
	}
}

// write encodes the slots of data that lie in spans once shift is added.
func (c *columnWriter) write(data arrow.ArrayData, spans []span, shift int, w *workspace) error {
	shift += data.Offset()
	bitmap := buffer[byte](data, 0)
	c.spans = c.spans[:0]
	for _, s := range spans {
		start, end := s.start+shift, s.end+shift
		c.slots += int64(end - start)
		allSet := len(bitmap) == 0 || bitutil.CountSetBits(bitmap, start, end-start) == end-start
		for start < end {
			valid, stop := true, end
			if !allSet {
				valid, stop = bitRun(bitmap, start, end)
			}
			c.present.writeBits(valid, stop-start)
			if valid {
				c.spans = appendSpan(c.spans, span{start, stop})
				c.group.count += int64(stop - start)
			} else {
				c.group.hasNull = true
			}
			start = stop
		}
	}
	if len(c.spans) == 0 {
		return nil
	}
	return c.values.write(data, c.spans, w)
}

// bitRun returns the bit at start, and where before end it stops repeating.
func bitRun(bitmap []byte, start, end int) (set bool, stop int) {
	set = bitutil.BitIsSet(bitmap, start)
	for stop = start + 1; stop < end && bitutil.BitIsSet(bitmap, stop) == set; {
		stop++
	}
	return set, stop
}

func buffer[T any](data arrow.ArrayData, i int) []T {
	if buffers := data.Buffers(); i < len(buffers) && buffers[i] != nil {
		return fromBytes[T](buffers[i].Bytes())
	}
	return nil
}

// endGroup ends a row group, sizing its bloom filter for so many entries.
func (c *columnWriter) endGroup(entries int, falsePositives float64) {
	c.present.endGroup()
	c.values.endGroup()
	c.stripe.merge(c.Kind, &c.group)
	c.groups, c.group = append(c.groups, c.group), tally{}
	if c.bloom {
		filter := newBloomFilter(max(entries, minBloomEntries), falsePositives)
		for _, hash := range c.hashes {
			filter.add(hash)
		}
		c.filters, c.hashes = c.filters.nested(1, filter.marshal), c.hashes[:0]
	}
}

func (c *columnWriter) size() int64 {
	return c.present.size() + c.values.size() + int64(len(c.filters)+8*len(c.hashes))
}

// endStripe finishes the column's streams.
func (c *columnWriter) endStripe() stripeStreams {
	out := c.values.endStripe()
	c.present.endBits()
	if c.stripe.hasNull {
		out.streams = append([]finishedStream{{streamShape{streamPresent, 2}, &c.present.streamWriter}}, out.streams...)
	} else {
		c.present.reset()
	}
	for _, s := range out.streams {
		s.endChunk()
	}
	return out
}

func (c *columnWriter) marshalIndex(m message, streams []finishedStream) message {
	for group := range c.groups {
		m = m.nested(1, func(m message) message {
			if len(streams) > 0 {
				m = m.nested(1, func(m message) message {
					for _, s := range streams {
						if s.skips != unpositioned {
							m = s.appendPosition(m, group, s.skips)
						}
					}
					return m
				})
			}
			return m.nested(2, func(m message) message { return c.groups[group].marshal(m, c.Type) })
		})
	}
	return m
}
