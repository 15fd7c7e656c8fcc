package table

// What the gateway's types cannot hold of another writer's values.
//
// A file with such a value enters the file list only if its table accepts that
// loss. An entry that is not Audited got there without that check. Its file is
// read as ever, and stays as it is: its rows are not compacted, updated or copied
// over themselves until the table accepts what they would lose.

import (
	"context"
	"maps"
	"strings"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage/orc"
)

const (
	acceptedLossKey = "orc.accept.loss"
	// calendarKey is Hive's property for files that name no calendar.
	calendarKey = "orc.proleptic.gregorian.default"
)

var calendars = map[string]orc.Calendar{"true": orc.Proleptic, "false": orc.Hybrid}

func calendarOf(t *catalog.Table) orc.Calendar {
	return calendars[strings.ToLower(t.Properties[calendarKey])]
}

func checkLossProperties(t *catalog.Table) error {
	if _, given := t.Properties[calendarKey]; given && calendarOf(t) == orc.Unstated {
		return invalidProperty(t, calendarKey).WithHint("Use true or false.")
	}
	if _, err := orc.ParseLoss(t.Properties[acceptedLossKey]); err != nil {
		return invalidProperty(t, acceptedLossKey).WithHint("Give %v.", err)
	}
	return nil
}

func acceptedLoss(t *catalog.Table) orc.Loss {
	accepted, _ := orc.ParseLoss(t.Properties[acceptedLossKey]) // It was checked when it was set.
	return accepted
}

// checkLoss fails unless the table accepts what its reading of a file has lost.
func checkLoss(t *catalog.Table, uri string, lost orc.Loss) error {
	if lost == 0 || lost&^acceptedLoss(t) == 0 {
		return nil
	}
	return lossError(t, uri, lost, lost)
}

// lossError refuses a file. Its hint settles all, which has the losses of other files too.
func lossError(t *catalog.Table, uri string, lost, all orc.Loss) error {
	accepted := acceptedLoss(t)
	var hints []string
	if all&^accepted&^orc.UnknownCalendar != 0 {
		hints = append(hints, "To accept the loss, give the table the property '"+acceptedLossKey+"'='"+(all|accepted).String()+"'.")
	}
	if all&orc.UnknownCalendar != 0 {
		hints = append(hints, "Give the table the property '"+calendarKey+"'='true' if Hive 3.1 wrote its files, and otherwise 'false'.")
	}
	return sqlerr.New(sqlerr.DataException, "file %q has %s", uri, (lost&^accepted).Cause()).WithHint("%s", strings.Join(hints, " "))
}

// checkLosses is checkLoss for files that are taken in together.
func (x *examiner) checkLosses(files []*examined) error {
	var first *examined
	var all orc.Loss
	for _, e := range files {
		if all |= e.lost; first == nil && e.lost&^acceptedLoss(x.table) != 0 {
			first = e
		}
	}
	if first == nil {
		return nil
	}
	return lossError(x.table, x.store.URI(first.Path), first.lost, all)
}

// unaudited reports whether the file is one that was taken in without an audit.
func (f *File) unaudited() bool { return len(f.Fields) > 0 && !f.Audited }

// CheckRewritable fails if rows could lose something by being written again.
// Their identities are as a Write has them, and files gives those of a partition.
func CheckRewritable(ctx context.Context, spec ScanSpec, files func(partition string) []*File, identities types.Batch) error {
	partitions, writeIDs := identities.Columns[0].(*array.String), identities.Columns[1].(*array.Int64).Int64Values()
	unchecked := map[string][]*File{}
	for i, w := range writeIDs {
		name := partitions.Value(i)
		if i > 0 && w == writeIDs[i-1] && name == partitions.Value(i-1) {
			continue
		}
		left, seen := unchecked[name]
		if !seen {
			left = files(name)
		}
		var others []*File
		for _, f := range left {
			if !f.unaudited() {
				continue
			}
			if WriteID(w) < f.MinWriteID || WriteID(w) > f.MaxWriteID {
				others = append(others, f)
			} else if err := checkRewritable(ctx, spec, f); err != nil {
				return err
			}
		}
		unchecked[name] = others
	}
	return nil
}

// CheckRewritable fails if the scan's rows would lose something by replacing those of
// their table. The table's present definition says which losses it accepts.
func (s *Scan) CheckRewritable(ctx context.Context, present *catalog.Table) error {
	spec := s.ScanSpec
	spec.Table = new(*s.Table)
	spec.Table.Properties = maps.Collect(maps.All(s.Table.Properties))
	spec.Table.Properties[acceptedLossKey] = present.Properties[acceptedLossKey]
	for _, files := range s.Partitions {
		for _, f := range files {
			if !f.unaudited() {
				continue
			}
			if err := checkRewritable(ctx, spec, f); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkRewritable(ctx context.Context, spec ScanSpec, f *File) error {
	t := spec.Table
	key := cacheKey{file: keyOf(t.ID, f), part: lossPart, column: int(t.Shape), variant: t.Properties[calendarKey]}
	lost, err := cached(spec.Cache, key, func() (orc.Loss, int64, error) {
		e := &examined{File: f}
		err := newExaminer(spec.Store, t).readAll(ctx, e, dataPlaces(t), func(*source, unit, types.Batch) error { return nil })
		return e.lost, 0, err
	})
	if err != nil {
		return err
	}
	return checkLoss(t, spec.Store.URI(f.Path), lost)
}
