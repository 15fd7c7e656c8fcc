package sql

import (
	"regexp"
	"strconv"
	"strings"
)

// Fingerprint returns a hash of a statement's tokens but for its constants. hashed has the places among the
// Literals of its Shape that are no constants, as in ORDER BY 1. Texts of one Shape that agree in those have one hash.
func Fingerprint(text string) (hash uint64, hashed []int) {
	literals := 0
	// This is FNV-1a, so a statement has the same hash in every process.
	hash = 14695981039346656037
	add := func(c byte) { hash = (hash ^ uint64(c)) * 1099511628211 }
	eachPiece(text, func(p piece) bool {
		for i := p.start; i < p.end && !p.isConstant; i++ {
			if c := text[i]; p.kind == tokWord && 'A' <= c && c <= 'Z' {
				add(c + 'a' - 'A')
			} else {
				add(c)
			}
		}
		add(0)
		if token := text[p.token:p.end]; p.kind == tokNumber && isPlainNumber(token) || p.kind == tokString && isPlainString(token) {
			if !p.isConstant {
				hashed = append(hashed, literals)
			}
			literals++
		}
		return true
	})
	return hash, hashed
}

// Normalize returns a statement as pg_stat_statements shows it: with a parameter for each constant,
// and without comments. It stops with "..." before it would pass limit bytes.
func Normalize(text string, limit int) string {
	params := 0
	eachPiece(text, func(p piece) bool {
		if p.kind == tokParam {
			n, _ := strconv.Atoi(text[p.start+1 : p.end])
			params = max(params, n)
		}
		return true
	})
	var out strings.Builder
	copied := 0
	eachPiece(text, func(p piece) bool {
		space, word := text[copied:p.start], text[p.start:p.end]
		if strings.TrimSpace(space) != "" {
			space = " "
		}
		if p.isConstant {
			params++
			word = "$" + strconv.Itoa(params)
		}
		if copied = p.end; out.Len()+len(space)+len(word)+len(" ...") > limit {
			out.WriteString(" ...")
			return false
		}
		out.WriteString(space)
		out.WriteString(word)
		return true
	})
	return strings.Clone(strings.TrimSpace(out.String()))
}

// secretOption matches the start of a name that may be a secret's, in any text.
var secretOption = regexp.MustCompile(`(?i)secret|password|access.?key|\bfs\.`)

// BeforeSecrets returns the start of a statement that sets options, up to the name of the first that may be a secret.
// The rest is as Redact gives it, up to the first number that is a constant.
func BeforeSecrets(text string) string {
	text = Redact(text)
	if found := secretOption.FindStringIndex(text); found != nil {
		text = text[:found[1]] + " ..."
	}
	eachPiece(text, func(p piece) bool {
		number := p.isConstant && p.kind == tokNumber
		if number {
			text = text[:p.start] + "..."
		}
		return !number
	})
	return text
}

// piece is a token, or a number with its sign.
type piece struct {
	kind tokenKind
	// token is where it starts without the sign.
	start, token, end int
	isConstant        bool
}

// cue is what a word or a sign means for the constants after it.
type cue uint8

const (
	// beforeOperand makes a minus the sign of a number.
	beforeOperand cue = 1 << iota
	// beforeKeyword makes NULL, TRUE and FALSE no constants.
	beforeKeyword
	// takesModifiers is the name of a type, whose numbers in parentheses are no constants.
	takesModifiers
	// beforeList is followed by BY and a list in which a number is a place. endsList ends that.
	beforeList
	endsList
	// isValue is a constant that is spelled as a word.
	isValue
)

var cues = func() map[string]cue {
	all := map[string]cue{}
	for r, words := range map[cue]string{
		beforeOperand: `( [ , : select where and or not when then else case between limit offset by in on having returning
			from distinct like ilike all symmetric for placing`,
		beforeKeyword:  "is as .",
		takesModifiers: "varchar char character varying bpchar numeric decimal dec float time timestamp timestamptz interval second current_timestamp current_time localtimestamp localtime",
		beforeList:     "order group",
		endsList:       "select returning set having limit offset window",
		isValue:        "null true false",
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] |= r
		}
	}
	return all
}()

// constantFinder tells constants from other tokens by the few that stand before them.
type constantFinder struct {
	lexer
	// last is the token before in lower case, if it is short, and cue what it means.
	last    [20]byte
	length  int
	cue     cue
	inField bool
	// lists has a bit for each depth of parentheses at which ORDER BY or GROUP BY is open.
	lists uint64
	// queries has one for each depth below the first at which a query has begun.
	queries     uint64
	depth       uint
	inModifiers bool
}

// eachPiece visits the pieces of a text until visit returns false, or an unfinished string or comment ends it.
func eachPiece(text string, visit func(piece) bool) {
	var unfinished error
	defer catch(&unfinished)
	f := constantFinder{lexer: lexer{text: text}}
	for f.skipSpace(); f.at < len(text); f.skipSpace() {
		if !visit(f.next()) {
			return
		}
	}
}

func (f *constantFinder) next() piece {
	p := piece{start: f.at, token: f.at}
	p.kind = f.scan()
	if f.text[p.start:f.at] == "-" && f.cue&beforeOperand != 0 {
		ahead := f.lexer
		ahead.skipSpace()
		if token := ahead.at; ahead.scan() == tokNumber && !ahead.isFollowedBy("::") {
			f.lexer, p.kind, p.token = ahead, tokNumber, token
		}
	}
	p.end = f.at
	before, inField := f.cue, f.inField
	startsItem := f.lists>>f.depth&1 != 0 && (f.follows("by") || f.follows(","))
	f.take(p)
	switch p.kind {
	case tokString:
		p.isConstant = true
	case tokNumber:
		p.isConstant = !f.inModifiers && (!startsItem || !f.endsItem())
	case tokWord:
		p.isConstant = inField || f.cue&isValue != 0 && before&beforeKeyword == 0
	}
	return p
}

func (l *lexer) following() tokenKind {
	l.skipSpace()
	return l.scan()
}

func (l *lexer) isFollowedBy(prefix string) bool {
	ahead := *l
	ahead.skipSpace()
	return ahead.has(prefix)
}

func (f *constantFinder) endsItem() bool {
	ahead := f.lexer
	return !f.isFollowedBy("::") && ahead.following() != tokOperator
}

func (f *constantFinder) follows(word string) bool { return string(f.last[:f.length]) == word }

// take makes a piece the last one.
func (f *constantFinder) take(p piece) {
	before, afterExtract := f.cue, f.follows("extract")
	if f.length = 0; p.end-p.start <= len(f.last) && (p.kind == tokWord || p.kind == tokPunct) {
		f.length = copy(f.last[:], f.text[p.start:p.end])
	}
	for i, c := range f.last[:f.length] {
		if 'A' <= c && c <= 'Z' {
			f.last[i] += 'a' - 'A'
		}
	}
	f.cue, f.inField = cues[string(f.last[:f.length])], false
	if f.inModifiers = f.inModifiers && (p.kind == tokNumber || f.follows(",")); f.follows("select") || f.follows("values") {
		f.queries |= 1 << f.depth
	}
	switch {
	case p.kind == tokOperator:
		f.cue = beforeOperand
	case f.follows("not"):
		f.cue |= before & beforeKeyword
	case f.follows("(") || f.follows("["):
		// PostgreSQL takes the field of EXTRACT for a string.
		f.depth, f.inModifiers, f.inField = f.depth+1, before&takesModifiers != 0, afterExtract
	case f.follows(")") || f.follows("]"):
		f.lists, f.queries, f.depth = f.lists&^(1<<f.depth), f.queries&^(1<<f.depth), f.depth-1
	case f.follows("by") && before&beforeList != 0 && (f.depth == 0 || f.queries>>f.depth&1 != 0):
		f.lists |= 1 << f.depth
	case f.cue&endsList != 0:
		f.lists &^= 1 << f.depth
	}
}
