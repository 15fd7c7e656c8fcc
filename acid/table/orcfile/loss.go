package orcfile

// What the gateway's types cannot hold of another writer's values.
//
// A file with such a value enters the file list only if its table accepts that
// loss. An entry that is not Audited got there without that check. Its file is
// read as ever, and stays as it is: its rows are not compacted, updated or copied
// over themselves until the table accepts what they would lose.

import (
	"strings"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/storage/orc"
)

const (
	AcceptedLossKey = "orc.accept.loss"
	// CalendarKey is Hive's property for files that name no calendar.
	CalendarKey = "orc.proleptic.gregorian.default"
)

var calendars = map[string]orc.Calendar{"true": orc.Proleptic, "false": orc.Hybrid}

func CalendarOf(t *catalog.Table) orc.Calendar {
	return calendars[strings.ToLower(t.Properties[CalendarKey])]
}

func checkLossProperties(t *catalog.Table) error {
	if _, given := t.Properties[CalendarKey]; given && CalendarOf(t) == orc.Unstated {
		return invalidProperty(t, CalendarKey).WithHint("Use true or false.")
	}
	if _, err := orc.ParseLoss(t.Properties[AcceptedLossKey]); err != nil {
		return invalidProperty(t, AcceptedLossKey).WithHint("Give %v.", err)
	}
	return nil
}

func AcceptedLoss(t *catalog.Table) orc.Loss {
	accepted, _ := orc.ParseLoss(t.Properties[AcceptedLossKey]) // It was checked when it was set.
	return accepted
}

// CheckLoss fails unless the table accepts what its reading of a file has lost.
func CheckLoss(t *catalog.Table, uri string, lost orc.Loss) error {
	if lost == 0 || lost&^AcceptedLoss(t) == 0 {
		return nil
	}
	return LossError(t, uri, lost, lost)
}

// LossError refuses a file. Its hint settles all, which has the losses of other files too.
func LossError(t *catalog.Table, uri string, lost, all orc.Loss) error {
	accepted := AcceptedLoss(t)
	var hints []string
	if all&^accepted&^orc.UnknownCalendar != 0 {
		hints = append(hints, "To accept the loss, give the table the property '"+AcceptedLossKey+"'='"+(all|accepted).String()+"'.")
	}
	if all&orc.UnknownCalendar != 0 {
		hints = append(hints, "Give the table the property '"+CalendarKey+"'='true' if Hive 3.1 wrote its files, and otherwise 'false'.")
	}
	return sqlerr.New(sqlerr.DataException, "file %q has %s", uri, (lost&^accepted).Cause()).WithHint("%s", strings.Join(hints, " "))
}
