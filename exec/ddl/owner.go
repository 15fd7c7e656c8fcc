package ddl

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Owners gives objects to other roles, and drops what a role owns, as far as the session may.
type Owners struct {
	statement  *txn.Statement
	env        *planner.Env
	notices    *Notices
	drops      Drops
	privileges Privileges
	finder     roleFinder
}

// Owners returns that part of the package, for one attempt.
func (e *Env) Owners() Owners {
	return Owners{e.Statement, e.Planner, &e.Notices, e.Drops(), e.Privileges(), e.roleFinder()}
}

// Alter runs ALTER ... OWNER TO.
func (o Owners) Alter(ctx context.Context, s *sql.AlterOwner) error {
	var id catalog.ID
	var err error
	if s.Object.Noun == sql.Tables {
		var t *catalog.Table
		if t, err = altered(o.env, o.notices, s.Altered); t == nil {
			return err
		}
		id = t.ID
	} else if id, err = o.privileges.findParent(s.Object.Noun, s.Object.Parents[0]); err != nil {
		return err
	}
	reader := o.env.Catalog
	owner, err := o.finder.findRole(s.Owner)
	if err = cmp.Or(o.env.Subject.NeedToOwn(id), err); err != nil || reader.Rights(id).Owner == owner.ID {
		return err
	}
	if err := o.mayGive(id, owner.ID); err != nil {
		return err
	}
	changes, err := transfer(reader, id, owner.ID)
	if err != nil {
		return err
	}
	return o.statement.Regulate(ctx, reader, changes...)
}

// mayGive lets an owner hand an object only to a role that it could have become
// in order to create the object anew.
func (o Owners) mayGive(id catalog.ID, to catalog.RoleID) error {
	reader, who := o.env.Catalog, o.env.Subject
	if err := o.finder.needMembership(to); err != nil || who.IsAdministrator() {
		return err
	}
	switch object := catalog.Find(reader, id).(type) {
	case *catalog.Table:
		return auth.As(reader, to).Need(object.Parent(), catalog.Create)
	case *catalog.Database:
		return who.Need(object.Parent(), catalog.Create)
	}
	return who.NeedAdministrator("give a catalog to another role")
}

// transfer returns the changes that give an object, with its sequences, to a role.
func transfer(r catalog.Reader, id catalog.ID, to catalog.RoleID) ([]catalog.Change, error) {
	if t := r.TableByID(id); t != nil && t.IsOwnedSequence() {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, `cannot change owner of sequence "%s"`, t.Name).
			WithDetail(`Sequence "%s" is linked to table "%s".`, t.Name, r.TableByID(t.Sequence.Owner).Name)
	}
	changes := []catalog.Change{{Rights: auth.Transfer(r.Rights(id), to)}}
	for _, s := range catalog.OwnedSequences(r, id) {
		changes = append(changes, catalog.Change{Rights: auth.Transfer(r.Rights(s.ID), to)})
	}
	return changes, nil
}

// findFormerOwners resolves the roles of REASSIGN OWNED or DROP OWNED.
func (o Owners) findFormerOwners(names []sql.RoleName, verb string) ([]catalog.RoleID, error) {
	roles, err := o.finder.findRoles(names, false)
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(roles, func(id catalog.RoleID) bool { return !o.env.Subject.ActsAs(id) }):
		return nil, denied("permission denied to %s objects", verb)
	case slices.ContainsFunc(roles, catalog.RoleID.Predefined):
		return nil, sqlerr.New(sqlerr.DependentObjectsStillExist,
			"cannot %s objects owned by a predefined role, because they are required by the database system", verb)
	}
	return roles, nil
}

// inReach reports whether REASSIGN OWNED and DROP OWNED cover an object: it is a
// catalog, or is in the session's.
func (o Owners) inReach(r catalog.Reader, id catalog.ID) bool {
	if t := r.TableByID(id); t != nil {
		id = t.Database
	}
	db := r.DatabaseByID(id)
	return db == nil || db.Catalog == catalog.IDByName(r, o.env.Session.Catalog)
}

// Reassign runs REASSIGN OWNED.
func (o Owners) Reassign(ctx context.Context, s *sql.ReassignOwned) error {
	roles, err := o.findFormerOwners(s.Roles, "reassign")
	if err != nil {
		return err
	}
	to, err := o.finder.findRole(s.To)
	if err != nil {
		return err
	}
	if !o.env.Subject.ActsAs(to.ID) {
		return denied("permission denied to reassign objects")
	}
	reader := o.env.Catalog
	var changes []catalog.Change
	for _, rights := range reader.RecordedRights() {
		if slices.Contains(roles, rights.Owner) && o.inReach(reader, rights.Object) {
			changes = append(changes, catalog.Change{Rights: auth.Transfer(*rights, to.ID)})
		}
	}
	return o.statement.Regulate(ctx, reader, changes...)
}

// DropOwned drops the roles' tables, views and databases, but no catalog, and
// revokes all that they were granted.
func (o Owners) DropOwned(ctx context.Context, s *sql.DropOwned) error {
	roles, err := o.findFormerOwners(s.Roles, "drop")
	if err != nil {
		return err
	}
	reader := o.env.Catalog
	var tables []*catalog.Table
	var databases []*catalog.Database
	var changes []catalog.Change
	for _, old := range reader.RecordedRights() {
		rights, owned := *old, slices.Contains(roles, old.Owner)
		for _, role := range roles {
			if role != rights.Owner && auth.Mentions(rights.ACL, role) {
				rights.ACL = auth.Strip(reader, rights.ACL, rights.Owner, role)
			}
		}
		if !o.inReach(reader, old.Object) || !owned && slices.Equal(rights.ACL, old.ACL) {
			continue
		}
		// Rewriting the record of what is dropped keeps it from changing hands meanwhile.
		changes = append(changes, catalog.Change{Rights: &rights})
		if t := reader.TableByID(old.Object); t != nil && owned {
			tables = append(tables, t)
		} else if db := reader.DatabaseByID(old.Object); db != nil && owned {
			databases = append(databases, db)
		}
	}
	if err := o.statement.Regulate(ctx, reader, append(changes, o.withoutDefaults(reader, roles)...)...); err != nil {
		return err
	}
	cascaded, err := o.statement.DropTables(ctx, tables, s.Cascade)
	if err != nil {
		return err
	}
	o.drops.noteCascade(cascaded)
	for _, db := range databases {
		if err := o.drops.dropWithContents(ctx, db, s.Cascade); err != nil {
			return err
		}
	}
	return nil
}

// withoutDefaults returns the changes that remove the default privileges of
// some roles, and those granted to them.
func (o Owners) withoutDefaults(r catalog.Reader, roles []catalog.RoleID) (changes []catalog.Change) {
	home := catalog.IDByName(r, o.env.Session.Catalog)
	for _, old := range r.Roles() {
		role := *old
		role.Defaults = nil
		for _, d := range old.Defaults {
			db := r.DatabaseByID(d.Within)
			if d.Within == home || db != nil && db.Catalog == home {
				d.ACL = slices.DeleteFunc(slices.Clone(d.ACL), func(g catalog.Grant) bool { return slices.Contains(roles, g.Grantee) })
				if slices.Contains(roles, role.ID) || slices.Equal(d.ACL, usualACL(r, d.Within, d.Kind, role.ID)) {
					continue
				}
			}
			role.Defaults = append(role.Defaults, d)
		}
		if !reflect.DeepEqual(role.Defaults, old.Defaults) && len(old.Defaults) > 0 {
			changes = append(changes, catalog.Change{Role: &role})
		}
	}
	return changes
}
