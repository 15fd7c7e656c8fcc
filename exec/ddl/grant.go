package ddl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Privileges grants and revokes privileges, as far as the session may.
type Privileges struct {
	statement *txn.Statement
	env       *planner.Env
	notices   *Notices
	finder    roleFinder
}

// Privileges returns that part of the package, for one attempt.
func (e *Env) Privileges() Privileges {
	return Privileges{e.Statement, e.Planner, &e.Notices, e.roleFinder()}
}

func systemRights(name string) error {
	return sqlerr.Unsupported(`changing the rights to "%s"`, name).WithDetail("All may read the system's relations, which hide the rows that a role may not see.")
}

// findParent resolves a catalog or database. DATABASE may mean either.
func (pr Privileges) findParent(noun sql.Noun, name sql.DatabaseName) (catalog.ID, error) {
	c := pr.env.Catalog.Catalog(name.Name)
	if noun == sql.Catalogs {
		if c == nil {
			_, err := define.FindCatalog(pr.env, sql.Name{Name: name.Name, Location: name.Location})
			return 0, err
		}
		return c.ID, nil
	}
	if define.IsSystemDatabase(name.Name) {
		return 0, systemRights(name.Name)
	}
	db, err := planner.FindDatabase(pr.env, name.Catalog, name.Name)
	switch either := noun == sql.Databases && name.Catalog == ""; {
	case either && c != nil && err == nil:
		return 0, sqlerr.New(sqlerr.AmbiguousAlias, `"%s" is both a catalog and a schema`, name.Name).
			WithHint("Write CATALOG or SCHEMA in place of DATABASE.").At(name.Location)
	case either && c != nil:
		return c.ID, nil
	case either && sqlerr.Is(err, sqlerr.InvalidSchemaName):
		return 0, sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, name.Name).At(name.Location)
	case err != nil:
		return 0, sqlerr.From(err).At(name.Location)
	}
	return db.ID, nil
}

// findObjects resolves what GRANT names, each object once.
func (pr Privileges) findObjects(o sql.Objects) (ids []catalog.ID, err error) {
	for _, name := range o.Tables {
		t, err := planner.FindTable(pr.env, name)
		if err != nil && pr.env.System(cmp.Or(name.Database, "pg_catalog"), name.Name) != nil {
			err = systemRights(name.Name)
		}
		if err == nil && o.Noun == sql.Sequences && !t.IsSequence() {
			err = define.WrongKind(t, "sequence")
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, t.ID)
	}
	for _, name := range o.Parents {
		id, err := pr.findParent(o.Noun, name)
		switch {
		case err != nil:
		case o.Noun == sql.AllTablesIn || o.Noun == sql.AllSequencesIn:
			err = pr.env.Subject.Need(id, catalog.Usage)
			for _, t := range pr.env.Catalog.Tables(id) {
				if (t.IsSequence()) == (o.Noun == sql.AllSequencesIn) {
					ids = append(ids, t.ID)
				}
			}
		case o.Noun != sql.Absent:
			ids = append(ids, id)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// privilegesOn resolves the privileges that a statement names, for one kind of object.
func privilegesOn(kind catalog.Kind, c sql.PrivilegeChange) (set catalog.Privileges, err error) {
	if c.Privileges == nil {
		return kind.All(), nil
	}
	for _, name := range c.Privileges {
		p := catalog.PrivilegeNamed(name.Name)
		if p == catalog.Connect && kind == catalog.KindDatabase && c.Objects.Noun == sql.Databases {
			// A client can name a schema as its database, and then needs this.
			p = catalog.Usage
		}
		if p == 0 && !slices.Contains([]string{"execute", "set"}, name.Name) {
			return 0, sqlerr.New(sqlerr.SyntaxError, `unrecognized privilege type "%s"`, name.Name).At(name.Location)
		}
		if p&kind.All() == 0 {
			hint := "A " + string(kind) + " has " + kind.All().Names(", ") + "."
			if kind != catalog.KindSequence && p&catalog.KindTable.All() != 0 {
				hint += " For its tables, write ON ALL TABLES IN SCHEMA."
			}
			return 0, sqlerr.New(sqlerr.InvalidGrantOperation, "invalid privilege type %s for %s", strings.ToUpper(name.Name), kind).
				WithHint("%s", hint).At(name.Location)
		}
		set |= p
	}
	return set, nil
}

// changeACL makes the grant g, or revokes it, for each grantee.
func changeACL(r catalog.Reader, acl catalog.ACL, owner catalog.RoleID, g catalog.Grant, grantees []catalog.RoleID, c sql.PrivilegeChange) (_ catalog.ACL, err error) {
	if c.Option && !c.Revoke && slices.Contains(grantees, catalog.Public) {
		return nil, sqlerr.New(sqlerr.InvalidGrantOperation, "grant options can only be granted to roles")
	}
	if c.Option {
		g.Options = g.Privileges
	}
	if c.Option && c.Revoke {
		g.Privileges = 0
	}
	for _, g.Grantee = range grantees {
		if c.Revoke {
			acl, err = auth.Revoke(r, acl, owner, g, c.Cascade)
		} else {
			acl, err = auth.Grant(r, acl, owner, g)
		}
		if err != nil {
			return nil, err
		}
	}
	return acl, nil
}

// Grant runs GRANT and REVOKE.
func (pr Privileges) Grant(ctx context.Context, s *sql.Grant) error {
	if err := pr.finder.checkGrantedBy(s.GrantedBy); err != nil {
		return err
	}
	objects, err := pr.findObjects(s.Objects)
	if err != nil {
		return err
	}
	grantees, err := pr.finder.findRoles(s.Grantees, true)
	if err != nil {
		return err
	}
	reader, who := pr.env.Catalog, pr.env.Subject
	changes := make([]catalog.Change, len(objects))
	for i, id := range objects {
		kind, rights := catalog.KindOf(reader, id), reader.Rights(id)
		wanted, err := privilegesOn(kind, s.PrivilegeChange)
		if err = cmp.Or(err, who.NeedToSee(id)); err != nil {
			return err
		}
		grantor, allowed := who.Grantor(id, wanted)
		if allowed == 0 || allowed != wanted && s.Privileges != nil {
			pr.warnOfShortfall(id, s.Revoke, allowed != 0)
		}
		g := catalog.Grant{Grantor: grantor, Privileges: allowed}
		if rights.ACL, err = changeACL(reader, rights.Grants(kind), rights.Owner, g, grantees, s.PrivilegeChange); err != nil {
			return err
		}
		changes[i].Rights = &rights
	}
	return pr.statement.Regulate(ctx, reader, changes...)
}

// warnOfShortfall says that the role lacked the grant option for some privileges, or all.
func (pr Privileges) warnOfShortfall(object catalog.ID, revoke, partly bool) {
	code, extent, outcome := sqlerr.PrivilegeNotGranted, "no", "were granted"
	if revoke {
		code, outcome = sqlerr.PrivilegeNotRevoked, "could be revoked"
	}
	if partly {
		extent = "not all"
	}
	_, name := auth.Name(pr.env.Catalog, object)
	pr.notices.addf(code, `%s privileges %s for "%s"`, extent, outcome, name)
}

// AlterDefaults runs ALTER DEFAULT PRIVILEGES.
func (pr Privileges) AlterDefaults(ctx context.Context, s *sql.AlterDefaultPrivileges) error {
	kind, names := catalog.KindTable, s.For
	if s.Objects.Noun == sql.Sequences {
		kind = catalog.KindSequence
	}
	if s.Objects.Noun == sql.Schemas {
		if kind = catalog.KindDatabase; s.In != nil {
			return sqlerr.New(sqlerr.InvalidGrantOperation, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS")
		}
	}
	if names == nil {
		names = []sql.RoleName{{Keyword: sql.CurrentUser}}
	}
	parents := sql.Objects{Noun: sql.Schemas, Parents: s.In}
	if s.In == nil {
		parents = sql.Objects{Noun: sql.Catalogs, Parents: []sql.DatabaseName{{Name: pr.env.Session.Catalog}}}
	}
	grantees, granteeErr := pr.finder.findRoles(s.Grantees, true)
	creators, creatorErr := pr.finder.findRoles(names, false)
	within, err := pr.findObjects(parents)
	if err := cmp.Or(granteeErr, creatorErr, err, pr.finder.checkGrantedBy(s.GrantedBy)); err != nil {
		return err
	}
	for _, creator := range creators {
		if err := pr.finder.needMembership(creator); err != nil || s.Objects.Noun == sql.Absent {
			return err
		}
		err := pr.finder.changeRole(ctx, creator, func(r catalog.Reader, role *catalog.Role) error {
			return changeDefaults(r, role, kind, within, grantees, s.PrivilegeChange)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// usualACL returns the default privileges that need no entry.
func usualACL(r catalog.Reader, within catalog.ID, kind catalog.Kind, creator catalog.RoleID) catalog.ACL {
	if catalog.KindOf(r, within) == catalog.KindCatalog {
		return catalog.InitialACL(kind, creator)
	}
	return nil
}

// changeDefaults keeps only the entries that make a difference.
func changeDefaults(r catalog.Reader, role *catalog.Role, kind catalog.Kind, within []catalog.ID, grantees []catalog.RoleID, c sql.PrivilegeChange) error {
	privileges, err := privilegesOn(kind, c)
	if err != nil {
		return err
	}
	for _, parent := range within {
		usual := usualACL(r, parent, kind, role.ID)
		acl := usual
		role.Defaults = slices.DeleteFunc(slices.Clone(role.Defaults), func(d catalog.DefaultACL) bool {
			if d.Within == parent && d.Kind == kind {
				acl = d.ACL
				return true
			}
			return catalog.KindOf(r, d.Within) == ""
		})
		if acl, err = changeACL(r, acl, role.ID, catalog.Grant{Grantor: role.ID, Privileges: privileges}, grantees, c); err != nil {
			return err
		}
		if acl = auth.Sorted(acl); !slices.Equal(acl, usual) {
			role.Defaults = append(role.Defaults, catalog.DefaultACL{Within: parent, Kind: kind, ACL: acl})
		}
	}
	return nil
}
