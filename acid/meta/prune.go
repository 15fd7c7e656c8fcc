package meta

import (
	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// pruneKeys is how many removals go into one batch.
const pruneKeys = 2048

// deferRemovals removes keys with the next sync.
func (s *Store) deferRemovals(keys [][]byte) error {
	for len(keys) > 0 && s.frozen == nil {
		b, n := new(Batch), min(len(keys), pruneKeys)
		for _, key := range keys[:n] {
			b.remove(key)
		}
		if err := s.Defer(b); err != nil {
			return err
		}
		keys = keys[n:]
	}
	return nil
}

// PruneWrites removes the records of write ids from first to last. From then on
// all up to last count as valid, so none may be open or have left a file behind.
// A directory record that has none of them unsettled must have gone before.
func (s *Store) PruneWrites(id catalog.ID, first, last manifest.WriteID) error {
	var keys [][]byte
	prefix := spaceWrite.of(id)
	err := s.scan(prefix, spaceWrite.numbered(id, int64(first)), false, func(key, _ []byte) error {
		n, err := parseNumber(key[len(prefix):])
		if err == nil && manifest.WriteID(n) > last {
			return errStop
		}
		keys = append(keys, key)
		return err
	})
	if err != nil {
		return err
	}
	b := new(Batch)
	b.put(spaceSettled.of(id), number(last))
	if err := s.Defer(b); err != nil {
		return err
	}
	return s.deferRemovals(keys)
}

// PruneTimeline removes a table's events before a version, but for the last keep
// of all. First it tells forget the version of the first that stays. Given what an
// earlier call returned, it does not pass over what that one removed.
func (s *Store) PruneTimeline(id catalog.ID, from, before state.Version, keep int, forget func(state.Version) error) (next state.Version, err error) {
	var keys [][]byte
	var versions []state.Version
	prefix := spaceTimeline.of(id)
	err = s.scan(prefix, spaceTimeline.numbered(id, int64(from)), false, func(key, _ []byte) error {
		v, err := parseNumber(key[len(prefix):])
		keys, versions = append(keys, key), append(versions, state.Version(v))
		if first := len(keys) - keep; err == nil && first >= 0 && versions[first] >= before {
			return errStop
		}
		return err
	})
	first := len(keys) - keep
	if first > 0 && versions[first] > before {
		first--
	}
	if err != nil || first <= 0 {
		return from, err
	}
	if err := forget(versions[first]); err != nil {
		return from, err
	}
	return versions[first], s.deferRemovals(keys[:first])
}

// FirstEvent returns the oldest event that is left in a table's timeline, or the
// zero Event.
func (s *Store) FirstEvent(id catalog.ID) (Event, error) { return s.EventFrom(id, 0) }

// dropSettled takes out of some ranges the write ids whose records are pruned.
func (s *Store) dropSettled(id catalog.ID, ranges []WriteRange) (left []WriteRange, err error) {
	settled, err := s.readNumber(space(spaceSettled.of(id)))
	for _, r := range ranges {
		if r.First = max(r.First, manifest.WriteID(settled)+1); r.First <= r.Last {
			left = append(left, r)
		}
	}
	return left, err
}
