package tabledir

import (
	"context"
	"path"
	"strings"
	"sync/atomic"

	"acidgate/acid/catalog"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// ClassicFiles notices that a metastore client has removed files of a classic table.
type ClassicFiles struct {
	// exposed says that a client has been told where the table lies, and
	// confirmed that all its files have been found since the start.
	exposed, confirmed atomic.Bool
}

// Expose says that a metastore client has been told where a classic table lies.
func (c *ClassicFiles) Expose() { c.exposed.Store(true) }

// Confirm fails if a client has removed one of the files of a classic table without
// partitions, as Trino's DELETE does without a word. The cache would go on giving its rows.
func (c *ClassicFiles) Confirm(ctx context.Context, store storage.Store, t *catalog.Table, files []*manifest.File) error {
	if len(files) == 0 || c.confirmed.Load() && !c.exposed.Load() {
		return nil
	}
	if f, err := firstMissing(ctx, store, files); err != nil {
		return err
	} else if f != nil {
		return fileio.Missing(sqlerr.New(sqlerr.UndefinedFile, "file %q of table %q has been removed", store.URI(f.Path), t.Name))
	}
	c.confirmed.Store(true)
	return nil
}

// firstMissing returns one of some files that a listing does not find, or nil.
func firstMissing(ctx context.Context, store storage.Store, files []*manifest.File) (_ *manifest.File, err error) {
	listed := map[string]map[string]bool{}
	for _, f := range files {
		dir, _ := path.Split(f.Path)
		if listed[dir] == nil {
			if listed[dir], err = inspect.PlainFiles(ctx, store, strings.TrimSuffix(dir, "/")); err != nil {
				return nil, err
			}
		}
		if !listed[dir][f.Path] {
			return f, nil
		}
	}
	return nil, nil
}
