package orc

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"

	"acidgate/storage/datafile"
)

// compare orders values as PostgreSQL does: NaN is equal to itself and above
// all else, and the zeros are equal. Strings are ordered by their bytes.
func compare(k Kind, a, b datafile.Value) int {
	switch {
	case k.isFloat():
		return cmp.Compare(-b.Float, -a.Float)
	case k == Decimal:
		return compareDecimals(a.Decimal, b.Decimal)
	case k.isString():
		return strings.Compare(a.Bytes, b.Bytes)
	}
	return cmp.Compare(a.Int, b.Int)
}

// parseStatistics decodes a column's statistics, and drops or widens what the
// file's writer may have got wrong.
func parseStatistics(b []byte, t *Type, o origin) (datafile.Statistics, error) {
	s := datafile.Statistics{Count: -1, HasNull: true}
	var typed []byte
	nullsStated := false
	p := parser{rest: b}
	for p.next() {
		switch p.field {
		case 1:
			s.Count = p.size()
		case 10:
			s.HasNull, nullsStated = p.value != 0, true
		case statisticsField(t.Kind):
			typed = p.bytes
		}
	}
	// Hive's compactor has left zeroed statistics on stripes that hold rows.
	if s.Count == 0 && !o.own() && (!nullsStated || !s.HasNull) {
		return datafile.Statistics{Count: -1, HasNull: true}, p.err
	}
	if p.err != nil || s.Count <= 0 || typed == nil {
		return s, p.err
	}

	var f typedFields
	for p = (parser{rest: typed}); p.next(); {
		if int(p.field) < len(f) {
			f[p.field] = p
		}
	}
	if t.Kind == Binary {
		s.Bytes = max(f[1].signed(), 0)
	} else if statisticsField(t.Kind) == statisticsField(String) {
		s.Bytes = max(f[3].signed(), 0)
	}
	low, high, ok := f.bounds(t, s.Count, o)
	if ok && compare(t.Kind, low, high) <= 0 {
		s.Bounded, s.Min, s.Max = true, low, high
	}
	return s, p.err
}

// typedFields holds the fields of one kind's statistics, by number.
type typedFields [6]parser

func (f *typedFields) has(a, b int) bool { return f[a].field != 0 && f[b].field != 0 }

func (f *typedFields) bounds(t *Type, count int64, o origin) (low, high datafile.Value, ok bool) {
	java := o.writer == writerJava
	switch k := t.Kind; {
	case k == Boolean:
		counts := f[1].appendRepeated(nil)
		if len(counts) != 1 || counts[0] > uint64(count) {
			return low, high, false
		}
		// C++ has miscounted by looking at bytes that it had already packed.
		low.Int, high.Int = int64(counts[0])/count, int64(min(counts[0], 1))
		return low, high, o.writer != writerCPP
	case k >= Byte && k <= Long:
		return datafile.Value{Int: f[1].signed()}, datafile.Value{Int: f[2].signed()}, f.has(1, 2) && (k != Byte || o.writer != writerCPP)
	case k.isFloat():
		return f.floatBounds(k, o)
	case java && o.version < versionMergedStatistics:
		return low, high, false
	case k.isText():
		return f.textBounds(k, o)
	case k == Date:
		low.Int, high.Int = f[1].signed(), f[2].signed()
		if o.mayBeHybrid() && low.Int < datafile.GregorianStart {
			low.Int, high.Int = math.MinInt64, max(high.Int, datafile.GregorianStart)
		}
		return low, high, f.has(1, 2)
	case k == Decimal:
		if java && o.version == versionDecimalStatistics-1 && t.Precision <= maxNarrowDigits {
			return low, high, false
		}
		var lowOK, highOK bool
		low.Decimal, lowOK = parseDecimal(string(f[1].bytes), t.Scale)
		high.Decimal, highOK = parseDecimal(string(f[2].bytes), t.Scale)
		return low, high, lowOK && highOK
	case k.isTimestamp():
		return f.timestampBounds(o)
	}
	return low, high, false
}

// floatBounds relies on the sum to reveal a NaN, which comparisons pass over.
// Trino writes no sum, but also no bounds once it has met a NaN.
func (f *typedFields) floatBounds(k Kind, o origin) (low, high datafile.Value, ok bool) {
	low.Float, high.Float = f[1].float(), f[2].float()
	if k == Float { // C++ takes them from the doubles that it was given
		low.Float, high.Float = float64(float32(low.Float)), float64(float32(high.Float))
	}
	ok = f.has(1, 2) && !math.IsNaN(low.Float) && !math.IsNaN(high.Float)
	if math.IsNaN(f[3].float()) {
		return low, datafile.Value{Float: math.NaN()}, ok && o.own()
	}
	return low, high, ok && (f[3].field != 0 || o.trino())
}

func (f *typedFields) textBounds(k Kind, o origin) (low, high datafile.Value, ok bool) {
	lowField, highField := 1, 2
	if f[lowField].field == 0 {
		lowField = 4
	}
	if f[highField].field == 0 {
		highField = 5
	}
	low.Bytes, high.Bytes = string(f[lowField].bytes), string(f[highField].bytes)
	if !o.own() {
		// Beyond ASCII the stored order may not be that of the values read,
		// whose invalid bytes are replaced.
		low.Bytes = low.Bytes[:asciiPrefix(low.Bytes)]
		if n := asciiPrefix(high.Bytes); n < len(high.Bytes) {
			high.Bytes = high.Bytes[:n] + "\xff"
		}
	}
	if k == Char {
		// Padding sorts "a" after "a\t"; without it, "a" comes first.
		if n := strings.IndexFunc(low.Bytes, func(r rune) bool { return r < ' ' }); n >= 0 {
			low.Bytes = low.Bytes[:n]
		}
		low.Bytes = strings.TrimRight(low.Bytes, " ")
	}
	return low, high, f.has(lowField, highField)
}

// timestampBounds widens bounds in milliseconds: by a second for a writer whose
// rounding before 1970 may differ from ours, and by over a day for one whose
// time zone may have entered them.
func (f *typedFields) timestampBounds(o origin) (low, high datafile.Value, ok bool) {
	const limit = math.MaxInt64 / 1000
	slack := int64(26 * 3600 * 1000)
	switch {
	case o.own():
		slack = 0
	case o.writer == writerTrino:
		slack = 1001
	}
	first := min(max(f[3].signed(), -limit-1), limit) - slack
	last := min(max(f[4].signed(), -limit-1), limit) + slack
	if o.mayBeHybrid() && first < datafile.GregorianStart*secondsPerDay*1000 {
		first, last = math.MinInt64, max(last, datafile.GregorianStart*secondsPerDay*1000)
	}
	low.Int, high.Int = math.MinInt64, math.MaxInt64
	if first >= -limit {
		low.Int = first * 1000
	}
	if last < limit {
		high.Int = last*1000 + 999
	}
	return low, high, f.has(3, 4) && o.version >= versionUTCStatistics
}

func asciiPrefix(s string) int {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return i
		}
	}
	return len(s)
}
