package tabledir

// Restored records.
//
// The records of a backup are older than the directories. What they take for
// garbage may since have been committed, and their tokens have been renewed. So
// before a server runs on them, each directory is reclaimed, given a new place, or
// left foreign, or its record is dropped. Nothing here removes a table's file.

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/meta"
	"acidgate/acid/table/inspect"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

const (
	// restoredInstance is the instance of a directory that a restore has left foreign.
	restoredInstance = "restored"
	// relocatedDir holds the tables that a restore could not put at their locations.
	relocatedDir = "restored"
)

// newToken names the instance, which so knows its tokens even without their record.
func (r *Registry) newToken() string { return rand.Text() + "/" + r.instance }

func (r *Registry) issued(token string) bool { return strings.HasSuffix(token, "/"+r.instance) }

// ForgetRetired drops the records of the directories in which no table lies, and
// returns the locations of those that are not external.
func (r *Registry) ForgetRetired() (locations []string, _ error) {
	for _, d := range r.all() {
		if !d.retired() {
			continue
		}
		if err := d.Sweeper.abandon(); err != nil {
			return nil, err
		}
		if !d.site.Load().external {
			locations = append(locations, r.Resolve(d.Location()))
		}
	}
	return locations, nil
}

// Unused returns the directories in which no table lies, of those where the server
// puts tables. Outside the data directory they must have this instance's token, or
// with anyOwner some token. It passes over what cannot be listed.
func (r *Registry) Unused(ctx context.Context, set *catalog.Set, anyOwner bool) (locations []string) {
	homes := map[string]access.Chain{TemporaryTables: nil}
	// Databases may be newer than the records too.
	databases, _ := os.ReadDir(r.Resolve(WarehouseDir))
	for _, db := range databases {
		homes[WarehouseDir+"/"+db.Name()] = nil
	}
	for _, c := range set.Catalogs() {
		for _, db := range set.Databases(c.ID) {
			homes[Home(c, db)] = access.OfDatabase(set, db)
		}
	}
	silent := map[string]bool{}
	for location, chain := range homes {
		home, err := r.siteAt(location, chain)
		if err != nil || silent[home.volume()] {
			continue
		}
		var entries []storage.Entry
		err = home.promptly(ctx, func(ctx context.Context, store storage.Store) (err error) {
			entries, err = store.List(ctx, "")
			return err
		})
		silent[home.volume()] = !home.local() && sqlerr.Is(err, sqlerr.IOError)
		for _, e := range entries {
			if s, err := r.siteAt(location+"/"+e.Name, chain); err == nil && e.Dir && r.isUnused(ctx, s, set, anyOwner) {
				locations = append(locations, r.Resolve(s.location))
			}
		}
	}
	return locations
}

func (r *Registry) isUnused(ctx context.Context, s *Site, set *catalog.Set, anyOwner bool) bool {
	r.mu.Lock()
	taken := r.occupant(s.place) != nil || r.externalAt(s.place, set) != nil
	r.mu.Unlock()
	if taken || !s.shared {
		return !taken
	}
	var token string
	err := s.promptly(ctx, func(ctx context.Context, store storage.Store) (err error) {
		token, err = readToken(ctx, store, ownerFile)
		return err
	})
	return err == nil && (r.issued(token) || anyOwner && token != "")
}

// Relocate gives a table a directory inside the data directory, which is the same
// each time, and stores its changed definition. It calls no store.
func (d *Dir) Relocate(t catalog.Table, set *catalog.Set) error {
	r := d.registry
	t.Location = fmt.Sprintf("%s/%s.%d", relocatedDir, escape(t.Name), t.ID)
	t.Properties, t.Secrets = withoutSettings(t.Properties), withoutSettings(t.Secrets)
	site, err := r.siteAt(t.Location, access.Of(set, &t))
	if err != nil {
		return err
	}
	site.move = t.Move
	r.mu.Lock()
	other := r.occupant(site.place)
	if other == nil {
		r.places = r.places.Without(d.site.Swap(site).place).With(site.place, d)
	}
	r.mu.Unlock()
	if other != nil {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, "cannot restore table %q at %q, which overlaps %q", t.Name, t.Location, other.Location())
	}
	d.Owner.ownership = ownership{}
	if err := r.meta.Defer(meta.PutDefinition{Table: &t}); err != nil {
		return err
	}
	return d.record.save(func(record *meta.Directory) { record.Tokens, record.Instance, record.Mount = nil, r.instance, "" })
}

func withoutSettings(properties map[string]string) map[string]string {
	left := map[string]string{}
	for key, value := range properties {
		if !access.IsSetting(key) {
			left[key] = value
		}
	}
	return left
}

// moveAside returns the URI of a new hidden directory that has the files, if there are any.
func moveAside(ctx context.Context, store storage.Store, what []inspect.Written) (uri string, _ error) {
	if len(what) == 0 {
		return "", nil
	}
	aside := asidePrefix + rand.Text()
	moved, err := inspect.MoveAside(ctx, store, aside, what)
	if moved {
		uri = store.URI(aside)
	}
	return uri, err
}
