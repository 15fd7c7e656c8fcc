package table

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/write"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
	"acidgate/storage/orc"
	"acidgate/storage/orc/orctest"
	"acidgate/storage/storetest"
)

// event is a row of a table (id int, v string), or the delete of one.
type event struct {
	id     manifest.Identity
	writer int64
	row    string
}

func inserted(w int64, bucket, statement int, row int64, values string) event {
	return event{manifest.Identity{WriteID: w, Bucket: hive.BucketField(bucket, statement), Row: row}, w, values}
}

// writeEvents writes a file as another system might, right or wrong.
func writeEvents(store storage.Store, name string, events ...event) {
	row := &orc.Type{Kind: orc.Struct, Names: []string{"id", "v"}, Children: []*orc.Type{{Kind: orc.Int}, {Kind: orc.String}}}
	schema := &orc.Type{
		Kind: orc.Struct, Names: []string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"},
		Children: []*orc.Type{{Kind: orc.Int}, {Kind: orc.Long}, {Kind: orc.Int}, {Kind: orc.Long}, {Kind: orc.Long}, row},
	}
	var content bytes.Buffer
	w := must(orc.NewWriter(&content, schema, orc.WriterOptions{}))
	for _, e := range events {
		operation, values := 2, null
		if id, v, ok := strings.Cut(e.row, "|"); ok {
			operation, values = 0, "("+id+","+strings.TrimPrefix(v, null)+")"
		}
		text := fmt.Sprintf("%d|%d|%d|%d|%d|%s", operation, e.id.WriteID, e.id.Bucket, e.id.Row, e.writer, values)
		check(w.Write(batchOf(define("o int, w bigint, b int, r bigint, c bigint, row struct", 0, 0), text).Columns))
	}
	check(w.Close())
	check(storage.WriteFile(background, store, name, content.Bytes()))
}

func wantError(t *testing.T, err error, code sqlerr.Code, text string) {
	t.Helper()
	if !sqlerr.Is(err, code) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %s with %q", err, code, text)
	}
}

// Trino's files come in by these two ways.
func TestAClientsWriteMustLoseNothing(t *testing.T) {
	table, store := define("v string", 0, 0), storetest.NewDisk().Store("/t")
	content := bytes.ReplaceAll(orctest.Write(t, orc.WriterOptions{}, orctest.Java15, orctest.Column(t, "v", orc.String, `["plain"]`)), []byte("plain"), []byte("pl\xe9in"))
	check(storage.WriteFile(background, store, "delta_0000004_0000004_0000/000000_0", content))
	check(storage.WriteFile(background, store, "000000_0", content))
	_, err := inspect.ExamineWrite(background, store, table, "", 4)
	wantError(t, err, sqlerr.DataException, "not UTF-8")
	_, err = inspect.ExamineOriginals(background, store, table, "", nil)
	wantError(t, err, sqlerr.DataException, "not UTF-8")
}

func TestExaminedEntryIsTheWritersOwn(t *testing.T) {
	table, store := define("id int, v varchar(3), u uuid, d date", 1, 3), storetest.NewDisk().Store("/t")
	written := insert(table, store, 4, `1|a|\N|2026-01-01`, `2|\N|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|2026-01-01`, `7|xyz|\N|2026-01-01`)
	insert(table, store, 5, `1|a|\N|2026-01-01`)
	found := must(inspect.ExamineWrite(background, store, table, "d=2026-01-01", 4))
	for _, f := range found {
		f.Fields, f.Audited = nil, false
	}
	if !reflect.DeepEqual(found, written) {
		t.Errorf("got %+v, want %+v", found[0], written[0])
	}
}

func TestExaminationRefusesWrongEvents(t *testing.T) {
	const delta, deletes = "delta_0000002_0000002_0000/bucket_00000", "delete_delta_0000002_0000002_0000/bucket_00000"
	for text, files := range map[string]map[string][]event{
		"not in the order":    {delta: {inserted(2, 0, 0, 1, "1|a"), inserted(2, 0, 0, 0, "2|b")}},
		"order of their":      {delta: {inserted(2, 0, 0, 0, "1|a"), inserted(2, 0, 0, 0, "2|b")}},
		"events are not":      {deletes: {{manifest.Identity{WriteID: 1, Bucket: 1 << 29, Row: 5}, 2, ""}, {manifest.Identity{WriteID: 1, Bucket: 1 << 29, Row: 4}, 2, ""}}},
		"an event of write 3": {delta: {inserted(3, 0, 0, 0, "1|a")}},
		"a row of write 3":    {deletes: {{manifest.Identity{WriteID: 3, Bucket: 1 << 29, Row: 0}, 2, ""}}},
		"event of bucket 1":   {delta: {inserted(2, 1, 0, 0, "1|a")}},
		"is no delete":        {deletes: {inserted(2, 0, 0, 0, "1|a")}},
		"overlap":             {delta: {inserted(2, 0, 0, 0, "1|a")}, "delta_2_2_1/bucket_0": {inserted(2, 0, 0, 0, "2|b")}},
		"does not belong":     {delta: {inserted(2, 0, 0, 0, "1|a")}, delta + "_1": {inserted(2, 0, 0, 0, "1|a")}},
	} {
		store := storetest.NewDisk().Store("/t")
		for name, events := range files {
			writeEvents(store, name, events...)
		}
		_, err := inspect.ExamineWrite(background, store, define("id int, v string", 0, 0), "", 2)
		wantError(t, err, sqlerr.DataCorrupted, text)
	}
}

func TestExaminationChecksTheDefinition(t *testing.T) {
	store := storetest.NewDisk().Store("/t")
	writeEvents(store, "delta_1_1_3/bucket_00000", inserted(1, 0, 3, 0, "1|four"), inserted(1, 0, 3, 1, `2|\N`), inserted(1, 0, 3, 5, "3|c"))
	notNull, renamed := define("id int, v string", 0, 0), define("id int, w string", 0, 0)
	notNull.Columns[1].NotNull, renamed.Properties = true, catalog.Properties{"orc.force.positional.evolution": "true"}
	for _, c := range []struct {
		table *catalog.Table
		code  sqlerr.Code
		text  string
	}{
		{define("id int", 0, 0), sqlerr.DatatypeMismatch, `"v" is not declared`},
		{define("id int, w string", 0, 0), sqlerr.DatatypeMismatch, `"v" is not declared`},
		{define("id smallint, v string", 0, 0), sqlerr.DatatypeMismatch, "cannot be read as smallint"},
		{define("id real, v string", 0, 0), sqlerr.DatatypeMismatch, "cannot be read as float"},
		{define("id int, v varchar(3)", 0, 0), sqlerr.DatatypeMismatch, "has a value that is no"},
		{define("id int, v uuid", 0, 0), sqlerr.DatatypeMismatch, "has a value that is no uuid"},
		{define("id int, v string", 0, 5), sqlerr.InvalidTableDefinition, "belongs in bucket"},
		{notNull, sqlerr.NotNullViolation, "NOT NULL"},
	} {
		_, err := inspect.ExamineWrite(background, store, c.table, "", 1)
		wantError(t, err, c.code, c.text)
	}
	for table, want := range map[*catalog.Table][]string{
		renamed: {"1|four", `2|\N`, "3|c"},
		define("v varchar(4), id bigint, later int", 0, 0): {`four|1|\N`, `\N|2|\N`, `c|3|\N`},
	} {
		files := must(inspect.ExamineWrite(background, store, table, "", 1))
		sameRows(t, "examined", rowsOf(specOf(table, store, files)), want)
		merged := must(write.Merge(background, mergeSpec(table, store, true, files)))
		check(storage.RemoveAll(background, store, "_merge"))
		if !files[0].StatementBits || files[0].Sequence != nil || !merged.Files[0].StatementBits {
			t.Errorf("got %+v, compacted to %+v", files[0], merged.Files[0])
		}
	}
}

func TestCrossBucketDeletesAreNotedUntilAMajorCompaction(t *testing.T) {
	table, store := define("id int, v string", 0, 0), storetest.NewDisk().Store("/t")
	writeEvents(store, "delta_1_1_0/bucket_00001", inserted(1, 1, 0, 0, "1|a"), inserted(1, 1, 0, 1, "2|b"))
	writeEvents(store, "delete_delta_2_2_0/bucket_00000", event{manifest.Identity{WriteID: 1, Bucket: hive.BucketField(1, 0), Row: 0}, 2, ""})
	files := must(inspect.TakeSurvey(background, store, table)).Files()
	crosses := func(f *manifest.File) bool { return f.CrossBucketDeletes }
	if crosses(files[0]) || !crosses(files[1]) {
		t.Errorf("got %+v and %+v", files[0], files[1])
	}
	for _, major := range []bool{false, true} {
		spec := mergeSpec(table, store, major, files)
		spec.Staging += fmt.Sprint(major)
		if merged := must(write.Merge(background, spec)); slices.ContainsFunc(merged.Files, crosses) == major {
			t.Errorf("major = %v: the note is wrong", major)
		}
	}
}

func TestExaminedOriginalsAreGuardedByChecksums(t *testing.T) {
	table, disk := define("id int, v string", 0, 0), storetest.NewDisk()
	table.Transactional, table.Properties = false, catalog.Properties{"orc.compress": "NONE"}
	store := disk.Store("/t")
	known := insert(table, store, 1, "1|known")[0]
	check(store.Rename(background, insert(table, store, 2, "2|other")[0].Path, "20260101_000000_00001_abcde_x"))
	files := must(inspect.ExamineOriginals(background, store, table, "", func(path string) bool { return path == known.Path }))
	sameRows(t, "new", rowsOf(specOf(table, store, files)), []string{"2|other"})
	disk.Damage("/t/"+files[0].Path, func(b []byte) []byte { return bytes.ReplaceAll(slices.Clone(b), []byte("other"), []byte("Other")) })
	_, _, err := read(specOf(table, store, files))
	wantError(t, err, sqlerr.DataCorrupted, "checksum mismatch")
}
