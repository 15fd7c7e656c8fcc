package builtin

import (
	"slices"
	"strconv"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/jsontree"
)

func init() {
	define(Operator, "||(jsonb, jsonb) jsonb", onTree(concatenateJSON))
	for _, t := range []string{"text", "text[]", "int4"} {
		define(Operator, "-(jsonb, "+t+") jsonb", onTree(removeFromJSON))
	}
	define(Operator, "#-(jsonb, text[]) jsonb", onTree(editJSON))
	for _, name := range []string{"jsonb_set", "jsonb_insert"} {
		define(Scalar, name+"(jsonb, text[], jsonb) jsonb", onTree(editJSON))
		define(Scalar, name+"(jsonb, text[], jsonb, bool) jsonb", onTree(editJSON))
	}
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
	define(Scalar, "jsonb_strip_nulls(jsonb) jsonb", printed(jsontree.Canonical, stripNulls))
	define(Scalar, "jsonb_pretty(jsonb) text", printed(jsontree.Pretty, func(n jsontree.Node) jsontree.Node { return n }))
}

// onTree makes the Eval of a function that changes a jsonb, which is its first argument.
func onTree(f func(call *Call, arena *jsontree.Arena, doc jsontree.Node, rest []types.Value) (types.Value, error)) Eval {
	return func(_ *Env, call *Call, a []types.Value) (types.Value, error) {
		arena := jsontree.NewArena()
		defer arena.Release()
		return f(call, arena, opened(arena, a[0]), a[1:])
	}
}

func opened(arena *jsontree.Arena, jsonb types.Value) jsontree.Node {
	n := jsontree.Verbatim(jsontree.Text(jsonb.Str()))
	arena.Open(&n)
	return n
}

func jsonbResult(call *Call, n jsontree.Node) (types.Value, error) {
	return call.text(jsontree.Canonical.Append(call.scratch.Text(), &n))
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

func jsonArrayOf(elems ...jsontree.Node) jsontree.Node {
	return jsontree.Node{Kind: jsontree.Array, Elems: elems}
}

func stripNulls(n jsontree.Node) jsontree.Node {
	if n.Kind == jsontree.Object {
		n.Elems = slices.DeleteFunc(n.Elems, func(m jsontree.Node) bool { return m.Kind == jsontree.Null })
	}
	for i, elem := range n.Elems {
		n.Elems[i] = stripNulls(elem)
	}
	return n
}

func concatenateJSON(call *Call, arena *jsontree.Arena, doc jsontree.Node, a []types.Value) (types.Value, error) {
	other := opened(arena, a[0])
	if doc.Kind == jsontree.Object && other.Kind == jsontree.Object {
		return jsonbResult(call, jsontree.NewObject(arena.Concat(doc.Elems, other.Elems)))
	}
	var elems []jsontree.Node
	for _, n := range []jsontree.Node{doc, other} {
		if n.Kind != jsontree.Array {
			n = jsonArrayOf(n)
		}
		elems = append(elems, n.Elems...)
	}
	return jsonbResult(call, jsonArrayOf(elems...))
}

func removeFromJSON(call *Call, _ *jsontree.Arena, doc jsontree.Node, keys []types.Value) (types.Value, error) {
	switch byIndex := call.Args[1].IsInteger(); {
	case doc.IsScalar():
		return jsonMisuse("cannot delete from scalar")
	case byIndex && doc.Kind == jsontree.Object:
		return jsonMisuse("cannot delete from object using integer index")
	case byIndex:
		if i := elementIndex(doc, int(keys[0].Int())); i >= 0 {
			doc.Elems = slices.Delete(doc.Elems, i, i+1)
		}
		return jsonbResult(call, doc)
	case call.Args[1].Kind == types.Array:
		keys = keys[0].List()
	}
	doc.Elems = slices.DeleteFunc(doc.Elems, func(n jsontree.Node) bool {
		return slices.ContainsFunc(keys, func(key types.Value) bool {
			return !key.IsNull() && (doc.Kind == jsontree.Object && n.Key == key.Str() ||
				doc.Kind == jsontree.Array && n.Kind == jsontree.String && n.Text == key.Str())
		})
	})
	return jsonbResult(call, doc)
}

// jsonEdit is what #-, jsonb_set or jsonb_insert does at the end of a path.
type jsonEdit struct {
	arena                         *jsontree.Arena
	path                          []types.Value
	value                         jsontree.Node
	remove, insert, create, after bool
}

func editJSON(call *Call, arena *jsontree.Arena, doc jsontree.Node, a []types.Value) (_ types.Value, err error) {
	e := jsonEdit{arena: arena, path: a[0].List(), remove: len(a) == 1, insert: call.Func.Name == "jsonb_insert"}
	switch {
	case doc.IsScalar() && e.remove:
		return jsonMisuse("cannot delete path in scalar")
	case doc.IsScalar():
		return jsonMisuse("cannot set path in scalar")
	case !e.remove:
		e.create, e.after = e.insert || len(a) == 2 || a[2].Bool(), e.insert && len(a) == 3 && a[2].Bool()
		e.value = jsontree.Verbatim(jsontree.Text(a[1].Str()))
	}
	if len(e.path) > 0 && (e.create || len(doc.Elems) > 0) {
		err = e.apply(&doc, 0)
	}
	if err != nil {
		return types.Null, err
	}
	edited, err := jsonbResult(call, doc)
	if err == nil && len(edited.Str()) > 2*jsontree.MaxDepth {
		// The new value may have made the document too deep to read again.
		err = jsontree.Check(edited.Str())
	}
	return edited, err
}

func (e *jsonEdit) apply(n *jsontree.Node, level int) error {
	e.arena.Open(n)
	step, last := e.path[level], level == len(e.path)-1
	if step.IsNull() {
		return sqlerr.New(sqlerr.NullValueNotAllowed, "path element at position %d is null", level+1)
	}
	i, missingAt := n.Index(step.Str()), len(n.Elems)
	if n.Kind == jsontree.Array {
		number, err := strconv.ParseInt(step.Str(), 10, 32)
		if err != nil {
			return sqlerr.New(sqlerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, step.Str())
		}
		if i = elementIndex(*n, int(number)); number < 0 {
			missingAt = 0
		}
	}
	switch e.value.Key = step.Str(); {
	case i < 0:
		if last && e.create && !n.IsScalar() {
			if e.insertAt(n, missingAt); n.Kind == jsontree.Object {
				n.Elems = jsontree.NewObject(n.Elems).Elems
			}
		}
	case !last:
		return e.apply(&n.Elems[i], level+1)
	case e.remove:
		n.Elems = slices.Delete(n.Elems, i, i+1)
	case !e.insert:
		n.Elems[i] = e.value
	case n.Kind == jsontree.Object:
		return sqlerr.New(sqlerr.InvalidParameterValue, "cannot replace existing key").WithHint("Use jsonb_set to replace a key's value.")
	case e.after:
		e.insertAt(n, i+1)
	default:
		e.insertAt(n, i)
	}
	return nil
}

func (e *jsonEdit) insertAt(n *jsontree.Node, i int) {
	n.Elems = e.arena.Concat(e.arena.Concat(n.Elems[:i], []jsontree.Node{e.value}), n.Elems[i:])
}
