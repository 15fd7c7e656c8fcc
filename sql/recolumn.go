package sql

// Stored text that names columns, after those have changed.

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// nodesIn returns the nodes of one type in a tree.
func nodesIn[N proto.Message](tree *pg.Node) (nodes []N) {
	// Range fails only if its function does.
	_ = protorange.Range(tree.ProtoReflect(), func(path protopath.Values) error {
		if m, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			if node, ok := m.Interface().(N); ok {
				nodes = append(nodes, node)
			}
		}
		return nil
	})
	return nodes
}

// seek puts the cursor on the token that starts at an offset.
func (p *parser) seek(offset int32) {
	p.at, _ = slices.BinarySearchFunc(p.tokens, int(offset), func(t token, at int) int { return cmp.Compare(t.start, at) })
}

// RowText is an expression over one row of a table, or an element of an index.
type RowText struct {
	Text    string
	Element bool
	// Table may qualify the columns, and Has tells them.
	Table string
	Has   func(column string) bool
}

// Rename returns the text with another name for a column, and whether it names that column.
func (r RowText) Rename(from, to string) (text string, named bool, err error) {
	defer catch(&err)
	prefix, suffix := "CREATE INDEX ON t ((", "\n))"
	if r.Element {
		prefix, suffix = "CREATE INDEX ON t (", "\n)"
	}
	whole := prefix + r.Text + suffix
	p := newParser(whole)
	p.load()
	refs := nodesIn[*pg.ColumnRef](p.handOver("", p.last()))
	slices.SortFunc(refs, func(a, b *pg.ColumnRef) int { return cmp.Compare(a.Location, b.Location) })
	var b strings.Builder
	copied := len(prefix)
	for _, ref := range refs {
		part := func(i int) string { return ref.Fields[i].GetString_().GetSval() }
		// The column follows the table's name, or else comes first, before the fields of a struct.
		column := 0
		for i := 1; i < min(len(ref.Fields), 4); i++ {
			if part(i-1) == r.Table && r.Has(part(i)) && (i == 1 || !r.Has(part(0))) {
				column = i
			}
		}
		if part(column) != from {
			continue
		}
		for p.seek(ref.Location); column > 0; column-- {
			p.label()
			p.expect(".")
		}
		b.WriteString(whole[copied:p.label().Location] + QuoteName(to))
		copied, named = p.tokens[p.at-1].end, true
	}
	return b.String() + whole[copied:len(whole)-len(suffix)], named, nil
}

// Former is a table's columns as a query knows them.
type Former struct {
	// Known are their names then, and Now their names now, or "" for one that is gone.
	Known, Now []string
	// Changed are the names that no longer mean what they did, also those that are new.
	Changed []string
}

// Recolumn returns a query that means now what it meant when its tables had
// other columns. former gives those, or nil. Where it matters, a table gives way
// to a subquery that shows it as it was.
func Recolumn(query string, former func(*RelationName) *Former) (text string, err error) {
	defer catch(&err)
	p := newParser(query)
	p.load()
	tree := p.query(p.last()).Node()
	names := map[string]bool{}
	for _, s := range nodesIn[*pg.String](tree) {
		names[s.Sval] = true
	}
	byPlace := slices.ContainsFunc(nodesIn[*pg.Alias](tree), func(a *pg.Alias) bool { return len(a.Colnames) > 0 })
	takesAll := byPlace || len(nodesIn[*pg.A_Star](tree)) > 0 || slices.ContainsFunc(nodesIn[*pg.JoinExpr](tree), (*pg.JoinExpr).GetIsNatural)

	var b strings.Builder
	copied := 0
	for _, table := range readsIn(tree) {
		name, more := table.Relname, ""
		if table.changes != nil {
			name, more = ChangesFunction, ", "+ChangeTypeColumn+", "+ChangeVersionColumn
		}
		f := former(NameOf(table.RangeVar))
		if f == nil || !takesAll && !slices.ContainsFunc(f.Changed, func(name string) bool { return names[name] }) {
			continue
		}
		p.seek(table.Location)
		first, start, before := p.at, p.peek().start, ""
		if p.tokens[first-1].word == "only" {
			first--
		}
		if p.tokens[first-1].word == "table" {
			first, before = first-1, "SELECT * FROM "
		}
		if p.dotted(3); table.changes != nil {
			p.skipBrackets()
		}
		end := p.tokens[p.at-1].end
		// AS OF goes with the table, and an alias before it stays outside.
		from, to := p.asOfAfter(table.RangeVar)
		b.WriteString(query[copied:p.tokens[first].start] + before + "(SELECT " + f.selectList(byPlace) + more + " FROM " + query[start:end] + query[from:to] + ")")
		if table.Alias == nil {
			b.WriteString(" " + QuoteName(name))
		}
		b.WriteString(query[end:from])
		copied = to
	}
	return b.String() + query[copied:], nil
}

func (f *Former) selectList(keepPlaces bool) string {
	var items []string
	for i, known := range f.Known {
		switch now := f.Now[i]; {
		case now == known:
			items = append(items, QuoteName(known))
		case now != "":
			items = append(items, QuoteName(now)+" AS "+QuoteName(known))
		case keepPlaces || len(items) == 0 && i == len(f.Known)-1:
			items = append(items, "NULL AS "+QuoteName(known))
		}
	}
	return strings.Join(items, ", ")
}
