package builtin

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

var errNegativeLength = sqlerr.New(sqlerr.SubstringError, "negative substring length not allowed")

func init() {
	characters := total(func(a []types.Value) types.Value { return newCount(utf8.RuneCountInString(a[0].Str())) })
	for _, name := range []string{"length", "char_length", "character_length"} {
		define(Scalar, name+"(text) int4", characters)
		define(Scalar, name+"(bpchar) int4", characters).Adjust = func(call *Call, _ []types.Type) error {
			call.Args[0].Spaces = types.SpacesDropped
			return nil
		}
	}
	for name, f := range map[string]func(string) string{"upper": strings.ToUpper, "lower": strings.ToLower} {
		define(Scalar, name+"(text) text", func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
			return types.NewString(call.recase(args[0].Str(), f)), nil
		}).Classifies = true
	}
	define(Scalar, "initcap(text) text", initcap).Classifies = true
	define(Scalar, "reverse(text) text", reverse)
	for name, trim := range map[string]func(s, cutset string) string{"btrim": strings.Trim, "ltrim": strings.TrimLeft, "rtrim": strings.TrimRight} {
		define(Scalar, name+"(text) text", textEval(func(s string) string { return trim(s, " ") }))
		define(Scalar, name+"(text, text) text", total(func(a []types.Value) types.Value { return types.NewString(trim(a[0].Str(), a[1].Str())) }))
	}
	for t, u := range map[string]unit{"text": runeUnit, "bytea": byteUnit} {
		for _, name := range []string{"substr", "substring"} {
			define(Scalar, name+"("+t+", int4) "+t, pure(u.substring))
			define(Scalar, name+"("+t+", int4, int4) "+t, pure(u.substring))
		}
		define(Scalar, "overlay("+t+", "+t+", int4) "+t, u.overlay)
		define(Scalar, "overlay("+t+", "+t+", int4, int4) "+t, u.overlay)
		define(Scalar, "position("+t+", "+t+") int4", total(u.position))
		define(Scalar, "octet_length("+t+") int4", octetLength)
		define(Scalar, "bit_length("+t+") int4", func(_ *Env, call *Call, a []types.Value) (types.Value, error) {
			return call.integer(8*int64(len(a[0].Str())), true)
		})
		define(Operator, "||("+t+", "+t+") "+t, func(_ *Env, call *Call, a []types.Value) (types.Value, error) {
			return call.joined(a[0].Str(), a[1].Str())
		})
	}
	define(Scalar, "octet_length(bpchar) int4", octetLength)
	define(Scalar, "strpos(text, text) int4", total(runeUnit.position))
	for name, left := range map[string]bool{"lpad": true, "rpad": false} {
		define(Scalar, name+"(text, int4) text", pad(left))
		define(Scalar, name+"(text, int4, text) text", pad(left))
	}
	define(Scalar, "left(text, int4) text", total(func(a []types.Value) types.Value {
		s, n := a[0].Str(), a[1].Int()
		if n < 0 {
			n += runeUnit.count(s)
		}
		return types.NewString(s[:runeUnit.offset(s, n)])
	}))
	define(Scalar, "right(text, int4) text", total(func(a []types.Value) types.Value {
		s, skip := a[0].Str(), -a[1].Int()
		if skip <= 0 {
			skip += runeUnit.count(s)
		}
		return types.NewString(s[runeUnit.offset(s, skip):])
	}))
	startsWith := total(func(a []types.Value) types.Value { return types.NewBool(strings.HasPrefix(a[0].Str(), a[1].Str())) })
	define(Scalar, "starts_with(text, text) bool", startsWith)
	define(Operator, "^@(text, text) bool", startsWith)
	define(Scalar, "repeat(text, int4) text", repeat)
	define(Scalar, "replace(text, text, text) text", pure(replace))
	define(Scalar, "translate(text, text, text) text", total(translate))
	define(Scalar, "split_part(text, text, int4) text", pure(splitPart))
	define(Scalar, "chr(int4) text", chr)
	define(Scalar, "ascii(text) int4", total(func(a []types.Value) types.Value {
		for _, r := range a[0].Str() {
			return types.NewInt(int64(r))
		}
		return types.NewInt(0)
	}))
	for _, params := range []string{"(text, text)", "(text, text, text)"} {
		define(Scalar, "string_to_array"+params+" text[]", stringToArray).CalledOnNull = true
		define(SetReturning, "string_to_table"+params+" text", stringToArray).CalledOnNull = true
	}
}

func textEval(f func(string) string) Eval {
	return total(func(a []types.Value) types.Value { return types.NewString(f(a[0].Str())) })
}

// padded returns the first argument with the trailing spaces that a char(n) has.
func (c *Call) padded(s string) string {
	if c.Args[0].Kind != types.Char {
		return s
	}
	out := append(c.scratch.Text(), s...)
	for range c.padding(s) {
		out = append(out, ' ')
	}
	return c.scratch.String(out).Str()
}

// padding counts the spaces that padded adds.
func (c *Call) padding(s string) int {
	if c.Args[0].Kind != types.Char {
		return 0
	}
	return max(int(c.Args[0].Length)-utf8.RuneCountInString(s), 0)
}

func octetLength(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	return newCount(len(args[0].Str()) + call.padding(args[0].Str())), nil
}

// unit is what positions in a string count.
type unit bool

const runeUnit, byteUnit unit = true, false

func (u unit) count(s string) int64 {
	if u == runeUnit {
		return int64(utf8.RuneCountInString(s))
	}
	return int64(len(s))
}

// offset returns how many bytes the first n units of s take.
func (u unit) offset(s string, n int64) int {
	if u == byteUnit {
		return int(min(max(n, 0), int64(len(s))))
	}
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

func (u unit) substring(args []types.Value) (types.Value, error) {
	s, skip := args[0].Str(), args[1].Int()-1
	if len(args) == 3 {
		if args[2].Int() < 0 {
			return types.Null, errNegativeLength
		}
		s = s[:u.offset(s, skip+args[2].Int())]
	}
	return types.NewString(s[u.offset(s, skip):]), nil
}

func (u unit) overlay(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	s, placed, skip := args[0].Str(), args[1].Str(), args[2].Int()-1
	if skip < 0 {
		return types.Null, errNegativeLength
	}
	covered := u.count(placed)
	if len(args) == 4 {
		covered = args[3].Int()
	}
	return call.joined(s[:u.offset(s, skip)], placed, s[u.offset(s, skip+covered):])
}

func (u unit) position(args []types.Value) types.Value {
	before, _, found := strings.Cut(args[0].Str(), args[1].Str())
	if !found {
		return types.NewInt(0)
	}
	return types.NewInt(u.count(before) + 1)
}

// recase changes the case of s with f. If the collation knows only ASCII, f sees each run of that by itself.
func (c *Call) recase(s string, f func(string) string) string {
	if !c.ASCII {
		return f(s)
	}
	out := []byte(s)
	for start := 0; start < len(s); {
		end := start
		for end < len(s) && s[end] < utf8.RuneSelf {
			end++
		}
		copy(out[start:], f(s[start:end]))
		start = end + 1
	}
	return string(out)
}

func initcap(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	out, inWord := call.scratch.Text(), false
	for _, r := range args[0].Str() {
		was := inWord
		switch inWord = r >= utf8.RuneSelf && !call.ASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)); {
		case r < utf8.RuneSelf && isLetter(byte(r)):
			if r, inWord = r|0x20, true; !was {
				r &^= 0x20
			}
		case r < utf8.RuneSelf || call.ASCII:
			inWord = r >= '0' && r <= '9'
		case was:
			r = unicode.ToLower(r)
		default:
			r = unicode.ToUpper(r)
		}
		out = utf8.AppendRune(out, r)
	}
	return call.text(out)
}

func reverse(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	s := args[0].Str()
	out := slices.Grow(call.scratch.Text(), len(s))[:len(s)]
	for i, r := range s {
		if r < utf8.RuneSelf {
			out[len(s)-1-i] = byte(r)
		} else {
			utf8.EncodeRune(out[len(s)-i-utf8.RuneLen(r):], r)
		}
	}
	return call.text(out)
}

func pad(left bool) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		s, width, fill := args[0].Str(), args[1].Int(), " "
		if len(args) == 3 {
			fill = args[2].Str()
		}
		missing, fillCount := width-runeUnit.count(s), runeUnit.count(fill)
		if missing <= 0 || fill == "" {
			return types.NewString(s[:runeUnit.offset(s, width)]), nil
		}
		if missing/fillCount*int64(len(fill)) > int64(maxStringBytes) {
			return types.Null, errTooLong
		}
		before, after := s, ""
		if left {
			before, after = "", s
		}
		out := appendRepeated(append(call.scratch.Text(), before...), fill, int(missing/fillCount))
		return call.scratch.String(append(append(out, fill[:runeUnit.offset(fill, missing%fillCount)]...), after...)), nil
	}
}

func repeat(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	s, n := args[0].Str(), max(args[1].Int(), 0)
	if n*int64(len(s)) > int64(maxStringBytes) {
		return types.Null, errTooLong
	}
	return call.text(appendRepeated(call.scratch.Text(), s, int(n)))
}

func appendRepeated(out []byte, s string, n int) []byte {
	start, size := len(out), n*len(s)
	if size == 0 {
		return out
	}
	for out = append(slices.Grow(out, size), s...); len(out) < start+size; {
		out = append(out, out[start:min(len(out), 2*start+size-len(out))]...)
	}
	return out
}

func replace(args []types.Value) (types.Value, error) {
	s, from, to := args[0].Str(), args[1].Str(), args[2].Str()
	if from == "" {
		return args[0], nil
	}
	if strings.Count(s, from)*(len(to)-len(from)) > maxStringBytes {
		return types.Null, errTooLong
	}
	return types.NewString(strings.ReplaceAll(s, from, to)), nil
}

func translate(args []types.Value) types.Value {
	from, to := []rune(args[1].Str()), []rune(args[2].Str())
	return types.NewString(strings.Map(func(r rune) rune {
		switch i := slices.Index(from, r); {
		case i < 0:
			return r
		case i < len(to):
			return to[i]
		}
		return -1
	}, args[0].Str()))
}

func splitPart(args []types.Value) (types.Value, error) {
	s, separator, n := args[0].Str(), args[1].Str(), args[2].Int()
	switch {
	case n == 0:
		return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, "field position must not be zero")
	case separator == "" && (n == 1 || n == -1):
		return args[0], nil
	case separator == "":
		return types.NewString(""), nil
	case n < 0:
		n += int64(strings.Count(s, separator)) + 2
	}
	for part := range strings.SplitSeq(s, separator) {
		if n--; n == 0 {
			return types.NewString(part), nil
		}
	}
	return types.NewString(""), nil
}

func chr(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	switch n := args[0].Int(); {
	case n < 0:
		return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, "character number must be positive")
	case n == 0:
		return types.Null, sqlerr.New(sqlerr.ProgramLimitExceeded, "null character not permitted")
	case !utf8.ValidRune(rune(n)):
		return types.Null, sqlerr.New(sqlerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", n)
	default:
		return call.text(utf8.AppendRune(call.scratch.Text(), rune(n)))
	}
}

// stringToArray splits into characters at a NULL separator, and not at all at
// an empty one.
func stringToArray(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return types.Null, nil
	}
	s, separator, items := args[0].Str(), args[1].Str(), call.scratch.Values()
	for more := s != ""; more && len(items) <= maxListLength; {
		var part string
		switch {
		case args[1].IsNull():
			size := runeUnit.offset(s, 1)
			part, s, more = s[:size], s[size:], size < len(s)
		case separator == "":
			part, more = s, false
		default:
			part, s, more = strings.Cut(s, separator)
		}
		if len(args) < 3 || args[2].IsNull() || args[2].Str() != part {
			items = append(items, types.NewString(part))
		} else {
			items = append(items, types.Null)
		}
	}
	return call.list(items)
}
