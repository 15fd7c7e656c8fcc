package meta

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// view runs a read, in the store's snapshot if it is one. The read must not wait for a checkpoint.
func (s *Store) view(read func(*view) error) error {
	if s.frozen != nil {
		return s.noteDamage(s.db.read(s.frozen, read))
	}
	for {
		before, current := s.recent.trimmed(), false
		err := s.db.read(nil, func(v *view) error {
			if current = v.cover(s.recent, before); !current {
				return nil
			}
			return read(v)
		})
		if current || err != nil {
			return s.noteDamage(err)
		}
	}
}

// get returns nil for a key that is not there.
func (s *Store) get(key []byte) (value []byte, err error) {
	err = s.view(func(v *view) error {
		value, err = v.get(key)
		return err
	})
	return value, err
}

func (s *Store) readNumber(key []byte) (n int64, err error) {
	err = s.view(func(v *view) error {
		n, err = v.number(key)
		return err
	})
	return n, err
}

// scan visits the keys with a prefix, from start if that is not nil. The
// visitor may keep the key, but not the value.
func (s *Store) scan(prefix, start []byte, values bool, visit func(key, value []byte) error) error {
	return s.view(func(v *view) error { return v.scan(prefix, start, values, visit) })
}

func (s *Store) scanKeys(prefix, start []byte, visit func(key []byte)) error {
	return s.scan(prefix, start, false, func(key, _ []byte) error {
		visit(key)
		return nil
	})
}

// scanSpace visits each record of a space, with the id and the rest of its key.
func (s *Store) scanSpace(sp space, visit func(id catalog.ID, rest, value []byte) error) error {
	return s.scan(sp.key(), nil, true, func(key, value []byte) error {
		id, rest, err := sp.split(key)
		if err != nil {
			return err
		}
		return visit(id, rest, value)
	})
}

func scanJSON[T any](s *Store, prefix []byte, visit func(*T)) error {
	return s.scan(prefix, nil, true, func(_, value []byte) error {
		record := new(T)
		if err := json.Unmarshal(value, record); err != nil {
			return err
		}
		visit(record)
		return nil
	})
}

// LoadState reads the state that the records describe. It reads no history.
func (s *Store) LoadState() (*state.State, error) {
	version, err := s.readNumber(keyVersion.key())
	if err != nil {
		return nil, err
	}
	var defs []catalog.Change
	partitions := map[catalog.ID]map[string][]state.File{}
	err = errors.Join(
		scanJSON(s, spaceCatalog.key(), func(c *catalogRecord) { defs = append(defs, catalog.Change{Catalog: (*catalog.Catalog)(c)}) }),
		scanJSON(s, spaceDatabase.key(), func(d *databaseRecord) { defs = append(defs, catalog.Change{Database: (*catalog.Database)(d)}) }),
		scanJSON(s, spaceTable.key(), func(t *tableRecord) { defs = append(defs, catalog.Change{Table: t.live()}) }),
		scanJSON(s, spaceRole.key(), func(r *roleRecord) { defs = append(defs, catalog.Change{Role: r.live()}) }),
		scanJSON(s, spaceRights.key(), func(r *rightsRecord) { defs = append(defs, catalog.Change{Rights: r.live()}) }),
		s.scanSpace(spacePartition, func(id catalog.ID, name, _ []byte) error {
			if partitions[id] == nil {
				partitions[id] = map[string][]state.File{}
			}
			partitions[id][string(name)] = nil
			return nil
		}),
		s.scanSpace(spaceFile, func(id catalog.ID, _, value []byte) error {
			f, err := parseFile(value)
			if err != nil {
				return err
			}
			files, ok := partitions[id][f.Partition]
			if !ok {
				return errors.New("its partition has no record")
			}
			partitions[id][f.Partition] = append(files, f)
			return nil
		}),
	)
	if err != nil {
		return nil, err
	}
	loaded := &state.State{Version: state.Version(version), Catalog: new(catalog.Set).Apply(defs...)}
	for id, byName := range partitions {
		var t state.Table
		for name, files := range byName {
			slices.SortStableFunc(files, func(a, b state.File) int { return cmp.Compare(a.Added, b.Added) })
			var p state.Partition
			for _, f := range files {
				p.Files, p.Added = append(p.Files, f.File), append(p.Added, f.Added)
			}
			t.Partitions = t.Partitions.With(name, p)
		}
		loaded.Tables = loaded.Tables.With(id, t)
	}
	return loaded, s.loadBuffers(loaded)
}

// LoadDirectories reads the record of every table directory. It takes the
// committed write ids out of Unsettled, so those that remain are aborted.
func (s *Store) LoadDirectories() (map[catalog.ID]Directory, error) {
	dirs := map[catalog.ID]Directory{}
	err := s.scanSpace(spaceDirectory, func(id catalog.ID, _, value []byte) error {
		var d Directory
		if err := json.Unmarshal(value, &d); err != nil {
			return err
		}
		var aborted []WriteRange
		for _, r := range d.Unsettled {
			gaps, err := s.uncommitted(id, r)
			if err != nil {
				return err
			}
			aborted = append(aborted, gaps...)
		}
		d.Unsettled = aborted
		dirs[id] = d
		return nil
	})
	return dirs, err
}

// uncommitted returns the parts of r that no commit has made valid.
func (s *Store) uncommitted(id catalog.ID, r WriteRange) ([]WriteRange, error) {
	var gaps []WriteRange
	next, prefix := r.First, spaceWrite.of(id)
	err := s.scan(prefix, spaceWrite.numbered(id, int64(r.First)), true, func(key, value []byte) error {
		valid, err := parseWrites(key[len(prefix):], value)
		switch {
		case err != nil:
			return err
		case valid.First > r.Last:
			return errStop
		case valid.First > next:
			gaps = append(gaps, WriteRange{next, valid.First - 1})
		}
		next = valid.Last + 1
		return nil
	})
	if next <= r.Last {
		gaps = append(gaps, WriteRange{next, r.Last})
	}
	return gaps, err
}

// Uncommitted returns the write ids of a table, up to highest, that no commit
// has made valid, but for aborted ones that have been swept and pruned.
func (s *Store) Uncommitted(id catalog.ID, highest manifest.WriteID) ([]WriteRange, error) {
	gaps, err := s.uncommitted(id, WriteRange{1, highest})
	if err != nil {
		return nil, err
	}
	settled, err := s.readNumber(spaceSettled.of(id))
	var left []WriteRange
	for _, r := range gaps {
		if r.First = max(r.First, manifest.WriteID(settled)+1); r.First <= r.Last {
			left = append(left, r)
		}
	}
	return left, err
}

// LoadObsolete reads the files that wait for the cleaner, by table.
func (s *Store) LoadObsolete() (map[catalog.ID][]state.File, error) {
	files := map[catalog.ID][]state.File{}
	err := s.scanSpace(spaceObsolete, func(id catalog.ID, _, value []byte) error {
		f, err := parseFile(value)
		files[id] = append(files[id], f)
		return err
	})
	return files, err
}
