package txn

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/table/write"
	"acidgate/sql/sqlerr"
)

// position is a moment that a transaction can return to.
type position struct {
	locks                lock.Mark
	definitions, created int
	// tables lacks those that had not been written.
	tables map[catalog.ID]tablePosition
}

type tablePosition struct {
	rows write.Mark
	tableNotes
}

type savepoint struct {
	name     string
	readOnly bool
	position
}

func (tx *Txn) position() position {
	p := position{locks: tx.locks.Mark(), definitions: len(tx.definitions()), created: len(tx.created)}
	if len(tx.writes) > 0 {
		p.tables = make(map[catalog.ID]tablePosition, len(tx.writes))
	}
	for id, w := range tx.writes {
		p.tables[id] = tablePosition{w.pending.Mark(), w.tableNotes}
	}
	return p
}

// rewind undoes the writes and DDL since p, and leaves locks as they are.
func (tx *Txn) rewind(p position) {
	for id, w := range tx.writes {
		if at, ok := p.tables[id]; ok {
			w.pending.RollbackTo(at.rows)
			w.tableNotes = at.tableNotes
		} else {
			w.abandon()
			delete(tx.writes, id)
		}
	}
	for _, d := range tx.created[p.created:] {
		d.Retire()
	}
	tx.created = tx.created[:p.created]
	if changes := tx.definitions(); len(changes) > p.definitions {
		tx.overlay.Store(&overlay{changes: changes[:p.definitions]})
	}
	tx.noteNeeds()
	tx.account()
	tx.m.cfg.Dirs.Nudge()
}

// Savepoint sets a savepoint, which hides any earlier one of that name.
func (tx *Txn) Savepoint(name string) error {
	return tx.do(func() error {
		tx.savepoints, tx.latest = append(tx.savepoints, savepoint{name, tx.opts.ReadOnly, tx.position()}), nil
		return nil
	})
}

func (tx *Txn) findSavepoint(name string) (int, error) {
	for i, s := range slices.Backward(tx.savepoints) {
		if s.name == name {
			return i, nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidSavepointSpecification, "savepoint %q does not exist", name)
}

// RollbackTo undoes all that came after a savepoint, locks and claims included.
// The savepoint stays. Statements that began after it must not be read further.
func (tx *Txn) RollbackTo(name string) error {
	return tx.do(func() error {
		i, err := tx.findSavepoint(name)
		if err != nil {
			return err
		}
		s := tx.savepoints[i]
		tx.rewind(s.position)
		tx.locks.ReleaseTo(s.locks)
		tx.savepoints, tx.latest, tx.opts.ReadOnly = tx.savepoints[:i+1], nil, s.readOnly
		return nil
	})
}

// Release forgets a savepoint and all later ones, and keeps the changes.
func (tx *Txn) Release(name string) error {
	return tx.do(func() error {
		i, err := tx.findSavepoint(name)
		if err == nil {
			tx.savepoints, tx.opts.ReadOnly = tx.savepoints[:i], tx.savepoints[i].readOnly
		}
		return err
	})
}
