package authorize

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql"
)

// Package define asks for REFERENCES on the table that a foreign key names.
func init() {
	declare((*Check).alterTable)
	declare(func(c *Check, s *sql.CreateIndex) error { return cmp.Or(c.Owns(s.Table), c.createsBeside(s.Table)) })
	declare(func(c *Check, s *sql.AlterIndex) error { return c.ownsIndex(s.Index) })
	declare(func(c *Check, s *sql.DropIndex) error { return each(s.Names, c.ownsIndex) })
	declare(func(c *Check, s *sql.CreateSequence) error { return c.Creates(s.Name) })
	declare(func(c *Check, s *sql.AlterSequence) error { return c.Owns(s.Table) })
}

// alterTable asks for CREATE too if a change takes a new name in the table's database.
func (c *Check) alterTable(s *sql.AlterTable) error {
	return cmp.Or(c.Owns(s.Table), each(s.All(), func(change sql.Alteration) error {
		key, isKey := change.(sql.Key)
		if _, isSequence := change.(sql.AddSequence); isSequence || isKey && key.References == nil {
			return c.createsBeside(s.Table)
		}
		return nil
	}))
}

func (c *Check) createsBeside(name *pg.RangeVar) error {
	return c.tables(func(id catalog.ID) error { return c.Subject.Need(c.Catalog.TableByID(id).Database, catalog.Create) }, name)
}

func (c *Check) ownsIndex(name *pg.RangeVar) error {
	t, _, err := planner.FindIndex(c.Env, name)
	if err != nil {
		return denial(err)
	}
	return c.Subject.NeedToOwn(t.ID)
}
