package exec

import (
	"slices"
	"strings"
	"unicode/utf8"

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
	x *execution
	*plan.Write
	// returning is how many columns the client gets, or -1 for no result.
	returning int
	// where, if set, gives the context of an error about a row of the batch.
	where func(row int) string
	rows  int64
}

func (x *execution) newSink(p *plan.Statement) *sink {
	s := &sink{x: x, Write: p.Write, returning: -1}
	if x.verifier == nil && len(s.Keys) > 0 {
		x.verifier = x.newVerifier(p.Write)
	}
	if p.ReturnsRows {
		s.returning = len(p.Columns)
	}
	return s
}

// write runs a plan that has a Write, and returns how many rows it affected.
// What it returns to the client goes to the spool.
func (x *execution) write(p *plan.Statement) (int64, error) {
	w := p.Write
	if w.Overwrite {
		if err := x.checkOwnRows(p); err != nil {
			return 0, err
		}
		if err := x.statement.Overwrite(x.ctx, w.Table, w.StaticPartition); err != nil {
			return 0, err
		}
	}
	var rows batches
	var err error
	if w.Rows != nil {
		rows = once(*w.Rows)
	} else if rows, err = x.writtenRows(p); err != nil {
		return 0, err
	}
	s := x.newSink(p)
	if w.Conflict != nil {
		err = s.upsert(rows)
	} else {
		err = rows.each(s.apply)
	}
	if err == nil {
		err = x.verifyKeys()
	}
	return s.rows, err
}

// checkOwnRows fails if a write that replaces its table's rows reads some of them
// which it would not write back as they are.
func (x *execution) checkOwnRows(p *plan.Statement) error {
	for _, s := range p.Scans {
		if s.Table == nil || s.Table.ID != p.Write.Table.ID || listsChanges(s) {
			continue
		}
		scan, err := x.scanOf(s)
		if err == nil {
			err = scan.CheckRewritable(x.ctx, p.Write.Table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writtenRows starts the query of a Write. Nothing shows the order in which old
// rows are changed, but for RETURNING and a function such as nextval.
func (x *execution) writtenRows(p *plan.Statement) (batches, error) {
	start, err := x.compile(p.Query, nil)
	if err != nil {
		return nil, err
	}
	if w := p.Write; (w.Verb == "UPDATE" || w.Verb == "DELETE") && !p.ReturnsRows && !p.Query.IsVolatile() {
		x.run.AllowAnyOrder()
	}
	rows, err := start()
	if err != nil || p.Write.Identity < 0 {
		return rows, err
	}
	return rows.joined(), nil
}

// joined makes fewer batches of small ones, which is what a filter leaves, since
// each has a price in claims. The rows before an error still come before it.
func (next batches) joined() batches {
	const enoughRows, enoughBytes = 2000, 1 << 20
	var end error
	return func() (types.Batch, error) {
		var held []types.Batch
		for rows, bytes := 0, int64(0); end == nil && rows < enoughRows && bytes < enoughBytes; {
			var batch types.Batch
			if batch, end = next(); end == nil {
				held, rows, bytes = append(held, batch), rows+batch.Rows, bytes+batch.Bytes()
			}
		}
		if len(held) == 0 {
			return types.Batch{}, end
		}
		return types.ConcatBatches(held)
	}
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
	return s.x.spool().add(columnRange(batch, max(s.Returning, 0), s.returning))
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
	return filter(batch, func(row int) bool { return plan.Action(actions[row]) != action })
}

func filter(batch types.Batch, keep func(row int) bool) types.Batch {
	kept := make([]int32, 0, batch.Rows)
	for row := range batch.Rows {
		if keep(row) {
			kept = append(kept, int32(row))
		}
	}
	if len(kept) == batch.Rows {
		return batch
	}
	return batch.Take(kept)
}

// deleteOld returns the batch without the rows that name an old row again.
func (s *sink) deleteOld(batch types.Batch) (types.Batch, error) {
	old := s.without(plan.Insert, batch)
	if old.Rows == 0 {
		return batch, nil
	}
	if updated := s.without(plan.Delete, old); updated.Rows > 0 {
		if err := s.x.statement.CheckRewritable(s.x.ctx, s.Table, columnRange(updated, s.Identity, len(plan.IdentityColumns))); err != nil {
			return batch, err
		}
	}
	repeats, err := s.x.statement.Delete(s.x.ctx, s.Table, columnRange(old, s.Identity, len(plan.IdentityColumns)))
	if err != nil || len(repeats) == 0 {
		return batch, err
	}
	if s.Verb == "MERGE" {
		return batch, sqlerr.New(sqlerr.CardinalityViolation, "MERGE command cannot affect row a second time").
			WithHint("Ensure that not more than one source row matches any one target row.")
	}
	slices.Sort(repeats)
	return filter(batch, func(row int) bool {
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
	rows := columnRange(batch, s.Row, len(s.Table.Columns))
	if err = s.checkRows(batch); err == nil {
		err = s.x.statement.Insert(s.x.ctx, s.Table, rows)
	}
	if err == nil && s.x.verifier != nil {
		err = s.x.verifier.add(rows)
	}
	return err
}

// checkRows enforces NOT NULL and the checks.
func (s *sink) checkRows(batch types.Batch) error {
	if row, violation := s.firstViolation(batch); violation != nil {
		if s.x.mayRead(s.Table) {
			violation.Detail = "Failing row contains (" + s.describeRow(columnRange(batch, s.Row, len(s.Table.Columns)), row) + ")."
		}
		violation.Table = s.Table.Name
		if db := s.x.env.Catalog.DatabaseByID(s.Table.Database); db != nil {
			violation.Schema = db.Name
		}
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

func (s *sink) describeRow(rows types.Batch, row int) string {
	const maxBytes = 64
	cells := make([]string, len(rows.Columns))
	for i, column := range s.Table.Columns {
		cells[i] = "null"
		if v := types.ValueAt(column.Type, rows.Columns[i], row); !v.IsNull() {
			cells[i] = string(types.AppendText(nil, column.Type, v, s.x.Zone()))
		}
		if end := maxBytes; len(cells[i]) > end {
			for !utf8.RuneStart(cells[i][end]) {
				end--
			}
			cells[i] = cells[i][:end] + "..."
		}
	}
	return strings.Join(cells, ", ")
}
