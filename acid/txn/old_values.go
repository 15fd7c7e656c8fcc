package txn

// Columns that older rows have no value for.
//
// A table without rows takes changes that would otherwise need a rewrite. Older
// snapshots and versions may still have rows, with no value for such a column.
// They are refused under the later definition. Only a reader that is behind the
// change pays for the look.

import (
	"context"
	"math"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/schema"
	"acidgate/sql/sqlerr"
)

// valuelessIn returns a column of t for which a state has a row without a value,
// or nil. then is the table's definition in that state.
func (tx *Txn) valuelessIn(s *state.State, view tableView, then, t *catalog.Table) (*catalog.Column, error) {
	c := schema.LastWithoutOldValues(then, t)
	if c == nil {
		return nil, nil
	}
	scan, err := tx.scan(s, view, t, nil)
	if err != nil {
		return nil, err
	}
	if found, err := scan.HasRowsBefore(tx.ctx, c.Since); !found {
		return nil, err
	}
	return c, nil
}

func (tx *Txn) checkSnapshotFilled(s *state.State, view tableView, t *catalog.Table) error {
	c, err := tx.valuelessIn(s, view, s.Catalog.TableByID(t.ID), t)
	if c == nil {
		return err
	}
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to a concurrent change of column %q of table %q", c.Name, t.Name).
		WithDetail(noOldValuesDetail)
}

func (tx *Txn) checkVersionFilled(s *state.State, h *history, as *catalog.Table) error {
	c, err := tx.valuelessIn(s, tableView{}, h.definitionAt(s.Version), as)
	if c == nil {
		return err
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, "the rows of version %d of table %q have no value for today's column %q", s.Version, h.name, c.Name).
		WithDetail(noOldValuesDetail).WithHint("Outside a view, FOR SYSTEM_VERSION AS OF reads them in the columns that they had.")
}

func (c *Changes) checkFilled(ctx context.Context) error {
	h := c.history
	column := schema.LastWithoutOldValues(h.definitionAt(h.start(c.From)), c.spec.Table)
	if column == nil {
		return nil
	}
	// The change may be this transaction's own, and so have no version.
	changed := state.Version(math.MaxInt64)
	for _, d := range h.definitions {
		if d.Shape >= column.Since {
			changed = min(changed, d.Version)
		}
	}
	all := *c
	all.spec.Filters = nil
	if found, err := all.Open(nil).HasRowsBefore(ctx, int64(changed)); !found {
		return err
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, "some changes after version %d of table %q have no value for column %q", c.From, h.name, column.Name).
		WithDetail(noOldValuesDetail).WithHint("List the changes up to the version before that, and those after it, in two queries.")
}

const noOldValuesDetail = "The column got its type or its default later, while the table had no rows."
