package define

import (
	"maps"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// IsTemporary reports whether a new table or view of that name would be temporary.
func IsTemporary(env *planner.Env, name *sql.RelationName) bool {
	if name.Database == "" {
		return name.Temporary || env.Session.CreatesTemporary
	}
	return name.Database == catalog.TemporaryAlias || name.Database == env.Session.Temporary
}

// CreatesTemporary reports whether the statement asks for a temporary table or view.
func CreatesTemporary(env *planner.Env, stmt sql.Statement) bool {
	switch s := stmt.(type) {
	case *sql.CreateTable:
		return IsTemporary(env, s.Table)
	case *sql.CreateSequence:
		return IsTemporary(env, s.Name)
	case *sql.CreateView:
		return IsTemporary(env, s.View)
	}
	return false
}

// ViewName returns the name under which a view is created. One that reads a
// temporary table or view is temporary itself, whether or not it says so.
func ViewName(env *planner.Env, s *sql.CreateView) (name *sql.RelationName, implied bool) {
	if env.Session.Temporary == "" || IsTemporary(env, s.View) {
		return s.View, false
	}
	// What is wrong with the query is for View to say.
	if bound, err := planner.Describe(env, s.Query, nil); err == nil {
		resolved, _ := planner.ResolveQuery(env, s.Query.Text())
		for _, id := range slices.AppendSeq(resolved.Relations, maps.Values(bound.Relations)) {
			if v := s.View; env.Catalog.TableByID(id).Temporary {
				return &sql.RelationName{Catalog: v.Catalog, Database: v.Database, Name: v.Name, Temporary: true, Location: v.Location}, true
			}
		}
	}
	return s.View, false
}

// lifetime applies ON COMMIT, and keeps a temporary table in the data directory.
func (b tableBuilder) lifetime() error {
	switch {
	case !b.Table.Temporary && b.stmt.OnCommit != "":
		return sqlerr.New(sqlerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	case b.Table.Temporary && b.stmt.Location != "":
		return sqlerr.Unsupported("LOCATION of a temporary table").WithHint("Temporary tables are kept in the server's data directory.")
	}
	if action := catalog.OnCommit(b.stmt.OnCommit); slices.Contains([]catalog.OnCommit{catalog.OnCommitDrop, catalog.OnCommitDeleteRows}, action) {
		b.Table.OnCommit = action
	}
	return nil
}
