package sql

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Requalify returns a query with other names for its tables. rename gives the
// schema, which may be empty, and the name to write, or no name to keep the
// text. A table that changes its name takes the former one as an alias.
func Requalify(query string, rename func(*pg.RangeVar) (schema, name string)) (text string, err error) {
	defer catch(&err)
	p := newParser(query)
	p.load()
	tables := tablesIn(p.query(p.last()).Node.ProtoReflect(), nil)
	slices.SortFunc(tables, func(a, b *pg.RangeVar) int { return cmp.Compare(a.Location, b.Location) })
	var b strings.Builder
	copied := 0
	for _, table := range tables {
		schema, name := rename(table)
		if name == "" {
			continue
		}
		p.seek(table.Location)
		b.WriteString(query[copied:p.peek().start])
		if schema != "" {
			b.WriteString(QuoteName(schema) + ".")
		}
		b.WriteString(QuoteName(name))
		takesAlias := p.at > 0 && p.tokens[p.at-1].word != "table"
		if name != table.Relname && table.Alias == nil && takesAlias {
			b.WriteString(" " + QuoteName(table.Relname))
		}
		p.dotted(3)
		copied = p.tokens[p.at-1].end
	}
	return b.String() + query[copied:], nil
}

// tablesIn returns the names in a tree that are not those of a WITH query.
func tablesIn(m protoreflect.Message, withNames []string) (tables []*pg.RangeVar) {
	switch node := m.Interface().(type) {
	case *pg.RangeVar:
		if node.Schemaname != "" || !slices.Contains(withNames, node.Relname) {
			return []*pg.RangeVar{node}
		}
	case *pg.WithClause:
		return nil // Its SELECT has been through it.
	case *pg.SelectStmt:
		outer, ctes := len(withNames), node.WithClause.GetCtes()
		withNames = slices.Clip(withNames)
		for _, cte := range ctes {
			withNames = append(withNames, cte.GetCommonTableExpr().Ctename)
		}
		for i, cte := range ctes {
			visible := withNames
			if !node.WithClause.Recursive {
				visible = withNames[:outer+i]
			}
			tables = append(tables, tablesIn(cte.ProtoReflect(), visible)...)
		}
	}
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Kind() != protoreflect.MessageKind:
		case field.IsList():
			for i, items := 0, v.List(); i < items.Len(); i++ {
				tables = append(tables, tablesIn(items.Get(i).Message(), withNames)...)
			}
		default:
			tables = append(tables, tablesIn(v.Message(), withNames)...)
		}
		return true
	})
	return tables
}
