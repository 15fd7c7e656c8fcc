package orc

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"acidgate/storage/arena"
)

func TestMain(m *testing.M) {
	// A seed on the command line still wins, since that is parsed later.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// write writes rows in batches of random size, sometimes flushing between them.
func (g generator) write(t fataler, schema *Type, rows []any) ([]byte, *Writer) {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, schema, g.options(schema))
	check(t, err)
	root := arrayOf(schema, g.exact, rows)
	for start := 0; start < len(rows); {
		end := min(len(rows), start+g.IntN(pick(g, 3, 300, 3000)))
		check(t, w.Write(columnsOf(schema, root, start, end)))
		if start = end; g.IntN(10) == 0 {
			check(t, w.Flush())
		}
	}
	check(t, w.Close())
	return out.Bytes(), w
}

// lookedUp returns the strings of a dictionary array.
func lookedUp(d *array.Dictionary) arrow.Array {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	for i := range d.Len() {
		if d.IsNull(i) {
			b.AppendNull()
		} else {
			b.Append(d.Dictionary().(*array.String).Value(d.GetValueIndex(i)))
		}
	}
	return b.NewArray()
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(rapid.Uint64().Draw(t, "seed"))
		g.exact = g.IntN(4) == 0
		schema := g.typeOf(pick(g, Struct, Struct, Kind(g.IntN(int(Geometry)))), 2)
		rows := g.rows(schema, rapid.SampledFrom([]int{2500, 600, 20, 1, 0}).Draw(t, "rows"))
		content, w := g.write(t, schema, rows)

		f := open(t, content)
		if f.Schema.String() != schema.String() || f.Rows != int64(len(rows)) || w.Size() != int64(len(content)) {
			t.Fatalf("read %d rows of %s in %d bytes; wrote %d of %s in %d", f.Rows, f.Schema, len(content), len(rows), schema, w.Size())
		}
		if fmt.Sprint(f.Statistics) != fmt.Sprint(w.Statistics()) {
			t.Fatalf("statistics %v, but the writer says %v", f.Statistics, w.Statistics())
		}
		sameValues(t, "whole file", f.values(t, 0, g.exact), rows)

		want := project(schema, rows, map[int][]any{})
		ids := slices.Sorted(maps.Keys(want))
		for i, info := range f.Stripes {
			if end := w.StripeEnds()[i]; end != info.FirstRow+info.Rows {
				t.Fatalf("stripe %d is %+v, but the writer says it ends at %d", i, info, end)
			}
			stripe := f.stripe(t, i)
			memory := new(arena.Arena)
			for range 8 {
				s := Selection{First: g.IntN(info.Groups), Columns: []int{pick(g, ids...), pick(g, ids...)}, ExactTimestamps: g.exact}
				s.End = s.First + g.IntN(info.Groups-s.First+1)
				if memory.Reset(); g.IntN(3) > 0 {
					block := arena.Borrow[uint64](memory, memory.Size()/8)
					for i := range block {
						block[i] = 0xdeadbeefdeadbeef
					}
					memory.Reset()
					s.Memory, s.Indexed = memory, s.Columns[:g.IntN(3)]
				}
				first, n := f.GroupRows(i, s.First, s.End)
				if n > 0 && g.IntN(2) > 0 {
					s.Skip = g.IntN(int(n))
					s.Rows = 1 + g.IntN(int(n)-s.Skip)
					first, n = first+int64(s.Skip), int64(s.Rows)
				} else {
					for row, share := uint32(0), pick(g, 1, 5, 9, 300); row < uint32(n); row++ {
						if g.IntN(share) == 0 {
							s.Only = append(s.Only, row)
						}
					}
				}
				needed := func(values []any) (some []any) {
					for _, row := range s.Only {
						some = append(some, values[row])
					}
					if s.Only == nil {
						return values
					}
					return some
				}
				arrays, err := stripe.Read(f.r, s)
				check(t, err)
				for j, id := range s.Columns {
					if d, ok := arrays[j].(*array.Dictionary); ok && slices.Contains(s.Indexed, id) {
						arrays[j] = lookedUp(d)
					}
					if layout := f.columns[id].Arrow(g.exact); !arrow.TypeEqual(arrays[j].DataType(), layout) {
						t.Fatalf("column %d is %s, want %s", id, arrays[j].DataType(), layout)
					}
					sameValues(t, fmt.Sprintf("stripe %d, %+v", i, s), needed(valuesOf(f.columns[id], arrays[j])), needed(want[id][first:first+n]))
				}
			}
		}
		for i := 0; i < 4 && len(rows) > 0 && !g.exact; i++ {
			id := pick(g, ids...)
			f.checkPruning(t, id, want[id], pick(g, want[id]...))
			f.checkPruning(t, id, want[id], g.fresh(f.columns[id])())
		}
	})
}

func TestEveryValueIsFoundByEquality(t *testing.T) {
	g := newGenerator(3)
	for k := range Geometry {
		if k.isNested() {
			continue
		}
		schema := g.typeOf(k, 0)
		next := g.fresh(schema)
		values := make([]any, 40)
		for i := range values {
			values[i] = next()
		}
		f := open(t, writeRows(t, schema, WriterOptions{Stride: 2, BloomColumns: []int{0}}, values))
		for _, v := range values {
			f.checkPruning(t, 0, values, v)
		}
	}
}

func TestSchemaAndMetadataRoundTrip(t *testing.T) {
	schema := structOf(&Type{Kind: Varchar, MaxLength: 5, Attributes: map[string]string{"id": "7", "é": ""}}, structOf())
	var out bytes.Buffer
	w, err := NewWriter(&out, schema, WriterOptions{Compression: Zlib})
	check(t, err)
	metadata := map[string][]byte{"empty": {}, "large": make([]byte, 400_000)}
	for g, i := newGenerator(1), 0; i < 100_000; i++ {
		metadata["large"][i] = byte(g.Uint32())
	}
	for key, value := range metadata {
		w.SetMetadata(key, value)
	}
	check(t, w.Close())
	f := open(t, out.Bytes())
	if !reflect.DeepEqual(f.Metadata, metadata) || !reflect.DeepEqual(f.Schema.Children[0].Attributes, schema.Children[0].Attributes) {
		t.Errorf("metadata or attributes differ: %v", f.Schema.Children[0].Attributes)
	}
	if got := f.Schema.String(); got != "struct<c0:varchar(5),c1:struct<>>" || f.MemorySize() < 400_000 {
		t.Errorf("schema %s in %d bytes", got, f.MemorySize())
	}
}
