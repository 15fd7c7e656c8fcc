package builtin

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func init() {
	for _, t := range []string{"int4", "int8", "float4", "float8", "numeric"} {
		define(Scalar, "to_char("+t+", text) text", numberToChar)
	}
	define(Scalar, "to_number(text, text) numeric", numberFromChar).ReturnsFor = func([]types.Type) types.Type {
		return types.CastTarget(types.Of(types.Text), types.Of(types.Numeric))
	}
}

var numberKeywords = strings.Fields("9 0 . , D G L FM MI PL PR SG S TH EEEE RN V B C")

// numberPattern is a template for numbers.
type numberPattern struct {
	items []patternItem
	// whole and fraction count the places for digits. zeroFrom is the first whole
	// place that is written 0, and zeroTo follows the last place that is.
	whole, fraction, zeroFrom, zeroTo int
	has                               struct{ fill, point, brackets, sign, minus, plus, either bool }
	// signLast is set if S follows all the whole places.
	signLast bool
}

// numberConflicts lists, for a keyword, those that it may not follow.
var numberConflicts = map[string]string{
	"9": "PR", "0": "PR", ".": ".", "S": "S PL MI SG PR", "MI": "S", "PL": "S", "SG": "S", "PR": "S PL MI SG",
}

func parseNumberPattern(text string) (numberPattern, error) {
	items, err := parsePattern(text, numberKeywords, false)
	p := numberPattern{items: items, zeroFrom: math.MaxInt}
	if err != nil {
		return p, err
	}
	seen := map[string]*bool{"FM": &p.has.fill, ".": &p.has.point, "PR": &p.has.brackets, "S": &p.has.sign, "MI": &p.has.minus, "PL": &p.has.plus, "SG": &p.has.either}
	for i, item := range p.items {
		if item.key == "D" {
			item.key, p.items[i].key = ".", "."
		}
		for earlier := range strings.FieldsSeq(numberConflicts[item.key]) {
			if *seen[earlier] {
				return p, sqlerr.New(sqlerr.SyntaxError, `"%s" cannot follow "%s" in a number pattern`, item.written, earlier)
			}
		}
		switch item.key {
		case "EEEE", "RN", "V":
			return p, sqlerr.Unsupported(`the number pattern "%s"`, item.written)
		case "0":
			if p.zeroTo = p.whole + p.fraction + 1; !p.has.point {
				p.zeroFrom = min(p.zeroFrom, p.whole)
			}
			fallthrough
		case "9":
			if p.has.point {
				p.fraction++
			} else {
				p.whole, p.signLast = p.whole+1, false
			}
		case "S":
			p.signLast = true
		}
		if has := seen[item.key]; has != nil {
			*has = true
		}
	}
	return p, nil
}

// signsApart reports whether the sign has places of its own, and so is not put beside the digits.
func (p *numberPattern) signsApart() bool { return p.has.minus || p.has.either }

// digits returns the magnitude of a number, rounded to the pattern's places, or # for each place if it does not fit.
func (p *numberPattern) digits(scratch *types.Scratch, t types.Type, v types.Value) (text string, negative bool) {
	switch {
	case t.IsFloat():
		magnitude := func(places int) string {
			return strings.Replace(strconv.FormatFloat(math.Abs(v.Float()), 'f', places, 64), "+Inf", "Infinity", 1)
		}
		significant := 15
		if t.Kind == types.Float4 {
			significant = 6
		}
		p.fraction = max(0, min(p.fraction, significant-len(magnitude(0))))
		text, negative = magnitude(p.fraction), math.Signbit(v.Float()) && !math.IsNaN(v.Float())
	case t.IsInteger():
		v = types.DecimalFromInt(v.Int())
		fallthrough
	default:
		// The places that the pattern has beyond the number's are zeros.
		d := decimalOf(v)
		d = d.round(min(d.scale, p.fraction))
		out := types.AppendText(scratch.Text(), types.Of(types.Numeric), d.abs().value(), nil)
		if d.scale == 0 && p.fraction > 0 {
			out = append(out, '.')
		}
		for range p.fraction - d.scale {
			out = append(out, '0')
		}
		text, negative = scratch.String(out).Str(), d.n.sign() < 0
	}
	if whole, _, _ := strings.Cut(text, "."); len(whole) > p.whole {
		return strings.Repeat("#", p.whole) + "." + strings.Repeat("#", p.fraction), negative
	}
	return text, negative
}

// numberWriter fills the places of a pattern, of which the point is one, from left to right.
type numberWriter struct {
	numberPattern
	out []byte
	// text is the number, which starts after some blank places. FM leaves out what follows the offset last.
	text         string
	blanks, last int
	// before and after are the signs beside the digits. The first is emptied once it is written.
	before, after string
	place         int
	// closing is the place that the sign after the digits follows.
	closing int
	// afterDigit says that a separator of groups is due.
	afterDigit bool
	// ended says that a place found no character left, as the point of 9. does. PostgreSQL writes nothing more then.
	ended bool
}

func (w *numberWriter) pad() string {
	if w.has.fill {
		return ""
	}
	return " "
}

// fill writes the next place, for which the pattern has that keyword.
func (w *numberWriter) fill(key string) {
	at, hasZeros := w.place-w.blanks, w.zeroFrom < w.whole
	// The 0 of 0.5 is not shown, but that of FM's 0. is.
	loneZero := at <= 0 && !hasZeros && w.text[0] == '0' && w.fraction > 0
	shown := !loneZero || w.last < len(w.text) && w.text[w.last] == '.'
	if (at >= 0 || w.place == w.zeroFrom) && shown {
		w.out = append(w.out, w.before...)
		w.before = ""
	}
	w.afterDigit = false
	switch {
	case at < 0 && w.place < w.zeroFrom, at == 0 && !shown:
		w.out = append(w.out, w.pad()...)
	case at < 0:
		w.out = append(w.out, '0')
		w.afterDigit = true
	case at >= len(w.text):
		w.ended = at <= w.last || key == "0"
	case w.text[at] == '.' || at <= w.last || key == "0":
		w.out = append(w.out, w.text[at])
		w.afterDigit = w.text[at] != '.' && !loneZero
	}
	if w.place++; w.place == w.closing && !w.ended && at >= 0 && at+1 != w.last {
		w.out = append(w.out, w.after...)
	}
}

func numberToChar(_ *Env, call *Call, a []types.Value) (types.Value, error) {
	p, err := prepared(call, a[1].Str(), parseNumberPattern)
	if err != nil {
		return types.Null, err
	}
	text, negative := p.digits(call.scratch, call.Args[0], a[0])
	whole, _, _ := strings.Cut(text, ".")
	w := numberWriter{numberPattern: p, text: text, blanks: p.whole - len(whole), out: call.scratch.Text(), last: math.MaxInt, closing: p.whole + p.fraction}
	if p.has.point {
		w.closing++
	}
	if p.has.fill && p.has.point && len(whole) < len(text) {
		w.last = max(len(strings.TrimRight(text, "0"))-1, min(len(text)-1, p.zeroTo-w.blanks))
	}
	signed := func(minus, plus string) string {
		if negative {
			return minus
		}
		return plus
	}
	switch {
	case p.has.brackets:
		w.before, w.after = signed("<", w.pad()), signed(">", w.pad())
	case p.has.sign && p.signLast:
		w.after = signed("-", "+")
	case p.has.sign:
		w.before = signed("-", "+")
	case !p.signsApart():
		w.before = signed("-", w.pad())
	}
	for _, item := range p.items {
		if w.ended {
			break
		}
		switch item.key {
		case "9", "0", ".":
			w.fill(item.key)
		case ",", "G":
			if w.afterDigit {
				w.out = append(w.out, ","...)
			} else {
				w.out = append(w.out, w.pad()...)
			}
		case "L":
			w.out = append(w.out, " "...)
		case "MI":
			w.out = append(w.out, signed("-", w.pad())...)
		case "PL":
			w.out = append(w.out, signed(w.pad(), "+")...)
		case "SG":
			w.out = append(w.out, signed("-", "+")...)
		case "TH":
			if negative || p.has.point || text[0] == '#' {
				continue
			} else if !isDigit(text[len(text)-1]) {
				return types.Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `"%s" is not a number`, text)
			}
			w.out = append(w.out, inCaseOf(item.written, ordinalSuffix(text))...)
		case "":
			w.out = append(w.out, item.written...)
		}
	}
	return call.text(w.out)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// numberReader reads a number by a pattern.
type numberReader struct {
	numberPattern
	rest string
	// sign is 0 until one is read.
	sign        rune
	number      decimal
	read, point bool
}

func (r *numberReader) skip() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

func (r *numberReader) at(characters string) bool {
	return r.rest != "" && strings.IndexByte(characters, r.rest[0]) >= 0
}

// takeSign reads one of those signs, if it is next.
func (r *numberReader) takeSign(signs string) bool {
	found := r.at(signs)
	if found {
		r.sign, r.rest = rune(r.rest[0]), r.rest[1:]
	}
	return found
}

// skipText skips some characters that are no part of a number.
func (r *numberReader) skipText(n int) {
	for ; n > 0 && !r.at("0123456789.,+-"); n-- {
		r.skip()
	}
}

// place reads one character for a place of the pattern, with any sign beside it.
func (r *numberReader) place(key string) {
	r.rest = strings.TrimPrefix(r.rest, " ")
	if r.sign == 0 && key != "." && !r.read && !r.takeSign("+-") && r.has.brackets {
		r.takeSign("<")
	}
	switch {
	case r.at("0123456789"):
		if r.point && r.number.scale == r.fraction {
			r.skip()
			return
		}
		r.number.n = r.number.n.mul(tenTo(1)).add(wideOf(int64(r.rest[0] - '0')))
		if r.read = true; r.point {
			r.number.scale++
		}
	case r.at(".") && r.has.point && !r.point:
		r.point = true
	default:
		if r.sign != 0 || !r.read || !r.signsApart() && !r.has.plus || !r.takeSign("+-") {
			// PostgreSQL steps over one byte here, even in the middle of a character.
			r.rest = r.rest[min(1, len(r.rest)):]
		}
		return
	}
	if r.skip(); r.sign == 0 && r.read && r.has.sign {
		r.takeSign("+-")
	}
}

func numberFromChar(_ *Env, call *Call, a []types.Value) (types.Value, error) {
	p, err := prepared(call, a[1].Str(), parseNumberPattern)
	if err != nil || a[1].Str() == "" {
		return types.Null, err
	}
	r := numberReader{numberPattern: p, rest: a[0].Str()}
	for _, item := range p.items {
		switch item.key {
		case "9", "0", ".":
			r.place(item.key)
		case ",", "G":
			if !p.has.fill {
				r.rest = strings.TrimPrefix(r.rest, ",")
			}
		case "MI", "PL", "SG":
			if !r.takeSign(map[string]string{"MI": "-", "PL": "+", "SG": "+-"}[item.key]) {
				r.skipText(1)
			}
		case "L":
			r.skipText(1)
		case "TH":
			if !p.has.point {
				r.skipText(2)
			}
		case "":
			r.skip()
		}
	}
	if !r.read {
		return types.Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type numeric: "%s"`, a[0].Str())
	}
	if r.number.integerDigits() > p.whole {
		return types.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow").
			WithDetail("The pattern has %d digits before the point.", p.whole)
	}
	if r.sign == '-' || r.sign == '<' {
		r.number = r.number.neg()
	}
	return call.exact(r.number)
}
