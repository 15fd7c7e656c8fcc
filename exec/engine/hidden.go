package engine

import (
	"time"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"acidgate/sql/sqlerr"
)

// rerunGrace is how long a second run may take beyond twice the time of the first.
const rerunGrace = 5 * time.Second

// hiddenFailure finds out why a stream was interrupted that nobody cancelled. A
// thread of DuckDB's that fails interrupts the others, and if the stream notices
// that first, the error is lost. Only a result that is not streamed reports it.
//
// The second run must have no effects, so volatile functions yield NULL in it. It
// may then pass the row that failed, which is why its time is limited.
func (rows *Rows) hiddenFailure(grace time.Duration) error {
	if raised := rows.run.raisedSince(rows.planned); len(raised) > 0 {
		return sqlerr.From(raised[0])
	}
	unknown := sqlerr.New(sqlerr.InternalError, "the query failed, but not when it was run again to learn why").
		WithHint("It may have run out of memory, or failed on a volatile value.")
	limit := time.AfterFunc(2*time.Since(rows.began)+grace, func() { rows.cancel(unknown) })
	defer limit.Stop()
	rows.rerunning.Store(true)
	rows.destroy()

	defer rows.watch()()
	if err := rows.prepare("SELECT max(hash(COLUMNS(*))) FROM (" + rows.sql + ")"); err != nil {
		return err
	}
	var result duckdb.Result
	defer duckdb.DestroyResult(&result)
	if duckdb.ExecutePrepared(rows.statement, &result) != duckdb.StateSuccess {
		return rows.failure(duckdb.ResultError(&result))
	}
	return unknown
}
