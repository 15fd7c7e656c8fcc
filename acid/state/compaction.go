package state

import "acidgate/acid/table/manifest"

// Compaction is what makes a TableChange one that changes no row: its Added
// files take the place of the Inputs.
type Compaction struct {
	ID     int64
	Inputs []*manifest.File
}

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

// compact leaves alone the versions by which transactions find conflicts.
func (t Table) compact(c TableChange, v Version) (Table, Outcome) {
	o := Outcome{Table: c.Table, Operation: c.Operation, Compaction: c.Compaction.ID}
	for name, inputs := range manifest.ByPartition(c.Compaction.Inputs) {
		old, merged := t.Partitions.At(name), setOf(inputs)
		p := Partition{Changed: old.Changed, Since: old.Since}
		for i, f := range old.Files {
			if merged[f] {
				o.Obsolete = append(o.Obsolete, File{f, old.Added[i], v})
			} else {
				p.Files, p.Added = append(p.Files, f), append(p.Added, old.Added[i])
			}
		}
		t.Partitions = t.Partitions.With(name, p)
	}
	for name, outputs := range manifest.ByPartition(c.Added) {
		p := t.Partitions.At(name)
		for _, f := range outputs {
			p.Files, p.Added, o.Added = append(p.Files, f), append(p.Added, v), append(o.Added, File{File: f, Added: v})
		}
		t.Partitions = t.Partitions.With(name, p)
	}
	return t, o
}
