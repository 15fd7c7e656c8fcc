package ddl

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// creator puts what is new into the catalog, under a free name and with its first rights.
type creator struct {
	statement *txn.Statement
	env       *planner.Env
	notices   *Notices
}

func (e *Env) creator() creator {
	return creator{e.Statement, e.Planner, &e.Notices}
}

// home returns the database that a new table or view goes in, and what already
// has the name there, if anything.
func (cr creator) home(name *sql.RelationName) (*catalog.Database, *catalog.Table, error) {
	db, err := define.Home(cr.env, name)
	if err != nil {
		return nil, nil, err
	}
	return db, cr.env.Catalog.Table(db.ID, name.Name), nil
}

// store creates a table or view. It returns nil if IF NOT EXISTS lets another
// transaction's stand.
func (cr creator) store(ctx context.Context, d *define.Definition, ifNotExists bool) (*catalog.Table, error) {
	if cr.checkNamesFree(&d.Table) != nil {
		return nil, cr.notices.alreadyExists(d.Table.Name, ifNotExists)
	}
	t, err := cr.statement.CreateTable(ctx, d.Table)
	if sqlerr.Is(err, sqlerr.DuplicateTable) {
		return nil, cr.notices.alreadyExists(d.Table.Name, ifNotExists)
	}
	if cr.notices.add(d.Notices...); err == nil {
		err = cr.ownTable(ctx, t)
	}
	return t, err
}

// checkNamesFree returns 42P07 if the database that t goes to has the name of t
// for an index, or that of one of its indexes for anything.
func (cr creator) checkNamesFree(t *catalog.Table) error {
	reader := cr.statement.Catalog()
	if other, _ := catalog.FindIndex(reader, t.Database, t.Name); other != nil {
		return cr.notices.alreadyExists(t.Name, false)
	}
	for _, k := range t.Keys {
		if k.IsIndex() && define.NameTaken(reader, &catalog.Table{ID: t.ID, Database: t.Database}, k.Name) {
			return cr.notices.alreadyExists(k.Name, false)
		}
	}
	return nil
}

// own makes a role the owner of what has just been created, and applies its
// default privileges. within are the object's catalog, and then any database.
func (cr creator) own(ctx context.Context, owner *catalog.Role, object catalog.ID, kind catalog.Kind, within ...catalog.ID) error {
	rights := auth.NewRights(object, kind, owner, within...)
	if rights.Owner == catalog.Admin && rights.ACL == nil {
		return nil
	}
	return cr.statement.Regulate(ctx, cr.statement.Catalog(), catalog.Change{Rights: rights})
}

func (cr creator) ownTable(ctx context.Context, t *catalog.Table) error {
	return cr.own(ctx, cr.env.Subject.Role(), t.ID, t.PrivilegeKind(), cr.statement.Catalog().DatabaseByID(t.Database).Catalog, t.Database)
}

// ownCatalog is own for a catalog and the database that comes with it.
func (cr creator) ownCatalog(ctx context.Context, name string) error {
	reader := cr.statement.Catalog()
	c := reader.Catalog(name)
	public := catalog.DefaultDatabaseRights(reader.Database(c.ID, catalog.DefaultDatabase).ID, cr.env.Subject.Role().ID)
	if err := cr.statement.Regulate(ctx, reader, catalog.Change{Rights: public}); err != nil {
		return err
	}
	return cr.own(ctx, cr.env.Subject.Role(), c.ID, catalog.KindCatalog)
}
