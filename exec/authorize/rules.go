package authorize

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
)

// Queries, writes and the session.
func init() {
	declareNode(anyone[*pg.SelectStmt])
	declareNode(anyone[*pg.UpdateStmt])
	declareNode(anyone[*pg.DeleteStmt])
	declare(anyone[*sql.Insert])
	declare(anyone[*sql.Merge])
	declare(anyone[*sql.Explain])
	declareNode(func(c *Check, s *pg.CopyStmt) error {
		if s.Filename != "" || s.IsProgram {
			return c.Subject.NeedAdministrator("name a file or program of the server's")
		}
		return nil
	})
	declare(func(c *Check, s *sql.Truncate) error {
		return c.tables(c.needing(catalog.Truncate), s.Tables...)
	})
	declare(func(c *Check, _ *sql.LoadData) error {
		return c.Subject.NeedAdministrator("load a file of the server's")
	})
	declare((*Check).lock)

	declareNode(anyone[*pg.VariableSetStmt])
	declareNode(anyone[*pg.VariableShowStmt])
	declareNode(anyone[*pg.DeallocateStmt])
	declareNode(anyone[*pg.DiscardStmt])
	declare(anyone[*sql.Set])
	declare(func(c *Check, s *sql.Use) error {
		if s.Database.Name == "" {
			return c.catalog(s.Database.Catalog, c.needing(catalog.Connect))
		}
		return c.database(s.Database, c.needing(catalog.Usage))
	})
}

// Definitions. Package define asks for an administrator wherever one names a
// location or a setting of a store.
func init() {
	declare(func(c *Check, _ *sql.CreateCatalog) error { return c.Subject.NeedAdministrator("create a catalog") })
	declare(func(c *Check, s *sql.AlterCatalog) error { return c.catalog(s.Catalog.Name, c.Subject.NeedToOwn) })
	declare(func(c *Check, s *sql.DropCatalog) error { return c.catalog(s.Catalog.Name, c.Subject.NeedToOwn) })

	declare(func(c *Check, s *sql.CreateDatabase) error {
		if c.Subject.Role().CreateDB {
			return c.catalog(s.Database.Catalog, c.needing(catalog.Connect))
		}
		return c.catalog(s.Database.Catalog, c.needing(catalog.Create))
	})
	declare(func(c *Check, s *sql.AlterDatabase) error { return c.database(s.Database, c.Subject.NeedToOwn) })
	declare(func(c *Check, s *sql.DropDatabase) error {
		return each(s.Databases, func(name sql.DatabaseName) error { return c.database(name, c.Subject.NeedToOwn) })
	})

	declare((*Check).createTable)
	declare((*Check).createView)
	declare((*Check).rename)
	declare(func(c *Check, s *sql.Drop) error { return c.tables(c.mayDrop, s.Names...) })
	declare(func(c *Check, s *sql.AlterProperties) error { return c.Owns(s.Table) })
	declare(func(c *Check, s *sql.AddPartitions) error { return c.Holds(s.Table, catalog.Insert) })
	declare(func(c *Check, s *sql.DropPartitions) error { return c.Holds(s.Table, catalog.Delete) })
	declare(func(c *Check, _ *sql.Repair) error { return c.Subject.NeedAdministrator("repair a table") })
	declare(func(c *Check, _ *sql.MoveTable) error { return c.Subject.NeedAdministrator("move a table") })
	declare(func(c *Check, _ *sql.TakeOver) error { return c.Subject.NeedAdministrator("take over locations") })
}

// Listings. Those open to anyone leave out the rows that the role may not see.
// The names of partitions and files hold data, so they need SELECT.
func init() {
	declare(anyone[*sql.ShowCatalogs])
	declare(anyone[*sql.ShowDatabases])
	declare(anyone[*sql.ShowTransactions])
	declare(func(c *Check, s *sql.ShowTables) error { return c.database(s.Database, c.needing(catalog.Usage)) })
	declare(func(c *Check, s *sql.DescribeCatalog) error {
		return c.catalog(s.Catalog.Name, c.needing(catalog.Connect))
	})
	declare(func(c *Check, s *sql.DescribeDatabase) error { return c.database(s.Database, c.Subject.NeedToSee) })
	declare(func(c *Check, s *sql.Describe) error { return c.Sees(s.Table) })
	declare(func(c *Check, s *sql.ShowColumns) error { return c.Sees(s.Table) })
	declare(func(c *Check, s *sql.ShowProperties) error { return c.Sees(s.Table) })
	declare(func(c *Check, s *sql.ShowCreate) error { return c.Sees(s.Table) })
	declare(func(c *Check, s *sql.ShowLocks) error { return c.Sees(s.Table) })
	declare(func(c *Check, s *sql.ShowPartitions) error { return c.Holds(s.Table, catalog.Select) })
	declare(func(c *Check, s *sql.ShowFiles) error { return c.Holds(s.Table, catalog.Select) })
	declare(func(c *Check, s *sql.ShowTimeline) error { return c.Holds(s.Table, catalog.Select) })
	declare(func(c *Check, s *sql.ShowCompactions) error { return c.Holds(s.Table, catalog.Select) })
}

// Upkeep. What CALL and the ABORT statements act on is known only as they run,
// so they judge it themselves.
func init() {
	declare(func(c *Check, s *sql.Compact) error { return c.Owns(s.Table) })
	declare(func(c *Check, s *sql.Vacuum) error { return c.Owns(s.Tables...) })
	declare(func(c *Check, s *sql.Analyze) error { return c.Sees(s.Tables...) })
	declareNode(func(c *Check, _ *pg.CheckPointStmt) error { return c.Subject.NeedAdministrator("do CHECKPOINT") })
	declare(anyone[*sql.Call])
	declare(anyone[*sql.AbortCompactions])
	declare(anyone[*sql.AbortTransactions])
}

const changing = catalog.Update | catalog.Delete | catalog.Truncate

var lockPrivileges = map[sql.LockMode]catalog.Privileges{
	sql.SharedRead: catalog.Select, sql.SharedWrite: catalog.Insert | changing, sql.ExclWrite: changing, sql.Exclusive: changing,
}

// lock also asks a view's owner for the privilege on all that the view reads,
// since those are locked too.
func (c *Check) lock(s *sql.Lock) error {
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

func (c *Check) createTable(s *sql.CreateTable) error {
	models := []*pg.RangeVar{s.Like}
	for _, column := range s.Columns {
		if column.Like != nil {
			models = append(models, column.Like.Table)
		}
	}
	return cmp.Or(c.Creates(s.Table), c.tables(c.needing(catalog.Select), models...))
}

// createView asks nothing of the tables that the view reads. As in PostgreSQL,
// its owner's privileges on them are checked at each use.
func (c *Check) createView(s *sql.CreateView) error {
	name, _ := define.ViewName(c.Env, s)
	if err := c.Creates(name); err != nil {
		return err
	}
	db, err := define.Home(c.Env, name)
	if err != nil {
		return denial(err)
	}
	if old := c.Catalog.Table(db.ID, name.Relname); old != nil && s.OrReplace {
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

func (c *Check) rename(s *sql.Rename) error {
	t, err := planner.FindTable(c.Env, s.Table)
	if err != nil {
		return denial(err)
	}
	from := c.Catalog.DatabaseByID(t.Database)
	to := sql.DatabaseName{Catalog: cmp.Or(s.To.Catalogname, c.Catalog.CatalogByID(from.Catalog).Name), Name: cmp.Or(s.To.Schemaname, from.Name)}
	return cmp.Or(c.Subject.NeedToOwn(t.ID), c.database(to, c.needing(catalog.Create)))
}
