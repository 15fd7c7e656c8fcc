package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// target is the table that a statement writes.
type target struct {
	table *catalog.Table
	// name is the alias, or else the table's own name.
	name string
	// defaults holds each column's default, once it has been bound.
	defaults []plan.Expr
	write    *plan.Write
	// privileges are those needed beside that of write.Action.
	privileges catalog.Privileges
	override   pg.OverridingKind
	// assigned has the places of the columns that SET may change.
	assigned map[int]bool
	// arbitrated has the places of the columns of an upsert's key.
	arbitrated []int
	// proposes says that the rows go to ON CONFLICT, and proposed gives their types.
	proposes bool
	proposed []types.Field
}

func (b *binder) target(verb string, name *pg.RangeVar) *target {
	if b.system(name) != nil {
		fail(name.Location, sqlerr.WrongObjectType, `cannot change system view "%s"`, name.Relname)
	}
	table := b.table(name)
	if table.IsSequence() {
		fail(name.Location, sqlerr.WrongObjectType, `cannot change sequence "%s"`, table.Name)
	}
	if table.IsView() {
		check(name.Location, sqlerr.Unsupported(`%s on view "%s"`, verb, table.Name).WithHint("Change the view's tables instead."))
	}
	t := b.targetOf(table, table.Name)
	if name.Alias != nil {
		t.name = name.Alias.Aliasname
	}
	t.write.Verb, b.changed = verb, t
	if table.External {
		check(name.Location, sqlerr.New(sqlerr.FeatureNotSupported, `cannot run %s: table "%s" is external, and its files are only read`, verb, t.write.Name).
			WithHint("To take the files over, drop the table, and create it without EXTERNAL and with 'adopt'='true'."))
	}
	if !table.Transactional && verb != "INSERT" && verb != "COPY" {
		check(name.Location, sqlerr.New(sqlerr.FeatureNotSupported, `cannot run %s: table "%s" is not transactional`, verb, t.write.Name).
			WithHint("Rewrite it with INSERT OVERWRITE, or copy it to a transactional table."))
	}
	return t
}

func (b *binder) targetOf(table *catalog.Table, name string) *target {
	return &target{
		table: table, name: name, defaults: make([]plan.Expr, len(table.Columns)), assigned: map[int]bool{},
		write: &plan.Write{
			Verb: "INSERT", Table: table, Name: QualifiedName(b.env.Catalog, table),
			ActionColumn: -1, Identity: -1, Row: -1, Checks: -1, Returning: -1,
		},
	}
}

func (t *target) allColumns() []int {
	places := make([]int, len(t.table.Columns))
	for i := range places {
		places[i] = i
	}
	return places
}

func (t *target) columnNamed(name string, location int32) int {
	i := t.table.ColumnIndex(name)
	if i < 0 {
		fail(location, sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, t.table.Name)
	}
	return i
}

// columnList resolves the names in INSERT's or COPY's brackets.
func (t *target) columnList(nodes []*pg.Node) []int {
	var places []int
	for _, node := range nodes {
		name, location := node.GetString_().GetSval(), int32(nowhere)
		if res := node.GetResTarget(); res != nil {
			name, location = res.Name, res.Location
			if len(res.Indirection) > 0 {
				unsupported(location, "assigning to a part of a column")
			}
		}
		i := t.columnNamed(name, location)
		if slices.Contains(places, i) {
			fail(location, sqlerr.DuplicateColumn, `column "%s" specified more than once`, name)
		}
		places = append(places, i)
	}
	return places
}

// assign converts a value for a column.
func (b *binder) assign(e plan.Expr, c catalog.Column, what string, location where) plan.Expr {
	e = b.deepen(e, c.Type)
	from := e.Type()
	if row, ok := e.(*plan.Construct); ok && from.Kind == types.Struct && len(row.Parts) == len(c.Type.Fields) ||
		isConst(e) && from.Kind == types.Struct && len(from.Fields) == len(c.Type.Fields) {
		// The literals in ROW(...) have become text, so they need an explicit cast.
		if canCast(from, c.Type, types.Explicit) {
			return b.carry(e, c.Type)
		}
	}
	if !canCast(from, c.Type, types.Assignment) {
		err := sqlerr.New(sqlerr.DatatypeMismatch, `column "%s" is of type %s but %s is of type %s`, c.Name, c.Type.Name(), what, from.Name())
		if c.Type.Name() == from.Name() {
			err = err.WithDetail("The column is %s and the value is %s. Fields are matched by position.", c.Type.HiveName(), from.HiveName())
		}
		check(location(), err.WithHint("You will need to rewrite or cast the expression."))
	}
	return b.carry(e, c.Type)
}

// value binds what VALUES or SET gives a column, which may be DEFAULT.
func (b *binder) value(s scope, t *target, i int, node *pg.Node) plan.Expr {
	if node.GetSetToDefault() != nil {
		return b.columnDefault(t, i)
	}
	defer b.onlyAssigned(node, t.table.Columns[i].Type, b.stepsTaken())
	return b.assign(b.expr(s, node), t.table.Columns[i], "expression", at(node))
}

func (b *binder) columnDefault(t *target, i int) plan.Expr {
	if t.defaults[i] == nil {
		t.defaults[i] = b.defaultOf(t.table.Columns[i])
	}
	return t.defaults[i]
}

func (b *binder) defaultOf(c catalog.Column) plan.Expr {
	if c.Identity != "" {
		return b.identityDefault(c)
	}
	if c.Default == "" {
		return null(c.Type)
	}
	return b.storedExpr(c.Default, 0, func(node *pg.Node) plan.Expr {
		return b.assign(b.expr(b.rootScope().in(inDefault), node), c, "default expression", at(node))
	})
}

// newRow returns a value for every column: those given, the partition values
// that the statement fixes, and defaults.
func (b *binder) newRow(t *target, places []int, given []plan.Expr) []plan.Expr {
	row := make([]plan.Expr, len(t.table.Columns))
	for i, e := range given {
		row[places[i]] = e
	}
	for i, v := range t.write.StaticPartition {
		place := len(t.table.DataColumns()) + i
		row[place] = plan.NewConst(v, t.table.Columns[place].Type)
	}
	for i, e := range row {
		if e == nil {
			row[i] = b.columnDefault(t, i)
		}
	}
	return row
}

// check binds a CHECK constraint over a row.
func (b *binder) check(table *catalog.Table, constraint catalog.Check, row []plan.Expr) plan.Expr {
	return b.storedExpr(constraint.Expr, table.Database, func(node *pg.Node) plan.Expr {
		return b.condition(b.rootScope().seeing(rowItem(table, table.Name, row)).in(inCheck), node, "CHECK")
	})
}

func (b *binder) checks(table *catalog.Table, row []plan.Expr) []plan.Expr {
	tests := make([]plan.Expr, len(table.Checks))
	for i, constraint := range table.Checks {
		if tests[i] = boolean(true); !constraint.Unenforced {
			tests[i] = b.check(table, constraint, row)
		}
	}
	return tests
}

// rowItem lets names refer to a row of a table that no scan supplies.
func rowItem(table *catalog.Table, name string, row []plan.Expr) *item {
	it := &item{name: name}
	if name == table.Name {
		it.table = table
	}
	for i, c := range table.Columns {
		it.columns = append(it.columns, column{c.Name, row[i]})
	}
	return it
}

// change is what a statement does to each row that its FROM and WHERE find.
type change struct {
	// rows has FROM and WHERE, and no outputs yet.
	rows *plan.Query
	// action is nil if plan.Write.Action says it all.
	action   plan.Expr
	identity []plan.Expr
	// row is the new row; the old one where a row is deleted.
	row []plan.Expr
	// before and after are the other items that RETURNING may read, as they
	// stand around the target in *.
	before, after []*item
	returning     []*pg.Node
}

// sink lays a change out for plan.Write. The new row is computed in a
// subquery, so that checks and RETURNING see the very values that are stored.
func (b *binder) sink(s scope, t *target, c change) *plan.Statement {
	w, stmt := t.write, &plan.Statement{Write: t.write}
	rel := relationOver(c.rows)
	b.blocks[rel] = s.block
	q := selectFrom(rel, nil)
	stmt.Query = q
	put := func(place *int, exprs []plan.Expr) {
		if len(exprs) > 0 {
			*place = len(q.Columns)
		}
		for _, e := range exprs {
			addOutputs(q, column{expr: e})
		}
	}
	if c.action != nil {
		action := lift(rel, c.action)
		put(&w.ActionColumn, action)
		s.mergeAction = b.actionName(action[0])
	}
	put(&w.Identity, lift(rel, c.identity...))
	var sent, row []plan.Expr
	if w.Action != plan.Delete || len(c.returning) > 0 {
		sent, row = b.liftRow(rel, t, c.row)
	}
	if w.Action != plan.Delete {
		put(&w.Row, sent)
		put(&w.Checks, b.checks(t.table, row))
	}
	if len(c.returning) > 0 {
		written := rowItem(t.table, t.name, row)
		written.of = t
		items := slices.Concat(liftItems(rel, c.before), []*item{written}, liftItems(rel, c.after))
		w.Returning = len(q.Columns)
		for _, result := range b.targetList(s.seeing(items...).in(inReturning), c.returning) {
			addOutputs(q, column{result.name, b.typed(result.expr)})
		}
		stmt.Columns, stmt.ReturnsRows = resultColumns(q, w.Returning, len(q.Columns)), true
	}
	q.With = s.usedCTEs()
	return stmt
}

// lift makes outputs of exprs in the subquery that rel reads, and returns them as seen from above.
func lift(rel *plan.Relation, exprs ...plan.Expr) []plan.Expr {
	lifted := make([]plan.Expr, len(exprs))
	for i, e := range exprs {
		lifted[i] = &plan.Ref{Relation: rel, Column: len(rel.Query.Columns)}
		addOutputs(rel.Query, column{expr: e})
	}
	rel.Columns = rel.Query.Columns
	return lifted
}

// liftItems returns items of the subquery that rel reads, as seen from above.
func liftItems(rel *plan.Relation, items []*item) []*item {
	liftColumns := func(columns []column) []column {
		lifted := slices.Clone(columns)
		for i, e := range lift(rel, exprsOf(columns)...) {
			lifted[i].expr = e
		}
		return lifted
	}
	lifted := make([]*item, len(items))
	for i, it := range items {
		above := *it
		above.columns, above.hidden = liftColumns(it.columns), liftColumns(it.hidden)
		lifted[i] = &above
	}
	return lifted
}
