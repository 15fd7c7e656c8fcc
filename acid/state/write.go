package state

import (
	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
)

// Write changes a table's rows by files, or changes its partitions.
type Write struct {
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
}

// TableID implements TableChange.
func (c *Write) TableID() catalog.ID { return c.Table }

func (c *Write) drops(partition string) bool {
	exists, named := c.Partitions[partition]
	return named && !exists
}

func (c *Write) apply(t *Table, v Version, o *Outcome) {
	o.Operation, o.WriteIDs = c.Operation, c.WriteIDs
	touched := map[string]*Partition{}
	touch := func(name string) *Partition {
		if touched[name] == nil {
			touched[name] = new(t.changed(name, v))
		}
		return touched[name]
	}
	for name, files := range c.Listed {
		p := touch(name)
		gain := liveRows(files) - liveRows(p.Files)
		o.RowsInserted, o.RowsDeleted = o.RowsInserted+max(gain, 0), o.RowsDeleted+max(-gain, 0)
		o.Unlisted = append(o.Unlisted, p.Files...)
		// The rows may have other identities now, as after an overwrite.
		p.Files, p.Added, p.Since, t.Replaced = nil, nil, v, v
		for _, f := range files {
			o.add(p, f, v)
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
	for _, f := range c.Added {
		if c.drops(f.Partition) {
			o.Obsolete = append(o.Obsolete, File{f, v, v})
			continue
		}
		if o.add(touch(f.Partition), f, v); f.Kind == manifest.DeleteDelta {
			o.RowsDeleted += f.Rows
		} else {
			o.RowsInserted += f.Rows
		}
	}
	for name, p := range touched {
		if !c.drops(name) {
			t.put(name, *p, o)
			continue
		}
		o.retire(*p, v)
		o.DroppedPartitions = append(o.DroppedPartitions, name)
		t.Partitions, t.Changed, t.Replaced = t.Partitions.Without(name), v, v
	}
}

// changed returns a partition, or a new one, as version v changes it.
func (t *Table) changed(name string, v Version) Partition {
	p, exists := t.Partitions.Get(name)
	if p.changed = v; !exists {
		p.Since = v
	}
	return p
}

// put stores a partition that changed has returned.
func (t *Table) put(name string, p Partition, o *Outcome) {
	had := t.Partitions.Len()
	if t.Partitions, t.Changed = t.Partitions.With(name, p), p.changed; t.Partitions.Len() > had {
		o.CreatedPartitions = append(o.CreatedPartitions, name)
	}
}
