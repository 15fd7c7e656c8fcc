package regex

import "unicode"

// class is a set of characters.
type class func(rune) bool

func (c class) complement() class { return func(r rune) bool { return !c(r) } }

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// isAlpha counts the digits of other scripts as letters, as the C library does.
func isAlpha(r rune) bool {
	return unicode.IsLetter(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Nd, unicode.Nl, unicode.Other_Alphabetic)
}

func isAlnum(r rune) bool { return isDigit(r) || isAlpha(r) }

func isWord(r rune) bool { return r == '_' || isAlnum(r) }

// isSpace leaves out the spaces that forbid a line break, and the control character for a new line.
func isSpace(r rune) bool {
	return unicode.IsSpace(r) && r != 0x85 && r != 0xa0 && r != 0x2007 && r != 0x202f
}

func isPrint(r rune) bool { return unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co) }

func isGraph(r rune) bool { return isPrint(r) && !isSpace(r) }

// classes are those of the C.UTF-8 locale.
var classes = map[string]class{
	"alpha": isAlpha, "digit": isDigit, "alnum": isAlnum, "word": isWord, "space": isSpace,
	"print": isPrint, "graph": isGraph, "cntrl": unicode.IsControl,
	"upper": func(r rune) bool {
		return unicode.ToLower(r) != r || unicode.In(r, unicode.Lu, unicode.Other_Uppercase)
	},
	"lower": func(r rune) bool {
		return unicode.ToUpper(r) != r || unicode.In(r, unicode.Ll, unicode.Other_Lowercase)
	},
	"blank":  func(r rune) bool { return r == ' ' || r == '\t' },
	"punct":  func(r rune) bool { return isGraph(r) && !isAlnum(r) },
	"xdigit": func(r rune) bool { return isDigit(r) || r|0x20 >= 'a' && r|0x20 <= 'f' },
	"ascii":  func(r rune) bool { return r <= unicode.MaxASCII },
}

var classEscapes = map[rune]class{
	'd': isDigit, 's': isSpace, 'w': isWord,
	'D': class(isDigit).complement(), 'S': class(isSpace).complement(), 'W': class(isWord).complement(),
}

// beyondASCII returns c, which under the option ASCII has all other characters or none.
func (o Options) beyondASCII(c class, all bool) class {
	if !o.ASCII {
		return c
	}
	return func(r rune) bool { return r > unicode.MaxASCII && all || r <= unicode.MaxASCII && c(r) }
}

// folds reports whether a character stands for its other case too.
func (o Options) folds(c rune) bool { return o.Fold && (!o.ASCII || c <= unicode.MaxASCII) }

// single is one character, or its two cases.
func (o Options) single(c rune) class {
	lower, upper := c, c
	if o.folds(c) {
		lower, upper = unicode.ToLower(c), unicode.ToUpper(c)
	}
	return func(r rune) bool { return r == lower || r == upper }
}

// between is a range of characters, and the other case of each that folds.
func (o Options) between(low, high rune) class {
	return func(r rune) bool {
		if r >= low && r <= high || !o.folds(r) {
			return r >= low && r <= high
		}
		// The two forms of the Turkish i have a case that does not fold back to them.
		others := []rune{'İ', 'ı'}
		for c := unicode.SimpleFold(r); c != r; c = unicode.SimpleFold(c) {
			others = append(others, c)
		}
		for _, c := range others {
			if c >= low && c <= high && o.folds(c) && (unicode.ToLower(c) == r || unicode.ToUpper(c) == r) {
				return true
			}
		}
		return false
	}
}

// side is what a constraint can see on either side of a position.
type side uint8

const (
	edge side = iota
	newline
	wordCharacter
	otherCharacter
	sides
)

func sideOf(r rune) side {
	switch {
	case r == '\n':
		return newline
	case isWord(r):
		return wordCharacter
	}
	return otherCharacter
}

// constraint matches no text, at the positions where it holds.
type constraint func(before, after side) bool

func lineStart(before, _ side) bool { return before <= newline }

func lineEnd(_, after side) bool { return after <= newline }

var constraintEscapes = map[rune]constraint{
	'A': func(before, _ side) bool { return before == edge },
	'Z': func(_, after side) bool { return after == edge },
	'm': func(before, after side) bool { return before != wordCharacter && after == wordCharacter },
	'M': func(before, after side) bool { return before == wordCharacter && after != wordCharacter },
	'y': func(before, after side) bool { return (before == wordCharacter) != (after == wordCharacter) },
	'Y': func(before, after side) bool { return (before == wordCharacter) == (after == wordCharacter) },
}
