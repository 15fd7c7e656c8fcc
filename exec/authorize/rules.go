package authorize

import (
	"cmp"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
)

// Copy is judged by its plan, unless it reaches the server's own files.
func (c *Check) Copy(s *sql.Copy) error {
	if s.OnServer {
		return c.Subject.NeedAdministrator("name a file or program of the server's")
	}
	return nil
}

// Use asks for the right to look in the catalog or the database.
func (c *Check) Use(s *sql.Use) error {
	if s.Database.Name == "" {
		return c.Connects(s.Database.Catalog)
	}
	return c.UsesDatabase(s.Database)
}

// CheckTables lets an owner check one table, and only an administrator all.
func (c *Check) CheckTables(s *sql.CheckTables) error {
	if s.Table == nil {
		return c.Subject.NeedAdministrator("check all tables")
	}
	return c.Owns(s.Table)
}

// CreateDatabase asks for CREATE on the catalog, or of a role with CREATEDB only for CONNECT.
func (c *Check) CreateDatabase(s *sql.CreateDatabase) error {
	if c.Subject.Role().CreateDB {
		return c.Connects(s.Database.Catalog)
	}
	return c.catalog(s.Database.Catalog, c.needing(catalog.Create))
}

// RenameDatabase is for an owner who could create the database.
func (c *Check) RenameDatabase(s *sql.RenameDatabase) error {
	return cmp.Or(c.OwnsDatabases(s.Database), c.CreateDatabase(&sql.CreateDatabase{Database: s.Database}))
}

// Truncate asks for TRUNCATE on each table.
func (c *Check) Truncate(s *sql.Truncate) error {
	return c.tables(c.needing(catalog.Truncate), s.Tables...)
}

// Drop judges each relation by mayDrop.
func (c *Check) Drop(s *sql.Drop) error { return c.tables(c.mayDrop, s.Names...) }

// CreateIndex asks for CREATE too, since the index takes a name in the table's database.
func (c *Check) CreateIndex(s *sql.CreateIndex) error {
	return cmp.Or(c.Owns(s.Table), c.createsBeside(s.Table))
}

const changing = catalog.Update | catalog.Delete | catalog.Truncate

var lockPrivileges = map[sql.LockMode]catalog.Privileges{
	sql.SharedRead: catalog.Select, sql.SharedWrite: catalog.Insert | changing, sql.ExclWrite: changing, sql.Exclusive: changing,
}

// Lock also asks a view's owner for the privilege on all that the view reads,
// since those are locked too.
func (c *Check) Lock(s *sql.Lock) error {
	judged := map[catalog.ID]bool{}
	var judge func(user auth.Subject, id catalog.ID) error
	judge = func(user auth.Subject, id catalog.ID) error {
		if err := user.Need(id, lockPrivileges[s.Mode]); err != nil || judged[id] {
			return err
		}
		judged[id] = true
		owner := auth.As(c.Catalog, c.Catalog.Rights(id).Owner)
		return each(c.Catalog.TableByID(id).Reads(), func(read catalog.ID) error { return judge(owner, read) })
	}
	return c.tables(func(id catalog.ID) error { return judge(c.Subject, id) }, s.Tables...)
}

// CreateTable also asks for SELECT on the tables that LIKE names.
func (c *Check) CreateTable(s *sql.CreateTable) error {
	models := []*sql.RelationName{s.Like}
	for _, column := range s.Columns {
		if column.Like != nil {
			models = append(models, column.Like.Table)
		}
	}
	return cmp.Or(c.Creates(s.Table), c.tables(c.needing(catalog.Select), models...))
}

// CreateView asks nothing of the tables that the view reads. As in PostgreSQL,
// its owner's privileges on them are checked at each use.
func (c *Check) CreateView(s *sql.CreateView) error {
	name, _ := define.ViewName(c.Env, s)
	if err := c.Creates(name); err != nil {
		return err
	}
	db, err := define.Home(c.Env, name)
	if err != nil {
		return denial(err)
	}
	if old := c.Catalog.Table(db.ID, name.Name); old != nil && s.OrReplace {
		return c.Subject.NeedToOwn(old.ID)
	}
	return nil
}

// mayDrop admits the owner of the table, and that of its database.
func (c *Check) mayDrop(table catalog.ID) error {
	if c.Subject.Owns(c.Catalog.TableByID(table).Database) {
		return nil
	}
	return c.Subject.NeedToOwn(table)
}

// Rename asks for CREATE on the database that the table ends up in.
func (c *Check) Rename(s *sql.Rename) error {
	t, err := planner.FindTable(c.Env, s.Table)
	if err != nil {
		return denial(err)
	}
	from := c.Catalog.DatabaseByID(t.Database)
	to := sql.DatabaseName{Catalog: cmp.Or(s.To.Catalog, c.Catalog.CatalogByID(from.Catalog).Name), Name: cmp.Or(s.To.Database, from.Name)}
	return cmp.Or(c.Subject.NeedToOwn(t.ID), c.database(to, c.needing(catalog.Create)))
}

// AlterTable asks for CREATE too if a change takes a new name in the table's database.
func (c *Check) AlterTable(s *sql.AlterTable) error {
	return cmp.Or(c.Owns(s.Table), each(s.All(), func(change sql.Alteration) error {
		key, isKey := change.(sql.Key)
		if _, isSequence := change.(sql.AddSequence); isSequence || isKey && key.References == nil {
			return c.createsBeside(s.Table)
		}
		return nil
	}))
}

func (c *Check) createsBeside(name *sql.RelationName) error {
	return c.tables(func(id catalog.ID) error { return c.Subject.Need(c.Catalog.TableByID(id).Database, catalog.Create) }, name)
}

// Comment is for the owner of what is commented on.
func (c *Check) Comment(s *sql.Comment) error {
	if s.Table != nil {
		return c.Owns(s.Table)
	}
	db, parent, err := define.CommentedParent(c.Env, s)
	switch {
	case err != nil:
		return denial(err)
	case db != nil:
		return c.Subject.NeedToOwn(db.ID)
	}
	return c.Subject.NeedToOwn(parent.ID)
}
