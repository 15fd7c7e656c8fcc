package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

type readerFunc func(context.Context) (Chunk, error)

func (f readerFunc) Next(ctx context.Context) (Chunk, error) { return f(ctx) }

// memorySource serves chunks, or whatever generate makes of a chunk's number.
type memorySource struct {
	columns  []types.Type
	chunks   []Chunk
	generate func(ctx context.Context, i int) (Chunk, error)
	rows     int64
	opened   [][]int
}

func (s *memorySource) Columns() []types.Type { return s.columns }

func (s *memorySource) Rows() int64 { return s.rows }

func (s *memorySource) Open(columns []int) (Reader, error) {
	s.opened = append(s.opened, columns)
	var next atomic.Int64
	return readerFunc(func(ctx context.Context) (whole Chunk, err error) {
		switch i := int(next.Add(1) - 1); {
		case s.generate != nil:
			if whole, err = s.generate(ctx, i); err != nil {
				return whole, err
			}
		case i < len(s.chunks):
			whole = s.chunks[i]
		default:
			return whole, io.EOF
		}
		chunk := Chunk{Batch: types.Batch{Rows: whole.Rows}, Keep: whole.Keep}
		for _, c := range columns {
			chunk.Columns = append(chunk.Columns, whole.Columns[c])
		}
		return chunk, nil
	}), nil
}

type column struct {
	t     types.Type
	value func(row int) types.Value
}

var counting = column{bigint, func(row int) types.Value { return types.NewInt(int64(row)) }}

func batchOf(t testing.TB, rows int, columns ...column) types.Batch {
	batch := types.Batch{Rows: rows}
	for _, c := range columns {
		b := types.NewBuilder(c.t)
		for row := range rows {
			if err := b.Append(c.value(row)); err != nil {
				t.Error(err)
			}
		}
		batch.Columns = append(batch.Columns, b.Finish())
	}
	return batch
}

var (
	pair     = types.StructOf(types.Field{Name: "a", Type: types.Decimal(4, 1)}, types.Field{Name: "b", Type: text})
	allTypes = []types.Type{
		boolean, types.Of(types.Int1), types.Of(types.Int2), integer, bigint, types.Of(types.Float4), types.Of(types.Float8),
		types.Decimal(4, 2), types.Decimal(9, 0), types.Decimal(18, 4), types.Decimal(38, 10), text, types.Of(types.Bytea),
		types.Of(types.Date), types.Of(types.Time), types.Of(types.Timestamp), types.Of(types.Interval),
		types.ArrayOf(boolean), types.ArrayOf(text), types.ArrayOf(pair), types.MapOf(integer, types.ArrayOf(text)), pair,
		types.StructOf(types.Field{Name: "p", Type: pair}, types.Field{Name: "l", Type: types.ArrayOf(bigint)}),
	}
)

func randomValue(rng *rand.Rand, t types.Type) types.Value {
	if rng.IntN(6) == 0 {
		return types.Null
	}
	n := rng.Int64N(250) - 125
	var parts []types.Value
	switch t.Kind {
	case types.Bool:
		return types.NewBool(n > 0)
	case types.Float4, types.Float8:
		return types.NewFloat(float64(n) / 4)
	case types.Numeric:
		return types.NewDecimal(decimal128.FromI64(n).IncreaseScaleBy(int32(t.Precision-3)), int(t.Scale))
	case types.Text, types.Bytea:
		return types.NewString("the quick brown fox jumps over the lazy dog"[rng.IntN(10):][:rng.IntN(30)])
	case types.Time:
		return types.NewInt(n * n)
	case types.Interval:
		return types.NewInterval(types.Span{Months: int32(n), Days: int32(-2 * n), Micros: n << 30})
	case types.Array:
		for range rng.IntN(6) {
			parts = append(parts, randomValue(rng, *t.Elem))
		}
	case types.Map:
		for key := range rng.Int64N(4) {
			parts = append(parts, types.NewInt(key), randomValue(rng, *t.Elem))
		}
	case types.Struct:
		for _, f := range t.Fields {
			parts = append(parts, randomValue(rng, f.Type))
		}
	default:
		return types.NewInt(n)
	}
	return types.NewList(parts)
}

// Every layout survives the way in and out, and through a function, from
// sliced arrays with and without a selection.
func TestRoundTrip(t *testing.T) {
	e, rng := open(t, Options{}), rand.New(rand.NewPCG(1, 2))
	for _, typ := range allTypes {
		t.Run(typ.String(), func(t *testing.T) {
			src := &memorySource{columns: []types.Type{typ}}
			var want []string
			for _, shape := range []struct {
				skip, rows int
				selective  bool
			}{{0, 2500, false}, {3, 2500, false}, {5, 0, false}, {11, 3500, true}, {0, 0, true}, {8, 1, false}} {
				values := make([]types.Value, shape.skip+shape.rows)
				for i := range values {
					values[i] = randomValue(rng, typ)
				}
				whole := batchOf(t, len(values), column{typ, func(row int) types.Value { return values[row] }})
				sliced := array.NewSlice(whole.Columns[0], int64(shape.skip), int64(len(values)))
				chunk := Chunk{Batch: types.Batch{Columns: []arrow.Array{sliced}, Rows: shape.rows}}
				for i, v := range values[shape.skip:] {
					if shape.selective {
						if rng.IntN(4) == 0 {
							continue
						}
						chunk.Keep = append(chunk.Keep, uint32(i))
					}
					want = append(want, show(typ, v))
				}
				src.chunks = append(src.chunks, chunk)
			}
			r := newRun(t, e)
			from := r.Source(src)
			expect(t, r, "SELECT c0 FROM "+from, src.columns, want...)
			same := Function{Args: src.columns, Result: typ, Eval: func(args []types.Value) (types.Value, error) { return args[0], nil }}
			expect(t, r, "SELECT "+r.Function(same, []string{"c0"})+" FROM "+from, src.columns, want...)
		})
	}
}

// A round trip cannot tell if both ways are wrong alike, so DuckDB's own
// literals judge the way in.
func TestValuesMeanTheSameToDuckDB(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	for _, c := range []struct {
		t             types.Type
		text, literal string
	}{
		{types.Decimal(4, 2), "-12.34", "-12.34"},
		{types.Decimal(38, 2), "-123456789012345678901234.56", "-123456789012345678901234.56"},
		{text, "twelve bytes", "'twelve bytes'"},
		{text, "thirteen bytes", "'thirteen bytes'"},
		{text, "a", "'a'"},
		{types.Of(types.Date), "1969-07-20", "DATE '1969-07-20'"},
		{types.Of(types.Date), "-infinity", "DATE '-infinity'"},
		{types.Of(types.Timestamp), "infinity", "TIMESTAMP 'infinity'"},
		{types.Of(types.Time), "01:02:03.5", "TIME '01:02:03.5'"},
		{types.Of(types.Interval), "1 mon 2 days 00:00:03", "INTERVAL '1 month 2 days 3 seconds'"},
		{types.ArrayOf(integer), "{1,NULL}", "[1, NULL]"},
	} {
		v, err := types.ParseText(c.t, c.text, nil)
		if err != nil {
			t.Fatal(err)
		}
		batch := batchOf(t, 30, column{c.t, func(int) types.Value { return v }})
		from := r.Source(&memorySource{columns: []types.Type{c.t}, chunks: []Chunk{{Batch: batch}}})
		expect(t, r, "SELECT count(*) FROM "+from+" WHERE c0 = "+c.literal, []types.Type{bigint}, "30")
	}
}

func TestOnlyNeededColumnsAreRead(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	src := &memorySource{columns: []types.Type{bigint, bigint, bigint}, chunks: []Chunk{{Batch: batchOf(t, 5, counting, counting, counting)}}}
	from := r.Source(src)
	// The optimizer, which drops the columns, must come back after a statement too deep for it.
	expect(t, r, "SELECT "+strings.Repeat("(", 500)+"1"+strings.Repeat(")", 500), []types.Type{integer}, "1")
	expect(t, r, "SELECT count(*) FROM "+from+" t", []types.Type{bigint}, "5")
	expect(t, r, "SELECT max(c2) FROM "+from+" t", []types.Type{bigint}, "4")
	if got := fmt.Sprint(src.opened); got != "[[] [2]]" {
		t.Errorf("opened %s", got)
	}
	none := &memorySource{chunks: []Chunk{{Batch: types.Batch{Rows: 3}}}}
	expect(t, r, "SELECT count(*) FROM "+r.Source(none)+" t", []types.Type{bigint}, "3")
}

// An operator that kept a pointer to a string past the next call of the scan
// would see it overwritten here.
func TestStringsNeedOutliveOnlyOneCall(t *testing.T) {
	const chunks, rows = 40, 100
	name := func(i int) string { return fmt.Sprintf("a string that is too long to inline %05d", i) }
	for _, query := range []string{
		"SELECT c0 FROM $t",
		"SELECT c0 FROM $t WHERE hash(c0) % 50 = 0",
		"SELECT c0 FROM $t ORDER BY c0 DESC",
		"SELECT c0 FROM $t ORDER BY c0 LIMIT 150",
		"SELECT c0 FROM $t LIMIT 500 OFFSET 50",
		"SELECT DISTINCT c0 FROM $t",
		"SELECT min(c0) || max(c0) || first(c0) || mode(c0 ORDER BY c0) || quantile_disc(c0, 0.5) || list(c0)[7] FROM $t",
		"SELECT concat(lag(c0, 3) OVER (), lead(c0, 3) OVER (), first_value(c0) OVER ()) FROM $t",
		"SELECT max(c0) OVER (ROWS UNBOUNDED PRECEDING) FROM $t",
		"SELECT a.c0 || b.c0 FROM $t a JOIN $t b ON a.c0 = b.c0 AND hash(a.c0) % 50 = 0",
		"SELECT a.c0 || b.c0 FROM $t a LEFT JOIN (FROM $t LIMIT 2) b ON a.c0 < b.c0",
		"SELECT unnest([c0, c0]) FROM $t, range(2)",
		"WITH m AS MATERIALIZED (FROM $t) SELECT (SELECT max(b.c0) FROM m b WHERE b.c0 = a.c0) FROM m a",
	} {
		r := newRun(t, open(t, Options{Threads: 1}))
		sql := query
		for strings.Contains(sql, "$t") {
			var last []byte
			sql = strings.Replace(sql, "$t", r.Source(&memorySource{columns: []types.Type{text}, generate: func(_ context.Context, i int) (Chunk, error) {
				clear(last)
				if i >= chunks {
					return Chunk{}, io.EOF
				}
				batch := batchOf(t, rows, column{text, func(row int) types.Value { return types.NewString(name(i*rows + row)) }})
				last = buffer(batch.Columns[0].Data(), 2)
				return Chunk{Batch: batch}, nil
			}}), 1)
		}
		own := fmt.Sprintf("(SELECT printf('%s%%05d', range) c0 FROM range(%d))", strings.TrimRight(name(0), "0"), chunks*rows)
		got, err := collect(t.Context(), r, sql, text)
		want, ownErr := collect(t.Context(), r, strings.ReplaceAll(query, "$t", own), text)
		slices.Sort(got)
		slices.Sort(want)
		if err != nil || ownErr != nil || len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: got %d rows, %v; want %d, %v", query, len(got), err, len(want), ownErr)
		}
	}
}

func TestLargeSourceIsReadInParallel(t *testing.T) {
	r := newRun(t, open(t, Options{Threads: 2}))
	batch, second := batchOf(t, 1000, counting), make(chan struct{})
	src := &memorySource{columns: []types.Type{bigint}, rows: 1 << 20, generate: func(_ context.Context, i int) (Chunk, error) {
		switch {
		case i == 0:
			<-second
		case i == 1:
			close(second)
		case i >= 100:
			return Chunk{}, io.EOF
		}
		return Chunk{Batch: batch}, nil
	}}
	expect(t, r, "SELECT sum(c0)::BIGINT FROM "+r.Source(src), []types.Type{bigint}, "49950000")
}

func TestCloseWaitsForReaders(t *testing.T) {
	e, batch := open(t, Options{Threads: 4}), batchOf(t, 2048, counting)
	var closed atomic.Bool
	for range 20 {
		r := e.NewRun()
		closed.Store(false)
		src := &memorySource{columns: []types.Type{bigint}, rows: 1 << 30, generate: func(context.Context, int) (Chunk, error) {
			runtime.Gosched()
			if closed.Load() {
				t.Error("read after Close")
			}
			return Chunk{Batch: batch}, nil
		}}
		rows, err := r.Start(t.Context(), "SELECT c0 FROM "+r.Source(src), src.columns)
		if err == nil {
			_, err = rows.Next()
		}
		if err != nil {
			t.Fatal(err)
		}
		r.Close()
		closed.Store(true)
		runtime.Gosched()
	}
}

func TestSourceFailures(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	run := func(generate func(context.Context, int) (Chunk, error)) error {
		_, err := collect(t.Context(), r, "SELECT c0 FROM "+r.Source(&memorySource{columns: []types.Type{text}, generate: generate}), text)
		return err
	}
	corrupt := sqlerr.New(sqlerr.DataCorrupted, "bad file")
	if err := run(func(context.Context, int) (Chunk, error) { return Chunk{}, corrupt }); !errors.Is(err, corrupt) {
		t.Errorf("an error came back as %v", err)
	}
	if err := run(func(context.Context, int) (Chunk, error) { panic("oops") }); !sqlerr.Is(err, sqlerr.InternalError) {
		t.Errorf("a panic came back as %v", err)
	}
	if err := run(func(context.Context, int) (Chunk, error) { return Chunk{Batch: batchOf(t, 3, counting)}, nil }); !sqlerr.Is(err, sqlerr.InternalError) {
		t.Errorf("an array of the wrong type came back as %v", err)
	}
}

// BenchmarkFeed aggregates columns shaped like TPC-H's, with little work beside the feed.
func BenchmarkFeed(b *testing.B) {
	const chunks, rows = 100, 10000
	price := column{types.Decimal(15, 2), func(row int) types.Value { return types.NewDecimal(decimal128.FromI64(int64(row)), 2) }}
	flag := column{text, func(row int) types.Value { return types.NewString("ANR"[row%3:][:1]) }}
	comment := column{text, func(row int) types.Value { return types.NewString(fmt.Sprint("a comment of some length ", row)) }}
	e := open(b, Options{Threads: 1})
	for name, c := range map[string]column{"decimal": price, "short string": flag, "long string": comment} {
		src := &memorySource{columns: []types.Type{c.t}, chunks: slices.Repeat([]Chunk{{Batch: batchOf(b, rows, c)}}, chunks)}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r := e.NewRun()
				if _, err := collect(b.Context(), r, "SELECT count(c0) FROM "+r.Source(src), bigint); err != nil {
					b.Fatal(err)
				}
				r.Close()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*chunks*rows), "ns/value")
		})
	}
}

// Neither of the source's two chunks comes until both have been asked for.
func TestAnyOrderReadsInParallel(t *testing.T) {
	r, met := newRun(t, open(t, Options{Threads: 2})), make(chan struct{})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	src := &memorySource{columns: []types.Type{bigint}, rows: 2 * RowsPerThread, generate: func(ctx context.Context, i int) (Chunk, error) {
		if i > 1 {
			return Chunk{}, io.EOF
		}
		select {
		case met <- struct{}{}:
		case <-met:
		case <-ctx.Done():
			return Chunk{}, ctx.Err()
		}
		return Chunk{Batch: batchOf(t, 4, counting).Slice(2*i, 2*i+2)}, nil
	}}
	r.AllowAnyOrder()
	got, err := collect(ctx, r, "SELECT c0 FROM "+r.Source(src)+" WHERE c0 <> 2", bigint)
	if slices.Sort(got); err != nil || !slices.Equal(got, []string{"0", "1", "3"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
