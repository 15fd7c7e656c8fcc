package dml

import (
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// mayQuote reports whether an error may quote the table's values. A row or a key
// may hold some that the role did not give.
func mayQuote(env *planner.Env, t *catalog.Table) bool {
	return env.Subject.Holds(t.ID, catalog.Select)
}

// nameTable says in an error's fields which table it is about.
func nameTable(env *planner.Env, t *catalog.Table, violation *sqlerr.Error) {
	violation.Table = t.Name
	if db := env.Catalog.DatabaseByID(t.Database); db != nil {
		violation.Schema = db.Name
	}
}

func cellText(env *planner.Env, t types.Type, column arrow.Array, row int) string {
	if v := types.ValueAt(t, column, row); !v.IsNull() {
		return string(types.AppendText(nil, t, v, env.Session.Zone))
	}
	return "null"
}

func describeRow(env *planner.Env, t *catalog.Table, rows types.Batch, row int) string {
	const maxBytes = 64
	cells := make([]string, len(rows.Columns))
	for i, column := range t.Columns {
		cells[i] = cellText(env, column.Type, rows.Columns[i], row)
		if end := maxBytes; len(cells[i]) > end {
			for !utf8.RuneStart(cells[i][end]) {
				end--
			}
			cells[i] = cells[i][:end] + "..."
		}
	}
	return strings.Join(cells, ", ")
}

// keyViolation is the wording of a 23505: its message, of the key's name, and how its detail ends.
type keyViolation struct{ message, ending string }

var (
	keyTaken    = keyViolation{`duplicate key value violates unique constraint "%s"`, "already exists"}
	keyRepeated = keyViolation{`could not create unique index "%s"`, "is duplicated"}
)

// of returns the error for one row of a key's columns.
func (v keyViolation) of(env *planner.Env, t *catalog.Table, key *catalog.Key, keys types.Batch, row int) error {
	violation := sqlerr.New(sqlerr.UniqueViolation, v.message, key.Name)
	violation.Constraint = key.Name
	nameTable(env, t, violation)
	if mayQuote(env, t) {
		var names, values []string
		for i, place := range t.Places(key.Columns) {
			c := t.Columns[place]
			names, values = append(names, sql.QuoteName(c.Name)), append(values, cellText(env, c.Type, keys.Columns[i], row))
		}
		violation.Detail = "Key (" + strings.Join(names, ", ") + ")=(" + strings.Join(values, ", ") + ") " + v.ending + "."
	}
	return violation
}
