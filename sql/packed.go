package sql

// Long lists of literals.
//
// A tree takes a hundred times the memory of the text that it stands for, and pg_query several times
// that. So in a long text, a run of plain literals after IN or ARRAY, or of rows of them after VALUES,
// is packed: it is one token, for which pg_query reads a parameter, and one node, which holds the run's
// text. Items makes the nodes of the literals one at a time. The first item of a list is never packed.

import (
	"iter"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	// MaxUnpackedText is the longest text in which nothing is packed.
	MaxUnpackedText = 32 << 10
	// minRun is the fewest items that are packed.
	minRun = 4
)

// listKind is what the commas between a pair of brackets separate.
type listKind uint8

const (
	otherList listKind = iota
	inList
	arrayList
	valuesList
)

// packedRun describes a tokPacked.
type packedRun struct {
	kind listKind
	// items counts the literals, or the rows, and literals all of them.
	items, literals int
}

// packer is a lexer that packs.
type packer struct {
	*lexer
	// outer has the kinds of the lists around the present one.
	outer []listKind
	kind  listKind
	// previous is the word of the last token, unless that follows a dot and so is a name.
	previous string
	// run is that of the last tokPacked.
	run packedRun
}

func (k *packer) next() token {
	if k.previous == "," && k.kind != otherList {
		if t, ok := k.pack(); ok {
			k.previous = ""
			return t
		}
	}
	t := k.lexer.next()
	switch {
	case t.word == "(" || t.word == "[":
		if k.previous == "values" && t.word == "(" {
			k.kind = valuesList
		}
		k.outer, k.kind = append(k.outer, k.kind), otherList
		if k.previous == "in" && t.word == "(" {
			k.kind = inList
		} else if k.previous == "array" && t.word == "[" {
			k.kind = arrayList
		}
	case (t.word == ")" || t.word == "]") && len(k.outer) > 0:
		k.outer, k.kind = k.outer[:len(k.outer)-1], k.outer[len(k.outer)-1]
	case t.kind == tokEnd:
		k.outer, k.kind = k.outer[:0], otherList
	case k.kind == valuesList && t.word != ",", k.kind == inList && endsInList[t.word]:
		k.kind = otherList
	}
	if k.previous == "." && t.kind == tokWord {
		k.previous = ""
	} else {
		k.previous = t.word
	}
	return t
}

// endsInList has the words which show that the brackets after IN hold a query.
var endsInList = wordSet("select with values table order union intersect except")

// pack passes the run that comes next, if one does.
func (k *packer) pack() (token, bool) {
	k.skipSpace()
	t, run, l := token{kind: tokPacked, start: k.at}, packedRun{kind: k.kind}, *k.lexer
	for more := true; more; more = l.accept(",") {
		var literals int
		var ok bool
		if k.kind == valuesList {
			ok = l.plainRow(func(plainLiteral) { literals++ })
		} else if _, ok = l.plainLiteral(); ok {
			literals = 1
			after := l
			ok = after.accept(",") || after.accept(")") || after.accept("]")
		}
		if !ok {
			break
		}
		t.end, run.items, run.literals = l.at, run.items+1, run.literals+literals
	}
	if run.items < minRun {
		return t, false
	}
	k.at, k.run = t.end, run
	return t, true
}

// loadPacked is the lexer's statement, for a long text.
func (p *parser) loadPacked() {
	p.runs = map[int]packedRun{}
	for k := (packer{lexer: &p.lexer}); ; {
		t := k.next()
		switch p.tokens = append(p.tokens, t); {
		case t.kind == tokEnd:
			return
		case t.kind == tokPacked && k.run.kind == valuesList:
			p.runs[t.start] = k.run
			p.edit(t, "($0)")
		case t.kind == tokPacked:
			p.runs[t.start] = k.run
			p.edit(t, "$0")
		}
	}
}

// attachRuns puts the runs among some tokens in the places of their parameters.
func (p *parser) attachRuns(root *pg.Node, tokens []token) {
	if len(p.runs) == 0 {
		return
	}
	left := map[int32]token{}
	for _, t := range tokens {
		if t.kind == tokPacked {
			left[int32(t.start)] = t
		}
	}
	attach := func(node, standIn *pg.Node) {
		if t, ok := left[standIn.GetParamRef().GetLocation()]; ok {
			// No expression is such a node.
			node.Node = &pg.Node_DefElem{DefElem: &pg.DefElem{
				Defname: p.source(t), Arg: pg.MakeIntNode(int64(p.runs[t.start].items)), Location: int32(t.start),
			}}
			delete(left, int32(t.start))
		}
	}
	_ = protorange.Range(root.ProtoReflect(), func(path protopath.Values) error {
		message, ok := path.Index(-1).Value.Interface().(protoreflect.Message)
		if !ok {
			return nil
		}
		var items []*pg.Node
		switch m := message.Interface().(type) {
		case *pg.A_Expr:
			items = m.Rexpr.GetList().GetItems()
		case *pg.A_ArrayExpr:
			items = m.Elements
		case *pg.SelectStmt:
			for _, row := range m.ValuesLists {
				attach(row, row.GetList().Items[0])
			}
		}
		for _, item := range items {
			attach(item, item)
		}
		return nil
	})
	for _, t := range tokens {
		if _, misplaced := left[int32(t.start)]; misplaced && t.kind == tokPacked {
			p.unexpected(t)
		}
	}
}

// CountItems returns how many nodes Items yields.
func CountItems(list []*pg.Node) int {
	n := len(list)
	for _, node := range list {
		if run := node.GetDefElem(); run != nil {
			n += int(run.Arg.GetInteger().Ival) - 1
		}
	}
	return n
}

// Items yields the items of the list of an IN or an ARRAY, or the rows of a VALUES.
func Items(list []*pg.Node) iter.Seq[*pg.Node] {
	return func(yield func(*pg.Node) bool) {
		for _, node := range list {
			if run := node.GetDefElem(); run == nil && !yield(node) || run != nil && !unpack(run, yield) {
				return
			}
		}
	}
}

func unpack(run *pg.DefElem, yield func(*pg.Node) bool) bool {
	l, width := lexer{text: run.Defname}, 0
	for more := true; more; more = l.accept(",") {
		var item *pg.Node
		if run.Defname[0] == '(' {
			row := make([]*pg.Node, 0, width)
			l.plainRow(func(c plainLiteral) { row = append(row, c.node(int(run.Location))) })
			item, width = pg.MakeListNode(row), len(row)
		} else {
			c, _ := l.plainLiteral()
			item = c.node(int(run.Location))
		}
		if !yield(item) {
			return false
		}
	}
	return true
}
