package define

// Showing the text of checks, defaults and views, so that running it makes their equals.

import (
	"cmp"

	"acidgate/acid/catalog"
	"acidgate/sql"
)

// SpellStored returns stored text with the relations in its regclass literals spelled by nameOf.
func SpellStored(r catalog.Reader, text string, nameOf func(*catalog.Table) string) string {
	named, err := sql.NameRelations(text, func(oid uint32) string {
		if t := r.TableByID(catalog.IDOf(oid)); t != nil {
			return nameOf(t)
		}
		return ""
	})
	if err != nil {
		return text // It was parsed before it was stored.
	}
	return named
}

// ViewText returns a view's query, so that it means the same with its tables'
// present names and columns. rename is given each table with the name that the
// query has for it, and answers as for sql.Requalify.
func ViewText(r catalog.Reader, view *catalog.View, nameOf func(*catalog.Table) string, rename func(*sql.RelationName, *catalog.Table) (schema, name string)) string {
	read := func(written *sql.RelationName) *catalog.Table {
		return r.TableByID(view.Relations[written.Quoted()])
	}
	text, err := sql.Recolumn(view.Query, func(written *sql.RelationName) *sql.Former {
		if t := read(written); t != nil {
			return formerColumns(knownColumns(view, t), t)
		}
		return nil
	})
	if err == nil {
		text, err = sql.Requalify(text, func(written *sql.RelationName) (schema, name string) {
			if t := read(written); t != nil {
				return rename(written, t)
			}
			return "", ""
		})
	}
	if err != nil {
		text = view.Query // It was parsed before it was stored.
	}
	return SpellStored(r, text, nameOf)
}

// knownColumns returns the columns of a table or view as a view that reads it knows them.
func knownColumns(view *catalog.View, t *catalog.Table) []catalog.Column {
	if known := view.Known[t.ID]; known != nil {
		return known
	}
	return t.Columns[:cmp.Or(view.Widths[t.ID], len(t.Columns))]
}
