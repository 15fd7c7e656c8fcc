package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// match is which sides of MERGE's join a row has.
type match uint8

const (
	matched match = iota
	onlyInSource
	onlyInTarget
)

var mergeActions = map[pg.CmdType]plan.Action{
	pg.CmdType_CMD_INSERT: plan.Insert, pg.CmdType_CMD_UPDATE: plan.Update, pg.CmdType_CMD_DELETE: plan.Delete,
}

// mergeSides are the names of MERGE's two sides.
type mergeSides struct {
	source []*item
	target *item
}

// visibleTo returns the scope of a WHEN clause, which sees only the sides that its rows have.
func (m mergeSides) visibleTo(s scope, kind match) scope {
	switch kind {
	case onlyInSource:
		return s.seeing(m.source...)
	case onlyInTarget:
		return s.seeing(m.target)
	default:
		return s.seeing(m.source...).adding([]*item{m.target})
	}
}

// merge lowers MERGE to three queries, one inside the other:
//
//  1. the source, with a column that is true, to tell its rows after an outer join;
//  2. the join with the target, and the number of the first WHEN clause that applies;
//  3. for the rows that have one, the action and the new row, chosen by that number.
func (b *binder) merge(stmt *sql.Merge) *plan.Statement {
	node := stmt.Stmt
	if node.WithClause.GetRecursive() {
		fail(nowhere, sqlerr.SyntaxError, "WITH RECURSIVE is not supported for MERGE statement")
	}
	s := b.with(b.rootScope(), node.WithClause)
	t := b.target("MERGE", node.Relation)
	clauses, kinds := mergeClauses(stmt)

	target := b.targetItem(s, t, node.Relation.Alias)
	src := b.fromItem(s, node.SourceRelation)
	sourceRel := relationOver(selectFrom(src.from, nil))
	b.blocks[sourceRel] = s.block
	sides := mergeSides{liftItems(sourceRel, src.items), target}
	inSource := not(isNull(lift(sourceRel, boolean(true))[0]))
	identity := exprsOf(identityOf(target.relation))
	inTarget := not(isNull(identity[len(identity)-1]))

	join := b.newJoin(mergeJoinKind(clauses, kinds), sourceRel, target.relation)
	join.On = asFilter(b.condition(sides.visibleTo(s, matched).in(inJoin), node.JoinCondition, "JOIN/ON"))
	applies := map[match]plan.Expr{matched: and(inSource, inTarget), onlyInSource: not(inTarget), onlyInTarget: not(inSource)}
	var choices []plan.When
	for i, clause := range clauses {
		choice := plan.When{Condition: applies[kinds[i]], Result: null(int2Type)}
		if clause.Condition != nil {
			choice.Condition = and(choice.Condition, b.condition(sides.visibleTo(s, kinds[i]).in(inMergeWhen), clause.Condition, "WHEN"))
		}
		if _, acts := mergeActions[clause.CommandType]; acts {
			choice.Result = integer(int64(i), int2Type)
		}
		choices = append(choices, choice)
	}
	joined := relationOver(selectFrom(join, nil))
	b.blocks[joined] = s.block
	chosen := lift(joined, b.makeCase(choices, null(int2Type)))[0]
	sides = mergeSides{liftItems(joined, sides.source), liftItems(joined, []*item{target})[0]}

	c := change{rows: selectFrom(joined, nil), identity: lift(joined, identity...), before: sides.source, returning: stmt.Returning}
	c.rows.Select.Where = not(isNull(chosen))
	c.action, c.row = b.mergeRow(s, t, sides, clauses, kinds, chosen)
	return b.sink(s, t, c)
}

func mergeClauses(stmt *sql.Merge) (clauses []*pg.MergeWhenClause, kinds []match) {
	const maxClauses = 1000
	if len(stmt.Stmt.MergeWhenClauses) > maxClauses {
		fail(nowhere, sqlerr.StatementTooComplex, "MERGE can have at most %d WHEN clauses", maxClauses)
	}
	closed := map[match]bool{}
	for i, node := range stmt.Stmt.MergeWhenClauses {
		clause, kind := node.GetMergeWhenClause(), onlyInSource
		if stmt.BySource[i] {
			kind = onlyInTarget
		} else if clause.Matched {
			kind = matched
		}
		if closed[kind] {
			fail(nowhere, sqlerr.SyntaxError, "unreachable WHEN clause specified after unconditional WHEN clause")
		}
		closed[kind] = clause.Condition == nil
		clauses, kinds = append(clauses, clause), append(kinds, kind)
	}
	return clauses, kinds
}

// mergeJoinKind keeps the unmatched rows of each side on which a clause acts.
func mergeJoinKind(clauses []*pg.MergeWhenClause, kinds []match) string {
	acts := map[match]bool{}
	for i, clause := range clauses {
		acts[kinds[i]] = acts[kinds[i]] || clause.CommandType != pg.CmdType_CMD_NOTHING
	}
	switch {
	case acts[onlyInSource] && acts[onlyInTarget]:
		return "FULL"
	case acts[onlyInSource]:
		return "LEFT"
	case acts[onlyInTarget]:
		return "RIGHT"
	}
	return "INNER"
}

// mergeRow returns the action and the new row of whichever clause is chosen.
func (b *binder) mergeRow(
	s scope, t *target, sides mergeSides, clauses []*pg.MergeWhenClause, kinds []match, chosen plan.Expr,
) (action plan.Expr, row []plan.Expr) {
	old := exprsOf(sides.target.columns)
	var actions []plan.When
	cells := make([][]plan.When, len(old))
	for i, clause := range clauses {
		act, acts := mergeActions[clause.CommandType]
		if !acts {
			continue
		}
		t.privileges |= actionPrivileges[act]
		isChosen := b.operator("=", nowhere, chosen, integer(int64(i), int2Type))
		actions = append(actions, plan.When{Condition: isChosen, Result: integer(int64(act), int2Type)})
		values, visible := old, sides.visibleTo(s, kinds[i])
		switch act {
		case plan.Update:
			values = b.setClause(visible, t, old, clause.TargetList)
		case plan.Insert:
			t.write.Inserts, t.override = true, clause.Override
			into := insertColumns{places: t.insertPlaces(clause.TargetList, false), names: clause.TargetList, exact: len(clause.TargetList) > 0}
			values = b.valuesRow(visible, t, into, clause.Values)
		}
		for c, e := range values {
			if e != old[c] {
				cells[c] = append(cells[c], plan.When{Condition: isChosen, Result: e})
			}
		}
	}
	row = slices.Clone(old)
	for c, whens := range cells {
		row[c] = b.carryCase(whens, old[c], t.table.Columns[c].Type)
	}
	return b.makeCase(actions, null(int2Type)), row
}

// actionName is the value of merge_action().
func (b *binder) actionName(action plan.Expr) plan.Expr {
	is := func(a plan.Action, name string) plan.When {
		return plan.When{Condition: b.operator("=", nowhere, action, integer(int64(a), int2Type)), Result: text(name)}
	}
	return b.makeCase([]plan.When{is(plan.Insert, "INSERT"), is(plan.Update, "UPDATE")}, text("DELETE"))
}
