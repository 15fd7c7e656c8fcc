package builtin

import (
	"slices"
	"strconv"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/jsontree"
)

func init() {
	define(Operator, "||(jsonb, jsonb) jsonb", onJSON(func(call *Call, doc jsontree.Text, a []types.Value) (types.Value, error) {
		return call.editedJSON(jsontree.AppendJoined(call.scratch.Text(), doc, jsontree.Text(a[0].Str())))
	}))
	for _, t := range []string{"text", "text[]", "int4"} {
		define(Operator, "-(jsonb, "+t+") jsonb", onJSON(removeFromJSON))
	}
	define(Operator, "#-(jsonb, text[]) jsonb", onJSON(removeAtPath))
	for _, rest := range []string{"(jsonb, text[], jsonb) jsonb", "(jsonb, text[], jsonb, bool) jsonb"} {
		define(Scalar, "jsonb_set"+rest, onJSON(putAtPath(false)))
		define(Scalar, "jsonb_insert"+rest, onJSON(putAtPath(true)))
	}
	define(Scalar, "jsonb_strip_nulls(jsonb) jsonb", onJSON(func(call *Call, doc jsontree.Text, _ []types.Value) (types.Value, error) {
		return call.text(jsontree.AppendWithoutNulls(call.scratch.Text(), doc))
	}))
	printed := func(layout jsontree.Layout, change func(jsontree.Node) jsontree.Node) Eval {
		return func(_ *Env, call *Call, a []types.Value) (types.Value, error) {
			arena := jsontree.NewArena()
			defer arena.Release()
			doc, err := arena.Parse(a[0].Str())
			if err != nil {
				return types.Null, err
			}
			doc = change(doc)
			return call.text(layout.Append(call.scratch.Text(), &doc))
		}
	}
	define(Scalar, "json_strip_nulls(json) json", printed(jsontree.Compact, stripNulls))
	define(Scalar, "jsonb_pretty(jsonb) text", printed(jsontree.Pretty, func(n jsontree.Node) jsontree.Node { return n }))
}

// editedJSON returns a text that was put together from valid parts, unless it is too deep to be read again.
func (c *Call) editedJSON(text []byte) (types.Value, error) {
	v, err := c.text(text)
	if err == nil {
		err = jsontree.CheckDepth(v.Str())
	}
	return v, err
}

func stripNulls(n jsontree.Node) jsontree.Node {
	if n.Kind == jsontree.Object {
		n.Elems = slices.DeleteFunc(n.Elems, func(m jsontree.Node) bool { return m.Kind == jsontree.Null })
	}
	for i := range n.Elems {
		if elem := &n.Elems[i]; !elem.IsScalar() {
			*elem = stripNulls(*elem)
		}
	}
	return n
}

func removeFromJSON(call *Call, doc jsontree.Text, keys []types.Value) (types.Value, error) {
	switch byIndex := call.Args[1].Kind == types.Int4; {
	case doc.IsScalar():
		return jsonMisuse("cannot delete from scalar")
	case byIndex && doc.Kind() == jsontree.Object:
		return jsonMisuse("cannot delete from object using integer index")
	case byIndex:
		return call.text(jsontree.AppendRemoved(call.scratch.Text(), doc, doc.PlaceOfElement(int(keys[0].Int()))))
	case call.Args[1].Kind == types.Array:
		keys = keys[0].List()
	}
	return call.text(jsontree.AppendWithout(call.scratch.Text(), doc, func(name string) bool {
		return slices.ContainsFunc(keys, func(key types.Value) bool { return !key.IsNull() && key.Str() == name })
	}))
}

// followPath returns the place to which a path leads, and the array or object around that. It returns "" for the latter if the path breaks off.
func followPath(doc jsontree.Text, path []types.Value) (place jsontree.Place, around jsontree.Text, _ error) {
	place.End = len(doc)
	for level, step := range path {
		switch around = doc.At(place); {
		case around == "":
			return place, "", nil
		case step.IsNull():
			return place, "", sqlerr.New(sqlerr.NullValueNotAllowed, "path element at position %d is null", level+1)
		case around.IsScalar():
			return place, "", nil
		case around.Kind() == jsontree.Object:
			place = around.PlaceOfKey(step.Str()).Within(place)
		default:
			number, err := strconv.ParseInt(step.Str(), 10, 32)
			if err != nil {
				return place, "", sqlerr.New(sqlerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, step.Str())
			}
			place = around.PlaceOfElement(int(number)).Within(place)
		}
	}
	return place, around, nil
}

func hasNoParts(doc jsontree.Text) bool { return doc == "[]" || doc == "{}" }

func removeAtPath(call *Call, doc jsontree.Text, a []types.Value) (types.Value, error) {
	if doc.IsScalar() {
		return jsonMisuse("cannot delete path in scalar")
	} else if hasNoParts(doc) {
		return types.NewString(string(doc)), nil
	}
	place, around, err := followPath(doc, a[0].List())
	if around == "" {
		return types.NewString(string(doc)), err
	}
	return call.text(jsontree.AppendRemoved(call.scratch.Text(), doc, place))
}

// putAtPath is jsonb_insert or jsonb_set.
func putAtPath(insert bool) jsonEval {
	return func(call *Call, doc jsontree.Text, a []types.Value) (types.Value, error) {
		path, value, unchanged := a[0].List(), jsontree.Text(a[1].Str()), types.NewString(string(doc))
		create, after := insert || len(a) == 2 || a[2].Bool(), len(a) == 3 && a[2].Bool()
		if doc.IsScalar() {
			return jsonMisuse("cannot set path in scalar")
		} else if !create && hasNoParts(doc) {
			return unchanged, nil
		}
		place, around, err := followPath(doc, path)
		var key *string
		switch {
		case around == "", place.IsEmpty() && !create:
			return unchanged, err
		case !place.IsEmpty() && !insert:
			return call.editedJSON(jsontree.AppendReplaced(call.scratch.Text(), doc, place, value))
		case around.Kind() == jsontree.Array && after:
			place = place.After()
		case around.Kind() == jsontree.Array:
			place = place.Before()
		case !place.IsEmpty():
			return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, "cannot replace existing key").WithHint("Use jsonb_set to replace a key's value.")
		default:
			name := path[len(path)-1].Str()
			key = &name
		}
		return call.editedJSON(jsontree.AppendInserted(call.scratch.Text(), doc, place, key, value))
	}
}
