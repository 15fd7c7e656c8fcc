package table

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/write"
	"acidgate/sql/types"
	"acidgate/storage"
)

const null = `\N`

// The bounds of a chunk, and the fewest files that are read as one.
const chunkRows, chunkBytes, bundleFiles = 128 << 10, 32 << 20, 8

var background = context.Background()

// tester is what testing.TB and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func typeNamed(name string) types.Type {
	special := map[string]types.Type{
		"float": types.Of(types.Float4), "map": types.MapOf(types.Of(types.Text), types.Of(types.Int8)),
		"struct": types.StructOf(types.Field{Name: "a", Type: types.Of(types.Int4)}, types.Field{Name: "b", Type: types.Of(types.Text)}),
	}
	if t, ok := special[name]; ok {
		return t
	}
	var modifiers []int
	name, rest, sized := strings.Cut(name, "(")
	if sized {
		check(json.Unmarshal([]byte("["+strings.TrimSuffix(rest, ")")+"]"), &modifiers))
	}
	return types.ForColumn(must(types.Named(name, modifiers)))
}

// define makes a table from "name type, ...". It is bucketed by its first column.
func define(columns string, partitionColumns, buckets int) *catalog.Table {
	t := &catalog.Table{ID: 1, Name: "t", Transactional: true, PartitionColumns: partitionColumns}
	for i, column := range strings.Split(columns, ", ") {
		name, kind, _ := strings.Cut(column, " ")
		t.Columns = append(t.Columns, catalog.Column{ID: catalog.ColumnID(i + 1), Name: name, Type: typeNamed(kind)})
	}
	if buckets > 0 {
		t.Bucketing = &catalog.Bucketing{Columns: []catalog.ColumnID{1}, Count: buckets, Version: 2}
	}
	return t
}

func value(t types.Type, text string) types.Value {
	if text == null {
		return types.Null
	}
	return must(types.ParseText(t, text, time.UTC))
}

// batchOf parses rows whose values are joined by "|".
func batchOf(t *catalog.Table, rows ...string) types.Batch {
	batch := types.Batch{Rows: len(rows)}
	for c, column := range t.Columns {
		b := types.NewBuilder(column.Type)
		for _, row := range rows {
			check(b.Append(value(column.Type, strings.Split(row, "|")[c])))
		}
		batch.Columns = append(batch.Columns, b.Finish())
	}
	return batch
}

func filter(t *catalog.Table, c int, op catalog.FilterOp, texts ...string) catalog.Filter {
	f := catalog.Filter{Column: c, Op: op}
	for _, text := range texts {
		f.Values = append(f.Values, value(t.Columns[c].Type, text))
	}
	return f
}

func textOf(t types.Type, v types.Value) string {
	if v.IsNull() {
		return null
	}
	return string(types.AppendText(nil, t, v, time.UTC))
}

// read returns a scan's rows as batchOf takes them, and their identities.
func read(spec scan.Spec) (rows []string, ids []manifest.RowID, err error) {
	scan, err := scan.New(spec)
	if err != nil {
		return nil, nil, err
	}
	columns := []int{catalog.ColPartition, catalog.ColWriteID, catalog.ColBucket, catalog.ColRowID}
	for c := range spec.Table.Columns {
		columns = append(columns, c)
	}
	for reader := scan.Open(columns); ; {
		chunk, err := reader.Next(background)
		if errors.Is(err, io.EOF) {
			return rows, ids, nil
		} else if err != nil {
			return nil, nil, err
		}
		batch := chunk.Kept()
		for i := range batch.Rows {
			ids = slices.AppendSeq(ids, manifest.RowSetOf(batch.Slice(i, i+1)).All())
			var texts []string
			for c, column := range spec.Table.Columns {
				texts = append(texts, textOf(column.Type, types.ValueAt(column.Type, batch.Columns[4+c], i)))
			}
			rows = append(rows, strings.Join(texts, "|"))
		}
	}
}

func rowsOf(spec scan.Spec) []string {
	rows, _, err := read(spec)
	check(err)
	return rows
}

func specOf(t *catalog.Table, store storage.Store, files []*manifest.File, filters ...catalog.Filter) scan.Spec {
	return scan.Spec{Table: t, Store: store, Partitions: manifest.ByPartition(files), Filters: filters}
}

// listedSpec reads a table as a reader that only lists directories does.
func listedSpec(t *catalog.Table, store storage.Store, valid manifest.ValidWriteIDs) scan.Spec {
	spec := specOf(t, store, must(inspect.ListFiles(background, store, t, valid)))
	spec.Valid = &valid
	return spec
}

func insert(t *catalog.Table, store storage.Store, w manifest.WriteID, rows ...string) []*manifest.File {
	p := write.NewSet(t, store)
	must(p.Insert(batchOf(t, rows...)))
	return must(p.WriteFiles(background, w))
}

func setOf(ids ...manifest.RowID) *manifest.RowSet {
	s := &manifest.RowSet{}
	for _, id := range ids {
		s.Add(id)
	}
	return s
}

func sameRows(t tester, what string, got, want []string) {
	t.Helper()
	if got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Fatalf("%s:\n got %q\nwant %q", what, got, want)
	}
}
