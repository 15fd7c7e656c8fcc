package meta

import (
	"bytes"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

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
	return s.scanSpace(spaceBuffer, func(id catalog.ID, rest, value []byte) error {
		t, data := into.Catalog.TableByID(id), into.Tables.At(id)
		if t == nil {
			return nil
		}
		err := visitBuffered(rest, value, func(writeID manifest.WriteID, version int64, record []byte) error {
			if int64(writeID) <= flushed[id] {
				return nil
			}
			w, err := memtable.LoadWrite(t, writeID, version, bytes.Clone(record))
			if err == nil {
				data.Buffer = data.Buffer.With(w)
			}
			return err
		})
		into.Tables = into.Tables.With(id, data)
		return err
	})
}
