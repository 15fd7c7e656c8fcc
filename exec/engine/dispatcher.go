package engine

import (
	"slices"
	"strconv"
	"sync"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"acidgate/sql/sqlerr"
)

// dispatcher is the DuckDB function that stands for all Go functions with one result.
// Its first argument says which one is meant. It has the same name in each database.
type dispatcher struct {
	name     string
	result   *layout
	volatile bool
}

// dispatcherKey is what DuckDB has to know of a function before it is called.
type dispatcherKey struct {
	result   string
	volatile bool
}

type dispatchers struct {
	mu    sync.Mutex
	byKey map[dispatcherKey]*dispatcher
}

// dispatcher returns the name by which the run's SQL calls a Go function.
func (r *Run) dispatcher(result *layout, volatile bool) string {
	all, key := &r.engine.dispatchers, dispatcherKey{result.name, volatile}
	all.mu.Lock()
	defer all.mu.Unlock()
	d := all.byKey[key]
	if d == nil {
		if all.byKey == nil {
			all.byKey = map[dispatcherKey]*dispatcher{}
		}
		d = &dispatcher{"go_" + strconv.Itoa(len(all.byKey)), result, volatile}
		all.byKey[key] = d
	}
	if !slices.Contains(r.dispatchers, d) {
		r.dispatchers = append(r.dispatchers, d)
	}
	return d.name
}

// register makes a dispatcher known to the database, unless it is.
func (db *database) register(conn duckdb.Connection, d *dispatcher) error {
	db.functionsMu.Lock()
	defer db.functionsMu.Unlock()
	if db.functions[d] {
		return nil
	}
	f := duckdb.CreateScalarFunction()
	defer duckdb.DestroyScalarFunction(&f)
	set := func(setter func(duckdb.ScalarFunction, duckdb.LogicalType), t duckdb.LogicalType) {
		setter(f, t)
		duckdb.DestroyLogicalType(&t)
	}
	duckdb.ScalarFunctionSetName(f, d.name)
	set(duckdb.ScalarFunctionAddParameter, duckdb.CreateLogicalType(duckdb.TypeBigInt))
	set(duckdb.ScalarFunctionSetVarargs, duckdb.CreateLogicalType(duckdb.TypeAny))
	set(duckdb.ScalarFunctionSetReturnType, d.result.logicalType())
	duckdb.ScalarFunctionSetSpecialHandling(f)
	if d.volatile {
		duckdb.ScalarFunctionSetVolatile(f)
	}
	duckdb.ScalarFunctionSetFunction(f, callCallback)
	if duckdb.RegisterScalarFunction(conn, f) != duckdb.StateSuccess {
		return sqlerr.New(sqlerr.InternalError, "could not register a function with the query engine")
	}
	db.functions[d] = true
	return nil
}
