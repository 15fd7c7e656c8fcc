package state

import (
	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/table/manifest"
)

// Buffered adds a transaction's rows and deletes to a table's memtable.
type Buffered struct {
	Table catalog.ID
	// Operation names the statements, for the timeline.
	Operation string
	Write     *memtable.Write
	// Partitions exist afterwards, like those that Write changes.
	Partitions []string

	// writeIDs spares the outcome an allocation.
	writeIDs [1]manifest.WriteID
}

// TableID implements TableChange.
func (c *Buffered) TableID() catalog.ID { return c.Table }

func (c *Buffered) apply(t *Table, v Version, o *Outcome) {
	w := c.Write
	w.Version, c.writeIDs[0] = int64(v), w.ID
	t.Buffer = t.Buffer.With(w)
	o.Operation, o.WriteIDs, o.Buffered, o.RowsInserted, o.RowsDeleted = c.Operation, c.writeIDs[:], w, w.Inserted, w.Deleted
	for _, name := range w.Partitions {
		if name == "" && t.Partitions.Len() > 0 {
			t.Changed = v
		} else {
			t.put(name, t.changed(name, v), o)
		}
	}
	for _, name := range c.Partitions {
		if _, exists := t.Partitions.Get(name); !exists {
			t.put(name, t.changed(name, v), o)
		}
	}
}

// Flush moves the writes up to an id from a table's memtable to files. It changes no row.
type Flush struct {
	Table   catalog.ID
	Through manifest.WriteID
	Files   []*manifest.File
}

// TableID implements TableChange.
func (c *Flush) TableID() catalog.ID { return c.Table }

// apply counts each file as added by the first commit in it, which is the first
// version whose reader needs it.
func (c *Flush) apply(t *Table, _ Version, o *Outcome) {
	t.Buffer, o.FlushedThrough = t.Buffer.After(c.Through), c.Through
	for name, files := range manifest.ByPartition(c.Files) {
		p := t.Partitions.At(name)
		for _, f := range files {
			for _, first := range f.Writes() {
				o.add(&p, f, Version(first))
				break
			}
		}
		t.Partitions = t.Partitions.With(name, p)
	}
}
