package dialect

// DuckDB runs a correlated query once for each distinct set of the outer columns that it reads. For
// WHERE d.n = ev.uid % 7 it would join d with every uid, and not with seven remainders. So such keys
// are computed in a query around it, and it reads only their values.

import (
	"maps"
	"slices"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// keyed is a correlated query that reads its keys from a relation of one row.
type keyed struct {
	// query takes the place of original.
	query, original *plan.Query
	relation        *plan.Relation
	keys            []plan.Expr
	// conditions say for which outer rows the keys are computed. For the others they are NULL, and match nothing.
	conditions []plan.Expr
}

// innermost returns the query whose rows q takes without a condition of its own, as it does to cast them, or else q.
func innermost(q *plan.Query) *plan.Query {
	if s := q.Select; s != nil && len(q.With) == 0 && s.Where == nil && len(s.From) == 1 {
		if rel, ok := s.From[0].(*plan.Relation); ok && rel.Query != nil {
			return innermost(rel.Query)
		}
	}
	return q
}

// withOuterKeys returns nil unless q has keys without which it reads fewer outer columns.
func withOuterKeys(q *plan.Query) *keyed {
	if q.Select == nil || len(plan.Conjuncts(q.Select.Where)) > longList || !slices.ContainsFunc(plan.Conjuncts(q.Select.Where), func(e plan.Expr) bool {
		return isComparison(e) && slices.ContainsFunc(plan.Operands(e), mayMergeValues)
	}) {
		return nil
	}
	before := outerColumns(q)
	isOuter := func(e plan.Expr) bool {
		return plan.Contains(e, isRef) && !plan.Contains(e, func(e plan.Expr) bool {
			switch e := e.(type) {
			case *plan.Ref:
				return !before[column{e.Relation, e.Column}]
			case *plan.Aggregate, *plan.Grouping:
				return true
			}
			return isBoundToPlace(e)
		})
	}
	k, where := &keyed{original: q, relation: &plan.Relation{}}, &plan.Logic{}
	for _, e := range plan.Conjuncts(q.Select.Where) {
		if isOuter(e) {
			k.conditions = append(k.conditions, e)
			continue
		}
		if isComparison(e) {
			e = k.takeKey(e.(*plan.Call), isOuter)
		}
		where.Operands = append(where.Operands, e)
	}
	if k.keys == nil || q.IsVolatile() || tellsEqualValuesApart(q) {
		return nil
	}
	query, sel := *q, *q.Select
	if k.query, query.Select, sel.Where = &query, &sel, where; len(where.Operands) == 1 {
		sel.Where = where.Operands[0]
	}
	after := outerColumns(k.query)
	if maps.DeleteFunc(before, func(c column, _ bool) bool { return after[c] }); len(before) == 0 {
		return nil
	}
	if slices.ContainsFunc(k.keys, mayFail) {
		// PostgreSQL computes no key unless it has a row to compare that with.
		hasRows := anyRowIn(q)
		if hasRows == nil || k.mayGuardKey(where) {
			return nil
		}
		k.conditions = append(k.conditions, hasRows)
	}
	return k
}

// mayGuardKey reports whether a condition reads a column of a key that may fail.
func (k *keyed) mayGuardKey(condition plan.Expr) bool {
	read := outerColumns(&plan.Query{Select: &plan.Select{Where: condition}})
	return slices.ContainsFunc(k.keys, func(key plan.Expr) bool {
		return mayFail(key) && plan.Contains(key, func(e plan.Expr) bool {
			ref, ok := e.(*plan.Ref)
			return ok && read[column{ref.Relation, ref.Column}]
		})
	})
}

// anyRowIn returns whether a row of q passes the conditions that read no outer column. It is nil
// if q's FROM depends on the outer row, or would print a correlated query for a second time.
func anyRowIn(q *plan.Query) plan.Expr {
	rows := &plan.Query{Columns: []types.Field{{Type: types.Of(types.Bool)}}, Select: &plan.Select{From: q.Select.From, Outputs: []plan.Expr{plan.Bool(true)}}}
	// Each goes before the others, and one may guard a later one.
	for _, e := range slices.Backward(plan.Conjuncts(q.Select.Where)) {
		if fewer := filtered(rows, e); !plan.Reads(fewer, nil) {
			rows = fewer
		}
	}
	correlated := len(q.With) > 0
	plan.Visitor{Query: func(part *plan.Query) { correlated = correlated || plan.Reads(part, nil) }}.WalkQuery(rows)
	if correlated {
		return nil
	}
	return &plan.Subquery{Kind: plan.ExistsSubquery, Query: rows}
}

// takeKey returns a comparison with a column of the relation for the side that is computed from the outer row, if one is.
func (k *keyed) takeKey(comparison *plan.Call, isOuter func(plan.Expr) bool) plan.Expr {
	i := slices.IndexFunc(comparison.Operands, func(e plan.Expr) bool { return mayMergeValues(e) && isOuter(e) })
	if i < 0 {
		return comparison
	}
	changed := *comparison
	changed.Operands = slices.Clone(changed.Operands)
	changed.Operands[i] = k.add(changed.Operands[i])
	k.keys = append(k.keys, comparison.Operands[i])
	return &changed
}

// add returns a new column of the relation, for the value of e.
func (k *keyed) add(e plan.Expr) plan.Expr {
	k.relation.Columns = append(k.relation.Columns, types.Field{Type: e.Type()})
	return &plan.Ref{Relation: k.relation, Column: len(k.relation.Columns) - 1}
}

func isRef(e plan.Expr) bool { _, ok := e.(*plan.Ref); return ok }

// mayMergeValues is false for what plainly has as many values as the column that it reads.
func mayMergeValues(e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Ref, *plan.Const, *plan.Subquery:
		return false
	case *plan.Cast:
		return !types.KeepsOrder(e.Arg.Type(), e.T) || mayMergeValues(e.Arg)
	case *plan.Call:
		if shifts := e.Func.Name == "+" || e.Func.Name == "-"; shifts && areConstants(e.Operands[1:]) {
			return mayMergeValues(e.Operands[0])
		}
	}
	return true
}

type column struct {
	relation *plan.Relation
	place    int
}

func outerColumns(q *plan.Query) map[column]bool {
	own, outer := map[*plan.Relation]bool{}, map[column]bool{}
	plan.Visitor{
		Relation: func(rel *plan.Relation) { own[rel] = true },
		Expr: func(e plan.Expr) bool {
			if ref, ok := e.(*plan.Ref); ok && !own[ref.Relation] {
				outer[column{ref.Relation, ref.Column}] = true
			}
			return true
		},
	}.WalkQuery(q)
	return outer
}

// keyRow returns the item of FROM that computes the keys, and then left unless that is nil. It does so only if needed holds, or is nil.
func (p *printer) keyRow(k *keyed, left, needed plan.Expr) string {
	defer p.unguarded()()
	values := slices.Clone(k.keys)
	for i := range values {
		for _, condition := range slices.Backward(k.conditions) {
			values[i] = onlyIf(condition, values[i])
		}
	}
	if left != nil {
		values = append(values, left)
	}
	p.subqueries++
	row := list(each(values, func(e plan.Expr) string { return p.expr(onlyIf(needed, e)) }))
	p.subqueries--
	name := p.newName("t")
	alias := p.alias(k.relation, name)
	for i, e := range append(slices.Clip(k.keys), values[len(k.keys):]...) {
		p.note(name+columnName(i), e)
	}
	return "(SELECT " + row + ")" + alias
}

// onlyIf returns e where a condition holds or is nil, and otherwise NULL.
func onlyIf(condition, e plan.Expr) plan.Expr {
	if condition == nil {
		return e
	}
	return &plan.Case{Whens: []plan.When{{Condition: condition, Result: e}}, Else: plan.NewConst(types.Null, e.Type())}
}
