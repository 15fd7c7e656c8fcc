package orc

import (
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/storage/datafile"
)

// Own reports whether this package wrote the file. If not, its statistics and
// bloom filters are only as right as its writer; see Stripe.Audit.
func (f *Footer) Own() bool { return f.origin.own() }

// Audit reports whether no predicate would rule out one of the values that a
// column has in the row groups [first, end). They are as Read gives them, though
// integers may have been widened. Of a single row group, they may be only some.
func (s *Stripe) Audit(r io.ReaderAt, column, first, end int, values arrow.Array) (bool, error) {
	f, t := s.footer, s.footer.columns[column]
	valueAt := operandsOf(t.Kind, values)
	if valueAt == nil {
		return false, nil
	}
	groups, err := s.GroupStatistics(r, column)
	if err != nil {
		return false, err
	}
	filters, utf8Flavour, err := s.bloomFilters(r, column)
	if err != nil {
		return false, err
	}
	for group, at := first, 0; group < end; group++ {
		_, rows := f.GroupRows(s.number, group, group+1)
		var seen tally
		for stop := min(at+int(rows), values.Len()); at < stop; at++ {
			if values.IsNull(at) {
				seen.hasNull = true
				continue
			}
			v := valueAt(at)
			if seen.include(t.Kind, v, v); len(filters) == 0 {
				continue
			}
			if probes, ok := bloomProbes(t, []datafile.Value{v}, f.origin, utf8Flavour); ok && !slices.ContainsFunc(probes, filters[group].admits) {
				return false, nil
			}
		}
		for _, p := range seen.witnesses(column) {
			if tests := []datafile.Predicate{p}; !f.MayMatch(tests) || !f.StripeMayMatch(s.number, tests) || len(groups) > 0 && !admits(p, t.Kind, &groups[group], rows) {
				return false, nil
			}
		}
	}
	return true, nil
}

// witnesses returns predicates that some of the values satisfy. Statistics that
// admit all of them rule out none of the values.
func (t *tally) witnesses(column int) (all []datafile.Predicate) {
	if t.hasNull {
		all = append(all, datafile.Predicate{Column: column, Op: datafile.IsNull, Values: nil})
	}
	if t.bounded {
		all = append(all, datafile.Predicate{Column: column, Op: datafile.In, Values: []datafile.Value{t.low}}, datafile.Predicate{Column: column, Op: datafile.In, Values: []datafile.Value{t.high}})
	}
	return all
}

// operandsOf returns nil for a layout that no predicate tests.
func operandsOf(k Kind, values arrow.Array) func(i int) datafile.Value {
	switch a := values.(type) {
	case *array.Boolean:
		return func(i int) (v datafile.Value) {
			if a.Value(i) {
				v.Int = 1
			}
			return v
		}
	case *array.Int8:
		return intOperands(a.Int8Values())
	case *array.Int16:
		return intOperands(a.Int16Values())
	case *array.Int32:
		return intOperands(a.Int32Values())
	case *array.Int64:
		if k == Decimal {
			return func(i int) datafile.Value { return datafile.Value{Decimal: decimal128.FromI64(a.Value(i))} }
		}
		return intOperands(a.Int64Values())
	case *array.Date32:
		return intOperands(a.Date32Values())
	case *array.Timestamp:
		return intOperands(a.TimestampValues())
	case *array.Float32:
		return func(i int) datafile.Value { return datafile.Value{Float: float64(a.Value(i))} }
	case *array.Float64:
		return func(i int) datafile.Value { return datafile.Value{Float: a.Value(i)} }
	case *array.Decimal128:
		return func(i int) datafile.Value { return datafile.Value{Decimal: a.Value(i)} }
	case *array.String:
		return func(i int) datafile.Value { return datafile.Value{Bytes: a.Value(i)} }
	}
	return nil
}

func intOperands[T ~int8 | ~int16 | ~int32 | ~int64](values []T) func(i int) datafile.Value {
	return func(i int) datafile.Value { return datafile.Value{Int: int64(values[i])} }
}
