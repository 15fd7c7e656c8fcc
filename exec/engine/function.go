package engine

import (
	"context"
	"strconv"
	"strings"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Function is a scalar function that Go computes.
type Function struct {
	Args   []types.Type
	Result types.Type
	// CalledOnNull is false if any NULL argument makes the result NULL.
	CalledOnNull bool
	// Volatile makes the engine call Eval for each row, even on constants.
	Volatile bool
	// Eval is called from several threads at once, and must not keep args.
	Eval func(args []types.Value) (types.Value, error)
}

type function struct {
	Function
	run    *Run
	args   []*layout
	result *layout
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
	for i, operand := range operands {
		// The cast is what makes it safe to read the vector by its layout.
		sql.WriteString(", CAST(" + operand + " AS " + bound.args[i].name + ")")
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
	if err := r.connect(); err != nil {
		return "", nil, err
	}
	name, err = r.db.dispatcher(r.conn.handle, bound.result, f.Volatile)
	r.suspect = r.suspect || err != nil
	return name, bound, err
}

// functionKey is what DuckDB has to know of a function before it is called.
type functionKey struct {
	result   string
	volatile bool
}

// dispatcher returns the name of the DuckDB function that stands for all Go
// functions with that result. Its first argument says which one is meant.
func (db *database) dispatcher(conn duckdb.Connection, result *layout, volatile bool) (string, error) {
	db.functionsMu.Lock()
	defer db.functionsMu.Unlock()
	key := functionKey{result.name, volatile}
	if name, ok := db.functions[key]; ok {
		return name, nil
	}
	name := "go_" + strconv.Itoa(len(db.functions))
	f := duckdb.CreateScalarFunction()
	defer duckdb.DestroyScalarFunction(&f)
	set := func(setter func(duckdb.ScalarFunction, duckdb.LogicalType), t duckdb.LogicalType) {
		setter(f, t)
		duckdb.DestroyLogicalType(&t)
	}
	duckdb.ScalarFunctionSetName(f, name)
	set(duckdb.ScalarFunctionAddParameter, duckdb.CreateLogicalType(duckdb.TypeBigInt))
	set(duckdb.ScalarFunctionSetVarargs, duckdb.CreateLogicalType(duckdb.TypeAny))
	set(duckdb.ScalarFunctionSetReturnType, result.logicalType())
	duckdb.ScalarFunctionSetSpecialHandling(f)
	if volatile {
		duckdb.ScalarFunctionSetVolatile(f)
	}
	duckdb.ScalarFunctionSetFunction(f, callCallback)
	if duckdb.RegisterScalarFunction(conn, f) != duckdb.StateSuccess {
		return "", sqlerr.New(sqlerr.InternalError, "could not register a function with the query engine")
	}
	db.functions[key] = name
	return name, nil
}

func (f *function) call(input duckdb.DataChunk, rows int, output duckdb.Vector) error {
	columns := make([]arrow.Array, len(f.args))
	for i, l := range f.args {
		var err error
		if columns[i], err = argumentArray(duckdb.DataChunkGetVector(input, duckdb.IdxT(i+1)), l, rows); err != nil {
			return err
		}
	}
	ctx := f.run.rows.ctx
	results, args := types.NewBuilder(f.Result), make([]types.Value, len(columns))
	for row := range rows {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		skip := false
		for i, column := range columns {
			args[i] = types.ValueAt(f.Args[i], column, row)
			skip = skip || args[i].IsNull() && !f.CalledOnNull
		}
		if skip {
			results.AppendNull()
			continue
		}
		v, err := f.Eval(args)
		if err == nil {
			err = results.Append(v)
		}
		if err != nil {
			return err
		}
	}
	toVector(output, f.result, results.Finish().Data(), selection{n: rows}, nil, nil)
	return nil
}

// argumentArray is toArray for an argument. DuckDB promises that the vector is
// flat, but not that its parts are, and those of a copy are.
func argumentArray(v duckdb.Vector, l *layout, rows int) (arrow.Array, error) {
	if len(l.parts) == 0 {
		return toArray(v, l, rows)
	}
	t := duckdb.VectorGetColumnType(v)
	defer duckdb.DestroyLogicalType(&t)
	flat := duckdb.CreateVector(t, duckdb.IdxT(rows))
	defer duckdb.DestroyVector(&flat)
	all := duckdb.CreateSelectionVector(duckdb.IdxT(rows))
	defer duckdb.DestroySelectionVector(&all)
	places := selectionData(all, rows)
	for i := range places {
		places[i] = uint32(i)
	}
	duckdb.VectorCopySel(v, flat, all, duckdb.IdxT(rows), 0, 0)
	return toArray(flat, l, rows)
}

func selectionData(s duckdb.SelectionVector, n int) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(duckdb.SelectionVectorGetDataPtr(s))), n)
}
