package ddl

import (
	"cmp"
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// roleFinder resolves and rewrites roles, as the statement has left them so far.
type roleFinder struct {
	statement *txn.Statement
	env       *planner.Env
}

func (e *Env) roleFinder() roleFinder {
	return roleFinder{e.Statement, e.Planner}
}

func denied(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, format, args...)
}

// findRole resolves a role among those that the statement has left so far.
func (f roleFinder) findRole(name sql.RoleName) (*catalog.Role, error) {
	text := name.Name.Name
	switch name.Keyword {
	case sql.CurrentUser:
		text = f.env.Session.User
	case sql.SessionUser:
		text = f.env.Session.SessionUser
	}
	if role := f.statement.Catalog().Role(text); role != nil {
		return role, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, text).At(name.Location)
}

// findRoles resolves roles, among which PUBLIC may be if they are grantees.
func (f roleFinder) findRoles(names []sql.RoleName, grantees bool) ([]catalog.RoleID, error) {
	ids := make([]catalog.RoleID, len(names))
	for i, name := range names {
		if grantees && name.Keyword == sql.Public {
			continue
		}
		role, err := f.findRole(name)
		if err != nil {
			return nil, err
		}
		ids[i] = role.ID
	}
	return ids, nil
}

// changeRole replaces a role by what edit makes of a copy, whose lists it must not
// write to. The reader has the statement's earlier changes.
func (f roleFinder) changeRole(ctx context.Context, id catalog.RoleID, edit func(catalog.Reader, *catalog.Role) error) error {
	reader := f.statement.Catalog()
	old := reader.RoleByID(id)
	if old == nil {
		return txn.ErrRerun
	}
	role := *old
	if err := edit(reader, &role); err != nil {
		return err
	}
	return f.statement.Regulate(ctx, reader, catalog.Change{Role: &role})
}

// needMembership asks that the session's role could SET ROLE to another.
func (f roleFinder) needMembership(role catalog.RoleID) error {
	if f.env.Subject.IsMember(role) {
		return nil
	}
	r := f.statement.Catalog().RoleByID(role)
	return denied(`must be member of role "%s"`, cmp.Or(r, &catalog.Role{}).Name)
}

func (f roleFinder) checkGrantedBy(name *sql.RoleName) error {
	if name == nil {
		return nil
	}
	role, err := f.findRole(*name)
	if err == nil && role.ID != f.env.Subject.Role().ID {
		return sqlerr.New(sqlerr.FeatureNotSupported, "grantor must be current user").At(name.Location)
	}
	return err
}
