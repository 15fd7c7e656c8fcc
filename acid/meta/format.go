package meta

import (
	"fmt"
	"strconv"

	"acidgate/sql/sqlerr"
)

// formatVersion is the layout of keys and values that this binary writes.
const formatVersion = 4

// firstSealedFormat is the first in which each write stores the seal.
const firstSealedFormat = 3

// firstLoggedFormat is the first that has the log.
const firstLoggedFormat = 4

// A migration returns the batch that turns one format into the next. The batch
// and the new format number become durable together. It runs before the log is read.
type migration func(*Store) (*batch, error)

// migrations are keyed by the format that they start from.
var migrations = map[int]migration{
	// Format 2 only adds records and fields, which a reader of format 1 would overlook.
	1: func(s *Store) (*batch, error) {
		b := new(batch)
		return b, s.startHistories(b)
	},
	2: func(*Store) (*batch, error) { return new(batch), nil },
	// Positions go on from the number of writes, which is what the mark of format 3 has.
	3: func(s *Store) (*batch, error) {
		b := new(batch)
		b.put(keyPosition.key(), number(s.db.seal.writes))
		return b, s.migratePublications(b)
	},
}

// checkFormat stamps a new store, brings an old one up to the wanted format,
// and refuses a newer one without writing to it.
func (s *Store) checkFormat(wanted int, steps map[int]migration) error {
	found, err := s.readFormat(wanted)
	if err != nil {
		return err
	}
	if found == 0 {
		return s.setFormat(new(batch), wanted)
	}
	for found < wanted {
		// An interrupted write may itself be the migration.
		if err := s.finishStaged(); err != nil {
			return err
		}
		if found, err = s.readFormat(wanted); err != nil || found == wanted {
			return err
		}
		b, err := steps[found](s)
		if err == nil {
			err = s.setFormat(b, found+1)
		}
		if err != nil {
			return fmt.Errorf("could not migrate metadata from format version %d: %w", found, err)
		}
		found++
	}
	return nil
}

// readFormat returns 0 for a store that holds nothing, and refuses a format above newest.
// It goes without the digests, since the format says how those are made.
func (s *Store) readFormat(newest int) (found int, err error) {
	err = s.view(func(v *view) error {
		stored, err := s.db.lookUp(v.txn, keyFormat.key())
		if err != nil {
			return err
		}
		if stored.value == nil {
			return v.each(nil, nil, func(op) error { return s.db.damage("it has no format version, or is not this program's") })
		}
		if found, err = strconv.Atoi(string(stored.value)); err != nil || found < 1 {
			return s.db.unreadable(keyFormat.key(), fmt.Errorf("%q is not a format version", stored.value))
		}
		return nil
	})
	if err == nil && found > newest {
		err = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			"metadata directory %q has format version %d, and this release reads only up to version %d", s.db.dir, found, newest).
			WithHint("Run the release that wrote it, or a later one.")
	}
	return found, err
}

func (s *Store) setFormat(b *batch, version int) error {
	b.put(keyFormat.key(), []byte(strconv.Itoa(version)))
	return s.writeAtomically(b.ops)
}
