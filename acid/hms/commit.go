package hms

import (
	"context"
	"maps"
	"slices"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// Commit checks what a transaction has written, and commits it or else aborts.
// It aborts if a write that was never finished has files or partitions. A call that
// is repeated gets the same answer.
func (s *Service) Commit(ctx context.Context, id txn.ID) error {
	s.mu.Lock()
	t := s.txns[id]
	if t == nil {
		s.mu.Unlock()
		return noTxn(id)
	}
	first := t.failure() == nil
	if first {
		t.committing = make(chan struct{})
	}
	done := t.committing
	s.mu.Unlock()
	var err error
	if first {
		defer close(done)
		// The client may stop waiting, and call again.
		err = s.commit(context.WithoutCancel(ctx), t)
	} else if done != nil {
		select {
		case <-done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case t.Aborted != "":
		return t.failure()
	case err == nil && t.Ended.IsZero():
		return sqlerr.New(sqlerr.TransactionResolutionUnknown, "the outcome of transaction %d is unknown until the server has been restarted", id)
	}
	return err
}

func (s *Service) commit(ctx context.Context, t *transaction) error {
	t.stopWaits()
	var record meta.Outside
	err := t.tx.CommitOutside(ctx, func() (txn.Written, error) {
		s.mu.Lock()
		writes := maps.Clone(t.Writes)
		s.mu.Unlock()
		written, err := s.checkAll(ctx, writes)
		if err != nil {
			s.cfg.Log.Warn("refused a metastore client's commit", zap.Int64("transaction", t.ID), zap.Error(err))
			return written, err
		}
		for _, change := range written.Tables {
			delete(writes, change.Table)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		record = s.ending(t, writes)
		written.Record = meta.PutOutside{Txn: &record}
		return written, nil
	})
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.end(t, record)
	s.mu.Unlock()
	s.sweep(record.Writes)
	return nil
}

// checkAll returns what some writes commit.
func (s *Service) checkAll(ctx context.Context, writes map[catalog.ID]meta.OutsideWrite) (txn.Written, error) {
	written := txn.Written{Removed: map[catalog.ID]*manifest.RowSet{}}
	now, release := s.cfg.Txns.Pin()
	defer release()
	for _, id := range slices.Sorted(maps.Keys(writes)) {
		// The lock has kept the table where and as it was.
		def, w := now.Catalog.TableByID(id), writes[id]
		store, err := ownStore(ctx, s.cfg.Dirs.Dir(id))
		if err != nil {
			return written, err
		}
		traces, err := inspect.FindWrite(ctx, store, def, w.ID)
		if err != nil {
			return written, err
		}
		// Trino marks its directories only once all its tasks have succeeded.
		finished := w.Finished || w.Presumed && traces.Marked == traces.Directories
		switch {
		case finished && traces.Directories == 0:
			return written, sqlerr.New(sqlerr.UndefinedFile, "write %d has no files at %q, where table %q now lies", w.ID, s.URI(def.Location), def.Name)
		case finished:
			if err := s.check(ctx, store, def, now.Tables.At(id), w, traces.Partitions, &written); err != nil {
				return written, err
			}
		case traces.Directories > 0 || len(w.Partitions) > 0:
			return written, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "write %d to table %q was not finished", w.ID, def.Name).
				WithHint("If its statement failed, nothing more is needed. Otherwise call alter_table_req or add_dynamic_partitions with the write id before commit_txn.")
		}
	}
	return written, nil
}

// check examines a finished write, and adds it to what is to be committed.
func (s *Service) check(ctx context.Context, store storage.Store, def *catalog.Table, data state.Table, w meta.OutsideWrite, partitions []string, into *txn.Written) error {
	change := &state.Write{Table: def.ID, WriteIDs: []manifest.WriteID{w.ID}, Partitions: map[string]bool{}}
	for _, name := range w.Partitions {
		change.Partitions[name] = true
	}
	for _, name := range partitions {
		if _, exists := data.Partitions.Get(name); !exists {
			if err := hive.CheckPartitionName(def, name); err != nil {
				return err
			}
		}
		files, err := inspect.ExamineWrite(ctx, store, def, name, w.ID)
		if err != nil {
			return err
		}
		change.Added = append(change.Added, files...)
	}
	if i := slices.IndexFunc(change.Added, func(f *manifest.File) bool { return f.Plain }); i >= 0 {
		return refusal("write", def, "file %q has no row ids", store.URI(change.Added[i].Path))
	}
	current := func(partition string) []*manifest.File { return data.Partitions.At(partition).Files }
	removed, err := inspect.CheckDeletes(ctx, scan.Spec{Table: def, Store: store, Cache: s.cfg.Cache}, current, change.Added)
	if err != nil {
		return err
	}
	if change.Operation = "INSERT"; !removed.Empty() {
		if err := checkDeletable(def, data); err != nil {
			return err
		}
		if change.Operation, into.Removed[def.ID] = "DELETE", removed; slices.ContainsFunc(change.Added, inserts) {
			change.Operation = "MERGE"
		}
	}
	into.Tables = append(into.Tables, change)
	if err := checkDefaults(ctx, store, def, change.Added); err != nil {
		return err
	}
	return accept(ctx, store, def, change.Added)
}

func inserts(f *manifest.File) bool { return f.Kind != manifest.DeleteDelta }

// accept makes examined files durable, which their writer need not have done.
func accept(ctx context.Context, store storage.Store, def *catalog.Table, files []*manifest.File) error {
	if slices.ContainsFunc(files, inserts) {
		if err := CheckInsertable(def); err != nil {
			return err
		}
	}
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	return fileio.StoreError(store.Sync(ctx, paths))
}

// checkDefaults refuses new rows with NULL in a column that has a default. A client
// knows nothing of defaults, and writes NULL for a column that its statement leaves out.
// Nothing tells the rows that its MERGE inserts from those that it updates.
func checkDefaults(ctx context.Context, store storage.Store, def *catalog.Table, files []*manifest.File) error {
	for i, c := range def.Columns {
		if c.NotNull || !c.DefaultsToValue() {
			continue
		}
		if found, err := inspect.HasNull(ctx, scan.Spec{Table: def, Store: store, Partitions: manifest.ByPartition(files)}, i); err != nil {
			return err
		} else if found {
			return refusal("write", def, "it has written NULL into column %q, and cannot apply that column's default", c.Name).
				WithHint("Give the column a value, or write through the gateway.")
		}
	}
	return nil
}
