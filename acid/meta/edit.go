package meta

import (
	"encoding/json"
	"fmt"
	"reflect"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// Edit is one durable change. The store encodes it when it is handed over, and
// keeps no reference to it. The tags of each type are its stored form.
type Edit interface {
	// apply says what becomes of the records and of the state.
	apply(*batch)
}

// editKind is the first byte of an encoded edit.
type editKind byte

// commitKind has an encoding of its own; see commitEdit.
const commitKind editKind = 1

// jsonEdits are the other kinds. A number is never reused.
var jsonEdits = map[editKind]Edit{
	2: reserveIDs{}, 3: changeLocks{}, 4: PutDefinition{},
	5: PutDirectory{}, 6: ForgetTable{}, 7: AnnouncePublication{},
	8: ForgetFiles{}, 9: retainFiles{}, 10: releaseFiles{}, 11: SetOldest{}, 12: PruneWrites{}, 13: pruneTimeline{},
	14: PutCompaction{}, 15: ForgetCompaction{}, 16: PutCounter{}, 17: ForgetCounter{},
	18: PutHold{}, 19: ForgetHold{}, 20: PutOutside{}, 21: ForgetOutside{}, 22: EndPublication{},
}

// encodeEdit appends the kind, and then the edit's own form.
func encodeEdit(e *encoder, edit Edit) {
	if c, ok := edit.(commitEdit); ok {
		e.byte(byte(commitKind))
		c.encode(e)
		return
	}
	for kind, example := range jsonEdits {
		if reflect.TypeOf(example) == reflect.TypeOf(edit) {
			e.byte(byte(kind))
			e.json(edit)
			return
		}
	}
	e.err = fmt.Errorf("%T is no kind of edit", edit)
}

// decodeEdits returns the edits of the entry that follows a state.
func decodeEdits(encoded []byte, head *state.State) (edits []Edit, _ error) {
	d := &decoder{data: encoded}
	for len(d.data) > 0 {
		switch kind := editKind(d.byte()); {
		case kind == commitKind:
			edits = append(edits, decodeCommit(d, head))
		case jsonEdits[kind] != nil:
			edit := reflect.New(reflect.TypeOf(jsonEdits[kind]))
			d.json(edit.Interface())
			edits = append(edits, edit.Elem().Interface().(Edit))
		default:
			d.fail(fmt.Errorf("it has an edit of the unknown kind %d", kind))
		}
	}
	return edits, d.err
}

// reserveIDs says that no higher ids have been used.
type reserveIDs struct {
	Object int64 `json:"object"`
	Txn    int64 `json:"txn"`
}

func (e reserveIDs) apply(b *batch) {
	b.put(keyObjectID.key(), number(e.Object))
	b.put(keyTxnID.key(), number(e.Txn))
}

type changeLocks struct {
	Released []lock.ID              `json:"released,omitempty"`
	Granted  map[lock.ID]lockRecord `json:"granted,omitempty"`
}

func (e changeLocks) apply(b *batch) {
	for _, id := range e.Released {
		b.remove(spaceLock.of(catalog.ID(id)))
	}
	for id, record := range e.Granted {
		b.putJSON(spaceLock.of(catalog.ID(id)), record)
	}
}

// PutDefinition replaces a table's definition outside any commit, as a restore does.
type PutDefinition struct{ Table *catalog.Table }

func (e PutDefinition) apply(b *batch) {
	b.putJSON(spaceTable.of(e.Table.ID), recordOfTable(e.Table))
	b.state = &state.State{Version: b.state.Version, Catalog: b.state.Catalog.Apply(catalog.Change{Table: e.Table}), Tables: b.state.Tables}
}

// MarshalJSON writes the table's record.
func (e PutDefinition) MarshalJSON() ([]byte, error) { return json.Marshal(recordOfTable(e.Table)) }

// UnmarshalJSON undoes MarshalJSON.
func (e *PutDefinition) UnmarshalJSON(data []byte) error {
	var record tableRecord
	err := json.Unmarshal(data, &record)
	e.Table = record.live()
	return err
}

// PutDirectory stores a directory's record, and with it a lease of write ids.
type PutDirectory struct {
	Table     catalog.ID `json:"table"`
	Directory Directory  `json:"directory"`
}

func (e PutDirectory) apply(b *batch) { b.putJSON(spaceDirectory.of(e.Table), e.Directory) }

// ForgetTable removes the history of a dropped table, and the record of its directory.
type ForgetTable struct {
	Table catalog.ID `json:"table"`
}

func (e ForgetTable) apply(b *batch) {
	for _, sp := range []space{spaceSchema, spaceTimeline, spaceWrite, spaceBuffer, spaceRetained} {
		b.removeAll(sp, e.Table)
	}
	for _, sp := range []space{spaceFlushed, spaceSettled, spacePruned, spaceOldest, spaceDirectory} {
		b.remove(sp.of(e.Table))
	}
}

// ForgetFiles removes the records of obsolete files that have been deleted.
type ForgetFiles struct {
	Table catalog.ID `json:"table"`
	Paths []string   `json:"paths"`
}

func (e ForgetFiles) apply(b *batch) {
	for _, path := range e.Paths {
		b.remove(spaceObsolete.named(e.Table, path))
	}
}

// retainFiles turns obsolete files into retained ones.
type retainFiles struct {
	Table catalog.ID       `json:"table"`
	Files []pastFileRecord `json:"files"`
}

func (e retainFiles) apply(b *batch) {
	for _, f := range e.Files {
		b.putFile(retainedKey(e.Table, f), f)
		b.remove(spaceObsolete.named(e.Table, f.Entry.Path))
	}
}

// releaseFiles undoes retainFiles.
type releaseFiles retainFiles

func (e releaseFiles) apply(b *batch) {
	for _, f := range e.Files {
		b.putFile(spaceObsolete.named(e.Table, f.Entry.Path), f)
		b.remove(retainedKey(e.Table, f))
	}
}

// SetOldest records a table's oldest readable version.
type SetOldest struct {
	Table   catalog.ID    `json:"table"`
	Version state.Version `json:"version"`
}

func (e SetOldest) apply(b *batch) { b.put(spaceOldest.of(e.Table), number(e.Version)) }

// PruneWrites removes the records of the write ids up to one. From then on they all
// count as valid, so none may be open or have left a file behind. A PutDirectory
// that has none of them unsettled must have gone before.
type PruneWrites struct {
	Table   catalog.ID       `json:"table"`
	Through manifest.WriteID `json:"through"`
}

func (e PruneWrites) apply(b *batch) {
	b.put(spaceSettled.of(e.Table), number(e.Through))
	b.removeBelow(spaceWrite, e.Table, int64(e.Through)+1)
}

// pruneTimeline removes a table's events before a version.
type pruneTimeline struct {
	Table  catalog.ID    `json:"table"`
	Before state.Version `json:"before"`
}

func (e pruneTimeline) apply(b *batch) {
	b.put(spacePruned.of(e.Table), number(e.Before))
	b.removeBelow(spaceTimeline, e.Table, int64(e.Before))
}

// PutCompaction stores a compaction's record. New says that no compaction has had a higher id.
type PutCompaction struct {
	Compaction *Compaction `json:"compaction"`
	New        bool        `json:"new,omitempty"`
}

func (e PutCompaction) apply(b *batch) {
	c := e.Compaction
	if b.putJSON(spaceCompaction.numbered(c.Table, c.ID), c); e.New {
		b.put(keyCompactionID.key(), number(c.ID))
	}
}

// ForgetCompaction removes a compaction's record.
type ForgetCompaction struct {
	Table catalog.ID `json:"table"`
	ID    int64      `json:"id"`
}

func (e ForgetCompaction) apply(b *batch) { b.remove(spaceCompaction.numbered(e.Table, e.ID)) }

// PutCounter stores where a sequence stands, or the end of a lease of its values.
type PutCounter struct {
	ID      catalog.ID `json:"id"`
	Counter Counter    `json:"counter"`
}

func (e PutCounter) apply(b *batch) { b.putJSON(spaceCounter.of(e.ID), e.Counter) }

// ForgetCounter removes a counter.
type ForgetCounter struct {
	ID catalog.ID `json:"id"`
}

func (e ForgetCounter) apply(b *batch) { b.remove(spaceCounter.of(e.ID)) }

// PutHold stores a backup's hold.
type PutHold struct {
	Hold *Hold `json:"hold"`
}

func (e PutHold) apply(b *batch) { b.putJSON(spaceHold.of(e.Hold.ID), e.Hold) }

// ForgetHold removes a hold.
type ForgetHold struct {
	ID catalog.ID `json:"id"`
}

func (e ForgetHold) apply(b *batch) { b.remove(spaceHold.of(e.ID)) }

// PutOutside stores the record of a metastore client's transaction.
type PutOutside struct {
	Txn *Outside `json:"txn"`
}

func (e PutOutside) apply(b *batch) { b.putJSON(spaceOutside.of(catalog.ID(e.Txn.ID)), e.Txn) }

// ForgetOutside removes that record.
type ForgetOutside struct {
	ID int64 `json:"id"`
}

func (e ForgetOutside) apply(b *batch) { b.remove(spaceOutside.of(catalog.ID(e.ID))) }
