package txn

import (
	"cmp"
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/sql/types"
)

// CheckRewritable fails if rows of the snapshot hold values that an update would
// not write back as they are.
func (st *Statement) CheckRewritable(ctx context.Context, t *catalog.Table, identities types.Batch) error {
	tx := st.tx
	return tx.wait(ctx, func(ctx context.Context) error {
		s := st.see()
		store, err := tx.m.cfg.Dirs.Store(ctx, cmp.Or(s.Catalog.TableByID(t.ID), t))
		if err != nil {
			return err
		}
		partitions := st.view(t.ID).withListed(s.Tables.At(t.ID)).Partitions
		files := func(name string) []*manifest.File { return partitions.At(name).Files }
		return scan.CheckRewritable(ctx, scan.Spec{Table: t, Store: store, Cache: tx.m.cfg.Cache}, files, identities)
	})
}
