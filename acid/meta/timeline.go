package meta

import (
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
)

// The actions and states in a timeline, as Hudi spells them.
const (
	DeltaCommitAction = "deltacommit"
	CompactionAction  = "compaction"

	Requested = "REQUESTED"
	Inflight  = "INFLIGHT"
	Completed = "COMPLETED"
)

// Event is one commit in a table's timeline. Formats 1 to 3 stored each as JSON.
type Event struct {
	Version      state.Version `json:"version"`
	Instant      time.Time     `json:"instant"`
	Operation    string        `json:"operation"`
	RowsInserted int64         `json:"rows_inserted"`
	RowsDeleted  int64         `json:"rows_deleted"`
	User         string        `json:"user"`
	Action       string        `json:"action"`
	// State is not stored, since only what has completed is.
	State string `json:"-"`
	// Compaction is the id of a compaction, or 0.
	Compaction int64 `json:"compaction,omitempty"`
}

// events visits a table's events from a version on, until visit returns errStop.
func (v *view) events(id catalog.ID, from state.Version, visit func(Event) error) error {
	pruned, err := v.number(spacePruned.of(id))
	if err != nil {
		return err
	}
	from = max(from, state.Version(pruned))
	return v.scan(spaceTimeline.of(id), spaceTimeline.numbered(id, int64(from)), true, func(_, value []byte) error {
		return visitEvents(value, from, visit)
	})
}

// lastEvents returns the last n, oldest first. It reads few others.
func (v *view) lastEvents(id catalog.ID, n int) (events []Event, err error) {
	prefix := spaceTimeline.of(id)
	for runs := 2; ; runs *= 4 {
		// The version in a run's key is its last, so this leaves out most of the first run.
		var from int64
		start := v.nthLast(prefix, runs)
		if start != nil {
			from, _ = parseNumber(start[len(prefix):])
		}
		events = events[:0]
		err := v.events(id, state.Version(from), func(e Event) error {
			events = append(events, e)
			return nil
		})
		if err != nil || start == nil || len(events) >= n {
			return events[max(len(events)-n, 0):], err
		}
	}
}

// LastEvents returns the last n events of a table's timeline, oldest first.
func (s *Store) LastEvents(id catalog.ID, n int) (events []Event, err error) {
	err = s.view(func(v *view) error {
		events, err = v.lastEvents(id, n)
		return err
	})
	return events, err
}

func (v *view) eventFrom(id catalog.ID, from state.Version) (first Event, err error) {
	err = v.events(id, from, func(e Event) error {
		first = e
		return errStop
	})
	return first, err
}

// EventFrom returns a table's first event from a version on, or the zero Event.
func (s *Store) EventFrom(id catalog.ID, from state.Version) (e Event, err error) {
	err = s.view(func(v *view) error {
		e, err = v.eventFrom(id, from)
		return err
	})
	return e, err
}

// FirstEvent returns the oldest event that is left in a table's timeline, or the zero Event.
func (s *Store) FirstEvent(id catalog.ID) (Event, error) { return s.EventFrom(id, 0) }

// LastEventBy returns the version of a table's last event, from low to high, that
// is not after an instant, or 0. It goes by microseconds, as clients see instants.
func (s *Store) LastEventBy(id catalog.ID, instant time.Time, low, high state.Version) (last state.Version, err error) {
	err = s.view(func(v *view) error {
		for low <= high {
			middle := low + (high-low)/2
			e, err := v.eventFrom(id, middle)
			switch {
			case err != nil:
				return err
			case e.Version == 0 || e.Version > high || e.Instant.Truncate(time.Microsecond).After(instant):
				high = middle - 1
			default:
				last, low = e.Version, e.Version+1
			}
		}
		return nil
	})
	return last, err
}

// PruneTimeline removes a table's events before a version, but for the last keep of all,
// with the next sync. First it tells forget the version of the first that stays.
func (s *Store) PruneTimeline(id catalog.ID, before state.Version, keep int, forget func(state.Version) error) error {
	var first state.Version
	passed := 0
	err := s.view(func(v *view) error {
		kept, err := v.lastEvents(id, keep)
		if err != nil || len(kept) < keep {
			return err
		}
		return v.events(id, 0, func(e Event) error {
			if e.Version > min(before, kept[0].Version) {
				return errStop
			}
			first, passed = e.Version, passed+1
			return nil
		})
	})
	if err != nil || passed < 2 {
		return err
	}
	if err := forget(first); err != nil {
		return err
	}
	return s.Defer(pruneTimeline{id, first})
}
