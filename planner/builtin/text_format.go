package builtin

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	pg_query "github.com/pganalyze/pg_query_go/v5"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func init() {
	define(Operator, "||(text, anynonarray) text", concatenateCasts)
	define(Operator, "||(anynonarray, text) text", concatenateCasts)
	define(Scalar, "concat(any, any...) text", concatFrom(0)).CalledOnNull = true
	define(Scalar, "concat_ws(text, any, any...) text", concatFrom(1)).CalledOnNull = true
	define(Scalar, "format(text, any...) text", format).CalledOnNull = true
	define(Scalar, "quote_ident(text) text", textEval(quoteIdent))
	for _, t := range []string{"text", "anyelement"} {
		define(Scalar, "quote_literal("+t+") text", quoteNullable)
		define(Scalar, "quote_nullable("+t+") text", quoteNullable).CalledOnNull = true
	}
}

// outputText is the value of an argument as a client would see it.
func outputText(env *Env, call *Call, place int, v types.Value) string {
	return call.scratch.String(call.Args[place].AppendText(call.scratch.Text(), v, env.Zone)).Str()
}

func concatenateCasts(env *Env, call *Call, args []types.Value) (types.Value, error) {
	return call.joined(call.scratch.CastToText(args[0], &call.Args[0], env.Zone), call.scratch.CastToText(args[1], &call.Args[1], env.Zone))
}

// concatFrom joins the arguments from first on. One before them is the separator.
func concatFrom(first int) Eval {
	return func(env *Env, call *Call, args []types.Value) (types.Value, error) {
		if first > 0 && args[0].IsNull() {
			return types.Null, nil
		}
		joined := call.scratch.Text()
		separator := ""
		for i := first; i < len(args) && len(joined) <= maxStringBytes; i++ {
			if args[i].IsNull() {
				continue
			}
			joined = call.Args[i].AppendText(append(joined, separator...), args[i], env.Zone)
			if first > 0 {
				separator = args[0].Str()
			}
		}
		return call.text(joined)
	}
}

// keywordTokens has the names of the grammar's tokens, among which is every keyword, in lower case.
var keywordTokens = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for name := range pg_query.Token_value {
		name = strings.ToLower(name)
		names[name], names[strings.TrimSuffix(name, "_p")] = true, true
	}
	return names
})

func isPlainIdent(s string) bool {
	for i := range len(s) {
		if c := s[i]; c != '_' && (c < 'a' || c > 'z') && (i == 0 || !isDigit(c)) {
			return false
		}
	}
	if !keywordTokens()[s] {
		return s != ""
	}
	scanned, err := pg_query.Scan(s)
	return err == nil && scanned.Tokens[0].KeywordKind <= pg_query.KeywordKind_UNRESERVED_KEYWORD
}

func quoteIdent(s string) string {
	if isPlainIdent(s) {
		return s
	}
	return `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
}

func appendLiteral(out []byte, s string) []byte {
	if strings.Contains(s, `\`) {
		out = append(out, 'E')
	}
	out = append(out, '\'')
	for i := range len(s) {
		if out = append(out, s[i]); s[i] == '\'' || s[i] == '\\' {
			out = append(out, s[i])
		}
	}
	return append(out, '\'')
}

func quoteNullable(env *Env, call *Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return types.NewString("NULL"), nil
	}
	text := call.scratch.CastToText(args[0], &call.Args[0], env.Zone)
	return call.text(appendLiteral(call.scratch.Text(), text))
}

// specifier is what follows % in a format: position, flags, a width or the
// argument that gives it, and the type.
var specifier = regexp.MustCompile(`(?s)^(?:(\d+)\$)?(-*)(?:(\d+)|(\*)(?:(\d+)\$)?)?(.?)`)

// formatter takes the arguments of format in turn, or by position.
type formatter struct {
	env  *Env
	call *Call
	args []types.Value
	last int
}

func format(env *Env, call *Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return types.Null, nil
	}
	f := formatter{env: env, call: call, args: args}
	pieces, err := prepared(call, args[0].Str(), parseFormat)
	if err != nil {
		return types.Null, err
	}
	texts, size := make([]string, 0, 16), 0
	for _, piece := range pieces {
		text := piece.literal
		if piece.specifier != nil {
			if text, err = f.convert(piece.specifier); err != nil {
				return types.Null, err
			}
		}
		if texts, size = append(texts, text), size+len(text); size > maxStringBytes {
			break
		}
	}
	return call.joined(texts...)
}

// formatPiece is text that stands for itself, or the parts of a specifier.
type formatPiece struct {
	literal   string
	specifier []string
}

func parseFormat(rest string) (pieces []formatPiece, _ error) {
	if strings.Count(rest, "%") > maxTemplateParts {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a format string can have at most %d percent signs", maxTemplateParts)
	}
	for {
		before, after, found := strings.Cut(rest, "%")
		if pieces = append(pieces, formatPiece{literal: before}); !found {
			return pieces, nil
		}
		parts := specifier.FindStringSubmatch(after)
		pieces, rest = append(pieces, formatPiece{specifier: parts}), after[len(parts[0]):]
	}
}

func (f *formatter) next(position string) (text string, null bool, err error) {
	if f.last++; position != "" {
		if f.last, err = formatNumber(position); err != nil {
			return "", false, err
		}
	}
	switch {
	case f.last == 0:
		return "", false, sqlerr.New(sqlerr.InvalidParameterValue, "format specifies argument 0, but arguments are numbered from 1")
	case f.last >= len(f.args):
		return "", false, sqlerr.New(sqlerr.InvalidParameterValue, "too few arguments for format()")
	case f.args[f.last].IsNull():
		return "", true, nil
	}
	return outputText(f.env, f.call, f.last, f.args[f.last]), false, nil
}

func formatNumber(text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	v, err := types.ParseText(types.Of(types.Int4), text, nil)
	return int(v.Int()), err
}

func (f *formatter) convert(parts []string) (string, error) {
	position, flags, widthText, star, widthPosition, kind := parts[1], parts[2], parts[3], parts[4], parts[5], parts[6]
	const hint = `For a single "%" use "%%".`
	switch {
	case parts[0] == "%":
		return "%", nil
	case kind == "":
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "unterminated format() type specifier").WithHint("%s", hint)
	case !strings.Contains("sIL", kind):
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized format() type specifier %s", strconv.Quote(kind)).WithHint("%s", hint)
	}
	var err error
	if star != "" {
		if widthText, _, err = f.next(widthPosition); err != nil {
			return "", err
		}
	}
	width, err := formatNumber(widthText)
	if err != nil {
		return "", err
	}
	text, null, err := f.next(position)
	switch {
	case err != nil:
		return "", err
	case max(width, -width) > maxStringBytes:
		return "", errTooLong
	case kind == "I" && null:
		return "", sqlerr.New(sqlerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	case kind == "I":
		text = quoteIdent(text)
	case kind == "L" && null:
		text = "NULL"
	case kind == "L":
		text = f.call.scratch.String(appendLiteral(f.call.scratch.Text(), text)).Str()
	}
	if width == 0 {
		return text, nil
	}
	padding := strings.Repeat(" ", max(max(width, -width)-int(runeUnit.count(text)), 0))
	if width < 0 || flags != "" {
		return text + padding, nil
	}
	return padding + text, nil
}
