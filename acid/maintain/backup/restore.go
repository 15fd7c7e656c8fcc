package backup

// A restore has these steps:
//
//  1. The archive is verified, and the data directory locked.
//  2. The records go into a metadata directory of another name.
//  3. Each table is given a fate, and the files at its place are verified.
//  4. A file marks the data directory as unfinished, so that no server opens it.
//  5. At each place, all but the sound files are set aside, and what is then
//     missing comes from the archive.
//  6. The new metadata takes the place of the old, and that file is removed.
//
// Before step 4 a failure leaves no trace. Another run after one starts over, and
// finds the work of step 5 done as far as it got.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/secret"
	"acidgate/acid/state"
	"acidgate/acid/tabledir"
	"acidgate/storage"
)

// Options say where and how to restore.
type Options struct {
	DataDir string
	// TakeOver claims the locations that another data directory last wrote.
	TakeOver bool
	// AllowMissing goes on without files that are neither in the backup nor at their places.
	AllowMissing bool

	// Stores, StoreSettings and SecretKey are the server's.
	Stores        map[string]storage.Opener
	StoreSettings map[string]string
	SecretKey     string
	// Say is told what the operator should know, a sentence at a time.
	Say func(format string, args ...any)
}

type restorer struct {
	Options
	archive  io.ReaderAt
	manifest *Manifest
	target   *target
	meta     *meta.Store
	dirs     *tabledir.Registry
	catalog  *catalog.Set
	version  state.Version
	places   map[catalog.ID]*place
	// unreachable has the failure of each volume that did not answer.
	unreachable map[string]error
}

// Restore makes a data directory hold the version that an archive has.
func Restore(ctx context.Context, archive io.ReaderAt, opts Options) (_ *Manifest, err error) {
	r := &restorer{Options: opts, archive: archive, places: map[catalog.ID]*place{}, unreachable: map[string]error{}}
	if r.manifest, err = r.read(ctx, visitor{}); err != nil {
		return nil, err
	}
	if r.target, err = lockTarget(opts.DataDir); err != nil {
		return nil, err
	}
	defer r.target.close()
	if err := r.openMetadata(ctx); err != nil {
		return nil, err
	}
	if err = r.load(); err == nil && r.version != r.manifest.Version {
		err = damaged(fmt.Errorf("it should have version %d, and has %d", r.manifest.Version, r.version))
	}
	if err == nil {
		err = r.restoreTables(ctx, r.target.begin)
	}
	if err := errors.Join(err, r.meta.Close()); err != nil {
		if r.target.begun {
			err = fmt.Errorf("%w; no server can use the data directory until gateway restore has been run again", err)
		}
		return nil, err
	}
	former, err := r.target.finish(time.Now())
	if former != "" {
		r.Say("The former metadata is now in %q.", former)
	}
	return r.manifest, err
}

func (r *restorer) read(ctx context.Context, visit visitor) (*Manifest, error) {
	return read(ctx, io.NewSectionReader(r.archive, 0, math.MaxInt64), visit)
}

func (r *restorer) openMetadata(ctx context.Context) error {
	dir := r.target.path(stagedMeta)
	err := meta.Import(dir, func(add func([]byte) error) error {
		_, err := r.read(ctx, visitor{records: add, file: func(catalog.ID, string, io.Reader) error { return errEnough }})
		if errors.Is(err, errEnough) {
			return nil
		}
		return err
	})
	if err == nil {
		r.meta, err = meta.Open(dir, meta.Options{})
	}
	return err
}

// restoreTables calls begin before it changes any table's directory.
func (r *restorer) restoreTables(ctx context.Context, begin func() error) error {
	defer r.dirs.Close() //nolint:errcheck // It has leased nothing.
	retired, err := r.dirs.ForgetRetired()
	if err != nil {
		return err
	}
	if err := r.survey(ctx); err != nil {
		return err
	}
	if err := errors.Join(r.abortClients(), r.renewHold()); err != nil {
		return err
	}
	if err := begin(); err != nil {
		return err
	}
	if err := r.fill(ctx); err != nil {
		return err
	}
	r.reportUnused(ctx, retired)
	return nil
}

func (r *restorer) load() error {
	loaded := r.meta.Head()
	r.catalog, r.version = loaded.Catalog, loaded.Version
	stores, err := storage.NewRegistry(r.DataDir, r.Stores)
	if err != nil {
		return err
	}
	r.dirs, err = tabledir.Load(tabledir.Config{
		DataDir: r.DataDir, Stores: stores, Meta: r.meta, Secrets: secret.NewBox(r.DataDir, r.SecretKey), Settings: r.StoreSettings, Now: time.Now,
	}, r.catalog)
	if err == nil && r.manifest.Secrets && (r.dirs.CheckSecrets() != nil || r.SecretKey == "" && !exists(filepath.Join(r.DataDir, secret.KeyFile))) {
		r.Say("The backup has encrypted secrets, and their key is not in it. Put the original %s in the data directory, or set %s, or else set the secrets again with ALTER.",
			secret.KeyFile, secret.Variable)
	}
	return err
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// survey finds the place of each table, and fails if files would be missing there.
func (r *restorer) survey(ctx context.Context) error {
	const maxListed = 20
	var lost []string
	for _, t := range r.catalog.StoredTables() {
		if t.External {
			continue
		}
		p, err := r.place(ctx, t)
		if err != nil {
			return fmt.Errorf("table %q: %w", r.catalog.FullName(t), err)
		}
		r.places[t.ID] = p
		for _, fault := range p.lost {
			lost = append(lost, fmt.Sprintf("\n  %s: %v", p.name, fault.Err))
		}
	}
	list := strings.Join(lost[:min(len(lost), maxListed)], "")
	switch {
	case len(lost) == 0:
	case r.AllowMissing:
		r.Say("Going on without %d file(s); gateway check lists them all.%s", len(lost), list)
	default:
		return fmt.Errorf("the backup has no data, and %d file(s) that it names are missing or damaged, so nothing was restored:%s\n"+
			"Bring the files back, or use a backup taken --with-data, or restore the rest with --allow-missing", len(lost), list)
	}
	return nil
}

// abortClients ends the transactions that metastore clients had open.
func (r *restorer) abortClients() error {
	records, err := r.meta.LoadOutside()
	for _, o := range records {
		if err == nil && o.Ended.IsZero() {
			o.Ended, o.Aborted, o.Locks = time.Now().UTC(), "the server was restored from a backup", nil
			err = r.meta.Write(meta.PutOutside{Txn: o})
		}
	}
	return err
}

// renewHold keeps the backup good for another restore, for as long as was promised.
func (r *restorer) renewHold() error {
	if time.Now().Before(r.manifest.Expires) {
		return r.meta.Write(meta.PutHold{Hold: &r.manifest.Hold})
	}
	return nil
}

func (r *restorer) fill(ctx context.Context) error {
	ids := slices.Sorted(maps.Keys(r.places))
	for _, id := range ids {
		if err := r.places[id].clear(ctx, r.Say); err != nil {
			return err
		}
	}
	if r.manifest.WithData {
		_, err := r.read(ctx, visitor{file: func(id catalog.ID, path string, content io.Reader) error {
			if r.places[id] == nil {
				return damaged(fmt.Errorf("it has a file of table %d, and no such table", id))
			}
			return r.places[id].extract(ctx, path, content)
		}})
		if err != nil {
			return err
		}
	}
	for _, id := range ids {
		if err := r.places[id].confirm(ctx); err != nil {
			return err
		}
	}
	return nil
}

// reportUnused names the directories that now belong to no table.
func (r *restorer) reportUnused(ctx context.Context, retired []string) {
	unused := slices.DeleteFunc(retired, func(location string) bool { return filepath.IsAbs(location) && !exists(location) })
	unused = append(unused, r.dirs.Unused(ctx, r.catalog, r.TakeOver)...)
	for _, location := range slices.Compact(slices.Sorted(slices.Values(unused))) {
		r.Say("%q belongs to no table of the backup, and is left as it is.", location)
	}
}
