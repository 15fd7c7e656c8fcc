package hms

import (
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

// WriteID returns a transaction's write id for a table, which it locks first.
func (s *Service) WriteID(ctx context.Context, id txn.ID, def *catalog.Table) (manifest.WriteID, error) {
	t, err := s.open(id)
	if err != nil {
		return 0, err
	}
	if !def.Transactional {
		return 0, sqlerr.New(sqlerr.WrongObjectType, "table %q is not transactional", def.Name)
	}
	if err := s.lockToWrite(ctx, t, def); err != nil {
		return 0, err
	}
	// A move may have ended while the transaction waited for its lock.
	if now := s.cfg.Txns.State().Catalog.TableByID(def.ID); now != nil {
		if err := s.permit(now, Read); err != nil {
			return 0, s.Refuse(id, err)
		}
	}
	dir := s.cfg.Dirs.Dir(def.ID)
	if dir == nil {
		return 0, errDropped
	}
	// Its deletes are checked against files alone, and the lock keeps the buffer empty.
	if err := s.cfg.Txns.Flush(ctx, def.ID); err != nil {
		return 0, s.Refuse(id, err)
	}
	fresh, err := dir.NewWriteID(ctx)
	if err != nil {
		return 0, s.Refuse(id, err)
	}
	dir.WriteIDs.ByClient(fresh, true)
	var kept manifest.WriteID
	err = s.update(t, func() {
		if t.Writes[def.ID].ID == 0 {
			t.Writes[def.ID], s.writers[def.ID] = meta.OutsideWrite{ID: fresh}, t
		}
		kept = t.Writes[def.ID].ID
	})
	if kept != fresh {
		dir.WriteIDs.ByClient(fresh, false)
		s.sweep(map[catalog.ID]meta.OutsideWrite{def.ID: {ID: fresh}})
	}
	return kept, err
}

// editWrite changes the open write to a table, and reports whether there is one.
// Unless w is 0, it must have that id.
func (s *Service) editWrite(def *catalog.Table, w manifest.WriteID, edit func(*meta.OutsideWrite)) (bool, error) {
	s.mu.Lock()
	t := s.writers[def.ID]
	found := t != nil && (w == 0 || t.Writes[def.ID].ID == w)
	s.mu.Unlock()
	if !found {
		return false, nil
	}
	return true, s.update(t, func() {
		write := t.Writes[def.ID]
		edit(&write)
		t.Writes[def.ID] = write
	})
}

// Finish notes that all the files of a write are there. Trino commits the
// transaction of a statement that has failed too, so only this tells them apart.
func (s *Service) Finish(def *catalog.Table, w manifest.WriteID) error {
	found, err := s.editWrite(def, w, func(write *meta.OutsideWrite) { write.Finished = true })
	if !found {
		return notOpen(def, w)
	}
	return err
}

func notOpen(def *catalog.Table, w manifest.WriteID) error {
	return sqlerr.New(sqlerr.TransactionRollback, "%w: write %d to table %q is not open", ErrAborted, w, def.Name)
}

// unfinish is for a sign that a write's statement has failed after all: Trino's
// MERGE finishes before it adds partitions, and commits whatever becomes of them.
func unfinish(write *meta.OutsideWrite) { write.Finished, write.Presumed = false, false }

// Touch is for a call that follows a write and does not name it. It finishes
// the open write to a transactional table, or takes in the new files of another:
// those of some partitions, or of the table if it has none.
func (s *Service) Touch(ctx context.Context, def *catalog.Table, partitions []string) error {
	if !def.IsTable() {
		return nil
	}
	if def.External {
		return s.runOn(ctx, def, func(st *txn.Statement, current *catalog.Table) error {
			_, err := st.Repair(ctx, current, txn.Repair{Refresh: true})
			return err
		})
	}
	if !def.Transactional {
		return s.takePlainFiles(ctx, def, partitions)
	}
	_, err := s.editWrite(def, 0, func(write *meta.OutsideWrite) { write.Presumed = true })
	return err
}

// AddPartitions adds partitions, of which some may exist. If the open write to the
// table has files in them, they are its own, and appear when it commits.
func (s *Service) AddPartitions(ctx context.Context, def *catalog.Table, names []string) error {
	data := s.Data(def)
	for _, name := range names {
		if _, exists := data.Partitions.Get(name); !exists {
			if err := hive.CheckPartitionName(def, name); err != nil {
				// This fails only for a write that cannot commit anyway.
				_, _ = s.editWrite(def, 0, unfinish)
				return err
			}
		}
	}
	if !def.Transactional && !def.External {
		return s.takePlainFiles(ctx, def, names)
	}
	if w, err := s.writerOf(ctx, def, names); err != nil {
		return err
	} else if w != 0 {
		found, err := s.editWrite(def, w, func(write *meta.OutsideWrite) {
			write.Partitions = slices.Compact(slices.Sorted(slices.Values(slices.Concat(write.Partitions, names))))
		})
		if !found {
			return notOpen(def, w)
		}
		return err
	}
	return s.runOn(ctx, def, func(st *txn.Statement, current *catalog.Table) error {
		for _, name := range names {
			if err := st.AddPartition(ctx, current, name); err != nil && !sqlerr.Is(err, sqlerr.DuplicateObject) {
				return err
			}
		}
		return nil
	})
}

// writerOf returns the open write to a table if it has files in one of some partitions, or else 0.
func (s *Service) writerOf(ctx context.Context, def *catalog.Table, partitions []string) (w manifest.WriteID, _ error) {
	s.mu.Lock()
	if t := s.writers[def.ID]; t != nil {
		w = t.Writes[def.ID].ID
	}
	s.mu.Unlock()
	if w == 0 {
		return 0, nil
	}
	store, err := s.cfg.Dirs.Store(ctx, def)
	if err != nil {
		return 0, err
	}
	for _, name := range partitions {
		if found, err := inspect.HasWrite(ctx, store, name, w); found || err != nil {
			return w, err
		}
	}
	return 0, nil
}

// Adding reports whether the open write to a table adds a partition.
func (s *Service) Adding(def *catalog.Table, name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.writers[def.ID]
	if t == nil {
		return false
	}
	_, found := slices.BinarySearch(t.Writes[def.ID].Partitions, name)
	return found
}

// DropPartition drops a partition, or takes back one that the open write adds,
// which is how Trino rolls back. Its rows cannot stay behind, so it must be
// empty unless they are to go.
func (s *Service) DropPartition(ctx context.Context, def *catalog.Table, name string, withRows bool) error {
	if s.Adding(def, name) {
		_, err := s.editWrite(def, 0, func(write *meta.OutsideWrite) {
			write.Partitions = slices.DeleteFunc(slices.Clone(write.Partitions), func(other string) bool { return other == name })
			unfinish(write)
		})
		return err
	}
	return s.runOn(ctx, def, func(st *txn.Statement, current *catalog.Table) error {
		if err := st.DropPartition(ctx, current, name); err != nil {
			return err
		}
		if err := s.cfg.Txns.Flush(ctx, def.ID); err != nil {
			return err
		}
		if !withRows && len(s.Data(def).Partitions.At(name).Files) > 0 {
			return sqlerr.Unsupported("dropping a partition of table %q and keeping its files", def.Name)
		}
		return nil
	})
}

// Agent names, in listings, the transaction of a call that has none of the client's.
const Agent = "metastore"

func (s *Service) beginOwn() (*txn.Txn, error) {
	tx, err := s.cfg.Txns.Begin(txn.Options{User: Agent, Agent: Agent})
	if err == nil {
		// Trino gives up on a reply after 10 s, and calls again.
		tx.SetLockTimeout(lockPatience)
	}
	return tx, err
}

// Run makes one statement a transaction, for a call that has none of the client's.
func (s *Service) Run(ctx context.Context, operation string, attempt func(*txn.Statement) error) error {
	tx, err := s.beginOwn()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	defer tx.Busy()()
	st, err := tx.Statement(operation)
	if err != nil {
		return err
	}
	if err := st.Run(func() error { return attempt(st) }); err != nil {
		return err
	}
	st.Close()
	return tx.Commit(ctx)
}

// runOn is Run for a statement that alters a table, whose latest definition it gets.
func (s *Service) runOn(ctx context.Context, def *catalog.Table, attempt func(*txn.Statement, *catalog.Table) error) error {
	return s.Run(ctx, "ALTER TABLE", func(st *txn.Statement) error {
		current := st.Catalog().TableByID(def.ID)
		if current == nil {
			return errDropped
		}
		return attempt(st, current)
	})
}
