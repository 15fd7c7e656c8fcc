package backup

// A backup reads one snapshot of the metadata store, and nothing of the server's
// memory, so it is what a crash at that moment would have left. Its hold begins
// before that snapshot, and so no file that it names can have been cleaned.

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
)

// Source is a running warehouse.
type Source struct {
	Meta *meta.Store
	Dirs *tabledir.Registry
	// Retention returns a table's history.retention.
	Retention func(*catalog.Table) time.Duration
}

// Request says what backup to take.
type Request struct {
	User     string
	WithData bool
	// Keep is how long from now the cleaner must leave the backup's files.
	Keep time.Duration
}

// snapshot is what a backup is of.
type snapshot struct {
	meta    *meta.Store
	state   *state.State
	release func()
}

// Take writes an archive. If it fails, it leaves no hold.
func (s Source) Take(ctx context.Context, req Request, out io.Writer) (_ *Manifest, err error) {
	if err := s.Meta.Verify(ctx); err != nil {
		return nil, err
	}
	snap := snapshot{release: func() {}}
	defer func() { snap.release() }()
	hold, err := s.Dirs.BeginHold(func() (*meta.Hold, error) { return s.decide(ctx, req, &snap) })
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			// If that fails too, the hold expires.
			_, _ = s.Dirs.ReleaseHold(hold.ID)
		}
		s.Dirs.EndBackup(hold.ID)
	}()
	manifest := &Manifest{Format: formatVersion, MetadataFormat: meta.FormatVersion, Secrets: hasSecrets(snap.state.Catalog), Hold: *hold}
	w := newArchiveWriter(out, hold.Started)
	if err := writeMetadata(ctx, w, manifest, snap); err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(hold.Tables)) {
		if !req.WithData {
			break
		}
		if err := s.writeTable(ctx, w, hold, snap, snap.state.Catalog.TableByID(id)); err != nil {
			return nil, err
		}
	}
	return manifest, w.finish()
}

// decide takes the snapshot, and returns the hold that it needs.
func (s Source) decide(ctx context.Context, req Request, snap *snapshot) (*meta.Hold, error) {
	now := s.Dirs.Now().UTC()
	hold := &meta.Hold{
		ID: s.Meta.NewID(), User: req.User, WithData: req.WithData, Started: now, Expires: now.Add(req.Keep),
		Tables: map[catalog.ID]meta.HeldTable{},
	}
	view, release, err := s.Meta.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	snap.meta, snap.release = view, release
	if snap.state, err = view.LoadState(); err != nil {
		return nil, err
	}
	hold.Version = snap.state.Version
	for _, t := range snap.state.Catalog.StoredTables() {
		if t.External {
			continue
		}
		since, err := s.since(view, t, hold)
		if err != nil {
			return nil, err
		}
		hold.Tables[t.ID] = meta.HeldTable{Since: since, Move: t.Move}
	}
	return hold, nil
}

// since returns the oldest version of a table that its retention keeps. Files that
// only wait for the cleaner are left out, or each backup would hand them on to the next.
func (s Source) since(view *meta.Store, t *catalog.Table, hold *meta.Hold) (state.Version, error) {
	dir, retention := s.Dirs.Dir(t.ID), s.Retention(t)
	if retention == 0 || dir == nil {
		return hold.Version, nil
	}
	oldest := min(dir.History.Reach().Oldest, hold.Version)
	expired, err := view.LastEventBy(t.ID, hold.Started.Add(-retention), oldest, hold.Version)
	return max(oldest, expired), err
}

func hasSecrets(set *catalog.Set) bool {
	for _, c := range set.Catalogs() {
		if len(c.Secrets) > 0 || slices.ContainsFunc(set.Databases(c.ID), func(db *catalog.Database) bool { return len(db.Secrets) > 0 }) {
			return true
		}
	}
	return slices.ContainsFunc(set.StoredTables(), func(t *catalog.Table) bool { return len(t.Secrets) > 0 })
}

// temporaries returns the ids of temporary databases and tables, with those that wait for the cleaner.
func (snap snapshot) temporaries() (map[catalog.ID]bool, error) {
	ids := map[catalog.ID]bool{}
	for _, db := range snap.state.Catalog.TemporaryDatabases() {
		ids[db.ID] = true
		for _, t := range snap.state.Catalog.Tables(db.ID) {
			ids[t.ID] = true
		}
	}
	dirs, err := snap.meta.LoadDirectories()
	for id, d := range dirs {
		if strings.HasPrefix(d.Location, tabledir.TemporaryTables+"/") {
			ids[id] = true
		}
	}
	return ids, err
}

func writeMetadata(ctx context.Context, w *archiveWriter, manifest *Manifest, snap snapshot) error {
	content, err := json.MarshalIndent(manifest, "", " ")
	if err != nil {
		return err
	}
	if err := w.add(manifestName, append(content, '\n')); err != nil {
		return err
	}
	omitted, err := snap.temporaries()
	if err != nil {
		return err
	}
	chunks := 0
	return snap.meta.Export(omitted, func(chunk []byte) error {
		if chunks++; ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return w.add(fmt.Sprintf("%s%06d", metaPrefix, chunks), chunk)
	})
}

func (s Source) writeTable(ctx context.Context, w *archiveWriter, hold *meta.Hold, snap snapshot, t *catalog.Table) error {
	recorded, err := snap.meta.RecordedFiles(t.ID)
	if err != nil || len(recorded) == 0 {
		return err
	}
	store, err := s.Dirs.Store(ctx, t)
	if err != nil {
		return err
	}
	marked := map[string]bool{}
	for _, f := range recorded {
		if !hold.Names(t.ID, f) {
			continue
		}
		var markers []*manifest.File
		if f.Kind != manifest.Original && !marked[f.Dir()] {
			marked[f.Dir()] = true
			if markers, err = inspect.Markers(ctx, store, f.Dir()); err != nil {
				return err
			}
		}
		for _, file := range append(markers, f.File) {
			if err := w.begin(fmt.Sprintf("%s%d/%s", tablesPrefix, t.ID, file.Path), file.Size); err != nil {
				return err
			}
			if err := fileio.ReadTo(ctx, store, file, w.tar); err != nil {
				return err
			}
		}
	}
	return nil
}
