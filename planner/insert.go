package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func (b *binder) insert(stmt *sql.Insert) *plan.Statement {
	node := stmt.Stmt
	s := b.with(b.rootScope(), node.WithClause)
	t := b.target("INSERT", node.Relation)
	t.write.Overwrite, t.override = stmt.Overwrite, node.Override
	clause, returning := node.OnConflictClause, node.ReturningList
	t.proposes = clause != nil
	if clause.GetAction() == pg.OnConflictAction_ONCONFLICT_UPDATE {
		returning = nil
	}
	insert := b.insertSource(s, t, stmt, returning)
	if clause == nil {
		return insert
	}
	return b.onConflict(s, t, insert, node)
}

func (b *binder) insertSource(s scope, t *target, stmt *sql.Insert, returning []*pg.Node) *plan.Statement {
	node := stmt.Stmt
	b.partitionClause(s, t, stmt.Partition)
	into := insertColumns{places: t.insertPlaces(node.Cols, len(stmt.Partition) > 0), names: node.Cols}
	// Dynamic partition columns come last, so a short row would shift into them.
	into.exact = len(node.Cols) > 0 || len(stmt.Partition) > 0

	source := node.SelectStmt.GetSelectStmt()
	switch {
	case source == nil:
		return b.insertRows(s, t, [][]plan.Expr{b.newRow(t, nil, nil)}, returning)
	case isPlainValues(source):
		row := func(list *pg.Node) []plan.Expr {
			needSameLength(source.ValuesLists, list)
			return b.valuesRow(s, t, into, list.GetList().Items)
		}
		if isLongValues(source.ValuesLists) {
			if q := b.longInsert(t, source.ValuesLists, row); q != nil {
				return b.insertValues(s, t, relationOver(q), returning)
			}
		}
		return b.insertRows(s, t, items(source.ValuesLists, row), returning)
	}
	q := b.query(s.nested(), source)
	into.location = func(i int) int32 { return targetLocation(source, i) }
	return b.insertQuery(s, t, into, q, returning)
}

func isPlainValues(node *pg.SelectStmt) bool {
	return len(node.ValuesLists) > 0 && node.WithClause == nil && len(node.SortClause) == 0 &&
		node.LimitCount == nil && node.LimitOffset == nil && len(node.LockingClause) == 0
}

// insertColumns are the columns to which an INSERT's values go.
type insertColumns struct {
	places []int
	// names is the column list, if one was written.
	names []*pg.Node
	// exact is false if columns at the end may be left to their defaults.
	exact bool
	// location finds a value in the text.
	location func(i int) int32
}

func (into insertColumns) needCount(n int) {
	switch {
	case n > len(into.places):
		fail(into.location(len(into.places)), sqlerr.SyntaxError, "INSERT has more expressions than target columns")
	case n < len(into.places) && into.exact:
		location := int32(nowhere)
		if n < len(into.names) {
			location = locationOf(into.names[n])
		}
		fail(location, sqlerr.SyntaxError, "INSERT has more target columns than expressions")
	}
}

// partitionClause checks PARTITION (...) and notes the values that it fixes.
func (b *binder) partitionClause(s scope, t *target, clause []sql.PartitionValue) {
	key := t.table.PartitionKey()
	given := make([]*sql.PartitionValue, len(key))
	for i, p := range clause {
		place := t.table.ColumnIndex(p.Column) - len(t.table.DataColumns())
		switch {
		case place < 0:
			fail(int32(p.Location), sqlerr.UndefinedColumn, `"%s" is not a partition column of table "%s"`, p.Column, t.write.Name)
		case given[place] != nil:
			fail(int32(p.Location), sqlerr.DuplicateColumn, `column "%s" specified more than once`, p.Column)
		}
		given[place] = &clause[i]
	}
	for i, p := range given {
		if p == nil || p.Value == nil {
			continue
		}
		if fixed := len(t.write.StaticPartition); fixed < i {
			fail(int32(p.Location), sqlerr.SyntaxError,
				`partition column "%s" has a value, so "%s" before it needs one too`, p.Column, key[fixed].Name)
		}
		t.write.StaticPartition = append(t.write.StaticPartition, b.partitionValue(s, p.Value, key[i].Type))
	}
	if b.env.StrictPartitions && len(key) > 0 && len(t.write.StaticPartition) == 0 {
		check(nowhere, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "dynamic partition strict mode requires at least one static partition column").
			WithHint("Give PARTITION (%s = value), or SET hive.exec.dynamic.partition.mode=nonstrict.", key[0].Name))
	}
}

// partitionValue evaluates a value in a PARTITION clause. Hive scripts quote
// them whatever their type, so text is read as the column's type.
func (b *binder) partitionValue(s scope, node *pg.Node, t types.Type) types.Value {
	e := b.expr(s.in(inPartition), node)
	if e.Type().IsString() && !t.IsString() {
		e = b.cast(e, t, true)
	}
	e = b.argumentOf("PARTITION", e, t, at(node))
	if c, ok := e.(*plan.Const); ok {
		return c.Value()
	}
	plan.Visitor{Expr: func(e plan.Expr) bool {
		check(locationOf(node), b.failed[e])
		return true
	}}.Walk(e)
	if !b.describing {
		fail(locationOf(node), sqlerr.FeatureNotSupported, "a partition value must be a constant")
	}
	return types.Null
}

// insertPlaces returns the columns that take values, in order. After a
// PARTITION clause the dynamic partition columns follow the listed ones.
func (t *target) insertPlaces(names []*pg.Node, partitioned bool) []int {
	data := len(t.table.DataColumns())
	dynamic := data + len(t.write.StaticPartition)
	if len(names) == 0 {
		return slices.Delete(t.allColumns(), data, dynamic)
	}
	places := t.columnList(names)
	for i, place := range places {
		if place >= data && place < dynamic {
			fail(locationOf(names[i]), sqlerr.DuplicateColumn, `column "%s" has its value from the PARTITION clause`, t.table.Columns[place].Name)
		}
	}
	for place := dynamic; partitioned && place < len(t.table.Columns); place++ {
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

func (b *binder) valuesRow(s scope, t *target, into insertColumns, nodes []*pg.Node) []plan.Expr {
	into.location = func(i int) int32 { return locationOf(nodes[i]) }
	into.needCount(len(nodes))
	given := make([]plan.Expr, len(nodes))
	for i, node := range nodes {
		if given[i] = b.value(s.in(inValues), t, into.places[i], node); node.GetSetToDefault() == nil {
			given[i] = b.overridden(t, into.places[i], given[i])
		}
	}
	return b.newRow(t, into.places, given)
}

func (b *binder) insertRows(s scope, t *target, rows [][]plan.Expr, returning []*pg.Node) *plan.Statement {
	return b.insertValues(s, t, &plan.Relation{Name: "*VALUES*", Columns: b.carryRows(t, rows), Values: rows}, returning)
}

// insertValues inserts a relation that has all the table's columns.
func (b *binder) insertValues(s scope, t *target, rel *plan.Relation, returning []*pg.Node) *plan.Statement {
	t.write.Action, t.write.Inserts, t.proposed = plan.Insert, true, rel.Columns
	return b.sink(s, t, change{rows: selectFrom(rel, nil), row: refsTo(rel), returning: returning})
}

func (b *binder) insertQuery(s scope, t *target, into insertColumns, q *plan.Query, returning []*pg.Node) *plan.Statement {
	t.write.Action, t.write.Inserts = plan.Insert, true
	into.needCount(len(q.Columns))
	for i := range q.Columns {
		b.settle(q, i, t.table.Columns[into.places[i]].Type)
	}
	rel := relationOver(q)
	given := refsTo(rel)
	for i, e := range given {
		given[i] = b.assign(e, t.table.Columns[into.places[i]], "expression", func() int32 { return into.location(i) })
		given[i] = b.overridden(t, into.places[i], given[i])
	}
	row := b.newRow(t, into.places, given)
	t.proposed = b.carryRows(t, [][]plan.Expr{row})
	return b.sink(s, t, change{rows: selectFrom(rel, nil), row: row, returning: returning})
}
