package adopt

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/peer"
)

// reference is a table that Hive, Trino or Presto wrote.
type reference struct {
	name  string
	files map[string][]byte
	// definition runs from the columns to the last property.
	definition string
	// query gives rows.
	query string
	rows  []string
	// column can be updated to value, and key picks some rows and not all.
	column, value, key string
	next               int
}

func (r reference) create(dir string) string {
	return fmt.Sprintf("CREATE TABLE %s %s, 'adopt'='true') LOCATION '%s'", r.name, r.definition, dir)
}

var fraction = regexp.MustCompile(`^(.* \d\d:\d\d:\d\d\.\d{6})\d{3}$`)

// archived returns a table of acid-tables, with its own DDL and Trino's rows.
func archived(t *testing.T, name, properties, column, key string, next int) reference {
	dir := "acid-tables/" + name
	ddl := strings.TrimPrefix(strings.TrimSuffix(strings.TrimSpace(string(peer.ReadData(t, dir+"/table.sql"))), ");"), "CREATE TABLE "+name)
	records, err := csv.NewReader(bytes.NewReader(peer.ReadData(t, dir+"/expected.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	r := reference{name, peer.Archive(t, dir+"/data.tar.gz"), ddl + properties, "SELECT * FROM " + name, nil, column, "'new'", key, next}
	for _, record := range records[1:] {
		if name == "all_types" {
			asPostgresPrints(record)
		}
		r.rows = append(r.rows, strings.Join(record, "|"))
	}
	if name == "all_types" {
		r.definition += ", 'orc.accept.loss'='nanoseconds'"
		r.query = "SELECT id, bo::text, ti, si, i, bi, r, d, ds, dl, s, vc, ch, bin, dt, ts, to_json(arr), to_json(m), " +
			"CASE WHEN id IN (1, 2, 4, 5) THEN json_build_array(st.a, st.b)::text ELSE st::text END FROM all_types"
	}
	return r
}

// asPostgresPrints respells the doubles, timestamps and structs of all_types.
func asPostgresPrints(record []string) {
	record[7] = strings.TrimSuffix(record[7], ".0")
	if m := fraction.FindStringSubmatch(record[15]); m != nil {
		record[15] = strings.TrimSuffix(strings.TrimRight(m[1], "0"), ".")
	}
	record[18] = strings.Replace(record[18], ",", ", ", 1)
}

func placed(t *testing.T, places map[string]string) map[string][]byte {
	files := map[string][]byte{}
	for name, from := range places {
		files[name] = peer.ReadData(t, from)
	}
	return files
}

const (
	dummy     = "(id int, data string, comment string) TBLPROPERTIES ('transactional'='true'"
	nation    = "(n_nationkey int, n_name string, n_regionkey int, n_comment string) TBLPROPERTIES ('transactional'='true'"
	abortFive = ", 'adopt.aborted.write.ids'='5'"
)

func references(t *testing.T) []reference {
	folder := func(name string) map[string][]byte {
		files := contents(peer.Data(t, name))
		delete(files, "LICENSE")
		delete(files, "SOURCES.md")
		return files
	}
	nations := folder("trino-acid/nation_delete_deltas")
	nations["delta_0000002_0000002_0000/bucket_00000_1"] = peer.ReadData(t, "trino-acid/nationFile25kRowsSortedOnNationKey/bucket_00000")
	deletes := folder("trino-acid/fullacid_delete_delta_test")
	maps.DeleteFunc(deletes, func(name string, _ []byte) bool { return strings.Contains(name, "4_0000/") })

	// The writer had flushed both transactions, and gone on.
	flushed := peer.ReadData(t, "impala-acid/streaming.orc")
	streaming := map[string][]byte{
		"delta_0000001_0000002/bucket_00000":              append(slices.Clip(flushed), "unflushed"...),
		"delta_0000001_0000002/bucket_00000_flush_length": binary.BigEndian.AppendUint64(make([]byte, 8), uint64(len(flushed))),
	}
	const pair = "(a string, b string) TBLPROPERTIES ('transactional'='true'"
	return []reference{
		archived(t, "all_types", "", "s", "id < 5", 4),
		archived(t, "hive_aborted", abortFive, "v", "id % 2 = 0", 7),
		archived(t, "hive_minor", abortFive, "v", "id % 2 = 0", 8),
		archived(t, "insert_only", "", "v", "id % 2 = 0", 3),
		archived(t, "partitioned", "", "note", "id % 2 = 0", 6),
		archived(t, "string_key", "", "note", "n % 2 = 0", 7),
		{"presto", folder("presto-original-buckets"), dummy, "SELECT count(*), count(*) FILTER (WHERE id IN (6, 11)) FROM presto",
			[]string{"18|0"}, "data", "'new'", "id % 2 = 0", 4},
		{"dummy", folder("trino-acid/dummy_id_data_orc"), dummy, "SELECT count(*), count(*) FILTER (WHERE id = 3), max(row__id.rowid) FROM dummy",
			[]string{"19|0|11"}, "data", "'new'", "id % 2 = 0", 10000002},
		{"nation", folder("trino-acid/fullacidNationTableWithOriginalFiles"), nation, "SELECT count(*), max(n_nationkey) FROM nation",
			[]string{"24|23"}, "n_name", "'new'", "n_regionkey = 1", 10000002},
		{"nations", nations, nation, "SELECT count(*), count(*) FILTER (WHERE n_nationkey IN (5, 19)) FROM nations",
			[]string{"23000|0"}, "n_name", "'new'", "n_nationkey = 7", 5},
		{"deletes", deletes, "(col int) TBLPROPERTIES ('transactional'='true'", "SELECT count(*) FROM deletes", []string{"0"}, "col", "7", "col = 1", 8},
		{"streamed", streaming, pair, "SELECT * FROM streamed", []string{"a1|b2", "a3|b4", "a5|b6", "a7|b8"}, "b", "'new'", "a = 'a3'", 3},
		{"half_streamed", streaming, pair + ", 'adopt.aborted.write.ids'='2'", "SELECT * FROM half_streamed",
			[]string{"a1|b2", "a3|b4"}, "b", "'new'", "a = 'a3'", 3},
		{"query_compacted", placed(t, map[string]string{"base_0000009_v0000012/bucket_00000": "impala-acid/full_acid_schema_but_no_acid_version.orc"}),
			"(i int) TBLPROPERTIES ('transactional'='true'", "SELECT * FROM query_compacted", []string{"1", "2", "3"}, "i", "7", "i = 2", 10},
		{"hive_3", placed(t, map[string]string{"base_0000009/00002_0": "trino-acid/acid_version_validation/acid_version_hive_3/00000_0"}),
			"(a bigint) TBLPROPERTIES ('transactional'='true'", "SELECT count(*) FROM hive_3", []string{"1"}, "a", "7", "true", 10},
		{"unversioned", placed(t, map[string]string{"00000_0": "trino-acid/acid_version_validation/no_orc_acid_version_in_metadata/00000_0"}),
			dummy, "SELECT count(*) FROM unversioned", []string{"4"}, "data", "'new'", "id % 2 = 0", 1},
		{"acid5k", placed(t, map[string]string{"delta_0000012_0000012_0000/bucket_00000": "orc-examples/java/acid5k.orc"}),
			"(i int, j int, k int) TBLPROPERTIES ('transactional'='true'", "SELECT count(*), min(row__id.writeid), max(row__id.rowid) FROM acid5k",
			[]string{"5000|12|4999"}, "j", "7", "row__id.rowid % 100 = 0", 13},
		{"impala", placed(t, map[string]string{"000000_0": "impala-acid/alltypes_non_acid.orc"}),
			"(id int, bool_col boolean, tinyint_col tinyint, smallint_col smallint, int_col int, bigint_col bigint, float_col float, double_col double, " +
				"date_string_col string, string_col string, timestamp_col timestamp, year int, month int) TBLPROPERTIES ('transactional'='true'",
			"SELECT count(*), max(row__id.rowid) FILTER (WHERE id = 9), max(row__id.bucketid), max(row__id.writeid) FROM impala",
			[]string{"7300|4039|536870912|0"}, "string_col", "'new'", "id % 100 = 0", 2},
	}
}

// TestReferenceTables takes each table through a life. The rows after each change
// are worked out by a query from those before it.
func TestReferenceTables(t *testing.T) {
	all, root, g := references(t), t.TempDir(), start(t)
	for _, r := range all {
		dir := filepath.Join(root, r.name)
		peer.WriteFiles(t, dir, r.files)
		g.tells(r.create(dir), fmt.Sprintf("the next write id is %d ", r.next))
		g.want(r.query, r.rows...)
	}
	g.crash()
	final := map[string][]string{}
	for _, r := range all {
		dir, everything := filepath.Join(root, r.name), "SELECT * FROM "+r.name
		g.want(r.query, r.rows...)
		untouched(t, dir, r.files, "_owner")

		var others []string
		for _, column := range g.rows("SHOW COLUMNS IN " + r.name) {
			if column != r.column {
				others = append(others, `"`+column+`"`)
			}
		}
		listing := func(first string) string {
			return fmt.Sprintf("SELECT %s FROM %s", strings.Join(append([]string{first}, others...), ", "), r.name)
		}
		want := g.rows(listing(fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", r.key, r.value, r.column)))
		g.run(fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", r.name, r.column, r.value, r.key))
		g.want(listing(r.column), want...)
		if r.name != "deletes" {
			g.want(fmt.Sprintf("SELECT max(row__id.writeid) FROM %s", r.name), fmt.Sprint(r.next))
		}
		want = g.rows(everything)
		g.run(fmt.Sprintf("INSERT INTO %s SELECT * FROM %[1]s", r.name), fmt.Sprintf("DELETE FROM %s WHERE row__id.writeid = %d", r.name, r.next+1))
		for _, kind := range []string{"minor", "major"} {
			g.run(fmt.Sprintf("ALTER TABLE %s COMPACT '%s' AND WAIT", r.name, kind))
			g.want(everything, want...)
		}
		awaitOnly(t, dir, "_owner", "base_00", "base_10")
		final[r.name] = want
	}
	g.crash()
	for name, rows := range final {
		g.want("SELECT * FROM "+name, rows...)
		g.run("DROP TABLE " + name)
	}
	awaitOnly(t, root)
}

func TestHivesOwnStatement(t *testing.T) {
	r, dir, g := archived(t, "hive_minor", "", "", "", 0), t.TempDir(), start(t)
	peer.WriteFiles(t, dir, r.files)
	g.run("CREATE DATABASE shop", "CREATE TABLE `shop.events`(\n  `id` bigint COMMENT 'the key', \n  `v` string)\n"+`CLUSTERED BY ( 
  id) 
INTO 3 BUCKETS
ROW FORMAT SERDE 
  'org.apache.hadoop.hive.ql.io.orc.OrcSerde' 
WITH SERDEPROPERTIES ( 
  'serialization.format'='1') 
STORED AS INPUTFORMAT 
  'org.apache.hadoop.hive.ql.io.orc.OrcInputFormat' 
OUTPUTFORMAT 
  'org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat'
LOCATION
  'file:`+dir+`'
TBLPROPERTIES (
  'adopt'='true',
  'bucketing_version'='2', 
  'last_modified_by'='hive', 
  'NO_AUTO_COMPACTION'='true', 
  'transactional'='true', 
  'transactional_properties'='default', 
  'transient_lastDdlTime'='1700000000')`)
	g.want("SELECT * FROM shop.events", r.rows...)
	if text := g.rows("SHOW CREATE TABLE shop.events")[0]; strings.Contains(text, "'adopt") {
		t.Errorf("the property is kept: %s", text)
	}
	g.run("ALTER TABLE shop.events MOVE TO '" + filepath.Join(t.TempDir(), "events") + "'")
	g.want("SELECT * FROM shop.events", r.rows...)
	awaitOnly(t, dir)
}

// Hive 4 quotes the database, the fields of structs and the columns of CLUSTERED BY, and not those of SORTED BY.
func TestHive4sStatement(t *testing.T) {
	dir, g := t.TempDir(), start(t)
	peer.Place(t, dir, map[string]string{"day=1/000000_0": "orc-examples/orc_no_format.orc"})
	g.run(strings.NewReplacer("~", "`", "DIR", dir).Replace(`CREATE EXTERNAL TABLE ~default~.~scores~(
  ~list~ array<string>, 
  ~map~ map<int,string>, 
  ~user~ struct<~name~:string, ~score~:int> COMMENT 'who', 
  ~value~ float, 
  ~key~ smallint)
COMMENT 'results'
PARTITIONED BY ( 
  ~day~ int COMMENT 'of the game')
CLUSTERED BY ( 
  ~key~) 
SORTED BY ( 
  value DESC) 
INTO 1 BUCKETS
ROW FORMAT SERDE 
  'org.apache.hadoop.hive.ql.io.orc.OrcSerde' 
STORED AS INPUTFORMAT 
  'org.apache.hadoop.hive.ql.io.orc.OrcInputFormat' 
OUTPUTFORMAT 
  'org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat'
LOCATION
  'file:DIR'
TBLPROPERTIES (
  'SORTBUCKETCOLSPREFIX'='FALSE', 
  'TRANSLATED_TO_EXTERNAL'='TRUE', 
  'bucketing_version'='2', 
  'discover.partitions'='true', 
  'external.table.purge'='TRUE', 
  'orc.compress'='ZLIB', 
  'transient_lastDdlTime'='1700000000')`), "MSCK REPAIR TABLE scores")
	g.want("SELECT day, count(*) FROM scores GROUP BY day", "1|5")
}
