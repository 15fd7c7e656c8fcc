package state

import (
	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
)

// Compaction puts files in the place of others. It changes no row.
type Compaction struct {
	Table catalog.ID
	ID    int64
	// Operation is its type, for the timeline.
	Operation string
	// Inputs are entries of the table's file list.
	Inputs, Outputs []*manifest.File
}

// TableID implements TableChange.
func (c *Compaction) TableID() catalog.ID { return c.Table }

// Holds reports whether all of these entries of its file list are still current.
func (t Table) Holds(files []*manifest.File) bool {
	for name, wanted := range manifest.ByPartition(files) {
		missing := setOf(wanted)
		for _, f := range t.Partitions.At(name).Files {
			delete(missing, f)
		}
		if len(missing) > 0 {
			return false
		}
	}
	return true
}

func setOf(files []*manifest.File) map[*manifest.File]bool {
	set := make(map[*manifest.File]bool, len(files))
	for _, f := range files {
		set[f] = true
	}
	return set
}

// apply leaves alone the versions by which transactions find conflicts.
func (c *Compaction) apply(t *Table, v Version, o *Outcome) {
	o.Operation, o.Compaction = c.Operation, c.ID
	for name, inputs := range manifest.ByPartition(c.Inputs) {
		old, merged := t.Partitions.At(name), setOf(inputs)
		p := Partition{changed: old.changed, Since: old.Since}
		for i, f := range old.Files {
			if merged[f] {
				o.Obsolete = append(o.Obsolete, File{f, old.Added[i], v})
			} else {
				p.Files, p.Added = append(p.Files, f), append(p.Added, old.Added[i])
			}
		}
		t.Partitions = t.Partitions.With(name, p)
	}
	for name, outputs := range manifest.ByPartition(c.Outputs) {
		p := t.Partitions.At(name)
		for _, f := range outputs {
			o.add(&p, f, v)
		}
		t.Partitions = t.Partitions.With(name, p)
	}
}
