package tabledir

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/secret"
	"acidgate/acid/table/fileio"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// The directories inside the data directory.
const (
	MetaDir = "meta"
	tempDir = "tmp"
	// WarehouseDir holds the tables that have no other place.
	WarehouseDir = "warehouse"
	// TemporaryTables holds those of all sessions.
	TemporaryTables = tempDir + "/tables"
)

// maxNameBytes leaves room for a suffix within a file system's 255.
const maxNameBytes = 200

// escape makes a name one harmless part of a path. Different names may give
// the same part.
func escape(name string) string {
	var b strings.Builder
	for i, c := range []byte(name) {
		switch {
		case b.Len() >= maxNameBytes:
		case c >= 'A' && c <= 'Z':
			b.WriteByte(c - 'A' + 'a')
		case c >= 'a' && c <= 'z', c >= '0' && c <= '9', c == '-', c == '_' && i > 0:
			b.WriteByte(c)
		default:
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

// followLinks resolves the symbolic links in as much of a path as exists.
func followLinks(abs string) string {
	if target, err := filepath.EvalSymlinks(abs); err == nil {
		return target
	}
	if parent := filepath.Dir(abs); parent != abs {
		return filepath.Join(followLinks(parent), filepath.Base(abs))
	}
	return abs
}

func overlap(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// external reports whether a stored location lies outside the data directory.
func external(location string) bool { return path.IsAbs(location) || strings.Contains(location, "://") }

// Resolve returns a stored location as an absolute path or a URI.
func (r *Registry) Resolve(location string) string {
	if location == "" || external(location) {
		return location
	}
	return path.Join(r.dataDir, location)
}

// newSite returns the site at a location as a user typed it.
func (r *Registry) newSite(location string, chain access.Chain) (*Site, error) {
	s, err := r.siteAt(location, chain)
	if err != nil {
		return nil, err
	}
	if !s.local() {
		if s.at.Host == "" {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "location %q names no bucket or host", location).
				WithHint("Write it as s3a://bucket/path or hdfs://host:8020/path.")
		}
		s.location = s.at.Scheme + "://" + s.at.Host + strings.TrimSuffix(s.at.Path, "/")
		return s, nil
	}
	own := func(dir string) string { return followLinks(path.Join(r.dataDir, dir)) + "/" }
	if overlap(s.place, own(MetaDir)) || overlap(s.place, own(tempDir)) || overlap(s.place, own(secret.KeyFile)) ||
		overlap(s.place, own(InstanceFile)) || overlap(s.place, own(NotesDir)) || strings.HasPrefix(own(WarehouseDir), s.place) {
		return nil, sqlerr.New(sqlerr.InvalidObjectDefinition, "location %q overlaps the server's own directories", location).
			WithHint("Name a directory of its own.")
	}
	return r.siteAt(strings.TrimSuffix(strings.TrimPrefix(s.place, r.dataDir+"/"), "/"), chain)
}

func onLocalDisk(kind, name string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "%s %q is on local disk, where fs.* properties have no meaning", kind, name).
		WithHint("Name the store with LOCATION 's3a://bucket/path', or for a catalog with 'warehouse'='s3a://bucket/path'.")
}

// Home returns the location under which a database's new tables lie.
func Home(c *catalog.Catalog, db *catalog.Database) string {
	if db.Location != "" {
		return db.Location
	}
	return cmp.Or(c.Properties[access.Warehouse], WarehouseDir) + "/" + escape(db.Name) + ".db"
}

// around returns the directory that is at a place or holds it, or nil.
func (r *Registry) around(place string) *Dir {
	for i := range len(place) {
		if place[i] == '/' {
			if d := r.places.At(place[:i+1]); d != nil {
				return d
			}
		}
	}
	return nil
}

// occupant returns a directory that overlaps a place, or nil.
func (r *Registry) occupant(place string) *Dir {
	for next, d := range r.places.From(place) {
		if strings.HasPrefix(next, place) {
			return d
		}
		break
	}
	return r.around(place)
}

func (r *Registry) overlapError(location string, other *Dir) error {
	if other.SpareOf() != 0 {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, "location %q overlaps a directory that a move is filling or has left", location).
			WithDetail("That directory is %q.", r.Resolve(other.Location())).
			WithHint("Name another location. A table's former place is free once the transactions from before its move have ended.")
	}
	return sqlerr.New(sqlerr.InvalidObjectDefinition, "location %q overlaps the directory of another table", location).
		WithDetail("That directory is %q.", r.Resolve(other.Location())).
		WithHint("Name another location. A dropped table keeps its directory until its files have been removed.")
}

// checkParents fails if s holds the location of a database or the warehouse of
// a catalog. Only a table may lie in the former, and no warehouse in the latter.
func (r *Registry) checkParents(s *Site, set *catalog.Set, self catalog.Change) error {
	inWay := func(location string, chain access.Chain, mayLieInside bool) bool {
		other, err := r.siteAt(location, chain)
		return err == nil && (strings.HasPrefix(other.place, s.place) || !mayLieInside && overlap(other.place, s.place))
	}
	refuse := func(what, name string) error {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, "location %q overlaps the %s %q", r.Resolve(s.location), what, name)
	}
	for _, c := range set.Catalogs() {
		warehouse, own := c.Properties[access.Warehouse], self.Catalog != nil && self.Catalog.ID == c.ID
		if warehouse != "" && !own && inWay(warehouse, access.OfCatalog(c), self.Catalog == nil) {
			return refuse("warehouse of catalog", c.Name)
		}
		for _, db := range set.Databases(c.ID) {
			if db.Location == "" || own || self.Database != nil && self.Database.ID == db.ID {
				continue
			}
			if inWay(db.Location, access.OfDatabase(set, db), self.Table != nil) {
				return refuse("location of schema", db.Name)
			}
		}
	}
	return nil
}

// placeParent tries the location of a database or catalog, and returns the
// form in which it is stored. It checks for overlaps if the location is new.
func (r *Registry) placeParent(ctx context.Context, s *Site, isNew bool, set *catalog.Set, self catalog.Change) (string, error) {
	if isNew {
		r.mu.Lock()
		other := r.around(s.place)
		r.mu.Unlock()
		if other != nil {
			return "", r.overlapError(r.Resolve(s.location), other)
		}
		if err := r.checkParents(s, set, self); err != nil {
			return "", err
		}
	}
	if !external(s.location) {
		return s.location, nil
	}
	return s.location, s.probe(ctx)
}

// PlaceCatalog checks what has changed of a catalog's warehouse and settings,
// and gives the warehouse its stored form. old is nil for a new catalog.
func (r *Registry) PlaceCatalog(ctx context.Context, old, c *catalog.Catalog, set *catalog.Set) error {
	warehouse, chain := c.Properties[access.Warehouse], access.OfCatalog(c)
	isNew := old == nil || old.Properties[access.Warehouse] != warehouse
	if !isNew && access.OfCatalog(old)[0].Same(chain[0]) {
		return nil
	}
	s, err := r.newSite(cmp.Or(warehouse, Home(c, &catalog.Database{Name: catalog.DefaultDatabase})), chain)
	switch {
	case err != nil:
	case s.local() && len(chain[0].Settings) > 0:
		err = onLocalDisk("catalog", c.Name)
	case warehouse != "":
		isNew = isNew || s.volume() != s.volumeBy(access.OfCatalog(old))
		c.Properties[access.Warehouse], err = r.placeParent(ctx, s, isNew, set, catalog.Change{Catalog: c})
	}
	return err
}

// PlaceDatabase is PlaceCatalog for a database and its location.
func (r *Registry) PlaceDatabase(ctx context.Context, old, db *catalog.Database, set *catalog.Set) error {
	chain := access.OfDatabase(set, db)
	isNew := old == nil || old.Location != db.Location
	if !isNew && access.OfDatabase(set, old)[0].Same(chain[0]) {
		return nil
	}
	s, err := r.newSite(Home(set.CatalogByID(db.Catalog), db), chain)
	switch {
	case err != nil:
	case s.local() && len(chain[0].Settings) > 0:
		err = onLocalDisk("database", db.Name)
	case db.Location != "":
		isNew = isNew || s.volume() != s.volumeBy(access.OfDatabase(set, old))
		db.Location, err = r.placeParent(ctx, s, isNew, set, catalog.Change{Database: db})
	case !s.local():
		err = s.probeOwn(ctx)
	}
	return err
}

// Reserve finds a directory for a new table of a database in the set: the one
// that the table names, or else a free one. It leaves no file there. Retire
// gives it back.
func (r *Registry) Reserve(ctx context.Context, t *catalog.Table, set *catalog.Set) (*Dir, error) {
	chain := access.Of(set, t)
	if t.Location != "" {
		s, err := r.newSite(t.Location, chain)
		if err != nil {
			return nil, err
		}
		return r.reserve(ctx, t, s, set)
	}
	db := set.DatabaseByID(t.Database)
	parent := Home(set.CatalogByID(db.Catalog), db)
	// No name escapes to the second of these, and no other table has the id. But
	// ids resume from a restored backup, and a newer table may have left its files.
	numbered := fmt.Sprintf("%s.%d", escape(t.Name), t.ID)
	var d *Dir
	var err error
	for _, name := range []string{escape(t.Name), numbered, numbered + "." + strings.ToLower(rand.Text()[:8])} {
		var s *Site
		if s, err = r.siteAt(parent+"/"+name, chain); err != nil {
			return nil, err
		}
		s.ownParent = db.Location == ""
		if d, err = r.reserve(ctx, t, s, set); !sqlerr.Is(err, sqlerr.InvalidObjectDefinition) {
			break
		}
	}
	return d, err
}

// claim gives a table a site that overlaps nothing. It calls no store.
func (r *Registry) claim(t *catalog.Table, s *Site, set *catalog.Set) (*Dir, error) {
	if s.local() && len(s.chain[0].Settings) > 0 {
		return nil, onLocalDisk("table", t.Name)
	}
	if err := r.checkParents(s, set, catalog.Change{Table: t}); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	other := r.occupant(s.place)
	if other == nil && !s.external {
		other = r.externalAt(s.place, set)
	}
	if other != nil {
		return nil, r.overlapError(r.Resolve(s.location), other)
	}
	return r.add(t.ID, s), nil
}

func (r *Registry) reserve(ctx context.Context, t *catalog.Table, s *Site, set *catalog.Set) (*Dir, error) {
	d, err := r.claim(t, s, set)
	if err != nil {
		return nil, err
	}
	err = s.promptly(ctx, func(ctx context.Context, store storage.Store) error {
		found, err := holdsFiles(ctx, store, "")
		if found {
			return sqlerr.New(sqlerr.InvalidObjectDefinition, "location %q already holds files", r.Resolve(s.location)).
				WithHint("Name a directory that is empty or does not exist. To use its files, see 'adopt'='true' and CREATE EXTERNAL TABLE.")
		}
		return err
	})
	switch {
	case err != nil, s.local(): // The token that Establish writes is proof enough.
	case t.Location != "":
		// The directory may have been made for the table, with an owner or a quota.
		err = s.probe(ctx)
	default:
		err = s.probeOwn(ctx)
	}
	if err != nil {
		r.remove(d.placement)
		return nil, err
	}
	return d, nil
}

func holdsFiles(ctx context.Context, store storage.Store, dir string) (bool, error) {
	entries, err := store.List(ctx, dir)
	if err != nil {
		return false, fileio.StoreError(err)
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Name, probePrefix) {
			continue
		}
		if !e.Dir {
			return true, nil
		}
		if found, err := holdsFiles(ctx, store, path.Join(dir, e.Name)); found || err != nil {
			return found, err
		}
	}
	return false, nil
}
