package table

import (
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/table/hive"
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

func TestORCToolsReadWhatIsWritten(t *testing.T) {
	tool, dir := peer.Program(t, "orc-contents"), t.TempDir()
	table, store := define("id int, v text", 0, 1), local.New(dir)
	table.Bucketing.SortedBy = []catalog.SortColumn{{Column: 2}}
	p := write.NewSet(table, store)
	must(p.Insert(batchOf(table, "1|b", `2|\N`)))
	mark := p.Mark()
	must(p.Insert(batchOf(table, "3|a")))
	check(p.Spill(background, 1))
	p.RollbackTo(mark)
	must(p.Insert(batchOf(table, "4|c", "5|d")))
	_, ids, err := read(scan.Spec{Table: table, Store: store, WriteSet: p.View()})
	check(err)
	p.Delete(setOf(ids[2]))
	must(p.WriteFiles(background, 1))
	p = write.NewSet(table, store)
	p.Replace([]string{""}, write.Mark{})
	must(p.WriteFiles(background, 2))

	event := func(operation, rowID int, row string) string {
		return fmt.Sprintf(`{"operation": %d, "originalTransaction": 1, "bucket": 536870912, "rowId": %d, "currentTransaction": 1, "row": %s}`+"\n", operation, rowID, row)
	}
	var names []string
	for name, want := range map[string]string{
		"delta_0000001_0000001_0000":        event(0, 0, `{"id": 2, "v": null}`) + event(0, 1, `{"id": 3, "v": "a"}`) + event(0, 2, `{"id": 1, "v": "b"}`),
		"delta_0000001_0000001_0001":        event(0, 3, `{"id": 5, "v": "d"}`),
		"delete_delta_0000001_0000001_0000": event(2, 1, "null"),
		"base_0000002":                      "",
	} {
		if got := string(must(exec.Command(tool, filepath.Join(dir, name, "bucket_00000")).Output())); got != want {
			t.Errorf("%s holds\n%swant\n%s", name, got, want)
		}
		names = append(names, filepath.Join(dir, name), filepath.Join(dir, name, "bucket_00000"), filepath.Join(dir, name, "_orc_acid_version"))
	}
	sameRows(t, "paths", append(must(filepath.Glob(dir+"/*")), must(filepath.Glob(dir+"/*/*"))...), names)
}

func TestKeyIndexNamesEachStripesLastRow(t *testing.T) {
	_, spec := large(100_000, catalog.Properties{"orc.stripe.size": "65536"})
	file := must(spec.Store.Open(background, "delta_0000001_0000001_0000/bucket_00000"))
	defer file.Close()
	footer := must(orc.ReadFooter(file, file.Size()))
	var want strings.Builder
	for _, s := range footer.Stripes {
		fmt.Fprintf(&want, "1,536870912,%d;", s.FirstRow+s.Rows-1)
	}
	got := footer.Metadata
	if len(footer.Stripes) < 2 || footer.Compression != orc.Snappy || string(got["hive.acid.key.index"]) != want.String() ||
		string(got["hive.acid.stats"]) != "100000,0,0" || string(got["hive.acid.version"]) != "2" {
		t.Errorf("%d stripes, %v, metadata %q", len(footer.Stripes), footer.Compression, got)
	}
}

func TestEveryFailureOfAFlushCanBeSwept(t *testing.T) {
	table := define("id int, p text", 1, 2)
	for n := 1; ; n++ {
		disk := storetest.NewDisk()
		store := disk.Store("/t")
		insert(table, store, 1, "1|a", "2|b")
		before := disk.Paths()
		p := write.NewSet(table, store)
		must(p.Insert(batchOf(table, "3|a", "4|b")))
		check(p.Spill(background, 2))
		must(p.Insert(batchOf(table, "5|a")))
		p.Replace([]string{"p=b"}, write.Mark{})
		disk.FailAt(n, storage.ErrDiskFull)
		_, err := p.WriteFiles(background, 3)
		failed := disk.Failed()
		disk.Heal()
		if !failed {
			check(err)
			disk.Crash()
			sameRows(t, "committed", rowsOf(listedSpec(table, store, manifest.ValidWriteIDs{HighWatermark: 3})), []string{"1|a", "3|a", "4|b", "5|a"})
			return
		}
		if !sqlerr.Is(err, sqlerr.DiskFull) || disk.OpenFiles() != 0 {
			t.Fatalf("call %d: got %v, with %d open files", n, err, disk.OpenFiles())
		}
		aborted := manifest.ValidWriteIDs{HighWatermark: 3, Aborted: []manifest.WriteID{2, 3}}
		sameRows(t, "aborted", rowsOf(listedSpec(table, store, aborted)), []string{"1|a", "2|b"})
		for _, dir := range []string{"", "p=a", "p=b"} {
			for _, e := range must(store.List(background, dir)) {
				if w, ok := hive.WriterOf(e.Name); ok && w > 1 {
					check(storage.RemoveAll(background, store, path.Join(dir, e.Name)))
				}
			}
		}
		sameRows(t, fmt.Sprint("files after call ", n), disk.Paths(), before)
	}
}

func BenchmarkFlush(b *testing.B) {
	for _, rows := range []int{1, 1_000_000} {
		table, batch := define("id bigint, v bigint", 0, 16), numbered(rows)
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			for b.Loop() {
				p := write.NewSet(table, storetest.NewDisk().Store("/t"))
				must(p.Insert(batch))
				must(p.WriteFiles(background, 1))
			}
		})
	}
}
