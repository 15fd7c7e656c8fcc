package query

import (
	"slices"

	"acidgate/planner/plan"
)

// slabbing is the choice of the grouped blocks that are computed a few groups at a time; see engine.Slabs.
type slabbing struct {
	// blocks are those that may be, by their first aggregate, which is the same in the printer's copies of a block.
	blocks map[plan.Expr]groupedBlock
	// uses counts the references to each CTE in the whole query.
	uses map[*plan.CTE]int
	// most is the bytes of values that a block may keep and still be computed whole. It is
	// negative once the query has run out of memory, and then any block of many rows is chosen.
	most float64
}

// groupedBlock is the rows that a block is expected to read, and the bytes of them that its aggregates keep.
type groupedBlock struct{ rows, kept float64 }

func (s *slabbing) chooses(b groupedBlock) bool {
	return b.kept > max(s.most, 0) || s.most < 0 && b.rows > quickRows
}

// chooseMore reports whether it has chosen some block that it had not.
func (s *slabbing) chooseMore() (more bool) {
	before := *s
	s.most = -1
	for _, b := range s.blocks {
		more = more || s.chooses(b) && !before.chooses(b)
	}
	return more
}

// WantsSlabs implements dialect.Slabber.
func (h host) WantsSlabs(q *plan.Query) (groups int64, with []*plan.CTE) {
	s := h.runner.slabbing
	b := s.blocks[q.Select.Aggregates[0]]
	if !s.chooses(b) || plan.Reads(q, nil) {
		return 0, nil
	}
	input := standalone(&plan.Query{Select: &plan.Select{From: q.Select.From, Where: q.Select.Where}})
	if input == nil {
		return 0, nil
	}
	// The rest of the query computes a CTE too if it reads it, and must get the same rows.
	shared := slices.ContainsFunc(input.With, func(cte *plan.CTE) bool { return s.uses[cte] > 1 })
	if shared && !repeatable(&plan.Query{With: input.With, Select: &plan.Select{}}) {
		return 0, nil
	}
	return int64(min(b.rows, maxGuess))/10 + 1, input.With
}
