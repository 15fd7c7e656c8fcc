package txn

import (
	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

// Changed reports whether the transaction has created a table, or changed its
// definition, its rows or its partitions.
func (tx *Txn) Changed(id catalog.ID) bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if w := tx.writes[id]; w != nil && (!w.pending.Empty() || w.partitions.Len() > 0) {
		return true
	}
	committed := tx.m.State().Catalog
	return committed.Apply(tx.definitions()...).TableByID(id) != committed.TableByID(id)
}

// HasDeleted reports whether the transaction has updated or deleted any of
// some rows of a table. The batch has the four identity columns.
func (tx *Txn) HasDeleted(id catalog.ID, identities types.Batch) bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	w := tx.writes[id]
	return w != nil && w.pending.HasDeleted(manifest.RowSetOf(identities))
}
