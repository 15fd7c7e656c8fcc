package state

import (
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/table/manifest"
)

// Commit is what one transaction changes.
type Commit struct {
	Instant time.Time
	User    string
	// Definitions are applied in order.
	Definitions []catalog.Change
	// Tables has at most one entry for each table.
	Tables []TableChange
}

// TableChange is what a commit does to one table.
type TableChange struct {
	Table catalog.ID
	// Operation names the statements, for the timeline.
	Operation string
	// WriteIDs are the write ids that the commit makes valid.
	WriteIDs []manifest.WriteID
	// Listed partitions get those entries, of files that were there already, in
	// place of the ones that they had. No file becomes obsolete. It comes first.
	Listed map[string][]*manifest.File
	// Replaced partitions lose all the files that they had.
	Replaced []string
	// Partitions exist afterwards if true, and do not if false. A file that is
	// added to a dropped partition is obsolete from the start.
	Partitions map[string]bool
	Added      []*manifest.File
	// Buffered has the rows and deletes, in place of files.
	Buffered *memtable.Write
	// FlushedThrough is set if Added has the buffered writes up to that id, and
	// then nothing else is beside it.
	FlushedThrough manifest.WriteID
	// Compaction is set if the change is one, and then only Added is beside it.
	Compaction *Compaction
}

// Effect is a commit, with what follows from it in the state that it meets.
type Effect struct {
	*Commit
	Version Version
	// Outcomes has an entry for each of Tables, and for each dropped table.
	Outcomes []Outcome
}

// Outcome is the effect of a commit on one table.
type Outcome struct {
	Table     catalog.ID
	Operation string
	WriteIDs  []manifest.WriteID
	// Compaction is the id of the compaction that this is the outcome of, or 0.
	Compaction int64
	// Buffered is what it added to the buffer, and Flush says that it is a flush of that.
	Buffered *memtable.Write
	Flush    bool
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
	next := &State{Version: s.Version + 1, Catalog: s.Catalog.Apply(c.Definitions...), Tables: s.Tables}
	effect := &Effect{Commit: c, Version: next.Version}
	for _, change := range c.Tables {
		data, outcome := s.Tables.At(change.Table).apply(change, next.Version)
		next.Tables = next.Tables.With(change.Table, data)
		effect.Outcomes = append(effect.Outcomes, outcome)
	}
	for _, d := range c.Definitions {
		if d.DropTable == 0 {
			continue
		}
		outcome := Outcome{Table: d.DropTable, Dropped: true}
		for name, p := range next.Tables.At(d.DropTable).Partitions.All() {
			outcome.DroppedPartitions = append(outcome.DroppedPartitions, name)
			if t := s.Catalog.TableByID(d.DropTable); t != nil && t.External {
				outcome.Unlisted = append(outcome.Unlisted, p.Files...)
			} else {
				outcome.retire(p, next.Version)
			}
		}
		next.Tables = next.Tables.Without(d.DropTable)
		effect.Outcomes = append(effect.Outcomes, outcome)
	}
	return next, effect
}

func (o *Outcome) retire(p Partition, v Version) {
	o.RowsDeleted += liveRows(p.Files)
	for i, f := range p.Files {
		o.Obsolete = append(o.Obsolete, File{f, p.Added[i], v})
	}
}

func (t Table) apply(c TableChange, v Version) (Table, Outcome) {
	if c.Compaction != nil {
		return t.compact(c, v)
	}
	if c.FlushedThrough != 0 {
		return t.flush(c)
	}
	o := Outcome{Table: c.Table, Operation: c.Operation, WriteIDs: c.WriteIDs}
	touched := map[string]*Partition{}
	touch := func(name string) *Partition {
		if touched[name] == nil {
			p, ok := t.Partitions.Get(name)
			if !ok {
				p.Since = v
			}
			p.Changed = v
			touched[name] = &p
		}
		return touched[name]
	}
	dropped := func(name string) bool {
		exists, named := c.Partitions[name]
		return named && !exists
	}

	for name, files := range c.Listed {
		p := touch(name)
		gain := liveRows(files) - liveRows(p.Files)
		o.RowsInserted, o.RowsDeleted = o.RowsInserted+max(gain, 0), o.RowsDeleted+max(-gain, 0)
		o.Unlisted = append(o.Unlisted, p.Files...)
		// The rows may have other identities now, as after an overwrite.
		p.Files, p.Added, p.Since, t.Replaced = nil, nil, v, v
		for _, f := range files {
			p.Files, p.Added, o.Added = append(p.Files, f), append(p.Added, v), append(o.Added, File{File: f, Added: v})
		}
	}
	for _, name := range c.Replaced {
		p := touch(name)
		o.retire(*p, v)
		p.Files, p.Added, p.Since, t.Replaced = nil, nil, v, v
	}
	for name, exists := range c.Partitions {
		if _, had := t.Partitions.Get(name); had != exists {
			touch(name)
		}
	}
	if c.Buffered != nil {
		t.buffer(c.Buffered, v, &o)
		for _, name := range c.Buffered.Partitions {
			touch(name)
		}
	}
	for _, added := range c.Added {
		f := File{File: added, Added: v}
		if dropped(f.Partition) {
			o.Obsolete = append(o.Obsolete, File{added, v, v})
			continue
		}
		p := touch(f.Partition)
		p.Files, p.Added, o.Added = append(p.Files, added), append(p.Added, v), append(o.Added, f)
		if f.Kind == manifest.DeleteDelta {
			o.RowsDeleted += f.Rows
		} else {
			o.RowsInserted += f.Rows
		}
	}

	for name, p := range touched {
		t.Changed = v
		if dropped(name) {
			o.retire(*p, v)
			o.DroppedPartitions = append(o.DroppedPartitions, name)
			t.Partitions, t.Replaced = t.Partitions.Without(name), v
			continue
		}
		if _, had := t.Partitions.Get(name); !had {
			o.CreatedPartitions = append(o.CreatedPartitions, name)
		}
		t.Partitions = t.Partitions.With(name, *p)
	}
	return t, o
}
