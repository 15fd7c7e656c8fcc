package show

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/tabledir"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// findDescribed resolves a table or view. One of the server's own has only a
// name and columns.
func (l *lister) findDescribed(name *sql.RelationName) (*catalog.Table, error) {
	t, err := planner.FindTable(l.Planner, name)
	if err == nil || l.Planner.System == nil {
		return t, err
	}
	system := l.Planner.System(name.Database, name.Name)
	if system == nil {
		return nil, err
	}
	t = &catalog.Table{Name: name.Name}
	for _, c := range system.Columns() {
		t.Columns = append(t.Columns, catalog.Column{Name: c.Name, Type: c.Type})
	}
	return t, nil
}

// describe lays a table out in Hive's sections.
func (l *lister) describe(_ context.Context, s *sql.Describe) error {
	t, err := l.findDescribed(s.Table)
	if err != nil {
		return err
	}
	l.describeColumns(t.Columns)
	if t.PartitionColumns > 0 {
		l.section("Partition Information")
		l.describeColumns(t.PartitionKey())
	}
	db := l.Planner.Catalog.DatabaseByID(t.Database)
	if !s.Formatted || db == nil || t.IsSequence() {
		return nil
	}
	l.section("Detailed Table Information")
	l.detail("Database", db.Name)
	l.detail("Owner", catalog.OwnerName(l.Planner.Catalog, t.ID))
	created := types.NewInt(t.Created.UnixMicro())
	l.detail("CreateTime", string(types.AppendText(nil, types.Of(types.TimestampTZ), created, l.Planner.Session.Zone)))
	l.detail("Comment", t.Comment)
	if t.IsView() {
		l.detail("Table Type", "VIRTUAL_VIEW")
		l.describeProperties(t)
		l.section("View Information")
		l.detail("Original Query", spellStored(l.Planner.Catalog, t.View.Query))
		return nil
	}
	l.detail("Location", l.System.Warehouse.Resolve(t.Location))
	if t.External {
		l.detail("Table Type", "EXTERNAL_TABLE")
	} else {
		l.detail("Table Type", "MANAGED_TABLE")
	}
	l.detail("Aborted Write IDs", strings.ReplaceAll(strings.Trim(fmt.Sprint(t.AbortedWrites), "[]"), " ", ","))
	l.describeProperties(t)
	l.section("Storage Information")
	l.detail("Format", "ORC")
	if t.Bucketing != nil {
		l.detail("Num Buckets", strconv.Itoa(t.Bucketing.Count))
		l.detail("Bucket Columns", "["+bucketColumns(t)+"]")
		l.detail("Sort Columns", "["+sortColumns(t)+"]")
	}
	l.describeConstraints(t)
	return nil
}

func (l *lister) section(title string) {
	l.addRow("", "", "")
	l.addRow("# "+title, "", "")
}

func (l *lister) detail(label, value string) {
	if value != "" {
		l.addRow(label+":", value, "")
	}
}

func (l *lister) describeColumns(columns []catalog.Column) {
	for _, c := range columns {
		l.addRow(c.Name, define.SpellType(c.Type), c.Comment)
	}
}

func (l *lister) describeProperties(t *catalog.Table) {
	if len(t.Properties) > 0 {
		l.addRow("Table Parameters:", "", "")
	}
	for _, key := range slices.Sorted(maps.Keys(t.Properties)) {
		l.addRow("", key, t.Properties[key])
	}
}

func (l *lister) describeConstraints(t *catalog.Table) {
	r := l.Planner.Catalog
	var rows [][2]string
	for _, c := range t.Columns {
		typeName, constraints := spellColumn(r, t, c)
		if typeName != " "+define.SpellType(c.Type) {
			constraints = typeName + constraints
		}
		if constraints != "" {
			rows = append(rows, [2]string{c.Name, strings.TrimSpace(constraints)})
		}
	}
	for _, c := range t.Checks {
		rows = append(rows, [2]string{c.Name, spellCheck(l.Planner.Catalog, c)})
	}
	for _, k := range t.Keys {
		if k.IsConstraint() {
			rows = append(rows, [2]string{k.Name, spellKey(r, t, &k)})
		} else {
			rows = append(rows, [2]string{k.Name, define.SpellIndex(t, &k, define.QuotedName(r, t))})
		}
	}
	if len(rows) > 0 {
		l.section("Constraints")
	}
	for _, row := range rows {
		l.addRow(row[0], row[1], "")
	}
}

func (l *lister) properties(_ context.Context, s *sql.ShowProperties) error {
	t, err := planner.FindTable(l.Planner, s.Table)
	if err != nil {
		return err
	}
	properties := map[string]string{}
	maps.Copy(properties, t.Properties)
	if t.Comment != "" {
		properties["comment"] = t.Comment
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if s.Key == nil || strings.EqualFold(*s.Key, key) {
			l.rows = append(l.rows, []types.Value{types.NewString(key), types.NewString(properties[key])})
		}
	}
	if s.Key != nil && len(l.rows) == 0 {
		l.Notice(sqlerr.New(sqlerr.SuccessfulCompletion, `relation "%s" has no property "%s"`, t.Name, *s.Key))
	}
	return nil
}

func (l *lister) describeCatalog(_ context.Context, s *sql.DescribeCatalog) error {
	c, err := define.FindCatalog(l.Planner, s.Catalog)
	if err == nil {
		l.addRow("Catalog", c.Name)
		l.describeParent(c.Comment, c.Properties)
	}
	return err
}

func (l *lister) describeDatabase(_ context.Context, s *sql.DescribeDatabase) error {
	db, err := planner.FindDatabase(l.Planner, s.Database.Catalog, s.Database.Name)
	if err != nil {
		return sqlerr.From(err).At(s.Database.Location)
	}
	c := l.Planner.Catalog.CatalogByID(db.Catalog)
	l.addRow("Catalog", c.Name)
	l.addRow("Database", db.Name)
	l.addRow("Location", l.System.Warehouse.Resolve(tabledir.Home(c, db)))
	l.describeParent(db.Comment, db.Properties)
	return nil
}

func (l *lister) describeParent(comment string, properties catalog.Properties) {
	if comment != "" {
		l.addRow("Comment", comment)
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		l.addRow(key, properties[key])
	}
}
