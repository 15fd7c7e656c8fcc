package meta

import (
	"encoding/json"

	"acidgate/acid/catalog"
)

const spaceCounter space = "counter/" // id

// Counter is the record of where a sequence stands.
type Counter struct {
	Sequence catalog.ID `json:"sequence"`
	// Last is the next value, or if Called the one before it.
	Last   int64 `json:"last"`
	Called bool  `json:"called"`
}

// Counters returns all the counters.
func (s *Store) Counters() (map[catalog.ID]Counter, error) {
	all := map[catalog.ID]Counter{}
	return all, s.scanSpace(spaceCounter, func(id catalog.ID, _, value []byte) error {
		var c Counter
		err := json.Unmarshal(value, &c)
		all[id] = c
		return err
	})
}
