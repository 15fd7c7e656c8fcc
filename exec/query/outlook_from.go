package query

// The survey of FROM.

import (
	"slices"

	"acidgate/acid/table/scan"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// product is for the items of a FROM. As many are taken to be joined by a key as there are equalities.
func (s *surveyor) product(items []plan.From, where plan.Expr) shape {
	all, keys := shape{rows: 1}, equalities(where)
	for i, item := range items {
		if i == 0 {
			all = s.from(item)
		} else {
			all = s.join(all, s.from(item), i <= keys)
		}
	}
	return all
}

func equalities(condition plan.Expr) (n int) {
	for _, e := range plan.Conjuncts(condition) {
		if plan.Contains(e, func(e plan.Expr) bool {
			call, ok := e.(*plan.Call)
			_, alike := e.(*plan.NotDistinct)
			return alike || ok && call.Func.Name == "=" && !slices.ContainsFunc(call.Operands, func(e plan.Expr) bool { _, constant := e.(*plan.Const); return constant })
		}) {
			n++
		}
	}
	return n
}

func (s *surveyor) join(left, right shape, keyed bool) shape {
	smaller, joined := right, left.beside(right)
	if left.rows < right.rows {
		smaller = left
	}
	if keyed {
		joined.rows = max(left.rows, right.rows)
		s.joinTable(smaller)
	} else {
		joined.rows = min(left.rows*right.rows, maxGuess)
		s.hold(smaller)
	}
	s.vectors(vectorRows, joined)
	s.mostRows = max(s.mostRows, joined.rows)
	return joined
}

func (s *surveyor) from(from plan.From) shape {
	if join, ok := from.(*plan.Join); ok {
		joined := s.join(s.from(join.Left), s.from(join.Right), equalities(join.On) > 0)
		s.expressions(joined, join.On)
		return joined
	}
	rel := from.(*plan.Relation)
	var read []types.Type
	for column := range s.read[rel] {
		if column >= 0 && column < len(rel.Columns) {
			read = append(read, rel.Columns[column].Type)
		}
	}
	var out shape
	switch {
	case rel.Scan != nil:
		if out.rows = s.scan(rel.Scan); rel.Scan.Table != nil && slices.ContainsFunc(read, varies) {
			out.strings = s.tables.rowBytes(rel.Scan)
		}
	case rel.Query != nil:
		out = s.query(rel.Query)
	case rel.CTE != nil:
		out = s.cte(rel.CTE)
	case rel.Functions != nil:
		for _, call := range rel.Functions.Calls {
			out.rows = max(out.rows, s.setRows(call))
		}
	default:
		out.rows = float64(len(rel.Values))
		s.expressions(shape{rows: 1}, slices.Concat(rel.Values...)...)
	}
	s.valueBytes[rel], out = perValue(out.strings, rel.Columns), shape{rows: out.rows}
	for _, t := range read {
		out = out.with(t, s.valueBytes[rel])
	}
	if rel.Scan != nil {
		// The rows of a thread's chunk are held twice: as they were decoded, and as the engine passes them on.
		chunk := min(min(out.rows, scanRows)*(out.width+out.strings), scan.ChunkBytes)
		s.fixed += (chunk + min(vectorRows*out.strings, chunk)) * s.threadsFor(out.rows)
		s.scanBytes += out.bytes()
	}
	s.mostRows = max(s.mostRows, out.rows)
	return out
}

func (s *surveyor) cte(cte *plan.CTE) shape {
	s.slabbing.uses[cte]++
	if _, met := s.ctes[cte]; !met {
		s.ctes[cte] = shape{rows: unknownRows} // A recursive one meets itself.
		rows := s.query(cte.Query)
		s.ctes[cte] = rows
		s.hold(rows)
	}
	return s.ctes[cte]
}
