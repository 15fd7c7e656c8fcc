package table

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/write"
	"acidgate/integration/peer"
	"acidgate/sql/types"
	"acidgate/storage"
	"acidgate/storage/local"
	"acidgate/storage/storetest"
)

func records(t *testing.T, comma rune, name string) [][]string {
	r := csv.NewReader(bytes.NewReader(must(os.ReadFile(peer.Data(t, name)))))
	r.Comma = comma
	return must(r.ReadAll())[1:]
}

func hashOf(kinds, values string, version int) int32 {
	t := define("c "+strings.ReplaceAll(kinds, "|", ", c "), 0, 1)
	t.Bucketing = &catalog.Bucketing{Version: version}
	for _, c := range t.Columns {
		t.Bucketing.Columns = append(t.Bucketing.Columns, c.ID)
	}
	return hive.HashRows(t, batchOf(t, values, values).Slice(1, 2))[0]
}

func TestBucketVectors(t *testing.T) {
	number := func(s string) int { return must(strconv.Atoi(s)) }
	for _, r := range records(t, ',', "acid-tables/bucket-vectors.csv") {
		if got := hive.BucketOfHash(hashOf(r[0], r[1], number(r[2])), number(r[3])); got != number(r[4]) {
			t.Errorf("%q: got bucket %d", r, got)
		}
	}
	for _, r := range records(t, '\t', "trino-acid/bucket-hash-vectors.tsv") {
		for version := 1; version <= 2; version++ {
			if got := hashOf(r[0], r[1], version); int(got) != number(r[1+version]) {
				t.Errorf("%q: got %d in version %d", r, got, version)
			}
		}
	}
}

func untar(t *testing.T, name string) storage.Store {
	store := storetest.NewDisk().Store("/t")
	for path, content := range peer.Archive(t, name) {
		check(storage.WriteFile(background, store, path, content))
	}
	return store
}

var nanoseconds = regexp.MustCompile(`(\.\d{6})\d{3}$`)

func TestTablesOfHiveAndTrino(t *testing.T) {
	for name, table := range map[string]*catalog.Table{
		"all_types": define("id int, bo boolean, ti tinyint, si smallint, i int, bi bigint, r float, d double, ds decimal(9,2), dl decimal(38,10), "+
			"s string, vc varchar(10), ch char(5), bin binary, dt date, ts timestamp, arr int[], m map, st struct", 0, 2),
		"hive_aborted": define("id bigint, v string", 0, 3),
		"hive_minor":   define("id bigint, v string", 0, 3),
		"insert_only":  define("id bigint, v string", 0, 2),
		"partitioned":  define("id bigint, amount decimal(10,2), note string, region string, day date", 2, 3),
		"string_key":   define("k string, n int, note string", 0, 4),
	} {
		t.Run(name, func(t *testing.T) {
			var want []string
			for _, r := range records(t, ',', "acid-tables/"+name+"/expected.csv") {
				for c, column := range table.Columns {
					text := nanoseconds.ReplaceAllString(r[c], "$1")
					if column.Type.Kind == types.Array {
						text = strings.NewReplacer("[", "{", "]", "}").Replace(text)
					} else if column.Type.Kind == types.Struct && text != null {
						text = strings.NewReplacer("[", "(", "]", ")", "null", "").Replace(text)
					}
					r[c] = textOf(column.Type, value(column.Type, text))
				}
				want = append(want, strings.Join(r, "|"))
			}
			valid := manifest.ValidWriteIDs{HighWatermark: 100}
			if strings.HasPrefix(name, "hive_") {
				valid.Aborted = []manifest.WriteID{5}
			}
			spec := listedSpec(table, untar(t, "acid-tables/"+name+"/data.tar.gz"), valid)
			sameRows(t, "listed", rowsOf(spec), want)
			for _, row := range want {
				if key, _, _ := strings.Cut(row, "|"); key != null {
					if spec.Filters = []catalog.Filter{filter(table, 0, catalog.In, key)}; !slices.Contains(rowsOf(spec), row) {
						t.Errorf("a look-up loses %s", row)
					}
				}
			}
			table.Properties = catalog.Properties{"orc.accept.loss": "nanoseconds"}
			merged := must(write.Merge(background, mergeSpec(table, spec.Store, true, must(inspect.ListFiles(background, spec.Store, table, valid)))))
			for _, f := range merged.Files {
				check(storage.RemoveAll(background, spec.Store, f.Dir()))
			}
			check(merged.Publish(background))
			sameRows(t, "compacted", rowsOf(specOf(table, spec.Store, merged.Files)), want)
			store := storetest.NewDisk().Store("/copy")
			sameRows(t, "written again", rowsOf(specOf(table, store, insert(table, store, 1, want...))), want)
		})
	}
}

// assemble makes a table from reference files, given by their place in it.
func assemble(t *testing.T, files map[string]string) storage.Store {
	store := storetest.NewDisk().Store("/t")
	for name, from := range files {
		check(storage.WriteFile(background, store, name, must(os.ReadFile(peer.Data(t, from)))))
	}
	return store
}

func TestForeignLayouts(t *testing.T) {
	const nationDeletes, first, second = "trino-acid/nation_delete_deltas/", "delete_delta_0000003_0000003_0000", "delete_delta_0000004_0000004_0000"
	nations := assemble(t, map[string]string{
		"delta_0000002_0000002_0000/bucket_00000": "trino-acid/nationFile25kRowsSortedOnNationKey/bucket_00000",
		first + "/bucket_00000_0":                 nationDeletes + first + "/bucket_00000",
		second + "/bucket_00007":                  nationDeletes + second + "/bucket_00000",
	})
	presto := map[string]string{}
	for _, name := range []string{
		"000000_0", "000001_0", "000002_0", "000002_0_copy_1", "000002_0_copy_2",
		"delete_delta_0000001_0000001_0000/bucket_00001", "delete_delta_0000002_0000002_0000/bucket_00002",
	} {
		presto[name] = path.Join("presto-original-buckets", name)
	}
	streaming := assemble(t, map[string]string{"delta_1_2/bucket_00000": "impala-acid/streaming.orc"})
	for i, c := range []struct {
		store     storage.Store
		column    string
		watermark manifest.WriteID
		rows      int
		absent    []string
	}{
		{nations, "n_nationkey bigint", 4, 23000, []string{"5", "19"}},
		{nations, "n_nationkey bigint", 3, 24000, []string{"5"}},
		{local.New(peer.Data(t, "trino-acid/fullacidNationTableWithOriginalFiles")), "n_nationkey bigint", math.MaxInt32, 24, []string{"24"}},
		{local.New(peer.Data(t, "trino-acid/dummy_id_data_orc")), "id bigint", math.MaxInt32, 19, []string{"3"}},
		{assemble(t, presto), "id bigint", 2, 18, []string{"6", "11"}},
		{streaming, "a string", 0, 0, nil},
		{streaming, "a string", 1, 2, []string{"a5", "a7"}},
		{streaming, "a string", 2, 4, nil},
		{assemble(t, map[string]string{"base_9_v12/bucket_00000": "impala-acid/full_acid_schema_but_no_acid_version.orc"}), "i int", 9, 3, nil},
	} {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			rows := rowsOf(listedSpec(define(c.column, 0, 0), c.store, manifest.ValidWriteIDs{HighWatermark: c.watermark}))
			if len(rows) != c.rows || slices.ContainsFunc(rows, func(row string) bool { return row == null || slices.Contains(c.absent, row) }) {
				t.Errorf("got %d rows, want %d without %v", len(rows), c.rows, c.absent)
			}
		})
	}

	original := assemble(t, map[string]string{"000000_0": "impala-acid/alltypes_non_acid.orc"})
	rows, ids, err := read(listedSpec(define("id int", 0, 0), original, manifest.ValidWriteIDs{}))
	if check(err); len(rows) != 7300 || ids[slices.Index(rows, "9")] != (manifest.RowID{Partition: "", WriteID: 0, Bucket: 536870912, Row: 4039}) {
		t.Errorf("%d rows; id 9 is %v", len(rows), ids[slices.Index(rows, "9")])
	}
}

// The values are from ObjectInspectorUtils in Hive 3.0.0, for versions 1 and 2.
func TestDecimalHashIsHives(t *testing.T) {
	for text, want := range map[string][2]int32{
		"12.340":                {38256, 1616447396},
		"-100":                  {-3100, 1878954957},
		"0":                     {0, 500407381},
		"4294967296":            {961, 1600351396},
		"1.280":                 {3970, -1144278644},
		"-1.28":                 {-3966, 1104592682},
		"-129":                  {-3999, 1591109748},
		"0.001":                 {34, -1089647197},
		"12345678901234567.891": {-1584216548, 544580826},
	} {
		if got := [2]int32{hashOf("decimal(20,3)", text, 1), hashOf("decimal(20,3)", text, 2)}; got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}
