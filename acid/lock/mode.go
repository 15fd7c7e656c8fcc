package lock

import (
	"fmt"

	"acidgate/acid/catalog"
)

// Mode is one of Hive's lock types. Each excludes all that the one before it
// does, and more.
type Mode uint8

// The modes. The zero Mode is no lock.
const (
	SharedRead Mode = iota + 1
	SharedWrite
	ExclWrite
	Exclusive
)

var modes = [...]struct {
	name string
	// excludes is the weakest mode that cannot be held beside this one.
	excludes Mode
}{
	SharedRead:  {"SHARED_READ", Exclusive},
	SharedWrite: {"SHARED_WRITE", ExclWrite},
	ExclWrite:   {"EXCL_WRITE", SharedWrite},
	Exclusive:   {"EXCLUSIVE", SharedRead},
}

// String spells the mode as Hive does.
func (m Mode) String() string { return modes[m].name }

func (m Mode) excludes(other Mode) bool { return other >= modes[m].excludes }

// Resource is a database, a table in it, or a partition of that table. It goes
// by name, so the name of what does not exist yet can be locked too.
type Resource struct {
	Catalog                    catalog.ID
	Database, Table, Partition string
}

func (r Resource) database() Resource { return Resource{Catalog: r.Catalog, Database: r.Database} }

func (r Resource) table() Resource {
	r.Partition = ""
	return r
}

func (r Resource) describe() string {
	if r.Table == "" {
		return fmt.Sprintf("schema %q", r.Database)
	}
	return fmt.Sprintf("relation %q", r.Table)
}

// Lock is a mode on a resource.
type Lock struct {
	Resource
	Mode Mode
}

// modeMap has a mode for each resource. Most transactions lock one table, and need no map.
type modeMap struct {
	first Lock
	rest  map[Resource]Mode
}

func (m *modeMap) of(r Resource) Mode {
	if r == m.first.Resource {
		return m.first.Mode
	}
	return m.rest[r]
}

func (m *modeMap) raise(r Resource, to Mode) {
	switch {
	case m.first.Mode == 0 || r == m.first.Resource:
		m.first = Lock{Resource: r, Mode: max(m.first.Mode, to)}
	case m.rest == nil:
		m.rest = map[Resource]Mode{r: to}
	default:
		m.rest[r] = max(m.rest[r], to)
	}
}

// lockSet answers in constant time whether some locks exclude or cover another.
type lockSet struct {
	// at is the strongest mode on each resource itself, and within the
	// strongest on anything inside it.
	at, within modeMap
}

func (s *lockSet) add(l Lock) {
	s.at.raise(l.Resource, l.Mode)
	if l.Table != "" {
		s.within.raise(l.database(), l.Mode)
	}
	if l.Partition != "" {
		s.within.raise(l.table(), l.Mode)
	}
}

// excludes reports whether l conflicts with a lock on the same resource, or on
// one around or inside it. As in Hive, SHARED_READ on a database conflicts
// with nothing inside the database.
func (s *lockSet) excludes(l Lock) bool {
	strongest := s.at.of(l.Resource)
	if l.Table != "" || l.Mode != SharedRead {
		strongest = max(strongest, s.within.of(l.Resource))
	}
	if l.Partition != "" {
		strongest = max(strongest, s.at.of(l.table()))
	}
	if around := s.at.of(l.database()); l.Table != "" && around != SharedRead {
		strongest = max(strongest, around)
	}
	return l.Mode.excludes(strongest)
}

// covers reports whether l would add nothing to the set.
func (s *lockSet) covers(l Lock) bool {
	return s.at.of(l.Resource) >= l.Mode || s.at.of(l.table()) >= l.Mode
}

// conflict reports whether two locks of different owners exclude each other.
func conflict(a, b Lock) bool {
	var s lockSet
	s.add(a)
	return s.excludes(b)
}
