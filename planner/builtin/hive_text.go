package builtin

import (
	"regexp"
	"strconv"
	"strings"

	"acidgate/sql/types"
	"acidgate/sql/types/jsontree"
)

// Hive's functions of text.

func init() {
	define(Scalar, "instr(text, text) int4", total(runeUnit.position))
	define(Scalar, "locate(text, text) int4", total(locate))
	define(Scalar, "locate(text, text, int4) int4", total(locate))
	for _, t := range []string{"text", "json", "jsonb"} {
		define(Scalar, "get_json_object("+t+", text) text", total(getJSONObject))
	}
}

func locate(args []types.Value) types.Value {
	text, skipped := args[1].Str(), int64(0)
	if len(args) == 3 {
		if skipped = args[2].Int() - 1; skipped < 0 || skipped > runeUnit.count(text) {
			return types.NewInt(0)
		}
	}
	found := runeUnit.position([]types.Value{types.NewString(text[runeUnit.offset(text, skipped):]), args[0]})
	if found.Int() == 0 {
		return found
	}
	return types.NewInt(found.Int() + skipped)
}

// jsonStep is what stands between two dots of a path: a key, and subscripts.
var jsonStep = regexp.MustCompile(`^([^\[]*)((?:\[(?:\d+|\*)\])*)$`)

// getJSONObject gives NULL for a document or a path that it cannot read.
func getJSONObject(args []types.Value) types.Value {
	node, err := jsontree.Parse(args[0].Str())
	if err != nil {
		return types.Null
	}
	for i, step := range strings.Split(args[1].Str(), ".") {
		parts := jsonStep.FindStringSubmatch(step)
		if step == "" || parts == nil || i == 0 && parts[1] != "$" {
			return types.Null
		}
		if i > 0 && parts[1] != "" {
			node = pickMembers(node, parts[1])
		}
		if parts[2] != "" {
			node = pickElements(node, strings.Split(strings.Trim(parts[2], "[]"), "]["))
		}
	}
	switch {
	case node.Kind == jsontree.Null:
		return types.Null
	case node.IsScalar():
		return types.NewString(node.Text)
	}
	return types.NewString(jsontree.Compact.Print(node))
}

// pickMembers returns an object's member, or null. Of an array it returns the
// members of all the objects in it, with those that are arrays spliced in.
func pickMembers(node jsontree.Node, key string) (found jsontree.Node) {
	if i := node.Index(key); i >= 0 {
		return node.Elems[i]
	}
	for _, elem := range node.Elems {
		switch i := elem.Index(key); {
		case node.Kind != jsontree.Array || i < 0 || elem.Elems[i].Kind == jsontree.Null:
		case elem.Elems[i].Kind == jsontree.Array:
			found.Elems = append(found.Elems, elem.Elems[i].Elems...)
		default:
			found.Elems = append(found.Elems, elem.Elems[i])
		}
	}
	if len(found.Elems) > 0 {
		found.Kind = jsontree.Array
	}
	return found
}

// pickElements returns what subscripts pick: null, the one element, or an array of several.
func pickElements(node jsontree.Node, subscripts []string) jsontree.Node {
	picked := []jsontree.Node{node}
	for _, subscript := range subscripts {
		var next []jsontree.Node
		for _, list := range picked {
			switch i, err := strconv.Atoi(subscript); {
			case list.Kind != jsontree.Array:
			case subscript == "*":
				next = append(next, list.Elems...)
			case err == nil && i < len(list.Elems):
				next = append(next, list.Elems[i])
			}
		}
		picked = next
	}
	switch len(picked) {
	case 0:
		return jsontree.Node{}
	case 1:
		return picked[0]
	}
	return jsontree.Node{Kind: jsontree.Array, Elems: picked}
}
