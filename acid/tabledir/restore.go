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
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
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
		d.mu.Lock()
		retired := d.retired
		d.mu.Unlock()
		if !retired {
			continue
		}
		if err := d.abandon(); err != nil {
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

// Vet fails if a recorded location is one that no table could have been given.
func (d *Dir) Vet() error {
	site := d.site.Load()
	_, err := d.registry.newSite(site.location, site.Chain())
	return err
}

// LastWrittenHere reports whether the directory is this data directory's, by
// what the location holds now. It writes nothing.
func (d *Dir) LastWrittenHere(ctx context.Context) (ours bool, _ error) {
	site := d.site.Load()
	if !site.shared {
		return true, nil
	}
	d.mu.Lock()
	recorded, tokens := d.instance == d.registry.instance, d.tokens
	d.mu.Unlock()
	err := site.promptly(ctx, func(ctx context.Context, store storage.Store) error {
		for _, name := range []string{ownerFile, nextOwnerFile} {
			if found, err := readToken(ctx, store, name); err != nil || found != "" {
				ours = d.registry.issued(found) || recorded && slices.Contains(tokens, found)
				return err
			}
		}
		// Without a token, it has been emptied, or has only lately been linked to another disk.
		used, err := holdsFiles(ctx, store, "")
		ours = recorded && len(tokens) == 0 || !used && (recorded || !external(site.location))
		return err
	})
	return ours && err == nil, err
}

// LeaveForeign makes the directory read-only until TakeOver.
func (d *Dir) LeaveForeign() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.instance = restoredInstance
	return d.save(d.leased)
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
	d.mu.Lock()
	defer d.mu.Unlock()
	r.mu.Lock()
	other := r.occupant(site.place)
	if other == nil {
		r.places = r.places.Without(d.site.Swap(site).place).With(site.place, d)
	}
	r.mu.Unlock()
	if other != nil {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, "cannot restore table %q at %q, which overlaps %q", t.Name, t.Location, other.Location())
	}
	d.ownership = ownership{instance: r.instance}
	if err := r.meta.Defer(meta.PutDefinition{Table: &t}); err != nil {
		return err
	}
	return d.save(d.leased)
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

// Reclaim makes the directory this instance's, whoever has it. It sets aside all
// but some files, and returns the URI of where, if there was anything.
func (d *Dir) Reclaim(ctx context.Context, files []*manifest.File) (aside string, _ error) {
	err := d.withToken(ctx, func(ctx context.Context) (err error) {
		aside, err = d.reclaim(ctx, files)
		return err
	})
	return aside, err
}

func (d *Dir) reclaim(ctx context.Context, files []*manifest.File) (aside string, _ error) {
	store, err := d.Store(ctx)
	if err != nil {
		return "", err
	}
	// Any other instance is kept out first, and this one is let in last.
	if d.site.Load().shared {
		done, err := d.AwaitHandover(ctx)
		defer done()
		if err != nil {
			return "", err
		}
		found, err := readToken(ctx, store, ownerFile)
		if err == nil {
			err = d.renewToken(ctx, store, found)
		}
		if err != nil {
			return "", err
		}
	}
	strays, err := inspect.Orphans(ctx, store, files)
	if err != nil {
		return "", err
	}
	var unknown []inspect.Written
	for _, s := range strays {
		unknown = append(unknown, s.Written)
	}
	if aside, err = moveAside(ctx, store, unknown); err != nil {
		return "", err
	}
	highest, err := inspect.HighestWriteID(ctx, store, asidePrefix)
	if err != nil {
		return "", err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.instance, d.renewed, d.last = d.registry.instance, time.Time{}, max(d.leased, highest)
	return aside, d.save(d.last)
}

// takeOverRestored is takeOver where the token says nothing, since the original has gone on after the backup.
func (d *Dir) takeOverRestored(ctx context.Context) (aside string, _ error) {
	store, err := d.Store(ctx)
	if err != nil {
		return "", err
	}
	recorded, err := d.registry.meta.RecordedFiles(d.id)
	if err != nil {
		return "", err
	}
	removed := map[*manifest.File]state.Version{}
	for _, f := range recorded {
		removed[f.File] = f.Removed
	}
	faults, err := inspect.VerifyBytes(ctx, store, slices.Collect(maps.Keys(removed)))
	if err != nil {
		return "", err
	}
	for _, fault := range faults {
		if removed[fault.File] == 0 {
			return "", fmt.Errorf("it no longer holds the files of the backup: %w", fault.Err)
		}
		if err := d.ForgetBefore(removed[fault.File]); err != nil {
			return "", err
		}
		delete(removed, fault.File)
	}
	return d.reclaim(ctx, slices.Collect(maps.Keys(removed)))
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

// Unsettled reports whether a write id is open, or has aborted and may still have files.
func (d *Dir) Unsettled(w manifest.WriteID) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return inRanges(d.aborted, w) || slices.Contains(d.open, w)
}
