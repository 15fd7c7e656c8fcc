package define

import (
	"fmt"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/sql"
	"acidgate/sql/types"
)

// QuotedName returns database.table, as it would be typed.
func QuotedName(r catalog.Reader, t *catalog.Table) string {
	return sql.QuoteName(r.DatabaseByID(t.Database).Name) + "." + sql.QuoteName(t.Name)
}

// shortSpellings replace the start of PostgreSQL's name for a type. They are
// Hive's, where Hive's name reads back as the same type.
var shortSpellings = strings.NewReplacer(
	"integer", "int", "double precision", "double", "text", "string", "bytea", "binary", "numeric(", "decimal(",
	"character varying", "varchar", "character", "char", " without time zone", "",
)

// SpellType returns a name that declares a column of that type.
func SpellType(t types.Type) string {
	switch t.Kind {
	case types.Numeric:
		// A column that a query sized, and that cannot grow, may have another scale than plain numeric's.
		if !t.Declared && !t.IsElastic() && t.Precision > 0 && t.Scale != types.ForColumn(types.Of(types.Numeric)).Scale {
			return fmt.Sprintf("decimal(%d,%d)", types.MaxDigits, t.Scale)
		}
	case types.Array:
		return "array<" + SpellType(*t.Elem) + ">"
	case types.Map:
		return "map<" + SpellType(*t.Key) + "," + SpellType(*t.Elem) + ">"
	case types.Struct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = sql.QuoteName(f.Name) + ":" + SpellType(f.Type)
		}
		return "struct<" + strings.Join(fields, ",") + ">"
	}
	return shortSpellings.Replace(t.String())
}
