package ddl

import (
	"context"
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/table/schema"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// setType widens a column. Any other change of type needs a table without rows.
func (e columnEditor) setType(ctx context.Context, d *draft, s sql.SetType) error {
	c, err := define.ColumnOf(&d.Table, s.Column)
	if err != nil {
		return err
	}
	to, err := define.StoredType(c.Name, s.Type)
	keepsValues := restates(to, c.Type) && s.Using == nil
	if err != nil || keepsValues && s.Collation == c.Collation {
		return err
	}
	if views, err := e.dependents.viewsNaming(d, c.ID); err != nil {
		return err
	} else if len(views) > 0 {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by a view or rule").
			WithDetail(`rule _RETURN on view %s depends on column "%s"`, views[0].Name, c.Name).
			WithHint("Drop the view, and create it again afterwards.")
	}
	if c.Collation = s.Collation; keepsValues {
		d.doubt(c.Name)
		return nil
	}
	if to = define.TypeIn(&d.Table, to); d.isPartitionColumn(c) {
		to = types.Rigid(to)
	}
	// If the old values cannot all be held, that is a reason for a rewrite.
	holding, _ := types.Join(to, c.Type)
	if refusal := e.needsRewrite(d, c, holding, s); refusal == nil {
		err = schema.Widen(c, holding)
	} else {
		err = e.replaceType(ctx, d, c, to, s, refusal)
	}
	if err == nil {
		err = define.CheckColumnUses(e.env, &d.Table, c)
	}
	if d.doubt(c.Name); err != nil || c.Identity == "" {
		return err
	}
	return e.sequences.changeSequence(ctx, e.statement.Catalog().TableByID(c.Sequences[0]), sql.SequenceOptions{Type: &c.Type})
}

// restates reports whether a column is declared with a type already, however its digits are split.
func restates(to, column types.Type) bool { return define.SpellType(to) == define.SpellType(column) }

// needsRewrite returns why the files could not be read with a column's new type, or nil.
func (e columnEditor) needsRewrite(d *draft, c *catalog.Column, to types.Type, s sql.SetType) error {
	refuse := func(why string) *sqlerr.Error {
		return sqlerr.New(sqlerr.FeatureNotSupported, `cannot change column "%s" from %s to %s: %s`, c.Name, c.Type, to, why).
			WithHint("Add a column of the new type, fill it with UPDATE, drop the old one, and rename the new one.")
	}
	// The two kinds of timestamp are stored alike, and in UTC a cast between them changes nothing.
	from := c.Type
	if isTimestamp(from) && isTimestamp(to) && e.env.Session.Zone.String() == time.UTC.String() {
		from.Kind = to.Kind
	}
	switch widens := s.Using == nil && types.Widens(from, to); {
	case widens && schema.KeepsPlaces(&d.Table, c, to):
		return nil
	case d.isPartitionColumn(c):
		return refuse("the names of the table's partitions would change").WithHint(copyHint)
	case d.Bucketing != nil && slices.Contains(d.Bucketing.Columns, c.ID):
		return refuse("the table's rows would belong in other buckets").WithHint(copyHint)
	case s.Using != nil:
		return refuse("USING would need the table to be rewritten")
	}
	return refuse("not every value would stay as it is, so the table would have to be rewritten")
}

func isTimestamp(t types.Type) bool { return t.Kind == types.Timestamp || t.Kind == types.TimestampTZ }

// replaceType gives a column of a table without rows any type, and else returns
// the refusal. The column takes a new id, since files may still hold deleted rows.
func (e columnEditor) replaceType(ctx context.Context, d *draft, c *catalog.Column, to types.Type, s sql.SetType, refusal error) error {
	casts := types.Assignment
	if s.Explicit {
		casts = types.Explicit
	}
	switch {
	case s.Using != nil:
		if err := planner.CheckConstraint(e.env, &d.Table, catalog.Check{Expr: "(" + s.Using.Text + "\n) IS NULL"}); err != nil {
			return sqlerr.From(err).At(s.Using.Location)
		}
	case !to.IsNested() && !types.CanCast(c.Type, to, casts):
		return sqlerr.New(sqlerr.DatatypeMismatch, `column "%s" cannot be cast automatically to type %s`, c.Name, to.Name()).
			WithHint("If the table has no rows, add USING. Otherwise add a column of the new type, and fill it with UPDATE.")
	}
	if empty, err := e.isEmpty(ctx, d); err != nil {
		return err
	} else if !empty || d.isPartitionColumn(c) {
		return refusal
	}
	d.LastColumnID++
	was := c.ID
	c.ID, c.Type, c.Initial, c.NoOldValues = d.LastColumnID, to, nil, true
	return e.renumber(ctx, d, was, c.ID)
}

// renumber has all that names a column by its id follow it to another.
func (e columnEditor) renumber(ctx context.Context, d *draft, from, to catalog.ColumnID) error {
	renumbered := func(ids []catalog.ColumnID) []catalog.ColumnID {
		ids = slices.Clone(ids)
		for i := range ids {
			if ids[i] == from {
				ids[i] = to
			}
		}
		return ids
	}
	for i := range d.Keys {
		d.Keys[i].Columns = renumbered(d.Keys[i].Columns)
	}
	if b := d.Bucketing; b != nil {
		b.Columns = renumbered(b.Columns)
		for i := range b.SortedBy {
			if b.SortedBy[i].Column == from {
				b.SortedBy[i].Column = to
			}
		}
	}
	for _, old := range e.sequences.sequencesOf(d, from) {
		t, sequence := *old, *old.Sequence
		t.Sequence, sequence.Column = &sequence, to
		if _, err := e.statement.AlterTable(ctx, old, t); err != nil {
			return err
		}
	}
	return e.dependents.changeReferences(ctx, d, from, func(k catalog.Key) []catalog.Key {
		k.References = &catalog.Reference{Table: d.ID, Columns: renumbered(k.References.Columns)}
		return []catalog.Key{k}
	})
}
