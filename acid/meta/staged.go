package meta

// A batch that is too large for one Badger transaction goes in four steps:
//
//  1. Its changes are stored, in chunks, as the values of staged keys.
//  2. The switch key is set to the prefix of those keys. This is the commit point.
//  3. The chunks are applied in order. Each is removed in the transaction
//     that applies it.
//  4. The switch key is removed.
//
// Recovery goes on from step 3 if the switch is set, and removes any chunks that
// it does not name.

import (
	"bytes"
	"encoding/binary"

	"acidgate/acid/catalog"
)

func (s *Store) writeStaged(ops []op) error {
	var chunk []byte
	var cost int64
	id, sequence := catalog.ID(s.db.seal.writes), int64(0)
	for i, o := range ops {
		chunk, cost = appendOp(chunk, o), cost+o.cost()
		if i == len(ops)-1 || cost+ops[i+1].cost() > txnBytes {
			if err := s.write([]op{{key: spaceStaged.numbered(id, sequence), value: chunk}}); err != nil {
				return err
			}
			chunk, cost, sequence = nil, 0, sequence+1
		}
	}
	if err := s.write([]op{{key: keySwitch.key(), value: spaceStaged.of(id)}}); err != nil {
		return err
	}
	return s.finishStaged()
}

func (s *Store) finishStaged() error {
	on, err := s.get(keySwitch.key())
	if err != nil {
		return err
	}
	if string(on) == "on" {
		// The switch of format 2 names all chunks.
		on = spaceStaged.key()
	}
	var keys [][]byte
	if err := s.scanKeys(spaceStaged.key(), nil, func(key []byte) { keys = append(keys, key) }); err != nil {
		return err
	}
	for _, key := range keys {
		var ops []op
		if on != nil && bytes.HasPrefix(key, on) {
			chunk, err := s.get(key)
			if err != nil {
				return err
			}
			if ops, err = parseOps(chunk); err != nil {
				return s.db.unreadable(key, err)
			}
		}
		if err := s.write(append(ops, op{key: key})); err != nil {
			return err
		}
	}
	if on == nil {
		return nil
	}
	return s.write([]op{{key: keySwitch.key()}})
}

// appendOp adds the key and the value, each after its length. No value is
// empty, so an empty one stands for a removal.
func appendOp(chunk []byte, o op) []byte {
	for _, part := range [][]byte{o.key, o.value} {
		chunk = append(binary.AppendUvarint(chunk, uint64(len(part))), part...)
	}
	return chunk
}

func parseOps(chunk []byte) ([]op, error) {
	var ops []op
	for len(chunk) > 0 {
		var parts [2][]byte
		for i := range parts {
			size, n := binary.Uvarint(chunk)
			if n <= 0 || size > uint64(len(chunk)-n) {
				return nil, errShort
			}
			if size > 0 {
				parts[i] = bytes.Clone(chunk[n : n+int(size)])
			}
			chunk = chunk[n+int(size):]
		}
		ops = append(ops, op{key: parts[0], value: parts[1]})
	}
	return ops, nil
}
