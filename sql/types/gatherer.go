package types

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Pick is some rows of a batch, by their places in it.
type Pick struct {
	Batch Batch
	Rows  []int32
}

// Gatherer does what Take and ConcatBatches do together, in one copy and into
// memory that it uses again. The zero value is ready for use.
type Gatherer struct {
	columns []gatheredColumn
	// runs has, for each pick, its rows as stretches of neighbours.
	runs [][]stretch
}

type gatheredColumn struct {
	valid, data []byte
	offsets     []int32
}

// stretch is the rows from start up to end.
type stretch struct{ start, end int32 }

// Gather returns the rows of one or more picks that have the same columns.
// Unlike other arrays, these hold only until the next call.
func (g *Gatherer) Gather(picks ...Pick) (out Batch, err error) {
	g.runs = sized(g.runs, len(picks))
	for i, p := range picks {
		out.Rows += len(p.Rows)
		g.runs[i] = appendStretches(g.runs[i][:0], p.Rows)
	}
	out.Columns = make([]arrow.Array, len(picks[0].Batch.Columns))
	g.columns = sized(g.columns, len(out.Columns))
	for c := range out.Columns {
		if out.Columns[c], err = g.column(picks, c, out.Rows); err != nil {
			return Batch{}, err
		}
	}
	return out, nil
}

// sized returns n elements, which are the old ones as far as there is room.
func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func appendStretches(dst []stretch, rows []int32) []stretch {
	if len(rows) == 0 {
		return dst
	}
	// Whether a row starts a stretch is unpredictable, so the loop has no branch for it.
	dst = sized(dst, len(rows))
	last, start, next := 0, rows[0], rows[0]
	for _, row := range rows {
		var step int
		if row != next {
			step, start = 1, row
		}
		last, next = last+step, row+1
		dst[last] = stretch{start, next}
	}
	return dst[:last+1]
}

func (g *Gatherer) column(picks []Pick, c, rows int) (arrow.Array, error) {
	into, first := &g.columns[c], picks[0].Batch.Columns[c].Data()
	buffers := make([]*memory.Buffer, 1, 3)
	switch first.DataType().ID() {
	case arrow.BOOL, arrow.LIST, arrow.MAP, arrow.STRUCT:
		parts := make([]arrow.Array, len(picks))
		for i, p := range picks {
			parts[i] = Take(p.Batch.Columns[c], p.Rows)
		}
		return Concat(parts)
	case arrow.STRING, arrow.BINARY:
		if err := into.gatherStrings(picks, g.runs, c, rows); err != nil {
			return nil, err
		}
		buffers = append(buffers, offsetBuffer(into.offsets))
	default:
		width := widthOf(first)
		into.data = sized(into.data, rows*width)
		rest := into.data
		for _, p := range picks {
			takeFixed(rest, p.Batch.Columns[c].Data(), p.Rows)
			rest = rest[len(p.Rows)*width:]
		}
	}
	nulls := into.gatherValidity(picks, c, rows)
	if nulls > 0 {
		buffers[0] = memory.NewBufferBytes(into.valid)
	}
	return array.MakeFromData(array.NewData(first.DataType(), rows, append(buffers, memory.NewBufferBytes(into.data)), nil, nulls, 0)), nil
}

func (into *gatheredColumn) gatherStrings(picks []Pick, runs [][]stretch, c, rows int) error {
	into.offsets, into.data = sized(into.offsets, rows+1), into.data[:0]
	ends, end := into.offsets[1:], 0
	for i, p := range picks {
		d := p.Batch.Columns[c].Data()
		from, source := offsetsOf(d), buffer(d, 2)
		for j, row := range p.Rows {
			end += int(from[row+1] - from[row])
			ends[j] = int32(end)
		}
		if ends = ends[len(p.Rows):]; end > math.MaxInt32 {
			return columnTooLarge()
		}
		data := slices.Grow(into.data, end-len(into.data)+shortBytes)
		for _, run := range runs[i] {
			data = appendPart(data, source, int(from[run.start]), int(from[run.end]))
		}
		into.data = data
	}
	return nil
}

// shortBytes is how much is copied faster by one instruction than by a call.
const shortBytes = 16

// appendPart appends src[start:end]. It may overwrite spare capacity of dst.
func appendPart(dst, src []byte, start, end int) []byte {
	if at := len(dst); end-start <= shortBytes && len(src)-start >= shortBytes && cap(dst)-at >= shortBytes {
		*(*[shortBytes]byte)(dst[at : at+shortBytes]) = [shortBytes]byte(src[start:])
		return dst[:at+end-start]
	}
	return append(dst, src[start:end]...)
}

// gatherValidity returns the number of NULLs, and sets valid if there is one.
func (into *gatheredColumn) gatherValidity(picks []Pick, c, rows int) int {
	if !slices.ContainsFunc(picks, func(p Pick) bool { return validity(p.Batch.Columns[c].Data()) != nil }) {
		return 0
	}
	into.valid = sized(into.valid, (rows+7)/8)
	at := 0
	for _, p := range picks {
		if d := p.Batch.Columns[c].Data(); validity(d) != nil {
			bitutil.CopyBitmap(takeBits(validity(d), d.Offset(), p.Rows), 0, len(p.Rows), into.valid, at)
		} else {
			bitutil.SetBitsTo(into.valid, int64(at), int64(len(p.Rows)), true)
		}
		at += len(p.Rows)
	}
	return rows - bitutil.CountSetBits(into.valid, 0, rows)
}
