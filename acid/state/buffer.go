package state

import (
	"acidgate/acid/memtable"
	"acidgate/acid/table/manifest"
)

// buffer is the rest of apply for a change that has a buffered write.
func (t *Table) buffer(w *memtable.Write, v Version, o *Outcome) {
	w.Version = int64(v)
	t.Buffer, o.Buffered = t.Buffer.With(w), w
	o.RowsInserted, o.RowsDeleted = o.RowsInserted+w.Inserted, o.RowsDeleted+w.Deleted
}

// flush changes no row. Each file counts as added by the first commit in it,
// which is the first version whose reader needs it.
func (t Table) flush(c TableChange) (Table, Outcome) {
	o := Outcome{Table: c.Table, Flush: true}
	t.Buffer = t.Buffer.After(c.FlushedThrough)
	for name, files := range manifest.ByPartition(c.Added) {
		p := t.Partitions.At(name)
		for _, f := range files {
			for _, first := range f.Writes() {
				p.Files, p.Added = append(p.Files, f), append(p.Added, Version(first))
				o.Added = append(o.Added, File{File: f, Added: Version(first)})
				break
			}
		}
		t.Partitions = t.Partitions.With(name, p)
	}
	return t, o
}
