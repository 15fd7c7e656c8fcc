package exec

import (
	"context"
	"slices"
	"sync"

	"acidgate/acid/txn"
	"acidgate/exec/dml"
	"acidgate/exec/query"
	"acidgate/exec/stream"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/types"
)

// attempt is one try at a statement that uses tables. It binds plans and runs them.
type attempt struct {
	ctx       context.Context
	tx        *transaction
	statement *txn.Statement
	env       *planner.Env
	vars      *variables

	// These are the execution's.
	params   []types.Type
	args     []types.Value
	prepared *Prepared
	lazy     bool

	queries query.Runner
	writer  dml.Writer
	// held has the rows that the client may not see before the attempt has succeeded.
	held stream.Spool
}

func (a *attempt) end() {
	a.queries.End()
	a.held.Close()
}

func (a *attempt) locker() locker { return locker{a.tx, a.statement, a.env, a.vars} }

func (a *attempt) plan(stmt sql.Statement) (*plan.Statement, error) {
	return planner.Plan(a.env, stmt, a.params, a.args)
}

func describePlan[S sql.Statement](_ *Session, env *planner.Env, p *Prepared, stmt S) error {
	described, err := planner.Describe(env, stmt, p.Params)
	if err == nil {
		p.Params, p.Columns, p.ReturnsRows = described.Params, described.Columns, described.ReturnsRows
	}
	return err
}

// manipulate runs SELECT, INSERT, UPDATE, DELETE and MERGE.
func (a *attempt) manipulate(stmt sql.Statement) (*Result, error) {
	p, err := a.plan(stmt)
	if err != nil {
		return nil, err
	}
	if err := a.checkPastColumns(p); err != nil {
		return nil, err
	}
	if a.prepared != nil && !slices.EqualFunc(p.Columns, a.prepared.Columns, sameToClient) {
		return nil, errResultChanged
	}
	if err := a.locker().lock(a.ctx, p); err != nil {
		return nil, err
	}
	return a.perform(p)
}

func sameToClient(a, b plan.Column) bool { return a.Name == b.Name && a.Type.OID() == b.Type.OID() }

// perform runs a plan whose locks are held. Only the rows of a plain SELECT are
// left to compute: nothing that may be run again shows the client a row.
func (a *attempt) perform(p *plan.Statement) (*Result, error) {
	result := &Result{Columns: p.Columns, ReturnsRows: p.ReturnsRows, tag: "SELECT", counted: p.ReturnsRows}
	var err error
	switch {
	case p.Write != nil:
		var rows int64
		rows, err = a.write(p)
		if result.tag = p.Write.Verb; result.tag == "INSERT" {
			result.tag = "INSERT 0"
		}
		if p.ReturnsRows {
			result.next = a.held.Next
		} else {
			result.tag = withCount(result.tag, rows)
		}
	case len(p.RowLocks) > 0:
		err = a.claimRows(p)
		result.next = a.claimedRows(p, result)
	case p.Constant != nil:
		result.next = stream.Once(*p.Constant)
	default:
		result.next, err = a.query(p.Query)
	}
	return result, err
}

func (a *attempt) query(q *plan.Query) (stream.Batches, error) {
	start, err := a.queries.Compile(a.ctx, q, nil, false)
	if err != nil {
		return nil, err
	}
	if !a.lazy {
		return start(types.Batch{})
	}
	started := sync.OnceValues(func() (stream.Batches, error) { return start(types.Batch{}) })
	return func() (types.Batch, error) {
		next, err := started()
		if err != nil {
			return types.Batch{}, err
		}
		return next()
	}, nil
}

// write runs a plan that has a Write, and returns how many rows it affected.
func (a *attempt) write(p *plan.Statement) (int64, error) {
	if p.Write.Overwrite {
		if err := a.checkOwnRows(p); err != nil {
			return 0, err
		}
	}
	return a.writer.Write(a.ctx, p)
}

// checkOwnRows fails if a write that replaces its table's rows reads some of them
// which it would not write back as they are.
func (a *attempt) checkOwnRows(p *plan.Statement) error {
	for _, s := range p.Scans {
		if s.Table == nil || s.Table.ID != p.Write.Table.ID || s.ListsChanges() {
			continue
		}
		scan, err := query.ScanOf(a.statement, s)
		if err == nil {
			err = scan.CheckRewritable(a.ctx, p.Write.Table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
