package builtin

import (
	"slices"
	"strconv"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/jsontree"
)

// jsonEval computes a function whose first argument is a document.
type jsonEval func(call *Call, doc jsontree.Text, rest []types.Value) (types.Value, error)

func onJSON(f jsonEval) Eval {
	return func(_ *Env, call *Call, a []types.Value) (types.Value, error) {
		if call.Args[0].Kind == types.JSON {
			if err := jsontree.CheckEscapes(a[0].Str()); err != nil {
				return types.Null, err
			}
			return f(call, jsontree.TextOf(a[0].Str()), a[1:])
		}
		return f(call, jsontree.Text(a[0].Str()), a[1:])
	}
}

func jsonMisuse(format string, args ...any) (types.Value, error) {
	return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func init() {
	for _, j := range []string{"json", "jsonb"} {
		for _, form := range []struct{ arrow, suffix, result string }{{">", "", j}, {">>", "_text", "text"}} {
			define(Operator, "-"+form.arrow+"("+j+", text) "+form.result, onJSON(jsonChild))
			define(Operator, "-"+form.arrow+"("+j+", int4) "+form.result, onJSON(jsonChild))
			define(Operator, "#"+form.arrow+"("+j+", text[]) "+form.result, onJSON(func(call *Call, doc jsontree.Text, a []types.Value) (types.Value, error) {
				return jsonAtPath(call, doc, a[0].List())
			}))
			define(Scalar, j+"_extract_path"+form.suffix+"("+j+", text, text...) "+form.result, onJSON(jsonAtPath))
			define(SetReturning, j+"_array_elements"+form.suffix+"("+j+") "+form.result, onJSON(jsonElements)).OutName = "value"
			value, _ := named(form.result)
			define(SetReturning, j+"_each"+form.suffix+"("+j+") record", onJSON(jsonMembers)).ReturnsFor = func([]types.Type) types.Type {
				return types.StructOf(types.Field{Name: "key", Type: types.Of(types.Text)}, types.Field{Name: "value", Type: value})
			}
		}
		define(SetReturning, j+"_object_keys("+j+") text", onJSON(jsonMembers))
		define(Scalar, j+"_typeof("+j+") text", onJSON(func(_ *Call, doc jsontree.Text, _ []types.Value) (types.Value, error) {
			return types.NewString(doc.Kind().String()), nil
		}))
		define(Scalar, j+"_array_length("+j+") int4", onJSON(func(_ *Call, doc jsontree.Text, _ []types.Value) (types.Value, error) {
			if doc.IsScalar() {
				return jsonMisuse("cannot get array length of a scalar")
			} else if doc.Kind() == jsontree.Object {
				return jsonMisuse("cannot get array length of a non-array")
			}
			return types.NewInt(int64(doc.Len())), nil
		}))
	}
	// A subscript is a step of a path: its value decides whether it is a key or a position, not its type.
	define(Scalar, "$step(jsonb, text) jsonb", onJSON(jsonAtPath))
	contains := onJSON(func(_ *Call, doc jsontree.Text, a []types.Value) (types.Value, error) {
		return types.NewBool(jsontree.Contains(doc, jsontree.Text(a[0].Str()))), nil
	})
	define(Operator, "@>(jsonb, jsonb) bool", contains)
	define(Operator, "<@(jsonb, jsonb) bool", commuted(contains))
	define(Operator, "?(jsonb, text) bool", onJSON(func(_ *Call, doc jsontree.Text, a []types.Value) (types.Value, error) {
		return types.NewBool(jsonHas(doc, a[0].Str())), nil
	}))
	// Each operator is decided by the first key that is there, or that is not.
	for symbol, decisive := range map[string]bool{"?|": true, "?&": false} {
		define(Operator, symbol+"(jsonb, text[]) bool", onJSON(func(_ *Call, doc jsontree.Text, a []types.Value) (types.Value, error) {
			found := slices.ContainsFunc(a[0].List(), func(key types.Value) bool { return !key.IsNull() && jsonHas(doc, key.Str()) == decisive })
			return types.NewBool(found == decisive), nil
		}))
	}
}

func jsonHas(doc jsontree.Text, key string) bool {
	if doc.Kind() == jsontree.Object {
		return !doc.PlaceOfKey(key).IsEmpty()
	}
	for p := doc.Parts(); p.Next(); {
		if p.Value().Is(key) {
			return true
		}
	}
	return doc.Is(key)
}

// jsonPart returns part of a document as json, jsonb or text. It is NULL for a part that is not there.
func jsonPart(kind types.Kind, part jsontree.Text) types.Value {
	switch {
	case part == "", kind == types.Text && part == "null":
		return types.Null
	case kind == types.Text:
		return types.NewString(part.Unquoted())
	}
	return types.NewString(string(part))
}

func jsonChild(call *Call, doc jsontree.Text, a []types.Value) (types.Value, error) {
	isJSONB := call.Args[0].Kind == types.JSONB
	switch i := a[0].Int(); {
	case call.Args[1].Kind == types.Text:
		doc = doc.Member(a[0].Str(), isJSONB)
	case isJSONB && doc.IsScalar() && (i == 0 || i == -1):
		// To jsonb, a scalar is an array of itself.
	default:
		doc = doc.Element(int(i))
	}
	return jsonPart(call.Result.Kind, doc), nil
}

func jsonAtPath(call *Call, doc jsontree.Text, path []types.Value) (types.Value, error) {
	for _, step := range path {
		if step.IsNull() || doc == "" {
			return types.Null, nil
		} else if doc.Kind() != jsontree.Array {
			doc = doc.Member(step.Str(), call.Args[0].Kind == types.JSONB)
		} else if number, err := strconv.Atoi(withoutLeadingSpace(step.Str())); err == nil {
			doc = doc.Element(number)
		} else {
			return types.Null, nil
		}
	}
	return jsonPart(call.Result.Kind, doc), nil
}

func jsonElements(call *Call, doc jsontree.Text, _ []types.Value) (types.Value, error) {
	if doc.Kind() != jsontree.Array {
		return jsonMisuse("cannot call %s on a non-array", call.Func.Name)
	}
	rows := call.scratch.Values()
	for p := doc.Parts(); p.Next(); {
		rows = append(rows, jsonPart(call.Result.Kind, p.Value()))
	}
	return call.scratch.List(rows), nil
}

// jsonMembers gives an object's keys, and their values if the result is a struct.
func jsonMembers(call *Call, doc jsontree.Text, _ []types.Value) (types.Value, error) {
	if doc.Kind() != jsontree.Object {
		return jsonMisuse("cannot call %s on a non-object", call.Func.Name)
	}
	rows := call.scratch.NewList(doc.Len())
	for i, p := 0, doc.Parts(); p.Next(); i++ {
		row := types.NewString(p.Key().Unquoted())
		if call.Result.Kind == types.Struct {
			row = call.scratch.List(append(call.scratch.Values(), row, jsonPart(call.Result.Fields[1].Type.Kind, p.Value())))
		}
		rows.List()[i] = row
	}
	return rows, nil
}
