package plan

import (
	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// Conflict is ON CONFLICT.
type Conflict struct {
	// Arbiters are the keys in which a proposed row may equal an existing one.
	Arbiters []*catalog.Key
	// Update is nil for DO NOTHING. Otherwise it writes the proposed rows, which
	// it reads from an Input scan.
	Update *Statement
	// Input are the columns of that scan: those of a proposed row, and then the
	// IdentityColumns and the columns of the row that it conflicts with. These
	// are NULL if there is none.
	Input []types.Field
}
