package meta

// A value that is too large for one Badger transaction is stored in parts. They
// are written first, and count from when a record refers to them. Once none does
// they are removed, by the same write or else by the next start.

import (
	"slices"

	"acidgate/acid/catalog"
)

// inPartsFlag is Badger's user byte on a record whose value is a partsID.
const inPartsFlag = 1

// partsID names the parts of one value.
type partsID = catalog.ID

func (o op) parts() partsID {
	id, _ := parseNumber(o.value)
	return partsID(id)
}

// writeParts returns the change that refers to the parts of o's value.
func (s *Store) writeParts(o op) (op, error) {
	id, n := partsID(s.db.seal.writes), int64(0)
	for part := range slices.Chunk(o.value, txnBytes) {
		if err := s.write([]op{{key: spacePart.numbered(id, n), value: part}}); err != nil {
			return o, err
		}
		n++
	}
	return op{o.key, number(id), true}, nil
}

// removeParts removes those with a prefix, unless they are in use.
func (s *Store) removeParts(prefix []byte, used map[partsID]bool) error {
	var removals []op
	err := s.scan(prefix, nil, false, func(key, _ []byte) error {
		id, _, err := spacePart.split(key)
		if !used[id] {
			removals = append(removals, op{key: key})
		}
		return err
	})
	for some := range slices.Chunk(removals, txnBytes/(2*opOverhead)) {
		if err == nil {
			err = s.write(some)
		}
	}
	return err
}

// whole returns the value that a record stands for.
func (v *view) whole(o op) (value []byte, err error) {
	if !o.inParts {
		return o.value, nil
	}
	err = v.checked(spacePart.of(o.parts()), nil, func(part op) error {
		value = append(value, part.value...)
		return nil
	})
	return value, err
}
