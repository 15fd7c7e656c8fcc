package native

import "acidgate/sql/types"

func init() {
	// Each subscript below 1 is NULL, where DuckDB would count from the end.
	spell(template("list_extract($1, CASE WHEN $2 > 0 THEN $2 END)"), "$element(anyarray,int4)")
	spell(ofPlainArrays(template("($1)")), "unnest(anyarray)")
	spell(ofPlainArrays(typed("len($1)")), "cardinality(anyarray)")
	for signature, text := range map[string]string{"array_length": "len($1)", "array_upper": "len($1)", "array_lower": "1"} {
		spell(ofPlainArrays(typed("CASE WHEN len($1) > 0 AND $2 = 1 THEN "+text+" END")), signature+"(anyarray,int4)")
	}
	spell(ofPlainArrays(typed("CASE WHEN len($1) > 0 THEN 1 END")), "array_ndims(anyarray)")
}

// ofPlainArrays leaves to Go a call on an array that has several dimensions, or counts from 0.
func ofPlainArrays(how speller) speller {
	return func(s site) string {
		for _, t := range s.Args {
			if t.Kind == types.Array && (t.IsArrayOfArrays() || t.LowerBound() != 1) {
				return ""
			}
		}
		return how(s)
	}
}
