package native

import (
	"fmt"
	"time"

	"acidgate/sql/types"
)

// Cast spells a conversion, if DuckDB can be trusted with it.
func Cast(operand Operand, to types.Type, zone *time.Location) (sql string, ok bool) {
	from := operand.Type
	var text string
	switch {
	case unchanged(from, to):
		text = "($1)"
	case from.IsNumber() && to.IsNumber():
		text = numberCast(from, to)
	case to.IsString():
		text = stringCast(from, to)
	case from.Kind == types.Bool && to.IsInteger(), from.IsInteger() && to.Kind == types.Bool:
		text = castTo("$1", to)
	case from.Kind == types.JSONB && to.Kind == types.JSON:
		text = "($1)"
	case from.Kind == types.Int4 && to.Kind == types.OID:
		text = "(CAST($1 AS BIGINT) & 4294967295)"
	case from.IsNested():
		if widens(from, to) {
			text = castTo("$1", to)
		}
	default:
		text = dateTimeCast(from, to, zone)
	}
	if text == "" {
		return "", false
	}
	return fill(text, operand), true
}

// unchanged reports whether every value of one type is, as it is held, the
// same value of the other.
func unchanged(from, to types.Type) bool {
	switch {
	case from.Kind == types.Numeric && to.Kind == types.Numeric:
		// A cast is still written, since the operand may be held wider than its Type says.
		return false
	case to.IsString():
		fits := to.Length == 0 || from.Length != 0 && from.Length <= to.Length
		sameForm := to.Kind == from.Kind || to.Kind == types.Text || to.Kind == types.Varchar
		// Trailing spaces come or go unless the types agree on them, or the value has none to show.
		sameSpaces := from.Spaces == to.Spaces || from.Spaces == types.SpacesRefused
		return from.IsString() && fits && sameForm && sameSpaces
	case from.IsNested():
		return from.Equal(to)
	}
	return from.Kind == to.Kind && (!to.Declared || from.Equal(to))
}

// widens reports whether DuckDB's cast keeps every value of one type exactly.
func widens(from, to types.Type) bool {
	switch {
	case from.Kind == types.Array && to.Kind == types.Array:
		return widens(*from.Elem, *to.Elem)
	case from.Kind == types.Struct && to.Kind == types.Struct && len(from.Fields) == len(to.Fields):
		for i, f := range from.Fields {
			if !widens(f.Type, to.Fields[i].Type) {
				return false
			}
		}
		return true
	case from.IsInteger() && to.IsInteger():
		return from.Kind <= to.Kind
	case from.Kind == types.Numeric && to.Kind == types.Numeric:
		return from.Scale <= to.Scale && from.Precision-from.Scale <= to.Precision-to.Scale
	}
	return unchanged(from, to)
}

// exactFloatDigits is the precision up to which a double holds every unscaled
// value, so that one division converts it with a single rounding.
const exactFloatDigits = 15

func numberCast(from, to types.Type) string {
	plain := castTo("$1", to)
	switch {
	case from.IsInteger(), from.Kind == types.Float4 && to.Kind == types.Float8:
		return plain
	case from.IsFloat() && to.IsInteger():
		return castTo(roundToEven, to)
	case from.IsFloat():
		return ""
	case to.IsFloat():
		if to.Kind == types.Float8 && from.Precision <= exactFloatDigits {
			return plain
		}
		return ""
	case to.Kind == types.Numeric && to.Scale < from.Scale && !to.Declared && !from.Inexact:
		// Nobody asked for rounding, so a value that needs it is an error.
		return ""
	case to.IsInteger() || to.Scale < from.Scale:
		// Rounding comes first, because DuckDB's cast checks the range before it rounds.
		if from.Precision == from.Scale || !roundsQuickly(from) {
			return ""
		}
		return castTo(fmt.Sprintf("round(%s, %d)", castTo("$1", types.Decimal(int(from.Precision)+1, int(from.Scale))), to.Scale), to)
	}
	return plain
}

// stringCast leaves it to Go to trim, pad and cut, which DuckDB does more slowly.
func stringCast(from, to types.Type) string {
	switch {
	case to.Kind == types.Name, to.Length > 0, to.Kind == types.Char && !to.KeepsSpaces(),
		from.KeepsSpaces() && to.Kind != types.Char, from.Kind == types.Char && from.Length > 0 && to.KeepsSpaces():
		return ""
	case from.IsString() || from.Kind == types.UUID || from.Kind == types.JSON || from.Kind == types.JSONB:
		return "($1)"
	case from.IsInteger() || from.Kind == types.Bool:
		return "CAST($1 AS VARCHAR)"
	}
	return ""
}

func dateTimeCast(from, to types.Type, zone *time.Location) string {
	plain := func(t types.Type) bool {
		return t.Kind == types.Timestamp || t.Kind == types.TimestampTZ && zone.String() == "UTC"
	}
	switch {
	case to.Declared:
		return ""
	case plain(from) && plain(to):
		return "($1)"
	case from.Kind == types.Date && plain(to), plain(from) && to.Kind == types.Date:
		return castTo("$1", to)
	}
	return ""
}
