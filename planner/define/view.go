package define

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// View returns the definition of a view in db. It takes the place of old, if
// that is not nil.
func View(env *planner.Env, db *catalog.Database, s *sql.CreateView, old *catalog.Table) (*Definition, error) {
	defining := *env
	defining.DefinesView = true
	bound, columns, err := describe(&defining, "CREATE VIEW", s.Query, s.Columns)
	if err != nil {
		return nil, err
	}
	d := newDefinition(db, s.View.Name, s.Comment)
	for _, c := range columns {
		if err := d.addColumn(c, -1); err != nil {
			return nil, err
		}
	}
	if err := d.numberColumns(); err != nil {
		return nil, err
	}
	resolved, err := planner.ResolveQuery(&defining, s.Query.Text())
	if err != nil {
		return nil, err
	}
	for _, id := range resolved.Relations {
		// No table's name is written as a number.
		bound.Relations[strconv.FormatUint(uint64(id.OID()), 10)] = id
	}
	d.Table.Kind = catalog.ViewRelation
	d.Table.View = &catalog.View{Query: resolved.Text, Relations: bound.Relations, Widths: map[catalog.ID]int{}}
	d.Reads = slices.Clone(bound.Views)
	for _, id := range slices.Sorted(maps.Values(bound.Relations)) {
		t := env.Catalog.TableByID(id)
		d.Table.View.Widths[id] = len(t.Columns)
		if !slices.Contains(d.Reads, t) {
			d.Reads = append(d.Reads, t)
		}
	}
	if old != nil {
		if err := d.replace(old); err != nil {
			return nil, err
		}
	}
	return d, d.setViewProperties(s)
}

// replace gives the view the identity of old. What reads old must be able to
// go on, so columns can only be added, at the end.
func (d *Definition) replace(old *catalog.Table) error {
	t := &d.Table
	if !old.IsView() {
		return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a view`, old.Name)
	}
	if slices.ContainsFunc(d.Reads, func(read *catalog.Table) bool { return read.ID == old.ID }) {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, `view "%s" would depend on itself`, old.Name)
	}
	if len(t.Columns) < len(old.Columns) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, was := range old.Columns {
		c := &t.Columns[i]
		if c.Name != was.Name {
			return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot change name of view column "%s" to "%s"`, was.Name, c.Name)
		}
		// Types that clients cannot tell apart, such as two computed numerics, are the same here.
		if c.Type.String() != was.Type.String() {
			return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot change data type of view column "%s" from %s to %s`, c.Name, was.Type, c.Type)
		}
		if c.Collation != was.Collation && was.Collation != "" {
			return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot change collation of view column "%s" from "%s" to "%s"`,
				c.Name, was.Collation, cmp.Or(c.Collation, types.DefaultCollation))
		}
		if c.Comment == "" {
			c.Comment = was.Comment
		}
	}
	if t.Comment == "" {
		t.Comment = old.Comment
	}
	maps.Copy(t.Properties, old.Properties)
	t.ID, t.Created = old.ID, old.Created
	return nil
}
