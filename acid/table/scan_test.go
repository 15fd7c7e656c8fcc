package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/write"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// numbered returns rows of two bigints: a count, and a scrambled even number.
func numbered(n int) types.Batch {
	scrambled := arrays.CountFrom(int64(0), n)
	for i := range scrambled {
		scrambled[i] = int64(i) * 2654435761 % 1000003 * 2
	}
	return types.Batch{Columns: []arrow.Array{arrays.Int64(arrays.CountFrom(int64(0), n)), arrays.Int64(scrambled)}, Rows: n}
}

// large returns a table of n numbered rows, of which every tenth is deleted.
func large(n int, properties catalog.Properties) (*storetest.Disk, scan.Spec) {
	table, disk := define("id bigint, v bigint", 0, 0), storetest.NewDisk()
	table.Properties = properties
	store, victims := disk.Store("/t"), &manifest.RowSet{}
	inserts, deletes := write.NewSet(table, store), write.NewSet(table, store)
	must(inserts.Insert(numbered(n)))
	for row := 0; row < n; row += 10 {
		victims.Add(manifest.RowID{Partition: "", WriteID: 1, Bucket: 536870912, Row: int64(row)})
	}
	deletes.Delete(victims)
	return disk, specOf(table, store, append(must(inserts.WriteFiles(background, 1)), must(deletes.WriteFiles(background, 2))...))
}

func count(reader *scan.Reader) (rows int64) {
	for {
		chunk, err := reader.Next(background)
		if errors.Is(err, io.EOF) {
			return rows
		}
		if check(err); chunk.Rows > chunkRows {
			panic("chunk is too large")
		}
		if chunk.Keep != nil {
			chunk.Rows = len(chunk.Keep)
		}
		rows += int64(chunk.Rows)
	}
}

func TestParallelAndWarmScans(t *testing.T) {
	disk, spec := large(300_000, catalog.Properties{"orc.bloom.filter.columns": "v"})
	spec.Cache = cache.New(1 << 30)
	tableScan := must(scan.New(spec))
	for pass, columns := range [][]int{{0, 1}, {1, 0}, nil} {
		var rows atomic.Int64
		var wg sync.WaitGroup
		reader, calls := tableScan.Open(columns), disk.Calls()
		for range 4 {
			wg.Go(func() { rows.Add(count(reader)) })
		}
		if wg.Wait(); rows.Load() != 270_000 || tableScan.Rows() != 270_000 || pass > 0 && disk.Calls() != calls {
			t.Errorf("pass %d: %d rows, %d estimated, %d calls of the store", pass, rows.Load(), tableScan.Rows(), disk.Calls()-calls)
		}
	}

	spec.Filters = []catalog.Filter{filter(spec.Table, 0, catalog.In, "150001")}
	if rows := rowsOf(spec); len(rows) != 9000 || !strings.HasPrefix(rows[0], "150001|") {
		t.Errorf("got %d rows from %s", len(rows), rows[0])
	}
	spec.Filters = []catalog.Filter{filter(spec.Table, 1, catalog.In, "1000001")}
	if groups := must(must(scan.New(spec)).Stats(background)).RowGroups; groups.Skipped < 20 || groups.Read+groups.Skipped != 30 {
		t.Errorf("bloom filters gave %+v", groups)
	}
}

func TestSkipping(t *testing.T) {
	table, store := define("k double, v text, p int", 1, 7), storetest.NewDisk().Store("/t")
	files := append(insert(table, store, 1, "0|a|1", "-0|b|1", "1.5|a|1", "0|a|2"), insert(table, store, 2, "0|z|1", "NaN|y|3", "1|y|3")...)
	spec := specOf(table, store, files, filter(table, 0, catalog.In, "0"), filter(table, 1, catalog.Less, "c"), filter(table, 2, catalog.Less, "2"))
	sameRows(t, "zeros", rowsOf(spec), []string{"0|a|1", "-0|b|1"})
	if got := must(must(scan.New(spec)).Stats(background)); got.Partitions != (scan.Tally{Read: 1, Skipped: 2}) || got.Files.Read != 2 || got.Files.Skipped < 1 {
		t.Errorf("got %+v", got)
	}
	sameRows(t, "NaN is highest", rowsOf(specOf(table, store, files, filter(table, 0, catalog.Greater, "9"), filter(table, 1, catalog.In, "y")))[:1], []string{"NaN|y|3"})

	table = define("k int", 0, 7)
	spec = specOf(table, store, insert(table, store, 3, "0", "1"), filter(table, 0, catalog.In, "0"))
	if got := must(must(scan.New(spec)).Stats(background)); got.Buckets != (scan.Tally{Read: 1, Skipped: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestLargeBatchIsCutIntoChunks(t *testing.T) {
	table := define("id bigint, v bigint", 0, 0)
	p := write.NewSet(table, nil)
	must(p.Insert(numbered(chunkRows + 3)))
	p.Delete(setOf(manifest.RowID{Partition: "", WriteID: manifest.Provisional, Bucket: 536870912, Row: chunkRows + 1}))
	reader := must(scan.New(scan.Spec{Table: table, WriteSet: p.View()})).Open([]int{0})
	if first, second := must(reader.Next(background)), must(reader.Next(background)); first.Kept().Rows != chunkRows ||
		second.Rows != 3 || !slices.Equal(second.Keep, []uint32{0, 2}) {
		t.Errorf("got %d rows, then %v of %d", first.Rows, second.Keep, second.Rows)
	}
}

func TestWideRowsComeInSmallerChunks(t *testing.T) {
	const rows, width = 20_000, 2500
	table, store := define("v text", 0, 0), storetest.NewDisk().Store("/t")
	p := write.NewSet(table, store)
	values := must(types.Repeat(table.Columns[0].Type, types.NewString(strings.Repeat("x", width)), rows))
	must(p.Insert(types.Batch{Columns: []arrow.Array{values}, Rows: rows}))
	reader := must(scan.New(specOf(table, store, must(p.WriteFiles(background, 1))))).Open([]int{0})
	if chunk := must(reader.Next(background)); chunk.Rows*width > chunkBytes {
		t.Errorf("a chunk has %d rows of %d bytes", chunk.Rows, width)
	}
}

func TestStreamingFileEndsAtItsFlushLength(t *testing.T) {
	table, disk := define("v int", 0, 0), storetest.NewDisk()
	store := disk.Store("/t")
	f := insert(table, store, 1, "7")[0]
	disk.Damage("/t/"+f.Path, func(b []byte) []byte { return append(b, "unflushed"...) })
	lengths := append(binary.BigEndian.AppendUint64(make([]byte, 8), uint64(f.Size)), 0, 0, 1)
	check(storage.WriteFile(background, store, f.Path+"_flush_length", lengths))
	sameRows(t, "flushed", rowsOf(listedSpec(table, store, manifest.ValidWriteIDs{HighWatermark: 1})), []string{"7"})
}

func TestColumnsFollowTheirIDs(t *testing.T) {
	table, store := define("a int, b text, c time[]", 0, 0), storetest.NewDisk().Store("/t")
	spec := specOf(table, store, insert(table, store, 1, "1|x|{24:00:00,NULL,01:02:03.5}"))
	spec.Cache = cache.New(1 << 20)
	sameRows(t, "before", rowsOf(spec), []string{"1|x|{24:00:00,NULL,01:02:03.5}"})
	spec.Table = define("renamed bigint, b text", 0, 0)
	spec.Table.Columns[1].ID = 4
	sameRows(t, "after", rowsOf(spec), []string{`1|\N`})
}

func TestEdgeValuesSurvive(t *testing.T) {
	table := define("d date, ts timestamp, tz timestamptz, t time, u uuid, j jsonb, c char(300), s text", 0, 0)
	rest := `|00:00:00|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{"a": 1}|\N|` + strings.Repeat("é", 60)
	for _, row := range []string{
		"infinity|infinity|-infinity" + rest,
		"-infinity|1969-12-31 23:59:59.5|1969-12-31 23:59:58.000001+00" + rest,
		"4713-01-01 BC|4713-01-01 00:00:00 BC|1969-12-31 23:59:59.999999+00" + rest,
	} {
		store := storetest.NewDisk().Store("/t")
		spec := specOf(table, store, insert(table, store, 1, row))
		for c, text := range strings.Split(row, "|") {
			if text != null {
				spec.Filters = append(spec.Filters, filter(table, c, catalog.In, text))
			}
		}
		sameRows(t, "edge values", rowsOf(spec), []string{row})
	}
}

func TestDamageNamesTheFile(t *testing.T) {
	for i, name := range []string{"delta_0000001_0000001_0000/bucket_00000", "delete_delta_0000002_0000002_0000/bucket_00000"} {
		disk, spec := large(60_000-i*59_000, catalog.Properties{"orc.compress": "NONE"})
		expect := func(what string, code sqlerr.Code) {
			reader := must(scan.New(spec)).Open([]int{0, 1})
			if _, err := reader.Next(background); !sqlerr.Is(err, code) || !strings.Contains(err.Error(), name) {
				t.Errorf("%s, %s: got %v", name, what, err)
			}
		}
		for tenth := range 10 {
			flip := func(b []byte) []byte { b[len(b)*tenth/10] ^= 1; return b }
			disk.Damage("/t/"+name, flip)
			expect(fmt.Sprint("flip ", tenth), sqlerr.DataCorrupted)
			disk.Damage("/t/"+name, flip)
		}
		disk.Damage("/t/"+name, func(b []byte) []byte { return b[:len(b)-1] })
		expect("truncated", sqlerr.DataCorrupted)
		check(spec.Store.Remove(background, name))
		expect("missing", sqlerr.UndefinedFile)
	}
}

func TestCacheIsBoundedAndNeverStale(t *testing.T) {
	table, cache := define("v int", 0, 0), cache.New(16<<10)
	for i := range 50 {
		store, row := storetest.NewDisk().Store("/t"), fmt.Sprint(i)
		spec := specOf(table, store, insert(table, store, 1, row))
		spec.Cache = cache
		if got := rowsOf(spec); !slices.Equal(got, []string{row}) || cache.Stats().Bytes > cache.Stats().Limit || cache.Stats().Bytes == 0 {
			t.Fatalf("table %d: got %v, with %d bytes cached", i, got, cache.Stats().Bytes)
		}
	}
}

func BenchmarkScan(b *testing.B) {
	const rows = 1_000_000
	_, spec := large(rows, nil)
	for name, cache := range map[string]*cache.Cache{"cold": nil, "warm": cache.New(1 << 30)} {
		spec.Cache = cache
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				count(must(scan.New(spec)).Open([]int{0, 1}))
			}
		})
	}
}
