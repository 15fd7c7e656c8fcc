package format

// What the gateway's types cannot hold of another writer's values.
//
// A file with such a value enters the file list only if its table accepts that
// loss. An entry that is not Audited got there without that check. Its file is
// read as ever, and stays as it is: its rows are not compacted, updated or copied
// over themselves until the table accepts what they would lose.

import (
	"maps"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/storage/datafile"
)

const (
	acceptedLossKey = "orc.accept.loss"
	// calendarKey is Hive's property for files that name no calendar.
	calendarKey = "orc.proleptic.gregorian.default"
)

var calendars = map[string]datafile.Calendar{"true": datafile.Proleptic, "false": datafile.Hybrid}

// CalendarOf returns the calendar that a table gives to files that name none.
func CalendarOf(t *catalog.Table) datafile.Calendar {
	return calendars[strings.ToLower(t.Properties[calendarKey])]
}

// CheckLossProperties refuses a wrong value of the properties for calendars and losses.
func CheckLossProperties(t *catalog.Table) error {
	if _, given := t.Properties[calendarKey]; given && CalendarOf(t) == datafile.Unstated {
		return InvalidProperty(t, calendarKey).WithHint("Use true or false.")
	}
	if _, err := datafile.ParseLoss(t.Properties[acceptedLossKey]); err != nil {
		return InvalidProperty(t, acceptedLossKey).WithHint("Give %v.", err)
	}
	return nil
}

// AcceptedLoss returns the losses that a table accepts.
func AcceptedLoss(t *catalog.Table) datafile.Loss {
	accepted, _ := datafile.ParseLoss(t.Properties[acceptedLossKey]) // It was checked when it was set.
	return accepted
}

// CheckLoss fails unless the table accepts what its reading of a file has lost.
func CheckLoss(t *catalog.Table, uri string, lost datafile.Loss) error {
	if lost == 0 || lost&^AcceptedLoss(t) == 0 {
		return nil
	}
	return LossError(t, uri, lost, lost)
}

// LossError refuses a file. Its hint settles all, which has the losses of other files too.
func LossError(t *catalog.Table, uri string, lost, all datafile.Loss) error {
	accepted := AcceptedLoss(t)
	var hints []string
	if all&^accepted&^datafile.UnknownCalendar != 0 {
		hints = append(hints, "To accept the loss, give the table the property '"+acceptedLossKey+"'='"+(all|accepted).String()+"'.")
	}
	if all&datafile.UnknownCalendar != 0 {
		hints = append(hints, "Give the table the property '"+calendarKey+"'='true' if Hive 3.1 wrote its files, and otherwise 'false'.")
	}
	return sqlerr.New(sqlerr.DataException, "file %q has %s", uri, (lost&^accepted).Cause()).WithHint("%s", strings.Join(hints, " "))
}

// AcceptingAs returns a copy of t that accepts the losses that another definition does.
func AcceptingAs(t, other *catalog.Table) *catalog.Table {
	t = new(*t)
	t.Properties = maps.Collect(maps.All(t.Properties))
	t.Properties[acceptedLossKey] = other.Properties[acceptedLossKey]
	return t
}
