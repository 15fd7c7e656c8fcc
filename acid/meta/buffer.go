package meta

import (
	"bytes"
	"encoding/json"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

func (b *Batch) putBuffered(id catalog.ID, w *memtable.Write) {
	b.put(spaceBuffer.numbered(id, int64(w.ID)), append(number(w.Version), w.Record...))
}

// FlushingBatch returns the batch that names the directories which a flush of a
// table may have made, or with none says that there are none.
func FlushingBatch(id catalog.ID, dirs []string) *Batch {
	b := new(Batch)
	if len(dirs) == 0 {
		b.remove(spaceFlushing.of(id))
	} else {
		b.putJSON(spaceFlushing.of(id), dirs)
	}
	return b
}

// FlushedBatch returns what commits with a flush of the writes up to an id.
// Their records are too many to go in the same batch.
func FlushedBatch(id catalog.ID, through manifest.WriteID) *Batch {
	b := FlushingBatch(id, nil)
	b.put(spaceFlushed.of(id), number(through))
	return b
}

// ForgetBuffered removes the records of flushed writes with the next sync.
func (s *Store) ForgetBuffered(id catalog.ID, writes []*memtable.Write) error {
	keys := make([][]byte, len(writes))
	for i, w := range writes {
		keys[i] = spaceBuffer.numbered(id, int64(w.ID))
	}
	return s.deferRemovals(keys)
}

// LoadFlushing reads what FlushingBatch has stored.
func (s *Store) LoadFlushing() (map[catalog.ID][]string, error) {
	flushing := map[catalog.ID][]string{}
	err := s.scanSpace(spaceFlushing, func(id catalog.ID, _, value []byte) error {
		var dirs []string
		err := json.Unmarshal(value, &dirs)
		flushing[id] = dirs
		return err
	})
	return flushing, err
}

// loadBuffers gives the tables of a state the writes that have not been flushed.
func (s *Store) loadBuffers(into *state.State) error {
	flushed := map[catalog.ID]int64{}
	err := s.scanSpace(spaceFlushed, func(id catalog.ID, _, value []byte) (err error) {
		flushed[id], err = parseNumber(value)
		return err
	})
	if err != nil {
		return err
	}
	var stale [][]byte
	err = s.scanSpace(spaceBuffer, func(id catalog.ID, rest, value []byte) error {
		writeID, err := parseNumber(rest)
		if err != nil {
			return err
		}
		t := into.Catalog.TableByID(id)
		if t == nil || writeID <= flushed[id] {
			stale = append(stale, spaceBuffer.numbered(id, writeID))
			return nil
		}
		version, err := parseNumber(value)
		if err != nil {
			return err
		}
		w, err := memtable.LoadWrite(t, manifest.WriteID(writeID), version, bytes.Clone(value[numberSize:]))
		data := into.Tables.At(id)
		data.Buffer = data.Buffer.With(w)
		into.Tables = into.Tables.With(id, data)
		return err
	})
	if err != nil {
		return err
	}
	return s.deferRemovals(stale)
}
