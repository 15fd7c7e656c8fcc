package exec

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/exec/authorize"
	"acidgate/exec/ddl"
	"acidgate/exec/dml"
	"acidgate/planner/plan"
	"acidgate/sql"
)

// Definitions. Package define asks for an administrator wherever one names a location
// or a setting of a store, and for REFERENCES on the table that a foreign key names.
func init() {
	register(defining(authorize.Administrator[*sql.CreateCatalog]("create a catalog")))
	register(defining(func(c *authorize.Check, s *sql.AlterCatalog) error { return c.OwnsCatalog(s.Catalog.Name) }))
	register(defining(func(c *authorize.Check, s *sql.DropCatalog) error { return c.OwnsCatalog(s.Catalog.Name) }))
	register(defining((*authorize.Check).CreateDatabase))
	register(defining(func(c *authorize.Check, s *sql.AlterDatabase) error { return c.OwnsDatabases(s.Database) }))
	register(defining(func(c *authorize.Check, s *sql.DropDatabase) error { return c.OwnsDatabases(s.Databases...) }))
	register(defining((*authorize.Check).RenameDatabase))
	register(defining((*authorize.Check).CreateTable))
	register(defining((*authorize.Check).CreateView))
	register(defining((*authorize.Check).Rename))
	register(defining((*authorize.Check).Drop))
	register(defining((*authorize.Check).Comment))
	register(defining((*authorize.Check).Truncate))
	register(defining(func(c *authorize.Check, s *sql.AlterProperties) error { return c.Owns(s.Table) }))
	register(defining(func(c *authorize.Check, s *sql.AddPartitions) error { return c.Holds(s.Table, catalog.Insert) }))
	register(defining(func(c *authorize.Check, s *sql.DropPartitions) error { return c.Holds(s.Table, catalog.Delete) }))
	register(defining(authorize.Administrator[*sql.Repair]("repair a table")))
	register(defining((*authorize.Check).AlterTable))
	register(defining((*authorize.Check).CreateIndex))
	register(defining(func(c *authorize.Check, s *sql.AlterIndex) error { return c.OwnsIndexes(s.Index) }))
	register(defining(func(c *authorize.Check, s *sql.DropIndex) error { return c.OwnsIndexes(s.Names...) }))
	register(defining(func(c *authorize.Check, s *sql.CreateSequence) error { return c.Creates(s.Name) }))
	register(defining(func(c *authorize.Check, s *sql.AlterSequence) error { return c.Owns(s.Table) }))
}

// Who may change roles and rights depends on the records that are changed, so
// package ddl judges these statements as it rewrites each.
func init() {
	register(defining[*sql.CreateRole](nil).opened())
	register(defining[*sql.DropRole](nil).opened())
	register(defining[*sql.GrantRole](nil).opened())
	register(defining[*sql.Grant](nil).opened())
	register(defining[*sql.AlterDefaultPrivileges](nil).opened())
	register(defining[*sql.AlterOwner](nil).opened())
	register(defining[*sql.ReassignOwned](nil).opened())
	register(defining[*sql.DropOwned](nil).opened())
	alterRole := defining[*sql.AlterRole](nil).opened()
	alterRole.mask = func(s *sql.AlterRole) string {
		if s.Set != nil {
			return "ALTER ROLE ... SET ..."
		}
		return ""
	}
	register(alterRole)
}

// defining returns the spec of a statement that changes the catalog.
func defining[S sql.Statement](rule func(*authorize.Check, S) error) spec[S] {
	return spec[S]{traits: traits{kind: KindDDL, writes: true}, name: func(s S) string { return ddl.Operation(s) }, rule: rule, run: runDDL[S]}
}

func runDDL[S sql.Statement](x *execution, stmt S) (*Result, error) {
	s, tx := x.session, x.tx
	return x.attempts(x.command.operation, func(a *attempt) (*Result, error) {
		if err := a.locker().permitRemoval(stmt); err != nil {
			return nil, err
		}
		if err := makeTemporaryHome(x, stmt); err != nil {
			return nil, err
		}
		result, err := ddl.Run(a.ctx, ddl.Env{
			Statement: a.statement, Warehouse: s.gateway.warehouse, Planner: a.env, Notice: s.notices.noticeOrWarn,
			Auditor:  dml.Auditor{Statement: a.statement, Planner: a.env, Executor: &a.queries},
			Setting:  func(set *sql.SetVariable) (catalog.Setting, error) { return s.vars.roleSetting(tx, set) },
			MayReset: func(name string) error { return s.vars.maySet(tx, name) }, AdminPasswordFixed: s.gateway.adminPasswordFixed,
			Write: func(ctx context.Context, p *plan.Statement) (int64, error) {
				if err := a.locker().lock(ctx, p); err != nil {
					return 0, err
				}
				return a.write(p)
			},
		}, stmt)
		if fields := x.command.entry.columns; fields != nil {
			return listing(result.Tag, fields, result.Rows), err
		}
		if err == nil {
			// As in PostgreSQL, DDL counts as the transaction's first query.
			a.statement.Snapshot()
		}
		return done(result.Tag), err
	})
}
