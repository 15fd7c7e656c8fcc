package tabledir

import (
	"context"
	"os"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/table/fileio"
	"acidgate/storage"
)

// MakeHome makes the directory under which a database's new tables lie, if its
// store has directories. Trino creates no table where that is missing.
func (r *Registry) MakeHome(ctx context.Context, set *catalog.Set, db *catalog.Database) error {
	s, err := r.siteAt(Home(set.CatalogByID(db.Catalog), db), access.OfDatabase(set, db))
	switch {
	case err != nil:
		return err
	case s.local():
		if err := os.MkdirAll(s.at.Path, 0o755); err != nil {
			return fileio.StoreError(storage.Failure("create", s.at.Path, err))
		}
	case s.at.Scheme == "hdfs":
		return s.probe(ctx)
	}
	return nil
}

// Vacancy returns the directory of that name in a database's home, or nil if it
// overlaps a table's.
func (r *Registry) Vacancy(ctx context.Context, set *catalog.Set, db *catalog.Database, name string) (storage.Store, error) {
	in := set.CatalogByID(db.Catalog)
	if in == nil || storage.CheckPath(name) != nil {
		return nil, nil //nolint:nilerr // A name that is no path has no directory.
	}
	s, err := r.siteAt(Home(in, db)+"/"+name, access.OfDatabase(set, db))
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	taken := r.occupant(s.place) != nil
	r.mu.Unlock()
	if taken {
		return nil, nil
	}
	return s.Store(ctx)
}
