package format

import (
	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
	"acidgate/storage/datafile"
)

var ops = map[catalog.FilterOp]datafile.Op{
	catalog.In: datafile.In, catalog.Less: datafile.Less, catalog.LessEqual: datafile.LessEqual, catalog.Greater: datafile.Greater,
	catalog.GreaterEqual: datafile.GreaterEqual, catalog.IsNull: datafile.IsNull, catalog.IsNotNull: datafile.NotNull,
}

// PredicateOf returns a filter on a type that has a sort key as formats take it, but for its Column.
func PredicateOf(t *types.Type, f catalog.Filter) datafile.Predicate {
	p := datafile.Predicate{Op: ops[f.Op], Values: make([]datafile.Value, len(f.Values))}
	for i, v := range f.Values {
		switch manifest.OrderOf(t.Kind) {
		case manifest.StringOrder:
			p.Values[i].Bytes = string(manifest.AppendSortKey(nil, t, v))
		case manifest.FloatOrder:
			p.Values[i].Float = v.Float()
		case manifest.DecimalOrder:
			p.Values[i].Decimal = manifest.Unscaled(t, v)
		default:
			p.Values[i].Int = v.Int()
		}
	}
	return p
}

// ValueOf returns a value of statistics as one of its column's type.
func ValueOf(t *types.Type, v datafile.Value) types.Value {
	switch manifest.OrderOf(t.Kind) {
	case manifest.StringOrder:
		return types.NewString(v.Bytes)
	case manifest.FloatOrder:
		return types.NewFloat(v.Float)
	case manifest.DecimalOrder:
		return types.NewDecimal(v.Decimal, int(t.Scale))
	}
	return types.NewInt(v.Int)
}
