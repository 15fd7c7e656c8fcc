package lock

// Key claims.
//
// A transaction that writes a new value of a unique key claims its hash, and
// keeps the claim until it ends. Hashes are taken in ascending order, so two
// statements cannot deadlock on the keys of one request.
//
// An owner that would hold more than maxKeyClaims in a table claims all its free
// keys instead, in constant memory. It does not wait for the claims that others
// have until it wants one of those very keys, and their further claims wait for it.

import (
	"context"
	"slices"

	"acidgate/acid/catalog"
)

const maxKeyClaims = 1 << 17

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
	// rest has who holds every key of a table that is not in single.
	rest map[catalog.ID]*Owner
	// most is the most that single has held, which it keeps the memory for.
	most int
}

type tableKey struct {
	table catalog.ID
	hash  KeyHash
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
	if all {
		if err := obtain(keyClaim{table: keys.Table, all: true}); err != nil {
			return 0, err
		}
		// That leaves only the keys that others have already.
		if len(m.keys.single) == *o.keysIn(keys.Table) {
			return 0, nil
		}
		keys.Hashes = slices.DeleteFunc(keys.Hashes, func(hash KeyHash) bool { return m.keys.holder(keyClaim{table: keys.Table, hash: hash}) == o })
		slices.Sort(keys.Hashes)
	}
	before := len(o.keys)
	for _, hash := range keys.Hashes {
		if err := obtain(keyClaim{table: keys.Table, hash: hash}); err != nil {
			return 0, err
		}
	}
	return len(o.keys) - before, nil
}

// holder returns who has a key, singly or among all, or nil.
func (h *keyHolders) holder(c keyClaim) *Owner {
	if o := h.single[tableKey{c.table, c.hash}]; o != nil && !c.all {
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
	o, c := w.owner, w.key
	if m.keys.holder(c) == o {
		return
	}
	if m.keys.add(c, o); !c.all {
		*o.keysIn(c.table)++
	}
	o.keys = append(o.keys, c)
}

// unclaimKeys undoes those claims after the mark that undo is true of.
func (o *Owner) unclaimKeys(mark Mark, undo func(keyClaim) bool) {
	if mark.keys >= len(o.keys) {
		return
	}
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
	return m.obtain(ctx, o.requestAtOnce(rows, false), Wait{Timeout: wait.Timeout})
}

// requestAtOnce returns a request for rows that yields to no one.
func (o *Owner) requestAtOnce(rows Rows, take bool) *waiter {
	w := o.m.newRequest(o, forRows)
	w.rows, w.noWait, w.watch = rows, true, !take
	return w
}
