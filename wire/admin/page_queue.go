package admin

import (
	"cmp"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/maintain/compact"
)

const maxQueueRows = 20

// queue is the compactions that are under way, or that failed last.
type queue struct {
	Working, Waiting, Failed int
	excerpt[queueRow]
}

type queueRow struct {
	compact.Entry
	Name, Kind, Tone string
	// Age runs from the start if it is working, and else from the request.
	Age time.Duration
}

func describeQueue(entries []compact.Entry, names catalog.Reader, now time.Time) (q queue) {
	for _, e := range entries {
		t := names.TableByID(e.Table)
		if t == nil {
			continue
		}
		row := queueRow{Entry: e, Kind: strings.ToLower(string(e.Type)), Tone: "plain", Age: now.Sub(e.Enqueued)}
		switch e.State {
		case compact.Working:
			row.Tone, row.Age = "good", now.Sub(cmp.Or(e.Started, e.Enqueued))
			q.Working++
		case compact.Initiated:
			q.Waiting++
		case compact.Failed, compact.NotInitiated:
			row.Tone = "bad"
			q.Failed++
		}
		if len(q.Rows) == maxQueueRows {
			q.More++
			continue
		}
		db := names.DatabaseByID(t.Database)
		row.Name = resourceName(names, lock.Resource{Catalog: db.Catalog, Database: db.Name, Table: t.Name})
		q.Rows = append(q.Rows, row)
	}
	return q
}
