// Package loader sends files to a running server, as a client of its protocol.
// All of them, and any table that is made for them, are one transaction.
package loader

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/exec/copyio"
	"acidgate/exec/load"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// ErrOutcomeUnknown says that the server's answer to COMMIT never came.
var ErrOutcomeUnknown = errors.New("the connection ended during the commit, so either all the rows were loaded or none; look before loading again")

// Job is one load.
type Job struct {
	// Table is as a query would name it.
	Table   string
	Files   []*load.File
	Options *load.Options
	// Create is nil if the table exists.
	Create *Layout
	// Progress is told how much is done, from 0 to 1.
	Progress func(float64)
}

// Result is what a load has committed.
type Result struct {
	Rows int64
	// Created is the statement that made the table, if one did.
	Created string
}

// surveyShare is about how much of a load's time goes to inferring a table.
const surveyShare = 0.4

type run struct {
	Job
	conn *pgconn.PgConn
	// name is the table's, quoted.
	name string
	// before holds, for each file, the size of those before it; and then of all.
	before []int64
}

// Run loads the files. After any error but ErrOutcomeUnknown, closing the
// connection leaves the server as it was.
func Run(ctx context.Context, conn *pgconn.PgConn, job Job) (result Result, err error) {
	r := &run{Job: job, conn: conn, before: []int64{0}}
	if r.name, err = quotedTable(job.Table); err != nil {
		return result, err
	}
	for i, file := range job.Files {
		r.before = append(r.before, r.before[i]+file.Size+1)
	}
	// The lock keeps the columns as they are read here.
	prepare, surveyed := "LOCK TABLE "+r.name+" IN ROW EXCLUSIVE MODE", 0.0
	if job.Create != nil {
		if result.Created, err = r.design(ctx); err != nil {
			return result, err
		}
		prepare, surveyed = result.Created, surveyShare
	}
	if _, err = r.query(ctx, "BEGIN; "+prepare); hasCode(err, sqlerr.UndefinedTable) {
		return result, sqlerr.New(sqlerr.UndefinedTable, "table %s does not exist", r.name).WithHint("Use --create to make it from the files.")
	} else if err != nil {
		return result, err
	}
	target, err := r.target(ctx)
	if err != nil {
		return result, err
	}
	for i, file := range job.Files {
		rows, err := r.copyFile(ctx, file, target, func(done float64) { r.Progress(surveyed + (1-surveyed)*r.share(i, done)) })
		if err != nil {
			return result, err
		}
		result.Rows += rows
	}
	if err := ctx.Err(); err != nil {
		return result, err
	}
	// An interrupt must not leave the outcome in doubt.
	_, err = r.query(context.WithoutCancel(ctx), "COMMIT")
	if e, refused := errors.AsType[*pgconn.PgError](err); err != nil && (!refused || e.Severity != "ERROR") {
		return result, fmt.Errorf("%w (%s)", ErrOutcomeUnknown, err.Error())
	}
	return result, err
}

func (r *run) share(file int, done float64) float64 {
	return (float64(r.before[file]) + done*float64(r.before[file+1]-r.before[file])) / float64(r.before[len(r.Files)])
}

// query returns the rows of the last statement.
func (r *run) query(ctx context.Context, statements string) ([][][]byte, error) {
	results, err := r.conn.Exec(ctx, statements).ReadAll()
	if err != nil {
		return nil, err
	}
	return results[len(results)-1].Rows, nil
}

func hasCode(err error, code sqlerr.Code) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == string(code)
}

func (r *run) copyFile(ctx context.Context, file *load.File, target *load.Target, report func(float64)) (int64, error) {
	reader, err := load.Open(ctx, file, target, r.Options)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	first, err := reader.Next()
	if errors.Is(err, io.EOF) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	var fields []types.Field
	var names []string
	for _, place := range reader.Places {
		fields, names = append(fields, target.Columns[place]), append(names, sql.QuoteName(target.Columns[place].Name))
	}
	statement := fmt.Sprintf("COPY %s (%s) FROM STDIN", r.name, strings.Join(names, ", "))
	// The binary form is quicker, but pads arrays of arrays.
	if !slices.ContainsFunc(fields, func(f types.Field) bool { return f.Type.IsNested() }) {
		statement += " (FORMAT binary)"
	}
	parsed, err := sql.Parse(statement)
	if err != nil {
		return 0, err
	}
	format, err := copyio.ParseOptions(parsed[0].(*sql.Copy).Options, true)
	if err != nil {
		return 0, err
	}

	in, out := io.Pipe()
	sent := make(chan error, 1)
	go func() {
		buffer := bufio.NewWriterSize(out, 256<<10)
		err := send(copyio.NewWriter(buffer, fields, format, nil), first, reader, report)
		if err == nil {
			err = buffer.Flush()
		}
		out.CloseWithError(err)
		sent <- err
	}()
	tag, err := r.conn.CopyFrom(ctx, in, statement)
	in.Close()
	if own := <-sent; own != nil && !errors.Is(own, io.ErrClosedPipe) {
		return 0, own
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		if m := copyLine.FindStringSubmatch(e.Where); m != nil {
			row, _ := strconv.ParseInt(m[1], 10, 64)
			e.Message = reader.Locate(row) + ": " + e.Message
		} else {
			e.Message = file.Name + ": " + e.Message
		}
	}
	return tag.RowsAffected(), err
}

var copyLine = regexp.MustCompile(`^COPY .*?, line (\d+)`)

func send(w *copyio.Writer, batch types.Batch, reader *load.Reader, report func(float64)) (err error) {
	for ; err == nil; batch, err = reader.Next() {
		if err := w.Write(batch); err != nil {
			return err
		}
		report(reader.Done())
	}
	if errors.Is(err, io.EOF) {
		return w.Close()
	}
	return err
}
