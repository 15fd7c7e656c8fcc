package meta

import (
	"encoding/json"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// Runs.
//
// Each commit gives each of its tables an event, a write id and perhaps rows. A record
// for each would cost far more than the commit does, so they are kept in runs. A run
// is one record, under the number of its last item. So a search for a number finds
// the run that may have it, and a cut removes only runs that lie wholly below its end.
// A record of formats 1 to 3 is read as a run of one.

const (
	// runTag starts a run of events or of buffered writes. No older record starts so.
	runTag = 1
	// A run is closed once it has so many bytes.
	eventRunBytes    = 4 << 10
	bufferedRunBytes = 64 << 10
)

// run is one that is open. Its bytes are only ever appended to.
type run struct {
	encoder
	last int64
}

func (r *run) begin(last int64) {
	if r.last = last; len(r.data) == 0 {
		r.byte(runTag)
	}
}

// tableRuns are the open runs of one table.
type tableRuns struct {
	events, buffered run
	// writes are consecutive write ids, of which version committed the last.
	writes  WriteRange
	version state.Version
}

// add passes the runs that it closes to put.
func (t *tableRuns) add(e *state.Effect, o *state.Outcome, put func(key, value []byte)) {
	for _, w := range o.WriteIDs {
		if t.writes.Last == 0 || w != t.writes.Last+1 {
			t.putWrites(o.Table, put)
			t.writes.First = w
		}
		t.writes.Last, t.version = w, e.Version
	}
	if w, r := o.Buffered, &t.buffered; w != nil {
		r.begin(int64(w.ID))
		r.number(int64(w.ID))
		r.number(int64(e.Version))
		if r.bytes(w.Record); len(r.data) >= bufferedRunBytes {
			r.close(spaceBuffer, o.Table, put)
		}
	}
	if r := &t.events; !o.Dropped && o.FlushedThrough == 0 {
		r.begin(int64(e.Version))
		r.number(int64(e.Version))
		r.instant(e.Instant)
		r.number(o.RowsInserted)
		r.number(o.RowsDeleted)
		r.number(o.Compaction)
		r.text(o.Operation)
		if r.text(e.User); len(r.data) >= eventRunBytes {
			r.close(spaceTimeline, o.Table, put)
		}
	}
}

// putAll passes on the runs as they stand.
func (t *tableRuns) putAll(id catalog.ID, put func(key, value []byte)) {
	t.putWrites(id, put)
	t.buffered.put(spaceBuffer, id, put)
	t.events.put(spaceTimeline, id, put)
}

func (r *run) put(sp space, id catalog.ID, put func(key, value []byte)) {
	if len(r.data) > 0 {
		put(sp.numbered(id, r.last), r.data)
	}
}

// close passes on a run that is full. The next is likely to fill too, and gets its room at once.
func (r *run) close(sp space, id catalog.ID, put func(key, value []byte)) {
	r.put(sp, id, put)
	r.data = make([]byte, 0, len(r.data)+len(r.data)/8)
}

func (t *tableRuns) putWrites(id catalog.ID, put func(key, value []byte)) {
	if t.writes.Last != 0 {
		put(spaceWrite.numbered(id, int64(t.writes.Last)), append(number(t.version), number(t.writes.First)...))
	}
}

// parseWrites takes what follows the table in a key.
func parseWrites(rest, value []byte) (WriteRange, error) {
	last, err := parseNumber(rest)
	first := last
	if len(value) >= 2*numberSize {
		first, _ = parseNumber(value[numberSize:])
	}
	return WriteRange{manifest.WriteID(first), manifest.WriteID(last)}, err
}

// visitEvents passes on the events of a run from a version on.
func visitEvents(value []byte, from state.Version, visit func(Event) error) error {
	if len(value) == 0 || value[0] != runTag {
		e := Event{State: Completed}
		if err := json.Unmarshal(value, &e); err != nil || e.Version < from {
			return err
		}
		return visit(e)
	}
	for d := (decoder{data: value[1:]}); len(d.data) > 0; {
		e := Event{
			Version: state.Version(d.number()), Instant: d.instant(), RowsInserted: d.number(), RowsDeleted: d.number(), Compaction: d.number(),
			Action: DeltaCommitAction, State: Completed,
		}
		operation, user := d.bytes(), d.bytes()
		if d.err != nil {
			return d.err
		}
		if e.Version < from {
			continue
		}
		if e.Operation, e.User = string(operation), string(user); e.Compaction != 0 {
			e.Action = CompactionAction
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}

// visitBuffered passes on the writes of a run. visit may not keep a record.
func visitBuffered(rest, value []byte, visit func(id manifest.WriteID, version int64, record []byte) error) error {
	if len(value) == 0 || value[0] != runTag {
		id, _ := parseNumber(rest)
		version, err := parseNumber(value)
		if err != nil {
			return err
		}
		return visit(manifest.WriteID(id), version, value[numberSize:])
	}
	for d := (decoder{data: value[1:]}); len(d.data) > 0; {
		id, version, record := d.writeID(), d.number(), d.bytes()
		if d.err != nil {
			return d.err
		}
		if err := visit(id, version, record); err != nil {
			return err
		}
	}
	return nil
}
