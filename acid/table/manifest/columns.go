package manifest

import (
	"slices"

	"acidgate/acid/catalog"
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
