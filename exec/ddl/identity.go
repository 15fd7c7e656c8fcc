package ddl

import (
	"cmp"
	"context"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

func columnState(d *draft, c *catalog.Column, state string) *sqlerr.Error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `column "%s" of relation "%s" %s`, c.Name, d.Name, state)
}

func isIdentity(d *draft, c *catalog.Column) error {
	return sqlerr.New(sqlerr.SyntaxError, `column "%s" of relation "%s" is an identity column`, c.Name, d.Name).
		WithHint("Use ALTER TABLE ... ALTER COLUMN ... DROP IDENTITY first.")
}

// addSequence makes a column a serial or an identity column.
func (e constraintEditor) addSequence(ctx context.Context, d *draft, s sql.AddSequence) error {
	c, err := define.ColumnOf(&d.Table, s.Column)
	switch {
	case err != nil:
		return err
	case !c.Type.IsInteger():
		return sqlerr.New(sqlerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
	case !c.NotNull:
		return columnState(d, c, "must be declared NOT NULL before identity can be added")
	case c.Identity != "":
		return columnState(d, c, "is already an identity column")
	case c.Default != "":
		return columnState(d, c, "already has a default value")
	case s.Options.Type != nil:
		return sqlerr.New(sqlerr.SyntaxError, "the sequence of an identity column has the column's type")
	}
	s.Options.Type = &c.Type
	sequence, err := define.Sequence(nil, s.Options)
	if err != nil {
		return err
	}
	sequence.Owner, sequence.Column, sequence.Identity = d.ID, c.ID, s.Generated != ""
	reader := e.statement.Catalog()
	db, name := reader.DatabaseByID(d.Database), define.SequenceName(reader, &d.Table, c.Name)
	if given := s.Options.Name; given != nil {
		if in, _ := planner.FindDatabase(e.env, given.Catalog, cmp.Or(given.Database, db.Name)); in != db {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
		}
		if name = given.Name; define.NameTaken(reader, &d.Table, name) {
			return e.notices.alreadyExists(name, false)
		}
	}
	created, err := e.statement.CreateTable(ctx, catalog.NewSequence(db, name, sequence))
	if err == nil {
		err = e.creator.own(ctx, reader.RoleByID(reader.Rights(d.ID).Owner), created.ID, catalog.KindSequence, db.Catalog, db.ID)
	}
	if err != nil {
		return err
	}
	if c.Identity, c.Sequences = catalog.Identity(s.Generated), []catalog.ID{created.ID}; c.Identity == "" {
		c.Default = sql.NextvalOf(created.ID.OID())
	}
	if s.Options.Restart == nil {
		return nil
	}
	return e.sequences.changeSequence(ctx, created, sql.SequenceOptions{Restart: s.Options.Restart})
}

func (e constraintEditor) alterIdentity(ctx context.Context, d *draft, s sql.AlterIdentity) error {
	c, err := define.ColumnOf(&d.Table, s.Column)
	switch {
	case err != nil:
		return err
	case c.Identity == "":
		return columnState(d, c, "is not an identity column")
	case s.Options.Type != nil || s.Options.Name != nil:
		return sqlerr.New(sqlerr.SyntaxError, "the type and name of a sequence cannot be changed here")
	}
	c.Identity = cmp.Or(catalog.Identity(s.Generated), c.Identity)
	return e.sequences.changeSequence(ctx, e.statement.Catalog().TableByID(c.Sequences[0]), s.Options)
}

func (e constraintEditor) dropIdentity(d *draft, s sql.DropIdentity) error {
	c, err := define.ColumnOf(&d.Table, s.Column)
	switch {
	case err != nil:
		return err
	case c.Identity != "":
		d.orphans = append(d.orphans, e.statement.Catalog().TableByID(c.Sequences[0]))
		c.Identity, c.Sequences = "", nil
	case s.IfExists:
		e.notices.skip(sqlerr.SuccessfulCompletion, columnState(d, c, "is not an identity column"))
	default:
		return columnState(d, c, "is not an identity column")
	}
	return nil
}
