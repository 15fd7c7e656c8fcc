package types

import (
	"cmp"
	"strings"

	"acidgate/sql/types/jsontree"
)

// Compare orders two values that are not NULL as PostgreSQL does under the C
// collation. Inside an array, a map or a struct, NULL is the greatest.
func Compare(t Type, a, b Value) int { return t.Compare(a, b) }

// Compare is the function of that name, for code that runs for each row.
func (t *Type) Compare(a, b Value) int {
	switch t.Kind {
	case Bool, Int1, Int2, Int4, Int8, Date, Time, Timestamp, TimestampTZ, OID, XID:
		return cmp.Compare(a.lo, b.lo)
	case Float4, Float8:
		// Go puts NaN first and PostgreSQL last.
		return cmp.Compare(-b.Float(), -a.Float())
	case Numeric:
		return compareNumerics(a, b)
	case Interval:
		return a.Interval().Compare(b.Interval())
	case Char:
		return strings.Compare(trimSpaces(a.Str()), trimSpaces(b.Str()))
	case JSONB:
		if a.Str() == b.Str() {
			return 0
		}
		return jsontree.Compare(jsontree.Text(a.Str()), jsontree.Text(b.Str()))
	case Array, Map, Struct:
		return compareNested(t, a, b)
	}
	return strings.Compare(a.Str(), b.Str())
}

func compareNested(t *Type, left, right Value) int {
	if t.Kind == Array && t.Elem.Kind == Array {
		return Compare(unfoldedType(*t), unfolded(*t, left), unfolded(*t, right))
	}
	a, b := left.List(), right.List()
	for i := range min(len(a), len(b)) {
		switch x, y := a[i], b[i]; {
		case !x.IsNull() && !y.IsNull():
			if c := t.partType(i).Compare(x, y); c != 0 {
				return c
			}
		case !x.IsNull():
			return -1
		case !y.IsNull():
			return 1
		}
	}
	return cmp.Compare(len(a), len(b))
}

// Extreme returns the place of the first of the greatest or the least of values, which is not NULL unless all are.
func Extreme(t Type, values []Value, greatest bool) (best int) {
	for i, v := range values {
		if values[best].IsNull() {
			best = i
		} else if !v.IsNull() {
			if order := t.Compare(v, values[best]); order != 0 && order > 0 == greatest {
				best = i
			}
		}
	}
	return best
}

// Direction is how one key of a sort orders its values.
type Direction struct{ Descending, NullsFirst bool }

// Compare orders two values of a type, which may be NULL.
func (d Direction) Compare(t *Type, a, b *Value) int {
	switch {
	case a.IsNull() && b.IsNull():
		return 0
	case a.IsNull() && d.NullsFirst, b.IsNull() && !d.NullsFirst:
		return -1
	case a.IsNull(), b.IsNull():
		return 1
	case d.Descending:
		return t.Compare(*b, *a)
	}
	return t.Compare(*a, *b)
}
