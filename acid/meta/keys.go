package meta

import (
	"encoding/binary"

	"acidgate/acid/catalog"
)

// A key is a space and then its parts. Numbers are 8 bytes, big-endian, so
// keys sort by them. docs/metadata.md describes the values.
type space string

const (
	keyFormat       space = "format"
	keyVersion      space = "version"
	keyObjectID     space = "last-object-id"
	keyTxnID        space = "last-txn-id"
	keyCompactionID space = "last-compaction-id"
	keyPosition     space = "position"
	keySwitch       space = "switch"
	keySeal         space = "seal"

	spaceCatalog    space = "catalog/"    // id
	spaceDatabase   space = "database/"   // id
	spaceTable      space = "table/"      // id
	spaceRole       space = "role/"       // oid
	spaceRights     space = "rights/"     // id
	spaceDirectory  space = "directory/"  // table
	spacePartition  space = "partition/"  // table, name
	spaceFile       space = "file/"       // table, path
	spaceObsolete   space = "obsolete/"   // table, path
	spaceSchema     space = "schema/"     // table, version
	spaceTimeline   space = "timeline/"   // table, version
	spacePruned     space = "pruned/"     // table
	spaceWrite      space = "write/"      // table, write id
	spaceSettled    space = "settled/"    // table
	spaceBuffer     space = "buffer/"     // table, write id
	spaceFlushed    space = "flushed/"    // table
	spaceCompaction space = "compaction/" // table, id
	spaceLock       space = "lock/"       // id
	spaceStaged     space = "staged/"     // batch, sequence number
	spacePart       space = "part/"       // value, sequence number
)

const numberSize = 8

func number[N ~int64 | ~uint64](n N) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

func (s space) key() []byte { return []byte(s) }

func (s space) of(id catalog.ID) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, len(s)+numberSize), s...), uint64(id))
}

func (s space) named(id catalog.ID, name string) []byte { return append(s.of(id), name...) }

func (s space) numbered(id catalog.ID, n int64) []byte {
	key := append(make([]byte, 0, len(s)+2*numberSize), s...)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, uint64(id)), uint64(n))
}

// split undoes of, named and numbered.
func (s space) split(key []byte) (catalog.ID, []byte, error) {
	if len(key) < len(s)+numberSize {
		return 0, nil, errShort
	}
	return catalog.ID(binary.BigEndian.Uint64(key[len(s):])), key[len(s)+numberSize:], nil
}

func parseNumber(b []byte) (int64, error) {
	if len(b) < numberSize {
		return 0, errShort
	}
	return int64(binary.BigEndian.Uint64(b)), nil
}
