package ddl

import (
	"context"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Roles creates, alters and drops roles, and enrols their members. It judges for itself whether the session may.
type Roles struct {
	statement          *txn.Statement
	env                *planner.Env
	notices            *Notices
	setting            func(*sql.SetVariable) (catalog.Setting, error)
	mayReset           func(name string) error
	adminPasswordFixed bool
	finder             roleFinder
}

// Roles returns that part of the package, for one attempt.
func (e *Env) Roles() Roles {
	return Roles{e.Statement, e.Planner, &e.Notices, e.Setting, e.MayReset, e.AdminPasswordFixed, e.roleFinder()}
}

// mayManage asks for CREATEROLE, and for an administrator if the role is one.
func (ro Roles) mayManage(role *catalog.Role, verb string) error {
	switch who := ro.env.Subject; {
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

func (ro Roles) applyOptions(role *catalog.Role, o sql.RoleOptions) (err error) {
	assign(&role.Login, o.Login)
	assign(&role.Superuser, o.Superuser)
	assign(&role.Inherit, o.Inherit)
	assign(&role.CreateDB, o.CreateDB)
	assign(&role.CreateRole, o.CreateRole)
	assign(&role.ConnectionLimit, o.ConnectionLimit)
	if o.ValidUntil != nil {
		until, err := types.ParseTextAt(types.Of(types.TimestampTZ), *o.ValidUntil, ro.env.Session.Zone, ro.env.Session.TransactionStart)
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

// Create runs CREATE ROLE.
func (ro Roles) Create(ctx context.Context, s *sql.CreateRole) error {
	role := &catalog.Role{Name: s.Role.Name.Name, Inherit: true, ConnectionLimit: catalog.NoLimit}
	if err := ro.applyOptions(role, s.Options); err != nil {
		return err
	}
	if err := ro.mayManage(role, "create"); err != nil {
		return err
	}
	if err := checkRoleName(ro.env.Catalog, s.Role); err != nil {
		return err
	}
	role.ID = ro.statement.NewRoleID()
	if err := ro.statement.Regulate(ctx, ro.env.Catalog, catalog.Change{Role: role}); err != nil {
		return err
	}
	self := []sql.RoleName{s.Role}
	for _, grant := range []*sql.GrantRole{
		{Roles: s.In, Members: self}, {Roles: self, Members: s.Admins, Option: true}, {Roles: self, Members: s.Members},
	} {
		if err := ro.Grant(ctx, grant); err != nil {
			return err
		}
	}
	return nil
}

// Alter runs ALTER ROLE.
func (ro Roles) Alter(ctx context.Context, s *sql.AlterRole) error {
	found, err := ro.finder.findRole(s.Role)
	if err != nil {
		return err
	}
	return ro.finder.changeRole(ctx, found.ID, func(r catalog.Reader, role *catalog.Role) error {
		who := ro.env.Subject
		// All may change their own password and settings.
		personal := role.ID == who.Role().ID && s.To == nil && s.Options == sql.RoleOptions{Password: s.Options.Password}
		switch err := ro.mayManage(role, "alter"); {
		case role.ID.Predefined() && role.ID != catalog.Admin:
			return reservedRole(role.Name).WithDetail("Cannot alter reserved roles.")
		case err != nil && !personal:
			return err
		case s.Options.Superuser != nil && !who.IsAdministrator():
			return who.NeedAdministrator("change the SUPERUSER attribute")
		case s.To != nil:
			return ro.renameRole(r, role, *s.To)
		case s.Set != nil:
			return ro.setForRole(role, s.Set)
		case role.ID == catalog.Admin && s.Options.Password != nil && ro.adminPasswordFixed:
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `cannot change the password of role "%s" while GATEWAY_ADMIN_PASSWORD sets it`, role.Name).
				WithHint("Change the variable, and restart the server.")
		}
		err := ro.applyOptions(role, s.Options)
		if err == nil && role.ID == catalog.Admin && (!role.Superuser || !role.Login) {
			return denied(`permission denied: role "%s" must remain a superuser that can log in`, role.Name)
		}
		return err
	})
}

func (ro Roles) isSessions(role *catalog.Role) bool {
	return role.Name == ro.env.Session.User || role.Name == ro.env.Session.SessionUser
}

func (ro Roles) renameRole(r catalog.Reader, role *catalog.Role, to sql.RoleName) error {
	if ro.isSessions(role) || role.ID == catalog.Admin {
		return sqlerr.New(sqlerr.FeatureNotSupported, `role "%s" cannot be renamed: it is the session's own, or the first`, role.Name)
	}
	role.Name = to.Name.Name
	return checkRoleName(r, to)
}

func (ro Roles) setForRole(role *catalog.Role, set *sql.SetVariable) error {
	role.Settings = slices.Clone(role.Settings)
	if set.Action == sql.ResetAll {
		role.Settings = slices.DeleteFunc(role.Settings, func(s catalog.Setting) bool { return ro.mayReset(s.Name) == nil })
		return nil
	}
	place := slices.IndexFunc(role.Settings, func(s catalog.Setting) bool { return strings.EqualFold(s.Name, set.Name) })
	if set.Action == sql.Reset || set.Action == sql.SetToDefault {
		if place >= 0 {
			role.Settings = slices.Delete(role.Settings, place, place+1)
		}
		return ro.mayReset(set.Name)
	}
	setting, err := ro.setting(set)
	if place >= 0 {
		role.Settings[place] = setting
	} else {
		role.Settings = append(role.Settings, setting)
	}
	return err
}

// Drop runs DROP ROLE.
func (ro Roles) Drop(ctx context.Context, s *sql.DropRole) error {
	for _, name := range s.Roles {
		if err := ro.mayManage(&catalog.Role{Name: name.Name.Name}, "drop"); err != nil {
			return err
		}
		if name.Keyword != "" {
			return sqlerr.New(sqlerr.InvalidParameterValue, "cannot use special role specifier in DROP ROLE").At(name.Location)
		}
		reader := ro.statement.Catalog()
		role := reader.Role(name.Name.Name)
		var err error
		switch missing := sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, name.Name.Name); {
		case role != nil:
			err = ro.removeRole(ctx, reader, role)
		case s.IfExists:
			ro.notices.skip(sqlerr.SuccessfulCompletion, missing)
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

func (ro Roles) removeRole(ctx context.Context, r catalog.Reader, role *catalog.Role) error {
	switch err, lines := ro.mayManage(role, "drop"), auth.Dependents(r, role.ID); {
	case ro.isSessions(role):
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
	return ro.statement.Regulate(ctx, r, changes...)
}

// membership returns the place of a group in a role's MemberOf, or -1.
func membership(member *catalog.Role, group catalog.RoleID) int {
	return slices.IndexFunc(member.MemberOf, func(m catalog.Membership) bool { return m.Role == group })
}

// Grant runs GRANT and REVOKE of roles.
func (ro Roles) Grant(ctx context.Context, s *sql.GrantRole) error {
	members, err := ro.finder.findRoles(s.Members, false)
	if err != nil || len(members) == 0 {
		return err
	}
	if err := ro.finder.checkGrantedBy(s.GrantedBy); err != nil {
		return err
	}
	for _, name := range s.Roles {
		group, err := ro.finder.findRole(name)
		if err != nil {
			return err
		}
		if err := ro.mayManage(group, "grant or revoke"); err != nil && group.Superuser {
			return err
		} else if err != nil && !ro.env.Subject.Administers(group.ID) {
			return denied(`must have admin option on role "%s"`, group.Name)
		}
		for _, id := range members {
			if err := ro.finder.changeRole(ctx, id, func(r catalog.Reader, member *catalog.Role) error { return ro.enrol(r, member, group, s) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// enrol gives a member a group, or takes it away.
func (ro Roles) enrol(r catalog.Reader, member, group *catalog.Role, s *sql.GrantRole) error {
	granted := catalog.Membership{Role: group.ID, Grantor: ro.env.Subject.Role().ID, Admin: s.Option}
	member.MemberOf = slices.Clone(member.MemberOf)
	switch i := membership(member, group.ID); {
	case s.Revoke && i < 0:
		ro.notices.addf(sqlerr.Warning, `role "%s" is not a member of role "%s"`, member.Name, group.Name)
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
		ro.notices.inform(`role "%s" is already a member of role "%s"`, member.Name, group.Name)
	}
	return nil
}
