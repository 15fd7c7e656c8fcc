package exec

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/table/scan"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/types"
)

var explainColumns = textFields("QUERY PLAN")

func describeExplain(_ *Session, env *planner.Env, p *Prepared, s *sql.Explain) error {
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
		p, err := a.plan(s.Statement)
		if err != nil {
			return nil, err
		}
		var totals []string
		if s.Analyze {
			totals, err = a.analyze(p)
		} else {
			err = a.locker().lockToRead(a.ctx, p)
		}
		if err != nil {
			return nil, err
		}
		executor := "Executor: engine"
		if a.queries.IsDirect(p.Query) {
			executor = "Executor: direct"
		}
		notes := map[*plan.Scan]string{}
		for _, scan := range p.Scans {
			if notes[scan], err = a.describeScan(p, scan, s.Analyze); err != nil {
				return nil, err
			}
		}
		lines := plan.Explain(p, a.env.Session.Zone, func(scan *plan.Scan) string { return notes[scan] })
		return textListing("EXPLAIN", explainColumns, slices.Concat(lines, []string{executor}, totals)...)
	})
}

// analyze runs a plan, drops its rows, and returns the lines that sum it up.
func (a *attempt) analyze(p *plan.Statement) ([]string, error) {
	if err := a.locker().lock(a.ctx, p); err != nil {
		return nil, err
	}
	var lookups []string
	if w := p.Write; w != nil && a.env.Subject.Holds(w.Table.ID, catalog.Select) {
		a.statement.WatchLookups(func(key *catalog.Key, stats scan.Stats) {
			if !slices.Contains(w.Table.EnforcedKeys(), key) {
				return
			}
			if line := "Key " + sql.QuoteName(key.Name) + ": " + strings.Join(describeReads(w.Table, stats), "; "); !slices.Contains(lookups, line) {
				lookups = append(lookups, line)
			}
		})
	}
	began := time.Now()
	rows, err := a.countRows(p)
	elapsed := float64(time.Since(began)) / float64(time.Millisecond)
	return append(lookups, fmt.Sprintf("Rows: %d", rows), fmt.Sprintf("Execution Time: %.3f ms", elapsed)), err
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

func (a *attempt) describeScan(p *plan.Statement, scan *plan.Scan, analyzed bool) (string, error) {
	// What a scan skips and counts tells of rows that the role may not be able to read.
	if scan.Table == nil || !planner.MayCount(a.env.Subject, p, scan.Table.ID) {
		return "", nil
	}
	if scan.ListsChanges() {
		return scan.Past.String(), nil
	}
	if key, found := a.queries.LookupOf(scan); key != nil && analyzed {
		return fmt.Sprintf("Look-up: %s\nRows scanned: %d", sql.QuoteName(key.Name), found), nil
	} else if key != nil {
		return "Look-up: " + sql.QuoteName(key.Name), nil
	}
	stats, scanned, err := a.queries.Reads(a.ctx, scan)
	if err != nil {
		return "", err
	}
	lines := describeReads(scan.Table, stats)
	if scan.Past != nil {
		lines = append([]string{scan.Past.String()}, lines...)
	}
	if analyzed {
		lines = append(lines, fmt.Sprintf("Rows scanned: %d", scanned))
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
	if stats.Indexes > 0 {
		lines = append(lines, fmt.Sprintf("Indexes: %d", stats.Indexes))
	}
	tally("Row groups", stats.RowGroups)
	if stats.DeleteFiles > 0 {
		lines = append(lines, fmt.Sprintf("Delete files: %d", stats.DeleteFiles))
	}
	return lines
}
