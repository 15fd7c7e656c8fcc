package types

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types/datetime"
	"acidgate/sql/types/jsontree"
)

// maxNameBytes is the length to which a name is cut.
const maxNameBytes = 63

// LoadZone returns the zone that a value of the TimeZone setting means.
func LoadZone(name string) (*time.Location, error) { return datetime.LoadZone(name) }

// ParseText reads a value's text form, and applies t's modifiers as an
// assignment does. A numeric without Precision keeps the digits typed.
func ParseText(t Type, text string, zone *time.Location) (Value, error) {
	if err := CheckEncoding(text); err != nil {
		return Null, err
	}
	return parseText(t, text, zone)
}

// CheckEncoding returns 22021 if text is not UTF-8, or holds a NUL.
func CheckEncoding(text string) error {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			break
		}
		text = text[size:]
	}
	size := 1
	for lead := text[0]; lead >= 0xC0 && lead < 0xF8 && lead<<size >= 0x80; {
		size++
	}
	return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": %s`,
		fmt.Sprintf("% #x", text[:min(size, len(text))]))
}

func parseText(t Type, text string, zone *time.Location) (Value, error) {
	return (*Scratch)(nil).parseText(&t, text, zone)
}

func (s *Scratch) parseText(t *Type, text string, zone *time.Location) (Value, error) {
	switch t.Kind {
	case Bool:
		return parseBool(text)
	case Int1, Int2, Int4, Int8:
		return intValue(parseInt(t.Kind, text))
	case Float4, Float8:
		return parseFloat(t.Kind, text)
	case Numeric:
		return parseNumeric(*t, text, false)
	case Bytea:
		return parseBytea(s, text)
	case Date, Time, Timestamp, TimestampTZ:
		return t.parseMoment(text, datetime.Clock{Zone: zone})
	case Interval:
		span, err := datetime.ParseInterval(text, datetime.Fields(t.Length))
		return t.intervalValue(span), err
	case UUID:
		return parseUUID(text)
	case JSON:
		return NewString(text), jsontree.Check(text)
	case JSONB:
		canonical, err := jsontree.AppendCanonical(s.Text(), text)
		return s.String(canonical), err
	case OID, XID:
		return parseOID(t.Kind, text)
	case RegClass, RegType, RegProc, RegNamespace, RegRole:
		return NewReference(0, text), nil
	case Byte:
		return parseByte(text), nil
	case Void:
		return NewString(""), nil
	case NodeTree, ACLItem:
		return Null, sqlerr.Unsupported("reading a value of type %s", t.Name())
	case Array:
		if t.Vector {
			return parseVector(*t, text)
		}
		return parseArray(s, *t, text, zone)
	case Map:
		return parseObject(*t, text, zone)
	case Struct:
		if strings.HasPrefix(trimSpace(text), "{") {
			return parseObject(*t, text, zone)
		}
		return parseRecord(*t, text, zone)
	}
	return t.stringValue(text, false)
}

func intValue(i int64, err error) (Value, error) {
	if err != nil {
		return Null, err
	}
	return NewInt(i), nil
}

// postgresEpoch is 2000-01-01, from which PostgreSQL counts, in days since 1970.
const postgresEpoch = 10957

// timeValue rounds a time or a timestamp to t's precision.
func (t *Type) timeValue(micros int64, err error) (Value, error) {
	if err != nil || !t.Declared || !datetime.Finite(micros) {
		return intValue(micros, err)
	}
	// Halves round away from PostgreSQL's epoch.
	origin := postgresEpoch * datetime.Day
	if t.Kind == Time {
		origin = 0
	}
	return NewInt(origin + datetime.RoundMicros(micros-origin, int(t.Precision))), nil
}

func (t *Type) intervalValue(s Span) Value {
	if s = s.Restrict(datetime.Fields(t.Length)); t.Declared && t.Precision >= 0 {
		s.Micros = datetime.RoundMicros(s.Micros, int(t.Precision))
	}
	return NewInterval(s)
}

// stringValue applies t's length. Only an explicit cast may cut more than spaces.
func (t *Type) stringValue(s string, explicit bool) (Value, error) {
	if t.Kind == Name && len(s) > maxNameBytes {
		end := maxNameBytes
		for end > 0 && !utf8.RuneStart(s[end]) {
			end--
		}
		s = s[:end]
	}
	if t.Length > 0 && len(s) > int(t.Length) {
		count := t.Length
		for end := range s {
			if count--; count >= 0 {
				continue
			}
			if !explicit && strings.TrimLeft(s[end:], " ") != "" {
				return Null, sqlerr.New(sqlerr.StringDataRightTruncation, "value too long for type %s", t.String())
			}
			s = s[:end]
			break
		}
	}
	if t.Kind == Char {
		return t.charValue(s)
	}
	return NewString(s), nil
}

func isSpace(c byte) bool { return c == ' ' || c-'\t' < 5 }

// trimSpace trims ASCII white space only.
func trimSpace(s string) string {
	for s != "" && isSpace(s[0]) {
		s = s[1:]
	}
	for s != "" && isSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func badText(k Kind, text string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, kinds[k].name, text)
}

var boolWords = [...]struct {
	word  string
	least int
	value bool
}{
	{"true", 1, true}, {"false", 1, false}, {"yes", 1, true}, {"no", 1, false},
	{"on", 2, true}, {"off", 2, false}, {"1", 1, true}, {"0", 1, false},
}

func parseBool(text string) (Value, error) {
	s := trimSpace(text)
	for _, b := range boolWords {
		if len(s) >= b.least && len(s) <= len(b.word) && strings.EqualFold(s, b.word[:len(s)]) {
			return NewBool(b.value), nil
		}
	}
	return Null, badText(Bool, text)
}

// maxInt returns the largest value of an integer kind.
func maxInt(k Kind) int64 { return math.MaxInt64 >> (64 - 8<<(k-Int1)) }

func parseInt(k Kind, text string) (int64, error) {
	negative, s := cutSign(trimSpace(text))
	limit, n := uint64(maxInt(k)), uint64(0)
	if negative {
		limit++
	}
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 {
			return 0, badText(k, text)
		}
		overflows := n > math.MaxInt64/10
		if n = n*10 + uint64(digit); overflows || n > limit {
			return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, kinds[k].name)
		}
	}
	if s == "" {
		return 0, badText(k, text)
	}
	if negative {
		n = -n
	}
	return int64(n), nil
}

func parseFloat(k Kind, text string) (Value, error) {
	s := trimSpace(text)
	if _, unsigned := cutSign(s); strings.EqualFold(unsigned, "nan") {
		return NewFloat(math.Float64frombits(0x7FF8 << 48)), nil
	}
	f, err := strconv.ParseFloat(s, 8*int(kinds[k].size))
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.IndexByte(s, '_') >= 0 {
		return Null, badText(k, text)
	}
	if err != nil || f == 0 && underflows(s) {
		return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, s, kinds[k].name)
	}
	return NewFloat(f), nil
}

// underflows reports whether a number that was read as 0 has another digit.
func underflows(s string) bool {
	s = strings.TrimLeft(s, "+-0.")
	return s != "" && s[0]-'0' < 10
}

func parseBytea(scratch *Scratch, text string) (Value, error) {
	if digits, isHex := strings.CutPrefix(text, `\x`); isHex {
		return scratch.ParseHex(digits)
	}
	if !strings.Contains(text, `\`) {
		return NewString(text), nil
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch rest := text[i+1:]; {
		case c != '\\':
		case strings.HasPrefix(rest, `\`):
			i++
		case len(rest) >= 3 && rest[0]-'0' < 4 && rest[1]-'0' < 8 && rest[2]-'0' < 8:
			c, i = (rest[0]-'0')<<6|(rest[1]-'0')<<3|(rest[2]-'0'), i+3
		default:
			return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
		out = append(out, c)
	}
	return NewString(alias(out)), nil
}

func hexDigit(c byte) (value byte, ok bool) {
	if c-'0' < 10 {
		return c - '0', true
	}
	return c | 0x20 - 'a' + 10, c|0x20-'a' < 6
}

// ParseHex reads a bytea from pairs of hexadecimal digits, between which there may be white space.
func (s *Scratch) ParseHex(text string) (Value, error) {
	out, err := hex.AppendDecode(s.Text(), unsafe.Slice(unsafe.StringData(text), len(text)))
	if err == nil {
		return s.String(out), nil
	}
	// The text has white space between its bytes, or a fault to name.
	out = out[:0]
	high, half := byte(0), false
	for _, r := range text {
		digit, ok := hexDigit(byte(r))
		switch {
		case !half && (r == ' ' || r == '\n' || r == '\t' || r == '\r'):
		case !ok || r >= utf8.RuneSelf:
			return Null, sqlerr.New(sqlerr.InvalidParameterValue, `invalid hexadecimal digit: "%c"`, r)
		case half:
			out, half = append(out, high<<4|digit), false
		default:
			high, half = digit, true
		}
	}
	if half {
		return Null, sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
	}
	return s.String(out), nil
}

func parseUUID(text string) (Value, error) {
	s := text
	if len(s) > 2 && s[0] == '{' && s[len(s)-1] == '}' {
		s = s[1 : len(s)-1]
	}
	var id [16]byte
	for i := range id {
		if i > 0 && i%2 == 0 {
			s = strings.TrimPrefix(s, "-")
		}
		if len(s) < 2 {
			return Null, badText(UUID, text)
		}
		high, highOK := hexDigit(s[0])
		low, lowOK := hexDigit(s[1])
		if !highOK || !lowOK {
			return Null, badText(UUID, text)
		}
		id[i], s = high<<4|low, s[2:]
	}
	if s != "" {
		return Null, badText(UUID, text)
	}
	var buffer [36]byte
	if canonical := appendUUID(buffer[:0], id); string(canonical) != text {
		return NewString(string(canonical)), nil
	}
	return NewString(text), nil
}

// NewUUID returns the uuid with those bytes.
func NewUUID(id [16]byte) Value { return NewString(string(appendUUID(nil, id))) }

func appendUUID(dst []byte, id [16]byte) []byte {
	dst = hex.AppendEncode(dst, id[:4])
	for i := 4; i < 10; i += 2 {
		dst = hex.AppendEncode(append(dst, '-'), id[i:i+2])
	}
	return hex.AppendEncode(append(dst, '-'), id[10:])
}
