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

// Partitions adds, drops and empties partitions, and empties tables.
type Partitions struct {
	statement *txn.Statement
	env       *planner.Env
	notices   *Notices
	sequences Sequences
}

// Partitions returns that part of the package, for one attempt.
func (e *Env) Partitions() Partitions {
	return Partitions{e.Statement, e.Planner, &e.Notices, e.Sequences()}
}

// lockPartitions evaluates PARTITION clauses and locks what they pick. It comes
// before any listing, which fixes the statement's snapshot.
func (p Partitions) lockPartitions(ctx context.Context, t *catalog.Table, intent txn.Intent, clauses ...[]sql.PartitionValue) ([]define.PartitionSpec, error) {
	specs, accesses := make([]define.PartitionSpec, len(clauses)), make([]txn.Access, len(clauses))
	for i, clause := range clauses {
		spec, err := define.PartitionFilter(p.env, t, clause)
		if err != nil {
			return nil, err
		}
		specs[i], accesses[i] = spec, txn.Access{Table: t, Intent: intent, Filters: spec.Filters(t)}
	}
	return specs, p.statement.Lock(ctx, accesses...)
}

// pick returns the names of the partitions that match.
func (p Partitions) pick(t *catalog.Table, spec define.PartitionSpec) ([]string, error) {
	all, err := p.statement.Partitions(t)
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

// ListPartitions locks the partitions that a clause picks, for reading, and returns their names.
func ListPartitions(ctx context.Context, statement *txn.Statement, env *planner.Env, t *catalog.Table, clause []sql.PartitionValue) ([]string, error) {
	p := Partitions{statement: statement, env: env}
	specs, err := p.lockPartitions(ctx, t, txn.Read, clause)
	if err != nil {
		return nil, err
	}
	return p.pick(t, specs[0])
}

func (p Partitions) noSuchPartition(t *catalog.Table, spec define.PartitionSpec) error {
	items := make([]string, len(spec.Columns))
	for i, place := range spec.Columns {
		column, value := t.PartitionKey()[place], "NULL"
		if v := spec.Values[i]; !v.IsNull() {
			value = sql.QuoteString(string(types.AppendText(nil, column.Type, v, p.env.Session.Zone)))
		}
		items[i] = sql.QuoteName(column.Name) + "=" + value
	}
	return sqlerr.New(sqlerr.UndefinedObject, `partition (%s) of table "%s" does not exist`, strings.Join(items, ", "), t.Name)
}

// Truncate runs TRUNCATE.
func (p Partitions) Truncate(ctx context.Context, s *sql.Truncate) error {
	var whole []txn.Access
	for _, name := range s.Tables {
		t, err := define.FindStored(p.env, name)
		if err != nil {
			return err
		}
		if s.Partition != nil && s.RestartIdentity {
			return sqlerr.Unsupported("RESTART IDENTITY with PARTITION")
		}
		if s.Partition != nil {
			return p.truncatePartitions(ctx, t, s.Partition)
		}
		if !slices.ContainsFunc(whole, func(access txn.Access) bool { return access.Table == t }) {
			whole = append(whole, txn.Access{Table: t, Intent: txn.Exclusive})
		}
	}
	// One request for all the tables cannot deadlock with another like it.
	if err := p.statement.Lock(ctx, whole...); err != nil {
		return err
	}
	for _, access := range whole {
		if err := p.statement.Truncate(ctx, access.Table, nil); err != nil {
			return err
		}
		if s.RestartIdentity {
			if err := p.sequences.restartIdentity(ctx, access.Table); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p Partitions) truncatePartitions(ctx context.Context, t *catalog.Table, clause []sql.PartitionValue) error {
	specs, err := p.lockPartitions(ctx, t, txn.Exclusive, clause)
	if err != nil {
		return err
	}
	names, err := p.pick(t, specs[0])
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return p.noSuchPartition(t, specs[0])
	}
	return p.statement.Truncate(ctx, t, names)
}

// Add runs ALTER TABLE ... ADD PARTITION.
func (p Partitions) Add(ctx context.Context, s *sql.AddPartitions) error {
	t, err := altered(p.env, p.notices, s.Altered)
	if t == nil {
		return err
	}
	if t.External {
		if err := define.CheckForeignFiles(p.env); err != nil {
			return err
		}
	}
	for _, clause := range s.Partitions {
		spec, err := define.PartitionFilter(p.env, t, clause)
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
		err = p.statement.AddPartition(ctx, t, name)
		if s.IfNotExists && sqlerr.Is(err, sqlerr.DuplicateObject) {
			p.notices.skip(sqlerr.DuplicateObject, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Drop runs ALTER TABLE ... DROP PARTITION.
func (p Partitions) Drop(ctx context.Context, s *sql.DropPartitions) error {
	t, err := altered(p.env, p.notices, s.Altered)
	if t == nil {
		return err
	}
	specs, err := p.lockPartitions(ctx, t, txn.Exclusive, s.Partitions...)
	if err != nil {
		return err
	}
	// Clauses may overlap, so all are resolved before anything is dropped.
	var all []string
	for _, spec := range specs {
		names, err := p.pick(t, spec)
		switch {
		case err != nil:
			return err
		case len(names) == 0 && !s.IfExists:
			return p.noSuchPartition(t, spec)
		case len(names) == 0:
			p.notices.skip(sqlerr.SuccessfulCompletion, p.noSuchPartition(t, spec))
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	for _, name := range slices.Compact(all) {
		if err := p.statement.DropPartition(ctx, t, name); err != nil {
			return err
		}
	}
	return nil
}
