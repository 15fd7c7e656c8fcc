package dml

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// sink applies the rows of a plan.Write to its table.
//
// In each batch the old rows are claimed first. A row that another transaction
// has changed makes the statement start over, so a constraint is never judged
// on a value that is out of date.
type sink struct {
	ctx    context.Context
	writer *Writer
	*plan.Write
	// returning is how many columns the client gets, or -1 for no result.
	returning int
	// where, if set, gives the context of an error about a row of the batch.
	where func(row int) string
	rows  int64
}

func (w *Writer) newSink(ctx context.Context, p *plan.Statement) sink {
	s := sink{ctx: ctx, writer: w, Write: p.Write, returning: -1}
	if w.verifier.sets == nil && len(s.Keys) > 0 {
		w.verifier = newVerifier(w, p.Write)
	}
	if p.ReturnsRows {
		s.returning = len(p.Columns)
	}
	return s
}

func (s *sink) apply(batch types.Batch) error {
	if s.Identity >= 0 {
		var err error
		if batch, err = s.deleteOld(batch); err != nil {
			return err
		}
	}
	if s.Row >= 0 {
		if err := s.insertNew(s.without(plan.Delete, batch)); err != nil {
			return err
		}
	}
	s.rows += int64(batch.Rows)
	if s.returning < 0 {
		return nil
	}
	return s.writer.Returned.Add(batch.ColumnRange(max(s.Returning, 0), s.returning))
}

// without returns the rows that have another action.
func (s *sink) without(action plan.Action, batch types.Batch) types.Batch {
	if s.ActionColumn < 0 {
		if s.Action == action {
			return types.Batch{}
		}
		return batch
	}
	actions := batch.Columns[s.ActionColumn].(*array.Int16).Int16Values()
	return batch.Filter(func(row int) bool { return plan.Action(actions[row]) != action })
}

// deleteOld returns the batch without the rows that name an old row again.
func (s *sink) deleteOld(batch types.Batch) (types.Batch, error) {
	old := s.without(plan.Insert, batch)
	if old.Rows == 0 {
		return batch, nil
	}
	if updated := s.without(plan.Delete, old); updated.Rows > 0 {
		if err := s.writer.Statement.CheckRewritable(s.ctx, s.Table, updated.ColumnRange(s.Identity, len(plan.IdentityColumns))); err != nil {
			return batch, err
		}
	}
	repeats, err := s.writer.Statement.Delete(s.ctx, s.Table, old.ColumnRange(s.Identity, len(plan.IdentityColumns)))
	if err != nil || len(repeats) == 0 {
		return batch, err
	}
	if s.Verb == "MERGE" {
		return batch, sqlerr.New(sqlerr.CardinalityViolation, "MERGE command cannot affect row a second time").
			WithHint("Ensure that not more than one source row matches any one target row.")
	}
	slices.Sort(repeats)
	return batch.Filter(func(row int) bool {
		_, repeated := slices.BinarySearch(repeats, int32(row))
		return !repeated
	}), nil
}

func (s *sink) insertNew(batch types.Batch) error {
	if batch.Rows == 0 {
		return nil
	}
	batch, err := s.withoutFloats(batch)
	if err != nil {
		return err
	}
	rows := batch.ColumnRange(s.Row, len(s.Table.Columns))
	if err = s.checkRows(batch); err == nil {
		err = s.writer.Statement.Insert(s.ctx, s.Table, rows)
	}
	if err == nil && s.writer.verifier.sets != nil {
		err = s.writer.verifier.add(s.ctx, rows)
	}
	return err
}

// checkRows enforces NOT NULL and the checks.
func (s *sink) checkRows(batch types.Batch) error {
	if row, violation := s.firstViolation(batch); violation != nil {
		env := s.writer.Planner
		if mayQuote(env, s.Table) {
			violation.Detail = "Failing row contains (" + describeRow(env, s.Table, batch.ColumnRange(s.Row, len(s.Table.Columns)), row) + ")."
		}
		nameTable(env, s.Table, violation)
		if s.where != nil {
			violation.Where = s.where(row)
		}
		return violation
	}
	return nil
}

// firstViolation finds the first row that breaks a constraint. Within a row,
// NOT NULL comes before the checks, which go by name, as in PostgreSQL.
func (s *sink) firstViolation(batch types.Batch) (first int, violation *sqlerr.Error) {
	first = batch.Rows
	for i, column := range s.Table.Columns {
		values := batch.Columns[s.Row+i]
		if !column.NotNull || values.NullN() == 0 {
			continue
		}
		for row := 0; row < first; row++ {
			if values.IsNull(row) {
				first, violation = row, sqlerr.New(sqlerr.NotNullViolation,
					`null value in column "%s" of relation "%s" violates not-null constraint`, column.Name, s.Table.Name)
				violation.Column = column.Name
			}
		}
	}
	for i, check := range s.Table.Checks {
		holds := batch.Columns[s.Checks+i].(*array.Boolean)
		for row := 0; row < first || row == first && violation != nil && check.Name < violation.Constraint; row++ {
			if holds.IsValid(row) && !holds.Value(row) {
				first, violation = row, sqlerr.New(sqlerr.CheckViolation,
					`new row for relation "%s" violates check constraint "%s"`, s.Table.Name, check.Name)
				violation.Constraint = check.Name
			}
		}
	}
	return first, violation
}
