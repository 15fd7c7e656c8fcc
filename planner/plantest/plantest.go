// Package plantest binds statements to a small catalog, for the tests of what makes and takes plans.
package plantest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner"
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/types"
)

// tables is a catalog of one database, public.
type tables struct {
	catalog.Reader
	list []*catalog.Table
}

func (tables) Rights(catalog.ID) catalog.Rights                { return catalog.Rights{Owner: catalog.Admin} }
func (tables) RoleByID(id catalog.RoleID) *catalog.Role        { return new(catalog.Set).RoleByID(id) }
func (tables) Catalog(string) *catalog.Catalog                 { return &catalog.Catalog{} }
func (tables) DatabaseByID(catalog.ID) *catalog.Database       { return &catalog.Database{Name: "public"} }
func (c tables) TableByID(id catalog.ID) *catalog.Table        { return c.list[id] }
func (c tables) Database(catalog.ID, string) *catalog.Database { return c.DatabaseByID(0) }

func (c tables) Table(_ catalog.ID, name string) *catalog.Table {
	for _, t := range c.list {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// Env has these tables and views:
//
//	keyed (id int PRIMARY KEY, owner bigint, at timestamp, code char(4) UNIQUE, total numeric), with an index on (owner, at)
//	t and u (id int, price numeric(6,2), "user" text), bucketed by id and partitioned by day date
//	v0, v1, ..., v39 (id), each of which reads the one before it twice, and v0 reads u
func Env() *planner.Env {
	price := types.Decimal(6, 2)
	price.Declared = true
	columns := []catalog.Column{
		{ID: 1, Name: "id", Type: types.Of(types.Int4)}, {ID: 2, Name: "price", Type: price},
		{ID: 3, Name: "user", Type: types.Of(types.Text)}, {ID: 4, Name: "day", Type: types.Of(types.Date)},
	}
	c := tables{list: []*catalog.Table{{
		Name: "keyed", Transactional: true,
		Columns: []catalog.Column{
			{ID: 1, Name: "id", Type: types.Of(types.Int4), NotNull: true}, {ID: 2, Name: "owner", Type: types.Of(types.Int8)},
			{ID: 3, Name: "at", Type: types.Of(types.Timestamp)}, {ID: 4, Name: "code", Type: types.Type{Kind: types.Char, Length: 4, Declared: true}},
			{ID: 5, Name: "total", Type: types.ForColumn(types.Of(types.Numeric))},
		},
		Keys: []catalog.Key{
			{Name: "keyed_pkey", Kind: catalog.PrimaryKey, Columns: []catalog.ColumnID{1}},
			{Name: "keyed_code_key", Kind: catalog.UniqueKey, Columns: []catalog.ColumnID{4}},
			{Name: "keyed_owner_at", Kind: catalog.PlainIndex, Columns: []catalog.ColumnID{2, 3}, Index: &catalog.Index{Method: "btree", Elements: []string{"", ""}}},
		},
	}}}
	for _, name := range []string{"t", "u"} {
		c.list = append(c.list, &catalog.Table{
			ID: catalog.ID(len(c.list)), Name: name, Columns: columns, PartitionColumns: 1, Transactional: true,
			Bucketing: &catalog.Bucketing{Columns: []catalog.ColumnID{1}, Count: 4, Version: 2},
		})
	}
	for i := range 40 {
		below := c.list[len(c.list)-1]
		c.list = append(c.list, &catalog.Table{ID: below.ID + 1, Name: fmt.Sprint("v", i), Columns: columns[:1], Kind: catalog.ViewRelation, View: &catalog.View{
			Query:     fmt.Sprintf("SELECT id FROM %[1]s UNION ALL SELECT id FROM %[1]s", below.Name),
			Relations: map[string]catalog.ID{`"` + below.Name + `"`: below.ID},
		}})
	}
	return &planner.Env{Catalog: c, Subject: auth.As(new(catalog.Set), catalog.Admin), Session: &builtin.Env{Zone: time.UTC, SearchPath: []string{"public"}}}
}

// Parse returns the one statement of a text.
func Parse(t testing.TB, text string) sql.Statement {
	t.Helper()
	statements, err := sql.Parse(text)
	if err != nil {
		t.Fatalf("%.80s: %v", text, err)
	}
	return statements[0]
}

// Plan binds a statement in Env.
func Plan(t testing.TB, text string) (*plan.Statement, error) {
	t.Helper()
	return planner.Plan(Env(), Parse(t, text), nil, nil)
}

var filterOps = map[catalog.FilterOp]string{
	catalog.In: "in", catalog.Less: "<", catalog.LessEqual: "<=", catalog.Greater: ">", catalog.GreaterEqual: ">=",
	catalog.IsNull: "null", catalog.IsNotNull: "not null",
}

// Filters spells those of some scans.
func Filters(scans ...*plan.Scan) string {
	var texts []string
	for _, scan := range scans {
		for _, f := range scan.Filters {
			column := scan.Columns[f.Column]
			text := []byte(scan.Name[strings.LastIndex(scan.Name, ".")+1:] + "." + column.Name + " " + filterOps[f.Op])
			for _, v := range f.Values {
				text = types.AppendText(append(text, ' '), column.Type, v, time.UTC)
			}
			texts = append(texts, string(text))
		}
	}
	return strings.Join(texts, "; ")
}
