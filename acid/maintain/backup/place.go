package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/storage"
)

// place is a table's directory, and what a restore is to do there.
type place struct {
	name  string
	dir   *tabledir.Dir
	store storage.Store
	// ours says that it may be written, and notes are what the operator should know of it.
	ours  bool
	notes []string

	// kept are the files that stay, and wanted those that come from the archive.
	kept   []*manifest.File
	wanted map[string]*manifest.File
	// marked has the bases and deltas whose markers may come from the archive.
	marked  map[string]bool
	written []string
	// lost are the current files that are neither sound nor in the archive.
	lost []inspect.Fault
}

// place decides where a table is to lie, and reads what is there. It changes only the staged records.
func (r *restorer) place(ctx context.Context, t *catalog.Table) (*place, error) {
	p := &place{name: r.catalog.FullName(t), dir: r.dirs.Dir(t.ID), wanted: map[string]*manifest.File{}, marked: map[string]bool{}}
	if p.dir == nil {
		return nil, damaged(errors.New("it has no record of the table's directory"))
	}
	if err := p.dir.Vet(); err != nil {
		return nil, err
	}
	location, volume := r.dirs.Resolve(p.dir.Location()), r.dirs.Volume(t.ID)
	failure := r.unreachable[volume]
	if failure == nil {
		if p.ours, failure = p.dir.Owner.LastWrittenHere(ctx); errors.Is(failure, storage.ErrUnavailable) {
			r.unreachable[volume] = failure
		}
	}
	why := "is not this data directory's"
	if failure != nil {
		why = fmt.Sprintf("cannot be read (%v)", failure)
	}
	var err error
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case r.TakeOver && failure != nil:
		return nil, failure
	case p.ours || r.TakeOver:
		p.ours = true
	case r.manifest.WithData:
		p.ours, err = true, p.dir.Relocate(*t, r.catalog)
		p.notes = []string{fmt.Sprintf("%q %s, so the table is restored in %q.", location, why, r.dirs.Resolve(p.dir.Location()))}
	default:
		p.notes = []string{fmt.Sprintf("%q %s, so the table is read-only. If the original will never run again, use ALTER SYSTEM TAKE OVER LOCATIONS.", location, why)}
		if err = p.dir.Owner.LeaveForeign(); failure != nil {
			p.notes = append(p.notes, "its files have not been verified.")
			return p, err
		}
	}
	if err != nil {
		return nil, err
	}
	return p, r.inspect(ctx, t.ID, p)
}

// inspect sorts a table's recorded files by what its place holds.
func (r *restorer) inspect(ctx context.Context, id catalog.ID, p *place) error {
	recorded, err := r.meta.RecordedFiles(id)
	if err != nil {
		return err
	}
	files := make([]*manifest.File, len(recorded))
	for i, f := range recorded {
		if files[i] = f.File; storage.CheckPath(f.Path) != nil {
			return damaged(fmt.Errorf("it names the file %q", f.Path))
		}
	}
	if p.store, err = p.dir.Store(ctx); err != nil {
		return err
	}
	faults, err := inspect.VerifyBytes(ctx, p.store, files)
	if err != nil {
		return err
	}
	unsound := map[*manifest.File]error{}
	for _, fault := range faults {
		unsound[fault.File] = fault.Err
	}
	// lastGone is the version that removed the last of the earlier files that are gone.
	var lastGone state.Version
	for _, f := range recorded {
		archived := r.manifest.WithData && r.manifest.Names(id, f)
		if archived {
			p.marked[f.Dir()] = true
		}
		switch fault := unsound[f.File]; {
		case fault == nil:
			p.kept = append(p.kept, f.File)
		case archived:
			p.wanted[f.Path] = f.File
		case f.Removed == 0:
			// Some of it may still be read.
			p.kept, p.lost = append(p.kept, f.File), append(p.lost, inspect.Fault{File: f.File, Err: fault})
		default:
			lastGone = max(lastGone, f.Removed)
		}
	}
	if lastGone > r.manifest.Tables[id].Since {
		p.notes = append(p.notes, fmt.Sprintf("versions before %d cannot be read, since some of their files are gone.", lastGone))
	}
	return p.dir.History.ForgetBefore(lastGone)
}

// clear claims the directory, and sets aside what the backup does not know.
func (p *place) clear(ctx context.Context, say func(string, ...any)) error {
	for _, note := range p.notes {
		say("%s: %s", p.name, note)
	}
	if !p.ours {
		return nil
	}
	aside, err := p.dir.Reclaimer.Reclaim(ctx, p.kept)
	if aside != "" {
		say("%s: what is not part of the backup is now in %q.", p.name, aside)
	}
	return err
}

// extract writes an entry of the archive, unless the place has it.
func (p *place) extract(ctx context.Context, name string, content io.Reader) error {
	marker := hive.IsMarker(name) && p.marked[path.Dir(name)]
	if !marker && p.wanted[name] == nil {
		return nil
	}
	if marker {
		// A marker has no checksum by which to trust it.
		if err := p.store.Remove(ctx, name); err != nil {
			return err
		}
	}
	w, err := p.store.Create(ctx, name)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := io.Copy(w, content); err != nil {
		return err
	}
	p.written = append(p.written, name)
	return w.Close()
}

// confirm makes what was extracted durable, and reads it back.
func (p *place) confirm(ctx context.Context) error {
	if len(p.written) > 0 {
		if err := p.store.Sync(ctx, p.written); err != nil {
			return err
		}
	}
	faults, err := inspect.VerifyBytes(ctx, p.store, slices.Collect(maps.Values(p.wanted)))
	if err == nil && len(faults) > 0 {
		return faults[0].Err
	}
	return err
}
