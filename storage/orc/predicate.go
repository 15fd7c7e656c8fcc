package orc

import (
	"io"
	"slices"

	"acidgate/storage/datafile"
)

// MayMatch reports whether some row of the file may satisfy all the predicates.
func (f *Footer) MayMatch(predicates []datafile.Predicate) bool {
	return f.mayMatch(predicates, f.Statistics, f.Rows)
}

// StripeMayMatch reports whether some row of a stripe may satisfy all the predicates.
func (f *Footer) StripeMayMatch(stripe int, predicates []datafile.Predicate) bool {
	return f.mayMatch(predicates, f.Stripes[stripe].Statistics, f.Stripes[stripe].Rows)
}

func (f *Footer) mayMatch(predicates []datafile.Predicate, statistics []datafile.Statistics, rows int64) bool {
	for _, p := range predicates {
		if statistics != nil && f.selectable(p.Column) && !admits(p, f.columns[p.Column].Kind, &statistics[p.Column], rows) {
			return false
		}
	}
	return rows > 0
}

// selectable reports whether id is a column with nothing but structs above it.
func (f *Footer) selectable(id int) bool {
	if id < 0 || id >= len(f.columns) {
		return false
	}
	for t := f.parents[id]; t != nil; t = f.parents[t.ID] {
		if t.Kind != Struct {
			return false
		}
	}
	return true
}

func admits(p datafile.Predicate, k Kind, s *datafile.Statistics, rows int64) bool {
	switch {
	case p.Op == datafile.IsNull:
		return s.HasNull || s.Count != rows
	case s.Count == 0:
		return false
	case p.Op == datafile.NotNull || !s.Bounded:
		return true
	case p.Op == datafile.In:
		return slices.ContainsFunc(p.Values, func(v datafile.Value) bool {
			return compare(k, s.Min, v) <= 0 && compare(k, s.Max, v) >= 0
		})
	case len(p.Values) != 1:
		return true
	case p.Op == datafile.Less:
		return compare(k, s.Min, p.Values[0]) < 0
	case p.Op == datafile.LessEqual:
		return compare(k, s.Min, p.Values[0]) <= 0
	case p.Op == datafile.Greater:
		return compare(k, s.Max, p.Values[0]) > 0
	case p.Op == datafile.GreaterEqual:
		return compare(k, s.Max, p.Values[0]) >= 0
	}
	return true
}

// MatchGroups reports, for each row group, whether some row of it may satisfy
// all the predicates. It consults the row index, and then any bloom filters.
func (s *Stripe) MatchGroups(r io.ReaderAt, predicates []datafile.Predicate) ([]bool, error) {
	f := s.footer
	matches := slices.Repeat([]bool{true}, s.info.Groups)
	var usable []datafile.Predicate
	var columns []int
	for _, p := range predicates {
		if f.selectable(p.Column) {
			usable, columns = append(usable, p), append(columns, p.Column)
		}
	}
	if err := s.loadIndexes(r, columns); err != nil {
		return nil, err
	}
	for _, p := range usable {
		statistics, err := s.GroupStatistics(r, p.Column)
		if err != nil {
			return nil, err
		}
		for group := range statistics {
			_, rows := f.GroupRows(s.number, group, group+1)
			matches[group] = matches[group] && admits(p, f.columns[p.Column].Kind, &statistics[group], rows)
		}
	}
	for _, p := range usable {
		if p.Op == datafile.In && slices.Contains(matches, true) {
			if err := s.applyBloomFilters(r, p, matches); err != nil {
				return nil, err
			}
		}
	}
	return matches, nil
}

func (s *Stripe) applyBloomFilters(r io.ReaderAt, p datafile.Predicate, matches []bool) error {
	filters, utf8Flavour, err := s.bloomFilters(r, p.Column)
	if len(filters) == 0 {
		return err
	}
	probes, ok := bloomProbes(s.footer.columns[p.Column], p.Values, s.footer.origin, utf8Flavour)
	for group := 0; ok && group < len(filters); group++ {
		matches[group] = matches[group] && slices.ContainsFunc(probes, filters[group].admits)
	}
	return err
}

// bloomFilters returns a column's filter for each row group, or none that can be trusted.
func (s *Stripe) bloomFilters(r io.ReaderAt, id int) (filters []bloomFilter, utf8Flavour bool, _ error) {
	column := &s.columns[id]
	stream := column.streams[streamBloomUTF8]
	if utf8Flavour = !stream.empty(); !utf8Flavour {
		stream = column.streams[streamBloom]
	}
	if stream.empty() || column.bloomEncoding > bloomEncodingUTC || !s.footer.origin.trustsBloom(s.footer.columns[id].Kind) {
		return nil, false, nil
	}
	b, err := s.footer.readMetadata(r, stream)
	if err == nil {
		filters, err = parseBloomFilters(b, s.info.Groups)
	}
	return filters, utf8Flavour, err
}
