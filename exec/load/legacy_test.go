package load

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"acidgate/integration/peer"
	"acidgate/storage/orc"
	"acidgate/storage/orc/orctest"
)

// leafData is the values of a column of int32, with their definition and repetition levels.
type leafData struct {
	values                   []int32
	definitions, repetitions []int16
}

func parquetOf(t *testing.T, field schema.Node, creator string, keys map[string]string, leaves ...leafData) string {
	t.Helper()
	var out bytes.Buffer
	pairs := metadata.NewKeyValueMetadata()
	for key, value := range keys {
		_ = pairs.Append(key, value)
	}
	w := file.NewParquetWriter(&out, group("root", required, schema.ConvertedTypes.None, field), file.WithWriteMetadata(pairs),
		file.WithWriterProps(parquet.NewWriterProperties(parquet.WithCreatedBy(creator))))
	rows := w.AppendRowGroup()
	for _, leaf := range leaves {
		column, err := rows.NextColumn()
		if err == nil {
			_, err = column.(*file.Int32ColumnChunkWriter).WriteBatch(leaf.values, leaf.definitions, leaf.repetitions)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func group(name string, repetition parquet.Repetition, kind schema.ConvertedType, fields ...schema.Node) *schema.GroupNode {
	return schema.MustGroup(schema.NewGroupNodeConverted(name, repetition, fields, kind, noFieldID))
}

// The shapes and their meanings are those of the backward-compatibility rules in Parquet's LogicalTypes.md.
func TestLegacyListsAndMaps(t *testing.T) {
	kinds := schema.ConvertedTypes
	leaf := func(name string, repetition parquet.Repetition) schema.Node {
		return schema.NewInt32Node(name, repetition, noFieldID)
	}
	list := func(fields ...schema.Node) schema.Node { return group("a", required, kinds.List, fields...) }
	entry := func(name string, fields ...schema.Node) schema.Node {
		return group(name, repeated, kinds.None, fields...)
	}
	flat := leafData{[]int32{1, 2}, []int16{1, 1, 0}, []int16{0, 1, 0}}
	deep := leafData{[]int32{1, 2, 3, 4}, []int16{2, 2, 2, 2, 0}, []int16{0, 2, 1, 2, 0}}
	for _, c := range []struct {
		field          schema.Node
		leaves         []leafData
		declared, want string
	}{
		{leaf("a", repeated), []leafData{flat}, "array<int>", "[1, 2];[]"},
		{list(leaf("element", repeated)), []leafData{flat}, "array<int>", "[1, 2];[]"},
		{list(entry("bag", leaf("x", required))), []leafData{flat}, "array<int>", "[1, 2];[]"},
		{list(entry("array", leaf("x", required))), []leafData{flat}, "array<struct<x:int>>", `[{"x": 1}, {"x": 2}];[]`},
		{list(entry("a_tuple", leaf("x", required))), []leafData{flat}, "array<struct<x:int>>", `[{"x": 1}, {"x": 2}];[]`},
		{list(entry("b_tuple", leaf("x", required))), []leafData{flat}, "array<int>", "[1, 2];[]"},
		{entry("a", leaf("x", required)), []leafData{flat}, "array<struct<x:int>>", `[{"x": 1}, {"x": 2}];[]`},
		{list(entry("e", leaf("x", required), leaf("y", required))), []leafData{flat, flat}, "array<struct<x:int,y:int>>", `[{"x": 1, "y": 1}, {"x": 2, "y": 2}];[]`},
		{list(group("array", repeated, kinds.List, leaf("array", repeated))), []leafData{deep}, "array<array<int>>", "[[1, 2], [3, 4]];[]"},
		{list(entry("e", leaf("x", repeated))), []leafData{deep}, "array<struct<x:array<int>>>", `[{"x": [1, 2]}, {"x": [3, 4]}];[]`},
		{group("a", required, kinds.MapKeyValue, entry("map", leaf("k", required), leaf("v", required))), []leafData{flat, flat}, "map<int,int>", `{"1": 1, "2": 2};{}`},
		{group("a", required, kinds.Map, group("map", repeated, kinds.MapKeyValue, leaf("k", required), leaf("v", required))), []leafData{flat, flat}, "map<int,int>", `{"1": 1, "2": 2};{}`},
		{group("a", required, kinds.Map, entry("key_value", leaf("key", required))), []leafData{flat}, "array<int>", "[1, 2];[]"},
		{list(group("array", repeated, kinds.Map, entry("map", leaf("k", required), leaf("v", required)))), []leafData{deep, deep}, "array<map<int,int>>", `[{"1": 1, "2": 2}, {"3": 3, "4": 4}];[]`},
	} {
		data := parquetOf(t, c.field, "test", nil, c.leaves...)
		columns, err := Infer(context.Background(), []*File{fileOf("f", data)}, new(Options), func(int, float64) {})
		if err != nil || columns[0].Type.HiveName() != c.declared {
			t.Errorf("%s was inferred as %v: %v", c.declared, columns, err)
		}
		check(t, "a jsonb", example{data: data, want: c.want})
	}
}

// The Julian 0001-01-01 is day -719164.
func TestCalendarsOfTypedFiles(t *testing.T) {
	const java, sparkSchema, sparkVersion = "parquet-mr version 1.10.1", "org.apache.spark.sql.parquet.row.metadata", "org.apache.spark.version"
	day := func(n int32, creator string, keys map[string]string) string {
		date := schema.MustPrimitive(schema.NewPrimitiveNodeLogical("d", required, schema.DateLogicalType{}, parquet.Types.Int32, -1, noFieldID))
		return parquetOf(t, date, creator, keys, leafData{values: []int32{n}})
	}
	inORC := func(n int32, writer orctest.Signature, keys map[string]string) string {
		return string(orctest.WriteWith(t, orc.WriterOptions{}, writer, keys, orctest.Column(t, "d", orc.Date, fmt.Sprint([]int32{n}))))
	}
	const julian, gregorian, first = -719164, -719162, "0001-01-01"
	check(t, "d date",
		example{data: day(gregorian, "parquet-cpp-arrow", nil), want: first},
		example{data: day(julian, java, map[string]string{sparkSchema: "{}"}), want: first},
		example{data: day(gregorian, java, map[string]string{sparkSchema: "{}", sparkVersion: "3.5.0"}), want: first},
		example{data: day(julian, java, map[string]string{sparkSchema: "{}", sparkVersion: "3.5.0", "org.apache.spark.legacyDateTime": ""}), want: first},
		example{data: day(julian, java, map[string]string{"writer.date.proleptic": "false"}), want: first},
		example{data: day(0, java, nil), want: "1970-01-01"},
		example{data: day(julian, java, nil), want: "!which calendar...--calendar julian"},
		example{data: day(julian, java, nil), options: "calendar=julian", want: first},
		example{data: inORC(julian, orctest.Java14, nil), want: first},
		example{data: inORC(gregorian, orctest.Java14, map[string]string{"presto_version": "350"}), want: first},
		example{data: inORC(julian, orctest.Java15, map[string]string{sparkVersion: "2.4.1"}), want: first},
		example{data: inORC(gregorian, orctest.Java15, nil), want: "!which calendar"},
		example{data: inORC(gregorian, orctest.Java15, nil), options: "calendar=gregorian", want: first},
	)
}

func TestORCTextThatIsNotUTF8(t *testing.T) {
	data := strings.ReplaceAll(string(orctest.Write(t, orc.WriterOptions{}, orctest.CPP, orctest.Column(t, "s", orc.String, `["plain"]`))), "plain", "pl\xe9in")
	check(t, "s text", example{data: data, want: "!not UTF-8...--accept-loss invalid_utf8"}, example{data: data, options: "accept-loss=invalid_utf8", want: "pl\ufffdin"})
}

func TestParquetPageChecksums(t *testing.T) {
	const script = `
import sys, pyarrow as pa, pyarrow.parquet as pq
out = pa.BufferOutputStream()
table = pa.table({"id": [1, 2, 3], "s": ["a", "middle", "z"]})
pq.write_table(table, out, compression="none", write_page_checksum=True, use_dictionary=["id"], data_page_size=1, write_batch_size=1, write_statistics=False)
sys.stdout.buffer.write(out.getvalue())`
	sound, err := exec.Command(peer.ProgramIn(t, "python", "python"), "-c", script).Output()
	if err != nil {
		t.Fatal(err)
	}
	check(t, "id int, s text", example{data: string(sound), want: "1|a;2|middle;3|z"},
		example{data: strings.Replace(string(sound), "middle", "muddle", 1), want: "!does not match its checksum"})
}
