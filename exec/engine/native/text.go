package native

import (
	"strings"

	"acidgate/sql/types"
)

func init() {
	for _, t := range []string{"text", "bpchar"} {
		spell(typed("length($1)"), "length("+t+")", "char_length("+t+")", "character_length("+t+")")
	}
	for _, t := range []string{"text", "bpchar", "name"} {
		spell(like("", false), "~~("+t+",text)")
		spell(like("NOT ", false), "!~~("+t+",text)")
		spell(like("", true), "~~*("+t+",text)")
		spell(like("NOT ", true), "!~~*("+t+",text)")
	}
	spell(typed("strlen($1)"), "octet_length(text)")
	spell(typed("octet_length($1)"), "octet_length(bytea)", "length(bytea)")
	spell(template("($1 || $2)"), "||(text,text)", "||(bytea,bytea)")
	// DuckDB has a capital for ß, and PostgreSQL leaves it as it is.
	spell(template("(CASE WHEN contains($1, chr(223)) THEN list_aggregate(list_transform(string_split($1, chr(223)), lambda part: upper(part)), 'string_agg', chr(223))"+
		" ELSE upper($1) END)"), "upper(text)")
	spell(template("lower($1)"), "lower(text)")
	spell(template("md5($1)"), "md5(text)", "md5(bytea)")
	spell(template("replace($1, $2, $3)"), "replace(text,text,text)")
	spell(template("starts_with($1, $2)"), "starts_with(text,text)", "^@(text,text)")
	spell(typed("strpos($1, $2)"), "strpos(text,text)", "instr(text,text)", "position(text,text)")
	spell(template("left($1, $2)"), "left(text,int4)")
	spell(substring, "substring(text,int4)", "substring(text,int4,int4)", "substr(text,int4)", "substr(text,int4,int4)")
	spell(concatenate, "||(text,anynonarray)", "||(anynonarray,text)")
}

func concatenate(s site) string {
	sqls := s.sqls()
	for i, t := range s.Args {
		if t.IsInteger() {
			sqls[i] = castTo(sqls[i], s.Result)
		} else if t.Kind != types.Text {
			return ""
		}
	}
	return "(" + sqls[0] + " || " + sqls[1] + ")"
}

// substring needs constants, since DuckDB counts a negative start from the end
// and a negative length backwards.
func substring(s site) string {
	for _, o := range s.operands[1:] {
		if n, ok := o.constant(); !ok || n.Int() < 1 {
			return ""
		}
	}
	return "substring(" + strings.Join(s.sqls(), ", ") + ")"
}

// like needs a constant pattern. One without escapes is written without ESCAPE,
// so that DuckDB turns it into a search for prefixes and substrings.
func like(not string, fold bool) speller {
	return func(s site) string {
		v, ok := s.operands[1].constant()
		pattern, subject := v.Str(), s.operands[0].SQL
		if !ok || strings.Contains(pattern, `\`) || !likeIsQuick(pattern) {
			return ""
		}
		if t := s.Args[0]; t.Kind == types.Char && t.Length > 0 && seesPadding(pattern) {
			return ""
		}
		if fold {
			subject, pattern = "lower("+subject+")", strings.ToLower(pattern)
		}
		return "(" + subject + " " + not + "LIKE " + quote(pattern) + ")"
	}
}

// likeIsQuick is false for a pattern on which DuckDB could backtrack for longer
// than anyone would wait, and not notice a cancel.
func likeIsQuick(pattern string) bool {
	return !strings.Contains(pattern, "_") || strings.Count(pattern, "%") <= 2
}

// seesPadding reports whether trailing spaces could change what a pattern
// matches. They cannot if it ends in % after a character that is no space.
func seesPadding(pattern string) bool {
	fixed := strings.TrimRight(pattern, "%")
	return fixed == pattern || strings.HasSuffix(fixed, " ") || strings.HasSuffix(fixed, "_")
}
