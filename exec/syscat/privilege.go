package syscat

import (
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner/builtin"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const columnPrivileges = catalog.Select | catalog.Insert | catalog.Update | catalog.References

// securable is a kind of object on which privileges are held.
type securable struct {
	function   string
	privileges []string
	// holds reports whether a role has one of the privileges, or may pass it on.
	holds func(who auth.Subject, oid uint32, privilege string, option bool) bool
	// find returns the OID of what a name denotes.
	find   func(o *Objects, name string) (uint32, error)
	exists func(o *Objects, oid uint32) bool
	// columnTypes are those by which a column is named after the object.
	columnTypes []string
}

func named(kind types.Kind) func(*Objects, uint32) bool {
	return func(o *Objects, oid uint32) bool { return referents[kind].name(o, oid) != "" }
}

// holdsOn answers for a kind of object that has an ACL.
func holdsOn(kind catalog.Kind) func(auth.Subject, uint32, string, bool) bool {
	return func(who auth.Subject, oid uint32, privilege string, option bool) bool {
		held, options := openToAll[kind], catalog.Privileges(0)
		if id := catalog.IDOf(oid); id != 0 {
			held, options = who.Privileges(id)
		}
		if option {
			held = options
		}
		return who.IsAdministrator() || held&catalog.PrivilegeNamed(privilege) != 0
	}
}

// holdsBuiltin answers for types and functions, which all may use.
func holdsBuiltin(who auth.Subject, _ uint32, _ string, option bool) bool {
	return !option || who.ActsAs(catalog.Admin)
}

func holdsRole(who auth.Subject, oid uint32, privilege string, option bool) bool {
	switch role := catalog.RoleID(oid); {
	case option:
		return who.Administers(role)
	case privilege == "MEMBER":
		return who.IsMember(role)
	default:
		return who.ActsAs(role)
	}
}

func init() {
	names := func(p catalog.Privileges) []string { return strings.Fields(p.Names(" ")) }
	isClass, onTable := named(types.RegClass), holdsOn(catalog.KindTable)
	for _, s := range []securable{
		{"has_table_privilege", names(catalog.KindTable.All()), onTable, (*Objects).findClass, isClass, nil},
		{"has_any_column_privilege", names(columnPrivileges), onTable, (*Objects).findClass, isClass, nil},
		{"has_column_privilege", names(columnPrivileges), onTable, (*Objects).findClass, isClass, []string{"text, ", "int2, "}},
		{"has_sequence_privilege", names(catalog.KindSequence.All()), onTable, (*Objects).findClass, isClass, nil},
		{"has_schema_privilege", names(catalog.KindDatabase.All()), holdsOn(catalog.KindDatabase), (*Objects).findSchema, named(types.RegNamespace), nil},
		{"has_database_privilege", append(names(catalog.KindCatalog.All()), "TEMP"), holdsOn(catalog.KindCatalog), (*Objects).findCatalog, (*Objects).hasCatalog, nil},
		{"has_type_privilege", []string{"USAGE"}, holdsBuiltin, findType, named(types.RegType), nil},
		{"has_function_privilege", []string{"EXECUTE"}, holdsBuiltin, findFunction, named(types.RegProc), nil},
		{"pg_has_role", []string{"USAGE", "MEMBER"}, holdsRole, (*Objects).findRole, func(*Objects, uint32) bool { return true }, nil},
	} {
		s.define()
	}
}

// define adds the overloads: an optional role, the object, perhaps a column, and the privileges.
func (s securable) define() {
	columns := s.columnTypes
	if columns == nil {
		columns = []string{""}
	}
	for _, role := range []string{"", "name, ", "oid, "} {
		for _, object := range []string{"text, ", "oid, "} {
			for _, column := range columns {
				builtin.Define(builtin.Scalar, s.function+"("+role+object+column+"text) bool", s.eval(role != ""))
			}
		}
	}
}

func (s securable) eval(withRole bool) builtin.Eval {
	return func(env *builtin.Env, call *builtin.Call, args []types.Value) (_ types.Value, err error) {
		o, given, who := objectsOf(env), call.Args, objectsOf(env).env.Subject
		if withRole {
			if who, err = o.subjectNamed(given[0], args[0]); err != nil {
				return types.Null, err
			}
			given, args = given[1:], args[1:]
		}
		oid := oidOf(args[0])
		if given[0].IsString() {
			if oid, err = s.find(o, args[0].Str()); err != nil {
				return types.Null, err
			}
		}
		held, err := s.holdsAny(who, oid, args[len(args)-1].Str())
		if err != nil || !s.exists(o, oid) {
			return types.Null, err
		}
		switch c, _ := o.class(oid); {
		case s.function == "has_sequence_privilege" && !c.IsSequence():
			return types.Null, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a sequence`, c.Name)
		case s.columnTypes == nil:
			return flag(held), nil
		case given[1].IsString():
			return flag(held), c.needColumn(args[1].Str())
		default:
			return ifFound(args[1].Int() > 0 && args[1].Int() <= int64(len(c.Columns)), flag(held)), nil
		}
	}
}

func (o *Objects) as(role catalog.RoleID) auth.Subject { return auth.As(o.env.Catalog, role) }

func (o *Objects) subjectNamed(t types.Type, role types.Value) (auth.Subject, error) {
	switch {
	case !t.IsString():
		return o.as(catalog.RoleID(oidOf(role))), nil
	case role.Str() == "public":
		return o.as(catalog.Public), nil
	}
	oid, err := o.findRole(role.Str())
	return o.as(catalog.RoleID(oid)), err
}

// holdsAny answers for a list of privileges between commas.
func (s securable) holdsAny(who auth.Subject, oid uint32, list string) (held bool, err error) {
	for given := range strings.SplitSeq(list, ",") {
		given = strings.TrimSpace(given)
		name := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(given), " WITH GRANT OPTION"), " WITH ADMIN OPTION")
		if !slices.Contains(s.privileges, name) {
			return false, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, given)
		}
		held = held || s.holds(who, oid, name, !strings.EqualFold(name, given))
	}
	return held, nil
}
