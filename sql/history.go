package sql

// FOR SYSTEM_VERSION AS OF and FOR SYSTEM_TIME AS OF.
//
// PostgreSQL's grammar lacks them. So each clause is hidden from pg_query, its
// expression is parsed apart, and the table's node is then wrapped in one that
// AsOfClause recognises. An alias may stand before the clause or after it.

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/reflect/protoreflect"

	"acidgate/sql/sqlerr"
)

// Restore is RESTORE TABLE.
type Restore struct {
	source
	AsOf
}

// AsOf is a table at a version or a time.
type AsOf struct {
	Table  *pg.RangeVar
	Point  *pg.Node
	ByTime bool
}

// The function that lists a table's changes, and the columns that it adds to the table's.
const (
	ChangesFunction     = "table_changes"
	ChangeTypeColumn    = "_change_type"
	ChangeVersionColumn = "_version"
)

const (
	byVersion = "system_version"
	byTime    = "system_time"
)

// AsOfClause reports whether an item of FROM stands for a table with AS OF. Its
// method then has an empty qualifier, which no text can give.
func AsOfClause(node *pg.RangeTableSample) (AsOf, bool) {
	if len(node.Method) != 2 || node.Method[0].GetString_().GetSval() != "" {
		return AsOf{}, false
	}
	return AsOf{node.Relation.GetRangeVar(), node.Args[0], node.Method[1].GetString_().GetSval() == byTime}, true
}

// restore also takes Delta Lake's spellings: AS OF, and TO TIMESTAMP.
func (p *parser) restore() *Restore {
	p.expect("restore", "table")
	s := &Restore{AsOf: AsOf{Table: p.tableName().Node()}}
	p.expect("to")
	if s.ByTime = p.accept("timestamp"); !s.ByTime {
		p.expect("version")
	}
	p.accept("as", "of")
	s.Point = p.expr(p.last()).Node
	return s
}

// asOfClause is a clause that has been hidden. at is the place of its first token.
type asOfClause struct {
	at    int
	kind  string
	point *pg.Node
}

// hideAsOf hides the clauses from the cursor up to the place end, until undo is called.
func (p *parser) hideAsOf(end int) (clauses []asOfClause, undo func()) {
	start, edits := p.at, p.edits
	for p.at < end {
		if !p.is("for", byVersion) && !p.is("for", byTime) || p.ahead(2).word != "as" {
			p.at++
			continue
		}
		if clauses == nil {
			p.edits = maps.Clone(edits)
		}
		clause := asOfClause{at: p.at, kind: p.ahead(1).word}
		p.expect("for", clause.kind, "as", "of")
		clause.point = p.expr(min(p.pointEnd(), end)).Node
		p.hide(clause.at)
		clauses = append(clauses, clause)
	}
	p.at = start
	return clauses, func() { p.edits = edits }
}

var intervalUnits = wordSet("year month day hour minute second")

// pointEnd returns the place after the expression at the cursor, which an alias
// may follow. It is operands with operators between them.
func (p *parser) pointEnd() int {
	defer func(at int) { p.at = at }(p.at)
	for {
		for p.peek().kind == tokOperator {
			p.at++
		}
		p.skipOperand()
		for p.accept("::") {
			p.skipName()
		}
		if p.peek().kind != tokOperator && !p.accept("at", "time", "zone") {
			return p.at
		}
	}
}

func (p *parser) skipOperand() {
	switch first := p.peek(); {
	case first.word == "(":
		p.skipBrackets()
	case first.kind == tokWord || first.kind == tokQuoted:
		if p.skipName(); p.peek().kind != tokString {
			return
		}
		if p.at++; first.word == "interval" && intervalUnits[p.peek().word] {
			if p.at++; p.is("to") && intervalUnits[p.ahead(1).word] {
				p.at += 2
			}
		}
	default:
		p.next()
	}
}

// skipName passes over a function's call, or a type.
func (p *parser) skipName() {
	for p.next(); p.accept("."); {
		p.next()
	}
	p.skipBrackets()
	_ = p.accept("with", "time", "zone") || p.accept("without", "time", "zone")
}

func (p *parser) skipBrackets() {
	if p.accept("(") {
		p.at = p.closing()
		p.expect(")")
	}
}

// fromFields are those that hold an item of FROM.
var fromFields = wordSet("from_clause larg rarg using_clause source_relation")

// tableNodes appends the items of FROM that are a table's name.
func tableNodes(nodes []*pg.Node, m protoreflect.Message) []*pg.Node {
	visit := func(field protoreflect.FieldDescriptor, child protoreflect.Message) {
		if node, ok := child.Interface().(*pg.Node); ok && node.GetRangeVar() != nil && fromFields[string(field.Name())] {
			nodes = append(nodes, node)
		} else {
			nodes = tableNodes(nodes, child)
		}
	}
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Kind() != protoreflect.MessageKind:
		case field.IsList():
			for i, items := 0, v.List(); i < items.Len(); i++ {
				visit(field, items.Get(i).Message())
			}
		default:
			visit(field, v.Message())
		}
		return true
	})
	return nodes
}

// attachAsOf gives each clause to the table that it follows.
func (p *parser) attachAsOf(root *pg.Node, clauses []asOfClause) {
	if len(clauses) == 0 {
		return
	}
	defer func(at int) { p.at = at }(p.at)
	// before has each table by the places at which a clause could stand.
	before := map[int]*pg.Node{}
	for _, node := range tableNodes(nil, root.ProtoReflect()) {
		name := node.GetRangeVar()
		p.at, _ = slices.BinarySearchFunc(p.tokens, int(name.Location), func(t token, at int) int { return t.start - at })
		for p.label(); p.accept("."); {
			p.label()
		}
		before[p.at] = node
		p.skipAlias(name)
		before[p.at] = node
	}
	for _, clause := range clauses {
		node, start := before[clause.at], p.tokens[clause.at].start
		if node.GetRangeVar() == nil {
			fail(start, sqlerr.New(sqlerr.SyntaxError, "%s must follow the name of a table that is read", p.phrase(clause.at, clause.at+4)))
		}
		node.Node = &pg.Node_RangeTableSample{RangeTableSample: &pg.RangeTableSample{
			Relation: &pg.Node{Node: node.Node}, Method: []*pg.Node{pg.MakeStrNode(""), pg.MakeStrNode(clause.kind)},
			Args: []*pg.Node{clause.point}, Location: int32(start),
		}}
	}
}

// skipAlias passes over a table's alias, if that follows its name at once.
func (p *parser) skipAlias(table *pg.RangeVar) {
	if table.Alias != nil && !p.is("for") && !p.isAny("*", ")") {
		p.accept("as")
		p.label()
		p.skipBrackets()
	}
}

// asOfAfter returns the offsets of the clause of a table whose name the cursor has
// just passed, with the space before it. Without one, both are the name's end.
func (p *parser) asOfAfter(table *pg.RangeVar) (from, to int) {
	end := p.tokens[p.at-1].end
	if p.skipAlias(table); !p.is("for", byVersion) && !p.is("for", byTime) {
		return end, end
	}
	from = p.tokens[p.at-1].end
	p.expect("for", p.ahead(1).word, "as", "of")
	return from, p.tokens[p.pointEnd()-1].end
}
