// Package check compares the files of a running warehouse with its records.
//
// It changes nothing and takes no lock. Writes, compactions and the cleaner go on
// beside it, and cause no finding.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// listings is how many in a row must show a stray. One can meet a compaction
// that is undone and then published again, or a long commit that is half applied.
const listings = 3

// Problem is a kind of finding.
type Problem string

// The problems.
const (
	Missing Problem = "missing"
	// Damaged is about a file's size, checksums, buckets or row ids.
	Damaged    Problem = "damaged"
	Stray      Problem = "stray"
	Unreadable Problem = "unreadable"
)

// Finding is one thing that is wrong. Path is empty if it is the whole table, and Table if it is the metadata.
type Finding struct {
	Table, Path string
	Problem     Problem
	Message     string
}

// Report is the outcome of a check.
type Report struct {
	Tables, Files, Bytes int64
	Findings             []Finding
	// Unlisted are the tables whose directories another server writes, and so were not searched for strays.
	Unlisted []string
}

func (r *Report) count(files []*manifest.File) {
	for _, f := range files {
		r.Files, r.Bytes = r.Files+1, r.Bytes+f.Size
	}
}

// Checker is a running warehouse.
type Checker struct {
	Meta *meta.Store
	Dirs *tabledir.Registry
	Txns *txn.Manager
}

// Check checks the latest committed version of a table, or with nil of each in turn.
func (c Checker) Check(ctx context.Context, only *catalog.Table) (*Report, error) {
	tables, report := []*catalog.Table{only}, new(Report)
	if only == nil {
		tables = c.Txns.State().Catalog.StoredTables()
		if err := c.Meta.Verify(ctx); errors.Is(err, meta.ErrDamaged) {
			// Without the records, sound files would be called strays.
			report.Findings = []Finding{{Path: tabledir.MetaDir, Problem: Damaged, Message: err.Error()}}
			return report, nil
		} else if err != nil {
			return nil, err
		}
	}
	for _, t := range tables {
		if c.checkTable(ctx, t.ID, report); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return report, nil
}

func (c Checker) checkTable(ctx context.Context, id catalog.ID, report *Report) {
	now, release := c.Txns.Pin()
	defer release()
	t := now.Catalog.TableByID(id)
	if t == nil {
		return
	}
	var files []*manifest.File
	for _, p := range now.Tables.At(id).Partitions.All() {
		files = append(files, p.Files...)
	}
	report.Tables++
	report.count(files)
	name, dir := now.Catalog.FullName(t), c.Dirs.Dir(id)
	foreign := dir != nil && dir.Owner.Foreign()
	if foreign {
		report.Unlisted = append(report.Unlisted, name)
	}
	findings, err := c.inspect(ctx, t, files, dir != nil && !foreign && !t.External)
	if err == nil && dir != nil && c.Txns.Retention(t) > 0 {
		var past []Finding
		past, err = c.inspectHistory(ctx, t, dir, now.Version, report)
		findings = append(findings, past...)
	}
	if err != nil {
		findings = append(findings, Finding{Problem: Unreadable, Message: err.Error()})
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Path, b.Path) })
	for _, f := range findings {
		f.Table = name
		report.Findings = append(report.Findings, f)
	}
}

func (c Checker) inspect(ctx context.Context, t *catalog.Table, files []*manifest.File, list bool) (findings []Finding, _ error) {
	store, err := c.Dirs.Store(ctx, t)
	if err != nil {
		return nil, err
	}
	faults, err := inspect.Verify(ctx, store, t, files)
	if findings = findingsOf(faults); err != nil || !list {
		return findings, err
	}
	strays, err := c.strays(ctx, store, t, files)
	for _, name := range strays {
		findings = append(findings, Finding{Path: name, Problem: Stray, Message: fmt.Sprintf("%q is not in the table's file list", store.URI(name))})
	}
	if err != nil {
		return findings, err
	}
	aside, err := tabledir.ForeignDir(ctx, store)
	if aside != "" {
		findings = append(findings, Finding{Path: aside, Problem: Stray, Message: fmt.Sprintf("%q holds what another system wrote, so the table takes no writes", store.URI(aside))})
	}
	return findings, err
}

// inspectHistory verifies the bytes of the files that only versions before the pinned one need.
func (c Checker) inspectHistory(ctx context.Context, t *catalog.Table, dir *tabledir.Dir, pinned state.Version, report *Report) ([]Finding, error) {
	oldest, release := dir.History.Pin(0)
	defer release()
	past, err := c.Meta.PastFiles(t.ID, oldest, func(_, removed state.Version) bool { return removed <= pinned })
	if err != nil {
		return nil, err
	}
	store, err := c.Dirs.Store(ctx, t)
	if err != nil {
		return nil, err
	}
	files := make([]*manifest.File, len(past))
	for i, f := range past {
		files[i] = f.File
	}
	report.count(files)
	faults, err := inspect.VerifyBytes(ctx, store, files)
	return findingsOf(faults), err
}

func findingsOf(faults []inspect.Fault) (findings []Finding) {
	for _, fault := range faults {
		findings = append(findings, findingOf(fault))
	}
	return findings
}

func findingOf(fault inspect.Fault) Finding {
	problem := Damaged
	if errors.Is(fault.Err, storage.ErrNotFound) {
		problem = Missing
	} else if sqlerr.Is(fault.Err, sqlerr.IOError) {
		problem = Unreadable
	}
	return Finding{Path: fault.File.Path, Problem: problem, Message: fault.Err.Error()}
}

// strays returns what a reader of the directory would meet, and nothing explains.
//
// Whatever the server writes is first covered by a write id, a compaction or a flush, then
// has a record, and loses that only after it is gone. So the explanations are
// sought in that order, after a listing, and what has none must be there still.
func (c Checker) strays(ctx context.Context, store storage.Store, t *catalog.Table, known []*manifest.File) (suspects []string, _ error) {
	dir := c.Dirs.Dir(t.ID)
	for round := range listings {
		strays, err := inspect.Orphans(ctx, store, known)
		if err != nil {
			return nil, err
		}
		publishing := dir.Publisher.Announced()
		var left []string
		for _, s := range strays {
			_, suspected := slices.BinarySearch(suspects, s.Path)
			if (round == 0 || suspected) && !s.Ignored && !slices.Contains(publishing, s.Path) && !dir.WriteIDs.Unsettled(s.WriteID()) {
				left = append(left, s.Path)
			}
		}
		if suspects = slices.Sorted(slices.Values(left)); len(suspects) == 0 {
			break
		}
		recorded, err := c.Meta.RecordedFiles(t.ID)
		if err != nil {
			return nil, err
		}
		known = slices.Clip(known)
		for _, f := range recorded {
			known = append(known, f.File)
		}
	}
	// At a former place, the records no longer say what there is.
	if latest := c.Txns.State().Catalog.TableByID(t.ID); latest == nil || latest.Move != t.Move {
		return nil, nil
	}
	return suspects, nil
}
