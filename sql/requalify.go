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
func Requalify(query string, rename func(*RelationName) (schema, name string)) (text string, err error) {
	defer catch(&err)
	p := newParser(query)
	p.load()
	tables := readsIn(p.query(p.last()).Node())
	var b strings.Builder
	copied := 0
	for _, table := range tables {
		schema, name := rename(NameOf(table.RangeVar))
		if name == "" {
			continue
		}
		written := QuoteName(name)
		if schema != "" {
			written = QuoteName(schema) + "." + written
		}
		if table.changes != nil {
			p.seek(table.changes.Args[0].GetAConst().Location)
			b.WriteString(query[copied:p.peek().start] + QuoteString(written))
			copied = p.peek().end
			continue
		}
		p.seek(table.Location)
		b.WriteString(query[copied:p.peek().start] + written)
		takesAlias := p.at > 0 && p.tokens[p.at-1].word != "table"
		if name != table.Relname && table.Alias == nil && takesAlias {
			b.WriteString(" " + QuoteName(table.Relname))
		}
		p.dotted(3)
		copied = p.tokens[p.at-1].end
	}
	return b.String() + query[copied:], nil
}

// tableRead is a place where a query names a table.
type tableRead struct {
	*pg.RangeVar
	// changes is set if the name is the string in a call of table_changes. The
	// location and the alias are then the call's.
	changes *pg.FuncCall
}

// readsIn returns those of a query, in the order of its text.
func readsIn(tree *pg.Node) (reads []tableRead) {
	for _, table := range tablesIn(tree.ProtoReflect(), nil) {
		reads = append(reads, tableRead{RangeVar: table})
	}
	for _, item := range nodesIn[*pg.RangeFunction](tree) {
		call := item.Functions[0].GetList().Items[0].GetFuncCall()
		if name := call.GetFuncname(); len(call.GetArgs()) == 0 || name[len(name)-1].GetString_().GetSval() != ChangesFunction {
			continue
		}
		if name, err := ParseTableName(call.Args[0].GetAConst().GetSval().GetSval()); err == nil {
			table := name.Node()
			table.Location, table.Alias = call.Location, item.Alias
			reads = append(reads, tableRead{table, call})
		}
	}
	slices.SortFunc(reads, func(a, b tableRead) int { return cmp.Compare(a.Location, b.Location) })
	return reads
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
