package txn

// Elastic columns.
//
// The type of a bare numeric column grows with its values (see types.Join). That
// changes the table's definition, yet takes no lock beyond the writer's own:
//
//  1. An insert that needs more digits notes that in its write set, and so a
//     rollback forgets it. The transaction's catalog has the types joined with its needs.
//  2. The commit, under the sequencer, joins its needs with the head's definition,
//     and stores the result if that is another. Where there is no join, because
//     a rival took the digits for the other side of the point, it fails with 22003.
//
// So each version's definition holds all the values of that version and of every
// earlier one. Files keep the scale that they were written with, and scans widen
// it. Only a statement that was bound before a commit which its snapshot has can
// meet a file that is too fine for it, and it runs again.

import (
	"maps"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// needs are the columns of each table, as a transaction's rows need them.
type needs map[catalog.ID][]catalog.Column

// changes returns the definitions that must follow a catalog for it to meet the
// needs. It leaves out a table that cannot, and returns that error too.
func (n needs) changes(set *catalog.Set) (changes []catalog.Change, failure error) {
	for _, id := range slices.Sorted(maps.Keys(n)) {
		t := set.TableByID(id)
		if t == nil {
			continue
		}
		if grown, err := t.Grown(n[id]); err != nil {
			failure = err
		} else if grown != t {
			changes = append(changes, catalog.Change{Table: grown})
		}
	}
	return changes, failure
}

// meet returns the catalog with its columns grown as far as they can be.
func (n needs) meet(set *catalog.Set) *catalog.Set {
	if len(n) == 0 {
		return set
	}
	// The next use of that table, or else the commit, reports a failure.
	changes, _ := n.changes(set)
	return set.Apply(changes...)
}

// addTo has a commit that is to follow a state make the columns grow.
func (n needs) addTo(c *state.Commit, head *state.State) error {
	if len(n) == 0 {
		return nil
	}
	changes, err := n.changes(head.Catalog.Apply(c.Definitions...))
	c.Definitions = slices.Concat(c.Definitions, changes)
	return err
}

func (tx *Txn) needs() needs {
	if o := tx.overlay.Load(); o != nil {
		return o.needs
	}
	return nil
}

// noteNeeds has the transaction's catalog follow its write sets.
func (tx *Txn) noteNeeds() {
	var all needs
	for id, w := range tx.writes {
		if columns := w.pending.Needs(); columns != nil {
			all = all.with(id, columns)
		}
	}
	same := func(a, b []catalog.Column) bool { return &a[0] == &b[0] }
	if !maps.EqualFunc(all, tx.needs(), same) {
		tx.overlay.Store(&overlay{changes: tx.definitions(), needs: all})
	}
}

func (n needs) with(id catalog.ID, columns []catalog.Column) needs {
	if n == nil {
		n = needs{}
	}
	n[id] = columns
	return n
}

// filesNeed returns what the files that other systems wrote for a commit need.
func filesNeed(set *catalog.Set, changes []state.TableChange, files func(*state.Write) []*manifest.File) (all needs) {
	for _, change := range changes {
		c, ok := change.(*state.Write)
		if !ok {
			continue
		}
		if written := files(c); len(written) > 0 {
			if columns := manifest.FilesNeed(set.TableByID(c.Table), written); columns != nil {
				all = all.with(c.Table, columns)
			}
		}
	}
	return all
}

func addedFiles(c *state.Write) []*manifest.File { return c.Added }

func listedFiles(c *state.Write) (files []*manifest.File) {
	for _, listed := range c.Listed {
		files = append(files, listed...)
	}
	return files
}

// grown returns the definition that a statement was bound with, as the
// transaction's own writes and its rivals' commits have since made it grow.
func (tx *Txn) grown(t *catalog.Table) (_ *catalog.Table, err error) {
	if now := tx.catalog().TableByID(t.ID); now != nil && now != t {
		if t, err = t.Grown(now.Columns); err != nil {
			return nil, err
		}
	}
	if own := tx.needs()[t.ID]; own != nil {
		return t.Grown(own)
	}
	return t, nil
}

// follow brings a write set to the latest form of a definition.
func (tx *Txn) follow(w *tableWrites, t *catalog.Table) error {
	t, err := tx.grown(t)
	if err != nil {
		return err
	}
	return w.pending.SetTable(t)
}

// checkScales returns ErrRerun if a state may have finer values than t can hold.
func (tx *Txn) checkScales(s *state.State, t *catalog.Table) error {
	if _, err := tx.grown(t); err != nil {
		return err
	}
	then := s.Catalog.TableByID(t.ID)
	if then == nil || then == t {
		return nil
	}
	grown, err := t.Grown(then.Columns)
	if err == nil && grown.Shape != t.Shape {
		return ErrRerun
	}
	return err
}
