package state

import (
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/table/manifest"
)

// Commit is the edit that makes the next version.
type Commit struct {
	Instant time.Time
	User    string
	// Definitions are applied in order.
	Definitions []catalog.Change
	// Tables has at most one entry for each table.
	Tables []TableChange
}

// TableChange is what a commit does to one table: a *Write, *Buffered, *Flush or *Compaction.
type TableChange interface {
	TableID() catalog.ID
	// apply makes the change to t as version v, and describes it in o.
	apply(t *Table, v Version, o *Outcome)
}

// Effect is a commit, with what follows from it in the state that it meets.
type Effect struct {
	*Commit
	Version Version
	// Outcomes has an entry for each of Tables, and then one for each dropped table.
	Outcomes []Outcome
}

// Outcome is the effect of a commit on one table.
type Outcome struct {
	Table catalog.ID
	// Operation is for the timeline, and WriteIDs have become valid.
	Operation string
	WriteIDs  []manifest.WriteID
	// Buffered, FlushedThrough and Compaction are each set by that kind of change alone.
	Buffered       *memtable.Write
	FlushedThrough manifest.WriteID
	Compaction     int64
	// Dropped says that the table is gone.
	Dropped                              bool
	CreatedPartitions, DroppedPartitions []string
	Added, Obsolete                      []File
	RowsInserted, RowsDeleted            int64
	// Unlisted are entries that go while their files stay. Added may have the same paths.
	Unlisted []*manifest.File
}

// Apply returns the state after a commit, and its effect. Only one of the
// states that are derived from s may be kept, since they grow the same arrays.
func (s *State) Apply(c *Commit) (*State, *Effect) {
	next := &State{Version: s.Version + 1, Catalog: s.Catalog.Apply(c.Definitions...)}
	effect := &Effect{Commit: c, Version: next.Version, Outcomes: make([]Outcome, len(c.Tables))}
	tables, data := s.Tables.Edit(), new(Table)
	for i, change := range c.Tables {
		o := &effect.Outcomes[i]
		o.Table = change.TableID()
		*data = s.Tables.At(o.Table)
		change.apply(data, next.Version, o)
		tables.Set(o.Table, *data)
	}
	next.Tables = tables.Done()
	for _, d := range c.Definitions {
		if d.DropTable != 0 {
			effect.Outcomes = append(effect.Outcomes, next.drop(d.DropTable, s.Catalog.TableByID(d.DropTable)))
		}
	}
	return next, effect
}

// drop takes a table's data out of a state that is being made. t is nil if no earlier state had it.
func (s *State) drop(id catalog.ID, t *catalog.Table) Outcome {
	o := Outcome{Table: id, Dropped: true}
	for name, p := range s.Tables.At(id).Partitions.All() {
		o.DroppedPartitions = append(o.DroppedPartitions, name)
		if t != nil && t.External {
			o.Unlisted = append(o.Unlisted, p.Files...)
		} else {
			o.retire(p, s.Version)
		}
	}
	s.Tables = s.Tables.Without(id)
	return o
}

// retire makes all the files of a partition obsolete.
func (o *Outcome) retire(p Partition, v Version) {
	o.RowsDeleted += liveRows(p.Files)
	for i, f := range p.Files {
		o.Obsolete = append(o.Obsolete, File{f, p.Added[i], v})
	}
}

// add appends a file to a partition, as one that versions from v on hold.
func (o *Outcome) add(p *Partition, f *manifest.File, v Version) {
	p.Files, p.Added, o.Added = append(p.Files, f), append(p.Added, v), append(o.Added, File{File: f, Added: v})
}
