package meta

import (
	"encoding/json"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"acidgate/acid/catalog"
)

// LastEvents returns the end of a table's timeline, oldest first. It reads no more than n events.
func (s *Store) LastEvents(id catalog.ID, n int) (events []Event, err error) {
	prefix := spaceTimeline.of(id)
	err = s.db.View(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{Prefix: prefix, Reverse: true})
		defer it.Close()
		for it.Seek(append(slices.Clone(prefix), 0xff)); it.Valid() && len(events) < n; it.Next() {
			e := Event{State: Completed}
			if err := it.Item().Value(func(value []byte) error { return json.Unmarshal(value, &e) }); err != nil {
				return s.damaged(it.Item().KeyCopy(nil), err)
			}
			events = append(events, e)
		}
		return nil
	})
	slices.Reverse(events)
	return events, err
}
