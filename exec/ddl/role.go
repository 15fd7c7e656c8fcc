package ddl

import (
	"context"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/acid/txn"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// The statements about roles, owners and privileges. Each judges for itself
// whether the session's role may run it.
func init() {
	handle((*attempt).createRole)
	handle((*attempt).alterRole)
	handle((*attempt).dropRole)
	handle((*attempt).grantRole)
	handle((*attempt).grant)
	handle((*attempt).alterDefaultPrivileges)
	handle((*attempt).alterOwner)
	handle((*attempt).reassignOwned)
	handle((*attempt).dropOwned)
}

var grantVerbs = map[bool]string{false: "GRANT", true: "REVOKE"}

// accessOperation is Operation for those statements, and "" for any other.
func accessOperation(stmt sql.Statement) string {
	switch s := stmt.(type) {
	case *sql.CreateRole:
		return "CREATE ROLE"
	case *sql.AlterRole:
		return "ALTER ROLE"
	case *sql.DropRole:
		return "DROP ROLE"
	case *sql.GrantRole:
		return grantVerbs[s.Revoke] + " ROLE"
	case *sql.Grant:
		return grantVerbs[s.Revoke]
	case *sql.AlterDefaultPrivileges:
		return "ALTER DEFAULT PRIVILEGES"
	case *sql.AlterOwner:
		if s.Altered.View || s.Altered.Sequence {
			return "ALTER " + strings.ToUpper(relationNoun(s.Altered.View, s.Altered.Sequence))
		}
		return "ALTER " + string(s.Object.Noun)
	case *sql.ReassignOwned:
		return "REASSIGN OWNED"
	case *sql.DropOwned:
		return "DROP OWNED"
	}
	return ""
}

func denied(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, format, args...)
}

// findRole resolves a role among those that the statement has left so far.
func (a *attempt) findRole(name sql.RoleName) (*catalog.Role, error) {
	text := name.Name.Name
	switch name.Keyword {
	case sql.CurrentUser:
		text = a.Planner.Session.User
	case sql.SessionUser:
		text = a.Planner.Session.SessionUser
	}
	if role := a.Statement.Catalog().Role(text); role != nil {
		return role, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, text).At(name.Location)
}

// findRoles resolves roles, among which PUBLIC may be if they are grantees.
func (a *attempt) findRoles(names []sql.RoleName, grantees bool) ([]catalog.RoleID, error) {
	ids := make([]catalog.RoleID, len(names))
	for i, name := range names {
		if grantees && name.Keyword == sql.Public {
			continue
		}
		role, err := a.findRole(name)
		if err != nil {
			return nil, err
		}
		ids[i] = role.ID
	}
	return ids, nil
}

// changeRole replaces a role by what edit makes of a copy, whose lists it must not
// write to. The reader has the statement's earlier changes.
func (a *attempt) changeRole(ctx context.Context, id catalog.RoleID, edit func(catalog.Reader, *catalog.Role) error) error {
	reader := a.Statement.Catalog()
	old := reader.RoleByID(id)
	if old == nil {
		return txn.ErrRerun
	}
	role := *old
	if err := edit(reader, &role); err != nil {
		return err
	}
	return a.Statement.Regulate(ctx, reader, catalog.Change{Role: &role})
}

// mayManage asks for CREATEROLE, and for an administrator if the role is one.
func (a *attempt) mayManage(role *catalog.Role, verb string) error {
	switch who := a.Planner.Subject; {
	case role.Superuser:
		return who.NeedAdministrator(verb + " a superuser")
	case who.IsAdministrator() || who.Role().CreateRole:
		return nil
	}
	return denied(`permission denied to %s role "%s"`, verb, role.Name).WithDetail("That takes the CREATEROLE attribute.")
}

func reservedRole(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.ReservedName, `role name "%s" is reserved`, name)
}

func checkRoleName(r catalog.Reader, name sql.RoleName) error {
	switch text := name.Name.Name; {
	case name.Keyword != "" || strings.HasPrefix(text, "pg_"):
		return reservedRole(text).At(name.Location)
	case r.Role(text) != nil:
		return sqlerr.New(sqlerr.DuplicateObject, `role "%s" already exists`, text)
	}
	return nil
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func (a *attempt) applyOptions(role *catalog.Role, o sql.RoleOptions) (err error) {
	assign(&role.Login, o.Login)
	assign(&role.Superuser, o.Superuser)
	assign(&role.Inherit, o.Inherit)
	assign(&role.CreateDB, o.CreateDB)
	assign(&role.CreateRole, o.CreateRole)
	assign(&role.ConnectionLimit, o.ConnectionLimit)
	if o.ValidUntil != nil {
		until, err := types.ParseTextAt(types.Of(types.TimestampTZ), *o.ValidUntil, a.Planner.Session.Zone, a.Planner.Session.TransactionStart)
		if err != nil {
			return err
		}
		role.ValidUntil = new(until.Int())
	}
	if o.Password != nil {
		role.Verifier, err = auth.NewVerifier(*o.Password)
	}
	return err
}

func (a *attempt) createRole(ctx context.Context, s *sql.CreateRole) error {
	role := &catalog.Role{Name: s.Role.Name.Name, Inherit: true, ConnectionLimit: catalog.NoLimit}
	if err := a.applyOptions(role, s.Options); err != nil {
		return err
	}
	if err := a.mayManage(role, "create"); err != nil {
		return err
	}
	if err := checkRoleName(a.Planner.Catalog, s.Role); err != nil {
		return err
	}
	role.ID = a.Statement.NewRoleID()
	if err := a.Statement.Regulate(ctx, a.Planner.Catalog, catalog.Change{Role: role}); err != nil {
		return err
	}
	self := []sql.RoleName{s.Role}
	for _, grant := range []*sql.GrantRole{
		{Roles: s.In, Members: self}, {Roles: self, Members: s.Admins, Option: true}, {Roles: self, Members: s.Members},
	} {
		if err := a.grantRole(ctx, grant); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) alterRole(ctx context.Context, s *sql.AlterRole) error {
	found, err := a.findRole(s.Role)
	if err != nil {
		return err
	}
	return a.changeRole(ctx, found.ID, func(r catalog.Reader, role *catalog.Role) error {
		who := a.Planner.Subject
		// All may change their own password and settings.
		personal := role.ID == who.Role().ID && s.To == nil && s.Options == sql.RoleOptions{Password: s.Options.Password}
		switch err := a.mayManage(role, "alter"); {
		case role.ID.Predefined() && role.ID != catalog.Admin:
			return reservedRole(role.Name).WithDetail("Cannot alter reserved roles.")
		case err != nil && !personal:
			return err
		case s.Options.Superuser != nil && !who.IsAdministrator():
			return who.NeedAdministrator("change the SUPERUSER attribute")
		case s.To != nil:
			return a.renameRole(r, role, *s.To)
		case s.Set != nil:
			return a.setForRole(role, s.Set)
		case role.ID == catalog.Admin && s.Options.Password != nil && a.AdminPasswordFixed:
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `cannot change the password of role "%s" while GATEWAY_ADMIN_PASSWORD sets it`, role.Name).
				WithHint("Change the variable, and restart the server.")
		}
		err := a.applyOptions(role, s.Options)
		if err == nil && role.ID == catalog.Admin && (!role.Superuser || !role.Login) {
			return denied(`permission denied: role "%s" must remain a superuser that can log in`, role.Name)
		}
		return err
	})
}

func (a *attempt) isSessions(role *catalog.Role) bool {
	return role.Name == a.Planner.Session.User || role.Name == a.Planner.Session.SessionUser
}

func (a *attempt) renameRole(r catalog.Reader, role *catalog.Role, to sql.RoleName) error {
	if a.isSessions(role) || role.ID == catalog.Admin {
		return sqlerr.New(sqlerr.FeatureNotSupported, `role "%s" cannot be renamed: it is the session's own, or the first`, role.Name)
	}
	role.Name = to.Name.Name
	return checkRoleName(r, to)
}

func (a *attempt) setForRole(role *catalog.Role, set *sql.SetVariable) error {
	role.Settings = slices.Clone(role.Settings)
	if set.Action == sql.ResetAll {
		role.Settings = slices.DeleteFunc(role.Settings, func(s catalog.Setting) bool { return a.MayReset(s.Name) == nil })
		return nil
	}
	place := slices.IndexFunc(role.Settings, func(s catalog.Setting) bool { return strings.EqualFold(s.Name, set.Name) })
	if set.Action == sql.Reset || set.Action == sql.SetToDefault {
		if place >= 0 {
			role.Settings = slices.Delete(role.Settings, place, place+1)
		}
		return a.MayReset(set.Name)
	}
	setting, err := a.Setting(set)
	if place >= 0 {
		role.Settings[place] = setting
	} else {
		role.Settings = append(role.Settings, setting)
	}
	return err
}

func (a *attempt) dropRole(ctx context.Context, s *sql.DropRole) error {
	for _, name := range s.Roles {
		if err := a.mayManage(&catalog.Role{Name: name.Name.Name}, "drop"); err != nil {
			return err
		}
		if name.Keyword != "" {
			return sqlerr.New(sqlerr.InvalidParameterValue, "cannot use special role specifier in DROP ROLE").At(name.Location)
		}
		reader := a.Statement.Catalog()
		role := reader.Role(name.Name.Name)
		var err error
		switch missing := sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, name.Name.Name); {
		case role != nil:
			err = a.removeRole(ctx, reader, role)
		case s.IfExists:
			a.skip(sqlerr.SuccessfulCompletion, missing)
		default:
			err = missing
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// maxDependents is PostgreSQL's bound on the lines of a 2BP01 detail.
const maxDependents = 100

func (a *attempt) removeRole(ctx context.Context, r catalog.Reader, role *catalog.Role) error {
	switch err, lines := a.mayManage(role, "drop"), auth.Dependents(r, role.ID); {
	case a.isSessions(role):
		return sqlerr.New(sqlerr.ObjectInUse, "current user cannot be dropped")
	case err != nil:
		return err
	case role.ID.Predefined():
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop role %s because it is required by the database system", role.Name)
	case len(lines) > 0:
		return sqlerr.New(sqlerr.DependentObjectsStillExist, `role "%s" cannot be dropped because some objects depend on it`, role.Name).
			WithDetail("%s", strings.Join(lines[:min(len(lines), maxDependents)], "\n")).
			WithHint("Run REASSIGN OWNED and then DROP OWNED, in each catalog concerned.")
	}
	changes := []catalog.Change{{DropRole: role.ID}}
	for _, member := range r.Roles() {
		if i := membership(member, role.ID); i >= 0 {
			left := *member
			left.MemberOf = slices.Delete(slices.Clone(left.MemberOf), i, i+1)
			changes = append(changes, catalog.Change{Role: &left})
		}
	}
	return a.Statement.Regulate(ctx, r, changes...)
}

// membership returns the place of a group in a role's MemberOf, or -1.
func membership(member *catalog.Role, group catalog.RoleID) int {
	return slices.IndexFunc(member.MemberOf, func(m catalog.Membership) bool { return m.Role == group })
}

func (a *attempt) grantRole(ctx context.Context, s *sql.GrantRole) error {
	members, err := a.findRoles(s.Members, false)
	if err != nil || len(members) == 0 {
		return err
	}
	if err := a.checkGrantedBy(s.GrantedBy); err != nil {
		return err
	}
	for _, name := range s.Roles {
		group, err := a.findRole(name)
		if err != nil {
			return err
		}
		if err := a.mayManage(group, "grant or revoke"); err != nil && group.Superuser {
			return err
		} else if err != nil && !a.Planner.Subject.Administers(group.ID) {
			return denied(`must have admin option on role "%s"`, group.Name)
		}
		for _, id := range members {
			if err := a.changeRole(ctx, id, func(r catalog.Reader, member *catalog.Role) error { return a.enrol(r, member, group, s) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// enrol gives a member a group, or takes it away.
func (a *attempt) enrol(r catalog.Reader, member, group *catalog.Role, s *sql.GrantRole) error {
	granted := catalog.Membership{Role: group.ID, Grantor: a.Planner.Subject.Role().ID, Admin: s.Option}
	member.MemberOf = slices.Clone(member.MemberOf)
	switch i := membership(member, group.ID); {
	case s.Revoke && i < 0:
		a.notice(sqlerr.Warning, `role "%s" is not a member of role "%s"`, member.Name, group.Name)
	case s.Revoke && s.Option:
		member.MemberOf[i].Admin = false
	case s.Revoke:
		member.MemberOf = slices.Delete(member.MemberOf, i, i+1)
	case auth.Belongs(r, group.ID, member.ID):
		return sqlerr.New(sqlerr.InvalidGrantOperation, `role "%s" is a member of role "%s"`, group.Name, member.Name)
	case i < 0:
		member.MemberOf = append(member.MemberOf, granted)
	case s.Option && !member.MemberOf[i].Admin:
		member.MemberOf[i] = granted
	default:
		a.notice(sqlerr.SuccessfulCompletion, `role "%s" is already a member of role "%s"`, member.Name, group.Name)
	}
	return nil
}

func (a *attempt) checkGrantedBy(name *sql.RoleName) error {
	if name == nil {
		return nil
	}
	role, err := a.findRole(*name)
	if err == nil && role.ID != a.Planner.Subject.Role().ID {
		return sqlerr.New(sqlerr.FeatureNotSupported, "grantor must be current user").At(name.Location)
	}
	return err
}
