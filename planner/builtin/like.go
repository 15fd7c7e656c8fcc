package builtin

import (
	"strings"
	"unicode/utf8"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func init() {
	for _, t := range []string{"text", "bpchar", "name"} {
		for not, want := range map[string]bool{"": true, "!": false} {
			define(Operator, not+"~~("+t+", text) bool", like(runeUnit, false, want))
			define(Operator, not+"~~*("+t+", text) bool", like(runeUnit, true, want)).Classifies = true
		}
	}
	define(Operator, "~~(bytea, bytea) bool", like(byteUnit, false, true))
	define(Operator, "!~~(bytea, bytea) bool", like(byteUnit, false, false))
	define(Scalar, "like_escape(text, text) text", runeUnit.likeEscape)
	define(Scalar, "like_escape(bytea, bytea) bytea", byteUnit.likeEscape)
	define(Scalar, "similar_to_escape(text) text", similarToRegex)
	define(Scalar, "similar_to_escape(text, text) text", similarToRegex)
}

var errLongEscape = sqlerr.New(sqlerr.InvalidEscapeSequence, "invalid escape string").WithHint("Escape string must be empty or one character.")

func like(u unit, fold, want bool) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		s, pattern := call.padded(args[0].Str()), args[1].Str()
		if fold {
			s = call.recase(s, strings.ToLower)
			pattern, _ = prepared(call, pattern, func(pattern string) (string, error) { return call.recase(pattern, strings.ToLower), nil })
		}
		matched, err := u.matchLike(s, pattern)
		return types.NewBool(matched == want), err
	}
}

// matchLike backtracks only to the last %, which is enough, and never takes
// more steps than the product of the lengths.
func (u unit) matchLike(s, pattern string) (bool, error) {
	var retryText, retryPattern string
	canRetry := false
	for s != "" {
		literal := strings.TrimPrefix(pattern, `\`)
		switch {
		case pattern == `\`:
			return false, sqlerr.New(sqlerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
		case strings.HasPrefix(pattern, "%"):
			if pattern = pattern[1:]; pattern == "" {
				return true, nil
			}
			retryText, retryPattern, canRetry = s, pattern, true
		case strings.HasPrefix(pattern, "_"):
			s, pattern = s[u.offset(s, 1):], pattern[1:]
		case literal != "" && literal[0] == s[0]:
			s, pattern = s[1:], literal[1:]
		case canRetry:
			retryText = retryText[u.offset(retryText, 1):]
			if next := retryPattern; next != "" && next[0] != '_' && next[0] != '\\' {
				// No place can match but one with the pattern's next byte.
				skipped := strings.IndexByte(retryText, next[0])
				if skipped < 0 {
					return false, nil
				}
				retryText = retryText[skipped:]
			}
			s, pattern = retryText, retryPattern
		default:
			return false, nil
		}
	}
	return strings.Trim(pattern, "%") == "", nil
}

// likeEscape rewrites a pattern so that its escape character is the backslash.
func (u unit) likeEscape(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	pattern, escape := args[0].Str(), args[1].Str()
	if u.count(escape) > 1 {
		return types.Null, errLongEscape
	}
	out := call.scratch.Text()
	for escaped := false; pattern != ""; {
		if first := pattern[0]; !escaped && first != '\\' && (escape == "" || first != escape[0]) {
			out, pattern = append(out, first), pattern[1:]
			continue
		}
		c := pattern[:u.offset(pattern, 1)]
		pattern = pattern[len(c):]
		switch {
		case escaped:
			escaped = false
		case c == escape:
			c, escaped = `\`, true
		case c == `\`:
			c = `\\`
		}
		out = append(out, c...)
	}
	return call.scratch.String(out), nil
}

// similarOutside says what the characters of a pattern of SIMILAR TO become outside brackets.
var similarOutside = [256]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}

// similarToRegex turns a pattern of SIMILAR TO into a regular expression. The
// part between two escaped double quotes becomes its one group.
func similarToRegex(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	escape := `\`
	if len(args) == 2 {
		escape = args[1].Str()
	}
	escapeRune, size := utf8.DecodeRuneInString(escape)
	if escape == "" {
		escapeRune = -1
	} else if size < len(escape) {
		return types.Null, errLongEscape
	}
	separators := []string{"){1,1}?(", "){1,1}(?:"}
	out, escaped, depth, classStart := append(call.scratch.Text(), "^(?:"...), false, 0, 0
	pattern := args[0].Str()
	for i, r := range pattern {
		if r < utf8.RuneSelf && !escaped && similarOutside[r] == "" && r != '[' && r != ']' && r != escapeRune {
			out = append(out, byte(r))
			continue
		}
		c := pattern[i : i+utf8.RuneLen(r)]
		switch {
		case escaped && c == `"` && depth == 0:
			if len(separators) == 0 {
				return types.Null, sqlerr.New(sqlerr.InvalidUseOfEscapeCharacter, "SQL regular expression may not contain more than two escape-double-quote separators")
			}
			c, separators, escaped = separators[0], separators[1:], false
		case escaped:
			out, escaped = append(out, '\\'), false
		case r == escapeRune:
			c, escaped = "", true
		case c == "[":
			if depth++; depth == 1 {
				classStart = len(out) + 1
			}
		case depth > 0 && c == "]" && strings.TrimPrefix(string(out[classStart:]), "^") != "":
			depth--
		case similarOutside[c[0]] != "" && (depth == 0 || c == `\`):
			c = similarOutside[c[0]]
		}
		out = append(out, c...)
	}
	return call.text(append(out, ")$"...))
}
