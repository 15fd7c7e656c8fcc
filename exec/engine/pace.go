package engine

// Wide rows.
//
// DuckDB passes rows on 2,048 at a time, however large they are. But an operator seldom gives more rows
// at once than it got. So each source and each Go function of a run tells how wide its rows are, and
// all sources hand over only as many at a time as fit in a chunk's bytes at the sum of those widths.
//
// That holds only if DuckDB does not put small chunks together again, which it does to save time.
// A careful run forbids that, and its sources start with a few rows. A run that meets wide rows starts
// again, carefully, unless it has given a row or may have had an effect. The width of what DuckDB's own
// functions make is unknown. If that takes all the memory, the run starts again with fewer rows at a time.

import (
	"errors"
	"regexp"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const (
	// maxChunkBytes is the most bytes that the rows of a chunk should have, however much memory there is.
	maxChunkBytes = 32 << 20
	// wideChunks is how many times that the rows of a full vector must have to be wide.
	wideChunks = 4
	// earlyRows is how many rows the sources may have given, for a second start to cost little.
	earlyRows = 1 << 16
	// The rows at a time grow by speedUp from a careful start, and fall by slowDown after a failure.
	speedUp, slowDown = 8, 32
)

var (
	// errWide ends a run that is to start again.
	errWide = sqlerr.New(sqlerr.OutOfMemory, "the rows are wide")
	// errVectorTooLarge is ErrOutOfMemory for a block that is larger than any but wide rows need.
	errVectorTooLarge = sqlerr.New(sqlerr.OutOfMemory, "a vector is too large")
	largeBlock        = regexp.MustCompile(`(?i)failed to allocate (data of size [\d.]+ [MG]iB|block of \d{7,} bytes)`)

	errResultsTooLarge = sqlerr.New(sqlerr.OutOfMemory, "out of memory").
				WithDetail("The results of a function are too large for the rows that are computed together.").
				WithHint("Compute them for fewer rows, or start the server with a higher memory.limit.")
)

// pace is how many rows a run's sources hand over at a time.
type pace struct {
	// chunkBytes is what the rows of a chunk should take, and resultBytes the most that one function's results may.
	chunkBytes, resultBytes int64
	// careful and most change only between starts.
	careful bool
	most    int
	// wasWide says that wide rows have ended an earlier start.
	wasWide bool
	// committed says that the run cannot start again.
	committed atomic.Bool
	// width is the sum of the gauges, and fed counts the rows that the sources have read.
	width, fed atomic.Int64
}

// gauge is the bytes in a row of one source or function. It rises at once, and falls by halves.
type gauge struct{ width atomic.Int64 }

func (p *pace) init(o Options) {
	p.chunkBytes, p.resultBytes, p.most = maxChunkBytes, 1<<31-1, vectorSize
	if o.MemoryLimit > 0 {
		p.chunkBytes = min(p.chunkBytes, max(o.MemoryLimit/16/int64(o.Threads), 1<<20))
		p.resultBytes = min(p.resultBytes, max(o.MemoryLimit/2, 2*wideChunks*p.chunkBytes))
	}
}

// note takes the size of some rows.
func (p *pace) note(g *gauge, bytes int64, rows int) {
	width, old := bytes/int64(rows), g.width.Load()
	if width < p.chunkBytes/int64(vectorSize)/16 {
		width = 0 // Narrow rows cost no write.
	}
	if width = max(width, old/2); width != old && g.width.CompareAndSwap(old, width) {
		p.width.Add(width - old)
	}
}

// rows returns how many to hand over, to a thread that last got so many.
func (p *pace) rows(last int) int {
	rows := p.most
	if p.careful {
		rows = min(rows, max(last, 1)*speedUp)
	}
	if width := p.width.Load(); width > 0 {
		rows = int(min(int64(rows), max(p.chunkBytes/width, 1)))
	}
	return rows
}

func (p *pace) mayTakeCare() bool { return !p.careful && !p.committed.Load() }

// read takes a source's chunk. It fails if the run is to start again.
func (p *pace) read(g *gauge, chunk types.Batch) error {
	bytes := chunk.Bytes()
	for _, column := range chunk.Columns {
		if data := column.Data(); data.DataType().ID() == arrow.DICTIONARY {
			bytes += int64(len(buffer(data.Dictionary(), 2)) / max(data.Dictionary().Len(), 1) * chunk.Rows)
		}
	}
	p.fed.Add(int64(chunk.Rows))
	// A few wide rows are no reason to give up much work.
	if p.note(g, bytes, chunk.Rows); bytes > p.chunkBytes && g.width.Load()*int64(vectorSize) > wideChunks*p.chunkBytes && p.mayTakeCare() {
		return errWide
	}
	return nil
}

// resultLimit returns how many bytes a function's results may take, and the error beyond that.
func (p *pace) resultLimit(rows int) (int64, error) {
	switch {
	case rows > 1 && p.mayTakeCare() && p.fed.Load() <= earlyRows:
		return wideChunks * p.chunkBytes, errWide
	case rows > 1 && !p.committed.Load() && rows <= p.most:
		return p.resultBytes, errVectorTooLarge
	}
	return p.resultBytes, errResultsTooLarge
}

// judge returns the client's error for a failure, unless the run should start again. Then it
// returns what changes the pace, once the run has stopped.
func (p *pace) judge(failure error) (tighten func(), err error) {
	tooLarge := errors.Is(failure, errVectorTooLarge)
	if !tooLarge && !errors.Is(failure, errWide) {
		return nil, failure
	}
	if p.committed.Load() || tooLarge && (p.most == 1 || p.fed.Load() > earlyRows && p.width.Load() == 0) {
		// The caller may try again, with more memory.
		p.wasWide = !tooLarge || p.width.Load() > 0
		return nil, ErrOutOfMemory
	}
	return func() {
		if p.careful = true; tooLarge {
			p.most = max(p.most/slowDown, 1)
		}
	}, nil
}

// begin readies the pace for a start.
func (p *pace) begin(volatile, part bool) {
	p.careful = p.careful || volatile || p.wasWide
	p.committed.Store(volatile || part)
	p.fed.Store(0)
}

// variableBytes returns about what the strings and lists of a flat vector take.
func variableBytes(v duckdb.Vector, l *layout, size int) (bytes int64) {
	switch {
	case size == 0:
	case l.id == duckdb.TypeStruct:
		for i, part := range l.parts {
			bytes += variableBytes(duckdb.StructVectorGetChild(v, duckdb.IdxT(i)), part, size)
		}
	case l.isList():
		// Lists may share their elements.
		var listed int64
		valid := readValidity(v, size, selection{n: size}, nil)
		for i, list := range vectorData[listView](v, size) {
			if valid == nil || bit(valid, i) != 0 {
				listed += int64(uint32(list.length))
			}
		}
		if elements := int64(duckdb.ListVectorGetSize(v)); elements > 0 {
			bytes = listed * (int64(max(l.parts[0].width, 8)) + variableBytes(duckdb.ListVectorGetChild(v), l.parts[0], int(elements))/elements)
		}
	case l.isString():
		valid := readValidity(v, size, selection{n: size}, nil)
		for i, view := range vectorData[stringView](v, size) {
			if valid == nil || bit(valid, i) != 0 {
				bytes += int64(uint32(view.head))
			}
		}
	}
	return bytes
}
