package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// rowIDColumn is Hive's hidden column.
const rowIDColumn = "row__id"

var ordinalityColumn = types.Field{Name: "ordinality", Type: int8Type}

// source is a bound item of FROM.
type source struct {
	from plan.From
	// items are the names it brings. The last offers its columns.
	items []*item
}

func (src source) columns() []column { return src.items[len(src.items)-1].columns }

func sourceOf(it *item) source { return source{it.relation, []*item{it}} }

// fromClause binds a FROM list, and returns s with its names added. What s
// sees already, the target of an UPDATE, cannot be read from inside the list.
func (b *binder) fromClause(s scope, nodes []*pg.Node) (scope, []plan.From) {
	needFew(len(nodes), "FROM")
	var list []plan.From
	lateral := s.seeing()
	for _, node := range nodes {
		src := b.fromItem(lateral, node)
		list, lateral = append(list, src.from), lateral.adding(src.items)
	}
	return s.adding(lateral.items), list
}

// fromItem binds one item. s sees the items that LATERAL may read.
func (b *binder) fromItem(s scope, node *pg.Node) source {
	b.descend()
	defer b.ascend()
	switch n := node.GetNode().(type) {
	case *pg.Node_RangeVar:
		return sourceOf(b.namedRelation(s, n.RangeVar).rename(n.RangeVar.Alias))
	case *pg.Node_JoinExpr:
		return b.join(s, n.JoinExpr)
	case *pg.Node_RangeFunction:
		if call := changesCall(n.RangeFunction); call != nil {
			return sourceOf(b.changesItem(s, call).rename(n.RangeFunction.Alias))
		}
		return sourceOf(b.functionItem(s, n.RangeFunction))
	case *pg.Node_RangeSubselect:
		inner := s.in(inFrom)
		if !n.RangeSubselect.Lateral {
			inner = inner.seeing()
		}
		q := b.typedQuery(inner.nested(), n.RangeSubselect.Subquery.GetSelectStmt())
		return sourceOf(b.newItem(s, relationOver(q)).rename(n.RangeSubselect.Alias))
	case *pg.Node_RangeTableSample:
		if asOf, ok := sql.AsOfClause(n.RangeTableSample); ok {
			return sourceOf(b.asOfItem(s, asOf))
		}
		return sourceOf(b.sample(s, n.RangeTableSample))
	}
	panic(raise(locationOf(node), sqlerr.Unsupported("this kind of item in FROM")))
}

func (b *binder) namedRelation(s scope, name *pg.RangeVar) *item {
	if rel := s.cteRelation(name); rel != nil {
		return b.newItem(s, rel)
	}
	if scan := b.system(name); scan != nil {
		it := b.newItem(s, &plan.Relation{Name: name.Relname, Columns: scan.Columns, Scan: scan})
		if last := len(it.columns) - 1; it.columns[last].name == plan.TableOIDColumn {
			it.columns, it.hidden = it.columns[:last:last], it.columns[last:]
		}
		return it
	}
	table, itemOf := b.table(name), b.tableItem
	if !table.IsTable() {
		itemOf = b.viewItem
	}
	b.use(table, catalog.Select)
	it := itemOf(s, table)
	// A view's text may know the table by a former name.
	if b.view != nil {
		it.present = it.columns
	}
	it.name, it.columns = name.Relname, b.knownToView(table, it.columns)
	return it
}

func (b *binder) viewItem(s scope, view *catalog.Table) *item {
	rel := relationOver(b.expandView(view))
	rel.Name = view.Name
	b.noteView(rel, view)
	it := b.newItem(s, rel)
	it.table = view
	for i, c := range view.Columns {
		it.columns[i].name = c.Name
	}
	return it
}

func (b *binder) tableItem(s scope, table *catalog.Table) *item {
	scan := &plan.Scan{Name: QualifiedName(b.env.Catalog, table), Columns: fieldsOf(table.Columns), Table: table}
	if table.Transactional {
		scan.Columns = append(scan.Columns, plan.IdentityColumns...)
	}
	it := b.newItem(s, &plan.Relation{Name: table.Name, Columns: scan.Columns, Scan: scan})
	it.table, it.columns = table, it.columns[:len(table.Columns)]
	if table.Transactional && table.ColumnIndex(rowIDColumn) < 0 {
		it.hidden = []column{{rowIDColumn, b.makeStruct(identityOf(it.relation)[1:])}}
	}
	return it
}

// identityOf returns the plan.IdentityColumns of the scan of a transactional table.
func identityOf(rel *plan.Relation) []column { return columnsOf(rel)[len(rel.Scan.Table.Columns):] }

func (b *binder) expandView(view *catalog.Table) *plan.Query {
	if !slices.Contains(b.views, view) {
		b.views = append(b.views, view)
	}
	if view.IsSequence() {
		return b.sequenceRow(view)
	}
	if b.expansions++; b.expansions > maxExpansions {
		fail(nowhere, sqlerr.StatementTooComplex, "statement reads views more than %d times", maxExpansions)
	}
	outer := b.view
	b.view = view
	defer func() { b.view = outer }()
	defer b.enterStored(view.Database)()
	return stored(func() *plan.Query { return b.typedQuery(b.rootScope(), parseQuery(view.View.Query)) })
}

// functionItem binds a function, or ROWS FROM (...), in FROM.
func (b *binder) functionItem(s scope, node *pg.RangeFunction) *item {
	var results []column
	for _, entry := range node.Functions {
		parts := entry.GetList().Items
		if len(node.Coldeflist) > 0 || len(parts[1].GetList().GetItems()) > 0 {
			unsupported(locationOf(parts[0]), "a column definition list")
		}
		results = append(results, b.fromFunction(s.in(inFromFunction), parts[0])...)
	}
	rel := &plan.Relation{Name: results[0].name}
	if first := results[0].expr; len(results) == 1 && !plan.IsSetReturning(first) {
		rel.Values = [][]plan.Expr{{first}}
		if node.Ordinality {
			rel.Values[0] = append(rel.Values[0], integer(1, int8Type))
		}
	} else {
		rel.Functions = &plan.Functions{Ordinality: node.Ordinality}
	}
	for _, result := range results {
		call, _ := result.expr.(*plan.Call)
		switch {
		case rel.Functions == nil:
		case !plan.IsSetReturning(result.expr):
			unsupported(nowhere, "a function that returns no set in ROWS FROM")
		default:
			rel.Functions.Calls = append(rel.Functions.Calls, call)
		}
		if call != nil && call.Func.OutName != "" {
			result.name = call.Func.OutName
		} else if len(results) == 1 && node.Alias != nil {
			result.name = node.Alias.Aliasname
		}
		rel.Columns = append(rel.Columns, types.Field{Name: result.name, Type: result.expr.Type(), Collation: b.collationOf(result.expr).name})
	}
	if node.Ordinality {
		rel.Columns = append(rel.Columns, ordinalityColumn)
	}
	it := b.newItem(s, rel)
	it.scalar = len(rel.Columns) == 1 && rel.Columns[0].Type.Kind != types.Struct
	it.columns = b.spread(it.columns)
	return it.rename(node.Alias)
}

// fromFunction binds one call in FROM. unnest(a, b) is two calls.
func (b *binder) fromFunction(s scope, node *pg.Node) []column {
	name, _ := impliedName(node, nil)
	if call := node.GetFuncCall(); name == "unnest" && len(call.GetArgs()) > 1 {
		needPlainCall(name, call)
		columns := make([]column, len(call.Args))
		for i, arg := range call.Args {
			columns[i] = column{name, b.call(name, call.Location, b.expr(lazy(s, "the arguments of a function in FROM"), arg))}
		}
		return columns
	}
	e := b.typed(b.expr(s, node))
	if !plan.IsSetReturning(e) && plan.Contains(e, plan.IsSetReturning) {
		fail(locationOf(node), sqlerr.FeatureNotSupported, "set-returning functions must appear at top level of FROM")
	}
	return []column{{name, e}}
}

// spread replaces each struct among columns with its fields.
func (b *binder) spread(columns []column) []column {
	var spread []column
	for _, c := range columns {
		if c.expr.Type().Kind != types.Struct {
			spread = append(spread, c)
			continue
		}
		for i, field := range b.fields(c.expr) {
			spread = append(spread, column{c.expr.Type().Fields[i].Name, field})
		}
	}
	return spread
}
