package compaction

import (
	"context"
	"fmt"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/table/hive"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Compact runs ALTER TABLE ... COMPACT.
func (e *Env) Compact(ctx context.Context, s *sql.Compact) error {
	if s.View {
		return sqlerr.New(sqlerr.WrongObjectType, "a view cannot be compacted")
	}
	t, err := define.FindStored(e.Planner, s.Table)
	if s.MissingOK && sqlerr.Is(err, sqlerr.UndefinedTable) {
		e.notices(fmt.Sprintf("%v, skipping", err))
		return nil
	}
	if err != nil {
		return err
	}
	if err := e.permit(t); err != nil {
		return err
	}
	partitions, err := e.partitions(t, s.Partition)
	if err != nil {
		return err
	}
	request := compact.Request{Table: t, Type: compact.Minor, Pool: s.Pool, Wait: s.Wait}
	if s.Major {
		request.Type = compact.Major
	}
	for _, request.Partition = range partitions {
		notices, err := e.submit(ctx, request)
		if e.notices(notices...); err != nil {
			return err
		}
	}
	return nil
}

// partitions returns the names of those that a PARTITION clause picks, or one
// empty name, which stands for all, if there is no clause.
func (e *Env) partitions(t *catalog.Table, clause []sql.PartitionValue) ([]string, error) {
	if clause == nil {
		return []string{""}, nil
	}
	spec, err := define.PartitionFilter(e.Planner, t, clause)
	if err != nil {
		return nil, err
	}
	if len(spec.Columns) == t.PartitionColumns {
		name, err := hive.PartitionName(t, spec.Values)
		return []string{name}, err
	}
	var written, names []string
	for _, w := range e.System.Warehouse.Buffer(t).Writes() {
		written = append(written, w.Partitions...)
	}
	for _, f := range e.System.Warehouse.Files(t) {
		if !f.Obsolete {
			written = append(written, f.Partition)
		}
	}
	for _, name := range written {
		key, err := hive.ParsePartition(t, name)
		if err != nil {
			return nil, err
		}
		if spec.Matches(t, key) {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil, sqlerr.New(sqlerr.UndefinedObject, `no partition of table "%s" that holds files has those values`, e.nameOf(t)).
			At(clause[0].Location)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// submit queues a request. A cancel ends only the wait for it.
func (e *Env) submit(ctx context.Context, request compact.Request) (notices []string, err error) {
	request.User, request.HoldsLocks = e.Planner.Session.User, e.InBlock
	result, err := e.System.Warehouse.Compactor().Compact(ctx, request)
	if err != nil && ctx.Err() != nil {
		err = sqlerr.From(context.Cause(ctx)).WithHint("What was queued goes on. SHOW COMPACTIONS lists it, and ABORT COMPACTIONS stops it.")
	}
	return result.Notices, err
}

// Vacuum passes over what it cannot compact, and is silent about what needs
// nothing, as the scripts that run it expect.
func (e *Env) Vacuum(ctx context.Context, s *sql.Vacuum) error {
	if e.InBlock {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "VACUUM cannot run inside a transaction block")
	}
	if err := e.findColumns(s.Columns); err != nil {
		return err
	}
	var tables []*catalog.Table
	for _, name := range s.Tables {
		t, err := planner.FindTable(e.Planner, name)
		if err != nil {
			return err
		}
		if tables = append(tables, t); !t.Transactional {
			e.Notify("WARNING", sqlerr.New(sqlerr.Warning, `skipping "%s": only transactional tables are compacted`, t.Name))
		}
	}
	if s.Tables == nil {
		for _, db := range e.System.Catalog.Databases(e.System.Home) {
			tables = append(tables, e.System.Catalog.Tables(db.ID)...)
		}
	}
	for _, t := range tables {
		if !t.Transactional || !e.Planner.Subject.Owns(t.ID) {
			continue
		}
		if err := e.permit(t); err != nil {
			return err
		}
		request := compact.Request{Table: t, Wait: s.Full}
		if s.Full {
			request.Type = compact.Major
		}
		// A table may be dropped while the others are seen to.
		if _, err := e.submit(ctx, request); err != nil && (ctx.Err() != nil || e.System.Warehouse.Catalog().TableByID(t.ID) != nil) {
			return err
		}
	}
	return nil
}

// Analyze has only names to check: each file's statistics are written with it.
func (e *Env) Analyze(_ context.Context, s *sql.Analyze) error {
	for _, name := range s.Tables {
		if _, err := planner.FindTable(e.Planner, name); err != nil {
			return err
		}
	}
	return e.findColumns(s.Columns)
}

func (e *Env) findColumns(columns []sql.TableColumn) error {
	for _, c := range columns {
		t, err := planner.FindTable(e.Planner, c.Table)
		if err == nil {
			_, err = define.ColumnOf(t, sql.Name{Name: c.Column, Location: -1})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Abort answers with a row for each id, as Hive does.
func (e *Env) Abort(ctx context.Context, s *sql.AbortCompactions) (types.Batch, error) {
	if err := e.checkWritable("abort a compaction"); err != nil {
		return types.Batch{}, err
	}
	for _, c := range e.System.Warehouse.Compactor().Registry().List() {
		if slices.Contains(s.IDs, int64(c.ID)) && !e.Planner.Subject.Owns(c.Table) {
			return types.Batch{}, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to abort compaction %d", c.ID).
				WithDetail("Only the owner of its table may.")
		}
	}
	outcomes := make([]syscat.Abort, len(s.IDs))
	for i, id := range s.IDs {
		err := e.System.Warehouse.Compactor().Registry().Abort(ctx, compact.ID(id))
		if err != nil && !sqlerr.Is(err, sqlerr.UndefinedObject) && !sqlerr.Is(err, sqlerr.ObjectNotInPrerequisiteState) {
			return types.Batch{}, err
		}
		outcomes[i] = syscat.Abort{ID: id, Refusal: err}
	}
	return syscat.Aborts(outcomes).Read(e.System)
}
