package meta

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// commitEdit makes the next version. It is the last edit of its entry.
type commitEdit struct{ *state.Commit }

// addsRows reports whether the commit is among the first to be refused as the disk fills.
func (c commitEdit) addsRows() bool {
	return slices.ContainsFunc(c.Tables, func(change state.TableChange) bool {
		switch change := change.(type) {
		case *state.Write:
			for _, files := range change.Listed {
				if hasRows(files) {
					return true
				}
			}
			return hasRows(change.Added)
		case *state.Flush:
			// Its rows are acknowledged and bounded, and what frees space may have to flush first.
			return false
		case *state.Compaction:
			return hasRows(change.Outputs)
		}
		return true
	})
}

func hasRows(files []*manifest.File) bool {
	return slices.ContainsFunc(files, func(f *manifest.File) bool { return f.Rows > 0 })
}

// onlyBuffered reports whether all that the commit does is to add to memtables.
func (c commitEdit) onlyBuffered() bool {
	return len(c.Definitions) == 0 && !slices.ContainsFunc(c.Tables, func(change state.TableChange) bool {
		_, buffered := change.(*state.Buffered)
		return !buffered
	})
}

// apply leaves the timeline, the write ids and the buffered rows to the runs.
func (c commitEdit) apply(b *batch) {
	b.state, b.effect = b.state.Apply(c.Commit)
	for _, d := range c.Definitions {
		b.define(d)
	}
	for i := range b.effect.Outcomes {
		b.addOutcome(&b.effect.Outcomes[i])
	}
}

func (b *batch) define(d catalog.Change) {
	switch r := recordOfChange(&d); {
	case d.Catalog != nil:
		b.putJSON(spaceCatalog.of(d.Catalog.ID), r.Catalog)
	case d.Database != nil:
		b.putJSON(spaceDatabase.of(d.Database.ID), r.Database)
	case d.Table != nil:
		b.putJSON(spaceTable.of(d.Table.ID), r.Table)
		if d.Table.IsTable() {
			b.putJSON(spaceSchema.numbered(d.Table.ID, int64(b.effect.Version)), schemaRecord{*r.Table, b.effect.Instant.UTC()})
		}
	case d.Role != nil:
		b.putJSON(spaceRole.of(catalog.ID(d.Role.ID)), r.Role)
	case d.Rights != nil:
		b.putJSON(spaceRights.of(d.Rights.Object), r.Rights)
	case d.DropRole != 0:
		b.remove(spaceRole.of(catalog.ID(d.DropRole)))
	case d.DropCatalog != 0:
		b.remove(spaceCatalog.of(d.DropCatalog))
	case d.DropDatabase != 0:
		b.remove(spaceDatabase.of(d.DropDatabase))
	default:
		b.remove(spaceTable.of(d.DropTable))
	}
	if d.Dropped() != 0 {
		b.remove(spaceRights.of(d.Dropped()))
	}
}

func (b *batch) addOutcome(o *state.Outcome) {
	for _, name := range o.CreatedPartitions {
		b.put(spacePartition.named(o.Table, name), number(b.effect.Version))
	}
	for _, name := range o.DroppedPartitions {
		b.remove(spacePartition.named(o.Table, name))
	}
	for _, f := range o.Unlisted {
		b.remove(spaceFile.named(o.Table, f.Path))
	}
	for _, f := range o.Added {
		b.putFile(spaceFile.named(o.Table, f.Path), recordOfPastFile(f))
	}
	for _, f := range o.Obsolete {
		b.remove(spaceFile.named(o.Table, f.Path))
		b.putFile(spaceObsolete.named(o.Table, f.Path), recordOfPastFile(f))
	}
	if o.FlushedThrough != 0 {
		b.put(spaceFlushed.of(o.Table), number(o.FlushedThrough))
		b.removeBelow(spaceBuffer, o.Table, int64(o.FlushedThrough)+1)
	}
	if o.Dropped {
		b.removeAll(spaceBuffer, o.Table)
	}
}
