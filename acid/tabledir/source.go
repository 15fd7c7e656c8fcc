package tabledir

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/table/fileio"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
	"acidgate/storage/s3"
)

// Source is a place from which rows are copied into a table. It is only read.
type Source struct {
	// Location is a file, a directory, or a pattern in its last part.
	Location string
	// Settings are the statement's fs.* keys.
	Settings catalog.Properties
	// Local refuses a location on a store.
	Local bool
}

// SourceFiles returns the files of a source, in a store. It passes over what
// Hive does, and enters only directories that are named as partitions.
//
// The table's settings, and those that it inherits from its database and
// catalog, are used only if they lead to the endpoint that has the table.
func (r *Registry) SourceFiles(ctx context.Context, src Source, t *catalog.Table, set catalog.Reader) (storage.Store, []storage.Entry, error) {
	whole, err := r.newSite(src.Location, nil)
	if err != nil {
		return nil, nil, err
	}
	switch {
	case src.Local && !whole.local():
		return nil, nil, sqlerr.New(sqlerr.InvalidParameterValue, "LOCAL names the server's disk, and %q is not on it", src.Location)
	case whole.local() && len(src.Settings) > 0:
		return nil, nil, sqlerr.New(sqlerr.InvalidParameterValue, "%q is on local disk, where fs.* properties have no meaning", src.Location)
	}
	// These settings are never stored, so they need no sealing.
	chain := access.Chain{{Settings: src.Settings}}
	if home, err := r.siteAt(t.Location, nil); err == nil && !home.local() && !whole.local() {
		inherited := access.Of(set, t)
		if extended := slices.Concat(chain, inherited); whole.endpointBy(extended) == home.endpointBy(inherited) {
			chain = extended
		}
	}
	dir, name := path.Split(whole.at.Path)
	if !whole.local() {
		dir = whole.at.Scheme + "://" + whole.at.Host + dir
	}
	parent, err := r.siteAt(dir, chain)
	if err != nil {
		return nil, nil, err
	}
	store, err := parent.current(ctx)
	if err != nil {
		return nil, nil, err
	}
	files, err := findFiles(ctx, store, name)
	switch {
	case err != nil:
		return nil, nil, fileio.StoreError(err)
	case len(files) == 0:
		return nil, nil, sqlerr.New(sqlerr.UndefinedFile, "there is no file to load at %q", store.URI(name)).
			WithHint("The path is the server's. To load a file of the client's, use the command gateway load.")
	}
	return store, files, nil
}

// endpointBy names the server to which the settings would be sent.
func (s *Site) endpointBy(chain access.Chain) string {
	if slices.Contains(s3.Schemes, s.at.Scheme) {
		if endpoint, err := s3.Endpoint(s.at, s.resolve(chain).Settings); err == nil {
			return endpoint
		}
	}
	return s.volumeBy(chain)
}

// findFiles takes a name in the store's root, which is "" for the root itself.
func findFiles(ctx context.Context, store storage.Store, name string) ([]storage.Entry, error) {
	if name != "" {
		file, err := store.Open(ctx, name)
		if err == nil {
			return []storage.Entry{{Name: name, Size: file.Size()}}, file.Close()
		}
		if !errors.Is(err, storage.ErrNotFound) {
			return nil, err
		}
	}
	files, err := filesIn(ctx, store, name, "")
	if err == nil && len(files) == 0 && strings.ContainsAny(name, "*?[") {
		return filesIn(ctx, store, "", name)
	}
	return files, err
}

func filesIn(ctx context.Context, store storage.Store, dir, pattern string) (files []storage.Entry, _ error) {
	entries, err := store.List(ctx, dir)
	for _, e := range entries {
		matches, _ := path.Match(pattern, e.Name)
		switch full := path.Join(dir, e.Name); {
		case strings.HasPrefix(e.Name, "_"), strings.HasPrefix(e.Name, "."), pattern != "" && !matches:
		case !e.Dir:
			files = append(files, storage.Entry{Name: full, Size: e.Size})
		case !matches && !strings.Contains(e.Name, "="):
			return nil, sqlerr.New(sqlerr.WrongObjectType, "%q is a directory, and is not named as a partition", store.URI(full)).
				WithHint("Name the files to load. A transactional table's directory is taken in with 'adopt'='true'.")
		default:
			within, err := filesIn(ctx, store, full, "")
			if err != nil {
				return nil, err
			}
			files = append(files, within...)
		}
	}
	return files, err
}
