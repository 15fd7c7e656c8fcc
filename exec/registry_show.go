package exec

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/exec/authorize"
	"acidgate/exec/show"
	"acidgate/exec/syscat"
	"acidgate/sql"
	"acidgate/sql/types"
)

// Listings. Those open to anyone leave out the rows that the role may not see.
// The names of partitions and files hold data, so they need SELECT.
func init() {
	register(showing(show.Catalogs, nil).opened())
	register(showing(show.Databases, nil).opened())
	register(showing(show.Tables, func(c *authorize.Check, s *sql.ShowTables) error { return c.UsesDatabase(s.Database) }))
	register(showing(show.DescribeCatalog, func(c *authorize.Check, s *sql.DescribeCatalog) error { return c.Connects(s.Catalog.Name) }))
	register(showing(show.DescribeDatabase, func(c *authorize.Check, s *sql.DescribeDatabase) error { return c.SeesDatabase(s.Database) }))
	register(showing(show.Describe, func(c *authorize.Check, s *sql.Describe) error { return c.Sees(s.Table) }))
	register(showing(show.Columns, func(c *authorize.Check, s *sql.ShowColumns) error { return c.Sees(s.Table) }))
	register(showing(show.Properties, func(c *authorize.Check, s *sql.ShowProperties) error { return c.Sees(s.Table) }))
	register(showing(show.Create, func(c *authorize.Check, s *sql.ShowCreate) error { return c.Sees(s.Table) }))
	register(showing(show.Partitions, func(c *authorize.Check, s *sql.ShowPartitions) error { return c.Holds(s.Table, catalog.Select) }))
	register(showing(show.Files, func(c *authorize.Check, s *sql.ShowFiles) error { return c.Holds(s.Table, catalog.Select) }))
	register(answering("SHOW", syscat.Locks.Columns(), (*execution).showEnv, (*show.Env).Locks,
		func(c *authorize.Check, s *sql.ShowLocks) error { return c.Sees(s.Table) }))
	register(showingRelation[*sql.ShowTransactions](syscat.Transactions, nil).opened())
	register(showingRelation(syscat.Backups, authorize.Administrator[*sql.ShowBackups]("list backups")))
}

// showing returns the spec of a statement that lists a part of the catalog.
func showing[S sql.Statement](l show.Listing[S], rule func(*authorize.Check, S) error) spec[S] {
	return spec[S]{traits: traits{operation: "SHOW", columns: l.Columns}, rule: rule, run: func(x *execution, s S) (*Result, error) {
		return x.attempts("SHOW", func(a *attempt) (*Result, error) {
			env := &show.Env{Planner: a.env, System: x.session.systemEnv(), Statement: a.statement, Notice: x.session.notices.notice}
			rows, err := l.Read(a.ctx, env, s)
			return listing("SHOW", l.Columns, rows), err
		})
	}}
}

// showingRelation returns the spec of a statement that lists a system relation.
func showingRelation[S sql.Statement](r *syscat.Relation, rule func(*authorize.Check, S) error) spec[S] {
	return answering("SHOW", r.Columns(), func(x *execution) syscat.Env { return x.session.systemEnv() },
		func(env syscat.Env, _ context.Context, _ S) (types.Batch, error) { return r.Read(env) }, rule)
}

func (x *execution) showEnv() *show.Env {
	return &show.Env{Planner: x.judgedEnv(), System: x.session.systemEnv()}
}
