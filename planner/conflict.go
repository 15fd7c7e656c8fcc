package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

// onConflict adds an ON CONFLICT clause to an insert. With DO UPDATE that insert
// has no RETURNING, and only proposes rows.
func (b *binder) onConflict(s scope, t *target, insert *plan.Statement, node *pg.InsertStmt) *plan.Statement {
	clause := node.OnConflictClause
	if t.write.Overwrite {
		unsupported(clause.Location, "INSERT OVERWRITE with ON CONFLICT")
	}
	conflict := &plan.Conflict{Arbiters: b.arbiters(s, t, clause)}
	if clause.Action == pg.OnConflictAction_ONCONFLICT_UPDATE {
		// The second statement has the same target, and a layout of its own.
		proposing := t.write
		t.write = b.targetOf(t.table, t.name).write
		conflict.Update = b.conflictUpdate(s, t, conflict, node)
		t.write = proposing
		insert.Columns, insert.ReturnsRows = conflict.Update.Columns, conflict.Update.ReturnsRows
	}
	t.write.Conflict = conflict
	return insert
}

// arbiters returns the keys that the clause is about.
func (b *binder) arbiters(s scope, t *target, clause *pg.OnConflictClause) []*catalog.Key {
	keys, infer := t.table.EnforcedKeys(), clause.Infer
	if infer == nil {
		if clause.Action == pg.OnConflictAction_ONCONFLICT_UPDATE {
			check(clause.Location, sqlerr.New(sqlerr.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
				WithHint("For example, ON CONFLICT (column_name)."))
		}
		return keys
	}
	t.privileges |= catalog.Select
	if name := infer.Conname; name != "" {
		i := t.table.ConstraintIndex(name)
		switch {
		case i >= 0 && t.table.Keys[i].Enforced():
			return []*catalog.Key{&t.table.Keys[i]}
		case i < 0 && !slices.ContainsFunc(t.table.Checks, func(c catalog.Check) bool { return c.Name == name }):
			fail(nowhere, sqlerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, name, t.table.Name)
		}
		fail(nowhere, sqlerr.WrongObjectType, `constraint "%s" in ON CONFLICT clause is not an enforced key`, name)
	}
	// As in PostgreSQL, a key on all rows satisfies any predicate.
	row := s.seeing(rowItem(t.table, t.name, refsTo(&plan.Relation{Columns: fieldsOf(t.table.Columns)}))).in(inIndex)
	if infer.WhereClause != nil {
		b.condition(row, infer.WhereClause, "WHERE")
	}
	var named []catalog.ColumnID
	for _, node := range infer.IndexElems {
		element := node.GetIndexElem()
		if element.Ordering != pg.SortByDir_SORTBY_DEFAULT || element.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
			fail(infer.Location, sqlerr.InvalidColumnReference, "an ordering is not allowed in ON CONFLICT clause")
		}
		expr := element.Expr
		if expr == nil {
			expr = pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(element.Name)}, infer.Location)
		}
		var id catalog.ColumnID
		if ref, ok := b.expr(row, expr).(*plan.Ref); ok {
			id = t.table.Columns[ref.Column].ID
		}
		named = append(named, id)
	}
	slices.Sort(named)
	named = slices.Compact(named)
	keys = slices.DeleteFunc(keys, func(k *catalog.Key) bool {
		return !slices.Equal(slices.Compact(slices.Sorted(slices.Values(k.Columns))), named)
	})
	if len(keys) == 0 {
		err := sqlerr.New(sqlerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification")
		if slices.ContainsFunc(t.table.Keys, func(k catalog.Key) bool { return k.IsUnique() && k.Unenforced }) {
			err = err.WithDetail("A key that is not enforced does not count.")
		}
		check(nowhere, err)
	}
	return keys
}

// conflictUpdate plans what becomes of proposed rows, given the row that each conflicts with.
func (b *binder) conflictUpdate(s scope, t *target, conflict *plan.Conflict, node *pg.InsertStmt) *plan.Statement {
	clause, fields := node.OnConflictClause, fieldsOf(t.table.Columns)
	t.privileges |= catalog.Update
	t.write.Inserts, conflict.Input = true, slices.Concat(t.proposed, plan.IdentityColumns, fields)
	scan := &plan.Scan{Name: "proposed rows", Input: true, Columns: conflict.Input}
	input := &plan.Relation{Columns: scan.Columns, Scan: scan}
	s.block = &block{ctes: s.block.ctes}
	b.blocks[input] = s.block
	refs, n := refsTo(input), len(fields)
	proposed, identity, old := refs[:n], refs[n:len(refs)-n], refs[len(refs)-n:]
	existing, excluded := rowItem(t.table, t.name, old), rowItem(t.table, "excluded", proposed)
	existing.of, excluded.of, excluded.table = t, t, nil
	visible := s.seeing(existing, excluded)

	taken := not(isNull(identity[len(identity)-1]))
	c := change{rows: selectFrom(input, nil), identity: identity, returning: node.ReturningList}
	t.arbitrated = t.table.Places(conflict.Arbiters[0].Columns)
	updated := b.setClause(visible, t, old, clause.TargetList)
	if clause.WhereClause != nil {
		condition := b.condition(visible.in(inWhere), clause.WhereClause, "WHERE")
		c.rows.Select.Where = b.makeCase([]plan.When{{Condition: taken, Result: condition}}, boolean(true))
	}
	for i, e := range updated {
		c.row = append(c.row, b.carryCase([]plan.When{{Condition: taken, Result: e}}, proposed[i], fields[i].Type))
	}
	c.action = b.makeCase([]plan.When{{Condition: taken, Result: integer(int64(plan.Update), int2Type)}}, integer(int64(plan.Insert), int2Type))
	return b.sink(s, t, c)
}

// keysToVerify returns the keys of which a write may give two rows one value.
func (t *target) keysToVerify() []*catalog.Key {
	return slices.DeleteFunc(t.table.EnforcedKeys(), func(k *catalog.Key) bool {
		arbitrated := t.write.Conflict != nil && slices.Contains(t.write.Conflict.Arbiters, k)
		assigned := slices.ContainsFunc(t.table.Places(k.Columns), func(place int) bool { return t.assigned[place] })
		return !assigned && (arbitrated || !t.write.Inserts)
	})
}

// assignTo binds what SET gives a column.
func (b *binder) assignTo(s scope, t *target, place int, node *pg.Node) plan.Expr {
	if node.GetSetToDefault() == nil {
		t.needUpdatable(place)
	}
	return b.value(s, t, place, node)
}

func (t *target) needUpdatable(place int) {
	if c := t.table.Columns[place]; c.Identity == catalog.Always {
		check(nowhere, generatedAlways(c, `column "%s" can only be updated to DEFAULT`))
	}
}

// keepsKey reports whether an upsert sets a column of its arbiter to EXCLUDED's
// value, which is the one that it has. Sinks and ORMs set every column so.
func (t *target) keepsKey(place int, value *pg.Node) bool {
	if multi := value.GetMultiAssignRef(); multi != nil {
		if args := multi.Source.GetRowExpr().GetArgs(); int(multi.Colno) <= len(args) {
			value = args[multi.Colno-1]
		}
	}
	// Equal floats, such as 0 and -0, can lie in different buckets.
	c := t.table.Columns[place]
	return slices.Contains(t.arbitrated, place) && !c.Type.IsFloat() && slices.Equal(stringsOf(value.GetColumnRef().GetFields()), []string{"excluded", c.Name})
}
