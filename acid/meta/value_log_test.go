package meta

import (
	"errors"
	"fmt"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"go.uber.org/zap"
)

// To reclaim its value log, Badger writes a value again under its old version, even
// if it has been removed. A merge then drops the removal, and leaves that copy.
func TestBadgersOptionsReviveNoRemovedKey(t *testing.T) {
	const keys = 120
	// The test says when tables are merged.
	options := (&database{dir: t.TempDir(), log: zap.NewNop()}).options().WithSyncWrites(false).WithNumCompactors(0).WithNumLevelZeroTables(1)
	db, err := badger.Open(options)
	must(t, err)
	defer func() { must(t, db.Close()) }()
	// each changes some keys, and has that flushed to a table.
	each := func(first, step int, change func(txn *badger.Txn, key []byte) error) {
		for i := first; i < keys; i += step {
			must(t, db.Update(func(txn *badger.Txn) error { return change(txn, fmt.Append(nil, i)) }))
		}
		must(t, db.Close())
		db, err = badger.Open(options)
		must(t, err)
	}
	each(0, 1, func(txn *badger.Txn, key []byte) error { return txn.Set(key, noise(40<<10)) })
	each(0, 2, (*badger.Txn).Delete)
	must(t, db.Flatten(1))
	each(1, 2, (*badger.Txn).Delete)
	for err == nil {
		err = db.RunValueLogGC(0.1)
	}
	if !errors.Is(err, badger.ErrNoRewrite) {
		t.Fatal(err)
	}
	must(t, db.Flatten(1))
	must(t, db.View(func(txn *badger.Txn) error {
		for i := range keys {
			if _, err := txn.Get(fmt.Append(nil, i)); !errors.Is(err, badger.ErrKeyNotFound) {
				return errors.Join(fmt.Errorf("key %d is back", i), err)
			}
		}
		return nil
	}))
}
