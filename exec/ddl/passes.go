package ddl

import (
	"slices"

	"acidgate/sql"
)

// The passes of one ALTER TABLE, as in PostgreSQL.
const (
	dropping = iota
	retyping
	adding
	setting
	constraining
)

// inPasses returns the changes in the order in which they are made. So a default
// that is set and dropped stays set, and a constraint may name a column that is
// added later. PostgreSQL has no list with a renaming or one of Hive's forms. In
// such a list only the constraints move, since later changes use the new names.
func inPasses(changes []sql.Alteration) []sql.Alteration {
	pass := passOf
	if slices.ContainsFunc(changes, renames) {
		if !slices.ContainsFunc(changes, func(c sql.Alteration) bool { return passOf(c) == adding }) {
			return changes
		}
		pass = func(c sql.Alteration) int { return max(passOf(c), setting) }
	}
	return slices.SortedStableFunc(slices.Values(changes), func(x, y sql.Alteration) int { return pass(x) - pass(y) })
}

func renames(change sql.Alteration) bool {
	switch change.(type) {
	case sql.RenameColumn, sql.RenameConstraint, sql.ChangeColumn, sql.ReplaceColumns:
		return true
	}
	return false
}

func passOf(change sql.Alteration) int {
	switch c := change.(type) {
	case sql.DropColumn, sql.DropConstraint, sql.DropIdentity:
		return dropping
	case sql.SetDefault:
		if c.Default == nil {
			return dropping
		}
	case sql.SetNotNull:
		if !c.NotNull {
			return dropping
		}
	case sql.SetType:
		return retyping
	case sql.AddColumns:
		return adding
	case sql.Key, sql.Check:
		return constraining
	}
	return setting
}
