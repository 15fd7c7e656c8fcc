package planner

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

func (b *binder) join(s scope, node *pg.JoinExpr) source {
	kind := strings.TrimPrefix(node.Jointype.String(), "JOIN_")
	left := b.fromItem(s, node.Larg)
	right := b.fromItem(s.adding(left.items), node.Rarg)
	if kind == "RIGHT" || kind == "FULL" {
		needIndependent(right.from, left.from)
	}
	join := b.newJoin(kind, left.from, right.from)
	inner := joinItems(left.items, right.items)

	names := stringsOf(node.UsingClause)
	if node.IsNatural {
		names = sharedNames(left.columns(), right.columns())
	}
	merged := b.using(join, names, left.columns(), right.columns())
	if node.Quals != nil {
		join.On = asFilter(b.condition(s.seeing(inner...).in(inJoin), node.Quals, "JOIN/ON"))
	}

	own := &item{columns: slices.Clone(merged)}
	for _, c := range slices.Concat(left.columns(), right.columns()) {
		if !slices.Contains(names, c.name) {
			own.columns = append(own.columns, c)
		}
	}
	if node.Alias != nil {
		return source{join, []*item{own.rename(node.Alias)}}
	}
	var items []*item
	for _, it := range inner {
		if it.name != "" {
			qualified := *it
			qualified.qualifiedOnly = true
			items = append(items, &qualified)
		}
	}
	if node.JoinUsingAlias != nil {
		items = joinItems(items, []*item{{name: node.JoinUsingAlias.Aliasname, columns: merged, qualifiedOnly: true}})
	}
	return source{join, append(items, own)}
}

// newJoin returns a join on true, and notes which relations it may fill with NULLs.
func (b *binder) newJoin(kind string, left, right plan.From) *plan.Join {
	for _, side := range []struct {
		from     plan.From
		nullable bool
	}{{left, kind == "RIGHT" || kind == "FULL"}, {right, kind == "LEFT" || kind == "FULL"}} {
		if !side.nullable {
			continue
		}
		for _, rel := range plan.RelationsIn(side.from) {
			if rel.CTE != nil && rel.CTE.Query == nil {
				fail(nowhere, sqlerr.InvalidRecursion, `recursive reference to query "%s" must not appear within an outer join`, rel.CTE.Name)
			}
			b.nullable[rel] = true
		}
	}
	return &plan.Join{Kind: kind, Left: left, Right: right, On: boolean(true)}
}

// needIndependent refuses a LATERAL reference from right to left.
func needIndependent(right, left plan.From) {
	relations := plan.RelationsIn(left)
	plan.Visitor{Expr: func(e plan.Expr) bool {
		if ref, ok := e.(*plan.Ref); ok && slices.Contains(relations, ref.Relation) {
			check(positionIn(ref), sqlerr.New(sqlerr.InvalidColumnReference,
				`invalid reference to FROM-clause entry for table "%s"`, ref.Relation.Name).
				WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference."))
		}
		return true
	}}.WalkQuery(selectFrom(right, nil))
}

func sharedNames(left, right []column) []string {
	var names []string
	for _, l := range left {
		if slices.ContainsFunc(right, func(r column) bool { return r.name == l.name }) {
			names = append(names, l.name)
		}
	}
	return names
}

// using joins on the named columns, and returns them merged.
func (b *binder) using(join *plan.Join, names []string, left, right []column) []column {
	merged := make([]column, len(names))
	for i, name := range names {
		pair := []plan.Expr{usingColumn(left, name, "left"), usingColumn(right, name, "right")}
		if slices.Contains(names[:i], name) {
			fail(nowhere, sqlerr.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name)
		}
		b.noteNamed(pair[0])
		b.noteNamed(pair[1])
		sides := slices.Clone(pair)
		b.unify("JOIN/USING", sides, func(int) int32 { return nowhere })
		join.On = and(join.On, b.operator("=", nowhere, b.again(pair[0]), b.again(pair[1])))
		merged[i] = column{name, sides[0]}
		switch {
		case join.Kind == "RIGHT", join.Kind == "INNER" && sides[0].Type().KeepsSpaces() && sides[0] != pair[0] && sides[1] == pair[1]:
			merged[i].expr = sides[1]
		case join.Kind == "FULL":
			merged[i].expr = &plan.Choice{Op: plan.Coalesce, Operands: sides}
		}
	}
	return merged
}

func usingColumn(columns []column, name, side string) plan.Expr {
	var found plan.Expr
	for _, c := range columns {
		if c.name != name {
			continue
		}
		if found != nil {
			fail(nowhere, sqlerr.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, side)
		}
		found = c.expr
	}
	if found == nil {
		fail(nowhere, sqlerr.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, side)
	}
	return found
}
