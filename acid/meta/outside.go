package meta

import (
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
)

const spaceOutside space = "outside/" // transaction

// Outside is the record of a metastore client's transaction.
type Outside struct {
	ID      int64         `json:"id"`
	User    string        `json:"user"`
	Host    string        `json:"host"`
	Agent   string        `json:"agent,omitempty"`
	Started time.Time     `json:"started"`
	Locks   []OutsideLock `json:"locks,omitempty"`
	// Writes are by table. After the end, only those that did not commit are left.
	Writes map[catalog.ID]OutsideWrite `json:"writes,omitempty"`
	// Ended is zero while it is open, and Aborted says why it did not commit.
	Ended   time.Time `json:"ended,omitzero"`
	Aborted string    `json:"aborted,omitempty"`
}

// OutsideLock is one request for locks.
type OutsideLock struct {
	ID int64 `json:"id"`
	// Uses says of each table what the client means to do to it.
	Uses map[catalog.ID]string `json:"uses"`
	// Shapes has that of the definition by which the client goes.
	Shapes  map[catalog.ID]catalog.Shape `json:"shapes,omitempty"`
	Granted bool                         `json:"granted,omitempty"`
}

// OutsideWrite is a transaction's write to one table.
type OutsideWrite struct {
	ID manifest.WriteID `json:"id"`
	// Finished says that the client has reported the write as complete, and
	// Presumed that some client has made such a report without naming a write.
	Finished bool `json:"finished,omitempty"`
	Presumed bool `json:"presumed,omitempty"`
	// Partitions are those that it adds.
	Partitions []string `json:"partitions,omitempty"`
}

// LoadOutside reads the records, oldest first.
func (s *Store) LoadOutside() (records []*Outside, err error) {
	err = scanJSON(s, spaceOutside.key(), func(o *Outside) { records = append(records, o) })
	return records, err
}
