package syscat

import (
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/meta"
	"acidgate/sql/types"
)

type compaction struct {
	database, table string
	compact.Info
}

var compactionColumns = []column[compaction]{
	id("compaction_id", func(c compaction) int64 { return int64(c.ID) }),
	text("database_name", func(c compaction) string { return c.database }),
	text("table_name", func(c compaction) string { return c.table }),
	text("partition_name", func(c compaction) string { return c.Partition }),
	text("type", func(c compaction) string { return string(c.Type) }),
	text("state", func(c compaction) string { return string(c.State) }),
	text("initiator", func(c compaction) string { return c.Initiator }),
	text("pool", func(c compaction) string { return c.Pool }),
	text("worker", func(c compaction) string { return c.Worker }),
	instant("enqueue_time", func(c compaction) time.Time { return c.Enqueued }),
	instant("start_time", func(c compaction) time.Time { return c.Started }),
	optional("duration_ms", types.Int8, func(c compaction) time.Duration { return c.Duration },
		func(d time.Duration) types.Value { return types.NewInt(d.Milliseconds()) }),
	id("highest_write_id", func(c compaction) int64 { return int64(c.HighestWriteID) }),
	text("error_message", func(c compaction) string { return c.Error }),
}

// CompactionsOf returns the compactions of a table, or with nil of the whole catalog.
func CompactionsOf(subject *catalog.Table) *Relation {
	return relationOf(func(env Env) []compaction {
		var all []compaction
		for _, info := range env.Warehouse.Compactor().Registry().List() {
			t := env.Catalog.TableByID(info.Table)
			if t == nil || subject != nil && t.ID != subject.ID || !env.Subject.Reads(t.ID) {
				continue
			}
			if db := env.Catalog.DatabaseByID(t.Database); db != nil && (subject != nil || db.Catalog == env.Home) {
				all = append(all, compaction{db.Name, t.Name, info})
			}
		}
		return all
	}, compactionColumns)
}

type event struct {
	database, table string
	meta.Event
}

var eventColumns = []column[event]{
	text("database_name", func(e event) string { return e.database }),
	text("table_name", func(e event) string { return e.table }),
	id("version", func(e event) int64 { return int64(e.Version) }),
	instant("instant", func(e event) time.Time { return e.Instant }),
	text("action", func(e event) string { return e.Action }),
	text("state", func(e event) string { return e.State }),
	text("operation", func(e event) string { return e.Operation }),
	number("rows_inserted", func(e event) int64 { return e.RowsInserted }),
	number("rows_deleted", func(e event) int64 { return e.RowsDeleted }),
	text("user_name", func(e event) string { return e.User }),
}

var timeline = fallibleRelationOf(func(env Env) ([]event, error) {
	list := eventList{read: env.Warehouse.Timeline}
	for _, db := range env.Catalog.Databases(env.Home) {
		for _, t := range env.readable(db) {
			if err := list.add(db.Name, t); err != nil {
				return nil, err
			}
		}
	}
	return list.events, nil
}, eventColumns)

// TimelineOf returns SHOW TIMELINE, which does not repeat the table's name.
func TimelineOf(t *catalog.Table) *Relation {
	return fallibleRelationOf(func(env Env) ([]event, error) {
		list := eventList{read: env.Warehouse.Timeline}
		err := list.add("", t)
		return list.events, err
	}, eventColumns[2:])
}

// A retention may keep millions of commits. A list has the recentEvents of each
// table, and at most olderEvents more of all its tables together.
const (
	recentEvents = 1000
	olderEvents  = 100_000
)

type eventList struct {
	read   func(t *catalog.Table, last int) ([]meta.Event, error)
	events []event
	older  int
}

func (l *eventList) add(database string, t *catalog.Table) error {
	events, err := l.read(t, recentEvents+max(olderEvents-l.older, 0))
	l.older += max(len(events)-recentEvents, 0)
	for _, e := range events {
		l.events = append(l.events, event{database, t.Name, e})
	}
	return err
}

// Plans returns the result of run_compaction or show_compaction.
func Plans(plans []compact.Plan) *Relation {
	return relationOf(func(Env) []compact.Plan { return plans }, []column[compact.Plan]{
		instant("timestamp", func(p compact.Plan) time.Time { return p.Instant }),
		number("operation_size", func(p compact.Plan) int64 { return int64(p.Operations) }),
		text("state", func(p compact.Plan) string { return p.State }),
	})
}

// Abort is the outcome of aborting one compaction.
type Abort struct {
	ID int64
	// Refusal is nil if it was aborted.
	Refusal error
}

// Aborts returns the result of ABORT COMPACTIONS.
func Aborts(outcomes []Abort) *Relation {
	return relationOf(func(Env) []Abort { return outcomes }, []column[Abort]{
		number("compaction_id", func(a Abort) int64 { return a.ID }),
		text("status", func(a Abort) string {
			if a.Refusal != nil {
				return "Error"
			}
			return "Success"
		}),
		text("message", func(a Abort) string {
			if a.Refusal != nil {
				return a.Refusal.Error()
			}
			return ""
		}),
	})
}
