package acid

import (
	"errors"
	"maps"
	"sync"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
)

func adopt(name, location string) step {
	return func(st *txn.Statement) error {
		_, _, err := st.AdoptTable(ctx, catalog.Table{
			Database: database(st.Catalog(), catalog.DefaultDatabase).ID, Name: name, Location: location, Transactional: true, LastColumnID: 3,
			Columns: []catalog.Column{{ID: 1, Name: "k", Type: types.Of(types.Int8)}, {ID: 2, Name: "v", Type: types.Of(types.Int8)}},
		})
		return err
	}
}

func TestTakeoverLosesNoBufferedCommit(t *testing.T) {
	t.Parallel()
	former, next, shared := newSite(t, Options{}), newSite(t, Options{}), t.TempDir()
	acknowledged := rows{0: 0}
	former.each(create("t", buffered, at(shared)), insert("t", acknowledged))
	former.ok(former.Checkpoint(ctx))
	former.each(insert("t", rows{1: 1}))
	acknowledged[1] = 1
	// A flush that comes meanwhile makes an attempt fail.
	next.eventually(func() bool { return next.commit(adopt("t", shared)) == nil })
	former.fails(former.commit(insert("t", rows{2: 2})), sqlerr.ObjectNotInPrerequisiteState)
	if got := next.rows("t"); !maps.Equal(got, acknowledged) {
		t.Errorf("the new owner has %v, want %v", got, acknowledged)
	}
}

func TestServerThatCannotReachItsStoreBuffersNothing(t *testing.T) {
	s := newBench(t, Options{FlushDelay: time.Hour})
	s.each(create("t", buffered, at("/outside/t")), insert("t", rows{1: 1}))
	s.disk.FailFrom(1, storage.ErrUnavailable)
	s.clock.Add(int64(time.Minute))
	s.fails(s.commit(insert("t", rows{2: 2})), sqlerr.IOError)
	s.disk.Heal()
	s.each(insert("t", rows{3: 3}))
	s.waiting(2)
	s.holds("t", rows{1: 1, 3: 3})
}

func TestCommitThatOutlastsATakeoverIsNotAcknowledged(t *testing.T) {
	s := newBench(t, Options{FlushDelay: time.Hour})
	s.each(create("t", buffered, at("/outside/t")), insert("t", rows{1: 1}))
	store, err := s.dirs.Dir(find(s.Catalog(), "t").ID).Store(ctx)
	s.ok(err)
	takeOver := sync.OnceValue(func() error {
		s.clock.Add(int64(time.Minute))
		return errors.Join(store.Remove(ctx, "_owner"), storage.WriteFile(ctx, store, "_owner", []byte("another server")))
	})
	s.onMetaWrite(func(write func() error) error { return errors.Join(takeOver(), write()) })
	s.fails(s.commit(insert("t", rows{2: 2})), sqlerr.TransactionResolutionUnknown)
}
