package meta

import (
	"errors"
	"fmt"
	"strconv"

	"acidgate/sql/sqlerr"
)

// formatVersion is the layout of keys and values that this binary writes.
const formatVersion = 3

// A migration returns the batch that turns one format into the next. The batch
// and the new format number become durable together.
type migration func(*Store) (*Batch, error)

// migrations are keyed by the format that they start from.
var migrations = map[int]migration{
	// Format 2 only adds records and fields, which a reader of format 1 would overlook.
	1: func(s *Store) (*Batch, error) {
		b := new(Batch)
		return b, s.startHistories(b)
	},
	2: func(*Store) (*Batch, error) { return new(Batch), nil },
}

// checkFormat stamps a new store, brings an old one up to the wanted format,
// and refuses a newer one without writing to it.
func (s *Store) checkFormat(wanted int, steps map[int]migration) error {
	found, err := s.readFormat()
	if err != nil {
		return err
	}
	if found == 0 {
		return s.setFormat(new(Batch), wanted)
	}
	if found > wanted {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			"metadata directory %q has format version %d, and this release reads only up to version %d", s.dir, found, wanted).
			WithHint("Run the release that wrote it, or a later one.")
	}
	for found < wanted {
		// An interrupted write may itself be the migration.
		if err := s.finishStaged(); err != nil {
			return err
		}
		if found, err = s.readFormat(); err != nil || found == wanted {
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

// readFormat returns 0 for a store that holds nothing.
func (s *Store) readFormat() (int, error) {
	value, err := s.get(keyFormat.key())
	if err != nil {
		return 0, err
	}
	if value == nil {
		return 0, s.scan(nil, nil, false, func(_, _ []byte) error {
			return errors.New("it has no format version, so it is not this program's")
		})
	}
	found, err := strconv.Atoi(string(value))
	if err != nil || found < 1 {
		return 0, s.damaged(keyFormat.key(), fmt.Errorf("%q is not a format version", value))
	}
	return found, nil
}

func (s *Store) setFormat(b *Batch, version int) error {
	b.put(keyFormat.key(), []byte(strconv.Itoa(version)))
	return s.writeAll([]*Batch{b})
}
