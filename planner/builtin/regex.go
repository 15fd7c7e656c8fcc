package builtin

import (
	"iter"
	"strings"

	"acidgate/planner/builtin/regex"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// search is a call of a regular expression function, with its arguments by name.
type search struct {
	text, replacement string
	re                *regex.Regexp
	global            bool
	// start, nth and group count from 1, and nth and group may be 0 for "all".
	start, nth, group int64
	// atEnd asks for the position after a match.
	atEnd bool
}

// regexFunctions list the parameters after the text and the pattern. Those from
// the position required on may be left out.
var regexFunctions = []struct {
	class         Class
	name, returns string
	params        string
	required      int
	eval          func(search) (types.Value, error)
}{
	{Scalar, "regexp_like", "bool", "flags", 0, func(s search) (types.Value, error) { return types.NewBool(s.re.Match(s.text)), nil }},
	{Scalar, "regexp_count", "int4", "start flags", 0, func(s search) (types.Value, error) {
		count := 0
		for range s.matches(0) {
			count++
		}
		return newCount(count), nil
	}},
	{Scalar, "regexp_match", "text[]", "flags", 0, func(s search) (types.Value, error) { return s.groups(s.nthMatch()), nil }},
	{SetReturning, "regexp_matches", "text[]", "gflags", 0, search.allGroups},
	{Scalar, "regexp_substr", "text", "start n flags subexpr", 0, func(s search) (types.Value, error) { return s.part(s.nthMatch(), s.group), nil }},
	{Scalar, "regexp_instr", "int4", "start n endoption flags subexpr", 0, search.position},
	{Scalar, "regexp_replace", "text", "replacement gflags", 1, search.replace},
	{Scalar, "regexp_replace", "text", "replacement start n0 gflags", 2, search.replace},
	{Scalar, "regexp_split_to_array", "text[]", "flags", 0, search.split},
	{SetReturning, "regexp_split_to_table", "text", "flags", 0, search.split},
	{Scalar, "substring", "text", "", 0, search.substring},
}

func init() {
	for _, f := range regexFunctions {
		params, signature := strings.Fields(f.params), f.name+"(text, text"
		eval := func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
			s, err := newSearch(call, params, args)
			if err != nil {
				return types.Null, err
			}
			return f.eval(s)
		}
		for n := 0; ; n++ {
			if n >= f.required {
				define(f.class, signature+") "+f.returns, eval).Classifies = true
			}
			if n == len(params) {
				break
			}
			if params[n] == "replacement" || strings.HasSuffix(params[n], "flags") {
				signature += ", text"
			} else {
				signature += ", int4"
			}
		}
	}
	define(Scalar, "substring(text, text, text) text", similarSubstring).Classifies = true
	for _, t := range []string{"text", "bpchar", "name"} {
		for _, symbol := range []string{"~", "~*", "!~", "!~*"} {
			define(Operator, symbol+"("+t+", text) bool", matchRegex).Classifies = true
		}
	}
}

func matchRegex(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	symbol := call.Func.Name
	re, err := regex.Compile(args[1].Str(), regex.Options{Fold: strings.HasSuffix(symbol, "*"), ASCII: call.ASCII})
	if err != nil {
		return types.Null, err
	}
	return types.NewBool(re.Match(padded(call.Args[0], args[0].Str())) != (symbol[0] == '!')), nil
}

func newSearch(call *Call, params []string, args []types.Value) (s search, err error) {
	s = search{text: args[0].Str(), start: 1, nth: 1}
	options := regex.Options{ASCII: call.ASCII}
	numbered := false
	for i, v := range args[2:] {
		name, valid := params[i], true
		switch name {
		case "replacement":
			s.replacement = v.Str()
		case "start":
			s.start, valid = v.Int(), v.Int() > 0
		case "n", "n0":
			s.nth, numbered, valid = v.Int(), true, v.Int() > 0 || v.Int() == 0 && name == "n0"
		case "endoption":
			s.atEnd, valid = v.Int() == 1, v.Int()&^1 == 0
		case "subexpr":
			s.group, valid = v.Int(), v.Int() >= 0
		default:
			for _, flag := range v.Str() {
				if flag == 'g' {
					s.global = true
				} else if err := options.Set(flag); err != nil {
					return s, err
				}
			}
			if s.global && name != "gflags" {
				return s, sqlerr.New(sqlerr.InvalidParameterValue, `%s() does not support the "global" option`, call.Func.Name)
			}
		}
		if !valid {
			return s, sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for parameter %q: %d", strings.TrimSuffix(name, "0"), v.Int())
		}
	}
	if s.global && !numbered {
		s.nth = 0
	}
	s.re, err = regex.Compile(args[1].Str(), options)
	return s, err
}

// matches gives the byte offsets of the nth match, or of each if n is 0.
func (s search) matches(n int64) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		if s.start > 1 && s.start-1 > runeUnit.count(s.text) {
			return
		}
		count := int64(0)
		for start, end := range s.re.Spans(s.text, runeUnit.offset(s.text, s.start-1)) {
			if count++; count >= n && (!yield(start, end) || n > 0) {
				return
			}
		}
	}
}

// nthMatch returns the offsets of the match and of its groups, or nil if there is none.
func (s search) nthMatch() []int {
	for start, end := range s.matches(s.nth) {
		return s.re.Split(s.text, start, end)
	}
	return nil
}

// span returns the offsets of a group. A pattern without groups is its own first.
func span(match []int, group int64) (from, to int, ok bool) {
	if len(match) == 2 && group == 1 {
		group = 0
	}
	if 2*group >= int64(len(match)) || match[2*group] < 0 {
		return 0, 0, false
	}
	return match[2*group], match[2*group+1], true
}

func (s search) part(match []int, group int64) types.Value {
	if from, to, ok := span(match, group); ok {
		return types.NewString(s.text[from:to])
	}
	return types.Null
}

func (s search) substring() (types.Value, error) { return s.part(s.nthMatch(), 1), nil }

func (s search) groups(match []int) types.Value {
	if match == nil {
		return types.Null
	}
	groups := make([]types.Value, max(s.re.Groups, 1))
	for i := range groups {
		groups[i] = s.part(match, int64(i+1))
	}
	return types.NewList(groups)
}

func (s search) allGroups() (types.Value, error) {
	var rows []types.Value
	for start, end := range s.matches(s.nth) {
		if rows = append(rows, s.groups(s.re.Split(s.text, start, end))); len(rows) > maxListLength {
			break
		}
	}
	return boundedList(rows)
}

func (s search) position() (types.Value, error) {
	from, to, ok := span(s.nthMatch(), s.group)
	if !ok {
		return types.NewInt(0), nil
	}
	if s.atEnd {
		from = to
	}
	return types.NewInt(runeUnit.count(s.text[:from]) + 1), nil
}

func (s search) replace() (types.Value, error) {
	var out []byte
	copied := 0
	for start, end := range s.matches(s.nth) {
		var groups []int
		out, copied = append(out, s.text[copied:start]...), end
		for rest := s.replacement; rest != ""; rest = rest[1:] {
			switch {
			case len(out) > maxStringBytes:
				return types.Null, errTooLong
			case rest[0] != '\\' || len(rest) == 1 || !strings.Contains(`\&123456789`, rest[1:2]):
				out = append(out, rest[0])
				continue
			case rest[1] == '\\':
				out = append(out, '\\')
			case rest[1] == '&':
				out = append(out, s.text[start:end]...)
			case s.re.Groups > 0:
				if groups == nil {
					groups = s.re.Split(s.text, start, end)
				}
				out = append(out, s.part(groups, int64(rest[1]-'0')).Str()...)
			}
			rest = rest[1:]
		}
	}
	return boundedString(string(out) + s.text[copied:])
}

func (s search) split() (types.Value, error) { return splitAt(s.text, s.matches(0)) }

// splitAt ignores an empty match at either end or right after another match.
func splitAt(text string, matches iter.Seq2[int, int]) (types.Value, error) {
	var parts []types.Value
	from := 0
	for start, end := range matches {
		if len(parts) > maxListLength {
			break
		} else if start < len(text) && end > from {
			parts, from = append(parts, types.NewString(text[from:start])), end
		}
	}
	return boundedList(append(parts, types.NewString(text[from:])))
}

// similarSubstring is SUBSTRING(text SIMILAR pattern ESCAPE c).
func similarSubstring(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	translated, err := similarToRegex(args[1:])
	if err != nil {
		return types.Null, err
	}
	s, err := newSearch(call, nil, []types.Value{args[0], translated})
	if err != nil {
		return types.Null, err
	}
	return s.substring()
}
