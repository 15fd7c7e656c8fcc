package catalog

import (
	"cmp"
	"slices"
)

// TemporaryAlias is the name by which a session finds its own temporary database.
const TemporaryAlias = "pg_temp"

// OnCommit is what becomes of a temporary table at each commit.
type OnCommit string

// The actions. The default keeps the rows.
const (
	OnCommitDrop       OnCommit = "drop"
	OnCommitDeleteRows OnCommit = "delete rows"
)

// temporaries is an ID that no catalog has.
const temporaries = ^ID(0)

// listedUnder is what a database is listed under. A temporary one is in no catalog's
// list, so that only who knows its ID can find it.
func (d *Database) listedUnder() ID {
	if d.Temporary {
		return temporaries
	}
	return d.Catalog
}

// TemporaryDatabases returns those of all sessions.
func (s *Set) TemporaryDatabases() []*Database { return s.Databases(temporaries) }

// WithTemporary returns r as the session sees it that has that temporary
// database, which then seems to be in every catalog. It may not exist.
func WithTemporary(r Reader, id ID) Reader {
	if db := r.DatabaseByID(id); db != nil {
		return withTemporary{r, db}
	}
	return r
}

type withTemporary struct {
	Reader
	own *Database
}

func (r withTemporary) Database(catalog ID, name string) *Database {
	if name == TemporaryAlias || name == r.own.Name {
		return r.own
	}
	return r.Reader.Database(catalog, name)
}

func (r withTemporary) Databases(catalog ID) []*Database {
	all := append(r.Reader.Databases(catalog), r.own)
	slices.SortFunc(all, func(a, b *Database) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
