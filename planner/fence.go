package planner

// Fences.
//
// A view lends its owner's rights, so it may hide rows from the role that reads
// it. The engine moves conditions across the edge of a subquery, and may compute
// an expression for values that a join has already dropped. An error or a side
// effect would then tell of a hidden row.
//
// So such a view becomes a Scan with a Fence: a query that runs apart from the
// statement, which gets only its result. Only conditions that can neither fail
// nor have an effect are handed in. A statement that has no other kind of
// expression needs no fence.

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

// maxFences bounds the fences inside one another, which all run on one stack.
const maxFences = 32

func (b *binder) noteView(rel *plan.Relation, view *catalog.Table) {
	if b.unfenced == nil {
		b.unfenced = map[*plan.Relation]*catalog.Table{}
	}
	b.unfenced[rel] = view
}

// fenceViews fences the views under q that hide something from the statement's role.
func (b *binder) fenceViews(q *plan.Query) {
	if len(b.unfenced) > 0 && !isLeakproof(q) {
		b.fenceFrom([]auth.Subject{b.env.Subject}, q, 0)
	}
}

// fenceFrom is given the authors of the expressions that would run together with
// q: the statement's role, and the owners of the views around q.
func (b *binder) fenceFrom(authors []auth.Subject, q *plan.Query, depth int) {
	conditions := map[*plan.Relation]plan.Expr{}
	plan.Visitor{
		Query: func(block *plan.Query) {
			if block.Select == nil {
				return
			}
			for _, from := range block.Select.From {
				for _, rel := range plan.RelationsIn(from) {
					conditions[rel] = block.Select.Where
				}
			}
		},
		Relation: func(rel *plan.Relation) {
			view := b.unfenced[rel]
			if view == nil {
				return
			}
			delete(b.unfenced, rel)
			if owner := b.ownerOf(view); showsEveryRow(rel.Query) || !b.lends(view, authors) {
				b.fenceFrom(append(slices.Clip(authors), owner), rel.Query, depth)
			} else if depth == maxFences {
				fail(nowhere, sqlerr.StatementTooComplex, "statement reads through more than %d views that lend their owners' rights", maxFences)
			} else {
				b.fenceFrom([]auth.Subject{owner}, rel.Query, depth+1)
				b.fence(rel, view, conditions[rel])
			}
		},
	}.WalkQuery(q)
}

func (b *binder) ownerOf(view *catalog.Table) auth.Subject {
	return auth.As(b.env.Catalog, b.env.Catalog.Rights(view.ID).Owner)
}

// lends reports whether a view's own text reads something that one of the roles cannot.
func (b *binder) lends(view *catalog.Table, roles []auth.Subject) bool {
	return slices.ContainsFunc(b.uses, func(use plan.Use) bool {
		return use.Through == view.ID && slices.ContainsFunc(roles, func(role auth.Subject) bool { return !needsNoView(role, use) })
	})
}

// needsNoView reports whether a role is sure to be able to read for itself what a view reads.
func needsNoView(role auth.Subject, use plan.Use) bool {
	return role.Reads(use.Table) && (!use.Past || role.Owns(use.Table))
}

// MayCount reports whether a role may learn how much of a table a plan reads and skips.
func MayCount(role auth.Subject, p *plan.Statement, table catalog.ID) bool {
	return role.Reads(table) && !slices.ContainsFunc(p.Uses, func(use plan.Use) bool {
		return use.Table == table && use.Through != 0 && !needsNoView(role, use)
	})
}

// showsEveryRow reports whether q only picks columns of one table.
func showsEveryRow(q *plan.Query) bool {
	sel := q.Select
	if sel == nil || len(sel.From) != 1 || sel.Grouped || sel.Distinct {
		return false
	}
	rel, ok := sel.From[0].(*plan.Relation)
	exprs := q.Exprs()
	return ok && rel.Scan != nil && len(exprs) == len(sel.Outputs) &&
		!slices.ContainsFunc(exprs, func(e plan.Expr) bool { _, plain := e.(*plan.Ref); return !plain })
}

// fence turns the relation of a view into a scan. The harmless parts of the
// WHERE around it are repeated inside.
func (b *binder) fence(rel *plan.Relation, view *catalog.Table, where plan.Expr) {
	inside := &plan.Relation{Name: rel.Name, Columns: rel.Columns, Query: rel.Query}
	q := selectFrom(inside, columnsOf(inside))
	var tests []plan.Expr
	for _, e := range plan.Conjuncts(where) {
		if test := restated(e, rel, inside); test != nil && !b.nullable[rel] {
			tests = append(tests, test)
		}
	}
	if len(tests) == 1 {
		q.Select.Where = tests[0]
	} else if len(tests) > 1 {
		q.Select.Where = &plan.Logic{Operands: tests}
	}
	rel.Query, rel.Scan = nil, &plan.Scan{Name: QualifiedName(b.env.Catalog, view), Columns: rel.Columns, Fence: q}
}

// restated returns e as it reads the columns of inside in place of outside's. It
// is nil unless e is leakproof, and reads only columns that the view does not compute.
func restated(e plan.Expr, outside, inside *plan.Relation) plan.Expr {
	if !revealsNothing(e) {
		return nil
	}
	var parts []plan.Expr
	for _, operand := range plan.Operands(e) {
		part := restated(operand, outside, inside)
		if part == nil {
			return nil
		}
		parts = append(parts, part)
	}
	switch e := e.(type) {
	case *plan.Const:
		return e
	case *plan.Ref:
		if e.Relation == outside && isScanned(inside.Query, e.Column) {
			return &plan.Ref{Relation: inside, Column: e.Column}
		}
	case *plan.Call:
		return &plan.Call{Call: e.Call, Operands: parts}
	case *plan.Cast:
		return &plan.Cast{Arg: parts[0], T: e.T, Explicit: e.Explicit}
	case *plan.Logic:
		return &plan.Logic{Or: e.Or, Operands: parts}
	case *plan.Not:
		return &plan.Not{Arg: parts[0]}
	case *plan.IsNull:
		return &plan.IsNull{Arg: parts[0]}
	case *plan.InList:
		return &plan.InList{Arg: parts[0], List: parts[1:]}
	}
	return nil
}

// isScanned reports whether a column of q comes from scans as it is.
func isScanned(q *plan.Query, column int) bool {
	if op := q.SetOp; op != nil {
		return isScanned(op.Left, column) && isScanned(op.Right, column)
	}
	ref, ok := q.Select.Outputs[column].(*plan.Ref)
	return ok && (ref.Relation.Scan != nil || ref.Relation.Query != nil && isScanned(ref.Relation.Query, ref.Column))
}
