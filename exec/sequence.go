package exec

import (
	"sync"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/acid/sequence"
	"acidgate/acid/txn"
	"acidgate/planner/builtin"
	"acidgate/sql/sqlerr"
)

// drawnValues are what nextval last gave a session. The engine's threads set them.
type drawnValues struct {
	mu      sync.Mutex
	current map[catalog.ID]int64
	// last is the sequence that lastval is about.
	last catalog.ID
}

func (d *drawnValues) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.current, d.last = nil, 0
}

// sequences implements builtin.Sequences for one statement.
type sequences struct {
	counters *sequence.Counters
	// tx is nil for a statement that is only described.
	tx       *txn.Txn
	reader   catalog.Reader
	subject  auth.Subject
	drawn    *drawnValues
	readOnly bool
	// runs has each sequence that the statement has moved. drawn.mu guards it.
	runs map[catalog.ID]drawRun
}

// drawRun is the latest draws from a sequence with no currval between them, and
// the last call that has read the result. The engine computes a column for many
// rows before the next, so one call that reads several draws twice would give
// all those rows the last row's value.
type drawRun struct {
	draws  int
	reader *builtin.Call
}

// note records the value that a sequence was moved to, by nextval or else by setval.
func (q *sequences) note(id catalog.ID, value int64, next bool) {
	d := q.drawn
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current == nil {
		d.current = map[catalog.ID]int64{}
	}
	if d.current[id] = value; next {
		d.last = id
	}
	if q.runs == nil {
		q.runs = map[catalog.ID]drawRun{}
	}
	run := q.runs[id]
	if run.reader != nil {
		run = drawRun{}
	}
	run.draws++
	q.runs[id] = run
}

// catalog gives the latest definitions, since no lock holds a sequence still.
func (q *sequences) catalog() catalog.Reader {
	if q.tx == nil {
		return q.reader
	}
	return q.tx.Catalog()
}

// find returns a sequence on which one of the privileges, if any, is held. writer
// names the function, if that changes the sequence.
func (q *sequences) find(oid uint32, anyOf catalog.Privileges, writer string) (*catalog.Table, error) {
	t := q.catalog().TableByID(catalog.IDOf(oid))
	switch {
	case t == nil:
		return nil, sqlerr.New(sqlerr.UndefinedTable, "sequence with OID %d does not exist", oid)
	case !t.IsSequence():
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a sequence`, t.Name)
	case anyOf != 0 && !q.subject.Holds(t.ID, anyOf):
		return nil, q.subject.Need(t.ID, anyOf)
	case writer != "" && q.readOnly && !t.Temporary:
		return nil, sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s() in a read-only transaction", writer)
	}
	return t, nil
}

func (q *sequences) Next(oid uint32, identity bool) (int64, error) {
	needed := catalog.Usage | catalog.Update
	if identity {
		needed = 0
	}
	t, err := q.find(oid, needed, "nextval")
	if err != nil {
		return 0, err
	}
	value, err := q.counters.Next(t)
	if err == nil {
		q.note(t.ID, value, true)
	}
	return value, err
}

func (q *sequences) Current(site *builtin.Call, oid uint32) (int64, error) {
	t, err := q.find(oid, catalog.Usage|catalog.Select, "")
	if err != nil {
		return 0, err
	}
	q.drawn.mu.Lock()
	defer q.drawn.mu.Unlock()
	value, drawn := q.drawn.current[t.ID]
	if !drawn {
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `currval of sequence "%s" is not yet defined in this session`, t.Name)
	}
	if run, moved := q.runs[t.ID]; moved {
		if run.draws > 1 && run.reader == site {
			return 0, sqlerr.Unsupported(`reading the current value of sequence "%s" in a query that advances it for several rows`, t.Name).
				WithHint("Call nextval in a subquery, and use its column.")
		}
		q.runs[t.ID] = drawRun{run.draws, site}
	}
	return value, nil
}

func (q *sequences) Last(site *builtin.Call) (int64, error) {
	q.drawn.mu.Lock()
	last := q.drawn.last
	q.drawn.mu.Unlock()
	if q.catalog().TableByID(last) == nil {
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "lastval is not yet defined in this session")
	}
	return q.Current(site, last.OID())
}

func (q *sequences) Set(oid uint32, value int64, called bool) error {
	t, err := q.find(oid, catalog.Update, "setval")
	if err == nil {
		err = q.counters.Set(t, value, called)
	}
	if err == nil && called {
		q.note(t.ID, value, false)
	}
	return err
}

func (q *sequences) Position(oid uint32) (last int64, called bool, err error) {
	t, err := q.find(oid, 0, "")
	if err != nil {
		return 0, false, err
	}
	return q.counters.Position(t)
}
