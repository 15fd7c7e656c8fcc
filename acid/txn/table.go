package txn

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/table/schema"
	"acidgate/acid/table/write"
	"acidgate/acid/tabledir"
	"acidgate/sql/sqlerr"
)

// maxDependentsShown is PostgreSQL's bound on the lines of a 2BP01 detail.
const maxDependentsShown = 100

func (tx *Txn) checkTableName(t *catalog.Table) error {
	if other := tx.catalog().Table(t.Database, t.Name); other != nil && other.ID != t.ID {
		return sqlerr.New(sqlerr.DuplicateTable, "relation %q already exists", t.Name)
	}
	return nil
}

// lockDefinition locks the name of t, the name that it had, and what it reads
// or has come to need, and then checks them all.
func (tx *Txn) lockDefinition(ctx context.Context, old, t *catalog.Table, mode lock.Mode) error {
	// A name that is taken is refused without waiting for that table's users.
	if err := tx.checkTableName(t); err != nil {
		return err
	}
	var locks []lock.Lock
	var current []*catalog.Table
	add := func(t *catalog.Table, mode lock.Mode) error {
		r, err := tx.resource(t)
		locks = append(locks, lock.Lock{Resource: r, Mode: mode})
		return err
	}
	db := tx.catalog().DatabaseByID(t.Database)
	if err := add(t, mode); err != nil {
		return err
	}
	if old != nil {
		if current = append(current, old); add(old, mode) != nil {
			return ErrRerun
		}
	}
	needs := t.Needs()
	if old != nil {
		had := old.Needs()
		needs = slices.DeleteFunc(needs, func(id catalog.ID) bool { return slices.Contains(had, id) })
	}
	for _, id := range append(needs, t.Reads()...) {
		read := tx.catalog().TableByID(id)
		if current = append(current, read); read == nil || add(read, lock.SharedRead) != nil {
			return ErrRerun
		}
	}
	if err := tx.acquire(ctx, locks, false); err != nil {
		return err
	}
	if tx.catalog().DatabaseByID(t.Database) != db {
		return ErrRerun
	}
	for _, c := range current {
		if err := tx.checkCurrent(c); err != nil {
			return err
		}
	}
	return tx.checkTableName(t)
}

// CreateTable creates a table or view, and leaves it locked for the statement
// to fill. It sets ID and Created, and turns Location, which is empty or as the
// user typed it, into the table's own. A taken name is 42P07.
func (st *Statement) CreateTable(ctx context.Context, t catalog.Table) (*catalog.Table, error) {
	return st.createTable(ctx, t, st.tx.m.cfg.Dirs.Reserve)
}

func (st *Statement) createTable(ctx context.Context, t catalog.Table, place func(context.Context, *catalog.Table, *catalog.Set) (*tabledir.Dir, error)) (*catalog.Table, error) {
	tx := st.tx
	t.ID, t.Created, t.Move = tx.m.cfg.Meta.NewID(), tx.m.cfg.Now().UTC(), 0
	err := st.ddl(ctx, func(ctx context.Context) error {
		if err := tx.lockDefinition(ctx, nil, &t, lock.Exclusive); err != nil {
			return err
		}
		var err error
		if t.Properties, t.Secrets, err = tx.m.cfg.Dirs.Seal(t.Properties, t.Secrets); err != nil {
			return err
		}
		if t.IsTable() {
			if err := write.CheckLayout(&t); err != nil {
				return err
			}
			dir, err := place(ctx, &t, tx.catalog())
			if err != nil {
				return err
			}
			tx.created, t.Location = append(tx.created, dir), dir.Location()
		}
		if t.IsSequence() {
			if err := tx.startCounter(&t, t.Sequence.Start); err != nil {
				return err
			}
		}
		tx.define(catalog.Change{Table: &t})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &t, nil
}

// AlterTable replaces the definition of a table or view. A change of nothing
// but properties or comments does not wait for readers. Partitioning and bucketing
// cannot change, but a classic table can become transactional. The caller sees to
// it that a column which keeps its id keeps its type, or is widened by table.Widen.
func (st *Statement) AlterTable(ctx context.Context, old *catalog.Table, t catalog.Table) (*catalog.Table, error) {
	tx := st.tx
	t.ID, t.Created, t.Location, t.Move = old.ID, old.Created, old.Location, old.Move
	if t.IsTable() {
		schema.Evolve(old, &t)
	}
	mode := lock.Exclusive
	if reflect.DeepEqual(essentials(t), essentials(*old)) {
		mode = lock.ExclWrite
	}
	err := st.ddl(ctx, func(ctx context.Context) error {
		if err := tx.lockDefinition(ctx, old, &t, mode); err != nil {
			return err
		}
		var err error
		switch {
		case !sameLayout(old, &t):
			err = sqlerr.Unsupported("changing the kind, partitioning or bucketing of %q", old.Name)
		case t.IsTable():
			err = write.CheckLayout(&t)
		}
		if err == nil {
			t.Properties, t.Secrets, err = tx.m.cfg.Dirs.Seal(t.Properties, old.Secrets)
		}
		if err == nil && t.Shape != old.Shape {
			err = tx.reshape(ctx, t.ID)
		}
		if err == nil && t.IsTable() && t.Transactional != old.Transactional {
			err = st.convert(ctx, old)
		}
		if err != nil {
			return err
		}
		return tx.redefine(ctx, catalog.Change{Table: &t})
	})
	if err != nil {
		return nil, err
	}
	return &t, nil
}

// essentials returns a definition without its properties and comments.
func essentials(t catalog.Table) catalog.Table {
	t.Properties, t.Comment, t.Columns, t.Checks = nil, "", slices.Clone(t.Columns), slices.Clone(t.Checks)
	for i := range t.Columns {
		t.Columns[i].Comment = ""
	}
	for i := range t.Checks {
		t.Checks[i].Comment = ""
	}
	t.Keys = slices.Clone(t.Keys)
	for i := range t.Keys {
		t.Keys[i].Comment, t.Keys[i].IndexComment = "", ""
	}
	return t
}

func sameLayout(a, b *catalog.Table) bool {
	if a.Kind != b.Kind || !a.IsTable() {
		return a.Kind == b.Kind
	}
	return (a.Transactional == b.Transactional || b.Transactional && !a.External) && a.External == b.External && a.PartitionColumns == b.PartitionColumns &&
		(a.Bucketing == nil) == (b.Bucketing == nil) &&
		(a.Bucketing == nil || a.Bucketing.Count == b.Bucketing.Count && a.Bucketing.Version == b.Bucketing.Version)
}

// DropTables drops tables and views. Other views that read them are an error
// (2BP01), or with cascade are dropped too, and returned. The same goes for the
// defaults and foreign keys that need them. A table's sequences go with it.
func (st *Statement) DropTables(ctx context.Context, tables []*catalog.Table, cascade bool) (cascaded []*catalog.Table, err error) {
	err = st.ddl(ctx, func(ctx context.Context) error {
		cascaded, err = st.dropTables(ctx, tables, cascade)
		return err
	})
	return cascaded, err
}

func (st *Statement) dropTables(ctx context.Context, tables []*catalog.Table, cascade bool) ([]*catalog.Table, error) {
	tx := st.tx
	// The definitions are kept, since what stands in the way is not locked, and may be dropped at any time.
	var going []*catalog.Table
	doomed := map[catalog.ID]bool{}
	doom := func(t *catalog.Table) bool {
		if doomed[t.ID] {
			return false
		}
		doomed[t.ID], going = true, append(going, t)
		return true
	}
	for _, t := range tables {
		doom(t)
	}
	var cascaded []*catalog.Table
	var lines []string
	// Once a table is locked it gains no view, so each level is final.
	for level := tables; len(level) > 0; {
		if cascade || len(cascaded) == 0 {
			accesses := make([]Access, len(level))
			for i, t := range level {
				accesses[i] = Access{Table: t, Intent: Exclusive}
			}
			if err := st.lock(ctx, accesses...); err != nil {
				return nil, err
			}
		}
		var next, owned []*catalog.Table
		for _, t := range level {
			for _, sequence := range catalog.OwnedSequences(tx.catalog(), t.ID) {
				if doom(sequence) {
					owned = append(owned, sequence)
				}
			}
			for _, view := range tx.catalog().Dependents(t.ID) {
				if doom(view) {
					next, lines = append(next, view), append(lines, tx.describe(view)+" depends on "+tx.describe(t))
				}
			}
		}
		level, cascaded = append(owned, next...), append(cascaded, next...)
	}
	users, needs := tx.leftBehind(going, doomed)
	switch lines = append(lines, needs...); {
	case cascade || len(lines) == 0:
		if err := tx.detach(ctx, users, doomed); err != nil {
			return nil, err
		}
		changes := make([]catalog.Change, len(going))
		for i, t := range going {
			if changes[i].DropTable = t.ID; t.IsSequence() {
				tx.counters = append(tx.counters, t.Sequence.Counter)
			}
		}
		tx.define(changes...)
		return cascaded, nil
	case len(tables) == 1:
		return nil, stillDepended(tx.describe(tables[0]), lines)
	}
	return nil, stillDepended("", lines)
}

// describe names a table or view as PostgreSQL does under its default search path.
func (tx *Txn) describe(t *catalog.Table) string {
	kind, name := t.Noun(), t.Name
	if db := tx.catalog().DatabaseByID(t.Database); db != nil && db.Name != catalog.DefaultDatabase && !db.Temporary {
		name = db.Name + "." + name
	}
	return kind + " " + name
}

// stillDepended is the 2BP01 for one object, or with "" for several.
func stillDepended(object string, lines []string) error {
	message := "cannot drop desired object(s) because other objects depend on them"
	if object != "" {
		message = fmt.Sprintf("cannot drop %s because other objects depend on it", object)
	}
	if more := len(lines) - maxDependentsShown; more > 0 {
		lines = append(lines[:maxDependentsShown], fmt.Sprintf("and %d other objects", more))
	}
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "%s", message).
		WithDetail("%s", strings.Join(lines, "\n")).
		WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
}
