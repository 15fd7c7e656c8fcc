package schema

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// ColumnByID returns a place in t.Columns, or -1.
func ColumnByID(t *catalog.Table, id catalog.ColumnID) int {
	return slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return c.ID == id })
}

// DataPlaces returns the places of a table's data columns.
func DataPlaces(t *catalog.Table) (places []int) {
	for i := range t.DataColumns() {
		places = append(places, i)
	}
	return places
}

// PartsOf returns the types within a nested type. Its values cycle through them.
func PartsOf(t types.Type) (parts []types.Type) {
	if t.Key != nil {
		parts = append(parts, *t.Key)
	}
	if t.Elem != nil {
		parts = append(parts, *t.Elem)
	}
	for _, f := range t.Fields {
		parts = append(parts, f.Type)
	}
	return parts
}
