package exec

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/table/scan"
	"acidgate/exec/engine"
	"acidgate/exec/engine/dialect"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/types"
)

func describePlan(_ *Session, env *planner.Env, p *Prepared) error {
	described, err := planner.Describe(env, p.Syntax, p.Params)
	if err == nil {
		p.Params, p.Columns, p.ReturnsRows = described.Params, described.Columns, described.ReturnsRows
	}
	return err
}

// operationOf names a statement that the planner binds, for the timeline.
func operationOf(stmt sql.Statement) string {
	switch stmt := stmt.(type) {
	case *sql.Insert:
		if stmt.Overwrite {
			return "INSERT OVERWRITE"
		}
		return "INSERT"
	case *sql.Merge:
		return "MERGE"
	case *sql.Postgres:
		if stmt.Node.GetUpdateStmt() != nil {
			return "UPDATE"
		}
		if stmt.Node.GetDeleteStmt() != nil {
			return "DELETE"
		}
	}
	return "SELECT"
}

// manipulate runs SELECT, INSERT, UPDATE, DELETE and MERGE.
func (x *execution) manipulate() (*Result, error) {
	return x.attempt(operationOf(x.syntax), func() (*Result, error) {
		p, err := planner.Plan(x.env, x.syntax, x.params, x.args)
		if err != nil {
			return nil, err
		}
		if err := x.checkPastColumns(p); err != nil {
			return nil, err
		}
		if x.prepared != nil && !slices.EqualFunc(p.Columns, x.prepared.Columns, sameToClient) {
			return nil, errResultChanged
		}
		if err := x.lock(p); err != nil {
			return nil, err
		}
		return x.perform(p)
	})
}

func sameToClient(a, b plan.Column) bool { return a.Name == b.Name && a.Type.OID() == b.Type.OID() }

// perform runs a plan whose locks are held. Only the rows of a plain SELECT are
// left to compute: nothing that may be run again shows the client a row.
func (x *execution) perform(p *plan.Statement) (*Result, error) {
	result := &Result{Columns: p.Columns, ReturnsRows: p.ReturnsRows, tag: "SELECT", counted: p.ReturnsRows}
	var err error
	switch {
	case p.Write != nil:
		var rows int64
		rows, err = x.write(p)
		if result.tag = p.Write.Verb; result.tag == "INSERT" {
			result.tag = "INSERT 0"
		}
		if p.ReturnsRows {
			result.next = x.spool().next
		} else {
			result.tag = withCount(result.tag, rows)
		}
	case len(p.RowLocks) > 0:
		err = x.claimRows(p)
		result.next = x.claimedRows(p, result)
	case p.Constant != nil:
		result.next = once(*p.Constant)
	default:
		result.next, err = x.query(p.Query)
	}
	return result, err
}

func columnRange(batch types.Batch, first, count int) types.Batch {
	return types.Batch{Columns: batch.Columns[first : first+count : first+count], Rows: batch.Rows}
}

func (x *execution) query(q *plan.Query) (batches, error) {
	start, err := x.compile(q, nil)
	if err != nil {
		return nil, err
	}
	if !x.lazy {
		return start()
	}
	started := sync.OnceValues(start)
	return func() (types.Batch, error) {
		next, err := started()
		if err != nil {
			return types.Batch{}, err
		}
		return next()
	}, nil
}

// compile returns a function that starts the query, any number of times. input
// is what an Input scan reads.
func (x *execution) compile(q *plan.Query, input engine.Source) (start func() (batches, error), err error) {
	x.run = x.gateway.engine.NewRun()
	text, err := printFor(x.run, q, x.env.Session, host{x.run, x, input}, x.scope.current.Optimizer)
	if err != nil {
		return nil, err
	}
	columns := typesOf(q.Columns)
	if len(columns) == 0 {
		columns = []types.Type{types.Of(types.Bool)}
	}
	return func() (batches, error) {
		rows, err := x.run.Start(x.ctx, text, columns)
		return func() (types.Batch, error) {
			batch, err := rows.Next()
			if len(q.Columns) == 0 {
				batch.Columns = nil
			}
			return batch, err
		}, err
	}, nil
}

// printFor returns the SQL of a query, and tells the run whether to optimize it.
func printFor(run *engine.Run, q *plan.Query, env *builtin.Env, h dialect.Host, optimize bool) (string, error) {
	if !optimize || dialect.DefeatsOptimizer(q) {
		run.SkipOptimizer()
	}
	return dialect.Print(q, env, h)
}

func typesOf(fields []types.Field) []types.Type {
	ts := make([]types.Type, len(fields))
	for i, f := range fields {
		ts[i] = f.Type
	}
	return ts
}

// host gives the printer its scans and functions.
type host struct {
	*engine.Run
	x     *execution
	input engine.Source
}

func (h host) Scan(scan *plan.Scan) (string, error) {
	if scan.Fence != nil {
		return h.fenced(scan)
	}
	source, err := h.source(scan)
	if err != nil {
		return "", err
	}
	return h.Source(source), nil
}

func (h host) source(scan *plan.Scan) (source engine.Source, err error) {
	switch {
	case listsChanges(scan):
		source, err = h.x.changeSource(scan)
	case scan.Table != nil:
		source, err = h.x.tableSource(scan)
	case scan.System != nil:
		rows := &batchSource{columns: typesOf(scan.Columns)}
		rows.batch, err = scan.System.(*syscat.Relation).Read(syscat.EnvOf(h.x.env.Session))
		source = rows
	case scan.Rows != nil:
		source = &batchSource{columns: typesOf(scan.Columns), batch: *scan.Rows}
	default:
		source = h.input
	}
	return source, err
}

func (h host) Digits(scan *plan.Scan, column int) int {
	if listsChanges(scan) {
		return 0
	}
	source, err := h.x.tableSource(scan)
	if err != nil {
		return 0 // Scan reports it.
	}
	return source.scan.Digits(column)
}

func (x *execution) systemEnv() syscat.Env {
	reader := x.visible(x.tx.Catalog())
	return syscat.Env{Warehouse: x.gateway.warehouse, Catalog: reader, Subject: x.subject(reader), Home: catalog.IDByName(reader, x.scope.current.Catalog)}
}

// tableSource is a table, as the statement's snapshot has it.
type tableSource struct {
	plan *plan.Scan
	scan *scan.Scan
	// delivered counts the rows that the scan has read.
	delivered atomic.Int64
}

func (x *execution) tableSource(p *plan.Scan) (*tableSource, error) {
	if source := x.scans[p]; source != nil {
		return source, nil
	}
	scan, err := x.scanOf(p)
	if err != nil {
		return nil, err
	}
	if x.scans == nil {
		x.scans = map[*plan.Scan]*tableSource{}
	}
	x.scans[p] = &tableSource{plan: p, scan: scan}
	return x.scans[p], nil
}

func (s *tableSource) Columns() []types.Type { return typesOf(s.plan.Columns) }

func (s *tableSource) Rows() int64 { return s.scan.Rows() }

func (s *tableSource) Open(columns []int) (engine.Reader, error) {
	places := slices.Clone(columns)
	for i, c := range places {
		if hidden := c - len(s.plan.Table.Columns); hidden >= 0 {
			places[i] = identityPlaces[hidden]
		}
	}
	reader := s.scan.Feed(places, &s.delivered)
	return readerFunc(func(ctx context.Context) (engine.Chunk, error) {
		chunk, err := reader.NextPooled(ctx)
		return engine.Chunk{Batch: chunk.Batch, Keep: chunk.Keep, Done: chunk.Release}, err
	}), nil
}

// identityPlaces are plan.IdentityColumns as a table's scan numbers them.
var identityPlaces = [...]int{catalog.ColPartition, catalog.ColWriteID, catalog.ColBucket, catalog.ColRowID}

type readerFunc func(context.Context) (engine.Chunk, error)

func (f readerFunc) Next(ctx context.Context) (engine.Chunk, error) { return f(ctx) }

// batchSource is rows in memory. One thread reads them, so they keep their order.
type batchSource struct {
	columns []types.Type
	batch   types.Batch
}

func (s *batchSource) Columns() []types.Type { return s.columns }

func (s *batchSource) Rows() int64 { return int64(min(s.batch.Rows, engine.RowsPerThread)) }

func (s *batchSource) Open(columns []int) (engine.Reader, error) {
	wanted := types.Batch{Columns: make([]arrow.Array, len(columns)), Rows: s.batch.Rows}
	for i, c := range columns {
		wanted.Columns[i] = s.batch.Columns[c]
	}
	next := once(wanted)
	return readerFunc(func(context.Context) (engine.Chunk, error) {
		batch, err := next()
		return engine.Chunk{Batch: batch}, err
	}), nil
}
