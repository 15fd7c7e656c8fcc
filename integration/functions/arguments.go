package functions

import (
	"slices"
	"strings"

	"acidgate/planner/builtin"
	"acidgate/sql/types"
)

// column is a type, and the value in row i. In SQL its name starts with c_.
type column struct{ typeName, value string }

const (
	document = `'{"id": ' || i || ', "os": "os' || i % 7 || '", "n": ' || i % 100 || ', "geo": {"cc": "c' || i % 50 || '"}}'`
	jsonList = `'[' || i || ', "os' || i % 7 || '", null, {"n": ' || i % 100 || '}]'`
	url      = `'https://shop' || i % 37 || '.example/p/' || i * 31 % 50021 || '?ref=' || left(md5(i::text), 8)`
	moment   = `timestamp '2026-01-01' + i * interval '13.25 seconds'`
	earlier  = `timestamp '1995-01-01' + i * 7919 % 1000003 * interval '17 minutes'`
)

var columns = map[string]column{
	"bool": {"bool", "i % 3 > 0"}, "bool2": {"bool", "i % 7 > 2"},
	"int2": {"int2", "1 + i * 7 % 179"}, "int22": {"int2", "1 + i * 11 % 29"},
	"int4": {"int4", "1 + i * 7919 % 30011"}, "int42": {"int4", "1 + i * 13 % 997"},
	"int8": {"int8", "1 + i * 104729 % 32003"}, "int82": {"int8", "1 + i * 17 % 1009"},
	"float4": {"float4", "(1 + i * 13 % 9973)::float8 / 9975"}, "float42": {"float4", "1 + (i * 7 % 1009)::float8 / 8"},
	"float8": {"float8", "(1 + i * 31 % 99991)::float8 / 99993"}, "float82": {"float8", "1 + (i * 17 % 10007)::float8 / 77"},
	"numeric": {"numeric(12,2)", "(1 + i * 7919 % 3000017) * 0.01"}, "numeric2": {"numeric(6,4)", "1.0001 + i * 37 % 30011 * 0.0001"},
	"text": {"text", url}, "text2": {"text", "'Item ' || i * 7919 % 100003"},
	"varchar": {"varchar(60)", url}, "bpchar": {"char(14)", "'Item ' || i * 31 % 50021"}, "bpchar2": {"char(14)", "'Item ' || i * 7919 % 100003"},
	"bytea": {"bytea", "decode(md5(i::text), 'hex')"}, "bytea2": {"bytea", "convert_to('Item ' || i % 1009, 'UTF8')"},
	"date": {"date", "date '2020-01-01' + (i % 2003)::int4"}, "date2": {"date", earlier},
	"time": {"time", moment}, "time2": {"time", earlier},
	"timestamp": {"timestamp", moment}, "timestamp2": {"timestamp", earlier},
	"timestamptz": {"timestamptz", moment}, "timestamptz2": {"timestamptz", earlier},
	"uuid": {"uuid", "md5(i::text)"}, "uuid2": {"uuid", "md5((-i)::text)"},
	"json": {"json", document}, "jsonb": {"jsonb", document}, "jsonb2": {"jsonb", strings.Replace(document, "% 7", "% 3", 1)},
	"json_list": {"json", jsonList}, "jsonb_list": {"jsonb", jsonList},
	"jsonb_number": {"jsonb", "(i % 30011)::text"}, "jsonb_bool": {"jsonb", "(i % 3 > 0)::text"},
	"texts": {"text[]", "ARRAY['t' || i % 11, 'u' || i % 13, 'tag ' || i % 1009, 'v']"}, "texts2": {"text[]", "ARRAY['t' || i % 3, 'v']"},
	"int4s": {"int4[]", "ARRAY[i % 11, i % 1009, i]"}, "int8s": {"int8[]", "ARRAY[i % 11, i % 1009, i]"},
	"digits": {"text[]", "ARRAY[i % 11, i % 1009, i]"}, "tag": {"text", "'t' || i % 5"},
	"hex": {"text", "md5(i::text)"}, "identifier": {"text", "'shop' || i % 37 || '.t' || i"}, "pattern": {"text", "'%shop#_' || i % 37 || '%'"},
	"text_of_interval": {"text", "i % 400 || ' days ' || i % 24 || ':' || i % 60"},
}

// values has, for each type of a parameter, the first argument and the later ones. What no column can hold is computed from one.
var values = map[string][]string{
	"interval": {"(c_int4 * interval '1 day 7 minutes')", "(c_int42 * interval '1 hour')"},
	"name":     {"CAST(c_text AS name)", "CAST(c_text2 AS name)"},
	"char":     {`CAST(c_text2 AS "char")`, `CAST(c_text AS "char")`},
	"oid":      {"CAST(c_int4 AS oid)", "CAST(c_int42 AS oid)"},
	"record":   {"ROW(c_int4, c_text2)", "ROW(c_int42, c_text2)"},
	"text[]":   {"c_texts", "c_texts2"}, "int4[]": {"c_int4s"}, "int8[]": {"c_int8s"}, "float8[]": {"'{0.25,0.5,0.9}'::float8[]"},
	"any": {"c_text2", "c_int4"}, "anyelement": {"c_text2"}, "anynonarray": {"c_numeric"}, "anycompatible": {"c_tag"},
	"anyarray": {"c_texts", "c_texts2"}, "anycompatiblearray": {"c_texts", "c_texts2"},
}

// castTypes are cast to each other, wherever that is possible.
var castTypes []namedType

type namedType struct {
	name string
	t    types.Type
}

var castSpellings = map[string]string{"numeric": "numeric(18,6)", "varchar": "varchar(100)", "bpchar": "char(100)"}

func init() {
	for name, kind := range map[string]types.Kind{
		"bool": types.Bool, "int2": types.Int2, "int4": types.Int4, "int8": types.Int8, "float4": types.Float4, "float8": types.Float8,
		"numeric": types.Numeric, "text": types.Text, "varchar": types.Varchar, "bpchar": types.Char, "name": types.Name, "bytea": types.Bytea,
		"date": types.Date, "time": types.Time, "timestamp": types.Timestamp, "timestamptz": types.TimestampTZ, "interval": types.Interval,
		"uuid": types.UUID, "json": types.JSON, "jsonb": types.JSONB,
	} {
		castTypes = append(castTypes, namedType{name, types.Of(kind)})
		if kind == types.Int4 || kind == types.Int8 || kind == types.Text {
			castTypes = append(castTypes, namedType{name + "[]", types.ArrayOf(types.Of(kind))})
		}
		for _, own := range []string{name, name + "2"} {
			if _, stored := columns[own]; stored {
				values[name] = append(values[name], "c_"+own)
			}
		}
		for _, own := range []string{name, name + "s"} {
			if c, stored := columns[own]; stored {
				columns["text_of_"+own] = column{"text", "CAST(" + c.value + " AS " + c.typeName + ")"}
			}
		}
	}
}

// syntax spells the functions that have no name of their own.
var syntax = map[string]string{
	"$element": "($1)[$2]", "$slice": "($1)[$2:$3]", "$step": "($1)[$2]", "$byte": "($1)[$2]", "$stacked": "ARRAY[$1, $1]",
}

// chosen has the arguments, by signature or else by name, for which the values of their types will not do.
// An empty one is its type's after all. What queries give as a constant, such as a pattern, is one here.
var chosen = func() map[string][]string {
	const stamp, money = "'YYYY-MM-DD HH24:MI:SS'", "'FM999G999D00'"
	month, day := "c_int4 % 12 + 1", "c_int4 % 28 + 1"
	all := map[string][]string{}
	for names, args := range map[string][]string{
		"acosh":                                {"c_float82"},
		"exp(numeric)":                         {"c_numeric2"},
		"pow(numeric,numeric)":                 {"", "2"},
		"power(numeric,numeric)":               {"", "1.5"},
		"^(numeric,numeric)":                   {"c_numeric2", "c_numeric2"},
		"/(interval,float8)":                   {"", "c_float82"},
		"^(float8,float8) pow power":           {"c_float82", "c_float8"},
		"log(numeric,numeric)":                 {"2", "c_numeric"},
		"factorial":                            {"c_int8 % 20"},
		"round(numeric,int4) trunc":            {"", "1"},
		"<< >>":                                {"", "3"},
		"width_bucket":                         {"", "0", "20000", "20"},
		"to_char":                              {"", money},
		"to_number":                            {"c_text_of_numeric", "'99999.99'"},
		"generate_series":                      {"c_int4", "c_int4 + 2", "1"},
		"chr":                                  {"c_int42 + 32"},
		"left right repeat substr substring":   {"", "3", "8"},
		"lpad rpad":                            {"c_text2", "16", "'*'"},
		"btrim ltrim rtrim":                    {"", "'h0123'"},
		"position strpos":                      {"", "'ref'"},
		"starts_with ^@":                       {"", "'https://shop1'"},
		"overlay":                              {"", "'xy'", "5", "3"},
		"replace":                              {"", "'example'", "'test'"},
		"translate":                            {"", "'/?='", "'__'"},
		"split_part":                           {"", "'/'", "3"},
		"string_to_array string_to_table":      {"", "'/'", "''"},
		"concat":                               {"", "' #'", "c_int4"},
		"concat_ws":                            {"', '", "", ""},
		"format":                               {"'%s is %L'", "c_text2", "c_int4"},
		"num_nulls num_nonnulls":               {"", "", ""},
		"parse_ident":                          {"c_identifier", "true"},
		"$byte":                                {"", "3"},
		"get_bit get_byte set_bit set_byte":    {"", "5", "1"},
		"encode":                               {"", "'base64'"},
		"decode":                               {"c_hex", "'hex'"},
		"convert_from":                         {"c_bytea2", "'UTF8'"},
		"convert_to":                           {"", "'LATIN1'"},
		"~~ !~~":                               {"", "'%p3%1_'"},
		"~~* !~~*":                             {"", "'%SHOP3%'"},
		"like_escape similar_to_escape":        {"c_pattern", "'#'"},
		"like_escape(bytea,bytea)":             {"c_bytea2", "'#'"},
		"~ !~ ~* !~*":                          {"", `'[mp] ?[0-9]+\.?e'`},
		"regexp_like":                          {"", `'shop[0-9]+\.example/p/1'`, "'i'"},
		"regexp_count":                         {"", "'[0-9]+'", "5", "'i'"},
		"regexp_instr":                         {"", "'([a-z]+)([0-9]+)'", "1", "1", "0", "'i'", "2"},
		"regexp_substr":                        {"", "'([a-z]+)([0-9]+)'", "1", "1", "'i'", "2"},
		"regexp_match regexp_matches":          {"", `'//([^/]+)/p/(\d+)'`, "'i'"},
		"regexp_replace":                       {"", "'[0-9]+'", "'#'", "1", "2", "'i'"},
		"regexp_replace(text,text,text,text)":  {"", "'[0-9]+'", "'#'", "'g'"},
		"substring(text,text)":                 {"", "'ref=(.*)$'"},
		"substring(text,text,text)":            {"", `'%/p/#"[0-9]+#"%'`, "'#'"},
		"extract date_part":                    {"'hour'"},
		"extract(text,date)":                   {"'isoyear'"},
		"extract(text,timestamptz)":            {"'epoch'"},
		"date_part(text,timestamp)":            {"'epoch'"},
		"date_trunc":                           {"'day'", "", "'America/New_York'"},
		"date_bin":                             {"'15 minutes'", "", "'2001-01-01'"},
		"timezone":                             {"'America/New_York'"},
		"make_date":                            {"c_int4 % 100 + 1950", month, day},
		"make_time":                            {month, day, "c_int4 % 60"},
		"make_timestamp make_timestamptz":      {"c_int4 % 100 + 1950", month, day, month, day, "30", "'Europe/Berlin'"},
		"to_timestamp(float8)":                 {"c_float82 * 1e7"},
		"to_timestamp":                         {"c_text_of_timestamp", stamp},
		"to_date":                              {"c_text_of_date", "'YYYY-MM-DD'"},
		"-> ->> ? -(jsonb,text) $step":         {"", "'os'"},
		"#> #>> #-":                            {"", "'{geo,cc}'"},
		"?| ?& -(jsonb,text[])":                {"", "'{os,geo}'"},
		"@>(jsonb,jsonb)":                      {"", `'{"os": "os3"}'`},
		"<@(jsonb,jsonb)":                      {`'{"os": "os3"}'`, "c_jsonb"},
		"||(jsonb,jsonb)":                      {"", `'{"seen": true}'`},
		"jsonb_set jsonb_insert":               {"", "'{geo,city}'", `'"Oslo"'`, "true"},
		"json_build_object jsonb_build_object": {"'id'", "c_int4", "'name'", "c_text2"},
		"json_build_array jsonb_build_array":   {"", "", "c_numeric"},
		"json_object jsonb_object":             {"c_texts", "c_texts"},
		"json_object_agg jsonb_object_agg":     {"id", "c_text2"},
		"row_to_json array_to_json":            {"", "true"},
		"array_fill":                           {"", "'{3}'"},
		"array_position":                       {"", "", "1"},
		"array_to_string":                      {"", "', '", "'-'"},
		"$element trim_array nth_value":        {"", "2"},
		"$slice":                               {"", "2", "3"},
		"string_agg":                           {"", "','"},
		"ntile":                                {"4"},
		"lag lead":                             {"", "2"},
		"percentile_cont(float8,float8) percentile_cont(float8,interval) percentile_disc(float8,anyelement)": {"0.9"},
		"array_length array_lower array_upper generate_subscripts":                                           {"", "1", "true"},
		"regexp_split_to_array regexp_split_to_table":                                                        {"", "'[/?]+'", "'i'"},
		"to_char(timestamp,text) to_char(timestamptz,text) to_char(interval,text)":                           {"", stamp},
		"timezone(interval,timestamp) timezone(interval,timestamptz)":                                        {"'-5 hours'"},
		"->(json,int4) ->>(json,int4)":                                                                       {"c_json_list", "1"},
		"->(jsonb,int4) ->>(jsonb,int4) -(jsonb,int4)":                                                       {"c_jsonb_list", "1"},
		"json_array_length json_array_elements json_array_elements_text":                                     {"c_json_list"},
		"jsonb_array_length jsonb_array_elements jsonb_array_elements_text":                                  {"c_jsonb_list"},
		"json_extract_path json_extract_path_text jsonb_extract_path jsonb_extract_path_text":                {"", "'geo'", "'cc'"},
		"generate_series(timestamp,timestamp,interval) generate_series(timestamptz,timestamptz,interval)":    {"c_timestamp", "c_timestamp + interval '2 days'", "'1 day'"},
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = args
		}
	}
	return all
}()

// reasons says why the functions of some names, or some overloads, have no case.
var reasons = map[string]string{
	"PostgreSQL lacks it": `add_months array array_contains date_add date_format date_sub datediff day dayofmonth dayofweek element_at
		from_unixtime get_json_object hour instr last_day locate map map_keys map_values minute month named_struct quarter regexp_extract
		second size sort_array split to_date(date) to_date(timestamp) to_date(timestamptz) to_date(text) to_unix_timestamp unix_timestamp
		weekofyear year $collected $distinct $lookup`,
	"it only checks the shape of an array of arrays, as $stacked does": "$accumulated $literal",
	"it answers from the catalog or the session, which differ between the servers": `acldefault aclexplode col_description current_schemas
		current_setting currval format_type information_schema._pg_expandarray obj_description shobj_description
		to_regclass to_regnamespace to_regproc to_regrole to_regtype`,
}

// leftOut returns why an overload has no case, or "".
func leftOut(f *builtin.Func) string {
	for reason, names := range reasons {
		if listed := strings.Fields(names); slices.Contains(listed, f.Name) || slices.Contains(listed, f.Signature()) {
			return reason
		}
	}
	switch {
	case f.Effect:
		return "it has an effect"
	case len(f.Params) == 0 && f.Class != builtin.Aggregate && f.Class != builtin.Window:
		return "it takes no argument"
	case strings.HasPrefix(f.Name, "has_"), strings.HasPrefix(f.Name, "pg_") && f.Name != "pg_size_pretty", slices.Contains(f.Params, "xid"):
		return "it is about the catalog or the server"
	case slices.Contains(f.Params, "anymap"):
		return "PostgreSQL has no maps"
	}
	return ""
}
