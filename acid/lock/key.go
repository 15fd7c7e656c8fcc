package lock

// Key claims.
//
// A transaction that writes a new value of a unique key claims its hash, and
// keeps the claim until it ends. Hashes are taken in ascending order, so two
// statements cannot deadlock on the keys of one request.
//
// An owner's first claims lie in a map, and the rest in a keyTable. One that would
// hold more than maxKeyClaims in a table, or for which the keyTable has no room, claims
// all the table's free keys instead, in constant memory. It does not wait for the claims that
// others have until it wants one of those very keys, and their further claims wait for it.

import (
	"context"
	"slices"

	"acidgate/acid/catalog"
)

const (
	maxKeyClaims = 1 << 17
	// fewKeys is how many of an owner's claims lie in the map.
	fewKeys = 128
)

// KeyHash stands for one value of one key.
type KeyHash uint64

// Keys is a request for keys of one table.
type Keys struct {
	Table catalog.ID
	// Resource names the table in errors and listings.
	Resource Resource
	// Hashes may be changed in place.
	Hashes []KeyHash
	// All asks for every key that is free.
	All bool
}

// keyClaim is one key of a table, or all that are free.
type keyClaim struct {
	table catalog.ID
	hash  KeyHash
	all   bool
}

// keyHolders has the claimant of each key.
type keyHolders struct {
	single map[tableKey]*Owner
	packed keyTable
	// rest has who holds every key of a table that is in neither of those.
	rest map[catalog.ID]*Owner
	// most is the most that single has held, which it keeps the memory for.
	most int
}

type tableKey struct {
	table catalog.ID
	hash  KeyHash
}

// salt is added to the hashes of a table's keys in the keyTable.
func salt(table catalog.ID) KeyHash { return KeyHash(table) * 0x9e3779b97f4a7c15 }

// packedRun says that an owner's packed claims are of a table, from one of them up to the next run.
type packedRun struct {
	table catalog.ID
	from  int
}

func (h *keyHolders) add(c keyClaim, o *Owner) {
	if h.single == nil {
		h.single, h.rest = map[tableKey]*Owner{}, map[catalog.ID]*Owner{}
	}
	if c.all {
		h.rest[c.table] = o
	} else {
		h.single[tableKey{c.table, c.hash}], h.most = o, max(h.most, len(h.single))
	}
}

func (h *keyHolders) remove(c keyClaim) {
	const worthKeeping = 1024
	if c.all {
		delete(h.rest, c.table)
	} else if delete(h.single, tableKey{c.table, c.hash}); len(h.single) == 0 && h.most > worthKeeping {
		h.single, h.most = map[tableKey]*Owner{}, 0
	}
}

type keyCount struct {
	table catalog.ID
	keys  int
}

// keysIn returns the owner's count of single keys in a table.
func (o *Owner) keysIn(id catalog.ID) *int {
	i := slices.IndexFunc(o.keyCounts, func(c keyCount) bool { return c.table == id })
	if i < 0 {
		i, o.keyCounts = len(o.keyCounts), append(o.keyCounts, keyCount{table: id})
	}
	return &o.keyCounts[i].keys
}

// ClaimKeys takes the keys, after waiting for their claimants. It returns how many of them
// the owner cannot have held before. It fails as Acquire does.
func (o *Owner) ClaimKeys(ctx context.Context, keys Keys, wait Wait) (fresh int, err error) {
	m, all := o.m, keys.All || *o.keysIn(keys.Table)+len(keys.Hashes) > maxKeyClaims
	if !all {
		slices.Sort(keys.Hashes)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	obtain := func(c keyClaim) error {
		// A wait for a key is listed as one for a row of its table.
		w := m.newRequest(o, forKey)
		w.rows.Resource, w.key = keys.Resource, c
		return m.obtain(ctx, w, wait)
	}
	if all || !m.hasRoom(o, len(keys.Hashes)) {
		if err := obtain(keyClaim{table: keys.Table, all: true}); err != nil {
			return 0, err
		}
		// That leaves only the keys that others have already.
		if len(m.keys.single)+m.keys.packed.count == *o.keysIn(keys.Table) {
			return 0, nil
		}
		keys.Hashes = slices.DeleteFunc(keys.Hashes, func(hash KeyHash) bool { return m.keys.holder(keyClaim{table: keys.Table, hash: hash}) == o })
		slices.Sort(keys.Hashes)
	}
	before := len(o.keys) + len(o.packed)
	for _, hash := range keys.Hashes {
		if err := obtain(keyClaim{table: keys.Table, hash: hash}); err != nil {
			return 0, err
		}
	}
	return len(o.keys) + len(o.packed) - before, nil
}

// hasRoom reports whether so many more single keys of an owner's fit in memory.
func (m *Manager) hasRoom(o *Owner, keys int) bool {
	return len(o.keys)+keys <= fewKeys || m.KeyBytes == 0 || int64(m.keys.packed.count+keys)*packedKeyBytes <= m.KeyBytes
}

// ClaimBytes returns the memory of the claims that count towards KeyBytes.
func (m *Manager) ClaimBytes() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return int64(m.keys.packed.count) * packedKeyBytes
}

// holder returns who has a key, singly or among all, or nil.
func (h *keyHolders) holder(c keyClaim) *Owner {
	if c.all {
		return h.rest[c.table]
	}
	if o := h.single[tableKey{c.table, c.hash}]; o != nil {
		return o
	}
	if o := h.packed.holder(c.hash + salt(c.table)); o != nil {
		return o
	}
	return h.rest[c.table]
}

// keyBlocker returns the owner that w waits for, or nil.
func (m *Manager) keyBlocker(w *waiter) *Owner {
	if holder := m.keys.holder(w.key); holder != w.owner {
		return holder
	}
	return nil
}

func (m *Manager) grantKey(w *waiter) {
	if m.keys.holder(w.key) != w.owner {
		w.owner.addKey(w.key)
	}
}

func (o *Owner) addKey(c keyClaim) {
	if !c.all {
		*o.keysIn(c.table)++
	}
	if c.all || len(o.keys) < fewKeys || !o.m.keys.packed.add(c.hash+salt(c.table), o) {
		o.m.keys.add(c, o)
		o.keys = append(o.keys, c)
	} else if len(o.runs) == 0 || o.runs[len(o.runs)-1].table != c.table {
		o.runs = append(o.runs, packedRun{c.table, len(o.packed) - 1})
	}
}

// popPacked undoes the packed claims after the mark, and returns those of them that undo is false of.
func (o *Owner) popPacked(mark Mark, undo func(keyClaim) bool) (wanted []keyClaim) {
	for len(o.packed) > mark.packed {
		run := o.runs[len(o.runs)-1]
		c := keyClaim{table: run.table, hash: o.m.keys.packed.pop(o) - salt(run.table)}
		if *o.keysIn(c.table)--; len(o.packed) == run.from {
			o.runs = o.runs[:len(o.runs)-1]
		}
		if !undo(c) {
			wanted = append(wanted, c)
		}
	}
	return wanted
}

// unclaimKeys undoes those claims after the mark that undo is true of.
func (o *Owner) unclaimKeys(mark Mark, undo func(keyClaim) bool) {
	if mark.keys >= len(o.keys) && mark.packed >= len(o.packed) {
		return
	}
	mark.keys = min(mark.keys, len(o.keys))
	kept := slices.DeleteFunc(o.keys[mark.keys:], func(c keyClaim) bool {
		if !undo(c) {
			return false
		}
		if o.m.keys.remove(c); !c.all {
			*o.keysIn(c.table)--
		}
		return true
	})
	o.keys = o.keys[:mark.keys+len(kept)]
	for _, c := range o.popPacked(mark, undo) {
		o.addKey(c)
	}
	o.m.wake()
}

func anyKey(keyClaim) bool { return true }

// ReleaseKeys gives up the single keys that were claimed after the mark, apart
// from those to keep. There must be no later mark in use.
func (o *Owner) ReleaseKeys(mark Mark, keep map[KeyHash]bool) {
	o.m.mu.Lock()
	defer o.m.mu.Unlock()
	o.unclaimKeys(mark, func(c keyClaim) bool { return !c.all && !keep[c.hash] })
}

// Undisputed reports whether no other owner claims any of the rows or has removed
// one since their snapshot. If so, and take is true, it claims them.
func (o *Owner) Undisputed(rows Rows, take bool) bool {
	m := o.m
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.removed(&rows) && m.tryGrant(o.requestAtOnce(rows, take))
}

// AwaitRows waits until no other owner claims any of the rows, and claims none.
func (o *Owner) AwaitRows(ctx context.Context, rows Rows, wait Wait) error {
	m := o.m
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.obtain(ctx, o.requestAtOnce(rows, false), Wait{Timeout: wait.Timeout, Begins: wait.Begins})
}

// requestAtOnce returns a request for rows that yields to no one.
func (o *Owner) requestAtOnce(rows Rows, take bool) *waiter {
	w := o.m.newRequest(o, forRows)
	w.rows, w.noWait, w.watch = rows, true, !take
	return w
}
