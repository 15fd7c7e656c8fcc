package formattest

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

func named(name string, modifiers ...int) types.Type {
	t, err := types.Named(name, modifiers)
	if err != nil {
		panic(err)
	}
	return types.ForColumn(t)
}

// domains has each type that a column can have, with values in ascending order.
var domains = []struct {
	t     types.Type
	texts []string
}{
	{named("bigint"), []string{"-9223372036854775808", "-1", "0", "4294967296", "9223372036854775807"}},
	{named("boolean"), []string{"f", "t"}},
	{named("tinyint"), []string{"-128", "0", "127"}},
	{named("smallint"), []string{"-32768", "7", "32767"}},
	{named("int"), []string{"-2147483648", "0", "2147483647"}},
	{types.Of(types.Float4), []string{"-Infinity", "-0", "0", "1.5", "NaN"}},
	{types.Of(types.Float8), []string{"-Infinity", "-0", "0", "1e+300", "Infinity", "NaN"}},
	{named("numeric", 9, 2), []string{"-9999999.99", "0.00", "0.05"}},
	{named("numeric", 38, 10), []string{"-0.0000000001", "0.0000000000", "9999999999999999999999999999.9999999999"}},
	{named("text"), []string{"", "a", "a ", "longer than twelve bytes", "é"}},
	{named("varchar", 5), []string{"", "abcde", "z"}},
	{named("char", 3), []string{"   ", "a  ", "abc"}},
	{named("bytea"), []string{`\x`, `\x00ff`}},
	{named("date"), []string{"-infinity", "1500-03-01", "1969-12-31", "2020-02-29", "infinity"}},
	{named("time"), []string{"00:00:00", "09:30:00.5", "24:00:00"}},
	{named("timestamp"), []string{"-infinity", "1969-12-31 23:59:58.5", "2001-02-03 04:05:06.000007", "infinity"}},
	{named("timestamptz"), []string{"1969-12-31 23:59:58.000001+00", "2026-01-01 00:00:00+00"}},
	{named("uuid"), []string{"00000000-0000-0000-0000-000000000000", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}},
	{named("jsonb"), []string{"null", `{"a": 1}`}},
	{types.ArrayOf(named("time")), []string{"{}", "{24:00:00,NULL}"}},
	{types.MapOf(named("text"), named("bigint")), []string{"{}", `{"a":1,"b":null}`}},
	{types.StructOf(types.Field{Name: "a", Type: named("int")}, types.Field{Name: "b", Type: types.ArrayOf(named("text"))}), []string{"(,)", "(1,{x})"}},
}

// sample is a table with a column of each domain, and some rows.
type sample struct {
	table *catalog.Table
	// choices has the values of each domain, and values those of each column.
	choices, values [][]types.Value
	rows            int
}

// newSample draws rows whose values mostly ascend, so that row groups differ.
func newSample(t *testing.T, properties catalog.Properties, rows int) *sample {
	s, r := &sample{table: &catalog.Table{Name: "t", Properties: properties}, rows: rows}, rand.New(rand.NewPCG(1, 2))
	for i, d := range domains {
		s.table.Columns = append(s.table.Columns, catalog.Column{ID: catalog.ColumnID(100 - i), Name: fmt.Sprint("c", i), Type: d.t})
		choices, values := make([]types.Value, len(d.texts)), make([]types.Value, rows)
		for j, text := range d.texts {
			var err error
			choices[j], err = types.ParseText(d.t, text, time.UTC)
			check(t, err)
		}
		for row := range values {
			// The first quarter has no NULL, and the last nothing else.
			if quarter := 4 * row / rows; quarter == 0 || quarter < 3 && r.IntN(5) > 0 {
				values[row] = choices[min(len(choices)-1, (3*row/2+r.IntN(1+rows/20))*len(choices)/rows)]
			}
		}
		s.choices, s.values = append(s.choices, choices), append(s.values, values)
	}
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func arrayOf(t *testing.T, kind types.Type, values []types.Value) arrow.Array {
	b := types.NewBuilder(kind)
	for _, v := range values {
		check(t, b.Append(v))
	}
	return b.Finish()
}

// event returns the identity and the writer that a sample gives an event.
func event(row int) (id manifest.Identity, writer int64) {
	return manifest.Identity{WriteID: int64(1 + row/700), Bucket: hive.BucketField(3, 0), Row: int64(2 * row)}, int64(9 + row%2)
}

// write writes the rows in slices of arrays, of growing sizes.
func (s *sample) write(t *testing.T, f format.Format, out io.Writer, options format.WriterOptions) (format.Writer, error) {
	all := types.Batch{Rows: s.rows}
	for i := 0; i < len(s.values) && options.Content != format.DeleteEvents; i++ {
		stored, err := format.Stored(arrayOf(t, domains[i].t, s.values[i]), domains[i].t)
		check(t, err)
		all.Columns = append(all.Columns, stored)
	}
	w, err := f.NewWriter(s.table, out, options)
	var rows format.Rows
	for from, to := 0, 1; from < s.rows && err == nil; from, to = to, min(s.rows, to+min(2*to, 300)) {
		// The memory of the last events is used again.
		ids := manifest.Identities{WriteIDs: rows.IDs.WriteIDs[:0], Buckets: rows.IDs.Buckets[:0], RowIDs: rows.IDs.RowIDs[:0]}
		rows = format.Rows{Columns: all.Slice(from, to).Columns, Writers: rows.Writers[:0]}
		for row := from; row < to && options.Content != format.BareRows; row++ {
			id, writer := event(row)
			ids.WriteIDs, ids.Buckets, ids.RowIDs = append(ids.WriteIDs, id.WriteID), append(ids.Buckets, id.Bucket), append(ids.RowIDs, id.Row)
			rows.IDs, rows.Writers = ids, append(rows.Writers, writer)
		}
		err = w.Write(rows)
	}
	if err != nil {
		return nil, err
	}
	return w, w.Close()
}

// file is a sample, written and opened.
type file struct {
	*sample
	*format.Footer
	writer  format.Writer
	content []byte
	r       io.ReaderAt
}

func (s *sample) open(t *testing.T, f format.Format, options format.WriterOptions) *file {
	var out bytes.Buffer
	w, err := s.write(t, f, &out, options)
	check(t, err)
	// What follows the size that it is given is not part of a file.
	r := bytes.NewReader(append(slices.Clip(out.Bytes()), "more"...))
	footer, err := f.ReadFooter(s.table, r, int64(out.Len()))
	check(t, err)
	return &file{s, footer, w, out.Bytes(), r}
}

func (f *file) stripe(t *testing.T, number int) format.Stripe {
	s, err := f.OpenStripe(f.r, number)
	check(t, err)
	return s
}

// compare fails unless what was read of a column is the sample's rows from first on.
func (f *file) compare(c int, first int64, rows int, read arrow.Array) error {
	column := &f.table.Columns[c]
	at := func(i int) types.Value { return types.ValueAt(column.Type, read, i) }
	if d, ok := read.(*array.Dictionary); ok {
		entries, indices := array.MakeFromData(d.Data().Dictionary()), d.Indices().(*array.Uint8)
		at = func(i int) types.Value {
			if d.IsNull(i) {
				return types.Null
			}
			return types.ValueAt(column.Type, entries, int(indices.Value(i)))
		}
	} else if converted, err := f.Fields[c].Convert(read, column); err != nil {
		return err
	} else {
		read = converted
	}
	if read.Len() != rows {
		return fmt.Errorf("%s: got %d rows, want %d", column.Type, read.Len(), rows)
	}
	for i, want := range f.values[c][first:][:rows] {
		if got, want := textOf(column.Type, at(i)), textOf(column.Type, want); got != want {
			return fmt.Errorf("%s, row %d: got %q, want %q", column.Type, first+int64(i), got, want)
		}
	}
	return nil
}

func textOf(t types.Type, v types.Value) string {
	if v.IsNull() {
		return `\N`
	}
	return string(types.AppendText(nil, t, v, time.UTC))
}
