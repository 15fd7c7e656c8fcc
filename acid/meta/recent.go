package meta

import (
	"encoding/json"

	"acidgate/acid/catalog"
)

// LastEvents returns the last n events of a table's timeline, oldest first. It decodes no others.
func (s *Store) LastEvents(id catalog.ID, n int) (events []Event, err error) {
	prefix := spaceTimeline.of(id)
	err = s.view(func(v *view) error {
		return v.scan(prefix, v.nthLast(prefix, n), true, func(_, value []byte) error {
			e := Event{State: Completed}
			err := json.Unmarshal(value, &e)
			events = append(events, e)
			return err
		})
	})
	return events[max(len(events)-n, 0):], err
}
