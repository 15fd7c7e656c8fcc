package show

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/tabledir"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
)

func (l *lister) create(_ context.Context, s *sql.ShowCreate) error {
	t, err := planner.FindTable(l.Planner, s.Table)
	if err != nil {
		return err
	}
	db := l.Planner.Catalog.DatabaseByID(t.Database)
	c, name := l.Planner.Catalog.CatalogByID(db.Catalog), define.QuotedName(l.Planner.Catalog, t)
	if t.Temporary {
		name = catalog.TemporaryAlias + "." + sql.QuoteName(t.Name)
	} else if c.Name != l.Planner.Session.Catalog {
		name = sql.QuoteName(c.Name) + "." + name
	}
	if t.IsSequence() {
		l.addRow("CREATE SEQUENCE " + name + " AS " + define.SpellType(t.Sequence.Type) + define.SpellOptions(t.Sequence))
		return nil
	}
	statement := createStatement(l.Planner.Catalog, name, t, namedLocation(tabledir.Home(c, db), t))
	if t.IsView() {
		statement += "\nAS " + spellQuery(l.Planner, t.View)
	}
	l.addRow(statement)
	return nil
}

// namedLocation returns the table's location, unless it is on the store, and in
// the directory, that the table would get without asking.
func namedLocation(home string, t *catalog.Table) string {
	inDataDir := func(location string) bool {
		return !strings.HasPrefix(location, "/") && !strings.Contains(location, ":/")
	}
	if !t.External && (strings.HasPrefix(t.Location, strings.TrimSuffix(home, "/")+"/") || inDataDir(t.Location) && inDataDir(home)) {
		return ""
	}
	return t.Location
}

// createStatement returns the statement that creates t under that name, but for the query of a view.
func createStatement(r catalog.Reader, name string, t *catalog.Table, location string) string {
	elements := columnDefinitions(r, t, t.DataColumns())
	for _, c := range t.Checks {
		elements = append(elements, "CONSTRAINT "+sql.QuoteName(c.Name)+" "+spellCheck(r, c))
	}
	var indexes []string
	for _, k := range t.Keys {
		// A name that the key would be given anyway is left out, so that the statement can create a copy.
		switch {
		case !k.IsConstraint():
			indexes = append(indexes, define.SpellIndex(t, &k, name))
		case k.Name == define.KeyName(t, &k, 0):
			elements = append(elements, spellKey(r, t, &k))
		default:
			elements = append(elements, "CONSTRAINT "+sql.QuoteName(k.Name)+" "+spellKey(r, t, &k))
		}
	}
	kind := strings.ToUpper(t.Noun())
	if t.External {
		kind = "EXTERNAL TABLE"
	}
	lines := []string{"CREATE " + kind + " " + name + indented(elements)}
	if t.Comment != "" {
		lines = append(lines, "COMMENT "+sql.QuoteString(t.Comment))
	}
	if t.PartitionColumns > 0 {
		lines = append(lines, "PARTITIONED BY"+indented(columnDefinitions(r, t, t.PartitionKey())))
	}
	if b := t.Bucketing; b != nil {
		sorted := ""
		if len(b.SortedBy) > 0 {
			sorted = " SORTED BY (" + sortColumns(t) + ")"
		}
		lines = append(lines, fmt.Sprintf("CLUSTERED BY (%s)%s INTO %d BUCKETS", bucketColumns(t), sorted, b.Count))
	}
	if t.IsTable() {
		lines = append(lines, "STORED AS ORC")
	}
	if location != "" {
		lines = append(lines, "LOCATION "+sql.QuoteString(location))
	}
	var properties []string
	for _, key := range slices.Sorted(maps.Keys(t.Properties)) {
		properties = append(properties, sql.QuoteString(key)+"="+sql.QuoteString(t.Properties[key]))
	}
	if len(properties) > 0 {
		lines = append(lines, "TBLPROPERTIES"+indented(properties))
	}
	if t.OnCommit != "" {
		lines = append(lines, "ON COMMIT "+strings.ToUpper(string(t.OnCommit)))
	}
	return strings.Join(slices.Insert(indexes, 0, strings.Join(lines, "\n")), ";\n")
}

func indented(items []string) string { return " (\n  " + strings.Join(items, ",\n  ") + ")" }

func columnDefinitions(r catalog.Reader, t *catalog.Table, columns []catalog.Column) []string {
	definitions := make([]string, len(columns))
	for i, c := range columns {
		definitions[i] = sql.QuoteName(c.Name)
		if t.IsTable() {
			typeName, constraints := spellColumn(r, t, c)
			definitions[i] += typeName + constraints
		}
		if c.Comment != "" {
			definitions[i] += " COMMENT " + sql.QuoteString(c.Comment)
		}
	}
	return definitions
}

func spellStored(r catalog.Reader, text string) string {
	return define.SpellStored(r, text, func(t *catalog.Table) string { return define.QuotedName(r, t) })
}

// spellQuery returns a view's query, with a name put right if the session would take it for another table, or none.
func spellQuery(env *planner.Env, view *catalog.View) string {
	r := env.Catalog
	return define.ViewText(r, view, func(t *catalog.Table) string { return define.QuotedName(r, t) }, func(written *sql.RelationName, t *catalog.Table) (schema, name string) {
		if meant, _ := planner.FindTable(env, written); meant == t {
			return "", ""
		}
		return r.DatabaseByID(t.Database).Name, t.Name
	})
}

func spellCheck(r catalog.Reader, c catalog.Check) string {
	return "CHECK (" + spellStored(r, c.Expr) + ")" + define.SpellEnforcement(c.Unenforced, false)
}

func spellKey(r catalog.Reader, t *catalog.Table, k *catalog.Key) string {
	return define.SpellKey(r, t, k, func(other *catalog.Table) string { return define.QuotedName(r, other) })
}

func quotedColumn(t *catalog.Table, id catalog.ColumnID) string {
	return sql.QuoteName(t.Columns[slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return c.ID == id })].Name)
}

func bucketColumns(t *catalog.Table) string {
	var names []string
	for _, id := range t.Bucketing.Columns {
		names = append(names, quotedColumn(t, id))
	}
	return strings.Join(names, ", ")
}

func sortColumns(t *catalog.Table) string {
	var keys []string
	for _, key := range t.Bucketing.SortedBy {
		direction := " ASC"
		if key.Descending {
			direction = " DESC"
		}
		keys = append(keys, quotedColumn(t, key.Column)+direction)
	}
	return strings.Join(keys, ", ")
}

// spellColumn returns a column's type and constraints, each after a space.
func spellColumn(r catalog.Reader, t *catalog.Table, c catalog.Column) (typeName, constraints string) {
	if typeName = " " + define.SpellType(c.Type); c.NotNull {
		constraints = " NOT NULL"
	}
	if c.Collation != "" {
		constraints = " COLLATE " + sql.QuoteName(string(c.Collation)) + constraints
	}
	owned := catalog.OwnedSequence(r, t, &c)
	switch {
	case c.Identity != "":
		constraints += " GENERATED " + string(c.Identity) + " AS IDENTITY"
		if options := define.SpellOptions(owned.Sequence); options != "" {
			constraints += " (" + options[1:] + ")"
		}
	case owned != nil && c.NotNull && c.Default == sql.NextvalOf(owned.ID.OID()) && owned.Sequence.Type.Kind == c.Type.Kind && define.SpellOptions(owned.Sequence) == "":
		typeName = map[string]string{" smallint": " smallserial", " int": " serial", " bigint": " bigserial"}[typeName]
	case c.Default != "":
		constraints += " DEFAULT " + sql.SpellDefault(spellStored(r, c.Default))
	}
	return typeName, constraints
}
