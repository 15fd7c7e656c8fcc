package write

import (
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
)

// view is what a Set held at one moment. Making one copies no row ids, so a transaction of
// many small statements takes time in proportion to their number.
type view struct {
	scan.WriteSet
	set     *Set
	log     []change
	dropped []*manifest.RowSet
	// deleted is the sum of those two, once it is needed. The set's mutex guards it.
	deleted *manifest.RowSet
}

// View returns the present contents.
func (p *Set) View() *scan.WriteSet {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.observed = p.observed || len(p.batches) > 0
	if p.view == nil {
		v := &view{set: p, log: p.log, dropped: p.dropped, WriteSet: scan.WriteSet{
			Batches: p.batches, Partitions: p.router.names, Files: p.spilled, Replaced: p.replaced, Store: p.store, Edits: p.edits,
		}}
		if p.view = &v.WriteSet; !p.deleted.Empty() {
			v.Deleted = v
		}
	}
	return p.view
}

func (v *view) rows() *manifest.RowSet {
	if v.Edits == v.set.edits {
		return &v.set.deleted
	}
	if v.deleted == nil {
		v.deleted = new(manifest.RowSet)
		for _, c := range v.log {
			v.deleted.Union(c.deleted)
		}
		for _, rows := range v.dropped {
			v.deleted.Union(rows)
		}
	}
	return v.deleted
}

// Contains implements scan.DeletedRows.
func (v *view) Contains(id manifest.RowID) bool {
	v.set.mu.Lock()
	defer v.set.mu.Unlock()
	return v.rows().Contains(id)
}

// Clone implements scan.DeletedRows.
func (v *view) Clone() *manifest.RowSet {
	v.set.mu.Lock()
	defer v.set.mu.Unlock()
	return v.rows().Clone()
}
