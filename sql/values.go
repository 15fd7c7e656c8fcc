package sql

// INSERT ... VALUES of literals.
//
// Clients send these by the thousand, and pg_query takes longer over one than
// the rest of the server does. So it reads only what comes before the rows, once
// for each spelling, and the rows' nodes are made here. Anything but the plainest
// literals, and any mistake, leaves the whole statement to pg_query.

import (
	"strconv"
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
	for more := true; more; more = p.accept(",") {
		row := p.literalRow()
		if row == nil {
			return nil
		}
		rows.ValuesLists = append(rows.ValuesLists, pg.MakeListNode(row))
	}
	if !p.done() || len(h.text) > maxHeadBytes {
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

func (p *parser) literalRow() (row []*pg.Node) {
	if !p.accept("(") {
		return nil
	}
	for more := true; more; more = p.accept(",") {
		node := p.plainLiteral()
		if node == nil {
			return nil
		}
		row = append(row, node)
	}
	if !p.accept(")") {
		return nil
	}
	return row
}

func allDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func (p *parser) plainLiteral() *pg.Node {
	c, sign := &pg.A_Const{Location: int32(p.peek().start)}, ""
	if p.is("-") && p.ahead(1).kind == tokNumber {
		sign = p.next().word
	}
	if p.done() {
		return nil
	}
	t := p.next()
	switch text := p.source(t); {
	case t.kind == tokNumber:
		whole, fraction, pointed := strings.Cut(text, ".")
		if !allDigits(whole) || pointed && !allDigits(fraction) {
			return nil
		}
		// The sign has no part in whether it is an integer.
		n, err := strconv.ParseInt(whole, 10, 32)
		if err != nil || pointed {
			c.Val = &pg.A_Const_Fval{Fval: &pg.Float{Fval: sign + text}}
			break
		}
		if sign != "" {
			n = -n
		}
		c.Val = &pg.A_Const_Ival{Ival: &pg.Integer{Ival: int32(n)}}
	case t.kind == tokString && text[0] == '\'':
		// A quote that is not doubled ends a piece of a string that goes on in the next line.
		body := text[1 : len(text)-1]
		if strings.Count(body, "'") != 2*strings.Count(body, "''") {
			return nil
		}
		c.Val = &pg.A_Const_Sval{Sval: &pg.String{Sval: strings.Clone(strings.ReplaceAll(body, "''", "'"))}}
	case t.kind == tokParam && len(text) <= 6 && allDigits(text[1:]):
		n, _ := strconv.ParseInt(text[1:], 10, 32)
		return pg.MakeParamRefNode(int32(n), c.Location)
	case t.word == "null":
		c.Isnull = true
	case t.word == "true" || t.word == "false":
		c.Val = &pg.A_Const_Boolval{Boolval: &pg.Boolean{Boolval: t.word == "true"}}
	default:
		return nil
	}
	return &pg.Node{Node: &pg.Node_AConst{AConst: c}}
}
