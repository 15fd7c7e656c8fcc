package ddl

import (
	"cmp"
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/sequence"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Sequences creates and alters sequences, and has them follow the tables that own them.
type Sequences struct {
	statement *txn.Statement
	env       *planner.Env
	notices   *Notices
	counters  *sequence.Counters
	creator   creator
}

// Sequences returns that part of the package, for one attempt.
func (e *Env) Sequences() Sequences {
	return Sequences{e.Statement, e.Planner, &e.Notices, e.Warehouse.Counters(), e.creator()}
}

// Create runs CREATE SEQUENCE.
func (q Sequences) Create(ctx context.Context, s *sql.CreateSequence) error {
	db, existing, err := q.creator.home(s.Name)
	if err != nil {
		return err
	}
	if existing != nil {
		return q.notices.alreadyExists(existing.Name, s.IfNotExists)
	}
	sequence, err := define.Sequence(nil, s.Options)
	if err != nil {
		return err
	}
	d := &define.Definition{Table: catalog.NewSequence(db, s.Name.Name, sequence)}
	if err := q.setOwnerColumn(&d.Table, q.env.Subject.Role().ID, s.Options.Owner); err != nil {
		return err
	}
	t, err := q.creator.store(ctx, d, s.IfNotExists)
	if t == nil || err != nil || s.Options.Restart == nil {
		return err
	}
	return q.changeSequence(ctx, t, sql.SequenceOptions{Restart: s.Options.Restart})
}

// setOwnerColumn applies OWNED BY, if there is one, to a sequence that a role owns.
func (q Sequences) setOwnerColumn(sequence *catalog.Table, role catalog.RoleID, name *sql.ColumnName) error {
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
	t, err := define.FindStored(q.env, name.Table)
	if err != nil {
		return err
	}
	c, err := define.ColumnOf(t, sql.Name{Name: name.Column, Location: -1})
	switch {
	case q.env.Catalog.Rights(t.ID).Owner != role:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must have same owner as table it is linked to")
	case t.Database != sequence.Database:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	case err == nil:
		s.Owner, s.Column = t.ID, c.ID
	}
	return err
}

// Alter runs ALTER SEQUENCE.
func (q Sequences) Alter(ctx context.Context, s *sql.AlterSequence) error {
	t, err := altered(q.env, q.notices, s.Altered)
	if t == nil {
		return err
	}
	return q.changeSequence(ctx, t, s.Options)
}

func (q Sequences) changeSequence(ctx context.Context, old *catalog.Table, o sql.SequenceOptions) error {
	s, err := define.Sequence(old.Sequence, o)
	t := *old
	t.Sequence = &s
	if err = cmp.Or(err, q.setOwnerColumn(&t, q.statement.Catalog().Rights(t.ID).Owner, o.Owner)); err != nil {
		return err
	}
	next, _, err := q.counters.Position(old)
	if o.Restart != nil {
		next = *cmp.Or(o.Restart.Value, &s.Start)
	}
	switch err = cmp.Or(err, define.CheckWithin(&s, "RESTART", next)); {
	case err != nil:
	case o.Restart != nil:
		_, err = q.statement.RestartSequence(ctx, old, t, next)
	default:
		_, err = q.statement.AlterTable(ctx, old, t)
	}
	return err
}

func (q Sequences) sequencesOf(d *draft, column catalog.ColumnID) []*catalog.Table {
	return slices.DeleteFunc(catalog.OwnedSequences(q.statement.Catalog(), d.ID), func(s *catalog.Table) bool {
		return s.Sequence.Column != column || slices.Contains(d.orphans, s)
	})
}

// restartIdentity starts a table's sequences again.
func (q Sequences) restartIdentity(ctx context.Context, t *catalog.Table) error {
	for _, s := range catalog.OwnedSequences(q.statement.Catalog(), t.ID) {
		if err := q.env.Subject.NeedToOwn(s.ID); err != nil {
			return err
		}
		if _, err := q.statement.RestartSequence(ctx, s, *s, s.Sequence.Start); err != nil {
			return err
		}
	}
	return nil
}

// moveSequences takes a table's sequences along to the database that it is now in.
func (q Sequences) moveSequences(ctx context.Context, old, t *catalog.Table) error {
	if old.Database == t.Database {
		return nil
	}
	if t.IsOwnedSequence() {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move an owned sequence into another schema")
	}
	for _, sequence := range catalog.OwnedSequences(q.statement.Catalog(), t.ID) {
		moved := *sequence
		moved.Database = t.Database
		if _, err := q.statement.AlterTable(ctx, sequence, moved); err != nil {
			return err
		}
	}
	return nil
}
