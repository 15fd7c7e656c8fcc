package direct

import (
	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// source gives a loop the rows of a relation.
type source interface {
	// add has each row give one more of the relation's columns.
	add(c *compiler, column int)
	// open finds the rows for the present rows of the loops around it, and counts them.
	open(r *run, l *loop) (rows int, err error)
	// load sets a variable for each column that was added.
	load(r *run, row int, into []*eval.Variable) error
}

func (c *compiler) source(rel *plan.Relation, p path) source {
	switch {
	case rel.Query != nil:
		return &blockRows{block: c.block(rel.Query)}
	case rel.Values != nil:
		return c.valueRows(rel.Values)
	}
	declineIf(rel.Scan == nil)
	if c.bounded = true; rel.Scan.Input {
		return &inputRows{fields: rel.Scan.Columns}
	}
	declineIf(rel.Scan.Table == nil)
	return c.lookup(rel.Scan, p)
}

// valueRows is VALUES. It computes all of a row, as PostgreSQL does.
type valueRows struct {
	rows    [][]eval.Expr
	columns []int
	row     []types.Value
}

func (c *compiler) valueRows(rows [][]plan.Expr) *valueRows {
	s := &valueRows{rows: make([][]eval.Expr, len(rows))}
	c.scratch = append(c.scratch, &s.row)
	for i, row := range rows {
		s.rows[i] = c.exprs(row)
	}
	return s
}

func (s *valueRows) add(_ *compiler, column int) { s.columns = append(s.columns, column) }

func (s *valueRows) open(r *run, _ *loop) (int, error) { return len(s.rows), r.spend(len(s.rows), 0) }

func (s *valueRows) load(r *run, row int, into []*eval.Variable) (err error) {
	if s.row, err = eval.Append(&r.Context, s.row[:0], s.rows[row]); err != nil {
		return err
	}
	for i, column := range s.columns {
		into[i].Value = s.row[column]
	}
	return nil
}

// blockRows is a subquery that could not be merged.
type blockRows struct {
	block  *block
	places []int
	rows   [][]types.Value
}

func (s *blockRows) add(c *compiler, column int) {
	s.places = append(s.places, c.output(s.block, column))
}

func (s *blockRows) open(r *run, _ *loop) (_ int, err error) {
	s.rows, err = s.block.collect(r)
	return len(s.rows), err
}

func (s *blockRows) load(_ *run, row int, into []*eval.Variable) error {
	for i, place := range s.places {
		into[i].Value = s.rows[row][place]
	}
	return nil
}

// inputRows is the batch that the caller hands in.
type inputRows struct {
	fields  []types.Field
	columns []int
}

func (s *inputRows) add(_ *compiler, column int) { s.columns = append(s.columns, column) }

func (s *inputRows) open(r *run, _ *loop) (int, error) {
	return r.input.Rows, r.spend(r.input.Rows, int(r.input.Bytes()))
}

func (s *inputRows) load(r *run, row int, into []*eval.Variable) error {
	for i, column := range s.columns {
		into[i].Value = types.ValueAt(s.fields[column].Type, r.input.Columns[column], row)
	}
	return nil
}
