package load

import (
	"regexp"
	"strconv"
	"strings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// numeral is a number in any of the spellings that people use.
type numeral struct {
	// text is its plain spelling.
	text            string
	whole, fraction string
	exponent        int
	// spaced says that spaces divide its digits, as they do a telephone number's.
	spaced bool
}

func isDigit(b byte) bool { return b-'0' < 10 }

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

// readNumber reads a number whose fraction follows the mark.
func readNumber(s string, mark answer) (n numeral, ok bool) {
	if n, ok = readPlain(s); ok && (mark == point || !strings.Contains(s, ".")) {
		return n, true
	}
	sign := ""
	for _, negative := range [][2]string{{"-", ""}, {"−", ""}, {"(", ")"}, {"", "-"}} {
		if len(s) > len(negative[0])+len(negative[1]) && strings.HasPrefix(s, negative[0]) && strings.HasSuffix(s, negative[1]) {
			sign, s = "-", s[len(negative[0]):len(s)-len(negative[1])]
			break
		}
	}
	if sign == "" {
		s = strings.TrimPrefix(s, "+")
	}
	if s == "" || !isDigit(s[0]) && s[0] != byte(mark) {
		return numeral{}, false
	}
	whole, fraction, marked := strings.Cut(s, string(rune(mark)))
	spaced := false
	if _, rest := cutDigits(whole); rest != "" && rest[0]|0x20 != 'e' {
		separator := separators.FindString(rest)
		if separator == "" || !isGrouped(strings.Split(whole, separator)) {
			return numeral{}, false
		}
		whole, spaced = strings.ReplaceAll(whole, separator, ""), strings.TrimSpace(separator) == ""
	}
	if marked {
		whole += "." + fraction
	}
	n, ok = readPlain(sign + whole)
	n.spaced = spaced
	return n, ok
}

var separators = regexp.MustCompile(`^[.,'’ \x{a0}\x{202f}\x{2009}]`)

// isGrouped reports whether digits are in threes or, as in India, in twos and a last three.
func isGrouped(groups []string) bool {
	size := len(groups[1])
	for i, group := range groups {
		switch _, rest := cutDigits(group); {
		case rest != "" || group == "":
			return false
		case i == 0 && (group[0] == '0' || len(group) > size), i == len(groups)-1 && len(group) != 3:
			return false
		case i > 0 && i < len(groups)-1 && (len(group) != size || size != 2 && size != 3):
			return false
		}
	}
	return true
}

// readPlain reads a number as programs write it.
func readPlain(s string) (n numeral, ok bool) {
	n.text = s
	if s != "" && (s[0] == '-' || s[0] == '+') {
		s = s[1:]
	}
	if n.whole, s = cutDigits(s); s != "" && s[0] == '.' {
		n.fraction, s = cutDigits(s[1:])
	}
	if len(s) > 1 && s[0]|0x20 == 'e' {
		exponent, err := strconv.ParseInt(s[1:], 10, 16)
		if err != nil {
			return n, false
		}
		n.exponent, s = int(exponent), ""
	}
	return n, s == "" && len(n.whole)+len(n.fraction) > 0
}

func notFinite(s string) bool {
	s = strings.TrimLeft(s, "+-")
	return strings.EqualFold(s, "nan") || strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity")
}

// digits returns those from the first to the last that is not 0.
func (n numeral) digits() string { return strings.Trim(n.whole+n.fraction, "0") }

// places returns how many digits the value needs after the point.
func (n numeral) places() int {
	if fraction := strings.TrimRight(n.fraction, "0"); fraction != "" || n.exponent >= 0 {
		return max(0, len(fraction)-n.exponent)
	}
	if whole := strings.TrimRight(n.whole, "0"); whole != "" {
		return max(0, len(whole)-len(n.whole)-n.exponent)
	}
	return 0
}

// survives reports whether a float of that many bits gives the digits back.
func (n numeral) survives(bits int) bool {
	safe := 15
	if bits == 32 {
		safe = 6
	}
	if len(n.whole)+len(n.fraction) <= safe && n.exponent == 0 {
		return true
	}
	f, err := strconv.ParseFloat(n.text, bits)
	digits := n.digits()
	for _, precision := range []int{-1, len(digits) - 1} {
		if back, _ := readPlain(strconv.FormatFloat(f, 'e', precision, bits)); back.digits() == digits {
			return err == nil
		}
	}
	return false
}

// numeral reads a cell as a number. It is not ok if it is none.
func (c *column) numeral(v cell) (n numeral, ok bool, err error) {
	if v.kind == number {
		n, ok = readPlain(v.text)
		return n, ok, nil
	}
	if known := c.known(decimalMark); known != unanswered {
		if n, ok = readNumber(v.text, known); ok {
			return n, true, nil
		}
	}
	shown, fits := decimalMark.clueIn(v.text)
	if !fits {
		return n, false, nil
	}
	mark := point
	if shown != unanswered {
		mark, err = shown, c.witness(decimalMark, shown, v.text)
	} else if strings.ContainsAny(v.text, ".,") {
		mark, err = c.settleMark(v.text)
	}
	n, _ = readNumber(v.text, mark)
	return n, true, err
}

// settleMark decides whether 1,234 or 1.234 has a fraction.
func (c *column) settleMark(text string) (answer, error) {
	mark, err := c.settle(decimalMark)
	switch {
	case mark != unanswered || err != nil:
		return mark, err
	case c.pointUsual && !c.t.IsInteger() && strings.Contains(text, "."):
		return point, nil
	}
	a, _ := readNumber(text, point)
	b, _ := readNumber(text, comma)
	return point, sqlerr.New(sqlerr.InvalidTextRepresentation, "%s may be %s or %s, and nothing else in the file tells which", excerpt(text), a.text, b.text).
		WithHint("Use %s for the first, or %s for the second.", c.flag("decimal", "point"), c.flag("decimal", "comma"))
}

func (c *column) number(t types.Type, v cell) (types.Value, error) {
	n, ok, err := c.numeral(v)
	if ok && (v.text[0] == '(' || v.text[len(v.text)-1] == '-') {
		c.note("read a number in brackets, or before a minus, as negative")
	}
	switch {
	case err != nil:
		return types.Null, err
	case !ok && notFinite(v.text) && t.IsFloat():
		return types.ParseText(t, v.text, nil)
	case !ok && notFinite(v.text):
		return types.Null, c.notOfType(v, "of type "+t.String(), "Only real and double precision have NaN and Infinity. ")
	case !ok:
		return types.Null, c.notOfType(v, "a number", "Numbers have the digits 0 to 9, and no unit, currency or percent sign. ")
	case t.IsFloat():
		value, err := types.ParseText(t, n.text, nil)
		if err == nil && !c.round && !n.survives(8*int(t.Size())) {
			err = c.tooFine(t, v)
		}
		return value, err
	case !c.round && t.IsElastic():
		return types.ParseText(t, n.text, nil)
	case !c.round && n.places() > int(t.Scale):
		return types.Null, c.tooFine(t, v)
	case t.Kind == types.Numeric:
		t.Declared, t.Whole = true, 0
		return types.ParseText(t, n.text, nil)
	case len(n.text) <= len(n.whole)+1 && isDigit(n.text[len(n.text)-1]) && n.fraction == "":
		return types.ParseText(t, n.text, nil)
	}
	wide := decimalType(types.MaxDigits, 0)
	value, err := types.ParseText(wide, n.text, nil)
	if err != nil {
		return value, err
	}
	return types.Cast(value, wide, t, false, nil)
}
