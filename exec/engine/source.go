package engine

import (
	"context"
	"errors"
	"io"
	"runtime"
	"strconv"
	"strings"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"acidgate/sql/types"
)

// RowsPerThread is how many rows make another thread worth its start. A source
// with no more than this is read by one thread, and so in order.
const RowsPerThread = 1 << 17

// Source is a table that a statement reads.
type Source interface {
	Columns() []types.Type
	// Rows estimates the rows, for the join order and the number of threads.
	Rows() int64
	// Open starts one pass over some of Columns, perhaps none. A statement may
	// make any number of passes, and need not finish them.
	Open(columns []int) (Reader, error)
}

// Omitter is a Source of which a statement names only some columns, and never all by a star.
// DuckDB takes time to plan for each column that is on offer.
type Omitter interface {
	Omits(column int) bool
}

// Reader is one pass over a Source.
type Reader interface {
	// Next returns the columns that were asked for, or io.EOF. Several threads
	// call it at once, and each of them until it gets an error.
	Next(ctx context.Context) (Chunk, error)
}

// Chunk is a batch of which only some rows may count. A column of strings may
// be a Dictionary with Uint8 indices, and one of Int64 may be narrower integers.
type Chunk struct {
	types.Batch
	// Keep are the rows that count; nil for all.
	Keep []uint32
	// Done, unless it is nil, is called at most once, when the chunk's memory
	// is no longer read.
	Done func()
}

// Source returns the SQL of an item of FROM that reads src. Its columns are
// named c0, c1 and so on, after the ColumnPrefix if the run is profiled.
func (r *Run) Source(src Source) string {
	layouts, err := layoutsOf(src.Columns()...)
	r.fail(err)
	r.large = r.large || src.Rows() > RowsPerThread
	s := &source{Source: src, run: r, layouts: layouts}
	handle := r.publish(s)
	s.prefix = r.columnPrefix(handle)
	call := "scan(" + handle + ")"
	omitter, omits := src.(Omitter)
	omits = omits && r.profiled == nil
	for i := range layouts {
		if !omits || !omitter.Omits(i) {
			s.offered = append(s.offered, i)
		}
	}
	if len(layouts) == 0 || omits {
		return call
	}
	names := make([]string, len(layouts))
	for i := range names {
		names[i] = s.prefix + columnName(i)
	}
	return "(SELECT " + strings.Join(names, ", ") + " FROM " + call + ")"
}

func columnName(i int) string { return "c" + strconv.Itoa(i) }

func registerScan(conn duckdb.Connection) error {
	f := duckdb.CreateTableFunction()
	defer duckdb.DestroyTableFunction(&f)
	handle := duckdb.CreateLogicalType(duckdb.TypeBigInt)
	defer duckdb.DestroyLogicalType(&handle)
	duckdb.TableFunctionSetName(f, "scan")
	duckdb.TableFunctionAddParameter(f, handle)
	duckdb.TableFunctionSupportsProjectionPushdown(f, true)
	duckdb.TableFunctionSetBind(f, scanBindCallback)
	duckdb.TableFunctionSetInit(f, scanInitCallback)
	duckdb.TableFunctionSetLocalInit(f, scanInitThreadCallback)
	duckdb.TableFunctionSetFunction(f, scanFillCallback)
	if duckdb.RegisterTableFunction(conn, f) != duckdb.StateSuccess {
		return errors.New("could not register the scan function")
	}
	return nil
}

type source struct {
	Source
	run     *Run
	layouts []*layout
	// offered are the columns that DuckDB is told of.
	offered []int
	gauge   gauge
	prefix  string
}

// bind declares the columns. A query that needs none, such as count(*), asks
// for the first, so the first is a filler that costs nothing to read.
func (s *source) bind(info duckdb.BindInfo) {
	add := func(name string, t duckdb.LogicalType) {
		duckdb.BindAddResultColumn(info, s.prefix+name, t)
		duckdb.DestroyLogicalType(&t)
	}
	add("filler", duckdb.CreateLogicalType(duckdb.TypeBoolean))
	for _, c := range s.offered {
		add(columnName(c), s.layouts[c].logicalType())
	}
	duckdb.BindSetCardinality(info, duckdb.IdxT(max(s.Rows(), 1)), false)
	duckdb.BindSetBindData(info, box(s), unboxCallback)
}

// scan is one pass over a source, shared by its threads.
type scan struct {
	run    *Run
	ctx    context.Context
	reader Reader
	gauge  *gauge
	// outputs has the layout of each vector to fill, or nil for the filler.
	outputs []*layout
}

func (s *source) open(info duckdb.InitInfo) error {
	pass := &scan{run: s.run, ctx: s.run.rows.ctx, gauge: &s.gauge, outputs: make([]*layout, duckdb.InitGetColumnCount(info))}
	columns := make([]int, 0, len(pass.outputs))
	for i := range pass.outputs {
		if c := int(duckdb.InitGetColumnIndex(info, duckdb.IdxT(i))) - 1; c >= 0 {
			columns = append(columns, s.offered[c])
			pass.outputs[i] = s.layouts[s.offered[c]]
		}
	}
	var err error
	if pass.reader, err = s.Open(columns); err != nil {
		return err
	}
	threads := min(max(s.Rows()-1, 0)/RowsPerThread+1, int64(s.run.engine.options.Threads))
	switch pass.reader.(type) {
	case innerPass, *series:
		threads = 1
	}
	duckdb.InitSetMaxThreads(info, duckdb.IdxT(threads))
	duckdb.InitSetInitData(info, box(pass), unboxCallback)
	return nil
}

// feed is one thread's place in a scan.
//
// Long strings are handed over as pointers into the Arrow arrays, which stay
// pinned until this thread asks for more or ends. That is the lifetime that
// DuckDB's own tables give: their strings point into a block that only the
// scan's state pins, so each operator that keeps a string past the next call
// of its source has to copy it.
type feed struct {
	chunk Chunk
	// next counts the chunk's rows that were handed over, up to end.
	next, end int
	// last is how many went at once the last time.
	last int
	pins runtime.Pinner
}

func (f *feed) fill(s *scan, output duckdb.DataChunk) error {
	f.pins.Unpin()
	for f.next == f.end {
		if f.chunk.Done != nil {
			f.chunk.Done()
		}
		f.chunk = Chunk{}
		chunk, err := s.reader.Next(s.ctx)
		if errors.Is(err, io.EOF) {
			duckdb.DataChunkSetSize(output, 0)
			return nil
		}
		if err == nil && chunk.Rows > 0 {
			err = s.run.pace.read(s.gauge, chunk.Batch)
		}
		if err != nil {
			return err
		}
		f.chunk, f.next, f.end = chunk, 0, chunk.Rows
		if chunk.Keep != nil {
			f.end = len(chunk.Keep)
		}
	}
	f.last = s.run.pace.rows(f.last)
	rows := selection{from: f.next, n: min(f.end-f.next, f.last)}
	if f.chunk.Keep != nil {
		rows.from, rows.picks = 0, f.chunk.Keep[f.next:f.next+rows.n]
	}
	f.next += rows.n

	columns := f.chunk.Columns
	for i, l := range s.outputs {
		v := duckdb.DataChunkGetVector(output, duckdb.IdxT(i))
		if l == nil {
			clear(vectorData[byte](v, rows.n))
			continue
		}
		toVector(v, l, columns[0].Data(), rows, nil, &f.pins)
		columns = columns[1:]
	}
	duckdb.DataChunkSetSize(output, duckdb.IdxT(rows.n))
	return nil
}
