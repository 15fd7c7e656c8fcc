package builtin

import (
	"slices"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/jsontree"
)

func init() {
	for _, j := range []string{"json", "jsonb"} {
		define(Scalar, "to_"+j+"(anyelement) "+j, toJSON)
		define(Scalar, j+"_build_array(any...) "+j, func(env *Env, call *Call, a []types.Value) (types.Value, error) {
			return buildJSONArray(env, call, a, ", ")
		}).CalledOnNull = true
		define(Scalar, j+"_build_object(any...) "+j, func(env *Env, call *Call, a []types.Value) (types.Value, error) {
			if len(a)%2 != 0 {
				return jsonMisuse("argument list must have even number of elements")
			}
			return buildJSONObject(env, call, a, a[min(1, len(a)):], 2, call.Args)
		}).CalledOnNull = true
		define(Scalar, j+"_object(text[]) "+j, jsonFromTexts)
		define(Scalar, j+"_object(text[], text[]) "+j, jsonFromTexts)
		define(Aggregate, j+"_agg(anyelement) "+j, func(env *Env, call *Call, a []types.Value) (types.Value, error) {
			comma := ", "
			if call.Args[0].IsNested() {
				comma = ", \n "
			}
			return buildJSONArray(env, call, a[0].List(), comma)
		}).CalledOnNull = true
		define(Aggregate, j+"_object_agg(any, any) "+j, func(env *Env, call *Call, a []types.Value) (types.Value, error) {
			return buildJSONObject(env, call, a[0].List(), a[1].List(), 1, call.Args)
		}).CalledOnNull = true
	}
	for _, name := range []string{"row_to_json(record", "array_to_json(anyarray"} {
		define(Scalar, name+") json", toJSON)
		define(Scalar, name+", bool) json", toJSON)
	}
}

// writesCanonically reports whether to_json writes the values of each type as jsonb does.
func writesCanonically(all []types.Type) bool {
	for i := range all {
		if t := &all[i]; t.Kind == types.JSON || t.IsFloat() || t.IsNested() {
			return false
		}
	}
	return true
}

// builtJSON returns text as the call's result, which may be jsonb. If it is, the text has its layout, and values of those types.
func builtJSON(call *Call, text []byte, parts []types.Type) (types.Value, error) {
	if call.Result.Kind == types.JSON || text[0] != '{' && writesCanonically(parts) {
		return call.editedJSON(text)
	}
	v, err := call.text(text)
	if err != nil {
		return types.Null, err
	} else if writesCanonically(parts) {
		return call.editedJSON(jsontree.AppendOrdered(call.scratch.Text(), jsontree.Text(v.Str())))
	}
	text, err = jsontree.AppendCanonical(call.scratch.Text(), v.Str())
	return call.scratch.String(text), err
}

// toJSON starts a line for each part of its value if a second argument asks for that.
func toJSON(env *Env, call *Call, a []types.Value) (types.Value, error) {
	text := call.Args[0].AppendJSON(call.scratch.Text(), a[0], env.Zone)
	if len(a) == 1 || !a[1].Bool() {
		return builtJSON(call, text, call.Args)
	}
	doc := jsontree.Text(call.scratch.String(text).Str())
	out, separator := append(call.scratch.Text(), doc[0]), ""
	for p := doc.Parts(); p.Next(); separator = ",\n " {
		if out = append(out, separator...); p.Key() != "" {
			out = append(append(out, p.Key()...), ':')
		}
		out = append(out, p.Value()...)
	}
	return builtJSON(call, append(out, doc[len(doc)-1]), call.Args)
}

// buildJSONArray takes the arguments of a call, or the values of an aggregate's only one.
func buildJSONArray(env *Env, call *Call, values []types.Value, comma string) (types.Value, error) {
	text := append(call.scratch.Text(), '[')
	for i, v := range values {
		if i > 0 && v.IsNull() {
			text = append(text, ", "...)
		} else if i > 0 {
			text = append(text, comma...)
		}
		text = call.Args[min(i, len(call.Args)-1)].AppendJSON(text, v, env.Zone)
	}
	return builtJSON(call, append(text, ']'), call.Args)
}

// buildJSONObject takes each stride-th of the keys and values. Their types come in pairs, of which the last is that of all further members.
func buildJSONObject(env *Env, call *Call, keys, values []types.Value, stride int, pairs []types.Type) (types.Value, error) {
	colon, margin := " : ", ""
	if call.Result.Kind == types.JSONB {
		colon = ": "
	} else if call.Func.Class == Aggregate {
		margin = " "
	}
	const usualMemberBytes = 24
	text := append(append(slices.Grow(call.scratch.Text(), len(keys)/stride*usualMemberBytes), '{'), margin...)
	for i, pair := 0, pairs; i < len(keys); i += stride {
		switch key := &pair[0]; {
		case keys[i].IsNull() && (call.Func.Class == Aggregate && call.Result.Kind == types.JSONB || call.Func.Variadic):
			return jsonMisuse("null value not allowed for object key")
		case keys[i].IsNull():
			return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
		case key.IsNested() || key.Kind == types.JSON || key.Kind == types.JSONB:
			return jsonMisuse("key value must be scalar, not array, composite, or json")
		case i > 0:
			text = append(text, ", "...)
		}
		text = append(pair[0].AppendJSONKey(text, keys[i], env.Zone), colon...)
		if text = pair[1].AppendJSON(text, values[i], env.Zone); len(pair) > 2 {
			pair = pair[2:]
		}
	}
	return builtJSON(call, append(append(text, margin...), '}'), pairs)
}

var textPair = []types.Type{types.Of(types.Text), types.Of(types.Text)}

func jsonFromTexts(env *Env, call *Call, a []types.Value) (types.Value, error) {
	switch keys := a[0].List(); {
	case len(a) == 2 && len(keys) != len(a[1].List()):
		return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "mismatched array dimensions")
	case len(a) == 2:
		return buildJSONObject(env, call, keys, a[1].List(), 1, textPair)
	case len(keys)%2 != 0:
		return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "array must have even number of elements")
	default:
		return buildJSONObject(env, call, keys, keys[min(1, len(keys)):], 2, textPair)
	}
}
