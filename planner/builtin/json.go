package builtin

import (
	"slices"
	"strconv"
	"strings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/jsontree"
)

// jsonEval computes a function whose first argument is a document.
type jsonEval func(call *Call, doc jsontree.Node, rest []types.Value) (types.Value, error)

func onJSON(f jsonEval) Eval {
	return func(_ *Env, call *Call, a []types.Value) (types.Value, error) {
		doc, err := parseJSON(call.Args[0], a[0].Str())
		if err != nil {
			return types.Null, err
		}
		return f(call, doc, a[1:])
	}
}

func parseJSON(t types.Type, text string) (jsontree.Node, error) {
	if t.Kind == types.JSONB {
		return jsontree.ParseCanonical(text)
	}
	return jsontree.Parse(text)
}

func jsonMisuse(format string, args ...any) (types.Value, error) {
	return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func init() {
	for _, j := range []string{"json", "jsonb"} {
		for _, form := range []struct{ arrow, suffix, result string }{{">", "", j}, {">>", "_text", "text"}} {
			define(Operator, "-"+form.arrow+"("+j+", text) "+form.result, onJSON(jsonChild))
			define(Operator, "-"+form.arrow+"("+j+", int4) "+form.result, onJSON(jsonChild))
			define(Operator, "#"+form.arrow+"("+j+", text[]) "+form.result, onJSON(func(call *Call, doc jsontree.Node, a []types.Value) (types.Value, error) {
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
		define(Scalar, j+"_typeof("+j+") text", onJSON(func(_ *Call, doc jsontree.Node, _ []types.Value) (types.Value, error) {
			return types.NewString(doc.Kind.String()), nil
		}))
		define(Scalar, j+"_array_length("+j+") int4", onJSON(func(_ *Call, doc jsontree.Node, _ []types.Value) (types.Value, error) {
			if doc.IsScalar() {
				return jsonMisuse("cannot get array length of a scalar")
			} else if doc.Kind == jsontree.Object {
				return jsonMisuse("cannot get array length of a non-array")
			}
			return types.NewInt(int64(len(doc.Elems))), nil
		}))
	}
	// A subscript is a step of a path: its value decides whether it is a key or a position, not its type.
	define(Scalar, "$step(jsonb, text) jsonb", onJSON(jsonAtPath))
	contains := onJSON(func(call *Call, doc jsontree.Node, a []types.Value) (types.Value, error) {
		other, err := parseJSON(call.Args[1], a[0].Str())
		return types.NewBool(jsontree.Contains(doc, other)), err
	})
	define(Operator, "@>(jsonb, jsonb) bool", contains)
	define(Operator, "<@(jsonb, jsonb) bool", commuted(contains))
	define(Operator, "?(jsonb, text) bool", onJSON(func(_ *Call, doc jsontree.Node, a []types.Value) (types.Value, error) {
		return types.NewBool(jsonHas(doc, a[0].Str())), nil
	}))
	// Each operator is decided by the first key that is there, or that is not.
	for symbol, decisive := range map[string]bool{"?|": true, "?&": false} {
		define(Operator, symbol+"(jsonb, text[]) bool", onJSON(func(_ *Call, doc jsontree.Node, a []types.Value) (types.Value, error) {
			found := slices.ContainsFunc(a[0].List(), func(key types.Value) bool { return !key.IsNull() && jsonHas(doc, key.Str()) == decisive })
			return types.NewBool(found == decisive), nil
		}))
	}
}

func jsonHas(doc jsontree.Node, key string) bool {
	isKey := func(n jsontree.Node) bool { return n.Kind == jsontree.String && n.Text == key }
	return isKey(doc) || doc.Index(key) >= 0 || doc.Kind == jsontree.Array && slices.ContainsFunc(doc.Elems, isKey)
}

// jsonPart returns part of a parsed document as json, jsonb or text.
func jsonPart(t types.Type, n jsontree.Node) types.Value {
	switch {
	case t.Kind == types.Text && n.Kind == jsontree.Null:
		return types.Null
	case t.Kind == types.Text && n.IsScalar():
		return types.NewString(n.Text)
	}
	return types.NewString(n.Source)
}

// elementIndex counts a negative index from the end. It returns -1 if there is no such element.
func elementIndex(n jsontree.Node, i int) int {
	if i < 0 {
		i += len(n.Elems)
	}
	if n.Kind != jsontree.Array || i < 0 || i >= len(n.Elems) {
		return -1
	}
	return i
}

func jsonChild(call *Call, doc jsontree.Node, a []types.Value) (types.Value, error) {
	i := doc.Index(a[0].Str())
	if call.Args[1].IsInteger() {
		if call.Args[0].Kind == types.JSONB && doc.IsScalar() {
			doc = jsonArrayOf(doc)
		}
		i = elementIndex(doc, int(a[0].Int()))
	}
	if i < 0 {
		return types.Null, nil
	}
	return jsonPart(call.Result, doc.Elems[i]), nil
}

func jsonAtPath(call *Call, doc jsontree.Node, path []types.Value) (types.Value, error) {
	for _, step := range path {
		i := doc.Index(step.Str())
		if number, err := strconv.Atoi(strings.TrimLeft(step.Str(), whiteSpace)); err == nil && doc.Kind == jsontree.Array {
			i = elementIndex(doc, number)
		}
		if i < 0 || step.IsNull() {
			return types.Null, nil
		}
		doc = doc.Elems[i]
	}
	return jsonPart(call.Result, doc), nil
}

func jsonElements(call *Call, doc jsontree.Node, _ []types.Value) (types.Value, error) {
	if doc.Kind != jsontree.Array {
		return jsonMisuse("cannot call %s on a non-array", call.Func.Name)
	}
	rows := make([]types.Value, len(doc.Elems))
	for i, n := range doc.Elems {
		rows[i] = jsonPart(call.Result, n)
	}
	return types.NewList(rows), nil
}

// jsonMembers gives an object's keys, and their values if the result is a struct.
func jsonMembers(call *Call, doc jsontree.Node, _ []types.Value) (types.Value, error) {
	if doc.Kind != jsontree.Object {
		return jsonMisuse("cannot call %s on a non-object", call.Func.Name)
	}
	rows := make([]types.Value, len(doc.Elems))
	for i, n := range doc.Elems {
		if rows[i] = types.NewString(n.Key); call.Result.Kind == types.Struct {
			rows[i] = types.NewList([]types.Value{rows[i], jsonPart(call.Result.Fields[1].Type, n)})
		}
	}
	return types.NewList(rows), nil
}
