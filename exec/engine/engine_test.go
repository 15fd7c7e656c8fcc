package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"go.uber.org/zap/zaptest"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	boolean = types.Of(types.Bool)
	integer = types.Of(types.Int4)
	bigint  = types.Of(types.Int8)
	text    = types.Of(types.Text)
)

func open(t testing.TB, options Options) *Engine {
	t.Helper()
	options.Logger = zaptest.NewLogger(t)
	e, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)
	return e
}

func newRun(t testing.TB, e *Engine) *Run {
	r := e.NewRun()
	t.Cleanup(r.Close)
	return r
}

// collect returns each row of a query as its values' text, joined by "|".
func collect(ctx context.Context, r *Run, sql string, columns ...types.Type) ([]string, error) {
	rows, err := r.Start(ctx, sql, columns)
	if err != nil {
		return nil, err
	}
	var lines []string
	for {
		batch, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return lines, err
		}
		for row := range batch.Rows {
			cells := make([]string, len(columns))
			for i, t := range columns {
				cells[i] = show(t, types.ValueAt(t, batch.Columns[i], row))
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
}

func show(t types.Type, v types.Value) string {
	if v.IsNull() {
		return "NULL"
	}
	return string(types.AppendText(nil, t, v, nil))
}

func expect(t *testing.T, r *Run, sql string, columns []types.Type, want ...string) {
	t.Helper()
	got, err := collect(t.Context(), r, sql, columns...)
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%.200s: got %.100q, %v; want %.100q", sql, got, err, want)
	}
}

func TestErrorsAreTranslated(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	for _, c := range [][2]string{
		{"2147483647 + 1", "22003 integer out of range"},
		{"32767::SMALLINT * 2::SMALLINT", "22003 smallint out of range"},
		{"-9223372036854775807 - 2", "22003 bigint out of range"},
		{"3000000000::INTEGER", "22003 integer out of range"},
		{"1e30::DOUBLE::BIGINT", "22003 bigint out of range"},
		{"99999.5::SMALLINT", "22003 smallint out of range"},
		{"1e300::DOUBLE::FLOAT", "22003 value out of range: overflow"},
		{"123.4::DECIMAL(3,1)", "22003 numeric field overflow"},
		{"1000::DECIMAL(3,1)", "22003 numeric field overflow"},
		{"repeat('9', 38)::DECIMAL(38,0) * 10", "22003 numeric field overflow"},
		{"-(range::INTEGER - 2147483647 - 1) FROM range(1)", "22003 integer out of range"},
		{"DATE '2000-01-01' + 2147483647", "22008 date out of range"},
		{"TIMESTAMP '294000-01-01' + INTERVAL 1000 YEAR", "22008 timestamp out of range"},
		{"(SELECT range FROM range(2))", "21000 more than one row returned by a subquery used as an expression"},
		{"1 LIMIT -1", "2201W LIMIT and OFFSET must not be negative"},
		{"ntile(0) OVER ()", "22014 argument of ntile must be greater than zero"},
		{"error('acidgate:22012:division by zero')", "22012 division by zero"},
		{"error('acidgate:22P02:a: 100%s\nb')", "22P02 a: 100%s\nb"},
		{"'acidgate:22012:x'::INTEGER", "22P02 invalid input syntax for type integer"},
		{"error('acidgate#99')", "22023 acidgate#99"},
		{"secret_column", "XX000 the query engine could not run the statement"},
		{"secret syntax error", "XX000 the query engine could not run the statement"},
	} {
		_, err := collect(t.Context(), r, "SELECT 1 FROM (SELECT "+c[0]+") t(x) WHERE x::VARCHAR <> ''", integer)
		if err == nil {
			t.Errorf("%s: no error", c[0])
		} else if got := fmt.Sprintf("%s %s", sqlerr.From(err).Code, err); got != c[1] {
			t.Errorf("%s: got %s; want %s", c[0], got, c[1])
		}
	}
}

// Between two reads, a thread of DuckDB's computes the next rows, and is the one that fails.
func TestLateErrorIsNeitherTheEndNorACancel(t *testing.T) {
	const good = 150
	e, batch := open(t, Options{Threads: 4}), batchOf(t, 2048, counting)
	corrupt := sqlerr.New(sqlerr.DataCorrupted, "bad file")
	failing := &memorySource{columns: []types.Type{bigint}, generate: func(_ context.Context, i int) (Chunk, error) {
		if i == good {
			return Chunk{}, corrupt
		}
		return Chunk{Batch: batch}, nil
	}}
	late := func(failure string) func(*Run) string {
		return func(*Run) string {
			return fmt.Sprintf("SELECT CASE WHEN range < %d THEN range ELSE %s END FROM range(400000)", good*batch.Rows, failure)
		}
	}
	for want, query := range map[sqlerr.Code]func(*Run) string{
		sqlerr.DivisionByZero:         late("error('acidgate:22012:late')"),
		sqlerr.NumericValueOutOfRange: late("range * 9223372036854775807"),
		sqlerr.DataCorrupted:          func(r *Run) string { return "SELECT c0 FROM " + r.Source(failing) },
	} {
		for range 20 {
			r := newRun(t, e)
			rows, err := r.Start(t.Context(), query(r), []types.Type{bigint})
			if err != nil {
				t.Fatalf("the result was not streamed: %v", err)
			}
			for err == nil {
				_, err = rows.Next()
			}
			if !sqlerr.Is(err, want) {
				t.Errorf("got %v, want SQLSTATE %s", err, want)
				break
			}
		}
	}
}

func TestLockedDown(t *testing.T) {
	r := newRun(t, open(t, Options{SpillDir: t.TempDir()}))
	file := filepath.Join(t.TempDir(), "file.csv")
	if err := os.WriteFile(file, []byte("a\nb\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, r, "SELECT current_setting('autoinstall_known_extensions') OR current_setting('autoload_known_extensions'), 7 / 2",
		[]types.Type{boolean, integer}, "f|3")
	for _, sql := range []string{"SELECT content FROM read_text('" + file + "')", "SET integer_division = false"} {
		if err := r.conn.execute(sql); err == nil {
			t.Errorf("%s was allowed", sql)
		}
	}
}

func TestResultTypesAreVerified(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	for sql, want := range map[string]types.Type{
		"SELECT 1":                 bigint,
		"SELECT 1, 2":              integer,
		"SELECT 1::DECIMAL(5,1)":   types.Decimal(5, 2),
		"SELECT [1]":               types.ArrayOf(text),
		"SELECT {f0: 1, f1: 2}":    types.StructOf(types.Field{Type: integer}),
		"SELECT MAP {'a': 'text'}": types.MapOf(text, integer),
	} {
		if _, err := collect(t.Context(), r, sql, want); !sqlerr.Is(err, sqlerr.InternalError) {
			t.Errorf("%s as %s: got %v", sql, want, err)
		}
	}
}

func TestCancelGivesTheCause(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	cause := sqlerr.New(sqlerr.QueryCanceled, "the cause")
	for range 20 {
		ctx, cancel := context.WithCancelCause(t.Context())
		go cancel(cause)
		if _, err := collect(ctx, r, "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1", bigint); !errors.Is(err, cause) {
			t.Fatalf("got %v", err)
		}
		expect(t, r, "SELECT 1", []types.Type{integer}, "1")
	}
}

// DuckDB calls a function of constants while it plans.
func TestCancelDoesNotWaitForPlanning(t *testing.T) {
	e := open(t, Options{})
	r, resume := newRun(t, e), make(chan struct{})
	defer close(resume)
	ctx, cancel := context.WithCancel(t.Context())
	call := r.Function(Function{Result: bigint, Eval: func([]types.Value) (types.Value, error) {
		cancel()
		<-resume
		return types.Null, nil
	}}, nil)
	_, err := collect(ctx, r, "SELECT "+call+strings.Repeat(" ", quicklyPlanned), bigint)
	if r.Close(); !sqlerr.Is(err, sqlerr.QueryCanceled) {
		t.Errorf("got %v", err)
	}
	expect(t, newRun(t, e), "SELECT 1", []types.Type{integer}, "1")
}

func TestARunThatWasStoppedWhilePlanningStartsAgain(t *testing.T) {
	r, resume := newRun(t, open(t, Options{})), make(chan struct{})
	ctx, cancel := context.WithCancel(t.Context())
	sql := "SELECT " + r.Function(Function{Result: bigint, Eval: func([]types.Value) (types.Value, error) {
		cancel()
		<-resume
		return types.NewInt(7), nil
	}}, nil) + strings.Repeat(" ", quicklyPlanned)
	if _, err := collect(ctx, r, sql, bigint); !sqlerr.Is(err, sqlerr.QueryCanceled) {
		t.Errorf("got %v", err)
	}
	r.Suspend()
	close(resume)
	expect(t, r, sql, []types.Type{bigint}, "7")
}

func TestMemoryLimit(t *testing.T) {
	const sort = "SELECT count(*) FROM (SELECT md5(range::VARCHAR) || repeat('x', 100) s FROM range(600000) ORDER BY s OFFSET 1)"
	_, err := collect(t.Context(), newRun(t, open(t, Options{MemoryLimit: 64 << 20, Threads: 1})), sort, bigint)
	if !sqlerr.Is(err, sqlerr.OutOfMemory) {
		t.Errorf("without a spill directory: got %v", err)
	}
	dir := t.TempDir()
	stale := filepath.Join(dir, spillPrefix+"7")
	if err := os.Mkdir(stale, 0o700); err != nil {
		t.Fatal(err)
	}
	expect(t, newRun(t, open(t, Options{MemoryLimit: 64 << 20, Threads: 1, SpillDir: dir})), sort, []types.Type{bigint}, "599999")
	if _, err := os.Stat(stale); err == nil {
		t.Error("old spill files were kept")
	}
}

func TestDeepStatements(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	nest := func(before, core, after string, depth int) string {
		return strings.Repeat(before, depth) + core + strings.Repeat(after, depth)
	}
	expect(t, r, "SELECT "+nest("CAST((", "range", " + 1) AS BIGINT)", 1000)+" FROM range(1)", []types.Type{bigint}, "1000")
	expect(t, r, nest("SELECT x FROM (", "SELECT 1 x", ")", 300), []types.Type{integer}, "1")
	_, err := collect(t.Context(), r, "SELECT "+nest("abs(", "1", ")", 2*maxExpressionDepth), integer)
	if !sqlerr.Is(err, sqlerr.StatementTooComplex) {
		t.Errorf("got %v", err)
	}
}

func TestFailedDatabaseIsReplaced(t *testing.T) {
	e := open(t, Options{})
	double := Function{Args: []types.Type{integer}, Result: integer, Eval: func(args []types.Value) (types.Value, error) {
		return types.NewInt(2 * args[0].Int()), nil
	}}
	old := newRun(t, e)
	call := old.Function(double, []string{"1"})

	db, conn, err := e.acquire(Place{})
	if err != nil {
		t.Fatal(err)
	}
	e.release(db, conn, false)

	fresh := newRun(t, e)
	expect(t, fresh, "SELECT "+fresh.Function(double, []string{"2"}), []types.Type{integer}, "4")
	if fresh.db == db {
		t.Error("the failed database is still in use")
	}
	expect(t, old, "SELECT "+call, []types.Type{integer}, "2")
}

func TestConcurrentRuns(t *testing.T) {
	e := open(t, Options{})
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			for i := range 20 {
				r, result := e.NewRun(), types.Decimal(10+i, 0)
				call := r.Function(Function{Result: result, Eval: func([]types.Value) (types.Value, error) {
					return types.ParseText(result, fmt.Sprint(worker), nil)
				}}, nil)
				if got, err := collect(t.Context(), r, "SELECT "+call, result); err != nil || got[0] != fmt.Sprint(worker) {
					t.Errorf("worker %d got %v, %v", worker, got, err)
				}
				r.Close()
			}
		})
	}
	wg.Wait()
}

func BenchmarkStatement(b *testing.B) {
	e := open(b, Options{})
	src := &memorySource{columns: []types.Type{bigint}, chunks: []Chunk{{Batch: batchOf(b, 10, counting)}}}
	for b.Loop() {
		r := e.NewRun()
		if _, err := collect(b.Context(), r, "SELECT c0 FROM "+r.Source(src)+" WHERE c0 = 5", bigint); err != nil {
			b.Fatal(err)
		}
		r.Close()
	}
}
