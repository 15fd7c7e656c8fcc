package scan

import (
	"bytes"
	"math"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/schema"
	"acidgate/sql/types"
	"acidgate/storage/datafile"
)

// maxBucketKeys bounds the combinations of values that bucket pruning hashes.
const maxBucketKeys = 1 << 16

// predicate is a filter, made ready to be tested against ranges.
type predicate struct {
	catalog.Filter
	column *catalog.Column
	order  string
	// keys are the sort keys of the values, sorted.
	keys [][]byte
	// test is the filter as formats take it.
	test datafile.Predicate
}

// predicates are the filters of a scan that can skip something.
type predicates struct {
	data, partition []predicate
}

func newPredicates(t *catalog.Table, filters []catalog.Filter) (all predicates) {
	for _, f := range filters {
		if f.Column < 0 || manifest.OrderOf(t.Columns[f.Column].Type.Kind) == manifest.NoOrder {
			continue
		}
		f, holds := holdable(f, t.Columns[f.Column].Type)
		if !holds {
			continue
		}
		p := predicate{Filter: f, column: &t.Columns[f.Column]}
		p.order, p.test = manifest.OrderName(p.column.Type), format.PredicateOf(&p.column.Type, f)
		for _, v := range f.Values {
			p.keys = append(p.keys, manifest.AppendSortKey(nil, &p.column.Type, v))
		}
		slices.SortFunc(p.keys, bytes.Compare)
		if f.Column < len(t.DataColumns()) {
			all.data = append(all.data, p)
		} else {
			all.partition = append(all.partition, p)
		}
	}
	return all
}

// admits reports whether a value in the range may pass.
func (p *predicate) admits(r *manifest.Range) bool {
	switch {
	case p.Op == catalog.IsNull || p.OrNull && r.Nulls:
		return r.Nulls
	case r.OnlyNulls:
		return false
	}
	switch p.Op {
	case catalog.In:
		i, _ := slices.BinarySearchFunc(p.keys, r.Min, bytes.Compare)
		return i < len(p.keys) && bytes.Compare(p.keys[i], r.Max) <= 0
	case catalog.Less:
		return bytes.Compare(r.Min, p.keys[0]) < 0
	case catalog.LessEqual:
		return bytes.Compare(r.Min, p.keys[0]) <= 0
	case catalog.Greater:
		return bytes.Compare(r.Max, p.keys[0]) > 0
	case catalog.GreaterEqual:
		return bytes.Compare(r.Max, p.keys[0]) >= 0
	}
	return true
}

// maySkipIn reports whether the statistics of a file's row groups can tell more than its range has.
// They cannot if the whole range is within a bound, and a format knows no test that NULL passes too.
func (p *predicate) maySkipIn(f *manifest.File) bool {
	at := slices.IndexFunc(f.Ranges, func(r manifest.Range) bool { return r.Column == p.column.ID && r.Order == p.order })
	if at < 0 || f.Ranges[at].OnlyNulls {
		return !p.OrNull
	}
	switch r := &f.Ranges[at]; {
	case p.OrNull && r.Nulls:
		return false
	case p.Op.IsLowerBound():
		return !p.admits(&manifest.Range{Min: r.Min, Max: r.Min})
	case p.Op == catalog.Less || p.Op == catalog.LessEqual:
		return !p.admits(&manifest.Range{Min: r.Max, Max: r.Max})
	}
	return true
}

// onlyNulls is the range of a column whose values are all NULL.
var onlyNulls = manifest.Range{Nulls: true, OnlyNulls: true}

func (ps predicates) admitPartition(t *catalog.Table, name string) (bool, error) {
	if len(ps.partition) == 0 {
		return true, nil
	}
	values, err := hive.ParsePartition(t, name)
	if err != nil {
		return false, err
	}
	for i := range ps.partition {
		p, r := &ps.partition[i], onlyNulls
		if v := values[p.Column-len(t.DataColumns())]; !v.IsNull() {
			key := manifest.AppendSortKey(nil, &p.column.Type, v)
			r = manifest.Range{Min: key, Max: key}
		}
		if !p.admits(&r) {
			return false, nil
		}
	}
	return true, nil
}

func (ps predicates) admitFile(f *manifest.File) bool {
	for i := range ps.data {
		p := &ps.data[i]
		if f.Shape < p.column.Since && !p.admitsInitial() {
			return false
		}
		if r := f.RangeOf(p.column.ID); r != nil && r.Order == p.order && !p.admits(inAnyCalendar(f, r)) {
			return false
		}
	}
	return true
}

// gregorianStart has the sort key of the first day that all calendars count alike.
var gregorianStart = map[manifest.Order][]byte{
	manifest.DateOrder:      manifest.AppendSortKey(nil, &types.Type{Kind: types.Date}, types.NewInt(datafile.GregorianStart)),
	manifest.TimestampOrder: manifest.AppendSortKey(nil, &types.Type{Kind: types.Timestamp}, types.NewInt(datafile.GregorianStart*86400e6)),
}

// inAnyCalendar widens a range of a file that was taken in, whose earliest days
// may since have been given another calendar.
func inAnyCalendar(f *manifest.File, r *manifest.Range) *manifest.Range {
	if len(f.Fields) == 0 || r.OnlyNulls {
		return r
	}
	start := gregorianStart[manifest.Order(r.Order)]
	if bytes.Compare(r.Min, start) >= 0 {
		return r
	}
	return &manifest.Range{Max: slices.MaxFunc([][]byte{r.Max, start}, bytes.Compare), Nulls: r.Nulls}
}

// buckets returns the buckets that can hold a wanted row, or nil for all.
func (ps predicates) buckets(t *catalog.Table) map[int]bool {
	if t.Bucketing == nil {
		return nil
	}
	hashes := []int32{0}
	for _, id := range t.Bucketing.Columns {
		next, ok := ps.hashes(id, t.Bucketing.Version)
		if !ok || len(hashes)*len(next) > maxBucketKeys {
			return nil
		}
		var folded []int32
		for _, h := range hashes {
			for _, n := range next {
				folded = append(folded, 31*h+n)
			}
		}
		hashes = folded
	}
	wanted := map[int]bool{}
	for _, h := range hashes {
		wanted[hive.BucketOfHash(h, t.Bucketing.Count)] = true
	}
	return wanted
}

// hashes returns the hashes that a column can have in a wanted row, if a
// filter lists its values.
func (ps predicates) hashes(id catalog.ColumnID, version int) ([]int32, bool) {
	for _, p := range ps.data {
		switch {
		case p.column.ID != id || p.OrNull:
		case p.Op == catalog.IsNull:
			return []int32{0}, true
		case p.Op == catalog.In && len(p.keys) > 0 && bytes.Compare(p.keys[0], gregorianStart[manifest.Order(p.order)]) < 0:
			// Another writer may have hashed the day as the Julian calendar counts it.
		case p.Op == catalog.In:
			builder := types.NewBuilder(p.column.Type)
			for _, v := range p.equalValues() {
				if builder.Append(v) != nil {
					return nil, false
				}
			}
			return hive.HashColumn(builder.Finish(), p.column.Type, version), true
		}
	}
	return nil, false
}

// equalValues returns the values, and with a zero the other zero, which SQL
// calls equal but which hashes differently.
func (p *predicate) equalValues() []types.Value {
	if p.column.Type.IsFloat() && slices.ContainsFunc(p.Values, func(v types.Value) bool { return v.Float() == 0 }) {
		return append(slices.Clip(p.Values), types.NewFloat(0), types.NewFloat(math.Copysign(0, -1)))
	}
	return p.Values
}

// holdable returns the filter without the values that its elastic column cannot
// hold yet, and reports whether it still passes every row that it passed.
func holdable(f catalog.Filter, t types.Type) (catalog.Filter, bool) {
	if t.Whole == 0 {
		return f, true
	}
	given := len(f.Values)
	f.Values = slices.DeleteFunc(slices.Clone(f.Values), func(v types.Value) bool {
		grown, err := types.Stretch(t, v)
		return err != nil || grown.Scale != t.Scale
	})
	return f, f.Op == catalog.In || len(f.Values) == given
}

// admitsInitial reports whether the rows that are older than the column may pass.
func (p *predicate) admitsInitial() bool {
	v, err := schema.InitialValue(p.column)
	if err != nil || v.IsNull() {
		return err != nil || p.admits(&onlyNulls)
	}
	key := manifest.AppendSortKey(nil, &p.column.Type, v)
	return p.admits(&manifest.Range{Min: key, Max: key})
}
