package tabledir

import (
	"context"
	"sync/atomic"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/storage"
)

// placement is what all the parts of a Dir share: whose directory it is, where it
// lies now, and whether the cleaner has work there. It is safe for concurrent use.
type placement struct {
	registry *Registry
	id       catalog.ID
	site     atomic.Pointer[Site]
	spareOf  atomic.Uint64
	// retiredAt, once it is set, is the version from which the table does not exist.
	retiredAt atomic.Pointer[state.Version]

	// chores and marks, which counts the calls of mark, are under the registry's lock.
	chores chore
	marks  int
}

// chore is a set of reasons for the cleaner to visit a directory.
type chore uint8

const (
	tableRetired chore = 1 << iota
	abortedWrites
	obsoleteFiles
	expiredFiles
	foreignLook
	orphanDirectories
)

// mark says whether the directory has a chore, and keeps the registry's list true of it.
func (at *placement) mark(c chore, has bool) {
	r := at.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if at.chores, at.marks = at.chores&^c, at.marks+1; has {
		at.chores |= c
	}
	if d := r.dirs[at.id]; d == nil || d.placement != at {
		return
	} else if at.chores != 0 {
		r.dirty[d] = struct{}{}
	} else {
		delete(r.dirty, d)
	}
}

// offerRest returns a function that takes the directory out of the cleaner's rounds
// until the next mark. That does nothing if there has been one since this call.
func (at *placement) offerRest() func() {
	r := at.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	marks := at.marks
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if at.marks == marks && at.chores&expiredFiles == 0 {
			delete(r.dirty, r.dirs[at.id])
		}
	}
}

// retire comes after all else that the last commit does to the directory.
func (at *placement) retire(v state.Version) {
	at.retiredAt.Store(&v)
	at.mark(tableRetired, true)
}

func (at *placement) retired() bool { return at.retiredAt.Load() != nil }

// currentFiles returns the table's file list.
func (at *placement) currentFiles() (files []*manifest.File) {
	for _, p := range at.registry.latest().Tables.At(at.id).Partitions.All() {
		files = append(files, p.Files...)
	}
	return files
}

// recordedFiles returns all the files that have a record.
func (at *placement) recordedFiles() ([]*manifest.File, error) {
	recorded, err := at.registry.meta.RecordedFiles(at.id)
	return filesOf(recorded), err
}

func (at *placement) reportLeft(store storage.Store, count int) {
	if count > 0 {
		at.registry.log.Warn("left files that the metadata has no record of, where no table lies", zap.String("directory", store.URI("")), zap.Int("writes", count))
	}
}

// setAsideOwn hides what a gateway has written, and may or may not have committed.
func (at *placement) setAsideOwn(ctx context.Context, store storage.Store, contents []inspect.Content) error {
	uri, err := moveAside(ctx, store, pathsOf(contents))
	if uri != "" {
		at.registry.log.Warn("set aside files that the metadata has no record of", zap.String("directory", uri),
			zap.String("hint", "After a crash of the machine they are of writes that did not commit, and can be removed. If the metadata is an older copy, they hold later commits."))
	}
	return err
}

// Vet fails if a recorded location is one that no table could have been given.
func (at *placement) Vet() error {
	site := at.site.Load()
	_, err := at.registry.newSite(site.location, site.Chain())
	return err
}

// SpareOf returns the table whose target or former place this is, or 0.
func (at *placement) SpareOf() catalog.ID { return catalog.ID(at.spareOf.Load()) }

// ID returns the id of the directory's table.
func (at *placement) ID() catalog.ID { return at.id }

// Location is the directory's location, as the catalog stores it.
func (at *placement) Location() string { return at.site.Load().location }

// Store returns the directory's files. It follows changes of settings.
func (at *placement) Store(ctx context.Context) (storage.Store, error) {
	return at.site.Load().Store(ctx)
}
