package sql

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// RelationName is [[catalog.]database.]name of a table, view, sequence or index.
// A part that was not written is empty.
type RelationName struct {
	Catalog, Database, Name string
	// Temporary says that CREATE TEMPORARY came before it.
	Temporary bool
	Location  int
}

// NameOf returns a name that stands in one of pg_query's trees.
func NameOf(node *pg.RangeVar) *RelationName {
	return &RelationName{
		Catalog: node.Catalogname, Database: node.Schemaname, Name: node.Relname,
		Temporary: node.Relpersistence == "t", Location: int(node.Location),
	}
}

// Node returns the name as a query would have it.
func (n *RelationName) Node() *pg.RangeVar {
	return &pg.RangeVar{Catalogname: n.Catalog, Schemaname: n.Database, Relname: n.Name, Inh: true, Relpersistence: "p", Location: int32(n.Location)}
}

// Parts returns those that were written.
func (n *RelationName) Parts() []string {
	parts := []string{n.Catalog, n.Database, n.Name}
	for len(parts) > 1 && parts[0] == "" {
		parts = parts[1:]
	}
	return parts
}

// String returns the name as it would be typed.
func (n *RelationName) String() string { return n.joined(QuoteName) }

// Quoted returns the name with each part in quotes. A view pins its relations by it.
func (n *RelationName) Quoted() string {
	return n.joined(func(part string) string { return quote(part, `"`) })
}

func (n *RelationName) joined(spell func(string) string) string {
	parts := n.Parts()
	for i, part := range parts {
		parts[i] = spell(part)
	}
	return strings.Join(parts, ".")
}
