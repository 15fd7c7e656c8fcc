// Package tabledir owns the directories of tables: where each lies, who may
// write there, its write ids, and what in it waits for the cleaner.
//
// Directories never overlap, and one is not given to another table until it has
// been cleaned. Before any file is written, a durable record names the
// directory and covers the file's write id, so nothing that a crash leaves
// behind is unknown.
package tabledir

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/internal/tree"
	"acidgate/acid/meta"
	"acidgate/acid/secret"
	"acidgate/acid/state"
	"acidgate/storage"
)

// Registry is all table directories. It is safe for concurrent use.
type Registry struct {
	meta    *meta.Store
	stores  *storage.Registry
	secrets *secret.Box
	// server is the level above all catalogs.
	server access.Level
	// dataDir is absolute and free of symbolic links.
	dataDir string
	// instance tells the data directory from its copies.
	instance string
	now      func() time.Time
	latest   func() *state.State
	log      *zap.Logger
	notes    *notes
	work     chan struct{}
	holds    holds

	mu   sync.Mutex
	dirs map[catalog.ID]*Dir
	// places has each directory by its place; see Site.placeBy.
	places tree.Map[string, *Dir]
	dirty  map[*Dir]struct{}
}

// Config is what a Registry works with.
type Config struct {
	DataDir string
	Stores  *storage.Registry
	Meta    *meta.Store
	Secrets *secret.Box
	// Settings are the server's fs.* keys, in lower case.
	Settings map[string]string
	Now      func() time.Time
	// Latest returns the latest committed state. Load does not call it, and nor does a restore.
	Latest func() *state.State
	Log    *zap.Logger
}

// Load reads the directories' records. Write ids that were leased and did not
// commit count as aborted, and a directory whose table is not in the catalog
// as retired. It calls no store.
func Load(cfg Config, tables *catalog.Set) (*Registry, error) {
	m := cfg.Meta
	abs, err := filepath.Abs(cfg.DataDir)
	if err != nil {
		return nil, err
	}
	r := &Registry{
		meta: m, stores: cfg.Stores, secrets: cfg.Secrets, server: access.Level{Settings: cfg.Settings},
		dataDir: followLinks(abs), now: cfg.Now, latest: cfg.Latest, log: cfg.Log, work: make(chan struct{}, 1),
		dirs: map[catalog.ID]*Dir{}, dirty: map[*Dir]struct{}{},
	}
	if r.instance, err = instanceOf(r.dataDir); err != nil {
		return nil, err
	}
	if r.notes, err = loadNotes(r.dataDir, r.instance); err != nil {
		return nil, err
	}
	records, err := m.LoadDirectories()
	if err != nil {
		return nil, err
	}
	obsolete, err := m.LoadObsolete()
	if err != nil {
		return nil, err
	}
	histories, err := m.LoadHistories()
	if err != nil {
		return nil, err
	}
	for id, record := range records {
		site, err := r.siteAt(record.Location, access.Chain(record.Access))
		if err != nil {
			return nil, err
		}
		site.move, site.ownParent = record.Move, record.OwnParent
		if record.External {
			site.makeExternal()
		}
		d := r.add(id, site)
		d.load(record, histories[id], obsolete[id], tables.TableByID(id) == nil)
	}
	if err := r.loadPublications(); err != nil {
		return nil, err
	}
	if err := r.finishMoves(tables); err != nil {
		return nil, err
	}
	// The last change of settings may not have reached the records.
	var noted []string
	for _, d := range r.all() {
		d.settings.follow(d.settings.chainIn(tables))
		noted = append(noted, d.unsettledNotes()...)
	}
	if err := r.notes.keep(noted); err != nil {
		return nil, err
	}
	return r, r.loadHolds()
}

func (r *Registry) add(id catalog.ID, site *Site) *Dir {
	d := newDir(r, id, site)
	if r.dirs[id] = d; !site.external {
		r.places = r.places.With(site.place, d)
	}
	return d
}

func (r *Registry) all() []*Dir {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.dirs))
}

func (r *Registry) remove(at *placement) {
	r.mu.Lock()
	defer r.mu.Unlock()
	d := r.dirs[at.id]
	if d == nil {
		return
	}
	delete(r.dirs, d.id)
	delete(r.dirty, d)
	if place := d.site.Load().place; r.places.At(place) == d {
		r.places = r.places.Without(place)
	}
}

// Dir returns a table's directory, or nil if it has none.
func (r *Registry) Dir(id catalog.ID) *Dir {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.dirs[id]
}

// Dirty returns the directories that hold something for the cleaner, now or
// once older snapshots have ended.
func (r *Registry) Dirty() []*Dir {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.dirty))
}

// Work receives a value after Nudge.
func (r *Registry) Work() <-chan struct{} { return r.work }

// Nudge tells the cleaner to look again, if any directory is dirty.
func (r *Registry) Nudge() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.dirty) > 0 {
		select {
		case r.work <- struct{}{}:
		default:
		}
	}
}

// Close gives back the unused part of each lease, so that write ids go on
// without a gap. The records are written when the metadata store closes.
func (r *Registry) Close() error {
	r.stopExpiries()
	for _, d := range r.all() {
		d.History.stopAlarm()
		if err := d.WriteIDs.endLease(); err != nil {
			return err
		}
	}
	return nil
}
