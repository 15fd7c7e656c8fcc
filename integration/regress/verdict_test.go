package regress

import (
	"regexp"
	"slices"
	"strings"
)

// verdict is what became of a statement.
type verdict string

const (
	same             verdict = "same"
	sameButPrecision verdict = "same but for precision"
	bothFail         verdict = "an error on both"
	refused          verdict = "refused"
	extension        verdict = "accepted, as the manual says"
	different        verdict = "SILENTLY DIFFERENT"
	internalError    verdict = "INTERNAL ERROR"

	notSQL       verdict = "left out: psql command or server file"
	tooCostly    verdict = "left out: too costly for PostgreSQL"
	notPermitted verdict = "left out: needs a superuser"
	unchecked    verdict = "left out: an index that the gateway says it could not check"
	afterDiverge verdict = "left out: uses a table that has diverged"
	explains     verdict = "left out: EXPLAIN or SHOW"
	catalog      verdict = "left out: catalog or system column"
	volatile     verdict = "left out: volatile"
	unordered    verdict = "left out: may depend on row order"
)

// excuses are why two right answers can differ. They are consulted only when the answers do.
var excuses = []struct {
	verdict verdict
	pattern *regexp.Regexp
}{
	{explains, regexp.MustCompile(`(?i)^(explain|show)\b`)},
	{catalog, regexp.MustCompile(`(?i)\b((from|join|update|table|,)\s+(pg_catalog\.)?pg_\w+|pg_get_\w+|pg_\w+_size|information_schema|ctid|xmin|xmax|tableoid|version\(|reg(class|proc|namespace)\b)` +
		// The gateway numbers columns without gaps.
		`|\bhas_column_privilege\(.*::int2`)},
	{volatile, regexp.MustCompile(`(?i)\b(random|gen_random_uuid|now|\w+_timestamp|pg_backend_pid)\(\)|\b(current_time(stamp)?|localtime(stamp)?|tablesample)\b|'now'`)},
	{unordered, regexp.MustCompile(`(?i)\b(limit|offset|fetch|distinct\s+on|(array|string|jsonb?|jsonb?_object)_agg|row_number|ntile|lag|lead|(first|last|nth)_value|rows\s+(between|unbounded|current|\d+))\b`)},
}

// extensions are the statements that docs/differences.md says only the gateway accepts, with PostgreSQL's error.
var extensions = []struct{ statement, failure *regexp.Regexp }{
	{regexp.MustCompile(`\d_\d`), regexp.MustCompile(`^trailing junk after numeric literal`)},
	{regexp.MustCompile(`(?i)^merge\b`), regexp.MustCompile(`^syntax error at or near "RETURNING"`)},
	{regexp.MustCompile(`(?i)^select (\w+)\.\w+ from \(select \w+ as \w+ from`), regexp.MustCompile(`^missing FROM-clause entry`)},
	{regexp.MustCompile(`(?i)\brow\(`), regexp.MustCompile(`^cannot compare dissimilar column types|has pseudo-type record$`)},
	{regexp.MustCompile(`(?is)^create\s+(table|index)\b.*\bwith\s*\(`), regexp.MustCompile(`^unrecognized parameter|option "\w+"`)},
	{regexp.MustCompile(`(?i)^vacuum\s*\(`), regexp.MustCompile(`parallel|PROCESS_TOAST`)},
	{copies, regexp.MustCompile(`^cannot perform COPY FREEZE`)},
	{regexp.MustCompile(`(?i)^(create|drop)\s+(index|database)\b`), regexp.MustCompile(`cannot run inside a transaction block$`)},
}

func judge(sql string, want, got answer) verdict {
	switch {
	case got.failure != nil && got.failure.Code == "XX000" && (want.failure == nil || want.failure.Code != "XX000"):
		return internalError
	case got.unchecked:
		return unchecked
	case want.failure != nil && got.failure != nil:
		return bothFail
	case got.failure != nil:
		return refused
	case want.failure == nil:
		return compare(sql, want, got)
	case slices.Contains([]string{"57014", "53400"}, want.failure.Code), strings.HasSuffix(want.failure.Message, "is too complex"):
		return tooCostly
	}
	for _, e := range extensions {
		if e.statement.MatchString(sql) && e.failure.MatchString(want.failure.Message) {
			return extension
		}
	}
	return different
}

// excuse returns why the statement's answers may differ, or different if they may not.
func excuse(sql string) verdict {
	for _, e := range excuses {
		if e.pattern.MatchString(sql) {
			return e.verdict
		}
	}
	return different
}
