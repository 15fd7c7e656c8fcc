package meta

import (
	"encoding/json"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/sql/sqlerr"
)

const (
	maxKeyBytes   = 16 << 10
	maxValueBytes = 16 << 20
	// opOverhead is what a record costs Badger beyond its key and value.
	opOverhead = 128
)

var errTooLarge = sqlerr.New(sqlerr.ProgramLimitExceeded, "a definition or name is too large to store").
	WithDetail("A definition may take %d bytes, and a path %d.", maxValueBytes, maxKeyBytes)

// op sets a key, or removes it if value is nil.
type op struct {
	key, value []byte
	// inParts says that the value is a partsID.
	inParts bool
}

func (o op) cost() int64 { return int64(len(o.key) + len(o.value) + opOverhead) }

// cut removes the keys that have a prefix, which is a space and a table, and lie below end.
type cut struct{ prefix, end string }

// batch is what the edits of one entry do. Its cuts follow its ops.
type batch struct {
	// state is the one after the edits that have been applied, and effect that of a commit among them.
	state  *state.State
	effect *state.Effect
	ops    []op
	cuts   []cut
	// err is why a change could not be added.
	err error
}

func (b *batch) put(key, value []byte) {
	if len(key) > maxKeyBytes || len(value) > maxValueBytes {
		b.err = errTooLarge
	}
	b.ops = append(b.ops, op{key: key, value: value})
}

func (b *batch) putJSON(key []byte, record any) { b.putAfter(key, nil, record) }

func (b *batch) putAfter(key, start []byte, record any) {
	value, err := json.Marshal(record)
	if b.put(key, append(start, value...)); err != nil {
		b.err = err
	}
}

func (b *batch) putFile(key []byte, f pastFileRecord) {
	b.putAfter(key, append(number(f.Added), number(f.Removed)...), f.Entry)
}

func (b *batch) remove(key []byte) { b.ops = append(b.ops, op{key: key}) }

// removeBelow removes a table's records in a space whose numbers are below n. None may be put there again.
func (b *batch) removeBelow(sp space, id catalog.ID, n int64) {
	b.cuts = append(b.cuts, cut{string(sp.of(id)), string(sp.numbered(id, n))})
}

func (b *batch) removeAll(sp space, id catalog.ID) { b.removeBelow(sp, id, -1) }
