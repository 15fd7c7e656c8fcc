package types

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/sql/types/datetime"
)

func shownRows(t Type, arr arrow.Array) (rows []string) {
	for i := range arr.Len() {
		rows = append(rows, outcome(t, ValueAt(t, arr, i), nil))
	}
	return rows
}

func TestGatherGivesThePickedValues(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		typ := randomType(r, r.IntN(3))
		var g Gatherer
		for range 3 {
			var picks []Pick
			var want []string
			nulls := 0
			for range 1 + r.IntN(3) {
				b, withNulls := NewBuilder(typ), r.IntN(2) == 0
				for b.Len() < 30 {
					if v := randomValue(r, typ); withNulls || !v.IsNull() {
						if err := b.Append(v); err != nil {
							t.Fatal(err)
						}
					}
				}
				p := Pick{Batch: Batch{Columns: []arrow.Array{b.FinishCopy()}, Rows: 30}.Slice(r.IntN(10), 30)}
				all, row := shownRows(typ, p.Batch.Columns[0]), 0
				for range r.IntN(25) {
					row = (row + 1 + r.IntN(2)*r.IntN(20)) % p.Batch.Rows
					p.Rows, want = append(p.Rows, int32(row)), append(want, all[row])
					if p.Batch.Columns[0].IsNull(row) {
						nulls++
					}
				}
				picks = append(picks, p)
			}
			got, err := g.Gather(picks...)
			if err != nil {
				t.Fatal(err)
			}
			if rows := shownRows(typ, got.Columns[0]); got.Rows != len(want) || !slices.Equal(rows, want) || got.Columns[0].NullN() != nulls {
				t.Fatalf("%s: got %q, want %q", typ, rows, want)
			}
		}
	}
}

// nearMiss returns the text of a value, often with one character added, changed or removed.
func nearMiss(r *rand.Rand, t Type) string {
	edges := []string{
		"", "-", "-0", ".5", "5.", "1e2", "32767", "32768", "-32768", "-32769", "2147483648", "-2147483648", "999999999999999999",
		"9223372036854775807", "9223372036854775808", "18446744073709551617", "0000-01-01", "1900-02-29", "2000-02-29", "ab  ", "éé", "abc d",
	}
	v := randomValue(r, t)
	if v.IsNull() {
		return edges[r.IntN(len(edges))]
	}
	text := []rune(string(AppendText(nil, t, v, time.UTC)))
	at := r.IntN(len(text) + 1)
	added := []string{"", "0", "9", "3", ".", "-", "+", " ", "/", ":"}[r.IntN(10)]
	if r.IntN(2) == 0 {
		return string(text)
	}
	return string(text[:at]) + added + string(text[min(at+r.IntN(2), len(text)):])
}

func TestAppendCellsIsAppendText(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 1500 {
		digits := 1 + r.IntN(MaxNarrowDigits+1)
		rounding := Decimal(digits, r.IntN(digits+1))
		rounding.Declared = r.IntN(2) == 0
		choices := []Type{
			Of(Int2), Of(Int4), Of(Int8), rounding, rounding, Of(Date), Of(Timestamp), Of(Text), Of(Float8),
			{Kind: Varchar, Length: r.Int32N(6)}, {Kind: Char, Length: r.Int32N(6)},
		}
		typ := choices[r.IntN(len(choices))]
		plain, quick := NewBuilder(typ), NewBuilder(typ)
		for range 10 {
			var text []byte
			var cells []Cell
			var want error
			for want == nil && len(cells) < 8 {
				if r.IntN(8) == 0 {
					plain.AppendNull()
					cells = append(cells, NullCell)
					continue
				}
				start := len(text)
				text = append(text, nearMiss(r, typ)...)
				cells, want = append(cells, Cell{int32(start), int32(len(text))}), plain.AppendText(text[start:], time.UTC)
			}
			err := quick.AppendCells(text, cells, time.UTC)
			if (err == nil) != (want == nil) || err != nil && err.Error() != want.Error() || quick.Len() != plain.Len() {
				t.Fatalf("%s of %q at %v: got %v, want %v", typ, text, cells, err, want)
			}
		}
		got := quick.FinishCopy()
		// What the builder does next must leave the array alone.
		_ = quick.AppendCells([]byte(strings.Repeat("1", 20)), []Cell{{0, 1}}, time.UTC)
		if got, want := shownRows(typ, got), shownRows(typ, plain.Finish()); !slices.Equal(got, want) {
			t.Fatalf("%s: got %q, want %q", typ, got, want)
		}
	}
}

func TestQuickDateAgreesWithGo(t *testing.T) {
	for day := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 10_000; day = day.AddDate(0, 0, 37) {
		if got, ok := datetime.QuickDate(day.Format(time.DateOnly)); !ok || int64(got)*86400 != day.Unix() {
			t.Fatalf("%s: %d, %v", day, got, ok)
		}
	}
}
