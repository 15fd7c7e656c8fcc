package sql

// INSERT ... VALUES of literals.
//
// Clients send these by the thousand, and pg_query takes longer over one than
// the rest of the server does. So it reads only what comes before the rows, once
// for each spelling, and the rows' nodes are made here. Anything but the plainest
// literals, and any mistake, leaves the whole statement to pg_query.

import (
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"
)

const (
	maxHeads     = 256
	maxHeadBytes = 2048
)

// head is the text of an INSERT up to VALUES, and the offset at which it begins.
type head struct {
	text   string
	offset int
}

// heads has what pg_query made of each. Statements share those nodes, which no one changes.
var heads = struct {
	sync.RWMutex
	parsed map[head]*pg.InsertStmt
}{parsed: map[head]*pg.InsertStmt{}}

// plainInsert parses all the tokens as INSERT INTO name [(names)] VALUES and rows
// of literals, or returns nil. It leaves the cursor anywhere.
func (p *parser) plainInsert() *pg.InsertStmt {
	p.at = 0
	start := p.peek().start
	if p.edits != nil || start > maxPadding || !p.accept("insert", "into") || !p.skipNames(".") ||
		p.accept("(") && (!p.skipNames(",") || !p.accept(")")) || !p.is("values") {
		return nil
	}
	h := head{p.text[start:p.next().end], start}
	rows := &pg.SelectStmt{LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT, Op: pg.SetOperation_SETOP_NONE}
	l := lexer{text: p.text, at: p.peek().start}
	for more := true; more; more = l.accept(",") {
		var row []*pg.Node
		if !l.plainRow(func(c plainLiteral) { row = append(row, c.node(0)) }) {
			return nil
		}
		rows.ValuesLists = append(rows.ValuesLists, pg.MakeListNode(row))
	}
	if p.at = p.last(); l.at != p.tokens[p.at-1].end || len(h.text) > maxHeadBytes {
		return nil
	}
	model := h.parse()
	if model == nil {
		return nil
	}
	return &pg.InsertStmt{Relation: model.Relation, Cols: model.Cols, Override: model.Override, SelectStmt: &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: rows}}}
}

func (p *parser) skipNames(separator string) bool {
	for more := true; more; more = p.accept(separator) {
		if kind := p.peek().kind; kind != tokWord && kind != tokQuoted {
			return false
		}
		p.at++
	}
	return true
}

func (h head) parse() *pg.InsertStmt {
	heads.RLock()
	model := heads.parsed[h]
	heads.RUnlock()
	if model != nil {
		return model
	}
	tree, err := pg.Parse(strings.Repeat(" ", h.offset) + h.text + "(0)")
	if err != nil || len(tree.Stmts) != 1 {
		return nil
	}
	model = tree.Stmts[0].Stmt.GetInsertStmt()
	if len(model.GetSelectStmt().GetSelectStmt().GetValuesLists()) != 1 {
		return nil
	}
	heads.Lock()
	defer heads.Unlock()
	if len(heads.parsed) >= maxHeads {
		clear(heads.parsed)
	}
	heads.parsed[head{strings.Clone(h.text), h.offset}] = model
	return model
}
