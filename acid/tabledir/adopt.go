package tabledir

// Directories that already hold files.
//
// One that is being adopted is neither written nor recorded before Establish, so
// a refusal or a rollback leaves no trace. An external table's never is written.
// It has no token, and any number of external tables may share its files.

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/meta"
	"acidgate/acid/table/inspect"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// Attach is Reserve for a table that is external or is to be adopted.
func (r *Registry) Attach(ctx context.Context, t *catalog.Table, set *catalog.Set) (d *Dir, err error) {
	var s *Site
	if chain := access.Of(set, t); t.Location != "" {
		s, err = r.newSite(t.Location, chain)
	} else {
		db := set.DatabaseByID(t.Database)
		s, err = r.siteAt(Home(set.CatalogByID(db.Catalog), db)+"/"+escape(t.Name), chain)
	}
	if err != nil {
		return nil, err
	}
	if t.External {
		s.makeExternal()
	}
	if d, err = r.claim(t, s, set); err != nil {
		return nil, err
	}
	err = s.promptly(ctx, func(ctx context.Context, store storage.Store) error {
		found, err := holdsFiles(ctx, store, "")
		if err == nil && !found && !t.External {
			return sqlerr.New(sqlerr.InvalidObjectDefinition, "location %q holds no files to adopt", r.Resolve(s.location)).
				WithHint("Check the location. For a table that is empty, leave out 'adopt'.")
		}
		if err != nil || !s.shared {
			return err
		}
		// If its owner writes before Establish, the token will differ, and the adoption fail.
		token, err := readToken(ctx, store, ownerFile)
		if token != "" {
			d.record.set(func(r *meta.Directory) { r.Tokens = []string{token} })
		}
		return err
	})
	if err != nil {
		r.remove(d.placement)
		return nil, err
	}
	return d, nil
}

func (s *Site) makeExternal() { s.external, s.shared = true, false }

// ContinueAfter makes the write ids of a directory from Attach start above those that it holds.
func (d *Dir) ContinueAfter(s *inspect.Survey) {
	d.WriteIDs.continueAfter(s.Highest)
	d.record.set(func(r *meta.Directory) { r.Unlisted = s.Unlisted })
	d.ForeignWrites.suspect()
}

// externalAt returns an external table of the set whose files overlap a place, or nil.
func (r *Registry) externalAt(place string, set *catalog.Set) *Dir {
	for id, d := range r.dirs {
		if s := d.site.Load(); s.external && overlap(s.place, place) && set.TableByID(id) != nil {
			return d
		}
	}
	return nil
}

// checkExternal is CheckSettings for an external table, where no probe may be written.
func (s *Site) checkExternal(ctx context.Context, chain access.Chain, t *catalog.Table) error {
	if t == nil {
		return nil
	}
	next := s.by(chain)
	if next.volume() != s.volume() {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot point external table %q at %s", t.Name, next.volume()).
			WithHint("Drop the table, which leaves its files, and create it again.")
	}
	return next.promptly(ctx, func(ctx context.Context, store storage.Store) error {
		_, err := store.List(ctx, "")
		return err
	})
}
