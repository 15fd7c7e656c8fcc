// Package authorize decides whether a role may run a statement.
//
// The registry in package exec gives each kind of statement a rule, made of the checks
// here. A rule judges what the statement names; a name that finds nothing passes, since
// the statement then reports it. The tables that a query or a write uses are judged by
// Plan, once it is bound.
package authorize

import (
	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Check is what a rule works with.
type Check struct{ *planner.Env }

// Administrator returns the rule of a statement that no privilege allows. action completes "permission denied to".
func Administrator[S sql.Statement](action string) func(*Check, S) error {
	return func(c *Check, _ S) error { return c.Subject.NeedAdministrator(action) }
}

// Plan returns 42501 unless each table of a plan may be used as it is: by the
// subject, or by the owner of the view that names it.
func Plan(r catalog.Reader, subject auth.Subject, p *plan.Statement) error {
	for _, use := range p.Uses {
		user := subject
		if use.Through != 0 {
			user = auth.As(r, r.Rights(use.Through).Owner)
		}
		for privilege := range use.Privileges.Each() {
			if err := user.Need(use.Table, privilege); err != nil {
				return err
			}
		}
	}
	return nil
}

// denial keeps only the error that is for a rule to report.
func denial(err error) error {
	if sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
		return err
	}
	return nil
}

// tables judges each table or view that exists. A name may be nil.
func (c *Check) tables(judge func(catalog.ID) error, names ...*sql.RelationName) error {
	for _, name := range names {
		if name == nil {
			continue
		}
		t, err := planner.FindTable(c.Env, name)
		if err == nil {
			err = judge(t.ID)
		}
		if denial(err) != nil {
			return err
		}
	}
	return nil
}

// Owns asks that the role own the tables or views.
func (c *Check) Owns(names ...*sql.RelationName) error {
	return c.tables(c.Subject.NeedToOwn, names...)
}

// Sees asks that the role own the tables or views, or hold any privilege on them.
func (c *Check) Sees(names ...*sql.RelationName) error {
	return c.tables(c.Subject.NeedToSee, names...)
}

// Holds asks for one of the privileges on a table or view.
func (c *Check) Holds(name *sql.RelationName, anyOf catalog.Privileges) error {
	return c.tables(func(id catalog.ID) error { return c.Subject.Need(id, anyOf) }, name)
}

// database judges a database, if it exists.
func (c *Check) database(name sql.DatabaseName, judge func(catalog.ID) error) error {
	db, err := planner.FindDatabase(c.Env, name.Catalog, name.Name)
	if err != nil {
		return denial(err)
	}
	return judge(db.ID)
}

// catalog judges a catalog, if it exists. An empty name is the session's.
func (c *Check) catalog(name string, judge func(catalog.ID) error) error {
	found, err := planner.FindCatalog(c.Env, name)
	if err != nil {
		return denial(err)
	}
	return judge(found.ID)
}

// OwnsCatalog asks that the role own the catalog.
func (c *Check) OwnsCatalog(name string) error { return c.catalog(name, c.Subject.NeedToOwn) }

// Connects asks for CONNECT on the catalog.
func (c *Check) Connects(name string) error { return c.catalog(name, c.needing(catalog.Connect)) }

// OwnsDatabases asks that the role own the databases.
func (c *Check) OwnsDatabases(names ...sql.DatabaseName) error {
	return each(names, func(name sql.DatabaseName) error { return c.database(name, c.Subject.NeedToOwn) })
}

// SeesDatabase asks that the role own the database, or hold any privilege on it.
func (c *Check) SeesDatabase(name sql.DatabaseName) error {
	return c.database(name, c.Subject.NeedToSee)
}

// UsesDatabase asks for USAGE on the database.
func (c *Check) UsesDatabase(name sql.DatabaseName) error {
	return c.database(name, c.needing(catalog.Usage))
}

// OwnsIndexes asks that the role own the tables of the indexes.
func (c *Check) OwnsIndexes(names ...*sql.RelationName) error {
	return each(names, func(name *sql.RelationName) error {
		t, _, err := planner.FindIndex(c.Env, name)
		if err != nil {
			return denial(err)
		}
		return c.Subject.NeedToOwn(t.ID)
	})
}

func (c *Check) needing(anyOf catalog.Privileges) func(catalog.ID) error {
	return func(id catalog.ID) error { return c.Subject.Need(id, anyOf) }
}

// Creates asks for CREATE on the database in which a new table or view would be.
// A temporary one takes TEMPORARY on the session's catalog instead.
func (c *Check) Creates(name *sql.RelationName) error {
	if define.IsTemporary(c.Env, name) {
		return c.catalog("", c.needing(catalog.Temporary))
	}
	return c.database(sql.DatabaseName{Catalog: name.Catalog, Name: name.Database}, c.needing(catalog.Create))
}

// each returns the first error that judge finds.
func each[T any](items []T, judge func(T) error) error {
	for _, item := range items {
		if err := judge(item); err != nil {
			return err
		}
	}
	return nil
}
