package inspect

import (
	"context"
	"math"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/sql/sqlerr"
)

// covered is a directory that a compaction is taken to have merged, and its files.
type covered struct {
	*listed
	compacted bool
	files     []*manifest.File
}

// coveredDirs returns what was passed over, but not for having aborted or been overwritten.
func (s *surveyor) coveredDirs(ctx context.Context, partition string, c choice) (dirs []covered, err error) {
	overwritten := manifest.WriteID(math.MinInt64)
	for i, d := range slices.Concat(c.chosen, c.passed) {
		compacted, err := s.compacted(ctx, partition, d)
		switch {
		case err != nil:
			return nil, err
		case d.Kind != manifest.Original && !compacted && s.valid.Count(d.Low, d.High) == 0:
			continue
		case d.Kind == manifest.Base && !compacted:
			overwritten = max(overwritten, d.High)
		}
		if i >= len(c.chosen) {
			dirs = append(dirs, covered{listed: d, compacted: compacted})
		}
	}
	dirs = slices.DeleteFunc(dirs, func(d covered) bool { return d.High < overwritten })
	// They may be from before a column was renamed, and only their identities are read.
	unmatched := s.lister
	unmatched.match = func(*catalog.Table, []format.Field) (map[catalog.ColumnID]int, error) { return nil, nil }
	for i, d := range dirs {
		// An attempt that failed, and was followed by another, may have left anything.
		if dirs[i].files, err = unmatched.filesOf(ctx, partition, d.listed); err != nil && (!d.compacted || !sqlerr.Is(err, sqlerr.DataCorrupted)) {
			return nil, err
		}
	}
	return dirs, nil
}

// checkCompactions fails unless the current files agree with those that they hide.
func (s *surveyor) checkCompactions(ctx context.Context, partition string, c choice, current []*manifest.File) error {
	dirs, err := s.coveredDirs(ctx, partition, c)
	if err != nil {
		return err
	}
	var hidden []*manifest.File
	for _, d := range dirs {
		hidden = append(hidden, d.files...)
	}
	if len(hidden) == 0 {
		return nil
	}
	var wrong int64
	if slices.ContainsFunc(current, func(f *manifest.File) bool { return f.Plain && f.Compacted }) {
		wrong = missingPlainRows(dirs, current)
	} else if wrong, err = s.differingRows(ctx, hidden, current); err != nil {
		return err
	}
	if wrong <= 0 {
		return nil
	}
	var names []string
	for _, d := range c.chosen {
		if compacted, _ := s.compacted(ctx, partition, d); compacted {
			names = append(names, d.name)
		}
	}
	return doubt("a compaction in %q may not have finished: its output and the directories that it hides differ in %d of their rows", s.store.URI(partition), wrong).
		WithDetail("The output is %s.", strings.Join(names, ", ")).
		WithHint("If the compaction failed, move its output out of the table's directory. If it succeeded, check 'adopt.aborted.write.ids', or let Hive's cleaner finish, or move out what it hides.")
}

// differingRows counts the rows that are live in the hidden files and absent from
// the current ones, or deleted there and live here.
func (s *surveyor) differingRows(ctx context.Context, hidden, current []*manifest.File) (int64, error) {
	var rows, deletes [2]manifest.RowSet
	for i, files := range [][]*manifest.File{hidden, current} {
		for _, f := range files {
			events, err := scan.RowsNamed(ctx, s.table, s.store, f, s.valid)
			if err != nil {
				return 0, err
			}
			if f.Kind == manifest.DeleteDelta {
				deletes[i].Union(events)
			} else {
				rows[i].Union(events)
			}
		}
	}
	lost, live := &rows[0], &rows[1]
	lost.Subtract(&deletes[0])
	lost.Subtract(live)
	live.Subtract(&deletes[1])
	before := live.Len()
	live.Subtract(&deletes[0])
	return lost.Len() + before - live.Len(), nil
}

// missingPlainRows is differingRows for an insert-only table, whose compactions
// keep no identities. It goes by the number of rows.
func missingPlainRows(hidden []covered, current []*manifest.File) int64 {
	count := func(files []*manifest.File) (rows int64) {
		for _, f := range files {
			rows += f.Rows
		}
		return rows
	}
	writtenAfter := func(w manifest.WriteID) (rows int64) {
		for _, d := range hidden {
			if !d.compacted && d.Low > w {
				rows += count(d.files)
			}
		}
		return rows
	}
	most := writtenAfter(-1)
	for _, d := range hidden {
		if d.compacted {
			most = max(most, count(d.files)+writtenAfter(max(0, d.High)))
		}
	}
	return most - count(slices.DeleteFunc(slices.Clone(current), func(f *manifest.File) bool { return !f.Compacted }))
}
