package ddl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"acidgate/acid"
	"acidgate/acid/catalog"
	"acidgate/acid/sequence"
	"acidgate/acid/table/manifest"
	"acidgate/acid/txn"
	"acidgate/exec/dml"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Adoption brings files that someone else wrote into a table.
type Adoption struct {
	statement   *txn.Statement
	env         *planner.Env
	notices     *Notices
	auditor     dml.Auditor
	counters    *sequence.Counters
	warehouse   *acid.Warehouse
	alterations Alterations
	creator     creator
}

// Adoption returns that part of the package, for one attempt.
func (e *Env) Adoption() Adoption {
	return Adoption{e.Statement, e.Planner, &e.Notices, e.Auditor, e.Warehouse.Counters(), e.Warehouse, e.Alterations(), e.creator()}
}

// adoptTable creates a table over files that are there already. Where Hive and
// the gateway read the statement differently, the files decide.
func (a Adoption) adoptTable(ctx context.Context, db *catalog.Database, s *sql.CreateTable) error {
	var reading define.Reading
	var previous error
	for {
		d, err := define.Table(a.env, db, reading.Apply(s))
		if err != nil {
			return err
		}
		t, adoption, err := a.statement.AdoptTable(ctx, d.Table)
		switch {
		case err == nil:
			a.notices.add(d.Notices...)
			if err := a.creator.ownTable(ctx, t); err != nil {
				return err
			}
			if t, err = a.alterations.alter(ctx, t, d.Changes, true); err != nil {
				return err
			}
			return a.finishAdoption(ctx, t, adoption, reading)
		case sqlerr.Is(err, sqlerr.DuplicateTable):
			return a.notices.alreadyExists(d.Table.Name, s.IfNotExists)
		}
		next, open := reading.After(s, err)
		switch {
		case open:
			reading, previous = next, err
		case reading.OldHash && sqlerr.Is(err, sqlerr.InvalidTableDefinition):
			return previous
		default:
			return err
		}
	}
}

func (a Adoption) finishAdoption(ctx context.Context, t *catalog.Table, adoption *txn.Adoption, reading define.Reading) error {
	if reading.OldHash {
		a.notices.inform(`the rows of table "%s" lie in the buckets of bucketing_version 1`, t.Name)
	}
	if adoption == nil {
		if t.PartitionColumns > 0 {
			a.notices.add(sqlerr.New(sqlerr.SuccessfulCompletion, `external table "%s" has no partitions yet`, t.Name).
				WithHint("MSCK REPAIR TABLE adds those in its directory."))
		}
		return nil
	}
	a.reportAdoption(t, adoption)
	if err := a.resumeSequences(ctx, t); err != nil {
		return err
	}
	unchecked := *t
	unchecked.Checks = nil
	return validate(ctx, a.auditor, draftOf(&unchecked), t)
}

// resumeSequences has the new sequences of an adopted table go on after its rows.
func (a Adoption) resumeSequences(ctx context.Context, t *catalog.Table) error {
	for _, sequence := range catalog.OwnedSequences(a.statement.Catalog(), t.ID) {
		s := sequence.Sequence
		last, err := a.auditor.Furthest(ctx, t, define.ColumnNames(t, []catalog.ColumnID{s.Column})[0], s.Increment > 0)
		if err == nil && !last.IsNull() && cmp.Compare(last.Int(), s.Start) != cmp.Compare(0, s.Increment) {
			err = a.counters.Set(sequence, last.Int(), true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func (a Adoption) reportAdoption(t *catalog.Table, adoption *txn.Adoption) {
	files, in := adoption.Files(), ""
	if t.PartitionColumns > 0 {
		in = " in " + counted(len(adoption.Partitions), "partition")
	}
	summary := sqlerr.New(sqlerr.SuccessfulCompletion, "adopted %s%s; the next write id is %d", counted(len(files), "file"), in, adoption.Highest+1)
	if adoption.Hidden > 0 {
		summary = summary.WithDetail("Directories that are aborted or obsolete, and stay until the next compaction: %d.", adoption.Hidden)
	}
	a.notices.add(summary)
	files = slices.DeleteFunc(files, func(f *manifest.File) bool { return f.Kind == manifest.DeleteDelta || f.Rows == 0 })
	for _, c := range t.DataColumns() {
		holds := func(f *manifest.File) bool { _, ok := f.Fields[c.ID]; return ok }
		if len(files) > 0 && !slices.ContainsFunc(files, holds) {
			a.notices.addf(sqlerr.Warning, `no file has column "%s", so it is NULL in all rows`, c.Name)
		}
	}
	if adoption.Owned {
		a.notices.addf(sqlerr.Warning, `table "%s" belonged to another gateway, which can no longer write to it once this commits`, t.Name)
	}
}

// Repair runs MSCK.
func (a Adoption) Repair(ctx context.Context, s *sql.Repair) error {
	t, err := altered(a.env, a.notices, s.Altered)
	if t == nil {
		return err
	}
	var d txn.Differences
	switch {
	case t.Transactional || !t.IsTable():
		return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not an external table, nor a classic one`, t.Name).
			WithDetail("The gateway knows all files of a transactional table, and adoption finds the partitions by itself.")
	case t.External:
		d, err = a.statement.Repair(ctx, t, txn.Repair{Add: s.Add && !s.DryRun, Drop: s.Drop && !s.DryRun, Refresh: !s.DryRun})
	default:
		d, err = a.statement.Relist(ctx, t, s.DryRun, a.warehouse.Metastore().Relist)
	}
	if err != nil {
		return err
	}
	report := func(names []string, done bool, ifDone, ifNot string) {
		const shown = 20
		if len(names) == 0 {
			return
		}
		if !done || s.DryRun {
			ifDone = ifNot
		}
		notice := sqlerr.New(sqlerr.SuccessfulCompletion, ifDone, counted(len(names), "partition"))
		if len(names) > shown {
			names = append(names[:shown], "...")
		}
		a.notices.add(notice.WithDetail("%s", strings.Join(names, ", ")))
	}
	if t.PartitionColumns == 0 {
		if len(d.Changed) > 0 {
			a.notices.inform(`the files of table "%s" had changed`, t.Name)
		}
		return nil
	}
	report(d.Unknown, s.Add, "added %s", "the table lacks %s")
	report(d.Missing, s.Drop, "dropped %s", "found no directory for %s")
	report(d.Changed, true, "updated the files of %s", "the files of %s have changed")
	return nil
}
