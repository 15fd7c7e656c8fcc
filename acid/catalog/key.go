package catalog

import "slices"

// KeyKind says what declared a Key. A constraint's kind is its keyword.
type KeyKind string

// The kinds.
const (
	PrimaryKey  KeyKind = "PRIMARY KEY"
	UniqueKey   KeyKind = "UNIQUE"
	ForeignKey  KeyKind = "FOREIGN KEY"
	UniqueIndex KeyKind = "UNIQUE INDEX"
	// PlainIndex enforces nothing. GivesLookups says whether it is of use.
	PlainIndex KeyKind = "INDEX"
)

// Key is a constraint on some columns, or an index.
type Key struct {
	Name string
	Kind KeyKind
	// Columns has 0 for an expression in a plain index.
	Columns          []ColumnID
	NullsNotDistinct bool
	// Unenforced is true for every foreign key. Rely is Hive's RELY.
	Unenforced bool
	Rely       bool
	References *Reference
	Index      *Index
	// Comment is the constraint's, and IndexComment that of its index.
	Comment, IndexComment string
}

// Reference is what a foreign key points to.
type Reference struct {
	Table   ID
	Columns []ColumnID
}

// Index is the rest of a CREATE INDEX, as text.
type Index struct {
	Method string
	// Elements has, for each of Key.Columns, what follows the column's name, or
	// else the whole expression.
	Elements  []string
	Predicate string
}

// IsConstraint reports whether the key was declared as one, and not as an index.
func (k *Key) IsConstraint() bool { return k.Index == nil }

// IsUnique reports whether the key says that no two rows are equal in it.
func (k *Key) IsUnique() bool { return k.Kind != ForeignKey && k.Kind != PlainIndex }

// IsIndex reports whether the key's name is also that of a relation in its database.
func (k *Key) IsIndex() bool { return k.Kind != ForeignKey }

// Enforced reports whether writes must keep the key unique.
func (k *Key) Enforced() bool { return k.IsUnique() && !k.Unenforced }

// EnforcedKeys returns the keys that writes must keep unique.
func (t *Table) EnforcedKeys() (keys []*Key) {
	for i := range t.Keys {
		if t.Keys[i].Enforced() {
			keys = append(keys, &t.Keys[i])
		}
	}
	return keys
}

// PrimaryKey returns the table's primary key, or nil.
func (t *Table) PrimaryKey() *Key {
	if i := slices.IndexFunc(t.Keys, func(k Key) bool { return k.Kind == PrimaryKey }); i >= 0 {
		return &t.Keys[i]
	}
	return nil
}

// ConstraintIndex returns the place in Keys of the named constraint, or -1.
func (t *Table) ConstraintIndex(name string) int {
	return slices.IndexFunc(t.Keys, func(k Key) bool { return k.Name == name && k.IsConstraint() })
}

// Places returns the place in Columns of each column, or -1 for one that is not there.
func (t *Table) Places(columns []ColumnID) []int {
	places := make([]int, len(columns))
	for i, id := range columns {
		places[i] = slices.IndexFunc(t.Columns, func(c Column) bool { return c.ID == id })
	}
	return places
}

// FindIndex returns the table in a database that has an index of that name, or
// nil, and the index's place in its Keys.
func FindIndex(r Reader, database ID, name string) (*Table, int) {
	for found, t := range r.PartsFrom(database, name) {
		if found != name {
			break
		}
		if i := slices.IndexFunc(t.Keys, func(k Key) bool { return k.Name == name && k.IsIndex() }); i >= 0 {
			return t, i
		}
	}
	return nil, -1
}

// Needs returns the other objects that a definition names, apart from what a
// view reads: a sequence's owner, or a table's sequences and referenced tables.
func (t *Table) Needs() (ids []ID) {
	if t.IsOwnedSequence() {
		ids = append(ids, t.Sequence.Owner)
	}
	for i := range t.Columns {
		ids = append(ids, t.Columns[i].Sequences...)
	}
	for _, k := range t.Keys {
		if k.References != nil && k.References.Table != t.ID {
			ids = append(ids, k.References.Table)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Without returns the table with no default or foreign key that needs what is gone.
func (t *Table) Without(gone func(ID) bool) *Table {
	rest := *t
	rest.Columns = slices.Clone(t.Columns)
	for i := range rest.Columns {
		if c := &rest.Columns[i]; slices.ContainsFunc(c.Sequences, gone) {
			c.Default, c.Identity, c.Sequences = "", "", nil
		}
	}
	rest.Keys = slices.DeleteFunc(slices.Clone(t.Keys), func(k Key) bool { return k.References != nil && gone(k.References.Table) })
	return &rest
}

// Users implements Reader.
func (s *Set) Users(id ID) []*Table { return s.users.At(id).Values() }
