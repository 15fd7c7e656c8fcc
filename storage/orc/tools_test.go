package orc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/integration/peer"
)

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(peer.Program(t, program), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%s: %v: %s", program, err, &stderr)
	}
	return out
}

func save(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "written.orc")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestOrcToolsReadWhatWeWrite(t *testing.T) {
	for seed, count := range []int{0, 1, 2, 30, 700, 700, 700, 1500, 1500, 1500, 1500, 1500, 3000, 3000} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := newGenerator(uint64(seed))
			g.printable, g.exact = true, true
			schema := g.everyKind()
			rows := g.rows(schema, count)
			content, w := g.write(t, schema, rows)
			path := save(t, content)
			checkPrinted(t, schema, rows, bytes.NewReader(run(t, "orc-contents", path)))

			var metadata struct {
				Type, Compression string
				Rows              int
				Stripes           int `json:"stripe count"`
				Stride            int `json:"row index stride"`
			}
			check(t, json.Unmarshal(run(t, "orc-metadata", path), &metadata))
			if metadata.Type != schema.String() || metadata.Rows != count || metadata.Stripes != len(w.StripeEnds()) ||
				metadata.Stride != w.options.Stride || !strings.EqualFold(metadata.Compression, w.options.Compression.String()) {
				t.Errorf("orc-metadata says %+v", metadata)
			}
		})
	}
}

func TestOrcStatisticsAgrees(t *testing.T) {
	schema := structOf(&Type{Kind: Long}, &Type{Kind: Double}, &Type{Kind: Char, MaxLength: 3}, &Type{Kind: Boolean},
		&Type{Kind: Decimal, Precision: 9, Scale: 2}, &Type{Kind: Date}, &Type{Kind: Timestamp}, &Type{Kind: Binary})
	var rows []any
	for i := range int64(4) {
		rows = append(rows, []any{i - 1, floatOf(float64(i) + 0.5), string(rune('a' + i)), i > 0, decimal128.FromI64(101*i - 5), i, i * 1_500_000, "xy"})
	}
	rows = append(rows, make([]any, len(schema.Children)))
	path := save(t, writeRows(t, schema, WriterOptions{Stride: 3, Compression: Zlib}, rows))
	printed := strings.ReplaceAll(string(run(t, "orc-statistics", "--withIndex", path)), "\n", "|")
	for want, times := range map[string]int{
		"Values: 4|Has null: yes|Minimum: -1|Maximum: 2|Sum: 2|":     2, // file and stripe
		"Values: 3|Has null: no|Minimum: -1|Maximum: 1|Sum: 0|":      1,
		"Values: 1|Has null: yes|Minimum: 2|Maximum: 2|Sum: 2|":      1,
		"Minimum: 0.5|Maximum: 3.5|Sum: 8|":                          2,
		"Minimum: a  |Maximum: d  |Total length: 12|":                2,
		"(true: 3; false: 1)":                                        2,
		"Minimum: -0.05|Maximum: 2.98|Sum: 5.86|":                    2,
		"Date|Values: 4|Has null: yes|Minimum: 0|Maximum: 3|":        2,
		"Maximum: 1970-01-01 00:00:04.500|":                          3,
		"Data type: Binary|Values: 4|Has null: yes|Total length: 8|": 2,
	} {
		if got := strings.Count(printed, want); got != times {
			t.Errorf("%q is printed %d times, want %d, in %s", want, got, times, printed)
		}
	}
}

// versionOfTools returns the version that ORC's tools put in a file.
func versionOfTools(t *testing.T) []int {
	written := filepath.Join(t.TempDir(), "imported.orc")
	run(t, "csv-import", "struct<a:int>", save(t, []byte("1\n")), written)
	_, text, _ := strings.Cut(string(run(t, "orc-metadata", written)), "ORC C++ ")
	version := make([]int, 3)
	_, err := fmt.Sscanf(text, "%d.%d.%d", &version[0], &version[1], &version[2])
	check(t, err)
	return version
}

func TestOrcContentsOnTheLastSecondOf1969(t *testing.T) {
	if version := versionOfTools(t); slices.Compare(version, []int{2, 3, 1}) < 0 {
		t.Skipf("ORC's C++ reader agrees with Java's here from 2.3.1 on, and this is %v", version)
	}
	micros := []any{int64(-1_500_000), int64(500_000), int64(-500_000), int64(-1_000_000), int64(-999_999), int64(-3600_250_000), int64(-3601_250_000)}
	stamp := &Type{Kind: Timestamp}
	for _, stride := range []int{2, 100} {
		var want strings.Builder
		var lists []any
		for _, v := range micros {
			text := time.UnixMicro(v.(int64)).UTC().Format(`"2006-01-02 15:04:05.999999"`)
			fmt.Fprintln(&want, strings.Replace(text, `:59"`, `:59.0"`, 1))
			lists = append(lists, []any{v})
		}
		content := writeRows(t, stamp, WriterOptions{Stride: stride}, micros)
		sameValues(t, "own reading", open(t, content).values(t, 0, false), micros)
		plain := run(t, "orc-contents", save(t, content))
		nested := run(t, "orc-contents", save(t, writeRows(t, &Type{Kind: List, Children: []*Type{stamp}}, WriterOptions{Stride: stride}, lists)))
		if string(plain) != want.String() || strings.NewReplacer("[", "", "]", "").Replace(string(nested)) != want.String() {
			t.Errorf("orc-contents prints\n%s\nand\n%s\nwant\n%s", plain, nested, &want)
		}
	}
}

func TestTimesThatNoZoneSuits(t *testing.T) {
	both := []any{int64(-250_000), int64(-3600_250_000)}
	rows := []any{both, both[:1], both}
	f := open(t, writeRows(t, &Type{Kind: List, Children: []*Type{{Kind: Timestamp}}}, WriterOptions{}, rows))
	sameValues(t, "in one row", f.values(t, 0, false), rows)

	rows = slices.Repeat(both, maxZoneChanges)
	f = open(t, writeRows(t, &Type{Kind: Timestamp}, WriterOptions{}, rows))
	if sameValues(t, "by turns", f.values(t, 0, false), rows); len(f.Stripes) > maxZoneChanges+1 {
		t.Errorf("the file has %d stripes", len(f.Stripes))
	}
}

// Whatever its version makes of the last second, the times around it must not suffer.
func TestPyarrowBesideTheLastSecondOf1969(t *testing.T) {
	path := save(t, writeRows(t, structOf(&Type{Kind: Timestamp}), WriterOptions{}, []any{[]any{int64(-500_000)}, []any{int64(-1_500_000)}, []any{int64(500_000)}}))
	const script = "import sys, pyarrow.orc as o; print(o.read_table(sys.argv[1]).column(0).cast('int64').to_pylist()[1:])"
	got, err := exec.Command(peer.ProgramIn(t, "python", "python"), "-c", script, path).Output()
	if err != nil || string(got) != "[-1500000000, 500000000]\n" {
		t.Errorf("pyarrow reads %s: %v", got, err)
	}
}
