package admin

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"acidgate/acid/catalog"
	"acidgate/exec/syscat"
	"acidgate/sql"
)

const (
	maxSlowest = 5
	// maxSlowText is as much of a statement as the other parts of the page show.
	maxSlowText = 1023
)

// slowest is the top of pg_stat_statements.
type slowest struct {
	// Age is the time since the counts began.
	Age time.Duration
	// ByTotal has those with the most time in all their calls, and ByMean in one.
	ByTotal, ByMean excerpt[slowStatement]
}

type slowStatement struct {
	syscat.StatementFigures
	names catalog.Reader
}

// User is the role's name, or its number if it has been dropped.
func (s slowStatement) User() string {
	if role := s.names.RoleByID(s.Role); role != nil {
		return role.Name
	}
	return strconv.FormatUint(uint64(s.Role), 10)
}

// Line is the start of the text, on one line.
func (s slowStatement) Line() string {
	if len(s.Text) > maxSlowText {
		return sql.Redact(sql.ClipName(s.Text, maxSlowText)) + " ..."
	}
	return sql.Redact(s.Text)
}

func describeSlowest(stats *syscat.StatementStats, names catalog.Reader, now time.Time) slowest {
	since, _ := stats.Since()
	var byTotal []slowStatement
	for _, figures := range stats.All() {
		byTotal = append(byTotal, slowStatement{figures, names})
	}
	byMean := slices.SortedStableFunc(slices.Values(byTotal), func(a, b slowStatement) int { return cmp.Compare(b.Mean, a.Mean) })
	return slowest{now.Sub(since), firstOf(byTotal, maxSlowest), firstOf(byMean, maxSlowest)}
}
