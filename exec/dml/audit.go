package dml

import (
	"context"
	"errors"
	"io"

	"acidgate/acid/catalog"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// Auditor checks a locked table's latest rows, with all the transaction's changes, against a constraint.
type Auditor struct {
	Statement *txn.Statement
	Planner   *planner.Env
	Executor  Executor
}

// Any reports whether a row meets a condition.
func (a Auditor) Any(ctx context.Context, t *catalog.Table, condition string) (bool, error) {
	row, err := a.audit(ctx, t, nil, func(env *planner.Env) (*plan.Statement, error) { return planner.PlanOffender(env, t, condition) })
	return row.Rows > 0, err
}

// CheckUnique returns 23505 if two rows are equal in a key.
func (a Auditor) CheckUnique(ctx context.Context, t *catalog.Table, key *catalog.Key) error {
	// Rows that the transaction wrote before there was a key have no claims of their own.
	if err := a.Statement.ClaimAllKeys(ctx, t, nil); err != nil {
		return err
	}
	duplicate, err := a.findDuplicate(ctx, t, key, nil)
	if err != nil || duplicate.Rows == 0 {
		return err
	}
	return keyRepeated.of(a.Planner, t, key, duplicate, 0)
}

// Furthest returns the highest value of an integer column, or else the lowest.
func (a Auditor) Furthest(ctx context.Context, t *catalog.Table, column string, highest bool) (types.Value, error) {
	row, err := a.audit(ctx, t, nil, func(env *planner.Env) (*plan.Statement, error) { return planner.PlanFurthest(env, t, column, highest) })
	if err != nil {
		return types.Null, err
	}
	return types.ValueAt(types.Of(types.Int8), row.Columns[0], 0), nil
}

// Default evaluates the default of a column that t is to get, unless it is volatile.
func (a Auditor) Default(ctx context.Context, t *catalog.Table, c catalog.Column) (value types.Value, volatile bool, err error) {
	p, err := planner.PlanDefault(a.Planner, c)
	if p == nil || err != nil {
		return types.Null, err == nil, err
	}
	row, err := a.audit(ctx, t, nil, func(*planner.Env) (*plan.Statement, error) { return p, nil })
	if err != nil {
		return types.Null, false, err
	}
	return types.ValueAt(p.Columns[0].Type, row.Columns[0], 0), false, nil
}

// findDuplicate returns a value of a key that several rows have, or no row. The
// transaction must have claimed all the table's keys.
func (a Auditor) findDuplicate(ctx context.Context, t *catalog.Table, key *catalog.Key, filters []catalog.Filter) (types.Batch, error) {
	// The statement's own rows may have made a column grow.
	if now := a.Statement.Catalog().TableByID(t.ID); now != nil {
		var err error
		if t, err = t.Grown(now.Columns); err != nil {
			return types.Batch{}, err
		}
	}
	for previous := uint64(0); ; {
		duplicate, err := a.audit(ctx, t, filters, func(env *planner.Env) (*plan.Statement, error) { return planner.PlanDuplicate(env, t, key) })
		if err != nil || duplicate.Rows == 0 || !t.Transactional {
			return duplicate, err
		}
		// Another transaction may be deleting one of the rows, and this waits for it.
		set := scan.NewKeySet(t, key)
		set.Add(duplicate, 0)
		found, err := a.Statement.FindKeys(ctx, t, []*scan.KeySet{set}, nil, txn.Verify)
		if err != nil || len(found[0].Slots) > 1 || set.Hashes()[0] == previous {
			return duplicate, err
		}
		previous = set.Hashes()[0]
	}
}

// audit returns the row, if any, of a query on a table's latest rows and all the
// transaction's changes. Any earlier query of the statement must be done with.
func (a Auditor) audit(ctx context.Context, t *catalog.Table, filters []catalog.Filter, bind func(*planner.Env) (*plan.Statement, error)) (types.Batch, error) {
	env := *a.Planner
	env.Catalog = a.Statement.Catalog()
	p, err := bind(&env)
	if err != nil {
		return types.Batch{}, err
	}
	for _, scan := range p.Scans {
		latest, done, err := a.Statement.ScanLatest(t, append(filters, scan.Filters...))
		if err != nil {
			return types.Batch{}, err
		}
		defer done()
		a.Executor.Supply(scan, latest)
	}
	defer a.Executor.End()
	start, err := a.Executor.Compile(ctx, p.Query, nil, false)
	if err != nil {
		return types.Batch{}, err
	}
	rows, err := start(types.Batch{})
	if err != nil {
		return types.Batch{}, err
	}
	row, err := rows()
	if errors.Is(err, io.EOF) {
		return types.Batch{}, nil
	}
	return row, err
}
