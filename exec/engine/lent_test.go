package engine

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/sql/types"
)

// lendingSource has strings that it overwrites as soon as the engine is done with them.
type lendingSource struct {
	t *testing.T
	// plain has it give every chunk as a String, and leave it alone.
	plain    bool
	returned atomic.Int64
}

func (*lendingSource) Columns() []types.Type { return []types.Type{text} }

func (*lendingSource) Rows() int64 { return 1 }

func (s *lendingSource) Open([]int) (Reader, error) {
	rng, left := rand.New(rand.NewPCG(1, 2)), 12
	words := []string{"", "twelve bytes", "thirteen byte", "a", "a string that is a good deal longer"}
	return readerFunc(func(context.Context) (Chunk, error) {
		if left--; left < 0 {
			return Chunk{}, io.EOF
		}
		const skip = 3
		rows := []int{10, 40, 2500}[rng.IntN(3)]
		indices := array.NewUint8Builder(memory.DefaultAllocator)
		values := batchOf(s.t, skip+rows, column{text, func(int) types.Value {
			i := rng.IntN(len(words) + 1)
			if i == len(words) {
				indices.AppendNull()
				return types.Null
			}
			indices.Append(uint8(i))
			return types.NewString(words[i])
		}}).Columns[0]
		strings := values
		if !s.plain && left%2 == 0 {
			strings = batchOf(s.t, len(words), column{text, func(i int) types.Value { return types.NewString(words[i]) }}).Columns[0]
			values = array.NewDictionaryArray(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: strings.DataType()}, indices.NewArray(), strings)
		}
		chunk := Chunk{Batch: types.Batch{Columns: []arrow.Array{array.NewSlice(values, skip, int64(skip+rows))}, Rows: rows}}
		for row := 0; left%3 == 0 && row < rows; row += 1 + rng.IntN(3) {
			chunk.Keep = append(chunk.Keep, uint32(row))
		}
		if !s.plain {
			chunk.Done = func() {
				clear(buffer(strings.Data(), 2))
				s.returned.Add(1)
			}
		}
		return chunk, nil
	}), nil
}

func TestNothingReadsAChunkThatIsDone(t *testing.T) {
	r, lending := newRun(t, open(t, Options{})), &lendingSource{t: t}
	lent, plain := r.Source(lending), r.Source(&lendingSource{t: t, plain: true})
	for _, query := range []string{
		"SELECT c0 FROM %[1]s",
		"SELECT c0 FROM %[1]s WHERE length(c0) > 12",
		"SELECT c0 FROM %[1]s ORDER BY c0 DESC LIMIT 5000",
		"SELECT c0 || count(*) FROM %[1]s GROUP BY c0 ORDER BY 1",
		"SELECT max(c0) || first(c0 ORDER BY length(c0) DESC NULLS LAST) FROM %[1]s",
		"SELECT lag(c0, 30) OVER () FROM %[1]s",
		"SELECT lead(c0, 30) OVER () FROM %[1]s",
		"SELECT first_value(c0) OVER () FROM %[1]s WHERE length(c0) > 12",
		"SELECT a.c0 FROM %[1]s a JOIN (SELECT DISTINCT c0 FROM %[1]s) b USING (c0) ORDER BY 1",
		"WITH w AS MATERIALIZED (SELECT c0 FROM %[1]s) SELECT c0 FROM w",
	} {
		want, err := collect(t.Context(), r, fmt.Sprintf(query, plain), text)
		if err != nil || len(want) == 0 {
			t.Fatalf("%s: %d rows, %v", query, len(want), err)
		}
		if got, err := collect(t.Context(), r, fmt.Sprintf(query, lent), text); err != nil || !slices.Equal(got, want) || lending.returned.Swap(0) == 0 {
			t.Errorf("%s: got %.10q, %v", query, got[:min(len(got), 20)], err)
		}
	}
}

func TestNarrowerIntegersAreWidened(t *testing.T) {
	r := newRun(t, open(t, Options{}))
	for _, kind := range []types.Kind{types.Int1, types.Int2, types.Int4} {
		values := batchOf(t, 120, column{types.Of(kind), func(row int) types.Value { return types.NewInt(int64(row - 60)) }}).Slice(1, 120)
		var want []string
		for v := -59; v < 60; v++ {
			want = append(want, fmt.Sprint(v))
		}
		chunks := []Chunk{{Batch: values}, {Batch: values, Keep: []uint32{0, 2, 59, 60, 117, 118}}}
		want = append(want, "-59", "-57", "0", "1", "58", "59")
		for _, typ := range []types.Type{bigint, types.Decimal(4, 0), types.Decimal(9, 0), types.Decimal(18, 0)} {
			src := &memorySource{columns: []types.Type{typ}, chunks: chunks}
			expect(t, r, "SELECT c0 FROM "+r.Source(src), src.columns, want...)
		}
	}
}
