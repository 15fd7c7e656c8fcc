package catalog

import (
	"strconv"
	"strings"
	"time"

	"acidgate/sql/types/datetime"
)

// RetentionKey is the property that says how long a table's old versions are kept.
const RetentionKey = "history.retention"

const (
	daysPerMonth = 30
	daysPerYear  = 365
	maxDays      = 100 * daysPerYear
)

// ParseRetention reads an interval of up to 100 years, or "none". A bare number
// other than 0 is refused, since it would be taken for seconds and meant as days.
func ParseRetention(text string) (_ time.Duration, ok bool) {
	if text = strings.TrimSpace(text); strings.EqualFold(text, "none") {
		return 0, true
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return 0, n == 0
	}
	span, err := datetime.ParseInterval(text, 0)
	if err != nil || span.Months < 0 || span.Days < 0 || span.Micros < 0 {
		return 0, false
	}
	days := int64(span.Months/12)*daysPerYear + int64(span.Months%12)*daysPerMonth + int64(span.Days)
	if days+span.Micros/datetime.Day > maxDays {
		return 0, false
	}
	return time.Duration(days*datetime.Day+span.Micros) * time.Microsecond, true
}
