package syscat

import (
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
)

func TestTimelinesShareTheRoomForOlderCommits(t *testing.T) {
	var list eventList
	for _, c := range []struct{ kept, want int }{{7, 7}, {61_000, 61_000}, {200_000, 41_000}, {5000, 1000}, {7, 7}} {
		list.read = func(_ *catalog.Table, last int) ([]meta.Event, error) {
			return make([]meta.Event, min(last, c.kept)), nil
		}
		before := len(list.events)
		if err := list.add("", new(catalog.Table)); err != nil || len(list.events)-before != c.want {
			t.Errorf("of %d commits, %d are listed, want %d (%v)", c.kept, len(list.events)-before, c.want, err)
		}
	}
}
