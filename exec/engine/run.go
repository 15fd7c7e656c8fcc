package engine

import (
	"context"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"acidgate/exec/quota"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// published holds the sources and functions of all open runs, by the number
// that stands for each in SQL.
var (
	published  sync.Map
	lastHandle atomic.Int64
)

func lookUp[T any](handle int64) (T, bool) {
	v, _ := published.Load(handle)
	t, ok := v.(T)
	return t, ok
}

// Run is one statement, with the sources and functions that its SQL names. It
// is for one goroutine at a time, and must be closed.
type Run struct {
	engine *Engine
	place  Place
	// db and conn are nil before Start, and after Suspend.
	db   *database
	conn *connection
	// dispatchers are those that the SQL calls.
	dispatchers []*dispatcher
	// suspect is true if conn has failed, or still has a query under way.
	suspect bool
	// skipOptimizer says that the query is to run as it is written.
	skipOptimizer bool
	// anyOrder says that the order of the rows is free, and large that some source is worth several threads.
	anyOrder, large bool
	// few is set by ExpectFew.
	few bool
	// volatile says that it calls a function which may have an effect.
	volatile bool
	// profiled is nil unless Profile was called.
	profiled func(*Operator)
	// planning is closed when DuckDB has planned a statement that was given up on. It is nil if none was.
	planning chan struct{}
	abandon  sync.Once
	handles  []int64
	// err is the first error of Source or Function, which Start returns.
	err  error
	rows *Rows
	pace pace
	// passes has a key for each innerPass that is open.
	passes sync.Map
	// whole, if set, is the run that this one's SQL was printed for. It keeps the errors of both.
	whole *Run

	// raised are the errors of callbacks. DuckDB drops those that it meets
	// while folding constants, so only its own error says which one counts.
	raisedMu sync.Mutex
	raised   []error
}

// NewRun begins a statement.
func (e *Engine) NewRun() *Run {
	r := &Run{engine: e}
	r.pace.init(e.options)
	return r
}

func (r *Run) connect() (err error) {
	if r.db == nil {
		r.db, r.conn, err = r.engine.acquire(r.place)
	}
	for i := 0; i < len(r.dispatchers) && err == nil; i++ {
		err = r.db.register(r.conn.handle, r.dispatchers[i])
		r.suspect = r.suspect || err != nil
	}
	return err
}

func (r *Run) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *Run) publish(v any) string {
	handle := lastHandle.Add(1)
	published.Store(handle, v)
	r.handles = append(r.handles, handle)
	return strconv.FormatInt(handle, 10)
}

// SkipOptimizer has the query run as it is written.
func (r *Run) SkipOptimizer() { r.skipOptimizer = true }

// AllowAnyOrder lets several threads compute rows that would have kept a source's order.
func (r *Run) AllowAnyOrder() { r.anyOrder = true }

// ExpectFew says that the result has no more rows than a vector, and that all are computed before the first can be given.
// It then need not be streamed, for which DuckDB would bind the query twice.
func (r *Run) ExpectFew() { r.few = true }

// Start runs a query whose columns have those types. If ctx ends, so does the
// query, with its cause. Starting again ends the rows of the last start.
func (r *Run) Start(ctx context.Context, sql string, columns []types.Type) (*Rows, error) {
	if r.err != nil {
		return nil, r.err
	}
	if r.planning != nil {
		select {
		case <-r.planning:
			r.planning = nil
			r.disconnect()
		case <-ctx.Done():
			return nil, sqlerr.From(context.Cause(ctx))
		}
	}
	layouts, err := layoutsOf(columns...)
	if err != nil {
		return nil, err
	}
	if err := r.connect(); err != nil {
		return nil, err
	}
	rows := &Rows{run: r, caller: ctx, sql: sql, layouts: layouts}
	if err := rows.retry(rows.restart()); err != nil {
		return nil, err
	}
	return rows, nil
}

// restart ends what the run was doing, and starts the query from its beginning.
func (rows *Rows) restart() error {
	r := rows.run
	r.stop()
	rows.ctx, rows.cancel = context.WithCancelCause(rows.caller)
	r.rows, r.suspect, rows.err = rows, true, nil
	r.pace.begin(r.volatile, r.whole != nil)
	return rows.start()
}

// retry starts the query again, for as long as it fails where another pace may do better.
func (rows *Rows) retry(failure error) error {
	// A part starts again only with its whole.
	for failure != nil && rows.run.whole == nil && rows.run.planning == nil {
		tighten, err := rows.run.pace.judge(failure)
		if err != nil {
			return err
		}
		rows.run.stop()
		tighten()
		failure = rows.restart()
	}
	return failure
}

// stop ends the query, and reports whether the database still works. When it
// returns, no callback is running and none will.
func (r *Run) stop() (healthy bool) {
	if rows := r.rows; rows != nil {
		rows.cancel(nil)
		if r.suspect {
			duckdb.Interrupt(r.conn.handle)
		}
		rows.destroy()
		rows.err = io.EOF
	}
	// DuckDB waits for the threads of an unfinished query only when it starts the next.
	r.suspect = r.suspect && r.conn.execute("SELECT 1") != nil
	r.endPasses()
	r.rows = nil
	return !r.suspect
}

// Close ends the statement. No Source is read and no Function is called once it returns.
func (r *Run) Close() {
	if r.planning == nil {
		r.release()
		return
	}
	r.abandon.Do(func() {
		go func() {
			<-r.planning
			r.release()
		}()
	})
}

// Suspend ends the rows of the last start, and frees all that DuckDB holds for them. The run may start again.
func (r *Run) Suspend() {
	if r.planning == nil {
		r.disconnect()
	}
}

func (r *Run) disconnect() {
	if r.db != nil {
		r.engine.release(r.db, r.conn, r.stop())
		r.db, r.conn, r.suspect = nil, nil, false
	}
}

func (r *Run) release() {
	r.disconnect()
	for _, handle := range r.handles {
		published.Delete(handle)
	}
	r.handles = nil
}

// Rows is a result that is computed as it is read.
type Rows struct {
	run         *Run
	caller, ctx context.Context
	cancel      context.CancelCauseFunc
	sql         string
	layouts     []*layout
	statement   duckdb.PreparedStatement
	result      duckdb.Result
	err         error
	// chunk has rows that are yet to be given: from given on, and piece at a time.
	chunk        duckdb.DataChunk
	given, piece int
}

func (rows *Rows) dropChunk() {
	if chunk := rows.chunk; chunk.Ptr != nil {
		duckdb.DestroyDataChunk(&chunk)
		rows.chunk = duckdb.DataChunk{}
	}
}

func (rows *Rows) destroy() {
	rows.dropChunk()
	result, statement := rows.result, rows.statement
	duckdb.DestroyResult(&result)
	duckdb.DestroyPrepare(&statement)
	rows.result, rows.statement = duckdb.Result{}, duckdb.PreparedStatement{}
}

func (rows *Rows) start() error {
	if rows.ctx.Err() != nil {
		return rows.cause()
	}
	r := rows.run
	wanted := mode{unoptimized: r.skipOptimizer || nesting(rows.sql) > maxOptimizedNesting, unordered: r.anyOrder && r.large}
	wanted.profiled, wanted.careful = r.profiled != nil, r.pace.careful
	if err := r.conn.enter(wanted); err != nil {
		return rows.failure(err.Error())
	}
	defer rows.watch()()
	// A local, because cgo refuses a pointer into memory that holds Go pointers.
	var result duckdb.Result
	var state duckdb.State
	if r.few && len(rows.sql) <= plannedAtOnce && !wanted.profiled {
		state = duckdb.Query(r.conn.handle, rows.sql, &result)
	} else if err := rows.prepare(); err != nil {
		return err
	} else {
		state = duckdb.ExecutePreparedStreaming(rows.statement, &result)
	}
	rows.result = result
	if state != duckdb.StateSuccess {
		return rows.failure(duckdb.ResultError(&result))
	}
	if n := int(duckdb.ColumnCount(&result)); n != len(rows.layouts) {
		return sqlerr.New(sqlerr.InternalError, "the query engine returned %d columns instead of %d", n, len(rows.layouts))
	}
	for i, l := range rows.layouts {
		if !l.matches(duckdb.ColumnLogicalType(&result, duckdb.IdxT(i))) {
			return sqlerr.New(sqlerr.InternalError, "the query engine did not return column %d as %s", i+1, l.name)
		}
	}
	return nil
}

// plannedAtOnce is the longest SQL that is planned and run in one call, which cannot be left to finish in the background.
const plannedAtOnce = 16 << 10

// quicklyPlanned is a length of SQL that DuckDB always plans in a moment.
const quicklyPlanned = 2000

// prepare has DuckDB plan the query. That cannot be interrupted, so if the
// context ends first, DuckDB is left to finish in the background.
func (rows *Rows) prepare() error {
	hold := &quota.Hold{Account: &quota.Account{Pool: rows.run.engine.planning}}
	if err := hold.AtLeast(rows.ctx, planningBytes(rows.sql)); err != nil {
		return sqlerr.From(err)
	}
	var state duckdb.State
	planning := make(chan struct{})
	plan := func() {
		var statement duckdb.PreparedStatement
		state = duckdb.Prepare(rows.run.conn.handle, rows.sql, &statement)
		rows.statement = statement
		hold.Release()
		close(planning)
	}
	if len(rows.sql) <= quicklyPlanned {
		plan()
	} else {
		go plan()
		select {
		case <-planning:
		case <-rows.ctx.Done():
			rows.run.planning = planning
			return rows.cause()
		}
	}
	if state != duckdb.StateSuccess {
		return rows.failure(duckdb.PrepareError(rows.statement))
	}
	return nil
}

// planningBytes estimates what DuckDB takes to parse and plan a query. That is mostly so much for each expression that it begins.
func planningBytes(sql string) int64 {
	const perExpression, perByte = 5 << 10, 8
	expressions, quoted := 0, false
	for i := range len(sql) {
		if c := sql[i]; c == '\'' {
			quoted = !quoted
		} else if (c == '(' || c == ',') && !quoted {
			expressions++
		}
	}
	return perExpression*int64(expressions) + perByte*int64(len(sql))
}

// maxOptimizedNesting is the deepest SQL that is given to the optimizer. Its
// time grows with the cube of an expression's depth, to half a minute at 1,000,
// and it cannot be interrupted.
const maxOptimizedNesting = 400

// nesting returns how deep the parentheses outside string literals go.
func nesting(sql string) (deepest int) {
	depth, quoted := 0, false
	for i := range len(sql) {
		switch c := sql[i]; {
		case c == '\'':
			quoted = !quoted
		case c == '(' && !quoted:
			depth++
			deepest = max(deepest, depth)
		case c == ')' && !quoted:
			depth--
		}
	}
	return deepest
}

// watch interrupts DuckDB if the context ends before stop is called. It does
// so again and again, since DuckDB clears the request as it begins each phase.
func (rows *Rows) watch() (stop func()) {
	conn, stopped := rows.run.conn.handle, make(chan struct{})
	disarm := context.AfterFunc(rows.ctx, func() {
		for {
			duckdb.Interrupt(conn)
			select {
			case <-stopped:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	})
	return func() {
		if !disarm() {
			stopped <- struct{}{}
		}
	}
}

func (rows *Rows) cause() error { return sqlerr.From(context.Cause(rows.ctx)) }

func (rows *Rows) failure(message string) error {
	if rows.ctx.Err() != nil {
		return rows.cause()
	}
	return rows.run.translate(message)
}

// Next returns some rows, at least one, or io.EOF.
func (rows *Rows) Next() (batch types.Batch, err error) {
	for rows.err == nil && batch.Rows == 0 {
		if rows.ctx.Err() != nil {
			rows.err = rows.cause()
		} else if rows.chunk.Ptr == nil {
			rows.err = rows.retry(rows.fetch())
		} else {
			batch, rows.err = rows.nextPiece()
		}
	}
	return batch, rows.err
}

// fetch takes DuckDB's next chunk.
func (rows *Rows) fetch() error {
	result := rows.result
	stop := rows.watch()
	chunk := duckdb.FetchChunk(result)
	stop()
	if chunk.Ptr == nil {
		message := duckdb.ResultError(&result)
		// An interrupted stream can end without an error of its own.
		if message != "" || rows.ctx.Err() != nil {
			return rows.failure(message)
		}
		rows.run.suspect = false
		rows.run.reportProfile()
		return io.EOF
	}
	size, pace := int(duckdb.DataChunkGetSize(chunk)), &rows.run.pace
	var bytes int64
	for i, l := range rows.layouts {
		if len(l.parts) > 0 || l.isString() {
			bytes += variableBytes(duckdb.DataChunkGetVector(chunk, duckdb.IdxT(i)), l, size)
		}
	}
	rows.chunk, rows.given, rows.piece = chunk, 0, size
	if bytes > 2*pace.chunkBytes {
		rows.piece = int(max(int64(size)*pace.chunkBytes/bytes, 1))
	}
	pace.committed.Store(true)
	return nil
}

// nextPiece copies the next rows of the chunk.
func (rows *Rows) nextPiece() (types.Batch, error) {
	size := int(duckdb.DataChunkGetSize(rows.chunk))
	piece := selection{from: rows.given, n: min(rows.piece, size-rows.given)}
	if rows.given += piece.n; rows.given == size {
		defer rows.dropChunk()
	}
	batch := types.Batch{Columns: make([]arrow.Array, len(rows.layouts)), Rows: piece.n}
	for i, l := range rows.layouts {
		data, err := fromVector(duckdb.DataChunkGetVector(rows.chunk, duckdb.IdxT(i)), l, size, piece, nil)
		if err != nil {
			return types.Batch{}, err
		}
		batch.Columns[i] = array.MakeFromData(data)
	}
	return batch, nil
}
