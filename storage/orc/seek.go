package orc

// streamShape is a stream that has positions in the row index.
type streamShape struct {
	kind streamKind
	// skips is how many numbers follow the byte position: none for plain bytes,
	// the values to skip in a run, and for booleans also the bits to skip.
	skips int
}

// appendShapes appends a column's streams in the order of their positions.
func appendShapes(shapes []streamShape, k Kind, c *stripeColumn) []streamShape {
	if c.hasPresent {
		shapes = append(shapes, streamShape{streamPresent, 2})
	}
	switch {
	case k == Struct:
		return shapes
	case k == Boolean:
		return append(shapes, streamShape{streamData, 2})
	case k.isFloat():
		return append(shapes, streamShape{streamData, 0})
	case k == List || k == Map:
		return append(shapes, streamShape{streamLength, 1})
	case k == Decimal:
		return append(shapes, streamShape{streamData, 0}, streamShape{streamSecondary, 1})
	case k.isTimestamp():
		return append(shapes, streamShape{streamData, 1}, streamShape{streamSecondary, 1})
	case k.isString() && c.encoding&encodingDictionary == 0:
		return append(shapes, streamShape{streamData, 0}, streamShape{streamLength, 1})
	}
	return append(shapes, streamShape{streamData, 1})
}

// position is where a row group starts in a stream.
type position struct {
	// offset is that of a chunk or, without compression, of a byte.
	offset int64
	// within counts the expanded bytes to skip.
	within       int
	values, bits int
}

const (
	// maxRunBytes is about the most that one run of integers takes.
	maxRunBytes = 4200
	// maxSkippedValues is well above what any writer holds back at a position.
	maxSkippedValues = 1 << 16
)

var errPosition = corrupt("the row index points outside a stream")

// parsePosition reads the numbers of one stream.
func (f framing) parsePosition(numbers []uint64, stream extent) (position, error) {
	var all [4]uint64
	if f.compression == None {
		all[0] = numbers[0]
		copy(all[2:], numbers[1:])
	} else {
		copy(all[:], numbers)
	}
	if all[0] > uint64(stream.end-stream.start) || all[1] > maxBlockSize+1 || all[2] > maxSkippedValues || all[3] > 8 {
		return position{}, errPosition
	}
	return position{int64(all[0]), int(all[1]), int(all[2] + all[3]/8), int(all[3] % 8)}, nil
}

// seek finds where the row groups [first, end) start in each stream of a column,
// and appends the bytes that they are likely to need to wanted. It reports false
// if the column has no usable index.
func (s *Stripe) seek(id, first, end int, starts *[streamSecondary + 1]position, wanted []extent) ([]extent, bool, error) {
	c, f := &s.columns[id], s.footer.framing
	var storage [3]streamShape
	shapes := appendShapes(storage[:0], s.footer.columns[id].Kind, c)
	if first == 0 && end == s.info.Groups {
		for _, shape := range shapes {
			wanted = append(wanted, c.streams[shape.kind])
		}
		return wanted, true, nil
	}
	if len(c.index) == 0 {
		return wanted, len(shapes) == 0, nil
	}
	prefix, total := 2, 0
	if f.compression == None {
		prefix = 1
	}
	for _, shape := range shapes {
		total += prefix + shape.skips
	}
	for _, entry := range c.index {
		if len(entry.positions) != total && total > 0 {
			return wanted, false, nil
		}
	}

	at := 0
	for _, shape := range shapes {
		stream, count := c.streams[shape.kind], prefix+shape.skips
		start, err := f.parsePosition(c.index[first].positions[at:at+count], stream)
		if err != nil {
			return nil, false, err
		}
		starts[shape.kind] = start
		needed := extent{stream.start + start.offset, stream.end}
		if end < len(c.index) {
			stop, err := f.parsePosition(c.index[end].positions[at:at+count], stream)
			if err != nil {
				return nil, false, err
			}
			needed.end = min(stream.end, stream.start+f.reach(stop, c.index[end+1:], at))
		}
		wanted, at = append(wanted, needed), at+count
	}
	return wanted, true, nil
}

// reach estimates the offset by which everything before stop has been stored.
// The stream's offsets in later row groups are their positions number at.
func (f framing) reach(stop position, later []indexEntry, at int) int64 {
	switch {
	case stop == position{offset: stop.offset}:
		return stop.offset
	case f.compression == None:
		return stop.offset + maxRunBytes
	}
	limit := stop.offset + int64(chunkHeaderSize+f.blockSize)
	for _, entry := range later {
		if next := int64(entry.positions[at]); next > stop.offset {
			return min(next, limit)
		}
	}
	return limit
}
