package planner

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// columnRef resolves a dotted name. PostgreSQL's readings come first; then
// Hive's, in which the last parts are fields of a struct column.
func (b *binder) columnRef(s scope, node *pg.ColumnRef) plan.Expr {
	if s.clause == inDefault {
		fail(node.Location, sqlerr.FeatureNotSupported, "cannot use column reference in DEFAULT expression")
	}
	if isStar(node.Fields) {
		return b.wholeRow(b.starItem(s, node))
	}
	names := stringsOf(node.Fields)
	for n := len(names); n > 0; n-- {
		e := b.findColumn(s, names[:n], node.Location)
		if e == nil || n < len(names) && e.Type().Kind != types.Struct {
			continue
		}
		e = b.mention(e, node.Location)
		for _, field := range names[n:] {
			e = b.field(e, field, node.Location)
		}
		return e
	}
	if len(names) == 1 {
		if it := b.findItem(s, names, node.Location); it != nil {
			return b.wholeRow(it)
		}
		panic(raise(node.Location, s.undefinedColumn(names[0])))
	}
	qualifier, name := names[:len(names)-1], names[len(names)-1]
	it := b.needItem(s, qualifier, node.Location)
	panic(raise(node.Location, sqlerr.New(sqlerr.UndefinedColumn, "column %s.%s does not exist", it.name, name)))
}

// mention gives one use of a column its own position.
func (b *binder) mention(e plan.Expr, location int32) plan.Expr {
	b.noteNamed(e)
	if ref, ok := e.(*plan.Ref); ok {
		return &plan.Ref{Relation: ref.Relation, Column: ref.Column, Position: int(location) + 1}
	}
	return b.again(e)
}

// findColumn returns the column that names denotes, or nil.
func (b *binder) findColumn(s scope, names []string, location int32) plan.Expr {
	qualifier, name := names[:len(names)-1], names[len(names)-1]
	if len(qualifier) > 0 {
		if it := b.findItem(s, qualifier, location); it != nil {
			return columnAmong([]*item{it}, name, location)
		}
		return nil
	}
	for level := &s; level != nil; level = level.outer {
		if e := level.ownColumn(name, location); e != nil {
			return e
		}
	}
	return nil
}

// ownColumn finds an unqualified column without looking at outer queries.
func (s scope) ownColumn(name string, location int32) plan.Expr {
	return columnAmong(s.offering(), name, location)
}

// offering returns the items whose columns need no qualifier.
func (s scope) offering() []*item {
	return slices.DeleteFunc(slices.Clone(s.items), func(it *item) bool { return it.qualifiedOnly })
}

func columnAmong(items []*item, name string, location int32) plan.Expr {
	var found plan.Expr
	for _, it := range items {
		for _, columns := range [][]column{it.columns, it.hidden} {
			for _, c := range columns {
				if c.name != name {
					continue
				}
				if found != nil {
					fail(location, sqlerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
				}
				found = c.expr
				it.noteRead()
			}
		}
	}
	return found
}

// findItem returns the item that [[catalog.]database.]name denotes, or nil.
func (b *binder) findItem(s scope, names []string, location int32) *item {
	for level := &s; level != nil; level = level.outer {
		var found *item
		for _, it := range level.items {
			if !b.isNamed(it, names) {
				continue
			}
			if found != nil {
				fail(location, sqlerr.AmbiguousAlias, `table reference "%s" is ambiguous`, it.name)
			}
			found = it
		}
		if found != nil {
			return found
		}
	}
	return nil
}

func (b *binder) isNamed(it *item, names []string) bool {
	last := len(names) - 1
	if it.name != names[last] || last > 2 {
		return false
	}
	if last == 0 {
		return true
	}
	if it.table == nil {
		return it.relation != nil && it.relation.Scan != nil && it.relation.Scan.Name == strings.Join(names, ".")
	}
	written := &sql.RelationName{Database: names[last-1], Name: names[last]}
	if last == 2 {
		written.Catalog = names[0]
	}
	// A view pins these names as it does those in FROM, so it outlives a renaming.
	if b.view != nil {
		return b.view.View.Relations[written.Quoted()] == it.table.ID
	}
	db, err := FindDatabase(b.env, written.Catalog, written.Database)
	if err != nil || db.ID != it.table.Database {
		return false
	}
	b.relations[written.Quoted()] = it.table.ID
	return true
}

func (b *binder) needItem(s scope, names []string, location int32) *item {
	if it := b.findItem(s, names, location); it != nil {
		return it
	}
	name := names[len(names)-1]
	invalid := sqlerr.New(sqlerr.UndefinedTable, `invalid reference to FROM-clause entry for table "%s"`, name)
	for level := &s; level != nil; level = level.outer {
		for _, it := range level.block.items {
			switch rel := it.relation; {
			case it.name == name:
				check(location, invalid.WithHint(
					`There is an entry for table "%s", but it cannot be referenced from this part of the query.`, name))
			case rel != nil && rel.Scan != nil && rel.Scan.Table != nil && rel.Scan.Table.Name == name:
				check(location, invalid.WithHint(`Perhaps you meant to reference the table alias "%s".`, it.name))
			}
		}
	}
	panic(raise(location, sqlerr.New(sqlerr.UndefinedTable, `missing FROM-clause entry for table "%s"`, name)))
}

func (s scope) undefinedColumn(name string) error {
	err := sqlerr.New(sqlerr.UndefinedColumn, `column "%s" does not exist`, name)
	for _, it := range s.items {
		for _, c := range it.columns {
			if it.name != "" && nearlyEqual(strings.ToLower(c.name), strings.ToLower(name)) {
				return err.WithHint(`Perhaps you meant to reference the column "%s.%s".`, it.name, c.name)
			}
		}
	}
	switch {
	case name == "row__id":
		return err.WithHint("Only the stored rows of a transactional table have a ROW__ID; those in RETURNING do not.")
	case sql.QuoteName(name) != name:
		return err.WithHint("Double quotes make a name. Write a string in single quotes.")
	}
	return err
}

// nearlyEqual reports whether two names differ by one slip of the finger.
func nearlyEqual(a, b string) bool {
	if min(len(a), len(b)) < 3 {
		return a == b
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || len(a) <= 1 && len(b) <= 1
}

func isStar(parts []*pg.Node) bool { return parts[len(parts)-1].GetAStar() != nil }

func (b *binder) starItem(s scope, node *pg.ColumnRef) *item {
	if len(node.Fields) == 1 {
		fail(node.Location, sqlerr.SyntaxError, `"*" is not allowed here`)
	}
	return b.needItem(s, stringsOf(node.Fields[:len(node.Fields)-1]), node.Location)
}

// star expands *, t.* or (struct).* into columns. It reports whether node is one.
func (b *binder) star(s scope, node *pg.Node) ([]column, bool) {
	var columns []column
	if ind := node.GetAIndirection(); ind != nil && isStar(ind.Indirection) {
		e := b.indirection(s, ind.Arg, ind.Indirection[:len(ind.Indirection)-1])
		if e.Type().Kind != types.Struct {
			fail(locationOf(node), sqlerr.WrongObjectType, "type %s is not composite", e.Type().Name())
		}
		for i, part := range b.fields(e) {
			columns = append(columns, column{e.Type().Fields[i].Name, part})
		}
		return columns, true
	}
	ref := node.GetColumnRef()
	if ref == nil || !isStar(ref.Fields) {
		return nil, false
	}
	items := s.offering()
	if len(ref.Fields) > 1 {
		items = []*item{b.starItem(s, ref)}
	} else if len(items) == 0 {
		fail(ref.Location, sqlerr.SyntaxError, "SELECT * with no tables specified is not valid")
	}
	for _, it := range items {
		it.noteRead()
		for _, c := range it.columns {
			b.spend()
			columns = append(columns, column{c.name, b.mention(c.expr, ref.Location)})
		}
	}
	return columns, true
}
