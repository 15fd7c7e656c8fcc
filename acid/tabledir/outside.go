package tabledir

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// ValidWriteIDs returns the write ids by which a reader that lists the directory
// sees exactly the state that latest returns, once its buffer has been flushed.
//
// The watermark is never the id of a buffered write that the state lacks, so no
// later flush makes a range across it. Trino would read all of such a range.
func (d *Dir) ValidWriteIDs(latest func() *state.State) manifest.ValidWriteIDs {
	d.mu.Lock()
	valid := manifest.ValidWriteIDs{Open: slices.Clone(d.open)}
	for _, r := range d.aborted {
		for w := r.First; w <= r.Last; w++ {
			valid.Aborted = append(valid.Aborted, w)
		}
	}
	data := latest().Tables.At(d.id)
	valid.HighWatermark = max(d.lastDirect(), data.Buffer.Last())
	var unseen []manifest.WriteID
	for _, w := range d.unseen {
		if data.Buffer.Last() < w && w < valid.HighWatermark {
			unseen = append(unseen, w)
		}
	}
	d.mu.Unlock()
	valid.Open = slices.Sorted(slices.Values(append(valid.Open, unseen...)))
	// An id stays open for a moment after its commit is visible, and by then a
	// later commit may have built on it. Nothing can replace its files meanwhile.
	for _, p := range data.Partitions.All() {
		for _, f := range p.Files {
			if len(valid.Open) == 0 {
				return valid
			}
			if i, open := slices.BinarySearch(valid.Open, f.MaxWriteID); open {
				valid.Open = slices.Delete(valid.Open, i, i+1)
			}
		}
	}
	return valid
}

// Unswept reports whether writes that aborted may have left files.
func (d *Dir) Unswept() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.aborted) > 0
}

// ByClient says that the files of a write id are a metastore client's, and whether
// more may come. Until it says that none will, they never count as foreign.
func (d *Dir) ByClient(w manifest.WriteID, writing bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clients[w] = writing
}

// Reopen takes back a write id that Load has counted as aborted, since its
// transaction goes on. It comes before the cleaner starts.
func (d *Dir) Reopen(w manifest.WriteID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var aborted []meta.WriteRange
	for _, r := range d.aborted {
		for _, part := range []meta.WriteRange{{First: r.First, Last: min(r.Last, w-1)}, {First: max(r.First, w+1), Last: r.Last}} {
			if part.First <= part.Last {
				aborted = append(aborted, part)
			}
		}
	}
	d.aborted, d.open = aborted, append(d.open, w)
	slices.Sort(d.open)
	d.review()
}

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

// Expose says that a metastore client has been told where a classic table lies.
func (d *Dir) Expose() { d.exposed.Store(true) }

// Confirm fails if a client has removed one of the files of a classic table without
// partitions, as Trino's DELETE does without a word. The cache would go on giving its rows.
func (d *Dir) Confirm(ctx context.Context, store storage.Store, t *catalog.Table, files []*manifest.File) error {
	if len(files) == 0 || d.confirmed.Load() && !d.exposed.Load() {
		return nil
	}
	if f, err := firstMissing(ctx, store, files); err != nil {
		return err
	} else if f != nil {
		return fileio.Missing(sqlerr.New(sqlerr.UndefinedFile, "file %q of table %q has been removed", store.URI(f.Path), t.Name))
	}
	d.confirmed.Store(true)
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

// Regain gives a classic table's directory a new token, if a client has removed the old
// one along with the table's files. It fails if it may be their disk that is gone.
func (d *Dir) Regain(ctx context.Context) error {
	if err := d.checkPresent(); err != nil {
		return err
	}
	if !d.site.Load().shared || d.Foreign() {
		return nil
	}
	return d.withToken(ctx, func(ctx context.Context) error {
		store, err := d.Store(ctx)
		if err != nil {
			return err
		}
		if token, err := anyToken(ctx, store); token != "" || err != nil {
			return err
		}
		if err := d.checkMount(); err != nil {
			return err
		}
		return d.renewToken(ctx, store, "")
	})
}
