package exec

import (
	"context"
	"slices"
	"sync"

	"acidgate/acid/txn"
	"acidgate/exec/dml"
	"acidgate/exec/query"
	"acidgate/exec/quota"
	"acidgate/exec/stream"
	"acidgate/planner"
	"acidgate/planner/eval"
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
	binding   binding
	plans     *planCache

	// These are the execution's.
	command  *Command
	params   []types.Type
	args     []types.Value
	prepared *Prepared
	lazy     bool

	// ready is the plan of a statement that is one, and inputs what it was specialized for.
	ready  *readyPlan
	inputs planner.Inputs

	queries query.Runner
	writer  dml.Writer
	// held has the rows that the client may not see before the attempt has succeeded.
	held stream.Spool
	// values is the memory of the large values that functions make.
	values    quota.Hold
	narrowing query.NarrowingMemory
	// repeatable says that the client has neither seen nor sent a row, however far the query has got.
	repeatable bool
}

func (a *attempt) end() {
	a.queries.End()
	a.narrowing.Release()
	a.held.Close()
	a.values.Release()
	if a.ready != nil {
		a.plans.release(a.command, a.ready)
		a.ready = nil
	}
}

func (a *attempt) locker() locker { return locker{a.tx, a.statement, a.env, a.vars} }

func (a *attempt) plan(stmt sql.Statement) (*plan.Statement, error) {
	return planner.Plan(a.env, stmt, a.params, a.args)
}

func describePlan[S sql.Statement](_ *Session, env *planner.Env, p *Prepared, stmt S) error {
	described, err := planner.Describe(env, stmt, p.Params)
	if err == nil {
		p.Params, p.Columns, p.ReturnsRows = described.Params, described.Columns, described.ReturnsRows
		p.readsPast = slices.ContainsFunc(described.Uses, func(use plan.Use) bool { return use.Past })
	}
	return err
}

// manipulate runs SELECT, INSERT, UPDATE, DELETE and MERGE.
func (a *attempt) manipulate() (_ *Result, err error) {
	a.inputs = planner.Inputs{Context: eval.Context{Session: a.env.Session}, Args: a.args, Literals: a.command.literals}
	if a.ready = a.plans.find(a.command, a.binding.environment, a.params, &a.inputs); a.ready != nil && a.prepared != nil {
		a.prepared.reuses++
	} else if a.ready == nil {
		if a.ready, err = a.plans.bind(a.command, a.binding.environment, a.env, a.params, &a.inputs); err != nil {
			return nil, err
		}
	}
	// What binding has computed is now counted with the plan.
	a.values.Release()
	p := a.ready.Statement
	if a.queries.Choices = &a.ready.choices; a.prepared != nil && !slices.EqualFunc(p.Columns, a.prepared.Columns, sameToClient) {
		return nil, resultChanged(p)
	}
	if err := a.locker().lockReady(a.ctx, a.ready, a.binding.key.catalog); err != nil {
		return nil, err
	}
	return a.perform(p)
}

func sameToClient(a, b plan.Column) bool { return a.Name == b.Name && a.Type.OID() == b.Type.OID() }

// perform runs a plan whose locks are held. Only the rows of a plain SELECT are
// left to compute: nothing that may be run again shows the client a row.
func (a *attempt) perform(p *plan.Statement) (*Result, error) {
	result := &Result{Columns: p.Columns, ReturnsRows: p.ReturnsRows, tag: "SELECT", counted: p.ReturnsRows}
	a.repeatable = p.Write != nil || len(p.RowLocks) > 0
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
	default:
		result.next, err = a.query(p.Query)
		result.computed = !a.lazy && !a.queries.UsedEngine()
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
	a.queries.Writes = true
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
