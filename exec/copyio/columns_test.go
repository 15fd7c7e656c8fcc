package copyio

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/types"
)

// randomLines returns a block of lines, of which few are malformed.
func randomLines(r *rand.Rand, columns int, delimiter string) *block {
	pieces := []string{"", "", "a", "7", `""`, `"x` + delimiter + `""y"`, `\N`, `"\N"`, `\t`, "-", "é", strings.Repeat("long", 15), "ab"}
	b, rows := &block{header: r.IntN(4) == 0}, 1+r.IntN(5)*r.IntN(2*sheetCells/columns)/4
	for row := range rows {
		fields := make([]string, columns)
		for i := range fields {
			fields[i] = pieces[r.IntN(len(pieces))] + pieces[r.IntN(2)*r.IntN(len(pieces))]
		}
		fields[0] = []string{"1", "-20", " 3"}[r.IntN(3)]
		line := strings.Join(fields, delimiter)
		if r.IntN(2*rows) == 0 {
			line = []string{line + delimiter, line + `"`, "x" + line, line + "\xff", line + `\0`, strings.Join(fields[:columns-1], delimiter)}[r.IntN(6)]
		}
		b.records = append(b.records, record{int32(len(b.data)), int32(len(b.data) + len(line)), int64(row + 1)})
		b.data = append(append(b.data, line...), '\n')
	}
	return b
}

func TestByColumnIsByRow(t *testing.T) {
	r, outcomes := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	for i := range 300 {
		options := []string{
			"", "(NULL '')", "CSV", "(FORMAT csv, DELIMITER '|', NULL '-')", `(FORMAT csv, NULL '\N', FORCE_NULL (b))`,
			"(FORMAT csv, FORCE_NOT_NULL (b))", "(FORMAT csv, ENCODING 'LATIN1')", `(FORMAT csv, ESCAPE '\')`,
		}[i%8]
		columns := append(slices.Clone(mixed), slices.Repeat([]types.Field{{Name: "c", Type: text}}, r.IntN(3)*r.IntN(20))...)
		l := reader(t, nil, columns, options).layout
		b, quick, plain := randomLines(r, len(columns), string(l.delimiter)), l.newConverter(), l.newConverter()
		ok, err := quick.takeQuickly(b), plain.takeByRow(b)
		if outcomes[ok]++; ok != (err == nil) {
			t.Fatalf("%s: by column %v, by row %v", options, ok, err)
		}
		for c, builder := range quick.builders {
			if got, want := builder.Finish(), plain.builders[c].Finish(); ok && !array.Equal(got, want) || !ok && got.Len() > 0 {
				t.Fatalf("%s, column %d: got %v, want %v", options, c, got, want)
			}
		}
	}
	if min(outcomes[true], outcomes[false]) < 50 {
		t.Errorf("good and bad blocks: %v", outcomes)
	}
}
