package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// The scale of a numeric that gains digits at each step: an exact one, and one that is rounded anyway.
const recursiveScale, roundedRecursiveScale = 24, 20

// cte is a name from WITH.
type cte struct {
	node *pg.CommonTableExpr
	plan *plan.CTE
	// columns is nil until the query, or its non-recursive term, is bound.
	columns []types.Field
	uses    int
	// bind is set while a CTE of WITH RECURSIVE, which may be named before
	// its turn, is still unbound.
	bind func()
	// binding is true inside the CTE's own query.
	binding bool
	// waiting is true while that query waits for a later CTE of its WITH to be bound.
	waiting bool
}

// with returns s with the names of a WITH clause, which may be nil.
func (b *binder) with(s scope, node *pg.WithClause) scope {
	needFew(len(node.GetCtes()), "WITH")
	var all []*cte
	for _, item := range node.GetCtes() {
		c := &cte{node: item.GetCommonTableExpr()}
		c.plan = &plan.CTE{Name: c.node.Ctename}
		switch {
		case slices.ContainsFunc(all, func(other *cte) bool { return other.plan.Name == c.plan.Name }):
			fail(c.node.Location, sqlerr.DuplicateAlias, `WITH query name "%s" specified more than once`, c.plan.Name)
		case c.node.Ctequery.GetSelectStmt() == nil:
			unsupported(c.node.Location, "INSERT, UPDATE, DELETE or MERGE in WITH")
		case c.node.SearchClause != nil || c.node.CycleClause != nil:
			unsupported(c.node.Location, "a SEARCH or CYCLE clause")
		}
		all = append(all, c)
	}
	for i, c := range all {
		inner := s
		inner.ctes = all[:i]
		if node.Recursive {
			inner.ctes = all
		}
		c.bind = func() {
			c.bind, c.binding = nil, true
			b.defineCTE(inner, c, node.Recursive)
			c.binding = false
			s.block.ctes = append(s.block.ctes, c)
		}
	}
	for _, c := range all {
		if c.bind != nil {
			c.bind()
		}
	}
	s.ctes = all
	return s
}

// usedCTEs returns the block's CTEs that are read, each after those it reads.
func (s scope) usedCTEs() []*plan.CTE {
	var used []*plan.CTE
	for _, c := range s.block.ctes {
		if c.uses > 0 {
			used = append(used, c.plan)
		}
	}
	return used
}

func (c *cte) setColumns(columns []types.Field) {
	if len(c.node.Aliascolnames) > len(columns) {
		fail(c.node.Location, sqlerr.InvalidColumnReference, `WITH query "%s" has %d columns available but %d columns specified`,
			c.plan.Name, len(columns), len(c.node.Aliascolnames))
	}
	c.columns = append([]types.Field{}, columns...)
	for i, name := range stringsOf(c.node.Aliascolnames) {
		c.columns[i].Name = name
	}
}

func (b *binder) defineCTE(s scope, c *cte, recursive bool) {
	node := c.node.Ctequery.GetSelectStmt()
	if recursive && node.Op == pg.SetOperation_SETOP_UNION {
		c.plan.Query = b.recursiveUnion(s.nested(), c, node)
	} else {
		c.plan.Query = b.typedQuery(s.nested(), node)
	}
	c.setColumns(c.plan.Query.Columns)
}

// recursiveUnion binds a UNION whose right side may read c. The columns take
// their kinds from the left side, and room for whatever the right side adds.
func (b *binder) recursiveUnion(s scope, c *cte, node *pg.SelectStmt) *plan.Query {
	s = b.with(s, node.WithClause)
	left := b.query(s.nested(), node.Larg)
	columns := slices.Clone(left.Columns)
	for i := range columns {
		if columns[i].Type.Kind == types.Unknown {
			columns[i].Type = textType
		}
	}
	var right *plan.Query
	var common []types.Type
	for settled := false; !settled; {
		c.setColumns(columns)
		c.uses, settled = 0, true
		right = b.query(s.nested(), node.Rarg)
		if c.plan.Recursive = c.uses > 0; c.plan.Recursive {
			for i := range columns {
				b.settle(left, i, textType)
			}
		}
		common = b.setOperationTypes(node, left, right)
		if !c.plan.Recursive {
			break
		}
		for i, t := range common {
			own := columns[i].Type
			resized := own.Declared && (own.IsString() || own.Kind == types.Numeric) && own.String() != right.Columns[i].Type.String()
			if resized || !unmodified(t).Equal(unmodified(own)) && t.Kind != types.Struct && (!t.IsString() || !own.IsString()) {
				check(targetLocation(node.Larg, i), sqlerr.New(sqlerr.DatatypeMismatch,
					`recursive query "%s" column %d has type %s in non-recursive term but type %s overall`,
					c.plan.Name, i+1, own.String(), t.String()).
					WithHint("Cast the output of the non-recursive term to the correct type."))
			}
			common[i] = roomFor(own, t)
			columns[i].Type, settled = common[i], settled && common[i].Equal(own)
		}
	}
	if c.plan.Recursive {
		checkRecursiveTerm(c, node, right)
	}
	c.uses = 0
	q := b.ordered(s, node, b.combine(node, left, right, common))
	for i, own := range columns {
		if overall := q.Columns[i].Collation; c.plan.Recursive && own.Collation.IsASCII() && own.Collation != overall {
			fail(targetLocation(node.Larg, i), sqlerr.CollationMismatch,
				`recursive query "%s" column %d has collation "%s" in non-recursive term but collation "%s" overall`, c.plan.Name, i+1, own.Collation, overall)
		}
	}
	q.With = s.usedCTEs()
	return q
}

// roomFor returns the type of a recursive column that is own so far, when a
// step gives values of type next. Applied again, it soon changes nothing.
func roomFor(own, next types.Type) types.Type {
	switch {
	case own.Equal(next):
		return own
	case own.Kind == types.Array:
		return types.ArrayOf(roomFor(*own.Elem, *next.Elem))
	case own.Kind == types.Numeric:
		room := types.Decimal(types.MaxDigits, int(own.Scale))
		room.MinScale, room.Quotient, room.Inexact = own.MinScale, own.Quotient || next.Quotient, own.Inexact || next.Inexact
		switch {
		case next.Scale <= own.Scale:
		case room.Inexact:
			room.Scale = max(own.Scale, roundedRecursiveScale)
		case own.Precision < types.MaxDigits:
			room.Scale = next.Scale
		default:
			room.Scale = max(own.Scale, recursiveScale)
		}
		return room
	case own.IsNested():
		return own
	}
	return types.Of(own.Kind)
}

func checkRecursiveTerm(c *cte, node *pg.SelectStmt, term *plan.Query) {
	refuse := func(wrong bool, format string) {
		if wrong {
			fail(c.node.Location, sqlerr.InvalidRecursion, format, c.plan.Name)
		}
	}
	refuse(c.uses > 1, `recursive reference to query "%s" must not appear more than once`)
	if len(node.SortClause) > 0 || node.LimitCount != nil || node.LimitOffset != nil {
		unsupported(c.node.Location, "ORDER BY, LIMIT or OFFSET in a recursive query")
	}
	plan.Visitor{Expr: func(e plan.Expr) bool {
		if sub, ok := e.(*plan.Subquery); ok {
			plan.Visitor{Relation: func(rel *plan.Relation) {
				refuse(rel.CTE == c.plan, `recursive reference to query "%s" must not appear within a subquery`)
			}}.WalkQuery(sub.Query)
			return false
		}
		return true
	}}.WalkQuery(term)
	refuse(term.Select != nil && len(term.Select.Aggregates) > 0,
		`aggregate functions are not allowed in the recursive term of query "%s"`)
}

// bindEarly binds a CTE that one of its siblings names before its turn.
func (c *cte) bindEarly(siblings []*cte) {
	reader := slices.IndexFunc(siblings, func(other *cte) bool { return other.binding && !other.waiting })
	siblings[reader].waiting = true
	c.bind()
	siblings[reader].waiting = false
}

// cteRelation returns a new reader of the CTE of that name, or nil.
func (s scope) cteRelation(name *pg.RangeVar) *plan.Relation {
	if name.Schemaname != "" {
		return nil
	}
	for level := &s; level != nil; level = level.outer {
		for _, c := range level.ctes {
			if c.plan.Name != name.Relname {
				continue
			}
			if c.bind != nil {
				c.bindEarly(level.ctes)
			}
			if c.waiting {
				unsupported(c.node.Location, "mutual recursion between WITH items")
			}
			if c.binding && c.columns == nil {
				fail(name.Location, sqlerr.InvalidRecursion,
					`recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`, name.Relname)
			}
			c.uses++
			return &plan.Relation{Name: name.Relname, Columns: c.columns, CTE: c.plan}
		}
	}
	return nil
}
