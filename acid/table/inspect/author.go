package inspect

import (
	"context"
	"errors"
	"path"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/formats"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// Author is who wrote a file, as far as the file shows.
type Author int

// The authors. Each says more than those before it.
const (
	// NoData is for a marker or a checksum.
	NoData Author = iota
	// Unfinished is for a file with a name like ours and without a footer.
	Unfinished
	// Gateway is this one or any other.
	Gateway
	OtherSystem
)

// Content is the files of a Written.
type Content struct {
	Written
	Files []*manifest.File
}

// Content lists the files that w has now.
func (w Written) Content(ctx context.Context, store storage.Store) (Content, error) {
	c := Content{Written: w}
	if w.Dir {
		err := walkTree(ctx, store, w.Path, func(name string, e storage.Entry) bool {
			if !e.Dir {
				c.Files = append(c.Files, &manifest.File{Path: name, Size: e.Size})
			}
			return true
		})
		return c, err
	}
	r, err := store.Open(ctx, w.Path)
	if errors.Is(err, storage.ErrNotFound) {
		return c, nil
	} else if err != nil {
		return c, fileio.StoreError(err)
	}
	c.Files = []*manifest.File{{Path: w.Path, Size: r.Size()}}
	return c, fileio.StoreError(r.Close())
}

// Author returns the author that says the most among those of the files.
func (c Content) Author(ctx context.Context, store storage.Store) (most Author, _ error) {
	for _, f := range c.Files {
		a, err := AuthorOf(ctx, store, f)
		if err != nil {
			return most, err
		}
		most = max(most, a)
	}
	return most, nil
}

// AuthorOf reads a file's footer. A file that has gone has NoData.
func AuthorOf(ctx context.Context, store storage.Store, f *manifest.File) (Author, error) {
	name := path.Base(f.Path)
	parsed, _ := hive.ParseFileName(name)
	_, classic := hive.WriterOf(name)
	switch {
	case hive.Hidden(name):
		return NoData, nil
	case !classic && name != hive.BucketFileName(int(parsed.Bucket)):
		return OtherSystem, nil
	}
	author := OtherSystem
	err := fileio.WithSource(ctx, store, f, func(src *fileio.Source) error {
		footer, err := formats.ReadFooter(src, f.Size)
		if err == nil && len(footer.Fields) > 0 && footer.Fields[0].ID != 0 {
			author = Gateway
		}
		return err
	})
	switch {
	case sqlerr.Is(err, sqlerr.UndefinedFile):
		return NoData, nil
	case sqlerr.Is(err, sqlerr.DataCorrupted):
		return Unfinished, nil
	case sqlerr.Is(err, sqlerr.FeatureNotSupported), sqlerr.Is(err, sqlerr.ProgramLimitExceeded):
		return OtherSystem, nil
	}
	return author, err
}
