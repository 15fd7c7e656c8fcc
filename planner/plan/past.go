package plan

import (
	"fmt"

	"acidgate/acid/catalog"
	"acidgate/sql"
	"acidgate/sql/types"
)

// Past says that a Scan reads a table's history. The scan's Table then only gives
// the columns, and may be a former definition.
type Past struct {
	// Current is the table as it is now.
	Current *catalog.Table
	// Version is the one that is read, or the last whose changes are.
	Version int64
	// Changes asks for the changes after From, and Open for all that the snapshot has.
	// ChangeColumns then follow the table's own.
	Changes, Open bool
	From          int64
}

// ChangeColumns say of each row of table_changes what happened to it, and when.
var ChangeColumns = []types.Field{
	{Name: sql.ChangeTypeColumn, Type: types.Of(types.Text)},
	{Name: sql.ChangeVersionColumn, Type: types.Of(types.Int8)},
}

// Detail is what EXPLAIN says of it.
func (p *Past) Detail() Detail {
	switch {
	case p.Open:
		return Text("Changes", fmt.Sprintf("after version %d", p.From))
	case p.Changes:
		return Text("Changes", fmt.Sprintf("after version %d, up to %d", p.From, p.Version))
	}
	return Count("Version", p.Version)
}

// ListsChanges reports whether the scan is of table_changes.
func (s *Scan) ListsChanges() bool { return s.Past != nil && s.Past.Changes }
