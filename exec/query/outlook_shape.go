package query

// The sizes of rows.

import (
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// shape is a number of rows, the bytes that each takes in a vector, and those that it takes beside that.
type shape struct{ rows, width, strings float64 }

func (s shape) bytes() float64 { return s.rows * (s.width + s.strings) }

func (s shape) beside(other shape) shape {
	return shape{s.rows, s.width + other.width, s.strings + other.strings}
}

// with adds a column. If its values vary in size, they take that many bytes.
func (s shape) with(t types.Type, bytes float64) shape {
	switch {
	case t.IsNested():
		return s.beside(shape{width: 32, strings: max(bytes, 4*stringBytes)})
	case varies(t):
		return s.beside(shape{width: 16, strings: max(bytes, stringBytes)})
	case t.Kind == types.Numeric || t.Kind == types.Interval:
		return s.beside(shape{width: 16})
	}
	return s.beside(shape{width: 8})
}

func varies(t types.Type) bool { return t.IsString() || t.Kind == types.Bytea || t.Kind >= types.UUID }

// shapeOf takes a value that varies in size to be as large as the largest column that it is made of.
func (s *surveyor) shapeOf(rows float64, exprs ...plan.Expr) shape {
	out := shape{rows: rows}
	for _, e := range exprs {
		var bytes float64
		plan.Contains(e, func(e plan.Expr) bool {
			if ref, ok := e.(*plan.Ref); ok && varies(ref.Type()) {
				bytes = max(bytes, s.valueBytes[ref.Relation])
			}
			return false
		})
		out = out.with(e.Type(), bytes)
	}
	return out
}

// perValue spreads the bytes of a row over those of its columns that vary in size.
func perValue(rowBytes float64, columns []types.Field) float64 {
	varying := 0.0
	for _, c := range columns {
		if varies(c.Type) {
			varying++
		}
	}
	return rowBytes / max(varying, 1)
}
