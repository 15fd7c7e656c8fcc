package catalog

import (
	"cmp"
	"slices"
	"time"
)

// RoleID names a role for good. It is also the role's OID.
type RoleID uint32

// The roles that exist from the start, under PostgreSQL's OIDs.
const (
	// Public stands for every role in a grant. It is not itself a role.
	Public RoleID = 0
	// Admin is the first administrator. It owns all that has no other owner.
	Admin RoleID = 10

	ReadAllStats  RoleID = 3375
	SignalBackend RoleID = 4200
	ReadAllData   RoleID = 6181
	WriteAllData  RoleID = 6182
)

// AdminName is the name of Admin, which cannot change.
const AdminName = "admin"

// NoLimit is the ConnectionLimit of a role that has none.
const NoLimit = -1

// Role is a user, or a group of them.
type Role struct {
	ID   RoleID
	Name string

	Login, Superuser, Inherit, CreateDB, CreateRole bool
	ConnectionLimit                                 int
	// Verifier is the password as PostgreSQL stores it for SCRAM, or empty.
	Verifier string
	// ValidUntil, if set, is when the password expires, as a timestamptz is stored.
	ValidUntil *int64
	// DecoySeed is set on Admin. It yields the salts of names that have no password.
	DecoySeed string

	MemberOf []Membership
	// Settings are those with which the role's sessions start.
	Settings []Setting
	// Defaults are the grants on what the role will create.
	Defaults []DefaultACL
}

// Membership makes a role a member of another.
type Membership struct {
	Role, Grantor RoleID
	// Admin lets the member grant the role to others.
	Admin bool
}

// Setting is one ALTER ROLE ... SET.
type Setting struct{ Name, Value string }

// DefaultACL is what ALTER DEFAULT PRIVILEGES has said about one kind of object.
// That of a catalog replaces the usual ACL, and that of a database adds to it.
type DefaultACL struct {
	// Within is a catalog or a database. It may have been dropped since.
	Within ID
	Kind   Kind
	ACL    ACL
}

// Expired reports whether the role's password is no longer valid.
func (r *Role) Expired(now time.Time) bool {
	return r.ValidUntil != nil && *r.ValidUntil < now.UnixMicro()
}

// Predefined reports whether the role exists from the start.
func (id RoleID) Predefined() bool { return id < FirstOID }

// predefined are the roles that need no record. One may replace them.
var predefined = []*Role{
	{ID: Admin, Name: AdminName, Login: true, Superuser: true, Inherit: true, CreateDB: true, CreateRole: true, ConnectionLimit: NoLimit},
	{ID: ReadAllStats, Name: "pg_read_all_stats", Inherit: true, ConnectionLimit: NoLimit},
	{ID: SignalBackend, Name: "pg_signal_backend", Inherit: true, ConnectionLimit: NoLimit},
	{ID: ReadAllData, Name: "pg_read_all_data", Inherit: true, ConnectionLimit: NoLimit},
	{ID: WriteAllData, Name: "pg_write_all_data", Inherit: true, ConnectionLimit: NoLimit},
}

func predefinedRole(matches func(*Role) bool) *Role {
	if i := slices.IndexFunc(predefined, matches); i >= 0 {
		return predefined[i]
	}
	return nil
}

func (s *Set) putRole(r *Role) {
	s.dropRole(r.ID)
	s.roles, s.roleNames = s.roles.With(r.ID, r), s.roleNames.With(r.Name, r)
}

func (s *Set) dropRole(id RoleID) {
	if r := s.roles.At(id); r != nil {
		s.roles, s.roleNames = s.roles.Without(id), s.roleNames.Without(r.Name)
	}
}

// Role implements Reader.
func (s *Set) Role(name string) *Role {
	return cmp.Or(s.roleNames.At(name), predefinedRole(func(r *Role) bool { return r.Name == name }))
}

// RoleByID implements Reader.
func (s *Set) RoleByID(id RoleID) *Role {
	return cmp.Or(s.roles.At(id), predefinedRole(func(r *Role) bool { return r.ID == id }))
}

// Roles implements Reader.
func (s *Set) Roles() []*Role {
	all := s.roles.Values()
	for _, r := range predefined {
		if s.roles.At(r.ID) == nil {
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b *Role) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
