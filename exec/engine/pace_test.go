package engine

import (
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/types"
)

func eachBatch(t *testing.T, run *Run, sql string, column types.Type, visit func(types.Batch)) {
	t.Helper()
	rows, err := run.Start(t.Context(), sql, []types.Type{column})
	for err == nil {
		var batch types.Batch
		if batch, err = rows.Next(); err == nil {
			visit(batch)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
}

func TestSeriesReachesTheEndsOfBigint(t *testing.T) {
	e, err := Open(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	counting := make([]int64, 20_000)
	for i := range counting {
		counting[i] = int64(i)
	}
	for bounds, want := range map[[3]int64][]int64{
		{0, 19_999, 1}: counting, {0, 8191, 1}: counting[:8192], {0, 8192, 1}: counting[:8193],
		{1, 0, 1}: nil, {0, 1, -1}: nil, {5, 5, -3}: {5}, {9, 2, -3}: {9, 6, 3},
		{math.MinInt64, math.MaxInt64, math.MaxInt64}: {math.MinInt64, -1, math.MaxInt64 - 1},
		{math.MaxInt64, math.MinInt64, math.MinInt64}: {math.MaxInt64, -1},
	} {
		var got []int64
		run := e.NewRun()
		eachBatch(t, run, "FROM "+run.Series(types.Int8, bounds[0], bounds[1], bounds[2]), types.Of(types.Int8), func(batch types.Batch) {
			got = append(got, batch.Columns[0].(*array.Int64).Int64Values()...)
		})
		if run.Close(); !slices.Equal(got, want) {
			t.Errorf("%v gives %d values, from %v", bounds, len(got), got[:min(len(got), 5)])
		}
	}
}

func TestWideRowsComeFewAtATime(t *testing.T) {
	const limit, rows, width = 32 << 20, 600, 100_000
	e, err := Open(Options{MemoryLimit: limit, Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	text := types.Of(types.Text)
	for _, volatile := range []bool{false, true} {
		before, calls, given, most := allocated(), 0, 0, int64(0)
		run := e.NewRun()
		wide := run.Function(Function{Args: []types.Type{types.Of(types.Int8)}, Result: text, Volatile: volatile, Eval: func(args []types.Value) (types.Value, error) {
			calls++
			return types.NewString(strings.Repeat("x", width+int(args[0].Int()))), nil
		}}, []string{"c0"})
		eachBatch(t, run, "SELECT "+wide+" FROM "+run.Series(types.Int8, 0, 2*rows-1, 1)+" WHERE c0 % 2 = 0", text, func(batch types.Batch) {
			for row := range batch.Rows {
				if len(types.ValueAt(text, batch.Columns[0], row).Str()) != width+2*given {
					t.Fatalf("row %d is out of place", given)
				}
				given++
			}
			most = max(most, batch.Bytes(), allocated()-before)
		})
		if run.Close(); given != rows || volatile && calls != rows || most > limit/2 {
			t.Errorf("%d rows from %d calls took %d bytes at once", given, calls, most)
		}
	}
}

func TestCeilingCountsWhatDuckDBTakesAndGivesBack(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the ceiling")
	}
	before := allocated()
	e, err := Open(Options{})
	if err != nil {
		t.Fatal(err)
	}
	run, most := e.NewRun(), before
	sql := "SELECT string_agg(repeat('x', 10000 + c0), '' ORDER BY c0) FROM " + run.Series(types.Int8, 1, 1000, 1) + " GROUP BY c0 % 3 UNION ALL SELECT 'x' FROM range(100000)"
	eachBatch(t, run, sql, types.Of(types.Text), func(types.Batch) { most = max(most, allocated()) })
	run.Close()
	if e.Close(); most < before+3<<20 || allocated() != before {
		t.Errorf("from %d bytes up to %d, and back to %d", before, most, allocated())
	}
}
