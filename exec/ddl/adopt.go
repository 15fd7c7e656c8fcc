package ddl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/acid/txn"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

func init() { handle((*attempt).repair) }

func (a *attempt) inform(format string, args ...any) {
	a.notice(sqlerr.SuccessfulCompletion, format, args...)
}

// adoptTable creates a table over files that are there already. Where Hive and
// the gateway read the statement differently, the files decide.
func (a *attempt) adoptTable(ctx context.Context, db *catalog.Database, s *sql.CreateTable) error {
	var reading define.Reading
	var previous error
	for {
		d, err := define.Table(a.Planner, db, reading.Apply(s))
		if err != nil {
			return err
		}
		t, adoption, err := a.Statement.AdoptTable(ctx, d.Table)
		switch {
		case err == nil:
			a.notices = append(a.notices, d.Notices...)
			if err := a.ownTable(ctx, t); err != nil {
				return err
			}
			if t, err = a.alter(ctx, t, d.Changes, true); err != nil {
				return err
			}
			return a.finishAdoption(ctx, t, adoption, reading)
		case sqlerr.Is(err, sqlerr.DuplicateTable):
			return a.alreadyExists(d.Table.Name, s.IfNotExists)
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

func (a *attempt) finishAdoption(ctx context.Context, t *catalog.Table, adoption *txn.Adoption, reading define.Reading) error {
	if reading.OldHash {
		a.inform(`the rows of table "%s" lie in the buckets of bucketing_version 1`, t.Name)
	}
	if adoption == nil {
		if t.PartitionColumns > 0 {
			a.notices = append(a.notices, sqlerr.New(sqlerr.SuccessfulCompletion, `external table "%s" has no partitions yet`, t.Name).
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
	return a.validate(ctx, draftOf(&unchecked), t)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func (a *attempt) reportAdoption(t *catalog.Table, adoption *txn.Adoption) {
	files, in := adoption.Files(), ""
	if t.PartitionColumns > 0 {
		in = " in " + counted(len(adoption.Partitions), "partition")
	}
	summary := sqlerr.New(sqlerr.SuccessfulCompletion, "adopted %s%s; the next write id is %d", counted(len(files), "file"), in, adoption.Highest+1)
	if adoption.Hidden > 0 {
		summary = summary.WithDetail("Directories that are aborted or obsolete, and stay until the next compaction: %d.", adoption.Hidden)
	}
	a.notices = append(a.notices, summary)
	files = slices.DeleteFunc(files, func(f *manifest.File) bool { return f.Kind == manifest.DeleteDelta || f.Rows == 0 })
	for _, c := range t.DataColumns() {
		holds := func(f *manifest.File) bool { _, ok := f.Fields[c.ID]; return ok }
		if len(files) > 0 && !slices.ContainsFunc(files, holds) {
			a.notice(sqlerr.Warning, `no file has column "%s", so it is NULL in all rows`, c.Name)
		}
	}
	if adoption.Owned {
		a.notice(sqlerr.Warning, `table "%s" belonged to another gateway, which can no longer write to it once this commits`, t.Name)
	}
}

// repair runs MSCK.
func (a *attempt) repair(ctx context.Context, s *sql.Repair) error {
	t, err := a.altered(s.Altered)
	if t == nil {
		return err
	}
	var d txn.Differences
	switch {
	case t.Transactional || t.View != nil || t.Sequence != nil:
		return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not an external table, nor a classic one`, t.Name).
			WithDetail("The gateway knows all files of a transactional table, and adoption finds the partitions by itself.")
	case t.External:
		d, err = a.Statement.Repair(ctx, t, txn.Repair{Add: s.Add && !s.DryRun, Drop: s.Drop && !s.DryRun, Refresh: !s.DryRun})
	default:
		d, err = a.Statement.Relist(ctx, t, s.DryRun, a.Warehouse.Metastore().Relist)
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
		a.notices = append(a.notices, notice.WithDetail("%s", strings.Join(names, ", ")))
	}
	if t.PartitionColumns == 0 {
		if len(d.Changed) > 0 {
			a.inform(`the files of table "%s" had changed`, t.Name)
		}
		return nil
	}
	report(d.Unknown, s.Add, "added %s", "the table lacks %s")
	report(d.Missing, s.Drop, "dropped %s", "found no directory for %s")
	report(d.Changed, true, "updated the files of %s", "the files of %s have changed")
	return nil
}
