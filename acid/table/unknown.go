package table

// Writes that no entry of the file list accounts for.

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"acidgate/sql/sqlerr"
	"acidgate/storage"
	"acidgate/storage/orc"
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
func UnknownWrites(ctx context.Context, store storage.Store, files []*File, s Search) (unknown []Written, _ error) {
	known := pathsWith(files)
	err := walkTree(ctx, store, "", func(name string, e storage.Entry) bool {
		_, directory := parseDirectory(e.Name)
		_, inside := parseDirectory(path.Base(path.Dir(name)))
		_, ours := WriterOf(e.Name)
		_, bucket := parseFileName(e.Name)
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
func Unaccounted[W interface{ path() string }](written []W, files []*File) []W {
	known := pathsWith(files)
	return slices.DeleteFunc(written, func(w W) bool { return known[w.path()] })
}

func (w Written) path() string { return w.Path }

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
	Files []*File
}

// Content lists the files that w has now.
func (w Written) Content(ctx context.Context, store storage.Store) (Content, error) {
	c := Content{Written: w}
	if w.Dir {
		err := walkTree(ctx, store, w.Path, func(name string, e storage.Entry) bool {
			if !e.Dir {
				c.Files = append(c.Files, &File{Path: name, Size: e.Size})
			}
			return true
		})
		return c, err
	}
	r, err := store.Open(ctx, w.Path)
	if errors.Is(err, storage.ErrNotFound) {
		return c, nil
	} else if err != nil {
		return c, StoreError(err)
	}
	c.Files = []*File{{Path: w.Path, Size: r.Size()}}
	return c, StoreError(r.Close())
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
func AuthorOf(ctx context.Context, store storage.Store, f *File) (Author, error) {
	name := path.Base(f.Path)
	parsed, _ := parseFileName(name)
	_, classic := WriterOf(name)
	switch {
	case hidden(name):
		return NoData, nil
	case !classic && name != bucketFileName(int(parsed.bucket)):
		return OtherSystem, nil
	}
	author := OtherSystem
	err := withSource(ctx, store, f, func(src *source) error {
		footer, err := orc.ReadFooter(src, f.Size)
		if err != nil {
			return err
		}
		row, err := rowOf(footer.Schema, !isEventSchema(footer.Schema))
		if err == nil && len(row.Children) > 0 && row.Children[0].Attributes[columnIDAttribute] != "" {
			author = Gateway
		}
		return nil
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
func IsAsRecorded(ctx context.Context, store storage.Store, f *File) (bool, error) {
	err := withSource(ctx, store, f, func(src *source) error {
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

// Top returns the path of the base or delta that holds w, or else w's own.
func (w Written) Top() string {
	if _, inside := parseDirectory(path.Base(path.Dir(w.Path))); inside {
		return path.Dir(w.Path)
	}
	return w.Path
}

// Writer returns the write of ours that would have made w, or else 0.
func (w Written) Writer() WriteID {
	if id, ok := WriterOf(path.Base(w.Top())); ok {
		return id
	}
	return 0
}

// LastWriteID returns the highest write id that w is named for, or else 0.
func (w Written) LastWriteID() WriteID {
	if d, ok := parseDirectory(path.Base(w.Top())); ok {
		return min(d.high, maxAdoptedWriteID)
	}
	return min(w.Writer(), maxAdoptedWriteID)
}

// Staged reports whether w is a directory that a gateway fills before it publishes.
func (w Written) Staged() bool { return hidden(path.Base(w.Path)) }
