package exec

import (
	"context"
	"errors"
	"io"
	"strconv"

	"acidgate/exec/stream"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Result is the outcome of a statement. Its rows are computed as they are
// read, and other statements of the transaction may run in between.
type Result struct {
	Columns []plan.Column
	// ReturnsRows tells a result of no columns from no result.
	ReturnsRows bool
	// Binary asks for binary values where the client names no format.
	Binary bool

	execution *execution
	next      stream.Batches
	// wanted, unless it is 0, is the most rows that a cursor will take from the next batch at once.
	wanted int64
	// computed says that the rows are all there, so that taking them is no work.
	computed bool
	ended    bool
	tag      string
	// counted is true if the tag ends with the number of rows sent.
	counted bool
}

func done(tag string) *Result { return &Result{tag: tag} }

// listing returns the result of a statement such as SHOW.
func listing(tag string, fields []types.Field, rows types.Batch) *Result {
	return &Result{Columns: columnsOf(fields), ReturnsRows: true, next: stream.Once(rows), tag: tag}
}

func columnsOf(fields []types.Field) []plan.Column {
	columns := make([]plan.Column, len(fields))
	for i, f := range fields {
		columns[i].Field = f
	}
	return columns
}

func textFields(names ...string) []types.Field {
	fields := make([]types.Field, len(names))
	for i, name := range names {
		fields[i] = types.Field{Name: name, Type: types.Of(types.Text)}
	}
	return fields
}

// textListing returns a listing whose cells are given row by row.
func textListing(tag string, fields []types.Field, cells ...string) (*Result, error) {
	batch := types.Batch{Rows: len(cells) / len(fields)}
	for i, f := range fields {
		column := types.NewBuilder(f.Type)
		for row := range batch.Rows {
			if err := column.Append(types.NewString(cells[row*len(fields)+i])); err != nil {
				return nil, err
			}
		}
		batch.Columns = append(batch.Columns, column.Finish())
	}
	return listing(tag, fields, batch), nil
}

func withCount(tag string, rows int64) string { return tag + " " + strconv.FormatInt(rows, 10) }

// Next returns some rows, at least one, or io.EOF.
func (r *Result) Next(ctx context.Context) (types.Batch, error) {
	if r.ended || !r.ReturnsRows {
		return types.Batch{}, io.EOF
	}
	batch, err := r.fetch(ctx)
	if r.ended {
		r.Close()
		return batch, io.EOF
	}
	return batch, err
}

func (r *Result) fetch(ctx context.Context) (batch types.Batch, err error) {
	x := r.execution
	defer x.session.settle(&err)
	if x.closed {
		return batch, sqlerr.New(sqlerr.InvalidCursorName, "the portal was closed by the end of its transaction or savepoint")
	}
	if r.computed {
		if batch, err = r.next(); errors.Is(err, io.EOF) {
			r.ended, err = true, nil
		}
		return batch, err
	}
	x.interruption.heed(ctx)
	defer x.interruption.heed(context.Background())
	err = x.work(func() (err error) {
		if batch, err = r.next(); errors.Is(err, io.EOF) {
			r.ended, err = true, nil
		}
		return err
	})
	return batch, err
}

// Tag returns the command tag, given the rows that the client was just sent.
func (r *Result) Tag(rowsSent int64) string {
	if r.counted {
		return withCount(r.tag, rowsSent)
	}
	return r.tag
}

// Close frees the result. The statement's changes stay.
func (r *Result) Close() {
	if r.execution != nil {
		r.execution.close()
	}
}
