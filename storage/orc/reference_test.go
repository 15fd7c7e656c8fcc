package orc

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/integration/peer"
	"acidgate/storage/datafile"
)

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func example(t *testing.T, name string) file {
	t.Helper()
	return open(t, readFile(t, peer.Data(t, "orc-examples", name)))
}

func gunzip(t *testing.T, path string) io.Reader {
	t.Helper()
	r, err := gzip.NewReader(bytes.NewReader(readFile(t, path)))
	check(t, err)
	return r
}

// printedAs reports whether the ORC tools' JSON, decoded, spells the value v.
func printedAs(t *Type, v, printed any) bool {
	if v == nil || printed == nil {
		return v == printed
	}
	list, _ := printed.([]any)
	object, _ := printed.(map[string]any)
	parts, _ := v.([]any)
	text, _ := printed.(string)
	if number, ok := printed.(json.Number); ok {
		text = string(number)
	}
	switch t.Kind {
	case Float, Double:
		f, err := printed.(json.Number).Float64()
		return err == nil && math.Abs(f-v.(float).value()) <= math.Abs(f)*map[Kind]float64{Float: 1e-6, Double: 1e-13}[t.Kind]
	case Decimal:
		want, ok := new(big.Rat).SetString(text)
		got, _ := new(big.Rat).SetString(fmt.Sprintf("%de-%d", v.(decimal128.Num).BigInt(), t.Scale))
		return ok && got.Cmp(want) == 0
	case Date:
		return text == time.Unix(v.(int64)*secondsPerDay, 0).UTC().Format(time.DateOnly)
	case Timestamp, TimestampInstant:
		want, err := time.Parse(time.DateTime, text)
		return err == nil && v == exactTime{want.Unix(), int64(want.Nanosecond())}
	case Boolean, String, Varchar:
		return v == printed
	case Char:
		return fmt.Sprintf("%-*s", t.MaxLength, v) == text
	case Binary:
		return fmt.Sprintf("%d", []byte(v.(string))) == fmt.Sprint(list)
	case List:
		return slices.EqualFunc(parts, list, func(v, printed any) bool { return printedAs(t.Children[0], v, printed) })
	case Map:
		entry := &Type{Kind: Struct, Children: t.Children, Names: []string{"key", "value"}}
		return slices.EqualFunc(parts, list, func(v, printed any) bool { return printedAs(entry, v, printed) })
	case Union:
		return fmt.Sprint(parts[0]) == fmt.Sprint(object["tag"]) && printedAs(t.Children[parts[0].(int64)], parts[1], object["value"])
	case Struct:
		for i, child := range t.Children {
			if !printedAs(child, parts[i], object[t.Names[i]]) {
				return false
			}
		}
		return len(object) == len(parts)
	}
	return fmt.Sprint(v) == text
}

func checkPrinted(t *testing.T, schema *Type, rows []any, lines io.Reader) {
	t.Helper()
	decoder := json.NewDecoder(lines)
	decoder.UseNumber()
	for i, row := range rows {
		var printed any
		check(t, decoder.Decode(&printed))
		if !printedAs(schema, row, printed) {
			t.Fatalf("row %d of %s is\n%v, but printed as\n%v", i, schema, row, printed)
		}
	}
	if decoder.More() {
		t.Fatalf("more than %d rows are printed", len(rows))
	}
}

// checkSeeksAndPruning compares single row groups with the whole file, and
// looks for some of each column's values.
func (f file) checkSeeksAndPruning(t *testing.T) {
	t.Helper()
	g, rows := newGenerator(1), f.values(t, 0, false)
	for i, info := range f.Stripes {
		stripe := f.stripe(t, i)
		for group := range info.Groups {
			arrays, err := stripe.Read(f.r, Selection{First: group, End: group + 1, Columns: []int{0}})
			check(t, err)
			first, n := f.GroupRows(i, group, group+1)
			sameValues(t, fmt.Sprintf("stripe %d, group %d", i, group), valuesOf(f.Schema, arrays[0]), rows[first:first+n])
		}
	}
	for id, values := range project(f.Schema, rows, map[int][]any{}) {
		if len(values) > 0 {
			f.checkPruning(t, id, values, values[0])
			f.checkPruning(t, id, values, pick(g, values...))
		}
	}
}

func TestExamplesMatchExpected(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(peer.Data(t, "orc-examples", "expected"), "*.jsn.gz"))
	if err != nil || len(paths) != 27 {
		t.Fatalf("%d expected files: %v", len(paths), err)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".jsn.gz")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := example(t, name+".orc")
			rows := f.values(t, 0, true)
			if name == "orc-file-11-format" {
				// Its last column is a decimal without a scale, which the answer cuts to 6 digits.
				for _, row := range rows {
					last := &row.([]any)[len(f.Schema.Children)-1]
					*last = (*last).(decimal128.Num).ReduceScaleBy(unsizedScale-6, false).IncreaseScaleBy(unsizedScale - 6)
				}
			}
			checkPrinted(t, f.Schema, rows, gunzip(t, path))
			f.checkSeeksAndPruning(t)
		})
	}
}

// Every reference file without an expected answer is compared with orc-contents.
func TestOtherFilesMatchOrcContents(t *testing.T) {
	tested := 0
	elsewhere := []string{"demo-1", "version1999", "decimal64_v2", "encrypted", "no-timezone", "WithoutCompressionBlockSize"}
	for _, dir := range []string{"orc-examples", "impala-acid", "presto-original-buckets", "trino-acid"} {
		check(t, filepath.WalkDir(peer.Data(t, dir), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || slices.ContainsFunc(elsewhere, func(s string) bool { return strings.Contains(path, s) }) {
				return err
			}
			expected := filepath.Join(filepath.Dir(path), "expected", strings.TrimSuffix(entry.Name(), ".orc")+".jsn.gz")
			if _, err := os.Stat(expected); err != nil && bytes.HasPrefix(readFile(t, path), []byte(magic)) {
				tested++
				t.Run(dir+"/"+entry.Name(), func(t *testing.T) {
					f := open(t, readFile(t, path))
					checkPrinted(t, f.Schema, f.values(t, 0, true), bytes.NewReader(run(t, "orc-contents", path)))
					f.checkSeeksAndPruning(t)
				})
			}
			return nil
		}))
	}
	if tested < 30 {
		t.Errorf("found only %d files", tested)
	}
}

func TestDemoFormatsAgree(t *testing.T) {
	old, recent := example(t, "demo-11-zlib.orc"), example(t, "demo-12-zlib.orc")
	if old.Rows != 1_920_800 || recent.Rows != old.Rows || len(recent.Stripes) != 1 {
		t.Fatalf("%d and %d rows", old.Rows, recent.Rows)
	}
	columns := []int{1, 2, 3, 4, 5, 6, 7, 8, 9}
	stripe := recent.stripe(t, 0)
	for i, info := range old.Stripes {
		got, err := old.stripe(t, i).Read(old.r, Selection{End: info.Groups, Columns: columns})
		check(t, err)
		group, skip := int(info.FirstRow)/recent.Stride, info.FirstRow%int64(recent.Stride)
		want, err := stripe.Read(recent.r, Selection{First: group, End: group + 1, Columns: columns})
		check(t, err)
		for j := range columns {
			if !array.SliceEqual(got[j], 0, info.Rows, want[j], skip, skip+info.Rows) {
				t.Fatalf("stripe %d differs in column %d", i, columns[j])
			}
		}
	}
}

func TestFileWithoutBlockSizeOrRowCount(t *testing.T) {
	var want []any
	for i := range int64(100) {
		want = append(want, i+1)
	}
	sameValues(t, "values", example(t, "TestOrcFile.testWithoutCompressionBlockSize.orc").values(t, 0, false), want)
}

// The files do not say which zone wrote them. The second kept daylight saving
// time, which is lost, as it is for orc-contents on a machine in UTC.
func TestFilesWithoutZoneAreReadInUTC(t *testing.T) {
	for name, hour := range map[string]int{"orc-file-no-timezone.orc": 12, "orc-file-dst-no-timezone.orc": 11} {
		sameValues(t, name, example(t, "java/"+name).values(t, 1, false), []any{
			time.Date(2014, 1, 1, 12, 34, 56, 0, time.UTC).UnixMicro(),
			time.Date(2014, 6, 6, hour, 34, 56, 0, time.UTC).UnixMicro(),
		})
	}
}

func TestRefusedFiles(t *testing.T) {
	for name, reason := range map[string]string{
		"version1999.orc": "19.99", "decimal64_v2.orc": "format version", "decimal64_v2_cplusplus.orc": "format version",
		"encrypted/sample1.orc": "encrypted", "encrypted/sample2.orc": "encrypted",
	} {
		r := bytes.NewReader(readFile(t, peer.Data(t, "orc-examples", name)))
		if _, err := ReadFooter(r, r.Size()); !errors.Is(err, datafile.ErrUnsupported) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Trino's own reading is the answer, also where it differs from what was inserted.
func TestDatesAndTimestampsAsTrinoReadsThem(t *testing.T) {
	dir := peer.Data(t, "acid-tables", "all_types")
	records, err := csv.NewReader(bytes.NewReader(readFile(t, filepath.Join(dir, "expected.csv")))).ReadAll()
	check(t, err)
	found := 0
	for archive := tar.NewReader(gunzip(t, filepath.Join(dir, "data.tar.gz"))); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		if !strings.Contains(header.Name, "/delta_0000001_0000001_0000/bucket") {
			continue
		}
		content, err := io.ReadAll(archive)
		check(t, err)
		f := open(t, content)
		f.checkSeeksAndPruning(t)
		row := f.Schema.Children[5]
		for _, v := range f.values(t, row.ID, true) {
			fields := v.([]any)
			i := slices.IndexFunc(records, func(r []string) bool { return r[0] == fmt.Sprint(fields[0]) })
			for column := 14; i > 0 && column <= 15 && fields[column] != nil; column++ {
				if found++; !printedAs(row.Children[column], fields[column], records[i][column]) {
					t.Errorf("id %v: read %v, want %s", fields[0], fields[column], records[i][column])
				}
			}
		}
	}
	if found != 18 {
		t.Errorf("compared %d values", found)
	}
}
