package ddl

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
	"acidgate/sql/types"
)

func (a *attempt) showCreate(_ context.Context, s *sql.ShowCreate) error {
	t, err := planner.FindTable(a.Planner, s.Table)
	if err != nil {
		return err
	}
	db := a.Planner.Catalog.DatabaseByID(t.Database)
	c, name := a.Planner.Catalog.CatalogByID(db.Catalog), quotedName(a.Planner.Catalog, t)
	if t.Temporary {
		name = catalog.TemporaryAlias + "." + sql.QuoteName(t.Name)
	} else if c.Name != a.Planner.Session.Catalog {
		name = sql.QuoteName(c.Name) + "." + name
	}
	if t.Sequence != nil {
		a.addRow("CREATE SEQUENCE " + name + " AS " + SpellType(t.Sequence.Type) + define.SpellOptions(t.Sequence))
		return nil
	}
	statement := createStatement(a.Planner.Catalog, name, t, namedLocation(tabledir.Home(c, db), t))
	if t.View != nil {
		statement += "\nAS " + spellQuery(a.Planner, t.View)
	}
	a.addRow(statement)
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
	if t.View == nil {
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
		if t.View == nil {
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
	return define.SpellStored(r, text, func(t *catalog.Table) string { return quotedName(r, t) })
}

// spellQuery returns a view's query, with a name put right if the session would take it for another table, or none.
func spellQuery(env *planner.Env, view *catalog.View) string {
	r := env.Catalog
	return define.ViewText(r, view, func(t *catalog.Table) string { return quotedName(r, t) }, func(written *sql.RelationName, t *catalog.Table) (schema, name string) {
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
	return define.SpellKey(r, t, k, func(other *catalog.Table) string { return quotedName(r, other) })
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

// shortSpellings replace the start of PostgreSQL's name for a type. They are
// Hive's, where Hive's name reads back as the same type.
var shortSpellings = strings.NewReplacer(
	"integer", "int", "double precision", "double", "text", "string", "bytea", "binary", "numeric(", "decimal(",
	"character varying", "varchar", "character", "char", " without time zone", "",
)

// SpellType returns a name that declares a column of that type.
func SpellType(t types.Type) string {
	switch t.Kind {
	case types.Numeric:
		// A column that a query sized, and that cannot grow, may have another scale than plain numeric's.
		if !t.Declared && !t.IsElastic() && t.Precision > 0 && t.Scale != types.ForColumn(types.Of(types.Numeric)).Scale {
			return fmt.Sprintf("decimal(%d,%d)", types.MaxDigits, t.Scale)
		}
	case types.Array:
		return "array<" + SpellType(*t.Elem) + ">"
	case types.Map:
		return "map<" + SpellType(*t.Key) + "," + SpellType(*t.Elem) + ">"
	case types.Struct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = sql.QuoteName(f.Name) + ":" + SpellType(f.Type)
		}
		return "struct<" + strings.Join(fields, ",") + ">"
	}
	return shortSpellings.Replace(t.String())
}
