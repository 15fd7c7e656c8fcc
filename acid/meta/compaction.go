package meta

import (
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// Compaction is the record of a compaction, from its plan to its end.
type Compaction struct {
	ID    int64      `json:"id"`
	Table catalog.ID `json:"table"`
	// Type and State are spelled as SHOW COMPACTIONS spells them.
	Type  string `json:"type"`
	State string `json:"state"`
	// Hudi says that Hudi's rules made the plan. Any other is about one partition.
	Hudi bool `json:"hudi,omitempty"`
	// Version is that of the state that the plan was made from.
	Version state.Version    `json:"version"`
	Parts   []CompactionPart `json:"parts"`

	Initiator string    `json:"initiator"`
	Pool      string    `json:"pool"`
	Worker    string    `json:"worker,omitempty"`
	Enqueued  time.Time `json:"enqueued"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	Error     string    `json:"error,omitempty"`
	// Shortage says that Error is a passing lack of something, and no fault of the table's.
	Shortage bool `json:"shortage,omitempty"`
}

// CompactionPart is what a compaction does in one partition, between two open write ids.
type CompactionPart struct {
	Partition      string           `json:"partition,omitempty"`
	HighestWriteID manifest.WriteID `json:"highest_write_id"`
	Buckets        int              `json:"buckets"`
	// Inputs are the directories whose files it replaces, until it has ended.
	Inputs []string `json:"inputs,omitempty"`
}

// LoadCompactions reads the records, and the highest id that any has had.
func (s *Store) LoadCompactions() (records []*Compaction, lastID int64, err error) {
	if lastID, err = s.readNumber(keyCompactionID.key()); err != nil {
		return nil, 0, err
	}
	err = scanJSON(s, spaceCompaction.key(), func(c *Compaction) { records = append(records, c) })
	return records, lastID, err
}
