package inspect

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"acidgate/acid/catalog"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// ListFiles finds a table's files as Hive does: by listing its directories and
// choosing among them by name. Scan them with the same valid write ids. Every
// compactor's transaction is taken to have committed.
func ListFiles(ctx context.Context, store storage.Store, t *catalog.Table, valid manifest.ValidWriteIDs) ([]*manifest.File, error) {
	l := &lister{store: store, table: t, valid: &valid, match: matchLoosely}
	var files []*manifest.File
	err := l.walk(ctx, "", t.PartitionColumns, func(name string, entries []storage.Entry) error {
		c, err := l.choose(ctx, name, entries)
		if err != nil {
			return err
		}
		for _, d := range c.chosen {
			found, err := l.filesOf(ctx, name, d)
			if err != nil {
				return err
			}
			files = append(files, found...)
		}
		return nil
	})
	return files, fileio.StoreError(err)
}

type lister struct {
	store storage.Store
	table *catalog.Table
	valid *manifest.ValidWriteIDs
	// match gives a file's Fields, from its data columns.
	match func(t *catalog.Table, row []format.Field) (map[catalog.ColumnID]int, error)
}

// listed is a base or delta, with its name as it was found, or a partition's
// original files, with no name.
type listed struct {
	hive.Directory
	name string
	// entries are nil until they are needed.
	entries []storage.Entry
}

// choice is the directories of a partition that a reader takes, and the others.
type choice struct{ chosen, passed []*listed }

func (l *lister) misplaced(dir, name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.DataCorrupted, "%q does not belong in the directory of table %q", l.store.URI(path.Join(dir, name)), l.table.Name)
}

// checkNames fails for a path that a file list cannot hold.
func (l *lister) checkNames(paths ...string) error {
	for _, name := range paths {
		if !utf8.ValidString(name) {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, "the name of file %q in table %q is not valid UTF-8", l.store.URI(name), l.table.Name).
				WithHint("Rename it, or move it out of the table's directory.")
		}
	}
	return nil
}

// walk visits the partitions that lie that many levels below a directory.
func (l *lister) walk(ctx context.Context, dir string, levels int, visit func(name string, entries []storage.Entry) error) error {
	entries, err := l.store.List(ctx, dir)
	if err != nil {
		return err
	}
	if levels == 0 {
		if _, err := hive.ParsePartition(l.table, dir); err != nil {
			return err
		}
		return visit(dir, entries)
	}
	for _, e := range entries {
		if ignored(e) {
			continue
		}
		if !e.Dir || !strings.Contains(e.Name, "=") {
			return l.misplaced(dir, e.Name).WithDetail("Only the directories of partitions, named %s=value, can lie there.",
				l.table.Columns[len(l.table.Columns)-levels].Name)
		}
		if err := l.walk(ctx, path.Join(dir, e.Name), levels-1, visit); err != nil {
			return err
		}
	}
	return nil
}

// sortOut parses the entries of a partition's directory.
func (l *lister) sortOut(partition string, entries []storage.Entry) (originals *listed, bases, deltas []*listed, err error) {
	originals = &listed{Directory: hive.Directory{Kind: manifest.Original, Statement: hive.NoStatement}, entries: []storage.Entry{}}
	for _, e := range entries {
		switch d, ok := hive.ParseDirectory(e.Name); {
		case !e.Dir:
			originals.entries = append(originals.entries, e)
		case hive.Hidden(e.Name):
		case !ok && strings.Contains(e.Name, "="):
			return nil, nil, nil, l.misplaced(partition, e.Name).WithHint("It looks like a partition. Check PARTITIONED BY.")
		case !ok:
			return nil, nil, nil, l.misplaced(partition, e.Name)
		case !l.table.Transactional:
			return nil, nil, nil, l.misplaced(partition, e.Name).WithDetail("It is part of a transactional table.").
				WithHint("Take that over with 'transactional'='true' and 'adopt'='true', and without EXTERNAL.")
		case d.Kind == manifest.Base:
			bases = append(bases, &listed{Directory: d, name: e.Name})
		default:
			deltas = append(deltas, &listed{Directory: d, name: e.Name})
		}
	}
	return originals, bases, deltas, nil
}

// choose chooses among the entries of a partition's directory. The first that it
// takes is a base, or else the original files.
func (l *lister) choose(ctx context.Context, partition string, entries []storage.Entry) (c choice, err error) {
	originals, bases, deltas, err := l.sortOut(partition, entries)
	if err != nil {
		return c, err
	}
	base, err := l.chooseBase(ctx, partition, bases)
	if err != nil {
		return c, err
	}
	base = cmp.Or(base, originals)
	c.chosen = append([]*listed{base}, chooseDeltas(deltas, max(0, base.High), l.valid)...)
	taken := map[*listed]bool{}
	for _, d := range c.chosen {
		taken[d] = true
	}
	c.passed = slices.DeleteFunc(slices.Concat([]*listed{originals}, bases, deltas), func(d *listed) bool { return taken[d] })
	return c, nil
}

func (l *lister) entriesOf(ctx context.Context, partition string, d *listed) (_ []storage.Entry, err error) {
	if d.entries == nil {
		d.entries, err = l.store.List(ctx, path.Join(partition, d.name))
	}
	return d.entries, err
}

// compacted reports whether a compaction made a directory. Hive 4 also gives
// the marker to the base of a TRUNCATE or DROP PARTITION, with another content.
func (l *lister) compacted(ctx context.Context, partition string, d *listed) (bool, error) {
	if d.Kind != manifest.Base || d.Compactor != 0 || d.High == math.MinInt64 {
		return d.Kind != manifest.Original && d.Statement == hive.NoStatement, nil
	}
	entries, err := l.entriesOf(ctx, partition, d)
	i := slices.IndexFunc(entries, func(e storage.Entry) bool { return e.Name == hive.CompactionMarker })
	if err != nil || i < 0 {
		return false, err
	}
	const maxMarkerBytes = 1 << 10
	var content []byte
	marker := &manifest.File{Path: path.Join(partition, d.name, hive.CompactionMarker), Size: min(entries[i].Size, maxMarkerBytes), Streaming: true}
	err = fileio.ReadThrough(ctx, l.store, marker, func(piece []byte) error {
		content = append(content, piece...)
		return nil
	})
	return !bytes.Contains(content, []byte(`"truncated"`)) && !bytes.Contains(content, []byte(`"dropped"`)), err
}

// chooseBase returns the highest valid base, or nil.
func (l *lister) chooseBase(ctx context.Context, partition string, bases []*listed) (*listed, error) {
	slices.SortFunc(bases, func(a, b *listed) int {
		return cmp.Or(cmp.Compare(b.High, a.High), cmp.Compare(b.Compactor, a.Compactor))
	})
	// Overwrites that have not committed hide nothing, but a compaction, or a
	// write above the watermark, may have had older files cleaned away.
	tooNew := false
	for _, b := range bases {
		compacted, err := l.compacted(ctx, partition, b)
		if err != nil {
			return nil, err
		}
		valid := l.valid.Has(b.High)
		if compacted {
			valid = b.High <= l.valid.HighWatermark && !slices.ContainsFunc(l.valid.Open, func(w manifest.WriteID) bool { return w <= b.High })
		}
		if valid || b.High == math.MinInt64 {
			return b, nil
		}
		tooNew = tooNew || compacted || b.High > l.valid.HighWatermark
	}
	if tooNew {
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "not enough history in %q: every base is newer than the snapshot", l.store.URI(partition))
	}
	return nil, nil
}

// chooseDeltas returns the deltas that cover the valid writes above a base.
func chooseDeltas(deltas []*listed, cursor manifest.WriteID, valid *manifest.ValidWriteIDs) (chosen []*listed) {
	slices.SortFunc(deltas, func(a, b *listed) int {
		return cmp.Or(cmp.Compare(a.Low, b.Low), cmp.Compare(b.High, a.High), cmp.Compare(a.Statement, b.Statement),
			cmp.Compare(b.Compactor, a.Compactor), cmp.Compare(a.name, b.name))
	})
	last := hive.Directory{Statement: hive.NoStatement}
	for _, d := range deltas {
		twin := last
		twin.Kind = d.Kind
		switch {
		case valid.Count(d.Low, d.High) == 0:
		case d.High > cursor && valid.Count(cursor+1, d.High) > 0,
			d.High == cursor && last.Statement != hive.NoStatement,
			len(chosen) > 0 && d.Directory == twin:
			chosen, last, cursor = append(chosen, d), d.Directory, d.High
		}
	}
	return chosen
}
