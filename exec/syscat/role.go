package syscat

import (
	"fmt"

	"acidgate/acid/catalog"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const mask = "********"

// The relations that list roles. None shows a verifier, even to an administrator.
func init() {
	const attributes = `rolname name, rolsuper bool, rolinherit bool, rolcreaterole bool, rolcreatedb bool, rolcanlogin bool,
		rolreplication bool f`
	systemView(pgCatalog, "pg_roles", attributes+`, rolconnlimit int4, rolpassword text `+mask+`, rolvaliduntil timestamptz,
		rolbypassrls bool f, rolconfig text[], oid oid`, eachRole(func(_ *Objects, role *catalog.Role, r row) { r["rolconfig"] = configOf(role) }))
	catalogTable("pg_authid", 1260, "oid oid, "+attributes+`, rolbypassrls bool f, rolconnlimit int4, rolpassword text,
		rolvaliduntil timestamptz`, eachRole(func(o *Objects, role *catalog.Role, r row) { r["rolpassword"] = o.passwordOf(role) }))
	const userColumns = `usename name, usesysid oid, usecreatedb bool, usesuper bool, userepl bool f,
		usebypassrls bool f, passwd text, valuntil timestamptz, useconfig text[]`
	systemView(pgCatalog, "pg_user", userColumns, eachUser(func(*Objects, *catalog.Role) types.Value { return str(mask) }))
	systemView(pgCatalog, "pg_shadow", userColumns, eachUser((*Objects).passwordOf))
	systemView(pgCatalog, "pg_group", "groname name, grosysid oid, grolist oid[]", listGroups)
	catalogTable("pg_auth_members", 1261, "roleid oid, member oid, grantor oid, admin_option bool", func(o *Objects, add func(row)) {
		o.eachMembership(func(member *catalog.Role, m catalog.Membership) {
			add(row{"roleid": num(m.Role), "member": num(member.ID), "grantor": num(m.Grantor), "admin_option": flag(m.Admin)})
		})
	})
	catalogTable("pg_db_role_setting", 2964, "setdatabase oid 0, setrole oid, setconfig text[]", func(o *Objects, add func(row)) {
		for _, role := range o.env.Catalog.Roles() {
			if len(role.Settings) > 0 {
				add(row{"setrole": num(role.ID), "setconfig": configOf(role)})
			}
		}
	})

	systemView(informationSchema, "enabled_roles", "role_name name", func(o *Objects, add func(row)) {
		for _, role := range o.env.Catalog.Roles() {
			if o.env.Subject.ActsAs(role.ID) {
				add(row{"role_name": str(role.Name)})
			}
		}
	})
	for name, adminOnly := range map[string]bool{"applicable_roles": false, "administrable_role_authorizations": true} {
		systemView(informationSchema, name, "grantee name, role_name name, is_grantable varchar", func(o *Objects, add func(row)) {
			o.eachMembership(func(member *catalog.Role, m catalog.Membership) {
				if o.env.Subject.ActsAs(member.ID) && (m.Admin || !adminOnly) {
					add(row{"grantee": str(member.Name), "role_name": str(o.roleName(m.Role)), "is_grantable": yesOrNo(m.Admin)})
				}
			})
		})
	}
	scalar("pg_get_userbyid(oid) name", func(o *Objects, args []types.Value) (types.Value, error) {
		return str(o.roleName(catalog.RoleID(oidOf(args[0])))), nil
	})
}

// eachRole lists the roles with the columns of pg_authid, and those that more adds.
func eachRole(more func(*Objects, *catalog.Role, row)) lister {
	return func(o *Objects, add func(row)) {
		for _, role := range o.env.Catalog.Roles() {
			r := row{
				"oid": num(role.ID), "rolname": str(role.Name), "rolsuper": flag(role.Superuser), "rolinherit": flag(role.Inherit),
				"rolcreaterole": flag(role.CreateRole), "rolcreatedb": flag(role.CreateDB), "rolcanlogin": flag(role.Login),
				"rolconnlimit": num(role.ConnectionLimit), "rolvaliduntil": expiryOf(role),
			}
			more(o, role, r)
			add(r)
		}
	}
}

// passwordOf tells only an administrator that a role has no password.
func (o *Objects) passwordOf(role *catalog.Role) types.Value {
	if role.Verifier == "" && o.env.Subject.IsAdministrator() {
		return types.Null
	}
	return str(mask)
}

func expiryOf(role *catalog.Role) types.Value {
	if role.ValidUntil == nil {
		return types.Null
	}
	return num(*role.ValidUntil)
}

func configOf(role *catalog.Role) types.Value {
	return listOf(role.Settings, func(s catalog.Setting) types.Value { return str(s.Name + "=" + s.Value) })
}

func eachUser(password func(*Objects, *catalog.Role) types.Value) lister {
	return func(o *Objects, add func(row)) {
		for _, role := range o.env.Catalog.Roles() {
			if role.Login {
				add(row{
					"usename": str(role.Name), "usesysid": num(role.ID), "usecreatedb": flag(role.CreateDB), "usesuper": flag(role.Superuser),
					"passwd": password(o, role), "valuntil": expiryOf(role), "useconfig": configOf(role),
				})
			}
		}
	}
}

func listGroups(o *Objects, add func(row)) {
	members := map[catalog.RoleID][]types.Value{}
	o.eachMembership(func(member *catalog.Role, m catalog.Membership) {
		members[m.Role] = append(members[m.Role], num(member.ID))
	})
	for _, role := range o.env.Catalog.Roles() {
		if !role.Login {
			add(row{"groname": str(role.Name), "grosysid": num(role.ID), "grolist": types.NewList(members[role.ID])})
		}
	}
}

func (o *Objects) eachMembership(visit func(member *catalog.Role, m catalog.Membership)) {
	for _, role := range o.env.Catalog.Roles() {
		for _, m := range role.MemberOf {
			visit(role, m)
		}
	}
}

func (o *Objects) roleName(id catalog.RoleID) string {
	if role := o.env.Catalog.RoleByID(id); role != nil {
		return role.Name
	}
	return fmt.Sprintf("unknown (OID=%d)", id)
}

// quotedRole is the text of a regrole, or "" if there is no such role.
func (o *Objects) quotedRole(oid uint32) string {
	if role := o.env.Catalog.RoleByID(catalog.RoleID(oid)); role != nil {
		return sql.QuoteName(role.Name)
	}
	return ""
}

func (o *Objects) findRole(name string) (uint32, error) {
	if role := o.env.Catalog.Role(name); role != nil {
		return uint32(role.ID), nil
	}
	return 0, sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, name)
}
