package sql

// The plainest literals, whose nodes are made here and not by pg_query.

import (
	"strconv"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// plainLiteral is a number, a string, a parameter or a keyword such as NULL, perhaps with a cast.
type plainLiteral struct {
	kind tokenKind
	// text is the token, in lower case if it is a keyword. start is its offset, or that of its minus sign.
	text    string
	start   int
	negated bool
	// cast is the type, if there is one. castAt is the offset of the colons, and typeAt that of the name.
	cast           *pg.TypeName
	castAt, typeAt int
}

var plainWords = []string{"null", "true", "false", "default"}

// plainTypes has the types to which drivers cast literals, as pg_query reads them.
var plainTypes = sync.OnceValue(func() map[string]*pg.TypeName {
	names := strings.Fields(`bigint bool boolean bytea date decimal float float4 float8 int int2 int4 int8 integer interval
		json jsonb numeric real smallint text time timestamp timestamptz uuid varchar`)
	tree, err := pg.Parse("SELECT 0::" + strings.Join(names, ", 0::"))
	if err != nil {
		panic(err)
	}
	byName := map[string]*pg.TypeName{}
	for i, target := range tree.Stmts[0].Stmt.GetSelectStmt().TargetList {
		byName[names[i]] = target.GetResTarget().Val.GetTypeCast().TypeName
	}
	return byName
})

func allDigits(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}

// isDecimal reports whether a number is digits, with at most a fraction and an exponent.
func isDecimal(number string) bool {
	if allDigits(number) {
		return true
	}
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		// The lexer lets at most one sign into a number.
		if !allDigits(strings.TrimLeft(number[e+1:], "+-")) {
			return false
		}
		number = number[:e]
	}
	whole, fraction, pointed := strings.Cut(number, ".")
	return allDigits(whole) && (!pointed || allDigits(fraction))
}

// token returns the next token's kind and text.
func (l *lexer) token() (tokenKind, string) {
	l.skipSpace()
	start := l.at
	kind := l.scan()
	return kind, l.text[start:l.at]
}

// accept passes a punctuation mark, if that comes next.
func (l *lexer) accept(mark string) bool {
	at := l.at
	if l.skipSpace(); l.has(mark) {
		l.at += len(mark)
		return true
	}
	l.at = at
	return false
}

// plainLiteral passes one, if that comes next. If not, it leaves the lexer anywhere.
func (l *lexer) plainLiteral() (c plainLiteral, ok bool) {
	l.skipSpace()
	c.start = l.at
	if c.kind, c.text = l.token(); c.text == "-" {
		c.kind, c.text = l.token()
		c.negated = true
	}
	switch c.kind {
	case tokNumber:
		return c, isDecimal(c.text) && (c.negated || l.plainCast(&c))
	case tokString:
		ok = isPlainString(c.text)
	case tokParam:
		ok = len(c.text) <= 6 && allDigits(c.text[1:])
	case tokWord:
		for _, word := range plainWords {
			if len(c.text) == len(word) && strings.EqualFold(c.text, word) {
				c.text, ok = word, true
			}
		}
	}
	return c, ok && !c.negated && l.plainCast(&c)
}

// plainCast passes a cast, if there is one. It reports false of one that is not plain.
func (l *lexer) plainCast(c *plainLiteral) bool {
	if !l.accept("::") {
		return true
	}
	c.castAt = l.at - len("::")
	_, name := l.token()
	c.cast, c.typeAt = plainTypes()[foldCase(name)], l.at-len(name)
	return c.cast != nil
}

// node returns what pg_query would make of a literal, in a text that begins at an offset. It shares the text's memory.
func (c *plainLiteral) node(offset int) *pg.Node {
	node := c.value(int32(offset + c.start))
	if c.cast == nil {
		return node
	}
	name := &pg.TypeName{Names: c.cast.Names, Typemod: c.cast.Typemod, Location: int32(offset + c.typeAt)}
	return &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: node, TypeName: name, Location: int32(offset + c.castAt)}}}
}

func (c *plainLiteral) value(location int32) *pg.Node {
	constant := &pg.A_Const{Location: location}
	switch {
	case c.kind == tokNumber:
		// The sign has no part in whether it is an integer.
		n, isInteger := c.magnitude()
		switch {
		case isInteger && c.negated:
			constant.Val = &pg.A_Const_Ival{Ival: &pg.Integer{Ival: -n}}
		case isInteger:
			constant.Val = &pg.A_Const_Ival{Ival: &pg.Integer{Ival: n}}
		case c.negated:
			constant.Val = &pg.A_Const_Fval{Fval: &pg.Float{Fval: "-" + c.text}}
		default:
			constant.Val = &pg.A_Const_Fval{Fval: &pg.Float{Fval: c.text}}
		}
	case c.kind == tokString:
		constant.Val = &pg.A_Const_Sval{Sval: &pg.String{Sval: strings.ReplaceAll(c.text[1:len(c.text)-1], "''", "'")}}
	case c.kind == tokParam:
		n, _ := strconv.ParseInt(c.text[1:], 10, 32)
		return pg.MakeParamRefNode(int32(n), location)
	case c.text == "default":
		return &pg.Node{Node: &pg.Node_SetToDefault{SetToDefault: &pg.SetToDefault{Location: location}}}
	case c.text == "null":
		constant.Isnull = true
	default:
		constant.Val = &pg.A_Const_Boolval{Boolval: &pg.Boolean{Boolval: c.text == "true"}}
	}
	return &pg.Node{Node: &pg.Node_AConst{AConst: constant}}
}

// magnitude returns a number without its sign, if that is an integer of 32 bits.
func (c *plainLiteral) magnitude() (int32, bool) {
	if !allDigits(c.text) {
		return 0, false
	}
	n, err := strconv.ParseInt(c.text, 10, 32)
	return int32(n), err == nil
}

// plainRow passes literals in brackets, and visits each. If it reports false, it leaves the lexer anywhere.
func (l *lexer) plainRow(visit func(plainLiteral)) bool {
	if !l.accept("(") {
		return false
	}
	for more := true; more; more = l.accept(",") {
		c, ok := l.plainLiteral()
		if !ok {
			return false
		}
		visit(c)
	}
	return l.accept(")")
}
