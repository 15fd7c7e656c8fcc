package copyio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"go.uber.org/goleak"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func reader(tb testing.TB, src io.Reader, columns []types.Field, options string) *Reader {
	return NewReader(src, "t", columns, mustOptions(tb, options, true), time.UTC, time.Time{})
}

func TestHints(t *testing.T) {
	for _, c := range []struct{ data, options, hint string }{
		{"1;x\n", "CSV", "semicolons"},
		{"1\tx\n", "CSV", "tabs"},
		{"1,x\n", "", "commas"},
		{"1\x01x\n", "", "Ctrl-A"},
		{"A,B\n1,x\n", "CSV", "HEADER"},
		{"1,x,\n", "CSV", "ends with a delimiter"},
		{"1,x\n\n", "CSV", "empty"},
		{"\xef\xbb\xbf1,x\n", "CSV", "byte-order mark"},
		{"\xef\xbb\xbfa,b\n", "(FORMAT csv, HEADER match)", "byte-order mark"},
		{"\xff\xfe1\x00,\x00x\x00\r\x00\n\x00", "CSV HEADER", "UTF-16"},
		{"1\x00,\x00x\x00\n\x00", "CSV", "UTF-16"},
		{"1,caf\xe9\n", "CSV", "WIN1252"},
		{"\x1f\x8b\x08\x00", "", "compressed"},
		{"Report\na,b\n1,x\n", "CSV HEADER", "only the first line"},
		{"b,a\nx,1\n", "CSV HEADER", "by position"},
		{"a\n1\n", "CSV HEADER", "by position"},
		{"a,b,c\n1,x,y\n", "CSV HEADER", "3 fields for 2 columns"},
		{"\"\",x\n", "CSV", "FORCE_NULL"},
		{"N/A,x\n", "CSV", "NULL 'N/A'"},
		{"\tx\n", "", "NULL ''"},
		{" ,x\n", "CSV", "only spaces"},
		{"13/01/2024,x\n", "CSV", "YYYY-MM-DD"},
		{"\"1,234\",x\n", "CSV", "thousands"},
		{"(7),x\n", "CSV", "minus only in front"},
		{"$7,x\n", "CSV", "currency"},
		{"7.0,x\n", "CSV", "no point"},
		{"99999999999999999999.0,x\n", "CSV", ""},
		{"1,x\nTotal,y\n", "CSV", "totals"},
		{"{\"a\": 1}\n", "", "gateway load"},
		{"PAR1\x15\x00", "CSV", "gateway load"},
		{"1,x\ny,z;w\n", "CSV", ""},
	} {
		_, err := pipe(t, reader(t, strings.NewReader(c.data), mixed, c.options), "")
		if err == nil {
			t.Errorf("%q loaded", c.data)
		} else if hint := sqlerr.From(err).Hint; !strings.Contains(hint, c.hint) || c.hint == "" && hint != "" {
			t.Errorf("%q: the hint is %q, want one about %q", c.data, hint, c.hint)
		}
	}
}

func TestOrderAndLinesAcrossBlocks(t *testing.T) {
	const rows = 5000
	data := bytes.NewBufferString("a,b\n")
	for i := range rows {
		fmt.Fprintf(data, "%d,\"x\ny\"\n", i)
	}
	r := reader(t, data, mixed, "CSV HEADER")
	r.blockBytes = 500
	for seen := 0; seen < rows; {
		batch, err := r.Next()
		if err != nil {
			t.Fatalf("after %d rows: %v", seen, err)
		}
		for row := range batch.Rows {
			where := fmt.Sprintf("COPY t, line %d: \"%d,\"x\ny\"\"", 2*seen+3, seen)
			if got := types.ValueAt(mixed[0].Type, batch.Columns[0], row).Int(); got != int64(seen) || r.Where(row) != where {
				t.Fatalf("row %d is %d, at %s", seen, got, r.Where(row))
			}
			seen++
		}
	}
	if _, err := r.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("at the end: %v", err)
	}
}

func TestLineLimit(t *testing.T) {
	for size, refused := range map[int]bool{990: false, 1001: true} {
		r := reader(t, strings.NewReader("a\n"+strings.Repeat("x", size)+"\nb\n"), oneText, "")
		r.blockBytes, r.maxLineBytes = 64, 1000
		if _, err := pipe(t, r, ""); sqlerr.Is(err, sqlerr.ProgramLimitExceeded) != refused || !refused && err != nil {
			t.Errorf("a line of %d bytes: %v", size, err)
		}
	}
}

func TestFailedSourceIsNeverTheEnd(t *testing.T) {
	failure := sqlerr.New(sqlerr.QueryCanceled, "the client gave up")
	for _, data := range []string{"", "a\nb", "a\n\\.\nmore than a block"} {
		r := reader(t, io.MultiReader(strings.NewReader(data), iotest.ErrReader(failure)), oneText, "")
		r.blockBytes = 8
		if _, err := pipe(t, r, ""); !sqlerr.Is(err, sqlerr.QueryCanceled) {
			t.Errorf("after %q: %v", data, err)
		}
	}
}

func TestRefusedOptions(t *testing.T) {
	if err := mustOptions(t, "CSV FORCE NULL b", true).Check(oneText); !sqlerr.Is(err, sqlerr.InvalidColumnReference) {
		t.Errorf("a column that is not copied: %v", err)
	}
	if _, err := parseOptions(t, "(ENCODING 'SJIS')", true); !sqlerr.Is(err, sqlerr.FeatureNotSupported) {
		t.Errorf("a multi-byte encoding: %v", err)
	}
}

// FuzzReader checks that the size of blocks never changes the outcome, and that what is written reads back the same.
func FuzzReader(f *testing.F) {
	layouts := []string{"", "CSV", `(FORMAT csv, ESCAPE '\')`, "(FORMAT binary)"}
	f.Add("a\\\tb\t\\N\r\n\\.\r\n", uint8(0))
	f.Add("\"a\n\"\"\",\n,\"\"", uint8(1))
	f.Add(binaryHeader+"\x00\x02\xff\xff\xff\xff\x00\x00\x00\x01x"+binaryTrailer, uint8(3))
	f.Fuzz(func(t *testing.T, data string, choice uint8) {
		options := layouts[int(choice)%len(layouts)]
		roundTrip := func(data string, size int) (string, error) {
			r := reader(t, strings.NewReader(data), twoTexts, options)
			r.blockBytes = size
			return pipe(t, r, options)
		}
		whole, err := roundTrip(data, blockBytes)
		pieces, piecesErr := roundTrip(data, 3)
		if a, b := describe(whole, err, true), describe(pieces, piecesErr, true); a != b || sqlerr.Is(err, sqlerr.InternalError) {
			t.Fatalf("whole: %s\nin pieces: %s", a, b)
		}
		if again, againErr := roundTrip(whole, blockBytes); err == nil && again != whole {
			t.Fatalf("%q became %q, %v", whole, again, againErr)
		}
	})
}

func lineitems() (columns []types.Field, csv []byte) {
	key, money, day := types.Of(types.Int8), types.Decimal(15, 2), types.Of(types.Date)
	for _, t := range []types.Type{key, key, key, key, money, money, money, money, text, text, day, day, day, text, text, text} {
		columns = append(columns, types.Field{Name: "c", Type: t})
	}
	for i := range 200_000 {
		csv = fmt.Appendf(csv, "%d,%d,7706,1,17.00,21168.23,0.04,0.02,N,O,1996-03-13,1996-02-12,1996-03-22,DELIVER IN PERSON,TRUCK,%s\n",
			i, i*7, []string{"a comment of a usual length", `"a comment, that has a comma"`}[i%8/7])
	}
	return columns, csv
}

func BenchmarkReader(b *testing.B) {
	columns, csv := lineitems()
	b.SetBytes(int64(len(csv)))
	b.ReportAllocs()
	for b.Loop() {
		r := reader(b, bytes.NewReader(csv), columns, "CSV")
		var err error
		for err == nil {
			_, err = r.Next()
		}
		if !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
	}
}
