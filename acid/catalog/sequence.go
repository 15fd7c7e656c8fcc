package catalog

import (
	"slices"

	"acidgate/sql/types"
)

// Identity says when an identity column takes its value from its sequence.
type Identity string

// The kinds, as SQL spells them after GENERATED.
const (
	Always    Identity = "ALWAYS"
	ByDefault Identity = "BY DEFAULT"
)

// Sequence is how a sequence counts. Where it stands is kept apart, in a counter
// that no rollback takes back.
type Sequence struct {
	Type                              types.Type
	Start, Increment, Min, Max, Cache int64
	Cycle                             bool
	// Counter names the counter. RESTART makes a new one, so that it can be undone.
	Counter ID
	// Owner is the table with which the sequence is dropped, or 0.
	Owner  ID
	Column ColumnID
	// Identity is true if that column is an identity column.
	Identity bool
}

// NewSequence returns the relation that stands for a sequence. Like a view it
// has a name, columns and rights, but no files.
func NewSequence(db *Database, name string, s Sequence) Table {
	bigint := types.Of(types.Int8)
	return Table{
		Database: db.ID, Temporary: db.Temporary, Name: name, Kind: SequenceRelation, Sequence: &s, LastColumnID: 3,
		Columns: []Column{
			{ID: 1, Name: "last_value", Type: bigint, NotNull: true},
			{ID: 2, Name: "log_cnt", Type: bigint, NotNull: true},
			{ID: 3, Name: "is_called", Type: types.Of(types.Bool), NotNull: true},
		},
	}
}

// IsOwnedSequence reports whether t is a sequence that belongs to a table's column.
func (t *Table) IsOwnedSequence() bool { return t.IsSequence() && t.Sequence.Owner != 0 }

// OwnedSequences returns the sequences that belong to a table's columns.
func OwnedSequences(r Reader, table ID) []*Table {
	return slices.DeleteFunc(r.Users(table), func(t *Table) bool { return !t.IsSequence() })
}

// OwnedSequence returns a sequence that belongs to a column, or nil.
func OwnedSequence(r Reader, t *Table, c *Column) *Table {
	if c.Identity != "" {
		return r.TableByID(c.Sequences[0])
	}
	for _, s := range OwnedSequences(r, t.ID) {
		if s.Sequence.Column == c.ID {
			return s
		}
	}
	return nil
}

// TablesAndViews returns what a database holds, without its sequences.
func TablesAndViews(r Reader, database ID) []*Table {
	return slices.DeleteFunc(r.Tables(database), (*Table).IsSequence)
}
