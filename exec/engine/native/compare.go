package native

import (
	"slices"

	"acidgate/planner/builtin"
	"acidgate/sql/types"
)

func init() {
	for _, f := range builtin.All() {
		if f.Class == builtin.Operator && slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, f.Name) {
			spell(compare, f.Signature())
		}
	}
}

func compare(s site) string {
	switch t := s.Args[0]; {
	case t.Kind == types.Numeric:
		return compareDecimals(s.Func.Name, s.operands)
	case !comparesAlike(t), !comparesAlike(s.Args[1]), t.IsNested() && Type(t) != Type(s.Args[1]), t.LowerBound() != s.Args[1].LowerBound():
		return ""
	}
	return fill("($1 "+s.Func.Name+" $2)", s.operands...)
}

// comparesAlike reports whether DuckDB orders values of t as PostgreSQL does.
// It does not know jsonb, and weighs the parts of an interval one by one.
func comparesAlike(t types.Type) bool {
	switch t.Kind {
	case types.JSONB, types.Map, types.Interval:
		return false
	case types.Char:
		return !t.KeepsSpaces()
	case types.Array:
		return !t.IsArrayOfArrays() && comparesAlike(*t.Elem)
	}
	return !slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !comparesAlike(f.Type) })
}
