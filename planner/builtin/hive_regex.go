package builtin

import (
	"acidgate/planner/builtin/regex"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Hive's patterns are Java's. Go's regexp prefers the same matches, and has nearly the same syntax.

func init() {
	define(Scalar, "regexp_extract(text, text) text", pure(extractGroup))
	define(Scalar, "regexp_extract(text, text, int4) text", pure(extractGroup))
	define(Scalar, "split(text, text) text[]", pure(func(args []types.Value) (types.Value, error) {
		text := args[0].Str()
		re, err := regex.CompileJava(args[1].Str(), text)
		if err != nil {
			return types.Null, err
		}
		pieces := splitter{text: text}
		for _, m := range re.FindAllStringIndex(text, maxListLength+2) {
			pieces.cut(m[0], m[1])
		}
		return boundedList(pieces.all())
	}))
}

// extractGroup gives an empty string where the pattern does not match.
func extractGroup(args []types.Value) (types.Value, error) {
	s, group := search{text: args[0].Str()}, int64(1)
	re, err := regex.CompileJava(args[1].Str(), s.text)
	if err != nil {
		return types.Null, err
	}
	if len(args) == 3 {
		group = args[2].Int()
	}
	match := re.FindStringSubmatchIndex(s.text)
	if match == nil {
		return types.NewString(""), nil
	}
	if group < 0 || group > int64(re.NumSubexp()) {
		return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, "the pattern of regexp_extract has no group %d", group)
	}
	return s.part(match, group), nil
}
