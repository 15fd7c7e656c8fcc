package orc

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/storage/datafile"
)

func TestTimestampsAround1970AndAtInfinity(t *testing.T) {
	values := []any{int64(math.MaxInt64), int64(-math.MaxInt64), int64(math.MinInt64)}
	for _, second := range []int64{-2, -1, 0, 1} {
		for _, micros := range []int64{0, 1, 999, 1000, 500_000, 999_999} {
			values = append(values, second*1_000_000+micros)
		}
	}
	f := open(t, writeRows(t, &Type{Kind: Timestamp}, WriterOptions{Stride: 1, BloomColumns: []int{0}}, values))
	sameValues(t, "own reading", f.values(t, 0, false), values)
	for _, v := range values {
		f.checkPruning(t, 0, values, v)
	}

	f.origin.writer = writerTrino
	sameValues(t, "Trino's reading", f.values(t, 0, false), values)
}

func TestWriterZones(t *testing.T) {
	summer, ancient := time.Date(2020, 7, 1, 12, 0, 0, 0, time.UTC).Unix(), time.Date(1800, 1, 1, 12, 0, 0, 0, time.UTC).Unix()
	for _, c := range []struct {
		zone            string
		writer          writerID
		instant, offset int64
	}{
		{"America/Los_Angeles", writerJava, summer, -7 * 3600},
		{"PST", writerJava, summer, -7 * 3600},
		{"GMT+05:30", writerJava, summer, 19800},
		{"America/Los_Angeles", writerJava, ancient, -8 * 3600},
		{"America/Los_Angeles", writerCPP, ancient, -(7*3600 + 52*60 + 58)},
	} {
		zone, err := newWriterZone(c.zone, origin{writer: c.writer})
		check(t, err)
		if got := zone.offset(c.instant); got != c.offset {
			t.Errorf("%+v: offset %d", c, got)
		}
	}
	for _, name := range []string{"Local", "Mars/Olympus", "../zone"} {
		if _, err := newWriterZone(name, origin{}); !errors.Is(err, datafile.ErrUnsupported) {
			t.Errorf("zone %q: %v", name, err)
		}
	}
}

func TestHybridCalendarKeepsTheDayAsWritten(t *testing.T) {
	day := func(y int, m time.Month, d int) int64 {
		return time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
	}
	// Julian dates, as the proleptic Gregorian days that they fell on.
	stored := []any{day(1582, 10, 15), day(1582, 10, 14), day(1500, 3, 11), day(1500, 3, 9), day(1066, 10, 20), day(0, 12, 30)}
	want := []any{day(1582, 10, 15), day(1582, 10, 4), day(1500, 3, 1), day(1500, 2, 28), day(1066, 10, 14), day(1, 1, 1)}
	for _, k := range []Kind{Date, Timestamp} {
		// Filters on timestamps are trusted only in our own files, which are never hybrid.
		content := writeRows(t, &Type{Kind: k}, WriterOptions{Stride: 1, BloomColumns: map[Kind][]int{Date: {0}}[k]}, stored)
		sameValues(t, "proleptic", open(t, content).values(t, 0, false), stored)
		f := open(t, replaceOnce(t, content, message{}.uint(11, uint64(datafile.Proleptic)).text(12, "acidgate"), message{}.uint(11, uint64(datafile.Hybrid)).text(12, "acidgate")))
		sameValues(t, "hybrid", f.values(t, 0, false), want)
		for i, v := range slices.Clone(want) {
			f.checkPruning(t, 0, f.values(t, 0, false), v)
			stored[i], want[i] = stored[i].(int64)*secondsPerDay*1e6, v.(int64)*secondsPerDay*1e6
		}
	}
}

func TestInvalidUTF8IsReplaced(t *testing.T) {
	stored := []any{"ok é", "a\x80b", "\xe8\xaa", "\x9e", "\xf0\x9f\x98z", "\xc0\xaf", "\xed\xa0\x80", "\xe0\x80\x80"}
	want := []any{"ok é", "a\ufffdb", "\ufffd", "\ufffd", "\ufffdz", "\ufffd\ufffd", "\ufffd", "\ufffd\ufffd\ufffd"}
	for _, part := range [][2]int{{0, len(stored)}, {2, 4}} { // the second is valid only when joined
		f := open(t, writeRows(t, &Type{Kind: Binary}, WriterOptions{}, stored[part[0]:part[1]]))
		f.Schema.Kind = String
		sameValues(t, "strings", f.values(t, 0, false), want[part[0]:part[1]])
	}
}

func TestDecimalsAreRescaled(t *testing.T) {
	numbers := func(values ...int64) (all []any) {
		for _, v := range values {
			all = append(all, decimal128.FromI64(v))
		}
		return all
	}
	f := open(t, writeRows(t, &Type{Kind: Decimal, Precision: 9, Scale: 2}, WriterOptions{}, numbers(125, -125, 124, 0)))
	f.Schema.Scale = 1
	sameValues(t, "fewer digits", f.values(t, 0, false), numbers(13, -13, 12, 0))
	var lost datafile.Loss
	if _, err := f.stripe(t, 0).Read(f.r, Selection{End: 1, Columns: []int{0}, Lost: &lost}); err != nil || lost != datafile.DecimalDigits {
		t.Errorf("the rounding was reported as %q: %v", lost, err)
	}
	f.Schema.Precision, f.Schema.Scale = 20, 4
	sameValues(t, "more digits", f.values(t, 0, false), numbers(12500, -12500, 12400, 0))
	f.Schema.Precision = 4
	if _, err := f.stripe(t, 0).Read(f.r, Selection{End: 1, Columns: []int{0}}); !errors.Is(err, datafile.ErrCorrupt) {
		t.Errorf("too many digits: %v", err)
	}
}

func TestOddSchemasDoNotUpsetArrow(t *testing.T) {
	pair := structOf(&Type{Kind: Int}, &Type{Kind: Int})
	pair.Names = []string{"same", "same"}
	rows := []any{[]any{[]any{nil, int64(1)}}}
	f := open(t, writeRows(t, &Type{Kind: List, Children: []*Type{pair}}, WriterOptions{}, rows))
	sameValues(t, "repeated names", f.values(t, 0, false), rows)

	f.Schema.Kind, f.Schema.Children = Map, f.Schema.Children[0].Children
	if _, err := f.stripe(t, 0).Read(f.r, Selection{End: 1, Columns: []int{0}}); !errors.Is(err, datafile.ErrUnsupported) {
		t.Errorf("a NULL map key: %v", err)
	}
}

func TestWriterRefusesBadInput(t *testing.T) {
	one := func(t *Type, v any) []arrow.Array { return []arrow.Array{arrayOf(t, true, []any{v})} }
	text, small, instant := &Type{Kind: String}, &Type{Kind: Decimal, Precision: 2}, &Type{Kind: Timestamp}
	for name, c := range map[string]struct {
		schema  *Type
		options WriterOptions
		columns []arrow.Array
	}{
		"LZO":             {text, WriterOptions{Compression: LZO}, one(text, "")},
		"stride":          {text, WriterOptions{Stride: -1}, one(text, "")},
		"bloom column":    {text, WriterOptions{BloomColumns: []int{1}}, one(text, "")},
		"bloom rate":      {text, WriterOptions{BloomFPP: 1}, one(text, "")},
		"schema":          {schema: &Type{Kind: List}},
		"layout":          {schema: small, columns: one(text, "")},
		"column count":    {schema: structOf(text, text), columns: one(text, "")},
		"row count":       {schema: structOf(text, text), columns: append(one(text, ""), arrayOf(text, false, nil))},
		"UTF-8":           {schema: text, columns: one(text, "\xff")},
		"digits":          {schema: small, columns: one(small, decimal128.FromI64(-100))},
		"whole of second": {schema: instant, columns: one(instant, exactTime{0, 1e9})},
	} {
		w, err := NewWriter(&failing{calls: 10}, c.schema, c.options)
		if err == nil && w.Write(c.columns) == nil {
			t.Errorf("bad %s is accepted", name)
		}
	}
}

func TestWideRowGroupsEndTheirStripes(t *testing.T) {
	text, rows := &Type{Kind: String}, slices.Repeat([]any{strings.Repeat("x", 1<<20)}, 40)
	w, err := NewWriter(io.Discard, text, WriterOptions{})
	check(t, err)
	check(t, w.Write([]arrow.Array{arrayOf(text, false, rows)}))
	if ends := w.StripeEnds(); !slices.Equal(ends, []int64{16, 32}) {
		t.Errorf("stripes end at %v", ends)
	}
}

func TestRepetitiveStripesEndBeforeTheyOutgrowArrow(t *testing.T) {
	text := &Type{Kind: String}
	w, err := NewWriter(io.Discard, text, WriterOptions{Stride: 4})
	check(t, err)
	megabyte := []arrow.Array{arrayOf(text, false, []any{strings.Repeat("x", 1<<20)})}
	for range 260 {
		check(t, w.Write(megabyte))
	}
	if ends := w.StripeEnds(); !slices.Equal(ends, []int64{256}) {
		t.Errorf("stripes end at %v", ends)
	}
}

func TestOutputFailureIsNeverLost(t *testing.T) {
	schema, columns := lineitem(10_000)
	for calls := 0; ; calls++ {
		out := &failing{calls: calls}
		w, err := NewWriter(out, schema, WriterOptions{StripeSize: 1})
		check(t, err)
		_ = w.Write(columns) // Close must repeat what Write reported
		if err := w.Close(); out.calls >= 0 {
			check(t, err)
			return
		} else if !errors.Is(err, errInjected) {
			t.Fatalf("failing write %d: %v", calls, err)
		}
	}
}
