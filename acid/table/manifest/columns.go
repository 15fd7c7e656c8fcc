package manifest

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// These extend the hidden columns: the write that made an event, and its operation.
const (
	ColWriter = catalog.ColRowID - 1 - iota
	ColOperation
)

// IdentityColumns are the hidden columns that tell a row from the others of its partition.
var IdentityColumns = []int{catalog.ColWriteID, catalog.ColBucket, catalog.ColRowID}

// DeleteColumns are the columns of a delete event.
var DeleteColumns = append(slices.Clip(IdentityColumns), ColWriter)

// Value returns one of the hidden columns of an inserted row.
func (id RowID) Value(column int) types.Value {
	switch column {
	case catalog.ColPartition:
		return types.NewString(id.Partition)
	case catalog.ColBucket:
		return types.NewInt(int64(id.Bucket))
	case catalog.ColRowID:
		return types.NewInt(id.Row)
	}
	return types.NewInt(int64(id.WriteID))
}
