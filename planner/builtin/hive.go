package builtin

import (
	"slices"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Hive's constructors and accessors of arrays, maps and structs.

func init() {
	define(Scalar, "array(anycompatible...) anycompatiblearray", total(listOf)).CalledOnNull = true

	newMap := define(Scalar, "map(any...) anymap", buildMap)
	newMap.CalledOnNull, newMap.Adjust = true, alignEntries
	newMap.ReturnsFor = func(args []types.Type) types.Type {
		key, _ := commonOfEveryOther(args, 0)
		value, _ := commonOfEveryOther(args, 1)
		return types.MapOf(key, value)
	}

	newStruct := define(Scalar, "named_struct(any, any...) record", total(func(a []types.Value) types.Value { return types.NewList(everyOther(a, 1)) }))
	newStruct.CalledOnNull, newStruct.ReturnsForConsts = true, namedStructType

	for i, name := range []string{"map_keys", "map_values"} {
		f := define(Scalar, name+"(anymap) anyarray", total(func(a []types.Value) types.Value { return types.NewList(everyOther(a[0].List(), i)) }))
		f.ReturnsFor = func(args []types.Type) types.Type { return types.ArrayOf(*[]*types.Type{args[0].Key, args[0].Elem}[i]) }
	}
	define(Scalar, "size(anyarray) int4", sizeBy(1)).CalledOnNull = true
	define(Scalar, "size(anymap) int4", sizeBy(2)).CalledOnNull = true
	define(Scalar, "sort_array(anyarray) anyarray", sortArray).Adjust = needsComparable
	contains := define(Scalar, "array_contains(anycompatiblearray, anycompatible) bool", arrayContains)
	contains.CalledOnNull, contains.Adjust = true, needsComparable

	// These make collect_list and collect_set of array_agg.
	define(Scalar, "$collected(anyarray) anyarray", total(func(a []types.Value) types.Value {
		return types.NewList(withoutNulls(a[0].List()))
	})).CalledOnNull = true
	define(Scalar, "$distinct(anyarray) anyarray", func(env *Env, call *Call, args []types.Value) (types.Value, error) {
		sorted, err := sortArray(env, call, args)
		order := nullsFirst(*call.Args[0].Elem)
		return types.NewList(slices.CompactFunc(sorted.List(), func(a, b types.Value) bool { return order(a, b) == 0 })), err
	})

	lookup := define(Scalar, "$lookup(anymap, any) anyelement", lookUp)
	lookup.Adjust, lookup.ReturnsFor = alignKey, func(args []types.Type) types.Type { return *args[0].Elem }
}

// hiveEquivalents says what to write for those of Hive's common functions that
// PostgreSQL lacks.
var hiveEquivalents = map[string]string{
	"rand": "random()", "struct": "ROW(x, y) or named_struct",
	"explode": "unnest(array)", "posexplode": "unnest(array) WITH ORDINALITY",
	"lcase": "lower(text)", "ucase": "upper(text)", "percentile": "percentile_cont(fraction) WITHIN GROUP (ORDER BY x)",
	"from_utc_timestamp": "x AT TIME ZONE 'UTC' AT TIME ZONE zone", "to_utc_timestamp": "x AT TIME ZONE zone AT TIME ZONE 'UTC'",
}

// sizeBy counts entries of that many values each. As in Hive, the size of NULL is -1.
func sizeBy(width int) Eval {
	return total(func(a []types.Value) types.Value {
		if a[0].IsNull() {
			return types.NewInt(-1)
		}
		return newCount(len(a[0].List()) / width)
	})
}

func nullsFirst(t types.Type) func(a, b types.Value) int {
	return func(a, b types.Value) int {
		switch {
		case a.IsNull() && b.IsNull():
			return 0
		case a.IsNull():
			return -1
		case b.IsNull():
			return 1
		}
		return types.Compare(t, a, b)
	}
}

func sortArray(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	return types.NewList(slices.SortedStableFunc(slices.Values(args[0].List()), nullsFirst(*call.Args[0].Elem))), nil
}

// arrayContains is false, as in Hive, if either argument is NULL.
func arrayContains(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	order := nullsFirst(*call.Args[0].Elem)
	return types.NewBool(!args[1].IsNull() && slices.ContainsFunc(args[0].List(), func(v types.Value) bool { return order(v, args[1]) == 0 })), nil
}

func listOf(args []types.Value) types.Value { return types.NewList(slices.Clone(args)) }

func everyOther[T any](items []T, first int) []T {
	var picked []T
	for i := first; i < len(items); i += 2 {
		picked = append(picked, items[i])
	}
	return picked
}

func commonOfEveryOther(args []types.Type, first int) (types.Type, bool) {
	if len(args) == 0 {
		return types.Of(types.Text), true
	}
	return types.Common(everyOther(args, first))
}

func needsPairs(call *Call) error {
	if len(call.Args)%2 != 0 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s needs an even number of arguments", call.Func.Name)
	}
	return nil
}

// alignEntries gives all keys one type, and all values another.
func alignEntries(call *Call, given []types.Type) error {
	if err := needsPairs(call); err != nil {
		return err
	}
	for first, part := range []string{"keys", "values"} {
		common, ok := commonOfEveryOther(given, first)
		if !ok || first == 0 && (common.IsNested() || !hasEquality(common)) {
			return sqlerr.New(sqlerr.DatatypeMismatch, "the %s of a map need one type, which for keys is a scalar that has equality", part)
		}
		for i := first; i < len(given); i += 2 {
			if call.Args[i] = common; !isKnown(given[i]) {
				call.Args[i] = unmodified(common)
			}
		}
	}
	return nil
}

// buildMap keeps the last value of a key that is repeated, as Hive does.
func buildMap(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	var entries []types.Value
	for pair := range slices.Chunk(args, 2) {
		if pair[0].IsNull() {
			return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "a map key must not be null")
		}
		if i := findKey(*call.Result.Key, entries, pair[0]); i >= 0 {
			entries[i+1] = pair[1]
		} else {
			entries = append(entries, pair...)
		}
	}
	return types.NewList(entries), nil
}

func findKey(t types.Type, entries []types.Value, key types.Value) int {
	for i := 0; i < len(entries); i += 2 {
		if notDistinct(&t, entries[i], key) {
			return i
		}
	}
	return -1
}

// alignKey brings the map's keys and the key sought to the type at which = would compare them.
func alignKey(call *Call, given []types.Type) error {
	equals, err := ResolveOperator("=", []types.Type{*given[0].Key, given[1]})
	if err == nil {
		call.Args[0], call.Args[1] = types.MapOf(equals.Args[0], *given[0].Elem), equals.Args[1]
	}
	return err
}

func lookUp(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	if i := findKey(*call.Args[0].Key, args[0].List(), args[1]); i >= 0 {
		return args[0].List()[i+1], nil
	}
	return types.Null, nil
}

func namedStructType(call *Call, consts []*types.Value) (types.Type, error) {
	if err := needsPairs(call); err != nil {
		return types.Type{}, err
	}
	var fields []types.Field
	for i := 0; i < len(consts); i += 2 {
		if consts[i] == nil || consts[i].IsNull() || !call.Args[i].IsString() {
			return types.Type{}, sqlerr.New(sqlerr.InvalidParameterValue, "argument %d of named_struct must be a constant string", i+1)
		}
		name := consts[i].Str()
		if slices.ContainsFunc(fields, func(f types.Field) bool { return f.Name == name }) {
			return types.Type{}, sqlerr.New(sqlerr.DuplicateColumn, "field %q specified more than once", name)
		}
		fields = append(fields, types.Field{Name: name, Type: call.Args[i+1]})
	}
	return types.StructOf(fields...), nil
}
