// Package jsontree reads JSON into a tree, to check and print it. It searches, changes, orders
// and compares documents in their text, as PostgreSQL's jsonb does. Numbers keep all their digits.
package jsontree

import "slices"

// Kind is the type of a JSON value. Kinds are in jsonb's order.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	String
	Number
	Bool
	Array
	Object
)

// String returns what json_typeof calls the kind.
func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// Node is a JSON value. The zero Node is null.
type Node struct {
	Kind Kind
	// Key is the node's name in the object that holds it.
	Key string
	// Text is a string's characters, a number's digits, "true" or "false".
	Text string
	// Source is the text that the node was read from.
	Source string
	// Elems are an array's elements or an object's members.
	Elems []Node
}

// IsScalar reports whether n is neither an array nor an object.
func (n Node) IsScalar() bool { return n.Kind < Array }

// Index returns the position of an object's last member with that key, or -1.
func (n Node) Index(key string) int {
	if n.Kind == Object {
		for i := len(n.Elems) - 1; i >= 0; i-- {
			if n.Elems[i].Key == key {
				return i
			}
		}
	}
	return -1
}

func compareKeys(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	for i := range len(a) {
		if a[i] != b[i] {
			return int(a[i]) - int(b[i])
		}
	}
	return 0
}

// newObject returns the jsonb object of the members, which it reorders in
// place. The last member with a key wins.
func newObject(members []Node) Node {
	inOrder := true
	for i := 1; inOrder && i < len(members); i++ {
		inOrder = compareKeys(members[i-1].Key, members[i].Key) < 0
	}
	if inOrder {
		return Node{Kind: Object, Elems: members}
	}
	slices.SortStableFunc(members, func(a, b Node) int { return compareKeys(a.Key, b.Key) })
	kept := members[:0]
	for i, m := range members {
		if i+1 == len(members) || members[i+1].Key != m.Key {
			kept = append(kept, m)
		}
	}
	return Node{Kind: Object, Elems: kept}
}
