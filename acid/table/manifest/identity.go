package manifest

import (
	"cmp"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/types"
)

// Slot is one bucket of one partition.
type Slot struct {
	Partition string
	Bucket    int
}

// CompareSlots orders slots by partition, and then by bucket.
func CompareSlots(a, b Slot) int {
	return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Bucket, b.Bucket))
}

// Identities are those of some events of one partition, column by column.
type Identities struct {
	WriteIDs []int64
	Buckets  []int32
	RowIDs   []int64
}

// IdentitiesOf takes them from a batch that starts with the IdentityColumns.
func IdentitiesOf(batch types.Batch) Identities {
	return Identities{
		batch.Columns[0].(*array.Int64).Int64Values(), batch.Columns[1].(*array.Int32).Int32Values(), batch.Columns[2].(*array.Int64).Int64Values(),
	}
}

// Identity is that of one event, within its partition.
type Identity struct {
	WriteID int64
	Bucket  int32
	Row     int64
}

// Provisional is the write id in the identity of a row that is still in memory.
const Provisional WriteID = -1

// At returns one of them.
func (ids *Identities) At(i int) Identity {
	return Identity{ids.WriteIDs[i], ids.Buckets[i], ids.RowIDs[i]}
}

// Compare orders identities as a file does.
func (a Identity) Compare(b Identity) int {
	switch {
	case a.WriteID != b.WriteID:
		return cmp.Compare(a.WriteID, b.WriteID)
	case a.Bucket != b.Bucket:
		return cmp.Compare(a.Bucket, b.Bucket)
	}
	return cmp.Compare(a.Row, b.Row)
}

// Before is compare(b) < 0, in a form that is cheap enough to be inlined.
func (a Identity) Before(b Identity) bool {
	return a.WriteID < b.WriteID || a.WriteID == b.WriteID && (a.Bucket < b.Bucket || a.Bucket == b.Bucket && a.Row < b.Row)
}
