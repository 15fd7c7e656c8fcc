package define

import (
	"cmp"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// maxKeyColumns is PostgreSQL's limit.
const maxKeyColumns = 32

// ColumnOf finds a column that ALTER TABLE names.
func ColumnOf(t *catalog.Table, name sql.Name) (*catalog.Column, error) {
	if i := t.ColumnIndex(name.Name); i >= 0 {
		return &t.Columns[i], nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name.Name, t.Name).At(name.Location)
}

// ColumnNames returns the names of columns, or "" for one that is not there.
func ColumnNames(t *catalog.Table, columns []catalog.ColumnID) []string {
	names := make([]string, len(columns))
	for i, place := range t.Places(columns) {
		if place >= 0 {
			names[i] = t.Columns[place].Name
		}
	}
	return names
}

// HasConstraint reports whether a check or a key of the table has the name.
func HasConstraint(t *catalog.Table, name string) bool {
	return t.ConstraintIndex(name) >= 0 || slices.ContainsFunc(t.Checks, func(c catalog.Check) bool { return c.Name == name })
}

// NameTaken reports whether a table, view, sequence or index of t's database has
// the name. It takes t's own indexes from t.
func NameTaken(r catalog.Reader, t *catalog.Table, name string) bool {
	other, _ := catalog.FindIndex(r, t.Database, name)
	return other != nil && other.ID != t.ID || r.Table(t.Database, name) != nil ||
		slices.ContainsFunc(t.Keys, func(k catalog.Key) bool { return k.Name == name && k.IsIndex() })
}

// CheckKeyName returns an error unless the key, which t does not have, may be given that name.
func CheckKeyName(r catalog.Reader, t *catalog.Table, k *catalog.Key, name string) error {
	switch {
	case k.IsIndex() && NameTaken(r, t, name):
		return sqlerr.New(sqlerr.DuplicateTable, `relation "%s" already exists`, name)
	case k.IsConstraint() && HasConstraint(t, name):
		return DuplicateConstraint(t, name)
	}
	return nil
}

// DuplicateConstraint is the error for a constraint whose name is taken.
func DuplicateConstraint(t *catalog.Table, name string) error {
	return sqlerr.New(sqlerr.DuplicateObject, `constraint "%s" for relation "%s" already exists`, name, t.Name)
}

var keySuffixes = map[catalog.KeyKind]string{
	catalog.PrimaryKey: "pkey", catalog.UniqueKey: "key", catalog.ForeignKey: "fkey", catalog.UniqueIndex: "idx", catalog.PlainIndex: "idx",
}

// KeyName returns the nth name, from 0, that PostgreSQL tries for a key without one.
func KeyName(t *catalog.Table, k *catalog.Key, n int) string {
	var names []string
	if k.Kind != catalog.PrimaryKey {
		for _, name := range ColumnNames(t, k.Columns) {
			names = append(names, cmp.Or(name, "expr"))
		}
	}
	return objectName(t.Name, strings.Join(names, "_"), keySuffixes[k.Kind], n)
}

// AddKey adds a key to t, whose Columns and Keys it may change. It does not look at the rows.
func AddKey(env *planner.Env, t *catalog.Table, s sql.Key) error {
	k := catalog.Key{Name: s.Name, Kind: catalog.KeyKind(s.Kind), NullsNotDistinct: s.NullsNotDistinct, Unenforced: s.Unenforced, Rely: s.Rely}
	if s.Method != "" {
		k.Index = &catalog.Index{Method: s.Method, Elements: s.Elements, Predicate: s.Predicate}
	}
	switch {
	case len(s.Columns) > maxKeyColumns:
		return sqlerr.New(sqlerr.TooManyColumns, "cannot use more than %d columns in a key or an index", maxKeyColumns).At(s.Location)
	case k.Kind == catalog.PrimaryKey && t.PrimaryKey() != nil:
		return sqlerr.New(sqlerr.InvalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, t.Name).At(s.Location)
	case k.Enforced() && !t.Transactional:
		return sqlerr.New(sqlerr.FeatureNotSupported, `cannot enforce a key of table "%s": it is not transactional`, t.Name).
			WithHint("Add NOT ENFORCED to a constraint, to declare it without enforcing it.").At(s.Location)
	}
	for _, name := range s.Columns {
		id, err := keyColumn(t, &k, name)
		if err != nil {
			return sqlerr.From(err).At(name.Location)
		}
		k.Columns = append(k.Columns, id)
	}
	if s.References != nil {
		if err := reference(env, t, &k, s); err != nil {
			return err
		}
	}
	for n := 0; s.Name == "" && (n == 0 || CheckKeyName(env.Catalog, t, &k, k.Name) != nil); n++ {
		k.Name = KeyName(t, &k, n)
	}
	if err := CheckKeyName(env.Catalog, t, &k, k.Name); err != nil {
		return err
	}
	t.Keys = append(t.Keys, k)
	return nil
}

func keyColumn(t *catalog.Table, k *catalog.Key, name sql.Name) (catalog.ColumnID, error) {
	if name.Name == "" {
		return 0, nil
	}
	place := t.ColumnIndex(name.Name)
	if place < 0 {
		return 0, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" named in key does not exist`, name.Name)
	}
	c := &t.Columns[place]
	switch kind := c.Type.Kind; {
	case k.IsConstraint() && slices.Contains(k.Columns, c.ID):
		return 0, sqlerr.New(sqlerr.DuplicateColumn, `column "%s" appears twice in %s constraint`, c.Name, strings.ToLower(string(k.Kind)))
	case !k.Enforced():
	case kind == types.JSON:
		return 0, sqlerr.New(sqlerr.UndefinedObject, `column "%s" cannot be part of a key: type json has no equality`, c.Name)
	case kind == types.JSONB || c.Type.IsNested():
		return 0, sqlerr.Unsupported(`enforcing a key on column "%s" of type %s`, c.Name, c.Type)
	case k.Kind == catalog.PrimaryKey:
		c.NotNull = true
	}
	return c.ID, nil
}

// reference resolves a foreign key's target.
func reference(env *planner.Env, t *catalog.Table, k *catalog.Key, s sql.Key) error {
	target, err := planner.FindTable(env, s.References)
	if err == nil {
		err = env.Subject.Need(target.ID, catalog.References)
	}
	if err != nil {
		return err
	}
	if target.ID == t.ID {
		target = t
	}
	k.References = &catalog.Reference{Table: target.ID}
	for _, name := range s.Referenced {
		c, err := ColumnOf(target, name)
		if err != nil {
			return err
		}
		k.References.Columns = append(k.References.Columns, c.ID)
	}
	if primary := target.PrimaryKey(); s.Referenced == nil && primary != nil {
		k.References.Columns = primary.Columns
	}
	switch {
	case !target.IsTable():
		return sqlerr.New(sqlerr.WrongObjectType, `referenced relation "%s" is not a table`, target.Name)
	case target.Temporary != t.Temporary:
		return sqlerr.New(sqlerr.InvalidTableDefinition, "a foreign key cannot join a temporary and a permanent table")
	case k.References.Columns == nil:
		return sqlerr.New(sqlerr.UndefinedObject, `there is no primary key for referenced table "%s"`, target.Name)
	case len(k.References.Columns) != len(k.Columns):
		return sqlerr.New(sqlerr.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
	}
	return nil
}

// copyKeys has the new table given a table's keys and indexes, under names of
// its own. As in PostgreSQL, foreign keys are left out.
func (d *Definition) copyKeys(source *catalog.Table) {
	for _, k := range source.Keys {
		s := sql.Key{Kind: string(k.Kind), Location: -1, NullsNotDistinct: k.NullsNotDistinct, Enforcement: sql.Enforcement{Unenforced: k.Unenforced, Rely: k.Rely}}
		for _, name := range ColumnNames(source, k.Columns) {
			s.Columns = append(s.Columns, sql.Name{Name: name, Location: -1})
		}
		if k.Index != nil {
			s.Method, s.Elements, s.Predicate = k.Index.Method, k.Index.Elements, k.Index.Predicate
		}
		if k.IsIndex() {
			d.Changes = append(d.Changes, s)
		}
	}
}

// orderChanges adds the statement's own changes to those of LIKE. The primary key
// comes before the other keys, and a unique key that repeats one is left out.
func (b tableBuilder) orderChanges() error {
	rank := func(change sql.Alteration) int {
		k, _ := change.(sql.Key)
		return slices.Index([]catalog.KeyKind{"", catalog.PrimaryKey, catalog.UniqueKey, catalog.UniqueIndex, catalog.PlainIndex, catalog.ForeignKey}, catalog.KeyKind(k.Kind))
	}
	all := slices.Concat(b.Changes, b.stmt.Changes)
	slices.SortStableFunc(all, func(x, y sql.Alteration) int { return rank(x) - rank(y) })
	b.Changes = nil
	for _, change := range all {
		k, _ := change.(sql.Key)
		repeats := func(earlier sql.Alteration) bool {
			e, _ := earlier.(sql.Key)
			return e.NullsNotDistinct == k.NullsNotDistinct && e.Enforcement == k.Enforcement &&
				slices.EqualFunc(e.Columns, k.Columns, func(x, y sql.Name) bool { return x.Name == y.Name })
		}
		if catalog.KeyKind(k.Kind) != catalog.UniqueKey || k.Name != "" || !slices.ContainsFunc(b.Changes, repeats) {
			b.Changes = append(b.Changes, change)
		}
	}
	return nil
}

func quotedList(names []string) string {
	for i, name := range names {
		names[i] = sql.QuoteName(name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// SpellEnforcement returns the words, after a space, for a constraint that is not enforced, or is relied on.
func SpellEnforcement(unenforced, rely bool) string {
	switch {
	case unenforced && rely:
		return " NOT ENFORCED RELY"
	case unenforced:
		return " NOT ENFORCED"
	}
	return ""
}

// SpellKey returns a constraint as it is declared. nameOf spells another table's name.
func SpellKey(r catalog.Reader, t *catalog.Table, k *catalog.Key, nameOf func(*catalog.Table) string) string {
	text := string(k.Kind)
	if k.NullsNotDistinct {
		text += " NULLS NOT DISTINCT"
	}
	text += " " + quotedList(ColumnNames(t, k.Columns))
	if k.References != nil {
		target := r.TableByID(k.References.Table)
		text += " REFERENCES " + nameOf(target) + quotedList(ColumnNames(target, k.References.Columns))
	}
	return text + SpellEnforcement(k.Unenforced, k.Rely)
}

// IndexElements spells each column or expression of an index.
func IndexElements(t *catalog.Table, k *catalog.Key) []string {
	elements := ColumnNames(t, k.Columns)
	for i, name := range elements {
		if name != "" {
			elements[i] = sql.QuoteName(name)
		}
		if k.Index != nil {
			elements[i] = strings.TrimSpace(elements[i] + " " + k.Index.Elements[i])
		}
	}
	return elements
}

// SpellIndex returns the CREATE INDEX of a key, on a table that is spelled as on.
func SpellIndex(t *catalog.Table, k *catalog.Key, on string) string {
	index, kind := cmp.Or(k.Index, &catalog.Index{Method: "btree"}), catalog.PlainIndex
	if k.IsUnique() {
		kind = catalog.UniqueIndex
	}
	text := "CREATE " + string(kind) + " " + sql.QuoteName(k.Name) + " ON " + on + " USING " + sql.QuoteName(index.Method) +
		" (" + strings.Join(IndexElements(t, k), ", ") + ")"
	if k.NullsNotDistinct {
		text += " NULLS NOT DISTINCT"
	}
	if index.Predicate != "" {
		text += " WHERE " + index.Predicate
	}
	return text
}
