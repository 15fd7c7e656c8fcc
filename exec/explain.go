package exec

import (
	"fmt"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/types"
)

var explainColumns = textFields("QUERY PLAN")

func describeExplain(_ *Session, env *planner.Env, p *Prepared) error {
	described, err := planner.Describe(env, p.Syntax.(*sql.Explain).Statement, p.Params)
	if err == nil {
		p.Params, p.Columns, p.ReturnsRows = described.Params, columnsOf(explainColumns), true
	}
	return err
}

func (x *execution) explain() (*Result, error) {
	stmt := x.syntax.(*sql.Explain)
	return x.attempt(operationOf(stmt.Statement), func() (*Result, error) {
		p, err := planner.Plan(x.env, stmt.Statement, x.params, x.args)
		if err != nil {
			return nil, err
		}
		var totals []string
		if stmt.Analyze {
			totals, err = x.analyze(p)
		} else {
			err = x.lockToRead(p)
		}
		if err != nil {
			return nil, err
		}
		notes := map[*plan.Scan]string{}
		for _, scan := range p.Scans {
			if notes[scan], err = x.describeScan(p, scan, stmt.Analyze); err != nil {
				return nil, err
			}
		}
		lines := plan.Explain(p, x.Zone(), func(scan *plan.Scan) string { return notes[scan] })
		return textListing("EXPLAIN", explainColumns, append(lines, totals...)...)
	})
}

// lockToRead is lock for a plan that is only looked at.
func (x *execution) lockToRead(p *plan.Statement) error {
	all := accesses(p)
	for i := range all {
		all[i].Intent = txn.Read
	}
	return x.acquireFor(p, all)
}

// analyze runs a plan, drops its rows, and returns the lines that sum it up.
func (x *execution) analyze(p *plan.Statement) ([]string, error) {
	if err := x.lock(p); err != nil {
		return nil, err
	}
	var lookups []string
	x.statement.WatchLookups(func(key *catalog.Key, stats scan.Stats) {
		if x.mayRead(p.Write.Table) {
			lookups = append(lookups, "Key "+sql.QuoteName(key.Name)+": "+strings.Join(describeReads(p.Write.Table, stats), "; "))
		}
	})
	began := time.Now()
	rows, err := x.countRows(p)
	elapsed := float64(time.Since(began)) / float64(time.Millisecond)
	return append(lookups, fmt.Sprintf("Rows: %d", rows), fmt.Sprintf("Execution Time: %.3f ms", elapsed)), err
}

func (x *execution) countRows(p *plan.Statement) (rows int64, err error) {
	if p.Write != nil {
		return x.write(p)
	}
	result, err := x.perform(p)
	if err != nil {
		return 0, err
	}
	err = result.next.each(func(batch types.Batch) error {
		rows += int64(batch.Rows)
		return nil
	})
	return rows, err
}

func (x *execution) describeScan(p *plan.Statement, scan *plan.Scan, analyzed bool) (string, error) {
	// What a scan skips and counts tells of rows that the role may not be able to read.
	if scan.Table == nil || !planner.MayCount(x.env.Subject, p, scan.Table.ID) {
		return "", nil
	}
	if listsChanges(scan) {
		return scan.Past.String(), nil
	}
	source, err := x.tableSource(scan)
	if err != nil {
		return "", err
	}
	stats, err := source.scan.Stats(x.ctx)
	if err != nil {
		return "", err
	}
	lines := describeReads(scan.Table, stats)
	if scan.Past != nil {
		lines = append([]string{scan.Past.String()}, lines...)
	}
	if analyzed {
		lines = append(lines, fmt.Sprintf("Rows scanned: %d", source.delivered.Load()))
	}
	return strings.Join(lines, "\n"), nil
}

func describeReads(of *catalog.Table, stats scan.Stats) (lines []string) {
	tally := func(what string, t scan.Tally) {
		lines = append(lines, fmt.Sprintf("%s: %d read, %d skipped", what, t.Read, t.Skipped))
	}
	if of.PartitionColumns > 0 {
		tally("Partitions", stats.Partitions)
	}
	if of.Bucketing != nil {
		tally("Buckets", stats.Buckets)
	}
	tally("Files", stats.Files)
	tally("Row groups", stats.RowGroups)
	if stats.DeleteFiles > 0 {
		lines = append(lines, fmt.Sprintf("Delete files: %d", stats.DeleteFiles))
	}
	return lines
}
