package builtin

import (
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/jsontree"
)

func init() {
	for _, j := range []string{"json", "jsonb"} {
		define(Scalar, "to_"+j+"(anyelement) "+j, toJSON)
		define(Scalar, j+"_build_array(any...) "+j, func(env *Env, call *Call, a []types.Value) (types.Value, error) {
			return buildJSONArray(env, call, a, ", ", func(i int) types.Type { return call.Args[i] })
		}).CalledOnNull = true
		define(Scalar, j+"_build_object(any...) "+j, func(env *Env, call *Call, a []types.Value) (types.Value, error) {
			if len(a)%2 != 0 {
				return jsonMisuse("argument list must have even number of elements")
			}
			return buildJSONObject(env, call, a, "", func(i int) types.Type { return call.Args[i] })
		}).CalledOnNull = true
		define(Scalar, j+"_object(text[]) "+j, jsonFromTexts)
		define(Scalar, j+"_object(text[], text[]) "+j, jsonFromTexts)
		define(Aggregate, j+"_agg(anyelement) "+j, func(env *Env, call *Call, a []types.Value) (types.Value, error) {
			comma := ", "
			if call.Args[0].IsNested() {
				comma = ", \n "
			}
			return buildJSONArray(env, call, a[0].List(), comma, func(int) types.Type { return call.Args[0] })
		}).CalledOnNull = true
		define(Aggregate, j+"_object_agg(any, any) "+j, func(env *Env, call *Call, a []types.Value) (types.Value, error) {
			return buildJSONObject(env, call, alternate(a[0].List(), a[1].List()), " ", func(i int) types.Type { return call.Args[i%2] })
		}).CalledOnNull = true
	}
	for _, name := range []string{"row_to_json(record", "array_to_json(anyarray"} {
		define(Scalar, name+") json", toJSON)
		define(Scalar, name+", bool) json", toJSON)
	}
}

// builtJSON returns text as the call's result, which may be jsonb.
func builtJSON(call *Call, text []byte) (types.Value, error) {
	v, err := call.text(text)
	switch {
	case err != nil:
		return types.Null, err
	case call.Result.Kind == types.JSONB:
		text, err = jsontree.AppendCanonical(call.scratch.Text(), v.Str())
		return call.scratch.String(text), err
	case len(text) > 2*jsontree.MaxDepth:
		// Its parts are valid, but together they may be too deep.
		return v, jsontree.Check(v.Str())
	}
	return v, nil
}

// toJSON starts a line for each part of its value if a second argument asks for that.
func toJSON(env *Env, call *Call, a []types.Value) (types.Value, error) {
	text := types.AppendJSON(call.scratch.Text(), call.Args[0], a[0], env.Zone)
	if len(a) == 1 || !a[1].Bool() {
		return builtJSON(call, text)
	}
	doc := jsontree.Text(call.scratch.String(text).Str())
	out, separator := append(call.scratch.Text(), doc[0]), ""
	for p := doc.Parts(); p.Next(); separator = ",\n " {
		if out = append(out, separator...); p.Key != "" {
			out = append(append(out, p.Key...), ':')
		}
		out = append(out, p.Value...)
	}
	return builtJSON(call, append(out, doc[len(doc)-1]))
}

func buildJSONArray(env *Env, call *Call, values []types.Value, comma string, typeAt func(int) types.Type) (types.Value, error) {
	text := append(call.scratch.Text(), '[')
	for i, v := range values {
		if i > 0 && v.IsNull() {
			text = append(text, ", "...)
		} else if i > 0 {
			text = append(text, comma...)
		}
		text = types.AppendJSON(text, typeAt(i), v, env.Zone)
	}
	return builtJSON(call, append(text, ']'))
}

func buildJSONObject(env *Env, call *Call, pairs []types.Value, margin string, typeAt func(int) types.Type) (types.Value, error) {
	text := append(append(call.scratch.Text(), '{'), margin...)
	for i := 0; i < len(pairs); i += 2 {
		switch key := typeAt(i); {
		case pairs[i].IsNull() && (call.Func.Class == Aggregate && call.Result.Kind == types.JSONB || call.Func.Variadic):
			return jsonMisuse("null value not allowed for object key")
		case pairs[i].IsNull():
			return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
		case key.IsNested() || key.Kind == types.JSON || key.Kind == types.JSONB:
			return jsonMisuse("key value must be scalar, not array, composite, or json")
		case i > 0:
			text = append(text, ", "...)
		}
		text = append(types.AppendJSONKey(text, typeAt(i), pairs[i], env.Zone), " : "...)
		text = types.AppendJSON(text, typeAt(i+1), pairs[i+1], env.Zone)
	}
	return builtJSON(call, append(append(text, margin...), '}'))
}

func alternate(keys, values []types.Value) []types.Value {
	pairs := make([]types.Value, 0, 2*len(keys))
	for i, key := range keys {
		pairs = append(pairs, key, values[i])
	}
	return pairs
}

func jsonFromTexts(env *Env, call *Call, a []types.Value) (types.Value, error) {
	pairs := a[0].List()
	if len(a) == 2 {
		if len(pairs) != len(a[1].List()) {
			return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "mismatched array dimensions")
		}
		pairs = alternate(pairs, a[1].List())
	}
	if len(pairs)%2 != 0 {
		return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "array must have even number of elements")
	}
	return buildJSONObject(env, call, pairs, "", func(int) types.Type { return types.Of(types.Text) })
}
