package planner

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

// clause is a place where an expression may stand, and what it may hold there.
type clause struct {
	name                      string
	aggregates, windows, sets bool
	// setsBarredBy names the construct, within the clause, that turned sets off.
	setsBarredBy string
	// standalone expressions read neither a subquery nor a parameter.
	standalone bool
}

var (
	inSelect       = clause{name: "SELECT", aggregates: true, windows: true, sets: true}
	inWhere        = clause{name: "WHERE"}
	inJoin         = clause{name: "JOIN conditions"}
	inFrom         = clause{name: "FROM clause of their own query level"}
	inFromFunction = clause{name: "functions in FROM", sets: true}
	inGroupBy      = clause{name: "GROUP BY", sets: true}
	inHaving       = clause{name: "HAVING", aggregates: true}
	inFilter       = clause{name: "FILTER"}
	inWindow       = clause{name: "window definitions", aggregates: true}
	inLimit        = clause{name: "LIMIT"}
	inOffset       = clause{name: "OFFSET"}
	inValues       = clause{name: "VALUES"}
	inUpdate       = clause{name: "UPDATE"}
	inMergeWhen    = clause{name: "MERGE WHEN conditions"}
	inReturning    = clause{name: "RETURNING"}
	inCopyWhere    = clause{name: "COPY FROM WHERE conditions", standalone: true}
	inDefault      = clause{name: "DEFAULT expressions", standalone: true}
	inCheck        = clause{name: "check constraints", standalone: true}
	inIndex        = clause{name: "index expressions", standalone: true}
	inPartition    = clause{name: "PARTITION"}
)

// block is what the clauses of one SELECT have in common.
type block struct {
	aggregates []plan.Expr
	windows    map[string]*plan.Window
	// ctes are those of the WITH clause, in the order in which they were bound.
	ctes []*cte
	// items is all of FROM so far, visible or not, for better errors.
	items []*item
}

// scope is what names mean at one place. It is passed by value, so a clause
// narrows it without undoing anything afterwards.
type scope struct {
	outer  *scope
	block  *block
	items  []*item
	ctes   []*cte
	clause clause
	// mergeAction is what merge_action() gives in MERGE's RETURNING.
	mergeAction plan.Expr
}

// item is something in FROM to which a name can refer.
type item struct {
	name string
	// table is set for a table or view that is not known by an alias.
	table   *catalog.Table
	columns []column
	// present, if set, are the table's columns now, where a view knows others. Its whole row has these.
	present []column
	// hidden columns are found by name, but are not part of *.
	hidden []column
	// qualifiedOnly is set inside a join, whose own item offers the columns.
	qualifiedOnly bool
	// scalar is set for a function of one column, which is also its whole row.
	scalar bool
	// relation is nil for a join.
	relation *plan.Relation
	// renamesTable is set for a table or view with column aliases.
	renamesTable bool
	// of is set if the item offers the rows of the table that is written.
	of *target
}

type column struct {
	name string
	expr plan.Expr
}

func (b *binder) rootScope() scope { return scope{block: &block{}} }

// nested returns the scope of a new block inside s.
func (s scope) nested() scope { return scope{outer: &s, block: &block{}} }

func (s scope) in(c clause) scope {
	s.clause = c
	return s
}

// seeing returns s with just those items of its own block visible.
func (s scope) seeing(items ...*item) scope {
	s.items = items
	return s
}

// adding returns s with more items visible.
func (s scope) adding(items []*item) scope {
	s.items = joinItems(s.items, items)
	return s
}

// joinItems puts two lists together, unless a name would stand twice.
func joinItems(left, right []*item) []*item {
	for _, l := range left {
		for _, r := range right {
			differentTables := l.table != nil && r.table != nil && l.table.ID != r.table.ID
			if l.name != "" && l.name == r.name && !differentTables {
				fail(nowhere, sqlerr.DuplicateAlias, `table name "%s" specified more than once`, l.name)
			}
		}
	}
	return append(left[:len(left):len(left)], right...)
}

// newItem enters a relation into a block, and offers all its columns.
func (b *binder) newItem(s scope, rel *plan.Relation) *item {
	it := &item{name: rel.Name, relation: rel}
	for i, ref := range refsTo(rel) {
		it.columns = append(it.columns, column{rel.Columns[i].Name, ref})
	}
	b.nodes += len(rel.Columns)
	b.blocks[rel] = s.block
	s.block.items = append(s.block.items, it)
	return it
}

// rename applies an alias, which may be nil.
func (it *item) rename(alias *pg.Alias) *item {
	if alias == nil {
		return it
	}
	it.name, it.table, it.renamesTable = alias.Aliasname, nil, it.table != nil && len(alias.Colnames) > 0
	if it.relation != nil {
		it.relation.Name = it.name
	}
	if len(alias.Colnames) > len(it.columns) {
		fail(nowhere, sqlerr.InvalidColumnReference, `table "%s" has %d columns available but %d columns specified`,
			it.name, len(it.columns), len(alias.Colnames))
	}
	for i, name := range stringsOf(alias.Colnames) {
		it.columns[i].name = name
	}
	return it
}

func refsTo(rel *plan.Relation) []plan.Expr {
	refs := make([]plan.Expr, len(rel.Columns))
	for i := range refs {
		refs[i] = &plan.Ref{Relation: rel, Column: i}
	}
	return refs
}

func exprsOf(columns []column) []plan.Expr {
	exprs := make([]plan.Expr, len(columns))
	for i, c := range columns {
		exprs[i] = c.expr
	}
	return exprs
}
