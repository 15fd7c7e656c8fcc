package ddl

import (
	"context"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/table/hive"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// findStored resolves a name that must be a table's, and not a view's.
func (a *attempt) findStored(name *sql.RelationName) (*catalog.Table, error) {
	t, err := planner.FindTable(a.Planner, name)
	if err == nil && t.View != nil {
		return nil, wrongKind(t, "table")
	}
	return t, err
}

// lockPartitions evaluates PARTITION clauses and locks what they pick. It comes
// before any listing, which fixes the statement's snapshot.
func (a *attempt) lockPartitions(ctx context.Context, t *catalog.Table, intent txn.Intent, clauses ...[]sql.PartitionValue) ([]define.PartitionSpec, error) {
	specs, accesses := make([]define.PartitionSpec, len(clauses)), make([]txn.Access, len(clauses))
	for i, clause := range clauses {
		spec, err := define.PartitionFilter(a.Planner, t, clause)
		if err != nil {
			return nil, err
		}
		specs[i], accesses[i] = spec, txn.Access{Table: t, Intent: intent, Filters: spec.Filters(t)}
	}
	return specs, a.Statement.Lock(ctx, accesses...)
}

// pick returns the names of the partitions that match.
func (a *attempt) pick(t *catalog.Table, spec define.PartitionSpec) ([]string, error) {
	all, err := a.Statement.Partitions(t)
	if err != nil {
		return nil, err
	}
	var picked []string
	for _, name := range all {
		key, err := hive.ParsePartition(t, name)
		if err != nil {
			return nil, err
		}
		if spec.Matches(t, key) {
			picked = append(picked, name)
		}
	}
	return picked, nil
}

func (a *attempt) noSuchPartition(t *catalog.Table, spec define.PartitionSpec) error {
	items := make([]string, len(spec.Columns))
	for i, place := range spec.Columns {
		column, value := t.PartitionKey()[place], "NULL"
		if v := spec.Values[i]; !v.IsNull() {
			value = sql.QuoteString(string(types.AppendText(nil, column.Type, v, a.Planner.Session.Zone)))
		}
		items[i] = sql.QuoteName(column.Name) + "=" + value
	}
	return sqlerr.New(sqlerr.UndefinedObject, `partition (%s) of table "%s" does not exist`, strings.Join(items, ", "), t.Name)
}

func (a *attempt) truncate(ctx context.Context, s *sql.Truncate) error {
	var whole []txn.Access
	for _, name := range s.Tables {
		t, err := a.findStored(name)
		if err != nil {
			return err
		}
		if s.Partition != nil && s.RestartIdentity {
			return sqlerr.Unsupported("RESTART IDENTITY with PARTITION")
		}
		if s.Partition != nil {
			return a.truncatePartitions(ctx, t, s.Partition)
		}
		if !slices.ContainsFunc(whole, func(access txn.Access) bool { return access.Table == t }) {
			whole = append(whole, txn.Access{Table: t, Intent: txn.Exclusive})
		}
	}
	// One request for all the tables cannot deadlock with another like it.
	if err := a.Statement.Lock(ctx, whole...); err != nil {
		return err
	}
	for _, access := range whole {
		if err := a.Statement.Truncate(ctx, access.Table, nil); err != nil {
			return err
		}
		if s.RestartIdentity {
			if err := a.restartIdentity(ctx, access.Table); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *attempt) truncatePartitions(ctx context.Context, t *catalog.Table, clause []sql.PartitionValue) error {
	specs, err := a.lockPartitions(ctx, t, txn.Exclusive, clause)
	if err != nil {
		return err
	}
	names, err := a.pick(t, specs[0])
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return a.noSuchPartition(t, specs[0])
	}
	return a.Statement.Truncate(ctx, t, names)
}

func (a *attempt) addPartitions(ctx context.Context, s *sql.AddPartitions) error {
	t, err := a.altered(s.Altered)
	if t == nil {
		return err
	}
	if t.External {
		if err := define.CheckForeignFiles(a.Planner); err != nil {
			return err
		}
	}
	for _, clause := range s.Partitions {
		spec, err := define.PartitionFilter(a.Planner, t, clause)
		if err != nil {
			return err
		}
		for place, column := range t.PartitionKey() {
			if !slices.Contains(spec.Columns, place) {
				return sqlerr.New(sqlerr.SyntaxError, `PARTITION needs a value for column "%s"`, column.Name).At(clause[0].Location)
			}
		}
		name, err := hive.PartitionName(t, spec.Values)
		if err != nil {
			return err
		}
		err = a.Statement.AddPartition(ctx, t, name)
		if s.IfNotExists && sqlerr.Is(err, sqlerr.DuplicateObject) {
			a.skip(sqlerr.DuplicateObject, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) dropPartitions(ctx context.Context, s *sql.DropPartitions) error {
	t, err := a.altered(s.Altered)
	if t == nil {
		return err
	}
	specs, err := a.lockPartitions(ctx, t, txn.Exclusive, s.Partitions...)
	if err != nil {
		return err
	}
	// Clauses may overlap, so all are resolved before anything is dropped.
	var all []string
	for _, spec := range specs {
		names, err := a.pick(t, spec)
		switch {
		case err != nil:
			return err
		case len(names) == 0 && !s.IfExists:
			return a.noSuchPartition(t, spec)
		case len(names) == 0:
			a.skip(sqlerr.SuccessfulCompletion, a.noSuchPartition(t, spec))
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	for _, name := range slices.Compact(all) {
		if err := a.Statement.DropPartition(ctx, t, name); err != nil {
			return err
		}
	}
	return nil
}
