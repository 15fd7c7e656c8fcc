package txn

// A session's temporary tables are ordinary tables in a database of their own.
// That is dropped when the session ends, or else when the server next starts.

import (
	"context"
	"fmt"

	"acidgate/acid/catalog"
	"acidgate/acid/tabledir"
)

// CreateTemporaryDatabase creates one, and returns its ID. Every role may use
// it, since a session keeps it through SET ROLE and no other can name it.
func (st *Statement) CreateTemporaryDatabase(ctx context.Context) (catalog.ID, error) {
	tx := st.tx
	id := tx.m.cfg.Meta.NewID()
	return id, st.ddl(ctx, func(context.Context) error {
		db := &catalog.Database{
			ID: id, Catalog: catalog.IDByName(tx.catalog(), catalog.DefaultCatalog), Name: fmt.Sprintf("%s_%d", catalog.TemporaryAlias, id),
			Location: tabledir.TemporaryTables, Temporary: true,
		}
		open := catalog.Grant{Grantee: catalog.Public, Grantor: catalog.Admin, Privileges: catalog.Usage | catalog.Create}
		rights := &catalog.Rights{Object: id, Owner: catalog.Admin, ACL: append(catalog.InitialACL(catalog.KindDatabase, catalog.Admin), open)}
		tx.define(catalog.Change{Database: db}, catalog.Change{Rights: rights})
		return nil
	})
}

// EmptyTemporaryDatabase drops all that is in one. A read-only transaction may do so.
func (st *Statement) EmptyTemporaryDatabase(ctx context.Context, id catalog.ID) error {
	return st.tx.wait(ctx, func(ctx context.Context) (err error) {
		if tables := st.tx.catalog().Tables(id); len(tables) > 0 {
			_, err = st.dropTables(ctx, tables, true)
		}
		return err
	})
}

// DropTemporaryDatabases drops those that exist, in a transaction of their own.
func (m *Manager) DropTemporaryDatabases(ctx context.Context, ids ...catalog.ID) error {
	tx, err := m.Begin(Options{})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	st, err := tx.Statement("DROP SCHEMA")
	if err != nil {
		return err
	}
	err = st.Run(func() error {
		for _, id := range ids {
			if db := tx.catalog().DatabaseByID(id); db != nil {
				if err := st.DropDatabase(ctx, db, true); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if st.Close(); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// dropAtCommit drops the tables that are ON COMMIT DROP, and the views that read
// them. This transaction made those tables, so no other has seen them.
func (tx *Txn) dropAtCommit() {
	var drop func(id catalog.ID)
	drop = func(id catalog.ID) {
		if set := tx.catalog(); set.TableByID(id) != nil {
			tx.define(catalog.Change{DropTable: id})
			for _, user := range set.Users(id) {
				if user.IsSequence() {
					drop(user.ID)
				} else if user = tx.catalog().TableByID(user.ID); user != nil {
					tx.define(catalog.Change{Table: user.Without(func(needed catalog.ID) bool { return needed == id })})
				}
			}
			for _, view := range set.Dependents(id) {
				drop(view.ID)
			}
		}
	}
	for _, c := range tx.definitions() {
		if c.Table != nil && c.Table.OnCommit == catalog.OnCommitDrop {
			drop(c.Table.ID)
		}
	}
}

// checkWritableTable lets a read-only transaction change the rows of a temporary table.
func (st *Statement) checkWritableTable(t *catalog.Table) error {
	if t.Temporary {
		return nil
	}
	return st.checkWritable()
}
