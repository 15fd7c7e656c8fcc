package builtin

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/charmap"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func init() {
	for name, newHash := range map[string]func() hash.Hash{
		"sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	} {
		define(Scalar, name+"(bytea) bytea", textEval(func(s string) string { return string(digest(newHash(), s)) }))
	}
	md5Hex := textEval(func(s string) string { return hex.EncodeToString(digest(md5.New(), s)) })
	define(Scalar, "md5(text) text", md5Hex)
	define(Scalar, "md5(bytea) text", md5Hex)
	define(Scalar, "length(bytea) int4", octetLength)
	define(Scalar, "encode(bytea, text) text", encode)
	define(Scalar, "decode(text, text) bytea", decode)
	define(Scalar, "convert_from(bytea, name) text", convert(true))
	define(Scalar, "convert_to(text, name) bytea", convert(false))
	define(Scalar, "btrim(bytea, bytea) bytea", trimBytes(true, true))
	define(Scalar, "ltrim(bytea, bytea) bytea", trimBytes(true, false))
	define(Scalar, "rtrim(bytea, bytea) bytea", trimBytes(false, true))
	define(Scalar, "get_byte(bytea, int4) int4", accessBits(8))
	define(Scalar, "set_byte(bytea, int4, int4) bytea", accessBits(8))
	define(Scalar, "get_bit(bytea, int8) int4", accessBits(1))
	define(Scalar, "set_bit(bytea, int8, int4) bytea", accessBits(1))
}

func digest(h hash.Hash, s string) []byte {
	h.Write([]byte(s))
	return h.Sum(nil)
}

func unknownFormat(name string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized encoding: %q", name)
}

func encode(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	data, out := unsafe.Slice(unsafe.StringData(args[0].Str()), len(args[0].Str())), call.scratch.Text()
	switch strings.ToLower(args[1].Str()) {
	case "hex":
		out = hex.AppendEncode(out, data)
	case "base64":
		const bytesPerLine = 57
		for line := range slices.Chunk(data, bytesPerLine) {
			if out = base64.StdEncoding.AppendEncode(out, line); len(line) == bytesPerLine {
				out = append(out, '\n')
			}
		}
	case "escape":
		for _, b := range data {
			switch {
			case b == 0 || b >= utf8.RuneSelf:
				out = fmt.Appendf(out, `\%03o`, b)
			case b == '\\':
				out = append(out, b, b)
			default:
				out = append(out, b)
			}
		}
	default:
		return types.Null, unknownFormat(args[1].Str())
	}
	return call.text(out)
}

func decode(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	text, bytea := args[0].Str(), types.Of(types.Bytea)
	switch strings.ToLower(args[1].Str()) {
	case "hex":
		return call.scratch.ParseHex(text)
	case "base64":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, "invalid base64 sequence: %w", err)
		}
		return types.NewString(string(data)), nil
	case "escape":
		if strings.HasPrefix(text, `\x`) {
			return types.Null, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
		return types.ParseText(bytea, text, nil)
	}
	return types.Null, unknownFormat(args[1].Str())
}

// charsets are the encodings that convert_from and convert_to know. UTF-8 has no table.
var charsets = map[string]*charmap.Charmap{
	"utf8": nil, "unicode": nil, "latin1": charmap.ISO8859_1, "iso88591": charmap.ISO8859_1,
	"latin2": charmap.ISO8859_2, "latin9": charmap.ISO8859_15,
	"win1250": charmap.Windows1250, "win1251": charmap.Windows1251, "win1252": charmap.Windows1252,
}

func findCharset(name string) (*charmap.Charmap, error) {
	charset, known := charsets[strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))]
	if !known {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid or unsupported encoding name %q", name)
	}
	return charset, nil
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func convert(toText bool) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		s, name := args[0].Str(), args[1].Str()
		charset, err := prepared(call, name, findCharset)
		translatable := true
		switch {
		case err != nil:
			return types.Null, err
		case strings.Contains(s, "\x00") || charset == nil && !utf8.ValidString(s):
			return types.Null, sqlerr.New(sqlerr.CharacterNotInRepertoire, "invalid byte sequence for encoding %q", name)
		case isASCII(s):
		case charset != nil && toText:
			decoded, err := charset.NewDecoder().String(s)
			s, translatable = decoded, err == nil && !strings.ContainsRune(decoded, utf8.RuneError)
		case charset != nil:
			encoded, err := charset.NewEncoder().String(s)
			s, translatable = encoded, err == nil
		}
		if !translatable {
			return types.Null, sqlerr.New(sqlerr.UntranslatableCharacter, "a character has no equivalent between encodings %q and \"UTF8\"", name)
		}
		return types.NewString(s), nil
	}
}

func trimBytes(left, right bool) Eval {
	return total(func(args []types.Value) types.Value {
		s, set := args[0].Str(), args[1].Str()
		for left && s != "" && strings.IndexByte(set, s[0]) >= 0 {
			s = s[1:]
		}
		for right && s != "" && strings.IndexByte(set, s[len(s)-1]) >= 0 {
			s = s[:len(s)-1]
		}
		return types.NewString(s)
	})
}

// accessBits reads a bit or a byte, or with a third argument replaces it.
func accessBits(width int64) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		s, index := args[0].Str(), args[1].Int()
		if count := int64(len(s)) * 8 / width; index < 0 || index >= count {
			return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "index %d out of valid range, 0..%d", index, count-1)
		}
		at, shift, mask := index*width/8, index*width%8, byte(int(1)<<width-1)
		if len(args) == 2 {
			return types.NewInt(int64(s[at] >> shift & mask)), nil
		}
		if width == 1 && args[2].Int()&^1 != 0 {
			return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, "new bit must be 0 or 1")
		}
		data := append(call.scratch.Text(), s...)
		data[at] = data[at]&^(mask<<shift) | byte(args[2].Int())<<shift
		return call.scratch.String(data), nil
	}
}
