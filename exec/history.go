package exec

import (
	"context"
	"slices"

	"acidgate/acid/state"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/exec/engine"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// scanOf starts the scan of a table, in the snapshot or at a past version.
func (x *execution) scanOf(p *plan.Scan) (*scan.Scan, error) {
	if p.Past == nil {
		return x.statement.Scan(p.Table, p.Filters)
	}
	return x.statement.ScanAt(p.Past.Current, p.Table, state.Version(p.Past.Version), p.Filters)
}

// checkPastColumns fails if the client was told other columns than a past version
// has. Even their names count, since they may be other columns altogether.
func (x *execution) checkPastColumns(p *plan.Statement) error {
	former := func(s *plan.Scan) bool { return s.Past != nil && s.Table != s.Past.Current }
	if x.prepared == nil || !slices.ContainsFunc(p.Scans, former) || slices.EqualFunc(p.Columns, x.prepared.Columns, sameToClient) {
		return nil
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, "the version that is read has other columns than the statement was described with").
		WithHint("Write the version or time into the statement, in place of a parameter.")
}

func listsChanges(p *plan.Scan) bool { return p.Past != nil && p.Past.Changes }

// changeSource is table_changes.
type changeSource struct {
	plan    *plan.Scan
	changes *txn.Changes
}

func (x *execution) changeSource(p *plan.Scan) (engine.Source, error) {
	var to *state.Version
	if !p.Past.Open {
		to = new(state.Version(p.Past.Version))
	}
	changes, err := x.statement.Changes(p.Past.Current, p.Table, state.Version(p.Past.From), to, p.Filters)
	return &changeSource{p, changes}, err
}

func (s *changeSource) Columns() []types.Type { return typesOf(s.plan.Columns) }

// Rows keeps the scan to one thread, and so in the order of versions.
func (s *changeSource) Rows() int64 { return engine.RowsPerThread }

func (s *changeSource) Open(columns []int) (engine.Reader, error) {
	reader := s.changes.Open(columns)
	return readerFunc(func(ctx context.Context) (engine.Chunk, error) {
		chunk, err := reader.Next(ctx)
		return engine.Chunk{Batch: chunk.Batch, Keep: chunk.Keep}, err
	}), nil
}

// restore runs RESTORE TABLE.
func (x *execution) restore() (*Result, error) {
	const operation = "RESTORE"
	return x.attempt(operation, func() (*Result, error) {
		p, err := planner.Plan(x.env, x.syntax, x.params, x.args)
		if err == nil && !p.Write.Table.Temporary {
			err = x.checkWritable(operation)
		}
		if err == nil {
			err = x.acquireFor(p, accesses(p))
		}
		if err == nil {
			err = x.checkOwnRows(p)
		}
		if err == nil {
			err = x.statement.BeginRestore(x.ctx, p.Write.Table, state.Version(p.Scans[0].Past.Version))
		}
		if err != nil {
			return nil, err
		}
		rows, err := x.write(p)
		return done(withCount(operation, rows)), err
	})
}
