package jsontree

import (
	"slices"
	"strings"
)

// AppendString appends s as a JSON string.
func AppendString(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, start = append(dst, s[start:i]...), i+1
		if short := strings.IndexByte(escaped, c); short >= 0 {
			dst = append(dst, '\\', escapes[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(dst, s[start:]...), '"')
}

// Layout is the white space between the tokens of a document.
type Layout struct {
	comma, colon string
	indent       bool
}

// The layouts.
var (
	// Canonical is how jsonb prints.
	Canonical = Layout{comma: ", ", colon: ": "}
	// Compact has no white space.
	Compact = Layout{comma: ",", colon: ":"}
	// Pretty is how jsonb_pretty prints.
	Pretty = Layout{comma: ",", colon: ": ", indent: true}
)

// Print returns the text of a tree.
func (l Layout) Print(n Node) string { return string(l.Append(nil, &n)) }

// Append appends the text of a tree.
func (l Layout) Append(dst []byte, n *Node) []byte {
	return l.append(slices.Grow(dst, len(n.Source)), n, 0)
}

func (l Layout) append(dst []byte, n *Node, depth int) []byte {
	brackets := "[]"
	switch n.Kind {
	case Null:
		return append(dst, "null"...)
	case String:
		return AppendString(dst, n.Text)
	case Number, Bool:
		return append(dst, n.Text...)
	case Object:
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := range n.Elems {
		if i > 0 {
			dst = append(dst, l.comma...)
		}
		if l.indent {
			dst = newline(dst, depth+1)
		}
		if n.Kind == Object {
			dst = append(AppendString(dst, n.Elems[i].Key), l.colon...)
		}
		dst = l.append(dst, &n.Elems[i], depth+1)
	}
	if l.indent {
		dst = newline(dst, depth)
	}
	return append(dst, brackets[1])
}

func newline(dst []byte, depth int) []byte {
	dst = append(dst, '\n')
	for range depth {
		dst = append(dst, "    "...)
	}
	return dst
}
