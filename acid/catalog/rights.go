package catalog

import (
	"fmt"
	"iter"
	"strings"
)

// Kind is a kind of object on which privileges are held. Its value is the noun
// for it in messages.
type Kind string

// The kinds. A view is of KindTable.
const (
	KindCatalog  Kind = "catalog"
	KindDatabase Kind = "schema"
	KindTable    Kind = "table"
	KindSequence Kind = "sequence"
)

// Privileges is a set of privileges.
type Privileges uint16

// The privileges, in the order in which PostgreSQL prints them. References and
// Trigger can be granted, and allow nothing.
const (
	Insert Privileges = 1 << iota
	Select
	Update
	Delete
	Truncate
	References
	Trigger
	Usage
	Create
	Temporary
	Connect
)

const privilegeLetters = "arwdDxtUCTc"

var privilegeNames = strings.Fields("INSERT SELECT UPDATE DELETE TRUNCATE REFERENCES TRIGGER USAGE CREATE TEMPORARY CONNECT")

// All returns the privileges that can be held on the kind.
func (k Kind) All() Privileges {
	switch k {
	case KindTable:
		return Insert | Select | Update | Delete | Truncate | References | Trigger
	case KindSequence:
		return Usage | Select | Update
	case KindDatabase:
		return Usage | Create
	case KindCatalog:
		return Create | Temporary | Connect
	}
	return 0
}

// PrivilegeNamed returns the privilege with that name in any case, or 0.
func PrivilegeNamed(name string) Privileges {
	if strings.EqualFold(name, "temp") {
		return Temporary
	}
	for i, known := range privilegeNames {
		if strings.EqualFold(name, known) {
			return 1 << i
		}
	}
	return 0
}

// Each yields the privileges in the set, with their names.
func (p Privileges) Each() iter.Seq2[Privileges, string] {
	return func(yield func(Privileges, string) bool) {
		for i, name := range privilegeNames {
			if p&(1<<i) != 0 && !yield(1<<i, name) {
				return
			}
		}
	}
}

// Names lists the privileges, joined by a separator.
func (p Privileges) Names(separator string) string {
	var names []string
	for _, name := range p.Each() {
		names = append(names, name)
	}
	return strings.Join(names, separator)
}

// MarshalText gives PostgreSQL's letter for each privilege.
func (p Privileges) MarshalText() (letters []byte, _ error) {
	for i := range privilegeLetters {
		if p&(1<<i) != 0 {
			letters = append(letters, privilegeLetters[i])
		}
	}
	return letters, nil
}

// UnmarshalText undoes MarshalText.
func (p *Privileges) UnmarshalText(letters []byte) error {
	*p = 0
	for _, letter := range letters {
		i := strings.IndexByte(privilegeLetters, letter)
		if i < 0 {
			return fmt.Errorf("unknown privilege %q", letter)
		}
		*p |= 1 << i
	}
	return nil
}

// Grant is what one role has given another.
type Grant struct {
	Grantee, Grantor RoleID
	// Options are those of the Privileges that the grantee may pass on.
	Privileges, Options Privileges
}

// ACL is the grants on an object, oldest first.
type ACL []Grant

// Rights says who owns an object, and who may use it. It is kept apart from the
// definition, so that changing it disturbs no statement that is running.
type Rights struct {
	Object ID
	Owner  RoleID
	// ACL is nil until the first GRANT or REVOKE, and then means InitialACL.
	ACL ACL
}

// InitialACL returns the grants on a new object.
func InitialACL(kind Kind, owner RoleID) ACL {
	own := Grant{Grantee: owner, Grantor: owner, Privileges: kind.All()}
	if kind == KindCatalog {
		return ACL{{Grantee: Public, Grantor: owner, Privileges: Temporary | Connect}, own}
	}
	return ACL{own}
}

// Grants returns the ACL that is in force.
func (r Rights) Grants(kind Kind) ACL {
	if r.ACL == nil {
		return InitialACL(kind, r.Owner)
	}
	return r.ACL
}

// DefaultDatabaseRights are those of a new catalog's DefaultDatabase. As in
// PostgreSQL 15, all may look in it, and only its owner may create there.
func DefaultDatabaseRights(id ID, owner RoleID) *Rights {
	return &Rights{id, owner, append(InitialACL(KindDatabase, owner), Grant{Grantee: Public, Grantor: owner, Privileges: Usage})}
}

// Rights implements Reader.
func (s *Set) Rights(id ID) Rights {
	if r := s.rights.At(id); r != nil {
		return *r
	}
	return Rights{Object: id, Owner: Admin}
}

// RecordedRights implements Reader.
func (s *Set) RecordedRights() []*Rights { return s.rights.Values() }

// OwnerName returns the name of the role that owns an object.
func OwnerName(r Reader, id ID) string {
	if role := r.RoleByID(r.Rights(id).Owner); role != nil {
		return role.Name
	}
	return ""
}
