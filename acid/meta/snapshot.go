package meta

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
)

// FormatVersion is the newest format that this release reads, and the one that it exports.
const FormatVersion = formatVersion

// MaxChunkBytes bounds a chunk of exported records.
const MaxChunkBytes = txnBytes + maxKeyBytes + maxValueBytes

// unexported are the spaces that mean nothing outside their store. Any other
// is exported, so a new space is in every backup without being named here.
var unexported = []space{spaceLock, spaceStaged, keySwitch, spacePart}

// objectSpaces are those whose keys start with the id of a database or table.
var objectSpaces = []space{
	spaceDatabase, spaceTable, spaceRights, spaceDirectory, spacePartition, spaceFile, spaceObsolete,
	spaceSchema, spaceTimeline, spaceWrite, spaceSettled, spaceCompaction, spaceRetained, spaceOldest,
	spacePruned, spaceBuffer, spacePublication, spaceFlushed,
}

// Snapshot returns the store as it is between two entries, and after all that
// were handed over before the call. It refuses writes, and lasts until release.
func (s *Store) Snapshot(ctx context.Context) (_ *Store, release func(), err error) {
	// A store that cannot be written is the more in need of a backup.
	_ = s.Sync()
	for ctx.Err() == nil {
		before := s.recent.trimmed()
		frozen, release, err := s.db.keep()
		if err != nil {
			return nil, nil, err
		}
		if frozen.cover(s.recent, before) {
			return &Store{db: s.db, frozen: frozen, live: s, stopped: errors.New("a snapshot cannot be written")}, release, nil
		}
		release()
	}
	return nil, nil, context.Cause(ctx)
}

// Export passes on the records of a snapshot in chunks, which Import takes. It
// leaves out those of some databases and tables. use may not keep a chunk.
func (s *Store) Export(omitted map[catalog.ID]bool, use func(chunk []byte) error) error {
	var chunk []byte
	var cost int64
	var failure error
	err := s.scan(nil, nil, true, func(key, value []byte) error {
		if !exported(key, omitted) {
			return nil
		}
		o := op{key: key, value: value}
		if len(chunk) > 0 && cost+o.cost() > txnBytes {
			if failure = use(chunk); failure != nil {
				return errStop
			}
			chunk, cost = chunk[:0], 0
		}
		chunk, cost = appendOp(chunk, o), cost+o.cost()
		return nil
	})
	if err := errors.Join(err, failure); err != nil {
		return err
	}
	return use(chunk)
}

func exported(key []byte, omitted map[catalog.ID]bool) bool {
	holds := func(sp space) bool { return bytes.HasPrefix(key, sp.key()) }
	if i := slices.IndexFunc(objectSpaces, holds); i >= 0 {
		id, _, err := objectSpaces[i].split(key)
		return err != nil || !omitted[id]
	}
	return !slices.ContainsFunc(unexported, holds)
}

// Import makes a store in a new directory, from the chunks that fill passes to add.
func Import(dir string, fill func(add func(chunk []byte) error) error) error {
	s, err := lockStore(dir, Options{})
	if err != nil {
		return err
	}
	defer s.quit()
	if err := s.db.openBadger(); err != nil {
		return errors.Join(err, s.db.close())
	}
	s.db.seal.lineage = newLineage()
	err = fill(func(chunk []byte) error {
		ops, err := parseOps(chunk)
		if err != nil {
			return fmt.Errorf("could not read a chunk of records: %w", err)
		}
		for i := range ops {
			// A chunk has no removals.
			if ops[i].value == nil {
				ops[i].value = []byte{}
			}
		}
		if err := s.checkSpace(reserveBytes + 2*int64(len(chunk))); err != nil {
			return err
		}
		return s.write(ops)
	})
	return errors.Join(err, s.db.close())
}

// RecordedFiles returns all the files of a table that have a record, current or not, at one moment.
func (s *Store) RecordedFiles(id catalog.ID) (files []state.File, err error) {
	err = s.view(func(v *view) error {
		for _, sp := range []space{spaceFile, spaceObsolete, spaceRetained} {
			err := v.scan(sp.of(id), nil, true, func(_, value []byte) error {
				f, err := parseFile(value)
				files = append(files, f)
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return files, err
}
