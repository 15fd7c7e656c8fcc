package query

import (
	"slices"

	"acidgate/acid/table/scan"
	"acidgate/exec/engine/dialect"
	"acidgate/planner/plan"
)

// codedRows is how many rows a block must group for codes to pay.
const codedRows = 64 << 10

// code is a dialect.Code, with what computes it.
type code struct {
	dialect.Code
	*scan.Numbering
}

// Codes implements dialect.Coder.
func (h host) Codes(p *plan.Scan) (codes []dialect.Code) {
	if source := h.runner.scans[p]; source != nil {
		for _, c := range source.codes {
			codes = append(codes, c.Code)
		}
	}
	return codes
}

// offerCodes has scans number the strings by which many rows are grouped.
func (n *narrower) offerCodes(q *plan.Query) (err error) {
	plan.Visitor{Query: func(block *plan.Query) {
		sel := block.Select
		if sel == nil || len(sel.GroupBy) == 0 {
			return
		}
		var relations []*plan.Relation
		var grouped int64
		for _, from := range sel.From {
			relations = appendPreserved(relations, from)
		}
		for _, rel := range relations {
			if source := n.scans[rel.Scan]; source != nil {
				grouped = max(grouped, source.Rows())
			}
		}
		for i := 0; i < len(relations) && grouped >= codedRows && err == nil; i++ {
			err = n.offerCodesOf(sel, relations[i], grouped)
		}
	}}.WalkQuery(q)
	return err
}

// appendPreserved appends the relations that no outer join fills with NULLs, for which there is no code.
func appendPreserved(all []*plan.Relation, from plan.From) []*plan.Relation {
	join, ok := from.(*plan.Join)
	if !ok {
		return append(all, from.(*plan.Relation))
	}
	if join.Kind == "INNER" || join.Kind == "LEFT" {
		all = appendPreserved(all, join.Left)
	}
	if join.Kind == "INNER" || join.Kind == "RIGHT" {
		all = appendPreserved(all, join.Right)
	}
	return all
}

func (n *narrower) offerCodesOf(sel *plan.Select, rel *plan.Relation, grouped int64) error {
	source := n.scans[rel.Scan]
	if source == nil || len(source.codes) > 0 {
		return nil
	}
	keys := slices.DeleteFunc(slices.Clone(sel.GroupBy), func(key plan.Expr) bool {
		ref, ok := key.(*plan.Ref)
		return !ok || ref.Relation != rel || ref.Column >= len(rel.Scan.Table.Columns) || !scan.MayNumber(ref.Type())
	})
	// A grouping set may leave out any key.
	together := max(len(keys), 1)
	if sel.GroupingSets != nil {
		together = 1
	}
	for keys := range slices.Chunk(keys, together) {
		columns := make([]int, len(keys))
		for i, key := range keys {
			columns[i] = key.(*plan.Ref).Column
		}
		numbering, err := source.scan.Numbering(n.ctx, columns, grouped/3)
		if err != nil {
			return err
		}
		if numbering != nil && n.Narrowing.take(numbering.Bytes) {
			source.codes = append(source.codes, code{dialect.Code{Keys: keys, Value: numbering.Value}, numbering})
		}
	}
	return nil
}
