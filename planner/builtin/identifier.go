package builtin

import (
	"strings"
	"unicode/utf8"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func init() {
	define(Scalar, "parse_ident(text) text[]", parseIdent)
	define(Scalar, "parse_ident(text, bool) text[]", parseIdent)
	define(Scalar, "$byte(name, int4) char", pure(byteOfName))
}

// byteOfName subscripts a name, which is an array of 64 bytes that counts from 0.
func byteOfName(args []types.Value) (types.Value, error) {
	name, i := args[0].Str(), args[1].Int()
	if i < 0 || i >= int64(types.Of(types.Name).Size()) {
		return types.Null, nil
	}
	if i >= int64(len(name)) {
		return types.NewByte(0), nil
	}
	return types.NewByte(name[i]), nil
}

// cutName returns the quoted or bare identifier that s starts with, or "", and what follows the space after it.
func cutName(s string) (name, rest string) {
	s, end := withoutLeadingSpace(s), 0
	if strings.HasPrefix(s, `"`) {
		// A quote ends the name unless another follows it.
		for end = 1; end < len(s) && (s[end] != '"' || strings.HasPrefix(s[end:], `""`)); end++ {
			if s[end] == '"' {
				end++
			}
		}
		if end >= len(s) {
			return "", s
		}
		return strings.ReplaceAll(s[1:end], `""`, `"`), withoutLeadingSpace(s[end+1:])
	}
	for end < len(s) && (isLetter(s[end]) || s[end] == '_' || s[end] >= utf8.RuneSelf || end > 0 && (isDigit(s[end]) || s[end] == '$')) {
		end++
	}
	return (&Call{ASCII: true}).recase(s[:end], strings.ToLower), withoutLeadingSpace(s[end:])
}

// parseIdent splits a qualified name. Unless it is strict, other text may follow.
func parseIdent(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	strict, rest := len(args) == 1 || args[1].Bool(), args[0].Str()
	names := call.scratch.Values()
	for {
		name, after := cutName(rest)
		if name == "" {
			break
		}
		var dotted bool
		names = append(names, types.NewString(name))
		if rest, dotted = strings.CutPrefix(after, "."); dotted {
			continue
		}
		if rest == "" || !strict {
			return call.scratch.List(names), nil
		}
		break
	}
	return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, `string is not a valid identifier: "%s"`, args[0].Str())
}
