package meta

import (
	"bytes"
	"errors"
	"strings"

	"github.com/dgraph-io/badger/v4"

	"acidgate/sql/sqlerr"
)

// errStop ends a scan early.
var errStop = errors.New("stop")

// view is the records at one moment: Badger's, with their digests, under the recent
// changes. Only get, number, scan and nthLast see those.
type view struct {
	db      *database
	badger  *badger.DB
	txn     *badger.Txn
	digests digests
	recent  *changes
}

// cover lays an overlay's changes over a view of Badger. It reports false if the overlay
// has been trimmed since before that view was taken, so that both may lack something.
func (v *view) cover(o *overlay, trimmedBefore int) bool {
	var trimmed int
	v.recent, trimmed = o.copy(false)
	return trimmed == trimmedBefore
}

// read runs use on a view that keep has returned, or with nil on the latest.
// use must not wait for a write.
func (d *database) read(kept *view, use func(*view) error) (err error) {
	if !d.reading.TryRLock() {
		return d.unavailable()
	}
	defer d.reading.RUnlock()
	defer d.survive(&err)
	if kept != nil {
		if kept.badger != d.badger {
			return d.unavailable()
		}
		return use(kept)
	}
	v, err := d.newView()
	if err != nil {
		return err
	}
	defer v.txn.Discard()
	return use(v)
}

// keep returns a view that lasts until it is released.
func (d *database) keep() (kept *view, release func(), err error) {
	err = d.read(nil, func(*view) error {
		kept, err = d.newView()
		return err
	})
	return kept, func() {
		// Once Badger has been closed there is nothing to release.
		_ = d.read(kept, func(v *view) error {
			v.txn.Discard()
			return nil
		})
	}, err
}

func (d *database) newView() (*view, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.down != nil {
		return nil, d.down
	}
	return &view{db: d, badger: d.badger, txn: d.badger.NewTransaction(false), digests: d.digests}, nil
}

func (d *database) unavailable() error {
	if down := d.whyDown(); down != nil {
		return down
	}
	return sqlerr.New(sqlerr.InsufficientResources, "metadata directory %q had to be opened again during this statement", d.dir).WithHint("Try again.")
}

// lookUp returns what Badger has for a key, unchecked. The value is nil if that is nothing.
func (d *database) lookUp(txn *badger.Txn, key []byte) (found op, err error) {
	item, err := txn.Get(key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return op{key: key}, nil
	} else if err != nil {
		return found, d.damage("record %q cannot be read: %v", key, err)
	}
	err = d.open(item, func(o op) error {
		found = op{key, bytes.Clone(o.value), o.inParts}
		return nil
	})
	return found, err
}

// open passes on a record, which use may not keep.
func (d *database) open(item *badger.Item, use func(op) error) error {
	return item.Value(func(value []byte) error {
		// Badger only logs that it could not read the value log.
		if len(value) == 0 && item.ValueSize() != 0 {
			return d.damage("the value log has lost record %q", item.Key())
		}
		if value == nil {
			value = []byte{}
		}
		return use(op{item.Key(), value, item.UserMeta() == inPartsFlag})
	})
}

// each visits what Badger has with a prefix, from a key on, unchecked.
func (v *view) each(prefix, from []byte, visit func(op) error) error {
	it := v.txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer it.Close()
	for it.Seek(from); it.Valid(); it.Next() {
		if string(it.Item().Key()) == string(keySeal) {
			continue
		}
		if err := v.db.open(it.Item(), visit); err != nil {
			return err
		}
	}
	return nil
}

// nthLast returns a key with a prefix that is at least the nth from the end, unchecked, or nil.
func (v *view) nthLast(prefix []byte, n int) (found []byte) {
	end := append(bytes.Clone(prefix), 0xff)
	left := n
	v.recent.records.Descend(string(end), func(key string, _ stamped[[]byte]) bool {
		within := strings.HasPrefix(key, string(prefix))
		if left--; left == 0 && within {
			found = []byte(key)
		}
		return left > 0 && within
	})
	if found != nil {
		return found
	}
	it := v.txn.NewIterator(badger.IteratorOptions{Prefix: prefix, Reverse: true})
	defer it.Close()
	for it.Seek(end); it.Valid(); it.Next() {
		if n--; n <= 0 {
			return it.Item().KeyCopy(nil)
		}
	}
	return nil
}

// number returns 0 for a key that is not there.
func (v *view) number(key []byte) (int64, error) {
	value, err := v.get(key)
	if err != nil || value == nil {
		return 0, err
	}
	n, err := parseNumber(value)
	if err != nil {
		return 0, v.db.unreadable(key, err)
	}
	return n, nil
}

// get returns nil for a key that is not there. The key must be a group of its own, or have come from a scan.
func (v *view) get(key []byte) ([]byte, error) {
	if value, decided := v.recent.lookUp(key); decided {
		return value, nil
	}
	found, err := v.db.lookUp(v.txn, key)
	if err != nil {
		return nil, err
	}
	if alone := len(groupOf(key)) == len(key); alone && found.hash() != v.digests.At(string(key)).sum || !alone && found.value == nil {
		return nil, v.mismatch(string(key))
	}
	return v.whole(found)
}

// scan visits the keys with a prefix, from start if that is not nil. The visitor
// may keep the key, but not the value. What it has seen holds only if scan succeeds.
func (v *view) scan(prefix, start []byte, values bool, visit func(key, value []byte) error) error {
	stopped := false
	pass := func(key, value []byte) error {
		err := visit(key, value)
		stopped = errors.Is(err, errStop)
		if _, known := errors.AsType[*sqlerr.Error](err); err == nil || known || stopped {
			return err
		}
		return v.db.unreadable(key, err)
	}
	recent := v.recent.records.Iter()
	more := recent.Seek(max(string(prefix), string(start)))
	// passRecent passes on the recent records before a key, or with nil all that are left.
	passRecent := func(before []byte) error {
		for ; more && strings.HasPrefix(recent.Key(), string(prefix)) && (before == nil || recent.Key() < string(before)); more = recent.Next() {
			if value := recent.Value().value; value != nil {
				if err := pass([]byte(recent.Key()), value); err != nil {
					return err
				}
			}
		}
		return nil
	}
	err := v.checked(prefix, start, func(o op) error {
		err := passRecent(o.key)
		if _, decided := v.recent.lookUp(o.key); decided || err != nil {
			return err
		}
		var value []byte
		if values {
			if value, err = v.whole(o); err != nil {
				return err
			}
		}
		return pass(bytes.Clone(o.key), value)
	})
	if err == nil && !stopped {
		if err = passRecent(nil); stopped {
			return nil
		}
	}
	return err
}

// checked is each, but reads whole groups, and fails unless they match their digests.
// If visit stops it, it still checks the rest of that group.
func (v *view) checked(prefix, start []byte, visit func(op) error) error {
	from := prefix
	if start != nil {
		from = groupOf(start)
	}
	// left is what has not been seen of the current group.
	name, left := v.digests.next(string(from))
	stopped := false
	err := v.each(prefix, from, func(o op) error {
		if name != "" && left.sum == 0 {
			name, left = v.digests.next(name + "\x00")
		}
		if string(groupOf(o.key)) != name {
			return v.mismatch(min(name, string(o.key)))
		}
		left.remove(o)
		if !stopped && bytes.Compare(o.key, start) >= 0 {
			err := visit(o)
			if stopped = errors.Is(err, errStop); err != nil && !stopped {
				return err
			}
		}
		if stopped && left.sum == 0 {
			return errStop
		}
		return nil
	})
	if errors.Is(err, errStop) {
		return nil
	}
	if name != "" && left.sum == 0 {
		name, _ = v.digests.next(name + "\x00")
	}
	if err == nil && name != "" && strings.HasPrefix(name, string(prefix)) {
		return v.mismatch(name)
	}
	return err
}

func (v *view) mismatch(near string) error {
	return v.db.damage("the records near %q do not match their digest", near)
}
