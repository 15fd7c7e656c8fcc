package syscat

import (
	"fmt"
	"regexp"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner/builtin"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// The relations and functions that show owners and grants.
func init() {
	catalogTable("pg_default_acl", 826, "oid oid, defaclrole oid, defaclnamespace oid, defaclobjtype char, defaclacl aclitem[]", listDefaultACLs)

	const head = "grantor name, grantee name, table_catalog name, table_schema name, table_name name, "
	const tail = "privilege_type varchar, is_grantable varchar"
	systemView(informationSchema, "table_privileges", head+tail+", with_hierarchy varchar", listTableGrants(true))
	systemView(informationSchema, "role_table_grants", head+tail+", with_hierarchy varchar", listTableGrants(false))
	systemView(informationSchema, "column_privileges", head+"column_name name, "+tail, listColumnGrants(true))
	systemView(informationSchema, "role_column_grants", head+"column_name name, "+tail, listColumnGrants(false))

	scalar("acldefault(char, oid) aclitem[]", aclDefault)
	builtin.Define(builtin.SetReturning, "aclexplode(aclitem[]) record", aclExplode).ReturnsFor = func([]types.Type) types.Type {
		oid := types.Of(types.OID)
		return types.StructOf(types.Field{Name: "grantor", Type: oid}, types.Field{Name: "grantee", Type: oid},
			types.Field{Name: "privilege_type", Type: types.Of(types.Text)}, types.Field{Name: "is_grantable", Type: types.Of(types.Bool)})
	}
}

// openToAll is what every role holds on the system's own schemas and relations.
var openToAll = map[catalog.Kind]catalog.Privileges{catalog.KindDatabase: catalog.Usage, catalog.KindTable: catalog.Select}

// rights returns those of the object with an OID, which may be the system's.
func (o *Objects) rights(oid uint32, kind catalog.Kind) catalog.Rights {
	if id := catalog.IDOf(oid); id != 0 {
		return o.env.Catalog.Rights(id)
	}
	public := catalog.Grant{Grantee: catalog.Public, Grantor: catalog.Admin, Privileges: openToAll[kind]}
	return catalog.Rights{Owner: catalog.Admin, ACL: append(catalog.InitialACL(kind, catalog.Admin), public)}
}

// owned adds to r the columns for an object's owner and ACL.
func (o *Objects) owned(oid uint32, kind catalog.Kind, ownerColumn, aclColumn string, r row) row {
	rights := o.rights(oid, kind)
	if r[ownerColumn] = num(rights.Owner); rights.ACL != nil {
		r[aclColumn] = o.aclValue(rights.ACL)
	}
	return r
}

func (o *Objects) ownerName(oid uint32) types.Value {
	return str(o.roleName(o.env.Catalog.Rights(catalog.IDOf(oid)).Owner))
}

// sees reports whether the subject owns the object with an OID, or holds a privilege on it.
func (o *Objects) sees(oid uint32) bool {
	return catalog.IDOf(oid) == 0 || o.env.Subject.Sees(catalog.IDOf(oid))
}

// seen keeps the classes that information_schema shows the subject.
func (o *Objects) seen(classes []class) (kept []class) {
	for _, c := range classes {
		if o.sees(c.oid) {
			kept = append(kept, c)
		}
	}
	return kept
}

// mayMeasure reports whether the subject may know how much an object holds.
func (o *Objects) mayMeasure(oid uint32) bool {
	return o.sees(oid) || o.env.Subject.ActsAs(catalog.ReadAllStats)
}

var plainInACL = regexp.MustCompile(`^\w*$`)

func (o *Objects) nameInACL(id catalog.RoleID) string {
	if id == catalog.Public {
		return ""
	}
	name := o.roleName(id)
	if plainInACL.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func (o *Objects) aclItem(grantee, grantor catalog.RoleID, letters string) types.Value {
	return str(o.nameInACL(grantee) + "=" + letters + "/" + o.nameInACL(grantor))
}

func (o *Objects) aclValue(acl catalog.ACL) types.Value {
	items := make([]types.Value, len(acl))
	for i, g := range acl {
		var letters []byte
		for p := range g.Privileges.Each() {
			letter, _ := p.MarshalText()
			if letters = append(letters, letter...); g.Options&p != 0 {
				letters = append(letters, '*')
			}
		}
		items[i] = o.aclItem(g.Grantee, g.Grantor, string(letters))
	}
	return types.NewList(items)
}

// initialLetters gives what PUBLIC and the owner hold on each of PostgreSQL's kinds of object.
var initialLetters = map[string][2]string{
	"c": {"", ""}, "r": {"", "arwdDxt"}, "s": {"", "rwU"}, "d": {"Tc", "CTc"}, "f": {"X", "X"}, "l": {"U", "U"}, "L": {"", "rw"},
	"n": {"", "UC"}, "p": {"", "sA"}, "t": {"", "C"}, "F": {"", "U"}, "S": {"", "U"}, "T": {"U", "U"},
}

func aclDefault(o *Objects, args []types.Value) (types.Value, error) {
	letters, known := initialLetters[args[0].Str()]
	if !known {
		return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized objtype abbreviation: %s", args[0].Str())
	}
	owner := catalog.RoleID(oidOf(args[1]))
	var items []types.Value
	for i, grantee := range []catalog.RoleID{catalog.Public, owner} {
		if letters[i] != "" {
			items = append(items, o.aclItem(grantee, owner, letters[i]))
		}
	}
	return types.NewList(items), nil
}

var (
	aclItemForm = regexp.MustCompile(`^(\w*|"(?:[^"]|"")*")=((?:[A-Za-z]\*?)*)/(\w+|"(?:[^"]|"")*")$`)
	// otherLetters are those of PostgreSQL's privileges that nothing here has.
	otherLetters = map[string]string{"X": "EXECUTE", "s": "SET", "A": "ALTER SYSTEM"}
)

func (o *Objects) roleInACL(name string) (uint32, error) {
	if quoted, ok := strings.CutPrefix(name, `"`); ok {
		name = strings.ReplaceAll(quoted[:len(quoted)-1], `""`, `"`)
	}
	if name == "" {
		return uint32(catalog.Public), nil
	}
	return o.findRole(name)
}

func aclExplode(env *builtin.Env, _ *builtin.Call, args []types.Value) (types.Value, error) {
	var rows []types.Value
	for _, item := range args[0].List() {
		match := aclItemForm.FindStringSubmatch(item.Str())
		if match == nil {
			return types.Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid aclitem "%s"`, item.Str())
		}
		grantee, err := objectsOf(env).roleInACL(match[1])
		if err != nil {
			return types.Null, err
		}
		grantor, err := objectsOf(env).roleInACL(match[3])
		if err != nil {
			return types.Null, err
		}
		for i, letter := range match[2] {
			name := otherLetters[string(letter)]
			if p := new(catalog.Privileges); p.UnmarshalText([]byte{byte(letter)}) == nil {
				name = p.Names("")
			}
			if name != "" {
				rows = append(rows, types.NewList([]types.Value{num(grantor), num(grantee), str(name), flag(strings.HasPrefix(match[2][i+1:], "*"))}))
			}
		}
	}
	return types.NewList(rows), nil
}

var defaultKinds = map[catalog.Kind]string{catalog.KindTable: "r", catalog.KindSequence: "S", catalog.KindDatabase: "n"}

func listDefaultACLs(o *Objects, add func(row)) {
	oids := defaultACLRange()
	for _, role := range o.env.Catalog.Roles() {
		for _, d := range role.Defaults {
			if s, found := o.schema(d.Within.OID()); found || d.Within == o.env.Home {
				add(row{
					"oid": num(oids.assign(fmt.Sprint(role.ID, d.Within, d.Kind))), "defaclrole": num(role.ID),
					"defaclnamespace": num(s.oid), "defaclobjtype": str(defaultKinds[d.Kind]), "defaclacl": o.aclValue(d.ACL),
				})
			}
		}
	}
}

// eachTableGrant visits each privilege on a user's table that the subject gave
// or holds, and if public is true also those that all hold.
func (o *Objects) eachTableGrant(public bool, visit func(c class, p catalog.Privileges, r func() row)) {
	for _, c := range o.userClasses() {
		rights := o.env.Catalog.Rights(c.ID)
		for _, g := range rights.Grants(catalog.KindTable) {
			grantee, involved := "PUBLIC", public
			if g.Grantee != catalog.Public {
				grantee, involved = o.roleName(g.Grantee), o.env.Subject.ActsAs(g.Grantee)
			}
			if !involved && !o.env.Subject.ActsAs(g.Grantor) {
				continue
			}
			isOwner := o.as(g.Grantee).ActsAs(rights.Owner)
			for p, name := range g.Privileges.Each() {
				visit(c, p, func() row {
					return o.naming("table", c, row{
						"grantor": str(o.roleName(g.Grantor)), "grantee": str(grantee), "privilege_type": str(name),
						"is_grantable": yesOrNo(isOwner || g.Options&p != 0),
					})
				})
			}
		}
	}
}

func listTableGrants(public bool) lister {
	return func(o *Objects, add func(row)) {
		o.eachTableGrant(public, func(_ class, p catalog.Privileges, grant func() row) {
			r := grant()
			r["with_hierarchy"] = yesOrNo(p == catalog.Select)
			add(r)
		})
	}
}

func listColumnGrants(public bool) lister {
	return func(o *Objects, add func(row)) {
		o.eachTableGrant(public, func(c class, p catalog.Privileges, grant func() row) {
			for _, column := range c.Columns {
				if r := grant(); p&columnPrivileges != 0 {
					r["column_name"] = str(column.Name)
					add(r)
				}
			}
		})
	}
}
