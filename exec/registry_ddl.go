package exec

import (
	"context"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/exec/authorize"
	"acidgate/exec/ddl"
	"acidgate/sql"
)

// Catalogs and databases. Package define asks for an administrator wherever a
// statement names a location or a setting of a store.
func init() {
	parents, drops := (*ddl.Env).Parents, (*ddl.Env).Drops
	register(defining(named[*sql.CreateCatalog]("CREATE CATALOG"), parents, ddl.Parents.CreateCatalog,
		authorize.Administrator[*sql.CreateCatalog]("create a catalog")))
	register(defining(named[*sql.AlterCatalog]("ALTER CATALOG"), parents, ddl.Parents.AlterCatalog,
		func(c *authorize.Check, s *sql.AlterCatalog) error { return c.OwnsCatalog(s.Catalog.Name) }))
	register(defining(named[*sql.DropCatalog]("DROP CATALOG"), drops, ddl.Drops.Catalog,
		func(c *authorize.Check, s *sql.DropCatalog) error { return c.OwnsCatalog(s.Catalog.Name) }))
	register(defining(func(s *sql.CreateDatabase) string { return databaseTag("CREATE", s.Schema) },
		parents, ddl.Parents.CreateDatabase, (*authorize.Check).CreateDatabase))
	register(defining(func(s *sql.AlterDatabase) string { return databaseTag("ALTER", s.Schema) },
		parents, ddl.Parents.AlterDatabase,
		func(c *authorize.Check, s *sql.AlterDatabase) error { return c.OwnsDatabases(s.Database) }))
	register(defining(func(s *sql.RenameDatabase) string { return databaseTag("ALTER", s.Schema) },
		parents, ddl.Parents.RenameDatabase, (*authorize.Check).RenameDatabase))
	register(defining(func(s *sql.DropDatabase) string { return databaseTag("DROP", s.Schema) },
		drops, ddl.Drops.Database,
		func(c *authorize.Check, s *sql.DropDatabase) error { return c.OwnsDatabases(s.Databases...) }))
}

// Tables and views. Package define asks for REFERENCES on the table that a foreign key names.
func init() {
	relations, alterations, drops := (*ddl.Env).Relations, (*ddl.Env).Alterations, (*ddl.Env).Drops
	register(defining(func(s *sql.CreateTable) string { return either(s.Query != nil, "CREATE TABLE AS", "CREATE TABLE") },
		relations, ddl.Relations.CreateTable, (*authorize.Check).CreateTable))
	register(defining(named[*sql.CreateView]("CREATE VIEW"), relations, ddl.Relations.CreateView, (*authorize.Check).CreateView))
	register(defining(named[*sql.Comment]("COMMENT"), relations, ddl.Relations.Comment, (*authorize.Check).Comment))
	register(defining(alterTag[*sql.Rename], relations, ddl.Relations.Rename, (*authorize.Check).Rename))
	register(defining(alterTag[*sql.AlterProperties], relations, ddl.Relations.AlterProperties,
		func(c *authorize.Check, s *sql.AlterProperties) error { return c.Owns(s.Table) }))
	register(defining(func(s *sql.AlterTable) string { return either(s.View, "ALTER VIEW", "ALTER TABLE") },
		alterations, ddl.Alterations.AlterTable, (*authorize.Check).AlterTable))
	register(defining(func(s *sql.Drop) string { return "DROP " + strings.ToUpper(s.Noun()) },
		drops, ddl.Drops.Relations, (*authorize.Check).Drop))
}

// Partitions and their files.
func init() {
	partitions, adoption := (*ddl.Env).Partitions, (*ddl.Env).Adoption
	register(defining(named[*sql.Truncate]("TRUNCATE TABLE"), partitions, ddl.Partitions.Truncate, (*authorize.Check).Truncate))
	register(defining(named[*sql.AddPartitions]("ALTER TABLE"), partitions, ddl.Partitions.Add,
		func(c *authorize.Check, s *sql.AddPartitions) error { return c.Holds(s.Table, catalog.Insert) }))
	register(defining(named[*sql.DropPartitions]("ALTER TABLE"), partitions, ddl.Partitions.Drop,
		func(c *authorize.Check, s *sql.DropPartitions) error { return c.Holds(s.Table, catalog.Delete) }))
	register(defining(named[*sql.Repair]("MSCK"), adoption, ddl.Adoption.Repair, authorize.Administrator[*sql.Repair]("repair a table")))
}

// Indexes and sequences.
func init() {
	indexes, sequences := (*ddl.Env).Indexes, (*ddl.Env).Sequences
	register(defining(named[*sql.CreateIndex]("CREATE INDEX"), indexes, ddl.Indexes.Create, (*authorize.Check).CreateIndex))
	register(defining(func(s *sql.AlterIndex) string { return either(s.To == "", "COMMENT", "ALTER INDEX") },
		indexes, ddl.Indexes.Alter,
		func(c *authorize.Check, s *sql.AlterIndex) error { return c.OwnsIndexes(s.Index) }))
	register(defining(named[*sql.DropIndex]("DROP INDEX"), indexes, ddl.Indexes.Drop,
		func(c *authorize.Check, s *sql.DropIndex) error { return c.OwnsIndexes(s.Names...) }))
	register(defining(named[*sql.CreateSequence]("CREATE SEQUENCE"), sequences, ddl.Sequences.Create,
		func(c *authorize.Check, s *sql.CreateSequence) error { return c.Creates(s.Name) }))
	register(defining(named[*sql.AlterSequence]("ALTER SEQUENCE"), sequences, ddl.Sequences.Alter,
		func(c *authorize.Check, s *sql.AlterSequence) error { return c.Owns(s.Table) }))
}

// Who may change roles and rights depends on the records that are changed, so
// package ddl judges these statements as it rewrites each.
func init() {
	roles, privileges, owners := (*ddl.Env).Roles, (*ddl.Env).Privileges, (*ddl.Env).Owners
	register(defining(named[*sql.CreateRole]("CREATE ROLE"), roles, ddl.Roles.Create, nil).opened())
	register(defining(named[*sql.DropRole]("DROP ROLE"), roles, ddl.Roles.Drop, nil).opened())
	register(defining(func(s *sql.GrantRole) string { return either(s.Revoke, "REVOKE ROLE", "GRANT ROLE") },
		roles, ddl.Roles.Grant, nil).opened())
	register(defining(func(s *sql.Grant) string { return either(s.Revoke, "REVOKE", "GRANT") },
		privileges, ddl.Privileges.Grant, nil).opened())
	register(defining(named[*sql.AlterDefaultPrivileges]("ALTER DEFAULT PRIVILEGES"), privileges, ddl.Privileges.AlterDefaults, nil).opened())
	register(defining(alterOwnerTag, owners, ddl.Owners.Alter, nil).opened())
	register(defining(named[*sql.ReassignOwned]("REASSIGN OWNED"), owners, ddl.Owners.Reassign, nil).opened())
	register(defining(named[*sql.DropOwned]("DROP OWNED"), owners, ddl.Owners.DropOwned, nil).opened())
	alterRole := defining(named[*sql.AlterRole]("ALTER ROLE"), roles, ddl.Roles.Alter, nil).opened()
	alterRole.mask = func(s *sql.AlterRole) string { return either(s.Set != nil, "ALTER ROLE ... SET ...", "") }
	register(alterRole)
}

func named[S sql.Statement](tag string) func(S) string { return func(S) string { return tag } }

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func databaseTag(verb string, schema bool) string {
	return verb + either(schema, " SCHEMA", " DATABASE")
}

func alterTag[S interface{ Noun() string }](s S) string { return "ALTER " + strings.ToUpper(s.Noun()) }

func alterOwnerTag(s *sql.AlterOwner) string {
	return either(s.Altered.View || s.Altered.Sequence, alterTag(s.Altered), "ALTER "+string(s.Object.Noun))
}

// defining returns the spec of a statement that changes the catalog, and that a part P of package ddl runs.
func defining[P any, S sql.Statement](name func(S) string, part func(*ddl.Env) P, run func(P, context.Context, S) error, rule func(*authorize.Check, S) error) spec[S] {
	define := func(ctx context.Context, env *ddl.Env, stmt sql.Statement) error {
		return run(part(env), ctx, stmt.(S))
	}
	return spec[S]{
		traits: traits{kind: KindDDL, writes: true, define: define}, name: name, rule: rule,
		run: func(x *execution, _ S) (*Result, error) { return runDefinition(x) },
	}
}
