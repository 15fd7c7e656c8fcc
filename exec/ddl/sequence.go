package ddl

import (
	"cmp"
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

func (a *attempt) createSequence(ctx context.Context, s *sql.CreateSequence) error {
	db, existing, err := a.home(s.Name)
	if err != nil {
		return err
	}
	if existing != nil {
		return a.alreadyExists(existing.Name, s.IfNotExists)
	}
	sequence, err := define.Sequence(nil, s.Options)
	if err != nil {
		return err
	}
	d := &define.Definition{Table: catalog.NewSequence(db, s.Name.Name, sequence)}
	if err := a.setOwnerColumn(&d.Table, a.Planner.Subject.Role().ID, s.Options.Owner); err != nil {
		return err
	}
	t, err := a.store(ctx, d, s.IfNotExists)
	if t == nil || err != nil || s.Options.Restart == nil {
		return err
	}
	return a.changeSequence(ctx, t, sql.SequenceOptions{Restart: s.Options.Restart})
}

// setOwnerColumn applies OWNED BY, if there is one, to a sequence that a role owns.
func (a *attempt) setOwnerColumn(sequence *catalog.Table, role catalog.RoleID, name *sql.ColumnName) error {
	s := sequence.Sequence
	if name == nil {
		return nil
	}
	if s.Identity {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot change ownership of identity sequence")
	}
	if s.Owner, s.Column = 0, 0; name.Table == nil {
		return nil
	}
	t, err := a.findStored(name.Table)
	if err != nil {
		return err
	}
	c, err := define.ColumnOf(t, sql.Name{Name: name.Column, Location: -1})
	switch {
	case a.Planner.Catalog.Rights(t.ID).Owner != role:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must have same owner as table it is linked to")
	case t.Database != sequence.Database:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	case err == nil:
		s.Owner, s.Column = t.ID, c.ID
	}
	return err
}

func (a *attempt) alterSequence(ctx context.Context, s *sql.AlterSequence) error {
	t, err := a.altered(s.Altered)
	if t == nil {
		return err
	}
	return a.changeSequence(ctx, t, s.Options)
}

func (a *attempt) changeSequence(ctx context.Context, old *catalog.Table, o sql.SequenceOptions) error {
	s, err := define.Sequence(old.Sequence, o)
	t := *old
	t.Sequence = &s
	if err = cmp.Or(err, a.setOwnerColumn(&t, a.Statement.Catalog().Rights(t.ID).Owner, o.Owner)); err != nil {
		return err
	}
	next, _, err := a.Warehouse.Counters().Position(old)
	if o.Restart != nil {
		next = *cmp.Or(o.Restart.Value, &s.Start)
	}
	switch err = cmp.Or(err, define.CheckWithin(&s, "RESTART", next)); {
	case err != nil:
	case o.Restart != nil:
		_, err = a.Statement.RestartSequence(ctx, old, t, next)
	default:
		_, err = a.Statement.AlterTable(ctx, old, t)
	}
	return err
}

// restartIdentity starts a table's sequences again.
func (a *attempt) restartIdentity(ctx context.Context, t *catalog.Table) error {
	for _, s := range catalog.OwnedSequences(a.Statement.Catalog(), t.ID) {
		if err := a.Planner.Subject.NeedToOwn(s.ID); err != nil {
			return err
		}
		if _, err := a.Statement.RestartSequence(ctx, s, *s, s.Sequence.Start); err != nil {
			return err
		}
	}
	return nil
}

// resumeSequences has the new sequences of an adopted table go on after its rows.
func (a *attempt) resumeSequences(ctx context.Context, t *catalog.Table) error {
	for _, sequence := range catalog.OwnedSequences(a.Statement.Catalog(), t.ID) {
		s := sequence.Sequence
		last, err := a.Auditor.Furthest(ctx, t, define.ColumnNames(t, []catalog.ColumnID{s.Column})[0], s.Increment > 0)
		if err == nil && !last.IsNull() && cmp.Compare(last.Int(), s.Start) != cmp.Compare(0, s.Increment) {
			err = a.Warehouse.Counters().Set(sequence, last.Int(), true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func columnState(d *draft, c *catalog.Column, state string) *sqlerr.Error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `column "%s" of relation "%s" %s`, c.Name, d.Name, state)
}

func isIdentity(d *draft, c *catalog.Column) error {
	return sqlerr.New(sqlerr.SyntaxError, `column "%s" of relation "%s" is an identity column`, c.Name, d.Name).
		WithHint("Use ALTER TABLE ... ALTER COLUMN ... DROP IDENTITY first.")
}

// addSequence makes a column a serial or an identity column.
func (a *attempt) addSequence(ctx context.Context, d *draft, s sql.AddSequence) error {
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
	reader := a.Statement.Catalog()
	db, name := reader.DatabaseByID(d.Database), define.SequenceName(reader, &d.Table, c.Name)
	if given := s.Options.Name; given != nil {
		if in, _ := planner.FindDatabase(a.Planner, given.Catalog, cmp.Or(given.Database, db.Name)); in != db {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
		}
		if name = given.Name; define.NameTaken(reader, &d.Table, name) {
			return a.alreadyExists(name, false)
		}
	}
	created, err := a.Statement.CreateTable(ctx, catalog.NewSequence(db, name, sequence))
	if err == nil {
		err = a.own(ctx, reader.RoleByID(reader.Rights(d.ID).Owner), created.ID, catalog.KindSequence, db.Catalog, db.ID)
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
	return a.changeSequence(ctx, created, sql.SequenceOptions{Restart: s.Options.Restart})
}

func (a *attempt) alterIdentity(ctx context.Context, d *draft, s sql.AlterIdentity) error {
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
	return a.changeSequence(ctx, a.Statement.Catalog().TableByID(c.Sequences[0]), s.Options)
}

func (a *attempt) dropIdentity(d *draft, s sql.DropIdentity) error {
	c, err := define.ColumnOf(&d.Table, s.Column)
	switch {
	case err != nil:
		return err
	case c.Identity != "":
		d.orphans = append(d.orphans, a.Statement.Catalog().TableByID(c.Sequences[0]))
		c.Identity, c.Sequences = "", nil
	case s.IfExists:
		a.skip(sqlerr.SuccessfulCompletion, columnState(d, c, "is not an identity column"))
	default:
		return columnState(d, c, "is not an identity column")
	}
	return nil
}

// checkDroppable refuses to drop an identity column's sequence by itself.
func (a *attempt) checkDroppable(t *catalog.Table) error {
	if t.Sequence == nil || !t.Sequence.Identity {
		return nil
	}
	owner := a.Planner.Catalog.TableByID(t.Sequence.Owner)
	column := define.ColumnNames(owner, []catalog.ColumnID{t.Sequence.Column})[0]
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop sequence %s because column %s of table %s requires it", t.Name, column, owner.Name).
		WithHint("Use ALTER TABLE ... ALTER COLUMN ... DROP IDENTITY.")
}

// checkNamesFree returns 42P07 if the database that t goes to has the name of t
// for an index, or that of one of its indexes for anything.
func (a *attempt) checkNamesFree(t *catalog.Table) error {
	reader := a.Statement.Catalog()
	if other, _ := catalog.FindIndex(reader, t.Database, t.Name); other != nil {
		return a.alreadyExists(t.Name, false)
	}
	for _, k := range t.Keys {
		if k.IsIndex() && define.NameTaken(reader, &catalog.Table{ID: t.ID, Database: t.Database}, k.Name) {
			return a.alreadyExists(k.Name, false)
		}
	}
	return nil
}

// moveSequences takes a table's sequences along to the database that it is now in.
func (a *attempt) moveSequences(ctx context.Context, old, t *catalog.Table) error {
	if old.Database == t.Database {
		return nil
	}
	if t.Sequence != nil && t.Sequence.Owner != 0 {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move an owned sequence into another schema")
	}
	for _, sequence := range catalog.OwnedSequences(a.Statement.Catalog(), t.ID) {
		moved := *sequence
		moved.Database = t.Database
		if _, err := a.Statement.AlterTable(ctx, sequence, moved); err != nil {
			return err
		}
	}
	return nil
}

// transfer returns the changes that give an object, with its sequences, to a role.
func transfer(r catalog.Reader, id catalog.ID, to catalog.RoleID) ([]catalog.Change, error) {
	if t := r.TableByID(id); t != nil && t.Sequence != nil && t.Sequence.Owner != 0 {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, `cannot change owner of sequence "%s"`, t.Name).
			WithDetail(`Sequence "%s" is linked to table "%s".`, t.Name, r.TableByID(t.Sequence.Owner).Name)
	}
	changes := []catalog.Change{{Rights: auth.Transfer(r.Rights(id), to)}}
	for _, s := range catalog.OwnedSequences(r, id) {
		changes = append(changes, catalog.Change{Rights: auth.Transfer(r.Rights(s.ID), to)})
	}
	return changes, nil
}

// spellColumn returns a column's type and constraints, each after a space.
func spellColumn(r catalog.Reader, t *catalog.Table, c catalog.Column) (typeName, constraints string) {
	if typeName = " " + SpellType(c.Type); c.NotNull {
		constraints = " NOT NULL"
	}
	if c.Collation != "" {
		constraints = " COLLATE " + sql.QuoteName(string(c.Collation)) + constraints
	}
	owned := catalog.OwnedSequence(r, t, &c)
	switch {
	case c.Identity != "":
		constraints += " GENERATED " + string(c.Identity) + " AS IDENTITY"
		if options := define.SpellOptions(owned.Sequence); options != "" {
			constraints += " (" + options[1:] + ")"
		}
	case owned != nil && c.NotNull && c.Default == sql.NextvalOf(owned.ID.OID()) && owned.Sequence.Type.Kind == c.Type.Kind && define.SpellOptions(owned.Sequence) == "":
		typeName = map[string]string{" smallint": " smallserial", " int": " serial", " bigint": " bigserial"}[typeName]
	case c.Default != "":
		constraints += " DEFAULT " + sql.SpellDefault(spellStored(r, c.Default))
	}
	return typeName, constraints
}
