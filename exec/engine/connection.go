package engine

import (
	"errors"
	"fmt"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// mode is what a statement may choose of DuckDB's settings. The zero value is a new connection's.
type mode struct {
	// unoptimized runs a query as it is written.
	unoptimized bool
	// unordered lets several threads compute rows that would have kept a source's order.
	unordered bool
	// profiled measures each operator.
	profiled bool
	// careful leaves small chunks as they are.
	careful bool
}

// connectionSettings are the only ones that are not locked.
const connectionSettings = "['enable_caching_operators', 'enable_optimizer', 'enable_profiling', 'preserve_insertion_order', 'max_streaming_buffer_size', 'max_temp_directory_size', 'max_memory']"

// connection is a DuckDB connection, which keeps its mode from one statement to the next.
type connection struct {
	handle duckdb.Connection
	mode   mode
}

func connectTo(db duckdb.Database) (*connection, error) {
	var handle duckdb.Connection
	if duckdb.Connect(db, &handle) != duckdb.StateSuccess {
		return nil, errors.New("could not connect to the query engine")
	}
	c := &connection{handle: handle}
	// Each open cursor holds this much.
	if err := c.execute("SET SESSION max_streaming_buffer_size = '1MiB'"); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *connection) close() { duckdb.Disconnect(&c.handle) }

func (c *connection) enter(m mode) error {
	if c.mode == m {
		return nil
	}
	sql := fmt.Sprintf("SET SESSION enable_optimizer = %t; SET SESSION preserve_insertion_order = %t", !m.unoptimized, !m.unordered)
	if m.careful != c.mode.careful {
		sql += fmt.Sprintf("; SET SESSION enable_caching_operators = %t", !m.careful)
	}
	if m.profiled {
		sql += "; SET SESSION enable_profiling = 'no_output'"
	} else if c.mode.profiled {
		sql += "; RESET SESSION enable_profiling"
	}
	err := c.execute(sql)
	if err == nil {
		c.mode = m
	}
	return err
}

// execute runs SQL whose result is of no interest.
func (c *connection) execute(sql string) error {
	var result duckdb.Result
	defer duckdb.DestroyResult(&result)
	if duckdb.Query(c.handle, sql, &result) != duckdb.StateSuccess {
		return errors.New(duckdb.ResultError(&result))
	}
	return nil
}
