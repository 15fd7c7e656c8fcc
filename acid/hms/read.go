package hms

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/sql/sqlerr"
)

// Snapshot returns the write ids by which a listing of a table gives its latest
// committed rows. Trino's call names no transaction, so it is the lock, taken
// first, that keeps them good: its holder is inside the table's gate.
func (s *Service) Snapshot(ctx context.Context, def *catalog.Table) (manifest.ValidWriteIDs, error) {
	// The caller may be finishing a write, so it is not held back.
	leave, err := s.cfg.Listing.Enter(ctx, def.ID, false)
	if err != nil {
		return manifest.ValidWriteIDs{}, err
	}
	defer leave()
	// An id is disowned before the cleaner can forget it, and aborted again before it is dropped.
	s.mu.Lock()
	disowned := slices.Clone(s.disowned[def.ID])
	s.mu.Unlock()
	for _, w := range def.AbortedWrites {
		disowned = append(disowned, manifest.WriteID(w))
	}
	valid, err := s.cfg.Txns.Snapshot(ctx, def.ID)
	if err != nil {
		return manifest.ValidWriteIDs{}, err
	}
	if now := s.cfg.Txns.State().Catalog.TableByID(def.ID); now != nil {
		if err := s.checkAsLocked(now); err != nil {
			return manifest.ValidWriteIDs{}, err
		}
	}
	valid.Aborted = slices.DeleteFunc(slices.Concat(valid.Aborted, disowned), func(w manifest.WriteID) bool { return slices.Contains(valid.Open, w) })
	slices.Sort(valid.Aborted)
	valid.Aborted = slices.Compact(valid.Aborted)
	return valid, nil
}

// Describe comes before a client is given a table's definition. It returns the
// table's location as a URI.
func (s *Service) Describe(ctx context.Context, def *catalog.Table) (string, error) {
	if !def.IsTable() {
		return "", nil
	}
	s.cfg.Listing.Shown(def.Location)
	s.noteShown(def)
	// A classic or external table is read without a lock or a snapshot: this is
	// the only call that can refuse it, and every file counts.
	if !def.Transactional {
		if err := checkReadable(def, s.URI(def.Location), s.Data(def)); err != nil {
			return "", err
		}
	}
	littered := func(d *tabledir.Dir) bool { return d.WriteIDs.Unswept() || len(d.History.Obsolete()) > 0 }
	dir := s.cfg.Dirs.Dir(def.ID)
	if dir == nil || def.Transactional || def.External {
		return s.URI(def.Location), nil
	}
	if err := dir.Owner.LearnMount(ctx); err != nil {
		return "", err
	}
	if dir.ClassicFiles.Expose(); littered(dir) {
		if err := s.cfg.Clean(ctx, def.ID); err != nil || littered(dir) {
			return "", cmp.Or(err, error(sqlerr.New(sqlerr.ObjectInUse, "the directory of classic table %q still holds files that are not part of it", def.Name).
				WithHint("They are removed once the transactions from before its last overwrite have ended, and no backup holds them (SHOW BACKUPS).")))
		}
	}
	return s.URI(def.Location), nil
}

// URI spells a stored location for a client.
func (s *Service) URI(location string) string {
	if location = s.cfg.Dirs.Resolve(location); strings.HasPrefix(location, "/") {
		return "file:" + location
	}
	return location
}

// Home returns the URI under which a database's new tables lie, and makes that directory.
func (s *Service) Home(ctx context.Context, db *catalog.Database) string {
	set := s.cfg.Txns.State().Catalog
	in := set.CatalogByID(db.Catalog)
	if in == nil {
		return ""
	}
	// Only a client that creates a table needs the directory, and it says so if that is missing.
	_ = s.cfg.Dirs.MakeHome(ctx, set, db)
	return s.URI(tabledir.Home(in, db))
}

// Data returns a table's partitions and files in the latest state.
func (s *Service) Data(def *catalog.Table) state.Table { return s.cfg.Txns.State().Tables.At(def.ID) }
