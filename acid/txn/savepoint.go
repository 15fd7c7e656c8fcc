package txn

import (
	"slices"

	"acidgate/acid/lock"
	"acidgate/acid/table/write"
	"acidgate/sql/sqlerr"
)

// position is a moment that a transaction can return to.
type position struct {
	locks                lock.Mark
	definitions, created int
	// tables has an entry for each of the transaction's written, as far as that went.
	tables []tablePosition
}

// rowsOf returns the mark of a table's write set.
func (p *position) rowsOf(w *tableWrites) write.Mark {
	if w.place < len(p.tables) {
		return p.tables[w.place].rows
	}
	return write.Mark{}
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
	p.tables = make([]tablePosition, len(tx.written))
	for i, w := range tx.written {
		p.tables[i] = tablePosition{w.pending.Mark(), w.tableNotes}
	}
	return p
}

// rewind undoes the writes and DDL since p, and leaves locks as they are.
func (tx *Txn) rewind(p position) {
	for i, w := range tx.written {
		if i < len(p.tables) {
			w.pending.RollbackTo(p.tables[i].rows)
			w.tableNotes = p.tables[i].tableNotes
		} else {
			w.abandon()
			delete(tx.writes, w.table)
		}
	}
	tx.written = slices.Delete(tx.written, len(p.tables), len(tx.written))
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
