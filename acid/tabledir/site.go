package tabledir

import (
	"context"
	"slices"
	"strings"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/table/fileio"
	"acidgate/storage"
)

// Site is a location, and the settings by which it is reached. The settings
// may change; the location never does. It is safe for concurrent use.
type Site struct {
	registry *Registry
	// location is as the catalog stores it, and at is that, parsed.
	location string
	at       storage.Location
	// shared says that it lies outside the data directory, if only by a link,
	// so that a copy of the data directory leads there too.
	shared bool
	// ownParent says that the directory above is a database's that the server named.
	ownParent bool
	// external says that it is an external table's, and then it is not shared.
	external bool
	// move is the catalog.Table.Move that stands for it.
	move catalog.ID
	// place is the site's key in the registry, and is guarded by its lock.
	place string

	// mu is never held while a store is called.
	mu    sync.Mutex
	chain access.Chain
	// store is nil until it is needed.
	store storage.Store
}

// siteAt returns the site at a stored location.
func (r *Registry) siteAt(location string, chain access.Chain) (*Site, error) {
	at, err := r.stores.Resolve(location)
	if err != nil {
		return nil, fileio.StoreError(err)
	}
	s := &Site{registry: r, location: location, at: at, chain: chain}
	s.place = s.placeBy(chain)
	s.shared = external(location) || !strings.HasPrefix(s.place, r.dataDir+"/")
	return s, nil
}

// by returns another site at the same location, with other settings.
func (s *Site) by(chain access.Chain) *Site {
	return &Site{registry: s.registry, location: s.location, at: s.at, chain: chain, place: s.placeBy(chain)}
}

func (s *Site) local() bool { return s.at.Scheme == storage.LocalScheme }

// Chain returns the settings of the table, its database and its catalog.
func (s *Site) Chain() access.Chain {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.chain
}

// resolve returns the settings that the store would be opened with.
func (s *Site) resolve(chain access.Chain) access.Level {
	if s.local() {
		return access.Level{}
	}
	return append(slices.Clip(chain), s.registry.server).Resolve(s.at.Host)
}

// volumeBy names the bucket or file system to which the settings would lead.
func (s *Site) volumeBy(chain access.Chain) string {
	if s.local() {
		return ""
	}
	return append(slices.Clip(chain), s.registry.server).Volume(s.at)
}

func (s *Site) volume() string { return s.volumeBy(s.Chain()) }

// Volume names the bucket or file system that has a table's directory. It is
// empty for local disk, and for a table without one.
func (r *Registry) Volume(id catalog.ID) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	d := r.dirs[id]
	if d == nil {
		return ""
	}
	s := d.site.Load()
	if s.local() {
		return ""
	}
	return strings.TrimSuffix(s.place, strings.TrimSuffix(s.at.Path, "/")+"/")
}

// placeBy spells the site so that two overlap exactly if one's place is a
// prefix of the other's. It ends in a slash.
func (s *Site) placeBy(chain access.Chain) string {
	if s.local() {
		return strings.TrimSuffix(followLinks(s.at.Path), "/") + "/"
	}
	return s.volumeBy(chain) + strings.TrimSuffix(s.at.Path, "/") + "/"
}

// setChain gives the site new settings, which its stores use from their next call.
func (s *Site) setChain(chain access.Chain) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := !s.resolve(s.chain).Same(s.resolve(chain))
	if s.chain = chain; !changed {
		return
	}
	store, ok := s.store.(storage.Reopener)
	if s.store = nil; !ok {
		return
	}
	// If either step fails, what is open keeps its keys, and the next call says why.
	if settings, err := s.settings(); err == nil {
		s.store, _ = store.Reopen(settings)
	}
}

// settings returns the resolved settings in the clear, under s.mu.
func (s *Site) settings() (_ map[string]string, err error) {
	resolved := s.resolve(s.chain)
	for key, sealed := range resolved.Secrets {
		if resolved.Settings[key], err = s.registry.secrets.Open(sealed); err != nil {
			return nil, err
		}
	}
	return resolved.Settings, nil
}

// Store returns the site's files, without calling the store.
func (s *Site) Store(ctx context.Context) (storage.Store, error) {
	store, err := s.current(ctx)
	if err != nil || s.local() {
		return store, err
	}
	return following{s, store}, nil
}

// current returns the store under the settings of this moment.
func (s *Site) current(ctx context.Context) (storage.Store, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store != nil {
		return s.store, nil
	}
	settings, err := s.settings()
	if err != nil {
		return nil, err
	}
	store, err := s.registry.stores.Open(ctx, s.location, settings)
	if err != nil {
		return nil, fileio.StoreError(err)
	}
	s.store = store
	return store, nil
}
