package orc

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/storage/datafile"
	"acidgate/storage/orc/internal/rle"
)

// workspace is memory that a column borrows for the length of one write.
type workspace struct {
	ints, more []int64
	text       texts
	recent     *recentStrings
	zone       zoneSet // of the stripe
}

// noRecentStrings returns a recentStrings that remembers none.
func (w *workspace) noRecentStrings() *recentStrings {
	if w.recent == nil {
		w.recent = new(recentStrings)
	}
	clear(w.recent[:])
	return w.recent
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// gather returns the values in spans side by side, widened.
func gather[T int8 | int16 | int32 | int64](data arrow.ArrayData, spans []span, w *workspace) []int64 {
	values := buffer[T](data, 1)
	w.ints = w.ints[:0]
	for _, s := range spans {
		at := len(w.ints)
		w.ints = slices.Grow(w.ints, s.end-s.start)[:at+s.end-s.start]
		dst := w.ints[at:]
		for i, v := range values[s.start:s.end] {
			dst[i] = int64(v)
		}
	}
	return w.ints
}

func gatherInt64(data arrow.ArrayData, spans []span, w *workspace) []int64 {
	if len(spans) == 1 {
		return buffer[int64](data, 1)[spans[0].start:spans[0].end]
	}
	return gather[int64](data, spans, w)
}

// observeInts adds integers to the statistics and the bloom filter.
func (c *columnWriter) observeInts(values []int64) {
	low, high, sum, exact := summarize(values)
	c.group.include(c.Kind, datafile.Value{Int: low}, datafile.Value{Int: high})
	c.group.add(datafile.Value{Int: sum})
	c.group.overflow = c.group.overflow || !exact
	if c.bloom {
		for _, v := range values {
			c.hashes = append(c.hashes, hashInt(v))
		}
	}
}

// intColumn writes Short, Int, Long and Date.
type intColumn struct {
	column *columnWriter
	intWriter
}

func (c *intColumn) write(data arrow.ArrayData, spans []span, w *workspace) error {
	var values []int64
	switch c.column.Kind {
	case Short:
		values = gather[int16](data, spans, w)
	case Long:
		values = gatherInt64(data, spans, w)
	default:
		values = gather[int32](data, spans, w)
	}
	c.column.observeInts(values)
	c.intWriter.write(values)
	return nil
}

func (c *intColumn) endStripe() stripeStreams {
	return stripeStreams{encoding: encodingV2, streams: []finishedStream{{streamShape{streamData, 1}, &c.streamWriter}}}
}

// byteColumn writes Boolean and Byte.
type byteColumn struct {
	column *columnWriter
	byteWriter
}

func (c *byteColumn) write(data arrow.ArrayData, spans []span, w *workspace) error {
	values := buffer[byte](data, 1)
	if c.column.Kind == Byte {
		c.column.observeInts(gather[int8](data, spans, w))
		for _, s := range spans {
			c.byteWriter.write(values[s.start:s.end]...)
		}
		return nil
	}
	for _, s := range spans {
		for start := s.start; start < s.end; {
			set, stop := bitRun(values, start, s.end)
			c.writeBits(set, stop-start)
			if set {
				c.column.group.sum.Int += int64(stop - start)
			}
			start = stop
		}
	}
	return nil
}

func (c *byteColumn) endStripe() stripeStreams {
	shape := streamShape{streamData, 1}
	if c.column.Kind == Boolean {
		shape.skips = 2
		c.endBits()
	}
	return stripeStreams{streams: []finishedStream{{shape, &c.streamWriter}}}
}

type floatColumn struct {
	column *columnWriter
	streamWriter
}

func (c *floatColumn) write(data arrow.ArrayData, spans []span, _ *workspace) error {
	if c.column.Kind == Float {
		writeFloats(c, buffer[float32](data, 1), spans)
	} else {
		writeFloats(c, buffer[float64](data, 1), spans)
	}
	return nil
}

func writeFloats[T float32 | float64](c *floatColumn, values []T, spans []span) {
	low, high, sum := math.Inf(1), math.Inf(-1), 0.0
	for _, s := range spans {
		c.streamWriter.write(asBytes(values[s.start:s.end]))
		for _, value := range values[s.start:s.end] {
			v := float64(value)
			sum += v
			if v < low {
				low = v
			}
			if v > high {
				high = v
			}
			if c.column.bloom {
				c.column.hashes = append(c.column.hashes, hashFloat(v))
			}
		}
	}
	c.column.group.sum.Float += sum
	if low <= high {
		c.column.group.include(Double, datafile.Value{Float: low}, datafile.Value{Float: high})
	}
}

func (c *floatColumn) endStripe() stripeStreams {
	return stripeStreams{streams: []finishedStream{{streamShape{streamData, 0}, &c.streamWriter}}}
}

type decimalColumn struct {
	column *columnWriter
	digits streamWriter
	scales intWriter
}

func (c *decimalColumn) write(data arrow.ArrayData, spans []span, w *workspace) error {
	var low, high decimal128.Num
	var count int
	if c.column.Precision <= maxNarrowDigits {
		low, high, count = c.writeNarrow(gatherInt64(data, spans, w))
	} else {
		low, high, count = c.writeWide(buffer[decimal128.Num](data, 1), spans)
	}
	if !fitsDigits(low, c.column.Precision) || !fitsDigits(high, c.column.Precision) {
		return fmt.Errorf("orc: a value of column %d is out of range for %s", c.column.ID, c.column.Type)
	}
	c.column.group.include(Decimal, datafile.Value{Decimal: low}, datafile.Value{Decimal: high})
	c.digits.spill()
	w.more = resize(w.more, count)
	for i := range w.more {
		w.more[i] = int64(c.column.Scale)
	}
	c.scales.write(w.more)
	return nil
}

func (c *decimalColumn) writeNarrow(values []int64) (low, high decimal128.Num, count int) {
	c.digits.pending = rle.AppendVarints(reserve(c.digits.pending, 2*len(values)), values)
	least, most, sum, exact := summarize(values)
	if exact && !c.column.bloom {
		c.column.group.add(datafile.Value{Decimal: decimal128.FromI64(sum)})
	} else {
		for _, v := range values {
			c.observe(decimal128.FromI64(v))
		}
	}
	return decimal128.FromI64(least), decimal128.FromI64(most), len(values)
}

func (c *decimalColumn) writeWide(values []decimal128.Num, spans []span) (low, high decimal128.Num, count int) {
	low, high = values[spans[0].start], values[spans[0].start]
	for _, s := range spans {
		for _, v := range values[s.start:s.end] {
			c.digits.pending = appendVarint128(c.digits.pending, v)
			c.observe(v)
			if compareDecimals(v, low) < 0 {
				low = v
			} else if compareDecimals(v, high) > 0 {
				high = v
			}
		}
		count += s.end - s.start
	}
	return low, high, count
}

func (c *decimalColumn) observe(v decimal128.Num) {
	c.column.group.add(datafile.Value{Decimal: v})
	if c.column.bloom {
		var text [maxDigits + 4]byte
		c.column.hashes = append(c.column.hashes, hashBytes(appendDecimal(text[:0], v, c.column.Scale)))
	}
}

func (c *decimalColumn) size() int64 { return c.digits.size() + c.scales.size() }

func (c *decimalColumn) endGroup() {
	c.digits.endGroup()
	c.scales.endGroup()
}

func (c *decimalColumn) endStripe() stripeStreams {
	return stripeStreams{encoding: encodingV2, streams: []finishedStream{
		{streamShape{streamData, 0}, &c.digits},
		{streamShape{streamSecondary, 1}, &c.scales.streamWriter},
	}}
}

type timestampColumn struct {
	column         *columnWriter
	seconds, nanos intWriter
}

func (c *timestampColumn) write(data arrow.ArrayData, spans []span, w *workspace) error {
	exact := data.DataType().ID() == arrow.FIXED_SIZE_BINARY
	words, offset := buffer[int64](data, 1), int64(0)
	if w.zone == west && c.column.Kind == Timestamp {
		offset = secondsWest
	}
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	w.ints, w.more = w.ints[:0], w.more[:0]
	for _, s := range spans {
		for i := s.start; i < s.end; i++ {
			seconds, nanos := timeAt(words, exact, i)
			if exact && (uint64(nanos) >= nanosPerSecond || seconds >= maxSeconds || seconds <= -maxSeconds) {
				return fmt.Errorf("orc: a timestamp of column %d is out of range", c.column.ID)
			}
			millis := seconds*1000 + nanos/nanosPerMilli
			low, high = min(low, millis), max(high, millis)
			if c.column.bloom {
				c.column.hashes = append(c.column.hashes, hashInt(millis))
			}
			seconds, nanos = encodeTimestamp(seconds, nanos, offset)
			w.ints, w.more = append(w.ints, seconds), append(w.more, nanos)
		}
	}
	c.column.group.include(Timestamp, datafile.Value{Int: low}, datafile.Value{Int: high})
	c.seconds.write(w.ints)
	c.nanos.write(w.more)
	return nil
}

func (c *timestampColumn) size() int64 { return c.seconds.size() + c.nanos.size() }

func (c *timestampColumn) endGroup() {
	c.seconds.endGroup()
	c.nanos.endGroup()
}

func (c *timestampColumn) endStripe() stripeStreams {
	return stripeStreams{encoding: encodingV2, streams: []finishedStream{
		{streamShape{streamData, 1}, &c.seconds.streamWriter},
		{streamShape{streamSecondary, 1}, &c.nanos.streamWriter},
	}}
}
