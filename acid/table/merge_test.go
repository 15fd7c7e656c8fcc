package table

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"acidgate/acid/catalog"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/write"
	"acidgate/integration/peer"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
	"acidgate/storage/local"
	"acidgate/storage/orc"
	"acidgate/storage/storetest"
)

func mergeSpec(t *catalog.Table, store storage.Store, major bool, files []*manifest.File) write.MergeSpec {
	spec := write.MergeSpec{
		Table: t, Store: store, Major: major, Staging: "_merge", Lanes: 2, FanIn: 2, BucketDone: func() {},
		NewPacer: func() func(context.Context, int64) error { return func(context.Context, int64) error { return nil } },
	}
	for _, inputs := range manifest.ByPartition(files) {
		spec.Inputs = append(spec.Inputs, inputs)
	}
	return spec
}

func compacted(spec write.MergeSpec) []*manifest.File {
	merged := must(write.Merge(background, spec))
	must(merged.Targets(background))
	check(merged.Publish(background))
	return merged.Files
}

func remove(t *catalog.Table, store storage.Store, w manifest.WriteID, ids ...manifest.RowID) []*manifest.File {
	p := write.NewSet(t, store)
	p.Delete(setOf(ids...))
	return must(p.WriteFiles(background, w))
}

func TestORCToolsReadWhatIsCompacted(t *testing.T) {
	tool, dir := peer.Program(t, "orc-contents"), t.TempDir()
	table, store := define("id int, v text", 0, 0), local.New(dir)
	id := func(w manifest.WriteID, row int64) manifest.RowID {
		return manifest.RowID{Partition: "", WriteID: w, Bucket: 536870912, Row: row}
	}
	files := slices.Concat(insert(table, store, 1, "1|a", `2|\N`, "3|c"), insert(table, store, 3, "4|d", "5|e"),
		remove(table, store, 4, id(3, 0)), remove(table, store, 5, id(1, 2)), remove(table, store, 6, id(1, 0)))
	base := compacted(mergeSpec(table, store, true, compacted(mergeSpec(table, store, false, files))))
	compacted(mergeSpec(table, store, true, append(base, remove(table, store, 7, id(1, 1), id(3, 1))...)))

	event := func(operation, original, rowID, current int, row string) string {
		return fmt.Sprintf(`{"operation": %d, "originalTransaction": %d, "bucket": 536870912, "rowId": %d, "currentTransaction": %d, "row": %s}`+"\n",
			operation, original, rowID, current, row)
	}
	second, fifth := event(0, 1, 1, 1, `{"id": 2, "v": null}`), event(0, 3, 1, 3, `{"id": 5, "v": "e"}`)
	for name, want := range map[string]string{
		"delta_0000001_0000006": event(0, 1, 0, 1, `{"id": 1, "v": "a"}`) + second + event(0, 1, 2, 1, `{"id": 3, "v": "c"}`) +
			event(0, 3, 0, 3, `{"id": 4, "v": "d"}`) + fifth,
		"delete_delta_0000001_0000006": event(2, 1, 0, 6, "null") + event(2, 1, 2, 5, "null") + event(2, 3, 0, 4, "null"),
		"base_0000006":                 second + fifth,
		"base_0000007":                 "",
	} {
		if got := string(must(exec.Command(tool, filepath.Join(dir, name, "bucket_00000")).Output())); got != want {
			t.Errorf("%s holds\n%swant\n%s", name, got, want)
		}
		version, _ := os.ReadFile(filepath.Join(dir, name, "_orc_acid_version"))
		marker, _ := os.ReadFile(filepath.Join(dir, name, "_metadata_acid"))
		if string(version) != "2" || strings.HasPrefix(name, "base") != (string(marker) == `{"thisFileVersion":"0","dataFormat":"compacted"}`) {
			t.Errorf("%s has the markers %q and %q", name, version, marker)
		}
	}
	if left := must(filepath.Glob(dir + "/_*")); len(left) > 0 {
		t.Errorf("%q is left", left)
	}
}

func TestMinorCompactionCanDropDeadRows(t *testing.T) {
	table, store := define("id int", 0, 0), storetest.NewDisk().Store("/t")
	id := func(w manifest.WriteID, row int64) manifest.RowID {
		return manifest.RowID{WriteID: w, Bucket: 536870912, Row: row}
	}
	files := insert(table, store, 1, "1", "2")
	merge := func(last manifest.WriteID, inputs []*manifest.File, want string, rows ...string) {
		t.Helper()
		spec := mergeSpec(table, store, false, inputs)
		spec.DropDead = true
		var got []string
		for _, f := range compacted(spec) {
			got, files = append(got, fmt.Sprint(f.Dir(), ":", f.Rows)), append(files, f)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("the output is %q, want %q", got, want)
		}
		sameRows(t, "rows", rowsOf(specOf(table, store, files)), rows)
		// The inputs are still there.
		sameRows(t, "listed rows", rowsOf(listedSpec(table, store, manifest.ValidWriteIDs{HighWatermark: last})), rows)
	}
	merge(4, slices.Concat(insert(table, store, 2, "3", "4"), remove(table, store, 3, id(1, 0)), remove(table, store, 4, id(2, 1))),
		"delete_delta_0000002_0000004:1 delta_0000002_0000004:1", "2", "3")
	merge(6, slices.Concat(insert(table, store, 5, "5"), remove(table, store, 6, id(5, 0))), "delta_0000005_0000006:0", "2", "3")
}

func TestMergeOfEmptyDeltasLeavesADirectory(t *testing.T) {
	table, store := define("id int", 0, 0), storetest.NewDisk().Store("/t")
	var empty []*manifest.File
	for _, w := range []manifest.WriteID{1, 4} {
		spec := mergeSpec(table, store, false,
			slices.Concat(insert(table, store, w, "1"), remove(table, store, w+1, manifest.RowID{WriteID: w, Bucket: 536870912})))
		spec.DropDead = true
		empty = append(empty, compacted(spec)...)
	}
	if got := compacted(mergeSpec(table, store, false, empty)); len(got) != 1 || got[0].Dir() != "delta_0000001_0000005" || got[0].Rows != 0 {
		t.Errorf("the output is %+v", got)
	}
}

func TestMergeKeepsEveryType(t *testing.T) {
	table, store := define("b boolean, n numeric(30,2), c char(3), t time, ts timestamptz, u uuid, a bytea, s struct", 0, 0), storetest.NewDisk().Store("/t")
	rows := []string{
		`t|12345678901234567890.12|x  |23:59:59.5|1969-12-31 23:59:58.000001+00|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|\x00ff|(1,a)`,
		strings.Repeat(`\N|`, 7) + `\N`,
	}
	files := slices.Concat(insert(table, store, 1, rows[0]), insert(table, store, 2, rows[1]))
	sameRows(t, "rows", rowsOf(specOf(table, store, compacted(mergeSpec(table, store, true, files)))), rows)
}

// Any history of writes and compactions reads as a map of the rows does, with
// and without the cache, also by a reader of the directories.
func TestMergesMatchModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table, store := define("id int", 0, rapid.IntRange(0, 3).Draw(t, "buckets")), storetest.NewDisk().Store("/t")
		cache, live := cache.New(1<<30), map[string]manifest.RowID{}
		var base, deltas []*manifest.File
		var order []string
		for w := range manifest.WriteID(rapid.IntRange(1, 10).Draw(t, "writes")) {
			p, victims := write.NewSet(table, store), &manifest.RowSet{}
			order = slices.DeleteFunc(order, func(row string) bool {
				doomed := rapid.IntRange(0, 3).Draw(t, "doomed") == 0
				return doomed && victims.Add(live[row])
			})
			p.Delete(victims)
			for i := range rapid.IntRange(1, 12).Draw(t, "rows") {
				order = append(order, fmt.Sprint(100*int(w)+i))
				must(p.Insert(batchOf(table, order[len(order)-1])))
			}
			deltas = append(deltas, must(p.WriteFiles(background, w+1))...)
			for pass := range 2 {
				spec := specOf(table, store, slices.Concat(base, deltas))
				spec.Cache = cache
				for _, spec := range []scan.Spec{spec, listedSpec(table, store, manifest.ValidWriteIDs{HighWatermark: w + 1})} {
					rows, ids, err := read(spec)
					check(err)
					sameRows(t, "rows", rows, order)
					for i, row := range rows {
						if was, known := live[row]; known && was != ids[i] {
							t.Fatalf("row %s moved from %v to %v", row, was, ids[i])
						}
						live[row] = ids[i]
					}
				}
				if pass == 1 {
					break
				}
				from := deltas[rapid.IntRange(0, len(deltas)-1).Draw(t, "from")].MinWriteID
				older := slices.DeleteFunc(slices.Clone(deltas), func(f *manifest.File) bool { return f.MinWriteID >= from })
				newer := slices.DeleteFunc(slices.Clone(deltas), func(f *manifest.File) bool { return f.MinWriteID < from })
				switch rapid.SampledFrom([]string{"none", "none", "minor", "major"}).Draw(t, "compaction") {
				case "minor":
					spec := mergeSpec(table, store, false, newer)
					spec.DropDead = rapid.Bool().Draw(t, "drop dead rows")
					deltas = append(older, compacted(spec)...)
				case "major":
					base, deltas = compacted(mergeSpec(table, store, true, slices.Concat(base, deltas))), nil
				}
			}
		}
	})
}

func TestMergeStreamsLargeFiles(t *testing.T) {
	const rows = 300_000
	disk, spec := large(rows, nil)
	files := maps.Collect(spec.Partitions)[""]
	merge := mergeSpec(spec.Table, spec.Store, true, files)
	merge.StripeBytes = 256 << 10
	var largest int64
	merge.NewPacer = func() func(context.Context, int64) error {
		return func(_ context.Context, events int64) error {
			if largest = max(largest, events); disk.OpenFiles() > 1 {
				t.Error("an input is held open")
			}
			return nil
		}
	}
	base := compacted(merge)
	file := must(spec.Store.Open(background, base[0].Path))
	defer file.Close()
	footer := must(orc.ReadFooter(file, file.Size()))
	var want strings.Builder
	for _, s := range footer.Stripes {
		// Of each ten row ids, the first is gone.
		last := s.FirstRow + s.Rows - 1
		fmt.Fprintf(&want, "1,536870912,%d;", last/9*10+last%9+1)
	}
	if got := footer.Metadata; len(footer.Stripes) < 2 || largest > 32<<10 || string(got["hive.acid.key.index"]) != want.String() || string(got["hive.acid.stats"]) != "270000,0,0" {
		t.Errorf("%d stripes, batches of %d rows, metadata %q", len(footer.Stripes), largest, got)
	}
	later := remove(spec.Table, spec.Store, 3, manifest.RowID{Partition: "", WriteID: 1, Bucket: 536870912, Row: 1}, manifest.RowID{Partition: "", WriteID: 1, Bucket: 536870912, Row: rows - 1})
	if got := count(must(scan.New(specOf(spec.Table, spec.Store, append(base, later...)))).Open(nil)); got != rows/10*9-2 {
		t.Errorf("got %d rows", got)
	}
}

func TestMergeRefusesRowsOutOfOrder(t *testing.T) {
	table, store := define("id int", 0, 0), storetest.NewDisk().Store("/t")
	files := slices.Concat(insert(table, store, 1, "1"), insert(table, store, 2, "2"))
	for _, f := range files {
		f.Sequence, f.MinWriteID, f.MaxWriteID = nil, 3-f.MinWriteID, 3-f.MaxWriteID
	}
	if _, err := write.Merge(background, mergeSpec(table, store, true, files)); !sqlerr.Is(err, sqlerr.DataCorrupted) {
		t.Fatalf("got %v", err)
	}
}

func TestCacheForgetsRemovedFiles(t *testing.T) {
	table, store, cache := define("id int", 0, 0), storetest.NewDisk().Store("/t"), cache.New(1<<30)
	id := func(row int64) manifest.RowID {
		return manifest.RowID{Partition: "", WriteID: 1, Bucket: 536870912, Row: row}
	}
	files := compacted(mergeSpec(table, store, false, append(insert(table, store, 1, "0", "1", "2", "3"), remove(table, store, 2, id(0))...)))
	for row := range int64(3) {
		files = append(files, remove(table, store, manifest.WriteID(3+row), id(row+1))...)
		spec := specOf(table, store, files)
		spec.Cache = cache
		sameRows(t, "rows", rowsOf(spec), []string{"2", "3"}[row:])
	}
	held := cache.Stats().Bytes
	for _, f := range files {
		cache.Forget(table.ID, f)
	}
	if held == 0 || cache.Stats().Bytes != 0 {
		t.Fatalf("of %d bytes, %d are left", held, cache.Stats().Bytes)
	}
}

// BenchmarkScanCompacted reads a million rows, less a tenth that was deleted,
// and one row more that was deleted since.
func BenchmarkScanCompacted(b *testing.B) {
	_, spec := large(1_000_000, nil)
	files := maps.Collect(spec.Partitions)[""]
	last := remove(spec.Table, spec.Store, 3, manifest.RowID{Partition: "", WriteID: 1, Bucket: 536870912, Row: 1})
	for name, files := range map[string][]*manifest.File{
		"delta": files, "minor": compacted(mergeSpec(spec.Table, spec.Store, false, files)), "major": compacted(mergeSpec(spec.Table, spec.Store, true, files)),
	} {
		for warmth, cache := range map[string]*cache.Cache{"cold": nil, "warm": cache.New(1 << 30)} {
			spec := specOf(spec.Table, spec.Store, slices.Concat(files, last))
			spec.Cache = cache
			b.Run(name+"/"+warmth, func(b *testing.B) {
				for b.Loop() {
					count(must(scan.New(spec)).Open([]int{0, 1}))
				}
			})
		}
	}
}

func BenchmarkMerge(b *testing.B) {
	_, spec := large(1_000_000, nil)
	for _, files := range spec.Partitions {
		for b.Loop() {
			must(write.Merge(background, mergeSpec(spec.Table, spec.Store, true, files)))
			check(fileio.RemoveDirs(background, spec.Store, []string{"_merge"}))
		}
	}
}
