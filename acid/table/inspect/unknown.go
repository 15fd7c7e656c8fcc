package inspect

// Writes that no entry of the file list accounts for.

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/formats"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// Search says where UnknownWrites looks, and for what.
type Search struct {
	// Partitions has it enter the directories of partitions, and Inside the
	// bases and deltas that are known.
	Partitions, Inside bool
	// Plain counts plain files under any writer's names, as a transactional table
	// has no use for new ones. Otherwise only names like ours count.
	Plain bool
}

// UnknownWrites returns the bases, deltas and data files in a table's directory
// that are none of some files, nor go with one.
func UnknownWrites(ctx context.Context, store storage.Store, files []*manifest.File, s Search) (unknown []Written, _ error) {
	known := pathsWith(files)
	err := walkTree(ctx, store, "", func(name string, e storage.Entry) bool {
		_, directory := hive.ParseDirectory(e.Name)
		_, inside := hive.ParseDirectory(path.Base(path.Dir(name)))
		_, ours := hive.WriterOf(e.Name)
		_, bucket := hive.ParseFileName(e.Name)
		switch {
		case ignored(e):
		case e.Dir && strings.Contains(e.Name, "="):
			return s.Partitions
		case known[name]:
			return s.Inside
		case e.Dir && directory, !e.Dir && (ours || bucket && inside || s.Plain && (bucket || strings.HasPrefix(e.Name, "part-"))):
			unknown = append(unknown, Written{name, e.Dir})
		}
		return false
	})
	return unknown, err
}

// Unaccounted returns those of some writes that are none of the files, nor go with one.
func Unaccounted[W interface{ path() string }](written []W, files []*manifest.File) []W {
	known := pathsWith(files)
	return slices.DeleteFunc(written, func(w W) bool { return known[w.path()] })
}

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

// IsAsRecorded reports whether a file is there, with its entry's size and first checksum.
func IsAsRecorded(ctx context.Context, store storage.Store, f *manifest.File) (bool, error) {
	err := fileio.WithSource(ctx, store, f, func(src *fileio.Source) error {
		first := make([]byte, min(1, f.Size))
		if n, err := src.ReadAt(first, 0); n < len(first) {
			return err
		}
		return nil
	})
	if sqlerr.Is(err, sqlerr.UndefinedFile) || sqlerr.Is(err, sqlerr.DataCorrupted) {
		return false, nil
	}
	return err == nil, err
}
