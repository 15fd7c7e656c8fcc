package adopt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/integration/peer"
	"acidgate/storage/orc"
	"acidgate/storage/orc/orctest"
)

// over returns the LOCATION of a new directory that holds one file.
func over(t *testing.T, name string, content []byte) string {
	dir := t.TempDir()
	peer.WriteFiles(t, dir, map[string][]byte{name: content})
	return " LOCATION '" + dir + "' "
}

func TestFloatsOfTheCPPWriter(t *testing.T) {
	g := start(t)
	for i, value := range []string{"0.1", "0.7"} {
		source, dir, name := t.TempDir(), t.TempDir(), fmt.Sprint("t", i)
		peer.WriteFiles(t, source, map[string][]byte{"f.csv": []byte(value + "\n")})
		write := exec.Command(peer.Program(t, "csv-import"), "struct<f:float>", filepath.Join(source, "f.csv"), filepath.Join(dir, "000000_0"))
		if out, err := write.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		g.run("CREATE TABLE " + name + " (f real) LOCATION '" + dir + "' WITH (adopt)")
		for _, op := range []string{"=", "<=", ">="} {
			g.want(fmt.Sprintf("SELECT f FROM %s WHERE f %s %s::real", name, op, value), value)
		}
		g.want(fmt.Sprintf("DELETE FROM %s WHERE f = %s::real RETURNING f", name, value), value)
	}
}

// Each file's values are changed behind the back of its statistics and bloom filters.
func TestFalseIndexesSkipNoRow(t *testing.T) {
	g := start(t)
	sound := orctest.Write(t, orc.WriterOptions{Stride: 3, BloomColumns: []int{1}}, orctest.Java15,
		orctest.Column(t, "s", orc.String, `["aaa", "mmm", "ppp", "qqq", "sss", "zzz"]`))
	for word, instead := range map[string]string{"mmm": "nnn", "sss": "bbb"} {
		g.run("CREATE EXTERNAL TABLE " + instead + " (s string)" + over(t, "000000_0", bytes.ReplaceAll(sound, []byte(word), []byte(instead))))
		g.want(fmt.Sprintf("SELECT s FROM %s WHERE s = '%[1]s'", instead), instead)
		g.crash()
		g.want(fmt.Sprintf("SELECT s FROM %s WHERE s <= '%[1]s'", instead), "aaa", instead)
	}
	g.run("CREATE EXTERNAL TABLE sound (s string)" + over(t, "000000_0", sound))
	if plan := strings.Join(g.rows("EXPLAIN SELECT s FROM sound WHERE s = 'sss'"), "\n"); !strings.Contains(plan, "Row groups: 1 read, 1 skipped") {
		t.Errorf("a sound index is not used:\n%s", plan)
	}
}

// The Julian 0001-01-01 is day -719164, and the Julian 1500-02-29 day -171596.
func TestCalendarOfFilesThatNameNone(t *testing.T) {
	g := start(t)
	days := func(writer orctest.Signature, values string) string {
		return " (d date)" + over(t, "000000_0", orctest.Write(t, orc.WriterOptions{BloomColumns: []int{1}}, writer, orctest.Column(t, "d", orc.Date, values)))
	}
	g.run("CREATE TABLE old" + days(orctest.Java14, "[-719164, 0]") + "WITH (adopt)")
	g.run("CREATE TABLE cpp" + days(orctest.CPP, "[-719162, 0]") + "WITH (adopt)")
	g.run("CREATE TABLE recent" + days(orctest.Java15, "[-141427]") + "WITH (adopt)")
	g.want("SELECT d FROM recent", "1582-10-15")
	g.fails("CREATE TABLE t"+days(orctest.Java15, "[-719162, 0]")+"WITH (adopt)", "22000", "'orc.proleptic.gregorian.default'='true'")
	g.run("CREATE TABLE hive31" + days(orctest.Java15, "[-719162, 0]") + "WITH (adopt, 'orc.proleptic.gregorian.default'='true')")
	g.run("CREATE TABLE mistaken" + days(orctest.Java15, "[-719164, 0]") + "WITH (adopt, 'orc.proleptic.gregorian.default'='true')")
	g.want("SELECT d FROM mistaken", "0001-12-30 BC", "1970-01-01")
	g.fails("ALTER TABLE mistaken SET ('orc.proleptic.gregorian.default'='no')", "22023", "true or false")
	g.run("ALTER TABLE mistaken SET ('orc.proleptic.gregorian.default'='false')")
	for _, name := range []string{"old", "cpp", "hive31", "mistaken"} {
		for range 2 {
			g.want("SELECT d FROM "+name+" WHERE d IN ('0001-01-01', '1970-01-01')", "0001-01-01", "1970-01-01")
			g.run("ALTER TABLE " + name + " COMPACT 'major' AND WAIT")
		}
	}
	g.run("CREATE TABLE alone"+days(orctest.Java15, "[-719164]")+"WITH (adopt, 'orc.proleptic.gregorian.default'='true')",
		"ALTER TABLE alone SET ('orc.proleptic.gregorian.default'='false')")
	g.want("SELECT d FROM alone WHERE d = '0001-01-01'", "0001-01-01")
	g.fails("CREATE TABLE t"+days(orctest.Java14, "[-171596]")+"WITH (adopt)", "22000", "'orc.accept.loss'='julian_leap_days'")
}

func TestLossMustBeAccepted(t *testing.T) {
	g := start(t)
	stamps := array.NewFixedSizeBinaryBuilder(memory.DefaultAllocator, orc.ExactTimestamp.(*arrow.FixedSizeBinaryType))
	stamps.Append(binary.LittleEndian.AppendUint64(make([]byte, 8), 123456789))
	nested, _, err := array.FromJSON(memory.DefaultAllocator, arrow.ListOf(arrow.BinaryTypes.String), strings.NewReader(`[["a", "plain", "z"]]`))
	if err != nil {
		t.Fatal(err)
	}
	file := func(c orctest.Field) []byte {
		return bytes.ReplaceAll(orctest.Write(t, orc.WriterOptions{}, orctest.Java15, c), []byte("plain"), []byte("pl\xe9in"))
	}
	for i, c := range []struct {
		content                 []byte
		declared, loss, reading string
	}{
		{file(orctest.Field{Name: "v", Type: &orc.Type{Kind: orc.Timestamp}, Values: stamps.NewArray()}), "timestamp", "nanoseconds", "1970-01-01 00:00:00.123456"},
		{file(orctest.Column(t, "v", orc.String, `["plain"]`)), "string", "invalid_utf8", "pl\ufffdin"},
		{file(orctest.Field{Name: "v", Type: &orc.Type{Kind: orc.List, Children: []*orc.Type{{Kind: orc.String}}}, Values: nested}),
			"array<string>", "invalid_utf8", "{a,pl\ufffdin,z}"},
	} {
		name, accept := fmt.Sprint("t", i), "'orc.accept.loss'='"+c.loss+"'"
		table := "TABLE " + name + " (v " + c.declared + ")" + over(t, "000000_0", c.content)
		g.fails("CREATE "+table+"WITH (adopt)", "22000", accept)
		g.fails("CREATE "+table+"WITH (adopt, 'orc.accept.loss'='decimal_digits')", "22000", c.loss)
		g.fails("CREATE "+table+"WITH (adopt, 'orc.accept.loss'='true')", "22023", c.loss)
		g.fails("CREATE EXTERNAL "+table, "22000", accept)
		g.run("CREATE "+table+"WITH (adopt, "+accept+")", "UPDATE "+name+" SET v = v", "ALTER TABLE "+name+" COMPACT 'major' AND WAIT")
		g.want("SELECT v FROM "+name, c.reading)

		g.run("CREATE EXTERNAL TABLE e (v " + c.declared + ") PARTITIONED BY (p int)" + over(t, "p=1/000000_0", c.content))
		g.fails("MSCK REPAIR TABLE e", "22000", accept)
		g.fails("ALTER TABLE e ADD PARTITION (p = 1)", "22000", accept)
		g.run("ALTER TABLE e SET ("+accept+")", "MSCK REPAIR TABLE e")
		g.want("SELECT v FROM e", c.reading)
		g.run("DROP TABLE e")
	}
	// That character is no loss where it was written.
	g.run("CREATE TABLE valid (v string)" + over(t, "000000_0", file(orctest.Column(t, "v", orc.String, `["\ufffd"]`))) + "WITH (adopt)")
}

func TestBaseWithUpdatesOfHive2(t *testing.T) {
	g := start(t)
	events := func(operations, counts string) []byte {
		row := orctest.Column(t, "k", orc.Int, "[10, 21, 30]")
		rows, err := array.NewStructArray([]arrow.Array{row.Values}, []string{"k"})
		if err != nil {
			t.Fatal(err)
		}
		return orctest.WriteWith(t, orc.WriterOptions{}, orctest.Java15, map[string]string{"hive.acid.stats": counts},
			orctest.Column(t, "operation", orc.Int, operations), orctest.Column(t, "originalTransaction", orc.Long, "[5, 5, 5]"),
			orctest.Column(t, "bucket", orc.Int, "[0, 0, 0]"), orctest.Column(t, "rowId", orc.Long, "[0, 1, 2]"),
			orctest.Column(t, "currentTransaction", orc.Long, "[5, 7, 5]"),
			orctest.Field{Name: "row", Type: &orc.Type{Kind: orc.Struct, Names: []string{"k"}, Children: []*orc.Type{row.Type}}, Values: rows})
	}
	updates := events("[0, 1, 0]", "2,1,0")
	g.fails("CREATE TABLE t (k int)"+over(t, "delta_0000005_0000007/bucket_00000", updates)+"WITH (adopt)", "0A000", "major compaction")
	g.fails("CREATE TABLE t (k int)"+over(t, "base_0000007/bucket_00000", events("[0, 2, 0]", "2,0,1"))+"WITH (adopt)", "XX001", "no insert or update")
	g.run("CREATE TABLE t (k int)" + over(t, "base_0000007/bucket_00000", updates) + "WITH (adopt)")
	g.want("SELECT k FROM t", "10", "21", "30")
	if faults := g.rows("CHECK TABLE t"); slices.ContainsFunc(faults, func(row string) bool { return strings.Contains(row, "bucket_00000") }) {
		t.Errorf("the check found %q", faults)
	}
	g.run("UPDATE t SET k = 22 WHERE k = 21")
	g.want("SELECT k FROM t", "10", "22", "30")
	g.run("ALTER TABLE t COMPACT 'major' AND WAIT")
	g.want("SELECT k FROM t", "10", "22", "30")
}
