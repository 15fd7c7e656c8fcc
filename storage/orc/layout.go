package orc

import (
	"cmp"
	"maps"
	"slices"

	"acidgate/storage/datafile"
)

// maxUnwritten is the size from which gathered pieces are written out.
const maxUnwritten = 32 << 10

// emit appends bytes to the file.
func (w *Writer) emit(b []byte) {
	w.size += int64(len(b))
	if len(w.unwritten)+len(b) > maxUnwritten {
		w.drain()
	}
	if len(b) <= maxUnwritten {
		w.unwritten = append(w.unwritten, b...)
	} else if w.err == nil {
		_, w.err = w.out.Write(b)
	}
}

func (w *Writer) drain() {
	if w.err == nil && len(w.unwritten) > 0 {
		_, w.err = w.out.Write(w.unwritten)
	}
	w.unwritten = w.unwritten[:0]
}

// emitMessage appends compressed metadata to the file, and returns its stored size.
func (w *Writer) emitMessage(m message) uint64 {
	buffer := bufferPool.Get().(*[]byte)
	defer bufferPool.Put(buffer)
	stored, err := w.framing.compress((*buffer)[:0], m)
	*buffer, w.err = stored, cmp.Or(w.err, err)
	w.emit(stored)
	return uint64(len(stored))
}

// endGroup ends a row group. All bloom filters of a stripe have one size, so that
// tools can merge them; only a stripe of a single short group has smaller ones.
func (w *Writer) endGroup() {
	for i := range w.columns {
		w.columns[i].endGroup(int(min(w.stripeRows, int64(w.options.Stride))), w.options.BloomFPP)
	}
	w.groupRows, w.groupBytes = 0, 0
}

// endStripe writes a stripe: its indexes, its data and its footer.
func (w *Writer) endStripe() {
	if w.stripeRows == 0 {
		return
	}
	if w.groupRows > 0 {
		w.endGroup()
	}
	footer, index := make(message, 0, 48*len(w.columns)), message(nil)
	listStream := func(kind streamKind, id int, length uint64) {
		footer = footer.nested(1, func(m message) message { return m.uint(1, uint64(kind)).uint(2, uint64(id)).uint(3, length) })
	}
	start := w.size
	finished := make([]stripeStreams, len(w.columns))
	for id := range w.columns {
		c := &w.columns[id]
		finished[id] = c.endStripe()
		index = c.marshalIndex(index[:0], finished[id].streams)
		listStream(streamRowIndex, id, w.emitMessage(index))
		if c.bloom {
			listStream(streamBloomUTF8, id, w.emitMessage(c.filters))
		}
	}
	dataStart := w.size
	for id, column := range finished {
		for _, s := range column.streams {
			w.err = cmp.Or(w.err, s.err)
			for _, chunk := range s.chunks {
				w.emit(chunk)
			}
			listStream(s.kind, id, uint64(s.stored))
			s.reset()
		}
	}
	dataEnd := w.size
	for id, column := range finished {
		footer = footer.nested(2, func(m message) message {
			m = m.uint(1, uint64(column.encoding))
			if column.encoding&encodingDictionary != 0 {
				m = m.uint(2, uint64(column.dictionarySize))
			}
			if w.columns[id].bloom {
				m = m.uint(3, bloomEncodingUTC)
			}
			return m
		})
	}
	footerLength := w.emitMessage(footer.text(3, zoneNames[w.zone]))

	w.stripes = w.stripes.nested(3, func(m message) message {
		return m.uint(1, uint64(start)).uint(2, uint64(dataStart-start)).uint(3, uint64(dataEnd-dataStart)).
			uint(4, footerLength).uint(5, uint64(w.stripeRows))
	})
	w.stripeStatistics = w.stripeStatistics.nested(1, func(m message) message {
		for id := range w.columns {
			c := &w.columns[id]
			m = m.nested(1, func(m message) message { return c.stripe.marshal(m, c.Type) })
		}
		return m
	})
	for id := range w.columns {
		c := &w.columns[id]
		c.file.merge(c.Kind, &c.stripe)
		c.stripe, c.slots, c.groups, c.filters, c.hashes = tally{}, 0, nil, nil, nil
	}
	w.rows, w.stripeRows = w.rows+w.stripeRows, 0
	w.stripeEnds = append(w.stripeEnds, w.rows)
}

// writeTail writes the stripes' statistics, the footer and the postscript.
func (w *Writer) writeTail() {
	footer := make(message, 0, 64*len(w.columns)).uint(1, uint64(len(magic))).uint(2, uint64(w.size))
	footer = append(footer, w.stripes...)
	for id := range w.columns {
		footer = footer.nested(4, w.columns[id].marshal)
	}
	for _, key := range slices.Sorted(maps.Keys(w.metadata)) {
		footer = footer.nested(5, func(m message) message { return m.text(1, key).bytes(2, w.metadata[key]) })
	}
	footer = footer.uint(6, uint64(w.rows))
	for id := range w.columns {
		c := &w.columns[id]
		footer = footer.nested(7, func(m message) message { return c.file.marshal(m, c.Type) })
	}
	footer = footer.uint(8, uint64(w.options.Stride)).uint(9, uint64(ownOrigin.writer)).
		uint(11, uint64(datafile.Proleptic)).text(12, ownOrigin.software)

	metadataLength := w.emitMessage(w.stripeStatistics)
	footerLength := w.emitMessage(footer)
	script := footer[:0].uint(1, footerLength).uint(2, uint64(w.framing.compression)).uint(3, uint64(w.framing.blockSize)).
		packed(4, []uint64{0, 12}).uint(5, metadataLength).uint(6, ownOrigin.version).text(8000, magic)
	w.emit(append(script, byte(len(script))))
}
