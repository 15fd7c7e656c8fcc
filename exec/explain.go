package exec

import (
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/table/scan"
	"acidgate/exec/query"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/types"
)

func explainColumns(s *sql.Explain) []types.Field {
	fields := textFields("QUERY PLAN")
	if s.JSON {
		fields[0].Type = types.Of(types.JSON)
	}
	return fields
}

func describeExplain(_ *Session, env *planner.Env, p *Prepared, s *sql.Explain) error {
	p.returns(explainColumns(s))
	if _, ok := s.Statement.(*sql.Execute); ok {
		return nil
	}
	described, err := planner.Describe(env, s.Statement, p.Params)
	if err == nil {
		p.Params = described.Params
	}
	return err
}

func explain(x *execution, s *sql.Explain) (*Result, error) {
	if inner, ok := s.Statement.(*sql.Execute); ok {
		return execute(x, inner, s)
	}
	return x.attempts(x.command.operation, func(a *attempt) (*Result, error) {
		began := time.Now()
		p, err := a.plan(s.Statement)
		if err != nil {
			return nil, err
		}
		e := &explanation{attempt: a, plan: p, Report: plan.Report{Timing: !s.NoTiming, Estimates: !s.NoCosts}}
		summary := []plan.Detail{plan.Duration("Planning Time", time.Since(began))}
		if s.Analyze {
			var took time.Duration
			took, err = e.analyze()
			summary = append(summary, plan.Duration("Execution Time", took))
		} else {
			err = e.foresee()
		}
		if err != nil {
			return nil, err
		}
		if s.Summary || s.Analyze && !s.NoSummary {
			e.Totals = append(e.Totals, summary...)
		}
		if !s.JSON {
			return textListing("EXPLAIN", explainColumns(s), e.Lines()...)
		}
		text, err := e.JSON()
		if err != nil {
			return nil, err
		}
		return textListing("EXPLAIN", explainColumns(s), text)
	})
}

// explanation is the report on a plan, as it is made.
type explanation struct {
	plan.Report
	attempt *attempt
	plan    *plan.Statement
}

// foresee says what the plan would do. The keys of a table whose rows the role may not count narrow no other scan.
func (e *explanation) foresee() error {
	a, p := e.attempt, e.plan
	err := a.locker().lockToRead(a.ctx, p)
	if err == nil && !a.queries.IsDirect(p.Query) && !slices.ContainsFunc(p.Scans, e.hides) {
		err = a.queries.Foresee(a.ctx, p.Query)
	}
	if err != nil {
		return err
	}
	return e.describe(&a.queries, nil)
}

// analyze runs the plan, drops its rows, and says what it did.
//
// If the plan reads a table whose rows the role may not count, then those rows can show anywhere: in the order
// of joins, in the executor, and in what the scan of another table finds. So the role is told only what was
// known before the run, and how many rows came of it.
func (e *explanation) analyze() (took time.Duration, err error) {
	a, p := e.attempt, e.plan
	if err := a.locker().lock(a.ctx, p); err != nil {
		return 0, err
	}
	if slices.ContainsFunc(p.Scans, e.hides) {
		err = e.describe(new(a.queries), nil)
	} else {
		a.queries.Analysis = &query.Analysis{Query: p.Query}
	}
	if err != nil {
		return 0, err
	}
	lookups := e.watchKeys()
	began := time.Now()
	rows, err := a.countRows(p)
	if took = time.Since(began); err == nil && e.Root == nil {
		err = e.describe(&a.queries, a.queries.Analysis)
	}
	if err != nil {
		return 0, err
	}
	if e.Root.Actual == nil {
		e.Root.Actual = &plan.Actual{Rows: rows, Loops: 1, Time: max(took-e.Root.TotalTime(), 0)}
	}
	e.Totals = append(append(e.Totals, *lookups...), plan.Count("Rows", rows))
	return took, nil
}

// watchKeys returns a list that gets what a write reads to check its keys.
func (e *explanation) watchKeys() *[]plan.Detail {
	lookups, w := new([]plan.Detail), e.plan.Write
	if w == nil || !e.attempt.env.Subject.Holds(w.Table.ID, catalog.Select) {
		return lookups
	}
	e.attempt.statement.WatchLookups(func(key *catalog.Key, stats scan.Stats) {
		if !slices.Contains(w.Table.EnforcedKeys(), key) {
			return
		}
		d := plan.Group("Key "+sql.QuoteName(key.Name), describeReads(w.Table, stats))
		if !slices.ContainsFunc(*lookups, func(seen plan.Detail) bool { return seen.Label == d.Label && seen.Text == d.Text }) {
			*lookups = append(*lookups, d)
		}
	})
	return lookups
}

func (a *attempt) countRows(p *plan.Statement) (rows int64, err error) {
	if p.Write != nil {
		return a.write(p)
	}
	result, err := a.perform(p)
	if err != nil {
		return 0, err
	}
	err = result.next.Each(func(batch types.Batch) error {
		rows += int64(batch.Rows)
		return nil
	})
	return rows, err
}

// describe gives the report its steps: those that ran, or without an analysis those that were written.
func (e *explanation) describe(queries *query.Runner, ran *query.Analysis) (err error) {
	executor := "engine"
	if queries.IsDirect(e.plan.Query) {
		executor = "direct"
	}
	x := &plan.Explainer{Zone: e.attempt.env.Session.Zone, Note: func(scan *plan.Scan, step *plan.Step) {
		if err == nil && scan.Table != nil && !e.hides(scan) {
			err = e.describeScan(queries, scan, step, ran != nil)
		}
	}}
	var top *plan.Step
	if ran != nil {
		top = ran.Steps(x)
	}
	if top == nil {
		top = x.Written(e.plan.Query)
	}
	e.Root, e.Totals = x.Statement(e.plan, top), []plan.Detail{plan.Text("Executor", executor)}
	return err
}

// hides reports whether what a scan skips and counts would tell of rows that the role may not be able to read.
func (e *explanation) hides(scan *plan.Scan) bool {
	return scan.Table != nil && !planner.MayCount(e.attempt.env.Subject, e.plan, scan.Table.ID)
}

func (e *explanation) describeScan(queries *query.Runner, scan *plan.Scan, step *plan.Step, analyzed bool) error {
	if scan.Past != nil {
		step.Add(scan.Past.Detail())
	}
	if scan.ListsChanges() {
		return nil
	}
	key, found := queries.LookupOf(scan)
	scanned := int64(found)
	if key != nil {
		step.Type = "Index Scan"
		step.Add(plan.Text("Look-up", sql.QuoteName(key.Name)).Named("Index Name"))
	} else {
		stats, rows, err := queries.Reads(e.attempt.ctx, scan)
		if err != nil {
			return err
		}
		step.Details, scanned = append(step.Details, describeReads(scan.Table, stats)...), rows
	}
	if analyzed {
		step.Add(plan.Count("Rows scanned", scanned).Named("Rows Scanned"))
	}
	return nil
}

func describeReads(of *catalog.Table, stats scan.Stats) (details []plan.Detail) {
	tally := func(what string, t scan.Tally) {
		details = append(details, plan.Tally(what, t.Read, t.Skipped))
	}
	if of.PartitionColumns > 0 {
		tally("Partitions", stats.Partitions)
	}
	if of.Bucketing != nil {
		tally("Buckets", stats.Buckets)
	}
	tally("Files", stats.Files)
	if stats.Indexes > 0 {
		details = append(details, plan.Count("Indexes", stats.Indexes))
	}
	tally("Row groups", stats.RowGroups)
	if stats.DeleteFiles > 0 {
		details = append(details, plan.Count("Delete files", stats.DeleteFiles))
	}
	return details
}
