package ddl

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/types"
)

// findDescribed resolves a table or view. One of the server's own has only a
// name and columns.
func (a *attempt) findDescribed(name *sql.RelationName) (*catalog.Table, error) {
	t, err := planner.FindTable(a.Planner, name)
	if err == nil || a.Planner.System == nil {
		return t, err
	}
	system := a.Planner.System(name.Database, name.Name)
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
func (a *attempt) describe(_ context.Context, s *sql.Describe) error {
	t, err := a.findDescribed(s.Table)
	if err != nil {
		return err
	}
	a.describeColumns(t.Columns)
	if t.PartitionColumns > 0 {
		a.section("Partition Information")
		a.describeColumns(t.PartitionKey())
	}
	db := a.Planner.Catalog.DatabaseByID(t.Database)
	if !s.Formatted || db == nil || t.Sequence != nil {
		return nil
	}
	a.section("Detailed Table Information")
	a.detail("Database", db.Name)
	a.detail("Owner", catalog.OwnerName(a.Planner.Catalog, t.ID))
	created := types.NewInt(t.Created.UnixMicro())
	a.detail("CreateTime", string(types.AppendText(nil, types.Of(types.TimestampTZ), created, a.Planner.Session.Zone)))
	a.detail("Comment", t.Comment)
	if t.View != nil {
		a.detail("Table Type", "VIRTUAL_VIEW")
		a.describeProperties(t)
		a.section("View Information")
		a.detail("Original Query", spellStored(a.Planner.Catalog, t.View.Query))
		return nil
	}
	a.detail("Location", a.Warehouse.Resolve(t.Location))
	if t.External {
		a.detail("Table Type", "EXTERNAL_TABLE")
	} else {
		a.detail("Table Type", "MANAGED_TABLE")
	}
	a.detail("Aborted Write IDs", strings.ReplaceAll(strings.Trim(fmt.Sprint(t.AbortedWrites), "[]"), " ", ","))
	a.describeProperties(t)
	a.section("Storage Information")
	a.detail("Format", "ORC")
	if t.Bucketing != nil {
		a.detail("Num Buckets", strconv.Itoa(t.Bucketing.Count))
		a.detail("Bucket Columns", "["+bucketColumns(t)+"]")
		a.detail("Sort Columns", "["+sortColumns(t)+"]")
	}
	a.describeConstraints(t)
	return nil
}

func (a *attempt) section(title string) {
	a.addRow("", "", "")
	a.addRow("# "+title, "", "")
}

func (a *attempt) detail(label, value string) {
	if value != "" {
		a.addRow(label+":", value, "")
	}
}

func (a *attempt) describeColumns(columns []catalog.Column) {
	for _, c := range columns {
		a.addRow(c.Name, SpellType(c.Type), c.Comment)
	}
}

func (a *attempt) describeProperties(t *catalog.Table) {
	if len(t.Properties) > 0 {
		a.addRow("Table Parameters:", "", "")
	}
	for _, key := range slices.Sorted(maps.Keys(t.Properties)) {
		a.addRow("", key, t.Properties[key])
	}
}

func (a *attempt) describeConstraints(t *catalog.Table) {
	r := a.Planner.Catalog
	var rows [][2]string
	for _, c := range t.Columns {
		typeName, constraints := spellColumn(r, t, c)
		if typeName != " "+SpellType(c.Type) {
			constraints = typeName + constraints
		}
		if constraints != "" {
			rows = append(rows, [2]string{c.Name, strings.TrimSpace(constraints)})
		}
	}
	for _, c := range t.Checks {
		rows = append(rows, [2]string{c.Name, spellCheck(a.Planner.Catalog, c)})
	}
	for _, k := range t.Keys {
		if k.IsConstraint() {
			rows = append(rows, [2]string{k.Name, spellKey(r, t, &k)})
		} else {
			rows = append(rows, [2]string{k.Name, define.SpellIndex(t, &k, quotedName(r, t))})
		}
	}
	if len(rows) > 0 {
		a.section("Constraints")
	}
	for _, row := range rows {
		a.addRow(row[0], row[1], "")
	}
}
