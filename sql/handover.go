package sql

import (
	"errors"
	"sort"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	pgparser "github.com/pganalyze/pg_query_go/v5/parser"
	"google.golang.org/protobuf/reflect/protoreflect"

	"acidgate/sql/sqlerr"
)

// maxPadding is the most spaces that are put before a fragment so that its
// offsets need no correction. Padding every statement of a long script would
// take quadratic time.
const maxPadding = 512

// fragment is what pg_query reads in place of some tokens.
type fragment struct {
	text string
	// shifts are in order. There are none if every offset is already right.
	shifts []shift
}

// shift says that from an offset in the fragment on, adding by gives the
// offset in the user's text, which is at most limit.
type shift struct{ from, by, limit int }

func (f *fragment) original(offset int) int {
	i := sort.Search(len(f.shifts), func(i int) bool { return f.shifts[i].from > offset })
	if i == 0 {
		return offset
	}
	return min(offset+f.shifts[i-1].by, f.shifts[i-1].limit)
}

// relocate corrects every location in a tree.
func (f *fragment) relocate(m protoreflect.Message) {
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Kind() != protoreflect.MessageKind:
			if field.Name() == "location" {
				m.Set(field, protoreflect.ValueOfInt32(int32(f.original(int(v.Int())))))
			}
		case field.IsList():
			for i, items := 0, v.List(); i < items.Len(); i++ {
				f.relocate(items.Get(i).Message())
			}
		default:
			f.relocate(v.Message())
		}
		return true
	})
}

// fragment returns the prefix and then the tokens with their edits.
func (p *parser) fragment(prefix string, tokens []token) fragment {
	start, end := tokens[0].start, tokens[len(tokens)-1].end
	if start == 0 && prefix == "" && p.edits == nil {
		return fragment{text: p.text[:end]}
	}
	var f fragment
	var b strings.Builder
	b.WriteString(prefix)
	if padding := start - len(prefix); 0 <= padding && padding <= maxPadding {
		b.WriteString(strings.Repeat(" ", padding))
	} else {
		// No token may be at offset 0, which protobuf takes for an absent field.
		b.WriteByte(' ')
		f.shifts = append(f.shifts, shift{b.Len(), start - b.Len(), end})
	}
	copied := start
	for _, t := range tokens {
		replacement, edited := p.edits[t.start]
		if !edited {
			continue
		}
		b.WriteString(p.text[copied:t.start])
		copied = t.end
		from := b.Len()
		b.WriteString(replacement)
		if spare := t.end - t.start - len(replacement); spare >= 0 && t.kind != tokPacked {
			b.WriteString(strings.Repeat(" ", spare))
		} else {
			f.shifts = append(f.shifts, shift{from, t.start - from, t.start}, shift{b.Len(), t.end - b.Len(), end})
		}
	}
	b.WriteString(p.text[copied:end])
	f.text = b.String()
	return f
}

// handOver has pg_query parse the prefix and the tokens from the cursor up to
// the place end as one statement, and moves the cursor there.
func (p *parser) handOver(prefix string, end int) *pg.Node {
	if end <= p.at {
		p.syntaxError()
	}
	tokens := p.tokens[p.at:end]
	checkDepth(tokens)
	clauses, unhide := p.hideAsOf(end)
	f := p.fragment(prefix, tokens)
	unhide()
	tree, err := pg.Parse(f.text)
	if err != nil {
		p.report(err, &f, end)
	}
	if len(tree.Stmts) != 1 {
		p.syntaxError()
	}
	node := tree.Stmts[0].Stmt
	if f.shifts != nil {
		f.relocate(node.ProtoReflect())
	}
	p.attachRuns(node, tokens)
	p.attachAsOf(node, clauses)
	p.at = end
	return node
}

// expr parses the tokens up to the place end as an expression.
func (p *parser) expr(end int) Expr {
	start := p.peek().start
	// Nothing can follow the expression in this statement.
	node := p.handOver("ALTER DOMAIN d SET DEFAULT ", end).GetAlterDomainStmt().GetDef()
	return Expr{Text: p.text[start:p.tokens[end-1].end], Node: node, Location: start}
}

// grammarCodes gives the SQLSTATE, which pg_query drops, of the grammar's
// errors that are not 42601, by a part of their message.
var grammarCodes = []struct {
	part string
	code sqlerr.Code
}{
	{"invalid byte sequence", sqlerr.CharacterNotInRepertoire},
	{"not implemented", sqlerr.FeatureNotSupported},
	{"not yet implemented", sqlerr.FeatureNotSupported},
	{"precision for type float", sqlerr.InvalidParameterValue},
	{"frame start", sqlerr.WindowingError},
	{"frame end", sqlerr.WindowingError},
}

// report fails with pg_query's error, in terms of what the user typed.
func (p *parser) report(err error, f *fragment, end int) {
	var e *pgparser.Error
	if !errors.As(err, &e) || strings.HasPrefix(e.Message, "memory exhausted") {
		// The limits of protobuf's decoder and of the grammar's stack.
		fail(p.peek().start, tooDeep())
	}
	offset := -1
	if e.Cursorpos > 0 {
		offset = max(f.original(byteOffset(f.text, e.Cursorpos-1)), p.peek().start)
	}
	if strings.HasPrefix(e.Message, "syntax error at ") {
		first := p.at
		for p.at < end && p.peek().end <= offset {
			p.at++
		}
		p.refuseAround(first)
		p.syntaxError()
	}
	cause, _, _ := strings.Cut(e.Message, " at or near ")
	code := sqlerr.SyntaxError
	for _, c := range grammarCodes {
		if strings.Contains(cause, c.part) {
			code = c.code
		}
	}
	if cause == "invalid Unicode escape" && e.Funcname == "core_yylex" {
		code = sqlerr.InvalidEscapeSequence
	}
	fail(offset, sqlerr.New(code, "%s", strings.ToValidUTF8(e.Message, "?")))
}

// byteOffset returns where the character with that number starts.
func byteOffset(text string, characters int) int {
	for i := range text {
		if characters == 0 {
			return i
		}
		characters--
	}
	return len(text)
}
