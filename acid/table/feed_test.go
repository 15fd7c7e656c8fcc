package table

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/acid/catalog"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/write"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage/storetest"
)

// fed is what a pass from Feed gave.
type fed struct {
	rows            []string
	chunks, indexed int
	scanned         int64
}

func feedOf(spec scan.Spec) (got fed, err error) {
	var columns []int
	for c := range spec.Table.Columns {
		columns = append(columns, c)
	}
	var scanned atomic.Int64
	for reader := must(scan.New(spec)).Feed(columns, &scanned); ; got.chunks++ {
		chunk, err := reader.NextPooled(background)
		if got.scanned = scanned.Load(); errors.Is(err, io.EOF) {
			return got, nil
		} else if err != nil {
			return got, err
		}
		for i := range chunk.Count() {
			if chunk.Keep != nil {
				i = int(chunk.Keep[i])
			}
			var texts []string
			for c, values := range chunk.Columns {
				t, row := spec.Table.Columns[c].Type, i
				if d, ok := values.(*array.Dictionary); ok && d.IsValid(i) {
					values, row = array.MakeFromData(d.Data().Dictionary()), d.GetValueIndex(i)
					got.indexed++
				}
				v := types.ValueAt(t, values, row)
				if t.Kind == types.Numeric && !v.IsNull() && !arrow.TypeEqual(values.DataType(), t.Arrow()) {
					v = types.NewDecimal(decimal128.FromI64(v.Int()), int(t.Scale))
				}
				texts = append(texts, textOf(t, v))
			}
			got.rows = append(got.rows, strings.Join(texts, "|"))
		}
		chunk.Release()
	}
}

// passing returns the rows that meet the filters.
func passing(spec scan.Spec, rows []string) []string {
	return slices.DeleteFunc(slices.Clone(rows), func(row string) bool {
		return slices.ContainsFunc(spec.Filters, func(f catalog.Filter) bool {
			t := spec.Table.Columns[f.Column].Type
			v := value(t, strings.Split(row, "|")[f.Column])
			return v.IsNull() || !slices.ContainsFunc(f.Values, func(operand types.Value) bool {
				order := types.Compare(t, v, operand)
				return map[catalog.FilterOp]bool{
					catalog.In: order == 0, catalog.Less: order < 0, catalog.LessEqual: order <= 0,
					catalog.Greater: order > 0, catalog.GreaterEqual: order >= 0,
				}[f.Op]
			})
		})
	})
}

// A feed gives the rows of a plain pass that meet the filters, in the same
// order, whatever the cache holds of earlier versions of the table.
func TestFeedAgreesWithPlainPass(t *testing.T) {
	table := define("a smallint, b bigint, c numeric(9,2), d numeric(30,1), e date, f text, g char(4), h time, i timestamp", 0, 2)
	table.Properties = catalog.Properties{"orc.row.index.stride": "1000"}
	domains := [][]string{
		{"-32768", "-1", "0", "7", "32767"}, {"-9223372036854775808", "-5", "4294967296", "9223372036854775807"},
		{"-0.01", "0.00", "0.05", "9999999.99"}, {"-1.5", "0.0", "18446744073709551616.0"}, {"-infinity", "1969-12-31", "2020-02-29", "infinity"},
		{"", "a", "a ", "longer than twelve bytes", "é"}, {"a", "ab", "b"}, {"00:00:00", "12:30:00"}, {"-infinity", "2001-02-03 04:05:06"},
	}
	rng := rand.New(rand.NewPCG(1, 2))
	draw := func(c int) string { return domains[c][rng.IntN(len(domains[c]))] }
	store, caches := storetest.NewDisk().Store("/t"), []*cache.Cache{nil, cache.New(200 << 10), cache.New(1 << 30)}
	var files []*manifest.File
	var filtered, indexed, bundled bool
	for w := manifest.WriteID(1); w <= 12; w++ {
		p, rows := write.NewSet(table, store), make([]string, 1+rng.IntN(20))
		if w == 1 {
			rows = make([]string, 1500)
		}
		for i := range rows {
			cells := make([]string, len(domains))
			for c := range cells {
				if cells[c] = draw(c); rng.IntN(9) == 0 {
					cells[c] = null
				}
			}
			rows[i] = strings.Join(cells, "|")
		}
		must(p.Insert(batchOf(table, rows...)))
		if _, ids, _ := read(specOf(table, store, files)); w%3 == 0 {
			p.Delete(setOf(slices.DeleteFunc(ids, func(manifest.RowID) bool { return rng.IntN(10) > 0 })...))
		}
		specs := []scan.Spec{specOf(table, store, files)}
		specs[0].WriteSet = p.View()
		all := rowsOf(specs[0])
		for trial := range 12 {
			spec := specs[0]
			if trial == 3 {
				files = append(files, must(p.WriteFiles(background, w))...)
				specs[0] = specOf(table, store, files)
				spec, all = specs[0], rowsOf(specs[0])
			}
			for range rng.IntN(3) {
				c, op := rng.IntN(len(domains)), catalog.FilterOp(rng.IntN(int(catalog.IsNull)))
				f := filter(table, c, op, draw(c))
				if op == catalog.In && rng.IntN(2) == 0 {
					f = filter(table, c, op, draw(c), draw(c))
				}
				spec.Filters = append(spec.Filters, f)
			}
			spec.Cache = caches[trial%len(caches)]
			got := must(feedOf(spec))
			if have, want := passing(spec, got.rows), passing(spec, all); !slices.Equal(have, want) {
				t.Fatalf("write %d, filters %v: got %d rows, want %d", w, spec.Filters, len(have), len(want))
			}
			if len(spec.Filters) == 0 && got.scanned != int64(len(all)) {
				t.Fatalf("write %d: counted %d rows of %d", w, got.scanned, len(all))
			}
			filtered, indexed = filtered || int64(len(got.rows)) < got.scanned, indexed || got.indexed > 0
			bundled = bundled || w > 8 && len(spec.Filters) == 0 && got.chunks == 1
		}
	}
	if !filtered || !indexed || !bundled {
		t.Errorf("filtered %v, indexed %v, bundled %v", filtered, indexed, bundled)
	}
}

func TestBundlesStayBoundedAndReportDamage(t *testing.T) {
	table, disk := define("v text", 0, 0), storetest.NewDisk()
	store := disk.Store("/t")
	var files []*manifest.File
	for w := range manifest.WriteID(bundleFiles) {
		files = append(files, insert(table, store, w+1, fmt.Sprint(w)+strings.Repeat("x", chunkBytes/bundleFiles))...)
	}
	spec := specOf(table, store, files)
	spec.Cache = cache.New(1 << 20)
	if got := must(feedOf(spec)); got.chunks != len(files) || got.scanned != int64(len(files)) || got.rows[3][0] != '3' {
		t.Errorf("got %d rows in %d chunks", got.scanned, got.chunks)
	}
	disk.Damage("/t/"+files[2].Path, func(b []byte) []byte { b[10] ^= 1; return b })
	if _, err := feedOf(spec); !sqlerr.Is(err, sqlerr.DataCorrupted) || !strings.Contains(err.Error(), files[2].Path) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkFeed(b *testing.B) {
	_, spec := large(1_000_000, nil)
	spec.Filters = []catalog.Filter{filter(spec.Table, 1, catalog.Less, "200000")}
	for name, cache := range map[string]*cache.Cache{"cold": nil, "warm": cache.New(1 << 30)} {
		spec.Cache = cache
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				reader := must(scan.New(spec)).Feed([]int{0, 1}, new(atomic.Int64))
				for chunk, err := reader.NextPooled(background); err == nil; chunk, err = reader.NextPooled(background) {
					chunk.Release()
				}
			}
		})
	}
}
