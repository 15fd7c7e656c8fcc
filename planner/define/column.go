package define

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const keyBloomColumns = "orc.bloom.filter.columns"

// CheckColumnName returns 42701 if t has a column of that name.
func CheckColumnName(t *catalog.Table, name string) error {
	if t.ColumnIndex(name) >= 0 {
		return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" of relation "%s" already exists`, name, t.Name)
	}
	return nil
}

// StoredType returns the type that a column gets which is declared with t.
func StoredType(column string, t types.Type) (types.Type, error) {
	if t.Kind == types.Unknown {
		return t, sqlerr.New(sqlerr.InvalidTableDefinition, `column "%s" has pseudo-type unknown`, column)
	}
	if t.Kind == types.Name { // as from current_user, or pg_catalog
		t = types.Of(types.Text)
	}
	if t = types.ForColumn(t); !t.Storable() {
		return t, sqlerr.New(sqlerr.FeatureNotSupported, `column "%s" has type %s, which a table cannot store`, column, t)
	}
	return t, nil
}

// TypeIn returns a stored type as a data column of t has it. Other systems read a table that is not
// transactional without a lock, and would round away any places that a column had gained meanwhile.
func TypeIn(t *catalog.Table, stored types.Type) types.Type {
	if t.Transactional {
		return stored
	}
	return types.Rigid(stored)
}

// AddColumn puts a new column after t's other data columns, and returns it.
func AddColumn(env *planner.Env, t *catalog.Table, s sql.Column) (*catalog.Column, error) {
	if err := CheckColumnName(t, s.Name.Name); err != nil {
		return nil, err
	}
	if len(t.Columns) == maxColumns {
		return nil, tooManyColumns()
	}
	stored, err := StoredType(s.Name.Name, *s.Type)
	if err != nil {
		return nil, sqlerr.From(err).At(s.Location)
	}
	place := len(t.DataColumns())
	t.LastColumnID++
	t.Columns = slices.Insert(t.Columns, place, catalog.Column{
		ID: t.LastColumnID, Name: s.Name.Name, Type: TypeIn(t, stored), Collation: s.Collation, NotNull: s.NotNull, Comment: s.Comment,
	})
	return &t.Columns[place], SetDefault(env, &t.Columns[place], s.Default)
}

func rowText(t *catalog.Table, text string) sql.RowText {
	return sql.RowText{Text: text, Table: t.Name, Has: func(name string) bool { return t.ColumnIndex(name) >= 0 }}
}

// RenamedIn returns an expression over a row of t with another name for a
// column, and whether it names that column.
func RenamedIn(t *catalog.Table, expr, from, to string) (string, bool, error) {
	return rowText(t, expr).Rename(from, to)
}

// renamedInIndex is RenamedIn for the expressions of an index, which may be nil.
func renamedInIndex(t *catalog.Table, k catalog.Key, from, to string) (_ *catalog.Index, named bool, err error) {
	if k.Index == nil {
		return nil, false, nil
	}
	index := *k.Index
	index.Elements = slices.Clone(index.Elements)
	rename := func(text *string, element bool) {
		if r := rowText(t, *text); err == nil && *text != "" {
			var here bool
			r.Element = element
			*text, here, err = r.Rename(from, to)
			named = named || here
		}
	}
	for i, id := range k.Columns {
		if id == 0 {
			rename(&index.Elements[i], true)
		}
	}
	rename(&index.Predicate, false)
	return &index, named, err
}

// renameBloomColumn follows a column's renaming, or with "" its drop, in the property that lists columns.
func renameBloomColumn(t *catalog.Table, from, to string) {
	var names []string
	listed := false
	for name := range strings.SplitSeq(t.Properties[keyBloomColumns], ",") {
		if name = strings.TrimSpace(name); strings.EqualFold(name, from) && (name == from || t.ColumnIndex(name) < 0) {
			name, listed = to, true
		}
		if name != "" {
			names = append(names, name)
		}
	}
	if !listed {
		return
	}
	t.Properties = maps.Clone(t.Properties)
	if t.Properties[keyBloomColumns] = strings.Join(names, ","); names == nil {
		delete(t.Properties, keyBloomColumns)
	}
}

// RenameColumn renames one of t's Columns, also in its checks, indexes and properties.
func RenameColumn(t *catalog.Table, c *catalog.Column, to string) (err error) {
	err = CheckColumnName(t, to)
	for i := 0; err == nil && i < len(t.Checks); i++ {
		t.Checks[i].Expr, _, err = RenamedIn(t, t.Checks[i].Expr, c.Name, to)
	}
	for i := 0; err == nil && i < len(t.Keys); i++ {
		t.Keys[i].Index, _, err = renamedInIndex(t, t.Keys[i], c.Name, to)
	}
	renameBloomColumn(t, c.Name, to)
	c.Name = to
	return err
}

// DropColumn removes a column from t, with the checks, keys and indexes that name it.
func DropColumn(t *catalog.Table, c catalog.Column) (failure error) {
	t.Checks = slices.DeleteFunc(t.Checks, func(check catalog.Check) bool {
		_, named, err := RenamedIn(t, check.Expr, c.Name, c.Name)
		failure = cmp.Or(failure, err)
		return named
	})
	t.Keys = slices.DeleteFunc(t.Keys, func(k catalog.Key) bool {
		_, named, err := renamedInIndex(t, k, c.Name, c.Name)
		failure = cmp.Or(failure, err)
		return named || slices.Contains(k.Columns, c.ID)
	})
	renameBloomColumn(t, c.Name, "")
	t.Columns = slices.DeleteFunc(t.Columns, func(other catalog.Column) bool { return other.ID == c.ID })
	return failure
}

// CheckColumnUses returns an error unless a column's type suits its default, its checks,
// its keys and SORTED BY. It resolves the literals that have taken that type.
func CheckColumnUses(env *planner.Env, t *catalog.Table, c *catalog.Column) error {
	if c.Identity != "" && highest[c.Type.Kind] == 0 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
	}
	if c.Default != "" && SetDefault(env, c, &sql.Expr{Text: c.Default}) != nil {
		return sqlerr.New(sqlerr.DatatypeMismatch, `default for column "%s" cannot be cast automatically to type %s`, c.Name, c.Type.Name()).
			WithHint("Drop the default first.")
	}
	for i, check := range t.Checks {
		if _, named, _ := RenamedIn(t, check.Expr, c.Name, c.Name); named {
			resolved, err := planner.ResolveCheck(env, t, check)
			if err != nil {
				return err
			}
			t.Checks[i].Expr = resolved.Text
		}
	}
	for _, k := range t.EnforcedKeys() {
		if slices.Contains(k.Columns, c.ID) {
			if _, err := keyColumn(t, &catalog.Key{Kind: k.Kind}, sql.Name{Name: c.Name}); err != nil {
				return err
			}
		}
	}
	if b := t.Bucketing; b != nil && slices.ContainsFunc(b.SortedBy, func(s catalog.SortColumn) bool { return s.Column == c.ID }) {
		return checkSortable(c)
	}
	return nil
}

func checkSortable(c *catalog.Column) error {
	if k := c.Type.Kind; c.Type.IsNested() || k == types.JSON || k == types.JSONB {
		return sqlerr.Unsupported(`SORTED BY column "%s" of type %s`, c.Name, c.Type)
	}
	return nil
}

// Knowing returns a view that goes on seeing a table's columns as they are, whatever
// becomes of them; or nil if the view does so already.
func Knowing(view, t *catalog.Table) *catalog.Table {
	if view.View.Known[t.ID] != nil {
		return nil
	}
	pinned, query := *view, *view.View
	pinned.View, query.Known = &query, map[catalog.ID][]catalog.Column{}
	maps.Copy(query.Known, view.View.Known)
	for _, c := range knownColumns(view.View, t) {
		query.Known[t.ID] = append(query.Known[t.ID], catalog.Column{ID: c.ID, Name: c.Name, Type: c.Type})
	}
	return &pinned
}

func formerColumns(known []catalog.Column, t *catalog.Table) *sql.Former {
	same := func(a, b catalog.Column) bool { return a.ID == b.ID && a.Name == b.Name }
	if slices.EqualFunc(known, t.Columns, same) {
		return nil
	}
	f := &sql.Former{}
	for _, k := range known {
		f.Known, f.Now = append(f.Known, k.Name), append(f.Now, ColumnNames(t, []catalog.ColumnID{k.ID})...)
	}
	for _, pair := range [][2][]catalog.Column{{known, t.Columns}, {t.Columns, known}} {
		for _, c := range pair[0] {
			if !slices.ContainsFunc(pair[1], func(other catalog.Column) bool { return same(c, other) }) {
				f.Changed = append(f.Changed, c.Name)
			}
		}
	}
	return f
}
