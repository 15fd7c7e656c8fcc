package meta

import (
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
)

const spaceHold space = "hold/" // id

// Hold is the record of a backup whose files the cleaner must leave.
type Hold struct {
	ID       catalog.ID    `json:"id"`
	Version  state.Version `json:"version"`
	User     string        `json:"user"`
	WithData bool          `json:"with_data"`
	Started  time.Time     `json:"started"`
	Expires  time.Time     `json:"expires"`
	// Tables has those that own their files.
	Tables map[catalog.ID]HeldTable `json:"tables"`
}

// HeldTable is what a backup names of one table: the files of its versions from
// Since to the backup's, at the place that Move stands for.
type HeldTable struct {
	Since state.Version `json:"since"`
	Move  catalog.ID    `json:"move,omitempty"`
}

// Names reports whether the backup needs a file of a table.
func (h *Hold) Names(id catalog.ID, f state.File) bool {
	t, held := h.Tables[id]
	return held && f.Added <= h.Version && (f.Removed == 0 || f.Removed > t.Since)
}

// LoadHolds reads the holds, expired or not.
func (s *Store) LoadHolds() (holds []*Hold, err error) {
	err = scanJSON(s, spaceHold.key(), func(h *Hold) { holds = append(holds, h) })
	return holds, err
}
