package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Eval computes a function for one row. The strings and lists of args lie in DuckDB's
// memory, or in memory that the next row uses, so it must keep none of them.
type Eval = func(args []types.Value) (types.Value, error)

// Function is a scalar function that Go computes.
type Function struct {
	Args   []types.Type
	Result types.Type
	// Constants, if there are any, has the value of each argument that is the same in all
	// rows, and nil for the others. DuckDB never sees those operands.
	Constants []*types.Value
	// CalledOnNull is false if any NULL argument makes the result NULL.
	CalledOnNull bool
	// Volatile makes the engine call Eval for each row, even on constants.
	Volatile bool
	// Eval is called from several threads at once.
	Eval Eval
	// NewEval takes the place of Eval. One thread at a time calls what it returns, whose
	// result need last only until the next call.
	NewEval func() Eval
}

type function struct {
	Function
	run    *Run
	args   []*layout
	result *layout
	// constants has the arguments that are known, and varying the places of the others.
	constants []types.Value
	varying   []int
	gauge     gauge

	idleMu sync.Mutex
	idle   []*caller
}

// A function's arguments are read for a run of rows at once, column by column. A run has at
// most that many rows, and unless it has only one, about that many values, those in lists included.
const runRows, runValues = 16, 256

// caller is what one thread needs to call a function.
type caller struct {
	eval Eval
	// args has the arguments of each row of a run, one row after another.
	args    []types.Value
	columns []argument
	lists   types.Scratch
}

// rowsInRun returns the length of a run, given the most values that a row has in its lists.
func (f *function) rowsInRun(items int64) int {
	return int(min(max(runValues/(int64(len(f.Args))+items+1), 1), runRows))
}

// Function returns the SQL that applies f to operands, one for each of f.Args.
func (r *Run) Function(f Function, operands []string) string {
	name, bound, err := r.bindFunction(f, len(operands))
	if err != nil {
		r.fail(err)
		return "NULL"
	}
	var sql strings.Builder
	sql.WriteString(name + "(" + r.publish(bound))
	for _, i := range bound.varying {
		// The cast is what makes it safe to read the vector by its layout.
		sql.WriteString(", CAST(" + operands[i] + " AS " + bound.args[i].name + ")")
	}
	sql.WriteByte(')')
	return sql.String()
}

func (r *Run) bindFunction(f Function, operands int) (name string, bound *function, err error) {
	if operands != len(f.Args) {
		return "", nil, sqlerr.New(sqlerr.InternalError, "a function of %d arguments got %d", len(f.Args), operands)
	}
	bound = &function{Function: f, run: r}
	if bound.args, err = layoutsOf(f.Args...); err != nil {
		return "", nil, err
	}
	if bound.result, err = layoutOf(f.Result); err != nil {
		return "", nil, err
	}
	bound.takeConstants()
	r.volatile = r.volatile || f.Volatile
	return r.dispatcher(bound.result, f.Volatile), bound, nil
}

// takeConstants gives each constant the form that it would have had in a vector.
func (f *function) takeConstants() {
	f.constants = make([]types.Value, len(f.Args))
	for i := range f.Args {
		if f.Constants != nil && f.Constants[i] != nil && !f.Constants[i].IsNull() {
			var err error
			if f.constants[i], err = types.Held(&f.Args[i], *f.Constants[i]); err == nil {
				continue
			}
		}
		f.varying = append(f.varying, i)
	}
}

func (f *function) takeCaller() (c *caller) {
	f.idleMu.Lock()
	if n := len(f.idle); n > 0 {
		c, f.idle = f.idle[n-1], f.idle[:n-1]
	}
	f.idleMu.Unlock()
	if c != nil {
		return c
	}
	c = &caller{eval: f.Eval, args: slices.Repeat(f.constants, f.rowsInRun(0))}
	if f.NewEval != nil {
		c.eval = f.NewEval()
	}
	for _, i := range f.varying {
		c.columns = append(c.columns, newArgument(&f.Args[i], f.args[i], &c.lists))
	}
	return c
}

func (f *function) returnCaller(c *caller) {
	for _, place := range f.varying {
		for i := place; i < len(c.args); i += len(f.Args) {
			c.args[i] = types.Null
		}
	}
	f.idleMu.Lock()
	defer f.idleMu.Unlock()
	f.idle = append(f.idle, c)
}

func (f *function) call(input duckdb.DataChunk, rows int, output duckdb.Vector) error {
	c := f.takeCaller()
	defer f.returnCaller(c)
	var items int64
	for i := range c.columns {
		// DuckDB has flattened the vector, and all its parts.
		c.columns[i].open(duckdb.DataChunkGetVector(input, duckdb.IdxT(i+1)), rows)
		most := c.columns[i].mostItems()
		if items += most; most*int64(unsafe.Sizeof(types.Null)) > f.run.pace.resultBytes {
			return errArgumentTooLarge
		}
	}
	out := takeResults(&f.Result, f.result)
	defer out.release()
	out.limit, out.excess = f.run.pace.resultLimit(rows)
	for first, step, ctx := 0, f.rowsInRun(items), f.run.rows.ctx; first < rows; first += step {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		c.lists.Reset()
		count, nulls := min(step, rows-first), false
		for i, place := range f.varying {
			nulls = c.columns[i].read(c.args[place:], len(f.Args), first, count) || nulls
		}
		if err := f.compute(c, count, nulls && !f.CalledOnNull, out); err != nil {
			return err
		}
	}
	f.run.pace.note(&f.gauge, int64(out.bytes), rows)
	out.write(output)
	return nil
}

// compute adds the results of a run. If skipsNulls is set, a row with a NULL argument is not computed.
func (f *function) compute(c *caller, rows int, skipsNulls bool, out *results) error {
	for rest, width := c.args, len(f.Args); rows > 0; rest, rows = rest[width:], rows-1 {
		args := rest[:width:width]
		if skipsNulls && hasNull(args) {
			out.addNull()
			continue
		}
		v, err := c.eval(args)
		if err != nil {
			return err
		}
		if out.cell == int64Cell && !v.IsNull() {
			out.rows++
			addCell(&out.resultColumn, v.Int())
		} else if err := out.add(v); err != nil {
			f.run.pace.note(&f.gauge, int64(out.bytes), max(out.rows, 1))
			return err
		}
	}
	return nil
}

func hasNull(args []types.Value) bool {
	for i := range args {
		if args[i].IsNull() {
			return true
		}
	}
	return false
}
