package builtin

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/datetime"
)

func init() {
	for _, t := range []string{"timestamp", "timestamptz", "interval"} {
		define(Scalar, "to_char("+t+", text) text", timeToChar)
	}
}

// patternItem is a keyword of a template, in upper case, or else one literal character.
type patternItem struct {
	key, written string
	// fill and translated are the prefixes FM and TM, and ordinal the suffix TH or th.
	fill, translated bool
	ordinal          string
	quoted           bool
}

// timeKeywords has each keyword before those that it starts with.
var timeKeywords = strings.Fields(`A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH
	IDDD ID IW IYYY IYY IY I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y`)

func cutEitherCase(s, upper string) (rest string, ok bool) {
	if len(s) >= len(upper) && (s[:len(upper)] == upper || s[:len(upper)] == strings.ToLower(upper)) {
		return s[len(upper):], true
	}
	return s, false
}

func cutKeyword(s string, keywords []string) (key string) {
	for _, key := range keywords {
		if s == "" || s[0]|0x20 != key[0]|0x20 {
			continue
		}
		isName := key == "DAY" || key == "DY" || strings.HasPrefix(key, "MON")
		if _, ok := cutEitherCase(s, key); ok || isName && strings.HasPrefix(s, key[:1]+strings.ToLower(key[1:])) {
			return key
		}
	}
	return ""
}

// maxTemplateParts bounds the memory of a parsed template, which is some hundred bytes for each part.
const maxTemplateParts = 32 << 10

// parsePattern splits a template. Only those of dates and times have prefixes and suffixes.
func parsePattern(s string, keywords []string, affixes bool) (items []patternItem, _ error) {
	if len(s) > maxTemplateParts {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a template for formatting can have at most %d bytes", maxTemplateParts)
	}
	for quoted := false; s != ""; {
		item := patternItem{quoted: quoted}
		if !quoted && affixes {
			if s, item.fill = cutEitherCase(s, "FM"); !item.fill {
				s, item.translated = cutEitherCase(s, "TM")
			}
			if s == "" {
				break
			}
		}
		if !quoted {
			item.key = cutKeyword(s, keywords)
		}
		size := len(item.key)
		switch {
		case item.key != "":
		case strings.HasPrefix(s, `"`):
			s, quoted = s[1:], !quoted
			continue
		case strings.HasPrefix(s, `\"`), quoted && len(s) > 1 && s[0] == '\\':
			s = s[1:]
			fallthrough
		default:
			_, size = utf8.DecodeRuneInString(s)
		}
		item.written, s = s[:size], s[size:]
		if rest, ok := cutEitherCase(s, "TH"); ok && affixes && item.key != "" {
			item.ordinal, s = s[:2], rest
		} else if affixes && item.key != "" {
			s = strings.TrimPrefix(s, "SP")
		}
		items = append(items, item)
	}
	return items, nil
}

// inCaseOf returns a capitalised word in the case of a keyword.
func inCaseOf(keyword, word string) string {
	switch {
	case keyword == strings.ToUpper(keyword):
		return strings.ToUpper(word)
	case keyword == strings.ToLower(keyword):
		return strings.ToLower(word)
	}
	return word
}

func ordinalSuffix(digits string) string {
	last := len(digits) - 1
	if i := strings.IndexByte("123", digits[last]); i >= 0 && (last == 0 || digits[last-1] != '1') {
		return [...]string{"st", "nd", "rd"}[i]
	}
	return "th"
}

var romanMonths = strings.Fields("I II III IV V VI VII VIII IX X XI XII")

// patternNumbers are the keywords that print a field of extract, with their widths.
var patternNumbers = map[string]struct {
	unit  string
	width int
}{
	"HH24": {"hour", 2}, "MI": {"minute", 2}, "DD": {"day", 2}, "MM": {"month", 2}, "Q": {"quarter", 1},
	"DDD": {"doy", 3}, "ID": {"isodow", 1}, "IW": {"week", 2}, "CC": {"century", 2}, "TZM": {"timezone_minute", 2},
	"YYYY": {"year", 4}, "YYY": {"year", 3}, "YY": {"year", 2}, "Y": {"year", 1}, "Y,YYY": {"year", 4},
	"IYYY": {"isoyear", 4}, "IYY": {"isoyear", 3}, "IY": {"isoyear", 2}, "I": {"isoyear", 1},
}

// keywordNumber returns what reads the number that a keyword prints, and its width, which is 0 if the keyword is not a number.
func keywordNumber(key string) (read func(timeFields) int64, width int) {
	if p, ok := patternNumbers[key]; ok {
		field, isYear := timeUnits[p.unit].read, strings.HasSuffix(p.unit, "year")
		if !isYear && key != "TZM" {
			return field, p.width
		}
		return func(f timeFields) int64 {
			n := field(f)
			if !f.isSpan {
				n = max(n, -n)
			}
			if isYear && p.width < 4 {
				n %= tenTo(p.width).int64()
			}
			return n
		}, p.width
	}
	switch key {
	case "HH", "HH12":
		return func(f timeFields) int64 { return cmp.Or(f.micros/datetime.Hour%12, 12) }, 2
	case "SS":
		return func(f timeFields) int64 { return f.micros / datetime.Second % 60 }, 2
	case "SSSS", "SSSSS":
		return func(f timeFields) int64 { return f.micros / datetime.Second }, 1
	case "D":
		return func(f timeFields) int64 { return int64(datetime.Weekday(f.days) + 1) }, 1
	case "W":
		return func(f timeFields) int64 { return int64(f.Day-1)/7 + 1 }, 1
	case "WW":
		return func(f timeFields) int64 { return int64(f.YearDay()-1)/7 + 1 }, 2
	case "IDDD":
		return func(f timeFields) int64 { return timeUnits["week"].read(f)*7 - 7 + timeUnits["isodow"].read(f) }, 3
	case "J":
		return func(f timeFields) int64 { return f.days + datetime.JulianEpoch }, 1
	}
	digits := fractionWidth(key)
	return func(f timeFields) int64 { return f.micros % datetime.Second / tenTo(6-digits).int64() }, digits
}

// fractionWidth is the digits of a second that a keyword stands for, if any.
func fractionWidth(key string) int {
	switch {
	case strings.HasPrefix(key, "FF"):
		return int(key[2] - '0')
	case key == "MS":
		return 3
	case key == "US":
		return 6
	}
	return 0
}

// word returns what a keyword that is not a number prints, and the width to which it is padded.
func (f timeFields) word(key, zoneName string) (word string, width int) {
	switch key {
	case "AM", "PM", "A.M.", "P.M.":
		if f.micros/datetime.Hour%24 >= 12 {
			return "P" + key[1:], 0
		}
		return "A" + key[1:], 0
	case "AD", "BC", "A.D.", "B.C.":
		if word = "AD"; f.Year <= 0 {
			word = "BC"
		}
		if len(key) > 2 {
			word = word[:1] + "." + word[1:] + "."
		}
		return word, 0
	case "MONTH":
		return time.Month(f.Month).String(), 9
	case "MON":
		return time.Month(f.Month).String()[:3], 0
	case "DAY":
		return time.Weekday(datetime.Weekday(f.days)).String(), 9
	case "DY":
		return time.Weekday(datetime.Weekday(f.days)).String()[:3], 0
	case "RM":
		return romanMonths[f.Month-1], 4
	case "TZ":
		return zoneName, 0
	case "TZH":
		return string(datetime.AppendOffset(nil, int(f.east), false)[:3]), 0
	case "OF":
		return string(datetime.AppendOffset(nil, int(f.east/60*60), false)), 0
	}
	return "", 0
}

// spanKeywords are those that mean something for an interval.
const spanKeywords = " A.M. AM P.M. PM CC DD FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH MI MM MS SSSSS SSSS SS US Y,YYY YYYY YYY YY Y "

// printedItem is an item of a template for dates and times, with all that can be known without a value.
type printedItem struct {
	patternItem
	read                func(timeFields) int64
	width               int
	fitsSpan, fractions bool
}

func parsePrintedItems(template string) ([]printedItem, error) {
	parsed, err := parsePattern(template, timeKeywords, true)
	if err != nil {
		return nil, err
	}
	items := make([]printedItem, len(parsed))
	for i, item := range parsed {
		if item.key == "TZM" {
			item.fill, item.ordinal = false, ""
		}
		if items[i].patternItem = item; item.key != "" {
			items[i].read, items[i].width = keywordNumber(item.key)
			items[i].fitsSpan, items[i].fractions = strings.Contains(spanKeywords, " "+item.key+" "), fractionWidth(item.key) > 0
		}
	}
	return items, nil
}

func timeToChar(env *Env, call *Call, a []types.Value) (types.Value, error) {
	f, infinite := fieldsOf(env, &call.Args[0], a[0])
	if infinite != 0 || a[1].Str() == "" {
		return types.Null, nil
	}
	items, err := prepared(call, a[1].Str(), parsePrintedItems)
	if err != nil {
		return types.Null, err
	}
	out := call.scratch.Text()
	for i := range items {
		switch item := &items[i]; {
		case item.key == "":
			out = append(out, item.written...)
		case f.isSpan && !item.fitsSpan:
			return types.Null, sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid format specification for an interval value").
				WithHint("Intervals are not tied to specific calendar dates.")
		case item.width > 0:
			out = item.appendNumber(out, item.read(f))
		default:
			var zoneName string
			if zone := zoneFor(env, &call.Args[0]); zone != nil && item.key == "TZ" {
				zoneName = datetime.Abbreviation(a[0].Int(), zone)
			}
			out = item.appendWord(out, f, zoneName)
		}
	}
	return call.text(out)
}

func (item *printedItem) appendWord(out []byte, f timeFields, zoneName string) []byte {
	word, padded := f.word(item.key, zoneName)
	if item.key == "OF" && item.fill && word[1] == '0' {
		word = word[:1] + word[2:]
	}
	out = append(out, inCaseOf(item.written, word)...)
	for n := len(word); n < padded && !item.fill && (!item.translated || item.key == "RM"); n++ {
		out = append(out, ' ')
	}
	return out
}

func (item *printedItem) appendNumber(out []byte, n int64) []byte {
	start := len(out)
	switch {
	case item.key == "Y,YYY":
		out = fmt.Appendf(out, "%d,%03d", n/1000, n%1000)
	case item.fill && !item.fractions:
		out = strconv.AppendInt(out, n, 10)
	case n >= 0:
		out = appendPadded(out, n, item.width)
	case item.key == "DD" || item.fractions:
		out = appendPadded(append(out, '-'), -n, item.width-1)
	default:
		out = appendPadded(append(out, '-'), -n, item.width)
	}
	if item.ordinal != "" {
		out = append(out, inCaseOf(item.ordinal, ordinalSuffix(string(out[start:])))...)
	}
	return out
}

// appendPadded appends a number that is not negative, with zeros before it up to a width.
func appendPadded(out []byte, n int64, width int) []byte {
	switch {
	case width == 2 && n < 100:
		return append(out, byte('0'+n/10), byte('0'+n%10))
	case width > 2:
		return appendPadded(appendPadded(out, n/100, width-2), n%100, 2)
	}
	return strconv.AppendInt(out, n, 10)
}
