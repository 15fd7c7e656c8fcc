package meta

// History.
//
// A table's files at a version are those whose records say that they were added
// by then, and not yet removed. The record of a file that has left the list is in
// one of two spaces. Obsolete ones are loaded at the start, for the cleaner.
// Retained ones are kept for the table's history, and read only on demand.

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
)

const (
	spaceRetained space = "retained/" // table, version of removal, path
	spaceOldest   space = "oldest/"   // table
)

// Definition is a table's definition from a version on.
type Definition struct {
	*catalog.Table
	Version state.Version
	// Instant is that of the commit. Format 1 did not record it.
	Instant time.Time
}

// Definitions returns all that a table has had, oldest first.
func (s *Store) Definitions(id catalog.ID) (all []Definition, err error) {
	prefix := spaceSchema.of(id)
	err = s.scan(prefix, nil, true, func(key, value []byte) error {
		version, err := parseNumber(key[len(prefix):])
		var r schemaRecord
		err = errors.Join(err, json.Unmarshal(value, &r))
		all = append(all, Definition{r.live(), state.Version(version), r.Committed})
		return err
	})
	return all, err
}

// PastFiles returns the files that left a table's list after a version, and have
// not been cleaned. wanted may be nil. It is asked before an entry is decoded.
func (s *Store) PastFiles(id catalog.ID, after state.Version, wanted func(added, removed state.Version) bool) (files []state.File, err error) {
	visit := func(_, value []byte) error {
		added, removed, err := parseLifetime(value)
		if err != nil || removed <= after || wanted != nil && !wanted(added, removed) {
			return err
		}
		f, err := parseFile(value)
		files = append(files, f)
		return err
	}
	// One view has each record once, although the cleaner moves them.
	err = s.view(func(v *view) error {
		if err := v.scan(spaceRetained.of(id), spaceRetained.numbered(id, int64(after)+1), true, visit); err != nil {
			return err
		}
		return v.scan(spaceObsolete.of(id), nil, true, visit)
	})
	return files, err
}

func parseLifetime(value []byte) (added, removed state.Version, err error) {
	if len(value) < 2*numberSize {
		return 0, 0, errShort
	}
	first, _ := parseNumber(value)
	second, _ := parseNumber(value[numberSize:])
	return state.Version(first), state.Version(second), nil
}

func retainedKey(id catalog.ID, f pastFileRecord) []byte {
	return append(spaceRetained.numbered(id, int64(f.Removed)), f.Entry.Path...)
}

// moveRecords writes an edit for each lot of files, so that commits get in between.
// It returns how many it has made durable.
func (s *Store) moveRecords(files []state.File, move func([]pastFileRecord) Edit) (moved int, err error) {
	const lotFiles = 512
	for lot := range slices.Chunk(files, lotFiles) {
		if err := s.Write(move(each(lot, recordOfPastFile))); err != nil {
			return moved, err
		}
		moved += len(lot)
	}
	return moved, nil
}

// Retain turns obsolete files into retained ones, and returns how many it has.
func (s *Store) Retain(id catalog.ID, files []state.File) (int, error) {
	return s.moveRecords(files, func(lot []pastFileRecord) Edit { return retainFiles{id, lot} })
}

// Release makes obsolete again the oldest retained files that were removed up to
// a version: about most of them, in whole commits. It returns them, and the
// version that removed the first that is left, or 0. Both hold after an error too.
func (s *Store) Release(id catalog.ID, from, upTo state.Version, most int) (files []state.File, next state.Version, err error) {
	err = s.scan(spaceRetained.of(id), spaceRetained.numbered(id, int64(from)), true, func(_, value []byte) error {
		f, err := parseFile(value)
		if err == nil && (f.Removed > upTo || len(files) >= most && f.Removed > files[len(files)-1].Removed) {
			next = f.Removed
			return errStop
		}
		files = append(files, f)
		return err
	})
	if err != nil {
		return nil, from, err
	}
	moved, err := s.moveRecords(files, func(lot []pastFileRecord) Edit { return releaseFiles{id, lot} })
	if moved < len(files) {
		next = files[moved].Removed
	}
	return files[:moved], next, err
}

// History says how far back a table's records go.
type History struct {
	// Oldest is the oldest version that can be read, or 0 if all can.
	Oldest state.Version
	// Retained is the version that removed the first retained file, or 0.
	Retained state.Version
}

// LoadHistories reads at most two records for each table.
func (s *Store) LoadHistories() (map[catalog.ID]History, error) {
	all := map[catalog.ID]History{}
	err := s.scanSpace(spaceOldest, func(id catalog.ID, _, value []byte) error {
		oldest, err := parseNumber(value)
		all[id] = History{Oldest: state.Version(oldest)}
		return err
	})
	for next, found := catalog.ID(0), true; found && err == nil; {
		found = false
		err = s.scan(spaceRetained.key(), spaceRetained.of(next), false, func(key, _ []byte) error {
			id, rest, err := spaceRetained.split(key)
			if err != nil {
				return err
			}
			removed, err := parseNumber(rest)
			if err != nil {
				return err
			}
			all[id], next, found = History{all[id].Oldest, state.Version(removed)}, id+1, true
			return errStop
		})
	}
	return all, err
}

// PartitionsBy returns those of a table's partitions that were created by a version.
func (s *Store) PartitionsBy(id catalog.ID, v state.Version) (names []string, err error) {
	prefix := spacePartition.of(id)
	err = s.scan(prefix, nil, true, func(key, value []byte) error {
		created, err := parseNumber(value)
		if state.Version(created) <= v {
			names = append(names, string(key[len(prefix):]))
		}
		return err
	})
	return names, err
}

// startHistories is a part of the migration from format 1, which did not record
// what had been cleaned. Only a table's last version is sure to be whole.
func (s *Store) startHistories(b *batch) error {
	return s.view(func(v *view) error {
		return v.scan(spaceTable.key(), nil, false, func(key, _ []byte) error {
			id, _, err := spaceTable.split(key)
			prefix := spaceTimeline.of(id)
			event := v.nthLast(prefix, 1)
			if err != nil || event == nil {
				return err
			}
			last, err := parseNumber(event[len(prefix):])
			SetOldest{id, state.Version(last)}.apply(b)
			return err
		})
	})
}
