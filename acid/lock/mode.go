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

// shared reports whether a mode can be held beside any other that is shared.
func (m Mode) shared() bool { return m <= SharedWrite }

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

// maxUnindexedLocks is the most locks that a set goes through one by one.
const maxUnindexedLocks = 8

// lockSet is some locks, in order. It answers in constant time whether they exclude or cover another.
type lockSet struct {
	grants []grant
	// index is nil while the locks are few.
	index map[Resource]strengths
}

// strengths are the strongest mode on a resource itself, and the strongest on anything inside it.
type strengths struct{ at, within Mode }

func (s *lockSet) add(g grant) {
	if s.grants = append(s.grants, g); s.index != nil {
		s.note(g.Lock)
	} else {
		s.reindex()
	}
}

// truncate keeps the first n locks.
func (s *lockSet) truncate(n int) {
	s.grants, s.index = s.grants[:n], nil
	s.reindex()
}

func (s *lockSet) reindex() {
	if len(s.grants) > maxUnindexedLocks {
		s.index = map[Resource]strengths{}
		for i := range s.grants {
			s.note(s.grants[i].Lock)
		}
	}
}

func (s *lockSet) note(l Lock) {
	for _, r := range [...]Resource{l.Resource, l.table(), l.database()} {
		s.index[r] = s.index[r].with(&l, &r)
	}
}

// with returns the strengths of r, once there is also the lock l.
func (s strengths) with(l *Lock, r *Resource) strengths {
	switch {
	case r.Table != "" && l.Table != r.Table, l.Catalog != r.Catalog, l.Database != r.Database:
	case l.Table == r.Table && l.Partition == r.Partition:
		s.at = max(s.at, l.Mode)
	case r.Partition == "":
		s.within = max(s.within, l.Mode)
	}
	return s
}

func (s *lockSet) on(r Resource) (found strengths) {
	if s.index != nil {
		return s.index[r]
	}
	for i := range s.grants {
		found = found.with(&s.grants[i].Lock, &r)
	}
	return found
}

// excludes reports whether l conflicts with a lock on the same resource, or on
// one around or inside it. As in Hive, SHARED_READ on a database conflicts
// with nothing inside the database.
func (s *lockSet) excludes(l Lock) bool {
	own := s.on(l.Resource)
	strongest := own.at
	if l.Table != "" || l.Mode != SharedRead {
		strongest = max(strongest, own.within)
	}
	if l.Partition != "" {
		strongest = max(strongest, s.on(l.table()).at)
	}
	if around := s.on(l.database()).at; l.Table != "" && around != SharedRead {
		strongest = max(strongest, around)
	}
	return l.Mode.excludes(strongest)
}

// covers reports whether l would add nothing to the set.
func (s *lockSet) covers(l Lock) bool {
	return s.on(l.Resource).at >= l.Mode || l.Partition != "" && s.on(l.table()).at >= l.Mode
}

// conflict reports whether two locks of different owners exclude each other.
func conflict(a, b Lock) bool {
	s := lockSet{grants: []grant{{Lock: a}}}
	return s.excludes(b)
}
