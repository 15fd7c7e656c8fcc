// Package auth works out what a role may do, and what GRANT and REVOKE make of
// an ACL, by PostgreSQL 15's rules. It changes nothing.
package auth

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
)

// Subject is a role as one state of the catalog has it. The zero Subject, like
// that of a role that has been dropped, may do nothing.
type Subject struct {
	reader catalog.Reader
	role   *catalog.Role
	// inherited are the roles whose privileges it has, nearest first.
	inherited []catalog.RoleID
}

// As returns the subject of a role. That of catalog.Public holds what all do.
func As(r catalog.Reader, id catalog.RoleID) Subject {
	s := Subject{reader: r, role: r.RoleByID(id)}
	if id == catalog.Public {
		s.role = &catalog.Role{Name: "public"}
	}
	if s.role != nil && !s.role.Superuser {
		s.inherited = ancestry(r, id, true)
	}
	return s
}

// ancestry lists a role and those that it is a member of, directly or not.
func ancestry(r catalog.Reader, id catalog.RoleID, inheritedOnly bool) []catalog.RoleID {
	found, seen := []catalog.RoleID{id}, map[catalog.RoleID]bool{id: true}
	for i := 0; i < len(found); i++ {
		role := r.RoleByID(found[i])
		if role == nil || inheritedOnly && !role.Inherit {
			continue
		}
		for _, m := range role.MemberOf {
			if !seen[m.Role] {
				found, seen[m.Role] = append(found, m.Role), true
			}
		}
	}
	return found
}

// Belongs reports whether member is group, or has been granted it, directly or not.
func Belongs(r catalog.Reader, member, group catalog.RoleID) bool {
	return slices.Contains(ancestry(r, member, false), group)
}

// In returns the same role as another state of the catalog has it.
func (s Subject) In(r catalog.Reader) Subject {
	if s.role == nil {
		return s
	}
	return As(r, s.role.ID)
}

// Role returns the role. If there is none, it has no name and no attribute.
func (s Subject) Role() *catalog.Role {
	if s.role == nil {
		return &catalog.Role{}
	}
	return s.role
}

// IsAdministrator reports whether the role is a superuser, who passes every check.
func (s Subject) IsAdministrator() bool { return s.role != nil && s.role.Superuser }

// ActsAs reports whether the subject has a role's privileges without SET ROLE.
func (s Subject) ActsAs(role catalog.RoleID) bool {
	return s.IsAdministrator() || slices.Contains(s.inherited, role)
}

// IsMember reports whether the subject may SET ROLE to a role.
func (s Subject) IsMember(role catalog.RoleID) bool {
	return s.IsAdministrator() || s.role != nil && Belongs(s.reader, s.role.ID, role)
}

// Administers reports whether the subject has a role WITH ADMIN OPTION.
func (s Subject) Administers(role catalog.RoleID) bool {
	if s.role == nil || s.role.Superuser {
		return s.role != nil
	}
	return slices.ContainsFunc(ancestry(s.reader, s.role.ID, false), func(id catalog.RoleID) bool {
		r := s.reader.RoleByID(id)
		return r != nil && slices.ContainsFunc(r.MemberOf, func(m catalog.Membership) bool { return m.Role == role && m.Admin })
	})
}

// Owns reports whether the subject acts as an object's owner.
func (s Subject) Owns(object catalog.ID) bool {
	return s.IsAdministrator() || s.role != nil && s.ActsAs(s.reader.Rights(object).Owner)
}

// blanket is what the predefined roles hold on every table and database.
var blanket = map[catalog.RoleID]catalog.Privileges{
	catalog.ReadAllData:  catalog.Select | catalog.Usage,
	catalog.WriteAllData: catalog.Insert | catalog.Update | catalog.Delete | catalog.Usage,
}

// Privileges returns what the subject holds on an object, and may pass on.
func (s Subject) Privileges(object catalog.ID) (held, options catalog.Privileges) {
	if s.role == nil {
		return 0, 0
	}
	kind := catalog.KindOf(s.reader, object)
	if s.role.Superuser {
		return kind.All(), kind.All()
	}
	rights := s.reader.Rights(object)
	held, options = s.under(rights.Grants(kind), rights.Owner)
	for _, role := range s.inherited {
		held |= blanket[role]
	}
	return held & kind.All(), options & kind.All()
}

// under returns what one ACL gives the subject. An owner may grant anything.
func (s Subject) under(acl catalog.ACL, owner catalog.RoleID) (held, options catalog.Privileges) {
	if s.ActsAs(owner) {
		options = ^options
	}
	for _, g := range acl {
		if g.Grantee == catalog.Public || s.ActsAs(g.Grantee) {
			held, options = held|g.Privileges, options|g.Options
		}
	}
	return held, options
}

// Holds reports whether the subject holds at least one of the privileges.
func (s Subject) Holds(object catalog.ID, anyOf catalog.Privileges) bool {
	if s.IsAdministrator() {
		return true
	}
	held, _ := s.Privileges(object)
	return held&anyOf != 0
}

// Reads reports whether the subject could run a SELECT of a table or view.
func (s Subject) Reads(table catalog.ID) bool {
	if !s.Holds(table, catalog.Select) {
		return false
	}
	t := s.reader.TableByID(table)
	if t == nil || t.Temporary {
		return t != nil
	}
	db := s.reader.DatabaseByID(t.Database)
	return db != nil && s.Holds(db.Catalog, catalog.Connect) && s.Holds(db.ID, catalog.Usage)
}

// Sees reports whether the subject owns an object or holds any privilege on it.
func (s Subject) Sees(object catalog.ID) bool {
	return s.Owns(object) || s.Holds(object, ^catalog.Privileges(0))
}

// Need returns 42501 unless the subject holds at least one of the privileges.
func (s Subject) Need(object catalog.ID, anyOf catalog.Privileges) error {
	if s.Holds(object, anyOf) {
		return nil
	}
	if s.role == nil {
		return errNobody
	}
	return Denied(s.reader, object).
		WithDetail(`Role "%s" needs %s.`, s.role.Name, (anyOf & catalog.KindOf(s.reader, object).All()).Names(" or "))
}

// NeedToSee returns 42501 unless the subject Sees the object.
func (s Subject) NeedToSee(object catalog.ID) error {
	if s.Owns(object) {
		return nil
	}
	return s.Need(object, ^catalog.Privileges(0))
}

// NeedToOwn returns 42501 unless the subject Owns the object.
func (s Subject) NeedToOwn(object catalog.ID) error {
	switch {
	case s.Owns(object):
		return nil
	case s.role == nil:
		return errNobody
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "must be owner of %s", Describe(s.reader, object))
}

// NeedAdministrator returns 42501 unless the subject is an administrator. The
// action completes "only an administrator may".
func (s Subject) NeedAdministrator(action string) error {
	if s.IsAdministrator() {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: only an administrator may %s", action)
}

var errNobody = sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: the session's role has been dropped or taken from it").
	WithHint("Run RESET ROLE, or connect again.")

// Denied is the error for a role that lacks a privilege on an object.
func Denied(r catalog.Reader, object catalog.ID) *sqlerr.Error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for %s", Describe(r, object))
}

// Describe names an object in a message, as in "view sales".
func Describe(r catalog.Reader, object catalog.ID) string {
	noun, name := Name(r, object)
	return noun + " " + name
}

// Name returns the noun for an object, and its own name.
func Name(r catalog.Reader, object catalog.ID) (noun, name string) {
	if o := catalog.Find(r, object); o != nil {
		return o.Noun(), o.ObjectName()
	}
	return "an object", "that has been dropped"
}

// MaySignal reports whether the subject may cancel or end what a role, which
// may have been dropped, is doing.
func (s Subject) MaySignal(target *catalog.Role) bool {
	return s.IsAdministrator() || target != nil && !target.Superuser && (s.ActsAs(target.ID) || s.ActsAs(catalog.SignalBackend))
}

// MayWatch reports whether the subject may see what a role, which may have been
// dropped, is doing.
func (s Subject) MayWatch(target *catalog.Role) bool {
	return s.ActsAs(catalog.ReadAllStats) || target != nil && s.ActsAs(target.ID)
}
