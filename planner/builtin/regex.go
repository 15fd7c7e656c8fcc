package builtin

import (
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
	call  *Call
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
		s.each(0, func(_, _ int) bool {
			count++
			return true
		})
		return newCount(count), nil
	}},
	{Scalar, "regexp_match", "text[]", "flags", 0, func(s search) (types.Value, error) { return s.groups(s.nthMatch(make([]int, 0, usualOffsets))), nil }},
	{SetReturning, "regexp_matches", "text[]", "gflags", 0, search.allGroups},
	{Scalar, "regexp_substr", "text", "start n flags subexpr", 0, func(s search) (types.Value, error) {
		return s.part(s.nthMatch(make([]int, 0, usualOffsets)), s.group), nil
	}},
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

// usualOffsets is room for the offsets of a match and its groups, for most patterns.
const usualOffsets = 12

type compiledRegexp struct {
	*regex.Regexp
	options regex.Options
}

func (c *Call) regexp(pattern string, options regex.Options) (*regex.Regexp, error) {
	last, err := prepared(c, pattern, func(pattern string) (compiledRegexp, error) {
		re, err := regex.Compile(pattern, options)
		return compiledRegexp{re, options}, err
	})
	if last.options != options {
		return regex.Compile(pattern, options)
	}
	return last.Regexp, err
}

func matchRegex(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	symbol := call.Func.Name
	re, err := call.regexp(args[1].Str(), regex.Options{Fold: strings.HasSuffix(symbol, "*"), ASCII: call.ASCII})
	if err != nil {
		return types.Null, err
	}
	return types.NewBool(re.Match(call.padded(args[0].Str())) != (symbol[0] == '!')), nil
}

func newSearch(call *Call, params []string, args []types.Value) (s search, err error) {
	s = search{text: args[0].Str(), start: 1, nth: 1, call: call}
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
	s.re, err = call.regexp(args[1].Str(), options)
	return s, err
}

// each gives the byte offsets of the nth match, or of each if n is 0, until told to stop.
func (s search) each(n int64, yield func(start, end int) (more bool)) {
	if s.start > 1 && s.start-1 > runeUnit.count(s.text) {
		return
	}
	var m regex.Matches
	m.Begin(s.re, s.text, runeUnit.offset(s.text, s.start-1))
	for count := int64(1); m.Next(); count++ {
		if count >= n && (!yield(m.Start, m.End) || n > 0) {
			return
		}
	}
}

// nthMatch returns the offsets of the match and of its groups, or nil if there is none.
func (s search) nthMatch(room []int) (offsets []int) {
	s.each(s.nth, func(start, end int) bool {
		offsets = s.re.Split(room, s.text, start, end)
		return false
	})
	return offsets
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

func (s search) substring() (types.Value, error) {
	return s.part(s.nthMatch(make([]int, 0, usualOffsets)), 1), nil
}

func (s search) groups(match []int) types.Value {
	if match == nil {
		return types.Null
	}
	groups := s.call.scratch.NewList(max(s.re.Groups, 1)).List()
	for i := range groups {
		groups[i] = s.part(match, int64(i+1))
	}
	return types.NewList(groups)
}

func (s search) allGroups() (types.Value, error) {
	var rows []types.Value
	s.each(s.nth, func(start, end int) bool {
		rows = append(rows, s.groups(s.re.Split(make([]int, 0, usualOffsets), s.text, start, end)))
		return len(rows) <= maxListLength
	})
	return boundedList(rows)
}

func (s search) position() (types.Value, error) {
	from, to, ok := span(s.nthMatch(make([]int, 0, usualOffsets)), s.group)
	if !ok {
		return types.NewInt(0), nil
	}
	if s.atEnd {
		from = to
	}
	return types.NewInt(runeUnit.count(s.text[:from]) + 1), nil
}

func (s search) replace() (types.Value, error) {
	out, copied := s.call.scratch.Text(), 0
	s.each(s.nth, func(start, end int) bool {
		out, copied = s.appendReplacement(append(out, s.text[copied:start]...), start, end), end
		return len(out) <= maxStringBytes
	})
	return s.call.text(append(out, s.text[copied:]...))
}

func (s search) appendReplacement(out []byte, start, end int) []byte {
	groups := make([]int, 0, usualOffsets)
	for rest := s.replacement; rest != "" && len(out) <= maxStringBytes; rest = rest[1:] {
		switch {
		case rest[0] != '\\' || len(rest) == 1 || strings.IndexByte(`\&123456789`, rest[1]) < 0:
			out = append(out, rest[0])
			continue
		case rest[1] == '\\':
			out = append(out, '\\')
		case rest[1] == '&':
			out = append(out, s.text[start:end]...)
		case s.re.Groups > 0:
			if len(groups) == 0 {
				groups = s.re.Split(groups, s.text, start, end)
			}
			out = append(out, s.part(groups, int64(rest[1]-'0')).Str()...)
		}
		rest = rest[1:]
	}
	return out
}

func (s search) split() (types.Value, error) {
	pieces := splitter{text: s.text, parts: s.call.scratch.Values()}
	s.each(0, pieces.cut)
	return s.call.list(pieces.all())
}

// splitter cuts a text at matches. It ignores an empty match at either end or right after another match.
type splitter struct {
	text  string
	from  int
	parts []types.Value
}

func (s *splitter) cut(start, end int) (more bool) {
	if start < len(s.text) && end > s.from {
		s.parts, s.from = append(s.parts, types.NewString(s.text[s.from:start])), end
	}
	return len(s.parts) <= maxListLength
}

func (s *splitter) all() []types.Value { return append(s.parts, types.NewString(s.text[s.from:])) }

// similarSubstring is SUBSTRING(text SIMILAR pattern ESCAPE c).
func similarSubstring(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	translated, err := prepared(call, args[1].Str()+"\x00"+args[2].Str(), func(string) (types.Value, error) { return similarToRegex(nil, new(Call), args[1:]) })
	if err != nil {
		return types.Null, err
	}
	s, err := newSearch(call, nil, []types.Value{args[0], translated})
	if err != nil {
		return types.Null, err
	}
	return s.substring()
}
