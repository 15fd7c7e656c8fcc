package native

import (
	"slices"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/datetime"
)

// DuckDB's calendar reaches further than PostgreSQL's, so results are checked against these.
const (
	dateRange      = "DATE '4714-11-24 (BC)' AND DATE '5874897-12-31'"
	timestampRange = "TIMESTAMP '4714-11-24 (BC) 00:00:00' AND TIMESTAMP '294246-12-31 23:59:59.999999'"
)

// dateFields are DuckDB's functions for the whole-number fields of a finite date or timestamp.
var dateFields = map[string]string{
	"quarter": "quarter", "month": "month", "week": "week", "day": "day",
	"dow": "dayofweek", "isodow": "isodow", "doy": "dayofyear",
}

func init() {
	for _, symbol := range []string{"+", "-"} {
		text := "($1 " + symbol + " $2)"
		spell(inCalendar(text, "date", dateRange), symbol+"(date,int4)")
		spell(inUTC(inCalendar(text, "timestamp", timestampRange)),
			symbol+"(date,interval)", symbol+"(timestamp,interval)", symbol+"(timestamptz,interval)")
	}
	spell(inCalendar("($2 + $1)", "date", dateRange), "+(int4,date)")
	spell(typed("CASE WHEN isinf($1) AND $2 IS NOT NULL OR isinf($2) AND $1 IS NOT NULL THEN "+
		Raise(sqlerr.DatetimeFieldOverflow, "cannot subtract infinite dates")+" ELSE $1 - $2 END"), "-(date,date)")
	for _, t := range []string{"date", "timestamp", "timestamptz"} {
		spell(inUTC(dateField), "extract(text,"+t+")", "date_part(text,"+t+")")
	}
	spell(inUTC(truncateTimestamp), "date_trunc(text,timestamp)", "date_trunc(text,timestamptz)")
}

// inUTC leaves to Go a call on a timestamptz in any other zone.
func inUTC(how speller) speller {
	return func(s site) string {
		if s.zone.String() != "UTC" && slices.ContainsFunc(s.Args, func(t types.Type) bool { return t.Kind == types.TimestampTZ }) {
			return ""
		}
		return how(s)
	}
}

func inCalendar(text, what, bounds string) speller {
	return func(s site) string {
		result := Operand{SQL: fill(text, s.operands...), Type: s.Result}
		result.Repeatable = !slices.ContainsFunc(s.operands, func(o Operand) bool { return !o.Repeatable && o.Const == nil })
		return fill("(CASE WHEN $1 NOT BETWEEN "+bounds+" AND isfinite($1) THEN "+
			Raise(sqlerr.DatetimeFieldOverflow, what+" out of range")+" ELSE $1 END)", result)
	}
}

func constantUnit(s site) string {
	unit, _ := s.operands[0].constant()
	return datetime.Unit(unit.Str())
}

func dateField(s site) string {
	switch unit := constantUnit(s); {
	case unit == "year":
		infinite := Raise(sqlerr.FeatureNotSupported, "numeric Infinity is not supported")
		if s.Result.IsFloat() {
			infinite = "CAST(CAST($2 AS VARCHAR) AS DOUBLE)"
		}
		return typed("CASE WHEN isinf($2) THEN " + infinite + " WHEN $2 < DATE '0001-01-01' THEN year($2) - 1 ELSE year($2) END")(s)
	case dateFields[unit] != "":
		return typed(dateFields[unit] + "($2)")(s)
	case (unit == "hour" || unit == "minute") && s.Args[1].Kind != types.Date:
		return typed(unit + "($2)")(s)
	}
	return ""
}

func truncateTimestamp(s site) string {
	unit := constantUnit(s)
	if !slices.Contains([]string{"year", "quarter", "month", "week", "day", "hour", "minute", "second"}, unit) {
		return ""
	}
	return typed("date_trunc('" + unit + "', $2)")(s)
}
