package orc

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/storage/datafile"
)

func replaceOnce(t *testing.T, content, old, with []byte) []byte {
	t.Helper()
	if n := bytes.Count(content, old); n != 1 {
		t.Fatalf("%x occurs %d times", old, n)
	}
	return bytes.Replace(content, old, with, 1)
}

func TestPruningRulesGroupsOut(t *testing.T) {
	for _, c := range []struct {
		column *Type
		value  func(n int64) any
	}{
		{&Type{Kind: Byte}, func(n int64) any { return n }},
		{&Type{Kind: Date}, func(n int64) any { return n }},
		{&Type{Kind: Timestamp}, func(n int64) any { return n * 1000 }},
		{&Type{Kind: Double}, func(n int64) any { return floatOf(float64(n)) }},
		{&Type{Kind: Decimal, Precision: 30, Scale: 1}, func(n int64) any { return decimal128.FromI64(n) }},
		{&Type{Kind: Char, MaxLength: 5}, func(n int64) any { return fmt.Sprint("é", n) }},
	} {
		v := c.value
		rows := []any{v(10), v(20), v(30), v(40), v(50), nil, nil, nil}
		f := open(t, writeRows(t, c.column, WriterOptions{Stride: 2, BloomColumns: []int{0}, BloomFPP: 1e-4}, rows))
		for _, test := range []struct {
			op     datafile.Op
			values []int64
			want   string
		}{
			{datafile.In, []int64{30}, ".x.."}, {datafile.In, []int64{15, 50}, "..x."}, {datafile.In, []int64{25}, "...."},
			{datafile.Less, []int64{30}, "x..."}, {datafile.LessEqual, []int64{30}, "xx.."},
			{datafile.Greater, []int64{41}, "..x."}, {datafile.GreaterEqual, []int64{40}, ".xx."},
			{datafile.IsNull, nil, "..xx"}, {datafile.NotNull, nil, "xxx."},
		} {
			p := datafile.Predicate{Op: test.op}
			for _, n := range test.values {
				p.Values = append(p.Values, operand(v(n)))
			}
			for row, admitted := range f.admitted(t, p) {
				if admitted != (test.want[row/2] == 'x') {
					t.Errorf("%s, %+v: row %d admitted: %v", c.column, test, row, admitted)
				}
			}
		}
		if beyond := []datafile.Predicate{{Op: datafile.Greater, Values: []datafile.Value{operand(v(51))}}}; f.MayMatch(beyond) || f.StripeMayMatch(0, beyond) {
			t.Errorf("%s: the file or stripe is not ruled out", c.column)
		}
	}
}

func TestAwkwardValuesAreNotPruned(t *testing.T) {
	long, top := strings.Repeat("é", 600), strings.Repeat("\U0010ffff", 300)
	for column, values := range map[*Type][]any{
		{Kind: Double}:             {floatOf(math.NaN()), floatOf(1), floatOf(0), floatOf(math.Copysign(0, -1)), floatOf(math.Inf(1)), floatOf(math.Inf(-1))},
		{Kind: Char, MaxLength: 4}: {"a", "a\t", "a \x01", "a b", "", "\n"},
		{Kind: String}:             {long + "a", long + "b", "a" + long, top, top + "a", strings.Repeat("\ud7ff", 400)},
	} {
		for stride := 1; stride <= 3; stride++ {
			f := open(t, writeRows(t, column, WriterOptions{Stride: stride, BloomColumns: []int{0}}, values))
			for _, v := range values {
				f.checkPruning(t, 0, values, v)
			}
		}
	}
}

func TestDoubtfulStatisticsGiveNoBounds(t *testing.T) {
	java := func(version uint64) origin { return origin{version: version} }
	strs, floats := message{}.text(1, "1").text(2, "2"), message{}.float(1, 1).float(2, 2)
	for name, c := range map[string]struct {
		kind    Kind
		typed   message
		trusted origin
		doubted origin
	}{
		"unmerged strings":   {String, strs, java(1), java(0)},
		"64-bit decimals":    {Decimal, strs, java(7), java(6)},
		"zoned timestamps":   {Timestamp, message{}.signed(3, 1).signed(4, 2), java(6), java(5)},
		"floats with no sum": {Double, floats, origin{writer: writerTrino}, java(9)},
		"floats with a NaN":  {Double, floats.float(3, math.NaN()), ownOrigin, java(9)},
	} {
		encoded := message{}.uint(1, 2).bytes(statisticsField(c.kind), c.typed)
		for o, want := range map[origin]bool{c.trusted: true, c.doubted: false} {
			if s, err := parseStatistics(encoded, &Type{Kind: c.kind, Precision: 9}, o); err != nil || s.Bounded != want {
				t.Errorf("%s from %+v: %+v, %v", name, o, s, err)
			}
		}
	}
}

type countingReader struct {
	*bytes.Reader
	calls, bytes atomic.Int64
}

func (r *countingReader) ReadAt(b []byte, offset int64) (int, error) {
	r.calls.Add(1)
	r.bytes.Add(int64(len(b)))
	return r.Reader.ReadAt(b, offset)
}

func TestReadsAreFewAndNarrowAndConcurrent(t *testing.T) {
	schema, columns := lineitem(40_000)
	var out bytes.Buffer
	w, err := NewWriter(&out, schema, WriterOptions{Compression: Snappy, Stride: 5000})
	check(t, err)
	check(t, w.Write(columns))
	check(t, w.Close())
	f := open(t, out.Bytes())
	stripe := f.stripe(t, 0)

	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			arrays, err := stripe.Read(f.r, Selection{First: i, End: i + 1, Columns: []int{14, 16}})
			if start := int64(i) * 5000; err != nil || !array.SliceEqual(arrays[0], 0, 5000, columns[13], start, start+5000) {
				t.Errorf("group %d differs: %v", i, err)
			}
		})
	}
	group.Wait()

	r := &countingReader{Reader: f.r}
	_, err = stripe.Read(r, Selection{End: 8, Columns: []int{0}})
	if err != nil || r.calls.Load() != 1 {
		t.Errorf("the whole stripe took %d reads: %v", r.calls.Load(), err)
	}
	r = &countingReader{Reader: f.r}
	_, err = stripe.Read(r, Selection{First: 3, End: 4, Columns: []int{16}})
	if data := stripe.columns[16].streams[streamData]; err != nil || r.bytes.Load() > (data.end-data.start)/5 {
		t.Errorf("an eighth of %+v took %d bytes: %v", data, r.bytes.Load(), err)
	}
}
